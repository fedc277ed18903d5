//! The SQLite database: sessions with all their messages, and the history of tasks, which outlive the files they came from.
//!
//! Several processes may have it open at once. Migrations are only ever added.

mod activities;
mod allowances;
mod answers;
mod choices;
mod chunks;
mod clones;
mod connection;
mod contents;
mod copies;
mod cuts;
mod damaged;
mod documents;
mod facts;
mod far_lists;
mod fault;
mod feed;
mod folders;
mod forget;
mod formats;
mod keeping;
mod lists;
mod lost_schema;
mod machines;
mod masking;
mod message_search;
mod messages;
mod migrated;
mod notes;
mod outlines;
mod packed;
mod parcels;
mod pattern_search;
mod plans;
mod preferences;
mod prepared;
mod prices;
mod projects;
mod readings;
mod rebuild;
mod repair;
mod requests;
mod reviews;
mod runs;
mod salvage;
mod scrub;
mod search;
mod session_list;
mod sessions;
mod spending;
mod splicing;
mod task_counts;
mod task_links;
mod tasks;
mod titles;
mod twins;
mod unpacking;
mod usage;

use std::{
    fs,
    path::{Path, PathBuf},
};

use parking_lot::{Mutex, RwLock};
use rusqlite::{Connection, Params, Row, TransactionBehavior};
use serde::Serialize;

pub use activities::Recent;
pub use choices::Dismissal;
pub use folders::Known;
pub use lists::FolderChange;
pub use machines::{FarStanding, StoredMachine};
pub use prepared::{Context, Prepared};
pub use projects::Projects;
pub use session_list::Among;
pub use sessions::{News, Update};
pub use unpacking::{Before, Unpacked};
pub use usage::Scope;

use self::{fault::Fault, packed::from_json};
use crate::{Error, ErrorCode, Result, files, model::Timestamp, work};

const FILE_NAME: &str = "yardlight.db";
/// Each has a cache of its own, so only this many are kept between reads.
const IDLE_READERS: usize = 2;

pub struct Store {
    path: PathBuf,
    clock: fn() -> Timestamp,
    /// Of the file that the connections have open.
    identity: Mutex<u64>,
    /// Shared by all who use a connection. A repair takes it alone.
    connections: RwLock<Connections>,
    /// The damaged databases that had been set aside when this process last met damage, or began.
    known_damaged: Mutex<Vec<PathBuf>>,
}

/// Opened when first needed. Readers have their own, so that no screen waits for a write.
#[derive(Default)]
struct Connections {
    writer: Mutex<Option<Connection>>,
    readers: Mutex<Vec<Connection>>,
}

impl Store {
    pub fn open(data_dir: &Path, clock: fn() -> Timestamp) -> Result<Self> {
        let path = data_dir.join(FILE_NAME);
        let store = Self {
            identity: create(&path)?.into(),
            path,
            clock,
            connections: RwLock::default(),
            known_damaged: Mutex::default(),
        };
        store.note_past_repairs();
        let first = store.require_no_repair().and_then(|()| connection::open_and_migrate(&store.path));
        match first.map_err(|fault| store.failure(fault)) {
            Ok(first) => store.connections.read().readers.lock().push(first),
            Err(error) if error.code == ErrorCode::DatabaseDamaged => {}
            Err(error) => return Err(error),
        }
        Ok(store)
    }

