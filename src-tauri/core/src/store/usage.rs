//! Prompts, time, tokens and cost by the day. Each prompt and each request counts once, on the day when it was made.

use super::Store;
use crate::{Result, model::*};

impl Store {
    /// What an agent asks of a child session is no prompt of the person's. A child's usage belongs to its parent's project.
    pub fn totals(&self, project: Option<&str>, day: Timestamp) -> Result<Totals> {
        const THAT_DAY: &str = "CROSS JOIN sessions s ON s.number = session
            WHERE at_millis >= ?1 AND at_millis < ?2 AND NOT is_copy
              AND (?3 IS NULL OR ?3 = coalesce((SELECT project FROM sessions WHERE id = s.parent_id), s.project))";
        let sql = format!(
            "SELECT * FROM (SELECT count(*) FILTER (WHERE parent_id IS NULL), total(active_seconds) FROM subtasks {THAT_DAY}),
               (SELECT total(input + output + cache_read + cache_write_5m + cache_write_1h), sum(r.cost_usd) FROM requests r {THAT_DAY})"
        );
        self.read(|db| {
            db.prepare_cached(&sql)?.query_row((day.millis(), day.days_later(1).millis(), project), |row| {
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
