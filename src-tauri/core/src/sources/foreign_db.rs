//! Reads another program's SQLite file, without holding it up and without writing to it or beside it.

use std::{
    cell::RefCell,
    fs,
    path::{Path, PathBuf},
    time::Duration,
};

use percent_encoding::{NON_ALPHANUMERIC, percent_encode};
use rusqlite::{Connection, ErrorCode, OpenFlags, config::DbConfig};

use super::Stamp;
use crate::model::Problem;

/// Long enough for the owner to end a write.
const TIMEOUT: Duration = Duration::from_millis(100);
const TRIES: usize = 3;

struct Open {
    file: PathBuf,
    stamp: Stamp,
    /// It takes no locks, so what it read holds only if the files have not changed meanwhile.
    is_unguarded: bool,
    db: Connection,
}

thread_local! {
    /// `Some` while connections are kept.
    static KEPT: RefCell<Option<Vec<Open>>> = const { RefCell::new(None) };
}

/// For a thread that reads many sessions. Opening a database can cost far more than reading one of them.
pub fn keeping_databases_open<T>(work: impl FnOnce() -> T) -> T {
    KEPT.set(Some(Vec::new()));
    let outcome = work();
    KEPT.set(None);
    outcome
}

/// The database and its log, whose sizes and times show any change to it.
pub fn files(file: &Path) -> Vec<PathBuf> {
    vec![file.to_owned(), beside(file, "-wal")]
}

fn beside(file: &Path, ending: &str) -> PathBuf {
    let mut name = file.as_os_str().to_owned();
    name.push(ending);
    name.into()
}

pub fn read<T>(file: &Path, query: impl FnMut(&Connection) -> rusqlite::Result<T>) -> Result<T, Problem> {
    try_read(file, query).map_err(|cause| problem(file, &cause))
}

/// Runs `query` in one transaction. It may be run again, if the file changed under it.
pub fn try_read<T>(
    file: &Path,
    mut query: impl FnMut(&Connection) -> rusqlite::Result<T>,
) -> rusqlite::Result<T> {
    for _ in 0..TRIES {
        let stamp = Stamp::of_files(&files(file));
        let kept = KEPT.with_borrow_mut(|kept| kept.as_mut()?.extract_if(.., |it| it.file == file).next());
        let open = kept.filter(|it| it.stamp == stamp).map_or_else(|| open(file, stamp), Ok)?;
        let outcome = open.db.unchecked_transaction().and_then(|db| query(&db));
        if (!open.is_unguarded && outcome.is_ok()) || open.stamp == Stamp::of_files(&files(file)) {
            KEPT.with_borrow_mut(|kept| kept.as_mut().map(|kept| kept.push(open)));
            return outcome;
        }
    }
    Err(rusqlite::Error::SqliteFailure(rusqlite::ffi::Error::new(rusqlite::ffi::SQLITE_BUSY), None))
}

pub fn is_busy(cause: &rusqlite::Error) -> bool {
    matches!(cause.sqlite_error_code(), Some(ErrorCode::DatabaseBusy | ErrorCode::DatabaseLocked))
}

pub fn problem(file: &Path, cause: &rusqlite::Error) -> Problem {
    let message = match cause.sqlite_error_code() {
        _ if is_busy(cause) => "Is locked by another program. It is read once that lets go.".into(),
        Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase) => format!("Is damaged: {cause}."),
        _ if cause.to_string().starts_with("no such ") => {
            "Is of a version that this Yardlight does not know, so its new messages are left out. Update Yardlight.".into()
        }
        _ => format!("Cannot be read: {cause}."),
    };
    Problem::new(file, message)
}

/// An ordinary reader would make the side files that are missing, and write to the index of the log.
fn open(file: &Path, stamp: Stamp) -> rusqlite::Result<Open> {
    // Opening a pipe would wait for ever.
    if !file.is_file() {
        return Err(rusqlite::Error::InvalidPath(file.to_owned()));
    }
    let has = |ending| fs::metadata(beside(file, ending)).is_ok_and(|side| side.len() > 0);
    let (options, is_unguarded, is_alone) = match (has("-wal"), has("-shm")) {
        (true, true) => ("&readonly_shm=1", false, false),
        // With no locks, and in the exclusive mode, SQLite keeps the log's index in memory.
        (true, false) => (if cfg!(windows) { "&vfs=win32-none" } else { "&vfs=unix-none" }, true, true),
        _ if has("-journal") => ("", false, false),
        _ => ("&immutable=1", true, false),
    };
    let path = percent_encode(file.as_os_str().as_encoded_bytes(), NON_ALPHANUMERIC);
    let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI;
    let db = Connection::open_with_flags(format!("file:{path}?mode=ro{options}"), flags)?;
    db.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
    // A view could stand in for a table, and run any query.
    db.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_VIEW, false)?;
    db.busy_timeout(TIMEOUT)?;
    if is_alone {
        db.execute_batch("PRAGMA locking_mode = EXCLUSIVE")?;
    }
    Ok(Open { file: file.to_owned(), stamp, is_unguarded, db })
}
