//! Cline's focus chain and Roo's todo list.

use serde_json::Value;

use crate::{
    model::{ChecklistItem, ItemStatus, count},
    sources::json::Members,
};

/// The whole list, if a record of the log sets it.
pub fn in_record(kind: &str, text: &str, data: &Value) -> Option<Vec<ChecklistItem>> {
    match kind {
        "task_progress" => Some(from_markdown(text)),
        "tool" | "user_edit_todos" if data.text("tool") == Some("updateTodoList") => {
            Some(data.list("todos").iter().filter_map(todo).collect())
        }
        _ => None,
    }
}

fn todo(value: &Value) -> Option<ChecklistItem> {
    let status = match value.text("status") {
        Some("completed") => ItemStatus::Completed,
        Some("in_progress") => ItemStatus::InProgress,
        _ => ItemStatus::Pending,
    };
    Some(ChecklistItem { text: value.string("content")?, status, depth: 0 })
}

pub fn from_markdown(text: &str) -> Vec<ChecklistItem> {
    let mut open_indents: Vec<usize> = Vec::new();
    let item = |line: &str| {
        let unindented = line.trim_start();
        let (mark, text) =
            unindented.trim_start_matches(['-', '*', ' ']).strip_prefix('[')?.split_once(']')?;
        let status = match mark {
            "x" | "X" => ItemStatus::Completed,
            "-" | "~" => ItemStatus::InProgress,
            " " | "" => ItemStatus::Pending,
            _ => return None,
        };
        let indent = line.len() - unindented.len();
        open_indents.retain(|outer| *outer < indent);
        let depth = count(open_indents.len());
        open_indents.push(indent);
        Some(ChecklistItem { text: text.trim().into(), status, depth })
    };
    text.lines().filter_map(item).collect()
}
