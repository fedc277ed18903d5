//! The links between sessions and a plan's tasks.

use serde_json::{Value, json};
use yardlight_core::{ErrorCode, Yardlight, model::*};

use crate::{claude::*, states::*, support::*, taskmaster::*};

fn session_in(home: &Home, folder: &str) -> Transcript {
    Transcript { extra: json!({ "cwd": folder }), ..home.transcript(SESSION) }
}

fn linked(home: &Home, app: &Yardlight) -> Vec<String> {
    app.sync().unwrap();
    let plan = app.plan(home.project(), None).unwrap();
    plan.rows()
        .iter()
        .filter(|row| row.sessions.iter().any(|link| !link.removed))
        .map(|row| row.id.clone())
        .collect()
}

#[test]
fn a_session_is_linked_by_what_it_set_and_not_by_what_it_only_wrote_about() {
    let bash = |command: &str| ("Bash", json!({ "command": command }));
    let cases: Vec<((&str, Value), &[&str])> = vec![
        (bash("task-master set-status --id=5.2 --status=in-progress"), &["5.2"]),
        (bash("make && npx -y task-master-ai@latest set-status -i 6,7 -s done 2>&1 | tail"), &["6", "7"]),
        (bash("tm set-status 6 done"), &["6"]),
        (bash("bash -lc 'sudo tm set-status 6 done'"), &["6"]),
        (bash("git commit -m \"$(cat <<'EOF'\nIt's done\nEOF\n)\" && tm set-status 6 done"), &["6"]),
        (bash("timeout 60 task-master set-status --id=6 --status=done"), &["6"]),
        (bash("for i in 7; do tm set-status --id=6 -s done; tm set-status --id=$i -s done; done"), &["6"]),
        (bash("(cd ~/shop && task-master set-status --status=done --id=6)"), &["6"]),
        (
            bash("cd /elsewhere; cd ~/shop && /opt/bin/yardlight set-status \\\n --id '05.3' --status done"),
            &["5.3"],
        ),
        (("mcp__taskmaster-ai__set_task_status", json!({ "id": "5.2", "status": "done" })), &["5.2"]),
        (("mcp__yardlight__set_status", json!({ "id": 6, "status": "done" })), &["6"]),
        (bash("task-master set-status --id=6 --status=done --tag later"), &[]),
        (bash("cd /elsewhere && task-master set-status --id=6 --status=done"), &[]),
        (bash("echo 'then; task-master set-status --id=6'"), &[]),
        (bash("cat > notes <<END\ntask-master set-status --id=6 --status=done\nEND"), &[]),
        (bash("task-master show 6"), &[]),
        (("mcp__chat__set_status", json!({ "id": 6 })), &[]),
    ];
    for ((tool, input), wanted) in cases {
        let home = Home::with_plan();
        session_in(&home, &home.project()).user("Go").call(&Call::new(tool, input.clone(), json!({})));
        assert_eq!(linked(&home, &home.app()), wanted, "{input}");
    }
}

#[test]
fn a_call_that_failed_links_nothing_and_one_that_fetched_a_prompt_does() {
    let home = Home::with_plan();
    let (app, mut log) = (home.app(), session_in(&home, "/elsewhere"));
    let bash = |command: &str| Call::new("Bash", json!({ "command": command }), json!({}));
    let handed = |id| app.hand_out(home.address(id), false, usize::MAX).unwrap();
    let failed = bash(&format!("yardlight set-status --project {} --id 7 --status done", home.project()));
    let (asked, printed, tool) = (
        bash("yardlight hand-out"),
        bash("cat prompt.txt"),
        Call::new("mcp__yardlight__hand_out", json!({}), json!({})),
    );
    log.user("Go").ask(&failed).answer(&failed, "No", true).ask(&printed).answer(
        &printed,
        &handed("7").prompt,
        false,
    );
    log.ask(&asked).answer(&asked, &handed("6").prompt, false).ask(&tool).answer(
        &tool,
        &json!(handed("5.2")).to_string(),
        false,
    );
    assert_eq!(linked(&home, &app), ["5.2", "6"]);
}

