//! Keeps the index of all the words in messages, tool output included.
//!
//! It has one entry for a run of messages, and no places. That keeps it small, and quick to write.

use std::collections::BTreeMap;

use rusqlite::Connection;

use super::{formats::StoredBlock, packed::from_json, rows};
use crate::{mask::Masker, model::Block, search::Vocabulary};

/// The text of one run. A hit costs reading this much.
const CHUNK_BYTES: usize = 32 * 1024;
/// Messages further apart are in different runs, so that a hit does not cost reading all between them.
const MAX_GAP: u32 = 4;
/// Runs are searched in the order of their ends, so none may reach far back.
const MAX_SPAN_MILLIS: u64 = 3_600_000;

#[derive(Default)]
pub(super) struct Chunk {
    first: u32,
    last: u32,
    /// Its earliest time and its latest.
    millis: (i64, i64),
    bytes: usize,
    words: String,
}

/// Cuts the blocks that are being written into runs.
#[derive(Default)]
pub(super) struct Chunks {
    all: Vec<Chunk>,
    open: Vocabulary,
}

impl Chunks {
    /// Blocks must come in their order.
    pub fn add(&mut self, position: u32, millis: i64, block: &Block, masker: Masker) {
        let goes_on = |it: &Chunk| {
            let is_near = position <= it.last + MAX_GAP && millis.abs_diff(it.millis.0) <= MAX_SPAN_MILLIS;
            position == it.last || (it.bytes < CHUNK_BYTES && is_near)
        };
        if !self.all.last().is_some_and(goes_on) {
            self.close();
            self.all.push(Chunk { first: position, millis: (millis, millis), ..Chunk::default() });
        }
        let Some(chunk) = self.all.last_mut() else { return };
        (chunk.last, chunk.millis) = (position, (chunk.millis.0.min(millis), chunk.millis.1.max(millis)));
        for (_, text) in block.parts() {
            chunk.bytes += text.len();
            self.open.add(&masker.text(text));
        }
    }

    fn close(&mut self) {
        if let Some(chunk) = self.all.last_mut() {
            chunk.words = self.open.take();
        }
    }

    pub fn finish(mut self) -> Vec<Chunk> {
        self.close();
        self.all
    }
}

impl Chunk {
    pub fn bytes(&self) -> usize {
        self.words.len()
    }
}

/// The words of a transaction's new runs, which FTS5 takes best at its end and in order.
#[derive(Default)]
pub(super) struct NewChunks(BTreeMap<i64, String>);

impl NewChunks {
    /// `message_count` is given once the session has been read to its end.
    pub fn save(
        &mut self,
        db: &Connection,
        session: i64,
        chunks: Vec<Chunk>,
        message_count: Option<u32>,
    ) -> rusqlite::Result<()> {
        let sql = "SELECT id FROM chunks WHERE session = ? AND first_position >= ?";
        for stale in rows(db, sql, (session, message_count), |row| row.get::<_, i64>(0))? {
            db.execute("DELETE FROM chunks WHERE id = ?", [stale])?;
        }
        for Chunk { first, last, millis, words, .. } in chunks {
            db.prepare_cached("INSERT INTO chunks VALUES (NULL, ?, ?, ?, ?, ?)")?
                .execute((session, first, last, millis.0, millis.1))?;
            self.0.insert(db.last_insert_rowid(), words);
        }
        Ok(())
    }

    pub fn finish(self, db: &Connection) -> rusqlite::Result<()> {
        for (id, words) in self.0 {
            // It may have been deleted again since.
            if db.prepare_cached("SELECT 1 FROM chunks WHERE id = ?")?.exists([id])? {
                db.prepare_cached("INSERT INTO chunk_words (rowid, words) VALUES (?, ?)")?
                    .execute((id, words))?;
            }
        }
        Ok(())
    }
}

/// For messages that were copied without their words, or masked since.
pub(super) fn index_afresh(db: &Connection) -> rusqlite::Result<()> {
    db.execute_batch("INSERT INTO chunk_words (chunk_words) VALUES ('delete-all'); DELETE FROM chunks")?;
    let sql = "SELECT number, coalesce(unixepoch(started_at), 0) * 1000 FROM sessions ORDER BY started_at";
    for (session, mut millis) in rows(db, sql, [], |row| <(i64, i64)>::try_from(row))? {
        let (mut chunks, mut new) = (Chunks::default(), NewChunks::default());
        let sql = "SELECT position, at_millis, body FROM blocks JOIN bodies ON id = body_id WHERE session = ? ORDER BY position, number";
        rows(db, sql, [session], |row| {
            millis = row.get::<_, Option<i64>>(1)?.unwrap_or(millis);
            // One that is garbled costs only its own words.
            if let Ok(StoredBlock(block)) = from_json(row, 2) {
                chunks.add(row.get(0)?, millis, &block, Masker { is_on: false });
            }
            Ok(())
        })?;
        new.save(db, session, chunks.finish(), None)?;
        new.finish(db)?;
    }
    Ok(())
}
