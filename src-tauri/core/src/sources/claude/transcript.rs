//! Reads a transcript, on from a bookmark where there is one.

use std::{
    collections::{BTreeMap, HashSet},
    io,
    path::Path,
};

use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use super::lines::is_transcript;
use super::{
    calls,
    conversation::Conversation,
    lines::{Cursor, Lines},
    paths, prompts,
    record::Record,
    surroundings::Surroundings,
};
use crate::{
    model::*,
    sources::{
        Location, READER_VERSION,
        draft::Draft,
        json::{self, Members},
        stable_hash,
    },
    work,
};

/// Up to this size, reading a transcript again takes a few milliseconds.
const QUICKLY_READ_BYTES: u64 = 4 << 20;

/// All that must be known of a transcript's earlier lines to read its next one.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Bookmark {
    reader_version: u32,
    cursor: Cursor,
    was_replaced: bool,
    /// Only the cursor was kept, to tell a file that grew from one that was replaced.
    #[serde(default)]
    is_at_rest: bool,
    /// Hashes of the ids of records and tool calls. An old record can be written again much later.
    seen: HashSet<u64>,
    surroundings: Surroundings,
    conversation: Conversation,
    latest_millis: i64,
    /// The session's tasks as far as its own calls show them, for its checklist.
    tasks: Vec<(String, ChecklistItem)>,
    /// A hash of how each task was last listed. The same listing again is no news.
    listed: BTreeMap<String, u64>,
}

impl Bookmark {
    /// The start of a transcript. Its messages are kept only if they are wanted.
    pub fn start(with_messages: bool) -> Self {
        let conversation = Conversation::new(with_messages);
        Self { reader_version: READER_VERSION, conversation, ..Self::default() }
    }

    /// For a transcript that is unlikely to grow. A whole bookmark is a third of all that is stored of it.
    pub fn at_rest(self) -> Self {
        let Self { was_replaced, .. } = self;
        match self.cursor.offset < QUICKLY_READ_BYTES {
            true => Self { was_replaced, is_at_rest: true, cursor: self.cursor, ..Self::start(false) },
            false => self,
        }
    }

    fn restarted(&self) -> Self {
        Self::start(self.conversation.rows.is_some())
    }
}

pub fn read(id: &str, location: &Location, bookmark: Bookmark) -> Draft {
    let path = &location.place;
    let mut draft = Draft {
        agent: Agent::Claude,
        path: path.clone(),
        parent_id: paths::parent_id(path),
        ..Draft::default()
    };
    let about =
        location.files.get(1).map(|file| json::read_value(file, &mut draft.problems)).unwrap_or_default();
    let mut reader = Reader {
        id,
        lead_id: draft.parent_id.as_deref().unwrap_or(id),
        is_subagent: draft.parent_id.is_some() || id.starts_with("agent-"),
        actor: about.string("name").or(about.string("agentType")),
        facts: Vec::new(),
        mark: if bookmark.reader_version == READER_VERSION { bookmark } else { bookmark.restarted() },
    };
    let outcome = reader.read(path, &mut draft.bytes_read);
    let Reader { facts, mut mark, .. } = reader;

    let notes = [
        mark.was_replaced.then(|| "Became shorter or was replaced.".into()),
        mark.cursor.problem(),
        matches!(outcome, Ok(true)).then(|| "The last line is cut short, or still being written.".into()),
    ];
    draft.problems.extend(notes.into_iter().flatten().map(|note| Problem::new(path, note)));
    draft.problems.extend(outcome.as_ref().err().map(|cause| Problem::unreadable(path, cause)));
    draft.damaged = mark.was_replaced || outcome.is_err();
    draft.title = about.string("description").or_else(|| mark.surroundings.title(&mark.seen));
    draft.branch = mark.surroundings.get("gitBranch").map(String::from);
    draft.environment = mark.surroundings.environment();
    draft.environment.facts.extend(about.text("agentType").map(|kind| Field::new("Subagent type", kind)));
    draft.history_len = mark.conversation.message_count as usize;
    let editor = (mark.surroundings.get("entrypoint") == Some("claude-vscode")).then(|| "VS Code".into());
    draft.activity = mark.conversation.activity().map(|activity| Activity { editor, ..activity });
    let passages = mark.conversation.ledger.passages.take_whole();
    draft.ledger = mark.conversation.ledger.clone();
    draft.ledger.passages = passages;
    draft.rows = mark.conversation.rows.clone().unwrap_or_default();
    (draft.facts, draft.bookmark) = (facts, Some(mark));
    draft
}

