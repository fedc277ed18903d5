use std::{
    fs,
    io::{BufRead, BufReader},
    process::Stdio,
};

use serde_json::{Value, json};

use crate::{Home, task_ids};

#[test]
fn tasks_are_listed_filtered_counted_and_shown() {
    let home = Home::with_plan();
    for (flags, ids) in [
        (&[][..], &["2", "3", "4", "1"][..]),
        (&["--status", "pending"], &["3", "4"]),
        (&["--available"], &["4"]),
        (&["--blocked", "--list-id", "plan"], &["3"]),
        (&["--agent", "api"], &["2"]),
        (&["--limit", "1", "--offset", "1"], &["3"]),
    ] {
        assert_eq!(task_ids(&home.json(&[&["tasks", "list"], flags].concat())), ids, "{flags:?}");
    }
    let stats = json!({ "pending": 2, "inProgress": 1, "completed": 1, "blocked": 1, "available": 1, "completedToday": 0 });
    assert_eq!(home.json(&["tasks", "stats"]), stats);
    let task = home.json(&["tasks", "show", "3", "--list-id", "plan"]);
    assert_eq!(
        json!([task["id"], task["blockedBy"], task["openBlockers"], task["createdAt"]]),
        json!(["plan:3", ["1", "2"], ["2"], null])
    );
    assert_eq!(home.json(&["tasks", "history", "--list-id", "plan"])["events"][0]["kind"], "found");

    let missing =
        home.command(&["tasks", "show", "9", "--list-id", "plan", "--format", "json"]).output().unwrap();
    assert_eq!(
        (missing.status.code(), &serde_json::from_slice::<Value>(&missing.stdout).unwrap()["error"]["code"]),
        (Some(1), &json!("NOT_FOUND"))
    );
}

#[test]
fn text_and_context_keep_each_task_on_one_line_with_no_escapes() {
    let home = Home::with_plan();
    let context = "1 in progress, 2 pending (1 available, 1 blocked), 1 completed (0 today)\nlist plan\n\
        #2 [in progress] Job 2 @api\n#3 [blocked] Job 3 <- #2\n#4 [available] Job [2J4 in two lines\n#1 [completed] Job 1\n";
    assert_eq!(home.text(&["tasks", "list", "--format", "context"]), context);
    for (command, wanted) in [
        (&["list"][..], "Job 3 (waits for #2)"),
        (&["show", "plan:2"], "Started    unknown"),
        (&["deps"], "t2 ==> t3"),
        (&["deps", "--format", "context"], "longest open chain: #2 -> #3"),
        (&["lists"], "1/4"),
        (&["agents"], "api: Doing 2"),
    ] {
        let text = home.text(&[&["tasks"], command].concat());
        assert!(text.contains(wanted) && !text.contains('\u{1b}'), "{text}");
    }
}

#[test]
fn a_list_is_registered_from_the_environment_synced_pruned_and_forgotten() {
    let home = Home::with_plan();
    let in_session = |args: &[&str]| -> Value {
        let output = home
            .command(&[&["tasks", "--json"], args].concat())
            .env("CLAUDE_CODE_TASK_LIST_ID", "plan")
            .output()
            .unwrap();
        serde_json::from_slice(&output.stdout).unwrap()
    };
    assert_eq!(in_session(&["register", "--agent", "alpha"])["initialTaskCount"], 4);
    assert_eq!(home.json(&["tasks", "lists", "--agent", "alpha"])["taskLists"][0]["listId"], "plan");

    home.write_task("plan", "4", json!({ "status": "in_progress" }));
    home.write_task("other", "1", json!({}));
    fs::remove_file(home.path().join(".claude/tasks/plan/1.json")).unwrap();
    assert_eq!(
        home.json(&["tasks", "sync", "--all"]),
        json!({ "tasksAdded": 1, "tasksUpdated": 1, "tasksRemoved": 1 })
    );
    assert_eq!([&in_session(&["list"])["totalCount"], &in_session(&["list", "--all"])["totalCount"]], [4, 5]);

    assert_eq!(
        [
            &home.json(&["tasks", "prune"])["tasks"],
            &home.json(&["tasks", "prune", "--older-than", "0s"])["tasks"]
        ],
        [0, 1]
    );
    assert_eq!(in_session(&["unregister"])["success"], true);
    assert!(!home.command(&["forget", "pla"]).output().unwrap().status.success());
    assert_eq!(home.json(&["forget", "plan"]), json!({ "sessions": 0, "lists": 1, "tasks": 3 }));
    assert_eq!(home.json(&["tasks", "list"])["totalCount"], 1);
}

