//! Turns the ways in which agents describe a change into one form of diff.

use std::time::Duration;

use similar::{ChangeTag, TextDiff};

use crate::model::Edit;

/// Past this, the diff is still right, only not the shortest.
const PATIENCE: Duration = Duration::from_millis(100);

pub fn between(old: &str, new: &str) -> String {
    let (old, new): (Vec<_>, Vec<_>) = (old.lines().collect(), new.lines().collect());
    let mut diff = String::new();
    for change in TextDiff::configure().timeout(PATIENCE).diff_slices(&old, &new).iter_all_changes() {
        let sign = match change.tag() {
            ChangeTag::Equal => ' ',
            ChangeTag::Delete => '-',
            ChangeTag::Insert => '+',
        };
        push_line(&mut diff, sign, change.value());
    }
    diff
}

pub fn all_new(content: &str) -> String {
    let mut diff = String::with_capacity(content.len() * 9 / 8);
    for line in content.lines() {
        push_line(&mut diff, '+', line);
    }
    diff
}

/// A unified diff without its file headers, which would be counted as changed lines.
pub fn hunks_of(unified: &str) -> String {
    let start = if unified.starts_with("@@") { None } else { unified.find("\n@@") };
    unified[start.map_or(0, |at| at + 1)..].lines().flat_map(|line| [line, "\n"]).collect()
}

/// The edits in a patch of the form that starts with `*** Begin Patch`, and names each file on a line of its own.
pub fn of_patch(patch: &str) -> Vec<Edit> {
    let mut edits: Vec<Edit> = Vec::new();
    for line in patch.lines() {
        match (line.strip_prefix("*** ").map(|header| header.split_once(": ")), edits.last_mut()) {
            (Some(Some(("Add File" | "Update File" | "Delete File", path))), _) => {
                edits.push(Edit { path: path.trim().into(), diff: String::new() });
            }
            (Some(Some(("Move to", path))), Some(edit)) => edit.path = path.trim().into(),
            (None, Some(edit)) if line.starts_with(['+', '-', ' ', '@']) => edit.diff.extend([line, "\n"]),
            (None, Some(edit)) if line.is_empty() => edit.diff.push_str(" \n"),
            _ => {}
        }
    }
    edits
}

fn push_line(diff: &mut String, sign: char, line: &str) {
    diff.push(sign);
    diff.push_str(line);
    diff.push('\n');
}
