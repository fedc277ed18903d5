//! What is known of a session, and what is made of that.

use crate::model::*;

#[derive(Debug, Default)]
pub struct Evidence {
    pub lead: Actor,
    /// Its subagents, whose work and requests are its own.
    pub helpers: Vec<Actor>,
    pub process: Process,
    /// For a child session, its parent's last sign of life.
    pub parent_at: Option<Timestamp>,
    /// The latest sign of life among its child sessions.
    pub child_at: Option<Timestamp>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Verdict {
    pub state: State,
    pub reason: Reason,
    pub since: Timestamp,
    pub request: Option<OpenRequest>,
    /// The subagent whose request that is.
    pub asker: Option<String>,
}

impl Verdict {
    pub fn new(state: State, reason: Reason, since: Timestamp) -> Self {
        Self { state, reason, since, request: None, asker: None }
    }
}

impl Evidence {
    pub fn report(&self) -> Option<&Report> {
        match &self.process {
            Process::Alive(report) | Process::Unseen(report) => Some(report),
            _ => None,
        }
    }

    pub fn is_alive(&self) -> bool {
        matches!(self.process, Process::Alive(_))
    }
}
