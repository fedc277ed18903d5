//! The SQLite database: summaries, outlines and the history of tasks, which outlive the files they came from.
//!
//! Several processes may have it open at once. Migrations are only ever added.

mod documents;
mod facts;
mod feed;
mod folders;
mod forget;
mod lists;
mod plans;
mod pulses;
mod rebuild;
mod search;
mod session_list;
mod sessions;
mod tasks;
mod usage;

use std::{
    path::{Path, PathBuf},
    thread,
    time::Duration,
};

use parking_lot::Mutex;
use rusqlite::{Connection, Row, TransactionBehavior, types::Type};
use rusqlite_migration::{M, Migrations};
use serde::{Serialize, de::DeserializeOwned};

pub use lists::Look;
pub use pulses::{Dismissal, Recent};
pub use sessions::Update;

use crate::{Error, ErrorCode, Result, files, model::Timestamp};

const MIGRATIONS: &[M] = &[
    M::up(include_str!("migrations/001_sessions.sql")),
    M::up(include_str!("migrations/002_tasks.sql")),
    M::up(include_str!("migrations/003_plans.sql")),
    M::up(include_str!("migrations/004_now.sql")),
];
const FILE_NAME: &str = "yardlight.db";
const BUSY_TIMEOUT: Duration = Duration::from_secs(20);

pub struct Store {
    path: PathBuf,
    connection: Mutex<Connection>,
}

impl Store {
    pub fn open(data_dir: &Path) -> Result<Self> {
        files::create_private_dir(data_dir).map_err(|cause| {
            let error = Error::io("create", data_dir, &cause);
            Error::new(
                ErrorCode::Io,
                format!("{error} Set YARDLIGHT_HOME to a folder that you can write to."),
            )
        })?;
        let path = data_dir.join(FILE_NAME);
        // Of processes that create or migrate the database at the same moment, all but one fail
        // without waiting. They find the work done when they try again.
        let mut attempts_left = 20;
        let connection = loop {
            match connect(&path) {
                Err(error) if error.code == ErrorCode::Database && attempts_left > 0 => attempts_left -= 1,
                result => break result?,
            }
            thread::sleep(Duration::from_millis(25));
        };
        Ok(Self { path, connection: Mutex::new(connection) })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    fn read<T>(&self, work: impl FnOnce(&Connection) -> rusqlite::Result<T>) -> Result<T> {
        work(&self.connection.lock()).map_err(|cause| failure(&self.path, cause))
    }

    /// Runs `work` in a transaction, and gives it the new revision.
    fn write<T>(&self, work: impl FnOnce(&Connection, i64) -> rusqlite::Result<T>) -> Result<T> {
        let mut connection = self.connection.lock();
        let run = || {
            let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
            let revision = transaction.query_row(
                "UPDATE revision SET value = value + 1 RETURNING value",
                [],
                |row| row.get(0),
            )?;
            let value = work(&transaction, revision)?;
            transaction.commit().map(|()| value)
        };
        run().map_err(|cause| failure(&self.path, cause))
    }

    pub fn revision(&self) -> Result<i64> {
        self.read(|db| db.query_row("SELECT value FROM revision", [], |row| row.get(0)))
    }
}

fn connect(path: &Path) -> Result<Connection> {
    let failed = |cause| failure(path, cause);
    create_private_file(path).map_err(|cause| Error::io("open", path, &cause))?;
    let mut connection = Connection::open(path).map_err(failed)?;
    connection.set_prepared_statement_cache_capacity(128);
    connection.busy_timeout(BUSY_TIMEOUT).map_err(failed)?;
    let version: u32 =
        connection.pragma_query_value(None, "user_version", |row| row.get(0)).map_err(failed)?;
    if version as usize > MIGRATIONS.len() {
        let advice = "Update Yardlight, or set YARDLIGHT_HOME to another folder";
        let message =
            format!("{} was written by a newer Yardlight, and is left as it is. {advice}.", path.display());
        return Err(Error::new(ErrorCode::DatabaseTooNew, message));
    }
    connection
        .execute_batch("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA foreign_keys = ON; PRAGMA secure_delete = FAST")
        .map_err(failed)?;
    Migrations::from_slice(MIGRATIONS).to_latest(&mut connection).map_err(|cause| failure(path, cause))?;
    Ok(connection)
}

fn failure(path: &Path, cause: impl std::fmt::Display) -> Error {
    let advice = "Check that the disk has room. If the file is damaged, move it away and it is rebuilt";
    Error::new(ErrorCode::Database, format!("Cannot use the database {}: {cause}. {advice}.", path.display()))
}

/// Never reopened: closing any handle to it would drop SQLite's locks in this process.
fn create_private_file(path: &Path) -> std::io::Result<()> {
    match files::create_private_file(path) {
        Err(error) if error.kind() != std::io::ErrorKind::AlreadyExists => Err(error),
        _ => Ok(()),
    }
}

fn time(row: &Row, column: usize) -> rusqlite::Result<Option<Timestamp>> {
    Ok(row.get_ref(column)?.as_str_or_null()?.and_then(Timestamp::parse))
}

fn to_json(value: &impl Serialize) -> rusqlite::Result<String> {
    serde_json::to_string(value).map_err(|cause| rusqlite::Error::ToSqlConversionFailure(cause.into()))
}

fn from_json<T: DeserializeOwned>(row: &Row, column: usize) -> rusqlite::Result<T> {
    serde_json::from_str(row.get_ref(column)?.as_str()?)
        .map_err(|cause| rusqlite::Error::FromSqlConversionFailure(column, Type::Text, cause.into()))
}

/// Every row of a query.
fn rows<T>(
    db: &Connection,
    sql: &str,
    params: impl rusqlite::Params,
    read: impl FnMut(&Row) -> rusqlite::Result<T>,
) -> rusqlite::Result<Vec<T>> {
    db.prepare_cached(sql)?.query_map(params, read)?.collect()
}
