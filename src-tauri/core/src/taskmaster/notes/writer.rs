//! Writes a note: lock, read again, journal, splice, rename.

use std::path::PathBuf;

use serde_json::Value;
use tokio_util::sync::CancellationToken;

use super::{
    description_suffix,
    recovery::{Presence, own_row},
};
use crate::{
    Env, Error, ErrorCode, Result,
    model::{Note, NoteOrigin, PlanStatus, StatusChange, TaskChoice, Timestamp},
    sources::json,
    store::Store,
    taskmaster::{
        edit::{Splice, Target, edit, failure, namesake, parent_title, set_statuses},
        read::{Document, Project, Row, thread},
    },
};

pub struct Writer<'a> {
    pub env: &'a Env,
    pub store: &'a Store,
}

#[derive(Default)]
pub struct Appending<'a> {
    pub text: &'a str,
    /// What the person typed, whose length decides whether the description is dated.
    pub prompt: &'a str,
    pub origin: Option<NoteOrigin>,
    /// A caller who has given up will try again, and must not get the note twice.
    pub cancel: CancellationToken,
    /// The task is done with this note, in the same write. The same note is then refused a second time.
    pub finishes: bool,
}

pub struct Appended {
    pub note: Note,
    /// The row as it now stands.
    pub row: Value,
    pub tags: Vec<String>,
    pub task_count: usize,
    pub changes: Vec<StatusChange>,
}

impl Writer<'_> {
    pub fn append(&self, target: &Target, new: Appending) -> Result<Appended> {
        let mut journalled: Option<Appended> = None;
        let written = edit(self.env, &target.file, &[], |document| {
            if new.cancel.is_cancelled() {
                return Err(Error::new(
                    ErrorCode::Cancelled,
                    "The note was cancelled, and nothing was written.",
                ));
            }
            let tag = target.tag(document, self.env)?;
            let rows = tag.rows_towards(&[&target.id]);
            let row = target.row(tag, &rows)?;
            // A note is known by its stamp, so no two on a row share one.
            let (now, details) = ((self.env.clock)(), row.text("details"));
            let mut stamps = (now.millis()..).map_while(Timestamp::from_millis);
            let timestamp = stamps.find(|stamp| !details.contains(&stamp.to_string())).unwrap_or(now);
            let mut note = Note {
                id: String::new(),
                project: target.project.0.display().to_string(),
                file: target.file.display().to_string(),
                tag: tag.name.clone(),
                subtask_id: target.id.clone(),
                title: row.title(),
                parent_title: parent_title(&rows, row),
                namesake: namesake(&rows, row),
                timestamp,
                text: thread::body(new.text),
                origin: new.origin.clone(),
                lost: false,
                dismissed: false,
            };
            if new.finishes && details.contains(&note.text) && row.text("status") == "done" {
                return Err(Error::new(
                    ErrorCode::Conflict,
                    format!("{} is done, and has this result already.", row.id),
                ));
            }
            let mut splice =
                splice(document, row, &note, description_suffix(new.prompt, now, self.env).as_deref())?;
            let done = Vec::from_iter(new.finishes.then_some(row));
            let row = json::parse(&splice.pieces(document.text, document.span(row.raw)).concat())
                .unwrap_or_default();
            // The status is dated after the note, since a task with its last note's time counts as only noted.
            let done_at = Timestamp::from_millis(timestamp.millis() + 1).unwrap_or(now);
            let changes =
                set_statuses(&mut splice, document, &target.file, &rows, &done, PlanStatus::Done, done_at)?;
            journalled.take().map(|earlier| self.store.withdraw_note(&earlier.note.id)).transpose()?;
            note.id = self.store.journal_note(&note).map_err(|error| {
                failure(
                    &target.file,
                    &format!(
                        "got no note, since the journal cannot be written ({})",
                        error.message.trim_end_matches('.')
                    ),
                )
            })?;
            journalled =
                Some(Appended { note, row, tags: document.tag_names(), task_count: rows.len(), changes });
            Ok(Some(splice))
        });
        // Should either of these fail, the journal is merely unsure for a while, as after a crash.
        if let Some(Appended { note, .. }) = &journalled {
            let _ = if written.is_ok() {
                self.store.confirm_note(&note.id)
            } else {
                self.store.withdraw_note(&note.id)
            };
        }
        written?;
        journalled.ok_or_else(|| Error::new(ErrorCode::Internal, "The note was not journalled."))
    }

    /// Puts a note back under its first stamp, on its own task or on `to`. Returns it as it then
    /// stands, or `None` if it is there already.
    pub fn restore(&self, note: &Note, to: Option<&TaskChoice>) -> Result<Option<Note>> {
        let file = PathBuf::from(&note.file);
        if !file.exists() {
            let message = format!(
                "{} is gone, or has moved. `yardlight notes list --json` still has the note's text.",
                note.file
            );
            return Err(Error::new(ErrorCode::MissingArgument, message));
        }
        let target = Target {
            project: Project(note.project.clone().into()),
            file: file.clone(),
            tag: to.and_then(|to| to.tag.clone()).or(Some(note.tag.clone())),
            id: to.map(|to| to.id.clone()).unwrap_or_default(),
            title: to.and_then(|to| to.title.clone()),
            namesake: None,
        };
        let mut restored = None;
        edit(self.env, &file, &[], |document| {
            restored = None;
            if Presence::of(document).has(note) {
                return Ok(None);
            }
            let tag = target.tag(document, self.env)?;
            let rows = tag.rows();
            let row = if to.is_some() { target.row(tag, &rows)? } else { own_row(note, &rows)? };
            restored = Some(Note {
                tag: tag.name.clone(),
                subtask_id: row.id.clone(),
                title: row.title(),
                parent_title: parent_title(&rows, row),
                namesake: namesake(&rows, row),
                dismissed: false,
                ..note.clone()
            });
            splice(document, row, note, None).map(Some)
        })?;
        Ok(restored)
    }
}

fn splice(document: &Document, row: &Row, note: &Note, suffix: Option<&str>) -> Result<Splice> {
    let refusal =
        |cause| failure(note.file.as_ref(), &format!("can take no note on {}, which {cause}", row.id));
    let (mut splice, block) = (Splice::default(), thread::block(note.timestamp, &note.text));
    match row.member("details").map(|raw| raw.get()) {
        _ if row.members.is_none() => {
            return Err(refusal("is only a line of text, with no details to add to"));
        }
        None | Some("null" | "\"\"") => splice.set(document, row, "details", Some(&block)),
        Some(text) if text.starts_with('"') => splice.extend(document, row, "details", &format!("\n{block}")),
        Some(_) => return Err(refusal("has details that are not text")),
    }
    if let Some(suffix) = suffix {
        splice.extend(document, row, "description", suffix);
    }
    Ok(splice)
}
