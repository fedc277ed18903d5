//! Keeps the sums of requests, from which every amount that was spent is read.

use std::{
    collections::{HashMap, HashSet},
    ops::Range,
};

use rusqlite::{Connection, Row};

use super::{Store, from_json, reviews::FAMILY, rows};
use crate::{
    Result,
    model::*,
    usage::{Spender, Sum, UsageBucket},
};

const QUARTER_MILLIS: i64 = 15 * 60 * 1000;

/// Of some rows of `spending`, as [`spend`] reads it.
pub(super) const SUMS: &str = "json_array(sum(logged_usd), sum(estimate_usd), coalesce(sum(unpriced), 0))";

pub(super) fn spend(row: &Row, column: usize) -> rusqlite::Result<Spend> {
    from_json(row, column).map(|(logged, estimated, unpriced)| Spend::new(logged, estimated, unpriced))
}

/// The rows of `spending` for some requests. A cost that was logged for a whole session is left out, since its requests are estimated.
/// An agent logs a cost of 0 where it knows no price.
fn shares_of(condition: &str) -> String {
    let logged = "iif(r.cost_usd > 0 AND r.cost_usd < 1e9, r.cost_usd)";
    format!(
        "SELECT coalesce(r.at_millis, (SELECT at_millis FROM subtasks WHERE session = r.session AND number = subtask), 0) / {QUARTER_MILLIS} * {QUARTER_MILLIS},
           session, subtask, coalesce(model, ''), count(*), sum(input), sum(output), sum(cache_read), sum(cache_write_5m + cache_write_1h),
           sum({logged}), sum(estimate_usd), count(*) FILTER (WHERE coalesce({logged}, estimate_usd) IS NULL), sum(is_placeholder)
         FROM requests r WHERE {condition} AND NOT is_copy AND subtask != {}
           AND ({logged} NOT NULL OR input + output + cache_read + cache_write_5m + cache_write_1h > 0)
         GROUP BY 1, 2, 3, 4",
        Request::WHOLE_SESSION
    )
}

pub(super) fn add_up(db: &Connection, session: i64, subtask: u32) -> rusqlite::Result<()> {
    db.prepare_cached("DELETE FROM spending WHERE session = ? AND subtask = ?")?
        .execute((session, subtask))?;
    let sql = format!("INSERT INTO spending {}", shares_of("session = ? AND subtask = ?"));
    db.prepare_cached(&sql)?.execute((session, subtask)).map(drop)
}

pub(super) fn add_all_up(db: &Connection) -> rusqlite::Result<()> {
    db.execute_batch(&format!("DELETE FROM spending; INSERT INTO spending {}", shares_of("1")))
}

/// What a session and its subagents spent, from the prompt in which it began on a task until the one in which it began on another.
pub(super) fn on_task(db: &Connection, link: &TaskLink) -> rusqlite::Result<Spend> {
    let sql = format!(
        "WITH own AS (SELECT number FROM sessions WHERE id = ?1),
         next AS (SELECT coalesce(min(first), 1 << 40) AS subtask FROM (
           SELECT min(b.subtask) AS first FROM task_mentions m JOIN blocks b USING (session, position, number)
           WHERE m.session IN own AND m.task_id NOT LIKE ?3 || '.%' GROUP BY m.main, m.tag, m.task_id) WHERE first > ?2),
         began AS (SELECT number, at_millis FROM subtasks WHERE session IN own)
         SELECT json_array(sum(logged_usd * share), sum(estimate_usd * share), coalesce(sum(unpriced), 0)) FROM (
           SELECT *, iif(prompt = ?2, ?4, ?5) AS share FROM (
             SELECT *, iif(session IN own, subtask, (
               SELECT coalesce(max(number), 0) FROM began WHERE at_millis <= (SELECT at_millis FROM subtasks t WHERE t.session = spending.session AND t.number = subtask)
             )) AS prompt FROM spending WHERE session IN ({FAMILY}))
           WHERE prompt BETWEEN ?2 AND (SELECT subtask - 1 FROM next)) WHERE share > 0"
    );
    let (first, later) = shares(db, link)?;
    db.prepare_cached(&sql)?
        .query_row((&link.session_id, link.subtask_index, &link.task_id, first, later), |row| spend(row, 0))
}

