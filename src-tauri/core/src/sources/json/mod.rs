//! Reads JSON as agents leave it: cut short, re-encoded, or with half an emoji in a string.

mod items;
mod lazy;
pub mod limits;

use std::{
    borrow::Cow,
    fs,
    io::{self, Read},
    path::Path,
    sync::LazyLock,
};

use regex::Regex;
use serde::de::DeserializeOwned;
use serde_json::Value;

pub use items::{Items, read_items};
pub use lazy::{Lazy, Opening};

use self::limits::MAX_FILE_BYTES;
use crate::{
    model::{Problem, Timestamp},
    work,
};

/// The file's text. `None` if it is missing, or unreadable, which is a problem.
pub fn read_text(path: &Path, problems: &mut Vec<Problem>) -> Option<String> {
    match read_bytes(path) {
        Ok(bytes) => Some(decode(bytes, path, problems)),
        Err(error) => {
            if error.kind() != io::ErrorKind::NotFound {
                problems.push(Problem::unreadable(path, &error));
            }
            None
        }
    }
}

/// Fails at once for a file that is past the limit.
pub fn read_bytes(path: &Path) -> io::Result<Vec<u8>> {
    let metadata = fs::metadata(path)?;
    // Opening a pipe would wait for ever.
    if !metadata.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    if metadata.len() > MAX_FILE_BYTES {
        return Err(io::Error::other(format!("it is larger than {} megabytes", MAX_FILE_BYTES >> 20)));
    }
    let mut bytes = Vec::with_capacity(metadata.len() as usize);
    // It may be growing.
    fs::File::open(path)?.take(MAX_FILE_BYTES).read_to_end(&mut bytes)?;
    work::count_file(bytes.len() as u64);
    Ok(bytes)
}

/// Whether a file opens as UTF-16 does, with its mark or without.
pub fn is_utf16(bytes: &[u8]) -> bool {
    matches!(
        bytes,
        [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..] | [1..=127, 0, 1..=127, 0, ..] | [0, 1..=127, 0, 1..=127, ..]
    )
}

/// For a file that is to be changed, whose other bytes must stay as they are. The error completes "The file …".
pub fn utf8(bytes: Vec<u8>) -> Result<String, String> {
    if is_utf16(&bytes) {
        return Err("was saved as UTF-16, and must be UTF-8".into());
    }
    String::from_utf8(bytes).map_err(|cause| {
        format!("is not UTF-8 at byte {}, and must be saved as that", cause.utf8_error().valid_up_to())
    })
}

fn decode(mut bytes: Vec<u8>, path: &Path, problems: &mut Vec<Problem>) -> String {
    let utf16 = |bytes: &[u8], unit: fn([u8; 2]) -> u16| {
        String::from_utf16_lossy(&bytes.as_chunks().0.iter().copied().map(unit).collect::<Vec<_>>())
    };
    match bytes.as_slice() {
        [0xFF, 0xFE, rest @ ..] | rest @ [1..=127, 0, 1..=127, 0, ..] => {
            return utf16(rest, u16::from_le_bytes);
        }
        [0xFE, 0xFF, rest @ ..] | rest @ [0, 1..=127, 0, 1..=127, ..] => {
            return utf16(rest, u16::from_be_bytes);
        }
        [0xEF, 0xBB, 0xBF, ..] => drop(bytes.drain(..3)),
        _ => {}
    }
    String::from_utf8(bytes).unwrap_or_else(|error| {
        // A file cut in the middle of a character is reported as cut, by whoever parses it.
        if error.utf8_error().error_len().is_some() {
            let at = error.utf8_error().valid_up_to();
            problems.push(Problem::new(
                path,
                format!("Is not valid UTF-8 at byte {at}. Such bytes are shown as �."),
            ));
        }
        String::from_utf8_lossy(error.as_bytes()).into_owned()
    })
}

/// JavaScript writes half an emoji as a lone `\ud83d`, which no Rust string can hold.
fn without_lone_surrogates(json: &str) -> Cow<'_, str> {
    // An escaped backslash and a whole pair are matched too, so that they are stepped over.
    static ESCAPES: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?i-u)\\\\|\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}|\\ud[89a-f][0-9a-f]{2}")
            .expect("valid pattern")
    });
    ESCAPES.replace_all(json, |escape: &regex::Captures| match &escape[0] {
        lone if lone.len() == r"\ud83d".len() => r"\ufffd".to_owned(),
        whole => whole.to_owned(),
    })
}

