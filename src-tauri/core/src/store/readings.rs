//! Gives a reader what earlier reads of its session have stored.

use std::{cell::RefCell, collections::HashMap};

use rusqlite::{Row, ToSql};

use super::{
    Store,
    formats::{StoredBlock, StoredFileUse, StoredSubtask},
    messages::{BLOCKS, block},
    outlines::{FILE_USES, SESSION, totals_of},
    packed::{from_json, unpack},
    requests::{identity, request},
    rows,
};
use crate::{
    Error, Result,
    model::*,
    sources::{BlockKey, BlockRow, SessionTotals, Stored, SubtaskRow},
};

/// A reader cannot fail, so the first error is kept here, and its reading is then thrown away.
pub struct StoredRows<'a> {
    store: &'a Store,
    id: &'a str,
    error: RefCell<Option<Error>>,
}

impl Store {
    pub fn stored_rows<'a>(&'a self, id: &'a str) -> StoredRows<'a> {
        StoredRows { store: self, id, error: RefCell::default() }
    }

    /// Where the last read ended. A cursor of another version of the source is as good as none.
    pub fn last_reading(
        &self,
        id: &str,
        source_version: u32,
    ) -> Result<(SessionTotals, Option<serde_json::Value>)> {
        let sql = format!("SELECT cursor FROM readings WHERE session = {SESSION} AND source_version = ?2");
        let texts = "SELECT head, body FROM documents JOIN document_texts USING (id) WHERE (source, owner, key) = ('session', ?, ?)";
        self.read(|db| {
            let mut totals = totals_of(db, id)?;
            let (open, both) =
                (&mut totals.passages.open, |row: &Row| Ok((unpack(row, 0)?, unpack(row, 1)?)));
            (open.prompt, open.work) =
                rows(db, texts, (id, open.number.to_string()), both)?.pop().unwrap_or_default();
            Ok((totals, rows(db, &sql, (id, source_version), |row| from_json(row, 0))?.pop()))
        })
    }

    /// From a message's position on.
    pub fn block_hashes(&self, id: &str, from: u32) -> Result<HashMap<BlockKey, i64>> {
        let sql =
            format!("SELECT position, number, hash FROM blocks WHERE session = {SESSION} AND position >= ?2");
        let hash = |row: &Row| Ok(((row.get(0)?, row.get(1)?), row.get(2)?));
        Ok(self.read(|db| rows(db, &sql, (id, from), hash))?.into_iter().collect())
    }
}

impl StoredRows<'_> {
    pub fn into_result(self) -> Result<()> {
        self.error.into_inner().map_or(Ok(()), Err)
    }

    fn kept<T>(&self, found: Result<Vec<T>>) -> Vec<T> {
        found.map_err(|error| _ = self.error.borrow_mut().get_or_insert(error)).unwrap_or_default()
    }

    fn all<T>(
        &self,
        sql: &str,
        keys: &[&dyn ToSql],
        read: impl FnMut(&Row) -> rusqlite::Result<T>,
    ) -> Vec<T> {
        let values: Vec<_> = [&self.id as &dyn ToSql].into_iter().chain(keys.iter().copied()).collect();
        self.kept(self.store.read(|db| rows(db, sql, &values[..], read)))
    }

    fn one<T>(
        &self,
        sql: &str,
        keys: &[&dyn ToSql],
        read: impl FnMut(&Row) -> rusqlite::Result<T>,
    ) -> Option<T> {
        self.all(sql, keys, read).pop()
    }
}

fn subtask(row: &Row) -> rusqlite::Result<SubtaskRow> {
    Ok(SubtaskRow {
        entry: from_json::<StoredSubtask>(row, 0)?.0,
        position: row.get(1)?,
        identity: identity(row)?,
        is_unprompted: row.get(4)?,
    })
}

impl Stored for StoredRows<'_> {
    fn subtask(&self, index: u32) -> Option<SubtaskRow> {
        let sql = format!(
            "SELECT entry, position, identity, is_marked_copy, is_unprompted FROM subtasks WHERE session = {SESSION} AND number = ?2"
        );
        self.one(&sql, &[&index], subtask)
    }

    fn subtasks_from(&self, first: u32) -> Vec<(SubtaskRow, Vec<Request>)> {
        let mut requests = HashMap::<u32, Vec<Request>>::new();
        let sql = format!(
            "SELECT * FROM requests WHERE session = {SESSION} AND number >= 0 AND subtask >= ?2 ORDER BY number"
        );
        self.all(&sql, &[&first], request)
            .into_iter()
            .for_each(|it| requests.entry(it.subtask_index).or_default().push(it));
        let sql = format!(
            "SELECT entry, position, identity, is_marked_copy, is_unprompted, prompt FROM subtasks JOIN prompts USING (session, number)
             WHERE session = {SESSION} AND number >= ?2 AND NOT is_migrated ORDER BY number"
        );
        self.all(&sql, &[&first], |row| {
            let mut found = subtask(row)?;
            found.entry.prompt = unpack(row, 5)?;
            let own = requests.remove(&found.entry.subtask_index).unwrap_or_default();
            Ok((found, own))
        })
    }

    fn messages(&self, subtask: u32) -> Vec<Message> {
        let query = MessageQuery { subtask: Some(subtask), ..MessageQuery::default() };
        self.kept(self.store.messages(self.id, &query, u32::MAX).map(|page| page.messages))
    }

    fn block(&self, (position, number): BlockKey) -> Option<BlockRow> {
        let sql = format!("{BLOCKS} WHERE session = {SESSION} AND position = ?2 AND number = ?3");
        self.one(&sql, &[&position, &number], block)
    }

    fn side_output(&self, name: &str) -> Option<String> {
        let sql = format!(
            "SELECT body FROM side_outputs JOIN bodies ON id = body_id WHERE session = {SESSION} AND name = ?2"
        );
        match self.one(&sql, &[&name], |row| from_json::<StoredBlock>(row, 0))?.0 {
            Block::Tool { call } => call.result,
            _ => None,
        }
    }

    fn file(&self, path: &str) -> Option<FileUse> {
        let sql = format!("{FILE_USES} WHERE session = {SESSION} AND path = ?2");
        self.one(&sql, &[&path], |row| Ok(from_json::<StoredFileUse>(row, 0)?.0))
    }

    fn recall(&self, key: u64) -> Option<String> {
        let sql = format!("SELECT value FROM remembered WHERE session = {SESSION} AND key = ?2");
        self.one(&sql, &[&key.cast_signed()], |row| row.get(0))
    }
}
