//! The folders that the person added, and which session each place on disk belongs to.

use std::path::{Path, PathBuf};

use rusqlite::{Connection, OptionalExtension};

use super::{Store, forget::drop_history, rows, time};
use crate::{
    Result,
    model::{Agent, MACHINE_MARK, Timestamp},
    sources::Location,
};

/// A place where a session was seen.
pub struct Sighting {
    pub place: PathBuf,
    pub session_id: String,
}

/// A session that has been seen, and how it stood when it was last read.
pub struct Known {
    pub id: String,
    /// Each place, with the source's id for the session there.
    pub places: Vec<(PathBuf, String)>,
    /// An agent of the source that found it. The first release did not say.
    pub source: Option<Agent>,
    pub stamp: Option<String>,
    /// The time up to which its files are to be left unread, if it was forgotten.
    pub forgotten_until: Option<i64>,
    /// Its stamp at that time.
    pub forgotten_stamp: Option<String>,
}

/// A session's first prompt, as its `prompt_key`, and the time of that.
pub type Opening = (String, Option<Timestamp>);

impl Store {
    pub fn added_folders(&self) -> Result<Vec<PathBuf>> {
        self.read(|db| {
            rows(db, "SELECT path FROM folders ORDER BY added_at, path", [], |row| {
                row.get::<_, String>(0).map(PathBuf::from)
            })
        })
    }

    pub fn add_folder(&self, path: &Path, now: Timestamp) -> Result<()> {
        self.write(|db, _| {
            db.execute(
                "INSERT OR IGNORE INTO folders VALUES (?, ?)",
                (path.to_string_lossy(), now.to_string()),
            )
            .map(drop)
        })
    }

    /// Those that are looked through again.
    pub fn opened_folders(&self) -> Result<Vec<PathBuf>> {
        Ok(self.texts("SELECT path FROM opened_folders", [])?.into_iter().map(PathBuf::from).collect())
    }

    pub fn set_opened(&self, path: &Path, is_opened: bool) -> Result<()> {
        let sql = if is_opened {
            "INSERT OR IGNORE INTO opened_folders VALUES (?)"
        } else {
            "DELETE FROM opened_folders WHERE path = ?"
        };
        self.execute(sql, [path.to_string_lossy()]).map(drop)
    }

    /// Forgets added folders, with these lists and the sessions that were seen nowhere else.
    pub fn remove_folders(
        &self,
        paths: &[PathBuf],
        sightings: &[Sighting],
        lists: &[PathBuf],
        now: Timestamp,
    ) -> Result<()> {
        self.write(|db, revision| {
            for path in paths {
                db.execute("DELETE FROM folders WHERE path = ?", [path.to_string_lossy()])?;
            }
            let mut owners = Vec::new();
            for seen in sightings {
                db.execute("DELETE FROM locations WHERE place = ?", [seen.place.to_string_lossy()])?;
                db.execute(
                    "DELETE FROM sessions WHERE id = ?1 AND NOT EXISTS (SELECT 1 FROM locations WHERE session_id = ?1)",
                    [&seen.session_id],
                )?;
                owners.push(seen.session_id.clone());
            }
            for place in lists {
                let sql = "UPDATE lists SET place = NULL, folder = NULL, problems = '[]', lead_session_id = NULL WHERE place = ? RETURNING id";
                owners.extend(rows(db, sql, [place.to_string_lossy()], |row| row.get::<_, String>(0))?);
            }
            drop_history(db, &owners, revision, now)
        })
    }

    pub fn all_sightings(&self) -> Result<Vec<Sighting>> {
        self.sightings("", [])
    }

    pub fn all_known(&self) -> Result<Vec<Known>> {
        self.read(|db| known(db, "", []))
    }