pub fn parse<T: DeserializeOwned>(json: &str) -> serde_json::Result<T> {
    serde_json::from_str(json).or_else(|_| serde_json::from_str(&without_lone_surrogates(json)))
}

/// JSON that sits inside a string. `None` if the string is plain text, or past the limits.
pub fn inside<T: DeserializeOwned>(text: &str) -> Option<T> {
    Some(text)
        .filter(|text| text.trim_start().starts_with('{') && limits::check(text).is_ok())
        .and_then(|text| parse(text).ok())
}

/// The same, with `Null` for none.
pub fn nested(text: &str) -> Value {
    inside(text).unwrap_or_default()
}

/// A small file with one JSON value. `Null` if it is missing or broken.
pub fn read_value(path: &Path, problems: &mut Vec<Problem>) -> Value {
    let Some(text) = read_text(path, problems) else { return Value::Null };
    let value = limits::check(&text).map_err(|excess| sentence(&excess));
    value.and_then(|()| parse(&text).map_err(|error| describe(&text, Some(&error)))).unwrap_or_else(|cause| {
        problems.push(Problem::new(path, format!("{cause} It is left out.")));
        Value::Null
    })
}

fn sentence(predicate: &str) -> String {
    let mut letters = predicate.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).chain(['.']).collect()
}

fn describe(text: &str, error: Option<&serde_json::Error>) -> String {
    match error {
        _ if text.trim().is_empty() => "Is empty.".into(),
        Some(error) if error.is_eof() => "Is cut short, or still being written.".into(),
        Some(error) => format!("Is not valid JSON: {error}."),
        None => "Is JSON, but holds no list of messages.".into(),
    }
}

fn number(value: &Value) -> Option<f64> {
    value.as_f64().or_else(|| value.as_str()?.trim().parse().ok()).filter(|number| number.is_finite())
}

/// Milliseconds since 1970 (or seconds, if too few to be those), or ISO 8601.
fn time(value: &Value) -> Option<Timestamp> {
    match number(value) {
        Some(number) => {
            Timestamp::from_millis(if number < 1e11 { number * 1e3 } else { number }.round() as i64)
        }
        None => Timestamp::parse(value.as_str()?),
    }
}

/// Forgiving access to an object's members: one of the wrong type counts as absent.
pub trait Members {
    /// A string that is not empty.
    fn text(&self, key: &str) -> Option<&str>;
    fn number(&self, key: &str) -> Option<f64>;
    fn time(&self, key: &str) -> Option<Timestamp>;
    fn list(&self, key: &str) -> &[Value];
    fn take_member(&mut self, key: &str) -> Value;

    fn string(&self, key: &str) -> Option<String> {
        self.text(key).map(str::to_owned)
    }

    fn tokens(&self, key: &str) -> u64 {
        self.number(key).map_or(0, |number| number as u64)
    }

    /// Moves a string out, since some are megabytes long.
    fn take_string(&mut self, key: &str) -> String {
        match self.take_member(key) {
            Value::String(text) => text,
            _ => String::new(),
        }
    }
}

impl Members for Value {
    fn text(&self, key: &str) -> Option<&str> {
        self[key].as_str().filter(|text| !text.is_empty())
    }

    fn number(&self, key: &str) -> Option<f64> {
        number(&self[key])
    }

    fn time(&self, key: &str) -> Option<Timestamp> {
        time(&self[key])
    }

    fn list(&self, key: &str) -> &[Value] {
        self[key].as_array().map_or(&[], Vec::as_slice)
    }

    fn take_member(&mut self, key: &str) -> Value {
        self.get_mut(key).map(Value::take).unwrap_or_default()
    }
}

/// A value as a person would want to read it: a string bare, anything else as indented JSON.
pub fn readable(value: Value) -> String {
    match value {
        Value::String(text) => text,
        Value::Null => String::new(),
        other => format!("{other:#}"),
    }
}
