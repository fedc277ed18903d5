//! Looks through every root, or at a few places, for what has changed.

use std::{
    cell::LazyCell,
    collections::{BTreeSet, HashMap, HashSet},
    path::{Path, PathBuf},
};

use foldhash::fast::RandomState;

use super::{
    Index,
    found::{Disk, Found},
    shared_places::SharedPlace,
};
use crate::{
    ErrorCode, Result,
    model::{Progress, SyncReport},
    repository::{self, RemovedWorktrees},
    sources::{Listing, Location},
    store::Known,
    threads::{map_in_halves, side_by_side},
};

/// What a refresh came upon.
#[derive(Default)]
pub struct Refreshed {
    pub session_ids: Vec<String>,
    pub list_places: Vec<PathBuf>,
    /// The places of both, each with the time of its last change.
    pub times: Vec<(PathBuf, i64)>,
}

/// Notes each one's places and time on the way.
fn find(known: Vec<Known>, mut disk: Disk, times: &mut Vec<(PathBuf, i64)>) -> impl Iterator<Item = Found> {
    known.into_iter().map(move |known| disk.find(known)).inspect(|found| {
        times.extend(found.locations.iter().map(|at| (at.place.clone(), found.stamp.modified_millis)));
    })
}

impl Index {
    /// Reads everything that changed, in every root.
    pub fn scan(&self, on_progress: &dyn Fn(Progress)) -> Result<SyncReport> {
        let _scanning = self.scanning.lock();
        self.scan_in_turn(on_progress)
    }

    /// Scans, unless this process already has.
    pub fn catch_up(&self) -> Result<()> {
        if self.state.lock().scanned {
            return Ok(());
        }
        let _scanning = self.scanning.lock();
        let has_been_done = self.state.lock().scanned;
        if has_been_done { Ok(()) } else { self.scan_in_turn(&|_| {}).map(drop) }
    }

    fn scan_in_turn(&self, on_progress: &dyn Fn(Progress)) -> Result<SyncReport> {
        if self.store.follow_file()? {
            self.start_afresh();
        }
        let report = match self.scan_once(on_progress) {
            Err(error) if error.code == ErrorCode::DatabaseDamaged => {
                self.start_afresh();
                self.scan_once(on_progress)
            }
            report => report,
        };
        if self.state.lock().progress.take().is_some() {
            self.announce_status();
        }
        report
    }

    fn scan_once(&self, on_progress: &dyn Fn(Progress)) -> Result<SyncReport> {
        self.search_opened_folders()?;
        let (added, is_live) = (self.store.added_folders()?, self.state.lock().scanned);
        let (roots, old_lists) = (self.roots()?, BTreeSet::from_iter(self.store.list_places()?));
        let walk = || {
            let mut all = Listing::default();
            roots.iter().for_each(|root| all.add_root(self.env.sources, &root.path));
            all
        };
        // Task files come first: they tell which list a transcript's calls went to.
        let stored = || (self.refresh_lists(&old_lists, is_live, &added), self.store.all_known());
        // Only the first scan is waited for. The allocator keeps a pool for each thread, so helpers of later ones would make memory creep.
        let ((places, known), all) = if is_live { (stored(), walk()) } else { side_by_side(stored, walk) };
        let (mut places, known) = (places?, self.register_new(known?, &all.locations, &added)?);
        let new_lists: BTreeSet<_> = all.lists.iter().filter(|place| !old_lists.contains(*place)).collect();
        places.extend(self.refresh_lists(new_lists, is_live, &added)?);
        let stamps = match is_live {
            true => all.locations.iter().map(Location::stamp).collect(),
            false => map_in_halves(&all.locations, Location::stamp),
        };
        self.take_spool()?;

        let (mut disk, shared) = (Disk::new(self.env.sources), SharedPlace::among(&all.locations));
        disk.add_stamped(all.locations.into_iter().zip(stamps.into_iter().map(Some)));
        let found = find(known, disk, &mut places);
        let report = self.take_in(found, is_live, &|progress| {
            self.state.lock().progress = Some(progress);
            on_progress(progress);
        })?;
        places.extend(all.other_folders.into_iter().map(|folder| (folder, 0)));

        let has_traces = self.apply_keeping()?;
        self.find_repositories()?;
        self.trace_repositories()?;
        self.discover_plans()?;
        self.refresh_plans()?;
        // A scrub may be left over from an upgrade or a kill. One that fails is tried at the next start.
        if (!is_live || has_traces)
            && let Err(error) = self.store.scrub()
        {
            tracing::warn!("{error}");
        }

        if !is_live && report.read > 0 {
            self.store.checkpoint();
        }

        let mut state = self.state.lock();
        let status_changed = !state.scanned || state.unreadable_folders != all.problems;
        (state.scanned, state.unreadable_folders, state.places) = (true, all.problems, places);
        state.shared_places = shared;
        if status_changed {
            self.announce_status();
        }
        Ok(report)
    }

