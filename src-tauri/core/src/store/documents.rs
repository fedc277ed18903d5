//! Keeps the search index in step with sessions, tasks and plans.

use std::collections::{BTreeMap, HashSet};

use rusqlite::{Connection, OptionalExtension, types::Value};

use super::{
    packed::{pack, unpack},
    rows, to_json,
};
use crate::{hash::stable_hash, mask::Masker, model::*, search::Indexed, sources::Passage};

/// How many documents of one minute have ids in their time's order.
const PER_MINUTE: i64 = 1 << 14;

/// One that rises with the time. `None` if that minute has none left.
fn free_id(db: &Connection, millis: i64) -> rusqlite::Result<Option<i64>> {
    let sql = "SELECT nullif(coalesce(max(id) + 1, ?1), ?2) FROM documents WHERE id >= ?1 AND id < ?2";
    let first = millis / 60_000 * PER_MINUTE + 1;
    db.prepare_cached(sql)?.query_row((first, first + PER_MINUTE), |row| row.get(0))
}

pub(super) struct Document {
    key: String,
    kind: &'static str,
    at: Option<Timestamp>,
    place: Place,
    title: Option<String>,
    /// `None` if it has no text.
    text: Option<Text>,
    hash: i64,
}

/// Made beforehand, on the reading thread where there is one.
struct Text {
    head: Value,
    body: Value,
    words: Indexed,
}

impl Document {
    fn new(
        key: String,
        kind: &'static str,
        at: Option<Timestamp>,
        place: Place,
        title: Option<String>,
        head: String,
        body: String,
    ) -> Self {
        let parts =
            [&to_json(&place).unwrap_or_default(), title.as_deref().unwrap_or_default(), &head, &body];
        let hash = parts
            .iter()
            .fold(0_u64, |hash, part| hash.rotate_left(7) ^ stable_hash(part.as_bytes()))
            .cast_signed();
        let has_text = !(head.trim().is_empty() && body.trim().is_empty());
        let text =
            has_text.then(|| Text { words: Indexed::of(&head, &body), head: pack(head), body: pack(body) });
        Self { key, kind, at, place, title, text, hash }
    }

    /// A session's own title, if it has one, and the passages that were read.
    pub fn of_session(
        summary: &SessionSummary,
        title: Option<&str>,
        passages: &[Passage],
        masker: Masker,
    ) -> Vec<Self> {
        let document = |key, (subtask, message), at, head: &str, body: &str| {
            let (place, head, body) = (
                Place::Session { id: summary.id.clone(), subtask, message },
                masker.text(head),
                masker.text(body),
            );
            Self::new(key, "session", at, place, None, head.into(), body.into())
        };
        let passages = passages.iter().map(|it| {
            document(
                it.number.to_string(),
                (Some(it.subtask_index), it.position),
                it.at,
                &it.prompt,
                &it.work,
            )
        });
        [document("title".into(), (None, None), summary.started_at, title.unwrap_or_default(), "")]
            .into_iter()
            .chain(passages)
            .collect()
    }

    pub fn of_given_title(session: &SessionSummary, title: &str) -> Self {
        let place = Place::session(&session.id, None);
        Self::new(
            "given title".into(),
            "session",
            session.started_at,
            place,
            None,
            title.into(),
            String::new(),
        )
    }

    /// With its words.
    pub fn bytes(&self) -> usize {
        self.text.as_ref().map_or(0, |text| 2 * (text.words.head.len() + text.words.body.len()))
    }
}

/// The words of a transaction's new documents. FTS5 writes out a segment whenever an id is lower
/// than the last or another table is written, so they are given to it at the end, and in order.
#[derive(Default)]
pub(super) struct NewWords(BTreeMap<i64, Indexed>);

impl NewWords {
    /// Writes nothing if it is there as it is.
    pub fn save(
        &mut self,
        db: &Connection,
        source: &str,
        owner: &str,
        document: Document,
    ) -> rusqlite::Result<()> {
        let Document { key, kind, at, place, title, text, hash } = document;
        let millis = at.map(Timestamp::millis);
        let known: Option<(i64, i64, Option<i64>, bool)> = db
            .prepare_cached(
                "SELECT id, hash, at_millis, removed FROM documents WHERE source = ? AND owner = ? AND key = ?",
            )?
            .query_row((source, owner, &key), |row| row.try_into())
            .optional()?;
        match known {
            Some((_, known, at, false)) if (known, at) == (hash, millis) => return Ok(()),
            Some((id, ..)) => drop(db.prepare_cached("DELETE FROM documents WHERE id = ?")?.execute([id])?),
            None => {}
        }
        let Some(Text { head, body, words }) = text else { return Ok(()) };
        let id = free_id(db, millis.unwrap_or(0))?;
        db.prepare_cached("INSERT INTO documents VALUES (?, ?, ?, ?, ?, ?, 0, ?)")?
            .execute((id, source, owner, key, kind, millis, hash))?;
        let id = db.last_insert_rowid();
        db.prepare_cached("INSERT INTO document_texts VALUES (?, ?, ?, ?, ?)")?.execute((
            id,
            to_json(&place)?,
            title,
            head,
            body,
        ))?;
        self.0.insert(id, words);
        Ok(())
    }

