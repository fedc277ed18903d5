//! Tells what the person typed from what Codex and its editor extension add.

use serde_json::Value;

use crate::sources::{
    blocks::is_inline_image,
    json::{self, Members},
};

const INJECTED: [&str; 9] = [
    "<environment_context>",
    "<user_instructions>",
    "# AGENTS.md instructions",
    "<turn_aborted>",
    "<user_shell_command>",
    "<skill>",
    "<subagent_notification>",
    "<recommended_plugins>",
    "<codex_internal_context",
];

/// Only the oldest files need this. The others log a typed prompt as an event.
pub fn is_injected(text: &str) -> bool {
    INJECTED.iter().any(|opening| text.trim_start().starts_with(opening))
}

pub fn folder(context: &str) -> Option<String> {
    Some(context.split_once("<cwd>")?.1.split_once("</cwd>")?.0.trim().into())
}

/// The editor extension puts the open files and the selection first.
pub fn typed(text: &str) -> &str {
    let request = text
        .split_once("## My request for Codex:")
        .filter(|(context, _)| context.trim_start().starts_with("# "));
    request.map_or(text, |(_, typed)| typed).trim()
}

/// The reply to a question that did not stop the turn, which is sent as if it were a prompt.
pub fn answer(text: &str) -> Option<String> {
    let reply = text.trim().strip_prefix("<send_user_message_question_reply>")?;
    let reply = reply.trim_end_matches("</send_user_message_question_reply>").trim();
    let line = |item: &Value| {
        format!("{}\n→ {}", item.text("question").unwrap_or_default(), json::readable(item["answer"].clone()))
    };
    let items: Option<Vec<Value>> = json::checked(reply);
    Some(items.map_or(reply.into(), |items| items.iter().map(line).collect::<Vec<_>>().join("\n\n")))
}

/// `attached` is a list of URLs, or of parts that may have one.
pub fn images(attached: &Value) -> Vec<String> {
    let urls = attached
        .as_array()
        .into_iter()
        .flatten()
        .filter_map(|it| it.as_str().or(it.text("image_url")).or(it.text("url")));
    urls.filter(|url| is_inline_image(url)).map(String::from).collect()
}
