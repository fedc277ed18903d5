//! Finds and ranks documents.

use rusqlite::{Connection, ToSql, types::Null};

use super::{Store, from_json, packed::unpack, projects::projects, rows, to_json};
use crate::{
    Result,
    model::*,
    search::{Query, has_last_term, highlighted, snippet},
};

/// Only this many of the latest matches are ranked, so that a common word is as quick as a rare one.
const RANKED: usize = 1000;
/// Punctuation is not in the index. This many of the best matches are read for it, or of the latest
/// documents if there is nothing else to go by.
const READ_FOR_LITERALS: usize = 200;
const READ_WITHOUT_WORDS: usize = 2000;
const FEW: u32 = 20_000;

/// The session and the list of the document `d`, and what they make its project and agent.
const OWNERS: &str = "
    LEFT JOIN lists l ON d.source = 'list' AND l.id = d.owner
    LEFT JOIN sessions s ON s.id = iif(d.source = 'session', d.owner, l.session_id)";
const PROJECT: &str = "iif(d.source = 'plan', d.owner, coalesce(s.project, l.project))";
const AGENT: &str = "iif(d.source = 'plan', NULL, coalesce(s.agent, l.agent))";

impl Store {
    /// The best first, and one for each subtask, task or note.
    pub fn search(&self, filters: &SearchQuery, limit: usize, now: Timestamp) -> Result<Vec<Hit>> {
        let mut query = Query::parse(&filters.text);
        self.read(|db| {
            let (mut hits, mut ids) = (Vec::<Hit>::new(), ranked(db, &query, filters, now)?);
            if ids.is_empty() && query.open_end() {
                ids = ranked(db, &query, filters, now)?;
            }
            for id in ids.into_iter().take(RANKED) {
                if query.has_open_end && !has_last_term(&text_of(db, id)?, &query) {
                    continue;
                }
                let hit = hit(db, id, &query)?;
                // A session's title is the same find as any of its subtasks.
                let is_same = |other: &Hit| match (&hit.place, &other.place) {
                    (Place::Session { id, subtask }, Place::Session { id: known, subtask: shown }) => {
                        id == known && (subtask == shown || subtask.is_none())
                    }
                    _ => false,
                };
                if hits.len() == limit {
                    break;
                }
                hits.extend((!hits.iter().any(is_same)).then_some(hit));
            }
            Ok(hits)
        })
    }
}

fn ranked(
    db: &Connection,
    query: &Query,
    filters: &SearchQuery,
    now: Timestamp,
) -> rusqlite::Result<Vec<i64>> {
    let expression = query.expression();
    if expression.is_none() && query.literals.is_empty() && !query.has_open_end {
        return Ok(Vec::new());
    }
    let (from, order, score, most) = match expression {
        Some(_) => (
            "words CROSS JOIN documents d ON d.id = words.rowid",
            "words.rowid",
            "bm25(words, 4, 1, 1)",
            RANKED,
        ),
        None => ("documents d", "d.id", "0", READ_WITHOUT_WORDS),
    };
    let folders =
        filters.project.as_ref().map(|given| to_json(&projects(db)?.folders_of(given))).transpose()?;
    let few = few_of(db, folders.as_deref(), filters.agent.as_ref())?;
    let project = folders.filter(|_| few.is_none());
    let (agent, kind) =
        (filters.agent.as_ref().map(Agent::id).filter(|_| few.is_none()), filters.kind.map(HitKind::id));
    let owners = if project.is_some() || agent.is_some() { OWNERS } else { "" };
    let since = filters.since.map(|since| since.start(now).millis());
    let until = filters.until.map(|until| until.end(now).millis());
    fn given<T: ToSql>(value: &Option<T>, condition: String) -> Option<(String, &dyn ToSql)> {
        value.as_ref().map(|value| (condition, value as &dyn ToSql))
    }
    let conditions = [
        given(&expression, "words MATCH ?".into()),
        given(&few, format!("+{order} IN (SELECT value FROM json_each(?))")),
        given(&project, format!("{PROJECT} IN (SELECT value FROM json_each(?))")),
        given(&agent, format!("{AGENT} = ?")),
        given(&kind, "d.kind = ?".into()),
        given(&since, "d.at_millis >= ?".into()),
        given(&until, "d.at_millis < ?".into()),
        Some(("? IS NULL".into(), &Null as &dyn ToSql)),
    ];
    let (conditions, values): (Vec<_>, Vec<_>) = conditions.into_iter().flatten().unzip();
    let sql = format!(
        "SELECT id FROM (SELECT d.id, {score} AS score FROM {from} {owners} WHERE {} ORDER BY {order} DESC LIMIT {most})
         ORDER BY score, id DESC",
        conditions.join(" AND ")
    );
    let mut ids: Vec<i64> = rows(db, &sql, &values[..], |row| row.get(0))?;
    if query.literals.is_empty() {
        return Ok(ids);
    }
    let rest = expression.as_ref().map(|_| ids.split_off(ids.len().min(READ_FOR_LITERALS)));
    let (mut exact, mut others) = (Vec::new(), Vec::new());
    for id in ids {
        let text = text_of(db, id)?.to_ascii_lowercase();
        if query.literals.iter().all(|literal| text.contains(literal)) {
            exact.push(id)
        } else {
            others.push(id)
        }
    }
    Ok(rest.map_or(exact.clone(), |rest| [exact, others, rest].concat()))
}