    pub fn finish(self, db: &Connection) -> rusqlite::Result<()> {
        for (id, words) in self.0 {
            // It may have been deleted again since.
            if db.prepare_cached("SELECT 1 FROM documents WHERE id = ?")?.exists([id])? {
                add_words(db, id, words)?;
            }
        }
        Ok(())
    }

    pub fn save_session(
        &mut self,
        db: &Connection,
        id: &str,
        documents: Vec<Document>,
        passage_count: Option<u32>,
    ) -> rusqlite::Result<()> {
        documents.into_iter().try_for_each(|document| self.save(db, "session", id, document))?;
        // Restoring a checkpoint shortens a session.
        let sql =
            "SELECT id FROM documents WHERE source = 'session' AND owner = ? AND CAST(key AS INTEGER) >= ?";
        for stale in rows(db, sql, (id, passage_count), |row| row.get::<_, i64>(0))? {
            db.execute("DELETE FROM documents WHERE id = ?", [stale])?;
        }
        Ok(())
    }

    pub fn save_task(&mut self, db: &Connection, task: &Task) -> rusqlite::Result<()> {
        let place = Place::Board { id: task.list_id.clone(), task: Some(task.id.clone()) };
        let (title, head, body) =
            (Some(task.subject.clone()), task.subject.clone(), task.description.clone());
        self.save(
            db,
            "list",
            &task.list_id,
            Document::new(task.id.clone(), "task", task.updated_at, place, title, head, body),
        )
    }
}

/// `tags` is every tag of the project. What is in none of them is kept, and marked as removed. What the
/// plan of the `main` worktree has too is found there.
pub(super) fn index_plan(
    db: &Connection,
    project: &str,
    main: Option<&str>,
    tags: &[Plan],
    masker: Masker,
) -> rusqlite::Result<()> {
    let (mut keys, mut index) = (HashSet::new(), NewWords::default());
    let sql = "SELECT key FROM documents WHERE source = 'plan' AND owner = ?";
    let in_main: HashSet<String> = rows(db, sql, [main], |row| row.get(0))?.into_iter().collect();
    for (tag, task) in tags.iter().flat_map(|plan| plan.rows().into_iter().map(|task| (&plan.tag, task))) {
        let mut save = |key: String, kind, at, note, head: &str, body: &str| {
            let place = Place::Plan {
                project: project.into(),
                tag: Some(tag.clone()),
                task: Some(task.key.clone()),
                note,
            };
            let (key, title) =
                (format!("{tag}/{key}"), Some(format!("{} {}", task.id, masker.text(&task.title))));
            match keys.insert(key.clone()) {
                true if in_main.contains(&key) => db
                    .prepare_cached("DELETE FROM documents WHERE source = 'plan' AND owner = ? AND key = ?")?
                    .execute((project, key))
                    .map(drop),
                true => index.save(
                    db,
                    "plan",
                    project,
                    Document::new(
                        key,
                        kind,
                        at,
                        place,
                        title,
                        masker.text(head).into(),
                        masker.text(body).into(),
                    ),
                ),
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
    index.finish(db)
}

/// For a database whose documents were copied without their words.
pub(super) fn index_afresh(db: &Connection) -> rusqlite::Result<()> {
    db.execute_batch(
        "DELETE FROM documents WHERE id NOT IN (SELECT id FROM document_texts)
           OR (source = 'session' AND owner NOT IN (SELECT id FROM sessions))
           OR (source = 'list' AND key NOT IN (SELECT id FROM tasks))",
    )?;
    rows(db, "SELECT id, head, body FROM document_texts ORDER BY id", [], |row| {
        add_words(db, row.get(0)?, Indexed::of(&unpack(row, 1)?, &unpack(row, 2)?))
    })
    .map(drop)
}

fn add_words(db: &Connection, id: i64, words: Indexed) -> rusqlite::Result<()> {
    db.prepare_cached("INSERT INTO words (rowid, head, body, joined) VALUES (?, ?, ?, ?)")?
        .execute((id, words.head, words.body, words.joined))
        .map(drop)
}
