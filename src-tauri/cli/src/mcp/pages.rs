//! Keeps a reply small enough for an agent's context, and says how to get the rest.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

/// As it is sent, which leaves room for the rest of a reply under 20 KB.
const ROOM_BYTES: usize = 14_000;

#[derive(Clone, Copy, Default, Deserialize, JsonSchema)]
pub struct Page {
    /// At most this many
    pub limit: Option<u32>,
    /// Skip this many
    pub offset: Option<u32>,
}

/// A reply is JSON inside JSON, so it is escaped twice.
fn sent_bytes(value: &Value) -> usize {
    Value::from(value.to_string()).to_string().len()
}

/// Null if `shown` is all.
pub fn more(shown: usize, total: usize) -> Value {
    json!((shown < total).then(|| format!("There is more. Call again with offset {shown}.")))
}

pub fn short(text: &str, max_bytes: usize) -> String {
    match text.len() > max_bytes {
        true => format!("{}…", &text[..text.floor_char_boundary(max_bytes)]),
        false => text.into(),
    }
}

impl Page {
    pub fn first(self) -> usize {
        self.offset.unwrap_or(0) as usize
    }

    /// Puts as many of `items` as fit under `key`. They start at the offset, and `total` counts from 0.
    pub fn fill(
        self,
        mut reply: Value,
        key: &str,
        items: impl IntoIterator<Item = Value>,
        total: usize,
    ) -> Value {
        let (mut room, mut kept) = (ROOM_BYTES.saturating_sub(sent_bytes(&reply)), Vec::new());
        for item in items.into_iter().take(self.limit.unwrap_or(u32::MAX) as usize) {
            let size = sent_bytes(&item);
            if size > room && !kept.is_empty() {
                break;
            }
            room = room.saturating_sub(size);
            kept.push(item);
        }
        (reply["more"], reply[key]) = (more(self.first() + kept.len(), total), kept.into());
        reply
    }

    /// The same for a long text, whose limit and offset count characters.
    pub fn fill_text(self, mut reply: Value, key: &str, text: &str) -> Value {
        let mut room = ROOM_BYTES.saturating_sub(sent_bytes(&reply)).max(1000);
        let fits = |c: &char| {
            let size = match c {
                '"' | '\\' | '\n' | '\t' | '\r' => 4,
                '\0'..' ' => 7,
                _ => c.len_utf8(),
            };
            room.checked_sub(size).map(|left| room = left).is_some()
        };
        let kept: String = text
            .chars()
            .skip(self.first())
            .take(self.limit.unwrap_or(u32::MAX) as usize)
            .take_while(fits)
            .collect();
        (reply["more"], reply[key]) =
            (more(self.first() + kept.chars().count(), text.chars().count()), kept.into());
        reply
    }
}
