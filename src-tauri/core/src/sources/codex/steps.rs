//! What a patch did to its files.

use serde_json::Value;

use crate::{
    model::*,
    sources::{diff, json::Members},
};

/// Older versions log only the patch, which has no line numbers.
pub fn of(_call: &ToolCall, LoggedEdit { input, result }: &LoggedEdit) -> Option<Vec<FileStep>> {
    match result.as_object() {
        Some(changes) => Some(changes.iter().map(|(path, change)| step(path, change)).collect()),
        None => input.text("input").or(input.text("patch")).map(diff::steps_of_patch),
    }
}

pub fn edit(path: &str, change: &Value) -> Edit {
    let content = change.text("content").unwrap_or_default();
    let diff = match change.text("type") {
        Some("add") => diff::all_new(content),
        Some("delete") => diff::between(content, ""),
        _ => diff::hunks_of(change.text("unified_diff").unwrap_or_default()),
    };
    Edit { path: change.string("move_path").unwrap_or(path.into()), diff }
}

fn step(path: &str, change: &Value) -> FileStep {
    let (edit, content) = (edit(path, change), change["content"].as_str());
    match change.text("type") {
        Some("add") => FileStep::writing(&edit, content.unwrap_or_default(), true),
        Some("delete") => FileStep {
            before: content.map(Content::of),
            after: Some(Content::Absent),
            ..FileStep::unknown(&edit)
        },
        _ => FileStep {
            moved_from: (edit.path != path).then(|| path.into()),
            hunks: change["unified_diff"].as_str().map(String::from),
            ..FileStep::unknown(&edit)
        },
    }
}
