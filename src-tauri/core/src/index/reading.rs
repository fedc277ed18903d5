//! Has a source read one session, and decides what that means for what is stored.

use std::{path::Path, thread, time::Duration};

use super::{Index, awaited, found::Found};
use crate::{
    Error, ErrorCode, Result,
    hash::hash_of,
    model::*,
    repository,
    sources::{Location, Reading, SessionTotals, Sink, Source, Stamp, Stored},
    store::{Context, News, Prepared, Update},
    text::project_path,
};

const CAME_BACK_WITH_LESS: &str = "Became shorter or was replaced.";
/// Some agents rewrite their files in place. One that is broken this soon after a write is given time to be whole.
const SETTLING_MILLIS: i64 = 1000;

/// What came of looking at one session.
pub(super) enum ReadOutcome {
    Update {
        update: Update,
        bytes_read: u64,
        is_unfinished: bool,
    },
    /// It was caught in the middle of a write, and is to be looked at again.
    Changing(String),
    /// Another process has stored it already.
    Stored,
}

impl Index {
    pub(super) fn look_at(&self, found: Found) -> Result<ReadOutcome> {
        let Found { id, locations, stamp, before, unreadable, .. } = found;
        let look = |news, stamp, bytes_read, is_unfinished| ReadOutcome::Update {
            update: Update { id: id.clone(), before: before.clone(), stamp, news },
            bytes_read,
            is_unfinished,
        };
        let Some(source) = locations.first().and_then(|first| self.env.sources.of(&first.source)) else {
            let news = if stamp.text.is_empty() { News::Removed } else { News::Kept(unreadable) };
            return Ok(look(news, stamp.text, 0, false));
        };
        if self.store.stamp(&id)?.as_ref() == Some(&stamp.text) {
            return Ok(ReadOutcome::Stored);
        }
        let stored = before.as_ref().map(|_| self.store.summary(&id)).transpose()?.flatten();
        let (mut reading, cursor) = self.read(source, &id, &locations, stored.as_ref())?;
        if reading.is_postponed {
            return Ok(ReadOutcome::Changing(id));
        }
        let agent = source.agents().iter().find(|info| info.id == reading.totals.about.agent);
        let noun = agent.map_or("Session", |info| info.session_noun);
        let mut summary = reading.totals.summary(&id, noun, reading.problems.clone());
        let told = reading.totals.about.repository.as_deref();
        summary.repository = (summary.project.as_deref().into_iter().chain(told))
            .find_map(|folder| repository::of_folder(folder, self.env.home().as_deref()))
            .or(told.map(|folder| project_path(folder.into())));
        let (bytes_read, is_unfinished) = (reading.bytes_read, reading.rows.is_unfinished);

        if let Some(stored) = stored.as_ref().filter(|_| reading.rows.restart_at.is_some() && !is_unfinished)
        {
            let has_new_problem = summary
                .problems
                .iter()
                .any(|new| stored.problems.iter().all(|old| !old.message.starts_with(&new.message)));
            if cursor.is_none() && has_new_problem && self.is_being_written(&locations, &stamp) {
                return Ok(ReadOutcome::Changing(id));
            }
            if let Some(problems) = problems_if_shrunk(&summary, reading.is_damaged, stored) {
                return Ok(look(News::Kept(problems), stamp.text, bytes_read, false));
            }
        }
        if self.is_passing {
            reading.rows.facts.clear();
        }
        // A paused read gets a unique stamp, so that it still counts as changed and only one process continues it.
        let stamp = match is_unfinished {
            true => format!("unfinished {:x}", hash_of(&cursor)),
            false => {
                awaited::without_suffix(&stamp.text).to_owned() + &awaited::suffix(&reading.rows.awaited)
            }
        };
        let is_given_again = stored.is_some() && reading.rows.restart_at.is_some();
        let context = Context {
            mentions: self.place_mentions(&reading.rows.blocks, &summary),
            summary,
            agent,
            cursor: cursor.map(|cursor| (source.version(), cursor)),
            born_millis: locations.iter().map(Location::born_millis).min().unwrap_or(0),
            hashes: if is_given_again { self.store.block_hashes(&id, 0)? } else { Default::default() },
            masker: self.store.masker()?,
        };
        let failed =
            |cause| Error::new(ErrorCode::Internal, format!("Cannot store the session {id}: {cause}."));
        Ok(look(
            News::Read(Box::new(Prepared::of(reading, context).map_err(failed)?)),
            stamp,
            bytes_read,
            is_unfinished,
        ))
    }

