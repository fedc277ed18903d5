//! Joins a far session to the copy here, after the far machine has read it afresh and may have less of it.
//!
//! What was copied up to a time stays as it is, and the far rows from that time on follow it. Each side finds
//! that time among its own rows, and the far ones are renumbered by the difference.

use std::collections::{BTreeMap, BTreeSet};

use super::{Store, cuts::numbers_at};
use crate::{
    Result,
    machines::protocol::{Cut, RowNumbers},
    model::*,
    sources::{BlockRow, Passage, Rows, SessionTotals, Sources, Stored, SubtaskRow, Touches},
    text::in_project,
};

/// What is stored here of a session whose parcels have a cut.
pub struct Splice {
    /// The far numbers at the cut, and those here.
    from: RowNumbers,
    to: RowNumbers,
    /// Set if far work goes on from before the cut, and the last subtask here is undone. That work then gets a subtask of its own.
    resumed_at: Option<Timestamp>,
    erases_undone: Erasing,
    summary: SessionSummary,
    outline: Outline,
}

impl Store {
    /// `None` if the session has gone from here since it was ordered.
    pub fn splice(&self, id: &str, cut: &Cut, sources: Sources) -> Result<Option<Splice>> {
        let to = self.read(|db| numbers_at(db, id, cut.millis))?;
        let outline =
            if to == cut.numbers { Outline::default() } else { self.outline(id, -1, Paging::default())?.0 };
        let before = to.subtask.checked_sub(1).and_then(|last| outline.subtasks.get(last as usize));
        let is_resumed = cut.goes_on && before.is_some_and(|it| it.outcome == Outcome::Undone);
        let from =
            RowNumbers { subtask: cut.numbers.subtask.saturating_sub(is_resumed.into()), ..cut.numbers };
        let resumed_at = Timestamp::from_millis(cut.millis).filter(|_| is_resumed);
        Ok(self.summary(id)?.map(|summary| {
            let erases_undone =
                sources.info(&summary.agent).map_or(Erasing::Never, |info| info.erases_undone);
            Splice { from, to, resumed_at, erases_undone, summary, outline }
        }))
    }
}

/// A number below `from` is that of a row which stays as it is here.
fn moved<T>(rows: BTreeMap<u32, T>, from: u32, to: u32, each: impl Fn(T) -> T) -> BTreeMap<u32, T> {
    rows.into_iter().filter_map(|(number, row)| Some((number.checked_sub(from)? + to, each(row)))).collect()
}

fn shifted(number: u32, from: u32, to: u32) -> u32 {
    number.saturating_sub(from).saturating_add(to)
}

impl Splice {
    /// The position here of a far message. Those before the cut get that of the cut, unless the two sides agree.
    pub fn position(&self, far: u32) -> u32 {
        if self.from == self.to { far } else { shifted(far, self.from.position, self.to.position) }
    }

    /// Turns far rows, and the figures of their session, into those that belong here.
    pub(super) fn join(
        self,
        rows: &mut Rows,
        totals: &mut SessionTotals,
        summary: &mut SessionSummary,
        stored: &dyn Stored,
    ) {
        // Equal numbers mean that no row is missing over there, and the earlier ones may be amended too.
        if self.from != self.to {
            let undone = [
                self.undone_before_the_cut(rows),
                self.erased_unseen(rows),
                self.restored_unseen(rows, stored),
            ]
            .concat();
            self.renumber(rows);
            self.mark_resumed(rows);
            count_file_uses(rows, stored, summary.project.as_deref().map(without_machine));
            for (index, mut row) in
                undone.into_iter().filter_map(|index| Some((index, stored.subtask(index)?)))
            {
                row.entry.outcome = Outcome::Undone;
                rows.subtasks.insert(index, row);
            }
            self.add_up(rows, totals, summary);
        }
        rows.blocks.iter_mut().for_each(|(key, row)| keep_fuller_output(row, || stored.block(*key)));
    }

    /// The person may still take back a prompt that both sides have.
    fn undone_before_the_cut(&self, rows: &Rows) -> Vec<u32> {
        let earlier = rows.subtasks.range(..self.from.subtask).map(|(_, row)| &row.entry);
        let times: Vec<_> =
            earlier.filter(|it| it.outcome == Outcome::Undone).filter_map(|it| it.timestamp).collect();
        let ours =
            self.outline.subtasks.iter().filter(|it| it.timestamp.is_some_and(|at| times.contains(&at)));
        ours.map(|it| it.subtask_index).collect()
    }

