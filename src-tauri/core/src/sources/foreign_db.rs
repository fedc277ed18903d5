//! Reads another program's SQLite file, without waiting for it and without changing it.

use std::{path::Path, time::Duration};

use percent_encoding::{NON_ALPHANUMERIC, percent_encode};
use rusqlite::{Connection, OpenFlags};

use crate::model::Problem;

pub fn read<T>(file: &Path, query: impl FnOnce(&Connection) -> rusqlite::Result<T>) -> Result<T, Problem> {
    // With no log beside it, nobody has it open, and an ordinary reader would make one.
    let has_log =
        ["-wal", "-journal"].iter().any(|ending| Path::new(&format!("{}{ending}", file.display())).exists());
    let path = percent_encode(file.as_os_str().as_encoded_bytes(), NON_ALPHANUMERIC);
    let uri = format!("file:{path}?mode=ro{}", if has_log { "" } else { "&immutable=1" });
    let run = || {
        let db =
            Connection::open_with_flags(uri, OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI)?;
        db.busy_timeout(Duration::ZERO)?;
        query(&db)
    };
    run().map_err(|cause| Problem::new(file, format!("Cannot be read: {cause}.")))
}