/// A task's share of the prompt in which it was begun, and of those that follow. The tasks that were begun in
/// one prompt have equal shares of it, and the last of them have the rest. A task has the shares of its subtasks.
fn shares(db: &Connection, link: &TaskLink) -> rusqlite::Result<(f64, f64)> {
    let sql = "SELECT task_id, max(position) FILTER (WHERE subtask = ?2) FROM task_mentions JOIN blocks USING (session, position, number)
               WHERE session = (SELECT number FROM sessions WHERE id = ?1) GROUP BY main, tag, task_id HAVING min(subtask) = ?2";
    let begun: Vec<(String, u32)> =
        rows(db, sql, (&link.session_id, link.subtask_index), |row| row.try_into())?;
    let parents: HashSet<_> = begun.iter().filter_map(|(id, _)| Some(id.rsplit_once('.')?.0)).collect();
    let leaves: Vec<_> = begun.iter().filter(|(id, _)| !parents.contains(id.as_str())).collect();
    let is_own = |id: &str| {
        id.strip_prefix(&link.task_id).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
    };
    let share_from = |first: u32| {
        let among: Vec<_> = leaves.iter().filter(|(_, position)| *position >= first).collect();
        among.iter().filter(|(id, _)| is_own(id)).count() as f64 / among.len() as f64
    };
    Ok(match leaves.iter().map(|(_, position)| *position).max() {
        Some(last) if leaves.iter().any(|(id, _)| is_own(id)) => (share_from(0), share_from(last)),
        // Only a subagent has named it.
        _ => (1.0, 1.0),
    })
}

fn bucket(row: &Row) -> rusqlite::Result<UsageBucket> {
    let count = |column| row.get(column).map(i64::unsigned_abs);
    let tokens =
        Tokens { input: count(5)?, output: count(6)?, cache_read: count(7)?, cache_write: count(8)? };
    let sum = Sum {
        requests: row.get(4)?,
        tokens,
        logged: row.get(9)?,
        estimated: row.get(10)?,
        unpriced: row.get(11)?,
        placeholders: row.get(12)?,
    };
    Ok(UsageBucket {
        millis: row.get(0)?,
        session: row.get(1)?,
        subtask: row.get(2)?,
        model: row.get(3)?,
        sum,
    })
}

impl Store {
    /// In the order of their times. Where a bound lies inside a quarter of an hour, that one is read from the requests.
    pub fn buckets(&self, span: Range<i64>) -> Result<Vec<UsageBucket>> {
        let start = (span.start + QUARTER_MILLIS - 1).div_euclid(QUARTER_MILLIS) * QUARTER_MILLIS;
        let (start, end) = (start.min(span.end), span.end.div_euclid(QUARTER_MILLIS) * QUARTER_MILLIS);
        let edge = shares_of("r.at_millis >= ? AND r.at_millis < ?");
        let parts = [
            (edge.as_str(), span.start, start),
            ("SELECT * FROM spending WHERE millis >= ? AND millis < ? ORDER BY millis", start, end),
            (edge.as_str(), end.max(start), span.end),
        ];
        self.read(|db| {
            parts.iter().try_fold(Vec::new(), |mut all, (sql, from, until)| {
                all.append(&mut rows(db, sql, (from, until), bucket)?);
                Ok(all)
            })
        })
    }

    /// By each session's number.
    pub fn spenders(&self) -> Result<HashMap<i64, Spender>> {
        type Own = (i64, String, Option<String>, bool, String, Option<String>);
        let sql = "SELECT number, id, parent_id, is_always_listed, agent, project FROM sessions INDEXED BY sessions_by_agent";
        let all: Vec<Own> = self.read(|db| rows(db, sql, [], |row| row.try_into()))?;
        let by_id: HashMap<_, _> = all.iter().map(|it| (&it.1, it)).collect();
        let spender = |own: &Own| {
            // Parents may form a loop.
            let line = || std::iter::successors(Some(own), |it| by_id.get(it.2.as_ref()?).copied()).take(32);
            let top = line().last().unwrap_or(own);
            let listed = line().find(|it| it.3).unwrap_or(top);
            let folder = top.5.clone().or(own.5.clone());
            (
                own.0,
                Spender {
                    id: listed.1.clone(),
                    subagent_id: (listed.0 != own.0).then(|| own.1.clone()),
                    agent: own.4.clone().into(),
                    folder,
                },
            )
        };
        Ok(all.iter().map(spender).collect())
    }

    /// When one of a session's subtasks began.
    pub fn start_of_subtask(&self, session: i64, subtask: u32) -> Result<Option<Timestamp>> {
        let sql = "SELECT at_millis FROM subtasks WHERE session = ? AND number = ? AND at_millis NOT NULL";
        Ok(self
            .read(|db| rows(db, sql, (session, subtask), |row| row.get(0)))?
            .pop()
            .and_then(Timestamp::from_millis))
    }

    /// By id.
    pub fn titles(&self, ids: &[&str]) -> Result<HashMap<String, String>> {
        let sql = "SELECT id, title FROM sessions WHERE id IN (SELECT value FROM json_each(?))";
        Ok(self
            .read(|db| rows(db, sql, [super::to_json(&ids)?], |row| row.try_into()))?
            .into_iter()
            .collect())
    }
}
