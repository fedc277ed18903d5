//! Finds the way back to a session, the process that runs it, and any agent that this process runs under.

use std::path::Path;

use super::roster::Roster;
use crate::{
    Platform, Result,
    index::{Home, Index},
    model::*,
    process::Presence,
    programs::Running,
    sources::Resumable,
    status,
    store::Recent,
};

pub enum Located {
    In(u32),
    /// Several processes or sessions fit.
    Unclear,
    /// Its process is in another pid space.
    Elsewhere,
    Ended,
    NotFound,
}

impl Index {
    pub(super) fn way_back(&self, session: &Recent, process: &Process, roster: &Roster) -> Result<WayBack> {
        let Recent { id, agent, project, path, activity, .. } = session;
        let registration =
            roster.sessions.get(id).filter(|it| it.process != Process::Dead).map(|it| &it.registration);
        let resumable = Resumable {
            agent,
            id,
            place: path.as_ref().map(AsRef::as_ref),
            has_process: activity.as_ref().is_some_and(|activity| activity.pid.is_some()),
            is_background: registration.is_some_and(|it| it.is_background),
        };
        let resume = self.source_of(session).and_then(|source| source.resume(&resumable, &self.env));
        // One that began in an editor may have been resumed in a terminal, where it has dialogs of its own.
        let is_in_terminal = registration.is_some_and(|it| it.has_dialogs);
        let editor =
            activity.as_ref().and_then(|activity| activity.editor.as_deref()).filter(|_| !is_in_terminal);
        let is_guess =
            editor.is_some() && self.env.sources.info(agent).is_some_and(|info| info.guesses_editor);
        let chosen = if is_guess { self.store.editor()? } else { None };
        let is_running = match process {
            Process::Alive(_) => Some(true),
            Process::Dead | Process::Unlisted => Some(false),
            Process::Unseen(_) | Process::Unknown => None,
        };
        Ok(WayBack {
            is_running,
            ..status::way_back(
                id,
                project.as_deref(),
                chosen.as_deref().or(editor),
                resume,
                self.env.platform,
            )
        })
    }

    /// For a session that is not on Now.
    pub fn way_back_to(&self, id: &str) -> Result<WayBack> {
        self.stored(id)?
            .map_or(Ok(WayBack::default()), |it| self.way_back(&it, &Process::Unknown, &Roster::default()))
    }

    fn stored(&self, id: &str) -> Result<Option<Recent>> {
        Ok(self.store.recent_sessions(&[id], (self.env.clock)())?.into_iter().find(|it| it.id == id))
    }

    /// The running process that a session's own files name.
    fn named_process(&self, session: &Recent) -> Option<u32> {
        let is_running = |(pid, at): &(u32, _)| {
            (self.env.presence)(self.env.platform, *pid, None, *at) == Presence::Running
        };
        let own = session.activity.as_ref().and_then(|it| Some((it.pid?, it.at))).filter(is_running);
        own.map(|(pid, _)| pid)
            .or_else(|| self.source_of(session)?.process_at(session.path.as_ref()?.as_ref(), &self.machine()))
    }

    pub fn locate(&self, standing: &Standing) -> Result<Located> {
        let id = &standing.session.id;
        Ok(match self.roster()?.sessions.remove(id).map(|it| (it.process, it.registration.pid)) {
            _ if standing.session.way_back.is_running == Some(false) => Located::Ended,
            Some((Process::Alive(_), pid)) => Located::In(pid),
            Some((Process::Unseen(_), _)) => Located::Elsewhere,
            _ => match self.stored(id)?.and_then(|session| self.named_process(&session)) {
                Some(pid) => Located::In(pid),
                None => self.locate_by_folder(standing)?,
            },
        })
    }

    fn locate_by_folder(&self, standing: &Standing) -> Result<Located> {
        let (session, env) = (&standing.session, &self.env);
        let program = self.stored(&session.id)?.and_then(|it| self.source_of(&it)?.program(&it.agent));
        let mut processes = program.and_then(|program| (env.running)(&program)).unwrap_or_default();
        let fits = |process: &Running| {
            let is_old_enough = standing.prompted_at.is_some_and(|at| process.had_started_by(at));
            // A service has no terminal. On Windows no process names one.
            let has_terminal = || {
                env.platform == Platform::Windows
                    || (env.lineage)(process.pid).first().is_some_and(|it| it.tty.is_some())
            };
            let folder = session.project.as_deref().map(Path::new);
            is_old_enough
                && folder.and_then(|folder| process.works_in(folder)) == Some(true)
                && has_terminal()
        };
        processes.retain(fits);
        // A launcher and the program that it has started are one.
        let started: Vec<_> = processes.iter().flat_map(|it| &it.descendants).map(|it| it.pid).collect();
        processes.retain(|process| !started.contains(&process.pid));
        let process = match &processes[..] {
            [] => return Ok(Located::NotFound),
            [only] => only,
            _ => return Ok(Located::Unclear),
        };
        // The process may be that of another session in the folder, unless this one took over from it and still runs.
        let is_rival = |other: &Standing| {
            let is_earlier = other.prompted_at < standing.prompted_at && !other.session.state.is_live();
            other.session.id != session.id
                && (&other.session.agent, &other.session.project) == (&session.agent, &session.project)
                && other.prompted_at.is_some_and(|at| process.had_started_by(at))
                && !(is_earlier && session.way_back.is_running == Some(true))
        };
        Ok(if self.standings()?.iter().any(is_rival) { Located::Unclear } else { Located::In(process.pid) })
    }

    /// The agent that has started this process, however many others lie between.
    pub fn agent_above(&self) -> Result<Option<Agent>> {
        let env = &self.env;
        let parents: Vec<_> = (env.lineage)(std::process::id()).iter().skip(1).map(|it| it.pid).collect();
        let recent = self.store.recent_sessions(&[], (env.clock)())?;
        let mut known: Vec<_> =
            recent.iter().filter_map(|it| Some((self.named_process(it)?, it.agent.clone()))).collect();
        for Home { source, path } in self.homes()? {
            let mut listed = source.running(&path, &mut Vec::new()).unwrap_or_default();
            listed.retain(|it| matches!(self.registered_process(it, &mut Vec::new()), Process::Alive(_)));
            known.extend(listed.iter().filter_map(|it| Some((it.pid, source.agents().first()?.id.clone()))));
        }
        for source in env.sources.iter() {
            for AgentInfo { id, .. } in source.agents() {
                // A command that has left its parents still has the agent's mark.
                if source.command_mark(id).is_some_and(|name| env.text(name).is_some()) {
                    return Ok(Some(id.clone()));
                }
                let running =
                    source.program(id).and_then(|program| (env.running)(&program)).unwrap_or_default();
                known.extend(running.iter().map(|process| (process.pid, id.clone())));
            }
        }
        Ok(known.into_iter().find(|(pid, _)| parents.contains(pid)).map(|(_, agent)| agent))
    }
}
