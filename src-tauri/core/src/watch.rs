//! Keeps a library current while the app or the server runs.
//!
//! File events are only hints about where to look. Recently changed sessions are also polled,
//! and a scan catches whatever both miss, so a mount that sends no events is merely slower.

use std::{
    cmp::Reverse,
    collections::{BTreeSet, HashMap, HashSet},
    fs, mem,
    path::{Path, PathBuf},
    sync::{Arc, mpsc},
    thread,
    time::{Duration, Instant, SystemTime},
};

use notify::{
    Config, Event, EventKind, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher as _,
    event::ModifyKind,
};

use crate::{Error, ErrorCode, Platform, Result, library::Library, model::Problem};

/// One save touches several files; waiting this long lets them arrive together.
const GATHER: Duration = Duration::from_millis(20);
const POLL: Duration = Duration::from_secs(1);
const SCAN: Duration = Duration::from_secs(30);
/// How long after its last change a session is polled, and how many are at most.
const ACTIVE_MILLIS: i64 = 10 * 60 * 1000;
const MAX_POLLED: usize = 64;
/// Linux needs a watch for each folder, and the editors need their share of them too.
const MAX_WATCHED: usize = 2000;

enum Signal {
    Event(notify::Result<Event>),
    Stop,
}

/// Watches until it is dropped.
pub struct Watch(mpsc::Sender<Signal>);

impl Watch {
    pub fn start(library: Arc<Library>) -> Result<Self> {
        let (sender, signals) = mpsc::channel();
        let events = sender.clone();
        // By default, our own reading of a file would be an event too.
        let config = Config::default().with_event_kinds(EventKindMask::CORE);
        let notifier = RecommendedWatcher::new(move |event| drop(events.send(Signal::Event(event))), config);
        let worker = Worker {
            library,
            notifier,
            roots: Vec::new(),
            watched: HashSet::new(),
            changed_at: HashMap::new(),
        };
        thread::Builder::new()
            .name("watch".into())
            .spawn(move || worker.run(&signals))
            .map_err(|cause| Error::new(ErrorCode::Internal, format!("Cannot start watching: {cause}.")))?;
        Ok(Self(sender))
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        let _ = self.0.send(Signal::Stop);
    }
}

struct Worker {
    library: Arc<Library>,
    notifier: notify::Result<RecommendedWatcher>,
    /// Each root, with the time at which an entry last came or went in it.
    roots: Vec<(PathBuf, Option<SystemTime>)>,
    watched: HashSet<PathBuf>,
    /// The folders in the roots, and when each last changed.
    changed_at: HashMap<PathBuf, i64>,
}

impl Worker {
    fn run(mut self, signals: &mpsc::Receiver<Signal>) {
        let (mut next_scan, mut next_poll) = (Instant::now(), Instant::now());
        loop {
            let first = signals.recv_timeout(next_poll.saturating_duration_since(Instant::now())).ok();
            if first.is_some() {
                thread::sleep(GATHER);
            }
            let mut folders = BTreeSet::new();
            for signal in first.into_iter().chain(signals.try_iter()) {
                match signal {
                    Signal::Stop => return,
                    Signal::Event(Ok(event)) if !event.need_rescan() => {
                        folders.extend(self.folders_of(&event))
                    }
                    Signal::Event(_) => next_scan = Instant::now(),
                }
            }
            report(self.take_hints(folders));

            if Instant::now() >= next_poll {
                if report(self.poll()) == Some(true) || Instant::now() >= next_scan {
                    report(self.scan());
                    next_scan = Instant::now() + SCAN;
                }
                next_poll = Instant::now() + POLL;
            }
        }
    }

    /// The session folders that an event may have touched.
    fn folders_of(&mut self, event: &Event) -> Vec<PathBuf> {
        let mut folders = Vec::new();
        for path in &event.paths {
            // A watch ends with its folder, and one made again under that name needs a new one.
            if matches!(event.kind, EventKind::Remove(_) | EventKind::Modify(ModifyKind::Name(_))) {
                self.watched.remove(path);
            }
            for (root, _) in &self.roots {
                let Ok(inside) = path.strip_prefix(root) else { continue };
                let child = inside.iter().next().map(|name| root.join(name));
                // A root that is one session has files in it; any other has session folders.
                let is_session = |child: &PathBuf| {
                    self.changed_at.contains_key(child) || (child.is_dir() && !self.is_session(root))
                };
                folders.push(child.filter(is_session).unwrap_or(root.clone()));
            }
        }
        folders
    }

    fn is_session(&self, folder: &Path) -> bool {
        self.library.store.sightings_in(folder).is_ok_and(|sightings| !sightings.is_empty())
    }

