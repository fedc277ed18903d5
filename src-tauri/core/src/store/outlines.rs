//! Reads a session's subtasks, files and checklist.

use rusqlite::{Connection, Row};

use super::{
    Store,
    formats::{StoredFileUse, StoredSubtask},
    packed::{from_json, unpack},
    revision, rows,
    spending::{SUMS, spend},
};
use crate::{Result, model::*, sources::SessionTotals};

/// The number of the session whose id is `?1`.
pub(super) const SESSION: &str = "(SELECT number FROM sessions WHERE id = ?1)";

/// Each as a whole [`StoredFileUse`].
pub(super) const FILE_USES: &str = "SELECT json_set(file_use, '$.path', path) FROM file_uses";

pub(super) fn totals_of(db: &Connection, id: &str) -> rusqlite::Result<SessionTotals> {
    let sql = format!("SELECT totals FROM readings WHERE session = {SESSION}");
    Ok(rows(db, &sql, [id], |row| from_json(row, 0))?.pop().unwrap_or_default())
}

/// The last subtask that had begun by a time, or else the first.
pub(super) fn subtask_at(db: &Connection, id: &str, time: Option<Timestamp>) -> rusqlite::Result<u32> {
    let sql = format!(
        "SELECT number FROM subtasks WHERE session = {SESSION} AND +at_millis <= ?2 ORDER BY number DESC LIMIT 1"
    );
    Ok(rows(db, &sql, (id, time.map(Timestamp::millis)), |row| row.get(0))?.pop().unwrap_or(0))
}

fn subtask(row: &Row) -> rusqlite::Result<SubtaskEntry> {
    let tokens = |column| row.get::<_, i64>(column).map(i64::unsigned_abs);
    Ok(SubtaskEntry {
        prompt: unpack(row, 1)?,
        copied: row.get(2)?,
        spend: spend(row, 8)?,
        cost_usd: Usd::total([row.get::<_, Option<f64>>(3)?.map(Usd)]),
        tokens: Tokens {
            input: tokens(4)?,
            output: tokens(5)?,
            cache_read: tokens(6)?,
            cache_write: tokens(7)?,
        },
        ..from_json::<StoredSubtask>(row, 0)?.0
    })
}

impl Store {
    /// With only the subtasks and files that changed after the revision `since`. The page's offset is the index of a
    /// subtask, and only the first page has the files. Returns the revision that it stands at.
    pub fn outline(&self, id: &str, since: i64, page: Paging) -> Result<(Outline, i64)> {
        let (first, limit) = (page.offset.unwrap_or(0), page.limit.unwrap_or(u32::MAX));
        self.read(|db| {
            let SessionTotals { about, mut tools, checklist, .. } = totals_of(db, id)?;
            tools.sort_by_key(|tool| std::cmp::Reverse(tool.calls));
            let subtasks = format!(
                "SELECT entry, prompt, is_copy, cost_usd, input, output, cache_read, cache_write,
                   (SELECT {SUMS} FROM spending WHERE session = subtasks.session AND subtask = subtasks.number)
                 FROM subtasks LEFT JOIN prompts USING (session, number) WHERE session = {SESSION} AND revision > ?2
                   AND number >= ?3 ORDER BY number LIMIT ?4"
            );
            let files = format!("{FILE_USES} WHERE session = {SESSION} AND revision > ?2 AND ?3 = 0 ORDER BY path");
            let items = format!("SELECT item FROM checklist_items WHERE session = {SESSION} ORDER BY number");
            let steps = format!("SELECT step FROM checklist_steps WHERE session = {SESSION} ORDER BY number");
            let outline = Outline {
                subtasks: rows(db, &subtasks, (id, since, first, limit), subtask)?,
                tools,
                files: rows(db, &files, (id, since, first), |row| Ok(from_json::<StoredFileUse>(row, 0)?.0))?,
                environment: about.environment,
                checklist: Checklist {
                    items: checklist.whole.map_or_else(|| rows(db, &items, [id], |row| from_json(row, 0)), Ok)?,
                    history: rows(db, &steps, [id], |row| from_json(row, 0))?,
                },
            };
            Ok((outline, revision(db)?))
        })
    }

    pub fn subtask_at(&self, id: &str, time: Option<Timestamp>) -> Result<u32> {
        self.read(|db| subtask_at(db, id, time))
    }
}
