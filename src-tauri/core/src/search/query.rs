//! Reads what the person typed. Nothing in it is an operator, so nothing in it is an error.

use super::words::{folded, for_each_run};

const MAX_TERMS: usize = 16;
const MAX_PARTS: usize = 64;
/// A shorter word opens too many others for them to be what is meant.
const LEAST_PREFIX_CHARS: usize = 3;

/// What stands between two spaces.
pub(super) struct Term {
    pub parts: Vec<String>,
    /// Its last part may be the start of a word.
    pub is_prefix: bool,
}

pub struct Query {
    pub(super) terms: Vec<Term>,
    /// The terms that have punctuation, in lower case. A document that has them as typed ranks first.
    pub literals: Vec<String>,
}

impl Query {
    pub fn parse(text: &str) -> Self {
        let (mut terms, mut literals) = (Vec::new(), Vec::new());
        for typed in text.split_whitespace().take(MAX_TERMS) {
            let mut parts = Vec::new();
            for_each_run(typed, |run| parts.extend(run.iter().map(|part| folded(&typed[part.clone()]))));
            parts.retain(|part| !part.is_empty());
            parts.truncate(MAX_PARTS);
            if !typed.chars().all(char::is_alphanumeric) {
                literals.push(typed.to_ascii_lowercase());
            }
            if let Some(last) = parts.last() {
                let is_long = parts.concat().chars().count() >= LEAST_PREFIX_CHARS;
                let is_spaced_script = last.chars().all(|letter| letter < '\u{e00}');
                terms.push(Term { is_prefix: is_long && is_spaced_script, parts });
            }
        }
        Self { terms, literals }
    }

    /// Lets the last word be unfinished however short it is. Returns whether that is any change.
    pub fn open_end(&mut self) -> bool {
        self.terms.last_mut().is_some_and(|last| !std::mem::replace(&mut last.is_prefix, true))
    }

    /// In the language of FTS5. `None` if there is nothing but punctuation.
    pub fn expression(&self) -> Option<String> {
        // A part holds only letters and digits, so its quotes cannot be left.
        let term = |Term { parts, is_prefix }: &Term| {
            let star = if *is_prefix { "*" } else { "" };
            match &parts[..] {
                [word] => format!("\"{word}\"{star}"),
                // A start of one or two letters would be looked up as thousands of words.
                [.., last] if last.chars().count() < LEAST_PREFIX_CHARS && parts.concat().len() <= 3 => {
                    format!("(\"{}\" OR \"{}\"{star})", parts.join(" "), parts.concat())
                }
                _ => format!("(\"{}\"{star} OR \"{}\"{star})", parts.join(" "), parts.concat()),
            }
        };
        Some(self.terms.iter().map(term).collect::<Vec<_>>().join(" AND ")).filter(|all| !all.is_empty())
    }
}
