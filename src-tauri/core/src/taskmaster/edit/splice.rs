//! Works out a file's new text. Only what is changed differs from the old.

use std::ops::Range;

use serde_json::Value;

use crate::taskmaster::read::{Document, Row};

/// Stretches of a text, in order, each with what replaces it.
#[derive(Default)]
pub struct Splice(Vec<(Range<usize>, String)>);

impl Splice {
    /// The new text of a span that holds every edit. It is in pieces, so that a large file is never copied.
    pub fn pieces<'a>(&'a self, old: &'a str, span: Range<usize>) -> Vec<&'a str> {
        let (mut pieces, mut start) = (Vec::new(), span.start);
        for (replaced, new) in &self.0 {
            pieces.extend([&old[start..replaced.start], new]);
            start = replaced.end;
        }
        pieces.push(&old[start..span.end]);
        pieces
    }

    fn add(&mut self, span: Range<usize>, text: String) {
        self.0.insert(self.0.partition_point(|(other, _)| other.start <= span.start), (span, text));
    }

    /// Adds to the end of a member that is a text, and not an empty one.
    pub fn extend(&mut self, document: &Document, row: &Row, key: &str, text: &str) {
        if let Some(raw) = row.member(key).filter(|raw| raw.get().starts_with('"') && raw.get().len() > 2) {
            // The closing quote gives way to the new text and a new closing quote.
            let end = document.span(raw).end;
            self.add(end - 1..end, Value::from(text).to_string()[1..].to_owned());
        }
    }

    /// A new member goes last, laid out as the first is. `None` takes a member out. The row must be an object.
    pub fn set(&mut self, document: &Document, row: &Row, key: &str, text: Option<&str>) {
        let (object, value) = (document.span(row.raw), Value::from(text).to_string());
        let ends = row.members.iter().flatten().map(|(_, raw)| document.span(raw).end);
        match (row.member(key).map(|raw| document.span(raw)), text) {
            (Some(span), Some(_)) => self.add(span, value),
            // The first member has no comma before it to go with it.
            (Some(span), None) => match ends.filter(|end| *end < span.start).max() {
                Some(before) => self.add(before..span.end, String::new()),
                None => self.add(span, value),
            },
            (None, Some(_)) => {
                let inside = &document.text[object.start + 1..object.end];
                let indent = &inside[..inside.len() - inside.trim_start().len()];
                let (end, space) = (ends.max(), if indent.is_empty() { "" } else { " " });
                let at = end.unwrap_or(object.start + 1);
                let is_first = end.is_none() && self.0.iter().all(|(other, _)| other.start != at);
                self.add(
                    at..at,
                    format!("{}{indent}\"{key}\":{space}{value}", if is_first { "" } else { "," }),
                );
            }
            (None, None) => {}
        }
    }
}
