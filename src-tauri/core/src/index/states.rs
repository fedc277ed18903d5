//! Gathers the evidence on each recent session, and has it judged.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, HashMap},
    path::PathBuf,
};

use super::{Index, folders::Home};
use crate::{
    Result,
    model::*,
    sources::Resumable,
    status::{self, Evidence, Process, Verdict},
    store::Recent,
    taskmaster::drafting::is_drafting_folder,
    text::last_segment,
};

/// A session's state, with the edits of it and its subagents.
pub struct Standing {
    pub session: SessionState,
    pub trail: Trail,
    /// The state that it would show, had the person not seen or dismissed it.
    pub dismissed: Option<State>,
}

/// The sessions that their agents list as running.
#[derive(Default)]
struct Roster {
    /// The homes that keep such a list.
    homes: Vec<PathBuf>,
    /// Each with whether its process is alive, and its agent.
    sessions: HashMap<String, (Registration, bool, Agent)>,
}

fn is_subagent(session: &Recent) -> bool {
    session
        .parent_id
        .as_ref()
        .and_then(|parent| session.id.strip_prefix(parent))
        .is_some_and(|rest| rest.starts_with("__"))
}

impl Index {
    /// The last day's sessions and the running ones, the most pressing first.
    pub fn standings(&self) -> Result<Vec<Standing>> {
        let now = (self.env.clock)();
        let (roster, signals) = (self.roster()?, self.store.signals(now)?);
        let alive = roster.sessions.values().filter(|(_, is_alive, _)| *is_alive);
        let others: Vec<_> = (alive
            .map(|(it, _, agent)| (&it.session_id, &it.project, it.name.as_ref(), agent)))
        .chain(signals.iter().map(|signal| (&signal.session_id, &signal.project, None, &signal.agent)))
        .filter(|(_, project, ..)| !project.as_deref().is_some_and(is_drafting_folder))
        .collect();
        let named: Vec<_> = others.iter().map(|(id, ..)| id.as_str()).collect();
        let mut recent: BTreeMap<_, _> =
            self.store.recent_sessions(&named, now)?.into_iter().map(|it| (it.id.clone(), it)).collect();
        for (id, project, name, agent) in others {
            if !recent.contains_key(id) && !self.store.is_forgotten(id)? {
                let title = name
                    .cloned()
                    .or(project.as_deref().map(|path| format!("A session in {}", last_segment(path))));
                let title = title.unwrap_or_else(|| format!("Session {id}"));
                recent.insert(
                    id.clone(),
                    Recent {
                        id: id.clone(),
                        title,
                        agent: agent.clone(),
                        project: project.clone(),
                        ..Recent::default()
                    },
                );
            }
        }
        let mut children: HashMap<_, Vec<_>> = HashMap::new();
        for child in recent.values() {
            children
                .entry(child.parent_id.as_ref())
                .or_default()
                .extend(child.activity.as_ref().map(|activity| (is_subagent(child), activity)));
        }
        let dismissals = self.store.dismissals(&recent.keys().map(String::as_str).collect::<Vec<_>>())?;

        let mut standings = Vec::new();
        for session in recent.values().filter(|session| !is_subagent(session)) {
            let children = children.get(&Some(&session.id)).into_iter().flatten();
            let evidence = Evidence {
                activity: session.activity.clone(),
                signal: signals
                    .iter()
                    .find(|signal| signal.session_id == session.id)
                    .map(|signal| signal.activity.clone()),
                process: self.process_of(session, &roster),
                helpers: children
                    .clone()
                    .filter(|(is_own, _)| *is_own)
                    .map(|(_, activity)| (*activity).clone())
                    .collect(),
                child_at: children.filter(|(is_own, _)| !is_own).map(|(_, activity)| activity.at).max(),
                parent_at: session
                    .parent_id
                    .as_ref()
                    .and_then(|id| Some(recent.get(id)?.activity.as_ref()?.at)),
            };
            let Some(mut verdict) = status::judge(&evidence, now) else { continue };
            let dismissal =
                dismissals.get(&session.id).filter(|it| verdict.since.millis() <= it.until_millis);
            let dismissed = dismissal.and_then(|it| it.state).filter(|state| *state == verdict.state);
            if dismissed.is_some() {
                (verdict.state, verdict.reason) = (State::Idle, Reason::plain("has been seen or dismissed"));
            }
            let mut trail = Trail::default();
            for (path, at) in
                evidence.activity.iter().chain(&evidence.helpers).flat_map(|activity| &activity.trail.edits)
            {
                trail.note_edit(path.clone(), *at);
            }
            standings.push(Standing { session: self.describe(session, verdict)?, trail, dismissed });
        }
        // Whoever has waited longest comes first, and of what has ended, the latest.
        standings.sort_by_key(|Standing { session, .. }| {
            (session.state, session.state.is_live().then_some(session.since), Reverse(session.since))
        });
        Ok(standings)
    }

