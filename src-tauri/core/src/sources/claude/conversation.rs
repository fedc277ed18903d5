//! Follows a transcript record by record, into subtasks and rows.

use std::{collections::VecDeque, sync::Arc};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{
    calls::{self, TASK_TOOLS},
    prompts::{self, Input},
    record::Record,
    tools,
};
use crate::{
    model::*,
    sources::{
        blocks::image_url,
        json::{Lazy, Members},
        ledger::{Ledger, Touches},
    },
};

/// How many of the latest replies, and of the calls with no result, are remembered.
const RECENT: usize = 128;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Conversation {
    pub ledger: Ledger,
    pub message_count: u32,
    /// Kept only for a session that is open on screen.
    #[serde(skip)]
    pub rows: Option<Vec<Arc<Message>>>,
    has_prompt: bool,
    /// A slash command that the model has not answered.
    command: Option<(String, Option<Timestamp>)>,
    replies: VecDeque<Reply>,
    open_calls: VecDeque<OpenCall>,
    /// Whether the latest API message holds tool results, which further results then join.
    in_results: bool,
    /// Whether the model is known to have no more to say.
    pub turn_is_over: bool,
    /// How often the request under way has failed, and when it last did.
    pub retries: Option<(u32, Timestamp)>,
}

/// One response of the model. It is logged a block to a line, and each line repeats its usage.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
struct Reply {
    id: String,
    subtask_index: u32,
    index: u32,
    /// Its latest row, and how many blocks that has.
    row: Option<(u32, usize)>,
    tokens: Tokens,
    cost: Option<Usd>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
struct OpenCall {
    id: String,
    name: String,
    /// The reply that made it.
    index: u32,
    subtask_index: u32,
    position: u32,
    block: usize,
    touches: Touches,
    /// Kept for the task tools alone.
    input: Value,
}

impl Conversation {
    pub fn new(with_rows: bool) -> Self {
        Self { rows: with_rows.then(Vec::new), ..Self::default() }
    }

    /// Takes in something sent to the model. `record` is a user record or a queued prompt.
    pub fn take_input(&mut self, record: &Value, content: &Value, at: Option<Timestamp>, is_own: bool) {
        let is_queued = record["type"] == "queued_command";
        let images = images(content).map(|url| Block::Image { url });
        match prompts::classify(record, content, is_own) {
            Input::Prompt(text) => {
                let images: Vec<_> = images.collect();
                if !text.is_empty() || !images.is_empty() {
                    self.begin(text, images, at, is_queued);
                }
            }
            Input::Command(text) => self.command = Some((text, at)),
            Input::Interruption => {
                if let Some(subtask) =
                    self.ledger.subtasks.last_mut().filter(|it| it.outcome != Outcome::Planned)
                {
                    subtask.outcome = Outcome::Interrupted;
                }
            }
            // Before the first prompt, and after a command, these are its set-up and no part of the work.
            Input::Machine(..) if self.ledger.subtasks.is_empty() || self.command.is_some() => {}
            Input::Machine(label, text) => self.add_note(Block::Context { label: label.into(), text }, at),
        }
    }

    pub fn add_note(&mut self, block: Block, at: Option<Timestamp>) {
        if !self.ledger.subtasks.is_empty() {
            self.add_row(Message::new(Role::System, None, at, vec![block]));
        }
    }

    fn begin(&mut self, prompt: String, images: Vec<Block>, at: Option<Timestamp>, is_queued: bool) {
        (self.command, self.retries) = (None, None);
        let had_prompt = std::mem::replace(&mut self.has_prompt, true);
        let blocks = [Block::Prompt { text: prompt.clone() }].into_iter().chain(images).collect();
        match self.ledger.subtasks.last_mut() {
            // Work that is logged before any prompt, as in a continued session, stays with the first.
            Some(first) if !had_prompt => {
                (first.prompt, first.outcome, first.result) = (prompt, Outcome::Open, None)
            }
            before => {
                let kind = before.map_or(SubtaskKind::Initial, |before| match is_queued {
                    true => SubtaskKind::Steer,
                    false => SubtaskKind::after(before.outcome).unwrap_or(SubtaskKind::Resume),
                });
                self.ledger.begin(SubtaskEntry { kind, prompt, timestamp: at, ..SubtaskEntry::default() });
            }
        }
        let index = self.count_message(false);
        self.add_row(Message::new(Role::User, Some(index as usize), at, blocks));
        self.note_moment(at);
    }

    /// Counts one more API message in the last subtask, and returns its index.
    fn count_message(&mut self, holds_results: bool) -> u32 {
        let index = self.message_count;
        (self.message_count, self.in_results) = (index + 1, holds_results);
        if let Some(subtask) = self.ledger.subtasks.last_mut() {
            subtask.message_range_start.get_or_insert(index);
            subtask.message_range_end = Some(index);
            subtask.message_count += 1;
        }
        index
    }

