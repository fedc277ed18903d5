use serde_json::json;

use crate::Home;

#[test]
fn now_says_who_needs_you_from_a_hook_and_can_dismiss_them() {
    let home = Home::with(&[]);
    assert!(home.text(&["now"]).starts_with("Nobody needs you"));
    let event = json!({
        "hook_event_name": "PermissionRequest", "session_id": "s1", "cwd": "/work/app",
        "tool_name": "Bash", "tool_input": { "command": "make \u{1b}[2Jdeploy" },
    });
    std::fs::write(home.path().join("event"), event.to_string()).unwrap();
    home.command(&["hook"]).stdin(std::fs::File::open(home.path().join("event")).unwrap()).status().unwrap();

    let session = &home.json(&["now"])["sessions"][0];
    assert_eq!(
        [&session["id"], &session["state"], &session["agent"], &session["project"]],
        ["s1", "needsYou", "claude", "/work/app"]
    );
    assert!(session["since"].as_str().unwrap().ends_with('Z'));
    assert!(home.text(&["now"]).contains("wants to run make [2Jdeploy"));
    assert!(home.text(&["now", "--dismiss", "s1"]).starts_with("Nobody needs you"));
}

#[test]
fn search_marks_its_hits_and_takes_days_as_filters() {
    let home = Home::with(&["two-prompts"]);
    let hit = &home.json(&["search", "javascript"])["hits"][0];
    assert_eq!(
        (&hit["kind"], &hit["id"], &hit["place"]["subtask"]),
        (&json!("session"), &json!("two-prompts"), &json!(1))
    );
    assert!(home.text(&["search", "same", "java"]).contains("Now do the [same] in [Java]Script"));
    let day = &hit["timestamp"].as_str().unwrap()[..10];
    let count = |flags: &[&str]| {
        home.json(&[&["search", "javascript"], flags].concat())["hits"].as_array().unwrap().len()
    };
    assert_eq!(
        [
            count(&["--since", day, "--until", day]),
            count(&["--until", "2020-01-01"]),
            count(&["--since", "0d"]),
            count(&["--since", "2000w", "--until", "12h"])
        ],
        [1, 0, 0, 1]
    );
    assert!(home.text(&["search", "\"unclosed", "AND", "*"]).starts_with("Nothing matches"));
    assert!(!home.command(&["search", "x", "--since", "soon"]).output().unwrap().status.success());
}
