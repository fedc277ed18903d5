//! Decides which sessions have changed, reads them, and stores the result.

use std::{
    cmp::Reverse,
    collections::{BTreeSet, HashMap},
    path::{Path, PathBuf},
    sync::Arc,
    thread,
    time::Duration,
};

use rayon::prelude::*;

use super::Library;
use crate::{
    Result,
    api::{Progress, SyncReport},
    model::{Problem, SessionSummary, count},
    sources::{self, Bookmark, Listing, Location, Session, Stamp},
    store::Update,
};

/// Sessions are stored, and shown, this many at a time.
const BATCH: usize = 32;
const OPEN_SESSIONS: usize = 3;
/// Some agents write in place. A file that is broken this soon after a write is given time to be whole.
const SETTLING: Duration = Duration::from_millis(120);

/// Listings, so that one refresh looks at no place twice.
#[derive(Default)]
struct Disk(HashMap<PathBuf, Listing>);

impl Disk {
    fn at(&mut self, place: &Path) -> &Listing {
        self.0.entry(place.to_owned()).or_insert_with(|| Listing::of(place))
    }
}

/// What a refresh came upon.
#[derive(Default)]
pub struct Refreshed {
    pub session_ids: Vec<String>,
    pub list_places: Vec<PathBuf>,
    /// The places of both, each with the time of its last change.
    pub times: Vec<(PathBuf, i64)>,
}

/// Where a session stands on disk.
struct Found {
    id: String,
    /// The newest copy in each format.
    locations: Vec<Location>,
    stamp: Stamp,
    unreadable: Vec<Problem>,
}

fn times(found: &[Found]) -> impl Iterator<Item = (PathBuf, i64)> {
    found
        .iter()
        .flat_map(|found| found.locations.iter().map(|at| (at.place.clone(), found.stamp.modified_millis)))
}

impl Library {
    /// Reads everything that changed, in every root.
    pub fn scan(&self, on_progress: &dyn Fn(Progress)) -> Result<SyncReport> {
        let _scanning = self.scanning.lock();
        let mut all = Listing::default();
        for root in self.roots()? {
            all.add_root(&root.path);
        }
        self.store.register(&all.locations)?;
        // Task files come first: they tell which list a transcript's calls went to.
        let is_live = self.state.lock().scanned;
        let known = self.store.list_places()?.into_iter();
        let mut places = self.refresh_lists(&known.chain(all.lists).collect::<BTreeSet<_>>(), is_live)?;
        self.take_spool()?;

        let mut disk = Disk::default();
        for location in all.locations {
            let listing = disk.0.entry(location.place.clone()).or_default();
            // A root inside another is listed twice.
            listing.locations.extend((!listing.locations.contains(&location)).then_some(location));
        }
        let ids = self.store.all_sightings()?.into_iter().map(|sighting| sighting.session_id).collect();
        let found = self.find(ids, &mut disk)?;
        places.extend(times(&found).chain(all.other_folders.into_iter().map(|folder| (folder, 0))));
        let report = self.take_in(found, is_live, &|progress| {
            self.state.lock().progress = Some(progress);
            on_progress(progress);
        });

        self.discover_plans()?;
        self.refresh_plans()?;

        let mut state = self.state.lock();
        let status_changed =
            state.progress.take().is_some() || !state.scanned || state.unreadable_folders != all.problems;
        state.scanned = true;
        (state.unreadable_folders, state.places) = (all.problems, places);
        if status_changed {
            self.announce_status();
        }
        report
    }

    /// Scans, unless this process already has.
    pub fn catch_up(&self) -> Result<()> {
        if self.state.lock().scanned { Ok(()) } else { self.scan(&|_| {}).map(drop) }
    }

