//! Takes the person to an agent.

use super::{Yardlight, far_calls::Call, ids::unknown_session};
use crate::{
    ErrorCode, Result,
    index::Located,
    machines::on_its_machine,
    model::*,
    terminal,
    text::{one_line, without_controls},
};

impl Yardlight {
    /// With no id, goes to whoever has waited longest. An agent that cannot be reached is no error.
    pub fn go(&self, id: Option<String>) -> Result<Arrival> {
        let id = match id {
            None => self.longest_wait()?.map(|it| it.id),
            given => given,
        };
        let Some(id) = id else {
            return Ok(Arrival::nowhere("Nobody needs you."));
        };
        let (index, standing) = (self.index()?, self.standing(&id)?);
        let (id, machine) = match &standing {
            Ok(Standing { session, .. }) => (&session.id, &session.machine),
            Err(summary) => (&summary.id, &summary.machine),
        };
        if let Some(machine) = machine {
            return self.go_far(machine, without_machine(id));
        }
        let way_back = match &standing {
            Ok(standing) => standing.session.way_back.clone(),
            Err(summary) => index.way_back_to(&summary.id)?,
        };
        let with_command =
            |message| Arrival { command: way_back.resume_command.clone(), ..Arrival::nowhere(message) };
        Ok(match (&standing, &way_back.editor) {
            _ if self.is_demo() => {
                Arrival::nowhere("The demo's agents are invented, so they have no terminal.")
            }
            (_, Some(link)) => terminal::open_editor(link, &self.env),
            (Ok(standing), None) => match index.locate(standing)? {
                Located::In(pid) => terminal::go(pid, standing.session.project.as_deref(), &self.env)
                    .unwrap_or_else(|| with_command("It runs with no terminal.")),
                // To resume a session that runs in a terminal would start a second copy of it.
                Located::Unclear => {
                    Arrival::nowhere("It cannot be told from another session of its agent in that folder.")
                }
                Located::Elsewhere => Arrival::nowhere(
                    "It runs in a container or on another system, whose terminals cannot be seen from here.",
                ),
                Located::Ended => with_command("It has ended."),
                Located::NotFound => with_command("No terminal was found that runs it."),
            },
            (Err(_), None) => with_command("No terminal was found that runs it."),
        })
    }

    /// The far side selects the pane. The terminal that shows it here is not known, so nothing is raised.
    fn go_far(&self, machine: &str, id: &str) -> Result<Arrival> {
        let there: Arrival = match self.ask(machine, Call::Go { id: id.into() }) {
            Err(error) if matches!(error.code, ErrorCode::Unreachable | ErrorCode::NotFound) => {
                return Ok(Arrival::nowhere(error.message));
            }
            answer => answer?,
        };
        let link = self.machine(machine)?.shown.command;
        let command = there.command.as_deref().and_then(|command| on_its_machine(&link, command));
        let by_hand = there
            .command
            .filter(|_| command.is_none())
            .map(|it| format!(" To get back to it, run this over there: {it}"));
        let message = one_line(
            &without_controls(&format!("On {machine}: {}{}", there.message, by_hand.unwrap_or_default())),
            1000,
        );
        Ok(Arrival { reached: there.reached, message, command, is_in_front: false })
    }

    /// Of the sessions that need the person and are not muted.
    pub fn longest_wait(&self) -> Result<Option<SessionState>> {
        let mut sessions = self.index()?.standings()?.into_iter().map(|it| it.session);
        Ok(sessions.find(|it| it.state == State::NeedsYou && !it.muted))
    }

    /// Of a session on Now, or else the summary of an older one. A subagent stands for its session.
    pub(super) fn standing(&self, id: &str) -> Result<Result<Standing, SessionSummary>> {
        let index = self.index()?;
        let mut standings = index.standings()?;
        // A session that saves no transcript is only here.
        let unstored: Vec<_> = standings
            .iter()
            .map(|it| &it.session.id)
            .filter(|it| it.starts_with(id) || without_machine(it).starts_with(id))
            .collect();
        let id = match (self.stored_session_id(id)?, &unstored[..]) {
            (None, [only]) if !id.is_empty() => (*only).clone(),
            _ => self.session_id(id)?,
        };
        let is_it = |Standing { session, .. }: &Standing| {
            session.id == id || session.helpers.iter().any(|it| it.id == id)
        };
        match standings.iter().position(is_it) {
            Some(at) => Ok(Ok(standings.swap_remove(at))),
            None => index.store.summary(&id)?.map(Err).ok_or_else(|| unknown_session(&id)),
        }
    }

    /// The keys that go to the longest wait from any program. Empty if there are none.
    pub fn shortcut(&self) -> Result<String> {
        Ok(self.index()?.store.shortcut()?.unwrap_or_else(|| "Ctrl+Alt+Y".into()))
    }

    pub fn keep_shortcut(&self, keys: &str) -> Result<()> {
        self.index()?.store.set_shortcut(keys)
    }
}
