//! Writes and reads one session at a time, and links children to their parents.

use rusqlite::{Connection, OptionalExtension, Row};

use super::{
    Prepared, Store, activities::save_activity, facts::Touched, from_json, rows, to_json, usage::save_usage,
};
use crate::{
    Result,
    model::{Outline, Problem, SessionSummary, Timestamp, Usd, count},
    sources::{Bookmark, Earlier},
};

/// The cost of the session `s` and all below it. `UNION` ends the walk should parents form a loop.
pub(super) const TOTAL_COST: &str = "
    CASE WHEN EXISTS (SELECT 1 FROM sessions child WHERE child.parent_id = s.id) THEN (
      WITH RECURSIVE family (id) AS (
        SELECT s.id UNION SELECT child.id FROM sessions child JOIN family ON child.parent_id = family.id)
      SELECT sum(cost_usd) FROM sessions JOIN family USING (id))
    ELSE s.cost_usd END";

pub struct Update {
    pub id: String,
    /// The stamp that was stored when its files were looked at.
    pub before: Option<String>,
    pub stamp: String,
    pub news: News,
}

pub enum News {
    /// The session as it now stands.
    Read(Box<Prepared>),
    /// Its files cannot be read as well as before, so what is stored stays.
    Kept(Vec<Problem>),
    /// Its files are gone.
    Removed,
}

fn stamp(db: &Connection, id: &str) -> rusqlite::Result<Option<String>> {
    db.prepare_cached("SELECT stamp FROM sessions WHERE id = ?")?.query_row([id], |row| row.get(0)).optional()
}

impl Store {
    /// `None` for a session that was never read; empty for one whose files are gone.
    pub fn stamp(&self, id: &str) -> Result<Option<String>> {
        self.read(|db| stamp(db, id))
    }

    pub fn summary(&self, id: &str) -> Result<Option<SessionSummary>> {
        self.read(|db| Ok(rows(db, &select_summaries("sessions", "WHERE id = ?"), [id], summary)?.pop()))
    }

    pub fn children(&self, id: &str) -> Result<Vec<SessionSummary>> {
        self.read(|db| {
            rows(
                db,
                &select_summaries("sessions", "WHERE parent_id = ? ORDER BY started_at, id"),
                [id],
                summary,
            )
        })
    }

    pub fn outline(&self, id: &str) -> Result<Option<Outline>> {
        self.read(|db| {
            Ok(rows(db, "SELECT outline FROM outlines WHERE session_id = ?", [id], |row| from_json(row, 0))?
                .pop())
        })
    }

    /// What is stored of a session from before a time.
    pub fn earlier(&self, summary: SessionSummary, time: Option<Timestamp>) -> Result<Earlier> {
        let mut outline = self.outline(&summary.id)?.unwrap_or_default();
        let kept = outline.subtasks.iter().take_while(|subtask| subtask.timestamp < time).count();
        outline.subtasks.truncate(kept);
        let sql =
            "SELECT coalesce(max(CAST(key AS INTEGER)) + 1, 0) FROM documents JOIN document_texts USING (id)
                   WHERE source = 'session' AND owner = ? AND place ->> 'subtask' < ?";
        let passage_count =
            self.read(|db| db.query_row(sql, (&summary.id, count(kept)), |row| row.get(0)))?;
        Ok(Earlier { summary, outline, passage_count })
    }

    /// One that cannot be understood is as good as none.
    pub fn bookmark(&self, id: &str) -> Result<Option<Bookmark>> {
        let sql = "SELECT bookmark FROM bookmarks WHERE session_id = ?";
        self.read(|db| Ok(rows(db, sql, [id], |row| Ok(from_json(row, 0).ok()))?.pop().flatten()))
    }

    /// With their ancestors, which show their children and add up their costs.
    pub fn changed_since(&self, revision: i64) -> Result<Vec<String>> {
        let sql = "
            WITH RECURSIVE changed (id) AS (
              SELECT id FROM sessions WHERE revision > ?
              UNION SELECT parent_id FROM changed JOIN sessions USING (id) WHERE parent_id NOT NULL)
            SELECT id FROM changed";
        self.texts(sql, [revision])
    }

