//! Gathers the prompts, answers, commands and paths of each subtask, which search ranks as one document.

use std::mem;

use serde::{Deserialize, Serialize};

use crate::model::{Block, Timestamp, ToolCall};

use crate::mask::safe_end;

/// A long subtask is cut into passages of about this size, so that one more line rewrites only the last.
const PASSAGE_BYTES: usize = 16 * 1024;
/// Beyond these lies a pasted log, or a file written through the shell.
const MAX_TEXT_BYTES: usize = 128 * 1024;
const MAX_COMMAND_BYTES: usize = 4 * 1024;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Passage {
    /// Its place in the session, from 0.
    pub number: u32,
    pub subtask_index: u32,
    pub at: Option<Timestamp>,
    /// That of its first message.
    pub position: Option<u32>,
    pub prompt: String,
    pub work: String,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Passages {
    pub open: Passage,
}

impl Passages {
    /// A passage that is full is moved to `whole`.
    pub fn add(
        &mut self,
        block: &Block,
        (subtask_index, position): (u32, u32),
        at: Option<Timestamp>,
        whole: &mut Vec<Passage>,
    ) {
        let open = &self.open;
        if open.subtask_index != subtask_index && !(open.prompt.is_empty() && open.work.is_empty()) {
            whole.push(self.close());
        }
        let open = &mut self.open;
        (open.subtask_index, open.at) = (subtask_index, at);
        open.position.get_or_insert(position);
        match block {
            Block::Prompt { text } => add_line(&mut open.prompt, text, MAX_TEXT_BYTES),
            Block::Text { text } | Block::Error { text } => add_line(&mut open.work, text, MAX_TEXT_BYTES),
            Block::Tool { call } => {
                call.speech.iter().for_each(|speech| add_line(&mut open.work, speech, MAX_TEXT_BYTES));
                call.answer.iter().for_each(|answer| add_line(&mut open.prompt, answer, MAX_TEXT_BYTES));
                for target in targets(call) {
                    if !open.work.contains(target) {
                        add_line(&mut open.work, target, MAX_COMMAND_BYTES);
                    }
                }
            }
            Block::Thinking { .. } | Block::Image { .. } | Block::Context { .. } => {}
        }
        if open.prompt.len().max(open.work.len()) > PASSAGE_BYTES {
            whole.push(self.close());
        }
    }

    fn close(&mut self) -> Passage {
        let next = Passage { number: self.open.number + 1, ..Passage::default() };
        mem::replace(&mut self.open, next)
    }
}

fn add_line(text: &mut String, line: &str, max_bytes: usize) {
    text.push_str(&line[..safe_end(line, max_bytes)]);
    text.push('\n');
}

/// The summary is cut short, so it stands in only where the call has no command or file.
fn targets(call: &ToolCall) -> Vec<&str> {
    let commands =
        call.input.iter().filter(|field| field.name.starts_with("command")).map(|field| &field.value);
    let whole: Vec<_> = commands
        .chain(call.edits.iter().map(|edit| &edit.path))
        .chain(&call.files_read)
        .map(String::as_str)
        .collect();
    if whole.is_empty() { vec![&call.summary] } else { whole }
}
