//! What a part that is a tool call means. The two versions differ mostly in their names for things.

use serde_json::Value;

use crate::{
    model::*,
    sources::{
        CallEnd, Sink,
        blocks::{Tool, is_inline_image, questions, text_of, todos},
        diff,
        json::{self, Members},
    },
};

fn name(part: &Value) -> &str {
    part.text("tool").or(part.text("name")).unwrap_or("tool")
}

pub fn id(part: &Value, message_id: &str, place: usize) -> String {
    part.string("callID").or(part.string("id")).unwrap_or_else(|| format!("{message_id}/{place}"))
}

/// Its arguments are not all there yet.
pub fn is_being_written(part: &Value) -> bool {
    matches!(part["state"].text("status"), Some("pending" | "streaming"))
}

pub fn ended_at(part: &Value) -> Option<Timestamp> {
    part["state"]["time"].time("end").or(part["time"].time("completed"))
}

/// A refusal ends the turn, unless it came with advice.
pub fn has_ended_turn(part: &Value) -> bool {
    let error = part["state"].text("error").unwrap_or_default();
    ["The user rejected permission", "The user dismissed this question"]
        .iter()
        .any(|words| error.starts_with(words))
        && !error.contains("with the following feedback")
}

pub fn call(name: &str, input: Value) -> ToolCall {
    let path = if input["filePath"].is_string() { "filePath" } else { "path" };
    let tool = match name {
        "bash" | "shell" => Tool::Other(Some(Verb::Run)),
        "read" => Tool::Read(path),
        "edit" => Tool::Replace(path, "oldString", "newString"),
        "write" => Tool::Write(path, "content"),
        "apply_patch" | "patch" => Tool::Patch("patchText"),
        "grep" | "glob" | "list" | "websearch" | "codesearch" => Tool::Other(Some(Verb::Search)),
        "webfetch" => Tool::Other(Some(Verb::Open)),
        "task" | "subagent" => Tool::Other(Some(Verb::Delegate)),
        "question" => Tool::Speaking(Verb::Ask, questions(&input["questions"])),
        "plan_exit" => Tool::Speaking(Verb::Propose, String::new()),
        _ => Tool::Other(None),
    };
    let mut call = tool.call(name, input);
    call.input.retain(|field| field.name != "questions" || call.speech.is_none());
    call
}

pub fn take_call(part: &Value, id: &str, out: &mut Sink) {
    out.at = part["state"]["time"].time("start").or(part["time"].time("ran")).or(out.at);
    out.take_call(id, call(name(part), part["state"]["input"].clone()));
}

pub fn take_state(part: &Value, id: &str, is_v2: bool, out: &mut Sink) {
    let (state, metadata) = (&part["state"], &part["state"]["metadata"]);
    match state.text("status") {
        _ if !out.is_open_call(id) => {}
        // In version 1, a command gains these as it starts.
        Some("running") if !is_v2 && name(part) == "bash" && metadata.is_object() => {
            out.note_call_started(id)
        }
        Some(status @ ("completed" | "error")) => {
            let failed = status == "error" || name(part) == "invalid";
            let error = state.string("error").or(state["error"].string("message"));
            let advice = error.as_deref().and_then(|it| it.split_once("with the following feedback:"));
            let answers =
                metadata.list("answers").iter().map(|it| text_of(it).replace('\n', ", ")).collect::<Vec<_>>();
            let attached = state.list("attachments").iter().chain(state.list("content"));
            let urls = attached.filter_map(|it| it.string("url").or(it.string("uri")));
            let end = CallEnd {
                answer: advice
                    .map(|(_, words)| words.trim().into())
                    .or(Some(answers.join("\n")).filter(|it| !it.is_empty())),
                text: error.or(state.string("output")).unwrap_or_else(|| text_of(&state["content"])),
                failed,
                exit_code: metadata["exit"].as_i64(),
                images: urls.filter(|url| is_inline_image(url)).collect(),
                edits: edits(metadata),
                logged: metadata.clone(),
            };
            out.at = ended_at(part).or(out.at);
            out.take_result(id, end);
            if name(part) == "todowrite" && !failed {
                // Some models give the list as JSON in a string.
                let items = &state["input"]["todos"];
                let items = items.as_array().cloned().or_else(|| json::checked(items.as_str()?));
                items.into_iter().for_each(|items| {
                    out.take_todos(
                        &format!("{id}@{:?}", out.at.map(Timestamp::millis)),
                        todos(&items, "content"),
                    )
                });
            }
        }
        _ => {}
    }
}

/// As the tool made them, with the lines around.
fn edits(metadata: &Value) -> Vec<Edit> {
    let edit = |file: &Value| {
        let path = ["movePath", "filePath", "file"].into_iter().find_map(|key| file.string(key))?;
        Some(Edit { path, diff: diff::hunks_of(file.text("patch").or(file.text("diff"))?) })
    };
    metadata.list("files").iter().chain([&metadata["filediff"]]).filter_map(edit).collect()
}
