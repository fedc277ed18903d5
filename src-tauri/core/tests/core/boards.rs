//! Task lists: their states, times and what outlives their files.

use std::fs;

use serde_json::json;
use yardlight_core::{ErrorCode, Yardlight, api::*, model::*};

use crate::{claude::*, support::*};

fn stats(app: &Yardlight, list: &str) -> [u32; 5] {
    app.sync().unwrap();
    let stats = app.task_stats(TaskQuery { list_id: Some(list.into()), ..TaskQuery::default() }).unwrap();
    [stats.pending, stats.in_progress, stats.completed, stats.blocked, stats.available]
}

#[test]
fn blocked_and_available_are_worked_out_and_placeholders_are_hidden() {
    let home = Home::new();
    for (id, task) in [
        ("1", json!({ "status": "completed" })),
        ("2", json!({ "blockedBy": ["1"] })),
        ("3", json!({ "blockedBy": ["1", 2] })),
        ("4", json!({ "owner": "api" })),
        ("5", json!({ "owner": "", "blockedBy": ["77"] })),
        ("6", json!({ "status": "in_progress", "metadata": { "_internal": true } })),
        ("7", json!({ "status": "in_review" })),
        ("10", json!({ "status": "in_progress", "blockedBy": ["3"] })),
    ] {
        home.write_task("plan", id, task, START);
    }
    let app = home.timed_app();
    assert_eq!(stats(&app, "plan"), [5, 1, 1, 1, 2]);
    let tasks = tasks(&app, "plan");
    assert_eq!(
        tasks.iter().map(|task| task.task_id.as_str()).collect::<Vec<_>>(),
        ["1", "2", "3", "4", "5", "7", "10"]
    );
    assert_eq!(
        (&tasks[2].blocked_by, &tasks[2].open_blockers),
        (&vec!["1".into(), "2".into()], &vec!["2".into()])
    );
    assert_eq!(tasks[0].blocks, ["2", "3"]);
    assert_eq!(tasks[5].status_name.as_deref(), Some("in_review"));
}

#[test]
fn a_time_is_known_only_for_a_change_that_was_seen() {
    let home = Home::new();
    home.write_task("plan", "1", json!({ "status": "completed" }), START);
    home.write_task("plan", "2", json!({}), START);
    let app = home.timed_app();
    let times = |task: &Task| [task.created_at, task.started_at, task.completed_at];
    assert!(tasks(&app, "plan").iter().all(|task| times(task) == [None; 3]));

    set_clock(START + 600_000);
    home.write_task("plan", "2", json!({ "status": "in_progress" }), START + 60_000);
    home.write_task("plan", "3", json!({ "blockedBy": ["2"] }), START + 70_000);
    let seen = tasks(&app, "plan");
    assert_eq!((times(&seen[1]), seen[1].elapsed_seconds), ([None, time(START + 60_000), None], Some(540)));
    assert_eq!(times(&seen[2]), [time(START + 70_000), None, None]);

    home.write_task("plan", "2", json!({ "status": "completed" }), START + 90_000);
    assert_eq!(tasks(&app, "plan")[1].elapsed_seconds, Some(30));
    assert_eq!(history(&app, "plan")[2..], ["Started #2", "Created #3", "Completed #2", "Unblocked #3"]);
    assert_eq!(app.task_stats(TaskQuery::default()).unwrap().completed_today, 1);
    set_clock(START + 86_400_000);
    assert_eq!(app.task_stats(TaskQuery::default()).unwrap().completed_today, 0);
}

#[test]
fn a_wiped_task_is_kept_and_is_completed_only_if_a_call_says_so() {
    let home = Home::new();
    home.write_task(SESSION, "1", json!({ "status": "in_progress" }), START);
    let app = home.timed_app();
    app.sync().unwrap();
    set_clock(START + 100_000);
    home.remove_task(SESSION, "1", START + 65_000);
    let task = tasks(&app, SESSION).remove(0);
    assert_eq!((task.removed, task.status, stats(&app, SESSION)), (true, TaskStatus::InProgress, [0; 5]));

    home.transcript(SESSION)
        .user("Go")
        .call_at(&Call::status("1", "in_progress", "completed"), START + 60_000);
    app.sync().unwrap();
    fs::remove_dir_all(home.at(".claude")).unwrap();
    let task = tasks(&home.timed_app(), SESSION).remove(0);
    assert_eq!(
        (task.removed, task.status, task.completed_at),
        (true, TaskStatus::Completed, time(START + 60_000))
    );
}

