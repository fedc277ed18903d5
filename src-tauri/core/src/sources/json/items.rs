//! Reads a file with a JSON array an item at a time, as far as its items are whole.

use std::path::Path;

use serde::de::IgnoredAny;
use serde_json::{Deserializer, Value, value::RawValue};

use super::{Lazy, describe, limits, parse, read_text, sentence};
use crate::{
    model::{Problem, count},
    text::counted,
};

#[derive(Debug)]
pub struct Items<T> {
    pub values: Vec<T>,
    pub missing: bool,
    /// The array was read to its end.
    pub complete: bool,
}

/// Reads the array that is the whole file, or the member `key` of the object that is. An item
/// that is no object is given to `take` as `Null`, so that the others can keep their places.
pub fn read_items<T>(
    path: &Path,
    key: Option<&str>,
    problems: &mut Vec<Problem>,
    take: impl FnMut(Value) -> Option<T>,
) -> Items<T> {
    let problems_before = problems.len();
    let none = |missing| Items { values: Vec::new(), missing, complete: false };
    let Some(text) = read_text(path, problems) else { return none(problems.len() == problems_before) };
    if let Err(excess) = limits::check(&text) {
        problems.push(Problem::new(path, format!("{} It is left out.", sentence(&excess))));
        return none(false);
    }
    let array = match key {
        Some(key) => serde_json::from_str::<Lazy>(&text).ok().and_then(|whole| whole.raw(key)),
        None => Some(text.as_str()),
    };
    let whole: Option<Vec<&RawValue>> = array.and_then(|array| serde_json::from_str(array).ok());
    let complete = whole.is_some();
    let items = whole.unwrap_or_else(|| {
        let items = salvage(&text, key);
        let mut message = describe(&text, serde_json::from_str::<IgnoredAny>(&text).err().as_ref());
        if !items.is_empty() {
            message += &format!(" Read {} before the damage.", counted(count(items.len()), "whole item"));
        }
        problems.push(Problem::new(path, message));
        items
    });
    let mut strays = 0_u32;
    let objects = items.into_iter().map(|item| {
        let object = parse(item.get()).ok().filter(Value::is_object);
        strays += u32::from(object.is_none());
        object.unwrap_or_default()
    });
    let values = objects.filter_map(take).collect();
    if strays > 0 {
        problems
            .push(Problem::new(path, format!("Left out {} that cannot be read.", counted(strays, "item"))));
    }
    Items { values, missing: false, complete }
}

/// The whole items at the start of an array whose end is damaged.
fn salvage<'a>(text: &'a str, key: Option<&str>) -> Vec<&'a RawValue> {
    let array = match key {
        Some(key) => {
            text.split_once(&format!("\"{key}\"")).and_then(|(_, rest)| rest.trim_start().strip_prefix(':'))
        }
        None => Some(text),
    };
    let mut rest = array.and_then(|array| array.trim_start().strip_prefix('['));
    let mut items = Vec::new();
    while let Some(text) = rest {
        let mut stream = Deserializer::from_str(text).into_iter::<&RawValue>();
        let Some(Ok(item)) = stream.next() else { break };
        items.push(item);
        rest = text[stream.byte_offset()..].trim_start().strip_prefix(',');
    }
    items
}
