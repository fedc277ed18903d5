//! Changes reach a listener without anyone asking. Each test waits for a notice, not for a time.

use std::{
    fs,
    sync::atomic::{AtomicI64, Ordering::Relaxed},
    time::Duration,
};

use serde_json::json;
use yardlight_core::{Env, Yardlight, api::*, model::*};

use crate::{claude::*, support::*};

/// Shorter than the time between scans, so that no scan can stand in for the watcher.
const TIMEOUT: Duration = Duration::from_secs(20);

struct Watched {
    app: Yardlight,
    changes: Changes,
}

impl Watched {
    async fn start(home: &Home) -> Self {
        Self::with(home.env()).await
    }

    async fn with(env: Env) -> Self {
        let app = Yardlight::new(env, Options { demo: false, watch: true }).unwrap();
        let mut changes = app.changes();
        while !app.status().unwrap().ready {
            changes.next().await;
        }
        Self { app, changes }
    }

    /// Waits for a notice about a session, after which the list shows it as wanted.
    async fn sees(&mut self, id: &str, is_wanted: impl Fn(&SessionSummary) -> bool) {
        let wait = async {
            while let Some(change) = self.changes.next().await {
                let sessions = self.app.sessions(SessionQuery::default()).unwrap().sessions;
                if change.session_ids.iter().any(|changed| changed == id)
                    && sessions.iter().any(|s| s.id == id && is_wanted(s))
                {
                    return;
                }
            }
        };
        tokio::time::timeout(TIMEOUT, wait).await.expect("no notice came");
    }

    async fn sees_board(&mut self, id: &str, is_wanted: impl Fn(&Board) -> bool) {
        let wait = async {
            while let Some(change) = self.changes.next().await {
                if change.list_ids.iter().any(|changed| changed == id)
                    && is_wanted(&self.app.board(id.into()).unwrap())
                {
                    return;
                }
            }
        };
        tokio::time::timeout(TIMEOUT, wait).await.expect("no notice came");
    }
}

#[tokio::test]
async fn a_task_appears_in_an_editor_installed_later_then_grows_and_goes() {
    let home = Home::new();
    let mut watched = Watched::start(&home).await;
    let mut task = ClineTask::started("Start");
    task.save(&home.task_folder("live"));
    watched.sees("live", |session| session.subtask_count == 1).await;

    task.complete().follow_up("More").save(&home.task_folder("live"));
    watched.sees("live", |session| session.subtask_count == 2 && session.message_count == 3).await;

    ClineTask::started("Another").save(&home.task_folder("second"));
    watched.sees("second", |session| session.title == "Another").await;

    fs::remove_dir_all(home.at(".config")).unwrap();
    watched.sees("live", |session| session.removed).await;
    task.complete().follow_up("Back").save(&home.task_folder("live"));
    watched.sees("live", |session| !session.removed && session.subtask_count == 3).await;
}

#[tokio::test]
async fn a_task_too_old_to_be_polled_is_heard_when_it_is_resumed() {
    let home = Home::new();
    let folder = home.task_folder("old");
    let mut task = ClineTask::started("Start");
    task.save(&folder);
    for name in [LOG, HISTORY] {
        fs::File::options()
            .write(true)
            .open(folder.join(name))
            .unwrap()
            .set_modified(std::time::UNIX_EPOCH)
            .unwrap();
    }
    let mut watched = Watched::start(&home).await;
    // Once the watcher has handled this, its start-up is over and only an event can tell it more.
    ClineTask::started("Marker").save(&home.task_folder("marker"));
    watched.sees("marker", |_| true).await;

    task.complete().follow_up("Resumed").save(&folder);
    watched.sees("old", |session| session.subtask_count == 2).await;
}

#[tokio::test]
async fn a_folder_that_another_process_adds_is_announced_and_watched() {
    let home = Home::new();
    let mut watched = Watched::start(&home).await;
    let mut task = ClineTask::started("Start");
    task.save(&home.at("elsewhere"));
    home.app().open_paths(vec![text(&home.at("elsewhere"))]).unwrap();
    watched.sees("elsewhere", |_| true).await;

    task.complete().follow_up("More").save(&home.at("elsewhere"));
    watched.sees("elsewhere", |session| session.subtask_count == 2).await;
}

#[tokio::test]
async fn files_transcripts_subagents_teams_and_hooks_are_all_heard_in_a_root_made_later() {
    let home = Home::new();
    let mut watched = Watched::start(&home).await;
    home.write_task("plan", "1", json!({}), START);
    watched.sees_board("plan", |board| board.tasks.len() == 1).await;
    home.write_task("plan", "1", json!({ "status": "in_progress" }), START + 1000);
    watched.sees_board("plan", |board| board.tasks[0].is_running()).await;
    home.write_team("plan", json!({ "description": "Ship it" }));
    watched.sees_board("plan", |board| board.list.title == "Ship it").await;

    let mut transcript = home.transcript(SESSION);
    transcript.user("Go");
    watched.sees(SESSION, |session| session.subtask_count == 1).await;
    transcript.call(&Call::create("1", "Own"));
    watched.sees_board(SESSION, |board| board.tasks.len() == 1).await;
    home.subagent("a1", json!({}))
        .user("Help")
        .call_at(&Call::status("1", "pending", "in_progress"), START + 9000);
    watched.sees_board(SESSION, |board| board.tasks[0].is_running()).await;
    home.hook(&Call::status("1", "in_progress", "completed"), START + 20_000);
    watched.sees_board(SESSION, |board| board.tasks[0].status == TaskStatus::Completed).await;

    // Windows renames no folder that has a watch inside.
    if cfg!(windows) {
        return;
    }
    fs::rename(home.at(".claude"), home.at("old")).unwrap();
    home.write_task("plan", "2", json!({}), START + 30_000);
    watched.sees_board("plan", |board| board.tasks.len() == 2 && board.tasks[0].removed).await;
    home.write_task("fresh", "1", json!({}), START + 40_000);
    watched.sees_board("fresh", |board| board.tasks.len() == 1).await;
}

