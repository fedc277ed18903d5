//! One response of the model, which is logged a block to a line.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{record::Record, requests, tools};
use crate::{
    model::*,
    sources::{BlockKey, BlockRow, Sink, json::Members},
};

const PLACEHOLDER_TOKENS: usize = 40;
/// What the JSON around a block's own text takes.
const BLOCK_FRAME_BYTES: usize = 80;

/// Each of its lines repeats its usage.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Reply {
    pub index: u32,
    /// Its latest block.
    last_block: Option<BlockKey>,
    pub request: Request,
    /// The sink's numbers for its request, and then for its advisors'.
    numbers: Vec<u32>,
}

impl Reply {
    pub fn new(index: u32, request: Request) -> Self {
        Self { index, request, ..Self::default() }
    }

    pub fn add_usage(&mut self, out: &mut Sink, record: &Record) {
        let usage = record.message.value("usage");
        requests::add_usage(&mut self.request, &usage);
        self.request.cost = self.request.cost.or(record.number("costUSD").map(Usd));
        // No text has as many as ten bytes to a token. A reply whose end was logged has its real count.
        let output = self.request.tokens.output as usize;
        let written = || record.content().to_string().len();
        self.request.is_placeholder = record.message.text("stop_reason").is_none()
            && output < PLACEHOLDER_TOKENS
            && (self.request.is_placeholder || written() > 10 * output + BLOCK_FRAME_BYTES);
        let all = [self.request.clone()].into_iter().chain(requests::advisors(&self.request, &usage));
        for (at, request) in all.enumerate() {
            let number = out.request(self.numbers.get(at).copied(), request);
            self.numbers.extend((at == self.numbers.len()).then_some(number));
        }
        out.note_context(&self.request);
    }

    /// It joins the reply's own message, unless another has come between.
    pub fn add_block(&mut self, out: &mut Sink, block: Block, at: Option<Timestamp>) -> BlockKey {
        let key = match self.last_block.filter(|(position, _)| position + 1 == out.totals.row_count) {
            Some((position, number)) => (position, number + 1),
            None => (out.message(Message::new(Role::Assistant, None, at, Vec::new())), 0),
        };
        let (subtask_index, index) = (out.subtask_index(), Some(self.index));
        out.block(key, BlockRow { subtask_index, role: Role::Assistant, index, at, block });
        *self.last_block.insert(key)
    }
}

pub fn block(mut part: Value, is_error: bool) -> Option<Block> {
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

pub fn note_ending(subtask: &mut SubtaskEntry, block: &Block, more_follows: bool) {
    let (outcome, words) = match block {
        Block::Error { text } => (Outcome::Failed, Some(text)),
        Block::Text { text } => (if more_follows { Outcome::Open } else { Outcome::Completed }, Some(text)),
        Block::Tool { call } => (tools::outcome(&call.name).unwrap_or_default(), call.speech.as_ref()),
        _ => (Outcome::Open, None),
    };
    subtask.outcome = outcome;
    subtask.result = words.cloned().or(subtask.result.take());
}