    /// The prompts that only this side has, and that their agent may have erased.
    fn erased_unseen(&self, rows: &Rows) -> Vec<u32> {
        // A later parcel has only the subtasks that have changed.
        let has_all = rows.subtasks.range(..self.from.subtask).count() == self.from.subtask as usize;
        if self.erases_undone == Erasing::Never || !has_all {
            return Vec::new();
        }
        let far: BTreeSet<_> = rows.subtasks.values().map(|row| row.entry.timestamp).collect();
        let is_lacking = |entry: &&SubtaskEntry| !far.contains(&entry.timestamp);
        let ours = self.outline.subtasks.iter().take(self.to.subtask as usize);
        let erasable =
            ours.skip_while(|entry| self.erases_undone == Erasing::AfterTheFirst && is_lacking(entry));
        erasable
            .filter(is_lacking)
            .filter(|entry| !entry.approximate)
            .map(|entry| entry.subtask_index)
            .collect()
    }

    /// A restore that the far side did not see happen has left only a sum. What is counted here already is taken
    /// off that. Returns the subtasks that it erased.
    fn restored_unseen(&self, rows: &mut Rows, stored: &dyn Stored) -> Vec<u32> {
        let first = rows.requests.get_mut(&self.from.request);
        let Some(sum) = first.filter(|it| it.id.as_deref() == Some(Request::CUT_SUM)) else {
            return Vec::new();
        };
        let erased = stored.subtasks_from(self.from.subtask).into_iter();
        let erased: Vec<_> = erased.filter(|(row, _)| row.entry.subtask_index < self.to.subtask).collect();
        let (kept, until) = (erased.iter().flat_map(|(_, requests)| requests), sum.at);
        kept.filter(|it| it.at < until).for_each(|it| sum.take_off(it));
        erased.iter().map(|(row, _)| row.entry.subtask_index).collect()
    }

    fn mark_resumed(&self, rows: &mut Rows) {
        if let Some((row, at)) = rows.subtasks.get_mut(&self.to.subtask).zip(self.resumed_at) {
            (row.is_unprompted, row.identity) = (true, None);
            (row.entry.kind, row.entry.timestamp) = (SubtaskKind::Resume, Some(at));
            rows.prompts.insert(self.to.subtask, String::new());
        }
    }

    fn renumber(&self, rows: &mut Rows) {
        let (from, to, far) = (self.from, self.to, std::mem::take(rows));
        // Work that goes on from before the cut belongs to the last subtask before it here.
        let subtask = |index: u32| match index {
            Request::WHOLE_SESSION => index,
            _ if index < from.subtask => to.subtask.saturating_sub(1),
            _ => index - from.subtask + to.subtask,
        };
        let position = |far| self.position(far);
        let blocks = far.blocks.into_iter().filter(|((at, _), _)| *at >= from.position);
        let passages = far.passages.into_iter().map(|it| (it.number, it)).collect();
        let passages = moved(passages, from.passage, to.passage, |it| Passage {
            subtask_index: subtask(it.subtask_index),
            position: it.position.map(position),
            ..it
        });
        let mut files: BTreeMap<_, _> =
            self.outline.files.iter().map(|it| (it.path.clone(), it.clone())).collect();
        for (path, file) in far.files {
            let later = file.subtask_indexes.iter().filter(|index| **index >= from.subtask);
            // What calls did to it is counted from the calls themselves.
            let reads = if file.subtask_indexes.is_empty() { file.reads } else { 0 };
            let ours = files.entry(path.clone()).or_insert(FileUse { path, reads, ..FileUse::default() });
            ours.edited_by_user |= file.edited_by_user;
            ours.subtask_indexes.extend(later.map(|index| subtask(*index)));
            ours.subtask_indexes.sort_unstable();
            ours.subtask_indexes.dedup();
            ours.position = file.position.filter(|at| *at >= from.position).map(position).or(ours.position);
        }
        *rows = Rows {
            subtasks: moved(far.subtasks, from.subtask, to.subtask, |row| {
                let subtask_index = subtask(row.entry.subtask_index);
                let entry = SubtaskEntry { subtask_index, is_initial_task: subtask_index == 0, ..row.entry };
                SubtaskRow { entry, position: position(row.position), ..row }
            }),
            prompts: moved(far.prompts, from.subtask, to.subtask, |it| it),
            blocks: blocks
                .map(|((at, number), row)| {
                    ((position(at), number), BlockRow { subtask_index: subtask(row.subtask_index), ..row })
                })
                .collect(),
            requests: moved(far.requests, from.request, to.request, |it| Request {
                subtask_index: subtask(it.subtask_index),
                ..it
            }),
            spans: moved(far.spans, from.span, to.span, |it| it),
            checklist_steps: moved(far.checklist_steps, from.checklist_step, to.checklist_step, |it| {
                ChecklistStep { subtask_index: subtask(it.subtask_index), ..it }
            }),
            passages: passages.into_iter().map(|(number, it)| Passage { number, ..it }).collect(),
            files,
            ..far
        };
    }

