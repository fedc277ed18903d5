//! Tells whether a note is still in its file, and where it belongs if it is not.

use std::{collections::HashMap, path::Path};

use indexmap::IndexSet;

use crate::{
    Error, ErrorCode, Result,
    model::{Note, Timestamp},
    similarity::ranked,
    sources::json,
    taskmaster::{
        edit::{failure, namesake, namesakes, read_exact},
        read::{Document, Row, thread},
    },
    text::one_line,
};

/// How many tasks are offered for a note whose own is not certain.
const CHOICES: usize = 5;

/// The row that a note was written on. Ids are given out again, and a title that is merely alike
/// may be another task's, so only its own title under its own parent's is certain.
pub fn own_row<'r, 'a>(note: &Note, rows: &'r [Row<'a>]) -> Result<&'r Row<'a>> {
    let same_titles = namesakes(rows, &note.title, &note.parent_title);
    if let Some(row) = same_titles.into_iter().find(|row| namesake(rows, row) == note.namesake) {
        return Ok(row);
    }
    let all: Vec<_> = rows.iter().flat_map(Row::with_descendants).collect();
    let Note { id, subtask_id, title, file, .. } = note;
    let with_its_id = all.iter().position(|row| row.id == *subtask_id);
    let alike = ranked(title, all.iter().map(|row| row.title())).into_iter().map(|(at, _)| at);
    let likely: IndexSet<_> =
        with_its_id.into_iter().chain(alike).chain(0..all.len()).take(4 * CHOICES).collect();
    let choices: String = likely
        .iter()
        .take(CHOICES)
        .map(|at| format!("\n  {} {}", all[*at].id, one_line(&all[*at].title(), 80)))
        .collect();
    let advice = format!("Choose its place with `yardlight notes restore {id} --to ID`, such as:{choices}");
    let message =
        format!("The note was on {subtask_id} {title:?}, which is no longer certain in {file}. {advice}");
    Err(Error::new(ErrorCode::SubtaskNotFound, message))
}

/// The notes in a file: for each stamp, the tag, id and text of each note that has it.
pub struct Presence {
    tags: Vec<String>,
    notes: HashMap<i64, Vec<(String, String, String)>>,
}

impl Presence {
    pub fn of(document: &Document) -> Self {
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
    pub fn has(&self, note: &Note) -> bool {
        self.notes.get(&note.timestamp.millis()).into_iter().flatten().any(|(tag, id, text)| {
            match *tag == note.tag {
                true => *id == note.subtask_id || *text == note.text,
                false => *text == note.text && (!self.tags.contains(&note.tag) || *id != note.subtask_id),
            }
        })
    }
}

/// Marks the notes that their files no longer hold: as lost, unless that was dismissed. A file
/// that cannot be read proves nothing.
pub fn lost(mut notes: Vec<Note>) -> Vec<Note> {
    let mut files = HashMap::new();
    for note in &mut notes {
        let presence = files.entry(note.file.clone()).or_insert_with(|| {
            let text = json::read_text(note.file.as_ref(), &mut Vec::new())?;
            Document::parse(&text).ok().map(|document| Presence::of(&document))
        });
        let is_there = presence.as_ref().map(|presence| presence.has(note));
        note.lost = !note.dismissed && !is_there.unwrap_or_else(|| Path::new(&note.file).exists());
        note.dismissed &= is_there != Some(true);
    }
    notes
}

/// Fails where `lost` would say nothing: on a file that cannot be read.
pub fn is_in_its_file(note: &Note) -> Result<bool> {
    let file = Path::new(&note.file);
    if !file.exists() {
        return Ok(false);
    }
    let text = read_exact(file)?.text;
    Ok(Presence::of(&Document::parse(&text).map_err(|cause| failure(file, &cause))?).has(note))
}
