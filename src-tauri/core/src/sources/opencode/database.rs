//! Every query that is run on the database. It also holds logins, so each names its tables and columns.
//!
//! OpenCode 2 writes `session_v2` and `session_message`. OpenCode 1 and Kilo write `session`, `message` and `part`.

use std::{collections::HashSet, path::Path};

use rusqlite::{Connection, OptionalExtension, Params, Result, Row, types::ValueRef};
use serde_json::Value;

use super::paths::OPENCODE;
use crate::{
    model::{Problem, Timestamp},
    sources::{Location, Stamp, foreign_db, json},
};

/// Of the sessions that have no row in `event_sequence`, so many of the latest have their messages counted.
const COUNTED_SESSIONS: usize = 16;

pub struct Tables<'a> {
    db: &'a Connection,
    names: HashSet<String>,
}

pub struct SessionRow {
    pub is_v2: bool,
    pub directory: Option<String>,
    pub title: Option<String>,
    pub parent_id: Option<String>,
    pub version: Option<String>,
    pub created: Option<Timestamp>,
    /// The first message that an undo has hidden, until the next prompt deletes it.
    pub reverted_from: Option<String>,
}

/// With the parts that it is made of, each as its JSON.
pub struct MessageRow {
    /// `user`, `assistant`, or one of the kinds that only OpenCode 2 has.
    pub kind: String,
    pub data: Value,
    pub parts: Vec<Value>,
    /// Some of its JSON could not be read.
    pub is_broken: bool,
    pub bytes: u64,
}

fn all<T>(
    db: &Connection,
    sql: &str,
    params: impl Params,
    read: impl FnMut(&Row) -> Result<T>,
) -> Result<Vec<T>> {
    db.prepare_cached(sql)?.query_map(params, read)?.collect()
}

/// A value of another type counts as absent.
fn text(row: &Row, column: usize) -> Option<String> {
    match row.get_ref(column).ok()? {
        ValueRef::Text(bytes) | ValueRef::Blob(bytes) if !bytes.is_empty() => {
            Some(json::decode(bytes).into_owned())
        }
        _ => None,
    }
}

pub fn sessions(file: &Path) -> std::result::Result<Vec<Location>, Problem> {
    let (files, versions) =
        (foreign_db::files(file), foreign_db::read(file, |db| Tables::of(db)?.versions())?);
    let newer =
        "Is of a version that this Yardlight does not know, so its sessions are left out. Update Yardlight.";
    let location = |(id, version)| Location {
        version: Some(version),
        ..Location::new(OPENCODE.agent(), id, file.into(), files.clone())
    };
    Ok(versions.ok_or_else(|| Problem::new(file, newer))?.into_iter().map(location).collect())
}

impl<'a> Tables<'a> {
    pub fn of(db: &'a Connection) -> Result<Self> {
        let names = all(db, "SELECT name FROM sqlite_master WHERE type = 'table'", [], |row| row.get(0))?;
        Ok(Self { db, names: names.into_iter().collect() })
    }

    /// Columns are added most months, so one that is missing reads as null.
    fn columns(&self, table: &str, wanted: &[&str]) -> Result<String> {
        let known: Vec<String> =
            all(self.db, "SELECT name FROM pragma_table_info(?)", [table], |row| row.get(0))?;
        let column = |name: &&str| {
            if known.iter().any(|known| known == name) { (*name).to_owned() } else { "NULL".into() }
        };
        Ok(wanted.iter().map(column).collect::<Vec<_>>().join(", "))
    }

