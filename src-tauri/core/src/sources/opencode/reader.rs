//! Reads what is new in one session. A message that is whole never changes, so only the later ones are fetched.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use super::{
    database::{SessionRow, Tables},
    messages::{self, Context, Progress},
    paths::{App, OPENCODE},
};
use crate::{
    hash::hash_of,
    model::*,
    sources::{Location, Sink, foreign_db},
    text::counted,
    work,
};

/// A read pauses after this much, so that a long session is never in memory whole.
const STRETCH_BYTES: u64 = 4 << 20;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Bookmark {
    /// How many of the first messages are whole and taken, and the hash of their ids.
    settled: (usize, u64),
    /// The last user message held only text that the program had added.
    pub follows_synthetic: bool,
    /// How often the open request has failed.
    pub retries: u32,
    broken_count: u32,
}

pub fn read(location: &Location, bookmark: Option<Bookmark>, out: &mut Sink) -> Bookmark {
    let Location { id, place, .. } = location;
    if bookmark.is_none() && !out.has_undone_subtask() {
        out.restart();
    }
    let mut mark = bookmark.unwrap_or_default();
    let about = &mut out.totals.about;
    (about.agent, about.path) =
        (App::of_database(place).unwrap_or(OPENCODE).agent(), place.display().to_string());
    // A read that is made again takes nothing twice, since the sink remembers how far each message was taken.
    let outcome = foreign_db::try_read(place, |db| {
        let tables = Tables::of(db)?;
        tables.session(id)?.map(|session| take_session(&tables, id, session, &mut mark, out)).transpose()
    });
    work::count_file(out.bytes_read);
    match outcome {
        Ok(Some(is_v2)) => {
            let retried = |it: Activity| match it.sign {
                Sign::Thinks if mark.retries > 0 => Activity { sign: Sign::Retries(mark.retries), ..it },
                _ => it,
            };
            out.activity = out.dialogue_activity().map(|it| Activity { is_in_service: is_v2, ..retried(it) });
        }
        Err(cause) if !foreign_db::is_busy(&cause) => {
            out.problems.push(foreign_db::problem(place, &cause));
            out.is_damaged = true;
        }
        // It is locked, or the session has been deleted since it was listed.
        _ => out.is_postponed = true,
    }
    if mark.broken_count > 0 {
        let messages = counted(mark.broken_count, "message");
        out.problems.push(Problem::new(
            place,
            format!("Some of {messages} in {id} is not valid JSON, and is left out."),
        ));
    }
    mark
}

/// Returns whether it is a session of OpenCode 2.
fn take_session(
    tables: &Tables,
    id: &str,
    session: SessionRow,
    mark: &mut Bookmark,
    out: &mut Sink,
) -> rusqlite::Result<bool> {
    let SessionRow { is_v2, directory, title, parent_id, version, created, reverted_from } = session;
    let about = &mut out.totals.about;
    let is_placeholder =
        |title: &String| ["New session - ", "Child session - "].iter().any(|it| title.starts_with(it));
    (about.project, about.title, about.parent_id) =
        (directory, title.filter(|it| !is_placeholder(it)), parent_id);
    about.note("Agent version", version);

    let ids = tables.message_ids(id, is_v2)?;
    let places: HashMap<_, _> = ids.iter().enumerate().map(|(place, (id, _))| (id.as_str(), place)).collect();
    let hidden_from = reverted_from.and_then(|id| places.get(id.as_str()).copied()).unwrap_or(ids.len());
    let is_shown = |id: &str| places.get(id).is_some_and(|place| *place < hidden_from);
    out.redo(is_shown);
    out.undo_while(|id| !is_shown(id));

    let hash_until =
        |count: usize| ids.get(..count).map(|ids| hash_of(&ids.iter().map(|it| &it.0).collect::<Vec<_>>()));
    let mut settled = if hash_until(mark.settled.0) == Some(mark.settled.1) { mark.settled.0 } else { 0 };
    for (place, (message_id, at)) in ids.iter().enumerate().skip(settled) {
        let mut progress: Progress =
            out.recall(message_id).and_then(|it| serde_json::from_str(&it).ok()).unwrap_or_default();
        // A fork copies the messages before it with their old times. They count where they were made.
        progress.is_whole |= at.is_some() && *at < created;
        if !progress.is_whole {
            let message = tables.message(id, message_id, is_v2)?;
            out.bytes_read += message.bytes;
            let is_broken = message.is_broken;
            let context =
                Context { id: message_id, at: *at, is_v2, next: ids.get(place + 1).map(|(_, at)| *at) };
            messages::take(message, &context, &mut progress, mark, out);
            mark.broken_count += u32::from(is_broken && progress.is_whole);
            out.remember(message_id, serde_json::json!(progress).to_string());
        }
        // A crash leaves a message open for good. Nothing is added to it once the work has gone well past it.
        settled += usize::from(settled == place && (progress.is_whole || ids.len() - place > 32));
        if out.bytes_read >= STRETCH_BYTES && settled == place + 1 && settled < ids.len() {
            out.rows.is_unfinished = true;
            break;
        }
    }
    mark.settled = (settled, hash_until(settled).unwrap_or_default());
    out.undo_while(|id| !is_shown(id));
    Ok(is_v2)
}
