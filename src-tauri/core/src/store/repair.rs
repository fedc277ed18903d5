//! Sets a damaged database aside, and begins a new one with what can be saved of it.

use std::{
    fs,
    path::{Path, PathBuf},
};

use rusqlite::config::DbConfig;

use super::{Store, connection, fault::Fault, raise_revision, salvage::salvage};
use crate::{Error, ErrorCode, Result, error::io_cause, model::Problem};

const PREFIX: &str = "yardlight.damaged-";
/// Locked for the length of a repair.
const TURN: &str = "repair.lock";

fn with_log(database: &Path) -> [PathBuf; 2] {
    [database.to_owned(), database.with_extension("db-wal")]
}

impl Store {
    /// The damaged databases in the data folder, oldest first. Only the person deletes them.
    pub fn set_aside(&self) -> Vec<PathBuf> {
        let entries =
            self.path.parent().and_then(|folder| fs::read_dir(folder).ok()).into_iter().flatten().flatten();
        let is_one = |name: &str| name.starts_with(PREFIX) && name.ends_with(".db");
        let mut copies: Vec<_> = entries
            .filter(|entry| entry.file_name().to_str().is_some_and(is_one))
            .map(|entry| entry.path())
            .collect();
        copies.sort();
        copies
    }

    /// One may still be under way. Its damage must not be met after this, and taken for a new one.
    pub(super) fn note_past_repairs(&self) {
        *self.known_damaged.lock() = self.set_aside();
        let _ = fs::File::open(self.path.with_file_name(TURN)).and_then(|turn| turn.lock_shared());
    }

    pub fn damage_problems(&self) -> Vec<Problem> {
        let message = "The database was damaged, and was set aside here. A new one was built from what could be \
            saved and from the agents' files. Delete this file when you no longer want it.";
        self.set_aside().iter().map(|copy| Problem::new(copy, message)).collect()
    }

    /// Reads every page, to find the damage that no query has met yet.
    pub fn check(&self) -> Result<()> {
        self.read(|db| match db.query_row("PRAGMA quick_check(1)", [], |row| row.get::<_, String>(0))? {
            verdict if verdict == "ok" => Ok(()),
            verdict => Err(connection::corruption(verdict)),
        })
    }

    /// Returns what to tell whoever met the damage.
    pub(super) fn repair(&self, damage: &Fault) -> Error {
        let (path, damage) = (self.path.display(), crate::text::one_line(&damage.to_string(), 100));
        match self.replace_damaged() {
            Ok(copy) => {
                let message = format!(
                    "{path} was damaged ({damage}). It is set aside as {}, and is being rebuilt from the agents' files.",
                    copy.display()
                );
                tracing::warn!("{message}");
                Error::new(ErrorCode::DatabaseDamaged, format!("{message} Try again."))
            }
            Err(cause) => {
                let advice = "Close every Yardlight and move the file away, and it is rebuilt";
                let message =
                    format!("{path} is damaged ({damage}), and cannot be set aside: {cause}. {advice}.");
                Error::new(ErrorCode::Database, message)
            }
        }
    }

    /// The file is copied and then emptied where it is. After a rename, other processes would go on
    /// with the old one, and share a log with the new.
    fn replace_damaged(&self) -> Result<PathBuf, Fault> {
        let io = |cause: std::io::Error| Fault::Other(io_cause(&cause));
        let mut connections = self.connections.write();
        let turn = fs::File::create(self.path.with_file_name(TURN)).map_err(io)?;
        turn.lock().map_err(io)?;
        // Copying opens the file, and closing that drops the locks of this process's connections.
        connections.abandon();

        let mut known = self.known_damaged.lock();
        let before = std::mem::replace(&mut *known, self.set_aside());
        if let Some(copy) = known.iter().rfind(|copy| !before.contains(copy)) {
            // Another process has just done it.
            return Ok(copy.clone());
        }
        let now = (self.clock)();
        let copy = self.path.with_file_name(format!("{PREFIX}{}.db", now.utc().format("%Y%m%d-%H%M%S%.3f")));
        let emptied = copy_whole(&self.path, &copy).map_err(io).and_then(|()| Ok(empty(&self.path)?));
        if emptied.is_err() {
            // The file is as it was, and the next attempt makes its own copy.
            with_log(&copy).iter().for_each(|file| drop(fs::remove_file(file)));
        }
        emptied?;
        known.push(copy.clone());
        let mut db = connection::open_and_migrate(&self.path)?;
        raise_revision(&db, now)?;
        salvage(&mut db, &copy, now);
        Ok(copy)
    }
}

fn copy_whole(database: &Path, copy: &Path) -> std::io::Result<()> {
    for (from, to) in with_log(database).iter().zip(with_log(copy)).filter(|(from, _)| from.exists()) {
        fs::copy(from, &to)?;
        fs::File::options().append(true).open(to)?.sync_all()?;
    }
    Ok(())
}

fn empty(path: &Path) -> rusqlite::Result<()> {
    let db = connection::open_unread(path)?;
    // Having read the header, SQLite keeps to the log that other processes are using.
    let _ = db.prepare("SELECT 1 FROM sqlite_schema");
    db.set_db_config(DbConfig::SQLITE_DBCONFIG_RESET_DATABASE, true)?;
    db.execute_batch("VACUUM").inspect_err(|_| connection::leave_untouched(&db))
}
