//! Taskmaster projects, the journal of notes, unsent drafts and approved hosts.

use rusqlite::Params;

use super::{Store, documents::index_plan, from_json, rows, to_json};
use crate::{Result, model::*, sources::taskmaster::Project};

/// A note that is still not confirmed after this long was cut off by a crash.
const WRITING_MILLIS: i64 = 15_000;

pub struct StoredPlan {
    pub project: Project,
    pub stamp: String,
    pub summary: PlanSummary,
}

impl Store {
    fn execute(&self, sql: &str, params: impl Params) -> Result<bool> {
        self.write(|db, _| db.prepare_cached(sql)?.execute(params).map(|rows| rows > 0))
    }

    fn texts(&self, sql: &str, params: impl Params) -> Result<Vec<String>> {
        self.read(|db| rows(db, sql, params, |row| row.get(0)))
    }

    /// One that was removed comes back only if the person `asked` for it.
    pub fn remember_plan(&self, project: &Project, asked: bool) -> Result<()> {
        let name = project.0.to_string_lossy();
        if self
            .texts("SELECT project FROM plans WHERE project = ? AND NOT (is_hidden AND ?)", (&name, asked))?
            .is_empty()
        {
            self.execute("INSERT OR REPLACE INTO plans (project, revision) VALUES (?, 0)", [&name])?;
        }
        Ok(())
    }

    /// Returns whether it was there.
    pub fn hide_plan(&self, project: &str) -> Result<bool> {
        self.write(|db, _| {
            db.execute("DELETE FROM documents WHERE source = 'plan' AND owner = ?", [project])?;
            let sql = "UPDATE plans SET is_hidden = 1, summary = NULL WHERE project = ? AND NOT is_hidden";
            Ok(db.execute(sql, [project])? > 0)
        })
    }

    /// The latest first.
    pub fn plans(&self) -> Result<Vec<StoredPlan>> {
        let sql = "SELECT project, stamp, summary FROM plans WHERE NOT is_hidden ORDER BY summary ->> 'updatedAt' DESC, project";
        self.read(|db| {
            rows(db, sql, [], |row| {
                let project: String = row.get(0)?;
                let summary =
                    PlanSummary { project: project.clone(), ..from_json(row, 2).unwrap_or_default() };
                Ok(StoredPlan { project: Project(project.into()), stamp: row.get(1)?, summary })
            })
        })
    }

    /// `tags` is all of the plan, if it could be read.
    pub fn save_plan(&self, summary: &PlanSummary, stamp: &str, tags: Option<&[Plan]>) -> Result<()> {
        self.write(|db, revision| {
            let sql =
                "UPDATE plans SET revision = ?, stamp = ?, summary = ? WHERE project = ? AND NOT is_hidden";
            let is_listed = db.execute(sql, (revision, stamp, to_json(summary)?, &summary.project))? > 0;
            tags.filter(|_| is_listed).map_or(Ok(()), |tags| index_plan(db, &summary.project, tags))
        })
    }

    pub fn plans_changed_since(&self, revision: i64) -> Result<Vec<String>> {
        self.texts("SELECT project FROM plans WHERE revision > ?", [revision])
    }

    /// Returns the note's id.
    pub fn journal_note(&self, note: &Note) -> Result<String> {
        self.write(|db, _| {
            let sql = "INSERT INTO notes VALUES (NULL, ?, ?, 'writing', ?)";
            db.execute(sql, (&note.project, note.timestamp.millis(), to_json(note)?))
                .map(|_| db.last_insert_rowid().to_string())
        })
    }

    pub fn confirm_note(&self, id: &str) -> Result<bool> {
        self.execute("UPDATE notes SET state = 'written' WHERE id = ?", [id])
    }

    pub fn dismiss_note(&self, id: &str) -> Result<bool> {
        self.execute("UPDATE notes SET state = 'dismissed' WHERE id = ?", [id])
    }

    /// For a note whose write failed, and whose writer is told so.
    pub fn withdraw_note(&self, id: &str) -> Result<bool> {
        self.execute("DELETE FROM notes WHERE id = ?", [id])
    }

    /// Newest first, without those that are being written or were dismissed.
    pub fn notes(&self, project: Option<&str>, now: Timestamp) -> Result<Vec<Note>> {
        let condition = "(?1 IS NULL OR project = ?1) AND (state = 'written' OR (state = 'writing' AND written_millis < ?2))";
        self.notes_where(condition, (project, now.millis() - WRITING_MILLIS))
    }

    pub fn note(&self, id: &str) -> Result<Option<Note>> {
        Ok(self.notes_where("id = ?", [id])?.pop())
    }

    fn notes_where(&self, condition: &str, params: impl Params) -> Result<Vec<Note>> {
        let sql = format!("SELECT id, note FROM notes WHERE {condition} ORDER BY id DESC");
        self.read(|db| {
            rows(db, &sql, params, |row| {
                Ok(Note { id: row.get::<_, i64>(0)?.to_string(), ..from_json(row, 1)? })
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

    pub fn draft(&self, key: &str) -> Result<Option<String>> {
        Ok(self.texts("SELECT text FROM drafts WHERE key = ?", [key])?.pop())
    }

    /// It raises no revision, since nothing need be fetched again at each key that is pressed.
    pub fn save_draft(&self, key: &str, text: &str) -> Result<()> {
        self.write_quietly(|db| match text.is_empty() {
            true => db.execute("DELETE FROM drafts WHERE key = ?", [key]).map(drop),
            false => db.execute("INSERT OR REPLACE INTO drafts VALUES (?, ?)", [key, text]).map(drop),
        })
    }

    pub fn approved_hosts(&self) -> Result<Vec<String>> {
        self.texts("SELECT origin FROM approved_hosts ORDER BY 1", [])
    }

    pub fn approve_host(&self, origin: &str, approved: bool) -> Result<bool> {
        let sql = if approved {
            "INSERT OR IGNORE INTO approved_hosts VALUES (?)"
        } else {
            "DELETE FROM approved_hosts WHERE origin = ?"
        };
        self.execute(sql, [origin])
    }
}
