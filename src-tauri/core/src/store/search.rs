//! Finds and ranks documents: titles, tasks, notes, and the prompts, answers and commands of each subtask.

use std::collections::{HashMap, HashSet};

use rusqlite::{Connection, params_from_iter, types::Value};

use super::{
    from_json,
    machines::is_on,
    packed::{self, unpack},
    projects::projects,
    reviews::FAMILY,
    rows, to_json,
};
use crate::{
    model::*,
    search::{Finder, Query, has_last_term, highlighted, snippet},
    text::one_line,
    threads::map_while_fetching,
};

/// Only this many of the latest matches are ranked, so that a common word is as quick as a rare one.
const RANKED: usize = 1000;
/// Punctuation is not in the index. This many of the best matches are read for it, or of the latest
/// documents if there is nothing else to go by.
const READ_FOR_LITERALS: usize = 200;
const READ_WITHOUT_WORDS: usize = 2000;
/// A word in a title or a prompt counts four times.
const BM25: &str = "bm25(words, 4, 1, 1)";
const FEW: u32 = 20_000;

/// The session and the list of the document `d`, and what they make its project and agent.
const OWNERS: &str = "
    LEFT JOIN lists l ON d.source = 'list' AND l.id = d.owner
    LEFT JOIN sessions s ON s.id = iif(d.source = 'session', d.owner, l.session_id)";
const PROJECT: &str = "iif(d.source = 'plan', d.owner, coalesce(s.project, l.project))";
const AGENT: &str = "iif(d.source = 'plan', NULL, coalesce(s.agent, l.agent))";

/// The best first, and one for each subtask, task or note. One past the limit says that there are more.
pub(super) fn documents(
    db: &Connection,
    query: &Query,
    filters: &SearchQuery,
    limit: usize,
    now: Timestamp,
) -> rusqlite::Result<Vec<Hit>> {
    let (mut hits, mut seen) = (Vec::<Hit>::new(), HashSet::new());
    let matches = |expression, score| ranked(db, query, expression, score, filters, now);
    let mut add = |ids: Vec<i64>| {
        let unseen = ids.into_iter().filter(|id| seen.len() < RANKED && seen.insert(*id));
        add_hits(db, unseen, query, limit, &mut hits).map(|()| hits.len() > limit)
    };
    // Those with the words in a row come first, and then those with the whole words. Either may fill the page.
    let whole =
        query.whole_words_expression().map(|it| matches(Some(it), BM25)).transpose()?.unwrap_or_default();
    // To score a phrase, FTS5 looks for it a second time. Where its words are very common, their own ranks serve.
    let are_common = whole.len() == RANKED;
    let phrase = query.phrase_expression().map(|it| matches(Some(it), if are_common { "0" } else { BM25 }));
    let mut in_a_row = phrase.transpose()?.unwrap_or_default();
    if are_common {
        let ranks: HashMap<_, _> = whole.iter().zip(0..).collect();
        in_a_row.sort_by_key(|id| ranks.get(id).copied().unwrap_or(RANKED));
    }
    if !(add(in_a_row)? || add(whole)?) {
        add(matches(query.expression(), BM25)?)?;
    }
    Ok(hits)
}

fn add_hits(
    db: &Connection,
    ids: impl Iterator<Item = i64>,
    query: &Query,
    limit: usize,
    hits: &mut Vec<Hit>,
) -> rusqlite::Result<()> {
    for id in ids {
        let text = text_of(db, id)?;
        if query.has_open_end && !has_last_term(&text, query) {
            continue;
        }
        let exact_phrase =
            text.split_whitespace().collect::<Vec<_>>().join(" ").to_lowercase().contains(&query.phrase);
        let hit = Hit {
            exact_phrase,
            ..hit(db, id, &|text| snippet(text, query), &|title| highlighted(title, query))?
        };
        // A session's title is the same find as any of its subtasks.
        let is_same = |other: &Hit| match (&hit.place, &other.place) {
            (Place::Session { id, subtask, .. }, Place::Session { id: known, subtask: shown, .. }) => {
                id == known && (subtask == shown || subtask.is_none())
            }
            _ => false,
        };
        hits.extend((!hits.iter().any(is_same)).then_some(hit));
        if hits.len() > limit {
            break;
        }
    }
    Ok(())
}

