//! The latest changes to tasks, numbered, so that a follower can carry on from any of them.

use rusqlite::Connection;

use super::{
    Store,
    formats::{StoredTask, StoredUpdate},
    from_json, rows, to_json,
};
use crate::{Result, model::*};

const KEPT: i64 = 20_000;
const PAGE: i64 = 500;

/// With no task, it tells followers to fetch everything again.
pub(super) fn add(
    db: &Connection,
    event_type: UpdateType,
    task: Option<Task>,
    timestamp: Option<Timestamp>,
) -> rusqlite::Result<()> {
    let list_id = task.as_ref().map(|task| task.list_id.clone());
    let entry = to_json(&StoredUpdate { event_type, task: task.map(StoredTask), timestamp })?;
    db.prepare_cached("INSERT INTO feed (list_id, entry) VALUES (?, ?)")?.execute((list_id, entry))?;
    db.prepare_cached("DELETE FROM feed WHERE sequence <= ?")?
        .execute([db.last_insert_rowid() - KEPT])
        .map(drop)
}

fn end(db: &Connection) -> rusqlite::Result<i64> {
    db.query_row("SELECT coalesce(max(sequence), 0) FROM feed", [], |row| row.get(0))
}

impl Store {
    pub fn feed_end(&self) -> Result<i64> {
        self.read(end)
    }

    /// The next page. `None` if some of what followed `sequence` is no longer kept.
    pub fn feed_after(&self, sequence: i64) -> Result<Option<Vec<TaskUpdate>>> {
        self.read(|db| {
            let sql = "SELECT sequence, entry FROM feed WHERE sequence > ? ORDER BY sequence LIMIT ?";
            let page = rows(db, sql, (sequence, PAGE), |row| {
                let StoredUpdate { event_type, task, timestamp } = from_json(row, 1)?;
                Ok(TaskUpdate {
                    event_type,
                    task: task.map(|stored| stored.0),
                    timestamp,
                    sequence: row.get(0)?,
                })
            })?;
            let end = end(db)?;
            Ok((end - KEPT..=end).contains(&sequence).then_some(page))
        })
    }
}
