//! Reads a session's messages, a page at a time.

use rusqlite::{Row, params};

use super::{
    Store,
    formats::{StoredBlock, role_named},
    outlines::SESSION,
    packed::from_json,
    rows,
};
use crate::{Result, changes::has_failed, model::*, sources::BlockRow};

/// The start of a query whose rows [`block`] reads.
pub(super) const BLOCKS: &str =
    "SELECT subtask, role, history_index, at_millis, body, position FROM blocks JOIN bodies ON id = body_id";

pub(super) fn block(row: &Row) -> rusqlite::Result<BlockRow> {
    Ok(BlockRow {
        subtask_index: row.get(0)?,
        role: role_named(row.get_ref(1)?.as_str()?),
        index: row.get(2)?,
        at: row.get::<_, Option<i64>>(3)?.and_then(Timestamp::from_millis),
        block: from_json::<StoredBlock>(row, 4)?.0,
    })
}

impl Store {
    pub fn messages(&self, id: &str, query: &MessageQuery, limit: u32) -> Result<MessagePage> {
        let kind = query.only.map(|only| if only == BlockFilter::Tools { "tool" } else { "thinking" });
        let is_filtered = kind.is_some() || query.tool.is_some() || query.subtask.is_some();
        let matching = format!(
            "session = {SESSION} AND (?2 IS NULL OR kind = ?2) AND (?3 IS NULL OR tool = ?3) AND (?4 IS NULL OR subtask = ?4)"
        );
        let offset = query.offset.unwrap_or(0);
        self.read(|db| {
            // Positions have no gaps, so with no filter a page is found without counting up to it.
            let (total_count, from, until) = if is_filtered {
                let sql = format!("SELECT DISTINCT position FROM blocks WHERE {matching} ORDER BY position");
                let all: Vec<u32> = rows(db, &sql, (id, kind, &query.tool, query.subtask), |row| row.get(0))?;
                let position = |at: u32| all.get(at as usize).copied().unwrap_or(u32::MAX);
                (count(all.len()), position(offset), position(offset.saturating_add(limit)))
            } else {
                let sql =
                    format!("SELECT coalesce(max(position) + 1, 0) FROM blocks WHERE session = {SESSION}");
                (
                    db.prepare_cached(&sql)?.query_row([id], |row| row.get(0))?,
                    offset,
                    offset.saturating_add(limit),
                )
            };
            let sql = format!(
                "{BLOCKS} WHERE {matching} AND position >= ?5 AND position < ?6 ORDER BY position, number"
            );
            let mut messages: Vec<Message> = Vec::new();
            let values = params![id, kind, query.tool, query.subtask, from, until];
            for (row, position) in rows(db, &sql, values, |row| Ok((block(row)?, row.get(5)?)))? {
                let BlockRow { subtask_index, role, index, at: timestamp, mut block } = row;
                if let Block::Tool { call } = &mut block {
                    call.command_failed = has_failed(call);
                }
                match messages.last_mut().filter(|last| last.position == position) {
                    Some(message) => message.blocks.push(block),
                    None => messages.push(Message {
                        position,
                        index,
                        subtask_index,
                        role,
                        timestamp,
                        blocks: vec![block],
                    }),
                }
            }
            let sql =
                format!("SELECT position FROM subtasks WHERE session = {SESSION} AND ?2 ORDER BY number");
            let subtask_positions = rows(db, &sql, (id, is_filtered || total_count > 0), |row| row.get(0))?;
            Ok(MessagePage { messages, total_count, subtask_positions })
        })
    }
}
