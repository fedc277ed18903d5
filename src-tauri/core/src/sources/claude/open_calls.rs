//! The calls that have no result yet, and which of them are known to have been allowed.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{calls::TASK_TOOLS, tools};
use crate::{
    model::*,
    sources::{BlockKey, Sink, Touches},
};

const MAX_CALLS: usize = 128;
/// More are never asked about before these have been answered.
const MAX_PENDING: usize = 8;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct OpenCalls {
    calls: VecDeque<OpenCall>,
    /// The ids of the latest calls to have started, each with when. A start can be logged before its call.
    starts: VecDeque<(String, Option<Timestamp>)>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct OpenCall {
    pub id: String,
    pub name: String,
    /// The reply that made it.
    pub index: u32,
    pub subtask_index: u32,
    pub block: BlockKey,
    pub touches: Touches,
    /// Kept for the task tools alone.
    pub input: Value,
    pub at: Option<Timestamp>,
    pub folder: Option<String>,
}

impl OpenCalls {
    pub fn add(&mut self, call: OpenCall) {
        self.calls.push_back(call);
        self.calls.drain(..self.calls.len().saturating_sub(MAX_CALLS));
    }

    pub fn note_start(&mut self, id: String, at: Option<Timestamp>) {
        self.starts.push_back((id, at));
        self.starts.drain(..self.starts.len().saturating_sub(MAX_CALLS));
    }

    /// With when it started, if that was logged.
    pub fn close(&mut self, id: &str) -> Option<(OpenCall, Option<Timestamp>)> {
        let start =
            self.starts.iter().position(|(known, _)| known == id).and_then(|at| self.starts.remove(at));
        let call = self.calls.remove(self.calls.iter().rposition(|call| call.id == id)?)?;
        Some((call, start.and_then(|(_, at)| at)))
    }

    pub fn start_of(&self, call: &OpenCall) -> Option<Option<Timestamp>> {
        self.starts.iter().find(|(id, _)| *id == call.id).map(|(_, at)| *at)
    }

    /// A crash leaves calls open for good, so only those of the latest reply count.
    pub fn of_reply(&self, index: Option<u32>) -> impl Iterator<Item = &OpenCall> + Clone {
        self.calls.iter().filter(move |call| Some(call.index) == index)
    }

    /// Those of them that may be waiting for the person, questions first.
    pub fn pending(&self, reply: Option<u32>, out: &Sink) -> Vec<PendingCall> {
        let is_never_asked = |call: &OpenCall| {
            call.touches.action.verb == Verb::Delegate || TASK_TOOLS.contains(&call.name.as_str())
        };
        let mut open: Vec<_> = self
            .of_reply(reply)
            .filter(|call| self.start_of(call).is_none() && !is_never_asked(call))
            .collect();
        open.sort_by_key(|call| tools::outcome(&call.name).is_none());
        let pending = |call: &OpenCall| {
            Some(tools::pending(&out.peek_call(call.block)?, call.folder.as_deref(), call.at?))
        };
        open.into_iter().take(MAX_PENDING).filter_map(pending).collect()
    }
}