struct Reader<'a> {
    id: &'a str,
    lead_id: &'a str,
    is_subagent: bool,
    actor: Option<String>,
    /// Those of the lines read this time.
    facts: Vec<Fact>,
    mark: Bookmark,
}

impl Reader<'_> {
    /// Returns whether an unfinished line is left.
    fn read(&mut self, path: &Path, bytes_read: &mut u64) -> io::Result<bool> {
        let mut lines = Lines::open(path)?;
        let is_replaced = !lines.continues(&self.mark.cursor)?;
        if is_replaced || self.mark.is_at_rest || lines.was_edited(&self.mark.cursor) {
            self.mark =
                Bookmark { was_replaced: is_replaced || self.mark.was_replaced, ..self.mark.restarted() };
        }
        let mut cursor = self.mark.cursor.clone();
        let outcome = lines.read(&mut cursor, |record, offset| self.take(record, offset));
        (self.mark.cursor, *bytes_read) = (cursor, lines.bytes_read);
        work::count_file(lines.bytes_read);
        outcome
    }

    fn take(&mut self, record: &Record, offset: u64) {
        let Bookmark { seen, conversation, surroundings, .. } = &mut self.mark;
        let mut is_new = |id: &str| seen.insert(stable_hash(id.as_bytes()));
        let kind = record.text("type").unwrap_or_default();
        if kind == "progress" || record.text("uuid").is_some_and(|uuid| !is_new(&uuid)) {
            return;
        }
        surroundings.take(record);
        conversation.ledger.project = conversation.ledger.project.take().or_else(|| record.string("cwd"));
        // The oldest transcripts have their subagents' records in among their own.
        let is_own = self.is_subagent || !record.is_true("isSidechain");
        match kind.as_ref() {
            "assistant" => conversation.take_reply(record, is_own, is_new),
            "user" => self.take_user(record, is_own, offset),
            "system" if record.is("subtype", "turn_duration") => conversation.turn_is_over = true,
            "system" if record.is("subtype", "api_error") => {
                let failures = conversation.retries.map_or(1, |(failures, _)| failures.saturating_add(1));
                conversation.retries = record.time("timestamp").map(|at| (failures, at));
            }
            "attachment" => self.take_attachment(record, is_own, offset),
            _ => {}
        }
    }

    fn take_user(&mut self, record: &Record, is_own: bool, offset: u64) {
        let at = record.time("timestamp");
        let results: Vec<_> = record.blocks.iter().filter(|block| block.is("type", "tool_result")).collect();
        if results.is_empty() {
            self.mark.conversation.take_input(&record.to_value(), &record.content(), at, is_own);
        }
        let response = || if results.len() == 1 { record.value("toolUseResult") } else { Value::Null };
        let texts = record.blocks.iter().filter(|block| block.is("type", "text") && !results.is_empty());
        let remarks: Vec<_> = texts.filter_map(|block| prompts::remark(&block.text("text")?)).collect();
        let mut remark = remarks.join("\n\n");
        for result in &results {
            let remark = std::mem::take(&mut remark);
            if let Some((claims, subtask_index)) =
                self.mark.conversation.take_result(result, response, &remark, at)
            {
                self.note(
                    &result.text("tool_use_id").unwrap_or_default(),
                    claims,
                    record,
                    subtask_index,
                    offset,
                );
            }
        }
    }

    fn take_attachment(&mut self, record: &Record, is_own: bool, offset: u64) {
        let (attachment, conversation) = (record.object("attachment"), &mut self.mark.conversation);
        if attachment.is("type", "queued_command") && attachment.is("commandMode", "prompt") {
            let (attachment, is_own) = (attachment.to_value(), is_own && !record.is_true("isMeta"));
            conversation.take_input(&attachment, &attachment["prompt"], record.time("timestamp"), is_own);
        } else if attachment.is("type", "task_reminder") {
            let key = record.string("uuid").unwrap_or_else(|| format!("{}@{offset}", self.id));
            let subtask_index = conversation.ledger.subtask_index();
            self.note(&key, calls::snapshot(&attachment.value("content")), record, subtask_index, offset);
        }
    }

    fn note(&mut self, call_id: &str, claims: Vec<Claim>, record: &Record, subtask_index: u32, offset: u64) {
        let at = record.time("timestamp");
        // The lines are in their true order, even if the clock was put back between them.
        self.mark.latest_millis = self.mark.latest_millis.max(at.map_or(0, Timestamp::millis));
        for (number, claim) in claims.into_iter().enumerate() {
            if !self.is_news(&claim) {
                continue;
            }
            self.update_checklist(&claim, at);
            // A subagent shares its parent's tasks, but has a todo list of its own.
            let session_id = if matches!(claim, Claim::Todos { .. }) { self.id } else { self.lead_id };
            let origin = Origin {
                session_id: Some(session_id.into()),
                spot: Some(SessionSpot { session_id: self.id.into(), subtask_index }),
                actor: self.actor.clone().or(record.string("agentName")),
                list_id: record.string("teamName"),
                agent_name: None,
            };
            let (key, order) =
                (format!("{call_id}/{number}"), (self.mark.latest_millis, offset + number as u64));
            self.facts.push(Fact { key, source: TaskSource::Transcript, order, at, origin, claim });
        }
    }

    fn is_news(&mut self, claim: &Claim) -> bool {
        match claim {
            Claim::Listed { id, fields } => {
                let hash = crate::sources::hash_of(fields);
                self.mark.listed.insert(id.clone(), hash) != Some(hash)
            }
            _ => {
                claim.task_id().and_then(|id| self.mark.listed.remove(id));
                true
            }
        }
    }

    fn update_checklist(&mut self, claim: &Claim, at: Option<Timestamp>) {
        let item = |text: &str, status| ChecklistItem { text: text.into(), status, depth: 0 };
        let tasks = &mut self.mark.tasks;
        let items = match (claim, claim.task_id().zip(claim.fields())) {
            (Claim::Todos { items }, _) => {
                items.iter().filter_map(|todo| Some(item(&todo.text, item_status(todo.status)?))).collect()
            }
            (_, Some((id, fields))) => {
                let is_new =
                    matches!(claim, Claim::Created { .. }) || !tasks.iter().any(|(known, _)| known == id);
                tasks.extend(
                    fields
                        .subject
                        .as_ref()
                        .filter(|_| is_new)
                        .map(|text| (id.into(), item(text, ItemStatus::Pending))),
                );
                let Some(place) = tasks.iter().rposition(|(known, _)| known == id) else { return };
                let task = &mut tasks[place].1;
                task.text = fields.subject.clone().unwrap_or(task.text.clone());
                match fields.status.as_deref().and_then(TaskStatus::from_id).map(item_status) {
                    Some(Some(status)) => task.status = status,
                    Some(None) => drop(tasks.remove(place)),
                    None => {}
                }
                tasks.iter().map(|(_, task)| task.clone()).collect()
            }
            _ => return,
        };
        self.mark.conversation.ledger.note_checklist(items, at);
    }
}

fn item_status(status: TaskStatus) -> Option<ItemStatus> {
    match status {
        TaskStatus::Pending => Some(ItemStatus::Pending),
        TaskStatus::InProgress => Some(ItemStatus::InProgress),
        TaskStatus::Completed => Some(ItemStatus::Completed),
        TaskStatus::Deleted => None,
    }
}
