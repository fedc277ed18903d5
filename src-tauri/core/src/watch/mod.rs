//! Keeps a library current while the app or the server runs.
//!
//! File events are only hints about where to look. Recently changed sessions are also polled,
//! and a scan catches whatever both miss, so a mount that sends no events is merely slower.

mod scanner;
mod watches;

use std::{
    cmp::Reverse,
    collections::{BTreeSet, HashMap, HashSet},
    fs, mem,
    panic::{self, AssertUnwindSafe},
    path::{Path, PathBuf},
    sync::{Arc, mpsc},
    thread::{self, JoinHandle},
    time::{Duration, Instant, SystemTime},
};

use notify::{Event, EventKind, event::ModifyKind};

use self::{scanner::Scanner, watches::Watches};
use crate::{
    Error, ErrorCode, Platform, Result, files,
    library::Library,
    model::Problem,
    sources::{claude_paths, holds},
};

/// One save touches several files; waiting this long lets them arrive together.
const GATHER: Duration = Duration::from_millis(20);
/// How long after its last change a session is polled, and how many are at most.
const ACTIVE_MILLIS: i64 = 10 * 60 * 1000;
const MAX_POLLED: usize = 64;
/// While no agent is at work, polls are this many times further apart.
const QUIET_STRETCH: u32 = 4;
/// Linux needs a watch for each folder, and the editors need their share of them too.
const MAX_WATCHED: usize = 2000;
/// On a very large store, scans are spaced to take this small a share of the time, up to a point.
const REST_PER_SCAN: u32 = 700;
const MAX_STRETCH: u32 = 10;

enum Signal {
    Event(notify::Result<Event>),
    /// With how long it took.
    Scanned(Result<Duration>),
    Stop,
}

/// Watches until it is dropped.
pub struct Watch {
    sender: mpsc::Sender<Signal>,
    thread: Option<JoinHandle<()>>,
}

impl Watch {
    pub fn start(library: Arc<Library>) -> Result<Self> {
        let (sender, signals) = mpsc::channel();
        let events = sender.clone();
        let worker = Worker {
            spool: library.spool()?.folder().to_owned(),
            set_aside: library.store.set_aside(),
            scanner: Scanner::start(library.clone(), sender.clone())?,
            library,
            watches: Watches::new(move |event| drop(events.send(Signal::Event(event)))),
            roots: Vec::new(),
            plan_folders: Vec::new(),
            roster_folders: Vec::new(),
            changed_at: HashMap::new(),
            next_scan: Some(Instant::now()),
            scan: None,
        };
        Ok(Self { sender, thread: Some(spawn("watch", move || worker.run(&signals))?) })
    }

    /// Stops, and waits until the library has been let go of, which may take the rest of a scan.
    pub fn finish(mut self) {
        let thread = self.thread.take();
        drop(self);
        thread.map(JoinHandle::join);
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        let _ = self.sender.send(Signal::Stop);
    }
}

struct Worker {
    library: Arc<Library>,
    scanner: Scanner,
    watches: Watches,
    /// Each root, with the time at which an entry last came or went in it.
    roots: Vec<(PathBuf, Option<SystemTime>)>,
    spool: PathBuf,
    /// Those of the Taskmaster projects that exist.
    plan_folders: Vec<PathBuf>,
    /// Where Claude Code lists its running sessions.
    roster_folders: Vec<PathBuf>,
    /// The sessions, lists and other folders in the roots, and when each last changed.
    changed_at: HashMap<PathBuf, i64>,
    /// `None` while one runs, unless another is already called for.
    next_scan: Option<Instant>,
    scan: Option<Scan>,
    /// A new one means that some process has begun the database afresh.
    set_aside: Vec<PathBuf>,
}

/// A scan under way.
struct Scan {
    problems: Vec<Problem>,
    /// The places that changed in the meantime, which it may not have seen.
    heard: Vec<PathBuf>,
}

impl Worker {
    fn run(mut self, signals: &mpsc::Receiver<Signal>) {
        let (mut next_poll, usual_gap) = (Instant::now(), self.library.env.patience.poll);
        loop {
            let first = signals.recv_timeout(next_poll.saturating_duration_since(Instant::now())).ok();
            if matches!(first, Some(Signal::Event(_))) {
                thread::sleep(GATHER);
            }
            let mut places = BTreeSet::new();
            for signal in first.into_iter().chain(signals.try_iter()) {
                match signal {
                    Signal::Stop => return self.scanner.finish(),
                    Signal::Scanned(outcome) => self.attempt(|worker| worker.end_scan(outcome)),
                    Signal::Event(Ok(event)) if !event.need_rescan() => places.extend(self.places_of(&event)),
                    // Events were lost, perhaps of folders that went and came again.
                    Signal::Event(_) => {
                        self.watches.keep(|_| false);
                        self.scan_within(Duration::ZERO);
                    }
                }
            }
            if !places.is_empty() {
                self.attempt(|worker| worker.take_hints(places));
                next_poll = next_poll.min(Instant::now() + usual_gap);
            }
            if Instant::now() >= next_poll {
                self.attempt(Self::poll);
                next_poll = Instant::now() + usual_gap * if self.is_quiet() { QUIET_STRETCH } else { 1 };
            }
            if self.scan.is_none() && self.next_scan.take_if(|due| *due <= Instant::now()).is_some() {
                self.attempt(Self::begin_scan);
            }
        }
    }

