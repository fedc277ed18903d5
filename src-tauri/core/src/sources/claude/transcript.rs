//! Reads a transcript, on from a bookmark where there is one.

use std::{io, ops::ControlFlow, path::Path};

use serde_json::Value;

use super::{
    paths,
    reader::{Bookmark, Reader},
    record::Record,
    surroundings::Surroundings,
};
use crate::{
    model::*,
    sources::{
        Location, SessionTotals, Sink, Stamp,
        event_log::{STRETCH_BYTES, report_ending},
        json::{self, Members},
        jsonl::{Cursor, Lines},
    },
};

pub fn read(location: &Location, bookmark: Option<Bookmark>, out: &mut Sink) -> Option<Bookmark> {
    let (path, parent_id) = (&location.place, paths::parent_id(&location.place));
    let meta = location
        .files
        .get(1)
        .filter(|_| parent_id.is_some())
        .map(|file| json::read_value(file, &mut out.problems))
        .unwrap_or_default();
    let (mut lines, mark) = match open(path, bookmark.clone(), out) {
        Ok(opened) => opened,
        Err(cause) => {
            out.problems.push(Problem::unreadable(path, &cause));
            describe(out, path, parent_id);
            return bookmark;
        }
    };
    let mut reader = Reader {
        lead_id: parent_id.clone().unwrap_or(out.id.into()),
        is_subagent: parent_id.is_some() || out.id.starts_with("agent-"),
        actor: meta.string("name").or(meta.string("agentType")),
        outputs: paths::tool_results(path),
        written_millis: Stamp::of_file(path).modified_millis,
        mark,
        out,
    };
    if let Some(folder) = &reader.outputs {
        reader.mark.conversation.outputs.take_late(reader.out, folder);
    }
    let (mut cursor, start) = (reader.mark.cursor.clone(), reader.mark.cursor.offset);
    let ending = lines.read(&mut cursor, |line, offset| {
        Record::each_in(line, |record| reader.take(record, offset))?;
        let is_enough = offset - start + line.len() as u64 + reader.out.bytes_read >= STRETCH_BYTES;
        Ok(if is_enough { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
    });
    if let Some(folder) = &reader.outputs {
        reader.mark.conversation.outputs.await_in(folder, reader.out);
    }
    let mark = Bookmark { cursor, ..reader.mark };
    report_ending(path, &lines, &mark.cursor, &ending, mark.was_replaced, out);
    out.is_damaged = ending.is_err();
    describe(out, path, parent_id);
    add_surroundings(out, &mark.surroundings, &meta);
    let editor = (mark.surroundings.get("entrypoint") == Some("claude-vscode")).then(|| "VS Code".into());
    let activity = mark
        .conversation
        .activity(out)
        .filter(|it| meta["finished"] != true || matches!(it.sign, Sign::Done(_)));
    let name = meta.string("name").or(mark.surroundings.get("agentName").map(String::from));
    out.activity = activity.map(|activity| Activity { editor, name, ..activity });
    Some(mark)
}

/// Decides where to go on. A file that was not merely added to is read again, if it still has all
/// that is stored. Otherwise what is stored stays, and only what is new in the file follows it: Claude
/// Code deletes old transcripts, and a session that is still open then begins its file anew.
fn open(path: &Path, bookmark: Option<Bookmark>, out: &mut Sink) -> io::Result<(Lines, Bookmark)> {
    let mut lines = Lines::open(path)?;
    if let Some(mark) = &bookmark
        && lines.continues(&mark.cursor)?
        && !lines.was_edited(&mark.cursor)
    {
        return Ok((lines, mark.clone()));
    }
    let until = out.totals.updated_at;
    let has_gap = bookmark.as_ref().is_some_and(|mark| mark.was_replaced && until > mark.known_until);
    if out.totals.subtask_count == 0 || (!has_gap && covers(&mut lines, &out.totals, bookmark.is_some())?) {
        out.restart();
        return Ok((lines, Bookmark::default()));
    }
    let mut mark = bookmark.unwrap_or_default();
    mark.conversation.has_prompt = true;
    Ok((lines, Bookmark { cursor: Cursor::default(), was_replaced: true, known_until: until, ..mark }))
}

/// Whether the file's conversation reaches from the stored one's start to its end, and is no shorter.
/// `is_end_exact` says that this version of the reader took the end's time from a record.
fn covers(lines: &mut Lines, stored: &SessionTotals, is_end_exact: bool) -> io::Result<bool> {
    let (from, until) = (stored.started_at, stored.updated_at);
    let (mut has_start, mut has_end, mut missing) = (false, false, stored.about.message_count);
    lines.read(&mut Cursor::default(), |line, _| {
        Record::each_in(line, |record| {
            if is_conversation(record) {
                let at = record.time("timestamp");
                has_start |= from.is_none() || (at.is_some() && at <= from);
                has_end |= at == until || (at > until && !is_end_exact);
                missing = missing.saturating_sub(1);
            }
        })?;
        Ok(if has_start && has_end && missing == 0 {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        })
    })?;
    Ok(has_start && has_end && missing == 0)
}

fn is_conversation(record: &Record) -> bool {
    matches!(record.text("type").as_deref(), Some("user" | "assistant" | "attachment"))
}

/// The time of its conversation's first record, as it is written. `None` if it has no such record.
pub fn beginning(path: &Path) -> Option<String> {
    let mut time = None;
    let _ = Lines::open(path).ok()?.read(&mut Cursor::default(), |line, _| {
        let record = Record::parse(line)?;
        time = is_conversation(&record).then(|| record.string("timestamp").unwrap_or_default());
        Ok(if time.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
    });
    time
}

fn describe(out: &mut Sink, path: &Path, parent_id: Option<String>) {
    let about = &mut out.totals.about;
    (about.agent, about.path, about.parent_id) = (paths::CLAUDE, path.display().to_string(), parent_id);
}

/// What the file no longer says stays as it was.
fn add_surroundings(out: &mut Sink, surroundings: &Surroundings, meta: &Value) {
    let title = meta.string("description").or_else(|| surroundings.title(out));
    let (about, mut environment) = (&mut out.totals.about, surroundings.environment());
    about.repository =
        about.repository.take().or_else(|| about.project.as_deref().and_then(paths::repository_of_worktree));
    about.title = title.or(about.title.take());
    about.branch = surroundings.get("gitBranch").map(String::from).or(about.branch.take());
    environment.facts.extend(meta.text("agentType").map(|kind| Field::new("Subagent type", kind)));
    if !environment.models.is_empty() || about.environment.models.is_empty() {
        about.environment = environment;
    }
}

/// Whether one of a file's first lines is a record of Claude Code's.
pub fn is_transcript(path: &Path) -> bool {
    let (mut is_one, mut tries) = (false, 0..100);
    let Ok(mut lines) = Lines::open(path) else { return false };
    let _ = lines.read(&mut Cursor::default(), |line, _| {
        is_one = Record::parse(line).is_ok_and(|record| {
            record.text("sessionId").and(record.text("type")).is_some()
                || (record.is("type", "user") && !record.content().is_null())
        });
        Ok(if is_one || tries.next().is_none() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
    });
    is_one
}