    /// Begins again if the file has been deleted or replaced under us, and returns whether it had.
    pub fn follow_file(&self) -> Result<bool> {
        let mut identity = self.identity.lock();
        if fs::metadata(&self.path).is_ok_and(|file| files::identity(&file) == *identity) {
            return Ok(false);
        }
        let mut connections = self.connections.write();
        connections.abandon();
        let new = create(&self.path)?;
        let opened =
            connection::open_and_migrate(&self.path).and_then(|db| Ok(raise_revision(&db, (self.clock)())?));
        drop(connections);
        opened.map_err(|fault| self.failure(fault))?;
        *identity = new;
        tracing::warn!(
            "{} was deleted or replaced. It is being filled from the agents' files.",
            self.path.display()
        );
        Ok(true)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// All of `work` sees the database as it was at one moment.
    fn read<T>(&self, work: impl FnOnce(&Connection) -> rusqlite::Result<T>) -> Result<T> {
        let run = || {
            let connections = self.connections.read();
            let idle = connections.readers.lock().pop();
            let mut db = idle.map_or_else(|| connection::open(&self.path), Ok)?;
            let value = db.transaction().and_then(|snapshot| work(&snapshot));
            let mut idle = connections.readers.lock();
            // One that failed may have met damage, and it is for the repair to close it.
            if idle.len() < IDLE_READERS || value.is_err() {
                idle.push(db);
            }
            Ok(value?)
        };
        run().map_err(|fault| self.failure(fault))
    }

    /// Runs `work` in a transaction, and gives it the new revision.
    fn write<T>(&self, work: impl FnOnce(&Connection, i64) -> rusqlite::Result<T>) -> Result<T> {
        self.write_quietly(|db| {
            db.prepare_cached("UPDATE revision SET value = value + 1")?.execute([])?;
            work(db, revision(db)?)
        })
    }

    /// For a write that nobody need be told of.
    fn write_quietly<T>(&self, work: impl FnOnce(&Connection) -> rusqlite::Result<T>) -> Result<T> {
        let run = || {
            let connections = self.connections.read();
            let mut slot = connections.writer.lock();
            let db = slot.take().map_or_else(|| connection::open_writer(&self.path), Ok)?;
            let transaction = slot.insert(db).transaction_with_behavior(TransactionBehavior::Immediate)?;
            self.require_no_repair()?;
            // A newer Yardlight may have migrated it since this one began.
            connection::check_version(&transaction)?;
            let before = transaction.total_changes();
            let value = work(&transaction)?;
            work::count_rows(transaction.total_changes() - before);
            transaction.commit()?;
            Ok(value)
        };
        run().map_err(|fault| self.failure(fault))
    }

    /// Returns whether it changed any row.
    fn execute(&self, sql: &str, params: impl Params) -> Result<bool> {
        self.write(|db, _| db.prepare_cached(sql)?.execute(params).map(|rows| rows > 0))
    }

    fn texts(&self, sql: &str, params: impl Params) -> Result<Vec<String>> {
        self.read(|db| rows(db, sql, params, |row| row.get(0)))
    }

    /// Repairs the database if that is what the fault calls for.
    fn failure(&self, fault: Fault) -> Error {
        if fault.is_damage() { self.repair(&fault) } else { fault.explained(&self.path) }
    }

    /// Folds the log into the file after much has been written, so that the next live change need not.
    pub fn checkpoint(&self) {
        if let Some(db) = &*self.connections.read().writer.lock() {
            // If it fails, a later write does it.
            let _ = db.execute_batch("PRAGMA wal_checkpoint(PASSIVE)");
        }
    }

    /// Sends what the log holds so far to the disk, so that the writer has less to wait for when it next folds the log in.
    pub fn flush_log(&self) {
        // SQLite holds no lock on this file, so closing it drops none. If this fails, SQLite still does it later.
        let log = fs::File::options().write(true).open(self.path.with_extension("db-wal"));
        let _ = log.and_then(|log| log.sync_data());
    }

    pub fn revision(&self) -> Result<i64> {
        self.read(revision)
    }
}

impl Connections {
    /// Closes them all, and writes nothing to a file that may be damaged, or another's by now.
    fn abandon(&mut self) {
        let all = self.readers.get_mut().drain(..).chain(self.writer.get_mut().take());
        all.for_each(|db| connection::leave_untouched(&db));
    }
}

impl Drop for Connections {
    fn drop(&mut self) {
        let all = self.readers.get_mut().iter().chain(&*self.writer.get_mut());
        all.filter(|db| connection::check_version(db).is_err()).for_each(connection::leave_untouched);
    }
}

/// Makes the file, if it is not there, for its owner's eyes only. Returns its identity.
fn create(path: &Path) -> Result<u64> {
    let data_dir = path.parent().unwrap_or(path);
    let unusable = |error: Error| Error::new(ErrorCode::Io, format!("{error} {}", fault::WRITABLE_ADVICE));
    files::create_private_dir(data_dir).map_err(|cause| unusable(Error::io("create", data_dir, &cause)))?;
    match files::create_private_file(path) {
        // Never reopened: closing any handle to it would drop SQLite's locks in this process.
        Err(cause) if cause.kind() != std::io::ErrorKind::AlreadyExists => {
            return Err(unusable(Error::io("create", path, &cause)));
        }
        _ => {}
    }
    Ok(files::identity(&fs::metadata(path).map_err(|cause| unusable(Error::io("open", path, &cause)))?))
}

/// Past any that a running process remembers of an earlier database.
fn raise_revision(db: &Connection, now: Timestamp) -> rusqlite::Result<()> {
    db.execute("UPDATE revision SET value = max(value + 1, ?)", [now.millis()]).map(drop)
}

fn revision(db: &Connection) -> rusqlite::Result<i64> {
    db.prepare_cached("SELECT value FROM revision")?.query_row([], |row| row.get(0))
}

fn time(row: &Row, column: usize) -> rusqlite::Result<Option<Timestamp>> {
    Ok(row.get_ref(column)?.as_str_or_null()?.and_then(Timestamp::parse))
}

fn to_json(value: &impl Serialize) -> rusqlite::Result<String> {
    serde_json::to_string(value).map_err(|cause| rusqlite::Error::ToSqlConversionFailure(cause.into()))
}

/// Every row of a query.
fn rows<T>(
    db: &Connection,
    sql: &str,
    params: impl Params,
    read: impl FnMut(&Row) -> rusqlite::Result<T>,
) -> rusqlite::Result<Vec<T>> {
    db.prepare_cached(sql)?.query_map(params, read)?.collect()
}
