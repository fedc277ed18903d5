//! Tells what the person typed from the many other things that are logged as theirs.

use serde_json::Value;

use crate::sources::json::Members;

/// Blocks that an editor or Claude Code adds to a prompt.
const ADDITIONS: [&str; 3] = ["<ide_opened_file>", "<ide_selection>", "<system-reminder>"];
const MACHINE_OPENINGS: [(&str, &str); 9] = [
    ("<bash-input>", "Shell command"),
    ("<bash-stdout>", "Shell output"),
    ("<bash-stderr>", "Shell output"),
    ("<local-command-", "Command output"),
    ("<task-notification>", "Background job"),
    ("<teammate-message", "Message from a teammate"),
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
        Some("human") | None => None,
        Some("task-notification") => Some("Background job"),
        Some(_) => Some("Message from another agent"),
    };
    if let Some(label) = label {
        return Input::Machine(label, text_of(content));
    }
    let blocks = content.as_array().into_iter().flatten().filter_map(|block| block.text("text"));
    let is_typed = |text: &&str| !ADDITIONS.iter().any(|tag| text.trim_start().starts_with(tag));
    let text = content.as_str().into_iter().chain(blocks).filter(is_typed).collect::<Vec<_>>().join("\n");
    let text = text.trim();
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
        None => Input::Prompt(text.into()),
    }
}

fn element<'a>(text: &'a str, tag: &str) -> Option<&'a str> {
    let (_, rest) = text.split_once(&format!("<{tag}>"))?;
    Some(rest.rsplit_once(&format!("</{tag}>"))?.0.trim())
}

/// What the person typed, if a text beside a tool's result is that.
pub fn remark(text: &str) -> Option<String> {
    let is_machines = || text.trim_start().starts_with(['<', '[']);
    text.strip_prefix("[Tool call refused by user] ")
        .or_else(|| (!is_machines()).then_some(text))
        .map(String::from)
}