#[test]
fn a_link_follows_its_task_through_a_renumbering_and_can_be_removed() {
    let home = Home::with_plan();
    let app = home.app();
    ClineTask::started(&app.hand_out(home.address("7"), false, usize::MAX).unwrap().prompt)
        .save(&home.task_folder("1"));
    assert_eq!(linked(&home, &app), ["7"]);
    home.write_tasks(json!([task(6, "Dark mode", json!({})), task(7, "Something new", json!({}))]));
    assert_eq!(linked(&home, &app), ["6"]);
    assert_eq!(app.session("1".into()).unwrap().plan_tasks[0].task_id, "6");
    for (removed, count) in [(true, 0), (false, 1)] {
        app.remove_link("1".into(), None, removed).unwrap();
        assert_eq!(linked(&home, &app).len(), count);
    }
}

#[test]
fn a_task_that_its_agent_set_to_blocked_gets_the_result_once_and_stays_blocked() {
    let home = Home::with_plan();
    let app = home.app();
    let prompt = app.hand_out(home.address("7"), true, usize::MAX).unwrap().prompt;
    session_in(&home, &home.project()).user(prompt).say("The key is missing.");
    app.set_status(home.address("7"), "blocked").and(app.sync()).unwrap();
    assert_eq!(app.session(SESSION.into()).unwrap().summary.title, "Task 7: Dark mode");
    assert_eq!(app.finish_task(SESSION.into(), None).unwrap().written.changes, []);
    assert_eq!(app.finish_task(SESSION.into(), None).unwrap_err().code, ErrorCode::Conflict);
}

#[test]
fn the_loop_closes_in_the_sessions_own_worktree() {
    let home = Home::with_plan();
    let (east, app) = (home.add_worktree("east"), home.timed_app());
    let address = yardlight_core::api::TaskAddress { project_root: east.clone(), ..home.address("5.2") };
    let prompt = app.hand_out(address, true, usize::MAX).unwrap().prompt;
    let (mut log, edit) = (
        session_in(&home, &east),
        Call::new("Write", json!({ "file_path": "card.ts", "content": "x" }), json!({})),
    );
    let question =
        Call::new("AskUserQuestion", json!({ "questions": [{ "question": "Amex too?" }] }), json!({}));
    log.user(prompt).call(&edit).ask(&question);
    set_clock(START + MINUTE);
    assert_eq!(state_of(&app, SESSION).unwrap().task.unwrap().task_id, "5.2");
    assert_eq!(
        app.plan(home.project(), None).unwrap().row("5.2").unwrap().sessions[0].state,
        State::NeedsYou
    );
    assert_eq!(app.finish_task(SESSION.into(), None).unwrap_err().code, ErrorCode::Conflict);

    log.answer(&question, "Yes", false).say("Cards are checked.");
    let untouched = home.plan_text();
    app.finish_task(SESSION.into(), None).unwrap();
    let plan = app.plan(east, None).unwrap();
    let done = plan.row("5.2").unwrap();
    assert_eq!(
        (&*done.status, &*done.thread[1].text),
        ("done", "Result: Cards are checked.\n\nFiles changed: card.ts")
    );
    assert!(done.sessions[0].is_logged && home.plan_text() == untouched);
    assert_eq!(app.finish_task(SESSION.into(), None).unwrap_err().code, ErrorCode::Conflict);
}

#[test]
fn a_status_belongs_to_the_tag_in_which_it_was_set_though_another_is_current_now() {
    let at = |millis| json!({ "updatedAt": time(millis) });
    // In the last two, either of the two may have been meant.
    for (in_master, in_later, wanted) in [
        (json!({}), at(START + 3000), &["later"][..]),
        (at(START + HOUR), at(START + 3000), &["later"]),
        (at(START - HOUR), at(START + HOUR), &["later"]),
        (json!({}), json!({}), &["master"]),
        (at(START + HOUR), at(START + 2 * HOUR), &[]),
        (at(START + 3000), at(START + 3000), &[]),
    ] {
        let home = Home::new();
        let tags = json!({
            "master": { "tasks": [task(1, "Login", in_master)] }, "later": { "tasks": [task(1, "Export", in_later)] },
        });
        home.write_plan(&tags.to_string());
        write(&home.at("shop/.taskmaster/state.json"), r#"{ "currentTag": "master" }"#);
        let call = Call::new("Bash", json!({ "command": "tm set-status 1 in-progress" }), json!({}));
        session_in(&home, &home.project()).user("Go").call(&call);
        let links = home.app().session(SESSION.into()).unwrap().plan_tasks;
        assert_eq!(links.iter().map(|link| &link.tag).collect::<Vec<_>>(), wanted, "{tags}");
    }
}
