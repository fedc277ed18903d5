//! What one read of a session hands to the store. Each row has a key, and replaces the stored row with that key.

use std::{
    collections::{BTreeMap, HashMap},
    path::PathBuf,
};

use super::passages::Passage;
use crate::{model::*, text::one_line};

/// A longer stretch of work is stored as several, so that a day's are found by their starts.
pub const LONGEST_SPAN_MILLIS: i64 = 6 * 60 * 60 * 1000;

#[derive(Debug, Default)]
pub struct Rows {
    /// The subtask that the read went back to, if it did not go on from the last.
    pub restart_at: Option<u32>,
    /// More is waiting in the files. It is read once these rows are stored.
    pub is_unfinished: bool,
    pub subtasks: BTreeMap<u32, SubtaskRow>,
    /// By subtask. They are apart, so that a long one is not written again with each line that follows it.
    pub prompts: BTreeMap<u32, String>,
    pub blocks: BTreeMap<BlockKey, BlockRow>,
    /// The calls whose outputs came from files of their own, by each file's name.
    pub side_outputs: BTreeMap<String, BlockKey>,
    /// Files that it names and that are missing or not yet whole, each with its stamp when it was tried.
    pub awaited: Vec<(PathBuf, String)>,
    pub requests: BTreeMap<u32, Request>,
    /// The stretches of time in which it was at work, in milliseconds.
    pub spans: BTreeMap<u32, (i64, i64)>,
    pub files: BTreeMap<String, FileUse>,
    /// `None` takes an item off the checklist.
    pub checklist_items: BTreeMap<u32, Option<ChecklistItem>>,
    pub checklist_steps: BTreeMap<u32, ChecklistStep>,
    pub passages: Vec<Passage>,
    pub facts: Vec<Fact>,
    /// The last reading of each limit and window.
    pub allowances: BTreeMap<(String, u32), Allowance>,
    pub spawns: Vec<Spawn>,
    /// What the reader asked to be able to recall, by the hash of its name.
    pub remembered: HashMap<u64, String>,
}

#[derive(Debug, Clone, Default)]
pub struct SubtaskRow {
    /// Without its prompt, tokens and cost, which come from other rows.
    pub entry: SubtaskEntry,
    /// That of its first message.
    pub position: u32,
    /// It holds work that no prompt of the person's began.
    pub is_unprompted: bool,
    pub identity: Option<Identity>,
}

/// A message's position in its session, and a block's number in that message.
pub type BlockKey = (u32, u32);

#[derive(Debug, Clone)]
pub struct BlockRow {
    pub subtask_index: u32,
    pub role: Role,
    pub index: Option<u32>,
    pub at: Option<Timestamp>,
    pub block: Block,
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

/// The rows that earlier reads of a session have stored, for a later one to amend.
pub trait Stored {
    fn subtask(&self, index: u32) -> Option<SubtaskRow>;
    /// Each with its prompt and its requests. Those that an earlier version stored without their messages are left out.
    fn subtasks_from(&self, first: u32) -> Vec<(SubtaskRow, Vec<Request>)>;
    fn messages(&self, subtask: u32) -> Vec<Message>;
    fn block(&self, key: BlockKey) -> Option<BlockRow>;
    fn side_output(&self, name: &str) -> Option<String>;
    fn file(&self, path: &str) -> Option<FileUse>;
    fn recall(&self, key: u64) -> Option<String>;
}