    fn note_moment(&mut self, at: Option<Timestamp>) {
        at.into_iter().for_each(|at| self.ledger.note_moment(at));
    }

    fn add_row(&mut self, message: Message) -> u32 {
        let row = self.ledger.number(message);
        let position = row.position;
        self.rows.iter_mut().zip([row]).for_each(|(rows, row)| rows.push(Arc::new(row)));
        position
    }

    fn row(&mut self, position: u32) -> Option<&mut Message> {
        self.rows.as_mut()?.get_mut(position as usize).map(Arc::make_mut)
    }

    /// `is_new_call` says whether a tool call's id is met for the first time.
    pub fn take_reply(&mut self, record: &Record, is_own: bool, mut is_new_call: impl FnMut(&str) -> bool) {
        let (at, is_error) = (record.time("timestamp"), record.is_true("isApiErrorMessage"));
        let message = &record.message;
        self.retries = None;
        if message.is("model", "<synthetic>") && !is_error {
            return;
        }
        if let Some((command, at)) = self.command.take() {
            self.begin(command, Vec::new(), at, false);
        }
        if self.ledger.subtasks.is_empty() {
            self.ledger.begin(SubtaskEntry { timestamp: at, ..SubtaskEntry::default() });
        }
        self.note_moment(at);
        if is_own {
            self.turn_is_over =
                matches!(message.text("stop_reason").as_deref(), Some("end_turn" | "stop_sequence"));
        }
        let mut reply = self.reply(&message.text("id").unwrap_or_default());
        self.add_usage(&mut reply, &message.object("usage"), record.number("costUSD").map(Usd));

        let content = match record.content() {
            Value::Array(blocks) => blocks,
            text => vec![serde_json::json!({ "type": "text", "text": text })],
        };
        for mut part in content {
            let id = part.take_string("id");
            let input = if TASK_TOOLS.iter().any(|tool| part["name"] == *tool) {
                part["input"].clone()
            } else {
                Value::Null
            };
            let Some(block) = block(part, is_error).filter(|_| id.is_empty() || is_new_call(&id)) else {
                continue;
            };
            if is_own {
                self.note_ending(&block, message.is("stop_reason", "tool_use"));
            }
            let call = match &block {
                Block::Tool { call } => Some((call.name.clone(), Touches::of(call))),
                _ => None,
            };
            let (position, block) = self.add_block(&mut reply, block, at);
            if let Some((name, touches)) = call {
                self.ledger.note_call(&name);
                let subtask_index = self.ledger.subtask_index();
                push_recent(
                    &mut self.open_calls,
                    OpenCall { id, name, index: reply.index, subtask_index, position, block, touches, input },
                );
            }
        }
        push_recent(&mut self.replies, reply);
    }

    /// Takes out the reply with this id, or starts it.
    fn reply(&mut self, id: &str) -> Reply {
        let known = self.replies.iter().rposition(|reply| reply.id == id && !id.is_empty());
        known.and_then(|at| self.replies.remove(at)).unwrap_or_else(|| Reply {
            id: id.into(),
            subtask_index: self.ledger.subtask_index(),
            index: self.count_message(false),
            ..Reply::default()
        })
    }

    /// A reply's lines give its usage so far, so the largest figure of each kind counts.
    fn add_usage(&mut self, reply: &mut Reply, usage: &Lazy, cost: Option<Usd>) {
        let Some(subtask) = self.ledger.subtasks.get_mut(reply.subtask_index as usize) else { return };
        let (known, total) = (&mut reply.tokens, &mut subtask.tokens);
        for (key, known, total) in [
            ("input_tokens", &mut known.input, &mut total.input),
            ("output_tokens", &mut known.output, &mut total.output),
            ("cache_read_input_tokens", &mut known.cache_read, &mut total.cache_read),
            ("cache_creation_input_tokens", &mut known.cache_write, &mut total.cache_write),
        ] {
            let more = usage.number(key).map_or(0, |tokens| tokens as u64).saturating_sub(*known);
            (*known, *total) = (*known + more, total.saturating_add(more));
        }
        if reply.cost.is_none() {
            (reply.cost, subtask.cost_usd) = (cost, Usd::total([subtask.cost_usd, cost]));
        }
    }

    fn note_ending(&mut self, block: &Block, more_follows: bool) {
        let Some(subtask) = self.ledger.subtasks.last_mut() else { return };
        let (outcome, words) = match block {
            Block::Error { text } => (Outcome::Failed, Some(text)),
            Block::Text { text } => {
                (if more_follows { Outcome::Open } else { Outcome::Completed }, Some(text))
            }
            Block::Tool { call } => (tools::outcome(&call.name).unwrap_or_default(), call.speech.as_ref()),
            _ => (Outcome::Open, None),
        };
        subtask.outcome = outcome;
        subtask.result = words.cloned().or(subtask.result.take());
    }

