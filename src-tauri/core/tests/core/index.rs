//! What is remembered: sessions, their families, and the folders that were opened.

use std::{fs, thread};

use yardlight_core::{ErrorCode, Yardlight, model::*};

use crate::{claude::SESSION, support::*};

fn added(app: &Yardlight) -> Vec<String> {
    app.folders()
        .unwrap()
        .folders
        .into_iter()
        .filter(|folder| folder.added)
        .map(|folder| folder.path)
        .collect()
}

#[test]
fn only_what_changed_is_read_again_even_by_another_process() {
    let home = Home::new();
    let folder = home.add("two-prompts");
    home.add("native-tools");
    assert_eq!(
        home.app().sync().unwrap(),
        SyncReport { read: 2, unchanged: 0, removed: 0, transcript_bytes: 0 }
    );
    assert_eq!(
        home.app().sync().unwrap(),
        SyncReport { read: 0, unchanged: 2, removed: 0, transcript_bytes: 0 }
    );
    ClineTask::started("Something else").save(&folder);
    assert_eq!(
        home.app().sync().unwrap(),
        SyncReport { read: 1, unchanged: 1, removed: 0, transcript_bytes: 0 }
    );
}

#[test]
fn many_can_create_and_fill_one_database_at_once() {
    let home = Home::new();
    home.copy("roo-family", CLINE_TASKS);
    thread::scope(|scope| {
        for _ in 0..8 {
            scope
                .spawn(|| assert_eq!(synced_ids(&home.app()), ["child", "grandchild", "parent", "stranger"]));
        }
    });
}

#[test]
fn history_outlives_the_files_and_follows_them_back() {
    let home = Home::new();
    let folder = home.add("two-prompts");
    let before = home.app().session("two-prompts".into()).unwrap();
    let messages =
        |app: &Yardlight| app.messages("two-prompts".into(), MessageQuery::default()).unwrap().messages;
    let said = messages(&home.app());
    fs::remove_dir_all(folder).unwrap();
    let app = home.app();
    assert_eq!((app.sync().unwrap().removed, app.sync().unwrap().removed), (1, 0));
    let after = app.session("two-prompts".into()).unwrap();
    assert_eq!((after.summary.removed, after.outline), (true, before.outline));
    assert_eq!((said.len(), messages(&app)), (6, said));

    home.add("two-prompts");
    assert_eq!(app.session("two-prompts".into()).unwrap().summary, before.summary);
}

#[test]
fn copies_of_a_task_show_once_but_namesakes_do_not() {
    let home = Home::new();
    home.copy("two-prompts", &format!("{CLINE_TASKS}/1767261600000"));
    home.copy("two-prompts", ".cline/data/tasks/1767261600000");
    home.copy("two-prompts", &format!("{CLINE_TASKS}/task"));
    home.copy("native-tools", ".cline/data/tasks/task");
    assert_eq!(synced_ids(&home.app()), ["1767261600000", "task", "task~2"]);

    let mut later = ClineTask::started("The copy that was carried on");
    later.log.iter_mut().for_each(|record| record["ts"] = 1_800_000_000_000_i64.into());
    later.save(&home.at(".cline/data/tasks/1767261600000"));
    let older = fs::File::options().write(true).open(home.task_folder("1767261600000").join(LOG)).unwrap();
    older.set_modified(std::time::UNIX_EPOCH).unwrap();
    assert_eq!(
        home.app().session("1767261600000".into()).unwrap().summary.title,
        "The copy that was carried on"
    );
}

#[test]
fn children_find_their_parent_in_any_order_and_add_to_its_total() {
    for order in
        [["parent", "child", "grandchild", "stranger"], ["stranger", "grandchild", "child", "parent"]]
    {
        let home = Home::new();
        let app = home.app();
        for id in order {
            home.copy(&format!("roo-family/{id}"), &format!("{CLINE_TASKS}/{id}"));
            app.sync().unwrap();
        }
        let family = ["parent", "child", "grandchild", "stranger"].map(|id| {
            let session = app.session(id.into()).unwrap();
            (
                session.parent.map(|parent| parent.id),
                session.children.len(),
                session.summary.total_cost_usd.unwrap().0,
            )
        });
        assert_eq!(
            family,
            [
                (None, 1, 0.05),
                (Some("parent".into()), 1, 0.03),
                (Some("child".into()), 0, 0.01),
                (None, 0, 0.01)
            ]
        );
    }
}

