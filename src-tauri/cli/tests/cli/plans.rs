use std::{fs, path::PathBuf, process::Stdio};

use serde_json::{Value, json};

use crate::{
    Home,
    running::{Mcp, Server},
};

impl Home {
    /// The home is the project, and also where commands run.
    pub fn with_taskmaster() -> (Self, PathBuf) {
        let home = Self::with_plan();
        let subtasks: Vec<_> = (1..=5).map(|id| json!({ "id": id, "title": format!("Step {id}"), "dependencies": if id > 1 { vec![1] } else { vec![] } })).collect();
        let file = home.path().join(".taskmaster/tasks/tasks.json");
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(&file, json!({ "master": { "tasks": [{ "id": 1, "title": "Checkout", "status": "in-progress", "subtasks": subtasks }] } }).to_string()).unwrap();
        (home, file)
    }
}

#[test]
fn a_plan_is_shown_a_note_appended_and_an_erased_one_restored() {
    let (home, file) = Home::with_taskmaster();
    let before = fs::read(&file).unwrap();
    let shown = home.text(&["plan"]);
    assert!(shown.contains("Step 2 (waits for 1.1)") && shown.contains("Next: 1.1 Step 1"), "{shown}");
    assert!(
        home.text(&["update-subtask", "--id", "1.2", "--prompt", "- a list item"])
            .contains("as written:\n\n<info added on")
    );
    let listed = &home.json(&["plans"])["plans"][0];
    assert_eq!([&listed["next"], &listed["nextTitle"]], ["1.1", "Step 1"]);

    fs::write(&file, before).unwrap();
    let lost = home.json(&["notes", "list", "--lost"])["notes"][0].clone();
    assert_eq!(json!([lost["subtaskId"], lost["text"], lost["lost"]]), json!(["1.2", "- a list item", true]));
    let restore = || home.json(&["notes", "restore", lost["id"].as_str().unwrap()])["restored"].clone();
    assert_eq!([restore(), restore()], [true, false]);

    let refused = home.command(&["update-subtask", "--id", "1.2", "--json"]).output().unwrap();
    assert_eq!(
        (refused.status.code(), &serde_json::from_slice::<Value>(&refused.stdout).unwrap()["error"]["code"]),
        (Some(1), &json!("MISSING_PROMPT"))
    );
    assert_eq!(
        home.json(&["hosts", "approve", "relay.invalid:8443"]),
        json!({ "hosts": ["https://relay.invalid:8443"] })
    );
}

#[test]
fn a_note_that_has_left_its_plan_can_be_dismissed_and_forgotten() {
    let (home, file) = Home::with_taskmaster();
    home.text(&["update-subtask", "--id", "1.2", "--prompt", "Kept finding"]);
    let before = fs::read(&file).unwrap();
    home.text(&["update-subtask", "--id", "1.2", "--prompt", "Secret finding"]);
    let notes = || home.json(&["notes", "list"])["notes"].clone();
    let hits = || home.json(&["search", "finding"])["hits"].as_array().unwrap().len();
    assert_eq!(hits(), 2);
    let refusal =
        || String::from_utf8(home.command(&["notes", "forget", "2"]).output().unwrap().stderr).unwrap();
    assert!(refusal().contains("Take it out there first"));
    fs::write(&file, "{oops").unwrap();
    assert!(refusal().contains("not valid JSON"), "{}", refusal());

    fs::write(&file, before).unwrap();
    home.text(&["notes", "dismiss", "2"]);
    assert_eq!(json!([notes()[0]["dismissed"], notes()[0]["lost"], hits()]), json!([true, false, 2]));
    home.text(&["notes", "forget", "2"]);
    assert_eq!(json!([notes()[0]["text"], notes()[1], hits()]), json!(["Kept finding", null, 1]));
}

#[test]
fn a_note_may_come_from_standard_input() {
    let (home, _) = Home::with_taskmaster();
    let text = home.path().join("note.md");
    fs::write(&text, "One\n\nTwo\n").unwrap();
    let mut append = home.command(&["update-subtask", "--id", "1.2", "--prompt", "-"]);
    assert!(append.stdin(fs::File::open(text).unwrap()).output().unwrap().status.success());
    assert_eq!(home.json(&["notes", "list"])["notes"][0]["text"], "One\n\nTwo");
}

