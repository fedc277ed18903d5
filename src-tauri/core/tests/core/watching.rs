//! Changes reach a listener without anyone asking. Each test waits for a notice, not for a time.

use std::{fs, time::Duration};

use yardlight_core::{Yardlight, api::*, model::SessionSummary};

use crate::support::*;

/// Shorter than the time between scans, so that no scan can stand in for the watcher.
const PATIENCE: Duration = Duration::from_secs(20);

struct Watched {
    app: Yardlight,
    changes: Changes,
}

impl Watched {
    async fn start(home: &Home) -> Self {
        let app = Yardlight::new(home.env(), Options { demo: false, watch: true }).unwrap();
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
        tokio::time::timeout(PATIENCE, wait).await.expect("no notice came");
    }
}

#[tokio::test]
async fn a_task_appears_in_an_editor_installed_later_then_grows_and_goes() {
    let home = Home::new();
    let mut watched = Watched::start(&home).await;
    let mut task = Task::started("Start");
    task.save(&home.task_folder("live"));
    watched.sees("live", |session| session.subtask_count == 1).await;

    task.complete().follow_up("More").save(&home.task_folder("live"));
    watched.sees("live", |session| session.subtask_count == 2 && session.message_count == 3).await;

    Task::started("Another").save(&home.task_folder("second"));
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
    let mut task = Task::started("Start");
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
    Task::started("Marker").save(&home.task_folder("marker"));
    watched.sees("marker", |_| true).await;

    task.complete().follow_up("Resumed").save(&folder);
    watched.sees("old", |session| session.subtask_count == 2).await;
}

#[tokio::test]
async fn a_folder_that_another_process_adds_is_announced_and_watched() {
    let home = Home::new();
    let mut watched = Watched::start(&home).await;
    let mut task = Task::started("Start");
    task.save(&home.at("elsewhere"));
    home.app().open_paths(vec![text(&home.at("elsewhere"))]).unwrap();
    watched.sees("elsewhere", |_| true).await;

    task.complete().follow_up("More").save(&home.at("elsewhere"));
    watched.sees("elsewhere", |session| session.subtask_count == 2).await;
}
