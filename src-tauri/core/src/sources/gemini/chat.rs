//! Reads a chat file: a `.jsonl` on from where it was left, and an older `.json` whole.

use serde::{Deserialize, Serialize};

use super::{
    paths::{self, GEMINI},
    reader::Reader,
    tools,
};
use crate::{
    model::*,
    sources::{
        Location, SessionTotals, Sink,
        event_log::{Continuity, EventLog},
        json::{self, Lazy, Members},
    },
};

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Bookmark {
    log: EventLog,
    reader: Reader,
}

pub fn read(location: &Location, bookmark: Option<Bookmark>, out: &mut Sink) -> Option<Bookmark> {
    let mark = match location.place.extension().is_some_and(|ending| ending == "json") {
        true => {
            read_whole(location, out);
            None
        }
        false => Some(read_lines(location, bookmark, out)),
    };
    describe(location, out);
    tools::take_tracked(out, location);
    out.activity = out.dialogue_activity();
    mark
}

fn describe(location: &Location, out: &mut Sink) {
    let (path, about) = (&location.place, &mut out.totals.about);
    (about.agent, about.path, about.parent_id) = (GEMINI, path.display().to_string(), paths::parent_id(path));
    about.project = about.project.take().or_else(|| paths::project(path));
}

fn read_lines(location: &Location, bookmark: Option<Bookmark>, out: &mut Sink) -> Bookmark {
    let mut mark =
        bookmark.unwrap_or_else(|| Bookmark { log: EventLog::of_stored(out), ..Bookmark::default() });
    let Some((lines, standing)) = mark.log.open(&location.place, out) else { return mark };
    match standing {
        Continuity::Rewritten if out.has_kept_erased() => mark.log.step_over_what_is_stored(),
        Continuity::Rewritten => {
            out.restart();
            mark = Bookmark::default();
        }
        Continuity::Continued | Continuity::Replaced => {}
    }
    describe(location, out);
    let reader = &mut mark.reader;
    mark.log.read(&location.place, lines, out, |out, line, is_known| {
        if !is_known {
            reader.take_line(out, line, location);
        }
    });
    if out.has_kept_erased() {
        mark.log.accept_loss(out);
    }
    if mark.reader.was_misled && !out.has_kept_erased() {
        out.restart();
        out.problems.clear();
        return read_lines(location, Some(Bookmark::default()), out);
    }
    if !out.rows.is_unfinished {
        mark.reader.flush(out);
    }
    mark
}

fn read_whole(location: &Location, out: &mut Sink) {
    let (path, mut reader) = (&location.place, Reader::default());
    let messages = json::read_items(path, Some("messages"), &mut out.problems, Some);
    let logged = messages.values.iter().filter_map(|message| message.time("timestamp")).collect();
    let mut erased = out.find_erased(0, path, &logged, messages.complete);
    out.restart();
    describe(location, out);
    out.is_damaged = !messages.complete;
    for message in messages.values {
        out.at = message.time("timestamp");
        out.keep_erased_before(&mut erased, out.at);
        reader.take_message(out, message, location);
    }
    out.keep_last_erased(erased);
    let text = json::read_text(path, &mut Vec::new()).unwrap_or_default();
    out.totals.about.title =
        serde_json::from_str::<Lazy>(&text).ok().and_then(|header| header.string("summary"));
}

/// Some versions left a second file for a resumed session, with nothing in it.
pub fn has_prompt(location: &Location) -> bool {
    // The context before the first prompt is never this long.
    if std::fs::metadata(&location.place).is_ok_and(|file| file.len() > 64 * 1024) {
        return true;
    }
    let mut sink = Sink::new(&location.id, Timestamp::now(), SessionTotals::default(), None);
    read(location, None, &mut sink);
    sink.totals.subtask_count > 0
}
