//! Takes in a session's prompts, messages and requests.

use std::collections::btree_map::Entry;

use super::{
    rows::{BlockKey, BlockRow, LONGEST_SPAN_MILLIS, Rows, Stored, SubtaskRow, prompt_key},
    totals::{SessionTotals, title_of},
};
use crate::{hash::stable_hash, model::*};

/// A longer silence is the person being away, not the agent working.
const IDLE_MILLIS: i64 = 5 * 60 * 1000;
/// A tool that seems to have run for longer was waiting for the person, or its machine was asleep.
const LONGEST_RUN_MILLIS: i64 = 3 * 60 * 60 * 1000;
/// Some agents log a placeholder for a request's output, so each request counts for this much besides.
const TOKENS_PER_REQUEST: u64 = 50;

/// It begins where the last read ended, unless it is told to [`restart`](Self::restart).
pub struct Sink<'a> {
    /// The session's id in Yardlight.
    pub id: &'a str,
    pub now: Timestamp,
    /// Its files had gone, so those that are there now may be no more than a stub.
    pub was_gone: bool,
    pub totals: SessionTotals,
    pub rows: Rows,
    pub problems: Vec<Problem>,
    /// A file that holds the conversation was missing, cut or broken. If that leaves less than is stored, the read is abandoned.
    pub is_damaged: bool,
    /// The files are locked for the moment. The read is thrown away, and made again later.
    pub is_postponed: bool,
    /// The time of what the methods in `dialogue` are given next.
    pub at: Option<Timestamp>,
    /// What it is doing now. The sink adds what its calls have left behind.
    pub activity: Option<Activity>,
    /// How much was read of a file that is only ever added to.
    pub bytes_read: u64,
    stored: Option<&'a dyn Stored>,
}

/// All that one read found.
#[derive(Default)]
pub struct Reading {
    pub totals: SessionTotals,
    pub rows: Rows,
    pub problems: Vec<Problem>,
    pub is_damaged: bool,
    pub is_postponed: bool,
    pub activity: Option<Activity>,
    pub bytes_read: u64,
}

impl<'a> Sink<'a> {
    pub fn new(id: &'a str, now: Timestamp, totals: SessionTotals, stored: Option<&'a dyn Stored>) -> Self {
        let (rows, problems) = (Rows::default(), Vec::new());
        Self {
            id,
            now,
            was_gone: false,
            totals,
            rows,
            problems,
            is_damaged: false,
            is_postponed: false,
            at: None,
            activity: None,
            bytes_read: 0,
            stored,
        }
    }

    /// Goes back to the session's start. What is stored stays only as far as it is given again.
    pub fn restart(&mut self) {
        self.restart_from(SessionTotals::default());
    }

    /// Goes back to where the session stood when it had these totals.
    pub fn restart_from(&mut self, totals: SessionTotals) {
        self.rows = Rows { restart_at: Some(totals.subtask_count), ..Rows::default() };
        self.totals = totals;
    }

