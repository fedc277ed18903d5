//! The tags, such as `<feedback>`, in which an agent passes the person's words to its model.

use std::sync::LazyLock;

use regex::Regex;

use super::history::{Entry, Part};
use crate::sources::json::{self, Members};

static OPENING: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?m)^<(task|feedback|answer|user_message)>").expect("valid pattern"));

#[derive(Debug)]
pub struct Wrapper {
    /// The message that holds it.
    pub index: usize,
    pub tag: String,
    pub text: String,
    /// It stands where the agent puts one, so is unlikely to be part of a file or of output.
    pub plausible: bool,
    pub after_interruption: bool,
}

/// Every wrapper in the person's side of a history, in order.
pub fn find(entries: &[Entry]) -> Vec<Wrapper> {
    let mut wrappers = Vec::new();
    for (index, entry) in entries.iter().enumerate().filter(|(_, entry)| entry.from_user && !entry.is_summary)
    {
        let calls = entries[..index].last().map_or(&[][..], |previous| &previous.parts);
        let resumed = entry
            .texts()
            .any(|text| text.starts_with("[TASK RESUMPTION]") || text.starts_with("New instructions"));
        // The tool whose result a block is, or is a later part of.
        let mut tool = None;
        for part in &entry.parts {
            let (text, own_result) = match part {
                Part::Text(text) => match result_header(text) {
                    Some((name, body)) => {
                        tool = Some(name);
                        (body, true)
                    }
                    None => (text.as_str(), false),
                },
                Part::Result { id, text, .. } => {
                    tool = call_name(calls, id);
                    (text.as_str(), true)
                }
                _ => continue,
            };
            let is_output = tool.is_some_and(|name| !addresses_the_person(name));
            let found = in_text(text.trim(), is_output).into_iter();
            wrappers.extend(found.map(|(tag, text, plausible)| Wrapper {
                index,
                tag,
                text,
                plausible,
                after_interruption: resumed,
            }));
            // A bare header's result is the next block. Anything after that is no longer output.
            if !own_result || !text.trim().is_empty() {
                tool = None;
            }
        }
    }
    wrappers
}

fn call_name<'a>(parts: &'a [Part], wanted: &str) -> Option<&'a str> {
    parts.iter().find_map(|part| match part {
        Part::Call { id, name, .. } if id == wanted => Some(name.as_str()),
        _ => None,
    })
}

fn addresses_the_person(tool: &str) -> bool {
    super::tools::outcome(tool).is_some()
}

fn in_text(text: &str, is_output: bool) -> Vec<(String, String, bool)> {
    // Roo passes a note on an approval or a refusal as JSON.
    if text.starts_with(r#"{"status""#) {
        let note = json::nested(text.lines().next().unwrap_or_default()).string("feedback");
        return note.map(|note| ("feedback".into(), note, true)).into_iter().collect();
    }
    let mut found = Vec::new();
    let mut at = 0;
    while let Some(opening) = OPENING.captures_at(text, at) {
        let (tag, tag_span) = (&opening[1], opening.get_match());
        let Some((inner, after)) = split_at_closing(&text[tag_span.end()..], tag) else { break };
        let lead = text[..tag_span.start()].trim_end();
        let introduced = lead.lines().next_back().is_some_and(introduces_a_prompt);
        let plausible = match lead {
            "" => !is_output,
            // An introduction opens its block, unless it follows a running command's output.
            _ => {
                introduced
                    && (lead.lines().nth(3).is_none()
                        || lead.starts_with("Command ")
                        || lead.starts_with("[TASK RES"))
            }
        };
        found.push((tag.to_owned(), inner.trim().to_owned(), plausible));
        at = text.len() - after.len();
    }
    found
}

/// The agents put the closing tag on a line of its own, so one inside the prompt is passed over.
fn split_at_closing<'a>(text: &'a str, tag: &str) -> Option<(&'a str, &'a str)> {
    text.split_once(&format!("\n</{tag}>")).or_else(|| text.split_once(&format!("</{tag}>")))
}

fn introduces_a_prompt(line: &str) -> bool {
    ["The user ", "New instructions ", "New message ", "You seem to be having trouble"]
        .iter()
        .any(|words| line.starts_with(words))
}

/// What the agent appended to a wrapped prompt: the contents of the files that it mentions.
pub fn appendix(text: &str) -> Option<&str> {
    let opening = OPENING.captures(text)?;
    Some(split_at_closing(&text[opening.get_match().end()..], &opening[1])?.1.trim())
}

impl Wrapper {
    /// Whether this is the model's copy of `prompt`, in which mentions and slash commands are rewritten.
    pub fn holds(&self, prompt: &str) -> bool {
        static REWRITTEN: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r#"@"[^"]*"|@(?:\\ |\S)+|(?:^|\s)/[\w.:-]+(?:\s|$)"#).expect("valid pattern")
        });
        let squeezed = |text: &str| text.split_whitespace().collect::<String>();
        // The copy was cut at the first closing tag on a line of its own.
        let prompt = prompt.split(&format!("\n</{}>", self.tag)).next().unwrap_or(prompt);
        if self.text.split_whitespace().eq(prompt.split_whitespace()) {
            return true;
        }
        if !REWRITTEN.is_match(prompt) {
            return false;
        }
        let copy = squeezed(&self.text);
        let mut fragments = REWRITTEN.split(prompt).map(squeezed);
        let opening = fragments.next().unwrap_or_default();
        let rest = copy.strip_prefix(&opening);
        rest.and_then(|rest| fragments.try_fold(rest, |rest, fragment| Some(rest.split_once(&fragment)?.1)))
            .is_some()
    }
}

/// The tool's name and the rest, from a text like `[read_file for 'a.ts'] Result: …`.
pub fn result_header(text: &str) -> Option<(&str, &str)> {
    let inner = text.strip_prefix('[')?;
    let name = inner.split([' ', ']']).next()?;
    let is_name = name.chars().next()?.is_ascii_lowercase()
        && name.chars().all(|c| c.is_ascii_alphanumeric() || "_-.".contains(c));
    Some((
        name,
        inner
            .get(name.len()..)
            .filter(|_| is_name)?
            .split_once("] Result:")?
            .1
            .trim_start_matches([' ', '\r', '\n']),
    ))
}
