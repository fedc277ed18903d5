//! The review queue, the comments on diffs, and the blocks that a review is made from.

use rusqlite::{Connection, Row};

use super::{
    Store,
    messages::{BLOCKS, block},
    outlines::SESSION,
    packed::unpack,
    rows, to_json,
};
use crate::{Result, model::*, sources::BlockRow};

/// The session whose id is `?1`, and all below it. `UNION` ends the walk should parents form a loop.
pub(super) const FAMILY: &str = "
    WITH RECURSIVE family (id) AS (SELECT ?1 UNION SELECT child.id FROM sessions child JOIN family ON child.parent_id = family.id)
    SELECT number FROM family JOIN sessions USING (id)";

/// Whether the session `s` is in the queue, for its own changes or a child's. A child is reviewed with its parent.
pub(super) const IS_UNREVIEWED: &str = "
    NOT EXISTS (SELECT 1 FROM sessions WHERE id = s.parent_id) AND (
      EXISTS (SELECT 1 FROM reviews WHERE session = s.number AND mark > 0 AND mark IS NOT accepted_mark)
      OR (EXISTS (SELECT 1 FROM sessions WHERE parent_id = s.id) AND EXISTS (
        WITH RECURSIVE family (id) AS (SELECT s.id UNION SELECT child.id FROM sessions child JOIN family ON child.parent_id = family.id)
        SELECT 1 FROM family JOIN sessions USING (id) JOIN reviews ON session = number WHERE mark > 0 AND mark IS NOT accepted_mark)))";

/// The mark rests on the number of changes and the time of the last, so that reading a session again leaves it as it is.
/// A subtask that was copied, and in which the session has made no request of its own, is reviewed where it came from.
pub(super) fn mark(db: &Connection, session: i64) -> rusqlite::Result<()> {
    let sql = "
        INSERT INTO reviews (session, mark)
        SELECT ?1, iif(max(deed = 'change'), count(*) + max(0, coalesce(max(b.at_millis), 0)), 0) FROM blocks b INDEXED BY blocks_that_change
        WHERE b.session = ?1 AND deed != 'run' AND NOT EXISTS (
          SELECT 1 FROM subtasks WHERE session = ?1 AND number = subtask AND (is_undone OR (is_copy AND input + output = 0)))
        ON CONFLICT DO UPDATE SET mark = excluded.mark WHERE mark != excluded.mark";
    db.prepare_cached(sql)?.execute([session]).map(drop)
}

/// The sum of its family's marks, and whether any of them is not accepted.
fn standing(db: &Connection, id: &str) -> rusqlite::Result<(i64, bool)> {
    let sql = format!(
        "SELECT coalesce(sum(mark), 0), coalesce(max(mark IS NOT accepted_mark), 0) FROM reviews WHERE mark > 0 AND session IN ({FAMILY})"
    );
    db.prepare_cached(&sql)?.query_row([id], |row| row.try_into())
}

impl Store {
    /// Without its prompt.
    pub fn review(&self, id: &str) -> Result<Review> {
        let sql =
            "SELECT path, line, code, text FROM review_comments WHERE session_id = ? ORDER BY path, line";
        self.read(|db| {
            let (version, unreviewed) = standing(db, id)?;
            let comments = rows(db, sql, [id], |row| {
                Ok(Comment { path: row.get(0)?, line: row.get(1)?, code: row.get(2)?, text: row.get(3)? })
            })?;
            let accepted = version > 0 && !unreviewed;
            Ok(Review {
                id: id.into(),
                unreviewed,
                accepted,
                version: version.to_string(),
                comments,
                prompt: String::new(),
            })
        })
    }

    /// Returns false, and changes nothing, if one is no longer at the version that is given with it.
    pub fn accept(&self, sessions: &[(String, Option<String>)], accepted: bool) -> Result<bool> {
        self.write(|db, revision| {
            for (id, version) in sessions {
                let now = standing(db, id)?.0.to_string();
                if version.as_ref().is_some_and(|seen| *seen != now) {
                    return Ok(false);
                }
            }
            for (id, _) in sessions {
                let sql = format!(
                    "UPDATE reviews SET accepted_mark = iif(?2, mark, NULL) WHERE session IN ({FAMILY})"
                );
                db.prepare_cached(&sql)?.execute((id, accepted))?;
                touch(db, id, revision)?;
            }
            Ok(true)
        })
    }

    /// One with no text is removed.
    pub fn save_comments(&self, id: &str, comments: &[Comment]) -> Result<()> {
        self.write(|db, revision| {
            for Comment { path, line, code, text } in comments {
                db.execute(
                    "INSERT OR REPLACE INTO review_comments VALUES (?, ?, ?, ?, ?)",
                    (id, path, line, code, text.trim()),
                )?;
            }
            db.execute("DELETE FROM review_comments WHERE session_id = ? AND text = ''", [id])?;
            touch(db, id, revision)
        })
    }

    /// The ids of a session and all below it, its own first.
    pub fn family(&self, id: &str) -> Result<Vec<String>> {
        self.texts(
            &format!("SELECT id FROM sessions WHERE number IN ({FAMILY}) ORDER BY id != ?1, started_at"),
            [id],
        )
    }

    /// The sessions that changed files in some folders, and were at work after a time.
    pub fn changers(&self, folders: &[String], since: Option<Timestamp>) -> Result<Vec<String>> {
        let sql = "SELECT id FROM sessions JOIN reviews ON session = number
                   WHERE mark > 0 AND project IN (SELECT value FROM json_each(?1)) AND (?2 IS NULL OR updated_at >= ?2) ORDER BY started_at";
        self.read(|db| rows(db, sql, (to_json(&folders)?, since.map(|it| it.to_string())), |row| row.get(0)))
    }

    /// Its changes, its commands and its agent's prose, each with its message's position.
    pub fn deeds(&self, id: &str) -> Result<Vec<(u32, BlockRow)>> {
        let sql = format!(
            "{BLOCKS} WHERE session = {SESSION} AND (deed NOT NULL OR kind = 'text') ORDER BY position, number"
        );
        self.read(|db| rows(db, &sql, [id], |row| Ok((row.get(5)?, block(row)?))))
    }

    /// Those of its [`Self::deeds`] that are calls and have one of these texts anywhere in them.
    pub fn deeds_with(&self, id: &str, texts: &[&str]) -> Result<Vec<(u32, BlockRow)>> {
        self.blocks_with(id, "deed NOT NULL", texts)
    }

    /// The calls that the person replied to, and perhaps a few others.
    pub fn calls_with_answers(&self, id: &str) -> Result<Vec<(u32, BlockRow)>> {
        self.blocks_with(id, "kind = 'tool'", &[r#""answer":"#])
    }

    /// Only the blocks whose stored form has one of the texts are parsed.
    fn blocks_with(&self, id: &str, condition: &str, texts: &[&str]) -> Result<Vec<(u32, BlockRow)>> {
        let sql = format!("{BLOCKS} WHERE session = {SESSION} AND {condition} ORDER BY position, number");
        let wanted = |row: &Row| {
            let body = unpack(row, 4)?;
            texts.iter().any(|text| body.contains(text)).then(|| Ok((row.get(5)?, block(row)?))).transpose()
        };
        Ok(self.read(|db| rows(db, &sql, [id], wanted))?.into_iter().flatten().collect())
    }
}

/// So that whoever shows the session fetches it again.
fn touch(db: &Connection, id: &str, revision: i64) -> rusqlite::Result<()> {
    db.prepare_cached("UPDATE sessions SET revision = ? WHERE id = ?")?.execute((revision, id)).map(drop)
}
