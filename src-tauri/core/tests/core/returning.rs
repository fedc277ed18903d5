//! Files that go and come back, or whose name is taken by others, cost no history.

use std::{fs, time::Duration};

use serde_json::json;
use yardlight_core::{Yardlight, api::*, model::*};

use crate::{claude::*, support::*};

const DAY: i64 = 86_400_000;

fn prompts(app: &Yardlight, id: &str) -> Vec<String> {
    app.session(id.into()).unwrap().outline.subtasks.into_iter().map(|subtask| subtask.prompt).collect()
}

fn found_in(app: &Yardlight, text: &str) -> Vec<Place> {
    let hits = app.search(SearchQuery { text: text.into(), ..SearchQuery::default() }).unwrap().hits;
    hits.into_iter().map(|hit| hit.place).collect()
}

/// Each task as its subject, with "gone" after one whose file is.
fn subjects(app: &Yardlight, list: &str) -> Vec<String> {
    tasks(app, list).into_iter().map(|task| task.subject + if task.removed { " gone" } else { "" }).collect()
}

#[test]
fn a_deleted_transcript_that_begins_again_keeps_its_prompts_and_gains_the_new() {
    for is_seen_gone in [false, true] {
        let home = Home::new();
        let mut transcript = home.transcript(SESSION);
        transcript.user("Apples").say("Picked").user("Pears").say("Picked");
        set_clock(START + 400 * DAY);
        let app = home.timed_app();
        app.sync().unwrap();
        fs::remove_file(&transcript.path).unwrap();
        if is_seen_gone {
            app.sync().unwrap();
        }
        for _ in 0..2 {
            transcript.record(json!({ "type": "last-prompt", "lastPrompt": "Pears" }));
            assert_eq!(prompts(&app, SESSION), ["Apples", "Pears"]);
        }
        transcript.user("Plums").say("Picked");
        assert_eq!(prompts(&app, SESSION), ["Apples", "Pears", "Plums"]);
        transcript.user("Figs");
        assert_eq!(prompts(&app, SESSION), ["Apples", "Pears", "Plums", "Figs"]);

        let summary = app.session(SESSION.into()).unwrap().summary;
        assert_eq!((&*summary.title, summary.tokens.output, summary.message_count), ("Apples", 15, 7));
        for (index, word) in (0..).zip(["apples", "pears", "plums", "figs"]) {
            let place = Place::Session { id: SESSION.into(), subtask: Some(index), message: Some(2 * index) };
            assert_eq!(found_in(&app, word), [place]);
        }
        let page = app.messages(SESSION.into(), MessageQuery::default()).unwrap();
        assert_eq!((page.messages[0].subtask_index, page.subtask_positions), (0, vec![0, 2, 4, 6]));
    }
}

#[test]
fn a_part_of_a_transcript_that_comes_back_erases_nothing() {
    let home = Home::new();
    let mut transcript = home.transcript(SESSION);
    let part = fs::read(&transcript.user("Apples").path).unwrap();
    transcript.user("Pears");
    let app = home.timed_app();
    app.sync().unwrap();
    fs::remove_file(&transcript.path).unwrap();
    app.sync().unwrap();
    fs::write(&transcript.path, part).unwrap();
    assert_eq!(prompts(&app, SESSION), ["Apples", "Pears"]);
}

#[test]
fn a_transcript_that_has_lost_its_middle_keeps_it_here() {
    let home = Home::new();
    let mut transcript = home.transcript(SESSION);
    let part = fs::read(&transcript.user("Apples").path).unwrap();
    transcript.user("Pears");
    let app = home.timed_app();
    app.sync().unwrap();
    fs::write(&transcript.path, part).unwrap();
    transcript.user("Plums").user("Figs");
    assert_eq!(prompts(&app, SESSION), ["Apples", "Pears", "Plums", "Figs"]);
    edit(&transcript.path, |text| text.replace("main", "other"));
    assert_eq!(prompts(&app, SESSION), ["Apples", "Pears", "Plums", "Figs"]);
}

#[test]
fn a_prune_while_a_drive_is_away_hides_nothing_for_good() {
    let home = Home::new();
    home.transcript(SESSION).user("Go");
    let app = home.app();
    app.sync().unwrap();
    fs::rename(home.at(".claude"), home.at("away")).unwrap();
    app.sync().unwrap();
    let prune = Prune { older_than: Duration::ZERO, sessions: true, ..Prune::default() };
    assert_eq!(app.prune(prune).unwrap().sessions, 1);
    fs::rename(home.at("away"), home.at(".claude")).unwrap();
    assert_eq!(synced_ids(&app), [SESSION]);
}

