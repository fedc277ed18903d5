//! Text as it is kept in a column of the type ANY: compressed with zstd, unless it is too short to gain.

use std::{borrow::Cow, cell::RefCell, io};

use rusqlite::{
    Row,
    types::{Type, Value, ValueRef},
};
use serde::de::DeserializeOwned;
use zstd::bulk::{Compressor, Decompressor};

/// Messages are short, so the default of 3 would save only a hundredth, and take half as long again.
const LEVEL: i32 = 1;
const SHORT_BYTES: usize = 120;
const MAX_BYTES: u64 = 1 << 30;

pub fn pack(text: String) -> Value {
    // Setting one up costs more than compressing a short message does.
    thread_local!(static COMPRESSOR: RefCell<io::Result<Compressor<'static>>> = RefCell::new(compressor()));
    let compress = |made: &mut io::Result<Compressor>| made.as_mut().ok()?.compress(text.as_bytes()).ok();
    let packed = (text.len() > SHORT_BYTES).then(|| COMPRESSOR.with_borrow_mut(compress)).flatten();
    match packed.filter(|packed| packed.len() < text.len()) {
        Some(mut packed) => {
            packed.shrink_to_fit();
            Value::Blob(packed)
        }
        None => Value::Text(text),
    }
}

fn compressor() -> io::Result<Compressor<'static>> {
    let mut compressor = Compressor::new(LEVEL)?;
    compressor.include_checksum(true).map(|()| compressor)
}

pub fn size(packed: &Value) -> usize {
    match packed {
        Value::Text(text) => text.len(),
        Value::Blob(bytes) => bytes.len(),
        _ => 0,
    }
}

pub fn is_rotten(value: &Value) -> bool {
    matches!(value, Value::Blob(bytes) if decompress(bytes).is_err())
}

pub fn decompress(bytes: &[u8]) -> io::Result<String> {
    thread_local!(static DECOMPRESSOR: RefCell<Decompressor<'static>> = RefCell::default());
    // A frame that is damaged may claim any length.
    let length = zstd::zstd_safe::get_frame_content_size(bytes).ok().flatten().unwrap_or(0).min(MAX_BYTES);
    let text =
        DECOMPRESSOR.with_borrow_mut(|decompressor| decompressor.decompress(bytes, length as usize))?;
    String::from_utf8(text).map_err(io::Error::other)
}

/// A null is no text.
pub fn unpack(row: &Row, column: usize) -> rusqlite::Result<String> {
    let ValueRef::Blob(bytes) = row.get_ref(column)? else {
        return row.get::<_, Option<String>>(column).map(Option::unwrap_or_default);
    };
    decompress(bytes).map_err(|cause| garbled(column, cause))
}

pub fn garbled(column: usize, cause: io::Error) -> rusqlite::Error {
    rusqlite::Error::FromSqlConversionFailure(column, Type::Blob, cause.into())
}

pub fn text_of(value: &Value) -> io::Result<Cow<'_, str>> {
    match value {
        Value::Blob(bytes) => decompress(bytes).map(Cow::from),
        Value::Text(text) => Ok(text.into()),
        _ => Ok("".into()),
    }
}

pub fn parse<T: DeserializeOwned>(text: &str) -> serde_json::Result<T> {
    let mut json = serde_json::Deserializer::from_str(text);
    // Input may be nested up to the parser's limit, and is stored a few levels deeper than that.
    json.disable_recursion_limit();
    T::deserialize(&mut json)
}

pub fn from_json<T: DeserializeOwned>(row: &Row, column: usize) -> rusqlite::Result<T> {
    parse(&unpack(row, column)?)
        .map_err(|cause| rusqlite::Error::FromSqlConversionFailure(column, Type::Text, cause.into()))
}