    /// Looks again at the folders that were in no repository.
    fn find_repositories(&self) -> Result<()> {
        let (placed, others): (Vec<_>, Vec<_>) =
            self.store.working_folders()?.into_iter().partition(|(_, known)| known.is_some());
        let repositories: BTreeSet<_> = placed.into_iter().filter_map(|(_, repository)| repository).collect();
        let (home, removed) = (self.env.home(), LazyCell::new(|| RemovedWorktrees::of(repositories)));
        for (folder, _) in others {
            let found = repository::of_folder(&folder, home.as_deref());
            let is_gone = || Path::new(&folder).is_absolute() && !Path::new(&folder).exists();
            if let Some(repository) =
                found.or_else(|| is_gone().then(|| removed.repository_of(folder.as_ref()))?)
            {
                self.store.set_repository(&folder, &repository)?;
            }
        }
        Ok(())
    }

    /// Takes out what the person does not want kept: credentials, and sessions of an age. Returns whether it had to.
    fn apply_keeping(&self) -> Result<bool> {
        let now = (self.env.clock)();
        self.store.bring_prices_up_to_date()?;
        let mut has_changed = self.store.mask_what_is_stored()?;
        if let Some(days) = self.store.keeping()?.days {
            // Whole days, so that the database is written anew at most once in each.
            has_changed |= self.store.forget_older_than(now.days_later(-i64::from(days)), now)?;
        }
        if has_changed {
            self.announce_everything();
        }
        Ok(has_changed)
    }

    /// Reads these locations alone, whichever folders they are in.
    pub fn take_in_locations(&self, locations: Vec<Location>) -> Result<Vec<String>> {
        let (ids, mut disk) = (
            self.store.register(&locations, &[], &|location| self.opening(location))?,
            Disk::new(self.env.sources),
        );
        disk.add(locations);
        self.take_in(find(self.store.known(&ids)?, disk, &mut Vec::new()), false, &|_| {}).map(|_| ids)
    }

    /// Returns every session that has ever been seen.
    fn register_new(
        &self,
        known: Vec<Known>,
        locations: &[Location],
        added: &[PathBuf],
    ) -> Result<Vec<Known>> {
        let seen: HashSet<_, RandomState> =
            known.iter().flat_map(|known| &known.places).map(|(place, id)| (place.as_os_str(), id)).collect();
        let new: Vec<_> =
            locations.iter().filter(|it| !seen.contains(&(it.place.as_os_str(), &it.id))).cloned().collect();
        if new.is_empty() {
            return Ok(known);
        }
        self.store.register(&new, added, &|location| self.opening(location))?;
        self.store.all_known()
    }

    /// Reads what changed in these places alone. `is_live` says that whatever is new to us has only just come.
    pub fn refresh_places<'a>(
        &self,
        places: impl IntoIterator<Item = &'a PathBuf>,
        is_live: bool,
    ) -> Result<Refreshed> {
        let (mut disk, mut refreshed) = (Disk::new(self.env.sources), Refreshed::default());
        let (mut ids, mut lists) = (BTreeSet::new(), BTreeSet::new());
        let (added, mut roots) = (self.store.added_folders()?, None);
        let mut shared = HashMap::new();
        for place in places {
            let before = self.state.lock().shared_places.remove(place).filter(|_| is_live);
            if let Some(mut before) = before {
                let changed = match before.may_have_changed() {
                    true => before.changes_in(&Listing::of(self.env.sources, place)),
                    false => Some(Vec::new()),
                };
                if let Some(changed) = changed {
                    ids.extend(self.store.register(&changed, &added, &|location| self.opening(location))?);
                    disk.add(changed);
                    shared.insert(place.clone(), before);
                    continue;
                }
            }
            let (seen, list_id) = (self.store.sightings_at(place)?, self.store.list_id_at(place)?);
            // The watcher may still know of a place whose folder has been removed.
            if seen.is_empty() && list_id.is_none() {
                let known_roots = roots.take().map_or_else(|| self.roots(), Ok)?;
                if !roots.insert(known_roots).iter().any(|root| self.env.sources.holds(&root.path, place)) {
                    continue;
                }
            }
            let listing = disk.list(place);
            shared.extend(SharedPlace::among(&listing.locations));
            refreshed
                .session_ids
                .extend(self.store.register(&listing.locations, &added, &|location| self.opening(location))?);
            lists.extend(listing.lists.iter().cloned().chain(list_id.map(|_| place.clone())));
            ids.extend(seen.into_iter().map(|sighting| sighting.session_id));
        }
        refreshed.times = self.refresh_lists(&lists, is_live, &added)?;
        refreshed.list_places.extend(lists);
        self.announce()?;
        ids.extend(refreshed.session_ids.iter().cloned());
        self.take_in(find(self.store.known(ids)?, disk, &mut refreshed.times), is_live, &|_| {})?;
        self.state.lock().shared_places.extend(shared);
        Ok(refreshed)
    }

    pub fn refresh_session(&self, id: &str) -> Result<()> {
        let is_live = self.state.lock().scanned;
        self.take_in(
            find(self.store.known([id])?, Disk::new(self.env.sources), &mut Vec::new()),
            is_live,
            &|_| {},
        )
        .map(drop)
    }
}
