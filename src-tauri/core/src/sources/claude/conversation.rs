//! Follows a transcript record by record, into subtasks, messages and requests.

use std::{collections::VecDeque, path::Path};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{
    calls::{self, TASK_TOOLS},
    prompts::{self, Input},
    record::Record,
    requests, tools,
};
use crate::{
    model::*,
    sources::{
        BlockKey, BlockRow, Sink, Touches,
        blocks::image_url,
        json::{Lazy, Members},
    },
};

/// How many of the latest replies, and of the calls with no result, are remembered.
const RECENT_REPLIES: usize = 16;
const RECENT_CALLS: usize = 128;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Conversation {
    pub has_prompt: bool,
    /// A slash command that the model has not answered.
    command: Option<(String, Moment)>,
    replies: VecDeque<Reply>,
    open_calls: VecDeque<OpenCall>,
    /// Whether the latest API message holds tool results, which further results then join.
    in_results: bool,
    /// Whether the model is known to have no more to say.
    pub turn_is_over: bool,
    /// How often the request under way has failed, and when it last did.
    pub retries: Option<(u32, Timestamp)>,
}

/// When a record was written, and by what it is known in other sessions.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Moment {
    pub at: Option<Timestamp>,
    pub identity: Option<Identity>,
}

/// One response of the model. It is logged a block to a line, and each line repeats its usage.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
struct Reply {
    index: u32,
    /// Its latest block.
    last_block: Option<BlockKey>,
    request: Request,
    /// The sink's numbers for its request, and then for its advisors'.
    numbers: Vec<u32>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
struct OpenCall {
    id: String,
    name: String,
    /// The reply that made it.
    index: u32,
    subtask_index: u32,
    block: BlockKey,
    touches: Touches,
    /// Kept for the task tools alone.
    input: Value,
}

/// A tool's result, with what its record has beside it.
pub struct CallResult<'a> {
    pub block: &'a Lazy<'a>,
    /// Gives the structured result, which is parsed only where it is needed.
    pub response: &'a dyn Fn() -> Value,
    /// What the person typed with it.
    pub remark: String,
    pub at: Option<Timestamp>,
    /// The folder with the outputs that were too large for the transcript.
    pub outputs: Option<&'a Path>,
}

impl Conversation {
    /// Takes in something sent to the model. `record` is a user record or a queued prompt.
    pub fn take_input(
        &mut self,
        out: &mut Sink,
        record: &Value,
        content: &Value,
        moment: Moment,
        is_own: bool,
    ) {
        match prompts::classify(record, content, is_own) {
            Input::Prompt(text) => {
                let images: Vec<_> = images(content).map(|url| Block::Image { url }).collect();
                if !text.is_empty() || !images.is_empty() {
                    self.begin(out, text, images, moment, record["type"] == "queued_command");
                }
            }
            Input::Command(text) => self.command = Some((text, moment)),
            Input::Interruption => {
                if let Some(subtask) = out.subtask().filter(|it| it.outcome != Outcome::Planned) {
                    subtask.outcome = Outcome::Interrupted;
                }
            }
            // Before the first prompt, and after a command, these are its set-up and no part of the work.
            Input::Machine(..) if out.totals.subtask_count == 0 || self.command.is_some() => {}
            Input::Machine(label, text) => {
                out.message(Message::new(
                    Role::System,
                    None,
                    moment.at,
                    vec![Block::Context { label: label.into(), text }],
                ));
            }
        }
    }

