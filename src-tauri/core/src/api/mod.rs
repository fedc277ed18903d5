//! Every operation, declared once. The desktop's commands, HTTP and the command line only adapt them.
//!
//! Operations block on files and SQLite, so async callers use [`Yardlight::in_background`].

mod answer;
mod diff;
mod escape_markdown;
mod export;
mod far_calls;
mod far_side;
mod folders;
mod follow;
mod go;
mod hand_off;
mod hand_out;
mod hooks;
mod ids;
mod keeping;
mod link_server;
mod machines;
mod markdown;
mod notes;
mod now;
mod operations;
mod plan_briefs;
mod plan_changes;
mod plans;
mod prices;
mod projects;
mod report;
mod review;
mod search;
mod sessions;
mod settings;
mod tasks;
mod tray_updates;
mod update_subtask;
mod upkeep;
mod usage;

use std::{collections::HashMap, sync::Arc};

use parking_lot::{Mutex, RwLock};
use tokio::sync::broadcast;
use tokio_util::sync::CancellationToken;

pub use export::*;
pub use folders::*;
pub use follow::*;
pub use hand_off::*;
pub use hand_out::*;
pub use hooks::*;
pub use keeping::*;
pub use notes::*;
pub use now::*;
pub use plan_briefs::*;
pub use plan_changes::*;
pub use plans::*;
pub use projects::*;
pub use sessions::*;
pub use settings::*;
pub use tasks::*;
pub use tray_updates::*;
pub use update_subtask::*;
pub use upkeep::*;

pub use crate::changes::whole_patch;
use crate::{
    Env, Error, ErrorCode, Result, demo,
    index::{Index, watch::Watch},
    model::{Change, Timestamp},
};

pub struct Changes(broadcast::Receiver<Change>);

impl Changes {
    /// For a listener that is about to fetch everything anyway.
    pub fn skip_waiting(&mut self) {
        self.0 = self.0.resubscribe();
    }

    /// `None` once the app is gone. A listener that fell behind is told that everything changed.
    pub async fn next(&mut self) -> Option<Change> {
        match self.0.recv().await {
            Ok(change) => Some(change),
            Err(broadcast::error::RecvError::Lagged(_)) => Some(Change::EVERYTHING),
            Err(broadcast::error::RecvError::Closed) => None,
        }
    }
}

#[derive(Debug, Clone, Copy, Default)]
pub struct Options {
    /// Show the invented home in place of the person's.
    pub demo: bool,
    /// Follow the files in the background.
    pub watch: bool,
}

pub struct Yardlight {
    env: Env,
    watch: bool,
    changes: broadcast::Sender<Change>,
    /// The person's home, once opened. Every view shares it.
    own: Arc<RwLock<Option<Home>>>,
    /// What this view shows in its place.
    demo: RwLock<Option<Arc<Home>>>,
    /// By ticket, what cancels each.
    drafts_under_way: Mutex<HashMap<String, CancellationToken>>,
    /// By ticket, the machine of each draft that is made on another.
    far_drafts: Mutex<HashMap<String, String>>,
}

/// The person's home or the demo's.
struct Home {
    watch: Option<Watch>,
    index: Arc<Index>,
    demo: Option<demo::Demo>,
}

impl Drop for Home {
    fn drop(&mut self) {
        // The process may be about to end, and their commands must not outlive it.
        self.index.links.close_unless(|_, _| false);
        // Windows deletes no folder in which the database is still open.
        if let Some(watch) = self.watch.take().filter(|_| self.demo.is_some()) {
            watch.finish();
        }
    }
}

impl Yardlight {
    /// The person's database is opened by the first operation that needs it. One that cannot
    /// be opened is then an error on screen, not a window that never appears.
    pub fn new(env: Env, options: Options) -> Result<Self> {
        let app = Self {
            env,
            watch: options.watch,
            changes: broadcast::channel(256).0,
            own: Arc::default(),
            demo: RwLock::default(),
            drafts_under_way: Mutex::default(),
            far_drafts: Mutex::default(),
        };
        if options.demo {
            app.set_demo(true)?;
        }
        Ok(app)
    }

    /// It begins on the same data, and then enters and leaves the demo by itself.
    pub fn another_view(&self) -> Self {
        Self {
            env: self.env.clone(),
            watch: self.watch,
            changes: self.changes.clone(),
            own: self.own.clone(),
            demo: self.demo.read().clone().into(),
            drafts_under_way: Mutex::default(),
            far_drafts: Mutex::default(),
        }
    }

    /// Runs an operation off the async threads. A bug in it fails that one call, not the app.
    pub async fn in_background<T: Send + 'static>(
        self: Arc<Self>,
        operation: impl FnOnce(&Self) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let finished = tokio::task::spawn_blocking(move || operation(&self)).await;
        finished.map_err(|cause| {
            Error::new(ErrorCode::Internal, format!("Yardlight hit a fault of its own: {cause}."))
        })?
    }

    pub fn env(&self) -> &Env {
        &self.env
    }

    pub fn changes(&self) -> Changes {
        Changes(self.changes.subscribe())
    }

    /// Switches between the demo and the person's own sessions.
    pub fn set_demo(&self, on: bool) -> Result<()> {
        *self.demo.write() = on.then(|| self.open_home(true)).transpose()?.map(Arc::new);
        let _ = self.changes.send(Change::EVERYTHING);
        Ok(())
    }

    /// Stops watching and deletes the demo's folder, for a process that exits without unwinding.
    pub fn close(&self) {
        self.demo.write().take();
        self.own.write().take();
    }

    fn open_home(&self, demo: bool) -> Result<Home> {
        let (demo, env) = match demo {
            true => demo::unpack(&self.env, self.watch).map(|(demo, env)| (Some(demo), env))?,
            false => (None, self.env.clone()),
        };
        let index = Arc::new(Index::open(env, self.changes.clone())?);
        let watch = self.watch.then(|| Watch::start(index.clone())).transpose()?;
        Ok(Home { watch, index, demo })
    }

    fn index(&self) -> Result<Arc<Index>> {
        if let Some(home) = &*self.demo.read() {
            return Ok(home.index.clone());
        }
        if let Some(home) = &*self.own.read() {
            return Ok(home.index.clone());
        }
        let mut slot = self.own.write();
        let home = slot.take().map_or_else(|| self.open_home(false), Ok)?;
        Ok(slot.insert(home).index.clone())
    }

    fn time(&self) -> Timestamp {
        (self.env.clock)()
    }

    fn is_demo(&self) -> bool {
        self.demo.read().is_some()
    }
}
