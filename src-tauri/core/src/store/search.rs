//! Finds and ranks documents.

use rusqlite::{Connection, ToSql, types::Null};

use super::{Store, from_json, rows, session_list::IS_PROJECT};
use crate::{
    Result,
    api::{Hit, HitKind, SearchQuery},
    model::*,
    search::{Query, highlighted, snippet},
};

/// Only this many of the latest matches are ranked, so that a common word is as quick as a rare one.
const RANKED: usize = 1000;
/// Punctuation is not in the index. This many of the best matches are read for it, or of the latest
/// documents if there is nothing else to go by.
const READ_FOR_LITERALS: usize = 200;
const READ_WITHOUT_WORDS: usize = 2000;

/// The session and the list of the document `d`, and what they make its project and agent.
const OWNERS: &str = "
    LEFT JOIN lists l ON d.source = 'list' AND l.id = d.owner
    LEFT JOIN sessions s ON s.id = iif(d.source = 'session', d.owner, l.session_id)";
const PROJECT: &str = "iif(d.source = 'plan', d.owner, coalesce(s.project, l.project))";
const AGENT: &str = "iif(d.source = 'plan', NULL, coalesce(s.agent, 'claude'))";

impl Store {
    /// The best first, and one for each subtask, task or note.
    pub fn search(&self, filters: &SearchQuery, limit: usize) -> Result<Vec<Hit>> {
        let mut query = Query::parse(&filters.text);
        self.read(|db| {
            let (mut hits, mut ids) = (Vec::<Hit>::new(), ranked(db, &query, filters)?);
            if ids.is_empty() && query.open_end() {
                ids = ranked(db, &query, filters)?;
            }
            for id in ids {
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

fn ranked(db: &Connection, query: &Query, filters: &SearchQuery) -> rusqlite::Result<Vec<i64>> {
    let expression = query.expression();
    if expression.is_none() && query.literals.is_empty() {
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
    let owners = if filters.project.is_some() || filters.agent.is_some() { OWNERS } else { "" };
    let (agent, kind) = (filters.agent.map(Agent::id), filters.kind.map(HitKind::id));
    let (since, until) = (filters.since.map(Timestamp::millis), filters.until.map(Timestamp::millis));
    fn given<T: ToSql>(value: &Option<T>, condition: String) -> Option<(String, &dyn ToSql)> {
        value.as_ref().map(|value| (condition, value as &dyn ToSql))
    }
    let conditions = [
        given(&expression, "words MATCH ?".into()),
        given(&filters.project, IS_PROJECT.replace("project", PROJECT)),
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
        let text: String = db
            .prepare_cached("SELECT head || ' ' || body FROM document_texts WHERE id = ?")?
            .query_row([id], |row| row.get(0))?;
        let text = text.to_ascii_lowercase();
        if query.literals.iter().all(|literal| text.contains(literal)) {
            exact.push(id)
        } else {
            others.push(id)
        }
    }
    Ok(rest.map_or(exact.clone(), |rest| [exact, others, rest].concat()))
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
        let (head, body) = (row.get_ref(3)?.as_str()?, row.get_ref(4)?.as_str()?);
        // A task's head is its title, which is shown anyway.
        let text = if kind == HitKind::Task && !body.trim().is_empty() {
            body.into()
        } else {
            format!("{head}{body}")
        };
        let snippet_parts = snippet(&text, query);
        Ok(Hit {
            id: match &place {
                Place::Session { id, .. }
                | Place::Board { task: Some(id), .. }
                | Place::Plan { task: id, .. } => id.clone(),
                Place::Board { .. } | Place::Now => String::new(),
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