#[test]
fn fifty_writers_at_once_all_succeed_even_over_a_stale_lock() {
    let (home, file) = Home::with_taskmaster();
    fs::File::create(file.with_added_extension("lock")).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
    let start = |number: u32| {
        let (id, note) = (format!("1.{}", number % 5 + 1), format!("Note {number}."));
        home.command(&["update-subtask", "--verbatim", "--id", &id, "--prompt", &note])
            .stdout(Stdio::null())
            .spawn()
            .unwrap()
    };
    let writers: Vec<_> = (0..50).map(start).collect();
    assert!(writers.into_iter().all(|mut writer| writer.wait().unwrap().success()));
    let text = fs::read_to_string(&file).unwrap();
    assert!((0..50).all(|number| text.matches(&format!("Note {number}.")).count() == 1));
    assert_eq!(
        (home.json(&["notes", "list", "--lost"]), fs::read_dir(file.parent().unwrap()).unwrap().count()),
        (json!({ "notes": [] }), 1)
    );
}

/// A limit on the size of a file fails a write as a full disk does.
#[cfg(unix)]
#[test]
fn a_write_that_runs_out_of_room_leaves_the_file_whole() {
    let (home, file) = Home::with_taskmaster();
    let before = fs::read_to_string(&file).unwrap() + &" ".repeat(5_000_000);
    fs::write(&file, &before).unwrap();
    let script =
        r#"trap '' XFSZ; ulimit -f 4000; exec "$0" update-subtask --json --verbatim --id 1.1 --prompt Note"#;
    let output = home
        .command_of("/bin/sh".as_ref(), &["-c", script, env!("CARGO_BIN_EXE_yardlight")])
        .output()
        .unwrap();
    let error = &serde_json::from_slice::<Value>(&output.stdout).unwrap()["error"];
    assert!(
        error["code"] == "UPDATE_SUBTASK_CORE_ERROR"
            && error["message"].as_str().unwrap().contains("tasks.json: file too large"),
        "{error}"
    );
    assert!(
        fs::read_to_string(&file).unwrap() == before
            && fs::read_dir(file.parent().unwrap()).unwrap().count() == 1
    );
}

#[test]
fn an_agent_reads_and_appends_over_mcp() {
    let (home, _) = Home::with_taskmaster();
    let mut mcp = Mcp::start(&home);
    let mut tools = mcp.ask("tools/list", json!({}))["result"]["tools"].as_array().unwrap().clone();
    tools.retain(|tool| tool["annotations"]["readOnlyHint"] != true);
    assert_eq!(
        tools.iter().map(|tool| &tool["name"]).collect::<Vec<_>>(),
        ["hand_out", "set_status", "update_subtask"]
    );
    assert_eq!(tools[2]["inputSchema"]["required"], json!(["id", "prompt", "projectRoot"]));

    assert_eq!(tools[0]["inputSchema"]["required"], json!(["projectRoot"]));
    assert_eq!(mcp.call("next_task", json!({})).1["error"]["code"], "MISSING_ARGUMENT");

    let mut call = |name: &str, mut arguments: Value| {
        arguments["projectRoot"] = json!(home.path());
        mcp.call(name, arguments)
    };
    for (name, meant) in
        [("tags", "tag"), ("tagName", "tag"), ("taskId", "id"), ("project_root", "projectRoot")]
    {
        let refusal = call("hand_out", json!({ "claim": true, name: "other" })).1["error"]["message"].take();
        assert_eq!(refusal, format!("hand_out has no argument {name:?}. Did you mean {meant:?}?"));
    }
    let page = call("get_plan", json!({ "limit": 0 })).1;
    assert_eq!(
        (&page["tasks"], &page["totalCount"], page["more"].is_string()),
        (&json!([]), &json!(1), true)
    );
    assert_eq!(
        call("update_subtask", json!({ "id": "1.1", "prompt": "Over MCP" })).1["data"]["mode"],
        "verbatim"
    );
    let (is_error, refusal) = call("update_subtask", json!({ "id": true, "prompt": "Note" }));
    assert!(is_error && refusal["error"]["code"] == "INVALID_SUBTASK_ID_TYPE");
    assert!(call("next_task", json!({})).1["task"]["details"].as_str().unwrap().contains("Over MCP"));
    assert_eq!(call("get_plan", json!({})).1["tasks"][0]["subtasks"][1]["waitsFor"], json!(["1.1"]));
    assert_eq!(call("get_task", json!({ "id": "1.3" })).1["title"], "Step 3");
    assert_eq!(call("list_boards", json!({})).1["taskLists"][0]["listId"], "plan");
    assert_eq!(call("list_tasks", json!({ "available": true })).1["tasks"][0]["taskId"], "4");
    mcp.end();
}

