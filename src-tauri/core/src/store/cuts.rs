//! Finds where a copy of a far session ends, and the same place in that session once it has been read afresh.

use rusqlite::Connection;

use super::{outlines::SESSION, rows};
use crate::{
    machines::protocol::{Cut, Held, RowNumbers},
    model::Timestamp,
};

/// The stamp of a copy that has more to come.
pub(super) const PARTLY_COPIED: &str = "partly copied";

/// For each kind of row, the number of the first from a time on, or else the number that the next will get.
pub(super) fn numbers_at(db: &Connection, id: &str, millis: i64) -> rusqlite::Result<RowNumbers> {
    let first = |number: &str, time: &str, source: &str| {
        let sql = format!(
            "SELECT max(0, coalesce(min({number}) FILTER (WHERE {time} >= ?2), max({number}) + 1, 0)) FROM {source}"
        );
        db.prepare_cached(&sql)?.query_row((id, millis), |row| row.get(0))
    };
    let own = |table: &str| format!("{table} WHERE session = {SESSION}");
    Ok(RowNumbers {
        subtask: first("number", "at_millis", &own("subtasks"))?,
        position: first("position", "at_millis", &own("blocks"))?,
        request: first("number", "at_millis", &own("requests"))?,
        span: first("number", "start_millis", &own("spans"))?,
        checklist_step: first(
            "number",
            "unixepoch(step ->> 'timestamp', 'subsec') * 1000",
            &own("checklist_steps"),
        )?,
        passage: first(
            "CAST(key AS INTEGER)",
            "at_millis",
            "documents WHERE source = 'session' AND owner = ?1 AND key GLOB '[0-9]*'",
        )?,
    })
}

/// `None` if nothing is stored of the session, or its last copy was broken off.
pub(super) fn held(db: &Connection, id: &str) -> rusqlite::Result<Option<Held>> {
    let sql = "SELECT at_millis, (SELECT coalesce(max(position) + 1, 0) FROM blocks WHERE session = t.session) - position, updated_at,
                 (SELECT max(at_millis) FROM requests WHERE session = t.session)
               FROM sessions s JOIN subtasks t ON session = s.number WHERE id = ? AND stamp != ? AND updated_at NOT NULL
               ORDER BY t.number DESC LIMIT 1";
    let held = |row: &rusqlite::Row| {
        // A request may be dated by its end, which can be later than any message.
        let until_millis = super::time(row, 2)?.map(Timestamp::millis).max(row.get(3)?).unwrap_or(0);
        Ok(Held { prompt_millis: row.get(0)?, message_count: row.get(1)?, until_millis })
    };
    Ok(rows(db, sql, (id, PARTLY_COPIED), held)?.pop())
}

/// On the far side. The copy's last subtask may still go on, so it is sent again if it is all here.
pub(super) fn cut_for(db: &Connection, id: &str, held: &Held) -> rusqlite::Result<i64> {
    let sql = format!(
        "SELECT 1 FROM subtasks t WHERE session = {SESSION} AND at_millis = ?2
           AND (SELECT count(DISTINCT position) FROM blocks WHERE session = t.session AND position >= t.position AND subtask = t.number) >= ?3"
    );
    let has_it = db.prepare_cached(&sql)?.exists((id, held.prompt_millis, held.message_count))?;
    Ok(held.prompt_millis.filter(|_| has_it).unwrap_or(held.until_millis.saturating_add(1)))
}

/// On the far side.
pub(super) fn cut_at(db: &Connection, id: &str, millis: i64) -> rusqlite::Result<Cut> {
    let numbers = numbers_at(db, id, millis)?;
    let sql = format!("SELECT 1 FROM blocks WHERE session = {SESSION} AND position = ?2 AND subtask < ?3");
    let goes_on = db.prepare_cached(&sql)?.exists((id, numbers.position, numbers.subtask))?;
    Ok(Cut { millis, numbers, goes_on })
}
