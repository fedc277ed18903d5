//! Writes and reads one session at a time, and links children to their parents.

use rusqlite::{Connection, OptionalExtension, Row};

use super::{
    Store, activities::save_activity, contents, facts::Touched, formats::StoredSummary, from_json,
    prepared::Prepared, projects::note_folder, requests::Recount, rows, titles::keep_given_title, to_json,
};
use crate::{
    Result,
    model::{Problem, SessionSummary, Spend, Timestamp, Usd, machine_of},
};

/// The cost of the session `s` and all below it. `UNION` ends the walk should parents form a loop.
const TOTAL_COST: &str = "
    CASE WHEN EXISTS (SELECT 1 FROM sessions child WHERE child.parent_id = s.id) THEN (
      WITH RECURSIVE family (id) AS (
        SELECT s.id UNION SELECT child.id FROM sessions child JOIN family ON child.parent_id = family.id)
      SELECT sum(cost_usd) FROM sessions JOIN family USING (id))
    ELSE s.cost_usd END";

/// What the session `s` spent with its subagents, and then with all its children, as a JSON array.
const SPEND: &str = "(
    WITH RECURSIVE family (id, number, is_own) AS (
      SELECT s.id, s.number, 1
      UNION SELECT child.id, child.number, is_own AND NOT child.is_always_listed FROM sessions child JOIN family ON child.parent_id = family.id AND child.id != s.id)
    SELECT json_array(sum(logged_usd) FILTER (WHERE is_own), sum(estimate_usd) FILTER (WHERE is_own), coalesce(sum(unpriced) FILTER (WHERE is_own), 0),
      sum(logged_usd), sum(estimate_usd), coalesce(sum(unpriced), 0))
    FROM family CROSS JOIN spending ON session = number)";

/// The same for all its children, as one amount.
pub(super) const TOTAL_SPENT: &str = "(
    WITH RECURSIVE family (id, number) AS (
      SELECT s.id, s.number UNION SELECT child.id, child.number FROM sessions child JOIN family ON child.parent_id = family.id)
    SELECT nullif(total(logged_usd) + total(estimate_usd), 0) FROM family CROSS JOIN spending ON session = number)";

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

    /// Those whose ids start so, as far as it takes to see whether there is only one. A subagent's id starts with its session's.
    pub fn session_ids_from(&self, start: &str) -> Result<Vec<String>> {
        let sql = "SELECT id FROM sessions WHERE id >= ?1 AND id < ?1 || char(0x10FFFF) AND (instr(id, '::') = 0 OR instr(?1, '::'))
                     AND NOT coalesce(substr(parent_id, 1, length(?1)) = ?1 AND substr(id, 1, length(parent_id) + 2) = parent_id || '__', 0)
                   ORDER BY id LIMIT 4";
        self.texts(sql, [start])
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
            let (mut touched, mut recount, mut outrun) = (Touched::default(), Recount::default(), Vec::new());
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
                    // Its folder may have been removed from the list while it was being read.
                    News::Read(_) if !db.prepare_cached("SELECT 1 FROM locations WHERE session_id = ?")?.exists([&id])? => {}
                    News::Read(session) => save(db, &id, *session, &after, revision, &mut touched, &mut recount)?,
                    News::Kept(problems) => drop(mark(&problems)?),
                    News::Removed => drop(mark(&[])?),
                }
            }
            recount.finish(db, revision)?;
            touched.settle(db, revision, now, is_live).map(|()| outrun)
        })
    }
}

pub(super) fn save(
    db: &Connection,
    id: &str,
    session: Prepared,
    stamp: &str,
    revision: i64,
    touched: &mut Touched,
    recount: &mut Recount,
) -> rusqlite::Result<()> {
    // While a long session is read again, it goes on showing as it was.
    let number: i64 = db
        .prepare_cached(
            "INSERT INTO sessions (id, revision, stamp, parent_id, prompt_key, summary, is_always_listed, born_millis, generation, number)
             VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, random(), (SELECT coalesce(max(number), 0) + 1 FROM sessions))
             ON CONFLICT (id) DO UPDATE SET revision = ?2, stamp = ?3, parent_id = ?4, prompt_key = ?5, is_always_listed = ?7,
               summary = iif(?9 AND subtask_count > ?6 ->> 'subtaskCount', summary, ?6), born_millis = iif(born_millis = 0, ?8, born_millis)
             RETURNING number",
        )?
        .query_row(
            (id, revision, stamp, &session.parent_id, &session.prompt_key, &session.summary, session.is_always_listed, session.born_millis, session.is_unfinished),
            |row| row.get(0),
        )?;
    keep_given_title(db, id)?;
    note_folder(db, id, session.repository.as_deref())?;
    contents::save(db, number, &session, revision, recount)?;
    recount.sessions.insert(number);
    session.allowances.iter().try_for_each(|it| super::allowances::save(db, it, true))?;
    db.prepare_cached("INSERT INTO filter_texts VALUES (?1, ?2) ON CONFLICT DO UPDATE SET filter_text = ?2 WHERE filter_text != ?2")?
        .execute((id, &session.filter_text))?;
    save_activity(db, id, session.activity.as_ref().filter(|_| !session.is_unfinished))?;
    let passage_count = Some(session.extent.passages).filter(|_| !session.is_unfinished);
    let message_count = Some(session.extent.messages).filter(|_| !session.is_unfinished);
    touched.chunks.save(db, number, session.chunks, message_count)?;
    touched.index.save_session(db, id, session.documents, passage_count)?;
    if db.prepare_cached("DELETE FROM forgotten_sessions WHERE id = ?")?.execute([id])? > 0 {
        db.execute("DELETE FROM forgotten_tasks WHERE list_id IN (?1, 'session-' || substr(?1, 1, 8)) AND task_id = ''", [id])?;
    }
    touched.add_facts(db, id, &session.facts)?;
    // A list that is named after it may have been read first.
    let sql = "SELECT id FROM lists WHERE id = 'session-' || substr(?1, 1, 8) AND session_id IS NOT ?1 AND ?2 IS NULL";
    touched.lists.extend(rows(db, sql, (id, &session.parent_id), |row| row.get::<_, String>(0))?);

    if session.restart_at.is_some() {
        db.prepare_cached("DELETE FROM spawns WHERE session_id = ?")?.execute([id])?;
    }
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
        "SELECT summary, parent_id, (SELECT count(*) FROM sessions child WHERE child.parent_id = s.id), {TOTAL_COST}, size_bytes,
           (SELECT repository FROM working_folders WHERE path = s.project),
           {SPEND}
         FROM {table} s {rest}"
    )
}

pub(super) fn summary(row: &Row) -> rusqlite::Result<SessionSummary> {
    let (logged, estimated, unpriced, all_logged, all_estimated, all_unpriced) = from_json(row, 6)?;
    let StoredSummary(stored) = from_json(row, 0)?;
    Ok(SessionSummary {
        machine: machine_of(&stored.id),
        parent_id: row.get(1)?,
        child_count: row.get(2)?,
        total_cost_usd: Usd::total([row.get::<_, Option<f64>>(3)?.map(Usd)]),
        repository: row.get(5)?,
        spend: Spend::new(logged, estimated, unpriced),
        total_spend: Spend::new(all_logged, all_estimated, all_unpriced),
        size_bytes: row.get::<_, i64>(4)?.unsigned_abs(),
        ..stored
    })
}