/// Linux refuses to replace another user's file in a sticky folder, as Windows does a file that is open.
#[cfg(unix)]
#[test]
#[ignore = "only root can act as two users; scripts/test runs it as root"]
fn a_refused_rename_is_tried_again_for_a_while() {
    let (home, file) = Home::with_taskmaster();
    let folder = file.parent().unwrap();
    crate::set_mode(&file, 0o666);
    crate::set_mode(folder, 0o1777);
    let mut append =
        home.unprivileged(&["update-subtask", "--id", "1.2", "--prompt", "Patient", "--verbatim"]);
    let refusal = String::from_utf8(append.output().unwrap().stderr).unwrap();
    assert!(refusal.contains("holds it open") && refusal.contains("tasks.json is unchanged"), "{refusal}");

    let mut child = append.stdout(Stdio::null()).spawn().unwrap();
    let is_written = |entry: fs::DirEntry| {
        entry.path().extension().is_some_and(|it| it == "tmp")
            && entry.metadata().is_ok_and(|it| it.len() > 0)
    };
    crate::running::eventually("the new file waits", || {
        fs::read_dir(folder).unwrap().flatten().any(is_written)
    });
    crate::set_mode(folder, 0o777);
    assert!(child.wait().unwrap().success());
    assert_eq!(fs::read_to_string(&file).unwrap().matches("Patient").count(), 1);
}

#[cfg(target_os = "linux")]
#[test]
fn notes_are_written_in_turn_on_a_disk_whose_clock_is_another() {
    let (home, file) = Home::with_taskmaster();
    let lock = file.with_added_extension("lock");
    for offset in ["+15m", "-15m"] {
        let note = ["update-subtask", "--id", "1.2", "--prompt", "On time", "--verbatim"];
        let args = [&["-f", offset, env!("CARGO_BIN_EXE_yardlight")][..], &note].concat();
        let mut command = home.command_of("/usr/bin/faketime".as_ref(), &args);
        fs::create_dir(&lock).unwrap();
        let before = fs::read(&file).unwrap();
        let writer =
            command.envs([("DONT_FAKE_MONOTONIC", "1"), ("NO_FAKE_STAT", "1")]).stdout(Stdio::null());
        let mut writer = writer.spawn().unwrap();
        std::thread::sleep(std::time::Duration::from_secs(1));
        assert_eq!(fs::read(&file).unwrap(), before, "another's lock holds");
        fs::remove_dir(&lock).unwrap();
        assert!(writer.wait().unwrap().success(), "{offset}");
    }
    assert_eq!(fs::read_to_string(&file).unwrap().matches("On time").count(), 2);
}

#[test]
fn the_demo_leaves_the_plan_in_the_current_folder_alone() {
    let (home, file) = Home::with_taskmaster();
    let before = fs::read(&file).unwrap();
    assert_eq!(home.json(&["plan", "--demo"])["next"], "4.4");
    assert_eq!(
        home.json(&["--demo", "update-subtask", "--id", "1.2", "--prompt", "Hi", "--verbatim"])["success"],
        true
    );
    let named = ["--demo", "update-subtask", "--project", ".", "--id", "1.2", "--prompt", "Hi", "--verbatim"];
    let refusal = home.command(&named).output().unwrap().stderr;
    assert!(String::from_utf8_lossy(&refusal).contains("The demo changes none of your files"));
    assert_eq!(fs::read(&file).unwrap(), before);
    assert_eq!(home.json(&["plan", "--demo", "--project", "~/code/billing"])["next"], "3");
}

#[test]
fn a_project_or_a_folder_is_forgotten_by_its_path_and_a_host_only_if_it_was_approved() {
    let (home, _) = Home::with_taskmaster();
    let task = crate::fixture("two-prompts");
    home.text(&["sync", ".", &task]);
    let counts = || {
        json!([
            home.json(&["plans"])["plans"].as_array().unwrap().len(),
            home.json(&["sessions"])["totalCount"]
        ])
    };
    assert_eq!(counts(), json!([1, 1]));
    for path in [".", &task] {
        assert!(home.text(&["forget", path]).starts_with("No longer reading"));
    }
    assert_eq!(counts(), json!([0, 0]));
    for refused in [&["forget", "."][..], &["hosts", "revoke", "typo.example.com"]] {
        assert_eq!(home.command(refused).output().unwrap().status.code(), Some(1));
    }
}

