//! Gathers the evidence on each recent session, and has it judged.

mod describing;
mod far;
mod locating;
mod roster;

use std::{
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet, HashMap},
    mem,
};

pub use self::locating::Located;
use self::roster::Roster;
use super::Index;
use crate::{
    Result,
    hash::hash_of,
    hooks::asks::{Ask, Asks},
    model::*,
    status::{self, Evidence, Verdict},
    store::{Dismissal, Recent},
    taskmaster::drafting::is_drafting_folder,
    text::last_segment,
};

/// Whether a child is a subagent of its parent, and no session in its own right.
fn is_helper(child: &Recent, recent: &BTreeMap<String, Recent>) -> bool {
    let says_so = child.activity.as_ref().is_some_and(|activity| activity.is_subagent);
    let is_its =
        |parent: &String| is_subagent_of(&child.id, parent) || (says_so && recent.contains_key(parent));
    child.parent_id.as_ref().is_some_and(is_its)
}

/// By which a dismissal knows the request that it was for.
pub fn request_hash(request: &OpenRequest) -> i64 {
    hash_of(&(&request.tool, &request.speech, &request.input)).cast_signed()
}

fn helper_states(evidence: &Evidence, session: &Verdict, now: Timestamp) -> Vec<HelperState> {
    let state = |helper: &Actor| {
        let Verdict { state, reason, .. } = status::judge_helper(helper, evidence, session, now)?;
        let name = helper.activity.as_ref().and_then(|activity| activity.name.clone());
        Some(HelperState { id: helper.id.clone(), name, state, reason: reason.to_string() })
    };
    evidence.helpers.iter().filter_map(state).collect()
}

impl Index {
    /// The last day's sessions and the running ones, the most pressing first.
    pub fn standings(&self) -> Result<Vec<Standing>> {
        let now = (self.env.clock)();
        let (mut roster, mut signals) = (self.roster()?, self.store.signals(now)?);
        // A hook can come before its session has been read.
        for Signal { session_id, agent, project, .. } in &mut signals {
            *session_id = self.store.session_meant(session_id, agent, project.as_deref())?;
        }
        let recent = self.recent(&roster, &signals, now)?;
        let signals: BTreeMap<_, _> = signals.into_iter().map(|it| (it.session_id, it.activity)).collect();
        let mut children: HashMap<_, Vec<_>> = HashMap::new();
        for child in recent.values() {
            children.entry(child.parent_id.as_ref()).or_default().push(child);
        }
        let dismissals = self.store.dismissals(&recent.keys().map(String::as_str).collect::<Vec<_>>())?;
        let actor = |id: &String| Actor {
            id: id.clone(),
            activity: recent.get(id).and_then(|session| session.activity.clone()),
            signal: signals.get(id).cloned(),
        };

        let mut asks = Asks::of(&self.env.data_dir()?).open(self.env.sources);
        for Ask { agent, asked, .. } in &mut asks {
            let folder = asked.call.request.folder.as_deref();
            asked.session_id = self.store.session_meant(&asked.session_id, agent, folder)?;
        }
        let (projects, mut standings) = (self.store.projects()?, Vec::new());
        for (id, session) in recent.iter().filter(|(_, it)| !is_helper(it, &recent)) {
            let children_of = |id| children.get(&Some(id)).into_iter().flatten().copied();
            let (mut own, others): (Vec<&Recent>, Vec<_>) =
                children_of(id).partition(|child| is_helper(child, &recent));
            // Subagents start subagents of their own.
            let mut next = 0;
            while let Some(&helper) = own.get(next) {
                own.extend(children_of(&helper.id).filter(|child| is_helper(child, &recent)));
                next += 1;
            }
            let hooked = signals
                .range(subagent_id(id, "")..)
                .map(|(helper, _)| helper)
                .take_while(|helper| is_subagent_of(helper, id));
            let helpers: BTreeSet<_> = own.iter().map(|child| &child.id).chain(hooked).collect();
            let last_sign = |session: &Recent| session.activity.as_ref().map(|activity| activity.at);
            let (mut lead, mut helpers) = (actor(id), helpers.into_iter().map(actor).collect::<Vec<_>>());
            let evidence = Evidence {
                process: self.process_of(
                    session,
                    [&mut lead].into_iter().chain(&mut helpers).collect(),
                    &mut roster,
                ),
                lead,
                helpers,
                child_at: others.into_iter().filter_map(last_sign).max(),
                parent_at: session.parent_id.as_ref().and_then(|id| last_sign(recent.get(id)?)),
            };
            let Some(mut verdict) = status::judge(&evidence, now) else { continue };
            // Its files say that it runs, but it was killed long ago.
            let is_old = |at: Timestamp| now.millis() - at.millis() > DAY_MILLIS;
            if verdict.state == State::Idle
                && evidence.lead.activity.as_ref().is_some_and(|it| it.is_reported && is_old(it.at))
            {
                continue;
            }
            let is_asking = verdict.state == State::NeedsYou && verdict.asker.is_none();
            let ask = asks.iter().rfind(|ask| is_asking && ask.asked.session_id == *id);
            let answerable = ask.map(|ask| self.put_request(ask, &mut verdict)).transpose()?;
            if verdict.state == State::NeedsYou && verdict.request.is_none() {
                self.name_request(session, &mut verdict, &mut roster.problems)?;
            }
            let helpers = helper_states(&evidence, &verdict, now);
            let dismissed = dismissals
                .get(id)
                .filter(|it| self.holds(id, it, verdict.state, verdict.since, verdict.request.as_ref()))
                .and_then(|it| it.state);
            if dismissed.is_some() {
                verdict =
                    Verdict::new(State::Idle, Reason::plain("has been seen or dismissed"), verdict.since);
            }
            let mut trail = Trail::default();
            let activities =
                [&evidence.lead].into_iter().chain(&evidence.helpers).flat_map(|actor| &actor.activity);
            for (path, at) in activities.flat_map(|activity| &activity.trail.edits) {
                trail.note_edit(path.clone(), *at);
            }
            let way_back = self.way_back(session, &evidence.process, &roster)?;
            standings.push(Standing {
                session: SessionState {
                    answerable,
                    ..self.describe(session, verdict, helpers, way_back, &projects)?
                },
                prompted_at: evidence.lead.activity.as_ref().map(|it| it.turn_start.unwrap_or(it.at)),
                trail,
                dismissed,
                is_running: match evidence.process {
                    Process::Dead => Some(false),
                    Process::Alive(_) => Some(true),
                    _ => None,
                },
            });
        }
        if mem::replace(&mut self.state.lock().live_problems, roster.problems.clone()) != roster.problems {
            self.announce_status();
        }
        self.add_far_standings(&mut standings, &projects)?;
        // Whoever has waited longest comes first, and of what has ended, the latest.
        standings.sort_by_key(|Standing { session, .. }| {
            (session.state, session.state.is_live().then_some(session.since), Reverse(session.since))
        });
        Ok(standings)
    }

