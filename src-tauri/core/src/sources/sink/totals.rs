//! What is known of a session as a whole. It is stored with each read, and the next goes on from it.
//!
//! Nothing here grows with the session's length.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{dialogue::Dialogue, passages::Passages};
use crate::{
    mask::safe_end,
    model::*,
    text::{in_project, one_line, project_path},
};

const TITLE_CHARS: usize = 200;

/// What a source says of a session directly.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct About {
    pub agent: Agent,
    pub path: String,
    /// Where the source has a better one than the first prompt.
    pub title: Option<String>,
    /// The working directory.
    pub project: Option<String>,
    /// Its main worktree, if the files say that it is one of several.
    pub repository: Option<String>,
    pub branch: Option<String>,
    pub parent_id: Option<String>,
    pub environment: Environment,
    /// The length of the history that the subtasks' ranges point into.
    pub message_count: u32,
    /// For a session whose files give no time of its last work.
    pub written_at: Option<Timestamp>,
}

impl About {
    /// Sets one of the facts of its environment, if it is given.
    pub fn note(&mut self, name: &str, value: Option<String>) {
        let (facts, Some(value)) = (&mut self.environment.facts, value) else { return };
        match facts.iter_mut().find(|fact| fact.name == name) {
            Some(fact) => fact.value = value,
            None => facts.push(Field::new(name, value)),
        }
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct SessionTotals {
    pub about: About,
    /// The opening of the first prompt that has any text, as a title.
    pub opening: Option<String>,
    /// Matches the `prompt_key` of the spawn that started it, if one did.
    pub prompt_key: String,
    pub started_at: Option<Timestamp>,
    pub updated_at: Option<Timestamp>,
    pub active_seconds: u32,
    pub subtask_count: u32,
    pub row_count: u32,
    pub request_count: u32,
    pub thinking_count: u32,
    pub file_count: u32,
    pub approximate: bool,
    pub tools: Vec<ToolCount>,
    pub checklist: ChecklistTotals,
    pub passages: Passages,
    pub(super) dialogue: Dialogue,
    pub(super) trail: Trail,
    /// The last subtask's latest moment, and its active time so far.
    pub(super) last_moment: Option<Timestamp>,
    pub(super) active_millis: i64,
    pub span_count: u32,
    /// The last of the spans.
    pub(super) span: Option<(i64, i64)>,
    /// How much each model has written, in tokens.
    pub(super) work_by_model: BTreeMap<String, u64>,
    /// The output of the last request, which may yet be revised.
    pub(super) last_output: u64,
    pub context: ContextUse,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct ChecklistTotals {
    /// The list, if it was last given whole. Items that are given one at a time are rows.
    pub whole: Option<Vec<ChecklistItem>>,
    pub step_count: u32,
    /// Of the items that are rows: how many there have been, how many are left, and how many of those are done.
    pub numbered: u32,
    pub(super) total: u32,
    pub(super) done: u32,
}

impl SessionTotals {
    /// Without its tokens, cost and children, which the store adds up. `noun` is the agent's word for a session.
    pub fn summary(&self, id: &str, noun: &str, problems: Vec<Problem>) -> SessionSummary {
        let about = &self.about;
        let title = about.title.as_deref().and_then(title_of).or(self.opening.clone());
        let busiest = self.work_by_model.iter().max_by_key(|(_, work)| **work).map(|(model, _)| model);
        SessionSummary {
            id: id.to_owned(),
            title: title.unwrap_or_else(|| format!("{noun} {id}")),
            agent: about.agent.clone(),
            model: busiest.or(about.environment.models.last().map(|used| &used.model)).cloned(),
            path: about.path.clone(),
            started_at: self.started_at,
            updated_at: about.written_at.or(self.updated_at),
            active_seconds: self.active_seconds,
            message_count: if about.message_count > 0 { about.message_count } else { self.row_count },
            subtask_count: self.subtask_count,
            tool_call_count: self.tools.iter().map(|tool| tool.calls).sum(),
            thinking_count: self.thinking_count,
            file_count: self.file_count,
            project: about.project.clone().map(project_path),
            branch: about.branch.clone(),
            parent_id: about.parent_id.clone(),
            approximate: self.approximate,
            problems,
            ..SessionSummary::default()
        }
    }

    /// Adds what only the whole session shows, and makes paths relative to the project.
    pub(super) fn completed(&self, mut activity: Activity, turn_start: Option<Timestamp>) -> Activity {
        let project = self.about.project.as_deref();
        let own = std::mem::replace(&mut activity.trail, self.trail.clone());
        for (path, at) in own.edits {
            activity.trail.note_edit(in_project(&path, project), at);
        }
        let failure = &mut activity.trail.repeated_failure;
        *failure = failure.take().into_iter().chain(own.repeated_failure).max_by_key(|it| it.failures);
        let open = match &mut activity.sign {
            Sign::Calls(action) | Sign::MayAsk(action) => Some(action),
            _ => None,
        };
        for action in open.into_iter().chain(failure.as_mut().map(|it| &mut it.action)) {
            *action = action.clone().within(project);
        }
        if let Sign::Done(words) | Sign::MayBeDone(words) = &mut activity.sign {
            *words = ends_of(words);
        }
        let context = Some(self.context.clone()).filter(|it| it.tokens > 0);
        Activity { context, turn_start: activity.turn_start.or(turn_start), ..activity }
    }
}

/// The first line typed, if it can stand alone, and else the first words.
pub(super) fn title_of(text: &str) -> Option<String> {
    // Every prompt that hands out a task begins alike, and the task's title would be cut off.
    let handed = text.strip_prefix(HAND_OUT_OPENING).and_then(|rest| {
        let (id, rest) = rest.lines().next()?.split_once(" in the tag ")?;
        Some(format!("Task{id}: {}", rest.split_once(": ")?.1))
    });
    let (text, mut title) = (handed.as_deref().unwrap_or(text), String::new());
    for line in text.lines().map(str::trim).filter(|line| !line.starts_with("```")) {
        title += line;
        if title.len() > TITLE_CHARS || (title.trim().len() >= 24 && !title.trim().ends_with([':', ','])) {
            break;
        }
        title.push(' ');
    }
    Some(one_line(&title, TITLE_CHARS)).filter(|title| !title.is_empty())
}

/// Of an answer, a state tells only the opening or the last line.
fn ends_of(words: &str) -> String {
    const KEPT_BYTES: usize = 500;
    let (opening, rest) = words.trim_end().split_at(safe_end(words.trim_end(), KEPT_BYTES));
    match rest.rsplit_once('\n') {
        Some((_, last)) => format!("{opening}\n{last}"),
        None => words.into(),
    }
}
