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
    sources::{self, Listing, Location, Session, Stamp},
    store::Update,
};

/// Sessions are stored, and shown, this many at a time.
const BATCH: usize = 32;
const OPEN_SESSIONS: usize = 3;
/// Some agents write in place. A file that is broken this soon after a write is given time to be whole.
const SETTLING: Duration = Duration::from_millis(120);

/// Folder listings, so that one refresh lists no folder twice.
#[derive(Default)]
struct Disk(HashMap<PathBuf, Listing>);

impl Disk {
    fn folder(&mut self, folder: &Path) -> &Listing {
        self.0.entry(folder.to_owned()).or_insert_with(|| Listing::of_folder(folder))
    }
}

/// Where a session stands on disk.
struct Found {
    id: String,
    /// The newest copy in each format.
    locations: Vec<Location>,
    stamp: Stamp,
    unreadable: Vec<Problem>,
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
        let mut disk = Disk::default();
        for location in all.locations {
            disk.0.entry(location.folder.clone()).or_default().locations.push(location);
        }
        let ids = self.store.all_sightings()?.into_iter().map(|sighting| sighting.session_id).collect();
        let found = self.find(ids, &mut disk)?;

        let with_sessions = found.iter().flat_map(|found| {
            found.locations.iter().map(|at| (at.folder.clone(), found.stamp.modified_millis))
        });
        let session_folders =
            with_sessions.chain(all.other_folders.into_iter().map(|folder| (folder, 0))).collect();
        let report = self.take_in(found, &|progress| {
            self.state.lock().progress = Some(progress);
            on_progress(progress);
        });

        let mut state = self.state.lock();
        let status_changed =
            state.progress.take().is_some() || !state.scanned || state.unreadable_folders != all.problems;
        state.scanned = true;
        (state.unreadable_folders, state.session_folders) = (all.problems, session_folders);
        if status_changed {
            self.announce_status();
        }
        report
    }

    /// Scans, unless this process already has.
    pub fn catch_up(&self) -> Result<()> {
        if self.state.lock().scanned { Ok(()) } else { self.scan(&|_| {}).map(drop) }
    }

    /// Reads what changed in these folders alone. Returns the sessions that are in them.
    pub fn refresh_folders<'a>(&self, folders: impl IntoIterator<Item = &'a PathBuf>) -> Result<Vec<String>> {
        let mut disk = Disk::default();
        let (mut present, mut ids) = (Vec::new(), BTreeSet::new());
        for folder in folders {
            present.extend(self.store.register(&disk.folder(folder).locations)?);
            ids.extend(self.store.sightings_in(folder)?.into_iter().map(|sighting| sighting.session_id));
        }
        self.take_in(self.find(ids, &mut disk)?, &|_| {})?;
        Ok(present)
    }

    pub fn refresh_session(&self, id: &str) -> Result<()> {
        self.take_in(self.find([id.to_owned()].into(), &mut Disk::default())?, &|_| {}).map(drop)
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
                let fresh = Arc::new(sources::read(id, &found.locations));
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
            let listing = disk.folder(&sighting.folder);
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

    fn take_in(&self, found: Vec<Found>, on_progress: &dyn Fn(Progress)) -> Result<SyncReport> {
        let mut report = SyncReport::default();
        let mut changed = Vec::new();
        for found in found {
            if self.store.stamp(&found.id)?.unwrap_or_default() != found.stamp.text {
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
                        updates.push(self.update(session, stamp)?);
                    }
                }
            }
            self.store.apply(&updates)?;
            self.announce()?;
        }
        Ok(report)
    }

    /// `None` if there is nothing to read, or it was caught in the middle of a write.
    fn read(&self, found: &Found) -> Option<Arc<Session>> {
        let mut session =
            sources::read(&found.id, Some(&found.locations).filter(|locations| !locations.is_empty())?);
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
            problem.message += " The subtasks are shown as they were before the damage.";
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
