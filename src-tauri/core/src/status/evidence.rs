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

/// A session, or one of its subagents.
#[derive(Debug, Clone, Default)]
pub struct Actor {
    pub id: String,
    /// What its files show.
    pub activity: Option<Activity>,
    /// Its latest hook event.
    pub signal: Option<Activity>,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub enum Process {
    #[default]
    Unknown,
    /// Running sessions are listed, and this is not among them.
    Unlisted,
    Dead,
    Alive(Report),
    /// It is listed, but its process cannot be looked for, as in a container.
    Unseen(Report),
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

impl Actor {
    /// One account from its files and its hooks. When they disagree, the most recent one wins.
    pub fn merged(&self) -> Option<Activity> {
        let signal = self.signal.as_ref().filter(|signal| signal.sign != Sign::Exited);
        let mut activity = self.activity.as_ref().or(signal)?.clone();
        if let Some(signal) = signal.filter(|signal| signal.at >= activity.at) {
            activity.sign = match (&signal.sign, activity.sign) {
                (Sign::Done(_), Sign::Done(words) | Sign::MayBeDone(words)) => Sign::Done(words),
                (Sign::WaitsForPermission, asks @ Sign::Asks(_)) => asks,
                (sign, _) => sign.clone(),
            };
            activity.at = signal.at;
        }
        Some(activity)
    }
}
