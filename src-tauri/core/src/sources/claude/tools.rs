//! What the arguments of Claude Code's tools mean.

use serde_json::Value;

use crate::{
    model::*,
    sources::{
        blocks::{questions, tool_call},
        diff,
        json::{self, Members},
    },
};

/// The arguments that best say what a call was aimed at, best first.
#[rustfmt::skip]
const SUMMARY_KEYS: &[&str] = &[
    "command", "pattern", "query", "url", "subject", "skill", "description", "summary", "to", "path", "prompt",
];

/// How a subtask stands while this tool waits for the person.
pub fn outcome(name: &str) -> Option<Outcome> {
    match name {
        "AskUserQuestion" => Some(Outcome::Asked),
        "ExitPlanMode" | "exit_plan_mode" => Some(Outcome::Planned),
        _ => None,
    }
}

pub fn call(name: &str, mut input: Value) -> ToolCall {
    let path = input.string("file_path").or(input.string("notebook_path")).unwrap_or_default();
    let is_edit = matches!(name, "Write" | "NotebookEdit" | "Edit" | "MultiEdit");
    let logged = is_edit.then(|| Box::new(LoggedEdit { input: input.clone(), result: Value::Null }));
    let replacement =
        |edit: &mut Value| diff::between(&edit.take_string("old_string"), &edit.take_string("new_string"));
    let diff = match name {
        "Write" => Some(diff::all_new(&input.take_string("content"))),
        "NotebookEdit" => Some(diff::all_new(&input.take_string("new_source"))),
        "Edit" => Some(replacement(&mut input)),
        "MultiEdit" => {
            let mut edits = input.take_member("edits");
            Some(edits.as_array_mut().into_iter().flatten().map(replacement).collect::<Vec<_>>().join("@@\n"))
        }
        _ => None,
    };
    let speech = match outcome(name) {
        Some(Outcome::Asked) => Some(questions(&input.take_member("questions"))),
        Some(_) => Some(input.take_string("plan")),
        None => None,
    };
    let aim = match name {
        "TaskUpdate" | "TaskGet" => {
            let parts = [
                input.text("taskId").map(|id| format!("#{id}")),
                input.string("status"),
                input.string("owner"),
            ];
            parts.into_iter().flatten().collect::<Vec<_>>().join(" ")
        }
        _ => SUMMARY_KEYS.iter().find_map(|key| input.string(key)).unwrap_or_default(),
    };
    let edits = diff.map(|diff| Edit { path: path.clone(), diff }).into_iter().collect();
    let files_read =
        if matches!(name, "Read" | "NotebookRead") && !path.is_empty() { vec![path] } else { Vec::new() };
    ToolCall {
        verb: verb(name),
        logged,
        ..tool_call(name, input, &aim, speech.filter(|speech| !speech.is_empty()), edits, files_read)
    }
}

/// A call as it would wait for the person.
pub fn pending(call: &ToolCall, folder: Option<&str>, at: Timestamp) -> PendingCall {
    let speech = call.speech.as_deref().unwrap_or_default();
    let reason = outcome(&call.name)
        .map(|it| if it == Outcome::Asked { Reason::question(speech) } else { Reason::plan(speech) });
    let mut pending = PendingCall::new(call, reason, folder, at);
    let command =
        call.input.iter().find(|field| field.name == "command").filter(|_| call.verb == Some(Verb::Run));
    pending.is_harmless |= command.is_some_and(|command| only_looks(&command.value));
    pending
}

/// Claude Code runs such a command unasked, and does not log its start.
fn only_looks(command: &str) -> bool {
    #[rustfmt::skip]
    const LOOKERS: [&str; 16] = [
        "sleep", "ls", "cat", "head", "tail", "wc", "grep", "rg", "pwd", "echo", "which", "du",
        "git status", "git log", "git diff", "git show",
    ];
    let is_looker = |part: &str| {
        LOOKERS
            .iter()
            .any(|name| part.strip_prefix(name).is_some_and(|rest| rest.is_empty() || rest.starts_with(' ')))
    };
    let mut parts = command.split([';', '|', '&', '\n']).map(str::trim).filter(|part| !part.is_empty());
    !command.contains(['>', '`', '$']) && parts.all(is_looker)
}

/// `text` is the call's result.
pub fn exit_code(call: &ToolCall, text: &str, failed: bool) -> Option<i64> {
    let opening = text.lines().next().unwrap_or_default();
    let goes_on = call.argument("run_in_background") == Some("true") || opening.contains("background");
    match failed {
        _ if call.verb != Some(Verb::Run) => None,
        true => opening.trim_start_matches("Error: ").strip_prefix("Exit code ")?.parse().ok(),
        false => (!goes_on).then_some(0),
    }
}

fn verb(name: &str) -> Option<Verb> {
    match name {
        "Bash" | "PowerShell" => Some(Verb::Run),
        "Grep" | "Glob" | "WebSearch" => Some(Verb::Search),
        "WebFetch" => Some(Verb::Open),
        "Agent" | "Task" => Some(Verb::Delegate),
        _ => None,
    }
}

/// The person's reply to a question or a plan. `response` is the structured result, and `text` what the model was told.
pub fn answer(response: &Value, text: &str) -> String {
    let Some(answers) = response["answers"].as_object().filter(|answers| !answers.is_empty()) else {
        // The rest of such a text is Claude Code's own words to its model.
        return match text.split_once("the user said:") {
            Some((_, feedback)) => feedback.trim().into(),
            None if text.starts_with("The user doesn't want to proceed") => "Turned down.".into(),
            None if text.starts_with("User has approved") && !text.contains("edited by user") => {
                text.split_inclusive('.').next().unwrap_or(text).into()
            }
            None => text.into(),
        };
    };
    let line = |(question, answer): (&String, &Value)| {
        let notes = response["annotations"][question].text("notes").map(|notes| format!("\n{notes}"));
        format!("{question}\n→ {}{}", json::readable(answer.clone()), notes.unwrap_or_default())
    };
    answers.iter().map(line).chain(response.string("response")).collect::<Vec<_>>().join("\n\n")
}
