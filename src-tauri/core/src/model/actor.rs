//! Who is at work in a session, and the process that runs it.

use super::{Activity, PendingCall, Reason, Report, Sign};

/// A session, or one of its subagents.
#[derive(Debug, Clone, Default)]
pub struct Actor {
    pub id: String,
    /// What its files show.
    pub activity: Option<Activity>,
    /// Its latest hook event.
    pub signal: Option<Activity>,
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

    /// It is known to wait for permission for one of these calls.
    pub fn wait_for(&mut self, mut calls: Vec<PendingCall>) {
        let Some(activity) = &mut self.activity else { return };
        if calls.iter().any(|call| !call.is_harmless) {
            calls.retain(|call| !call.is_harmless);
        }
        activity.sign = Sign::Asks(match &calls[..] {
            [] => Reason::plain("waits for your permission"),
            [only] => only.reason.clone(),
            _ => Reason::plain("waits for your permission, but its files do not say for which call"),
        });
        activity.at = calls.iter().map(|call| call.at).max().unwrap_or(activity.at);
        activity.pending = if calls.len() == 1 { calls } else { Vec::new() };
        self.signal = None;
    }

    pub fn pending(&self) -> &[PendingCall] {
        self.activity.as_ref().map_or(&[], |activity| &activity.pending)
    }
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
