//! Writes a session's subtasks, messages, files and checklist. A row that is stored as it is costs no write.

use std::collections::BTreeSet;

use rusqlite::{Connection, OptionalExtension, Params};

use super::{
    migrated::share_with_migrated_twins,
    packed,
    prepared::{Prepared, PreparedBlock},
    requests::{self, Recount},
    rows,
    task_links::save_mentions,
};
use crate::sources::BlockKey;

/// `session` is its number.
pub(super) fn save(
    db: &Connection,
    session: i64,
    new: &Prepared,
    revision: i64,
    recount: &mut Recount,
) -> rusqlite::Result<()> {
    let mut writer = Writer { db, session, revision, growth: 0 };
    writer.cut_back(new, recount)?;
    new.blocks.iter().try_for_each(|block| writer.block(block))?;
    writer.subtasks(new, recount)?;
    writer.small_rows(new)?;
    let has_changed_files = new.blocks.iter().any(|block| matches!(block.deed, Some("change" | "revert")));
    if has_changed_files || new.restart_at.is_some() || new.subtasks.iter().any(|subtask| subtask.is_undone) {
        recount.reviews.insert(session);
    }
    requests::save(db, session, &new.requests, recount)?;
    for subtask in new.subtasks.iter().filter(|subtask| subtask.identity.is_some()) {
        share_with_migrated_twins(db, session, subtask, recount)?;
    }
    let (version, cursor) = new.cursor.as_ref().map(|(version, cursor)| (version, cursor)).unzip();
    writer.run(
        "INSERT OR REPLACE INTO readings VALUES (?, ?, ?, ?)",
        (session, &new.totals, version, cursor),
    )?;
    writer
        .run(
            "UPDATE sessions SET size_bytes = max(0, size_bytes + ?) WHERE number = ?",
            (writer.growth, session),
        )
        .map(drop)
}

struct Writer<'a> {
    db: &'a Connection,
    session: i64,
    revision: i64,
    /// In bytes, of its messages and prompts.
    growth: i64,
}

