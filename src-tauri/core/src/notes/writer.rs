//! Writes a note: lock, read again, journal, splice, rename.

use std::{
    collections::HashMap,
    fs, io,
    path::{Path, PathBuf},
};

use serde_json::Value;

use super::{
    description_suffix,
    lock::Lock,
    splice::spliced,
    target::{Target, failure, read_text},
};
use crate::{
    Env, Error, ErrorCode, Result, files,
    model::{Note, NoteOrigin, Timestamp},
    sources::{
        json,
        taskmaster::{Document, Project, Row, thread},
    },
    store::Store,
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
            let rows = target.rows(document)?;
            let row = target.row(&rows)?;
            // A note is known by its stamp, so no two on a row share one.
            let (now, details) = ((self.env.clock)(), row.text("details"));
            let mut stamps = (now.millis()..).map_while(Timestamp::from_millis);
            let timestamp = stamps.find(|stamp| !details.contains(&stamp.to_string())).unwrap_or(now);
            let mut note = Note {
                id: String::new(),
                project: target.project.0.display().to_string(),
                file: target.file.display().to_string(),
                tag: target.tag.clone(),
                subtask_id: target.id.clone(),
                title: row.title(),
                timestamp,
                text: thread::body(new.text),
                origin: new.origin.clone(),
                lost: false,
            };
            let text =
                splice(document, row, &note, description_suffix(new.prompt, now, self.env).as_deref())?;
            let span = document.span(row.raw);
            let row = json::parse(&text[span.start..span.end + text.len() - document.text.len()])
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
            Ok(Some(text))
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

    /// Puts a note back under its first stamp. Returns false if it is there already.
    pub fn restore(&self, note: &Note) -> Result<bool> {
        let file = PathBuf::from(&note.file);
        self.edit(&file, |document| {
            if Presence::of(document).has(note) {
                return Ok(None);
            }
            let target = Target {
                project: Project(note.project.clone().into()),
                file: file.clone(),
                tag: note.tag.clone(),
                id: note.subtask_id.clone(),
            };
            let rows = target.rows(document)?;
            // If it has been given another id, its title finds it.
            let titled: Vec<_> =
                rows.iter().flat_map(Row::with_descendants).filter(|row| row.title() == note.title).collect();
            let row = if let [row] = titled[..] { row } else { target.row(&rows)? };
            splice(document, row, note, None).map(Some)
        })
    }

    /// Runs `change` on the file as it is under the lock. Returns whether it gave a new text.
    fn edit(&self, file: &Path, mut change: impl FnMut(&Document) -> Result<Option<String>>) -> Result<bool> {
        let failed = |action, path: &Path, cause| {
            Error::new(
                ErrorCode::UpdateSubtaskCoreError,
                format!("{} {} is unchanged.", Error::io(action, path, &cause), file.display()),
            )
        };
        // Through a link, another program may lock the file by either name.
        let linked = dunce::canonicalize(file).ok().filter(|_| file.is_symlink());
        let lock = |file: &Path| {
            Lock::take(file, self.env.patience.lock)
                .map_err(|cause| failed("take the lock", &Lock::path_for(file), cause))
        };
        let locks =
            [Some(file), linked.as_deref()].into_iter().flatten().map(lock).collect::<Result<Vec<_>>>()?;
        for _ in 0..ATTEMPTS {
            let old = read_text(file)?;
            let Some(new) = change(&Document::parse(&old).map_err(|cause| failure(file, &cause))?)? else {
                return Ok(false);
            };
            let is_unchanged =
                || locks.iter().all(Lock::is_fresh) && fs::read(file).is_ok_and(|now| now == old.as_bytes());
            match files::replace(file, new.as_bytes(), is_unchanged) {
                Err(cause) if cause.kind() == io::ErrorKind::Interrupted => {}
                outcome => return outcome.map(|()| true).map_err(|cause| failed("write", file, cause)),
            }
        }
        Err(failure(file, "keeps being changed by another program"))
    }
}

fn splice(document: &Document, row: &Row, note: &Note, suffix: Option<&str>) -> Result<String> {
    spliced(document, row, &thread::block(note.timestamp, &note.text), suffix).map_err(|cause| {
        failure(note.file.as_ref(), &format!("can take no note on {}, which {cause}", row.id))
    })
}

/// The notes in a file: for each stamp, the tag, id and text of each note that has it.
struct Presence {
    tags: Vec<String>,
    notes: HashMap<i64, Vec<(String, String, String)>>,
}

impl Presence {
    fn of(document: &Document) -> Self {
        let (tags, mut notes) = (document.tag_names(), HashMap::<_, Vec<_>>::new());
        for tag in tags.iter().filter_map(|name| document.tag(name)) {
            for row in tag.rows().iter().flat_map(Row::with_descendants) {
                for entry in thread::entries(&row.text("details")) {
                    let millis = entry.timestamp.map_or(0, Timestamp::millis);
                    notes.entry(millis).or_default().push((tag.name.clone(), row.id.clone(), entry.text));
                }
            }
        }
        Self { tags, notes }
    }

    /// A note that was edited, or moved with its task, is not lost. A copy in another tag does
    /// not count while its own tag still has that task's id.
    fn has(&self, note: &Note) -> bool {
        self.notes.get(&note.timestamp.millis()).into_iter().flatten().any(|(tag, id, text)| {
            match *tag == note.tag {
                true => *id == note.subtask_id || *text == note.text,
                false => *text == note.text && (!self.tags.contains(&note.tag) || *id != note.subtask_id),
            }
        })
    }
}

/// Marks the notes that their files no longer hold. A file that cannot be read proves nothing.
pub fn lost(mut notes: Vec<Note>) -> Vec<Note> {
    let mut files = HashMap::new();
    for note in &mut notes {
        let presence = files.entry(note.file.clone()).or_insert_with(|| {
            match json::read_text(note.file.as_ref(), &mut Vec::new()) {
                Some(text) => Document::parse(&text).ok().map(|document| Presence::of(&document)),
                None => None,
            }
        });
        note.lost = presence.as_ref().map_or(!Path::new(&note.file).exists(), |presence| !presence.has(note));
    }
    notes
}
