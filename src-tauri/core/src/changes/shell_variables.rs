//! Spells out the variables that a command line sets itself.

use std::{collections::HashMap, sync::LazyLock};

use regex::{Captures, Regex};

use super::shell::Simple;

/// Stands for a dollar sign that was quoted, as in the name `$id.tsx`, until a path has been worked out.
pub const PLAIN_DOLLAR: &str = "\u{e000}";
/// An empty substitution. A loop may pass over any of its values, so with this each stays a path that only the shell knows.
const UNSURE: &str = "``";
/// Of all that is filled into one line. Its later variables stay unknown.
const MAX_FILLED_BYTES: usize = 2048;

#[derive(Default)]
struct Variables {
    values: HashMap<String, String>,
    filled_bytes: usize,
}

impl Variables {
    fn filled_in(&mut self, word: &str) -> String {
        static NAME: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"\$(?:(\w+)|\{(\w+)\})").expect("valid pattern"));
        let value = |found: &Captures| {
            let value = found.get(1).or(found.get(2)).and_then(|name| self.values.get(name.as_str()));
            self.filled_bytes += value.map_or(0, String::len);
            value
                .filter(|_| self.filled_bytes <= MAX_FILLED_BYTES)
                .map_or(&found[0], String::as_str)
                .to_owned()
        };
        NAME.replace_all(word, value).into()
    }

    /// A value that the shell would split is as good as unknown.
    fn set(&mut self, name: &str, value: Option<&str>) {
        let value = value.map(|value| self.filled_in(value));
        match value.filter(|it| !it.is_empty() && (it.starts_with("$(") || !it.contains(' '))) {
            Some(value) => self.values.insert(name.into(), value),
            None => self.values.remove(name),
        };
    }
}

pub fn with_variables_filled_in(mut parts: Vec<Simple>) -> Vec<Simple> {
    let mut known = Variables::default();
    for part in &mut parts {
        let declared = part.words.iter().skip(1).filter(|_| ["export", "local"].contains(&part.program()));
        for (name, value) in part.assignments.iter().chain(declared).filter_map(|word| word.split_once('=')) {
            known.set(name.trim_end_matches('+'), Some(value).filter(|_| !name.ends_with('+')));
        }
        match (part.program(), &part.words[..]) {
            ("for", [_, name, _, only]) => known.set(name, Some(&format!("{UNSURE}{only}"))),
            ("for", [_, name, _, values @ ..]) => {
                known.set(name, Some(&format!("{UNSURE}{{{}}}", values.join(","))))
            }
            ("read", names) => names.iter().for_each(|name| known.set(name, None)),
            _ => {}
        }
        for word in part.words.iter_mut().chain(&mut part.outputs) {
            *word = if part.literals.contains(word) {
                word.replace('$', PLAIN_DOLLAR)
            } else {
                known.filled_in(word)
            };
        }
    }
    parts
}