#[test]
fn parents_that_name_each_other_do_not_hang() {
    let home = Home::new();
    let tasks = home.copy("roo-family", CLINE_TASKS);
    fs::write(tasks.join("parent/history_item.json"), r#"{"parentTaskId":"grandchild"}"#).unwrap();
    assert_eq!(home.app().session("child".into()).unwrap().summary.total_cost_usd, Some(Usd(0.05)));
}

#[test]
fn a_subagent_is_a_child_of_its_session() {
    let home = Home::new();
    home.copy("1767348000000_demo1", ".cline/data/sessions/1767348000000_demo1");
    let lead = home.app().session("1767348000000_demo1".into()).unwrap();
    assert_eq!((lead.summary.cost_usd, lead.summary.total_cost_usd), (Some(Usd(1.0)), Some(Usd(1.25))));
    assert_eq!(lead.children[0].title, "Find uses of the old flag");
}

#[test]
fn the_filter_finds_a_request_before_a_long_paste_and_after_one() {
    let home = Home::new();
    home.transcript(SESSION)
        .user(format!("Look at this log\n{}\nWhy is the Café closed?", "línea\n".repeat(2000)));
    let app = home.app();
    app.sync().unwrap();
    for words in ["look log", "why cafe closed"] {
        assert_eq!(
            ids(&app, SessionQuery { text: Some(words.into()), ..SessionQuery::default() }),
            [SESSION]
        );
    }
}

#[test]
fn the_list_is_filtered_sorted_and_paged() {
    let home = Home::new();
    home.add("two-prompts");
    home.add("index-plus-two");
    home.copy("roo-condensed", ".cline/data/tasks/roo");
    home.copy("roo-family/stranger", ".cline/data/tasks/old");
    let app = home.app();
    app.sync().unwrap();
    let all = SessionQuery::default;
    let with_text = |text: &str| ids(&app, SessionQuery { text: Some(text.into()), ..all() });
    assert_eq!(ids(&app, all()), ["roo", "two-prompts", "index-plus-two", "old"]);
    assert_eq!(
        ids(&app, SessionQuery { sort: Some(SessionSort::Title), ..all() }),
        ["index-plus-two", "roo", "old", "two-prompts"]
    );
    assert_eq!(
        ids(
            &app,
            SessionQuery { sort: Some(SessionSort::Cost), reverse: Some(true), limit: Some(2), ..all() }
        ),
        ["old", "index-plus-two"]
    );
    assert_eq!(ids(&app, SessionQuery { agent: Some(Agent::new("roo")), offset: Some(1), ..all() }), ["old"]);
    assert_eq!(app.sessions(SessionQuery { limit: Some(1), ..all() }).unwrap().total_count, 4);
    for project in ["site", "/home/dev/code/site"] {
        assert_eq!(ids(&app, SessionQuery { project: Some(project.into()), ..all() }), ["old"]);
    }
    assert_eq!(with_text("JAVASCRIPT toolbox"), ["two-prompts"]);
    assert_eq!(with_text("% ' \""), [""; 0]);
}

#[test]
fn a_task_folder_or_a_file_in_it_is_opened_and_remembered_alone() {
    for inside in ["", LOG] {
        let home = Home::new();
        let folder = home.copy("roo-family", "backup").join("child");
        assert_eq!(
            home.app().open_paths(vec![format!("~/backup/child/{inside}")]).unwrap().session_ids,
            ["child"]
        );
        assert_eq!(
            (synced_ids(&home.app()), added(&home.app())),
            (vec!["child".into()], vec![text(&folder)])
        );
    }
}

#[test]
fn a_folder_of_many_is_searched_and_keeps_taking_in_new_ones() {
    let home = Home::new();
    let tasks = home.copy("roo-family", "backup/old laptop/tasks");
    let app = home.app();
    assert_eq!(app.open_paths(vec![text(&home.at("backup"))]).unwrap().session_ids.len(), 4);
    ClineTask::started("Later").save(&tasks.join("later"));
    assert_eq!((synced_ids(&app).len(), added(&app)), (5, vec![text(&tasks)]));
}

#[test]
fn opening_what_is_already_watched_adds_nothing() {
    let home = Home::new();
    let folder = home.add("two-prompts");
    let app = home.app();
    assert_eq!(
        app.open_paths(vec![text(&folder), text(&home.at(CLINE_TASKS))]).unwrap().session_ids,
        ["two-prompts"]
    );
    assert_eq!(added(&app), [""; 0]);
    assert_eq!(app.remove_folder(text(&home.at(CLINE_TASKS))).unwrap_err().code, ErrorCode::NotFound);
}

#[test]
fn anything_else_says_what_was_expected_and_stops_nothing() {
    let home = Home::new();
    let task = home.copy("two-prompts", "task");
    fs::create_dir(home.at("photos")).unwrap();
    fs::write(home.at("photos/cat.png"), "").unwrap();
    let paths = [home.at("photos"), home.at("photos/cat.png"), home.at("nowhere"), task];
    let opened = home.app().open_paths(paths.iter().map(|path| text(path)).collect()).unwrap();
    assert_eq!(opened.session_ids, ["task"]);
    assert_eq!(
        opened.errors.iter().map(|error| error.code).collect::<Vec<_>>(),
        [ErrorCode::NotRecognised, ErrorCode::NotRecognised, ErrorCode::NotFound]
    );
    assert!(opened.errors.iter().zip(&paths).all(|(error, path)| error.message.contains(&text(path))));
    assert!(opened.errors[0].message.contains("Expected a Cline, Roo Code or Kilo Code task folder"));
}

#[test]
fn removing_a_folder_forgets_only_the_sessions_that_it_alone_held() {
    let home = Home::new();
    let backup = home.copy("roo-family", "backup");
    let app = home.app();
    app.open_paths(vec![text(&backup.join("child")), text(&backup)]).unwrap();
    app.remove_folder(text(&backup)).unwrap();
    assert_eq!(synced_ids(&app), ["child"]);
    assert!(backup.join("parent").join(LOG).exists());
}

#[cfg(unix)]
#[test]
fn the_data_is_private_to_its_owner() {
    use std::{os::unix::fs::PermissionsExt, path::Path};
    let home = Home::new();
    let database = home.app().folders().unwrap().database;
    let modes = Path::new(&database)
        .ancestors()
        .take(2)
        .map(|path| fs::metadata(path).unwrap().permissions().mode() & 0o777);
    assert_eq!(modes.collect::<Vec<_>>(), [0o600, 0o700]);
}

#[test]
fn a_folder_that_is_moved_keeps_its_id() {
    let home = Home::new();
    let app = home.app();
    app.open_paths(vec![text(&home.copy("two-prompts", "here/task"))]).unwrap();
    fs::rename(home.at("here"), home.at("there")).unwrap();
    app.open_paths(vec![text(&home.at("there/task"))]).unwrap();
    assert_eq!(synced_ids(&app), ["task"]);
    assert!(!app.session("task".into()).unwrap().summary.removed);
}

#[test]
fn what_is_opened_says_where_to_show_it() {
    let home = Home::with_plan();
    let app = home.app();
    let place = |path: &std::path::Path| {
        serde_json::json!(app.open_paths(vec![text(path)]).unwrap().place)["screen"].clone()
    };
    let (one, many) = (home.copy("two-prompts", "one"), home.copy("roo-family", "many"));
    assert_eq!(
        [place(&one), place(&many), place(&home.at(crate::taskmaster::TASKS))],
        ["session", "sessions", "plan"]
    );
    assert!(place(&home.at("nothing")).is_null());
}
