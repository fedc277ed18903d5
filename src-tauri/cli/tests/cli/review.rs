//! Reviewing, recalling and handing off, on the command line, over HTTP and over MCP.

use std::fs;

use serde_json::{Value, json};

use crate::{
    Home,
    running::{Mcp, Server},
};

/// A session in a folder of the home, in which a test fails, a long file with CRLF is written, and the test passes.
fn add_session(home: &Home, id: &str, folder: &str) {
    let (folder, long) = (home.path().join(folder), "a \"quoted\" line\r\n".repeat(3000));
    fs::create_dir_all(folder.join(".git")).unwrap();
    let calls = [
        ("Bash", json!({ "command": "pytest" }), format!("Exit code 1\n{long}ImportError in {id}")),
        ("Write", json!({ "file_path": "a.txt", "content": long }), "File created successfully".into()),
        ("Bash", json!({ "command": "pytest" }), "1 passed".into()),
    ];
    let mut records = vec![("user", json!("Mend the import"))];
    for (number, (name, input, text)) in calls.into_iter().enumerate() {
        let call = format!("call{number}");
        records
            .push(("assistant", json!([{ "type": "tool_use", "id": call, "name": name, "input": input }])));
        records.push((
            "user",
            json!([{ "type": "tool_result", "tool_use_id": call, "content": text, "is_error": number == 0 }]),
        ));
    }
    let line = |(at, (kind, content)): (usize, (&str, Value))| {
        let (uuid, time) = (format!("{id}-{at}"), format!("2026-01-01T10:00:0{at}Z"));
        format!(
            "{}\n",
            json!({ "type": kind, "uuid": uuid, "timestamp": time, "cwd": folder, "message": { "id": uuid, "content": content } })
        )
    };
    let file = home.path().join(format!(".claude/projects/p/{id}.jsonl"));
    fs::create_dir_all(file.parent().unwrap()).unwrap();
    fs::write(file, records.into_iter().enumerate().map(line).collect::<String>()).unwrap();
}

#[test]
fn the_three_jobs_are_done_on_the_command_line_and_over_http() {
    let home = Home::with(&[]);
    add_session(&home, "own", "shop");
    assert!(
        home.text(&["diff", "own"]).ends_with("+a \"quoted\" line\r\n"),
        "a piped patch keeps its carriage returns"
    );
    let diff = home.json(&["diff", "own", "--subtask", "0"]);
    let (file, check) = (&diff["files"][0], &diff["checks"][0]);
    assert_eq!(
        json!([file["path"], file["added"], file["removed"], file["exact"]]),
        json!(["a.txt", 3000, 0, true])
    );
    assert_eq!(json!([check["command"], check["passed"], check["editsAfter"]]), json!(["pytest", true, 0]));

    assert_eq!(home.json(&["sessions", "--unreviewed"])["totalCount"], 1);
    assert_eq!(home.text(&["review", "own", "--accept"]), "The changes of own are accepted.\n");
    assert_eq!(home.text(&["sessions", "--unreviewed"]), "No session waits for a review.\n");

    let found = home.text(&["search", "--regex", "--in", "error", "--session", "own", r"Import\w+"]);
    assert!(
        found.contains("$ pytest\n  [ImportError] in own\n  What fixed it: yardlight fix own --message 1"),
        "{found}"
    );
    assert!(home.text(&["fix", "own", "--message", "1"]).contains("after this:\ndiff --git a/a.txt b/a.txt"));
    assert!(
        home.text(&["handoff", "own", "--to", "codex"])
            .contains("shop' && codex '# Take over from Claude Code")
    );

    let server = Server::start(&home, None);
    assert_eq!(server.get("/history/tasks/own/diff?subtask=0").1["files"], diff["files"]);
    assert_eq!(server.get("/history/tasks/own/review").1["accepted"], true);
    assert_eq!(server.get("/history/tasks/own/fix").1["pass"]["passed"], true);
    assert!(
        server.get("/history/tasks/own/handoff").1["brief"].as_str().unwrap().contains("Mend the import")
    );
    assert_eq!(server.get("/api/search?q=importerror&in=output").1["hits"][0]["place"]["message"], 1);
    assert_eq!(server.get("/api/search?q=(&regex=true").0, 400);
}

#[test]
fn an_agent_reads_its_own_repositorys_history_in_small_pages() {
    let home = Home::with(&[]);
    add_session(&home, "own", "shop");
    add_session(&home, "foreign", "other/shop");
    let start = |args: &[&str]| {
        let mut command = home.command(args);
        fs::create_dir_all(home.path().join("shop/src")).unwrap();
        command.current_dir(home.path().join("shop/src"));
        Mcp::from(command)
    };
    let mut mcp = start(&["mcp"]);
    let ids = |list: &Value| list.as_array().unwrap().iter().map(|it| it["id"].clone()).collect::<Value>();
    assert_eq!(ids(&mcp.call("search", json!({ "query": "ImportError" })).1["hits"]), json!(["own"]));
    assert_eq!(ids(&mcp.call("list_sessions", json!({})).1["sessions"]), json!(["own"]));
    assert_eq!(mcp.call("now", json!({})).1["sessions"], json!([]));
    for tool in ["get_session", "diff", "handoff", "what_fixed_it"] {
        assert_eq!(mcp.call(tool, json!({ "id": "foreign" })).1["error"]["code"], "FORBIDDEN", "{tool}");
        let reply = mcp.ask("tools/call", json!({ "name": tool, "arguments": { "id": "own" } }));
        assert!(reply["result"]["isError"] != true && reply.to_string().len() < 20_000, "{tool}");
    }
    for (tool, key, mut arguments) in
        [("diff", "patch", json!({ "path": "a.txt" })), ("get_session", "text", json!({ "message": 1 }))]
    {
        let mut whole = String::new();
        loop {
            (arguments["id"], arguments["offset"]) = ("own".into(), whole.chars().count().into());
            let page = mcp.call(tool, arguments.clone()).1;
            assert!(json!(page.to_string()).to_string().len() < 20_000);
            whole += page[key].as_str().unwrap();
            if page["more"].is_null() {
                break;
            }
        }
        assert_eq!(whole.matches("quoted").count(), 3000, "{tool}");
    }
    mcp.end();

    let mut mcp = start(&["mcp", "--all-projects"]);
    let page = mcp.call("list_sessions", json!({ "limit": 1 })).1;
    assert_eq!(
        (&page["totalCount"], &page["more"]),
        (&json!(2), &json!("There is more. Call again with offset 1."))
    );
    mcp.end();
}
