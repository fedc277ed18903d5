//! Follows a conversation for a source that meets prompts, replies and the ends of turns in order.
//! Each is taken to have come at the sink's `at`.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use super::{BlockKey, BlockRow, Sink, dialogue_calls::OpenCall, item_status};
use crate::model::*;

/// More changes of model than this are a router's, and only the latest are kept.
const MAX_MODEL_USES: usize = 50;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Dialogue {
    pub calls: VecDeque<OpenCall>,
    /// The latest block of the reply that is being written, with that reply's index in the history.
    reply: Option<(BlockKey, u32)>,
    is_working: bool,
    /// How often its to-do list has been written.
    list_count: u64,
    last_sign: Option<Timestamp>,
}

#[derive(Default)]
pub struct Prompt {
    pub text: String,
    /// `data:` URLs.
    pub images: Vec<String>,
    /// It was typed during a turn.
    pub is_steer: bool,
    /// The source's own name for it, which [`Sink::undo_while`] gives back.
    pub mark: String,
}

impl Sink<'_> {
    pub fn take_prompt(&mut self, Prompt { text, images, is_steer, mark }: Prompt) {
        let kind = match self.standing_subtask().and_then(|index| self.subtask_row(index)) {
            None => SubtaskKind::Initial,
            Some(_) if is_steer => SubtaskKind::Steer,
            Some(before) => SubtaskKind::after(before.entry.outcome).unwrap_or(SubtaskKind::Resume),
        };
        if !is_steer {
            self.leave_calls();
        }
        let entry =
            SubtaskEntry { kind, prompt: text.clone(), timestamp: self.at, ..SubtaskEntry::default() };
        self.begin(entry, None);
        self.remember(&format!("prompt {}", self.subtask_index()), mark);
        let images = images.into_iter().map(|url| Block::Image { url });
        let (index, blocks) = (self.count_message(), [Block::Prompt { text }].into_iter().chain(images));
        self.message(Message::new(Role::User, Some(index as usize), self.at, blocks.collect()));
        self.note_moment_now();
        self.wake();
    }

    /// It is at work, though it may have been given no prompt.
    pub fn wake(&mut self) {
        let dialogue = &mut self.totals.dialogue;
        (dialogue.is_working, dialogue.reply, dialogue.last_sign) =
            (true, None, dialogue.last_sign.max(self.at));
    }

    /// What it was woken for was no part of a turn, and is over.
    pub fn rest(&mut self) {
        self.totals.dialogue.is_working = self.outcome() == Some(Outcome::Open);
    }

    pub fn is_working(&self) -> bool {
        self.totals.dialogue.is_working
    }

    /// That of the last subtask.
    pub fn outcome(&mut self) -> Option<Outcome> {
        self.subtask().map(|subtask| subtask.outcome)
    }

    /// What is taken next begins a new reply.
    pub fn end_reply(&mut self) {
        self.totals.dialogue.reply = None;
    }

    /// Returns its key, unless it is blank.
    pub fn take_text(&mut self, text: &str) -> Option<BlockKey> {
        let text = Some(text.trim().to_owned()).filter(|text| !text.is_empty())?;
        let key = self.take_reply(Block::Text { text: text.clone() });
        self.subtask()?.result = Some(text);
        Some(key)
    }

    /// For prose that has grown since it was taken.
    pub fn rewrite_text(&mut self, key: BlockKey, text: &str) {
        let Some(row) = self.rows.blocks.get(&key).cloned().or_else(|| self.stored()?.block(key)) else {
            return;
        };
        self.block(key, BlockRow { block: Block::Text { text: text.trim().into() }, ..row });
        self.subtask().into_iter().for_each(|subtask| subtask.result = Some(text.trim().into()));
    }

    pub fn take_thinking(&mut self, text: &str) {
        if !text.trim().is_empty() {
            self.take_reply(Block::Thinking { text: text.trim().into() });
        }
    }

    pub(super) fn take_reply(&mut self, block: Block) -> BlockKey {
        if self.outcome().is_none_or(|outcome| outcome == Outcome::Undone) {
            self.begin_unprompted(self.at, None);
        }
        self.subtask().into_iter().for_each(|subtask| subtask.outcome = Outcome::Open);
        let open =
            self.totals.dialogue.reply.filter(|((position, _), _)| position + 1 == self.totals.row_count);
        let (key, index) = match open {
            Some(((position, number), index)) => ((position, number + 1), index),
            None => (
                (self.message(Message::new(Role::Assistant, None, self.at, Vec::new())), 0),
                self.count_message(),
            ),
        };
        let (subtask_index, at) = (self.subtask_index(), self.at);
        self.block(key, BlockRow { subtask_index, role: Role::Assistant, index: Some(index), at, block });
        self.note_moment_now();
        self.wake();
        self.totals.dialogue.reply = Some((key, index));
        key
    }

    /// Text that is neither the person's prompt nor the model's answer. Before the first prompt it is only set-up, and is left out.
    pub fn take_context(&mut self, label: &str, text: &str) {
        if self.totals.subtask_count > 0 && !text.trim().is_empty() {
            let block = Block::Context { label: label.into(), text: text.trim().into() };
            self.message(Message::new(Role::System, None, self.at, vec![block]));
        }
    }

    pub(super) fn note_moment_now(&mut self) {
        self.at.into_iter().for_each(|at| self.note_moment(at));
        self.note_sign();
    }

    /// The time since the last moment was a wait for the person, and no work.
    pub fn note_pause(&mut self) {
        self.totals.last_moment = self.totals.last_moment.max(self.at);
        self.note_sign();
    }

    pub(super) fn note_sign(&mut self) {
        self.totals.dialogue.last_sign = self.totals.dialogue.last_sign.max(self.at);
    }

    /// A turn that has ended already keeps its outcome. `words` stand in for its last ones.
    pub fn end_turn(&mut self, outcome: Outcome, words: Option<String>) {
        if let Some(subtask) = self.subtask().filter(|subtask| subtask.outcome == Outcome::Open) {
            (subtask.outcome, subtask.result) = (outcome, words.or(subtask.result.take()));
            self.note_moment_now();
        }
        self.leave_calls();
        (self.totals.dialogue.is_working, self.totals.dialogue.reply) = (false, None);
    }

    pub fn fail_turn(&mut self, error: &str) {
        let text = if error.trim().is_empty() { "The request failed." } else { error.trim() }.to_owned();
        self.take_reply(Block::Error { text: text.clone() });
        self.end_turn(Outcome::Failed, Some(text));
    }

    /// Adds a request of the last subtask, or revises the one with that `number`. Returns its number.
    pub fn take_usage(&mut self, number: Option<u32>, request: Request, provider: Option<String>) -> u32 {
        if self.totals.subtask_count == 0 {
            self.begin_unprompted(self.at, None);
        }
        let (used, since) = (&mut self.totals.about.environment.models, self.at);
        if let Some(model) =
            request.model.clone().filter(|model| used.last().is_none_or(|it| it.model != *model))
        {
            used.push(ModelUse { model, provider, mode: None, since });
            used.drain(..used.len().saturating_sub(MAX_MODEL_USES));
        }
        self.request(number, Request { subtask_index: self.subtask_index(), at: self.at, ..request })
    }

    /// The whole to-do list, as the call with this `key` left it.
    pub fn take_todos(&mut self, key: &str, mut items: Vec<Todo>) {
        items.retain(|todo| todo.status != TaskStatus::Deleted && !todo.text.trim().is_empty());
        let item = |todo: &Todo| {
            Some(ChecklistItem { text: todo.text.clone(), status: item_status(todo.status)?, depth: 0 })
        };
        self.note_checklist(items.iter().filter_map(item).collect(), self.at);
        let (session_id, subtask_index) = (self.id.to_owned(), self.subtask_index());
        let origin = Origin {
            session_id: Some(session_id.clone()),
            spot: Some(SessionSpot { session_id, subtask_index }),
            ..Origin::default()
        };
        let millis = self.totals.updated_at.max(self.at).map_or(0, Timestamp::millis);
        self.totals.dialogue.list_count += 1;
        self.rows.facts.push(Fact {
            key: format!("{}/{key}", self.id),
            source: TaskSource::Transcript,
            order: (millis, self.totals.dialogue.list_count),
            at: self.at,
            origin,
            claim: Claim::Todos { items },
        });
    }

    /// The last that has not been undone.
    fn standing_subtask(&mut self) -> Option<u32> {
        let mut indexes = (0..self.totals.subtask_count).rev();
        indexes.find(|index| self.subtask_row(*index).is_some_and(|row| row.entry.outcome != Outcome::Undone))
    }

    /// Takes back the latest prompts, for as long as `is_undone` holds of their marks.
    pub fn undo_while(&mut self, mut is_undone: impl FnMut(&str) -> bool) {
        let mut first = None;
        for index in (0..self.totals.subtask_count).rev() {
            let Some(outcome) = self.subtask_row(index).map(|row| row.entry.outcome) else { break };
            // Work with no prompt goes with the prompt before it.
            let Some(mark) = self.recall(&format!("prompt {index}")).filter(|_| outcome != Outcome::Undone)
            else {
                continue;
            };
            if !is_undone(&mark) {
                break;
            }
            self.remember(&format!("outcome {index}"), serde_json::json!(outcome).to_string());
            first = Some(index);
        }
        if let Some(first) = first {
            self.undo_from(first);
            self.end_turn(Outcome::Undone, None);
        }
    }

    /// Brings back those of the latest prompts that were undone, and of whose marks `is_back` holds.
    pub fn redo(&mut self, is_back: impl Fn(&str) -> bool) {
        for index in self.standing_subtask().map_or(0, |last| last + 1)..self.totals.subtask_count {
            let was =
                self.recall(&format!("outcome {index}")).and_then(|json| serde_json::from_str(&json).ok());
            let was =
                was.filter(|_| self.recall(&format!("prompt {index}")).is_some_and(|mark| is_back(&mark)));
            self.subtask_row(index).zip(was).into_iter().for_each(|(row, was)| row.entry.outcome = was);
        }
    }

    /// What it is doing now.
    pub fn dialogue_activity(&mut self) -> Option<Activity> {
        let (outcome, words) =
            self.subtask().map(|subtask| (subtask.outcome, subtask.result.clone().unwrap_or_default()))?;
        let pending = self.pending_calls();
        let question = pending.first().filter(|call| matches!(call.verb, Verb::Ask | Verb::Propose));
        let sign = match (question, self.current_action(), outcome) {
            (Some(question), ..) => Sign::Asks(question.reason.clone()),
            (_, Some(action), _) => Sign::Calls(action),
            _ if self.is_working() => Sign::Thinks,
            (.., Outcome::Completed) => Sign::Done(words),
            (.., Outcome::Failed) => Sign::Failed(words),
            (.., Outcome::Planned) => Sign::Asks(Reason::plan(&words)),
            (.., Outcome::Undone) => Sign::Stopped("waits for a prompt".into()),
            _ => Sign::Stopped("was interrupted".into()),
        };
        let is_subagent = self.totals.about.parent_id.is_some();
        Some(Activity { pending, is_subagent, ..Activity::new(sign, self.totals.dialogue.last_sign?) })
    }
}
