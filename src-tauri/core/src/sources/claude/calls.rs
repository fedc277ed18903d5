//! What a call to one of the task tools says about tasks, whether a transcript or a hook tells it.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Map, Value};

use crate::{
    model::{Claim, Fields, TaskStatus, Todo},
    sources::json::Members,
};

const MAX_METADATA_BYTES: usize = 64 << 10;
pub const TASK_TOOLS: [&str; 5] = ["TaskCreate", "TaskUpdate", "TaskList", "TaskGet", "TodoWrite"];

/// `response` is the structured result, which may be missing, and `text` what the model was told.
pub fn claims(tool: &str, input: &Value, response: &Value, text: &str) -> Vec<Claim> {
    if response["success"] == false || text.starts_with("Task not found") {
        return Vec::new();
    }
    match tool {
        "TaskCreate" => created(input, response, text).into_iter().collect(),
        "TaskUpdate" => changed(input, response),
        "TaskList" if response.is_array() => snapshot(response),
        "TaskList" if response["tasks"].is_array() => snapshot(&response["tasks"]),
        "TaskList" => text.lines().filter_map(listed_line).collect(),
        "TaskGet" => listed(&response["task"]).into_iter().collect(),
        "TodoWrite" if input["todos"].is_array() => {
            vec![Claim::Todos { items: input.list("todos").iter().filter_map(todo).collect() }]
        }
        _ => Vec::new(),
    }
}

/// An id, which other writers give as a number.
pub fn id_of(value: &Value) -> Option<String> {
    match value {
        Value::String(id) => Some(id.trim().trim_start_matches('#').to_owned()).filter(|id| !id.is_empty()),
        Value::Number(id) => Some(id.to_string()),
        _ => None,
    }
}

fn task_id(object: &Value) -> Option<String> {
    ["taskId", "task_id", "id"].iter().find_map(|key| id_of(&object[key]))
}

fn ids(value: &Value) -> Vec<String> {
    let mut ids = Vec::new();
    for id in value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice).iter().filter_map(id_of) {
        if !ids.contains(&id) {
            ids.push(id);
        }
    }
    ids
}

/// The fields that an object gives. `edges` is its key for what the task waits for.
pub fn fields(object: &Value, edges: &str) -> Fields {
    let given = |key: &str| object[key].as_str().map(String::from);
    Fields {
        subject: object.string("subject"),
        description: given("description"),
        active_form: given("activeForm").or(given("active_form")),
        owner: given("owner"),
        status: object.string("status"),
        metadata: metadata(&object["metadata"]),
        blocked_by: ids(&object[edges]),
    }
}

/// Each step of a task's history has a copy of it, so a very large one is replaced by a word on that.
fn metadata(value: &Value) -> Map<String, Value> {
    match value.as_object() {
        Some(_) if value.to_string().len() > MAX_METADATA_BYTES => {
            let notice =
                format!("Its metadata is larger than {} KB, and is left out.", MAX_METADATA_BYTES >> 10);
            Map::from_iter([("leftOut".into(), notice.into())])
        }
        members => members.cloned().unwrap_or_default(),
    }
}

fn created(input: &Value, response: &Value, text: &str) -> Option<Claim> {
    let in_text = || text.strip_prefix("Task #")?.split_once(" created successfully");
    let id =
        id_of(&response["task"]["id"]).or_else(|| task_id(response)).or_else(|| Some(in_text()?.0.into()))?;
    let mut fields = Fields { status: None, owner: None, ..fields(input, "") };
    // Claude Code repairs malformed input, and then only the result has the subject.
    fields.subject = (response["task"].string("subject").or(fields.subject))
        .or_else(|| Some(in_text()?.1.strip_prefix(": ")?.into()));
    Some(Claim::Created { id, fields })
}

fn changed(input: &Value, response: &Value) -> Vec<Claim> {
    let Some(id) = task_id(input).or_else(|| task_id(response)) else { return Vec::new() };
    let waiting = Fields { blocked_by: vec![id.clone()], ..Fields::default() };
    let others = ids(&input["addBlocks"]).into_iter().map(|id| Claim::Changed {
        id,
        fields: waiting.clone(),
        from: None,
    });
    let from = response["statusChange"].text("from").and_then(TaskStatus::from_id);
    let own = Claim::Changed { id, fields: fields(input, "addBlockedBy"), from };
    [own].into_iter().chain(others).collect()
}

/// A list of tasks as they stand.
pub fn snapshot(tasks: &Value) -> Vec<Claim> {
    tasks.as_array().into_iter().flatten().filter_map(listed).collect()
}

/// A listing hides finished blockers, so its edges are only ever added.
fn listed(task: &Value) -> Option<Claim> {
    let edges = if task["blocked_by"].is_array() { "blocked_by" } else { "blockedBy" };
    Some(Claim::Listed { id: task_id(task)?, fields: fields(task, edges) })
        .filter(|claim| claim.anchor().is_some())
}

/// The text alone cannot show whether "(name)" is an owner or a part of the subject.
fn listed_line(line: &str) -> Option<Claim> {
    static LINE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^#(\S+) \[(\w+)\] (.+?)(?: \[blocked by [^\]]*\])?$").expect("valid pattern")
    });
    let (_, [id, status, rest]) = LINE.captures(line.trim_end())?.extract();
    let subject = Some(rest.to_owned()).filter(|rest| !rest.ends_with(')'));
    Some(Claim::Listed {
        id: id.into(),
        fields: Fields { subject, status: Some(status.into()), ..Fields::default() },
    })
}

fn todo(item: &Value) -> Option<Todo> {
    Some(Todo {
        id: id_of(&item["id"]),
        text: item.string("content")?,
        active_form: item.string("activeForm").or(item.string("active_form")),
        status: item.text("status").and_then(TaskStatus::from_id).unwrap_or_default(),
        ..Todo::default()
    })
}