impl Writer<'_> {
    /// Returns whether it changed a row.
    fn run(&self, sql: &str, params: impl Params) -> rusqlite::Result<bool> {
        self.db.prepare_cached(sql)?.execute(params).map(|rows| rows > 0)
    }

    /// `sql` returns the size of each row that it deletes.
    fn delete(&mut self, sql: &str, params: impl Params) -> rusqlite::Result<()> {
        self.growth -= rows(self.db, sql, params, |row| row.get::<_, i64>(0))?.iter().sum::<i64>();
        Ok(())
    }

    /// Deletes what a read that went back has not given again.
    fn cut_back(&mut self, new: &Prepared, recount: &mut Recount) -> rusqlite::Result<()> {
        let (session, extent) = (self.session, &new.extent);
        new.stale_blocks.iter().try_for_each(|key| self.delete_block(*key))?;
        if new.restart_at == Some(0) {
            self.run("DELETE FROM remembered WHERE session = ?", [session])?;
            // Those that a fork had lent it.
            let sql = "DELETE FROM requests WHERE session = ? AND number < 0 RETURNING subtask";
            for subtask in rows(self.db, sql, [session], |row| row.get(0))? {
                recount.has_deleted = true;
                recount.subtasks.insert((session, subtask));
            }
            self.run("DELETE FROM checklist_items WHERE session = ?", [session])?;
            let paths = rows(self.db, "SELECT path FROM file_uses WHERE session = ?", [session], |row| {
                row.get::<_, String>(0)
            })?;
            for path in paths.iter().filter(|path| !new.files.contains_key(*path)) {
                self.run("DELETE FROM file_uses WHERE session = ? AND path = ?", (session, path))?;
            }
        }
        // Until the read has reached the end, the later subtasks may be all that there is of them.
        if new.is_unfinished {
            return Ok(());
        }
        self.delete(
            "DELETE FROM blocks WHERE session = ? AND position >= ? RETURNING bytes",
            (session, extent.messages),
        )?;
        self.delete(
            "DELETE FROM prompts WHERE session = ? AND number >= ? RETURNING octet_length(prompt)",
            (session, extent.subtasks),
        )?;
        self.run(
            "DELETE FROM checklist_steps WHERE session = ? AND number >= ?",
            (session, extent.checklist_steps),
        )?;
        self.run("DELETE FROM spans WHERE session = ? AND number >= ?", (session, extent.spans))?;
        recount.has_deleted |=
            self.run("DELETE FROM subtasks WHERE session = ? AND number >= ?", (session, extent.subtasks))?;
        let sql = "DELETE FROM requests WHERE session = ? AND number >= ? RETURNING subtask";
        let emptied: BTreeSet<u32> =
            rows(self.db, sql, (session, extent.requests), |row| row.get(0))?.into_iter().collect();
        recount.has_deleted |= !emptied.is_empty();
        recount.subtasks.extend(emptied.into_iter().map(|subtask| (session, subtask)));
        Ok(())
    }

    fn delete_block(&mut self, (position, number): BlockKey) -> rusqlite::Result<()> {
        let sql = "DELETE FROM blocks WHERE session = ? AND position = ? AND number = ? RETURNING bytes";
        self.delete(sql, (self.session, position, number))
    }

    fn block(&mut self, block: &PreparedBlock) -> rusqlite::Result<()> {
        let PreparedBlock {
            key: (position, number),
            subtask,
            role,
            index,
            at_millis,
            kind,
            tool,
            deed,
            hash,
            body,
            ..
        } = block;
        let sql = "SELECT 1 FROM blocks WHERE session = ? AND position = ? AND number = ?";
        if self.db.prepare_cached(sql)?.exists((self.session, position, number))? {
            self.delete_block(block.key)?;
        }
        let (bytes, body_id) = (packed::size(body) as i64, self.body(block)?);
        self.growth += bytes;
        self.run(
            "INSERT INTO blocks VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (
                self.session,
                position,
                number,
                subtask,
                role,
                index,
                at_millis,
                kind,
                tool,
                hash,
                bytes,
                body_id,
                deed,
            ),
        )?;
        save_mentions(self.db, self.session, block.key, &block.mentions, self.revision)
    }

    /// Returns its id.
    fn body(&self, PreparedBlock { body, body_hash, .. }: &PreparedBlock) -> rusqlite::Result<i64> {
        let sql = "SELECT id FROM bodies WHERE hash = ? AND body = ?";
        let same = |hash| self.db.prepare_cached(sql)?.query_row((hash, body), |row| row.get(0)).optional();
        let insert =
            || self.db.prepare_cached("INSERT INTO bodies VALUES (NULL, ?, ?)")?.insert((body_hash, body));
        body_hash.map(same).transpose()?.flatten().map_or_else(insert, Ok)
    }

    fn subtasks(&mut self, new: &Prepared, recount: &mut Recount) -> rusqlite::Result<()> {
        let Self { session, revision, .. } = *self;
        for it in &new.subtasks {
            let (identity, is_marked_copy) = requests::columns(it.identity);
            let has_changed = self.run(
                "INSERT INTO subtasks (session, number, revision, position, at_millis, is_unprompted, identity, is_marked_copy, entry, is_undone)
                 VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10)
                 ON CONFLICT DO UPDATE SET revision = ?3, position = ?4, at_millis = ?5, is_unprompted = ?6, identity = ?7,
                   is_marked_copy = ?8, entry = ?9, is_undone = ?10, is_migrated = 0, is_copy = is_copy AND identity IS ?7
                 WHERE is_migrated OR (position, is_unprompted, identity, is_marked_copy, entry) IS NOT (?4, ?6, ?7, ?8, ?9)",
                (session, it.number, revision, it.position, it.at_millis, it.is_unprompted, identity, is_marked_copy, &it.entry, it.is_undone),
            )?;
            recount.prompt_identities.extend(identity.filter(|_| has_changed));
        }
        for (number, filter_text, prompt) in &new.prompts {
            let sql = "DELETE FROM prompts WHERE session = ? AND number = ? AND prompt != ? RETURNING octet_length(prompt)";
            self.delete(sql, (session, number, prompt))?;
            if self.run(
                "INSERT OR IGNORE INTO prompts VALUES (?, ?, ?, ?)",
                (session, number, filter_text, prompt),
            )? {
                self.growth += packed::size(prompt) as i64;
                let sql =
                    "UPDATE subtasks SET revision = ?1 WHERE session = ?2 AND number = ?3 AND revision != ?1";
                self.run(sql, (revision, session, number))?;
            }
        }
        Ok(())
    }

    fn small_rows(&self, new: &Prepared) -> rusqlite::Result<()> {
        let session = self.session;
        for (path, file) in &new.files {
            let sql = "INSERT INTO file_uses VALUES (?1, ?2, ?3, ?4)
                       ON CONFLICT DO UPDATE SET revision = ?3, file_use = ?4 WHERE file_use != ?4";
            self.run(sql, (session, path, self.revision, file))?;
        }
        for (name, (position, number)) in &new.side_outputs {
            self.run("DELETE FROM side_outputs WHERE session = ? AND name = ?", (session, name))?;
            let sql = "INSERT INTO side_outputs SELECT session, ?, body_id FROM blocks WHERE session = ? AND position = ? AND number = ?";
            self.run(sql, (name, session, position, number))?;
        }
        for (number, (start, end)) in &new.spans {
            let sql = "INSERT INTO spans VALUES (?1, ?2, ?3, ?4)
                       ON CONFLICT DO UPDATE SET start_millis = ?3, end_millis = ?4 WHERE (start_millis, end_millis) != (?3, ?4)";
            self.run(sql, (session, number, start, end))?;
        }
        for (number, item) in &new.checklist_items {
            match item {
                Some(item) => self.run(
                    "INSERT OR REPLACE INTO checklist_items VALUES (?, ?, ?)",
                    (session, number, item),
                )?,
                None => self
                    .run("DELETE FROM checklist_items WHERE session = ? AND number = ?", (session, number))?,
            };
        }
        for (number, step) in &new.checklist_steps {
            let sql = "INSERT INTO checklist_steps VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET step = ?3 WHERE step != ?3";
            self.run(sql, (session, number, step))?;
        }
        let mut remember = self.db.prepare_cached("INSERT OR REPLACE INTO remembered VALUES (?, ?, ?)")?;
        new.remembered.iter().try_for_each(|(key, value)| remember.execute((session, key, value)).map(drop))
    }
}
