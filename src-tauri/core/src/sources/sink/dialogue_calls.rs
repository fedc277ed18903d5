//! The tool calls of a conversation that `dialogue` follows, from when they are made to their results.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{BlockKey, Sink, Touches};
use crate::model::*;

const MAX_CALLS: usize = 128;
/// Of those that nothing waits for any more, so many may still get a result.
const MAX_LEFT: usize = 16;
/// More are never asked about before these have been answered.
const MAX_PENDING: usize = 8;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct OpenCall {
    id: String,
    name: String,
    verb: Option<Verb>,
    subtask_index: u32,
    block: BlockKey,
    touches: Touches,
    at: Option<Timestamp>,
    stage: Stage,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
enum Stage {
    Made,
    /// It is known not to wait for permission.
    Started,
    /// The conversation has gone on without its result.
    Left,
}

#[derive(Default)]
pub struct CallEnd {
    pub text: String,
    pub failed: bool,
    pub exit_code: Option<i64>,
    /// What the person replied to it.
    pub answer: Option<String>,
    pub images: Vec<String>,
    /// What it really changed, where that says more than its arguments did.
    pub edits: Vec<Edit>,
    /// The agent's own record of an edit's result.
    pub logged: Value,
}

impl Sink<'_> {
    pub fn take_call(&mut self, id: &str, call: ToolCall) {
        let (name, verb, touches) = (call.name.clone(), call.verb, Touches::of(&call));
        let speech = call.speech.clone();
        let block = self.take_reply(Block::Tool { call });
        self.subtask()
            .into_iter()
            .for_each(|subtask| subtask.result = speech.clone().or(subtask.result.take()));
        self.note_call(&name);
        let (id, subtask_index, at) = (id.to_owned(), self.subtask_index(), self.at);
        let calls = &mut self.totals.dialogue.calls;
        calls.push_back(OpenCall { id, name, verb, subtask_index, block, touches, at, stage: Stage::Made });
        calls.drain(..calls.len().saturating_sub(MAX_CALLS));
    }

    /// A call that is logged after its turn has ended, and leaves that as it is.
    pub fn take_late_call(&mut self, id: &str, call: ToolCall) {
        let (outcome, at) = (self.outcome(), self.at.take());
        self.take_call(id, call);
        self.end_turn(outcome.filter(|it| *it != Outcome::Undone).unwrap_or(Outcome::Completed), None);
        self.at = at;
    }

    fn open_call(&mut self, id: &str) -> Option<&mut OpenCall> {
        self.totals.dialogue.calls.iter_mut().rfind(|call| call.id == id)
    }

    pub fn is_open_call(&mut self, id: &str) -> bool {
        self.open_call(id).is_some()
    }

    /// The id of the latest call that has no result and does such a thing.
    pub fn find_call(&self, is_it: impl Fn(&Action) -> bool) -> Option<String> {
        let found = self.totals.dialogue.calls.iter().rfind(|call| is_it(&call.touches.action));
        found.map(|call| call.id.clone())
    }

    pub fn note_call_started(&mut self, id: &str) {
        if let Some(call) = self.open_call(id).filter(|call| call.stage == Stage::Made) {
            call.stage = Stage::Started;
        }
    }

    /// A call has returned this much, and goes on in the background.
    pub fn take_early_result(&mut self, id: &str, text: String) {
        let Some(open) = self.open_call(id) else { return };
        open.stage = Stage::Left;
        let block = open.block;
        self.call(block).into_iter().for_each(|call| call.result = Some(text.clone()));
        self.at.into_iter().for_each(|at| self.note_end_of_run(at));
        self.note_sign();
        self.end_reply();
    }

    /// A second result for one call is left out.
    pub fn take_result(&mut self, id: &str, end: CallEnd) {
        let calls = &mut self.totals.dialogue.calls;
        let Some(mut open) = calls.iter().rposition(|call| call.id == id).and_then(|at| calls.remove(at))
        else {
            return;
        };
        let CallEnd { text, failed, exit_code, answer, images, edits, logged } = end;
        let bad_code = exit_code.filter(|code| *code != 0);
        let text = bad_code.map(|code| format!("Exit code {code}\n{text}")).unwrap_or(text);
        let failed = failed || bad_code.is_some();
        let is_question = matches!(open.verb, Some(Verb::Ask | Verb::Propose));
        let answer = answer.or_else(|| is_question.then(|| text.clone())).filter(|it| !it.trim().is_empty());
        answer.iter().for_each(|answer| self.note_answer(answer.clone()));
        if let Some(call) = self.call(open.block) {
            (call.result, call.failed, call.answer, call.images) = (Some(text), failed, answer, images);
            call.exit_code = exit_code;
            if !edits.is_empty() {
                call.edits = edits;
                open.touches = Touches::of(call);
            }
            if !call.edits.is_empty() {
                call.logged.get_or_insert_default().result = logged;
            }
        }
        if open.stage != Stage::Left {
            let has_run = open.touches.action.verb.may_run_long() && !is_question;
            self.at
                .into_iter()
                .for_each(|at| if has_run { self.note_end_of_run(at) } else { self.note_moment(at) });
            self.note_sign();
            self.note_trail(&open.touches, failed, self.at);
        }
        self.note_result(open.subtask_index, open.block.0, &open.name, failed, open.touches);
    }

    pub(super) fn leave_calls(&mut self) {
        let calls = &mut self.totals.dialogue.calls;
        calls.drain(..calls.len().saturating_sub(MAX_LEFT));
        calls.iter_mut().for_each(|call| call.stage = Stage::Left);
    }

    /// Of the open calls, one that is known to run says the most, and one that waits for a subagent the least.
    pub(super) fn current_action(&self) -> Option<Action> {
        let open = self.totals.dialogue.calls.iter().filter(|call| call.stage != Stage::Left);
        let telling = open.min_by_key(|call| (call.verb == Some(Verb::Delegate), call.stage == Stage::Made));
        telling.map(|call| call.touches.action.clone())
    }

    /// The calls that may be waiting for the person, questions first.
    pub(super) fn pending_calls(&self) -> Vec<PendingCall> {
        let is_question = |call: &OpenCall| matches!(call.verb, Some(Verb::Ask | Verb::Propose));
        let may_wait = |call: &&OpenCall| match call.stage {
            Stage::Made => call.verb != Some(Verb::Delegate),
            Stage::Started => is_question(call),
            Stage::Left => false,
        };
        let mut open: Vec<_> = self.totals.dialogue.calls.iter().filter(may_wait).collect();
        open.sort_by_key(|call| !is_question(call));
        open.into_iter().take(MAX_PENDING).filter_map(|call| self.pending(call)).collect()
    }

    /// An open call, as it would wait for the person.
    pub fn pending_call(&self, id: &str) -> Option<PendingCall> {
        self.pending(
            self.totals.dialogue.calls.iter().rfind(|call| call.id == id && call.stage != Stage::Left)?,
        )
    }

    fn pending(&self, open: &OpenCall) -> Option<PendingCall> {
        let call = ToolCall { verb: open.verb, ..self.peek_call(open.block)? };
        let speech = call.speech.as_deref().unwrap_or_default();
        let reason = match open.verb {
            Some(Verb::Ask) => Some(Reason::question(speech)),
            Some(Verb::Propose) => Some(Reason::plan(speech)),
            _ => None,
        };
        let verb = open.verb.filter(|_| reason.is_some());
        let pending = PendingCall::new(&call, reason, self.totals.about.project.as_deref(), open.at?);
        Some(PendingCall { id: open.id.clone(), verb: verb.unwrap_or(pending.verb), ..pending })
    }
}
