//! Answers an agent's request for the person.

use std::{
    thread,
    time::{Duration, Instant},
};

use super::{Yardlight, far_calls::Call};
use crate::{
    Error, ErrorCode, Result,
    hooks::asks::{Ask, Asks},
    index::Index,
    model::*,
    text::one_line,
};

/// A second answer that names no request and comes this soon was meant for the first.
const REPEAT_MILLIS: i64 = 1000;
/// That first answer may also have been taken after this one set out.
const MINUTE_MILLIS: i64 = 60_000;
const CLOSING: Duration = Duration::from_secs(3);
const MAX_ANSWER_BYTES: usize = 64 * 1024;
/// A shorter start of a request's id could fit the next request too.
const LEAST_ID_CHARS: usize = 6;

fn conflict(message: &str) -> Error {
    Error::new(ErrorCode::Conflict, format!("{message} Nothing was answered."))
}

/// Whether the dialog that a session showed closes within a moment.
fn moves_on(index: &Index, before: &SessionState) -> Result<bool> {
    let deadline = Instant::now() + CLOSING;
    loop {
        let is_same = |Standing { session: now, dismissed, .. }: &Standing| {
            (&now.id, dismissed.unwrap_or(now.state), now.since)
                == (&before.id, State::NeedsYou, before.since)
                && (now.answerable.is_none() || now.answerable == before.answerable)
        };
        if !index.standings()?.iter().any(is_same) {
            return Ok(true);
        }
        if Instant::now() > deadline {
            return Ok(false);
        }
        thread::sleep(Duration::from_millis(50));
    }
}

fn give_to_hook(
    index: &Index,
    session: &SessionState,
    answerable: &Answerable,
    decision: &Decision,
) -> Result<()> {
    let data_dir = index.env.data_dir()?;
    let asks = Asks::of(&data_dir);
    let is_it = |ask: &Ask| ask.id == answerable.id && ask.asked.may_be_overruled;
    let may_be_overruled =
        !matches!(decision, Decision::Deny { .. }) && asks.open(index.env.sources).iter().any(is_it);
    if !asks.answer(&answerable.id, decision).map_err(|cause| Error::io("write to", &data_dir, &cause))? {
        return Err(conflict("The request was answered elsewhere first, or its hook has ended."));
    }
    if may_be_overruled && !moves_on(index, session)? {
        return Err(conflict(
            "Its dialog is still open. An `ask` rule in the agent's settings keeps it to the terminal.",
        ));
    }
    Ok(())
}

impl Yardlight {
    /// The session with the request that [`Self::answer`] would answer. It fails where that would.
    pub fn open_request(&self, id: &str) -> Result<(SessionState, Answerable)> {
        let index = self.index()?;
        self.refuse_agents(&index)?;
        let standing = self.standing(id)?;
        let (id, machine) = match &standing {
            Ok(Standing { session, .. }) => (&session.id, &session.machine),
            Err(summary) => (&summary.id, &summary.machine),
        };
        if let Some(machine) = machine {
            return self.open_far_request(machine, id);
        }
        let (session, agent, is_waiting) = match standing {
            Ok(standing) => {
                let is_waiting = standing.dismissed.unwrap_or(standing.session.state) == State::NeedsYou;
                let agent = standing.session.agent.clone();
                (Some(standing.session), agent, is_waiting)
            }
            Err(summary) => (None, summary.agent, false),
        };
        if let Some((answerable, session)) =
            session.as_ref().and_then(|it| it.answerable.clone()).zip(session)
        {
            return Ok((session, answerable));
        }
        let sources = index.env.sources;
        let is_on = || {
            self.agent_setups()
                .is_ok_and(|all| all.iter().any(|it| it.agent == agent && it.answers == Some(true)))
        };
        Err(conflict(&match sources.hooks_of(agent.id()).and_then(|hooks| hooks.answering()) {
            _ if !is_waiting => {
                "It is not waiting for an answer, and may have had one in its terminal.".into()
            }
            None => format!(
                "{} can be answered only in its own window, to which `yardlight go` leads.",
                sources.label(&agent)
            ),
            Some(_) if !is_on() => {
                "Answering is off. `yardlight hooks install --answers` turns it on for later requests.".into()
            }
            Some(_) => {
                "No hook waits for this request, so answer it in the terminal, to which `yardlight go` leads."
                    .into()
            }
        }))
    }