    pub fn known(&self, ids: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Vec<Known>> {
        self.read(|db| {
            ids.into_iter().try_fold(Vec::new(), |mut all, id| {
                all.extend(known(db, "WHERE session_id = ?", [id.as_ref()])?);
                Ok(all)
            })
        })
    }

    pub fn sightings_at(&self, place: &Path) -> Result<Vec<Sighting>> {
        self.sightings("WHERE place = ?", [place.to_string_lossy()])
    }

    fn sightings(&self, filter: &str, params: impl rusqlite::Params) -> Result<Vec<Sighting>> {
        let sql = format!("SELECT place, session_id FROM locations {filter} ORDER BY rowid");
        self.read(|db| {
            rows(db, &sql, params, |row| {
                Ok(Sighting { place: row.get::<_, String>(0)?.into(), session_id: row.get(1)? })
            })
        })
    }

    /// The session of each location. One seen for the first time is given its session here.
    /// `added` is the added folders, from before the locations were found.
    pub fn register(
        &self,
        locations: &[Location],
        added: &[PathBuf],
        opening: &dyn Fn(&Location) -> Opening,
    ) -> Result<Vec<String>> {
        let known: Option<Vec<_>> =
            self.read(|db| locations.iter().map(|location| session_of(db, location)).collect())?;
        if let Some(ids) = known {
            return Ok(ids);
        }
        self.write(|db, _| {
            let may_insert = are_still_added(db, added)?;
            let id = |location| match session_of(db, location)? {
                None if may_insert => insert(db, location, opening).map(Some),
                known => Ok(known),
            };
            locations.iter().filter_map(|location| id(location).transpose()).collect()
        })
    }

    /// Moves a place from the session `id` to the one with the next number that no other agent has, and returns that.
    pub fn give_next_id(&self, location: &Location, id: &str) -> Result<String> {
        let name = name_of(location);
        let number: u32 =
            id.strip_prefix(&name).and_then(|it| it.strip_prefix('~')?.parse().ok()).unwrap_or(1);
        self.write(|db, _| {
            let mut is_taken =
                db.prepare_cached("SELECT 1 FROM locations WHERE session_id = ? AND source != ?")?;
            let mut number = number + 1;
            while is_taken.exists([&format!("{name}~{number}"), location.source.id()])? {
                number += 1;
            }
            let sql = "UPDATE locations SET session_id = ? WHERE (place, source_id, session_id) = (?, ?, ?)";
            let next = format!("{name}~{number}");
            db.execute(sql, (&next, location.place.to_string_lossy(), &location.id, id)).map(|_| next)
        })
    }
}

/// A look that began before a folder was removed must not bring that folder back. What else it
/// found is stored by the next look.
pub(super) fn are_still_added(db: &Connection, added: &[PathBuf]) -> rusqlite::Result<bool> {
    let mut is_added = db.prepare_cached("SELECT 1 FROM folders WHERE path = ?")?;
    added.iter().try_fold(true, |all, path| Ok(all && is_added.exists([path.to_string_lossy()])?))
}

fn known(db: &Connection, filter: &str, params: impl rusqlite::Params) -> rusqlite::Result<Vec<Known>> {
    let mut statement = db.prepare_cached(&format!(
        "SELECT session_id, place, source_id, s.stamp, until_millis, f.stamp, source FROM locations
         LEFT JOIN sessions s INDEXED BY sessions_with_stamps ON s.id = session_id LEFT JOIN forgotten_sessions f ON f.id = session_id
         {filter} ORDER BY session_id, locations.rowid"
    ))?;
    let (mut all, mut found) = (Vec::<Known>::new(), statement.query(params)?);
    while let Some(row) = found.next()? {
        let (id, place): (String, _) = (row.get(0)?, (row.get::<_, String>(1)?.into(), row.get(2)?));
        match all.last_mut().filter(|last| last.id == id) {
            Some(last) => last.places.push(place),
            None => all.push(Known {
                source: row.get::<_, Option<String>>(6)?.map(Agent::from),
                id,
                places: vec![place],
                stamp: row.get(3)?,
                forgotten_until: row.get(4)?,
                forgotten_stamp: row.get(5)?,
            }),
        }
    }
    Ok(all)
}

fn session_of(db: &Connection, location: &Location) -> rusqlite::Result<Option<String>> {
    db.prepare_cached("SELECT session_id FROM locations WHERE place = ? AND source_id = ?")?
        .query_row((location.place.to_string_lossy(), &location.id), |row| row.get(0))
        .optional()
}

/// Two folders with an agent's id are copies of one session. Two that a person named "task" are
/// not, so the second becomes "task~2", unless it is the first, moved.
fn insert(
    db: &Connection,
    location: &Location,
    opening: &dyn Fn(&Location) -> Opening,
) -> rusqlite::Result<String> {
    let count = |is_it: fn(&u8) -> bool| location.id.bytes().filter(is_it).count();
    // No person names a session that shares its file with others.
    let is_generated =
        location.version.is_some() || (count(u8::is_ascii_hexdigit) >= 13 && count(u8::is_ascii_digit) >= 8);
    let is_taken = |id: &str| -> rusqlite::Result<bool> {
        let sql = "SELECT place, coalesce(source != ?, 0) FROM locations WHERE session_id = ?";
        let holders: Vec<(String, bool)> = rows(db, sql, [location.source.id(), id], |row| row.try_into())?;
        if holders
            .iter()
            .any(|(place, is_other_agents)| *is_other_agents || (!is_generated && Path::new(place).exists()))
        {
            return Ok(true);
        }
        let sql = "SELECT prompt_key, started_at FROM sessions WHERE id = ?";
        let stored = rows(db, sql, [id], |row| Ok((row.get(0)?, time(row, 1)?)))?.pop();
        Ok(!is_generated && stored.is_some_and(|stored| stored != opening(location)))
    };
    let name = name_of(location);
    // Where several sessions share its id, it may be one of the later ones, moved.
    let sql = "SELECT id, prompt_key, started_at FROM sessions WHERE id > ?1 || '~' AND id < ?1 || '~:'";
    let numbered =
        rows(db, sql, [&name], |row| Ok((row.get::<_, String>(0)?, (row.get(1)?, time(row, 2)?))))?;
    let moved = numbered.into_iter().find(|(_, stored)| is_generated && *stored == opening(location));
    let mut id = moved.map_or(name.clone(), |(id, _)| id);
    for number in 2.. {
        if !is_taken(&id)? {
            break;
        }
        id = format!("{name}~{number}");
    }
    db.prepare_cached("INSERT INTO locations VALUES (?, ?, ?, ?)")?.execute((
        location.place.to_string_lossy(),
        &location.id,
        &id,
        location.source.id(),
    ))?;
    Ok(id)
}

fn name_of(location: &Location) -> String {
    // That mark would make it pass for another machine's.
    location.id.replace(MACHINE_MARK, "--")
}
