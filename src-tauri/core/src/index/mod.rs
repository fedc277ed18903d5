//! One home's sessions, lists and plans: keeps the store in step with the files, and says when it has changed.

mod adding;
mod awaited;
mod folders;
mod found;
mod intake;
mod lists;
mod machines;
mod plans;
mod reading;
mod refresh;
mod shared_places;
mod states;
pub mod watch;

use std::{
    collections::{HashMap, HashSet},
    path::{Path, PathBuf},
    sync::Arc,
};

use parking_lot::Mutex;
use tokio::sync::broadcast;

pub use self::{
    folders::Home,
    machines::SyncPriority,
    plans::linked_task,
    states::{Located, request_hash},
};
use crate::{
    Env, Result,
    machines::Links,
    model::{Change, Problem, Progress, SessionState},
    store::Store,
    taskmaster::read::Project,
};

pub struct Index {
    pub env: Env,
    pub store: Store,
    pub links: Links,
    changes: broadcast::Sender<Change>,
    /// The store's revision when a change was last announced.
    announced: Mutex<i64>,
    /// Held for the length of a scan.
    scanning: Mutex<()>,
    pub state: Mutex<State>,
    /// It holds one session for one command, and has no use for that session's tasks.
    is_passing: bool,
}

/// What this process has learned, and has no reason to store.
#[derive(Default)]
pub struct State {
    /// At least one scan has ended.
    pub scanned: bool,
    pub progress: Option<Progress>,
    pub unreadable_folders: Vec<Problem>,
    pub watch_problems: Vec<Problem>,
    /// Why the watcher cannot keep up, until a scan next succeeds.
    pub fault: Option<String>,
    /// As they were last announced.
    pub spool_problems: Vec<Problem>,
    /// The processes and other programs' databases that could not be read, at the last look.
    pub live_problems: Vec<Problem>,
    /// Each tasks file as it last was when it could be read.
    pub plan_texts: HashMap<Project, Arc<str>>,
    /// What the last scan saw in the roots, each with the time of its last change.
    pub places: Vec<(PathBuf, i64)>,
    shared_places: HashMap<PathBuf, shared_places::SharedPlace>,
    /// As they were last announced.
    pub states: Vec<SessionState>,
    /// The machines that a thread of this process follows.
    followed: HashSet<String>,
}

impl Index {
    pub fn open(env: Env, changes: broadcast::Sender<Change>) -> Result<Self> {
        Self::open_in(&env.data_dir()?, env, changes)
    }

    /// For a path that is read as it is and not remembered. `folder` is a temporary one.
    pub fn passing(folder: &Path, env: Env) -> Result<Self> {
        Ok(Self { is_passing: true, ..Self::open_in(folder, env, broadcast::channel(1).0)? })
    }

    fn open_in(folder: &Path, env: Env, changes: broadcast::Sender<Change>) -> Result<Self> {
        let store = Store::open(folder, env.clock)?;
        // A first failure may have been damage, which it has repaired.
        store.mask_what_is_stored().or_else(|_| store.mask_what_is_stored())?;
        store.bring_prices_up_to_date()?;
        Ok(Self {
            announced: Mutex::new(store.revision()?),
            env,
            store,
            links: Links::default(),
            changes,
            scanning: Mutex::default(),
            state: Mutex::default(),
            is_passing: false,
        })
    }

    /// Tells the listeners what any process has written since they were last told.
    pub fn announce(&self) -> Result<()> {
        let mut announced = self.announced.lock();
        let revision = self.store.revision()?;
        if revision != *announced {
            self.send(Change {
                session_ids: self.store.changed_since(*announced)?,
                list_ids: self.store.lists_changed_since(*announced)?,
                projects: self.store.plans_changed_since(*announced)?,
                everything: false,
            });
            *announced = revision;
        }
        Ok(())
    }

    /// The database has been begun again. What the next scan reads into it is history, and no news.
    pub fn start_afresh(&self) {
        self.state.lock().scanned = false;
        self.announce_everything();
    }

    pub fn announce_everything(&self) {
        self.send(Change::EVERYTHING);
    }

    /// For a change to the folders or the progress, which no session shows.
    pub fn announce_status(&self) {
        self.send(Change::default());
    }

    fn send(&self, change: Change) {
        // Having no listener is no fault.
        let _ = self.changes.send(change);
    }
}
