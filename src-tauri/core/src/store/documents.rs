//! Keeps the search index in step with sessions, tasks and plans.

use std::collections::HashSet;

use rusqlite::{Connection, OptionalExtension};

use super::{rows, to_json};
use crate::{
    model::*,
    search::Indexed,
    sources::{Session, stable_hash},
};

/// How many documents of one minute have ids in their time's order.
const PER_MINUTE: i64 = 1 << 14;

struct Document<'a> {
    key: String,
    kind: &'static str,
    at: Option<Timestamp>,
    place: Place,
    title: Option<String>,
    head: &'a str,
    body: &'a str,
}

/// Writes nothing if it is there as it is.
fn save(db: &Connection, source: &str, owner: &str, document: &Document) -> rusqlite::Result<()> {
    let Document { key, kind, at, title, head, body, .. } = document;
    let place = to_json(&document.place)?;
    let parts = [&place, title.as_deref().unwrap_or_default(), head, body];
    let hash = parts
        .iter()
        .fold(0_u64, |hash, part| hash.rotate_left(7) ^ stable_hash(part.as_bytes()))
        .cast_signed();
    let millis = at.map(Timestamp::millis);
    let known: Option<(i64, i64, Option<i64>, bool)> = db
        .prepare_cached(
            "SELECT id, hash, at_millis, removed FROM documents WHERE source = ? AND owner = ? AND key = ?",
        )?
        .query_row((source, owner, key), |row| row.try_into())
        .optional()?;
    match known {
        Some((_, known, at, false)) if (known, at) == (hash, millis) => return Ok(()),
        Some((id, ..)) => drop(db.prepare_cached("DELETE FROM documents WHERE id = ?")?.execute([id])?),
        None => {}
    }
    if head.trim().is_empty() && body.trim().is_empty() {
        return Ok(());
    }
    let first = millis.unwrap_or(0) / 60_000 * PER_MINUTE + 1;
    let id: Option<i64> = db
        .prepare_cached(
            "SELECT nullif(coalesce(max(id) + 1, ?1), ?2) FROM documents WHERE id >= ?1 AND id < ?2",
        )?
        .query_row((first, first + PER_MINUTE), |row| row.get(0))?;
    db.prepare_cached("INSERT INTO documents VALUES (?, ?, ?, ?, ?, ?, 0, ?)")?
        .execute((id, source, owner, key, kind, millis, hash))?;
    let (id, words) = (db.last_insert_rowid(), Indexed::of(head, body));
    db.prepare_cached("INSERT INTO document_texts VALUES (?, ?, ?, ?, ?)")?
        .execute((id, place, title, head, body))?;
    db.prepare_cached("INSERT INTO words (rowid, head, body, joined) VALUES (?, ?, ?, ?)")?
        .execute((id, words.head, words.body, words.joined))
        .map(drop)
}

pub(super) fn index_session(db: &Connection, session: &Session) -> rusqlite::Result<()> {
    let (summary, id) = (&session.summary, &session.summary.id);
    let document = |key, subtask, at, head, body| {
        let place = Place::Session { id: id.clone(), subtask };
        Document { key, kind: "session", at, place, title: None, head, body }
    };
    let title = if session.has_own_title { summary.title.as_str() } else { "" };
    save(db, "session", id, &document("title".into(), None, summary.started_at, title, ""))?;
    for passage in &session.passages {
        let (key, subtask) = (passage.number.to_string(), Some(passage.subtask_index));
        save(db, "session", id, &document(key, subtask, passage.at, &passage.prompt, &passage.work))?;
    }
    // Restoring a checkpoint shortens a task.
    let sql = "SELECT id FROM documents WHERE source = 'session' AND owner = ? AND CAST(key AS INTEGER) > ?";
    let last = session.passages.last().map_or(0, |passage| passage.number);
    for stale in rows(db, sql, (id, last), |row| row.get::<_, i64>(0))? {
        db.execute("DELETE FROM documents WHERE id = ?", [stale])?;
    }
    Ok(())
}

pub(super) fn index_task(db: &Connection, task: &Task) -> rusqlite::Result<()> {
    let document = Document {
        key: task.id.clone(),
        kind: "task",
        at: task.updated_at,
        place: Place::Board { id: task.list_id.clone(), task: Some(task.id.clone()) },
        title: Some(task.subject.clone()),
        head: &task.subject,
        body: &task.description,
    };
    save(db, "list", &task.list_id, &document)
}

/// `tags` is every tag of the project. What is in none of them is kept, and marked as removed.
pub(super) fn index_plan(db: &Connection, project: &str, tags: &[Plan]) -> rusqlite::Result<()> {
    let mut keys = HashSet::new();
    for (tag, task) in tags.iter().flat_map(|plan| plan.rows().into_iter().map(|task| (&plan.tag, task))) {
        let mut save = |key: String, kind, at, note, head, body: &str| {
            let place =
                Place::Plan { project: project.into(), tag: tag.clone(), task: task.key.clone(), note };
            let (key, title) = (format!("{tag}/{key}"), Some(format!("{} {}", task.id, task.title)));
            match keys.insert(key.clone()) {
                true => save(db, "plan", project, &Document { key, kind, at, place, title, head, body }),
                false => Ok(()),
            }
        };
        let details =
            task.thread.iter().filter(|entry| entry.timestamp.is_none()).map(|entry| entry.text.as_str());
        let body: Vec<_> = [task.description.as_str()]
            .into_iter()
            .chain(details)
            .chain([task.test_strategy.as_str()])
            .collect();
        save(task.key.clone(), "task", task.updated_at, None, task.title.as_str(), &body.join("\n"))?;
        for (at, text) in task.thread.iter().filter_map(|entry| Some((entry.timestamp?, &entry.text))) {
            save(format!("{at}/{:x}", stable_hash(text.as_bytes())), "note", Some(at), Some(at), "", text)?;
        }
    }
    let sql = "SELECT id, key FROM documents WHERE source = 'plan' AND owner = ? AND NOT removed";
    for (id, key) in rows(db, sql, [project], |row| <(i64, String)>::try_from(row))? {
        if !keys.contains(&key) {
            db.execute("UPDATE documents SET removed = 1 WHERE id = ?", [id])?;
        }
    }
    Ok(())
}

/// A deleted document's words stay in the index until it is rewritten.
pub(super) fn purge(db: &Connection) -> rusqlite::Result<()> {
    db.execute_batch("INSERT INTO words (words) VALUES ('optimize')")
}
