//! Counts a session's tool calls, and the files that they read and change.

use serde::{Deserialize, Serialize};

use super::writing::Sink;
use crate::{model::*, text::in_project};

/// The files that a call reads and changes, if it succeeds.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Touches {
    pub action: Action,
    read: Vec<String>,
    /// Each with its lines added and removed.
    edited: Vec<(String, u32, u32)>,
}

impl Touches {
    pub fn of(call: &ToolCall) -> Self {
        let edited = call.edits.iter().filter(|edit| !edit.path.is_empty()).map(|edit| {
            let lines_with = |sign| count(edit.diff.lines().filter(|line| line.starts_with(sign)).count());
            (edit.path.clone(), lines_with('+'), lines_with('-'))
        });
        Self { action: Action::of(call), read: call.files_read.clone(), edited: edited.collect() }
    }

    /// Each file with its reads, its edits, and its lines added and removed.
    pub fn counts(self) -> impl Iterator<Item = (String, [u32; 4])> {
        let edited = self.edited.into_iter().map(|(path, added, removed)| (path, [0, 1, added, removed]));
        self.read.into_iter().map(|path| (path, [1, 0, 0, 0])).chain(edited)
    }
}

impl Sink<'_> {
    /// The last subtask has called a tool.
    pub fn note_call(&mut self, name: &str) {
        let Some(subtask) = self.subtask() else { return };
        subtask.tool_call_count += 1;
        push_new(&mut subtask.tools_used, name.into());
        tool_count(&mut subtask.tool_counts, name).calls += 1;
        tool_count(&mut self.totals.tools, name).calls += 1;
    }

    /// What a call that has run leaves behind for the session's state.
    pub fn note_trail(&mut self, touches: &Touches, failed: bool, at: Option<Timestamp>) {
        let (trail, project) = (&mut self.totals.trail, self.totals.about.project.as_deref());
        if failed {
            return trail.note_failure(touches.action.clone(), at);
        }
        trail.note_success(&touches.action);
        for ((path, ..), at) in touches.edited.iter().filter_map(|edit| Some((edit, at?))) {
            trail.note_edit(in_project(path, project), at);
        }
    }

    /// `position` is that of the call's message.
    pub fn note_result(
        &mut self,
        subtask_index: u32,
        position: u32,
        name: &str,
        failed: bool,
        touches: Touches,
    ) {
        let Some(subtask) = self.subtask_row(subtask_index) else { return };
        if failed {
            tool_count(&mut subtask.entry.tool_counts, name).failures += 1;
            tool_count(&mut self.totals.tools, name).failures += 1;
            return;
        }
        for path in touches.read {
            let file = self.file(&path);
            file.reads += 1;
            file.position.get_or_insert(position);
            push_new(&mut file.subtask_indexes, subtask_index);
        }
        for (path, added, removed) in touches.edited {
            let file = self.file(&path);
            file.edits += 1;
            file.lines_added = file.lines_added.saturating_add(added);
            file.lines_removed = file.lines_removed.saturating_add(removed);
            file.position = Some(position);
            push_new(&mut file.subtask_indexes, subtask_index);
            let path = file.path.clone();
            if let Some(subtask) = self.subtask_row(subtask_index) {
                push_new(&mut subtask.entry.files, path);
            }
        }
    }

    pub fn file(&mut self, path: &str) -> &mut FileUse {
        let (path, stored) = (in_project(path, self.totals.about.project.as_deref()), self.stored());
        self.rows.files.entry(path.clone()).or_insert_with(|| {
            stored.and_then(|stored| stored.file(&path)).unwrap_or_else(|| {
                self.totals.file_count += 1;
                FileUse { path, ..FileUse::default() }
            })
        })
    }
}

fn tool_count<'a>(counts: &'a mut Vec<ToolCount>, name: &str) -> &'a mut ToolCount {
    let at = counts.iter().position(|tool| tool.name == name).unwrap_or_else(|| {
        counts.push(ToolCount { name: name.into(), calls: 0, failures: 0 });
        counts.len() - 1
    });
    &mut counts[at]
}

fn push_new<T: PartialEq>(list: &mut Vec<T>, item: T) {
    // What is there already was most likely added last.
    if !list.iter().rev().any(|known| *known == item) {
        list.push(item);
    }
}
