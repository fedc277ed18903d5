//! The running totals of a session. They can be stored, so that a transcript is read on from
//! where it was left.

use std::collections::{BTreeMap, HashSet};

use serde::{Deserialize, Serialize};

use super::passages::Passages;
use crate::{model::*, text::in_project};

/// A longer silence is the person being away, not the agent working.
const IDLE_MILLIS: i64 = 5 * 60 * 1000;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Ledger {
    /// The working directory.
    pub project: Option<String>,
    pub subtasks: Vec<SubtaskEntry>,
    pub files: BTreeMap<String, FileUse>,
    pub checklist: Checklist,
    pub row_count: u32,
    pub thinking_count: u32,
    pub passages: Passages,
    trail: Trail,
    /// The last subtask's latest moment, and its active time so far.
    last_moment: Option<Timestamp>,
    active_millis: i64,
}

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
}

impl Ledger {
    /// Adds a subtask. One before it that had not ended was interrupted.
    pub fn begin(&mut self, subtask: SubtaskEntry) {
        if let Some(before) = self.subtasks.last_mut().filter(|before| before.outcome == Outcome::Open) {
            before.outcome = Outcome::Interrupted;
        }
        (self.last_moment, self.active_millis) = (subtask.timestamp, 0);
        self.trail.repeated_failure = None;
        let subtask_index = count(self.subtasks.len());
        let (is_initial_task, ended_at) = (subtask_index == 0, subtask.timestamp);
        self.subtasks.push(SubtaskEntry { subtask_index, is_initial_task, ended_at, ..subtask });
    }

    pub fn subtask_index(&self) -> u32 {
        count(self.subtasks.len().saturating_sub(1))
    }

    /// Something happened in the last subtask.
    pub fn note_moment(&mut self, moment: Timestamp) {
        let Some(subtask) = self.subtasks.last_mut() else { return };
        let step = self.last_moment.replace(moment).map(|before| moment.millis() - before.millis());
        self.active_millis += step.filter(|step| (0..=IDLE_MILLIS).contains(step)).unwrap_or(0);
        subtask.active_seconds = u32::try_from((self.active_millis + 500) / 1000).unwrap_or(u32::MAX);
        subtask.ended_at = subtask.ended_at.max(Some(moment));
    }

    /// Gives a row its place in the last subtask.
    pub fn number(&mut self, message: Message) -> Message {
        self.note_blocks(&message.blocks);
        self.row_count += 1;
        Message { position: self.row_count - 1, subtask_index: self.subtask_index(), ..message }
    }

    pub fn note_blocks(&mut self, blocks: &[Block]) {
        let (index, at) = (self.subtask_index(), self.subtasks.last().and_then(|subtask| subtask.timestamp));
        for block in blocks {
            self.thinking_count += u32::from(matches!(block, Block::Thinking { .. }));
            self.passages.add(block, index, at);
        }
    }

    pub fn note_trail(&mut self, touches: &Touches, failed: bool, at: Option<Timestamp>) {
        if failed {
            return self.trail.note_failure(touches.action.clone(), at);
        }
        self.trail.note_success(&touches.action);
        for ((path, ..), at) in touches.edited.iter().filter_map(|edit| Some((edit, at?))) {
            self.trail.note_edit(in_project(path, self.project.as_deref()), at);
        }
    }

    /// Adds what only the whole session shows, and makes paths relative to the project.
    pub fn completed(&self, mut activity: Activity) -> Activity {
        let own = std::mem::replace(&mut activity.trail, self.trail.clone());
        for (path, at) in own.edits {
            activity.trail.note_edit(in_project(&path, self.project.as_deref()), at);
        }
        activity.trail.repeated_failure = activity
            .trail
            .repeated_failure
            .into_iter()
            .chain(own.repeated_failure)
            .max_by_key(|repeated_failure| repeated_failure.failures);
        let open = match &mut activity.sign {
            Sign::Calls(action) | Sign::MayAsk(action) => Some(action),
            _ => None,
        };
        for action in open.into_iter().chain(
            activity.trail.repeated_failure.as_mut().map(|repeated_failure| &mut repeated_failure.action),
        ) {
            *action = action.clone().within(self.project.as_deref());
        }
        Activity { turn_start: self.subtasks.last().and_then(|subtask| subtask.timestamp), ..activity }
    }

    pub fn note_call(&mut self, name: &str) {
        let Some(subtask) = self.subtasks.last_mut() else { return };
        subtask.tool_call_count += 1;
        push_new(&mut subtask.tools_used, name.into());
        tool_count(&mut subtask.tool_counts, name).calls += 1;
    }

    /// `position` is the call's row.
    pub fn note_result(
        &mut self,
        subtask_index: u32,
        position: u32,
        name: &str,
        failed: bool,
        touches: Touches,
    ) {
        let Some(subtask) = self.subtasks.get_mut(subtask_index as usize) else { return };
        if failed {
            tool_count(&mut subtask.tool_counts, name).failures += 1;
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
            push_new(&mut self.subtasks[subtask_index as usize].files, path);
        }
    }

    pub fn file(&mut self, path: &str) -> &mut FileUse {
        let path = in_project(path, self.project.as_deref());
        self.files.entry(path.clone()).or_insert_with(|| FileUse { path, ..FileUse::default() })
    }

    /// The checklist was written anew.
    pub fn note_checklist(&mut self, items: Vec<ChecklistItem>, timestamp: Option<Timestamp>) {
        fn texts(items: &[ChecklistItem], only_done: bool) -> impl Iterator<Item = &String> {
            let wanted = move |item: &&ChecklistItem| !only_done || item.status == ItemStatus::Completed;
            items.iter().filter(wanted).map(|item| &item.text)
        }
        if items.is_empty() {
            return;
        }
        let new = |only_done| -> Vec<String> {
            let known: HashSet<_> = texts(&self.checklist.items, only_done).collect();
            texts(&items, only_done).filter(|text| !known.contains(text)).cloned().collect()
        };
        let (added, completed) = (new(false), new(true));
        if !added.is_empty() || !completed.is_empty() {
            let (done, total) = (count(texts(&items, true).count()), count(items.len()));
            let subtask_index = self.subtask_index();
            self.checklist.history.push(ChecklistStep {
                timestamp,
                subtask_index,
                done,
                total,
                added,
                completed,
            });
        }
        self.checklist.items = items;
    }
}

/// Most used first.
pub fn tools_of(subtasks: &[SubtaskEntry]) -> Vec<ToolCount> {
    let mut tools = Vec::new();
    for used in subtasks.iter().flat_map(|subtask| &subtask.tool_counts) {
        let tool = tool_count(&mut tools, &used.name);
        tool.calls += used.calls;
        tool.failures += used.failures;
    }
    tools.sort_by_key(|tool| std::cmp::Reverse(tool.calls));
    tools
}

fn tool_count<'a>(counts: &'a mut Vec<ToolCount>, name: &str) -> &'a mut ToolCount {
    let at = counts.iter().position(|tool| tool.name == name).unwrap_or_else(|| {
        counts.push(ToolCount { name: name.into(), calls: 0, failures: 0 });
        counts.len() - 1
    });
    &mut counts[at]
}

fn push_new<T: PartialEq>(list: &mut Vec<T>, item: T) {
    if !list.contains(&item) {
        list.push(item);
    }
}
