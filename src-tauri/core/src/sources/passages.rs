//! Gathers the text of a session that can be searched: prompts, answers, commands and paths.

use std::mem;

use serde::{Deserialize, Serialize};

use crate::model::{Block, Timestamp, ToolCall};

/// A long subtask is cut into passages of about this size, so that one more line rewrites only the last.
const PASSAGE_BYTES: usize = 16 * 1024;
/// Beyond these lies a pasted log, or a file written through the shell.
const MAX_TEXT_BYTES: usize = 128 * 1024;
const MAX_COMMAND_BYTES: usize = 4 * 1024;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Passage {
    /// Its place in the session, from 0.
    pub number: u32,
    pub subtask_index: u32,
    pub at: Option<Timestamp>,
    pub prompt: String,
    pub work: String,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Passages {
    #[serde(skip)]
    whole: Vec<Passage>,
    open: Passage,
}

impl Passages {
    pub fn add(&mut self, block: &Block, subtask_index: u32, at: Option<Timestamp>) {
        let open = &self.open;
        let is_used = !open.prompt.is_empty() || !open.work.is_empty();
        if is_used && (open.subtask_index != subtask_index || open.work.len() > PASSAGE_BYTES) {
            let next = Passage { number: open.number + 1, ..Passage::default() };
            self.whole.push(mem::replace(&mut self.open, next));
        }
        let open = &mut self.open;
        (open.subtask_index, open.at) = (subtask_index, at);
        match block {
            Block::Prompt { text } => add_line(&mut open.prompt, text, MAX_TEXT_BYTES),
            Block::Text { text } | Block::Error { text } => add_line(&mut open.work, text, MAX_TEXT_BYTES),
            Block::Tool { call } => {
                call.speech.iter().for_each(|speech| add_line(&mut open.work, speech, MAX_TEXT_BYTES));
                for target in targets(call) {
                    if !open.work.contains(target) {
                        add_line(&mut open.work, target, MAX_COMMAND_BYTES);
                    }
                }
            }
            Block::Thinking { .. } | Block::Image { .. } | Block::Context { .. } => {}
        }
    }

    /// Those that have been filled since the last call.
    pub fn take_whole(&mut self) -> Self {
        Self { whole: mem::take(&mut self.whole), open: self.open.clone() }
    }

    pub fn into_list(self) -> Vec<Passage> {
        self.whole.into_iter().chain([self.open]).collect()
    }
}

fn add_line(text: &mut String, line: &str, max_bytes: usize) {
    text.push_str(&line[..line.floor_char_boundary(max_bytes)]);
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
