//! The dated blocks that Taskmaster adds to a task's details.

use std::sync::LazyLock;

use regex::Regex;

use crate::model::{ThreadEntry, Timestamp};

static TAG: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"<(/?)info added on ([^<>\n]{1,60})>").expect("valid pattern"));

/// Trimmed, and with nothing in it that could open or close a block.
pub fn body(text: &str) -> String {
    static IMITATION: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?i)<(\s*/?\s*info\s+added\s+on)").expect("valid pattern"));
    IMITATION.replace_all(text.trim(), "&lt;$1").into_owned()
}

pub fn block(timestamp: Timestamp, body: &str) -> String {
    format!("<info added on {timestamp}>\n{body}\n</info added on {timestamp}>")
}

/// Models have nested blocks and left them open, so tags are paired by their stamps, and text
/// belongs to the innermost block that is open.
pub fn entries(details: &str) -> Vec<ThreadEntry> {
    let (mut entries, mut open, mut start) = (Vec::<ThreadEntry>::new(), Vec::new(), 0);
    let mut add = |text: &str, timestamp: Option<Timestamp>| {
        entries.extend((!text.trim().is_empty()).then(|| ThreadEntry {
            timestamp,
            text: text.trim().into(),
            origin: None,
        }));
    };
    let tags: Vec<_> = TAG
        .captures_iter(details)
        .filter_map(|tag| Some((tag.get(0)?.range(), !tag[1].is_empty(), stamp(&tag[2])?)))
        .collect();
    let mut unclosed = None;
    for (number, (span, is_closing, timestamp)) in tags.iter().enumerate() {
        let closes = open.iter().rposition(|other| other == timestamp).filter(|_| *is_closing);
        if *is_closing && closes.is_none() && unclosed.is_none() {
            continue;
        }
        add(&details[start..span.start], unclosed.take().or(open.last().copied()));
        start = span.end;
        match closes {
            Some(at) => open.truncate(at),
            None if *is_closing => {}
            None if tags[number..].iter().any(|(_, is_closing, other)| *is_closing && other == timestamp) => {
                open.push(*timestamp)
            }
            // It runs to the next tag.
            None => unclosed = Some(*timestamp),
        }
    }
    add(&details[start..], unclosed.or(open.last().copied()));
    entries
}

fn stamp(text: &str) -> Option<Timestamp> {
    let text = text.replace('\\', "");
    Timestamp::parse(text.trim()).or_else(|| Timestamp::parse(&format!("{}T12:00:00Z", text.trim())))
}
