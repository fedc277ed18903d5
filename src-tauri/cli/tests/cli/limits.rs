//! Input past a limit is refused by name, costs nothing else, and takes little memory.

use std::{fs, io::Write, process::Stdio};

use serde_json::{Value, json};
use wait4::Wait4;

use crate::{
    Home,
    running::{Mcp, Server},
};

/// The program itself, and one line of the greatest length.
const MEMORY_CAP: u64 = 200 << 20;

/// The problems of a sync, which must stay under the cap.
fn problems(home: &Home) -> String {
    let ended = home.command(&["sync"]).stdout(Stdio::null()).spawn().unwrap().wait4().unwrap();
    assert!(ended.status.success() && ended.rusage.maxrss < MEMORY_CAP, "{} bytes", ended.rusage.maxrss);
    home.json(&["sync"])["problems"].to_string()
}

#[test]
fn a_file_that_is_too_large_too_deep_or_too_crowded_is_left_out() {
    let home = Home::with(&["two-prompts", "native-tools", "roo-condensed", "index-plus-two"]);
    let log = |id| home.task(id).join("ui_messages.json");
    fs::File::create(log("two-prompts")).unwrap().set_len((256 << 20) + 1).unwrap();
    fs::write(log("native-tools"), "[".repeat(1_000_000)).unwrap();
    fs::write(log("roo-condensed"), format!("[{}0]", "0,".repeat(5_000_000))).unwrap();
    home.write_task("plan", "1", json!({}));
    fs::write(home.path().join(".claude/tasks/plan/2.json"), r#"{"a":"#.repeat(200)).unwrap();
    let problems = problems(&home);
    for (file, cause) in [
        ("ui_messages.json", "Cannot be read: it is larger than 256 megabytes"),
        ("ui_messages.json", "Is nested more than 127 levels deep"),
        ("ui_messages.json", "Holds more than 2 million values"),
        ("2.json", "Is nested more than 127 levels deep"),
    ] {
        assert!(problems.contains(&format!("{file}\",\"message\":\"{cause}")), "{problems}");
    }
    let sessions = home.json(&["sessions"]);
    assert!(
        sessions["totalCount"] == 4
            && sessions["sessions"].as_array().unwrap().iter().all(|it| it["subtaskCount"] != 0)
    );
    assert_eq!(home.json(&["tasks", "list", "--list-id", "plan"])["totalCount"], 1);
}

#[test]
fn a_line_that_is_too_long_or_too_deep_costs_only_itself() {
    let home = Home::with_sessions(2);
    let open = |number| fs::File::options().append(true).open(home.transcript(number)).unwrap();
    fs::File::options().write(true).open(home.transcript(0)).unwrap().set_len(400 << 20).unwrap();
    open(0).write_all(b"\n").unwrap();
    writeln!(open(1), r#"{{"type":"user","extra":{}{}}}"#, "[".repeat(5000), "]".repeat(5000)).unwrap();
    (0..2).for_each(|number| home.add_turn(number, 3));
    let problems = problems(&home);
    assert!(
        problems.contains("Line 10 is longer than 64 megabytes")
            && problems.contains("Line 10 is nested more than 127"),
        "{problems}"
    );
    let sessions = home.json(&["sessions", "harbour"]);
    assert_eq!([0, 1].map(|at| &sessions["sessions"][at]["subtaskCount"]), [4, 4]);
}

#[test]
fn a_plan_past_a_limit_takes_no_note() {
    let (home, file) = Home::with_taskmaster();
    let deep = fs::read_to_string(&file).unwrap().replace(
        r#""title":"Checkout""#,
        &format!(r#""title":"Checkout","x":{}{}"#, "[".repeat(200), "]".repeat(200)),
    );
    fs::write(&file, &deep).unwrap();
    let output = home
        .command(&["update-subtask", "--json", "--verbatim", "--id", "1.1", "--prompt", "Note"])
        .output()
        .unwrap();
    let message = serde_json::from_slice::<Value>(&output.stdout).unwrap()["error"]["message"].to_string();
    assert!(message.contains("tasks.json is nested more than 127 levels deep"), "{message}");
    assert_eq!(fs::read_to_string(&file).unwrap(), deep);
}

#[test]
fn a_request_that_is_too_large_is_refused_and_the_next_is_answered() {
    let (home, file) = Home::with_taskmaster();
    let note =
        |text: &str| json!({ "id": "1.1", "prompt": text, "verbatim": true, "projectRoot": home.path() });
    let (huge, server, mut mcp) = ("x".repeat(16 << 20), Server::start(&home, None), Mcp::start(&home));
    let (status, refusal) = server.post("/api/taskmaster/update-subtask", note(&huge));
    assert_eq!((status, &refusal["error"]["code"]), (413, &json!("TOO_LARGE")));
    assert_eq!(
        mcp.ask("tools/call", json!({ "name": "update_subtask", "arguments": note(&huge) }))["error"]["code"],
        -32600
    );

    let mut crowded = note("Crowded");
    crowded["other"] = vec![0; 100_001].into();
    for route in ["/api/taskmaster/update-subtask", "/api/tasks/hook/created", "/ui/call/status"] {
        assert_eq!(server.post(route, crowded.clone()).0, 413, "{route}");
    }
    let refusal = mcp.ask("tools/call", json!({ "name": "update_subtask", "arguments": crowded }));
    assert!(refusal["error"]["message"].as_str().unwrap().contains("100,000 values"), "{refusal}");

    assert_eq!(server.post("/api/taskmaster/update-subtask", note("Small")).0, 200);
    assert!(!mcp.call("update_subtask", note("Small")).0);
    assert_eq!(fs::read_to_string(file).unwrap().matches("Small").count(), 2);
    mcp.end();
}

#[test]
fn a_dropped_folder_with_too_many_folders_says_so() {
    let home = Home::with_sessions(1);
    (0..50_001).for_each(|number| fs::create_dir(home.path().join(number.to_string())).unwrap());
    let problems = home.command(&["sync", "--json", home.path().to_str().unwrap()]).output().unwrap().stdout;
    let problems = String::from_utf8(problems).unwrap();
    assert!(problems.contains("Only 50,000 of its folders"), "{problems}");
}
