//! What a source hands over. `assemble` works out the rest in the same way for every agent.

use std::{ops::Range, path::PathBuf, sync::Arc};

use super::{Bookmark, ledger::Ledger};

use crate::{model::*, text::one_line};

#[derive(Debug, Default)]
pub struct Draft {
    pub agent: Agent,
    pub path: PathBuf,
    /// Where the source has a better one than the first prompt.
    pub title: Option<String>,
    pub project: Option<String>,
    pub branch: Option<String>,
    pub parent_id: Option<String>,
    /// A source gives either its turns, or the totals and rows that it has kept as it went.
    pub turns: Vec<Turn>,
    pub ledger: Ledger,
    pub rows: Vec<Arc<Message>>,
    pub bookmark: Option<Bookmark>,
    pub bytes_read: u64,
    pub facts: Vec<Fact>,
    /// The ledger adds its own trail to it.
    pub activity: Option<Activity>,
    /// The length of the history that the turns' ranges point into.
    pub history_len: usize,
    pub environment: Environment,
    /// The checklist as it stands, where that is kept apart from the turns.
    pub checklist: Vec<ChecklistItem>,
    pub files_edited_by_user: Vec<String>,
    /// Files that the source lists as read, whether or not a tool call shows it.
    pub files_in_context: Vec<String>,
    pub problems: Vec<Problem>,
    pub damaged: bool,
}

/// A prompt and the work that followed.
#[derive(Debug, Default)]
pub struct Turn {
    pub kind: SubtaskKind,
    pub prompt: String,
    /// The images and files that came with the prompt.
    pub attachments: Vec<Block>,
    pub timestamp: Option<Timestamp>,
    /// The later moments at which something happened, in order.
    pub activity: Vec<Timestamp>,
    /// May be empty. `None` if the prompt is not in the history.
    pub range: Option<Range<usize>>,
    /// The rows after the prompt's own.
    pub messages: Vec<Message>,
    /// A reply that has not reached the history yet: shown, but not counted.
    pub unsaved: Vec<Message>,
    pub usage: Vec<Usage>,
    pub outcome: Outcome,
    pub result: Option<String>,
    pub checklists: Vec<(Option<Timestamp>, Vec<ChecklistItem>)>,
    /// The prompts that it handed to child sessions.
    pub delegations: Vec<(Option<Timestamp>, String)>,
    pub approximate: bool,
}

/// What one request to a model used.
#[derive(Debug, Clone, Copy, Default)]
pub struct Usage {
    pub tokens: Tokens,
    pub cost: Option<Usd>,
}

/// A session's request for a child session, by which a child that names no parent is found.
#[derive(Debug, Clone)]
pub struct Spawn {
    pub prompt_key: String,
    pub at: Timestamp,
}

/// The opening of a prompt, without the spacing and escaping that change on the way to a child.
pub fn prompt_key(prompt: &str) -> String {
    one_line(&prompt.replace('\\', ""), 400)
}