/// The tasks and notes that a pattern matches, and what is kept of sessions that have no messages. The latest first,
/// each with its id, from below one on. One past the limit says that there are more.
pub(super) fn matching_documents(
    db: &Connection,
    finder: &Finder,
    filters: &SearchQuery,
    (below, limit): (i64, usize),
    now: Timestamp,
) -> rusqlite::Result<Vec<(i64, Hit)>> {
    let (mut conditions, values) = conditions(db, filters, now)?;
    conditions
        .push("(d.source != 'session' OR NOT EXISTS (SELECT 1 FROM blocks WHERE session = s.number))".into());
    let sql = format!(
        "SELECT d.id FROM documents d {OWNERS} WHERE {} AND d.id < ? ORDER BY d.id DESC",
        conditions.join(" AND ")
    );
    let found = |text: &str| finder.best_in(&[(Within::Answer, text)]).map(|found| found.pieces);
    let whole = |text: &str| vec![Piece { text: one_line(text, 200), matched: false }];
    let mut hits = Vec::new();
    for id in rows(db, &sql, params_from_iter(values.into_iter().chain([below.into()])), |row| row.get(0))? {
        if hits.len() <= limit && found(&text_of(db, id)?).is_some() {
            let parts = |text: &str| found(text).unwrap_or_else(|| whole(text));
            hits.push((id, Hit { exact_phrase: true, ..hit(db, id, &parts, &parts)? }));
        }
    }
    Ok(hits)
}

/// What the filters ask of a document `d`, with the value of each. Some need its `OWNERS`.
fn conditions(
    db: &Connection,
    filters: &SearchQuery,
    now: Timestamp,
) -> rusqlite::Result<(Vec<String>, Vec<Value>)> {
    let folders = folders_of(db, filters)?;
    let few = few_of(db, folders.as_deref(), filters.agent.as_ref())?;
    let (project, agent) =
        (folders.filter(|_| few.is_none()), filters.agent.as_ref().filter(|_| few.is_none()));
    let text = |text: Option<&str>| text.map(|text| Value::Text(text.into()));
    let family = FAMILY.replace("?1", "?").replace("SELECT number", "SELECT id");
    let conditions = [
        ("+d.id IN (SELECT value FROM json_each(?))".into(), text(few.as_deref())),
        (format!("{PROJECT} IN (SELECT value FROM json_each(?))"), text(project.as_deref())),
        (format!("{AGENT} = ?"), text(agent.map(Agent::id))),
        (format!("d.source = 'session' AND +d.owner IN ({family})"), text(filters.session.as_deref())),
        (is_on("d.owner", "?"), text(filters.machine.as_deref())),
        ("d.kind = ?".into(), text(filters.kind.map(HitKind::id))),
        ("d.at_millis >= ?".into(), filters.since.map(|since| since.start(now).millis().into())),
        ("d.at_millis < ?".into(), filters.until.map(|until| until.end(now).millis().into())),
        ("? IS NULL".into(), Some(Value::Null)),
    ];
    Ok(conditions.into_iter().filter_map(|(condition, value)| Some((condition, value?))).unzip())
}

/// Those of the project that is asked for, as a JSON array.
pub(super) fn folders_of(db: &Connection, filters: &SearchQuery) -> rusqlite::Result<Option<String>> {
    filters.project.as_ref().map(|given| to_json(&projects(db)?.folders_of(given))).transpose()
}

