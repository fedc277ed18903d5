use std::fs;

use serde_json::{Value, json};

use crate::{Home, fixture};

#[test]
fn sessions_are_listed_with_no_sync_first() {
    let home = Home::with(&["two-prompts", "roo-condensed"]);
    let reply = home.json(&["sessions", "--agent", "cline"]);
    assert_eq!(reply["totalCount"], 1);
    let fields = ["id", "agent", "project", "subtaskCount"].map(|field| reply["sessions"][0][field].clone());
    assert_eq!(fields, [json!("two-prompts"), json!("cline"), json!("/home/dev/code/toolbox"), json!(2)]);

    let table = home.text(&["sessions", "--sort", "title", "--limit", "1"]);
    let lines: Vec<_> =
        table.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ")).collect();
    assert!(
        lines[1].starts_with("roo-condensed 2026-01-01 ")
            && lines[1].ends_with(" Roo Code toolbox - 3 6 $0.59 Split the settings module"),
        "{table}"
    );
    assert_eq!(lines[3], "1 of 2 sessions");
}

#[test]
fn subtasks_take_an_id_or_a_path_and_a_path_is_not_remembered() {
    let home = Home::with(&["two-prompts"]);
    assert_eq!(home.json(&["subtasks", "two-prompts"]), home.json(&["subtasks", &fixture("two-prompts")]));
    let table = home.text(&["subtasks", &fixture("roo-condensed/ui_messages.json")]);
    assert!(table.contains("log only") && table.contains("Done: Split in four."), "{table}");
    assert_eq!(home.json(&["sessions"])["totalCount"], 1);
}

#[test]
fn export_prints_or_writes_either_format() {
    let home = Home::with(&["two-prompts"]);
    assert!(home.text(&["export", "two-prompts"]).starts_with("# Write a Python script"));
    let printed = home.json(&["export", "two-prompts", "--subtask", "1"]);
    assert_eq!(printed["subtasks"][0]["subtaskIndex"], 1);
    home.text(&["export", "two-prompts", "--subtask", "1", "-o", "out.json"]);
    assert_eq!(
        serde_json::from_slice::<Value>(&fs::read(home.path().join("out.json")).unwrap()).unwrap(),
        printed
    );
}

#[test]
fn sync_adds_folders_and_doctor_shows_them_with_their_problems() {
    let home = Home::with(&["two-prompts"]);
    fs::write(home.task("two-prompts").join("ui_messages.json"), "").unwrap();
    assert_eq!(home.json(&["sync", &fixture("roo-family")])["totalCount"], 5);
    assert_eq!(home.json(&["sync"])["read"], 0);
    let report = home.text(&["doctor"]);
    assert!(report.contains("Added by you") && report.contains("ui_messages.json: Is empty."), "{report}");
}

#[test]
fn the_demo_and_a_moved_data_folder_leave_the_home_empty() {
    let (home, data) = (Home::with(&[]), Home::with(&[]));
    assert_eq!(home.json(&["subtasks", "1773323640000", "--demo"])["totalSubtasks"], 5);
    assert!(home.command(&["sync"]).env("YARDLIGHT_HOME", data.path()).output().unwrap().status.success());
    assert!(data.path().join("yardlight.db").exists());
    assert_eq!(fs::read_dir(home.path()).unwrap().count(), 0);
}

#[test]
fn every_failure_exits_1_and_names_its_cause() {
    let home = Home::with(&["two-prompts"]);
    fs::create_dir(home.path().join("photos")).unwrap();
    let family = fixture("roo-family");
    for (args, code, named) in [
        (&["subtasks", "nobody"][..], "NOT_FOUND", "nobody"),
        (&["subtasks", "./missing"], "NOT_FOUND", "missing"),
        (&["subtasks", "photos"], "NOT_RECOGNISED", "photos"),
        (&["subtasks", &family], "INVALID_ARGUMENT", "4 sessions"),
        (&["sync", "photos"], "NOT_RECOGNISED", "photos"),
        (&["export", "two-prompts", "--subtask", "9"], "NOT_FOUND", "subtask 9"),
        (&["sessions", "--sort", "colour"], "INVALID_ARGUMENT", "colour"),
    ] {
        let plain = home.command(args).output().unwrap();
        assert_eq!((plain.status.code(), plain.stdout.len()), (Some(1), 0), "{args:?}");
        assert!(String::from_utf8_lossy(&plain.stderr).contains(named), "{args:?}");

        let as_json = home.command(args).arg("--json").output().unwrap();
        let reply: Value = serde_json::from_slice(&as_json.stdout).unwrap();
        assert_eq!(
            (as_json.status.code(), &reply["success"], &reply["error"]["code"]),
            (Some(1), &json!(false), &json!(code)),
            "{args:?}"
        );
    }
}

#[test]
fn agent_text_cannot_drive_the_terminal() {
    let home = Home::with(&["two-prompts"]);
    let log = home.task("two-prompts").join("ui_messages.json");
    fs::write(&log, fs::read_to_string(&log).unwrap().replace("Python", r"\u001b]0;title\u0007\u009b2J"))
        .unwrap();
    for args in
        [&["sessions"][..], &["subtasks", "two-prompts"], &["export", "two-prompts"], &["sessions", "--json"]]
    {
        let printed = home.text(args);
        assert!(printed.contains("0;title") && !printed.contains(['\x1b', '\x07', '\u{9b}']), "{args:?}");
    }
}

#[test]
fn agents_files_are_never_written() {
    let home = Home::with(&["two-prompts"]);
    let state = || {
        let files = fs::read_dir(home.task("two-prompts")).unwrap().map(Result::unwrap);
        files.map(|file| (file.path(), file.metadata().unwrap().modified().unwrap())).collect::<Vec<_>>()
    };
    let before = state();
    for args in
        [&["sync"][..], &["sessions"], &["subtasks", "two-prompts"], &["export", "two-prompts"], &["doctor"]]
    {
        home.text(args);
    }
    assert_eq!(state(), before);
}

#[cfg(unix)]
#[test]
fn an_unreadable_folder_is_a_problem_and_its_history_is_kept() {
    let home = Home::with(&["two-prompts", "native-tools"]);
    let session = || {
        let output = home.unprivileged(&["sessions", "Celsius", "--json"]).output().unwrap();
        serde_json::from_slice::<Value>(&output.stdout).unwrap()["sessions"][0].take()
    };
    let readable = session();

    crate::set_mode(&home.task("two-prompts"), 0o000);
    let locked = session();
    crate::set_mode(&home.task("two-prompts"), 0o755);
    assert_eq!((&locked["subtaskCount"], &locked["removed"]), (&json!(2), &json!(false)));
    assert_eq!(
        locked["problems"],
        json!([{ "path": readable["path"], "message": "Cannot be read: permission denied." }])
    );
    assert_eq!(session(), readable);
}
