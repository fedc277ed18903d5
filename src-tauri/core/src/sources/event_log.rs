//! Reads a log of timed JSON events on from where it was left, and loses nothing when the file is cut or replaced.

use std::{io, ops::ControlFlow, path::Path};

use serde::{Deserialize, Serialize};

use super::{
    Sink,
    json::Lazy,
    jsonl::{Cursor, Ending, Lines, whole_objects},
};
use crate::{model::*, work};

const REPLACED: &str = "Became shorter or was replaced. What it held before is kept.";
/// A read pauses after this much, so that a long log is never in memory whole.
pub const STRETCH_BYTES: u64 = 4 << 20;
/// A compressed log is unpacked from its start after each pause, so it pauses less often.
const COMPRESSED_STRETCH_BYTES: u64 = 32 << 20;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct EventLog {
    cursor: Cursor,
    /// The times of its first and its latest event.
    span: Option<(Timestamp, Timestamp)>,
    /// The file was replaced by one that lacks some of what is stored. Its events up to this time are stored already.
    known_until: Option<Timestamp>,
    has_lost_events: bool,
}

/// How a file stands to what was read of it.
#[derive(PartialEq)]
pub enum Continuity {
    /// It goes on where it was left.
    Continued,
    /// It was edited, and still has all that is stored. The session is to be read again from its start.
    Rewritten,
    /// It has lost events. What is stored stays, and what is new in the file follows it.
    Replaced,
}

impl EventLog {
    /// For a session that is stored with no cursor, as by another version of its source.
    pub fn of_stored(out: &Sink) -> Self {
        Self { span: out.totals.started_at.zip(out.totals.updated_at), ..Self::default() }
    }

    /// Decides where to go on. After an error, nothing is read and what is stored stays.
    pub fn open(&mut self, path: &Path, out: &mut Sink) -> Option<(Lines, Continuity)> {
        self.try_open(path).map_err(|cause| out.problems.push(Problem::unreadable(path, &cause))).ok()
    }

    fn try_open(&mut self, path: &Path) -> io::Result<(Lines, Continuity)> {
        let mut lines = Lines::open(path)?;
        let is_placed = self.cursor.offset > 0 || self.span.is_none() || self.has_lost_events;
        if is_placed && lines.continues(&self.cursor)? && !lines.was_edited(&self.cursor) {
            return Ok((lines, Continuity::Continued));
        }
        if self.is_covered_by(&mut lines)? {
            return Ok((lines, Continuity::Rewritten));
        }
        self.step_over_what_is_stored();
        self.has_lost_events = true;
        Ok((lines, Continuity::Replaced))
    }

    /// Reads the file from its start, and takes only what is later than all that is stored. That is also
    /// for a file that was rewritten, if a part of the session is in no file any longer.
    pub fn step_over_what_is_stored(&mut self) {
        let known_until = self.span.map(|(_, latest)| latest);
        *self = Self { span: self.span, known_until, ..Self::default() };
    }

    /// Whether the file reaches from the stored start to the stored end.
    fn is_covered_by(&self, lines: &mut Lines) -> io::Result<bool> {
        let Some((first, latest)) = self.span else { return Ok(true) };
        // With no cursor, the end's time need not be that of an event.
        let (is_exact, mut has_start, mut has_end) = (self.cursor.offset > 0, false, false);
        lines.read(&mut Cursor::default(), |line, _| {
            if let Some(at) = serde_json::from_str::<Lazy>(line)?.time("timestamp") {
                (has_start, has_end) =
                    (has_start || at <= first, has_end || at == latest || (at > latest && !is_exact));
            }
            Ok(if has_start && has_end { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
        })?;
        Ok(has_start && has_end)
    }

    /// Hands over each event, and whether it is stored already. The sink's time is set to the event's.
    pub fn read(
        &mut self,
        path: &Path,
        mut lines: Lines,
        out: &mut Sink,
        mut take: impl FnMut(&mut Sink, &Lazy, bool),
    ) {
        let Self { cursor, span, known_until, has_lost_events } = self;
        let stretch = if lines.is_compressed { COMPRESSED_STRETCH_BYTES } else { STRETCH_BYTES };
        let start = cursor.offset;
        let mut take = |event: &Lazy| {
            out.at = event.time("timestamp");
            let is_known = known_until.is_some() && out.at <= *known_until;
            // The file has been put back as it was.
            *has_lost_events &= out.at.is_none() || out.at != *known_until;
            known_until.take_if(|_| !is_known);
            *span =
                out.at.map(|at| span.map_or((at, at), |(first, latest)| (first, latest.max(at)))).or(*span);
            take(out, event, is_known);
        };
        let ending = lines.read(cursor, |line, offset| {
            match serde_json::from_str(line) {
                Ok(event) => take(&event),
                // A writer that was cut off leaves half a line, and the next goes on in the same one.
                Err(error) if !error.is_eof() => {
                    let whole = whole_objects(line)
                        .pop()
                        .filter(|last| line.ends_with(last) && last.len() < line.len());
                    let last = whole.and_then(|last| serde_json::from_str::<Lazy>(last).ok());
                    last.filter(|last| last.time("timestamp").is_some()).iter().for_each(&mut take);
                    return Err(error);
                }
                Err(error) => return Err(error),
            }
            Ok(if offset - start + line.len() as u64 >= stretch {
                ControlFlow::Break(())
            } else {
                ControlFlow::Continue(())
            })
        });
        report_ending(path, &lines, cursor, &ending, *has_lost_events, out);
        out.is_damaged |= !matches!(ending, Ok(Ending::Whole | Ending::Paused)) || cursor.problem().is_some();
    }

    /// The agent replaced the file on purpose, so that is no problem.
    pub fn accept_loss(&mut self, out: &mut Sink) {
        self.has_lost_events = false;
        out.problems.retain(|problem| problem.message != REPLACED);
    }
}

/// Tells the sink how much of a log was read, what is wrong with it, and whether there is more.
pub fn report_ending(
    path: &Path,
    lines: &Lines,
    cursor: &Cursor,
    ending: &io::Result<Ending>,
    was_replaced: bool,
    out: &mut Sink,
) {
    work::count_file(lines.bytes_read);
    out.bytes_read += lines.bytes_read;
    let notes = [
        was_replaced.then(|| REPLACED.into()),
        cursor.problem(),
        matches!(ending, Ok(Ending::Cut))
            .then(|| "The last line is cut short, or still being written.".into()),
    ];
    out.problems.extend(notes.into_iter().flatten().map(|note| Problem::new(path, note)));
    out.problems.extend(ending.as_ref().err().map(|cause| Problem::unreadable(path, cause)));
    out.rows.is_unfinished = matches!(ending, Ok(Ending::Paused));
}