    fn begin(&mut self, out: &mut Sink, prompt: String, images: Vec<Block>, moment: Moment, is_queued: bool) {
        let Moment { at, identity } = moment;
        (self.command, self.retries) = (None, None);
        if !is_queued {
            // No reply goes on across a prompt, though a gateway may give the next the same id.
            self.replies.clear();
        }
        let had_prompt = std::mem::replace(&mut self.has_prompt, true);
        let blocks = [Block::Prompt { text: prompt.clone() }].into_iter().chain(images).collect();
        match out.subtask() {
            // Work that is logged before any prompt, as in a continued session, stays with the first.
            Some(first) if !had_prompt => {
                (first.outcome, first.result) = (Outcome::Open, None);
                out.set_prompt(prompt, identity);
            }
            before => {
                let kind = before.map_or(SubtaskKind::Initial, |before| match is_queued {
                    true => SubtaskKind::Steer,
                    false => SubtaskKind::after(before.outcome).unwrap_or(SubtaskKind::Resume),
                });
                out.begin(SubtaskEntry { kind, prompt, timestamp: at, ..SubtaskEntry::default() }, identity);
            }
        }
        let index = self.count_message(out, false);
        out.message(Message::new(Role::User, Some(index as usize), at, blocks));
        at.into_iter().for_each(|at| out.note_moment(at));
    }

    /// Counts one more API message in the last subtask, and returns its index.
    fn count_message(&mut self, out: &mut Sink, holds_results: bool) -> u32 {
        let index = out.totals.about.message_count;
        (out.totals.about.message_count, self.in_results) = (index + 1, holds_results);
        if let Some(subtask) = out.subtask() {
            subtask.message_range_start.get_or_insert(index);
            subtask.message_range_end = Some(index);
            subtask.message_count += 1;
        }
        index
    }

    pub fn take_reply(&mut self, out: &mut Sink, record: &Record, moment: Moment, is_own: bool) {
        let (at, is_error, message) = (moment.at, record.is_true("isApiErrorMessage"), &record.message);
        let is_synthetic = message.is("model", "<synthetic>");
        self.retries = None;
        if is_synthetic && !is_error {
            return;
        }
        if let Some((command, moment)) = self.command.take() {
            self.begin(out, command, Vec::new(), moment, false);
        }
        if out.totals.subtask_count == 0 {
            out.begin(SubtaskEntry { timestamp: at, ..SubtaskEntry::default() }, moment.identity);
        }
        at.into_iter().for_each(|at| out.note_moment(at));
        if is_own {
            self.turn_is_over =
                matches!(message.text("stop_reason").as_deref(), Some("end_turn" | "stop_sequence"));
        }
        let mut reply = self.reply(out, record, moment);
        if !is_synthetic {
            reply.add_usage(out, record);
        }

        let content = match record.content() {
            Value::Array(blocks) => blocks,
            text => vec![serde_json::json!({ "type": "text", "text": text })],
        };
        for mut part in content {
            let id = part.take_string("id");
            let is_task_tool = TASK_TOOLS.iter().any(|tool| part["name"] == *tool);
            let input = if is_task_tool { part["input"].clone() } else { Value::Null };
            let Some(block) = block(part, is_error).filter(|_| id.is_empty() || out.is_new(&id)) else {
                continue;
            };
            if let Some(subtask) = out.subtask().filter(|_| is_own) {
                note_ending(subtask, &block, message.is("stop_reason", "tool_use"));
            }
            let call = match &block {
                Block::Tool { call } => Some((call.name.clone(), Touches::of(call))),
                _ => None,
            };
            let block = reply.add_block(out, block, at);
            if let Some((name, touches)) = call {
                out.note_call(&name);
                let (index, subtask_index) = (reply.index, out.subtask_index());
                let call = OpenCall { id, name, index, subtask_index, block, touches, input };
                push_recent(&mut self.open_calls, call, RECENT_CALLS);
            }
        }
        push_recent(&mut self.replies, reply, RECENT_REPLIES);
    }

    /// Takes out the reply that a record belongs to, or starts it.
    fn reply(&mut self, out: &mut Sink, record: &Record, Moment { at, identity }: Moment) -> Reply {
        let (id, model) = (record.message.string("id"), record.message.string("model"));
        let known = self.replies.iter().rposition(|reply| reply.request.id == id && id.is_some());
        known.and_then(|at| self.replies.remove(at)).unwrap_or_else(|| Reply {
            request: Request {
                id,
                identity,
                subtask_index: out.subtask_index(),
                at,
                model,
                ..Request::default()
            },
            index: self.count_message(out, false),
            ..Reply::default()
        })
    }