#[tokio::test]
async fn a_plan_that_is_rewritten_is_announced_with_the_note_that_it_lost() {
    let home = Home::with_plan();
    let mut watched = Watched::start(&home).await;
    let before = home.plan_text();
    home.append(&home.app(), "5.2", "Precious").unwrap();
    for lost_count in [0, 1] {
        let wait = async {
            while watched.changes.next().await.unwrap().projects.is_empty()
                || watched.app.status().unwrap().lost_note_count != lost_count
            {}
        };
        tokio::time::timeout(TIMEOUT, wait).await.expect("no notice came");
        home.write_plan(&before);
    }
}

/// A write through a second hard link sends no event to the first one's folder, as one over NFS sends none.
#[tokio::test]
async fn with_no_events_an_active_session_is_polled_and_an_old_one_is_scanned() {
    let home = Home::new();
    let [mut active, mut old] = [SESSION, OTHER_SESSION].map(|id| {
        let mut transcript = home.transcript(id);
        transcript.user("Go");
        fs::hard_link(&transcript.path, home.at(id)).unwrap();
        transcript.path = home.at(id);
        transcript
    });
    filetime::set_file_mtime(&old.path, filetime::FileTime::from_unix_time(START / 1000, 0)).unwrap();
    let mut watched = Watched::start(&home).await;
    for count in [2, 3] {
        active.user("More");
        watched.sees(SESSION, |session| session.subtask_count == count).await;
    }

    drop(watched);
    let mut env = home.env();
    env.timeouts.scan = Duration::from_millis(500);
    let mut watched = Watched::with(env).await;
    old.user("More");
    watched.sees(OTHER_SESSION, |session| session.subtask_count == 2).await;
}

#[tokio::test]
async fn a_clock_that_jumps_either_way_loses_and_reorders_nothing() {
    const DAY: i64 = 86_400_000;
    static CLOCK: AtomicI64 = AtomicI64::new(START);
    let home = Home::new();
    let mut env = home.env();
    env.clock = || time(CLOCK.load(Relaxed)).unwrap();
    let mut transcript = home.transcript(SESSION);
    transcript.user("Go");
    home.write_task("plan", "1", json!({}), START);
    let mut watched = Watched::with(env).await;

    let jumps = [
        (400 * DAY, TaskStatus::InProgress),
        (-400 * DAY, TaskStatus::Completed),
        (DAY, TaskStatus::Pending),
    ];
    for (count, (jump, status)) in (2..).zip(jumps) {
        CLOCK.store(START + jump, Relaxed);
        transcript.millis = START + jump;
        transcript.user("More");
        filetime::set_file_mtime(
            &transcript.path,
            filetime::FileTime::from_unix_time((START + jump) / 1000, 0),
        )
        .unwrap();
        watched.sees(SESSION, |session| session.subtask_count == count).await;
        home.write_task("plan", "1", json!({ "status": status }), START + jump);
        watched.sees_board("plan", |board| board.tasks[0].status == status).await;
        assert_eq!(watched.app.board("plan".into()).unwrap().tasks.len(), 1);
    }
    assert_eq!(history(&watched.app, "plan").len(), 4);
    assert_eq!(watched.app.status().unwrap().problem_count, 0);
}

#[tokio::test]
async fn a_removed_folder_stays_away_though_its_files_go_on_changing() {
    let (home, other) = (Home::new(), Home::new());
    let (mut own, mut theirs) = (home.transcript(OTHER_SESSION), other.transcript(SESSION));
    theirs.user("Go");
    other.write_task("shared", "1", json!({}), Timestamp::now().millis());
    let mut env = home.env();
    env.timeouts.poll = Duration::from_millis(5);
    let mut watched = Watched::with(env).await;
    watched.app.open_paths(vec![text(&other.at(".claude"))]).unwrap();
    for count in 2..5 {
        theirs.user("More");
        watched.sees(SESSION, |session| session.subtask_count == count).await;
    }
    watched.app.remove_folder(text(&other.at(".claude/projects"))).unwrap();
    for count in 1..10 {
        theirs.user("More");
        own.user("Mine");
        watched.sees(OTHER_SESSION, |session| session.subtask_count == count).await;
    }
    assert_eq!((synced_ids(&watched.app), list_ids(&watched.app)), (vec![OTHER_SESSION.into()], vec![]));
}
