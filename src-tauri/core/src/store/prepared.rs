//! A reading, masked and compressed. That is done on the threads that read, so that the one that
//! writes is left with SQLite's own work.

use std::collections::{BTreeMap, HashMap};

use rusqlite::types::Value;
use xxhash_rust::xxh3::xxh3_64;

use super::{
    chunks::{Chunk, Chunks},
    documents::Document,
    formats::{StoredBlock, StoredFileUse, StoredSubtask, StoredSummary, role_name},
    packed::{self, pack},
};
use crate::{
    changes::deed_of,
    hash::hash_of,
    mask::{MASK, Masker},
    model::*,
    normal_form::{filter_text_of, folded},
    sources::{BlockKey, BlockRow, Reading, SessionTotals, Spawn, SubtaskRow},
};

/// For a smaller body, looking for its twin would cost more than storing it again.
const SHARED_BYTES: usize = 4096;

/// What the index knows of a reading, besides what was read.
pub struct Context<'a> {
    pub summary: SessionSummary,
    pub agent: Option<&'a AgentInfo>,
    /// With the version of the source that made it.
    pub cursor: Option<(u32, serde_json::Value)>,
    pub born_millis: i64,
    /// Of the stored blocks, for a reading that gives them again.
    pub hashes: HashMap<BlockKey, i64>,
    pub masker: Masker,
    /// The Taskmaster tasks that its blocks name.
    pub mentions: BTreeMap<BlockKey, Vec<PlacedMention>>,
}

pub struct Prepared {
    pub(super) summary: String,
    pub(super) parent_id: Option<String>,
    pub(super) repository: Option<String>,
    pub(super) prompt_key: String,
    pub(super) filter_text: String,
    pub(super) born_millis: i64,
    pub(super) is_always_listed: bool,
    pub(super) totals: Value,
    pub(super) cursor: Option<(u32, Value)>,
    pub(super) restart_at: Option<u32>,
    pub(super) is_unfinished: bool,
    pub(super) extent: Extent,
    pub(super) subtasks: Vec<PreparedSubtask>,
    /// Each with its number, and its text for the filter.
    pub(super) prompts: Vec<(u32, String, Value)>,
    pub(super) blocks: Vec<PreparedBlock>,
    /// Stored, and no longer in the session.
    pub(super) stale_blocks: Vec<BlockKey>,
    pub(super) side_outputs: BTreeMap<String, BlockKey>,
    pub(super) requests: BTreeMap<u32, Request>,
    pub(super) spans: BTreeMap<u32, (i64, i64)>,
    pub(super) files: BTreeMap<String, String>,
    pub(super) checklist_items: Vec<(u32, Option<String>)>,
    pub(super) checklist_steps: Vec<(u32, String)>,
    pub(super) remembered: BTreeMap<i64, String>,
    pub(super) activity: Option<Activity>,
    pub(super) documents: Vec<Document>,
    pub(super) chunks: Vec<Chunk>,
    pub(super) facts: Vec<Fact>,
    pub(super) allowances: Vec<Allowance>,
    pub(super) spawns: Vec<Spawn>,
}

/// How many rows of each kind the session has.
pub(super) struct Extent {
    pub subtasks: u32,
    pub messages: u32,
    pub requests: u32,
    pub spans: u32,
    pub checklist_steps: u32,
    pub passages: u32,
}

pub(super) struct PreparedSubtask {
    pub number: u32,
    pub position: u32,
    pub at_millis: Option<i64>,
    pub is_unprompted: bool,
    pub is_undone: bool,
    pub identity: Option<Identity>,
    pub entry: Value,
}

pub(super) struct PreparedBlock {
    pub key: BlockKey,
    pub subtask: u32,
    pub role: &'static str,
    pub index: Option<u32>,
    pub at_millis: Option<i64>,
    pub kind: &'static str,
    pub tool: Option<String>,
    pub deed: Option<&'static str>,
    pub hash: i64,
    pub body: Value,
    /// For one that is large enough to be worth sharing.
    pub body_hash: Option<i64>,
    pub mentions: Vec<PlacedMention>,
}

