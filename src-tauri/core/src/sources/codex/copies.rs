//! Tells the history that a fork or a subagent has copied from its own. A copy counts in the thread that made it.

use serde::{Deserialize, Serialize};

use crate::{model::Timestamp, sources::json::Lazy};

/// The copies are written in one burst, with less than this between two of them.
const BURST_MILLIS: i64 = 500;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Copies {
    pub begun: Option<Timestamp>,
    /// False once a record of its own has shown that no more copies follow.
    may_have_more: bool,
    own_from_ordinal: Option<u64>,
    /// While the records are copies, the time of the latest.
    copying: Option<Option<Timestamp>>,
    /// That was told by a turn's id, and not by a time.
    has_timed_ids: bool,
}

/// Such an id sorts by the time at which it was made.
fn is_timed(id: &str) -> bool {
    id.as_bytes().get(14) == Some(&b'7')
}

impl Copies {
    /// `header` is that of the file.
    pub fn new(header: &Lazy, has_parent: bool, at: Option<Timestamp>) -> Self {
        Self {
            begun: header.time("timestamp").or(at),
            may_have_more: has_parent || header.text("forked_from_id").is_some(),
            own_from_ordinal: header.number("subagent_history_start_ordinal").map(|ordinal| ordinal as u64),
            ..Self::default()
        }
    }

    /// To be asked of each record in turn.
    pub fn is_copy(&mut self, record: &Lazy, payload: &Lazy, thread_id: &str, at: Option<Timestamp>) -> bool {
        if let Some((first, ordinal)) = self.own_from_ordinal.zip(record.number("ordinal")) {
            return (ordinal as u64) < first;
        }
        if !self.may_have_more {
            return false;
        }
        let begins_turn = record.is("type", "turn_context") || payload.is("type", "task_started");
        let turn_id = payload.text("turn_id").filter(|id| begins_turn && is_timed(id) && is_timed(thread_id));
        let is_in_burst = |before: Option<Timestamp>| {
            at < self.begun
                || at.zip(before).is_some_and(|(at, before)| at.millis() - before.millis() < BURST_MILLIS)
        };
        let is_copy = match (&turn_id, self.copying) {
            (Some(turn_id), _) => turn_id.as_ref() < thread_id,
            (None, Some(before)) => self.has_timed_ids || is_in_burst(before),
            (None, None) => record.is("type", "session_meta"),
        };
        self.has_timed_ids |= turn_id.is_some();
        self.may_have_more = is_copy || !begins_turn;
        self.copying = is_copy.then_some(at.max(self.begun));
        is_copy
    }
}
