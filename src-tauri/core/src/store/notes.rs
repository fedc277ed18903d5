//! The journal of the notes that were appended to plans.

use rusqlite::Params;

use super::{Store, formats::StoredNote, from_json, rows, scrub::call_for_scrub, to_json};
use crate::{Result, model::*};

/// A note that is still not confirmed after this long was cut off by a crash.
const WRITING_MILLIS: i64 = 15_000;

impl Store {
    /// Returns the note's id.
    pub fn journal_note(&self, note: &Note) -> Result<String> {
        self.write(|db, _| {
            let sql = "INSERT INTO notes VALUES (NULL, ?, ?, 'writing', ?)";
            db.execute(sql, (&note.project, note.timestamp.millis(), to_json(&StoredNote(note.clone()))?))
                .map(|_| db.last_insert_rowid().to_string())
        })
    }

    pub fn confirm_note(&self, id: &str) -> Result<bool> {
        self.execute("UPDATE notes SET state = 'written' WHERE id = ?", [id])
    }

    /// For a note that was restored, perhaps to another task.
    pub fn move_note(&self, note: &Note) -> Result<()> {
        self.write(|db, _| {
            db.execute(
                "UPDATE notes SET note = ? WHERE id = ?",
                (to_json(&StoredNote(note.clone()))?, &note.id),
            )
            .map(drop)
        })
    }

    pub fn dismiss_note(&self, id: &str) -> Result<bool> {
        self.execute("UPDATE notes SET state = 'dismissed' WHERE id = ?", [id])
    }

    /// For a note whose write failed, and whose writer is told so.
    pub fn withdraw_note(&self, id: &str) -> Result<bool> {
        self.execute("DELETE FROM notes WHERE id = ?", [id])
    }

    /// From the journal and from the search.
    pub fn forget_note(&self, note: &Note) -> Result<()> {
        self.write(|db, _| {
            db.execute("DELETE FROM notes WHERE id = ?", [&note.id])?;
            let sql = "DELETE FROM documents WHERE source = 'plan' AND owner = ? AND kind = 'note' AND at_millis = ?";
            db.execute(sql, (&note.project, note.timestamp.millis()))?;
            call_for_scrub(db)
        })
    }

    /// Newest first, without those that are being written.
    pub fn notes(&self, project: Option<&str>, now: Timestamp) -> Result<Vec<Note>> {
        let condition = "(?1 IS NULL OR project = ?1) AND (state != 'writing' OR written_millis < ?2)";
        self.notes_where(condition, (project, now.millis() - WRITING_MILLIS))
    }

    pub fn note(&self, id: &str) -> Result<Option<Note>> {
        Ok(self.notes_where("id = ?", [id])?.pop())
    }

    fn notes_where(&self, condition: &str, params: impl Params) -> Result<Vec<Note>> {
        let sql =
            format!("SELECT id, note, state = 'dismissed' FROM notes WHERE {condition} ORDER BY id DESC");
        self.read(|db| {
            rows(db, &sql, params, |row| {
                Ok(Note {
                    id: row.get::<_, i64>(0)?.to_string(),
                    dismissed: row.get(2)?,
                    ..from_json::<StoredNote>(row, 1)?.0
                })
            })
        })
    }

    /// How many notes count for a project, and the files that they are in.
    pub fn note_files(&self, project: &str, now: Timestamp) -> Result<Vec<(String, u32)>> {
        let sql = "SELECT note ->> 'file', count(*) FROM notes
                   WHERE project = ? AND (state = 'written' OR (state = 'writing' AND written_millis < ?)) GROUP BY 1";
        self.read(|db| {
            rows(db, sql, (project, now.millis() - WRITING_MILLIS), |row| Ok((row.get(0)?, row.get(1)?)))
        })
    }
}