impl Prepared {
    pub fn of(reading: Reading, context: Context) -> serde_json::Result<Self> {
        let Reading { mut totals, rows, activity, .. } = reading;
        // Its document has them, and gives them back to the next read.
        (totals.passages.open.prompt, totals.passages.open.work) = Default::default();
        let Context { summary, agent, cursor, born_millis, mut hashes, masker, mut mentions } = context;
        let mask = |text: &str| masker.text(text).into_owned();
        let labels =
            [summary.id.as_str(), &summary.title, agent.map_or(summary.agent.id(), |info| info.label)];
        let labels: Vec<_> = labels
            .into_iter()
            .chain(
                [&summary.project, &summary.repository, &summary.branch, &summary.model]
                    .into_iter()
                    .flat_map(Option::as_deref),
            )
            .collect();
        let prompt = |(number, text): (u32, String)| {
            let text = mask(&text);
            (number, filter_text_of(&text), pack(text))
        };
        let (mut blocks, mut chunks) = (Vec::new(), Chunks::default());
        let mut latest = summary.started_at.map_or(0, Timestamp::millis);
        for (key, row) in rows.blocks {
            latest = row.at.map_or(latest, Timestamp::millis);
            let stored = StoredBlock(row.block);
            let json = masker.json(&stored)?;
            let row = BlockRow { block: stored.0, ..row };
            // Nearly no block has a credential, and its parts then need no second look.
            let masker = Masker { is_on: masker.is_on && json.contains(MASK) };
            let Some(block) = PreparedBlock::of(
                key,
                &row,
                json,
                hashes.remove(&key),
                summary.project.as_deref().map(without_machine),
            ) else {
                continue;
            };
            chunks.add(key.0, latest, &row.block, masker);
            let mut mentions = mentions.remove(&key).unwrap_or_default();
            mentions.iter_mut().for_each(|it| it.task_title = it.task_title.as_deref().map(mask));
            blocks.push(PreparedBlock { mentions, ..block });
        }
        let own_title = totals.about.title.as_ref().map(|_| summary.title.as_str());
        Ok(Self {
            parent_id: summary.parent_id.clone(),
            repository: summary.repository.as_deref().map(mask),
            prompt_key: mask(&totals.prompt_key),
            filter_text: folded(&mask(&labels.join("\n"))),
            born_millis,
            is_always_listed: agent.is_none_or(|info| info.lists_every_session),
            totals: pack(masker.json(&totals)?),
            cursor: cursor
                .map(|(version, cursor)| masker.json(&cursor).map(|json| (version, pack(json))))
                .transpose()?,
            restart_at: rows.restart_at,
            is_unfinished: rows.is_unfinished,
            extent: Extent::of(&totals),
            subtasks: all(rows.subtasks, |(number, row)| PreparedSubtask::of(number, row, masker))?,
            prompts: rows.prompts.into_iter().map(prompt).collect(),
            blocks,
            chunks: chunks.finish(),
            stale_blocks: hashes.into_keys().filter(|_| rows.restart_at == Some(0)).collect(),
            side_outputs: rows.side_outputs,
            requests: rows.requests,
            spans: rows.spans,
            files: all(rows.files, |(path, file)| Ok((mask(&path), masker.json(&StoredFileUse(file))?)))?,
            checklist_items: all(rows.checklist_items, |(number, item)| {
                Ok((number, item.map(|item| masker.json(&item)).transpose()?))
            })?,
            checklist_steps: all(rows.checklist_steps, |(number, step)| Ok((number, masker.json(&step)?)))?,
            remembered: rows
                .remembered
                .into_iter()
                .map(|(key, value)| (key.cast_signed(), mask(&value)))
                .collect(),
            activity: masker.value(activity),
            documents: Document::of_session(&summary, own_title, &rows.passages, masker),
            allowances: rows.allowances.into_values().collect(),
            facts: rows.facts.into_iter().map(|fact| masker.value(fact)).collect(),
            spawns: rows
                .spawns
                .into_iter()
                .map(|spawn| Spawn { prompt_key: mask(&spawn.prompt_key), ..spawn })
                .collect(),
            summary: masker.json(&StoredSummary(summary))?,
        })
    }

    /// About how much memory it holds.
    pub fn bytes(&self) -> usize {
        let bodies =
            self.blocks.iter().map(|block| &block.body).chain(self.prompts.iter().map(|prompt| &prompt.2));
        let words = self.documents.iter().map(Document::bytes).chain(self.chunks.iter().map(Chunk::bytes));
        bodies.chain([&self.totals]).map(packed::size).chain(words).sum()
    }
}

fn all<T, U, C: FromIterator<U>>(
    items: impl IntoIterator<Item = T>,
    each: impl FnMut(T) -> serde_json::Result<U>,
) -> serde_json::Result<C> {
    items.into_iter().map(each).collect()
}

impl Extent {
    fn of(totals: &SessionTotals) -> Self {
        Self {
            subtasks: totals.subtask_count,
            messages: totals.row_count,
            requests: totals.request_count,
            spans: totals.span_count,
            checklist_steps: totals.checklist.step_count,
            passages: totals.passages.open.number + 1,
        }
    }
}

impl PreparedSubtask {
    fn of(
        number: u32,
        SubtaskRow { entry, position, identity, is_unprompted }: SubtaskRow,
        masker: Masker,
    ) -> serde_json::Result<Self> {
        let at_millis = entry.timestamp.map(Timestamp::millis);
        Ok(Self {
            number,
            position,
            at_millis,
            is_unprompted,
            is_undone: entry.outcome == Outcome::Undone,
            identity,
            entry: pack(masker.json(&StoredSubtask(entry))?),
        })
    }
}

impl PreparedBlock {
    /// `None` if it is stored as it is.
    fn of(
        key: BlockKey,
        row: &BlockRow,
        json: String,
        stored_hash: Option<i64>,
        project: Option<&str>,
    ) -> Option<Self> {
        let BlockRow { subtask_index: subtask, role, index, at, .. } = *row;
        let (kind, call) = match &row.block {
            Block::Tool { call } => ("tool", Some(call)),
            Block::Thinking { .. } => ("thinking", None),
            Block::Text { .. } => ("text", None),
            _ => ("other", None),
        };
        let (role, at_millis) = (role_name(role), at.map(Timestamp::millis));
        let body_hash = xxh3_64(json.as_bytes()).cast_signed();
        let hash = hash_of(&(body_hash, subtask, role, index, at_millis)).cast_signed();
        let body_hash = (json.len() >= SHARED_BYTES).then_some(body_hash);
        let prepared = || Self {
            key,
            subtask,
            role,
            index,
            at_millis,
            kind,
            tool: call.map(|call| call.name.clone()),
            deed: call.and_then(|call| deed_of(call, row, project)),
            hash,
            body: pack(json),
            body_hash,
            mentions: Vec::new(),
        };
        (stored_hash != Some(hash)).then(prepared)
    }
}
