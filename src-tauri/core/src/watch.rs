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

use crate::{
    Error, ErrorCode, Platform, Result, files,
    library::{Library, holds},
    model::Problem,
    sources::claude_paths,
};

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
            spool: library.spool()?.folder().to_owned(),
            library,
            notifier,
            roots: Vec::new(),
            plan_folders: Vec::new(),
            roster_folders: Vec::new(),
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
    spool: PathBuf,
    /// Those of the Taskmaster projects that exist.
    plan_folders: Vec<PathBuf>,
    /// Where Claude Code lists its running sessions.
    roster_folders: Vec<PathBuf>,
    /// The sessions, lists and other folders in the roots, and when each last changed.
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
            let mut places = BTreeSet::new();
            for signal in first.into_iter().chain(signals.try_iter()) {
                match signal {
                    Signal::Stop => return,
                    Signal::Event(Ok(event)) if !event.need_rescan() => places.extend(self.places_of(&event)),
                    Signal::Event(_) => next_scan = Instant::now(),
                }
            }
            report(self.take_hints(places));

            if Instant::now() >= next_poll {
                if report(self.poll()) == Some(true) || Instant::now() >= next_scan {
                    report(self.scan());
                    next_scan = Instant::now() + SCAN;
                }
                next_poll = Instant::now() + POLL;
            }
        }
    }

    /// The sessions and lists that an event may have touched.
    fn places_of(&mut self, event: &Event) -> Vec<PathBuf> {
        let mut places = Vec::new();
        for path in &event.paths {
            // A watch ends with its folder, and one made again under that name needs a new one.
            if matches!(event.kind, EventKind::Remove(_) | EventKind::Modify(ModifyKind::Name(_))) {
                self.watched.remove(path);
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
            let _ = self.watch(&folder);
        }
        let refreshed = self.library.refresh_places(&places, true)?;
        let now = (self.library.env.clock)().millis();
        for place in places {
            // A folder of transcripts is not polled; those of them that are active are.
            let has_others =
                refreshed.times.iter().any(|(other, _)| *other != place && other.starts_with(&place));
            self.changed_at.insert(place, if has_others { 0 } else { now });
        }
        for (place, at) in refreshed.times {
            folders_to_watch(&place).iter().for_each(|folder| drop(self.watch(folder)));
            self.changed_at.entry(place).or_insert(at);
        }
        if has_events { self.library.take_spool() } else { Ok(()) }
    }

    /// Looks at the active sessions and the roots. Returns whether a scan is called for.
    fn poll(&mut self) -> Result<bool> {
        let since = (self.library.env.clock)().millis() - ACTIVE_MILLIS;
        let active =
            self.latest_places().take_while(|place| self.changed_at[*place] >= since).take(MAX_POLLED);
        self.library.refresh_places(active, true)?;
        self.library.take_spool()?;
        let plans = self.library.store.plans()?;
        self.plan_folders = plans
            .iter()
            .flat_map(|plan| plan.project.folders_to_watch())
            .filter(|folder| folder.is_dir())
            .collect();
        self.roster_folders = self.library.roster_folders()?;
        self.other_folders().iter().for_each(|folder| drop(self.watch(folder)));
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
        self.roots = roots;
        if new_roots {
            self.library.announce_status();
        }
        Ok(unheard)
    }

    fn scan(&mut self) -> Result<()> {
        let _ = files::create_private_dir(&self.spool);
        let roots: Vec<_> = self
            .roots
            .iter()
            .flat_map(|(root, _)| folders_to_watch(root))
            .chain([self.spool.clone()])
            .collect();
        let mut problems: Vec<_> = roots.iter().filter_map(|root| self.watch(root).err()).collect();
        self.library.scan(&|_| {})?;

        let seen = self.library.state.lock().places.clone();
        let known = |place: &PathBuf| self.changed_at.get(place).copied().unwrap_or_default();
        self.changed_at =
            seen.into_iter().map(|(place, at)| (place.clone(), at.max(known(&place)))).collect();
        let mut kept: HashSet<_> = roots.into_iter().chain(self.other_folders()).collect();
        let mut fresh = Vec::new();
        for place in self.latest_places() {
            let folders = folders_to_watch(place)
                .into_iter()
                .filter(|folder| kept.len() < MAX_WATCHED && folder.is_dir());
            for folder in folders.collect::<Vec<_>>() {
                fresh.extend(
                    (kept.insert(folder.clone()) && self.needs_watch(&folder))
                        .then(|| (folder, place.clone())),
                );
            }
        }
        for folder in self.watched.extract_if(|folder| !kept.contains(folder)) {
            let _ = self.notifier.as_mut().map(|notifier| notifier.unwatch(&folder));
        }
        problems.extend(fresh.iter().find_map(|(folder, _)| self.watch(folder).err()));
        // What was written between the scan and the watch sent no event.
        self.library.refresh_places(fresh.iter().map(|(_, place)| place).take(MAX_POLLED), true)?;

        if mem::replace(&mut self.library.state.lock().watch_problems, problems.clone()) != problems {
            self.library.announce_status();
        }
        Ok(())
    }

    fn other_folders(&self) -> Vec<PathBuf> {
        [&self.plan_folders[..], &self.roster_folders].concat()
    }

    fn latest_places(&self) -> impl Iterator<Item = &PathBuf> {
        let mut places: Vec<_> = self.changed_at.iter().collect();
        places.sort_unstable_by_key(|(_, at)| Reverse(**at));
        places.into_iter().map(|(place, _)| place)
    }

    /// macOS and Windows watch a whole root at the price of one watch. On Linux that would also
    /// take one for each folder of the git repositories that Roo keeps inside its tasks.
    fn needs_watch(&self, folder: &Path) -> bool {
        let is_covered = Platform::CURRENT != Platform::Linux
            && self.roots.iter().any(|(root, _)| folder != root && folder.starts_with(root));
        !self.watched.contains(folder) && !is_covered
    }

    fn watch(&mut self, folder: &Path) -> Result<(), Problem> {
        if !self.needs_watch(folder) || fs::read_dir(folder).is_err() {
            return Ok(());
        }
        let is_whole =
            Platform::CURRENT != Platform::Linux && self.roots.iter().any(|(root, _)| root == folder);
        let mode = if is_whole { RecursiveMode::Recursive } else { RecursiveMode::NonRecursive };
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

fn folders_to_watch(place: &Path) -> Vec<PathBuf> {
    claude_paths::folders_to_watch(place).unwrap_or_else(|| vec![place.to_owned()])
}

/// The watcher outlives a failure: the next poll or scan tries again.
fn report<T>(result: Result<T>) -> Option<T> {
    result.inspect_err(|error| tracing::warn!("{error}")).ok()
}
