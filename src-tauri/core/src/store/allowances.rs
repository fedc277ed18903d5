//! What the agents last reported of their subscriptions and contexts.

use rusqlite::Connection;

use super::{Store, rows};
use crate::{Result, model::*};

/// `is_fresh` says that the reading came with a reply. An idle session draws its status line again from old figures,
/// and since use only rises within one window, a lower figure is then left out.
pub(super) fn save(db: &Connection, new: &Allowance, is_fresh: bool) -> rusqlite::Result<()> {
    let sql = "INSERT INTO allowances VALUES (?1, ?2, ?3, ?4, ?5, ?6)
               ON CONFLICT DO UPDATE SET (used_percent, resets_millis, read_millis) = (?4, ?5, ?6)
               WHERE ?6 > read_millis AND (?7 OR coalesce(?5 > resets_millis + 60000 OR (?5 > resets_millis - 60000 AND ?4 >= used_percent), 1))";
    let Allowance { agent, limit, window_minutes, used_percent, resets_at, read_at } = new;
    let values = (
        agent.id(),
        limit,
        window_minutes,
        used_percent,
        resets_at.map(Timestamp::millis),
        read_at.millis(),
        is_fresh,
    );
    db.prepare_cached(sql)?.execute(values).map(drop)
}

impl Store {
    pub fn add_readings(&self, readings: &[StatusReading]) -> Result<()> {
        if readings.is_empty() {
            return Ok(());
        }
        self.write(|db, _| {
            for StatusReading { session_id, allowances, context_window, .. } in readings {
                allowances.iter().try_for_each(|allowance| save(db, allowance, false))?;
                let sql = "INSERT OR REPLACE INTO context_windows SELECT id, ?2 FROM sessions WHERE id = ?1 AND ?2 > 0";
                db.prepare_cached(sql)?.execute((session_id, context_window.map(u64::cast_signed)))?;
            }
            Ok(())
        })
    }

    /// Those that were read within their own window's length, or in the last day.
    pub fn allowances(&self, now: Timestamp) -> Result<Vec<Allowance>> {
        // A window that the agent's later readings no longer have is no limit any more.
        let sql = "SELECT * FROM allowances a WHERE read_millis > ?1 - max(minutes, 1440) * 60000 AND (resets_millis > ?1
                     OR read_millis = (SELECT max(read_millis) FROM allowances WHERE (agent, name) = (a.agent, a.name)))";
        let allowance = |row: &rusqlite::Row| {
            Ok(Allowance {
                agent: row.get::<_, String>(0)?.into(),
                limit: row.get(1)?,
                window_minutes: row.get(2)?,
                used_percent: row.get(3)?,
                resets_at: row.get::<_, Option<i64>>(4)?.and_then(Timestamp::from_millis),
                read_at: Timestamp::from_millis(row.get(5)?).unwrap_or(now),
            })
        };
        self.read(|db| rows(db, sql, [now.millis()], allowance))
    }

    pub fn context_window(&self, id: &str) -> Result<Option<u64>> {
        let sql = "SELECT tokens FROM context_windows WHERE session_id = ?";
        Ok(self.read(|db| rows(db, sql, [id], |row| row.get(0)))?.pop().map(i64::unsigned_abs))
    }
}
