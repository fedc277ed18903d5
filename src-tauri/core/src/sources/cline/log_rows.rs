//! Rebuilds messages from the UI log, for the stretches that the API history lacks.

use serde_json::{Value, json};

use super::{edits, log::Record, tools};
use crate::{
    model::{Block, Message, Role, ToolCall},
    sources::json::Members,
};

/// One row for each request.
pub fn rows(records: &[Record]) -> Vec<Message> {
    let requests = records.chunk_by(|_, next| !next.is_request());
    let rows =
        requests.map(|request| Message::new(Role::Assistant, None, request[0].timestamp, blocks(request)));
    rows.filter(|row| !row.blocks.is_empty()).collect()
}

fn blocks(records: &[Record]) -> Vec<Block> {
    let mut blocks = Vec::new();
    for record in records.iter().filter(|record| !record.text.trim().is_empty()) {
        let text = || record.text.trim().to_owned();
        let last_call = blocks.iter_mut().rev().find_map(|block| match block {
            Block::Tool { call } => Some(call),
            _ => None,
        });
        match (record.kind.as_str(), last_call) {
            ("text", _) => blocks.push(Block::Text { text: text() }),
            ("reasoning", _) => blocks.push(Block::Thinking { text: text() }),
            (
                "command_output" | "mcp_server_response" | "subtask_result" | "codebase_search_result",
                Some(call),
            ) => {
                add_output(call, &record.text);
            }
            ("error" | "diff_error", Some(call)) => {
                call.failed = true;
                add_output(call, &record.text);
            }
            ("error" | "api_req_failed" | "mistake_limit_reached", _) => {
                blocks.push(Block::Error { text: text() })
            }
            ("subtask_result", None) => {
                blocks.push(Block::Context { label: "Result of a child session".into(), text: text() })
            }
            _ => blocks.extend(call(record).map(|call| Block::Tool { call })),
        }
    }
    blocks
}

/// A command's output is logged a line at a time.
fn add_output(call: &mut ToolCall, output: &str) {
    let result = call.result.get_or_insert_default();
    if !result.is_empty() && !result.ends_with('\n') {
        result.push('\n');
    }
    result.push_str(output);
}

pub fn call(record: &Record) -> Option<ToolCall> {
    let data = &record.data;
    let (name, input) = match record.kind.as_str() {
        "tool" => return tool_call(data.clone()),
        "command" => ("execute_command", json!({ "command": record.text.trim_end_matches("REQ_APP") })),
        "completion_result" => ("attempt_completion", json!({ "result": record.speech() })),
        "followup" => ("ask_followup_question", json!({ "question": record.speech() })),
        "plan_mode_respond" | "plan_mode_response" => {
            ("plan_mode_respond", json!({ "response": record.speech() }))
        }
        "act_mode_respond" => ("act_mode_respond", json!({ "response": record.speech() })),
        "browser_action_launch" => ("browser_action", json!({ "url": record.text })),
        "browser_action" => ("browser_action", data.clone()),
        kind @ ("new_task" | "condense" | "report_bug" | "use_subagents") => {
            (kind, json!({ "context": record.text }))
        }
        "use_mcp_server" => (
            data.text("type").unwrap_or("use_mcp_tool"),
            json!({ "server_name": data["serverName"], "tool_name": data["toolName"], "uri": data["uri"], "arguments": data["arguments"] }),
        ),
        _ => return None,
    };
    Some(tools::call(name, input))
}

/// The log has its own names for tools. They are put back, so that counts add up across subtasks.
fn tool_call(mut data: Value) -> Option<ToolCall> {
    let logged_name = data.string("tool")?;
    let content = data.take_string("content");
    let path = data["path"].clone();
    let diff = data.string("diff").or_else(|| edits::has_search_blocks(&content).then(|| content.clone()));
    let (name, input, result) = match logged_name.as_str() {
        // Roo asks before a child hands back its result; the call was the completion before it.
        "finishTask" => return None,
        "newFileCreated" | "editedExistingFile" | "appliedDiff" if content.contains("*** Begin Patch") => {
            ("apply_patch", json!({ "input": content }), None)
        }
        "appliedDiff" => {
            ("apply_diff", json!({ "path": path, "diff": diff, "files": data["batchDiffs"] }), None)
        }
        "newFileCreated" | "editedExistingFile" => match diff {
            Some(diff) if edits::has_search_blocks(&diff) => {
                ("replace_in_file", json!({ "path": path, "diff": diff }), None)
            }
            // A whole file was written, and the log kept how that differed from the old one.
            Some(diff) => {
                let call = tools::call("replace_in_file", json!({ "path": path, "diff": diff }));
                return Some(ToolCall { name: "write_to_file".into(), ..call });
            }
            None => {
                let mut call = tools::call("write_to_file", json!({ "path": path, "content": content }));
                let is_new = logged_name == "newFileCreated";
                call.logged.iter_mut().for_each(|it| it.input[super::steps::IS_NEW] = is_new.into());
                return Some(call);
            }
        },
        "fileDeleted" => ("delete_file", json!({ "path": path }), None),
        "readFile" => ("read_file", json!({ "path": path, "files": data["batchFiles"] }), None),
        "listFilesTopLevel" | "listFilesRecursive" => ("list_files", json!({ "path": path }), Some(content)),
        "newTask" => ("new_task", json!({ "mode": data["mode"], "message": content }), None),
        _ => {
            let members = data.as_object_mut()?;
            members.retain(|key, value| key != "tool" && !value.is_boolean());
            let call = tools::call(&snake_case(&logged_name), data);
            return Some(ToolCall { result: Some(content).filter(|result| !result.is_empty()), ..call });
        }
    };
    Some(ToolCall { result: result.filter(|result| !result.is_empty()), ..tools::call(name, input) })
}

fn snake_case(camel: &str) -> String {
    camel.chars().flat_map(|c| c.is_uppercase().then_some('_').into_iter().chain(c.to_lowercase())).collect()
}