    /// With the source's new cursor.
    fn read(
        &self,
        source: &dyn Source,
        id: &str,
        locations: &[Location],
        stored: Option<&SessionSummary>,
    ) -> Result<(Reading, Option<serde_json::Value>)> {
        let (totals, cursor) =
            stored.map(|_| self.store.last_reading(id, source.version())).transpose()?.unwrap_or_default();
        let rows = self.store.stored_rows(id);
        let mut sink = Sink::new(id, (self.env.clock)(), totals, stored.map(|_| &rows as &dyn Stored));
        sink.was_gone = stored.is_some_and(was_gone);
        let cursor = source.read(locations, cursor, &mut sink);
        let mut reading = sink.finish();
        // A folder is deleted a file at a time, and the one that says where the session ran may go first.
        let about = &mut reading.totals.about;
        about.project = about.project.take().or_else(|| stored?.project.clone());
        rows.into_result().map(|()| (reading, cursor))
    }

    /// Waits a moment, if the files were written just now, to see whether they change again.
    fn is_being_written(&self, locations: &[Location], stamp: &Stamp) -> bool {
        let age = (self.env.clock)().millis() - stamp.modified_millis;
        let pauses = if (0..SETTLING_MILLIS).contains(&age) { (SETTLING_MILLIS - age) / 25 + 1 } else { 0 };
        (0..pauses).any(|_| {
            thread::sleep(Duration::from_millis(25));
            Stamp::joined(locations.iter().map(Location::stamp)).modified_millis != stamp.modified_millis
        })
    }

    /// The first prompt at a location, by which a folder that was moved is told from another of its name.
    pub(super) fn opening(&self, location: &Location) -> (String, Option<Timestamp>) {
        let mut sink = Sink::new(&location.id, (self.env.clock)(), SessionTotals::default(), None);
        if let Some(source) = self.env.sources.of(&location.source) {
            source.read(std::slice::from_ref(location), None, &mut sink);
        }
        (sink.totals.prompt_key, sink.totals.started_at)
    }
}

fn was_gone(stored: &SessionSummary) -> bool {
    stored.removed || stored.problems.iter().any(|problem| problem.message.starts_with(CAME_BACK_WITH_LESS))
}

/// The problems to show, if a read has left a session with less than is stored and nothing new.
fn problems_if_shrunk(
    fresh: &SessionSummary,
    is_damaged: bool,
    stored: &SessionSummary,
) -> Option<Vec<Problem>> {
    let is_older_copy = fresh.updated_at < stored.updated_at
        && fresh.message_count < stored.message_count
        && fresh.path != stored.path;
    // It has only been touched, as by opening it in another editor.
    if is_older_copy && Path::new(&stored.path).exists() {
        return Some(stored.problems.clone());
    }
    let is_stub = is_older_copy
        || (fresh.subtask_count < stored.subtask_count && (fresh.subtask_count == 0 || was_gone(stored)));
    let has_news = (fresh.updated_at > stored.updated_at && !fresh.approximate)
        || fresh.subtask_count > stored.subtask_count
        || (fresh.message_count > stored.message_count && fresh.subtask_count == stored.subtask_count);
    let extent = |it: &SessionSummary| (it.subtask_count, it.message_count, it.updated_at, it.approximate);
    if !(is_stub || (is_damaged && !has_news && extent(fresh) != extent(stored))) {
        return None;
    }
    let mut problems = fresh.problems.clone();
    if is_stub && (problems.is_empty() || was_gone(stored)) {
        problems.insert(0, Problem::new(fresh.path.as_ref(), CAME_BACK_WITH_LESS));
    }
    problems
        .iter_mut()
        .take(1)
        .for_each(|problem| problem.message += " The subtasks are shown as they were before.");
    Some(problems)
}