    /// Reads what changed in these places alone. `is_live` says that whatever is new to us has only just come.
    pub fn refresh_places<'a>(
        &self,
        places: impl IntoIterator<Item = &'a PathBuf>,
        is_live: bool,
    ) -> Result<Refreshed> {
        let (mut disk, mut refreshed) = (Disk::default(), Refreshed::default());
        let (mut ids, mut lists) = (BTreeSet::new(), BTreeSet::new());
        for place in places {
            let listing = disk.at(place);
            refreshed.session_ids.extend(self.store.register(&listing.locations)?);
            lists.extend(
                listing.lists.iter().cloned().chain(self.store.list_id_at(place)?.map(|_| place.clone())),
            );
            ids.extend(self.store.sightings_at(place)?.into_iter().map(|sighting| sighting.session_id));
        }
        refreshed.times = self.refresh_lists(&lists, is_live)?;
        refreshed.list_places.extend(lists);
        self.announce()?;
        ids.extend(refreshed.session_ids.iter().cloned());
        let found = self.find(ids, &mut disk)?;
        refreshed.times.extend(times(&found));
        self.take_in(found, is_live, &|_| {}).map(|_| refreshed)
    }

    pub fn refresh_session(&self, id: &str) -> Result<()> {
        let is_live = self.state.lock().scanned;
        self.take_in(self.find([id.to_owned()].into(), &mut Disk::default())?, is_live, &|_| {}).map(drop)
    }

    /// A session with its messages. `None` if its files are gone.
    pub fn open_session(&self, id: &str) -> Result<Option<Arc<Session>>> {
        let found = self.find_one(id.to_owned(), &mut Disk::default())?;
        if found.locations.is_empty() {
            return Ok(None);
        }
        let cached = self.open_sessions.lock().iter().find(|(_, session)| session.summary.id == id).cloned();
        let session = match cached {
            Some((stamp, session)) if stamp == found.stamp.text => session,
            cached => {
                let bookmark = cached.as_ref().and_then(|(_, old)| old.bookmark.clone());
                let fresh = Arc::new(sources::read(
                    id,
                    &found.locations,
                    bookmark.unwrap_or_else(|| Bookmark::start(true)),
                ));
                cached.map(|(_, old)| old).filter(|old| is_setback(&fresh, &old.summary)).unwrap_or(fresh)
            }
        };
        let mut open = self.open_sessions.lock();
        open.retain(|(_, other)| other.summary.id != id);
        open.push_front((found.stamp.text, session.clone()));
        open.truncate(OPEN_SESSIONS);
        Ok(Some(session))
    }

    fn find(&self, ids: BTreeSet<String>, disk: &mut Disk) -> Result<Vec<Found>> {
        ids.into_iter().map(|id| self.find_one(id, disk)).collect()
    }

    fn find_one(&self, id: String, disk: &mut Disk) -> Result<Found> {
        let (mut copies, mut unreadable) = (Vec::new(), Vec::new());
        for sighting in self.store.sightings_of(&id)? {
            let listing = disk.at(&sighting.place);
            let location = listing.locations.iter().find(|location| location.id == sighting.source_id);
            copies.extend(location.map(|location| (location.stamp(), location.clone())));
            unreadable.extend(listing.problems.iter().cloned());
        }
        copies.sort_by_key(|(stamp, location)| (location.format, Reverse(stamp.modified_millis)));
        copies.dedup_by_key(|(_, location)| location.format);
        let (stamps, locations): (Vec<_>, Vec<_>) = copies.into_iter().unzip();
        let mut stamp = Stamp::joined(stamps);
        if locations.is_empty() && !unreadable.is_empty() {
            stamp.text = "unreadable".into();
        }
        Ok(Found { id, locations, stamp, unreadable })
    }

    fn take_in(
        &self,
        found: Vec<Found>,
        is_live: bool,
        on_progress: &dyn Fn(Progress),
    ) -> Result<SyncReport> {
        let mut report = SyncReport::default();
        let mut changed = Vec::new();
        for found in found {
            let stamp = self.store.stamp(&found.id)?;
            if stamp.is_none() && self.store.forgotten_until(&found.id)? >= Some(found.stamp.modified_millis)
            {
                continue;
            }
            if stamp.unwrap_or_default() != found.stamp.text {
                changed.push(found);
            } else if !found.locations.is_empty() {
                report.unchanged += 1;
            }
        }
        changed.sort_by_key(|found| Reverse(found.stamp.modified_millis));

        for (number, batch) in changed.chunks(BATCH).enumerate() {
            if changed.len() > BATCH {
                on_progress(Progress { done: count(number * BATCH), total: count(changed.len()) });
            }
            let sessions: Vec<_> = batch.par_iter().map(|found| self.read(found)).collect();
            let mut updates = Vec::new();
            for (found, session) in batch.iter().zip(&sessions) {
                let (id, stamp) = (found.id.as_str(), found.stamp.text.as_str());
                match session {
                    _ if stamp.is_empty() => {
                        report.removed += 1;
                        updates.push(Update::Removed { id });
                    }
                    None if found.locations.is_empty() => {
                        updates.push(Update::Kept { id, stamp, problems: found.unreadable.clone() })
                    }
                    None => {}
                    Some(session) => {
                        report.read += 1;
                        report.transcript_bytes += session.bytes_read;
                        updates.push(self.update(session, stamp)?);
                    }
                }
            }
            self.store.apply(&updates, (self.env.clock)(), is_live)?;
            self.announce()?;
        }
        Ok(report)
    }

    /// `None` if there is nothing to read, or it was caught in the middle of a write.
    fn read(&self, found: &Found) -> Option<Arc<Session>> {
        let locations = Some(&found.locations).filter(|locations| !locations.is_empty())?;
        let bookmark =
            self.store.bookmark(&found.id).ok().flatten().unwrap_or_else(|| Bookmark::start(false));
        let mut session = sources::read(&found.id, locations, bookmark);
        // An open transcript has a bookmark of its own, and reads on when it is next asked for.
        if session.bookmark.is_some() {
            return Some(Arc::new(session));
        }
        let age = (self.env.clock)().millis() - found.stamp.modified_millis;
        if session.damaged
            && (0..1000).contains(&age)
            && self.store.stamp(&found.id).is_ok_and(|stamp| stamp.is_some())
        {
            thread::sleep(SETTLING);
            if Stamp::joined(found.locations.iter().map(Location::stamp)) != found.stamp {
                return None;
            }
        }
        let mut open = self.open_sessions.lock();
        let Some(entry) = open.iter_mut().find(|(_, open)| open.summary.id == found.id) else {
            // Only the store needs this one, and messages are nearly all of its memory.
            session.messages = Vec::new();
            return Some(Arc::new(session));
        };
        let session = Arc::new(session);
        if !is_setback(&session, &entry.1.summary) {
            entry.1 = session.clone();
        }
        entry.0.clone_from(&found.stamp.text);
        Some(session)
    }

    fn update<'a>(&self, session: &'a Session, stamp: &'a str) -> Result<Update<'a>> {
        let id = &session.summary.id;
        if !session.damaged || !self.store.summary(id)?.is_some_and(|stored| is_setback(session, &stored)) {
            return Ok(Update::Read { session, stamp });
        }
        let mut problems = session.summary.problems.clone();
        if let Some(problem) = problems.first_mut() {
            problem.message += " The subtasks are shown as they were before.";
        }
        Ok(Update::Kept { id, stamp, problems })
    }
}

/// Whether damage has left a session with less than was known, and nothing new.
/// Whole files that are shorter are believed: restoring a checkpoint does that.
fn is_setback(fresh: &Session, known: &SessionSummary) -> bool {
    let now = &fresh.summary;
    let has_news = (now.updated_at > known.updated_at && !now.approximate)
        || now.subtask_count > known.subtask_count
        || (now.message_count > known.message_count && now.subtask_count == known.subtask_count);
    let extent = |it: &SessionSummary| (it.subtask_count, it.message_count, it.updated_at, it.approximate);
    fresh.damaged && !has_news && extent(now) != extent(known)
}
