//! Prompts, time, tokens and cost by the day. A subtask counts on the day that it began.

use rusqlite::Connection;

use super::Store;
use crate::{Result, model::*};

/// A subtask's index, start, active seconds, tokens and cost.
pub(super) struct Share(u32, i64, u32, f64, Option<f64>);

impl Share {
    pub fn of(subtask: &SubtaskEntry) -> Option<Self> {
        let Tokens { input, output, cache_read, cache_write } = subtask.tokens;
        let tokens = [input, output, cache_read, cache_write].iter().map(|count| *count as f64).sum();
        let cost = subtask.cost_usd.map(|cost| cost.0);
        Some(Self(subtask.subtask_index, subtask.timestamp?.millis(), subtask.active_seconds, tokens, cost))
    }
}

pub(super) fn save_usage(
    db: &Connection,
    id: &str,
    shares: &[Share],
    subtask_count: u32,
) -> rusqlite::Result<()> {
    let mut save = db.prepare_cached(
        "INSERT INTO usage VALUES (?1, ?2, ?3, ?4, ?5, ?6)
         ON CONFLICT DO UPDATE SET at_millis = ?3, active_seconds = ?4, tokens = ?5, cost_usd = ?6
         WHERE (at_millis, active_seconds, tokens, cost_usd) IS NOT (?3, ?4, ?5, ?6)",
    )?;
    for Share(index, millis, seconds, tokens, cost) in shares {
        save.execute((id, index, millis, seconds, tokens, cost))?;
    }
    db.prepare_cached("DELETE FROM usage WHERE session_id = ? AND subtask_index >= ?")?
        .execute((id, subtask_count))
        .map(drop)
}

impl Store {
    /// What an agent asks of a child session is no prompt of the person's.
    pub fn totals(&self, project: Option<&str>, day: Timestamp) -> Result<Totals> {
        let sql = "
            SELECT count(*) FILTER (WHERE parent_id IS NULL), total(active_seconds), total(tokens), sum(u.cost_usd)
            FROM usage u CROSS JOIN sessions s ON s.id = u.session_id
            WHERE at_millis >= ?1 AND at_millis < ?2 AND (?3 IS NULL OR project = ?3)";
        self.read(|db| {
            db.prepare_cached(sql)?.query_row((day.millis(), day.days_later(1).millis(), project), |row| {
                Ok(Totals {
                    day,
                    prompts: row.get(0)?,
                    active_seconds: row.get::<_, f64>(1)? as u32,
                    tokens: row.get::<_, f64>(2)? as u64,
                    cost_usd: Usd::total([row.get::<_, Option<f64>>(3)?.map(Usd)]),
                })
            })
        })
    }

    pub fn tasks_completed_since(&self, start: Timestamp) -> Result<u32> {
        let sql = "SELECT count(*) FROM tasks WHERE status = 'completed' AND completed_at >= ?";
        self.read(|db| db.prepare_cached(sql)?.query_row([start.to_string()], |row| row.get(0)))
    }
}
