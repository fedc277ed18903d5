//! Reads JSON as agents leave it: cut short, re-encoded, or with half an emoji in a string.

use std::{borrow::Cow, fs, io, path::Path, sync::LazyLock};

use regex::Regex;
use serde::de::DeserializeOwned;
use serde_json::{Deserializer, Value, value::RawValue};

use crate::{
    model::{Problem, Timestamp, count},
    text::counted,
};

/// More than ten times the largest task that users report.
const MAX_FILE_BYTES: u64 = 512 * 1024 * 1024;

/// The items that could be saved from a file with a JSON array.
#[derive(Debug, Default)]
pub struct Items {
    /// An item that is not a readable object is `Null`, so that the others keep their places.
    pub values: Vec<Value>,
    pub missing: bool,
    /// The array was read to its end.
    pub complete: bool,
}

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

fn read_bytes(path: &Path) -> io::Result<Vec<u8>> {
    let metadata = fs::metadata(path)?;
    // Opening a pipe would wait for ever.
    if !metadata.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    if metadata.len() > MAX_FILE_BYTES {
        return Err(io::Error::other(format!("it is larger than {} megabytes", MAX_FILE_BYTES >> 20)));
    }
    fs::read(path)
}

fn decode(mut bytes: Vec<u8>, path: &Path, problems: &mut Vec<Problem>) -> String {
    let utf16 = |bytes: &[u8], unit: fn([u8; 2]) -> u16| {
        String::from_utf16_lossy(&bytes.as_chunks().0.iter().copied().map(unit).collect::<Vec<_>>())
    };
    match bytes.as_slice() {
        [0xFF, 0xFE, rest @ ..] => return utf16(rest, u16::from_le_bytes),
        [0xFE, 0xFF, rest @ ..] => return utf16(rest, u16::from_be_bytes),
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

/// JSON that sits inside a string. `Null` if the string is plain text.
pub fn nested(text: &str) -> Value {
    if text.trim_start().starts_with('{') { parse(text).unwrap_or_default() } else { Value::Null }
}

/// A small file with one JSON value. `Null` if it is missing or broken.
pub fn read_value(path: &Path, problems: &mut Vec<Problem>) -> Value {
    let Some(text) = read_text(path, problems) else { return Value::Null };
    parse(&text).unwrap_or_else(|error| {
        problems.push(Problem::new(path, format!("{} It is left out.", describe(&text, Some(&error)))));
        Value::Null
    })
}

/// Reads the array that is the whole file, or the member `key` of the object that is.
pub fn read_items(path: &Path, key: Option<&str>, problems: &mut Vec<Problem>) -> Items {
    let problems_before = problems.len();
    let Some(text) = read_text(path, problems) else {
        return Items { missing: problems.len() == problems_before, ..Items::default() };
    };
    let whole = parse::<Value>(&text).map(|mut value| match key {
        Some(key) => value.take_member(key),
        None => value,
    });
    let mut items = match whole {
        Ok(Value::Array(values)) => Items { values, missing: false, complete: true },
        other => {
            let values = salvage(&without_lone_surrogates(&text), key);
            let mut message = describe(&text, other.as_ref().err());
            if !values.is_empty() {
                message +=
                    &format!(" Read {} before the damage.", counted(count(values.len()), "whole item"));
            }
            problems.push(Problem::new(path, message));
            Items { values, ..Items::default() }
        }
    };
    let strays = items.values.iter_mut().filter(|value| !value.is_object()).map(Value::take).count();
    if strays > 0 {
        problems.push(Problem::new(
            path,
            format!("Left out {} that cannot be read.", counted(count(strays), "item")),
        ));
    }
    items
}

fn describe(text: &str, error: Option<&serde_json::Error>) -> String {
    match error {
        _ if text.trim().is_empty() => "Is empty.".into(),
        Some(error) if error.is_eof() => "Is cut short, or still being written.".into(),
        Some(error) => format!("Is not valid JSON: {error}."),
        None => "Is JSON, but holds no list of messages.".into(),
    }
}

/// The whole items at the start of an array whose end is damaged.
fn salvage(text: &str, key: Option<&str>) -> Vec<Value> {
    let array = match key {
        Some(key) => {
            text.split_once(&format!("\"{key}\"")).and_then(|(_, rest)| rest.trim_start().strip_prefix(':'))
        }
        None => Some(text),
    };
    let mut rest = array.and_then(|array| array.trim_start().strip_prefix('['));
    let mut values = Vec::new();
    while let Some(text) = rest {
        let mut stream = Deserializer::from_str(text).into_iter::<&RawValue>();
        let Some(Ok(item)) = stream.next() else { break };
        values.push(serde_json::from_str(item.get()).unwrap_or_default());
        rest = text[stream.byte_offset()..].trim_start().strip_prefix(',');
    }
    values
}

/// Forgiving access to an object's members: one of the wrong type counts as absent.
pub trait Members {
    /// A string that is not empty.
    fn text(&self, key: &str) -> Option<&str>;
    fn number(&self, key: &str) -> Option<f64>;
    fn list(&self, key: &str) -> &[Value];
    fn take_member(&mut self, key: &str) -> Value;

    fn string(&self, key: &str) -> Option<String> {
        self.text(key).map(str::to_owned)
    }

    fn tokens(&self, key: &str) -> u64 {
        self.number(key).map_or(0, |number| number as u64)
    }

    /// Milliseconds since 1970 (or seconds, if too few to be those), or ISO 8601.
    fn time(&self, key: &str) -> Option<Timestamp> {
        match self.number(key) {
            Some(number) => {
                Timestamp::from_millis(if number < 1e11 { number * 1e3 } else { number }.round() as i64)
            }
            None => Timestamp::parse(self.text(key)?),
        }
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
        self[key].as_f64().or_else(|| self.text(key)?.trim().parse().ok()).filter(|number| number.is_finite())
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
