//! Counts the work that this process has done. Unlike its time, that is the same on every machine.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use serde::Serialize;

static FILES: AtomicU64 = AtomicU64::new(0);
static BYTES: AtomicU64 = AtomicU64::new(0);
static ROWS: AtomicU64 = AtomicU64::new(0);

#[derive(Debug, Clone, Copy, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Work {
    pub files_parsed: u64,
    pub bytes_read: u64,
    /// Those of the search index too.
    pub rows_written: u64,
}

impl Work {
    pub fn so_far() -> Self {
        Self {
            files_parsed: FILES.load(Relaxed),
            bytes_read: BYTES.load(Relaxed),
            rows_written: ROWS.load(Relaxed),
        }
    }
}

pub fn count_file(bytes: u64) {
    FILES.fetch_add(1, Relaxed);
    BYTES.fetch_add(bytes, Relaxed);
}

pub fn count_rows(rows: u64) {
    ROWS.fetch_add(rows, Relaxed);
}