    /// `None` after a restart, when nothing that is stored counts.
    pub(super) fn stored(&self) -> Option<&'a dyn Stored> {
        self.stored.filter(|_| self.rows.restart_at.is_none())
    }

    /// For what a reader must know of earlier records, and would make its cursor grow.
    pub fn remember(&mut self, name: &str, value: String) {
        self.rows.remembered.insert(stable_hash(name.as_bytes()), value);
    }

    pub fn recall(&self, name: &str) -> Option<String> {
        let key = stable_hash(name.as_bytes());
        self.rows.remembered.get(&key).cloned().or_else(|| self.stored()?.recall(key))
    }

    /// Whether an id is met for the first time in this session.
    pub fn is_new(&mut self, id: &str) -> bool {
        let is_new = self.recall(id).is_none();
        if is_new {
            self.remember(id, String::new());
        }
        is_new
    }

    pub fn subtask_index(&self) -> u32 {
        self.totals.subtask_count.saturating_sub(1)
    }

    pub(super) fn subtask_row(&mut self, index: u32) -> Option<&mut SubtaskRow> {
        let stored = self.stored().filter(|_| index < self.totals.subtask_count);
        match self.rows.subtasks.entry(index) {
            Entry::Occupied(row) => Some(row.into_mut()),
            Entry::Vacant(place) => Some(place.insert(stored?.subtask(index)?)),
        }
    }

    /// The last subtask.
    pub fn subtask(&mut self) -> Option<&mut SubtaskEntry> {
        self.subtask_row(self.subtask_index()).map(|row| &mut row.entry)
    }

    /// Adds a subtask. One before it that had not ended was interrupted.
    pub fn begin(&mut self, mut entry: SubtaskEntry, identity: Option<Identity>) {
        if let Some(before) = self.subtask().filter(|before| before.outcome == Outcome::Open) {
            before.outcome = Outcome::Interrupted;
        }
        let (totals, prompt, at) = (&mut self.totals, std::mem::take(&mut entry.prompt), entry.timestamp);
        (totals.last_moment, totals.active_millis, totals.trail.repeated_failure) = (at, 0, None);
        (totals.started_at, totals.updated_at) = (totals.started_at.or(at), totals.updated_at.max(at));
        totals.approximate |= entry.approximate;
        let subtask_index = totals.subtask_count;
        totals.subtask_count += 1;
        let entry =
            SubtaskEntry { subtask_index, is_initial_task: subtask_index == 0, ended_at: at, ..entry };
        self.rows.subtasks.insert(
            subtask_index,
            SubtaskRow { entry, position: totals.row_count, identity, is_unprompted: false },
        );
        self.set_prompt(prompt, identity);
    }

    /// Adds a subtask for work that is logged before any prompt.
    pub fn begin_unprompted(&mut self, timestamp: Option<Timestamp>, identity: Option<Identity>) {
        self.begin(SubtaskEntry { timestamp, ..SubtaskEntry::default() }, identity);
        self.subtask_row(self.subtask_index()).into_iter().for_each(|row| row.is_unprompted = true);
    }

    /// The person has taken back this subtask and all after it. Returns how the one before them had ended.
    pub fn undo_from(&mut self, first: u32) -> Option<Outcome> {
        for index in first..self.totals.subtask_count {
            self.subtask_row(index).into_iter().for_each(|row| row.entry.outcome = Outcome::Undone);
        }
        let mut before = (0..first).rev().filter_map(|index| Some(self.subtask_row(index)?.entry.outcome));
        let outcome = before.find(|outcome| *outcome != Outcome::Undone);
        self.totals.opening.take_if(|_| outcome.is_none());
        outcome
    }

    /// Some agents erase such a subtask, so their files cannot give it again.
    pub fn has_undone_subtask(&mut self) -> bool {
        (0..self.totals.subtask_count)
            .any(|index| self.subtask_row(index).is_some_and(|row| row.entry.outcome == Outcome::Undone))
    }

    /// Of the last subtask.
    pub fn set_prompt(&mut self, prompt: String, identity: Option<Identity>) {
        let index = self.subtask_index();
        if index == 0 {
            self.totals.prompt_key = prompt_key(&prompt);
        }
        self.totals.opening = self.totals.opening.take().or_else(|| title_of(&prompt));
        self.subtask_row(index)
            .into_iter()
            .for_each(|row| (row.identity, row.is_unprompted) = (identity, false));
        self.rows.prompts.insert(index, prompt);
    }

    /// Something happened in the last subtask.
    pub fn note_moment(&mut self, moment: Timestamp) {
        self.advance(moment, IDLE_MILLIS);
    }

    /// A tool that had been running has ended, so the silence before this moment was work.
    pub fn note_end_of_run(&mut self, moment: Timestamp) {
        self.advance(moment, LONGEST_RUN_MILLIS);
    }

    fn advance(&mut self, moment: Timestamp, longest_step: i64) {
        // Records are not strictly in order, and going back a little must not count that time twice.
        let before = self.totals.last_moment.map(Timestamp::millis);
        if before.is_some_and(|before| (-IDLE_MILLIS..0).contains(&(moment.millis() - before))) {
            return;
        }
        let step =
            before.map(|before| moment.millis() - before).filter(|step| (1..=longest_step).contains(step));
        let millis = self.totals.active_millis + step.unwrap_or(0);
        let Some(subtask) = self.subtask() else { return };
        let seconds = u32::try_from((millis + 500) / 1000).unwrap_or(u32::MAX).max(subtask.active_seconds);
        let added = seconds - std::mem::replace(&mut subtask.active_seconds, seconds);
        subtask.ended_at = subtask.ended_at.max(Some(moment));
        let totals = &mut self.totals;
        (totals.last_moment, totals.active_millis) = (Some(moment), millis);
        totals.active_seconds = totals.active_seconds.saturating_add(added);
        totals.updated_at = totals.updated_at.max(Some(moment));
        if let Some(before) = before.filter(|_| step.is_some()) {
            let open = totals
                .span
                .filter(|(start, end)| *end == before && moment.millis() - start <= LONGEST_SPAN_MILLIS);
            totals.span_count += u32::from(open.is_none());
            let span = totals.span.insert((open.map_or(before, |(start, _)| start), moment.millis()));
            self.rows.spans.insert(totals.span_count - 1, *span);
        }
    }

    /// Counts one more message of the model's history in the last subtask, and returns its index there.
    pub fn count_message(&mut self) -> u32 {
        let index = self.totals.about.message_count;
        self.totals.about.message_count += 1;
        if let Some(subtask) = self.subtask() {
            subtask.message_range_start.get_or_insert(index);
            subtask.message_range_end = Some(index);
            subtask.message_count += 1;
        }
        index
    }

    /// Adds a message to the last subtask, and returns its position.
    pub fn message(&mut self, message: Message) -> u32 {
        let (position, Message { role, index, timestamp: at, blocks, .. }) = (self.totals.row_count, message);
        self.totals.row_count += 1;
        for (number, block) in (0..).zip(blocks) {
            self.block(
                (position, number),
                BlockRow { subtask_index: self.subtask_index(), role, index, at, block },
            );
        }
        position
    }

    /// Adds a block to a message that has been begun.
    pub fn block(&mut self, key: BlockKey, row: BlockRow) {
        let (index, at) = (self.subtask_index(), self.subtask().and_then(|subtask| subtask.timestamp));
        self.totals.thinking_count += u32::from(matches!(row.block, Block::Thinking { .. }));
        self.totals.passages.add(&row.block, (index, key.0), at, &mut self.rows.passages);
        self.rows.blocks.insert(key, row);
    }

    /// A call that was added earlier, to be given its result.
    pub fn call(&mut self, key: BlockKey) -> Option<&mut ToolCall> {
        let stored = self.stored();
        let row = match self.rows.blocks.entry(key) {
            Entry::Occupied(row) => row.into_mut(),
            Entry::Vacant(place) => place.insert(stored?.block(key)?),
        };
        if let Block::Tool { call } = &mut row.block { Some(call) } else { None }
    }

    /// The output of a call that lies in a file of its own. `read` is that file's text. Once it has gone, the stored one stands in.
    pub fn side_output(&mut self, call: BlockKey, name: &str, read: Option<String>) -> Option<String> {
        let text = read.or_else(|| self.stored?.side_output(name))?;
        self.bytes_read += text.len() as u64;
        self.rows.side_outputs.insert(name.into(), call);
        Some(text)
    }

    /// As [`Self::call`], for a look that changes nothing.
    pub fn peek_call(&self, key: BlockKey) -> Option<ToolCall> {
        match self.rows.blocks.get(&key).cloned().or_else(|| self.stored()?.block(key))?.block {
            Block::Tool { call } => Some(call),
            _ => None,
        }
    }

    /// What the person replied to a call is found by search, as a prompt is.
    pub fn note_answer(&mut self, text: String) {
        let (index, at) = (self.subtask_index(), self.subtask().and_then(|subtask| subtask.timestamp));
        let position = self.totals.row_count.saturating_sub(1);
        self.totals.passages.add(&Block::Prompt { text }, (index, position), at, &mut self.rows.passages);
    }

    /// Adds a request, or revises the one with that `number`. Returns its number.
    pub fn request(&mut self, number: Option<u32>, request: Request) -> u32 {
        let (totals, is_new) = (&mut self.totals, number.is_none());
        let number = number.unwrap_or(totals.request_count);
        if number + 1 >= totals.request_count {
            let known = std::mem::replace(&mut totals.last_output, request.tokens.output);
            let added = if is_new {
                totals.last_output.saturating_add(TOKENS_PER_REQUEST)
            } else {
                totals.last_output.saturating_sub(known)
            };
            if let Some(model) = request.model.clone().filter(|_| request.tokens != Tokens::default()) {
                let work = totals.work_by_model.entry(model).or_default();
                *work = work.saturating_add(added);
            }
        }
        self.totals.request_count = self.totals.request_count.max(number + 1);
        if number + 1 == self.totals.request_count {
            self.note_context(&request);
        }
        self.rows.requests.insert(number, request);
        number
    }

    /// The conversation is now as long as this request and its reply.
    pub fn note_context(&mut self, request: &Request) {
        if request.tokens != Tokens::default() && request.id.as_deref() != Some(Request::CUT_SUM) {
            (self.totals.context.tokens, self.totals.context.model) =
                (request.tokens.all(), request.model.clone());
        }
    }

    pub fn finish(mut self) -> Reading {
        let turn_start = self.subtask().and_then(|subtask| subtask.timestamp);
        let Self { totals, mut rows, problems, is_damaged, is_postponed, activity, bytes_read, .. } = self;
        rows.passages.push(totals.passages.open.clone());
        let activity = activity.map(|activity| totals.completed(activity, turn_start));
        Reading { totals, rows, problems, is_damaged, is_postponed, activity, bytes_read }
    }
}
