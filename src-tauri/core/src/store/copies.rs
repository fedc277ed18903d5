//! Stores what is copied from another machine, and knows what has been.

use rusqlite::{Connection, Row};

use super::{
    Store, clones,
    cuts::{PARTLY_COPIED, held},
    facts::Touched,
    far_lists::save_list,
    forget::keep_away,
    from_json,
    machines::is_linked,
    packed::pack,
    plans::save_plan,
    requests::Recount,
    rows, sessions, to_json,
    unpacking::{FarPlan, Unpacked},
};
use crate::{
    Result,
    machines::{FileMark, protocol::*},
    mask::Masker,
    model::*,
};

/// What is forgotten here is never copied again, and neither is a subagent that it starts later. What only grew too old is, if it changes.
pub(super) fn is_forgotten(db: &Connection, id: &str) -> rusqlite::Result<bool> {
    let lead = lead_of(id);
    // Its session may have been forgotten under the name of another machine that reads the same files.
    let sql = "SELECT 1 FROM forgotten_sessions WHERE NOT is_aged
                 AND id IN (?1, ?2, (SELECT twin_id FROM copies WHERE (kind, own_id, id) = ('session', ?3, ?2)))";
    db.prepare_cached(sql)?.exists((id, lead, lead.map(without_machine)))
}

pub(super) fn note(
    db: &Connection,
    machine: &str,
    entry: &Entry,
    twin_id: Option<&str>,
) -> rusqlite::Result<()> {
    let (kind, file) = (<&str>::from(entry.kind), entry.file.as_ref().map(to_json).transpose()?);
    db.prepare_cached("INSERT OR REPLACE INTO copies VALUES (?, ?, ?, ?, ?, ?, ?)")?
        .execute((machine, kind, on_machine(machine, &entry.id), &entry.id, entry.version, file, twin_id))
        .map(drop)
}

pub(super) fn entry(row: &Row) -> rusqlite::Result<Entry> {
    Ok(Entry {
        kind: from_json(row, 0)?,
        id: row.get(1)?,
        version: row.get(2)?,
        file: from_json(row, 3).unwrap_or_default(),
    })
}

fn save_far_plan(
    db: &Connection,
    FarPlan { summary, main, tags }: FarPlan,
    masker: Masker,
    revision: i64,
) -> rusqlite::Result<()> {
    db.execute("INSERT OR IGNORE INTO plans (project, revision) VALUES (?, 0)", [&summary.project])?;
    let tags = Some(&tags[..]).filter(|tags| !tags.is_empty());
    save_plan(db, &summary, "", main.as_deref(), tags, masker, revision)?;
    let sql =
        "INSERT OR REPLACE INTO far_plans SELECT project, ?2 FROM plans WHERE project = ?1 AND NOT is_hidden";
    tags.map_or(Ok(()), |tags| db.execute(sql, (&summary.project, pack(to_json(&tags)?))).map(drop))
}