    fn take_hints(&mut self, folders: BTreeSet<PathBuf>) -> Result<()> {
        let now = (self.library.env.clock)().millis();
        for folder in &folders {
            // Watched before it is read, so that no write falls between the two.
            let _ = self.watch(folder);
            self.changed_at.insert(folder.clone(), now);
        }
        self.library.refresh_folders(&folders).map(drop)
    }

    /// Looks at the active sessions and the roots. Returns whether a scan is called for.
    fn poll(&mut self) -> Result<bool> {
        let since = (self.library.env.clock)().millis() - ACTIVE_MILLIS;
        let active =
            self.latest_folders().take_while(|folder| self.changed_at[*folder] >= since).take(MAX_POLLED);
        self.library.refresh_folders(active)?;
        self.library.announce()?;

        let modified = |path: &Path| fs::metadata(path).and_then(|metadata| metadata.modified()).ok();
        let roots: Vec<_> =
            self.library.roots()?.into_iter().map(|root| (root.path.clone(), modified(&root.path))).collect();
        let existing = |roots: &[(PathBuf, Option<SystemTime>)]| -> Vec<_> {
            roots.iter().map(|(path, modified)| (path.clone(), modified.is_some())).collect()
        };
        let new_roots = existing(&roots) != existing(&self.roots);
        // A folder that came with no event is noticed by its root's time.
        let touched =
            roots.iter().filter(|root| !self.roots.contains(root)).flat_map(|(path, _)| fs::read_dir(path));
        let unheard = new_roots
            || touched
                .flatten()
                .flatten()
                .any(|entry| !self.changed_at.contains_key(&entry.path()) && entry.path().is_dir());
        self.roots = roots;
        if new_roots {
            self.library.announce_status();
        }
        Ok(unheard)
    }

    fn scan(&mut self) -> Result<()> {
        let roots: Vec<_> = self.roots.iter().map(|(path, _)| path.clone()).collect();
        let mut problems: Vec<_> = roots.iter().filter_map(|root| self.watch(root).err()).collect();
        self.library.scan(&|_| {})?;

        let seen = self.library.state.lock().session_folders.clone();
        let known = |folder: &PathBuf| self.changed_at.get(folder).copied().unwrap_or_default();
        self.changed_at =
            seen.into_iter().map(|(folder, at)| (folder.clone(), at.max(known(&folder)))).collect();
        let wanted: Vec<_> = self.latest_folders().take(MAX_WATCHED).cloned().collect();
        let kept: HashSet<_> = wanted.iter().chain(&roots).collect();
        for folder in self.watched.extract_if(|folder| !kept.contains(folder)) {
            let _ = self.notifier.as_mut().map(|notifier| notifier.unwatch(&folder));
        }
        let fresh: Vec<_> = wanted.into_iter().filter(|folder| self.needs_watch(folder)).collect();
        problems.extend(fresh.iter().find_map(|folder| self.watch(folder).err()));
        // What was written between the scan and the watch sent no event.
        self.library.refresh_folders(fresh.iter().take(MAX_POLLED))?;

        if mem::replace(&mut self.library.state.lock().watch_problems, problems.clone()) != problems {
            self.library.announce_status();
        }
        Ok(())
    }

    fn latest_folders(&self) -> impl Iterator<Item = &PathBuf> {
        let mut folders: Vec<_> = self.changed_at.iter().collect();
        folders.sort_unstable_by_key(|(_, at)| Reverse(**at));
        folders.into_iter().map(|(folder, _)| folder)
    }

    /// macOS and Windows watch a whole root at the price of one watch. On Linux that would also
    /// take one for each folder of the git repositories that Roo keeps inside its tasks.
    fn needs_watch(&self, folder: &Path) -> bool {
        let is_root = self.roots.iter().any(|(root, _)| root == folder);
        !self.watched.contains(folder) && (is_root || Platform::CURRENT == Platform::Linux)
    }

    fn watch(&mut self, folder: &Path) -> Result<(), Problem> {
        if !self.needs_watch(folder) || fs::read_dir(folder).is_err() {
            return Ok(());
        }
        let mode = if Platform::CURRENT == Platform::Linux {
            RecursiveMode::NonRecursive
        } else {
            RecursiveMode::Recursive
        };
        let outcome = match &mut self.notifier {
            Ok(notifier) => {
                notifier.watch(folder, mode).map_err(|error| error.set_paths(Vec::new()).to_string())
            }
            Err(error) => Err(error.to_string()),
        };
        outcome.map_err(|cause| {
            Problem::new(
                folder,
                format!("Cannot be watched ({cause}), so changes may take up to 30 seconds to show."),
            )
        })?;
        self.watched.insert(folder.to_owned());
        Ok(())
    }
}

/// The watcher outlives a failure: the next poll or scan tries again.
fn report<T>(result: Result<T>) -> Option<T> {
    result.inspect_err(|error| tracing::warn!("{error}")).ok()
}
