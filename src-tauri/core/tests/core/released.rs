//! The databases that released versions wrote, in fixtures/databases. Every later version must open them whole.

use std::{
    fs,
    path::{Path, PathBuf},
};

use serde_json::{Value, json};
use yardlight_core::{api::*, model::*};

use crate::{claude::*, support::*};

const DATABASE: &str = ".local/share/yardlight/yardlight.db";
/// A minute after the moment at which the demo stands.
const DEMO_NOW: i64 = 1_773_327_660_000;

fn kept() -> PathBuf {
    fixture("../databases")
}

/// All that a database gives back, where the agents' files are no more.
fn answers(database: &Path) -> Value {
    let home = Home::new();
    fs::create_dir_all(home.at(DATABASE).parent().unwrap()).unwrap();
    fs::copy(database, home.at(DATABASE)).unwrap();
    set_clock(DEMO_NOW);
    let app = home.timed_app();
    let states: Value = app.now().unwrap().sessions.iter().map(|it| json!([it.id, it.state])).collect();

    set_clock(DEMO_NOW + 30 * 86_400_000);
    app.sync().unwrap();
    // A new fact has its list's old ones played again.
    let input = json!({ "taskId": "4", "status": "completed" });
    let report = HookReport {
        session_id: "later".into(),
        list_id: Some("release-train".into()),
        input,
        ..HookReport::default()
    };
    app.report_call(HookCall::Update, report).unwrap();
    let session = |id| app.session(id).map(|it| json!([it.summary, it.outline])).unwrap();
    let history = |list: &TaskList| json!(app.task_history(list.list_id.clone()).unwrap());
    let hits = app.search(SearchQuery { text: "webhook".into(), ..SearchQuery::default() }).unwrap().hits;
    let mut hits: Vec<_> = hits.into_iter().map(|hit| hit.id).collect();
    hits.sort();
    let answers = json!({
        "states": states,
        "sessions": ids(&app, SessionQuery::default()).into_iter().map(session).collect::<Value>(),
        "tasks": app.tasks(TaskQuery::default()).unwrap().tasks,
        "histories": app.task_lists(None, Paging::default()).unwrap().task_lists.iter().map(history).collect::<Value>(),
        "hits": hits,
        "notes": app.notes(None, false).unwrap(),
        "unsent": app.unsent_texts().unwrap()["form"],
        "hosts": app.approved_hosts().unwrap(),
        "notifications": app.notifications().unwrap(),
        "added": app.folders().unwrap().folders.iter().filter(|it| it.added).map(|it| &it.path).collect::<Vec<_>>(),
    });
    app.check_database().unwrap();
    assert!(app.problems().unwrap().iter().all(|problem| !problem.path.contains("damaged")));
    answers
}

/// A later version may add fields, and nothing else.
fn assert_holds(now: &Value, then: &Value, at: &str) {
    match (now, then) {
        (_, Value::Object(fields)) => {
            fields.iter().for_each(|(name, then)| assert_holds(&now[name], then, &format!("{at}.{name}")));
        }
        (Value::Array(now), Value::Array(then)) if now.len() == then.len() => {
            (0..then.len())
                .for_each(|index| assert_holds(&now[index], &then[index], &format!("{at}[{index}]")));
        }
        _ => assert_eq!(now, then, "{at}"),
    }
}

#[test]
fn every_released_database_opens_whole() {
    let files = fs::read_dir(kept()).unwrap().map(|entry| entry.unwrap().path());
    let databases: Vec<_> = files.filter(|file| file.extension().unwrap() == "db").collect();
    assert!(!databases.is_empty());
    for database in databases {
        let then = serde_json::from_slice(&fs::read(database.with_extension("json")).unwrap()).unwrap();
        assert_holds(&answers(&database), &then, &text(&database));
    }
}

#[test]
#[ignore = "Run it once for each release"]
fn keep_this_versions_database() {
    let database = kept().join(concat!(env!("CARGO_PKG_VERSION"), ".db"));
    assert!(!database.exists(), "What a release wrote is never written again");
    let home = Home::new();
    copy_folder(&fixture("../demo"), &home.path);
    set_clock(DEMO_NOW);
    let (app, project) = (home.timed_app(), text(&home.at("code/shop-api")));
    app.open_paths(vec![project.clone(), text(&home.copy("roo-family", "elsewhere"))]).unwrap();
    app.sync().unwrap();
    let note = json!({ "id": "4.4", "prompt": "Kept for good", "projectRoot": project, "verbatim": true });
    app.update_subtask(serde_json::from_value(note).unwrap()).unwrap();
    app.register_list(Some("release-train"), "conductor", None).unwrap();
    app.dismiss(vec![app.now().unwrap().sessions.remove(0).id], true).unwrap();
    app.keep_unsent_text("form".into(), "Half a thought".into()).unwrap();
    app.approve_host("models.example.com".into(), true).unwrap();
    app.set_notifications(Notifications { finished: false, ..Notifications::default() }).unwrap();
    drop(app);

    fs::create_dir_all(kept()).unwrap();
    fs::copy(home.at(DATABASE), &database).unwrap();
    drop(home);
    fs::write(database.with_extension("json"), answers(&database).to_string()).unwrap();
}
