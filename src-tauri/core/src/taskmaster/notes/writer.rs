//! Writes a note: lock, read again, journal, splice, rename.

use std::{
    io,
    path::{Path, PathBuf},
};

use serde_json::Value;
use tokio_util::sync::CancellationToken;

use super::{
    description_suffix,
    identity::{namesake, parent_title},
    lock::Lock,
    recovery::{Presence, own_row},
    splice::{Splice, spliced},
    target::{Target, failure, read_exact},
};
use crate::{
    Env, Error, ErrorCode, Result, files,
    model::{Note, NoteOrigin, TaskChoice, Timestamp},
    sources::json,
    store::Store,
    taskmaster::read::{Document, Project, Row, thread},
};

/// How often to start again when a program that takes no lock writes in between.
const ATTEMPTS: usize = 5;

pub struct Writer<'a> {
    pub env: &'a Env,
    pub store: &'a Store,
}

pub struct Appending<'a> {
    pub text: &'a str,
    /// What the person typed, whose length decides whether the description is dated.
    pub prompt: &'a str,
    pub origin: Option<NoteOrigin>,
    /// A caller who has given up will try again, and must not get the note twice.
    pub cancel: CancellationToken,
}

pub struct Appended {
    pub note: Note,
    /// The row as it now stands.
    pub row: Value,
    pub tags: Vec<String>,
    pub task_count: usize,
}

impl Writer<'_> {
    pub fn append(&self, target: &Target, new: Appending) -> Result<Appended> {
        let mut journalled: Option<Appended> = None;
        let written = self.edit(&target.file, |document| {
            if new.cancel.is_cancelled() {
                return Err(Error::new(
                    ErrorCode::Cancelled,
                    "The note was cancelled, and nothing was written.",
                ));
            }
            let tag = target.tag(document, self.env)?;
            let rows = tag.rows_towards(&target.id);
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
            let splice =
                splice(document, row, &note, description_suffix(new.prompt, now, self.env).as_deref())?;
            let row = json::parse(&splice.pieces(document.text, document.span(row.raw)).concat())
                .unwrap_or_default();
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
            journalled = Some(Appended { note, row, tags: document.tag_names(), task_count: rows.len() });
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
        self.edit(&file, |document| {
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

    /// Runs `change` on the file as it is under the lock. It gives the edits, if there are any.
    fn edit(&self, file: &Path, mut change: impl FnMut(&Document) -> Result<Option<Splice>>) -> Result<()> {
        let failed = |action, path: &Path, cause| {
            Error::new(
                ErrorCode::UpdateSubtaskCoreError,
                format!("{} {} is unchanged.", Error::io(action, path, &cause), file.display()),
            )
        };
        // Through a link, another program may lock the file by either name.
        let linked = dunce::canonicalize(file).ok().filter(|_| file.is_symlink());
        let lock = |file: &Path| {
            Lock::take(file, self.env.timeouts.lock)
                .map_err(|cause| failed("take the lock", &Lock::path_for(file), cause))
        };
        let locks =
            [Some(file), linked.as_deref()].into_iter().flatten().map(lock).collect::<Result<Vec<_>>>()?;
        for _ in 0..ATTEMPTS {
            let old = read_exact(file)?;
            let Some(splice) = change(&Document::parse(&old.text).map_err(|cause| failure(file, &cause))?)?
            else {
                return Ok(());
            };
            let is_unchanged =
                || locks.iter().all(Lock::is_fresh) && files::holds(file, &old.pieces()).unwrap_or(false);
            let new = splice.pieces(&old.text, 0..old.text.len());
            let new: Vec<_> =
                [&old.mark[..]].into_iter().chain(new.iter().map(|piece| piece.as_bytes())).collect();
            match files::replace(file, &new, is_unchanged) {
                Err(cause) if cause.kind() == io::ErrorKind::Interrupted => {}
                outcome => return outcome.map_err(|cause| failed("write", file, cause)),
            }
        }
        Err(failure(file, "keeps being changed by another program"))
    }
}

fn splice(document: &Document, row: &Row, note: &Note, suffix: Option<&str>) -> Result<Splice> {
    spliced(document, row, &thread::block(note.timestamp, &note.text), suffix).map_err(|cause| {
        failure(note.file.as_ref(), &format!("can take no note on {}, which {cause}", row.id))
    })
}
