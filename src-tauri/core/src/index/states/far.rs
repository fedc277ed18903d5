//! Adds the states that other machines have judged to this one's.

use super::Index;
use crate::{
    Result,
    machines::{FromFar, on_its_machine},
    mask::Masker,
    model::*,
    store::{FarStanding, Projects, StoredMachine},
};

impl Standing {
    /// The far side has masked it already, unless that is turned off there.
    pub fn masked(self, masker: Masker) -> Self {
        let mut masked = masker.value(self.clone());
        let shown = |it: &Self| (it.session.request.clone(), it.session.answerable.clone());
        if shown(&masked) != shown(&self)
            && let Some(answerable) = &mut masked.session.answerable
        {
            answerable.obstacle = Some("A part of it looks like a credential and is masked, so it can be allowed only in its terminal.".into());
        }
        masked
    }

    /// With this machine's names and clock. `twin_id` is that of the session which stands for it here.
    pub fn arrived(self, machine: &StoredMachine, twin_id: Option<&str>, now: Timestamp) -> Self {
        let (name, here) = (machine.shown.name.as_str(), |at: Timestamp| at.later(machine.lag_millis));
        let mut session = match twin_id.map(split_machine) {
            None => self.session.named_for(name),
            Some(Some((holder, _))) => self.session.named_for(holder),
            // Only a session that this machine has read itself may name a folder of this machine's.
            Some(None) => SessionState {
                project: None,
                repository: None,
                task: None,
                place: Some(Place::session(&self.session.id, None)),
                ..self.session
            },
        };
        session.helpers.retain(|it| machine_of(&it.id).is_some() || it.id.starts_with(&session.id));
        (session.machine, session.since) = (Some(name.into()), here(session.since));
        // No link of its making is opened here, and no command of its making is offered for a shell here.
        session.way_back.editor = None;
        session.way_back.resume_command =
            session.way_back.resume_command.and_then(|it| on_its_machine(&machine.shown.command, &it));
        let mut trail = self.trail;
        trail.edits.iter_mut().for_each(|(_, at)| *at = here(*at).min(now));
        Self { session, trail, ..self }
    }

    /// `None` for one that had ended, and had been seen.
    fn unknown(self, machine: &Machine, now: Timestamp) -> Option<Self> {
        let was = self.session.state;
        let reason = Reason::plain(match machine.cause {
            Some(_) => "is out of reach",
            None => "has not been heard from yet",
        });
        let session = SessionState {
            state: State::Unknown,
            reason: reason.to_string(),
            reason_parts: reason,
            since: machine.away_since.or(machine.last_heard).unwrap_or(now),
            request: None,
            answerable: None,
            resumes_at: None,
            context: None,
            helpers: Vec::new(),
            task: self.session.task.map(|link| TaskLink { state: State::Unknown, ..link }),
            way_back: WayBack::default(),
            ..self.session
        };
        (was != State::Idle || self.is_running == Some(true)).then_some(Self {
            session,
            is_running: None,
            dismissed: None,
            ..self
        })
    }
}

impl Index {
    pub(super) fn add_far_standings(&self, standings: &mut Vec<Standing>, projects: &Projects) -> Result<()> {
        let (machines, now) = (self.machines()?, (self.env.clock)());
        if machines.is_empty() {
            return Ok(());
        }
        let own_count = standings.len();
        for FarStanding { machine, standing, twin_id } in self.store.far_standings()? {
            let Some(machine) = machines.iter().find(|it| it.shown.name == machine) else { continue };
            let mut far = standing.arrived(machine, twin_id.as_deref(), now);
            // Of the machines that read one file, the one that sees its process knows best.
            if let Some(id) = twin_id {
                let twin = standings.iter().position(|it| it.session.id == id);
                if !machine.shown.reachable
                    || far.is_running != Some(true)
                    || twin.is_some_and(|at| standings[at].is_running == Some(true))
                {
                    continue;
                }
                far.session.project = self.store.summary(&id)?.and_then(|it| it.project);
            }
            standings.extend(if machine.shown.reachable {
                Some(far)
            } else {
                far.unknown(&machine.shown, now)
            });
        }
        let ids: Vec<_> = standings[own_count..].iter().map(|it| it.session.id.clone()).collect();
        let (dismissals, titles) = {
            let ids: Vec<_> = ids.iter().map(String::as_str).collect();
            (self.store.dismissals(&ids)?, self.store.titles(&ids)?)
        };
        let mut seen = std::collections::HashSet::new();
        for Standing { session, dismissed, .. } in &mut standings[own_count..] {
            let folder = session.project.as_deref();
            session.repository = folder.and_then(|it| projects.repository_of(it)).map(String::from);
            session.muted = folder.is_some_and(|it| projects.is_muted(it));
            session.title = titles.get(&session.id).unwrap_or(&session.title).clone();
            // What the person has seen stays off Now while its machine is away.
            let Some(dismissal) = dismissals.get(&session.id) else { continue };
            if session.state == State::Unknown
                && matches!(dismissal.state, Some(State::Finished | State::Failed))
            {
                seen.insert(session.id.clone());
            }
            let is_still_seen = session.state == State::Unknown
                && dismissal.state == Some(State::Unknown)
                && session.since.millis() <= dismissal.until_millis;
            if is_still_seen
                || (session.state != State::Unknown
                    && self.holds(
                        &session.id,
                        dismissal,
                        session.state,
                        session.since,
                        session.request.as_ref(),
                    ))
            {
                let reason = Reason::plain("has been seen or dismissed");
                *dismissed = Some(session.state);
                (session.reason, session.reason_parts, session.request) = (reason.to_string(), reason, None);
                session.state = State::Idle;
            }
        }
        // Where two stand for one session, the one that sees its process stays.
        standings.sort_by_key(|it| it.is_running != Some(true));
        standings.retain(|it| seen.insert(it.session.id.clone()));
        Ok(())
    }

    /// All the sessions of the machines that are out of reach.
    pub(super) fn unknown_sessions(&self) -> Result<Vec<String>> {
        let mut away = self.machines()?.into_iter().filter(|it| !it.shown.reachable);
        away.try_fold(Vec::new(), |all, it| Ok([all, self.store.session_ids_on(&it.shown.name)?].concat()))
    }
}
