//! Reads a file of JSON lines on from where it was left.

use std::{
    fs::{self, File},
    io::{self, BufRead, BufReader, Read, Seek, SeekFrom},
    ops::ControlFlow,
    path::Path,
    time::Duration,
};

use encoding_rs::{Encoding, UTF_8};
use serde::{Deserialize, Serialize};

use super::json;
use crate::{files, hash::stable_hash, text::counted};

/// How much before the offset is compared, to tell a file that grew from one that was replaced.
const GUARD_BYTES: u64 = 256;
/// Several times the largest pasted image or tool result.
const MAX_LINE_BYTES: u64 = 64 << 20;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Cursor {
    pub offset: u64,
    guard: u64,
    file: Version,
    line_count: u64,
    broken_count: u64,
    first_broken: Option<String>,
}

/// The file as it was when it was opened.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
struct Version {
    identity: u64,
    length: u64,
    modified: Option<Duration>,
}

/// Why a read stopped.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Ending {
    Whole,
    /// An unfinished line is left.
    Cut,
    /// The reader had enough for now.
    Paused,
}

pub struct Lines {
    file: File,
    version: Version,
    /// With zstd. Offsets are then those of the text, and each is reached by unpacking all before it.
    pub is_compressed: bool,
    pub bytes_read: u64,
}

impl Lines {
    pub fn open(path: &Path) -> io::Result<Self> {
        // Opening a pipe would wait for ever.
        if !fs::metadata(path)?.is_file() {
            return Err(io::Error::other("it is not a regular file"));
        }
        let file = File::open(path)?;
        let metadata = file.metadata()?;
        let modified = files::modified(&metadata);
        let version = Version { identity: files::identity(&metadata), length: metadata.len(), modified };
        let is_compressed = path.extension().is_some_and(|ending| ending == "zst");
        Ok(Self { file, version, is_compressed, bytes_read: 0 })
    }

    /// Whether something other than an append has written it, as when a secret is masked. The guard need not show that.
    pub fn was_edited(&self, cursor: &Cursor) -> bool {
        let (now, before) = (self.version, cursor.file);
        cursor.offset > 0
            && (now.identity != before.identity
                || (now.length == before.length && now.modified != before.modified))
    }

    /// Whether the file still holds what was read up to the cursor.
    pub fn continues(&mut self, cursor: &Cursor) -> io::Result<bool> {
        if self.is_compressed {
            return Ok(cursor.offset == 0 || self.version == cursor.file);
        }
        Ok(cursor.offset == 0 || self.guard(cursor.offset)? == cursor.guard)
    }

    fn guard(&mut self, offset: u64) -> io::Result<u64> {
        let mut bytes = Vec::new();
        for start in [0, offset.saturating_sub(GUARD_BYTES)].into_iter().filter(|_| !self.is_compressed) {
            text_from(&self.file, false, start)?.take(GUARD_BYTES.min(offset)).read_to_end(&mut bytes)?;
        }
        self.bytes_read += bytes.len() as u64;
        Ok(stable_hash(&bytes))
    }

    /// Hands over each new line with its offset, until `take` says that it has enough.
    pub fn read(
        &mut self,
        cursor: &mut Cursor,
        mut take: impl FnMut(&str, u64) -> serde_json::Result<ControlFlow<()>>,
    ) -> io::Result<Ending> {
        let mut reader =
            BufReader::with_capacity(128 * 1024, text_from(&self.file, self.is_compressed, cursor.offset)?);
        let mut line = Vec::new();
        let ending = loop {
            let (length, has_end) = read_line(&mut reader, &mut line)?;
            // Lines are cut at a byte, which only UTF-8 allows.
            if let Some((other, _)) =
                Encoding::for_bom(&line).filter(|it| cursor.offset == 0 && it.0 != UTF_8)
            {
                return Err(io::Error::other(format!("it was saved as {}, and must be UTF-8", other.name())));
            }
            // No JSON text holds this outside a string, and none holds a bare CR inside one.
            if cursor.offset == 0 && memchr::memmem::find(&line, b"}\r{").is_some() {
                return Err(io::Error::other("its lines end in CR alone, and must end in LF"));
            }
            self.bytes_read += length;
            let outcome = match length {
                0 => break Ending::Whole,
                1..=MAX_LINE_BYTES => parse(&line, |text| take(text, cursor.offset)),
                _ => Err(format!("is longer than {} megabytes", MAX_LINE_BYTES >> 20)),
            };
            match &outcome {
                Ok(_) => {}
                Err(_) if !has_end && length <= MAX_LINE_BYTES => break Ending::Cut,
                Err(cause) => {
                    cursor.broken_count += 1;
                    cursor.first_broken.get_or_insert(format!("Line {} {cause}", cursor.line_count + 1));
                }
            }
            cursor.offset += length;
            cursor.line_count += u64::from(has_end);
            if outcome.is_ok_and(|flow| flow.is_break()) {
                break if reader.fill_buf()?.is_empty() { Ending::Whole } else { Ending::Paused };
            }
        };
        drop(reader);
        (cursor.guard, cursor.file) = (self.guard(cursor.offset)?, self.version);
        Ok(ending)
    }
}