#[test]
fn all_that_one_folder_gave_can_be_forgotten_at_once() {
    let home = Home::with(&["two-prompts"]);
    fs::create_dir_all(home.path().join("all/shop/tasks")).unwrap();
    fs::write(home.path().join("all/shop/tasks/tasks.json"), r#"{"tasks": [{"id": 1, "title": "One"}]}"#)
        .unwrap();
    fs::create_dir(home.path().join("all/saved")).unwrap();
    fs::rename(home.task("two-prompts"), home.path().join("all/saved/task")).unwrap();
    assert!(home.text(&["sync", "all"]).starts_with("Opened 1 session and 1 plan."));
    let refusal = home.command(&["forget", "all"]).output().unwrap().stderr;
    assert!(String::from_utf8_lossy(&refusal).contains("but holds 2. With --recursive"));
    assert!(
        home.text(&["forget", "all", "--recursive"])
            .starts_with("No longer reading 2 folders. Forgot 1 session.")
    );
    assert_eq!(
        json!([home.json(&["sessions"])["totalCount"], home.json(&["plans"])["plans"]]),
        json!([0, []])
    );
}

#[test]
fn a_cancelled_mcp_call_appends_nothing_so_that_a_retry_appends_once() {
    let (home, file) = Home::with_taskmaster();
    let (mut mcp, lock) = (Mcp::start(&home), file.with_added_extension("lock"));
    let note = json!({ "id": "1.1", "prompt": "Once", "verbatim": true, "projectRoot": home.path() });
    fs::create_dir(&lock).unwrap();
    let params = json!({ "name": "update_subtask", "arguments": note });
    mcp.send(json!({ "jsonrpc": "2.0", "id": 7, "method": "tools/call", "params": params }));
    mcp.send(json!({ "jsonrpc": "2.0", "method": "notifications/cancelled", "params": { "requestId": 7 } }));
    mcp.ask("ping", json!({}));
    fs::remove_dir(&lock).unwrap();
    assert!(!mcp.call("update_subtask", note).0);
    mcp.end();
    assert_eq!(fs::read_to_string(file).unwrap().matches("Once").count(), 1);
}

#[test]
fn a_task_is_handed_out_and_its_status_set_by_command_over_http_and_over_mcp() {
    let home = Home::with(&[]);
    let tasks: Vec<_> =
        (1..=4).map(|id| json!({ "id": id, "title": format!("Job {id}"), "status": "pending" })).collect();
    let (root, file) = (home.path(), home.path().join(".taskmaster/tasks/tasks.json"));
    fs::create_dir_all(file.parent().unwrap()).unwrap();
    fs::write(&file, json!({ "tasks": tasks }).to_string()).unwrap();

    let prompt = home.text(&["hand-out", "--claim"]);
    assert!(prompt.starts_with("Work on Taskmaster task 1 in the tag master: Job 1\n"));
    // The agent reports back as the prompt says.
    for line in prompt.lines().filter_map(|line| line.strip_prefix("    yardlight ")) {
        assert!(
            home.text(&line.replace("'What you found'", "Found").split(' ').collect::<Vec<_>>())
                .contains("tasks.json")
        );
    }
    let (server, mut mcp) = (Server::start(&home, None), Mcp::start(&home));
    assert_eq!(
        server.post("/api/taskmaster/hand-out", json!({ "projectRoot": root, "claim": true })).1["id"],
        "2"
    );
    assert_eq!(mcp.call("hand_out", json!({ "projectRoot": root, "claim": true })).1["id"], "3");
    assert_eq!(
        mcp.call("set_status", json!({ "projectRoot": root, "id": "3", "status": "review" })).1["success"],
        true
    );
    let (code, reply) = server
        .post("/api/taskmaster/set-status", json!({ "projectRoot": root, "id": "2,4", "status": "done" }));
    assert_eq!((code, server.post("/api/taskmaster/undo-status", reply["data"].clone()).0), (200, 200));
    assert_eq!(
        server
            .post("/api/taskmaster/set-status", json!({ "projectRoot": root, "id": "2", "status": "over" }))
            .0,
        400
    );
    let plan = home.json(&["plan"]);
    let statuses: Vec<_> = plan["tasks"].as_array().unwrap().iter().map(|task| &task["status"]).collect();
    assert_eq!(
        (statuses, &plan["tasks"][0]["thread"][0]["text"]),
        (["done", "in-progress", "review", "pending"].map(Value::from).iter().collect(), &json!("Found"))
    );
    mcp.end();
}