#[test]
fn a_list_wiped_before_it_was_seen_comes_from_its_transcript() {
    let home = Home::new();
    let mut transcript = home.transcript(SESSION);
    transcript.user("Plan").call(&Call::create("1", "Job 1")).say("Planned.").user("Go");
    transcript.call(&Call::status("1", "pending", "in_progress")).call(&Call::status(
        "1",
        "in_progress",
        "completed",
    ));
    home.write_task(SESSION, "1", json!({}), START);
    home.remove_task(SESSION, "1", START + 20_000);
    set_clock(START + 900_000);
    let app = home.timed_app();
    assert_eq!(history(&app, SESSION), ["Created #1", "Started #1", "Completed #1", "Removed #1"]);
    let Board { list, tasks, .. } = app.board(SESSION.into()).unwrap();
    assert_eq!(
        (list.title.as_str(), list.project.as_deref(), list.branch.as_deref()),
        ("Plan", Some("/work/app"), Some("main"))
    );
    assert_eq!(tasks[0].worked_in, Some(SessionSpot { session_id: SESSION.into(), subtask_index: 1 }));
    assert_eq!([tasks[0].created_at, tasks[0].started_at], [time(START + 2000), time(START + 6000)]);
}

#[test]
fn only_calls_that_succeeded_count_and_loose_inputs_are_understood() {
    let home = Home::new();
    let (refused, bare) =
        (Call::create("9", "Refused"), Call { response: json!(null), ..Call::create("", "From the text") });
    let missing =
        Call { response: json!({ "success": false }), ..Call::update("8", json!({ "status": "completed" })) };
    let loose = json!({ "task_id": 4, "active_form": "Doing it", "metadata": { "a": 1, "b": 2 } });
    (home.transcript(SESSION).user("Go").ask(&refused).answer(&refused, "No", true).call(&missing))
        .ask(&bare)
        .answer(&bare, "Task #4 created successfully: From the text", false)
        .call(&Call::new("TaskUpdate", loose, json!(null)))
        .call(&Call::update("4", json!({ "metadata": { "a": null } })))
        .ask(&Call::create("5", "No result yet"));
    let [task] = &tasks(&home.timed_app(), SESSION)[..] else { panic!("one task is expected") };
    assert_eq!(
        (task.task_id.as_str(), task.active_form.as_deref(), json!(task.metadata)),
        ("4", Some("Doing it"), json!({ "b": 2 }))
    );
}

#[test]
fn a_deleted_task_is_kept_and_blocks_nothing() {
    let home = Home::new();
    (home.transcript(SESSION).user("Go").call(&Call::create("1", "A")).call(&Call::create("2", "B")))
        .call(&Call::update("1", json!({ "addBlocks": ["2"] })))
        .call(&Call::status("1", "pending", "deleted"));
    let app = home.timed_app();
    assert_eq!(history(&app, SESSION)[3..], ["Deleted #1", "Unblocked #2"]);
    let listed = |status| app.tasks(TaskQuery { status, ..TaskQuery::default() }).unwrap().tasks;
    let [left] = &listed(None)[..] else { panic!("one task is expected") };
    assert!(left.available && left.blocked_by.is_empty());
    assert_eq!(listed(Some(TaskStatus::Deleted))[0].subject, "A");
}

#[test]
fn an_id_that_is_used_again_is_a_new_task() {
    let shown = |tasks: Vec<Task>| -> Vec<_> {
        tasks
            .iter()
            .map(|task| format!("{} {} {}", task.id.split(':').nth(1).unwrap(), task.subject, task.is_open()))
            .collect()
    };
    let home = Home::new();
    let mut transcript = home.transcript(SESSION);
    transcript
        .user("Go")
        .call(&Call::create("1", "Old"))
        .call(&Call::create("2", "Stranded"))
        .call(&Call::create("1", "New"));
    let app = home.timed_app();
    assert_eq!(shown(tasks(&app, SESSION)), ["1 Old false", "2 Stranded false", "1~2 New true"]);
    assert_eq!(app.task("1", Some(SESSION)).unwrap().subject, "New");

    // With files alone, and no look between the wipe and the new start.
    home.write_task(
        "plan",
        "1",
        json!({ "subject": "Old", "description": "a", "status": "completed" }),
        START,
    );
    app.sync().unwrap();
    set_clock(START + 60_000);
    home.write_task("plan", "1", json!({ "subject": "New", "description": "b" }), START + 50_000);
    assert_eq!(shown(tasks(&app, "plan")), ["1 Old false", "1~2 New true"]);
}

#[test]
fn a_todo_list_keeps_its_items_apart_across_rewrites() {
    let home = Home::new();
    (home.transcript(SESSION).user("Go"))
        .call(&Call::todos(&[
            ("Test", "in_progress"),
            ("Fix", "pending"),
            ("Test", "pending"),
            ("Maybe", "pending"),
        ]))
        .call(&Call::todos(&[("Test", "completed"), ("Fix", "completed"), ("Test", "completed")]))
        .call(&Call::todos(&[("Test", "pending")]));
    let app = home.timed_app();
    let later = [
        "Completed #1",
        "Completed #2",
        "Completed #3",
        "Deleted #4",
        "Created #5",
        "Removed #1",
        "Removed #2",
        "Removed #3",
    ];
    assert_eq!(history(&app, SESSION)[4..], later);
    assert_eq!(stats(&app, SESSION), [1, 0, 3, 0, 1]);
}

