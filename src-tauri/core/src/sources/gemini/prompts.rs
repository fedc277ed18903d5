//! Tells what the person typed from what Gemini CLI sends in their name.

use serde_json::{Value, json};

use crate::sources::{
    blocks::{image_url, text_of},
    json::Members,
};

/// How each kind of added text begins, and its label.
const ADDED: [(&str, &str); 5] = [
    ("<hook_context>", "From a hook"),
    ("I ran the following shell command:", "Your command"),
    ("System: ", "Added by the agent"),
    ("<state_snapshot>", "Summary"),
    ("<scratchpad>", "Summary"),
];

pub enum Input {
    /// With the `data:` URLs of its images.
    Typed(String, Vec<String>),
    Added(&'static str, String),
    /// A tool's result, which its call has already.
    Result,
}

pub fn classify(message: &Value) -> Input {
    let (parts, whole) = (message.list("content"), text_of(&message["content"]));
    if parts.iter().any(|part| part["functionResponse"].is_object()) {
        return Input::Result;
    }
    let shown = Some(text_of(&message["displayContent"])).filter(|text| !text.is_empty());
    let added = ADDED.iter().find(|(opening, _)| whole.starts_with(opening)).map(|(_, label)| *label);
    if let Some(label) = added
        .or((whole.trim() == "Please continue.").then_some("Added by the agent"))
        .filter(|_| shown.is_none())
    {
        return Input::Added(label, whole);
    }
    // The text of each file that was mentioned follows what was typed, and so does what a hook added.
    let cut = |text: &str, mark| text.split(mark).next().unwrap_or_default().trim().to_owned();
    let typed = shown
        .unwrap_or_else(|| cut(&cut(&whole, "--- Content from referenced files ---"), "\n<hook_context>"));
    Input::Typed(typed.trim().into(), images(parts))
}

pub fn images(parts: &[Value]) -> Vec<String> {
    let image =
        |inline: &Value| image_url(&json!({ "data": inline["data"], "mediaType": inline.text("mimeType")? }));
    parts.iter().filter_map(|part| image(&part["inlineData"])).collect()
}

/// The first of the working folders that the opening context lists.
pub fn folder(context: &str) -> Option<String> {
    let mut lines = context.split_once("Workspace Directories")?.1.lines().skip(1);
    Some(lines.next()?.trim().strip_prefix("- ")?.trim().into())
}
