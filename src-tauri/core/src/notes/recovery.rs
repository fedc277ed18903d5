//! Tells whether a note is still in its file, and where it belongs if it is not.

use std::{collections::HashMap, path::Path};

use super::target::{failure, read_text};
use crate::{
    Error, ErrorCode, Result,
    model::{Note, Timestamp},
    sources::{
        json,
        taskmaster::{Document, Row, thread},
    },
};

pub fn parent_title(rows: &[Row], row: &Row) -> Option<String> {
    let (parent, _) = row.id.rsplit_once('.')?;
    rows.iter().flat_map(Row::with_descendants).find(|other| other.id == parent).map(Row::title)
}

/// The row that a note was written on. Its id or its title may have changed since, but if both
/// could have, a guess might put the note on another's task.
pub fn own_row<'r, 'a>(note: &Note, rows: &'r [Row<'a>]) -> Result<&'r Row<'a>> {
    let words = |title: &str| title.to_lowercase().split_whitespace().map(String::from).collect::<Vec<_>>();
    let old_words = words(&note.title);
    let is_reworded = |row: &Row| {
        words(&row.title()).iter().filter(|word| old_words.contains(word)).count() * 2 > old_words.len()
    };
    let tests: [&dyn Fn(&Row) -> bool; 3] = [
        &|row| row.id == note.subtask_id && row.title() == note.title,
        &|row| row.title() == note.title && parent_title(rows, row) == note.parent_title,
        &|row| row.id == note.subtask_id && is_reworded(row),
    ];
    let only = |test: &&dyn Fn(&Row) -> bool| match rows
        .iter()
        .flat_map(Row::with_descendants)
        .filter(|row| test(row))
        .collect::<Vec<_>>()[..]
    {
        [row] => Some(row),
        _ => None,
    };
    tests.iter().find_map(only).ok_or_else(|| {
        let Note { id, subtask_id, title, file, .. } = note;
        let advice = format!("Choose its place with `yardlight notes restore {id} --to ID`");
        Error::new(
            ErrorCode::SubtaskNotFound,
            format!("The note was on {subtask_id} {title:?}, which is no longer in {file}. {advice}."),
        )
    })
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

/// Marks the notes that their files no longer hold. A file that cannot be read proves nothing.
pub fn lost(mut notes: Vec<Note>) -> Vec<Note> {
    let mut files = HashMap::new();
    for note in notes.iter_mut().filter(|note| !note.dismissed) {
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

/// Fails where `lost` would say nothing: on a file that cannot be read.
pub fn is_in_its_file(note: &Note) -> Result<bool> {
    let file = Path::new(&note.file);
    if !file.exists() {
        return Ok(false);
    }
    let text = read_text(file)?;
    Ok(Presence::of(&Document::parse(&text).map_err(|cause| failure(file, &cause))?).has(note))
}