    /// Events can then be relied on, and nothing is expected to change without one.
    fn is_quiet(&self) -> bool {
        let since = (self.library.env.clock)().millis() - ACTIVE_MILLIS;
        let state = self.library.state.lock();
        state.scanned
            && state.fault.is_none()
            && state.watch_problems.is_empty()
            && !state.states.iter().any(|(_, state, _)| state.is_live())
            && self.changed_at.values().all(|at| *at < since)
    }

    /// The watcher outlives a failure, shows it, and soon tries again.
    fn attempt(&mut self, step: impl FnOnce(&mut Self) -> Result<()>) {
        let Err(error) = unwound(|| step(self)) else { return };
        if error.code == ErrorCode::DatabaseDamaged {
            return self.scan_within(Duration::ZERO);
        }
        self.scan_within(self.library.env.patience.poll * 5);
        if self.library.state.lock().fault.replace(error.message.clone()).as_ref() != Some(&error.message) {
            tracing::warn!("{error}");
            self.library.announce_status();
        }
    }

    fn scan_within(&mut self, wait: Duration) {
        let due = Instant::now() + wait;
        self.next_scan = Some(self.next_scan.map_or(due, |planned| planned.min(due)));
    }

    /// The sessions and lists that an event may have touched.
    fn places_of(&mut self, event: &Event) -> Vec<PathBuf> {
        let mut places = Vec::new();
        for path in &event.paths {
            if matches!(event.kind, EventKind::Remove(_) | EventKind::Modify(ModifyKind::Name(_))) {
                self.watches.forget(path);
            }
            if path.starts_with(&self.spool) {
                places.push(self.spool.clone());
                continue;
            }
            places.extend(
                self.plan_folders
                    .iter()
                    .chain(&self.roster_folders)
                    .find(|folder| path.parent() == Some(folder))
                    .cloned(),
            );
            let transcript = claude_paths::place_of(path);
            for (root, _) in &self.roots {
                if let Some(place) = &transcript {
                    places.extend(holds(root, place).then(|| place.clone()));
                    continue;
                }
                // Deeper down lie only checkpoints and tool output.
                let Some(inside) = path.strip_prefix(root).ok().filter(|inside| inside.iter().count() <= 2)
                else {
                    continue;
                };
                let child = inside.iter().next().map(|name| root.join(name));
                // A root that is one session or list has files in it; any other has folders.
                let is_place = |child: &PathBuf| {
                    self.changed_at.contains_key(child) || (child.is_dir() && !self.is_place(root))
                };
                places.push(child.filter(is_place).unwrap_or(root.clone()));
            }
        }
        places
    }

    fn is_place(&self, folder: &Path) -> bool {
        let store = &self.library.store;
        store.sightings_at(folder).is_ok_and(|seen| !seen.is_empty())
            || store.list_id_at(folder).is_ok_and(|id| id.is_some())
    }

    fn take_hints(&mut self, mut places: BTreeSet<PathBuf>) -> Result<()> {
        let has_events = places.remove(&self.spool);
        if places.extract_if(.., |place| self.plan_folders.contains(place)).count() > 0 {
            self.library.refresh_plans()?;
        }
        if places.extract_if(.., |place| self.roster_folders.contains(place)).count() > 0 {
            self.library.announce_states()?;
        }
        // Watched before they are read, so that no write falls between the two.
        for folder in places.iter().flat_map(|place| folders_to_watch(place)) {
            let _ = self.watches.add(&folder);
        }
        let refreshed = self.library.refresh_places(&places, true)?;
        let now = (self.library.env.clock)().millis();
        if let Some(scan) = &mut self.scan {
            scan.heard.extend(places.iter().chain(refreshed.times.iter().map(|(place, _)| place)).cloned());
        }
        for place in places {
            // A folder of transcripts is not polled; those of them that are active are.
            let has_others =
                refreshed.times.iter().any(|(other, _)| *other != place && other.starts_with(&place));
            self.changed_at.insert(place, if has_others { 0 } else { now });
        }
        for (place, at) in refreshed.times {
            folders_to_watch(&place).iter().for_each(|folder| drop(self.watches.add(folder)));
            self.changed_at.entry(place).or_insert(at);
        }
        if has_events { self.library.take_spool() } else { Ok(()) }
    }