#[test]
fn clines_focus_chain_is_a_list_with_its_times() {
    let home = Home::new();
    let mut task = ClineTask::started("Start");
    task.say("task_progress", "- [ ] Read\n- [ ] Write").say("task_progress", "- [x] Read\n- [ ] Write");
    task.save(&home.task_folder("chain"));
    let app = home.timed_app();
    assert_eq!(history(&app, "chain"), ["Created #1", "Created #2", "Completed #1"]);
    assert_eq!(tasks(&app, "chain")[0].completed_at, time(START + 3000));

    write(&home.task_folder("chain").join("focus_chain_taskid_chain.md"), "- [x] Read\n- [x] Write\n");
    let edited = tasks(&app, "chain").remove(1);
    assert_eq!((edited.status, edited.completed_at), (TaskStatus::Completed, None));
    assert_eq!(app.task_list("chain").unwrap().program, Agent::new("cline"));
}

#[test]
fn a_broken_or_foreign_file_is_a_problem_and_the_last_good_state_stays() {
    let home = Home::new();
    home.write_task("plan", "1", json!({ "status": "in_progress" }), START);
    let app = home.timed_app();
    app.sync().unwrap();
    let folder = home.list_folder("plan");
    write(&folder.join("1.json"), r#"{"id": "1", "subj"#);
    write(&folder.join("tasks.json"), r#"[{"subject": "A combined file"}]"#);
    fs::create_dir(folder.join(".lock.lock")).unwrap();
    assert_eq!(stats(&app, "plan"), [0, 1, 0, 0, 0]);
    let problems = app.task_list("plan").unwrap().problems;
    assert_eq!(
        problems.iter().map(|problem| problem.path.clone()).collect::<Vec<_>>(),
        [text(&folder.join("1.json")), text(&folder.join("tasks.json"))]
    );
    assert!(problems[0].message.contains("cut short") && problems[0].message.contains("last good state"));

    write(
        &folder.join("1.json"),
        "\u{feff}{\"id\": 1, \"subject\": \"Job 1\", \"status\": \"completed\"}\r\n",
    );
    fs::remove_file(folder.join("tasks.json")).unwrap();
    assert_eq!(history(&app, "plan"), ["Found #1", "Completed #1"]);
    assert_eq!(app.status().unwrap().problem_count, 0);
}

#[test]
fn a_root_that_goes_leaves_its_tasks_as_they_were_with_a_problem() {
    let home = Home::new();
    home.write_task("plan", "1", json!({}), START);
    let app = home.timed_app();
    app.sync().unwrap();
    fs::rename(home.at(".claude"), home.at("away")).unwrap();
    assert_eq!((stats(&app, "plan"), app.status().unwrap().problem_count), ([1, 0, 0, 0, 1], 1));
    fs::rename(home.at("away"), home.at(".claude")).unwrap();
    assert_eq!((history(&app, "plan"), app.status().unwrap().problem_count), (vec!["Found #1".into()], 0));

    fs::rename(home.list_folder("plan"), home.at("away")).unwrap();
    app.sync().unwrap();
    fs::rename(home.at("away"), home.list_folder("plan")).unwrap();
    assert_eq!(history(&app, "plan"), ["Found #1", "Removed #1", "Restored #1"]);
}

#[test]
fn the_graph_has_the_longest_open_chain_and_survives_cycles_and_markup() {
    let home = Home::new();
    for (id, task) in [
        ("1", json!({ "status": "completed", "subject": "Say \"hi\"] --> <b>`x`</b>\n%%{init}%%" })),
        ("2", json!({ "blockedBy": ["1"] })),
        ("3", json!({ "blockedBy": ["2"] })),
        ("4", json!({ "blockedBy": ["2", "3"] })),
        ("5", json!({ "blockedBy": ["6"] })),
        ("6", json!({ "blockedBy": ["5"] })),
        ("7", json!({ "blockedBy": ["7"] })),
    ] {
        home.write_task("p", id, task, START);
    }
    let app = home.timed_app();
    app.sync().unwrap();
    let mut graph = app.task_graph(TaskQuery::default()).unwrap();
    graph.cycles.sort();
    assert_eq!(graph.longest_open_chain, ["p:2", "p:3", "p:4"]);
    assert_eq!(graph.cycles, [vec!["p:5", "p:6"], vec!["p:7"]]);
    let lines: Vec<_> = graph.mermaid.lines().map(str::trim).collect();
    assert_eq!(
        lines[1],
        "t1[\"#35;1 Say #34;hi#34;#93; --#62; #60;b#62;#96;x#96;#60;/b#62; #37;#37;#123;init#125;#37;#37;\"]:::completed"
    );
    assert!(["t1 --> t2", "t2 ==> t3", "t2 --> t4"].iter().all(|edge| lines.contains(edge)));
}

#[test]
fn an_unknown_list_is_an_error_and_an_empty_one_is_not() {
    let home = Home::new();
    write(&home.list_folder("wiped").join(".lock"), "");
    let app = home.timed_app();
    assert_eq!(stats(&app, "wiped"), [0; 5]);
    assert_eq!(app.board("../wiped".into()).unwrap_err().code, ErrorCode::NotFound);
}
