//! What the arguments and results of Gemini CLI's tools mean.

use std::{
    fs,
    path::{Path, PathBuf},
    sync::LazyLock,
};

use regex::Regex;
use serde_json::Value;

use super::{paths, prompts};
use crate::{
    model::*,
    sources::{
        CallEnd, Location, Sink,
        blocks::{Tool, questions, todo, todos},
        diff,
        json::{self, Members},
    },
};

const MAX_TRACKED_TASKS: usize = 500;
const LAST_TRACKER_CALL: &str = "last tracker call";

pub fn call(name: &str, mut input: Value) -> ToolCall {
    let path = if input["absolute_path"].is_string() { "absolute_path" } else { "file_path" };
    let tool = match name {
        "run_shell_command" => Tool::Other(Some(Verb::Run)),
        "read_file" => Tool::Read(path),
        "replace" => Tool::Replace(path, "old_string", "new_string"),
        "write_file" => Tool::Write(path, "content"),
        "glob" | "grep_search" | "search_file_content" | "list_directory" | "google_web_search" => {
            Tool::Other(Some(Verb::Search))
        }
        "web_fetch" => Tool::Other(Some(Verb::Open)),
        "invoke_agent" | "delegate_to_agent" => Tool::Other(Some(Verb::Delegate)),
        "ask_user" => Tool::Speaking(Verb::Ask, questions(&input.take_member("questions"))),
        "exit_plan_mode" => Tool::Speaking(Verb::Propose, input.take_string("plan")),
        _ => Tool::Other(None),
    };
    tool.call(name, input)
}

/// A reply's calls are written when they are made, and again when all of them have ended. Older versions write only the second.
pub fn take_calls(out: &mut Sink, calls: &[Value], reply_id: &str, location: &Location) {
    let id = |place: usize| format!("{reply_id}/{}", calls[place].string("id").unwrap_or(place.to_string()));
    let (at, mut has_new) = (out.at, false);
    for (place, logged) in calls.iter().enumerate() {
        if out.is_new(&id(place)) {
            let (name, mut input) = (logged.text("name").unwrap_or("tool"), logged["args"].clone());
            if let Some(plan) = plan(&input, location).filter(|_| name == "exit_plan_mode") {
                input["plan"] = plan.into();
            }
            out.take_call(&id(place), call(name, input));
            has_new = true;
        }
    }
    for (place, logged) in calls.iter().enumerate() {
        if matches!(logged.text("status"), Some("success" | "error" | "cancelled"))
            && out.is_open_call(&id(place))
        {
            out.at = logged.time("timestamp").max(at);
            out.take_result(&id(place), end(logged));
            take_effect(out, logged, &id(place));
        }
    }
    // The notice that it was cancelled may have come before.
    if has_new && calls.iter().all(|logged| logged["status"] == "cancelled") {
        out.end_turn(Outcome::Interrupted, None);
    }
}

fn end(logged: &Value) -> CallEnd {
    static EXIT: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"\nExit Code: (-?[0-9]+)(?:\n(?:Signal|Background PIDs|Process Group PGID): .*)*\s*\z")
            .expect("valid pattern")
    });
    let (parts, shown) = (logged.list("result"), &logged["resultDisplay"]);
    let response = parts.iter().map(|part| &part["functionResponse"]["response"]).find(|it| it.is_object());
    let text = response.map(|it| json::readable(it.get("output").or(it.get("error")).unwrap_or(it).clone()));
    let text = text.or(shown.as_str().map(String::from)).unwrap_or_default();
    let text = text
        .strip_prefix("<untrusted_context>\n")
        .and_then(|it| it.strip_suffix("\n</untrusted_context>"))
        .unwrap_or(&text);
    let path = shown.string("filePath").or(logged["args"].string("file_path"));
    let edit = path.zip(shown.text("fileDiff")).map(|(path, diff)| Edit { path, diff: diff::hunks_of(diff) });
    // A command that ends well is given no code.
    let has_ended = logged["status"] == "success"
        && logged["args"]["is_background"] != true
        && ![
            "\nSignal: SIG",
            "Command was automatically cancelled",
            "Command was cancelled",
            "to background",
        ]
        .iter()
        .any(|words| text.contains(words));
    let exit_code = EXIT.captures(text).and_then(|it| it[1].parse().ok()).or(has_ended.then_some(0));
    CallEnd {
        text: text.into(),
        failed: logged["status"] != "success",
        exit_code: exit_code.filter(|_| logged["name"] == "run_shell_command"),
        answer: None,
        images: prompts::images(parts),
        logged: if edit.is_some() { shown.clone() } else { Value::Null },
        edits: Vec::from_iter(edit),
    }
}

/// What a call that has succeeded does to the session.
fn take_effect(out: &mut Sink, logged: &Value, id: &str) {
    let input = &logged["args"];
    match logged.text("name").filter(|_| logged["status"] == "success").unwrap_or_default() {
        "write_todos" => out.take_todos(id, todos(input.list("todos"), "description")),
        "complete_task" => {
            let result =
                input["result"].string("response").unwrap_or_else(|| json::readable(input["result"].clone()));
            out.end_turn(Outcome::Completed, Some(result));
        }
        // Its files say only how the list stands now, so they are read once, after all the lines.
        name if name.starts_with("tracker_") => out.remember(LAST_TRACKER_CALL, id.into()),
        _ => {}
    }
}

fn own_folder(location: &Location, part: &str) -> Option<PathBuf> {
    Some(paths::project_folder(&location.place)?.join(Path::new(&location.id).file_name()?).join(part))
}

fn plan(input: &Value, location: &Location) -> Option<String> {
    let name = Path::new(input.text("plan_filename")?).file_name()?;
    json::read_text(&own_folder(location, "plans")?.join(name), &mut Vec::new())
}

/// The experimental tracker keeps each task in a file.
pub fn take_tracked(out: &mut Sink, location: &Location) {
    if let Some(id) = out.recall(LAST_TRACKER_CALL).filter(|id| out.is_new(&format!("tracked {id}"))) {
        out.at = out.totals.updated_at;
        tracked(location).into_iter().for_each(|items| out.take_todos(&id, items));
    }
}

fn tracked(location: &Location) -> Option<Vec<Todo>> {
    let entries = fs::read_dir(own_folder(location, "tracker")?).ok()?.flatten().map(|entry| entry.path());
    let mut files: Vec<_> = entries
        .filter(|file| file.extension().is_some_and(|it| it == "json"))
        .take(MAX_TRACKED_TASKS)
        .collect();
    files.sort();
    let item = |file: &PathBuf| {
        let task = json::read_value(file, &mut Vec::new());
        let blocked_by =
            task.list("dependencies").iter().filter_map(|id| id.as_str().map(String::from)).collect();
        let plain = todo(task.text("title")?, task.text("status").unwrap_or_default());
        Some(Todo { id: task.string("id"), description: task.string("description"), blocked_by, ..plain })
    };
    Some(files.iter().filter_map(item).collect())
}
