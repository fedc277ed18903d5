//! Turns a history into the rows that a person reads, with each result folded into its call.

use std::{collections::VecDeque, mem};

use super::{
    history::{Entry, Part},
    parsed::Turn,
    tools, wrappers,
    xml::{self, Piece},
};
use crate::model::{Block, Message, Outcome, Role, ToolCall, Verb};

/// Reminders that Cline repeats to its model every few messages. They say nothing of the work.
const REMINDERS: [&str; 3] = ["# task_progress", "# TODO LIST", "# Todo"];
const NOTES: [(&str, &str); 5] = [
    ("[TASK RESUMPTION]", "Task resumed"),
    ("[ERROR]", "Reminder to use a tool"),
    ("This session is being continued", "Summary of the earlier conversation"),
    ("New instructions", "Task resumed"),
    ("New message", "Task resumed"),
];

/// A history's rows, one for each entry, to be handed out to the turns.
pub struct Rows(Vec<Message>);

impl Rows {
    /// `prompts` are the entries that hold a prompt, in order. Rows are numbered from `first_index`.
    /// The entries' parts are moved into the rows.
    pub fn new(entries: &mut [Entry], prompts: &[usize], first_index: usize) -> Self {
        let mut folder = Folder::default();
        for (index, entry) in entries.iter_mut().enumerate() {
            let parts = mem::take(&mut entry.parts);
            let (role, blocks) = if entry.is_summary {
                (Role::System, summary_blocks(parts))
            } else if entry.from_user {
                (Role::System, folder.take_results(parts, prompts.binary_search(&index).is_ok()))
            } else if entry.metadata["displayRole"] == "error" {
                let error =
                    |part| if let Part::Text(text) = part { Some(Block::Error { text }) } else { None };
                (Role::Assistant, parts.into_iter().filter_map(error).collect())
            } else {
                (Role::Assistant, folder.open_calls(parts))
            };
            folder.rows.push(Message::new(role, Some(first_index + index), entry.timestamp, blocks));
        }
        Self(folder.rows)
    }

    pub fn get_mut(&mut self, index: usize) -> Option<&mut Message> {
        self.0.get_mut(index)
    }

    pub fn take(&mut self, entries: std::ops::Range<usize>) -> Vec<Message> {
        let rows = self.0.get_mut(entries).into_iter().flatten().filter(|row| !row.blocks.is_empty());
        rows.map(|row| Message { blocks: mem::take(&mut row.blocks), ..*row }).collect()
    }

    /// Gives a turn its rows. What came with the prompt goes into the prompt's own row.
    pub fn fill(&mut self, turn: &mut Turn, entries: std::ops::Range<usize>) {
        if entries.is_empty() {
            return;
        }
        let has_images = turn.attachments.iter().any(|block| matches!(block, Block::Image { .. }));
        if let Some(row) = self.0.get_mut(entries.start).filter(|row| row.role == Role::System) {
            turn.attachments.extend(
                row.blocks.drain(..).filter(|block| !(has_images && matches!(block, Block::Image { .. }))),
            );
        }
        turn.messages = self.take(entries);
    }
}

/// How a turn ended, judged from its rows, for when there is no log to say.
pub fn ending(rows: &[Message], prose_completes: bool) -> (Outcome, Option<String>) {
    let prose = |row: &Message| {
        row.blocks.iter().rev().find_map(|block| match block {
            Block::Text { text } => Some(text.clone()),
            _ => None,
        })
    };
    let mut replies = rows.iter().rev().filter(|row| row.role == Role::Assistant);
    let Some(last) = replies.clone().next() else { return (Outcome::Open, None) };
    if let Some(Block::Error { text }) = last.blocks.last() {
        return (Outcome::Failed, Some(text.clone()));
    }
    match last.tool_calls().last().map(|call| (call, tools::outcome(&call.name))) {
        Some((call, Some(outcome))) => (outcome, call.speech.clone()),
        None if prose_completes => (Outcome::Completed, prose(last)),
        _ => (Outcome::Open, replies.find_map(prose)),
    }
}

/// A call that the agent did not run gets a sentence in place of a result.
fn refusal_header(text: &str) -> Option<(&str, &str)> {
    let inner = text.strip_prefix("Skipping tool [").or(text.strip_prefix("Tool ["))?;
    Some((inner.split([' ', ']']).next()?, text))
}

fn summary_blocks(parts: Vec<Part>) -> Vec<Block> {
    let texts = parts.into_iter().filter_map(|part| match part {
        Part::Text(text) => Some(text),
        _ => None,
    });
    texts.map(|text| Block::Context { label: "Summary of the earlier conversation".into(), text }).collect()
}

/// Where a call is among the rows.
#[derive(Clone, Copy)]
struct Place {
    row: usize,
    block: usize,
}

#[derive(Default)]
struct Folder {
    rows: Vec<Message>,
    /// The latest reply's calls that have no result yet, with their ids.
    unanswered: VecDeque<(String, Place)>,
    last_answered: Option<Place>,
}

