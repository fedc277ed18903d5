//! Reads a file of JSON lines on from where it was left.

use std::{
    fs::{self, File},
    io::{self, BufRead, BufReader, Read, Seek, SeekFrom},
    path::Path,
};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{
    sources::{json, stable_hash},
    text::counted,
};

/// How much before the offset is compared, to tell a file that grew from one that was replaced.
const GUARD_BYTES: u64 = 256;
/// Several times the largest pasted image or tool result.
const MAX_LINE_BYTES: u64 = 256 * 1024 * 1024;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Cursor {
    pub offset: u64,
    guard: u64,
    line_count: u64,
    broken_count: u64,
    first_broken: Option<String>,
}

pub struct Lines {
    file: File,
    pub bytes_read: u64,
}

impl Lines {
    pub fn open(path: &Path) -> io::Result<Self> {
        // Opening a pipe would wait for ever.
        if !fs::metadata(path)?.is_file() {
            return Err(io::Error::other("it is not a regular file"));
        }
        Ok(Self { file: File::open(path)?, bytes_read: 0 })
    }

    /// Whether the file still holds what was read up to the cursor.
    pub fn continues(&mut self, cursor: &Cursor) -> io::Result<bool> {
        Ok(cursor.offset == 0 || self.guard(cursor.offset)? == cursor.guard)
    }

    fn guard(&mut self, offset: u64) -> io::Result<u64> {
        let mut bytes = Vec::new();
        for start in [0, offset.saturating_sub(GUARD_BYTES)] {
            self.file.seek(SeekFrom::Start(start))?;
            (&self.file).take(GUARD_BYTES.min(offset)).read_to_end(&mut bytes)?;
        }
        self.bytes_read += bytes.len() as u64;
        Ok(stable_hash(&bytes))
    }

    /// Hands over each new record with its offset. Returns whether an unfinished line is left.
    pub fn read(&mut self, cursor: &mut Cursor, mut take: impl FnMut(Value, u64)) -> io::Result<bool> {
        self.file.seek(SeekFrom::Start(cursor.offset))?;
        let mut reader = BufReader::with_capacity(128 * 1024, &self.file);
        let mut line = Vec::new();
        let is_cut = loop {
            line.clear();
            let mut length = (&mut reader).take(MAX_LINE_BYTES).read_until(b'\n', &mut line)? as u64;
            if cursor.offset == 0 && matches!(line[..], [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..]) {
                return Err(io::Error::other("it was saved as UTF-16, and must be UTF-8"));
            }
            let has_end = line.ends_with(b"\n");
            let record = if length == MAX_LINE_BYTES && !has_end {
                length += reader.skip_until(b'\n')? as u64;
                Err(format!("is longer than {} megabytes", MAX_LINE_BYTES >> 20))
            } else {
                parse(&line)
            };
            self.bytes_read += length;
            match record {
                _ if length == 0 => break false,
                Err(_) if !has_end && length < MAX_LINE_BYTES => break true,
                Ok(Some(record)) => take(record, cursor.offset),
                Ok(None) => {}
                Err(cause) => {
                    cursor.broken_count += 1;
                    cursor.first_broken.get_or_insert(format!("Line {} {cause}", cursor.line_count + 1));
                }
            }
            cursor.offset += length;
            cursor.line_count += u64::from(has_end);
        };
        cursor.guard = self.guard(cursor.offset)?;
        Ok(is_cut)
    }
}

impl Cursor {
    pub fn problem(&self) -> Option<String> {
        Some(match (self.first_broken.as_ref()?, self.broken_count) {
            (first, 1) => format!("{first}, and is left out."),
            (first, count) => format!("{first}. It and {} are left out.", counted(count - 1, "other line")),
        })
    }
}

/// `None` for a blank line.
fn parse(line: &[u8]) -> Result<Option<Value>, String> {
    let text = String::from_utf8_lossy(line);
    // A crash can leave a run of zeros before the next record.
    let text = text.trim_start_matches(['\u{feff}', '\0']).trim();
    match json::parse::<Value>(text) {
        _ if text.is_empty() => Ok(None),
        Ok(record) if record.is_object() => Ok(Some(record)),
        Ok(_) => Err("is not a JSON object".into()),
        Err(error) if error.is_eof() => Err("is cut short".into()),
        Err(_) => Err("is not valid JSON".into()),
    }
}

/// Whether one of a file's first lines is a record of Claude Code's.
pub fn is_transcript(path: &Path) -> bool {
    let Ok(lines) = Lines::open(path) else { return false };
    let first = BufReader::new(lines.file.take(MAX_LINE_BYTES)).split(b'\n').map_while(Result::ok).take(100);
    first.filter_map(|line| parse(&line).ok().flatten()).any(|record| {
        record["sessionId"].is_string() || (record["type"] == "user" && record["message"].is_object())
    })
}