#[test]
fn a_list_is_carried_on_by_its_own_folder_and_not_by_another_accounts() {
    let (home, other) = (Home::new(), Home::new());
    home.write_task("shared", "1", json!({ "subject": "Work" }), START);
    other.write_task("shared", "1", json!({ "subject": "Hobby" }), START);
    let app = home.timed_app();
    app.sync().unwrap();
    fs::rename(home.at(".claude"), home.at(".claude-moved")).unwrap();
    assert_eq!(app.open_paths(vec![text(&other.at(".claude"))]).unwrap().list_ids, ["shared~2"]);
    assert_eq!(app.open_paths(vec![text(&home.at(".claude-moved"))]).unwrap().list_ids, ["shared"]);
    assert_eq!([subjects(&app, "shared"), subjects(&app, "shared~2")], [["Work"], ["Hobby"]]);
}

#[test]
fn a_new_team_of_an_old_name_gets_a_list_of_its_own() {
    for is_seen_gone in [false, true] {
        let home = Home::new();
        let app = home.timed_app();
        for (lead, subject, start) in [(SESSION, "Old", START), (OTHER_SESSION, "New", START + DAY)] {
            set_clock(start + 10_000);
            home.write_team(
                "crew",
                json!({ "description": subject, "createdAt": start, "leadSessionId": lead }),
            );
            home.write_task("crew", "1", json!({ "subject": subject }), start + 2000);
            let mut transcript = home.transcript(lead);
            (transcript.millis, transcript.extra) = (start, json!({ "teamName": "crew" }));
            transcript
                .user("Go")
                .call(&Call::create("1", subject))
                .call(&Call::update("1", json!({ "owner": subject })));
            app.sync().unwrap();
            if lead == SESSION {
                fs::remove_dir_all(home.at(".claude/teams/crew")).unwrap();
                fs::remove_dir_all(home.list_folder("crew")).unwrap();
                is_seen_gone.then(|| app.sync().unwrap());
            }
        }
        assert_eq!([subjects(&app, "crew"), subjects(&app, "crew~2")], [["Old gone"], ["New"]]);
        for (list, lead, name) in [("crew", SESSION, "Old"), ("crew~2", OTHER_SESSION, "New")] {
            let about = app.task_list(list).unwrap();
            assert_eq!((&*about.title, about.session_id.as_deref()), (name, Some(lead)));
            assert_eq!(tasks(&app, list)[0].owner.as_deref(), Some(name));
        }
    }
}

#[test]
fn another_task_in_a_folder_of_the_same_name_does_not_replace_one_that_is_gone() {
    let home = Home::new();
    let app = home.app();
    for (folder, prompt) in [("first/task", "Apples"), ("second/task", "Pears")] {
        ClineTask::started(prompt).save(&home.at(folder));
        app.open_paths(vec![text(&home.at(folder))]).unwrap();
        fs::remove_dir_all(home.at(folder)).unwrap();
    }
    assert_eq!([prompts(&app, "task"), prompts(&app, "task~2")], [["Apples"], ["Pears"]]);
}

#[test]
fn a_task_that_was_dropped_is_in_no_total() {
    let home = Home::new();
    let mut transcript = home.transcript(SESSION);
    transcript.user("Go");
    for id in ["1", "2", "3"] {
        transcript.call(&Call::create(id, &format!("Job {id}")));
        home.write_task(SESSION, id, json!({}), transcript.millis - 1500);
    }
    transcript.call(&Call::status("1", "pending", "completed"));
    set_clock(START + 20_000);
    let app = home.timed_app();
    app.sync().unwrap();
    home.remove_task(SESSION, "3", START + 20_000);
    app.sync().unwrap();
    let (session, now) = (app.session(SESSION.into()).unwrap(), app.now().unwrap());
    let on_now = now.sessions[0].progress.as_ref().unwrap().total;
    assert_eq!([session.lists[0].task_count, session.outline.checklist.items.len() as u32, on_now], [2; 3]);
}

#[test]
fn a_deleted_task_folder_that_returns_with_less_keeps_its_prompts() {
    for (begins_later, wanted) in [(false, &["Apples", "Pears"][..]), (true, &["Apples", "Pears", "Plums"])] {
        let home = Home::new();
        let (app, folder) = (home.app(), home.task_folder("task"));
        ClineTask::started("Apples").complete().follow_up("Pears").save(&folder);
        app.sync().unwrap();
        fs::remove_dir_all(&folder).unwrap();
        app.sync().unwrap();
        let mut stub = ClineTask::started(if begins_later { "Plums" } else { "Apples" });
        stub.log.iter_mut().filter(|_| begins_later).for_each(|record| record["ts"] = (START + DAY).into());
        for _ in 0..2 {
            stub.reply("Working").save(&folder);
            assert_eq!(prompts(&app, "task"), wanted);
        }
    }
}