    /// `request` is the id of the one that the person was shown. With none, it is whichever is open.
    pub fn answer(&self, id: String, request: Option<String>, decision: Decision) -> Result<Answered> {
        let (index, now) = (self.index()?, self.time());
        let (session, answerable) = self.open_request(&id)?;
        let is_just_answered =
            |last: Answered| (-MINUTE_MILLIS..REPEAT_MILLIS).contains(&(now.millis() - last.at.millis()));
        match request {
            Some(id) if id.len() < LEAST_ID_CHARS || !answerable.id.starts_with(&id) => {
                return Err(conflict("That request is no longer the open one."));
            }
            None if index.store.answers(&session.id)?.pop().is_some_and(is_just_answered) => {
                return Err(conflict("It was answered a moment ago, and this is its next request."));
            }
            _ => {}
        }
        let decision = match decision {
            Decision::Deny { message } => {
                Decision::Deny { message: message.filter(|it| !it.trim().is_empty()) }
            }
            other => other,
        };
        answerable.check(&decision).map_err(|cause| Error::new(ErrorCode::InvalidArgument, cause))?;
        if serde_json::to_vec(&decision).is_ok_and(|json| json.len() > MAX_ANSWER_BYTES) {
            return Err(Error::new(
                ErrorCode::TooLarge,
                format!("An answer can have at most {} kB.", MAX_ANSWER_BYTES >> 10),
            ));
        }

        let subtask = index.store.summary(&session.id)?.map_or(0, |it| it.subtask_count.saturating_sub(1));
        match &session.machine {
            Some(machine) => {
                let (id, request) = (without_machine(&session.id).into(), answerable.id.clone());
                self.ask::<Answered>(machine, Call::Answer { id, request, decision: decision.clone() })
                    .map(drop)?;
            }
            None => give_to_hook(&index, &session, &answerable, &decision)?,
        }
        let questions: Vec<_> =
            answerable.questions.iter().map(|it| format!("“{}”", one_line(&it.text, 200))).collect();
        let asked =
            if questions.is_empty() { session.reason } else { format!("asks {}", questions.join(", ")) };
        let answered = Answered::new(self.time(), subtask, asked, decision, self.env.surface);
        // The agent has the answer. An error here would invite a second one.
        if let Err(error) = index.store.add_answer(&session.id, &answered).and_then(|()| index.announce()) {
            tracing::warn!("The answer was given, but is not in the session's history. {error}");
        }
        Ok(answered)
    }

    /// Asks the other machine for its open request, and passes on its error if there is none.
    fn open_far_request(&self, machine: &str, id: &str) -> Result<(SessionState, Answerable)> {
        let standing: Option<Standing> =
            self.ask(machine, Call::OpenRequest { id: without_machine(id).into() })?;
        let (masker, machine) = (self.index()?.store.masker()?, self.machine(machine)?);
        let session = standing.map(|it| SessionState {
            id: id.into(),
            ..it.masked(masker).arrived(&machine, None, self.time()).session
        });
        session
            .and_then(|it| it.answerable.clone().map(|answerable| (it, answerable)))
            .ok_or_else(|| conflict("Its request has just closed."))
    }

    fn refuse_agents(&self, index: &Index) -> Result<()> {
        let Some(agent) = index.agent_above()? else { return Ok(()) };
        let message = format!(
            "This Yardlight was started by {}, and an agent may not answer for you. Use a terminal or a window of your own.",
            index.env.sources.label(&agent)
        );
        Err(Error::new(ErrorCode::Forbidden, message))
    }
}
