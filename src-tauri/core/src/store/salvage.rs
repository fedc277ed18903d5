//! Saves from a damaged database what the agents' files cannot give back.

use std::path::Path;

use rusqlite::{Connection, Params, config::DbConfig, params_from_iter, types::Value};

use super::{
    connection,
    documents::{Document, Index},
    facts::Touched,
    from_json, revision, rows,
};
use crate::model::Timestamp;

/// What the person made or chose, and which session each place belongs to.
#[rustfmt::skip]
const CHOICES: [&str; 9] = [
    "folders", "locations", "notes", "drafts", "approved_hosts", "preferences", "dismissals", "forgotten_sessions", "forgotten_tasks",
];

/// Each part is saved whole or not at all, and one that is lost costs no other.
pub fn salvage(new: &mut Connection, damaged: &Path, now: Timestamp) {
    let Ok(old) = connection::open_unread(damaged) else { return };
    connection::leave_untouched(&old);
    // Or SQLite reads nothing of a file that is shorter than its header says.
    let _ = old.set_db_config(DbConfig::SQLITE_DBCONFIG_WRITABLE_SCHEMA, true);
    let mut attempt = |part: &dyn Fn(&Copier) -> rusqlite::Result<()>| {
        let _ = new.transaction_with_behavior(rusqlite::TransactionBehavior::Immediate).and_then(|new| {
            part(&Copier { old: &old, new: &new })?;
            new.commit()
        });
    };
    for table in CHOICES {
        // Here each row stands alone, so those before the damage are kept.
        attempt(&|copier| copier.copy(table, "*", "NOT INDEXED", []).or(Ok(())));
    }
    attempt(&|copier| copier.copy("plans", "project, revision, is_hidden", "NOT INDEXED", []));
    for id in readable_texts(&old, "SELECT id FROM sessions NOT INDEXED") {
        attempt(&|copier| copier.session(&id));
    }
    for id in readable_texts(&old, "SELECT id FROM lists NOT INDEXED") {
        attempt(&|copier| copier.list(&id, now));
    }
}

/// Up to the first damage.
fn readable_texts(db: &Connection, sql: &str) -> Vec<String> {
    let Ok(mut statement) = db.prepare(sql) else { return Vec::new() };
    statement
        .query_map([], |row| row.get(0))
        .map(|rows| rows.map_while(Result::ok).collect())
        .unwrap_or_default()
}

struct Copier<'a> {
    old: &'a Connection,
    new: &'a Connection,
}

impl Copier<'_> {
    fn copy(&self, table: &str, columns: &str, rest: &str, params: impl Params) -> rusqlite::Result<()> {
        let mut select = self.old.prepare_cached(&format!("SELECT {columns} FROM {table} {rest}"))?;
        let (names, width) = (select.column_names().collect::<Vec<_>>().join(", "), select.column_count());
        let insert =
            format!("INSERT OR IGNORE INTO {table} ({names}) VALUES ({})", vec!["?"; width].join(", "));
        let mut found = select.query(params)?;
        while let Some(row) = found.next()? {
            let values =
                (0..width).map(|column| row.get(column)).collect::<rusqlite::Result<Vec<Value>>>()?;
            self.new.prepare_cached(&insert)?.execute(params_from_iter(values))?;
        }
        Ok(())
    }

    /// One whose files are still there is read from them instead.
    fn session(&self, id: &str) -> rusqlite::Result<()> {
        let places: Vec<String> =
            rows(self.new, "SELECT place FROM locations WHERE session_id = ?", [id], |row| row.get(0))?;
        if places.iter().any(|place| Path::new(place).exists()) {
            return Ok(());
        }
        self.copy("sessions", "id, revision, stamp, parent_id, prompt_key, summary", "WHERE id = ?", [id])?;
        for table in ["outlines", "filter_texts", "usage", "spawns"] {
            self.copy(table, "*", "WHERE session_id = ?", [id])?;
        }
        let sql = "SELECT summary, outline FROM sessions LEFT JOIN outlines ON session_id = id WHERE id = ?";
        self.new.query_row(sql, [id], |row| {
            from_json::<crate::model::SessionSummary>(row, 0).and(from_json::<crate::model::Outline>(row, 1))
        })?;
        let sql = "SELECT key, at_millis, place, head, body FROM documents JOIN document_texts USING (id)
                   WHERE source = 'session' AND owner = ?";
        let document = |row: &rusqlite::Row| {
            let at = row.get::<_, Option<i64>>(1)?.and_then(Timestamp::from_millis);
            Ok(Document::new(row.get(0)?, "session", at, from_json(row, 2)?, None, row.get(3)?, row.get(4)?))
        };
        let mut index = Index::default();
        for document in rows(self.old, sql, [id], document)? {
            index.save(self.new, "session", id, document)?;
        }
        index.finish(self.new)
    }

    fn list(&self, id: &str, now: Timestamp) -> rusqlite::Result<()> {
        self.copy("lists", "*", "WHERE id = ?", [id])?;
        self.copy("facts", "*", "WHERE list_id = ?", [id])?;
        Touched { lists: [id.into()].into(), ..Touched::default() }.settle(
            self.new,
            revision(self.new)?,
            now,
            false,
        )
    }
}