impl Cursor {
    pub fn problem(&self) -> Option<String> {
        Some(match (self.first_broken.as_ref()?, self.broken_count) {
            (first, 1) => format!("{first}, and what cannot be read of it is left out."),
            (first, count) => format!(
                "{first}. What cannot be read of it and of {} is left out.",
                counted(count - 1, "other line")
            ),
        })
    }
}

fn text_from(mut file: &File, is_compressed: bool, offset: u64) -> io::Result<Box<dyn Read + '_>> {
    file.seek(SeekFrom::Start(if is_compressed { 0 } else { offset }))?;
    if !is_compressed {
        return Ok(Box::new(file));
    }
    let mut text = zstd::Decoder::new(file)?;
    io::copy(&mut (&mut text).take(offset), &mut io::sink())?;
    Ok(Box::new(text))
}

/// Returns the line's length, and whether it has an end. What is past the limit is not kept.
fn read_line(reader: &mut impl BufRead, line: &mut Vec<u8>) -> io::Result<(u64, bool)> {
    line.clear();
    let mut length = 0;
    loop {
        let waiting = reader.fill_buf()?;
        let end = memchr::memchr(b'\n', waiting);
        let taken = end.map_or(waiting.len(), |at| at + 1);
        length += taken as u64;
        if length <= MAX_LINE_BYTES {
            line.extend_from_slice(&waiting[..taken]);
        }
        reader.consume(taken);
        if end.is_some() || taken == 0 {
            return Ok((length, end.is_some()));
        }
    }
}

/// A blank line is no record, and no fault.
fn parse(
    line: &[u8],
    take: impl FnOnce(&str) -> serde_json::Result<ControlFlow<()>>,
) -> Result<ControlFlow<()>, String> {
    let text = json::decode(line);
    // A crash can leave a run of zeros before the next record.
    let text = text.trim_start_matches('\0').trim();
    json::limits::check(text)?;
    if text.is_empty() {
        return Ok(ControlFlow::Continue(()));
    }
    match take(text) {
        Ok(flow) => Ok(flow),
        Err(error) if error.is_data() => Err("is not a JSON object".into()),
        Err(error) if error.is_eof() => Err("is cut short".into()),
        Err(_) => Err("is not valid JSON".into()),
    }
}

/// The whole JSON objects in a damaged line, as when a writer was cut off and the next went on. Some may be parts of the one that was cut.
pub fn whole_objects(line: &str) -> Vec<&str> {
    // Each try can run to the line's end, so their work is bounded.
    let (mut found, mut rest, mut budget) = (Vec::new(), line, 16 * line.len());
    while let Some(start) = rest.find("{\"").filter(|_| budget > 0) {
        rest = &rest[start..];
        let mut values = serde_json::Deserializer::from_str(rest).into_iter::<serde::de::IgnoredAny>();
        let length = match values.next() {
            Some(Err(error)) => {
                budget = budget.saturating_sub(error.column());
                1
            }
            _ => values.byte_offset(),
        };
        found.extend((length > 1).then(|| &rest[..length]));
        rest = &rest[length.max(1)..];
    }
    found
}
