//! What the agents' tools are called, and what their arguments and results mean.

use serde_json::Value;

use super::{edits, xml};
use crate::{
    model::{LoggedEdit, Outcome, ToolCall, Verb},
    sources::{
        blocks::tool_call,
        json::{self, Members},
    },
};

/// The arguments that best say what a call was aimed at, best first.
#[rustfmt::skip]
const SUMMARY_KEYS: &[&str] = &[
    "command", "commands", "regex", "query", "queries", "tool_name", "url", "uri", "path",
    "mode_slug", "message", "task", "action", "skill", "skill_name", "context", "requests",
];

const FAILURE_OPENINGS: &[&str] = &[
    "The tool execution failed",
    "The user denied",
    "Skipping tool [",
    "Tool [",
    "Task was interrupted",
    "Unable to apply diff",
    "<error_details>",
    r#"{"status":"error""#,
    r#"{"status":"denied""#,
];

const COMMAND_FAILURES: [&str; 2] = ["Command failed with exit code", "Command execution was not successful"];

/// How a subtask ends when this tool has the last word.
pub fn outcome(name: &str) -> Option<Outcome> {
    match name {
        "attempt_completion" | "submit_and_exit" => Some(Outcome::Completed),
        "ask_followup_question" | "ask_question" => Some(Outcome::Asked),
        "plan_mode_respond" | "plan_mode_response" => Some(Outcome::Planned),
        _ => None,
    }
}

pub fn call(name: &str, input: Value) -> ToolCall {
    // Some providers hand over the arguments as a string of JSON.
    let mut input = match input {
        Value::Object(_) => input,
        other => Some(json::nested(other.as_str().unwrap_or_default()))
            .filter(Value::is_object)
            .unwrap_or_else(|| serde_json::json!({ "input": other })),
    };
    let speaks = outcome(name).is_some() || name == "act_mode_respond";
    let speech = (["result", "question", "response", "summary"].into_iter().filter(|_| speaks))
        .map(|key| input.take_string(key))
        .find(|speech| !speech.is_empty());
    let as_given = input.clone();
    let edits = edits::take(name, &mut input);
    let logged = (!edits.is_empty()).then_some(Box::new(LoggedEdit { input: as_given, result: Value::Null }));
    let files_read = if matches!(name, "read_file" | "read_files") { paths(&input) } else { Vec::new() };

    let aim = aim(&input);
    ToolCall { verb: verb(name), logged, ..tool_call(name, input, &aim, speech, edits, files_read) }
}

fn verb(name: &str) -> Option<Verb> {
    match name {
        "execute_command" | "run_commands" => Some(Verb::Run),
        "list_files" | "list_code_definition_names" => Some(Verb::Read),
        "search_files" | "search_codebase" | "codebase_search" | "web_search" => Some(Verb::Search),
        "web_fetch" | "fetch_web_content" | "browser_action" => Some(Verb::Open),
        "new_task" | "spawn_agent" | "use_subagents" => Some(Verb::Delegate),
        "use_mcp_tool" => Some(Verb::Use),
        _ => None,
    }
}

fn aim(input: &Value) -> String {
    let texts = |key| strings(&input[key], "command").join("; ");
    SUMMARY_KEYS.iter().map(texts).find(|text| !text.is_empty()).unwrap_or_default()
}

/// A string, or the strings of a list whose items are strings or objects that have one at `key`.
fn strings(value: &Value, key: &str) -> Vec<String> {
    match value {
        Value::String(text) => vec![text.clone()],
        Value::Array(items) => {
            items.iter().filter_map(|item| item.as_str().or(item.text(key))).map(String::from).collect()
        }
        _ => Vec::new(),
    }
}

fn paths(input: &Value) -> Vec<String> {
    let nested = xml::elements(input.text("args").unwrap_or_default(), "path").into_iter().map(String::from);
    let direct =
        ["path", "files", "paths", "file_paths"].into_iter().flat_map(|key| strings(&input[key], "path"));
    direct.chain(nested).filter(|path| !path.is_empty()).collect()
}

pub fn reports_failure(result: &str) -> bool {
    let first_line = result.trim_start().lines().next().unwrap_or_default();
    FAILURE_OPENINGS.iter().any(|opening| first_line.starts_with(opening))
        || COMMAND_FAILURES.iter().any(|words| first_line.contains(words))
}

/// Many versions give none, whatever became of the command.
pub fn exit_code(result: &str) -> Option<i64> {
    let header =
        result.split("\nOutput:").next()?.lines().take(3).collect::<Vec<_>>().join(" ").to_lowercase();
    let (_, rest) = header.starts_with("command ").then(|| header.split_once("exit code"))??;
    rest.trim_start_matches([':', ' ']).split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
}

/// What the person replied to a call, from its result. `has_gone_on` says that the same turn went on after it.
pub fn answer(call: &ToolCall, has_gone_on: bool) -> Option<String> {
    let result = call.result.as_deref()?;
    let inside = |tag| xml::elements(result, tag).first().map(|text| text.trim().to_owned());
    let answer = match outcome(&call.name) {
        _ if call.name == "ask_question" && !call.failed => Some(result.trim().to_owned()),
        Some(Outcome::Asked) if has_gone_on => inside("answer"),
        None if has_gone_on
            && call.failed
            && ["user denied", "rejected by the user"].iter().any(|words| result.contains(words)) =>
        {
            inside("feedback")
        }
        _ => None,
    };
    answer.filter(|answer| !answer.is_empty())
}