    /// An upgrade copies the sessions and leaves the old table, so the newer comes first.
    fn session_tables(&self) -> impl Iterator<Item = &'static str> {
        ["session_v2", "session"].into_iter().filter(|table| self.names.contains(*table))
    }

    /// Each session's id, with what differs whenever it has changed. `None` if the schema is not known.
    fn versions(&self) -> Result<Option<Vec<(String, Stamp)>>> {
        let is_newer =
            |name: &String| name.strip_prefix("session_v").and_then(|it| it.parse::<u32>().ok()) > Some(2);
        // A database that is being made has a table or two of its own at first.
        if self.names.iter().any(is_newer) || (self.session_tables().next().is_none() && self.names.len() > 2)
        {
            return Ok(None);
        }
        let (mut found, mut seen) = (Vec::new(), HashSet::new());
        for table in self.session_tables() {
            let sequence = match self.names.contains("event_sequence") {
                true => "(SELECT seq FROM event_sequence WHERE aggregate_id = id)",
                false => "NULL",
            };
            let sql =
                format!("SELECT id, {}, {sequence} FROM {table}", self.columns(table, &["time_updated"])?);
            let mut rows: Vec<(Option<String>, i64, Option<i64>)> =
                all(self.db, &sql, [], |row| Ok((text(row, 0), row.get(1).unwrap_or(0), row.get(2).ok())))?;
            rows.sort_by_key(|(_, updated, _)| std::cmp::Reverse(*updated));
            for (place, (id, updated, sequence)) in rows.into_iter().enumerate() {
                let Some(id) = id.filter(|id| seen.insert(id.clone())) else { continue };
                let change = match sequence {
                    Some(sequence) => sequence.to_string(),
                    None if place < COUNTED_SESSIONS => self.counts(table, &id)?,
                    None => String::new(),
                };
                found.push((
                    id,
                    Stamp { text: format!(" {table}@{updated}#{change}"), modified_millis: updated },
                ));
            }
        }
        Ok(Some(found))
    }

    /// A session's own time stands still while a call begins and ends.
    fn counts(&self, table: &str, id: &str) -> Result<String> {
        let tables: &[&str] = if table == "session" { &["message", "part"] } else { &["session_message"] };
        let count = |table: &&str| {
            let sql =
                format!("SELECT count(*) || '@' || total(time_updated) FROM {table} WHERE session_id = ?");
            self.db.prepare_cached(&sql)?.query_row([id], |row| row.get::<_, String>(0))
        };
        tables.iter().filter(|table| self.names.contains(**table)).map(count).collect()
    }

    pub fn session(&self, id: &str) -> Result<Option<SessionRow>> {
        for table in self.session_tables() {
            let columns = self
                .columns(table, &["directory", "title", "parent_id", "version", "time_created", "revert"])?;
            let read = |row: &Row| {
                let revert = text(row, 5).map(|revert| json::nested(&revert)).unwrap_or_default();
                Ok(SessionRow {
                    is_v2: table == "session_v2",
                    directory: text(row, 0),
                    title: text(row, 1),
                    parent_id: text(row, 2),
                    version: text(row, 3),
                    created: row.get(4).ok().and_then(Timestamp::from_millis),
                    reverted_from: revert["messageID"].as_str().map(String::from),
                })
            };
            let sql = format!("SELECT {columns} FROM {table} WHERE id = ?");
            if let Some(session) = self.db.prepare_cached(&sql)?.query_row([id], read).optional()? {
                return Ok(Some(session));
            }
        }
        Ok(None)
    }

    /// In order, each with its time.
    pub fn message_ids(&self, session_id: &str, is_v2: bool) -> Result<Vec<(String, Option<Timestamp>)>> {
        let sql = match is_v2 {
            true => "SELECT id, time_created FROM session_message WHERE session_id = ? ORDER BY seq",
            false => "SELECT id, time_created FROM message WHERE session_id = ? ORDER BY time_created, id",
        };
        let read = |row: &Row| {
            Ok((text(row, 0).unwrap_or_default(), row.get(1).ok().and_then(Timestamp::from_millis)))
        };
        all(self.db, sql, [session_id], read)
    }

    pub fn message(&self, session_id: &str, id: &str, is_v2: bool) -> Result<MessageRow> {
        let (mut is_broken, mut bytes) = (false, 0);
        let mut parsed = |row: &Row| {
            let text = text(row, 0).unwrap_or_default();
            let value = json::nested(&text);
            (is_broken, bytes) = (is_broken || value.is_null(), bytes + text.len() as u64);
            value
        };
        let sql = match is_v2 {
            true => "SELECT data, type FROM session_message WHERE id = ?",
            false => "SELECT data, NULL FROM message WHERE id = ?",
        };
        let (mut data, kind) =
            all(self.db, sql, [id], |row| Ok((parsed(row), text(row, 1))))?.pop().unwrap_or_default();
        let mut parts = match is_v2 {
            false => all(self.db, "SELECT data FROM part WHERE message_id = ? ORDER BY id", [id], |row| {
                Ok(parsed(row))
            })?,
            true if self.names.contains("session_part") => {
                let sql = "SELECT data, type, call_id FROM session_part WHERE session_id = ? AND message_id = ? ORDER BY ordinal";
                let part = |row: &Row| {
                    let mut part = parsed(row);
                    for (key, column) in [("type", 1), ("id", 2)] {
                        part.as_object_mut().map(|part| part.entry(key).or_insert(text(row, column).into()));
                    }
                    Ok(part)
                };
                all(self.db, sql, [session_id, id], part)?
            }
            true => Vec::new(),
        };
        if let Some(Value::Array(content)) =
            data.get_mut("content").filter(|_| parts.is_empty()).map(Value::take)
        {
            parts = content;
        }
        let kind = kind.or_else(|| data["role"].as_str().map(String::from)).unwrap_or_default();
        Ok(MessageRow { kind, data, parts, is_broken, bytes })
    }
}
