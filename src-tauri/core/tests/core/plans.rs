//! Reading Taskmaster plans.

use std::fs;

use serde_json::{Value, json};
use yardlight_core::{ErrorCode, model::*};

use crate::{claude::*, support::*, taskmaster::*};

fn read(text: &str) -> Plan {
    let home = Home::new();
    home.write_plan(text);
    let plan = home.app().plan(home.project(), None).unwrap();
    assert_eq!(home.plan_text(), text);
    plan
}

fn of(tasks: Value) -> Plan {
    read(&json!({ "tasks": tasks }).to_string())
}

#[test]
fn every_layout_is_read_and_the_stray_ones_are_named() {
    let tasks = usual_tasks();
    for (file, tags, problems) in [
        (json!({ "project": "shop", "tasks": tasks }), &["master"][..], 0),
        (json!({ "version": 2, "odd": null, "only": { "tasks": tasks } }), &["only"], 0),
        (json!({ "master": tasks }), &["master"], 1),
        (
            json!({ "tags": { "master": { "tasks": tasks } }, "real": { "tasks": [] } }),
            &["real", "master"],
            1,
        ),
    ] {
        let plan = read(&format!("\u{feff}{file:#}").replace('\n', "\r\n"));
        assert_eq!(
            (plan.tags, plan.tasks.len(), plan.problems.len()),
            (tags.iter().map(|tag| tag.to_string()).collect(), 3, problems),
            "{file}"
        );
    }
}

#[test]
fn every_form_of_id_becomes_an_address() {
    let plan = read(
        r#"{"tasks": [
          {"id": "01", "title": "A", "subtasks": [{"id": "1.1"}, {"id": 1.10}, {"id": 3}, {"id": 3}, "Only words", {"id": "slug", "subtasks": [{"id": 1}]}]},
          {"id": "setup-db", "title": "Half an emoji \ud83d", "details": null, "subtasks": null}
        ]}"#,
    );
    let keys: Vec<_> = plan.rows().iter().map(|row| row.key.as_str()).collect();
    assert_eq!(keys, ["1", "1.1", "1.10", "1.3", "1.3~2", "1.5", "1.slug", "1.slug.1", "setup-db"]);
    assert_eq!(plan.tasks[0].subtasks[4].title, "Only words");
    assert!(plan.problems[0].message.contains("the id 1.3"));
}

#[test]
fn odd_statuses_keep_their_names_and_dependencies_are_resolved() {
    let subtasks =
        [task(1, "", json!({ "status": null })), task(2, "", json!({ "dependencies": ["1", 4, "2.9"] }))];
    let statuses = ["completed", "review", "cancelled", "todo", "deferred", "blocked"]
        .iter()
        .zip(2..)
        .map(|(status, id)| task(id, "", json!({ "status": status })));
    let plan = of([task(1, "A", json!({ "priority": "P0", "subtasks": subtasks }))]
        .into_iter()
        .chain(statuses)
        .collect());
    let states: Vec<_> = plan.tasks[1..]
        .iter()
        .map(|task| format!("{} {:?} {} {}", task.status, task.state, task.available, task.blocked))
        .collect();
    assert_eq!(
        states,
        [
            "completed Completed false false",
            "review InProgress false false",
            "cancelled Deleted false false",
            "todo Pending true false",
            "deferred Pending false false",
            "blocked Pending false true"
        ]
    );
    let last = &plan.tasks[0].subtasks[1];
    assert_eq!(
        json!([last.dependencies, last.open_blockers, last.unresolved, last.priority]),
        json!([["1.1", "4", "2.9"], ["1.1", "4"], ["2.9"], "P0"])
    );
}

#[test]
fn next_is_taskmasters() {
    let next = |tasks: Value| of(tasks).next;
    let with = |id: u32, more| task(id, "T", more);
    assert_eq!(next(usual_tasks()).unwrap(), "5.2");
    // Priority, then the fewest dependencies, then the id as a number.
    assert_eq!(
        next(json!([
            with(1, json!({})),
            with(2, json!({ "priority": "critical" })),
            with(3, json!({ "priority": "high" }))
        ]))
        .unwrap(),
        "2"
    );
    assert_eq!(
        next(json!([
            with(1, json!({ "status": "done" })),
            with(2, json!({ "dependencies": ["1"] })),
            with(10, json!({})),
            with(9, json!({}))
        ]))
        .unwrap(),
        "9"
    );
    for status in ["cancelled", "completed"] {
        assert_eq!(
            next(json!([with(1, json!({ "status": status })), with(2, json!({ "dependencies": [1] }))])),
            None
        );
    }
}

