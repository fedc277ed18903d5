//! The folders that the person added, and which session each place on disk belongs to.

use std::path::{Path, PathBuf};

use rusqlite::{Connection, OptionalExtension};

use super::{Store, forget::drop_history, rows};
use crate::{Result, model::Timestamp, sources::Location};

/// A place where a session was seen.
pub struct Sighting {
    pub place: PathBuf,
    pub source_id: String,
    pub session_id: String,
}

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

    pub fn sightings_of(&self, session_id: &str) -> Result<Vec<Sighting>> {
        self.sightings("WHERE session_id = ?", [session_id])
    }

    pub fn sightings_at(&self, place: &Path) -> Result<Vec<Sighting>> {
        self.sightings("WHERE place = ?", [place.to_string_lossy()])
    }

    fn sightings(&self, filter: &str, params: impl rusqlite::Params) -> Result<Vec<Sighting>> {
        let sql = format!("SELECT place, source_id, session_id FROM locations {filter} ORDER BY rowid");
        self.read(|db| {
            rows(db, &sql, params, |row| {
                Ok(Sighting {
                    place: row.get::<_, String>(0)?.into(),
                    source_id: row.get(1)?,
                    session_id: row.get(2)?,
                })
            })
        })
    }

    /// The session of each location. One seen for the first time is given its session here.
    pub fn register(&self, locations: &[Location]) -> Result<Vec<String>> {
        let known: Option<Vec<_>> =
            self.read(|db| locations.iter().map(|location| session_of(db, location)).collect())?;
        if let Some(ids) = known {
            return Ok(ids);
        }
        self.write(|db, _| {
            locations
                .iter()
                .map(|location| session_of(db, location)?.map_or_else(|| insert(db, location), Ok))
                .collect()
        })
    }
}

fn session_of(db: &Connection, location: &Location) -> rusqlite::Result<Option<String>> {
    db.prepare_cached("SELECT session_id FROM locations WHERE place = ? AND source_id = ?")?
        .query_row((location.place.to_string_lossy(), &location.id), |row| row.get(0))
        .optional()
}

/// Two folders with an agent's id are copies of one session. Two that a person named "task" are
/// not, so the second becomes "task~2", unless the first is gone, as when it was moved.
fn insert(db: &Connection, location: &Location) -> rusqlite::Result<String> {
    let is_generated = location.id.bytes().filter(u8::is_ascii_hexdigit).count() >= 13
        && location.id.bytes().filter(u8::is_ascii_digit).count() >= 8;
    let is_taken = |id: &str| -> rusqlite::Result<bool> {
        let places: Vec<String> =
            rows(db, "SELECT place FROM locations WHERE session_id = ?", [id], |row| row.get(0))?;
        Ok(places.iter().any(|place| Path::new(place).exists()))
    };
    let mut id = location.id.clone();
    for number in 2.. {
        if is_generated || !is_taken(&id)? {
            break;
        }
        id = format!("{}~{number}", location.id);
    }
    db.prepare_cached("INSERT INTO locations VALUES (?, ?, ?)")?.execute((
        location.place.to_string_lossy(),
        &location.id,
        &id,
    ))?;
    Ok(id)
}
