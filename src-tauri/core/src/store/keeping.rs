//! How much is kept: the person's choices, and the room that each project takes.

use super::{Store, from_json, masking::call_for_masking, rows, to_json};
use crate::{Result, mask::Masker, model::*};

impl Store {
    pub fn keeping(&self) -> Result<Keeping> {
        let sql = "SELECT value FROM preferences WHERE name = 'keeping'";
        Ok(self
            .read(|db| rows(db, sql, [], |row| Ok(from_json(row, 0).unwrap_or_default())))?
            .pop()
            .unwrap_or_default())
    }

    pub fn masker(&self) -> Result<Masker> {
        Ok(Masker { is_on: self.keeping()?.masks_credentials })
    }

    /// The next scan brings what is stored into line, as far as the files allow.
    pub fn set_keeping(&self, new: Keeping) -> Result<()> {
        let old = self.keeping()?;
        self.write(|db, _| {
            db.execute("INSERT OR REPLACE INTO preferences VALUES ('keeping', ?)", [to_json(&new)?])?;
            if new.days.unwrap_or(u32::MAX) > old.days.unwrap_or(u32::MAX) {
                db.execute("UPDATE forgotten_sessions SET until_millis = 0, stamp = NULL WHERE is_aged", [])?;
            }
            match (old.masks_credentials, new.masks_credentials) {
                (false, true) => call_for_masking(db)?,
                (true, false) => read_all_again(db)?,
                _ => {}
            }
            Ok(())
        })
    }

    pub fn size_bytes(&self) -> Result<u64> {
        let sql = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size";
        self.read(|db| db.query_row(sql, [], |row| row.get(0))).map(i64::unsigned_abs)
    }

    /// The largest first.
    pub fn project_sizes(&self) -> Result<Vec<ProjectSize>> {
        let sql =
            "SELECT coalesce(p.project, s.project), count(*) FILTER (WHERE p.id IS NULL), sum(s.size_bytes)
                   FROM sessions s LEFT JOIN sessions p ON p.id = s.parent_id GROUP BY 1 ORDER BY 3 DESC, 1";
        let size = |row: &rusqlite::Row| {
            Ok(ProjectSize {
                project: row.get(0)?,
                session_count: row.get(1)?,
                size_bytes: row.get::<_, i64>(2)?.unsigned_abs(),
            })
        };
        self.read(|db| rows(db, sql, [], size))
    }
}

/// Each session and plan whose files are there is read from its start at the next scan.
pub(super) fn read_all_again(db: &rusqlite::Connection) -> rusqlite::Result<()> {
    db.execute_batch(
        "UPDATE readings SET source_version = NULL, cursor = NULL;
         UPDATE plans SET stamp = '';
         UPDATE sessions SET stamp = 'outdated' WHERE stamp != ''",
    )
}
