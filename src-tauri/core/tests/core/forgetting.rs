//! What is forgotten leaves no trace in the database's files, and stays away.

use std::{fs, time::Duration};

use rusqlite::Connection;
use serde_json::json;
use yardlight_core::{Yardlight, api::*};

use crate::{claude::*, support::*};

const SECRET: &str = "zqxsecret";
const DATA: &str = ".local/share/yardlight";

fn has_traces(home: &Home) -> bool {
    // The index keeps a word without the start that it shares with the one before.
    home.has_stored(&SECRET[1..])
}

/// A session with the secret in its prompts, its tasks and its hook events, among others without.
fn with_secret(home: &Home, claude: &Home) -> Yardlight {
    let mut transcript = claude.transcript(SESSION);
    for number in 0..20 {
        transcript.user(format!("{} {SECRET}", "Padding ".repeat(number * 100))).say(SECRET);
    }
    transcript.call(&Call::create("1", SECRET));
    claude.write_task(SESSION, "1", json!({ "subject": SECRET }), transcript.millis);
    home.hook(&Call::create("2", SECRET), transcript.millis);
    home.transcript(OTHER_SESSION).user("Harmless");
    let app = home.timed_app();
    app.open_paths(vec![text(&claude.at(".claude"))]).unwrap();
    app.sync().unwrap();
    let report = HookReport {
        session_id: SESSION.into(),
        input: json!({ "subject": SECRET }),
        ..HookReport::default()
    };
    app.report_call(HookCall::Create, report).unwrap();
    app.keep_unsent_text(json!({ "sessionId": SESSION, "subtaskIndex": 0 }).to_string(), SECRET.into())
        .unwrap();
    assert!(has_traces(home));
    app
}

#[test]
fn a_session_leaves_no_trace_though_another_program_has_the_database_open() {
    let home = Home::new();
    let (app, other) = (with_secret(&home, &home), home.timed_app());
    other.sync().unwrap();
    app.forget(SESSION.into()).unwrap();
    assert_eq!((synced_ids(&other), has_traces(&home)), (vec![OTHER_SESSION.into()], false));
}

#[test]
fn a_folder_leaves_no_trace_by_either_way() {
    for by_path in [false, true] {
        let (home, claude) = (Home::new(), Home::new());
        let (app, folder) = (with_secret(&home, &claude), text(&claude.at(".claude/projects")));
        match by_path {
            true => drop(app.forget_folder(&text(&claude.at(".claude")), false).unwrap().unwrap()),
            false => drop(app.remove_folder(folder).unwrap()),
        }
        assert_eq!(
            (has_traces(&home), synced_ids(&app), list_ids(&app)),
            (false, vec![OTHER_SESSION.into()], vec![])
        );
    }
}

#[test]
fn a_team_a_pruned_task_and_a_plan_leave_no_trace() {
    let home = Home::with_plan();
    let app = home.app();
    let leaves_none = |forget: &dyn Fn()| {
        app.sync().unwrap();
        assert!(has_traces(&home));
        forget();
        app.sync().unwrap();
        assert!(!has_traces(&home));
    };
    home.write_team("crew", json!({ "description": SECRET }));
    home.write_task("crew", "1", json!({}), START);
    leaves_none(&|| assert_eq!(app.forget("crew".into()).unwrap().lists, 1));

    home.write_task("old", "1", json!({ "subject": SECRET, "status": "completed" }), START);
    home.write_task("old", "2", json!({}), START);
    leaves_none(&|| {
        assert_eq!(app.prune(Prune { older_than: Duration::ZERO, ..Prune::default() }).unwrap().tasks, 1)
    });

    home.append(&app, "5.2", SECRET).unwrap();
    app.keep_unsent_text(json!({ "project": home.project() }).to_string(), SECRET.into()).unwrap();
    app.remove_plan(home.project()).unwrap();
    assert_eq!(app.notes(None, false).unwrap().len(), 1);
    leaves_none(&|| drop(app.forget_folder(&home.project(), false).unwrap().unwrap()));
}

#[test]
fn what_the_first_release_left_behind_is_cleared() {
    let home = Home::new();
    let database = home.at(DATA).join("yardlight.db");
    fs::create_dir_all(home.at(DATA)).unwrap();
    fs::copy(fixture("../databases/0.1.0.db"), &database).unwrap();
    let old = Connection::open(&database).unwrap();
    old.execute_batch(&format!(
        r#"PRAGMA secure_delete = FAST;
           INSERT INTO feed (list_id, entry) VALUES ('gone', '{{"task": {{"id": "gone:1", "subject": "{SECRET}"}}}}');
           INSERT INTO words (rowid, head) VALUES (1, '{SECRET}'); DELETE FROM words WHERE rowid = 1;
           INSERT INTO drafts VALUES ('long', '{}'); DELETE FROM drafts WHERE key = 'long';"#,
        SECRET.repeat(5000)
    ))
    .unwrap();
    drop(old);
    assert!(has_traces(&home));
    home.app().sync().unwrap();
    assert!(!has_traces(&home));
}

#[test]
fn a_session_whose_file_is_dated_ahead_stays_forgotten_until_it_changes() {
    let home = Home::new();
    let mut transcript = home.transcript(SESSION);
    transcript.user("Go");
    // The clock stands long before the file's time.
    let app = home.timed_app();
    app.sync().unwrap();
    app.forget(SESSION.into()).unwrap();
    assert!(synced_ids(&app).is_empty());
    transcript.user("Again");
    assert_eq!(synced_ids(&app), [SESSION]);
}

#[test]
fn a_removed_claude_folder_keeps_none_of_our_hooks() {
    let (home, other) = (Home::new(), Home::new());
    let (root, settings, before) =
        (text(&other.at(".claude")), other.at(".claude/settings.json"), "{\n  \"model\": \"m\"\n}\n");
    other.transcript(SESSION).user("Go");
    write(&settings, before);
    let mut env = home.env();
    env.program = Some(home.at("bin/yardlight"));
    let app = Yardlight::new(env, Options::default()).unwrap();
    let apply = |edit| {
        let token = app.edit_agent_settings(None, Some(root.clone()), edit, None).unwrap().token;
        assert!(app.edit_agent_settings(None, Some(root.clone()), edit, Some(token)).unwrap().changed);
    };
    app.open_paths(vec![root.clone()]).unwrap();
    apply(SettingsEdit::InstallHooks);
    let with_hooks = fs::read_to_string(&settings).unwrap();
    assert!(app.remove_folder(text(&other.at(".claude/tasks"))).unwrap().unwrap().contains("taken out"));
    assert_eq!(fs::read_to_string(&settings).unwrap(), before);

    // Those that were left in a folder can be taken out without adding it again.
    write(&settings, &with_hooks);
    apply(SettingsEdit::UninstallHooks);
    assert_eq!(fs::read_to_string(&settings).unwrap(), before);
}

#[test]
fn a_plan_that_is_no_longer_watched_comes_back_only_when_asked() {
    let home = Home::with_plan();
    let app = home.app();
    assert!(app.plan(home.project(), None).unwrap().watched);
    app.remove_plan(home.project()).unwrap();
    home.append(&app, "5.2", "From an agent").unwrap();
    assert_eq!((app.plan(home.project(), None).unwrap().watched, app.plans().unwrap().len()), (false, 0));
    app.watch_plan(home.project()).unwrap();
    assert_eq!(app.plans().unwrap()[0].progress.tasks, 3);
}