fn ranked(
    db: &Connection,
    query: &Query,
    expression: Option<String>,
    score: &str,
    filters: &SearchQuery,
    now: Timestamp,
) -> rusqlite::Result<Vec<i64>> {
    if expression.is_none() && query.literals.is_empty() && !query.has_open_end {
        return Ok(Vec::new());
    }
    let (from, order, score, most) = match expression {
        Some(_) => ("words CROSS JOIN documents d ON d.id = words.rowid", "words.rowid", score, RANKED),
        None => ("documents d", "d.id", "0", READ_WITHOUT_WORDS),
    };
    let (mut conditions, mut values) = conditions(db, filters, now)?;
    let owners =
        if conditions.iter().any(|it| it.contains(PROJECT) || it.contains(AGENT)) { OWNERS } else { "" };
    // Asked of the index's own row, it spares reading the document's.
    conditions.iter_mut().for_each(|it| *it = it.replace("+d.id", &format!("+{order}")));
    conditions.extend(expression.as_ref().map(|_| "words MATCH ?".into()));
    values.extend(expression.clone().map(Value::Text));
    let sql = format!(
        "SELECT id FROM (SELECT d.id, {score} AS score FROM {from} {owners} WHERE {} ORDER BY {order} DESC LIMIT {most})
         ORDER BY score, id DESC",
        conditions.join(" AND ")
    );
    let mut ids: Vec<i64> = rows(db, &sql, params_from_iter(values), |row| row.get(0))?;
    if query.literals.is_empty() {
        return Ok(ids);
    }
    let rest = expression.as_ref().map(|_| ids.split_off(ids.len().min(READ_FOR_LITERALS)));
    let has_literals = |text: PackedText| {
        text.unpacked()
            .map(|text| text.to_ascii_lowercase())
            .map(|text| query.literals.iter().all(|literal| text.contains(literal)))
    };
    let verdicts = map_while_fetching(ids.iter().map(|id| PackedText::of(db, *id)), has_literals)?;
    let (mut exact, mut others) = (Vec::new(), Vec::new());
    for (id, is_exact) in ids.into_iter().zip(verdicts) {
        if is_exact? { exact.push(id) } else { others.push(id) }
    }
    Ok(rest.map_or(exact.clone(), |rest| [exact, others, rest].concat()))
}

/// A document's head and body as they are stored, so that another thread can unpack them.
struct PackedText(Value, Value);

impl PackedText {
    fn of(db: &Connection, id: i64) -> rusqlite::Result<Self> {
        db.prepare_cached("SELECT head, body FROM document_texts WHERE id = ?")?
            .query_row([id], |row| Ok(Self(row.get(0)?, row.get(1)?)))
    }

    fn unpacked(&self) -> rusqlite::Result<String> {
        let text = |column, value| packed::text_of(value).map_err(|cause| packed::garbled(column, cause));
        Ok([text(0, &self.0)?, text(1, &self.1)?].join(" "))
    }
}

fn text_of(db: &Connection, id: i64) -> rusqlite::Result<String> {
    PackedText::of(db, id)?.unpacked()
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

/// Cuts a text where it matches.
type Marking<'a> = &'a dyn Fn(&str) -> Vec<Piece>;

fn hit(db: &Connection, id: i64, snippet: Marking, highlighted: Marking) -> rusqlite::Result<Hit> {
    let sql = format!(
        "SELECT json_quote(d.kind), t.place, coalesce(t.title, s.title, ''), t.head, t.body, {PROJECT}, json_quote({AGENT}), d.at_millis,
           d.removed OR iif(d.source = 'session', s.stamp = '', EXISTS (SELECT 1 FROM tasks WHERE id = d.key AND (removed OR status = 'deleted'))),
           s.summary ->> 'branch', d.owner
         FROM documents d JOIN document_texts t USING (id) {OWNERS} WHERE d.id = ?"
    );
    db.prepare_cached(&sql)?.query_row([id], |row| {
        let (kind, place, title): (HitKind, Place, String) =
            (from_json(row, 0)?, from_json(row, 1)?, row.get(2)?);
        let (head, body) = (unpack(row, 3)?, unpack(row, 4)?);
        // A task's head is its title, which is shown anyway.
        let text =
            if kind == HitKind::Task && !body.trim().is_empty() { body } else { format!("{head}{body}") };
        let snippet_parts = snippet(&text);
        Ok(Hit {
            id: match &place {
                Place::Session { id, .. }
                | Place::Board { task: Some(id), .. }
                | Place::Plan { task: Some(id), .. } => id.clone(),
                _ => String::new(),
            },
            snippet: snippet_parts.iter().map(|piece| piece.text.as_str()).collect(),
            title_parts: highlighted(&title),
            machine: machine_of(row.get_ref(10)?.as_str()?),
            project: row.get(5)?,
            agent: from_json(row, 6)?,
            timestamp: row.get::<_, Option<i64>>(7)?.and_then(Timestamp::from_millis),
            removed: row.get(8)?,
            kind,
            title,
            snippet_parts,
            place,
            branch: row.get(9)?,
            exact_phrase: false,
            found_in: None,
            line: None,
            command: None,
            failed: false,
            repeat_count: 0,
            repeats: Vec::new(),
        })
    })
}