impl Folder {
    fn open_calls(&mut self, parts: Vec<Part>) -> Vec<Block> {
        // With native calls on, a tool's tag in the prose is only prose.
        let native = parts.iter().any(|part| matches!(part, Part::Call { .. }));
        let mut blocks = Vec::new();
        let mut ids = VecDeque::new();
        for part in parts {
            match part {
                Part::Text(text) if native => blocks.push(Block::Text { text: text.trim().into() }),
                Part::Text(text) => blocks.extend(xml::pieces(&text).into_iter().filter_map(piece_block)),
                Part::Thinking(text) => blocks.push(Block::Thinking { text }),
                Part::Image(url) => blocks.push(Block::Image { url }),
                Part::Call { id, name, input } => {
                    ids.push_back(id);
                    blocks.push(Block::Tool { call: tools::call(&name, input) });
                }
                Part::File { .. } | Part::Result { .. } => {}
            }
        }
        let calls = blocks.iter().enumerate().filter(|(_, block)| matches!(block, Block::Tool { .. }));
        let row = self.rows.len();
        let opened: VecDeque<_> =
            calls.map(|(block, _)| (ids.pop_front().unwrap_or_default(), Place { row, block })).collect();
        if !opened.is_empty() {
            self.unanswered = opened;
        }
        blocks
    }

    /// Moves a message's results into their calls, and returns what is left of it.
    fn take_results(&mut self, parts: Vec<Part>, holds_prompt: bool) -> Vec<Block> {
        let mut left = Vec::new();
        // A result that is written as text can run over several blocks.
        let mut current = None;
        for part in parts {
            match part {
                Part::Result { id, text, images, failed } => {
                    let body = wrappers::result_header(&text).map_or(text.as_str(), |(_, body)| body);
                    match self.answer(|call_id, _| call_id == id).and_then(|place| self.call(place)) {
                        Some(call) => {
                            add_result(call, body);
                            call.failed |= failed;
                            call.images.extend(images);
                        }
                        None => left.push(Block::Context { label: "Tool result".into(), text }),
                    }
                }
                Part::Text(text) => left.extend(self.take_text(text, &mut current, holds_prompt)),
                Part::Image(url) => {
                    match current.filter(|_| !holds_prompt).and_then(|place| self.call(place)) {
                        Some(call) => call.images.push(url),
                        None => left.push(Block::Image { url }),
                    }
                }
                Part::File { path, content } => left.push(Block::Context { label: path, text: content }),
                Part::Thinking(_) | Part::Call { .. } => {}
            }
        }
        left
    }

    fn take_text(&mut self, text: String, current: &mut Option<Place>, holds_prompt: bool) -> Option<Block> {
        if let Some((name, body)) = wrappers::result_header(&text).or(refusal_header(&text)) {
            // Roo answers `new_task` twice: when the child starts, and when it is done.
            let answered_again =
                self.last_answered.filter(|place| self.call(*place).is_some_and(|call| call.name == name));
            *current = self.answer(|_, call| call.name == name).or(answered_again);
            if let Some(call) = current.and_then(|place| self.call(place)) {
                add_result(call, body);
                return None;
            }
            return Some(Block::Context { label: format!("Result of {name}"), text: body.into() })
                .filter(|_| !body.is_empty());
        }
        let opens_with = |words: &str| text.trim_start().starts_with(words);
        let note = NOTES.iter().find(|(words, _)| opens_with(words)).map(|(_, label)| *label);
        let is_reminder = REMINDERS.iter().any(|words| opens_with(words));
        if let Some(call) = current.and_then(|place| self.call(place)) {
            let awaited = call.result.as_ref().is_none_or(String::is_empty);
            if awaited || (note.is_none() && !is_reminder) {
                add_result(call, &text);
                return None;
            }
        }
        *current = None;
        let (label, text) = match wrappers::appendix(&text).filter(|_| holds_prompt) {
            Some(appendix) => ("Mentioned content", appendix),
            None => (note.unwrap_or("Sent to the model"), text.trim()),
        };
        (!is_reminder && !text.is_empty()).then(|| Block::Context { label: label.into(), text: text.into() })
    }

    fn answer(&mut self, is_wanted: impl Fn(&str, &ToolCall) -> bool) -> Option<Place> {
        let found = self.unanswered.iter().position(|(id, place)| {
            matches!(&self.rows[place.row].blocks[place.block], Block::Tool { call } if is_wanted(id, call))
        })?;
        self.last_answered = self.unanswered.remove(found).map(|(_, place)| place);
        self.last_answered
    }

    fn call(&mut self, place: Place) -> Option<&mut ToolCall> {
        match self.rows.get_mut(place.row)?.blocks.get_mut(place.block)? {
            Block::Tool { call } => Some(call),
            _ => None,
        }
    }
}

fn piece_block(piece: Piece) -> Option<Block> {
    let words = |text: &str| Some(text.trim().to_owned()).filter(|text| !text.is_empty());
    match piece {
        Piece::Prose(text) => words(text).map(|text| Block::Text { text }),
        Piece::Thinking(text) => words(text).map(|text| Block::Thinking { text }),
        Piece::Call { name, input } => Some(Block::Tool { call: tools::call(name, input) }),
    }
}

fn add_result(call: &mut ToolCall, text: &str) {
    let result = call.result.get_or_insert_default();
    if result.is_empty() {
        // A reply to a question or a result is the next prompt, not a failure.
        call.failed |= call.speech.is_none() && tools::reports_failure(text);
        call.exit_code = tools::exit_code(text).filter(|_| call.verb == Some(Verb::Run));
    } else {
        result.push_str("\n\n");
    }
    result.push_str(text);
}
