//! Keeps what a restore or a rewind has erased from files that are rewritten whole.
//!
//! Such a session is given again from its start at each read. The work that its files no longer have is
//! given again from the store, in its place among the rest, and is marked as undone.

use std::{
    collections::{BTreeMap, BTreeSet, VecDeque},
    path::Path,
};

use super::{Sink, SubtaskRow, Touches};
use crate::model::*;

const HAS_KEPT: &str = "has kept erased work";

#[derive(Default)]
pub struct Erased {
    /// In the order of their times.
    turns: VecDeque<Turn>,
    /// The index of each stored subtask, by its time.
    stored_indexes: BTreeMap<Timestamp, u32>,
}

struct Turn {
    at: Timestamp,
    row: SubtaskRow,
    requests: Vec<Request>,
    messages: Vec<Message>,
}

impl Erased {
    /// How many subtasks it adds before a prompt of this time.
    pub fn count_before(&self, time: Option<Timestamp>) -> u32 {
        count(self.turns.partition_point(|turn| Some(turn.at) < time))
    }

    /// Whether this read has found that a restore went back to the middle of the subtask with this prompt.
    pub fn has_just_cut(&self, prompt_at: Timestamp) -> bool {
        let next_prompt = self.stored_indexes.range(prompt_at..).nth(1).map(|(at, _)| *at);
        let next = self.turns.iter().find(|turn| turn.at > prompt_at);
        next.is_some_and(|turn| next_prompt.is_none_or(|at| turn.at < at))
    }

    pub fn requests(&self) -> impl Iterator<Item = &Request> {
        self.turns.iter().flat_map(|turn| &turn.requests)
    }
}