    /// What its last records show it doing.
    pub fn activity(&self, subtask: &SubtaskEntry) -> Option<Activity> {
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

    /// Folds a result into its call. Returns what that says about tasks, and in which subtask.
    pub fn take_result(&mut self, out: &mut Sink, result: CallResult) -> Option<(Vec<Claim>, u32)> {
        let CallResult { block, response, remark, at, outputs } = result;
        if !self.in_results && out.totals.subtask_count > 0 {
            self.count_message(out, true);
        }
        at.into_iter().for_each(|at| out.note_moment(at));
        let id = block.text("tool_use_id").unwrap_or_default();
        let known = self.open_calls.iter().rposition(|call| call.id == id)?;
        let open = self.open_calls.remove(known)?;
        let (failed, content) = (block.is_true("is_error"), block.value("content"));
        let mut text = prompts::text_of(&content);
        if let Some(whole) = outputs.and_then(|folder| tools::persisted_output(&text, folder)) {
            out.bytes_read += whole.len() as u64;
            text = whole;
        }
        let has_claims = !failed && TASK_TOOLS.contains(&open.name.as_str());
        let claims =
            if has_claims { calls::claims(&open.name, &open.input, &response(), &text) } else { Vec::new() };

        let is_question = tools::outcome(&open.name).is_some();
        if let Some(subtask) = out.subtask().filter(|_| is_question && !failed) {
            subtask.outcome = Outcome::Open;
        }
        out.note_trail(&open.touches, failed, at);
        out.note_result(open.subtask_index, open.block.0, &open.name, failed, open.touches);
        if let Some(call) = out.call(open.block) {
            let reply = if is_question { tools::answer(&response(), &text) } else { String::new() };
            call.answer = Some(format!("{reply}\n\n{remark}").trim().to_owned()).filter(|it| !it.is_empty());
            call.logged.iter_mut().for_each(|edit| edit.result = response());
            (call.result, call.failed, call.images) = (Some(text), failed, images(&content).collect());
        }
        Some((claims, open.subtask_index))
    }
}

impl Reply {
    fn add_usage(&mut self, out: &mut Sink, record: &Record) {
        let usage = record.message.value("usage");
        requests::add_usage(&mut self.request, &usage);
        self.request.cost = self.request.cost.or(record.number("costUSD").map(Usd));
        let all = [self.request.clone()].into_iter().chain(requests::advisors(&self.request, &usage));
        for (at, request) in all.enumerate() {
            let number = out.request(self.numbers.get(at).copied(), request);
            self.numbers.extend((at == self.numbers.len()).then_some(number));
        }
    }

    /// It joins the reply's own message, unless another has come between.
    fn add_block(&mut self, out: &mut Sink, block: Block, at: Option<Timestamp>) -> BlockKey {
        let key = match self.last_block.filter(|(position, _)| position + 1 == out.totals.row_count) {
            Some((position, number)) => (position, number + 1),
            None => (out.message(Message::new(Role::Assistant, None, at, Vec::new())), 0),
        };
        let (subtask_index, index) = (out.subtask_index(), Some(self.index));
        out.block(key, BlockRow { subtask_index, role: Role::Assistant, index, at, block });
        *self.last_block.insert(key)
    }
}

fn note_ending(subtask: &mut SubtaskEntry, block: &Block, more_follows: bool) {
    let (outcome, words) = match block {
        Block::Error { text } => (Outcome::Failed, Some(text)),
        Block::Text { text } => (if more_follows { Outcome::Open } else { Outcome::Completed }, Some(text)),
        Block::Tool { call } => (tools::outcome(&call.name).unwrap_or_default(), call.speech.as_ref()),
        _ => (Outcome::Open, None),
    };
    subtask.outcome = outcome;
    subtask.result = words.cloned().or(subtask.result.take());
}

fn push_recent<T>(list: &mut VecDeque<T>, item: T, most: usize) {
    list.push_back(item);
    if list.len() > most {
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
