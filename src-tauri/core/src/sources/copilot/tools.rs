//! What the arguments and results of Copilot CLI's tools mean.

use serde_json::{Value, json};

use crate::{
    model::*,
    sources::{
        CallEnd,
        blocks::{Tool, questions},
        diff,
        json::{self, Lazy, Members},
    },
};

pub fn call(name: &str, input: Value) -> ToolCall {
    // A patch is given as plain text.
    let mut input = match input {
        Value::String(text) => json::inside(&text).unwrap_or_else(|| json!({ "input": text })),
        other => other,
    };
    let action = input.string("command").filter(|_| name == "str_replace_editor");
    let tool = match action.as_deref().unwrap_or(name) {
        "bash" | "powershell" => Tool::Other(Some(Verb::Run)),
        "view" => Tool::Read("path"),
        "create" => Tool::Write("path", "file_text"),
        "edit" | "str_replace" | "insert" => Tool::Replace("path", "old_str", "new_str"),
        "apply_patch" => Tool::Patch("input"),
        "grep" | "rg" | "glob" | "web_search" => Tool::Other(Some(Verb::Search)),
        "web_fetch" => Tool::Other(Some(Verb::Open)),
        "task" => Tool::Other(Some(Verb::Delegate)),
        "ask_user" => Tool::Speaking(Verb::Ask, question(&mut input)),
        "exit_plan_mode" => Tool::Speaking(Verb::Propose, input.take_string("summary")),
        _ => Tool::Other(None),
    };
    tool.call(name, input)
}

fn question(input: &mut Value) -> String {
    let text = input.take_string("message") + &input.take_string("question");
    let (schema, choices) = (input.take_member("requestedSchema"), input.take_member("choices"));
    let fields = schema["properties"].as_object().into_iter().flat_map(|fields| fields.values());
    let options: Vec<_> =
        fields.flat_map(|field| field.list("enum")).chain(choices.as_array().into_iter().flatten()).collect();
    questions(&json!([{ "question": text, "options": options }]))
}

pub fn end(data: &Lazy) -> CallEnd {
    let (mut result, error, changed) = (data.value("result"), data.value("error"), data.value("fileEdits"));
    let (text, details) = (result.take_string("content"), result.take_string("detailedContent"));
    let paths: Vec<_> =
        changed.as_array().into_iter().flatten().filter_map(|edit| edit.string("path")).collect();
    let diffs: Vec<_> = details.split("\ndiff --git ").filter(|diff| diff.contains("\n@@")).collect();
    // Otherwise the arguments say as much.
    let is_paired = paths.len() == diffs.len();
    let edits = paths
        .into_iter()
        .zip(diffs)
        .map(|(path, diff)| Edit { path, diff: diff::hunks_of(diff.trim_end_matches('\n')) });
    CallEnd {
        answer: error
            .text("message")
            .and_then(|it| it.split_once("User feedback:"))
            .map(|(_, words)| words.trim().into()),
        text: error.string("message").unwrap_or(text),
        failed: data.value("success") == false,
        exit_code: data.value("shellExecution")["exitCode"].as_i64(),
        images: Vec::new(),
        edits: edits.filter(|_| is_paired).collect(),
        logged: json!({ "fileEdits": changed, "detailedContent": details }),
    }
}

/// A request for permission in its own words, which stand until its call has been logged.
pub fn asked(request: &Value, folder: Option<&str>, at: Timestamp) -> PendingCall {
    let call = match request.text("kind").unwrap_or("tool") {
        "shell" => call("bash", json!({ "command": request["fullCommandText"] })),
        "write" => {
            let path = request.string("fileName").unwrap_or_default();
            let edits = vec![Edit {
                path: path.clone(),
                diff: diff::hunks_of(request.text("diff").unwrap_or_default()),
            }];
            ToolCall { name: "edit".into(), summary: path, edits, ..ToolCall::default() }
        }
        kind => call(
            request.text("toolName").unwrap_or(kind),
            json!({ "description": request["intention"], "url": request["url"] }),
        ),
    };
    PendingCall {
        id: request.string("toolCallId").unwrap_or_default(),
        ..PendingCall::new(&call, None, folder, at)
    }
}
