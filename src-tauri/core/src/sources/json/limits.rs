//! How much JSON is taken in. A parsed value takes up to a hundred times the room of its text, so
//! the text is measured first.

use memchr::{memchr2, memchr2_iter};

use crate::{Error, ErrorCode};

/// Five times the largest task that users report.
pub const MAX_FILE_BYTES: u64 = 256 << 20;
/// The most that serde_json follows, less the level that is being read.
const MAX_DEPTH: usize = 127;
const MAX_VALUES: usize = 2_000_000;
/// A request is a note or a task or two, and many may come at once.
const MAX_REQUEST_VALUES: usize = 100_000;

/// For the body of a request to a server.
pub fn check_request(json: &[u8]) -> crate::Result<()> {
    check_within(json, MAX_REQUEST_VALUES).map_err(|excess| {
        Error::new(ErrorCode::TooLarge, format!("The request {excess}. Send less at a time."))
    })
}

/// The error completes "The file …" or "Line 7 …".
pub fn check(json: impl AsRef<[u8]>) -> Result<(), String> {
    check_within(json.as_ref(), MAX_VALUES)
}

fn check_within(bytes: &[u8], max_values: usize) -> Result<(), String> {
    if bytes.len() <= max_values && memchr2_iter(b'[', b'{', bytes).nth(MAX_DEPTH).is_none() {
        return Ok(());
    }
    let (mut at, mut depth, mut values) = (0, 0_usize, 0);
    while let Some(byte) = bytes.get(at) {
        match byte {
            b'"' => at = end_of_string(bytes, at + 1),
            b'[' | b'{' => (depth, values) = (depth + 1, values + 1),
            b']' | b'}' => depth = depth.saturating_sub(1),
            b',' => values += 1,
            _ => {}
        }
        if depth > MAX_DEPTH {
            return Err(format!("is nested more than {MAX_DEPTH} levels deep"));
        }
        if values > max_values {
            return Err(match max_values / 1_000_000 {
                0 => format!("holds more than {},000 values", max_values / 1000),
                millions => format!("holds more than {millions} million values"),
            });
        }
        at += 1;
    }
    Ok(())
}

fn end_of_string(bytes: &[u8], mut at: usize) -> usize {
    while let Some(step) = bytes.get(at..).and_then(|rest| memchr2(b'"', b'\\', rest)) {
        if bytes[at + step] == b'"' {
            return at + step;
        }
        at += step + 2;
    }
    bytes.len()
}