impl Sink<'_> {
    /// Call it before a restart, with the subtask that the restart goes back to. `logged` has the times of the prompts and
    /// requests at `path`. Unless `is_whole`, what the files lack may only be out of reach, and is not taken for undone.
    pub fn find_erased(
        &self,
        first: u32,
        path: &Path,
        logged: &BTreeSet<Timestamp>,
        is_whole: bool,
    ) -> Erased {
        let Some(stored) = self.stored().filter(|_| !logged.is_empty()) else { return Erased::default() };
        let is_other_copy = self.was_gone || Path::new(&self.totals.about.path) != path;
        let is_believed = is_whole && (!is_other_copy || logged.last().copied() > self.totals.updated_at);
        let is_gone = |at: &Timestamp| !logged.contains(at);
        let erased = |(mut row, mut requests): (SubtaskRow, Vec<Request>)| {
            let SubtaskEntry { subtask_index, timestamp, outcome, approximate, .. } = row.entry;
            // A first prompt is known before it is logged, and has no settled time until then.
            let is_settled = !approximate && (subtask_index > 0 || !requests.is_empty());
            if outcome != Outcome::Undone && !(is_believed && is_settled) {
                return None;
            }
            if let Some(at) = timestamp.filter(is_gone) {
                return Some(Turn { at, row, requests, messages: stored.messages(subtask_index) });
            }
            // A restore can go back to the middle of a subtask. What followed becomes one with no prompt.
            requests.retain(|it| it.is_paid() && it.at.is_some_and(|at| is_gone(&at)));
            let at = requests.iter().filter_map(|it| it.at).min()?;
            let mut messages = stored.messages(subtask_index);
            messages.drain(..messages.iter().take_while(|it| it.timestamp < Some(at)).count());
            let entry = SubtaskEntry {
                kind: SubtaskKind::Steer,
                result: row.entry.result,
                ..SubtaskEntry::default()
            };
            row = SubtaskRow { entry, is_unprompted: true, ..SubtaskRow::default() };
            Some(Turn { at, row, requests, messages })
        };
        let subtasks = stored.subtasks_from(first);
        let times =
            subtasks.iter().filter_map(|(row, _)| Some((row.entry.timestamp?, row.entry.subtask_index)));
        let stored_indexes = times.collect();
        let mut turns: Vec<_> = subtasks.into_iter().filter_map(erased).collect();
        turns.sort_by_key(|turn| turn.at);
        Erased { turns: turns.into(), stored_indexes }
    }

    /// Keeps the stored messages of a prompt where they hold more tool output than its files now do. Call it before the restart.
    pub fn keep_fuller(&self, erased: &mut Erased, prompt_at: Timestamp, messages: &mut Vec<Message>) {
        let Some((stored, index)) = self.stored().zip(erased.stored_indexes.get(&prompt_at)) else { return };
        let mut kept: Vec<_> = stored.messages(*index).into_iter().skip(1).collect();
        if let Some(next) = erased.turns.iter_mut().find(|turn| turn.at > prompt_at) {
            kept.truncate(kept.iter().take_while(|it| it.timestamp < Some(next.at)).count());
            // A restore can keep a request in the log, and still erase the reply to it.
            if next.row.is_unprompted && messages.iter().all(|it| it.index.is_some()) {
                let is_same = |(old, new): &(&Message, &Message)| {
                    (old.role, old.timestamp) == (new.role, new.timestamp)
                };
                let standing = kept.iter().zip(&*messages).take_while(is_same).count();
                next.messages.splice(..0, kept.drain(standing..));
                return;
            }
        }
        let until = kept.iter().filter_map(|it| it.timestamp).max();
        let covered = messages.iter().take_while(|it| it.timestamp <= until).count();
        let output = |all: &[Message]| -> usize {
            all.iter()
                .flat_map(Message::tool_calls)
                .filter_map(|call| call.result.as_ref())
                .map(String::len)
                .sum()
        };
        if output(&kept) > output(&messages[..covered]) {
            messages.splice(..covered, kept.into_iter().map(|it| Message { index: None, ..it }));
        }
    }

    /// Adds the work that was erased before a prompt of this time.
    pub fn keep_erased_before(&mut self, erased: &mut Erased, time: Option<Timestamp>) {
        let due = erased.count_before(time) as usize;
        erased.turns.drain(..due).for_each(|turn| self.keep(turn));
    }

    /// Adds the rest. The last subtask of the files may still go on, so the session stands as that left it.
    pub fn keep_last_erased(&mut self, Erased { turns, .. }: Erased) {
        let (last, outcome) = (self.subtask_index(), self.outcome());
        let standing = (self.totals.context.clone(), self.totals.trail.clone());
        turns.into_iter().for_each(|turn| self.keep(turn));
        (self.totals.context, self.totals.trail) = standing;
        self.subtask_row(last).zip(outcome).into_iter().for_each(|(row, it)| row.entry.outcome = it);
    }

    /// Whether a restart would lose work that no file has.
    pub fn has_kept_erased(&self) -> bool {
        self.recall(HAS_KEPT).is_some()
    }

    fn keep(&mut self, Turn { at, row, requests, messages }: Turn) {
        let SubtaskEntry { kind, prompt, result, .. } = row.entry;
        self.begin(
            SubtaskEntry { kind, prompt, result, timestamp: Some(at), ..SubtaskEntry::default() },
            row.identity,
        );
        let subtask_index = self.subtask_index();
        self.subtask_row(subtask_index).into_iter().for_each(|new| new.is_unprompted = row.is_unprompted);
        for request in requests {
            self.request(None, Request { subtask_index, ..request });
        }
        for message in messages {
            message.timestamp.into_iter().for_each(|at| self.note_moment(at));
            for call in message.tool_calls() {
                self.note_call(&call.name);
                self.note_result(
                    subtask_index,
                    self.totals.row_count,
                    &call.name,
                    call.failed,
                    Touches::of(call),
                );
            }
            // It has left the history that was sent to the model.
            self.message(Message { index: None, ..message });
        }
        self.undo_from(subtask_index);
        self.remember(HAS_KEPT, String::new());
    }
}
