//! The calls of a session and its subagents that changed files or ran commands, in order.

use std::collections::HashSet;

use super::{
    folder::is_inside,
    shell_paths::{is_pattern, is_whole},
    shell_steps,
};
use crate::{
    model::*,
    sources::{BlockRow, Sources},
    text::{in_project, one_line},
};

const PROMPT_CHARS: usize = 300;
const COMMAND_CHARS: usize = 200;
const EXPLANATION_CHARS: usize = 500;

/// Whether a step by itself changes a file of the working folder.
pub fn changes_a_file(step: &FileStep) -> bool {
    step.reach.is_change_by_itself() && is_inside(&step.path)
}

pub fn takes_changes_back(step: &FileStep) -> bool {
    step.reach == Reach::Changed && !is_whole(&step.path)
}

/// The commands that may have changed files without naming them, each once.
pub fn unclear_commands(deeds: &[Deed]) -> Vec<String> {
    let is_unclear =
        |step: &FileStep| changes_a_file(step) && (step.reach == Reach::Unlisted || is_pattern(&step.path));
    let deeds = deeds.iter().filter(|deed| deed.call.verb == Some(Verb::Run));
    let unclear = deeds.filter(|deed| !deed.is_undone && deed.steps.iter().any(is_unclear));
    let (lines, mut seen) = (unclear.filter_map(|deed| deed.call.command()), HashSet::new());
    lines.map(|line| one_line(&line, COMMAND_CHARS)).filter(|line| seen.insert(line.clone())).collect()
}

/// What a stored call is to a review.
pub fn deed_of(call: &ToolCall, row: &BlockRow, project: Option<&str>) -> Option<&'static str> {
    // A call that was read from a log of what was shown never has a result.
    let has_edited = !call.edits.is_empty() && !call.failed && (call.result.is_some() || row.index.is_none());
    if has_edited || call.verb != Some(Verb::Run) {
        return has_edited.then_some("change");
    }
    let steps = shell_steps::of_command(call, project);
    Some(match steps.iter().any(changes_a_file) {
        true => "change",
        false if steps.iter().any(takes_changes_back) => "revert",
        false => "run",
    })
}

/// One session's part.
pub struct SessionCalls {
    pub session: SessionSummary,
    pub subtasks: Vec<SubtaskEntry>,
    /// Its deeds and the agent's prose, each with its message's position.
    pub blocks: Vec<(u32, BlockRow)>,
}

/// A call that changed a file or ran a command.
pub struct Deed {
    pub origin: EditOrigin,
    /// That of the main session, under which it was done.
    pub subtask: u32,
    pub at: Option<Timestamp>,
    /// The end of its turn, after which the person may have been at the files.
    pub until: Option<Timestamp>,
    pub call: ToolCall,
    /// The working folder of its own session.
    pub folder: Option<String>,
    /// With paths relative to the main session's folder.
    pub steps: Vec<FileStep>,
    pub is_undone: bool,
}

pub struct Story {
    pub deeds: Vec<Deed>,
    pub ended_at: Option<Timestamp>,
}

impl Story {
    /// The main session comes first. Paths are made relative to `top`.
    pub fn of(family: Vec<SessionCalls>, top: Option<&str>, sources: Sources) -> Self {
        let ended_at = family.iter().filter_map(|told| told.session.updated_at).max();
        let main = family.first().map(|told| told.subtasks.clone()).unwrap_or_default();
        let (mut deeds, mut seen) = (Vec::new(), HashSet::new());
        for (number, told) in family.into_iter().enumerate() {
            let own = own_deeds(told, top, sources);
            let key = |deed: &Deed| {
                (deed.at.map(Timestamp::millis), deed.call.name.clone(), deed.call.summary.clone())
            };
            // A subagent may begin with a copy of its session's history.
            let mut own: Vec<_> =
                own.into_iter().filter(|it| it.at.is_none() || !seen.contains(&key(it))).collect();
            seen.extend(own.iter().map(key));
            for deed in own.iter_mut().filter(|_| number > 0) {
                let under = main
                    .iter()
                    .rfind(|it| it.timestamp.is_some() && it.timestamp <= deed.at)
                    .or(main.first());
                deed.subtask = under.map_or(0, |it| it.subtask_index);
                deed.is_undone |= under.is_some_and(|it| it.outcome == Outcome::Undone);
            }
            deeds.append(&mut own);
        }
        deeds.sort_by_key(|deed| deed.at);
        Self { deeds, ended_at }
    }
}

fn own_deeds(
    SessionCalls { session, subtasks, blocks }: SessionCalls,
    top: Option<&str>,
    sources: Sources,
) -> Vec<Deed> {
    let (mut deeds, mut said, mut at) = (Vec::new(), None, session.started_at);
    let folder = session.project.as_deref().map(without_machine).or(top);
    let placed = |path: &str| {
        in_project(
            &folder
                .filter(|_| !is_whole(path))
                .map_or(path.into(), |folder| format!("{folder}/{}", in_project(path, None))),
            top,
        )
    };
    let prompts: Vec<_> = subtasks.iter().map(|it| one_line(&it.prompt, PROMPT_CHARS)).collect();
    for (message, BlockRow { subtask_index: subtask, block, at: logged_at, .. }) in blocks {
        // The order within one session stands, whatever its clock did.
        at = at.max(logged_at);
        let mut call = match block {
            Block::Tool { call } => call,
            Block::Text { text } => {
                said = Some((subtask, one_line(&text, EXPLANATION_CHARS)));
                continue;
            }
            _ => continue,
        };
        let is_command = call.verb == Some(Verb::Run) && call.edits.is_empty();
        let mut steps = if is_command {
            shell_steps::of_command(&call, folder)
        } else {
            sources.steps(&session.agent, &call)
        };
        steps.retain(|step| !step.path.is_empty());
        for step in &mut steps {
            // Commands write many a scratch file elsewhere, which is no part of the work.
            if is_command
                && !step.reach.may_have_missed()
                && is_whole(&step.path)
                && is_whole(&placed(&step.path))
            {
                step.reach = Reach::Changed;
            }
            (step.path, step.moved_from) = (placed(&step.path), step.moved_from.as_deref().map(placed));
            step.is_unconfirmed |= call.result.is_none();
        }
        (call.logged, call.edits) = (None, Vec::new());
        let origin = EditOrigin {
            session_id: session.id.clone(),
            session_title: session.title.clone(),
            subtask,
            message,
            prompt: prompts.get(subtask as usize).cloned().unwrap_or_default(),
            explanation: said.clone().filter(|(under, _)| *under == subtask).map(|(_, text)| text),
        };
        let is_undone = subtasks.get(subtask as usize).is_some_and(|it| it.outcome == Outcome::Undone);
        let until = subtasks.get(subtask as usize).and_then(|it| it.ended_at).max(at);
        deeds.push(Deed {
            origin,
            subtask,
            at,
            until,
            call,
            folder: folder.map(String::from),
            steps,
            is_undone,
        });
    }
    deeds
}
