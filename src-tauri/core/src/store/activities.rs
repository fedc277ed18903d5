//! What sessions' states are worked out from.

use std::path::Path;

use rusqlite::{Connection, OptionalExtension};

use super::{Store, from_json, rows, task_counts::COUNTS, to_json};
use crate::{Result, model::*};

/// A notification repeats a request for permission within this, in vaguer words.
const ECHO_MILLIS: i64 = 15_000;

/// As much of a session as its state needs.
#[derive(Debug, Default)]
pub struct Recent {
    pub id: String,
    pub title: String,
    pub agent: Agent,
    /// An agent of the source that found it, where that is stored.
    pub source: Option<Agent>,
    pub project: Option<String>,
    pub branch: Option<String>,
    /// `None` for one that is known only from its process or its hooks.
    pub path: Option<String>,
    pub parent_id: Option<String>,
    pub activity: Option<Activity>,
}

pub(super) fn save_activity(
    db: &Connection,
    id: &str,
    activity: Option<&Activity>,
) -> rusqlite::Result<usize> {
    match activity {
        Some(activity) => db.prepare_cached("INSERT OR REPLACE INTO pulses VALUES (?, ?, ?)")?.execute((
            id,
            activity.at.millis(),
            to_json(activity)?,
        )),
        None => db.prepare_cached("DELETE FROM pulses WHERE session_id = ?")?.execute([id]),
    }
}

impl Store {
    /// Those that showed life in the last day or report that they run, with their parents, and those
    /// that are named, with the children of their own last day.
    pub fn recent_sessions(&self, named: &[&str], now: Timestamp) -> Result<Vec<Recent>> {
        // Each poll asks this. For a plain `UNION` of parents, SQLite would walk all sessions to have them in order.
        let sql = "
            WITH recent AS (SELECT session_id AS id FROM pulses WHERE at_millis BETWEEN ?1 AND ?2
              UNION SELECT session_id FROM pulses INDEXED BY pulses_that_are_reported WHERE pulse ->> 'is_reported' AND at_millis < ?1
              UNION SELECT c.id FROM json_each(?3) CROSS JOIN pulses lead ON lead.session_id = value
                CROSS JOIN sessions c ON c.parent_id = value CROSS JOIN pulses own ON own.session_id = c.id
                WHERE own.at_millis >= lead.at_millis - ?4)
            SELECT s.id, title, json_quote(agent), project, summary ->> 'branch', summary ->> 'path', parent_id,
              iif(stamp = '', 'null', coalesce(pulse, 'null')), (SELECT source FROM locations l WHERE l.session_id = s.id)
            FROM sessions s LEFT JOIN pulses ON session_id = s.id
            WHERE s.id IN (SELECT id FROM recent UNION ALL SELECT parent_id FROM recent CROSS JOIN sessions USING (id)
              UNION ALL SELECT value FROM json_each(?3))";
        self.read(|db| {
            rows(
                db,
                sql,
                (now.millis() - DAY_MILLIS, now.millis() + DAY_MILLIS, to_json(&named)?, DAY_MILLIS),
                |row| {
                    Ok(Recent {
                        id: row.get(0)?,
                        title: row.get(1)?,
                        agent: from_json(row, 2)?,
                        source: row.get::<_, Option<String>>(8)?.map(Agent::from),
                        project: row.get(3)?,
                        branch: row.get(4)?,
                        path: row.get(5)?,
                        parent_id: row.get(6)?,
                        activity: from_json(row, 7).unwrap_or_default(),
                    })
                },
            )
        })
    }

    /// Our id for the session that a process or a hook names by the agent's own. Of several that the agent gave one
    /// id, it is the latest of those whose folder is nearest above `folder`.
    pub fn session_meant(&self, id: &str, agent: &Agent, folder: Option<&str>) -> Result<String> {
        let sql = "SELECT id, project FROM sessions WHERE (id = ?1 OR id BETWEEN ?1 || '~0' AND ?1 || '~:') AND +agent = ?2
                     AND project NOT NULL ORDER BY length(project) DESC, updated_at DESC";
        let all = self.read(|db| rows(db, sql, (id, agent.id()), |row| <(String, String)>::try_from(row)))?;
        let holds = |(_, project): &(_, String)| folder.is_some_and(|it| Path::new(it).starts_with(project));
        Ok(all.into_iter().find(holds).map_or_else(|| id.into(), |(id, _)| id))
    }

    pub fn signals(&self, now: Timestamp) -> Result<Vec<Signal>> {
        let sql =
            "SELECT session_id, project, pulse, agent FROM signals WHERE at_millis > ? ORDER BY at_millis";
        let signal = |row: &rusqlite::Row| {
            let (session_id, project, agent) = (row.get(0)?, row.get(1)?, row.get::<_, String>(3)?.into());
            Ok(from_json(row, 2).ok().map(|activity| Signal { session_id, agent, project, activity }))
        };
        Ok(self
            .read(|db| rows(db, sql, [now.millis() - DAY_MILLIS], signal))?
            .into_iter()
            .flatten()
            .collect())
    }

    pub fn add_signals(&self, signals: &[Signal], now: Timestamp) -> Result<()> {
        if signals.is_empty() {
            return Ok(());
        }
        let masker = self.masker()?;
        let meant = |it: &Signal| self.session_meant(&it.session_id, &it.agent, it.project.as_deref());
        let ids = signals.iter().map(meant).collect::<Result<Vec<_>>>()?;
        self.write(|db, _| {
            for (session_id, Signal { agent, project, activity, .. }) in ids.iter().zip(signals) {
                db.prepare_cached(
                    "INSERT INTO signals VALUES (?1, ?2, ?3, ?4, ?7) ON CONFLICT DO UPDATE SET at_millis = ?2, project = ?3, pulse = ?4
                     WHERE ?2 >= at_millis + iif(?5 AND pulse -> '$.sign.Asks' NOT NULL, ?6, 0)",
                )?
                .execute((session_id, activity.at.millis(), project, to_json(&masker.value(activity.clone()))?, activity.sign == Sign::WaitsForPermission, ECHO_MILLIS, agent.id()))?;
            }
            db.execute("DELETE FROM signals WHERE at_millis < ?", [now.millis() - DAY_MILLIS]).map(drop)
        })
    }

    /// The list that a session last worked on, if that has a task.
    pub fn progress_of(&self, session_id: &str) -> Result<Option<ListProgress>> {
        let sql = format!("
            SELECT l.id, count(*) FILTER (WHERE status = 'completed'), count(*),
              (SELECT coalesce(task ->> 'activeForm', task ->> 'subject') FROM tasks
               WHERE list_id = l.id AND status = 'in_progress' AND NOT removed ORDER BY changed_millis DESC LIMIT 1), l.place NOT NULL
            FROM list_sessions ls JOIN lists l ON l.id = ls.list_id JOIN tasks t ON t.list_id = l.id
            WHERE ls.session_id = ? AND {COUNTS}
            GROUP BY l.id ORDER BY l.updated_at DESC LIMIT 1");
        let progress = |row: &rusqlite::Row| {
            Ok(ListProgress {
                list_id: row.get(0)?,
                done: row.get(1)?,
                total: row.get(2)?,
                doing: row.get(3)?,
                has_task_files: row.get(4)?,
            })
        };
        self.read(|db| db.prepare_cached(&sql)?.query_row([session_id], progress).optional())
    }
}
