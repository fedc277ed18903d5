//! The titles that the person gives to sessions.

use rusqlite::Connection;

use super::{
    Store,
    documents::{Document, NewWords},
    outlines::totals_of,
};
use crate::{Result, model::SessionSummary, normal_form::folded};

/// To be called after a session's summary has been written.
pub(super) fn keep_given_title(db: &Connection, id: &str) -> rusqlite::Result<()> {
    let sql = "UPDATE sessions SET summary = json_set(summary, '$.title', given.title)
               FROM given_titles given WHERE id = ?1 AND session_id = ?1";
    db.prepare_cached(sql)?.execute([id]).map(drop)
}

impl Store {
    /// An empty title brings back the session's own. `noun` is its agent's word for a session.
    pub fn rename(&self, session: &SessionSummary, title: &str, noun: &str) -> Result<()> {
        let (id, title) = (&session.id, self.masker()?.text(title));
        self.write(|db, revision| {
            let own = totals_of(db, id)?.summary(id, noun, Vec::new()).title;
            let sql =
                "UPDATE sessions SET revision = ?, summary = json_set(summary, '$.title', ?) WHERE id = ?";
            db.execute(sql, (revision, own, id))?;
            db.execute("DELETE FROM given_titles WHERE session_id = ?", [id])?;
            let sql = "INSERT INTO given_titles SELECT id, ?2, ?3 FROM sessions WHERE id = ?1 AND ?2 != ''";
            let is_given = db.execute(sql, (id, &title, folded(&title)))? > 0;
            keep_given_title(db, id)?;
            let mut words = NewWords::default();
            words.save(
                db,
                "session",
                id,
                Document::of_given_title(session, if is_given { &title } else { "" }),
            )?;
            words.finish(db)
        })
    }
}