#[test]
fn calls_can_be_reported_from_a_script() {
    let home = Home::with(&[]);
    for (command, flag, json) in [
        ("hook-create", "--input", r#"{"subject": "Sign tokens"}"#),
        ("hook-created", "--output", "Task #1 created successfully: Sign tokens"),
        ("hook-update", "--input", r#"{"taskId": "1", "status": "completed"}"#),
        ("hook-list", "--output", "#2 [pending] Test"),
    ] {
        assert_eq!(home.text(&["tasks", command, "--session", "s-1", flag, json]), "");
    }
    let listed = home.json(&["tasks", "list", "--session", "s-1"]);
    assert_eq!((task_ids(&listed), &listed["stats"]["completedToday"]), (vec!["2", "1"], &json!(1)));
}

#[test]
fn watch_prints_the_open_tasks_and_then_each_change() {
    let home = Home::with_plan();
    let mut child =
        home.command(&["tasks", "watch", "--agent", "api", "--json"]).stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
    let mut next = || {
        let update: Value = serde_json::from_str(&lines.next().unwrap().unwrap()).unwrap();
        json!([update["eventType"], update["task"]["taskId"], update["timestamp"].is_string()])
    };
    let mut told = vec![next()];
    home.write_task("plan", "5", json!({ "owner": "somebody else" }));
    home.write_task("plan", "6", json!({ "owner": "api" }));
    told.push(next());
    fs::remove_file(home.path().join(".claude/tasks/plan/6.json")).unwrap();
    told.push(next());
    child.kill().unwrap();
    child.wait().unwrap();
    assert_eq!(
        told,
        [json!(["synced", "2", true]), json!(["created", "6", true]), json!(["deleted", "6", true])]
    );
}

#[test]
fn recent_completions_are_listed_and_a_sync_counts_one_agents_tasks() {
    let home = Home::with_plan();
    assert_eq!(home.json(&["tasks", "sync", "--agent", "api"])["tasksAdded"], 1);
    for id in ["4", "2"] {
        let input = json!({ "taskId": id, "status": "completed" }).to_string();
        home.text(&["tasks", "hook-update", "--session", "s", "--list-id", "plan", "--input", &input]);
    }
    assert_eq!(task_ids(&home.json(&["tasks", "list", "--completed-since", "1d"])), ["2", "4"]);
    assert_eq!(home.json(&["tasks", "list", "--completed-since", "2999-01-01"])["totalCount"], 0);
}

#[test]
fn the_graph_is_written_for_graphviz_with_its_text_escaped() {
    let home = Home::with_plan();
    home.write_task("plan", "4", json!({ "subject": "Say \"hi\" \\N" }));
    let dot = home.text(&["tasks", "deps", "--list-id", "plan", "--format", "dot"]);
    assert!(
        dot.starts_with("digraph")
            && dot.contains("t2 -> t3 [penwidth=2];")
            && dot.contains(r##"label="#4 Say \"hi\" \\N""##),
        "{dot}"
    );
}

#[test]
fn a_list_whose_only_file_is_broken_says_why_it_is_empty() {
    let home = Home::with(&[]);
    fs::create_dir_all(home.path().join(".claude/tasks/plan")).unwrap();
    fs::write(home.path().join(".claude/tasks/plan/1.json"), r#"{"id": "1",}"#).unwrap();
    assert!(home.text(&["tasks", "list"]).contains("1.json: Is not valid JSON"));
}