#[test]
fn a_thread_survives_nested_open_and_misspelt_tags() {
    let (a, b, c) = ("2026-01-01T10:00:00.000Z", "2026-01-02T10:00:00.000Z", "2026-01-03T10:00:00.000Z");
    let details = format!(
        "Plan.\n\n<info added on {a}>\nOuter\n<info added on {b}>\nInner\n</info added on {b}>\nRest\n</info added on {a}\\>\nBetween\n\
         <info added on {c}>\nLeft open\n<info added on {b}>\n<update>Last</update>\n</info added on {b}>"
    );
    let thread = of(json!([task(1, "A", json!({ "details": details }))])).tasks.remove(0).thread;
    let shown: Vec<_> = thread
        .iter()
        .map(|entry| {
            (
                entry.timestamp.map(|time| time.to_string()[9..10].to_owned()).unwrap_or_default(),
                entry.text.as_str(),
            )
        })
        .collect();
    let wanted = [
        ("", "Plan."),
        ("1", "Outer"),
        ("2", "Inner"),
        ("1", "Rest"),
        ("", "Between"),
        ("3", "Left open"),
        ("2", "<update>Last</update>"),
    ];
    assert_eq!(shown, wanted.map(|(day, text)| (day.to_owned(), text)));
}

#[test]
fn the_current_tag_and_its_complexity_report_are_used() {
    let home = Home::with_plan();
    write(&home.at("shop/.taskmaster/state.json"), r#"{"currentTag": "later"}"#);
    write(
        &home.at("shop/.taskmaster/reports/task-complexity-report_later.json"),
        r#"{"complexityAnalysis": [{"complexityScore": 1}, {"taskId": "6", "complexityScore": 8}]}"#,
    );
    let app = home.app();
    let plan = app.plan(home.project(), None).unwrap();
    assert_eq!((plan.tag.as_str(), plan.tasks[1].complexity), ("later", Some(8)));
    assert_eq!(app.plan(home.project(), Some("master".into())).unwrap().tasks[1].complexity, None);
    assert_eq!(app.plan(home.project(), Some("Later".into())).unwrap_err().code, ErrorCode::TagNotFound);
    assert_eq!(
        app.plan_board(home.project(), None, Some("5".into())).unwrap().graph.longest_open_chain,
        ["5.2", "5.3"]
    );
}

#[test]
fn a_broken_file_keeps_the_last_good_plan_with_its_line() {
    let home = Home::with_plan();
    let app = home.app();
    app.plan(home.project(), None).unwrap();
    home.write_plan("{\n<<<<<<< HEAD\n");
    let plan = app.plan(home.project(), None).unwrap();
    assert!(plan.tasks.len() == 3 && plan.problems[0].message.contains("merge markers at line 2"));
    assert!(home.app().plan(home.project(), None).unwrap_err().message.contains(&text(&home.at(TASKS))));
}

#[test]
fn projects_come_from_sessions_and_drops_and_a_removed_one_stays_away() {
    let home = Home::with_plan();
    fs::create_dir_all(home.at("shop/src")).unwrap();
    write(&home.at("code/old/tasks/tasks.json"), &json!({ "tasks": usual_tasks() }).to_string());
    write(&home.at("code/editor/tasks/tasks.json"), r#"{"version": "2.0.0", "tasks": [{"label": "build"}]}"#);
    let mut transcript = home.transcript(SESSION);
    transcript.extra = json!({ "cwd": home.at("shop/src") });
    transcript.user("Go");
    let app = home.app();
    let known = || {
        app.sync().and_then(|_| app.plans()).unwrap().into_iter().map(|plan| plan.project).collect::<Vec<_>>()
    };
    assert_eq!(known(), [home.project()]);
    app.remove_plan(home.project()).unwrap();
    assert!(known().is_empty());

    let opened =
        app.open_paths(["code", TASKS, "code/editor"].map(|path| text(&home.at(path))).into()).unwrap();
    assert_eq!(
        (opened.projects, opened.errors.len(), known().len()),
        (vec![text(&home.at("code/old")), home.project()], 1, 2)
    );
}

#[test]
fn a_folder_gives_its_sessions_and_its_projects_at_any_depth() {
    let home = Home::new();
    let plan = json!({ "tasks": usual_tasks() }).to_string();
    for file in ["code/a/.taskmaster", "code/older/b", ".Trash/c", "code/vendor/d"] {
        write(&home.at(&format!("all/{file}/tasks/tasks.json")), &plan);
    }
    let projects = ["all/code/a", "all/code/older/b"].map(|project| text(&home.at(project)));
    let open = || home.app().open_paths(vec![text(&home.at("all"))]).unwrap();
    assert_eq!(open().projects, projects);
    home.copy("two-prompts", "all/saved/two-prompts");
    let opened = open();
    assert_eq!((opened.session_ids, opened.projects), (vec!["two-prompts".into()], projects.to_vec()));
    home.app().remove_plan(projects[0].clone()).unwrap();
    assert_eq!(open().projects, projects[1..]);
}

#[test]
fn a_plan_that_cannot_be_read_has_a_problem_that_names_its_file_once() {
    let home = Home::with_plan();
    write(&home.at(TASKS), "{oops");
    let app = home.app();
    app.open_paths(vec![home.project()]).unwrap();
    let problem = &app.plans().unwrap()[0].problems[0];
    assert_eq!(problem.path, text(&home.at(TASKS)));
    assert!(problem.message.starts_with("This file is not valid JSON"), "{}", problem.message);
}

#[test]
fn a_sessions_subtask_is_logged_to_the_likeliest_task_and_links_back() {
    let home = Home::with_plan();
    let mut transcript = home.transcript(SESSION);
    transcript.extra = json!({ "cwd": home.at("shop") });
    let write =
        Call::new("Write", json!({ "file_path": home.at("shop/cards.ts"), "content": "x" }), json!({}));
    transcript
        .user("The validation of cards rejects Amex")
        .call(&write)
        .say("Fixed.")
        .user("Now do task 7")
        .say("Done.");
    let app = home.app();
    let log = |subtask_index| {
        app.log_draft(SessionSpot { session_id: SESSION.into(), subtask_index }, None, None).unwrap()
    };
    let first = log(0);
    assert_eq!(
        first.text,
        "Asked: The validation of cards rejects Amex\n\nResult: Fixed.\n\nFiles changed: cards.ts"
    );
    assert_eq!([&first.suggestions[0], &log(1).suggestions[0]], ["5.2", "7"]);

    let target = yardlight_core::api::NoteTarget {
        project: first.project,
        tag: first.tag,
        id: "7".into(),
        title: Some("Dark mode".into()),
        namesake: None,
    };
    app.keep_unsent_text("form".into(), first.text.clone()).unwrap();
    app.append_note(target, first.text, None, Some(first.origin.clone()), Some("form".into())).unwrap();
    assert!(app.unsent_texts().unwrap().is_empty());
    // A session of a project with no plan is not given another project's.
    home.transcript(OTHER_SESSION).user("Elsewhere");
    let elsewhere = SessionSpot { session_id: OTHER_SESSION.into(), subtask_index: 0 };
    assert_eq!(app.log_draft(elsewhere, None, None).unwrap_err().code, ErrorCode::MissingArgument);
    assert_eq!(home.app().plan(home.project(), None).unwrap().tasks[2].thread[0].origin, Some(first.origin));
}

#[test]
fn a_task_that_is_closed_takes_its_subtasks_with_it() {
    let with =
        |id, status| task(id, "Job", json!({ "status": status, "subtasks": [task(1, "Part", json!({}))] }));
    let plan =
        read(&json!({ "tasks": [with(1, "done"), with(2, "cancelled"), with(3, "pending")] }).to_string());
    assert_eq!(plan.progress, PlanProgress { tasks: 2, tasks_done: 1, subtasks: 2, subtasks_done: 1 });
}
