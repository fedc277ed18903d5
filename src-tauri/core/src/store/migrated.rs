//! Lets history count once when its first session was stored by 0.1.0, and has no files to be read again from.
//!
//! Such a subtask has no identity, and one request that holds all its usage. A fork that is read later
//! has both, and lends them.

use rusqlite::Connection;

use super::{prepared::PreparedSubtask, requests::Recount, rows};

pub(super) fn share_with_migrated_twins(
    db: &Connection,
    session: i64,
    subtask: &PreparedSubtask,
    recount: &mut Recount,
) -> rusqlite::Result<()> {
    let sql = "SELECT session, number FROM subtasks INDEXED BY subtasks_that_are_migrated JOIN prompts USING (session, number)
               WHERE is_migrated AND at_millis = ?3 AND session != ?1
                 AND filter_text = (SELECT filter_text FROM prompts WHERE session = ?1 AND number = ?2)";
    for (twin, number) in
        rows(db, sql, (session, subtask.number, subtask.at_millis), |row| <(i64, u32)>::try_from(row))?
    {
        let identity = subtask.identity.map(|it| it.hash.cast_signed());
        db.execute(
            "UPDATE subtasks SET identity = ? WHERE session = ? AND number = ?",
            (identity, twin, number),
        )?;
        // What the fork added to the subtask afterwards does not fit into the twin's sum.
        let sql = "SELECT rowid, identity FROM requests WHERE session = ? AND subtask = ? AND identity NOT NULL ORDER BY number";
        for (rowid, identity) in rows(db, sql, (session, subtask.number), |row| <(i64, i64)>::try_from(row))?
        {
            let sql = "UPDATE requests AS total SET input = max(0, total.input - part.input), output = total.output - part.output,
                         cache_read = max(0, total.cache_read - part.cache_read),
                         cache_write_5m = max(0, total.cache_write_5m - part.cache_write_5m - part.cache_write_1h),
                         cost_usd = max(0, total.cost_usd - coalesce(part.cost_usd, 0)),
                         estimate_usd = max(0, total.estimate_usd - coalesce(part.estimate_usd, 0))
                       FROM requests part WHERE part.rowid = ?3 AND total.session = ?1 AND total.number = ?2 AND total.output >= part.output
                         AND NOT EXISTS (SELECT 1 FROM requests WHERE identity = part.identity AND +session = ?1)";
            if db.execute(sql, (twin, number, rowid))? > 0 {
                let sql = "INSERT INTO requests SELECT ?1, (SELECT min(0, min(number)) - 1 FROM requests WHERE session = ?1), ?2, identity, 0, 1,
                             message_id, at_millis, model, speed, input, output, cache_read, cache_write_5m, cache_write_1h, web_searches, cost_usd,
                             estimate_usd, is_placeholder
                           FROM requests WHERE rowid = ?3";
                db.execute(sql, (twin, number, rowid))?;
                recount.request_identities.insert(identity);
            }
        }
        recount.prompt_identities.extend(identity);
        recount.subtasks.insert((twin, number));
    }
    Ok(())
}
