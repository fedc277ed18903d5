//! Giving a plan's tasks to agents, also across worktrees.

use std::{fs, thread};

use serde_json::json;
use yardlight_core::{ErrorCode, Result, Yardlight, api::*, model::*};

use crate::{support::*, taskmaster::*};

fn claim(app: &Yardlight, project: &str, id: &str) -> Result<String> {
    app.hand_out(TaskAddress { project_root: project.into(), tag: None, id: id.into() }, true, usize::MAX)
        .map(|it| it.id)
}

fn offered(app: &Yardlight) -> Vec<String> {
    app.sync().and_then(|_| app.now()).unwrap().ready.into_iter().map(|it| it.task_id).collect()
}

#[test]
fn the_prompt_holds_all_that_an_agent_needs() {
    let home = Home::new();
    let own = json!({ "details": "Use Luhn.", "testStrategy": "Try Amex.", "dependencies": [1] });
    let subtasks = [task(1, "Form", json!({ "status": "done" })), task(2, "Validate", own)];
    let parent =
        json!({ "status": "in-progress", "details": "One page.", "dependencies": [1], "subtasks": subtasks });
    home.write_tasks(json!([
        task(1, "Cart", json!({ "status": "done" })),
        task(2, "Checkout", parent),
        task(3, "Themes", json!({}))
    ]));
    let app = home.app();
    app.add_note(home.address("2.2"), "CVC has four digits.").unwrap();
    let (before, handed) = (home.plan_text(), app.hand_out(home.address(""), false, usize::MAX).unwrap());
    let parts = [
        "task 2.2 in the tag master: Validate",
        &home.project(),
        "About Validate",
        "Use Luhn.",
        "Try Amex.",
        "CVC has four digits.",
        "- 2.1 Form (done)",
        "- 1 Cart (done)",
        "task 2: Checkout",
        "One page.",
        "--id=2.2 --status done",
        "yardlight notes add",
    ];
    assert_eq!(parts.into_iter().filter(|part| !handed.prompt.contains(part)).collect::<Vec<_>>(), [""; 0]);
    assert_eq!((&*handed.others[0].id, home.plan_text()), ("3", before));

    app.add_note(home.address("2.2"), &"Long. ".repeat(9000)).unwrap();
    let short = app.hand_out(home.address("2.2"), false, 5000).unwrap().prompt;
    assert!(short.len() <= 5000 && short.contains("Cut short") && short.contains("--status done"));
}

#[test]
fn agents_that_ask_at_once_get_different_tasks_in_whichever_worktree() {
    let home = Home::new();
    home.write_tasks(
        (1..=9)
            .map(|id| {
                task(
                    id,
                    &format!("Job {id}"),
                    json!({ "dependencies": Vec::from_iter((id == 9).then_some(1)) }),
                )
            })
            .collect(),
    );
    let projects = [home.project(), home.add_worktree("east"), home.add_worktree("west")];
    home.app().sync().unwrap();
    let mut ids: Vec<_> = thread::scope(|scope| {
        let home = &home;
        let callers: Vec<_> = projects
            .iter()
            .cycle()
            .take(10)
            .map(|project| scope.spawn(move || claim(&home.app(), project, "")))
            .collect();
        callers
            .into_iter()
            .map(|caller| caller.join().unwrap().unwrap_or_else(|error| format!("{:?}", error.code)))
            .collect()
    });
    ids.sort();
    assert_eq!(ids, ["1", "2", "3", "4", "5", "6", "7", "8", "NotFound", "NotFound"]);
    assert!(
        projects
            .iter()
            .all(|project| claim(&home.app(), project, "3").unwrap_err().code == ErrorCode::Conflict)
    );
}

#[test]
fn a_task_that_is_claimed_whole_keeps_its_subtasks() {
    let home = Home::new();
    let parts = || json!({ "subtasks": [task(1, "A", json!({})), task(2, "B", json!({}))] });
    home.write_tasks(json!([task(1, "First", parts()), task(2, "Second", parts())]));
    let (app, project) = (home.app(), home.project());
    assert_eq!(claim(&app, &project, "").unwrap(), "1");
    assert_eq!(offered(&app), ["2"]);
    assert_eq!(claim(&app, &project, "1.1").unwrap_err().code, ErrorCode::Conflict);
    assert_eq!([claim(&app, &project, "2.1").unwrap(), claim(&app, &project, "").unwrap()], ["2.1", "2.2"]);
    assert_eq!(claim(&app, &project, "").unwrap_err().code, ErrorCode::NotFound);

    app.set_status(home.address("1"), "pending").unwrap();
    let claimed = app.hand_out(home.address("1"), true, usize::MAX).unwrap();
    app.undo_status(claimed.written).unwrap();
    app.set_status(home.address("1.1"), "done").unwrap();
    assert_eq!(offered(&app), ["1.2"]);
}

#[test]
fn a_task_that_waits_says_so_and_what_it_waits_for_is_not_offered_beside_it() {
    let home = Home::new();
    let second = task(2, "Second", json!({ "dependencies": [1] }));
    home.write_tasks(json!([task(1, "First", json!({})), second, task(3, "Third", json!({}))]));
    let handed = home.app().hand_out(home.address("2"), false, usize::MAX).unwrap();
    assert_eq!((handed.waits_for, handed.others.len(), &*handed.others[0].id), (vec!["1".into()], 1, "3"));
    assert!(handed.prompt.contains(&handed.claim_step.unwrap()));
}

#[test]
fn a_repository_has_one_plan_and_what_is_under_way_in_a_worktree_is_not_offered() {
    let home = Home::with_plan();
    let (east, app) = (home.add_worktree("east"), home.app());
    app.plan(east.clone(), None).unwrap();
    assert_eq!(offered(&app), ["5.2", "6", "7"]);
    let there = |id: &str| TaskAddress { project_root: east.clone(), ..home.address(id) };
    assert!(app.set_status(there("6"), "in-progress").unwrap().tasks_path.starts_with(&east));
    app.set_status(there("7"), "done").unwrap();
    assert_eq!(offered(&app), ["5.2"]);

    let plans = app.plans().unwrap();
    assert_eq!(
        (plans.len(), &plans[0].project, &plans[0].worktrees[..]),
        (1, &home.project(), &[east.clone()][..])
    );
    let plan = app.plan(home.project(), None).unwrap();
    assert_eq!(
        plan.worktrees.iter().map(|it| it.branch.as_deref()).collect::<Vec<_>>(),
        [Some("main"), Some("east")]
    );
    assert_eq!(plan.row("6").unwrap().elsewhere.as_ref().unwrap().worktree.project, east);
    let search = SearchQuery { text: "dark mode".into(), ..SearchQuery::default() };
    assert_eq!(app.search(search).unwrap().hits.len(), ["master", "later"].len());

    // It is merged, and then removed.
    app.add_note(there("7"), "Used the system's colours").unwrap();
    fs::copy(home.at("east/.taskmaster/tasks/tasks.json"), home.at(TASKS)).unwrap();
    fs::remove_dir_all(&east).unwrap();
    app.sync().unwrap();
    assert!(app.problems().unwrap().is_empty() && app.notes(None, true).unwrap().is_empty());
    assert_eq!((app.plans().unwrap().len(), app.notes(Some(&home.project()), false).unwrap().len()), (1, 1));
}
