//! A database that is newer than the program, or damaged.

use std::{fs, path::PathBuf};

use rusqlite::{Connection, config::DbConfig};
use serde_json::json;
use yardlight_core::{ErrorCode, Yardlight, model::*};

use crate::{claude::*, support::*};

const PAGE: usize = 8192;

fn database(home: &Home) -> PathBuf {
    home.at(".local/share/yardlight/yardlight.db")
}

fn set_aside(home: &Home) -> Vec<PathBuf> {
    let files = fs::read_dir(database(home).parent().unwrap()).unwrap().map(|entry| entry.unwrap().path());
    files.filter(|file| text(file).contains("damaged") && text(file).ends_with(".db")).collect()
}

/// Sessions that are there and gone, a task known only from history, a note and an added folder.
fn lived_in() -> Home {
    let home = Home::with_plan();
    home.add("two-prompts");
    ClineTask::started("Mend the lighthouse").save(&home.task_folder("gone"));
    home.write_task("plan", "1", json!({ "status": "completed" }), START);
    home.write_task("plan", "2", json!({}), START);
    let app = home.app();
    app.open_paths(vec![text(&home.copy("native-tools", "elsewhere"))]).unwrap();
    home.append(&app, "5.2", "Precious").unwrap();
    app.sync().unwrap();
    fs::remove_dir_all(home.task_folder("gone")).unwrap();
    home.remove_task("plan", "1", START + 1000);
    app.sync().unwrap();
    home
}

/// Overwrites the first page of a table or an index.
fn damage(home: &Home, name: &str) -> Vec<u8> {
    let sql = "SELECT rootpage FROM sqlite_schema WHERE name = ?";
    let page: u32 =
        Connection::open(database(home)).unwrap().query_row(sql, [name], |row| row.get(0)).unwrap();
    let mut bytes = fs::read(database(home)).unwrap();
    bytes[(page as usize - 1) * PAGE..][..PAGE].fill(0xAB);
    fs::write(database(home), &bytes).unwrap();
    bytes
}

fn finds(app: &Yardlight, text: &str) -> usize {
    app.search(SearchQuery { text: text.into(), ..SearchQuery::default() }).unwrap().hits.len()
}

#[test]
fn a_newer_database_is_refused_and_left_alone_with_its_log() {
    let home = lived_in();
    let running = home.app();
    running.sync().unwrap();
    let newer = Connection::open(database(&home)).unwrap();
    newer.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true).unwrap();
    newer.pragma_update(None, "user_version", 9999).unwrap();
    drop(newer);
    let files = || ["db", "db-wal"].map(|ending| fs::read(database(&home).with_extension(ending)).unwrap());
    let before = files();

    home.add("roo-condensed");
    for app in [running, home.app()] {
        let error = app.sync().unwrap_err();
        assert_eq!(
            (error.code, error.message.contains(&text(&database(&home)))),
            (ErrorCode::DatabaseTooNew, true)
        );
    }
    assert!(files() == before && set_aside(&home).is_empty());
}

#[test]
fn damage_anywhere_sets_it_aside_and_keeps_what_the_files_cannot_give_back() {
    for name in ["revision", "locations_by_session", "tasks", "pulses", "words_data", "bookmarks"] {
        let home = lived_in();
        let damaged = damage(&home, name);
        let app = home.app();
        let _ = app.check_database();
        assert_eq!(synced_ids(&app), ["elsewhere", "gone", "two-prompts"], "{name}");
        assert!(app.session("gone".into()).unwrap().summary.removed);
        assert_eq!([finds(&app, "lighthouse"), finds(&app, "Precious")], [1, 1]);
        let tasks: Vec<_> = tasks(&app, "plan").iter().map(|task| (task.status, task.removed)).collect();
        assert_eq!(tasks, [(TaskStatus::Completed, true), (TaskStatus::Pending, false)]);
        assert_eq!(app.notes(None, false).unwrap()[0].text, "Precious");

        let [copy] = &set_aside(&home)[..] else { panic!("not one copy after damage to {name}") };
        assert!(fs::read(copy).unwrap() == damaged);
        assert_eq!(
            app.problems().unwrap().iter().map(|problem| &problem.path).collect::<Vec<_>>(),
            [&text(copy)]
        );
        app.check_database().unwrap();
    }
}

#[test]
fn when_nothing_can_be_saved_it_is_rebuilt_from_the_files() {
    let spoilers: [fn(&mut Vec<u8>); 3] =
        [|bytes| bytes[..100].fill(7), |bytes| bytes.truncate(3 * PAGE + 5), |bytes| bytes[PAGE..].fill(0)];
    for spoil in spoilers {
        let home = lived_in();
        let mut bytes = fs::read(database(&home)).unwrap();
        spoil(&mut bytes);
        fs::write(database(&home), &bytes).unwrap();
        assert_eq!(synced_ids(&home.app()), ["two-prompts"]);
        assert!(fs::read(&set_aside(&home)[0]).unwrap() == bytes);
    }
}

#[test]
fn text_that_has_rotted_is_damage_too() {
    let home = lived_in();
    Connection::open(database(&home))
        .unwrap()
        .execute("UPDATE outlines SET outline = '{\"subt' WHERE session_id = 'two-prompts'", [])
        .unwrap();
    let app = home.app();
    assert_eq!(app.session("two-prompts".into()).unwrap_err().code, ErrorCode::DatabaseDamaged);
    assert_eq!(app.session("two-prompts".into()).unwrap().outline.subtasks.len(), 2);
}

#[test]
fn those_who_meet_the_same_damage_repair_it_once() {
    let home = lived_in();
    damage(&home, "sessions");
    let apps = [(); 4].map(|()| home.app());
    std::thread::scope(|scope| apps.iter().for_each(|app| drop(scope.spawn(|| drop(app.sync())))));
    assert!(apps.iter().all(|app| synced_ids(app) == ["elsewhere", "two-prompts"]));
    assert_eq!(set_aside(&home).len(), 1);
}

#[test]
fn a_lost_last_page_or_a_lost_version_costs_no_note() {
    let spoilers: [fn(&PathBuf); 2] = [
        |file| {
            fs::File::options()
                .write(true)
                .open(file)
                .unwrap()
                .set_len(fs::metadata(file).unwrap().len() - PAGE as u64)
                .unwrap()
        },
        |file| Connection::open(file).unwrap().pragma_update(None, "user_version", 0).unwrap(),
    ];
    for spoil in spoilers {
        let home = lived_in();
        spoil(&database(&home));
        let app = home.app();
        assert_eq!(synced_ids(&app), ["elsewhere", "gone", "two-prompts"]);
        assert_eq!((app.notes(None, false).unwrap().len(), set_aside(&home).len()), (1, 1));
    }
}

#[cfg(unix)]
#[test]
fn a_data_folder_that_is_deleted_in_use_is_begun_again() {
    let home = lived_in();
    let apps = [home.app(), home.app()];
    assert!(apps.iter().all(|app| synced_ids(app).len() == 3));
    fs::remove_dir_all(database(&home).parent().unwrap()).unwrap();
    assert!(apps.iter().all(|app| synced_ids(app) == ["two-prompts"]));
    home.append(&apps[0], "5.2", "Shared").unwrap();
    assert_eq!(apps[1].notes(None, false).unwrap().len(), 1);
    assert_eq!(std::os::unix::fs::MetadataExt::mode(&fs::metadata(database(&home)).unwrap()) & 0o777, 0o600);
}
