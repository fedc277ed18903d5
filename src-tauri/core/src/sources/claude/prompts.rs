//! Tells what the person typed from the many other things that are logged as theirs.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use crate::sources::json::Members;

/// What an editor or Claude Code adds to a prompt, at the start of a line or after its last word. A paste is matched too, so that it is kept whole.
static ADDITIONS: LazyLock<Regex> = LazyLock::new(|| {
    let elements = ["ide_opened_file", "ide_selection", "ide_diagnostics", "system-reminder"];
    let whole = elements.map(|tag| format!(r"(?s:<{tag}(?: [^<>]*)?>.*?</{tag}>)")).join("|");
    let paste = format!(r#"{PASTE}id="[^"]*">\n?(?s:(.*?))\n?</pasted_content id="[^"]*">"#);
    Regex::new(&format!(r"{paste}|[ \t]*(?:{whole})(?:\s*(?:{whole}))*\n?")).expect("valid pattern")
});
static HOOK_FEEDBACK: LazyLock<Regex> = LazyLock::new(|| {
    let event = "Stop|Setup|Notification|(?:[A-Z][a-z]+){2,}";
    Regex::new(&format!(r"^(?:{event})(?::\S+)? hook (?:feedback|blocking error(?: from command)?|additional context|success):")).expect("valid pattern")
});
const PASTE: &str = "<pasted_content ";
pub const REFUSAL: &str = "The user doesn't want to proceed";
pub const FROM_AGENT: &str = "Message from another agent";
pub const FROM_JOB: &str = "Background job";
const MACHINE_OPENINGS: [(&str, &str); 13] = [
    ("Another Claude session sent a message", FROM_AGENT),
    ("<cross-session-message", FROM_AGENT),
    ("<user-prompt-submit-hook>", "Sent by a hook"),
    ("Caveat: The messages below were generated", "Sent to the model"),
    ("<bash-input>", "Shell command"),
    ("<bash-stdout>", "Shell output"),
    ("<bash-stderr>", "Shell output"),
    ("<local-command-", "Command output"),
    ("<task-notification>", FROM_JOB),
    ("<teammate-message", FROM_AGENT),
    ("<session-start-hook>", "Sent to the model"),
    ("<tick>", "Sent to the model"),
    ("<goal>", "Sent to the model"),
];

pub enum Input {
    Prompt(String),
    /// A slash command, which is a prompt only if the model answers it.
    Command(String),
    Interruption,
    /// With a label that says what it is.
    Machine(&'static str, String),
}

/// The text of content that is a string or a list of blocks.
pub fn text_of(content: &Value) -> String {
    let texts = content.as_array().into_iter().flatten().filter_map(|block| block.text("text"));
    content.as_str().into_iter().chain(texts).collect::<Vec<_>>().join("\n")
}

/// `record` is a user record with no tool result, or the attachment of a queued prompt.
pub fn classify(record: &Value, content: &Value, is_own_conversation: bool) -> Input {
    let label = match record["origin"].text("kind") {
        _ if !is_own_conversation => Some("Sent to a subagent"),
        _ if record["isCompactSummary"] == true => Some("Summary of the earlier conversation"),
        _ if record["isMeta"] == true => Some("Sent to the model"),
        _ if record["commandMode"] == "task-notification" => Some(FROM_JOB),
        Some("human") | None => None,
        Some("task-notification") => Some(FROM_JOB),
        Some(_) => Some(FROM_AGENT),
    };
    if let Some(label) = label {
        return Input::Machine(label, text_of(content));
    }
    let blocks = content.as_array().into_iter().flatten().filter_map(|block| block.text("text"));
    let parts: Vec<_> =
        content.as_str().into_iter().chain(blocks).map(typed).filter(|part| !part.is_empty()).collect();
    let text = parts.join("\n");
    let text = text.trim();
    let is_pasted = text_of(content).trim_start().starts_with(PASTE);
    // These are also what a person may open a prompt with.
    let is_persons = (text.starts_with("<goal>") && !text.ends_with("</goal>"))
        || (text.starts_with("Another Claude") && !text.contains("-message"));
    if is_pasted || is_persons {
        return Input::Prompt(text.into());
    }
    if text.starts_with("<command-name>") || text.starts_with("<command-message>") {
        let name = element(text, "command-name").or(element(text, "command-message")).unwrap_or_default();
        let arguments = element(text, "command-args").unwrap_or_default();
        return Input::Command(format!("/{} {arguments}", name.trim_start_matches('/')).trim_end().into());
    }
    if text.starts_with("[Request interrupted by user") {
        return Input::Interruption;
    }
    match MACHINE_OPENINGS.iter().find(|(opening, _)| text.starts_with(opening)) {
        Some((_, label)) => Input::Machine(label, text.into()),
        None if HOOK_FEEDBACK.is_match(text) => Input::Machine("Sent by a hook", text.into()),
        None => Input::Prompt(text.into()),
    }
}

/// An element in the middle of a sentence is the person's own example.
fn typed(text: &str) -> String {
    let kept = |found: &regex::Captures| {
        let whole = found.get_match();
        let is_apart = text[..whole.start()].chars().next_back().is_none_or(|before| before == '\n')
            || text[whole.end()..].trim_start().is_empty();
        found.get(1).map_or(if is_apart { "" } else { whole.as_str() }, |pasted| pasted.as_str()).to_owned()
    };
    ADDITIONS.replace_all(text, kept).into_owned()
}

pub fn element<'a>(text: &'a str, tag: &str) -> Option<&'a str> {
    let (_, rest) = text.split_once(&format!("<{tag}>"))?;
    Some(rest.rsplit_once(&format!("</{tag}>"))?.0.trim())
}

/// What the person typed, if a text beside a tool's result is that.
pub fn remark(text: &str) -> Option<String> {
    let is_machines = || text.trim_start().starts_with(['<', '[']) || HOOK_FEEDBACK.is_match(text);
    let remark =
        text.strip_prefix("[Tool call refused by user] ").or_else(|| (!is_machines()).then_some(text))?;
    Some(typed(remark).trim().to_owned())
}

/// The note with which the person refused a call, from the result that the model was given.
pub fn refusal_note(result: &str) -> Option<String> {
    let (_, note) = result.strip_prefix(REFUSAL)?.split_once("the user said:")?;
    Some(typed(note).trim().to_owned()).filter(|note| !note.is_empty())
}