    /// The far figures lack what only this side has, so they are taken from the subtasks.
    fn add_up(&self, rows: &Rows, totals: &mut SessionTotals, summary: &mut SessionSummary) {
        let Self { from, to, summary: ours, outline, .. } = self;
        totals.subtask_count = shifted(totals.subtask_count, from.subtask, to.subtask);
        totals.row_count = shifted(totals.row_count, from.position, to.position);
        totals.request_count = shifted(totals.request_count, from.request, to.request);
        totals.span_count = shifted(totals.span_count, from.span, to.span);
        totals.checklist.step_count =
            shifted(totals.checklist.step_count, from.checklist_step, to.checklist_step);
        let passage_count = shifted(totals.passages.open.number + 1, from.passage, to.passage);
        totals.passages.open.number = passage_count.saturating_sub(1);

        let mut entries: BTreeMap<_, _> = outline.subtasks.iter().map(|it| (it.subtask_index, it)).collect();
        entries.extend(rows.subtasks.iter().map(|(number, row)| (*number, &row.entry)));
        entries.split_off(&totals.subtask_count);
        let sum = |count: fn(&SubtaskEntry) -> u32| {
            entries.values().fold(0, |sum: u32, it| sum.saturating_add(count(it)))
        };
        let mut tools = BTreeMap::<&str, (u32, u32)>::new();
        for tool in entries.values().flat_map(|it| &it.tool_counts) {
            let (calls, failures) = tools.entry(&tool.name).or_default();
            (*calls, *failures) = (calls.saturating_add(tool.calls), failures.saturating_add(tool.failures));
        }
        totals.tools = tools
            .into_iter()
            .map(|(name, (calls, failures))| ToolCount { name: name.into(), calls, failures })
            .collect();
        if summary.started_at != ours.started_at {
            (summary.title, summary.started_at) = (ours.title.clone(), ours.started_at);
        }
        summary.updated_at = summary.updated_at.max(ours.updated_at);
        summary.thinking_count = summary.thinking_count.max(ours.thinking_count);
        let message_count =
            if totals.about.message_count > 0 { sum(|it| it.message_count) } else { totals.row_count };
        summary.message_count = message_count.max(ours.message_count);
        (summary.active_seconds, summary.tool_call_count) =
            (sum(|it| it.active_seconds), sum(|it| it.tool_call_count));
        (summary.subtask_count, summary.file_count) = (totals.subtask_count, count(rows.files.len()));
    }
}

/// The far counts lack the calls that only this side has. So each call that arrives is added, in place of any that it replaces.
fn count_file_uses(Rows { blocks, files, .. }: &mut Rows, stored: &dyn Stored, project: Option<&str>) {
    let mut count = |row: &BlockRow, change: fn(u32, u32) -> u32| {
        let Block::Tool { call } = &row.block else { return };
        let has_run = !call.failed && (call.result.is_some() || row.index.is_none());
        for (path, counts) in Touches::of(call).counts().filter(|_| has_run) {
            let path = in_project(&path, project);
            let file = files.entry(path.clone()).or_insert(FileUse { path, ..FileUse::default() });
            let sums = [&mut file.reads, &mut file.edits, &mut file.lines_added, &mut file.lines_removed];
            sums.into_iter().zip(counts).for_each(|(sum, count)| *sum = change(*sum, count));
        }
    };
    for (key, row) in blocks {
        stored.block(*key).iter().for_each(|old| count(old, u32::saturating_sub));
        count(row, u32::saturating_add);
    }
}

/// A large output lies in a file of its own, which may have gone since it was copied.
fn keep_fuller_output(new: &mut BlockRow, stored: impl FnOnce() -> Option<BlockRow>) {
    let length = |call: &ToolCall| call.result.as_ref().map(String::len);
    if let Block::Tool { call } = &mut new.block
        && let Some(BlockRow { block: Block::Tool { call: old }, at, .. }) = stored()
        && (at, &old.input) == (new.at, &call.input)
        && length(&old) > length(call)
    {
        *call = old;
    }
}
