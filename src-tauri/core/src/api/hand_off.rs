//! Carries a session over to another agent.

use std::path::Path;

use serde::Serialize;
use specta::Type;
use utoipa::ToSchema;

use super::{Target, Yardlight, far_calls::Call};
use crate::{
    Error, ErrorCode, Result,
    changes::{self, Origins, Story, Worktree},
    hand_off::{self, Material},
    index::Index,
    mask::safe_end,
    model::*,
    sources::BlockRow,
    text::{last_segment, without_controls},
};

#[derive(Debug, Clone, Serialize, Type, ToSchema)]
pub struct HandOff {
    /// Markdown, under 8 KB.
    pub brief: String,
    /// Where the session last worked, on its own machine.
    pub folder: Option<String>,
    /// Those that can be started with it.
    pub agents: Vec<AgentInfo>,
    /// The person's own.
    pub shell: Shell,
}

impl Yardlight {
    pub fn hand_off(&self, id: String) -> Result<HandOff> {
        let held = self.hold(Target::Id(&id))?;
        let (index, session, sources) = (&*held.index, &held.summary, self.env.sources);
        let story = self.story(index, &session.id, session.project.as_deref())?;
        let folder = self.where_it_last_worked(session, &story).project.map(|it| without_machine(&it).into());
        let brief = match self.ask_if_reachable::<String>(&session.id, |id| Call::Brief {
            id,
            machine: session.machine.clone().unwrap_or_default(),
        })? {
            Some(text) => index.store.masker()?.text(&text[..safe_end(&text, hand_off::MAX_BYTES)]).into(),
            None => self.brief(index, session, story)?,
        };
        let mut agents: Vec<_> =
            sources.agents().filter(|it| sources.start_words(&it.id).is_some()).cloned().collect();
        agents.sort_by_key(|it| it.label);
        Ok(HandOff { brief, folder, agents, shell: self.shell() })
    }

    pub(super) fn brief(&self, index: &Index, session: &SessionSummary, mut story: Story) -> Result<String> {
        let outline = self.session_since(session.id.clone(), None, Paging::default())?.outline;
        let (first_folder, session) = (&session.project, &self.where_it_last_worked(session, &story));
        if session.project != *first_folder {
            story = self.story(index, &session.id, session.project.as_deref())?;
        }
        let folder = self.folder_of(index, session, &story)?;
        let files = changes::net_changes(&story, 0..story.deeds.len(), &folder, &mut Origins::default());
        let runs = changes::runs(&story);
        let is_mended = |failure: &changes::Run| {
            runs.iter()
                .rfind(|run| run.key == failure.key)
                .is_some_and(|last| last.shown.passed != Some(false))
        };
        let failures = || runs.iter().rev().filter(|run| run.shown.passed == Some(false));
        // A check that still fails says more than a search that found nothing.
        let failure = failures().find(|run| run.is_check && !is_mended(run)).or_else(|| failures().next());
        let worktree = session
            .project
            .as_deref()
            .filter(|it| !is_far(it))
            .and_then(|it| Worktree::open(&self.env.account, Path::new(it)).ok());
        let standing = index.standings()?.into_iter().find(|it| it.session.id == session.id);
        let planned = self
            .linked_tasks(session.id.clone())?
            .into_iter()
            .take(1)
            .map(|it| format!("Taskmaster {}: {}", it.task_id, it.task_title.unwrap_or_default()));
        let unfinished = outline.checklist.items.iter().filter(|item| item.status != ItemStatus::Completed);
        Ok(hand_off::brief(Material {
            session: &SessionSummary {
                project: session.project.as_deref().map(|it| without_machine(it).into()),
                ..session.clone()
            },
            agent: self.env.sources.label(&session.agent),
            machine: session.machine.clone().or(sysinfo::System::host_name().ok()),
            is_folder_gone: session
                .project
                .as_deref()
                .is_some_and(|it| !is_far(it) && !Path::new(it).is_dir()),
            branch: worktree.as_ref().and_then(|it| it.branch.clone()).or(session.branch.clone()),
            liveness: liveness(
                standing.as_ref().map(|it| (it.dismissed.unwrap_or(it.session.state), it.is_running)),
            )
            .into(),
            subtasks: &outline.subtasks,
            files: &files,
            uncommitted: worktree.and_then(|it| it.uncommitted().ok()).map(Vec::from_iter),
            runs: &runs.iter().map(|run| run.shown.clone()).collect::<Vec<_>>(),
            failure: failure.map(|run| (&run.shown, is_mended(run))),
            answers: answered_calls(index, session, &outline.subtasks)?,
            open_call: open_call(index, session)?,
            tasks: planned.chain(unfinished.map(|item| item.text.clone())).collect(),
        }))
    }

