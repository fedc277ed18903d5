//! Makes Markdown safe to open in any viewer: HTML, images and links that leave the web become text.

use std::collections::BTreeSet;

use pulldown_cmark::{Event, LinkType, Options, Parser, Tag};

/// Escaping one thing can bring another to life, as when a block of HTML becomes a paragraph.
const ROUNDS: usize = 8;

pub fn escape_markdown(mut markdown: String) -> String {
    for _ in 0..ROUNDS {
        // A table's cells are cut before its code spans are found, so viewers differ on what is code.
        let marks: BTreeSet<_> = [Options::empty(), Options::ENABLE_TABLES]
            .into_iter()
            .flat_map(|options| live_marks(&markdown, options))
            .collect();
        if marks.is_empty() {
            return markdown;
        }
        markdown = escaped(&markdown, |at| marks.contains(&at));
    }
    escaped(&markdown, |_| true)
}

/// Where each `<` or `[` lies that opens something unsafe.
fn live_marks(markdown: &str, options: Options) -> Vec<usize> {
    let mut marks = Vec::new();
    for (event, range) in Parser::new_ext(markdown, options).into_offset_iter() {
        match event {
            Event::Html(_) | Event::InlineHtml(_) => {
                marks.extend(markdown[range.clone()].match_indices('<').map(|(at, _)| range.start + at));
            }
            Event::Start(Tag::Image { .. }) => marks.push(range.start + 1),
            Event::Start(Tag::Link { link_type, dest_url, .. })
                if link_type != LinkType::Email && !is_safe(&dest_url) =>
            {
                marks.push(range.start);
            }
            _ => {}
        }
    }
    marks
}

/// A web page, an address to mail, or a relative path.
fn is_safe(target: &str) -> bool {
    let target = target.trim().to_ascii_lowercase();
    ["http://", "https://", "mailto:"].iter().any(|scheme| target.starts_with(scheme))
        || !(target.contains(':') || target.starts_with(['/', '\\']))
}

fn escaped(markdown: &str, is_live: impl Fn(usize) -> bool) -> String {
    let mut text = String::with_capacity(markdown.len());
    for (at, c) in markdown.char_indices() {
        match c {
            '<' if is_live(at) => text += "&lt;",
            '[' if is_live(at) => text += "&#91;",
            _ => text.push(c),
        }
    }
    text
}
