//! Turns the ways in which agents describe a change into one form of diff.

use std::{collections::HashSet, time::Duration};

use similar::{ChangeTag, TextDiff};

use crate::model::{Content, Edit, FileStep, Replacement};

/// Past this, the diff is still right, only not the shortest.
const TIMEOUT: Duration = Duration::from_millis(100);

fn sign_of(tag: ChangeTag) -> char {
    match tag {
        ChangeTag::Equal => ' ',
        ChangeTag::Delete => '-',
        ChangeTag::Insert => '+',
    }
}

pub fn between(old: &str, new: &str) -> String {
    let (old, new): (Vec<_>, Vec<_>) = (old.lines().collect(), new.lines().collect());
    let mut diff = String::new();
    for change in TextDiff::configure().timeout(TIMEOUT).diff_slices(&old, &new).iter_all_changes() {
        push_line(&mut diff, sign_of(change.tag()), change.value());
    }
    diff
}

/// Keeps each carriage return, and says so where only one of the two ends with a line break.
pub fn with_line_ends(old: &str, new: &str) -> String {
    let differs_at_end = !old.is_empty() && old.ends_with('\n') != new.ends_with('\n') && !new.is_empty();
    let [old, new] = [old, new].map(|text| text.split_inclusive('\n').collect::<Vec<_>>());
    let mut diff = String::new();
    for change in TextDiff::configure().timeout(TIMEOUT).diff_slices(&old, &new).iter_all_changes() {
        let sign = sign_of(change.tag());
        diff += &match change.value().strip_suffix('\n') {
            Some(line) => format!("{sign}{line}\n"),
            None if differs_at_end => {
                format!("{sign}{}\n@@ No line break follows the line above\n", change.value())
            }
            None => format!("{sign}{}\n", change.value()),
        };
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

/// The same patch as steps. It has no line numbers, and not the text of a file that it deletes.
pub fn steps_of_patch(patch: &str) -> Vec<FileStep> {
    let mut headers = patch.lines().filter_map(|line| line.strip_prefix("*** ")?.split_once(": ")).peekable();
    let step = |edit: &Edit| {
        let (action, path) = headers.find(|(action, _)| action.ends_with(" File"))?;
        let moved_from = headers.next_if(|(action, _)| *action == "Move to").map(|_| path.trim().into());
        Some(match action {
            "Add File" => FileStep::writing(edit, &added_text(&edit.diff), true),
            "Delete File" => FileStep { after: Some(Content::Absent), ..FileStep::unknown(edit) },
            _ => FileStep { moved_from, ..FileStep::shown(edit) },
        })
    };
    of_patch(patch).iter().filter_map(step).collect()
}

fn added_text(diff: &str) -> String {
    diff.lines().filter_map(|line| line.strip_prefix('+')).flat_map(|line| [line, "\n"]).collect()
}

/// Some agents change the indentation of the hunks that they log. One of a call's own indented lines shows whether it did.
pub fn keeps_indentation(hunks: &str, replacements: &[Replacement]) -> bool {
    let shown: HashSet<_> = hunks.lines().filter_map(|line| line.get(1..)).collect();
    let given = replacements.iter().flat_map(|it| it.old.lines().chain(it.new.lines()));
    given
        .filter(|line| line.starts_with([' ', '\t']) && !line.trim().is_empty())
        .any(|line| shown.contains(line))
}