    /// Returns the sessions that were left out, since another writer has stored them in the meantime.
    pub fn apply(&self, updates: Vec<Update>, now: Timestamp, is_live: bool) -> Result<Vec<String>> {
        self.write(|db, revision| {
            super::connection::pace_checkpoints(db, is_live)?;
            let (mut touched, mut outrun) = (Touched::default(), Vec::new());
            for Update { id, before, stamp: after, news } in updates {
                let mark = |problems: &[Problem]| {
                    db.prepare_cached(
                        "UPDATE sessions SET revision = ?, stamp = ?2,
                           summary = json_set(summary, '$.problems', json(?), '$.removed', json(iif(?2 = '', 'true', 'false')))
                         WHERE id = ?",
                    )?
                    .execute((revision, &after, to_json(&problems)?, &id))
                };
                match news {
                    _ if stamp(db, &id)? != before => outrun.push(id),
                    News::Read(session) => save(db, &id, *session, &after, revision, &mut touched)?,
                    News::Kept(problems) => drop(mark(&problems)?),
                    News::Removed => {
                        mark(&[])?;
                        db.prepare_cached("DELETE FROM bookmarks WHERE session_id = ?")?.execute([id])?;
                    }
                }
            }
            touched.settle(db, revision, now, is_live).map(|()| outrun)
        })
    }
}

fn save(
    db: &Connection,
    id: &str,
    session: Prepared,
    stamp: &str,
    revision: i64,
    touched: &mut Touched,
) -> rusqlite::Result<()> {
    // Its folder may have been removed from the list while it was being read.
    if !db.prepare_cached("SELECT 1 FROM locations WHERE session_id = ?")?.exists([id])? {
        return Ok(());
    }
    db.prepare_cached(
        "INSERT INTO sessions (id, revision, stamp, parent_id, prompt_key, summary) VALUES (?1, ?2, ?3, ?4, ?5, ?6)
         ON CONFLICT DO UPDATE SET revision = ?2, stamp = ?3, parent_id = ?4, prompt_key = ?5, summary = ?6",
    )?
    .execute((id, revision, stamp, &session.parent_id, &session.prompt_key, &session.summary))?;
    db.prepare_cached("INSERT INTO filter_texts VALUES (?1, ?2) ON CONFLICT DO UPDATE SET filter_text = ?2 WHERE filter_text != ?2")?
        .execute((id, &session.filter_text))?;
    db.prepare_cached("INSERT OR REPLACE INTO outlines VALUES (?, ?)")?.execute((id, &session.outline))?;
    save_activity(db, id, session.activity.as_ref())?;
    save_usage(db, id, &session.usage, session.subtask_count)?;
    touched.index.save_session(db, id, session.documents, session.last_passage)?;
    if let Some(bookmark) = &session.bookmark {
        db.prepare_cached("INSERT OR REPLACE INTO bookmarks VALUES (?, ?)")?.execute((id, bookmark))?;
    }
    if db.prepare_cached("DELETE FROM forgotten_sessions WHERE id = ?")?.execute([id])? > 0 {
        db.execute("DELETE FROM forgotten_tasks WHERE list_id IN (?1, 'session-' || substr(?1, 1, 8)) AND task_id = ''", [id])?;
    }
    touched.add_facts(db, id, &session.facts)?;
    // A list that is named after it may have been read first.
    let sql = "SELECT id FROM lists WHERE id = 'session-' || substr(?1, 1, 8) AND session_id IS NOT ?1 AND ?2 IS NULL";
    touched.lists.extend(rows(db, sql, (id, &session.parent_id), |row| row.get::<_, String>(0))?);

    db.prepare_cached("DELETE FROM spawns WHERE session_id = ?")?.execute([id])?;
    for spawn in &session.spawns {
        db.prepare_cached("INSERT INTO spawns VALUES (?, ?, ?)")?.execute((
            id,
            &spawn.prompt_key,
            spawn.at.to_string(),
        ))?;
    }
    // A child that names no parent belongs to whoever last asked for its prompt before it began.
    // Either may be read first, so this covers the session as a child and as a parent.
    db.prepare_cached(
        "WITH found AS (
           SELECT id, (SELECT session_id FROM spawns
                       WHERE prompt_key = s.prompt_key AND at <= s.started_at AND session_id != s.id
                       ORDER BY at DESC LIMIT 1) AS parent_id
           FROM sessions s
           WHERE (id = ?1 OR prompt_key IN (SELECT prompt_key FROM spawns WHERE session_id = ?1))
             AND summary ->> 'parentId' IS NULL)
         UPDATE sessions SET parent_id = found.parent_id, revision = ?2
         FROM found WHERE sessions.id = found.id AND sessions.parent_id IS NOT found.parent_id",
    )?
    .execute((id, revision))
    .map(drop)
}

pub(super) fn select_summaries(table: &str, rest: &str) -> String {
    format!(
        "SELECT summary, parent_id, (SELECT count(*) FROM sessions child WHERE child.parent_id = s.id), {TOTAL_COST}
         FROM {table} s {rest}"
    )
}

pub(super) fn summary(row: &Row) -> rusqlite::Result<SessionSummary> {
    Ok(SessionSummary {
        parent_id: row.get(1)?,
        child_count: row.get(2)?,
        total_cost_usd: Usd::total([row.get::<_, Option<f64>>(3)?.map(Usd)]),
        ..from_json(row, 0)?
    })
}