    /// Returns the block's row, and its place in it.
    fn add_block(&mut self, reply: &mut Reply, block: Block, at: Option<Timestamp>) -> (u32, usize) {
        let place = match reply.row.filter(|(position, _)| position + 1 == self.ledger.row_count) {
            Some((position, length)) => {
                self.ledger.note_blocks(std::slice::from_ref(&block));
                self.row(position).into_iter().zip([block]).for_each(|(row, block)| row.blocks.push(block));
                (position, length)
            }
            None => {
                (self.add_row(Message::new(Role::Assistant, Some(reply.index as usize), at, vec![block])), 0)
            }
        };
        reply.row = Some((place.0, place.1 + 1));
        place
    }

    /// What its last records show it doing.
    pub fn activity(&self) -> Option<Activity> {
        let subtask = self.ledger.subtasks.last()?;
        let words = subtask.result.clone().unwrap_or_default();
        // A crash leaves calls open for good, so only those of the latest reply count.
        let latest = self.replies.back().map(|reply| (reply.index, subtask.subtask_index));
        let mut open = self.open_calls.iter().filter(|call| Some((call.index, call.subtask_index)) == latest);
        let is_asking = open.clone().any(|call| tools::outcome(&call.name).is_some());
        let sign = match subtask.outcome {
            Outcome::Failed => Sign::Failed(words),
            Outcome::Completed if self.turn_is_over => Sign::Done(words),
            Outcome::Completed => Sign::MayBeDone(words),
            Outcome::Planned if is_asking => Sign::Asks(Reason::plan(&words)),
            Outcome::Asked | Outcome::Open if is_asking => Sign::Asks(Reason::question(&words)),
            Outcome::Asked | Outcome::Planned => Sign::Stopped("was turned down".into()),
            Outcome::Interrupted => Sign::Stopped("was interrupted".into()),
            Outcome::Open => match (open.next(), self.retries) {
                (Some(call), _) => Sign::Calls(call.touches.action.clone()),
                (None, Some((failures, at))) => return Some(Activity::new(Sign::Retries(failures), at)),
                (None, None) => Sign::Thinks,
            },
        };
        Some(Activity::new(sign, subtask.ended_at?))
    }

    /// Folds a result into its call, with the `remark` that the person typed beside it. Returns
    /// what that says about tasks, and in which subtask.
    pub fn take_result(
        &mut self,
        result: &Lazy,
        response: impl Fn() -> Value,
        remark: &str,
        at: Option<Timestamp>,
    ) -> Option<(Vec<Claim>, u32)> {
        if !self.in_results && !self.ledger.subtasks.is_empty() {
            self.count_message(true);
        }
        self.note_moment(at);
        let id = result.text("tool_use_id").unwrap_or_default();
        let known = self.open_calls.iter().rposition(|call| call.id == id)?;
        let call = self.open_calls.remove(known)?;
        let failed = result.is_true("is_error");
        let has_claims = !failed && TASK_TOOLS.contains(&call.name.as_str());
        let content = if has_claims || self.rows.is_some() { result.value("content") } else { Value::Null };
        let text = prompts::text_of(&content);
        let claims =
            if has_claims { calls::claims(&call.name, &call.input, &response(), &text) } else { Vec::new() };

        let is_question = tools::outcome(&call.name).is_some();
        let is_answered = is_question && !failed;
        if let Some(subtask) = self.ledger.subtasks.last_mut().filter(|_| is_answered) {
            subtask.outcome = Outcome::Open;
        }
        self.ledger.note_trail(&call.touches, failed, at);
        self.ledger.note_result(call.subtask_index, call.position, &call.name, failed, call.touches);
        if let Some(Block::Tool { call }) =
            self.row(call.position).and_then(|row| row.blocks.get_mut(call.block))
        {
            let reply = if is_question { tools::answer(&response(), &text) } else { String::new() };
            call.answer = Some(format!("{reply}\n\n{remark}").trim().to_owned()).filter(|it| !it.is_empty());
            (call.result, call.failed, call.images) = (Some(text), failed, images(&content).collect());
        }
        Some((claims, call.subtask_index))
    }
}

fn push_recent<T>(list: &mut VecDeque<T>, item: T) {
    list.push_back(item);
    if list.len() > RECENT {
        list.pop_front();
    }
}

fn block(mut part: Value, is_error: bool) -> Option<Block> {
    let words =
        |text: String| Some(text.trim().to_owned()).filter(|text| !text.is_empty() && text != "(no content)");
    Some(match part.take_string("type").as_str() {
        "text" if is_error => Block::Error { text: words(part.take_string("text"))? },
        "text" => Block::Text { text: words(part.take_string("text"))? },
        "thinking" => Block::Thinking { text: words(part.take_string("thinking"))? },
        "tool_use" => Block::Tool { call: tools::call(&part.take_string("name"), part.take_member("input")) },
        _ => return None,
    })
}

fn images(content: &Value) -> impl Iterator<Item = String> {
    content.as_array().into_iter().flatten().filter(|block| block["type"] == "image").filter_map(image_url)
}
