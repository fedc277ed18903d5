//! Spells out the variables that a command line sets itself.

use std::{collections::HashMap, sync::LazyLock};

use regex::{Captures, Regex};

use super::shell::Simple;

/// Stands for a dollar sign that was quoted, as in the name `$id.tsx`, until a path has been worked out.
pub const PLAIN_DOLLAR: &str = "\u{e000}";
const MAX_VALUE_BYTES: usize = 4096;

#[derive(Default)]
struct Variables(HashMap<String, Vec<String>>);

impl Variables {
    /// A loop's several values are given in braces if `takes_many`, and else stay unknown.
    fn filled_in(&self, word: &str, takes_many: bool) -> String {
        static NAME: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"\$(?:(\w+)|\{(\w+)\})").expect("valid pattern"));
        let value = |found: &Captures| match found
            .get(1)
            .or(found.get(2))
            .and_then(|name| self.0.get(name.as_str()))
            .map(Vec::as_slice)
        {
            Some([only]) => only.clone(),
            Some(many) if takes_many => format!("{{{}}}", many.join(",")),
            _ => found[0].to_owned(),
        };
        NAME.replacen(word, if takes_many { 1 } else { 8 }, value).into()
    }

    fn set(&mut self, name: &str, values: &[String]) {
        let values: Vec<_> = values.iter().map(|value| self.filled_in(value, false)).collect();
        let is_one_word =
            |value: &String| !value.is_empty() && (value.starts_with("$(") || !value.contains([' ', ',']));
        match !values.is_empty() && values.iter().all(is_one_word) && values.concat().len() <= MAX_VALUE_BYTES
        {
            true => self.0.insert(name.into(), values),
            false => self.0.remove(name),
        };
    }
}

pub fn with_variables_filled_in(mut parts: Vec<Simple>) -> Vec<Simple> {
    let mut known = Variables::default();
    for part in &mut parts {
        let declared = part.words.iter().skip(1).filter(|_| ["export", "local"].contains(&part.program()));
        for (name, value) in part.assignments.iter().chain(declared).filter_map(|word| word.split_once('=')) {
            known.set(name, &[value.into()]);
        }
        match (part.program(), &part.words[..]) {
            ("for", [_, name, _, values @ ..]) => known.set(name, values),
            ("read", names) => names.iter().for_each(|name| known.set(name, &[])),
            _ => {}
        }
        // These treat each of their files alike, so one run on all stands for a run on each.
        let takes_many = part.words.iter().take(2).any(|word| ["rm", "sed", "perl"].contains(&word.as_str()));
        let words = part.words.iter_mut().map(|word| (word, takes_many));
        for (word, takes_many) in words.chain(part.outputs.iter_mut().map(|word| (word, false))) {
            *word = match part.literals.contains(word) {
                true => word.replace('$', PLAIN_DOLLAR),
                false => known.filled_in(word, takes_many),
            };
        }
    }
    parts
}
