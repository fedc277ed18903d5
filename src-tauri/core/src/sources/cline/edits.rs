//! The edits in a tool call's arguments, as diffs.

use std::{iter, sync::LazyLock};

use regex::Regex;
use serde_json::Value;

use super::xml;
use crate::{
    model::Edit,
    sources::{diff, json::Members},
};

/// Takes the arguments that describe an edit out of `input`.
pub fn take(tool: &str, input: &mut Value) -> Vec<Edit> {
    let path = ["path", "absolutePath", "file_path", "target_file"].iter().find_map(|key| input.string(key));
    let diff = match tool {
        "apply_patch" => return patch_edits(&first_of(input, &["input", "patch"])),
        "apply_diff" if path.is_none() => return many_files(input),
        "write_to_file" | "new_rule" | "insert_content" => diff::all_new(&input.take_string("content")),
        "replace_in_file" | "apply_diff" => change(&input.take_string("diff")),
        "delete_file" => "@@ file deleted\n".into(),
        "editor" | "edit" | "edit_file" | "search_replace" | "search_and_replace" => {
            let listed = input.take_member("operations");
            let mut operations = listed.as_array().cloned().unwrap_or_default();
            hunks(operations.iter_mut().chain([input]).map(replacement))
        }
        _ => return Vec::new(),
    };
    vec![Edit { path: path.unwrap_or_default(), diff }]
}

fn first_of(input: &mut Value, keys: &[&str]) -> String {
    keys.iter().map(|key| input.take_string(key)).find(|text| !text.is_empty()).unwrap_or_default()
}

fn replacement(operation: &mut Value) -> String {
    let old = first_of(operation, &["old_text", "old_string", "search"]);
    let new = first_of(operation, &["new_text", "new_string", "replace", "code_edit"]);
    diff::between(&old, &new)
}

fn hunks(parts: impl IntoIterator<Item = String>) -> String {
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("@@\n")
}

/// Roo's `apply_diff` for several files, written as tags or as JSON.
fn many_files(input: &mut Value) -> Vec<Edit> {
    let args = input.take_string("args");
    let tagged = xml::elements(&args, "file").into_iter().map(|file| Edit {
        path: xml::elements(file, "path").first().copied().unwrap_or_default().into(),
        diff: hunks(xml::elements(file, "content").into_iter().map(change)),
    });
    let files = input.take_member("files");
    let native = files.as_array().into_iter().flatten().map(|file| Edit {
        path: file.string("path").unwrap_or_default(),
        diff: hunks(file.list("diffs").iter().filter_map(|diff| diff.text("content")).map(change)),
    });
    tagged.chain(native).collect()
}

static SEARCH: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?mR)^[ \t]*(?:<!\[CDATA\[)?[-<]{3,} SEARCH>?[ \t]*$").expect("valid pattern")
});

pub fn has_search_blocks(text: &str) -> bool {
    SEARCH.is_match(text)
}

/// SEARCH/REPLACE blocks in either agent's spelling, or else a unified diff.
fn change(text: &str) -> String {
    if !has_search_blocks(text) {
        return diff::hunks_of(text);
    }
    hunks(SEARCH.split(text).skip(1).map(|block| {
        let is_rule =
            |line: &str, mark| line.trim_end().len() >= 3 && line.trim_end().bytes().all(|byte| byte == mark);
        let mut lines = block.lines().skip(1).peekable();
        // Roo says where the block starts, then draws a line.
        while lines
            .next_if(|line| line.starts_with(":start_line:") || line.starts_with(":end_line:"))
            .is_some()
        {}
        lines.next_if(|line| line.trim_end() == "-------");
        let old: Vec<_> = lines.by_ref().take_while(|line| !is_rule(line, b'=')).collect();
        let is_end = |line: &str| {
            line.split_once(" REPLACE").is_some_and(|(rule, _)| is_rule(rule, b'>') || is_rule(rule, b'+'))
        };
        let new: Vec<_> = lines.take_while(|line| !is_end(line)).collect();
        // A block may end in an empty line.
        let [old, new] =
            [old, new].map(|lines| lines.iter().flat_map(|line| [line, "\n"]).collect::<String>());
        diff::between(&old, &new)
    }))
}

/// The `*** Update File:` patches that OpenAI's models write.
fn patch_edits(patch: &str) -> Vec<Edit> {
    let mut edits: Vec<Edit> = Vec::new();
    for line in patch.lines().take_while(|line| !line.starts_with("*** End Patch")) {
        match (line.strip_prefix("*** ").map(|header| header.split_once(" File:")), edits.last_mut()) {
            (Some(Some((action, path))), _) => {
                let diff = if action == "Delete" { "@@ file deleted\n" } else { "" };
                edits.push(Edit { path: path.trim().into(), diff: diff.into() });
            }
            (None, Some(edit)) => edit.diff.extend(iter::once(line).chain(["\n"])),
            _ => {}
        }
    }
    edits
}