    /// By id, of sessions and their subagents. Any other is idle.
    pub fn states(&self) -> Result<HashMap<String, State>> {
        let with_helpers = |Standing { session, .. }| {
            session.helpers.into_iter().map(|it| (it.id, it.state)).chain([(session.id, session.state)])
        };
        let unknown = self.unknown_sessions()?.into_iter().map(|id| (id, State::Unknown));
        Ok(self.standings()?.into_iter().flat_map(with_helpers).chain(unknown).collect())
    }

    /// By id. They include those that are known only from a process or a hook.
    fn recent(
        &self,
        roster: &Roster,
        signals: &[Signal],
        now: Timestamp,
    ) -> Result<BTreeMap<String, Recent>> {
        let running = roster.sessions.values().filter(|listed| match &listed.process {
            Process::Unseen(report) => now.millis() - report.at.millis() < DAY_MILLIS,
            process => *process != Process::Dead,
        });
        let running = running.map(|it| {
            (
                it.registration.session_id.as_str(),
                &it.registration.project,
                it.registration.name.as_ref(),
                &it.agent,
            )
        });
        let hooked = signals
            .iter()
            .map(|it| (lead_of(&it.session_id).unwrap_or(&it.session_id), &it.project, None, &it.agent));
        let others: Vec<_> = running
            .chain(hooked)
            .filter(|(_, project, ..)| !project.as_deref().is_some_and(is_drafting_folder))
            .collect();
        let named: Vec<_> = others.iter().map(|(id, ..)| *id).collect();
        let mut recent: BTreeMap<_, _> =
            self.store.recent_sessions(&named, now)?.into_iter().map(|it| (it.id.clone(), it)).collect();
        for (id, project, name, agent) in others {
            if !recent.contains_key(id) && !self.store.is_forgotten(id)? {
                let title = name
                    .cloned()
                    .or(project.as_deref().map(|path| format!("A session in {}", last_segment(path))));
                let title = title.unwrap_or_else(|| format!("Session {id}"));
                let (agent, project) = (agent.clone(), project.clone());
                recent
                    .insert(id.into(), Recent { id: id.into(), title, agent, project, ..Recent::default() });
            }
        }
        Ok(recent)
    }

    /// A dismissal ends for good with the state that it was for.
    pub(super) fn holds(
        &self,
        id: &str,
        dismissal: &Dismissal,
        state: State,
        since: Timestamp,
        request: Option<&OpenRequest>,
    ) -> bool {
        let is_other_request =
            dismissal.request.zip(request).is_some_and(|(hash, open)| hash != request_hash(open));
        let holds =
            dismissal.state == Some(state) && since.millis() <= dismissal.until_millis && !is_other_request;
        if !holds && let Err(error) = self.store.end_dismissal(id, dismissal) {
            tracing::warn!("{error}");
        }
        holds
    }

    /// Tells the listeners of a state that changed with the clock or a process, and so with no write.
    pub fn announce_states(&self) -> Result<()> {
        let states: Vec<_> = self.standings()?.into_iter().map(|it| it.session).collect();
        if mem::replace(&mut self.state.lock().states, states.clone()) != states {
            self.announce_status();
        }
        Ok(())
    }
}
