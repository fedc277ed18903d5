use std::{
    fs,
    io::Write,
    process::{Command, Stdio},
};

use serde_json::{Value, json};

use crate::{Home, task_ids};

pub fn created(id: u32) -> Vec<u8> {
    let event = json!({
        "hook_event_name": "PostToolUse", "session_id": "s-1", "tool_name": "TaskCreate",
        "tool_input": { "subject": format!("Job {id}") }, "tool_response": { "task": { "id": id } },
    });
    event.to_string().into()
}

/// Fails if the hook prints, fails, or stops reading early.
fn run_hook(command: &mut Command, input: &[u8]) {
    let mut child =
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(input).unwrap();
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), output.stdout, output.stderr), (Some(0), vec![], vec![]));
}

#[test]
fn the_hook_is_silent_and_succeeds_whatever_it_is_given() {
    let home = Home::with(&[]);
    for args in [
        &["hook"][..],
        &["hook", "--no-such-flag", "x"],
        &["hook", "--help"],
        &["--json", "hook"],
        &["hook", "--data-dir"],
    ] {
        for input in [
            &b""[..],
            b"{",
            b"\xff\xfe",
            b"[1]",
            br#"{"hook_event_name": "PostToolUse", "session_id": "../x", "tool_name": 3}"#,
        ] {
            run_hook(&mut home.command(args), input);
        }
    }
    run_hook(&mut home.command(&["hook"]), &vec![b'x'; 9_000_000]);
    fs::write(home.path().join("file"), "").unwrap();
    run_hook(home.command(&["hook"]).env("YARDLIGHT_HOME", home.path().join("file/below")), &created(1));
    assert_eq!(home.json(&["tasks", "list"])["totalCount"], 0);
}

#[test]
fn hooks_that_run_at_once_with_no_app_are_all_taken_in_later() {
    let home = Home::with(&[]);
    std::thread::scope(|scope| {
        for id in 1..=20 {
            let home = &home;
            scope.spawn(move || run_hook(&mut home.command(&["hook"]), &created(id)));
        }
    });
    assert!(!home.data().join("yardlight.db").exists());
    assert_eq!(home.json(&["tasks", "stats", "--list-id", "s-1"])["available"], 20);
}

#[test]
fn install_shows_its_change_waits_for_a_yes_and_writes_a_hook_that_works() {
    let home = Home::with(&[]);
    let (data, file) = (home.path().join("my data"), home.path().join(".claude/settings.json"));
    let run = |args: &[&str]| {
        String::from_utf8(home.command(args).env("YARDLIGHT_HOME", &data).output().unwrap().stdout).unwrap()
    };
    let json = |args: &[&str]| serde_json::from_str::<Value>(&run(&[args, &["--json"]].concat())).unwrap();
    let unasked = home.command(&["hooks", "install"]).output().unwrap();
    let [shown, said] = [&unasked.stdout, &unasked.stderr].map(|text| String::from_utf8_lossy(text));
    assert!(shown.contains("PostToolUse") && said.contains("Add --yes"), "{shown}{said}");
    assert_eq!(unasked.status.code(), Some(1));
    assert!(json(&["hooks", "install"])["changed"] == false && !file.exists());
    assert_eq!(
        [&json(&["hooks", "install", "--yes"])["changed"], &json(&["hooks", "install", "--yes"])["changed"]],
        [true, false]
    );
    assert_eq!(json(&["hooks", "status"])["installed"], true);

    // As Claude Code would run it, without our variables.
    let hook = &serde_json::from_slice::<Value>(&fs::read(&file).unwrap()).unwrap()["hooks"]["PostToolUse"]
        [0]["hooks"][0];
    let args: Vec<_> = hook["args"].as_array().unwrap().iter().map(|arg| arg.as_str().unwrap()).collect();
    run_hook(&mut home.command_of(hook["command"].as_str().unwrap().as_ref(), &args), &created(4));
    assert_eq!(task_ids(&json(&["tasks", "list"])), ["4"]);

    run(&["hooks", "uninstall", "--yes"]);
    run(&["hooks", "enable-task-tools", "--yes"]);
    let status = json(&["hooks", "status"]);
    assert_eq!([&status["installed"], &status["taskToolsEnabled"]], [false, true]);
    fs::write(&file, "{oops").unwrap();
    assert!(
        json(&["hooks", "install", "--yes"])["error"]["message"]
            .as_str()
            .unwrap()
            .contains("settings.json is not valid JSON")
    );
}
