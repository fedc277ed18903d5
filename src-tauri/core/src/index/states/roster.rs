//! Finds out which sessions have a process, and what it reports.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
};

use crate::{
    Env, Result,
    index::{Home, Index},
    model::*,
    process::{Presence, is_own_space},
    sources::{Observed, ProcessLookup, Source},
    store::Recent,
};

/// The sessions that their agents list as running.
#[derive(Default)]
pub(super) struct Roster {
    /// The homes that keep such a list.
    homes: Vec<PathBuf>,
    pub sessions: HashMap<String, Listed>,
    pub problems: Vec<Problem>,
}

pub(super) struct Listed {
    pub registration: Registration,
    pub process: Process,
    pub agent: Agent,
}

impl Index {
    /// The folders in which agents list their running sessions.
    pub fn roster_folders(&self) -> Result<Vec<PathBuf>> {
        let folders = self.homes()?.into_iter().filter_map(|home| home.source.running_folder(&home.path));
        Ok(folders.filter_map(|folder| dunce::canonicalize(folder).ok()).collect())
    }

    pub(super) fn roster(&self) -> Result<Roster> {
        let mut roster = Roster::default();
        for Home { source, path } in self.homes()? {
            let listed = source.running(&path, &mut roster.problems);
            let Some((mut listed, agent)) = listed.zip(source.agents().first()) else { continue };
            roster.homes.extend(dunce::canonicalize(path));
            listed.sort_by_key(|it| it.report.at);
            for mut registration in listed {
                let Registration { session_id, project, .. } = &mut registration;
                *session_id = self.store.session_meant(session_id, &agent.id, project.as_deref())?;
                let process = self.registered_process(&registration, &mut roster.problems);
                // A session that was resumed after a crash is listed twice.
                if process != Process::Dead || !roster.sessions.contains_key(&registration.session_id) {
                    roster.sessions.insert(
                        registration.session_id.clone(),
                        Listed { registration, process, agent: agent.id.clone() },
                    );
                }
            }
        }
        Ok(roster)
    }

    pub(super) fn registered_process(
        &self,
        registration: &Registration,
        problems: &mut Vec<Problem>,
    ) -> Process {
        let Registration { pid, proc_start, pid_space, report, .. } = registration;
        if !is_own_space(self.env.platform, pid_space) {
            return Process::Unseen(report.clone());
        }
        match (self.env.presence)(self.env.platform, *pid, proc_start.as_deref(), report.at) {
            Presence::Running | Presence::Doubtful => Process::Alive(report.clone()),
            Presence::Gone => Process::Dead,
            Presence::Unreadable(problem) => {
                problems.push(problem);
                Process::Unseen(report.clone())
            }
        }
    }

    pub(super) fn source_of(&self, session: &Recent) -> Option<&'static dyn Source> {
        self.env.sources.of(session.source.as_ref().unwrap_or(&session.agent))
    }

    /// `actors` is the session and its subagents, which its source may bring up to date.
    pub(super) fn process_of(
        &self,
        session: &Recent,
        actors: Vec<&mut Actor>,
        roster: &mut Roster,
    ) -> Process {
        if let Some(listed) = roster.sessions.get(&session.id) {
            return listed.process.clone();
        }
        if let Some(Activity { pid: Some(pid), at, is_reported, .. }) = session.activity {
            match (self.env.presence)(self.env.platform, pid, None, at) {
                Presence::Gone => return Process::Dead,
                // An editor's process outlives the sessions that it ran, so it counts only while it reports on this one.
                Presence::Running if is_reported => {
                    return Process::Alive(Report { status: None, at, started_at: None });
                }
                Presence::Unreadable(problem) => roster.problems.push(problem),
                Presence::Running | Presence::Doubtful => {}
            }
        }
        let Some((source, place)) = self.source_of(session).zip(session.path.as_deref().map(Path::new))
        else {
            return Process::Unknown;
        };
        if source.home_of(place).is_some_and(|home| roster.homes.contains(&home)) {
            return Process::Unlisted;
        }
        let (agent, project, problems) = (&session.agent, session.project.as_deref(), &mut roster.problems);
        source.observe(&mut Observed { agent, place, project, actors, problems }, &self.machine())
    }

    pub(super) fn machine(&self) -> ProcessLookup<'_> {
        let Env { account, presence, running, .. } = &self.env;
        ProcessLookup { account, now: (self.env.clock)(), presence: *presence, running: *running }
    }
}