    /// The folders in which agents list their running sessions.
    pub fn roster_folders(&self) -> Result<Vec<PathBuf>> {
        let folders = self.homes()?.into_iter().filter_map(|home| home.source.running_folder(&home.path));
        Ok(folders.filter_map(|folder| dunce::canonicalize(folder).ok()).collect())
    }

    fn roster(&self) -> Result<Roster> {
        let mut roster = Roster::default();
        for Home { source, path } in self.homes()? {
            let Some((mut listed, agent)) = source.running(&path).zip(source.agents().first()) else {
                continue;
            };
            roster.homes.extend(dunce::canonicalize(path));
            listed.sort_by_key(|it| it.report.at);
            for it in listed {
                let is_alive =
                    (self.env.is_running)(self.env.platform, it.pid, it.proc_start.as_deref(), it.report.at);
                // A session that was resumed after a crash is listed twice.
                if is_alive || !roster.sessions.contains_key(&it.session_id) {
                    roster.sessions.insert(it.session_id.clone(), (it, is_alive, agent.id.clone()));
                }
            }
        }
        Ok(roster)
    }

    fn process_of(&self, session: &Recent, roster: &Roster) -> Process {
        let own = session.activity.as_ref().and_then(|activity| Some((activity.pid?, activity.at)));
        let home = session
            .path
            .as_ref()
            .and_then(|path| self.env.sources.of(&session.agent)?.home_of(path.as_ref()));
        match (roster.sessions.get(&session.id), own) {
            (Some((registration, true, _)), _) => Process::Alive(registration.report.clone()),
            (Some((_, false, _)), _) => Process::Dead,
            // An editor's process outlives the sessions that it ran, so its being alive says nothing.
            (None, Some((pid, at))) if !(self.env.is_running)(self.env.platform, pid, None, at) => {
                Process::Dead
            }
            _ if home.is_some_and(|home| roster.homes.contains(&home)) => Process::Unlisted,
            _ => Process::Unknown,
        }
    }

    fn describe(&self, session: &Recent, verdict: Verdict) -> Result<SessionState> {
        let Recent { id, project, path, activity, .. } = session;
        let progress = if verdict.state == State::Idle { None } else { self.store.progress_of(id)? };
        let board = progress.as_ref().map(|list| Place::Board { id: list.list_id.clone(), task: None });
        let has_process = activity.as_ref().is_some_and(|activity| activity.pid.is_some());
        let (sources, agent) = (self.env.sources, &session.agent);
        let resumable = Resumable { agent, id, place: path.as_ref().map(AsRef::as_ref), has_process };
        let resume = sources.of(agent).and_then(|source| source.resume(&resumable, &self.env));
        let editor = activity.as_ref().and_then(|activity| activity.editor.as_deref());
        let is_guess = editor.is_some() && sources.info(agent).is_some_and(|info| info.guesses_editor);
        let chosen = if is_guess { self.store.editor()? } else { None };
        Ok(SessionState {
            way_back: status::way_back(
                id,
                project.as_deref(),
                chosen.as_deref().or(editor),
                resume,
                self.env.platform,
            ),
            place: path.as_ref().map(|_| Place::Session { id: id.clone(), subtask: None }).or(board),
            id: id.clone(),
            title: session.title.clone(),
            project: project.clone(),
            branch: session.branch.clone(),
            agent: agent.clone(),
            agent_label: sources.label(agent).into(),
            state: verdict.state,
            reason: verdict.reason.to_string(),
            reason_parts: verdict.reason,
            since: verdict.since,
            progress,
        })
    }

    /// Tells the listeners of a state that changed with the clock or a process, and so with no write.
    pub fn announce_states(&self) -> Result<()> {
        let states: Vec<_> = self
            .standings()?
            .into_iter()
            .map(|it| (it.session.id, it.session.state, it.session.reason))
            .collect();
        if std::mem::replace(&mut self.state.lock().states, states.clone()) != states {
            self.announce_status();
        }
        Ok(())
    }
}
