//! Works out a file's new text. Only what is added differs from the old.

use std::ops::Range;

use serde_json::Value;

use crate::taskmaster::read::{Document, Row};

/// Stretches of a text, in order, each with what replaces it.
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
}

/// `block` goes at the end of the row's details, and `suffix` of its description, if it has one.
/// The error completes "The subtask …".
pub fn spliced(
    document: &Document,
    row: &Row,
    block: &str,
    suffix: Option<&str>,
) -> Result<Splice, &'static str> {
    let members = row.members.as_ref().ok_or("is only a line of text, with no details to add to")?;
    let quoted = |text: &str| Value::from(text).to_string();
    // The closing quote gives way to the new text and a new closing quote.
    let extended = |span: Range<usize>, text: &str| (span.end - 1..span.end, quoted(text)[1..].to_owned());

    let details = match row.member("details").map(|raw| (document.span(raw), raw.get())) {
        Some((span, "null" | "\"\"")) => (span, quoted(block)),
        Some((span, text)) if text.starts_with('"') => extended(span, &format!("\n{block}")),
        Some(_) => return Err("has details that are not text"),
        None => {
            let object = document.span(row.raw);
            let end = members.values().map(|raw| document.span(raw).end).max();
            // Laid out as its first member is.
            let inside = &document.text[object.start + 1..object.end];
            let indent = &inside[..inside.len() - inside.trim_start().len()];
            let space = if indent.is_empty() { "" } else { " " };
            let (at, comma) = end.map_or((object.start + 1, ""), |end| (end, ","));
            (at..at, format!("{comma}{indent}\"details\":{space}{}", quoted(block)))
        }
    };
    let description =
        row.member("description").filter(|raw| raw.get().starts_with('"') && raw.get().len() > 2);
    let mut edits: Vec<_> = description
        .zip(suffix)
        .map(|(raw, suffix)| extended(document.span(raw), suffix))
        .into_iter()
        .chain([details])
        .collect();
    edits.sort_by_key(|(span, _)| span.start);
    Ok(Splice(edits))
}