    fn shell(&self) -> Shell {
        match self.env.text("SHELL").map(|path| last_segment(path).trim_end_matches(".exe")) {
            Some("fish") => Shell::Fish,
            Some("pwsh" | "powershell") => Shell::PowerShell,
            None => Shell::usual_on(self.env.platform),
            _ => Shell::Posix,
        }
    }

    /// The command that starts an agent in a hand-off's folder, with a brief as its first prompt. Nothing is run.
    pub fn start_command(
        &self,
        folder: Option<String>,
        agent: Agent,
        shell: Option<Shell>,
        brief: String,
    ) -> Result<String> {
        let (shell, sources) = (shell.unwrap_or(self.shell()), self.env.sources);
        let words = sources.start_words(&agent).ok_or_else(|| {
            let message = format!(
                "{} has no command that starts it with a prompt. Paste the brief into it.",
                sources.label(&agent)
            );
            Error::new(ErrorCode::InvalidArgument, message)
        })?;
        let brief = without_controls(brief.trim());
        // Otherwise the agent would take it for a flag, or a single word for one of its commands.
        let is_plain = !brief.starts_with('-') && brief.contains(' ');
        let start = format!("{words} {}", shell.quoted(&if is_plain { brief } else { format!(" {brief}") }));
        Ok(shell.in_folder(folder.map(|it| shell.quoted(&without_controls(&it))), start))
    }
}

/// Takes a recent session's state, and whether its process was seen.
fn liveness(standing: Option<(State, Option<bool>)>) -> &'static str {
    match standing {
        Some((_, Some(false))) => "The old agent is no longer running.",
        Some((State::Unknown, _)) => "The old agent's machine is out of reach, so it may still be at work.",
        Some((State::NeedsYou, _)) => {
            "The old agent is still running, and waits for an answer. If it gets one, it may change the same files."
        }
        Some((State::Working | State::Stalled, _)) => {
            "The old agent is still at work, and may change the same files."
        }
        Some((_, Some(true))) => "The old agent is still running, but has ended its turn.",
        _ => "The old agent is not at work, and was not seen running.",
    }
}

fn answered_calls(
    index: &Index,
    session: &SessionSummary,
    subtasks: &[SubtaskEntry],
) -> Result<Vec<ToolCall>> {
    let is_undone =
        |at: u32| subtasks.iter().any(|it| it.subtask_index == at && it.outcome == Outcome::Undone);
    let answered = |(_, row): (u32, BlockRow)| match row.block {
        Block::Tool { call } if call.answer.is_some() && !is_undone(row.subtask_index) => Some(call),
        _ => None,
    };
    Ok(index.store.calls_with_answers(&session.id)?.into_iter().filter_map(answered).collect())
}

/// The last message's call that has no result.
fn open_call(index: &Index, session: &SessionSummary) -> Result<Option<String>> {
    let total = index.store.messages(&session.id, &MessageQuery::default(), 0)?.total_count;
    let query = MessageQuery { offset: Some(total.saturating_sub(1)), ..MessageQuery::default() };
    let last = index.store.messages(&session.id, &query, 1)?.messages;
    let is_open = |call: &&ToolCall| call.result.is_none() && (call.speech.is_none() || call.verb.is_some());
    let described = |call: &ToolCall| {
        format!("{}: {}", call.name, call.command().or(call.speech.clone()).unwrap_or(call.summary.clone()))
    };
    Ok(last.iter().flat_map(Message::tool_calls).find(is_open).map(described))
}
