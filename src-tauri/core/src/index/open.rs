//! Reads a session, and holds the few that are on screen in memory with their messages.

use std::sync::Arc;

use super::{Index, found::Disk};
use crate::{
    Result,
    model::{Problem, SessionSummary},
    sources::{self, Bookmark, Location, Session},
};

const REPLACED: &str = "Became shorter or was replaced.";
const OPEN_SESSIONS: usize = 3;

impl Index {
    /// A session with its messages. `None` if its files are gone.
    pub fn open_session(&self, id: &str) -> Result<Option<Arc<Session>>> {
        let found = self.store.known([id])?.pop().map(|known| Disk::default().find(known));
        let Some(found) = found.filter(|found| !found.locations.is_empty()) else { return Ok(None) };
        let cached = self.open_sessions.lock().iter().find(|(_, session)| session.summary.id == id).cloned();
        let session = match cached {
            Some((stamp, session)) if stamp == found.stamp.text => session,
            cached => {
                let bookmark = cached.as_ref().and_then(|(_, old)| old.bookmark.clone());
                let bookmark = bookmark.unwrap_or_else(|| Bookmark::start(true));
                let fresh = Arc::new(self.read_session(id, &found.locations, bookmark)?);
                cached.map(|(_, old)| old).filter(|old| is_setback(&fresh, &old.summary)).unwrap_or(fresh)
            }
        };
        let mut open = self.open_sessions.lock();
        open.retain(|(_, other)| other.summary.id != id);
        open.push_front((found.stamp.text, session.clone()));
        open.truncate(OPEN_SESSIONS);
        Ok(Some(session))
    }

    /// Reads its files, and holds them against what is stored, which may know more.
    pub(super) fn read_session(&self, id: &str, locations: &[Location], from: Bookmark) -> Result<Session> {
        let mut session = sources::read(id, locations, from);
        let Some(stored) = self.store.summary(id)? else { return Ok(session) };
        let Session { summary: fresh, bookmark, damaged, .. } = &mut session;
        // Files that are rewritten may lose their end on purpose, but not by being deleted and made again.
        let is_back =
            stored.removed || stored.problems.iter().any(|problem| problem.message.starts_with(REPLACED));
        let has_begun_again = (bookmark.is_some() || is_back)
            && stored.started_at.is_some()
            && stored.started_at < fresh.started_at;
        let is_emptied = fresh.subtask_count == 0 && stored.subtask_count > 0;
        let is_back_with_less = is_back && fresh.subtask_count < stored.subtask_count;
        if has_begun_again || is_emptied || is_back_with_less {
            *damaged = true;
            if fresh.problems.iter().all(|problem| problem.message != REPLACED) {
                fresh.problems.insert(0, Problem::new(fresh.path.as_ref(), REPLACED));
            }
        }
        if has_begun_again {
            let earlier = self.store.earlier(stored, fresh.started_at)?;
            session.put_after(earlier);
        }
        Ok(session)
    }

    /// Saves reading it a second time, if it is open.
    pub(super) fn offer(&self, session: Session, stamp: &str) {
        let mut open = self.open_sessions.lock();
        if let Some(entry) = open.iter_mut().find(|(_, open)| open.summary.id == session.summary.id) {
            if !is_setback(&session, &entry.1.summary) {
                entry.1 = Arc::new(session);
            }
            entry.0 = stamp.into();
        }
    }
}

/// Whether damage has left a session with less than was known, and nothing new.
/// Whole files that are shorter are believed: restoring a checkpoint does that.
pub fn is_setback(fresh: &Session, known: &SessionSummary) -> bool {
    let now = &fresh.summary;
    let has_news = (now.updated_at > known.updated_at && !now.approximate)
        || now.subtask_count > known.subtask_count
        || (now.message_count > known.message_count && now.subtask_count == known.subtask_count);
    let extent = |it: &SessionSummary| (it.subtask_count, it.message_count, it.updated_at, it.approximate);
    fresh.damaged && !has_news && extent(now) != extent(known)
}
