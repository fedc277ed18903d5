//! How tasks are counted, for a list, an agent or a query alike.

use rusqlite::Row;

use crate::model::TaskStats;

/// The columns that [`stats`] reads.
pub(super) const STATS: &str = "
    count(*) FILTER (WHERE status = 'pending' AND NOT removed),
    count(*) FILTER (WHERE status = 'in_progress' AND NOT removed),
    count(*) FILTER (WHERE status = 'completed'),
    count(*) FILTER (WHERE blocked),
    count(*) FILTER (WHERE available),
    count(*) FILTER (WHERE status = 'completed' AND completed_at >= :today)";
/// The condition for a task to be in a total. One that was deleted, or dropped unfinished, is in none.
pub(super) const COUNTS: &str = "(status = 'completed' OR (status != 'deleted' AND NOT removed))";

pub(super) fn stats(row: &Row) -> rusqlite::Result<TaskStats> {
    Ok(TaskStats {
        pending: row.get(0)?,
        in_progress: row.get(1)?,
        completed: row.get(2)?,
        blocked: row.get(3)?,
        available: row.get(4)?,
        completed_today: row.get(5)?,
    })
}
