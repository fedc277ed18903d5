//! What the arguments of Claude Code's tools mean.

use std::path::Path;

use serde_json::Value;

use crate::{
    model::{Edit, LoggedEdit, Outcome, ToolCall, Verb},
    sources::{
        blocks::tool_call,
        diff,
        json::{self, Members},
    },
    text::last_segment,
};

/// As for a line of the transcript. Of a larger one, the transcript's preview is kept.
const MAX_OUTPUT_BYTES: u64 = 64 << 20;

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

fn verb(name: &str) -> Option<Verb> {
    match name {
        "Bash" | "PowerShell" => Some(Verb::Run),
        "Grep" | "Glob" | "WebSearch" => Some(Verb::Search),
        "WebFetch" => Some(Verb::Open),
        "Agent" | "Task" => Some(Verb::Delegate),
        _ => None,
    }
}

fn questions(list: &Value) -> String {
    let question = |question: &Value| {
        let options = question.list("options").iter().filter_map(|option| option.text("label"));
        let options: String = options.map(|label| format!("\n- {label}")).collect();
        format!("{}\n{options}", question.text("question").unwrap_or_default())
    };
    list.as_array().into_iter().flatten().map(question).collect::<Vec<_>>().join("\n\n").trim().into()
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

/// The whole of an output that was too large for the transcript. Only its name is taken from the
/// text, which a command may have printed, and the file is looked for in the session's own folder.
pub fn persisted_output(text: &str, folder: &Path) -> Option<String> {
    let (_, rest) = text.trim_start().strip_prefix("<persisted-output>")?.split_once("saved to: ")?;
    let file = folder.join(last_segment(rest.lines().next()?.trim()));
    let is_plain_file = file.parent() == Some(folder)
        && file.symlink_metadata().is_ok_and(|it| it.is_file() && it.len() <= MAX_OUTPUT_BYTES);
    is_plain_file.then(|| json::read_text(&file, &mut Vec::new())).flatten()
}