fn text_of(db: &Connection, id: i64) -> rusqlite::Result<String> {
    db.prepare_cached("SELECT head, body FROM document_texts WHERE id = ?")?
        .query_row([id], |row| Ok(unpack(row, 0)? + " " + &unpack(row, 1)?))
}

/// The ids of the documents of a project or an agent, as a JSON array. `None` if there are too many for
/// that to be quicker than asking of each match whose it is.
fn few_of(db: &Connection, folders: Option<&str>, agent: Option<&Agent>) -> rusqlite::Result<Option<String>> {
    if folders.is_none() && agent.is_none() {
        return Ok(None);
    }
    let sql = format!(
        "SELECT json_group_array(id), count(*) FROM (
           WITH wanted (project) AS MATERIALIZED (
             SELECT value FROM json_each(?1) UNION ALL SELECT * FROM (SELECT DISTINCT project FROM sessions WHERE ?1 IS NULL)),
           owners (source, owner) AS (
             SELECT 'session', s.id FROM wanted w CROSS JOIN sessions s INDEXED BY sessions_by_agent ON s.project IS w.project
             WHERE ?2 IS NULL OR agent = ?2
             UNION ALL SELECT 'list', l.id FROM lists l LEFT JOIN sessions s ON s.id = l.session_id
             WHERE (?1 IS NULL OR coalesce(s.project, l.project) IN wanted) AND (?2 IS NULL OR coalesce(s.agent, l.agent) = ?2)
             UNION ALL SELECT 'plan', project FROM wanted WHERE ?2 IS NULL)
           SELECT d.id FROM owners CROSS JOIN documents d USING (source, owner) LIMIT {FEW})"
    );
    let (ids, count): (String, u32) =
        db.prepare_cached(&sql)?.query_row((folders, agent.map(Agent::id)), |row| row.try_into())?;
    Ok((count < FEW).then_some(ids))
}

fn hit(db: &Connection, id: i64, query: &Query) -> rusqlite::Result<Hit> {
    let sql = format!(
        "SELECT json_quote(d.kind), t.place, coalesce(t.title, s.title, ''), t.head, t.body, {PROJECT}, json_quote({AGENT}), d.at_millis,
           d.removed OR iif(d.source = 'session', s.stamp = '', EXISTS (SELECT 1 FROM tasks WHERE id = d.key AND (removed OR status = 'deleted')))
         FROM documents d JOIN document_texts t USING (id) {OWNERS} WHERE d.id = ?"
    );
    db.prepare_cached(&sql)?.query_row([id], |row| {
        let (kind, place, title): (HitKind, Place, String) =
            (from_json(row, 0)?, from_json(row, 1)?, row.get(2)?);
        let (head, body) = (unpack(row, 3)?, unpack(row, 4)?);
        // A task's head is its title, which is shown anyway.
        let text =
            if kind == HitKind::Task && !body.trim().is_empty() { body } else { format!("{head}{body}") };
        let snippet_parts = snippet(&text, query);
        Ok(Hit {
            id: match &place {
                Place::Session { id, .. }
                | Place::Board { task: Some(id), .. }
                | Place::Plan { task: Some(id), .. } => id.clone(),
                _ => String::new(),
            },
            snippet: snippet_parts.iter().map(|piece| piece.text.as_str()).collect(),
            title_parts: highlighted(&title, query),
            project: row.get(5)?,
            agent: from_json(row, 6)?,
            timestamp: row.get::<_, Option<i64>>(7)?.and_then(Timestamp::from_millis),
            removed: row.get(8)?,
            kind,
            title,
            snippet_parts,
            place,
        })
    })
}
