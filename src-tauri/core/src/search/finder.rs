//! Finds a query in a message's own text.

use std::borrow::Cow;

use regex::{Regex, RegexBuilder};

use super::{
    Query,
    in_json::{in_json, is_escaped},
    snippet::{around, matches},
    words::push_folded,
};
use crate::{Error, ErrorCode, Result, model::*, text::without_colours};

const MAX_PATTERN_BYTES: usize = 2000;
/// A line that is longer is looked at near its first match.
const LINE_BYTES: usize = 4096;

pub enum Finder {
    Words(Query),
    /// With one that finds each of its matches in JSON.
    Pattern(Regex, Option<Regex>),
}

/// The best line of a message.
pub struct Found {
    pub within: Within,
    /// From 1.
    pub line: u32,
    pub pieces: Vec<Piece>,
    pub is_exact: bool,
    /// How many of the terms the line has.
    pub term_count: u32,
    /// The message has all the terms, though perhaps on several lines.
    pub is_whole: bool,
}

/// In lower case and without accents, with its line breaks in their places.
fn plain(text: &str) -> String {
    if text.is_ascii() {
        return text.to_ascii_lowercase();
    }
    let mut plain = String::with_capacity(text.len());
    for piece in text.split_inclusive(|c: char| !c.is_ascii()) {
        let (ascii, last) = piece.split_at(piece.trim_end_matches(|c: char| !c.is_ascii()).len());
        plain.push_str(ascii);
        push_folded(&mut plain, last);
    }
    plain.make_ascii_lowercase();
    plain
}

impl Finder {
    /// As with grep, case counts unless the pattern says `(?i)`, and `^` and `$` are the ends of a line.
    pub fn pattern(text: &str) -> Result<Self> {
        let bad = |fault: String| {
            Error::new(ErrorCode::InvalidArgument, format!("The pattern is not valid: {fault}."))
        };
        if text.is_empty() || text.len() > MAX_PATTERN_BYTES {
            return Err(bad(format!("it must have from 1 to {MAX_PATTERN_BYTES} bytes")));
        }
        let place = |span: &regex_syntax::ast::Span| text[..span.start.offset].chars().count() + 1;
        let parsed = regex_syntax::parse(text).map_err(|fault| match fault {
            regex_syntax::Error::Parse(it) => {
                bad(format!("{}, at character {}", it.kind(), place(it.span())))
            }
            regex_syntax::Error::Translate(it) => {
                bad(format!("{}, at character {}", it.kind(), place(it.span())))
            }
            other => bad(other.to_string()),
        })?;
        let pattern = RegexBuilder::new(text).multi_line(true).crlf(true).build();
        let sign = Regex::new(&in_json(&parsed).to_string()).ok();
        Ok(Self::Pattern(pattern.map_err(|_| bad("it is too large to run".into()))?, sign))
    }

    /// Finds at least the texts that have a query exactly as it was typed.
    pub fn phrase(query: &Query) -> Option<Self> {
        let words: Vec<_> = query.phrase.split(' ').map(regex::escape).collect();
        // Not every letter's lower case is among the forms that `(?i)` takes for it.
        query.phrase.is_ascii().then(|| Self::pattern(&format!("(?i){}", words.join(r"\s+"))).ok())?
    }

    /// A quick look at a block as it is stored, which rules most out. With `any`, one term is enough.
    pub fn may_be_in(&self, json: &str, any: bool) -> bool {
        match self {
            // A colour code may stand in the middle of a match.
            Self::Pattern(_, sign) => {
                sign.as_ref().is_none_or(|sign| sign.is_match(json))
                    || memchr::memmem::find(json.as_bytes(), br"\u001b[").is_some()
            }
            Self::Words(query) if query.terms.is_empty() => {
                let mut signs = query.literals.iter().filter(|signs| !signs.contains(is_escaped));
                any || signs.all(|signs| json.contains(signs))
            }
            Self::Words(query) => {
                let json = plain(json);
                let mut has =
                    query.terms.iter().map(|term| term.parts.iter().all(|part| json.contains(part)));
                if any { has.any(|it| it) } else { has.all(|it| it) }
            }
        }
    }

    pub fn best_in(&self, parts: &[(Within, &str)]) -> Option<Found> {
        let parts: Vec<_> = parts.iter().map(|(within, text)| (*within, without_colours(text))).collect();
        match self {
            Self::Words(query) => best_line(&parts, query),
            Self::Pattern(pattern, _) => parts.iter().find_map(|(within, text)| {
                let found = pattern.find(text)?.range();
                let start = text[..found.start].rfind('\n').map_or(0, |at| at + 1);
                let end = text[found.start..].find('\n').map_or(text.len(), |at| found.start + at);
                let pieces =
                    around(&text[start..end], &[(found.start - start..found.end.min(end) - start, 0)]);
                let line = count(text[..start].matches('\n').count() + 1);
                Some(Found { within: *within, line, pieces, is_exact: true, term_count: 1, is_whole: true })
            }),
        }
    }
}

fn best_line(parts: &[(Within, Cow<str>)], query: &Query) -> Option<Found> {
    // With nothing but punctuation, that is what must be there.
    let wanted = if query.terms.is_empty() { query.literals.len() } else { query.terms.len() };
    let signs: Vec<_> = query
        .terms
        .iter()
        .filter_map(|term| term.parts.iter().max_by_key(|it| it.len()))
        .chain(&query.literals)
        .collect();
    let (mut best, mut seen) = (None::<Found>, 0_u64);
    'parts: for (within, text) in parts {
        for (number, (line, folded)) in text.split('\n').zip(plain(text).split('\n')).enumerate() {
            if !signs.iter().any(|sign| folded.contains(*sign) || line.contains(*sign)) {
                continue;
            }
            let mut found = matches(line, query);
            let terms =
                found.iter().filter(|(_, term)| *term < wanted).fold(0_u64, |all, (_, term)| all | 1 << term);
            seen |= terms;
            let term_count = terms.count_ones();
            let lower = if line.is_ascii() { folded.into() } else { line.to_lowercase() };
            let is_exact = term_count as usize == wanted
                && lower.split_whitespace().collect::<Vec<_>>().join(" ").contains(&query.phrase);
            if term_count > 0
                && best.as_ref().is_none_or(|best| (is_exact, term_count) > (best.is_exact, best.term_count))
            {
                let first =
                    lower.find(&query.phrase).filter(|_| is_exact && line.len() > LINE_BYTES).unwrap_or(0);
                found.retain(|(span, _)| span.end > first.saturating_sub(100));
                found.truncate(200);
                let pieces = around(line, &found);
                best = Some(Found {
                    within: *within,
                    line: count(number + 1),
                    pieces,
                    is_exact,
                    term_count,
                    is_whole: false,
                });
            }
            if is_exact {
                break 'parts;
            }
        }
    }
    best.map(|best| Found { is_whole: seen.count_ones() as usize == wanted, ..best })
}
