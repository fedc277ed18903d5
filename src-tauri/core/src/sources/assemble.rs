//! Turns a source's draft into a session: numbers the rows, and adds up tools, files and time.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, HashSet},
    iter, mem,
};

use super::{
    Session,
    draft::{Draft, Spawn, Turn, prompt_key},
};
use crate::{model::*, text::one_line};

/// A longer silence is the person being away, not the agent working.
const IDLE_MILLIS: i64 = 5 * 60 * 1000;
const TITLE_CHARS: usize = 200;

pub fn session(id: &str, mut draft: Draft) -> Session {
    let turns = mem::take(&mut draft.turns);
    let checklist = checklist(&turns, mem::take(&mut draft.checklist));
    let spawns = (turns.iter().flat_map(|turn| &turn.delegations))
        .filter_map(|(at, prompt)| Some(Spawn { prompt_key: prompt_key(prompt), at: (*at)? }))
        .collect();

    let mut parts = Parts { project: draft.project.as_deref(), ..Parts::default() };
    let turn_count = turns.len();
    for (index, turn) in turns.into_iter().enumerate() {
        parts.add_turn(turn, index + 1 == turn_count);
    }
    for path in &draft.files_in_context {
        let file = parts.file(path);
        file.reads = file.reads.max(u32::from(file.edits == 0));
    }
    for path in &draft.files_edited_by_user {
        parts.file(path).edited_by_user = true;
    }
    let Parts { subtasks, messages, mut tools, files, .. } = parts;
    tools.sort_by_key(|tool| Reverse(tool.calls));

    let first_prompt = subtasks.first().map_or("", |subtask| &subtask.prompt);
    let cost_usd = Usd::total(subtasks.iter().map(|subtask| subtask.cost_usd));
    let blocks = messages.iter().flat_map(|message| &message.blocks);
    let summary = SessionSummary {
        id: id.to_owned(),
        title: title(draft.title.as_deref(), &subtasks).unwrap_or_else(|| format!("Task {id}")),
        agent: draft.agent,
        model: draft.environment.models.last().map(|used| used.model.clone()),
        path: draft.path.display().to_string(),
        started_at: subtasks.iter().find_map(|subtask| subtask.timestamp),
        updated_at: subtasks.iter().filter_map(|subtask| subtask.ended_at.or(subtask.timestamp)).max(),
        active_seconds: subtasks.iter().map(|subtask| subtask.active_seconds).fold(0, u32::saturating_add),
        message_count: count(if draft.history_len > 0 { draft.history_len } else { messages.len() }),
        subtask_count: count(subtasks.len()),
        tool_call_count: tools.iter().map(|tool| tool.calls).sum(),
        thinking_count: count(blocks.filter(|block| matches!(block, Block::Thinking { .. })).count()),
        file_count: count(files.len()),
        cost_usd,
        total_cost_usd: cost_usd,
        tokens: subtasks.iter().map(|subtask| subtask.tokens).sum(),
        project: draft.project,
        parent_id: draft.parent_id,
        child_count: 0,
        approximate: subtasks.iter().any(|subtask| subtask.approximate),
        removed: false,
        problems: draft.problems,
    };
    Session {
        prompt_key: prompt_key(first_prompt),
        summary,
        outline: Outline {
            subtasks,
            tools,
            files: files.into_values().collect(),
            environment: draft.environment,
            checklist,
        },
        messages,
        spawns,
        damaged: draft.damaged,
    }
}

/// The first line typed, if it can stand alone, and else the first words. Markdown's heading
/// and bold marks are left out.
fn title(given: Option<&str>, subtasks: &[SubtaskEntry]) -> Option<String> {
    let prompts = subtasks.iter().map(|subtask| subtask.prompt.as_str());
    let text = given.into_iter().chain(prompts).find(|text| !text.trim().is_empty())?;
    let mut title = String::new();
    for line in text.lines().map(str::trim).filter(|line| !line.starts_with("```")) {
        title += &line.trim_start_matches('#').strip_prefix(' ').unwrap_or(line).replace("**", "");
        if title.len() > TITLE_CHARS || (title.trim().len() >= 24 && !title.trim().ends_with([':', ','])) {
            break;
        }
        title.push(' ');
    }
    Some(one_line(&title, TITLE_CHARS)).filter(|title| !title.is_empty())
}

#[derive(Default)]
struct Parts<'a> {
    project: Option<&'a str>,
    subtasks: Vec<SubtaskEntry>,
    messages: Vec<Message>,
    tools: Vec<ToolCount>,
    files: BTreeMap<String, FileUse>,
}

