//! Which sessions work on which Taskmaster tasks.

use rusqlite::{Connection, Params, Row};

use super::{Store, rows, spending, to_json};
use crate::{Result, model::*, sources::BlockKey};

/// A claim is stored before its status is written, and must not be ended in between.
const CLAIM_SETTLING_MILLIS: i64 = 60_000;

pub(super) fn save_mentions(
    db: &Connection,
    session: i64,
    (position, number): BlockKey,
    mentions: &[PlacedMention],
    revision: i64,
) -> rusqlite::Result<()> {
    for PlacedMention { project, main, tag, task_id, task_title } in mentions {
        db.prepare_cached("INSERT OR IGNORE INTO task_mentions VALUES (?, ?, ?, ?, ?, ?, ?, ?)")?
            .execute((session, position, number, project, main, tag, task_id, task_title))?;
        announce_plans(db, main, revision)?;
    }
    Ok(())
}

fn announce_plans(db: &Connection, main: &str, revision: i64) -> rusqlite::Result<()> {
    db.prepare_cached("UPDATE plans SET revision = ?2 WHERE ?1 IN (project, main)")?
        .execute((main, revision))
        .map(drop)
}

fn link(row: &Row) -> rusqlite::Result<TaskLink> {
    Ok(TaskLink {
        session_id: row.get(0)?,
        session_title: row.get(1)?,
        agent: row.get::<_, String>(2)?.into(),
        state: State::Idle,
        spend: Spend::default(),
        subtask_index: row.get(3)?,
        project: row.get(4)?,
        tag: row.get(5)?,
        task_id: row.get(6)?,
        task_title: row.get(7)?,
        task_status: None,
        is_logged: false,
        removed: row.get(8)?,
    })
}

impl Store {
    /// The latest first. What a subagent names is linked to its session.
    fn links(&self, condition: &str, params: impl Params) -> Result<Vec<TaskLink>> {
        let sql = format!(
            "SELECT s.id, s.title, s.agent, coalesce(min(iif(s.id = own.id, b.subtask)), 0),
               iif(m.project IN (SELECT project FROM plans), m.project, m.main), m.tag, m.task_id, m.task_title,
               EXISTS (SELECT 1 FROM removed_links r WHERE (session_id, r.main, r.tag, r.task_id) = (s.id, m.main, m.tag, m.task_id))
             FROM task_mentions m JOIN blocks b USING (session, position, number) JOIN sessions own ON own.number = m.session
               JOIN sessions s ON s.id = iif(instr(own.id, own.parent_id || '__') = 1, own.parent_id, own.id)
             WHERE {condition} GROUP BY s.id, m.main, m.tag, m.task_id, m.task_title ORDER BY max(b.at_millis) DESC, s.id, m.task_id"
        );
        self.read(|db| {
            let mut links = rows(db, &sql, params, link)?;
            links
                .iter_mut()
                .try_for_each(|link| spending::on_task(db, link).map(|spend| link.spend = spend))?;
            Ok(links)
        })
    }

    pub fn links_of_plan(&self, main: &str, tag: &str) -> Result<Vec<TaskLink>> {
        self.links("m.main = ? AND m.tag = ?", [main, tag])
    }

    pub fn links_of_session(&self, id: &str) -> Result<Vec<TaskLink>> {
        self.links(
            "m.session IN (SELECT number FROM sessions WHERE id = ?1 OR parent_id = ?1) AND s.id = ?1",
            [id],
        )
    }

    /// `link` is as it is stored.
    pub fn set_link_removed(&self, link: &TaskLink, main: &str, removed: bool) -> Result<()> {
        let sql = match removed {
            true => "INSERT OR IGNORE INTO removed_links VALUES (?, ?, ?, ?)",
            false => "DELETE FROM removed_links WHERE (session_id, main, tag, task_id) = (?, ?, ?, ?)",
        };
        self.write(|db, revision| {
            db.execute(sql, (&link.session_id, main, &link.tag, &link.task_id))?;
            db.execute("UPDATE sessions SET revision = ? WHERE id = ?", (revision, &link.session_id))?;
            announce_plans(db, main, revision)
        })
    }

    /// The ids that were claimed whole in any of these projects.
    pub fn claims(&self, projects: &[&str], tag: &str) -> Result<Vec<String>> {
        let sql = "SELECT task_id FROM claims WHERE project IN (SELECT value FROM json_each(?)) AND tag = ?";
        self.read(|db| rows(db, sql, (to_json(&projects)?, tag), |row| row.get(0)))
    }

    pub fn add_claim(&self, project: &str, tag: &str, task_id: &str, now: Timestamp) -> Result<()> {
        self.execute(
            "INSERT OR REPLACE INTO claims VALUES (?, ?, ?, ?)",
            (project, tag, task_id, now.millis()),
        )
        .map(drop)
    }

    pub fn drop_claim(&self, project: &str, tag: &str, task_id: &str) -> Result<()> {
        self.execute("DELETE FROM claims WHERE (project, tag, task_id) = (?, ?, ?)", (project, tag, task_id))
            .map(drop)
    }

    /// Ends the claims on the tasks of a plan that are no longer in progress.
    pub fn end_claims(&self, plan: &Plan, now: Timestamp) -> Result<()> {
        for id in self.claims(&[&plan.project], &plan.tag)? {
            if plan.row(&id).is_none_or(|task| task.state != TaskStatus::InProgress) {
                let sql = "DELETE FROM claims WHERE (project, tag, task_id) = (?, ?, ?) AND at_millis < ?";
                self.execute(sql, (&plan.project, &plan.tag, id, now.millis() - CLAIM_SETTLING_MILLIS))?;
            }
        }
        Ok(())
    }
}