    /// Looks at the active sessions and the roots.
    fn poll(&mut self) -> Result<()> {
        let set_aside = self.library.store.set_aside();
        if self.library.store.follow_file()? || set_aside.iter().any(|copy| !self.set_aside.contains(copy)) {
            self.library.start_afresh();
            self.scan_within(Duration::ZERO);
        }
        if mem::replace(&mut self.set_aside, set_aside) != self.set_aside {
            self.library.announce_status();
        }
        let since = (self.library.env.clock)().millis() - ACTIVE_MILLIS;
        self.library.refresh_places(self.latest_places(since).take(MAX_POLLED), true)?;
        self.library.take_spool()?;
        let plans = self.library.store.plans()?;
        self.plan_folders = plans
            .iter()
            .flat_map(|plan| plan.project.folders_to_watch())
            // A watch would keep Windows from renaming the project, so there the poll must do.
            .filter(|folder| self.library.env.platform != Platform::Windows && folder.is_dir())
            .collect();
        self.roster_folders = self.library.roster_folders()?;
        self.other_folders().iter().for_each(|folder| drop(self.watches.add(folder)));
        self.library.refresh_plans()?;
        self.library.announce_states()?;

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
            || touched.flatten().flatten().any(|entry| {
                let path = entry.path();
                !self.changed_at.contains_key(&path)
                    && path.is_dir()
                    && claude_paths::place_of(&path).is_none()
            });
        self.watches.roots = roots.iter().map(|(path, _)| path.clone()).collect();
        self.roots = roots;
        if new_roots {
            self.library.announce_status();
        }
        if unheard {
            self.scan_within(Duration::ZERO);
        }
        Ok(())
    }

    fn root_folders(&self) -> Vec<PathBuf> {
        self.roots.iter().flat_map(|(root, _)| folders_to_watch(root)).chain([self.spool.clone()]).collect()
    }

    fn begin_scan(&mut self) -> Result<()> {
        let _ = files::create_private_dir(&self.spool);
        let problems = self.root_folders().iter().filter_map(|root| self.watches.add(root).err()).collect();
        self.scanner.begin();
        self.scan = Some(Scan { problems, heard: Vec::new() });
        Ok(())
    }

    /// Watches the latest of what the scan saw.
    fn end_scan(&mut self, took: Result<Duration>) -> Result<()> {
        let Some(Scan { mut problems, heard }) = self.scan.take() else { return Ok(()) };
        let took = took?;
        let seen = mem::take(&mut self.library.state.lock().places);
        let before = mem::take(&mut self.changed_at);
        for (place, at) in heard.into_iter().map(|place| (place, 0)).chain(seen) {
            let known = before.get(&place).copied().unwrap_or_default();
            self.changed_at.insert(place, at.max(known));
        }
        let mut kept: HashSet<_> = self.root_folders().into_iter().chain(self.other_folders()).collect();
        let mut fresh = Vec::new();
        for place in self.latest_places(i64::MIN) {
            for folder in folders_to_watch(place) {
                if kept.len() < MAX_WATCHED && !kept.contains(&folder) && folder.is_dir() {
                    fresh.extend(self.watches.lacks(&folder).then(|| (folder.clone(), place.clone())));
                    kept.insert(folder);
                }
            }
        }
        self.watches.keep(|folder| kept.contains(folder));
        problems.extend(fresh.iter().find_map(|(folder, _)| self.watches.add(folder).err()));

        let usual = self.library.env.patience.scan;
        let longest = if problems.is_empty() { usual * MAX_STRETCH } else { usual };
        self.scan_within((took * REST_PER_SCAN).clamp(usual, longest));
        // What was written between the scan and the watch sent no event.
        self.library.refresh_places(fresh.iter().map(|(_, place)| place).take(MAX_POLLED), true)?;

        let mut state = self.library.state.lock();
        if state.fault.take().is_some()
            | (mem::replace(&mut state.watch_problems, problems.clone()) != problems)
        {
            self.library.announce_status();
        }
        Ok(())
    }

    fn other_folders(&self) -> Vec<PathBuf> {
        [&self.plan_folders[..], &self.roster_folders].concat()
    }

    fn latest_places(&self, since_millis: i64) -> impl Iterator<Item = &PathBuf> {
        let mut places: Vec<_> = self.changed_at.iter().filter(|(_, at)| **at >= since_millis).collect();
        places.sort_unstable_by_key(|(_, at)| Reverse(**at));
        places.into_iter().map(|(place, _)| place)
    }
}

fn folders_to_watch(place: &Path) -> Vec<PathBuf> {
    claude_paths::folders_to_watch(place).unwrap_or_else(|| vec![place.to_owned()])
}

fn spawn(name: &str, work: impl FnOnce() + Send + 'static) -> Result<JoinHandle<()>> {
    let thread = thread::Builder::new().name(name.into()).spawn(work);
    thread.map_err(|cause| Error::new(ErrorCode::Internal, format!("Cannot start watching: {cause}.")))
}

/// A bug fails the one step. Were it to end the thread, the app would look live and be frozen.
fn unwound<T>(step: impl FnOnce() -> Result<T>) -> Result<T> {
    panic::catch_unwind(AssertUnwindSafe(step)).unwrap_or_else(|_| {
        Err(Error::new(
            ErrorCode::Internal,
            "Yardlight hit a fault of its own while reading. Its log has the details.",
        ))
    })
}