impl Store {
    /// What has been dealt with. A session that has gone from here without being forgotten is left out, and so is copied again.
    pub fn copies(&self, machine: &str) -> Result<Vec<Entry>> {
        let sql = "SELECT json_quote(kind), own_id, version, NULL FROM copies c WHERE machine = ? AND (kind != 'session'
                     OR EXISTS (SELECT 1 FROM sessions WHERE id = coalesce(twin_id, c.id))
                     OR EXISTS (SELECT 1 FROM forgotten_sessions WHERE id = coalesce(twin_id, c.id)))";
        self.read(|db| rows(db, sql, [machine], entry))
    }

    /// For those that the machine no longer has. What was copied of them stays.
    pub fn mark_removed(&self, machine: &str, entries: &[Entry]) -> Result<()> {
        let sql = "DELETE FROM copies WHERE (machine, kind, own_id) = (?, ?, ?)";
        self.write_quietly(|db| {
            entries.iter().try_for_each(|it| {
                db.prepare_cached(sql)?.execute((machine, <&str>::from(it.kind), &it.id)).map(drop)
            })
        })
    }

    /// Has a plan that was no longer watched copied again.
    pub fn watch_far_plan(&self, project: &str) -> Result<()> {
        self.write(|db, _| {
            db.execute("DELETE FROM copies WHERE kind = 'plan' AND id IN (SELECT project FROM plans WHERE ?1 IN (project, main))", [project])?;
            db.execute("UPDATE plans SET is_hidden = 0 WHERE ?1 IN (project, main)", [project]).map(drop)
        })
    }

    /// For an entry whose file was forgotten under the name of a machine that has been removed since.
    pub fn forget_as_before(&self, machine: &str, entry: &Entry, now: Timestamp) -> Result<()> {
        let sql = "SELECT file FROM copies c JOIN forgotten_sessions USING (id) WHERE (kind, own_id) = (?2, ?3) AND machine != ?1 AND NOT is_aged AND file NOT NULL";
        let files: Vec<FileMark> = self.read(|db| {
            rows(db, sql, (machine, <&str>::from(entry.kind), &entry.id), |row| from_json(row, 0))
        })?;
        match files.iter().any(|old| entry.file.is_some_and(|file| file.covers(old))) {
            true => self.write_quietly(|db| keep_away(db, &on_machine(machine, &entry.id), "", now)),
            false => Ok(()),
        }
    }

    /// `None` for a session that was forgotten.
    pub fn order_for(&self, machine: &str, entry: &Entry) -> Result<Option<Order>> {
        let id = on_machine(machine, &entry.id);
        let sql = "SELECT cursor FROM readings JOIN sessions ON number = session WHERE id = ? AND source_version = ?";
        let order = Order { kind: entry.kind, id: entry.id.clone(), bookmark: None, held: None };
        self.read(|db| match entry.kind {
            Kind::Session if is_forgotten(db, &id)? => Ok(None),
            Kind::Session => {
                let bookmark = rows(db, sql, (&id, PROTOCOL), |row| from_json(row, 0))?.pop();
                Ok(Some(Order { bookmark, held: held(db, &id)?, ..order }))
            }
            _ => Ok(Some(order)),
        })
    }

    /// Each with the version that it is copied at. All is one transaction, bookmarks included, so a link that is cut loses nothing.
    pub fn save_copies(
        &self,
        machine: &str,
        batch: Vec<(Entry, Unpacked)>,
        now: Timestamp,
        is_live: bool,
    ) -> Result<()> {
        let masker = self.masker()?;
        self.write(|db, revision| {
            if !is_linked(db, machine)? {
                return Ok(());
            }
            super::connection::pace_checkpoints(db, is_live)?;
            let (mut touched, mut recount, mut has_new_clone) =
                (Touched::default(), Recount::default(), false);
            for (entry, unpacked) in batch {
                let id = on_machine(machine, &entry.id);
                if !unpacked.is_unfinished() {
                    note(db, machine, &entry, None)?;
                }
                match unpacked {
                    Unpacked::Session(session)
                        if !session.rows.is_always_listed
                            && session
                                .rows
                                .parent_id
                                .as_deref()
                                .map_or(Ok(false), |parent| is_forgotten(db, parent))? =>
                    {
                        keep_away(db, &id, "", now)?
                    }
                    Unpacked::Session(mut session) if !is_forgotten(db, &id)? => {
                        // It is for `clones::join` to say which project its folder is in.
                        session.rows.repository = None;
                        let stamp = match (session.rows.is_unfinished, session.is_removed) {
                            (true, _) => PARTLY_COPIED,
                            (_, true) => "",
                            _ => "copied",
                        };
                        sessions::save(db, &id, session.rows, stamp, revision, &mut touched, &mut recount)?;
                        if let Some((folder, ancestry)) = &session.ancestry {
                            let sql = "SELECT 1 FROM working_folders WHERE path = ? AND repository IS NULL";
                            has_new_clone |= clones::save(db, folder, ancestry)?
                                || db.prepare_cached(sql)?.exists([folder])?;
                        }
                    }
                    Unpacked::List(list) => save_list(db, &id, *list, &mut touched)?,
                    Unpacked::Plan(plan) => save_far_plan(db, *plan, masker, revision)?,
                    Unpacked::Session(_) | Unpacked::Nothing => {}
                }
            }
            if has_new_clone {
                clones::join(db, revision)?;
            }
            recount.finish(db, revision)?;
            touched.settle(db, revision, now, is_live)
        })
    }

    /// Every tag of another machine's plan, as it was last copied.
    pub fn far_plan(&self, project: &str) -> Result<Vec<Plan>> {
        let sql = "SELECT tags FROM far_plans WHERE project = ?";
        Ok(self
            .read(|db| rows(db, sql, [project], |row| Ok(from_json(row, 0).unwrap_or_default())))?
            .pop()
            .unwrap_or_default())
    }
}
