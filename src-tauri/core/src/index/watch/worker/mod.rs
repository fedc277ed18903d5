//! The watching thread's loop, and its poll.

mod hints;
mod scans;

use std::{
    cmp::Reverse,
    collections::{BTreeSet, HashMap},
    fs, mem,
    path::{Path, PathBuf},
    sync::{Arc, mpsc},
    thread,
    time::{Duration, Instant, SystemTime},
};

use super::{
    scanner::Scanner,
    threads::{Signal, catch_panic},
    watches::Watches,
};
use crate::{
    ErrorCode, Platform, Result, index::Index, model::Problem, sources::Sources, taskmaster::read::Project,
};

/// One save touches several files; waiting this long lets them arrive together.
const GATHER: Duration = Duration::from_millis(20);
/// How long after its last change a session is polled, and how many are at most.
const ACTIVE_MILLIS: i64 = 10 * 60 * 1000;
const MAX_POLLED: usize = 64;
/// While no agent is at work, polls are this many times further apart.
const QUIET_STRETCH: u32 = 4;

pub struct Worker {
    index: Arc<Index>,
    sources: Sources,
    scanner: Scanner,
    watches: Watches,
    /// Each root, with the time at which an entry last came or went in it.
    roots: Vec<(PathBuf, Option<SystemTime>)>,
    spool: PathBuf,
    /// Those of the Taskmaster projects that exist.
    plan_folders: Vec<PathBuf>,
    /// Where agents list their running sessions.
    roster_folders: Vec<PathBuf>,
    /// The sessions, lists and other folders in the roots, and when each last changed.
    changed_at: HashMap<PathBuf, i64>,
    /// `None` while one runs, unless another is already called for.
    next_scan: Option<Instant>,
    scan: Option<Scan>,
    /// When states that only the clock can change are next worked out.
    next_judgement: Instant,
    judged_revision: i64,
    /// A new one means that some process has begun the database afresh.
    set_aside: Vec<PathBuf>,
}

impl Worker {
    pub fn new(index: Arc<Index>, sender: &mpsc::Sender<Signal>) -> Result<Self> {
        let events = sender.clone();
        Ok(Self {
            spool: index.spool()?.folder().to_owned(),
            sources: index.env.sources,
            set_aside: index.store.set_aside(),
            scanner: Scanner::start(index.clone(), sender.clone())?,
            index,
            watches: Watches::new(move |event| drop(events.send(Signal::Event(event)))),
            roots: Vec::new(),
            plan_folders: Vec::new(),
            roster_folders: Vec::new(),
            changed_at: HashMap::new(),
            next_scan: Some(Instant::now()),
            scan: None,
            next_judgement: Instant::now(),
            judged_revision: 0,
        })
    }

    pub fn run(mut self, signals: &mpsc::Receiver<Signal>) {
        let (mut next_poll, usual_gap) = (Instant::now(), self.index.env.timeouts.poll);
        loop {
            let first = signals.recv_timeout(next_poll.saturating_duration_since(Instant::now())).ok();
            if matches!(first, Some(Signal::Event(_))) {
                thread::sleep(GATHER);
            }
            let mut places = BTreeSet::new();
            for signal in first.into_iter().chain(signals.try_iter()) {
                match signal {
                    Signal::Stop => {
                        self.index.links.close_unless(|_, _| false);
                        return self.scanner.finish();
                    }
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
                (next_poll, self.next_judgement) =
                    (next_poll.min(Instant::now() + usual_gap), Instant::now());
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
        let since = (self.index.env.clock)().millis() - ACTIVE_MILLIS;
        self.are_agents_at_rest() && self.changed_at.values().all(|at| *at < since)
    }

    fn are_agents_at_rest(&self) -> bool {
        let state = self.index.state.lock();
        state.scanned
            && state.fault.is_none()
            && state.watch_problems.is_empty()
            && !state.states.iter().any(|session| session.state.is_live())
    }

    /// The watcher outlives a failure, shows it, and soon tries again.
    fn attempt(&mut self, step: impl FnOnce(&mut Self) -> Result<()>) {
        let Err(error) = catch_panic(|| step(self)) else { return };
        if error.code == ErrorCode::DatabaseDamaged {
            return self.scan_within(Duration::ZERO);
        }
        self.scan_within(self.index.env.timeouts.poll * 5);
        if self.index.state.lock().fault.replace(error.message.clone()).as_ref() != Some(&error.message) {
            tracing::warn!("{error}");
            self.index.announce_status();
        }
    }

    /// Looks at the active sessions and the roots.
    fn poll(&mut self) -> Result<()> {
        let set_aside = self.index.store.set_aside();
        if self.index.store.follow_file()? || set_aside.iter().any(|copy| !self.set_aside.contains(copy)) {
            self.index.start_afresh();
            self.scan_within(Duration::ZERO);
        }
        if mem::replace(&mut self.set_aside, set_aside) != self.set_aside {
            self.index.announce_status();
        }
        let since = (self.index.env.clock)().millis() - ACTIVE_MILLIS;
        self.index.refresh_places(self.latest_places(since).take(MAX_POLLED), true)?;
        self.index.take_spool()?;
        let plans = self.index.store.own_plans()?;
        self.plan_folders = plans
            .into_iter()
            .flat_map(|plan| Project(plan.folder).folders_to_watch())
            // A watch would keep Windows from renaming the project, so there the poll must do.
            .filter(|folder| self.index.env.platform != Platform::Windows && folder.is_dir())
            .collect();
        self.roster_folders = self.index.roster_folders()?;
        self.other_folders().iter().for_each(|folder| drop(self.watches.add(folder)));
        self.index.refresh_plans()?;
        self.index.follow_machines()?;
        let revision = self.index.store.revision()?;
        let has_news = mem::replace(&mut self.judged_revision, revision) != revision;
        if has_news || !self.are_agents_at_rest() || Instant::now() >= self.next_judgement {
            self.index.announce_states()?;
            self.next_judgement = Instant::now() + self.index.env.timeouts.poll * (QUIET_STRETCH - 1);
        }

        let modified = |path: &Path| fs::metadata(path).and_then(|metadata| metadata.modified()).ok();
        let roots: Vec<_> =
            self.index.roots()?.into_iter().map(|root| (root.path.clone(), modified(&root.path))).collect();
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
                    && self.sources.affected_by(&path).is_none()
            });
        self.watches.roots = roots.iter().map(|(path, _)| path.clone()).collect();
        self.roots = roots;
        if new_roots {
            self.index.announce_status();
        }
        if unheard {
            self.scan_within(Duration::ZERO);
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

/// A scan under way.
struct Scan {
    problems: Vec<Problem>,
    /// The places that changed in the meantime, which it may not have seen.
    heard: Vec<PathBuf>,
}
