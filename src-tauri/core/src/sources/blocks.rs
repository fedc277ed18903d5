//! The parts of a message that every agent writes alike.

use serde_json::Value;

use super::json::{self, Members};
use crate::{
    model::{Edit, Field, ToolCall},
    text::one_line,
};

/// `input` is what is left of the arguments, and `aim` sums up a call that names no file.
pub fn tool_call(
    name: &str,
    mut input: Value,
    aim: &str,
    speech: Option<String>,
    edits: Vec<Edit>,
    files_read: Vec<String>,
) -> ToolCall {
    let files: Vec<_> = edits.iter().map(|edit| &edit.path).chain(&files_read).map(String::as_str).collect();
    let summary = if files.is_empty() { aim.into() } else { files.join(", ") };
    let members = input.as_object_mut().map(std::mem::take).unwrap_or_default();
    let fields = members.into_iter().map(|(name, value)| Field::new(name, json::readable(value)));
    ToolCall {
        name: name.to_owned(),
        summary: one_line(&summary, 200),
        input: fields.filter(|field| !field.value.is_empty()).collect(),
        speech,
        edits,
        files_read,
        ..ToolCall::default()
    }
}

pub fn image_url(block: &Value) -> Option<String> {
    let source = if block["source"].is_object() { &block["source"] } else { block };
    let data = source.text("data")?;
    let kind = source.text("media_type").or(source.text("mediaType")).unwrap_or("image/png");
    let url = if data.starts_with("data:") { data.to_owned() } else { format!("data:{kind};base64,{data}") };
    is_inline_image(&url).then_some(url)
}

/// A remote image would tell its host that it was seen, and an SVG can hold more than a picture.
pub fn is_inline_image(url: &str) -> bool {
    let kind = url.strip_prefix("data:image/").and_then(|rest| rest.split_once(";base64,"));
    kind.is_some_and(|(kind, _)| matches!(kind, "png" | "jpeg" | "jpg" | "gif" | "webp"))
}