impl Parts<'_> {
    fn add_turn(&mut self, mut turn: Turn, is_last: bool) {
        let subtask_index = count(self.subtasks.len());
        let start = turn.range.as_ref().map(|range| range.start);
        let prompt =
            iter::once(Block::Prompt { text: turn.prompt.clone() }).chain(mem::take(&mut turn.attachments));
        self.add_row(Message::new(Role::User, start, turn.timestamp, prompt.collect()));

        let mut tool_counts = Vec::new();
        let mut files = Vec::new();
        for message in mem::take(&mut turn.messages) {
            for call in message.tool_calls() {
                count_call(&mut tool_counts, call);
                count_call(&mut self.tools, call);
                if !call.failed {
                    self.note_files(call, &mut files);
                }
            }
            self.add_row(message);
        }
        for message in mem::take(&mut turn.unsaved) {
            self.add_row(message);
        }

        let range = turn.range.clone().unwrap_or_default();
        self.subtasks.push(SubtaskEntry {
            subtask_index,
            kind: turn.kind,
            is_initial_task: subtask_index == 0,
            timestamp: turn.timestamp,
            ended_at: turn.activity.iter().copied().chain(turn.timestamp).max(),
            active_seconds: active_seconds(&turn),
            message_range_start: start.map(count),
            message_range_end: range.clone().next_back().map(count),
            message_count: count(range.len()),
            tool_call_count: tool_counts.iter().map(|tool| tool.calls).sum(),
            tools_used: tool_counts.iter().map(|tool| tool.name.clone()).collect(),
            tool_counts,
            outcome: if turn.outcome == Outcome::Open && !is_last {
                Outcome::Interrupted
            } else {
                turn.outcome
            },
            files,
            cost_usd: Usd::total(turn.usage.iter().map(|usage| usage.cost)),
            tokens: turn.usage.iter().map(|usage| usage.tokens).sum(),
            approximate: turn.approximate,
            prompt: turn.prompt,
            result: turn.result.filter(|result| !result.is_empty()),
        });
    }

    fn add_row(&mut self, message: Message) {
        let (position, subtask_index) = (count(self.messages.len()), count(self.subtasks.len()));
        self.messages.push(Message { position, subtask_index, ..message });
    }

    /// Records what a call in the coming row read and changed.
    fn note_files(&mut self, call: &ToolCall, changed: &mut Vec<String>) {
        let (position, subtask_index) = (count(self.messages.len()), count(self.subtasks.len()));
        for path in &call.files_read {
            let file = self.file(path);
            file.reads += 1;
            file.position.get_or_insert(position);
            push_new(&mut file.subtask_indexes, subtask_index);
        }
        for edit in call.edits.iter().filter(|edit| !edit.path.is_empty()) {
            let lines_with = |sign| count(edit.diff.lines().filter(|line| line.starts_with(sign)).count());
            let file = self.file(&edit.path);
            file.edits += 1;
            file.lines_added += lines_with('+');
            file.lines_removed += lines_with('-');
            file.position = Some(position);
            push_new(&mut file.subtask_indexes, subtask_index);
            push_new(changed, file.path.clone());
        }
    }

    fn file(&mut self, path: &str) -> &mut FileUse {
        let path = in_project(path, self.project);
        self.files.entry(path.clone()).or_insert_with(|| FileUse { path, ..FileUse::default() })
    }
}

/// One spelling for a file that tools name now in full, now relatively, with either slash.
fn in_project(path: &str, project: Option<&str>) -> String {
    let path = path.replace('\\', "/");
    let inside = project.and_then(|project| {
        let project = project.replace('\\', "/");
        let (head, rest) = path.split_at_checked(project.trim_end_matches('/').len())?;
        // Windows writes its drive letter in either case.
        rest.strip_prefix('/').filter(|_| head.eq_ignore_ascii_case(project.trim_end_matches('/')))
    });
    inside.unwrap_or(&path).trim_start_matches("./").to_owned()
}

fn push_new<T: PartialEq>(list: &mut Vec<T>, item: T) {
    if !list.contains(&item) {
        list.push(item);
    }
}

fn count_call(counts: &mut Vec<ToolCount>, call: &ToolCall) {
    let failures = u32::from(call.failed);
    match counts.iter_mut().find(|tool| tool.name == call.name) {
        Some(tool) => {
            tool.calls += 1;
            tool.failures += failures;
        }
        None => counts.push(ToolCount { name: call.name.clone(), calls: 1, failures }),
    }
}

fn active_seconds(turn: &Turn) -> u32 {
    let moments: Vec<_> = turn.timestamp.iter().chain(&turn.activity).map(|time| time.millis()).collect();
    let steps = moments.windows(2).map(|pair| pair[1] - pair[0]);
    let millis: i64 = steps.filter(|step| (0..=IDLE_MILLIS).contains(step)).sum();
    u32::try_from((millis + 500) / 1000).unwrap_or(u32::MAX)
}

fn checklist(turns: &[Turn], current: Vec<ChecklistItem>) -> Checklist {
    fn texts(items: &[ChecklistItem], only_done: bool) -> impl Iterator<Item = &String> {
        items
            .iter()
            .filter(move |item| !only_done || item.status == ItemStatus::Completed)
            .map(|item| &item.text)
    }
    let mut history = Vec::new();
    let mut before: &[ChecklistItem] = &[];
    for (index, turn) in turns.iter().enumerate() {
        for (timestamp, items) in turn.checklists.iter().filter(|(_, items)| !items.is_empty()) {
            let new = |only_done| -> Vec<String> {
                let known: HashSet<_> = texts(before, only_done).collect();
                texts(items, only_done).filter(|text| !known.contains(text)).cloned().collect()
            };
            let (added, completed) = (new(false), new(true));
            if !added.is_empty() || !completed.is_empty() {
                let (done, total) = (count(texts(items, true).count()), count(items.len()));
                history.push(ChecklistStep {
                    timestamp: *timestamp,
                    subtask_index: count(index),
                    done,
                    total,
                    added,
                    completed,
                });
            }
            before = items;
        }
    }
    Checklist { items: if current.is_empty() { before.to_vec() } else { current }, history }
}
