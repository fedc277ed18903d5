//! Joins a transcript that has begun again to what was stored of it before.
//!
//! Claude Code deletes old transcripts. If the session is still open, its next record makes the
//! file anew, with nothing of what went before.

use std::sync::Arc;

use super::{Session, ledger::tools_of};
use crate::model::*;

/// The part of a session that only the store still has.
pub struct Earlier {
    pub summary: SessionSummary,
    /// Cut back to that part.
    pub outline: Outline,
    pub passage_count: u32,
}

impl Session {
    pub fn put_after(&mut self, earlier: Earlier) {
        let Earlier { summary: before, outline: Outline { mut subtasks, files, .. }, passage_count } =
            earlier;
        let (shift, message_count) =
            (count(subtasks.len()), subtasks.iter().map(|it| it.message_count).sum());
        self.renumber(shift, message_count, passage_count);

        let Self { summary, outline, .. } = self;
        for mut file in files {
            file.subtask_indexes.retain(|index| *index < shift);
            match outline.files.iter_mut().find(|later| later.path == file.path) {
                Some(later) => drop(later.subtask_indexes.splice(..0, file.subtask_indexes)),
                None if file.subtask_indexes.is_empty() => {}
                None => outline.files.push(FileUse { position: None, ..file }),
            }
        }
        subtasks.append(&mut outline.subtasks);
        outline.tools = tools_of(&subtasks);
        let cost_usd = Usd::total(subtasks.iter().map(|subtask| subtask.cost_usd));
        *summary = SessionSummary {
            title: if self.has_own_title { summary.title.clone() } else { before.title },
            started_at: before.started_at,
            active_seconds: subtasks
                .iter()
                .map(|subtask| subtask.active_seconds)
                .fold(0, u32::saturating_add),
            message_count: summary.message_count + message_count,
            subtask_count: count(subtasks.len()),
            tool_call_count: outline.tools.iter().map(|tool| tool.calls).sum(),
            file_count: count(outline.files.len()),
            cost_usd,
            total_cost_usd: cost_usd,
            tokens: subtasks.iter().map(|subtask| subtask.tokens).sum(),
            ..summary.clone()
        };
        outline.subtasks = subtasks;
    }

    fn renumber(&mut self, subtasks: u32, messages: u32, passages: u32) {
        for subtask in &mut self.outline.subtasks {
            subtask.subtask_index += subtasks;
            if std::mem::take(&mut subtask.is_initial_task) {
                subtask.kind = SubtaskKind::Resume;
            }
            let range = subtask.message_range_start.iter_mut().chain(&mut subtask.message_range_end);
            range.for_each(|index| *index += messages);
        }
        for message in self.messages.iter_mut().map(Arc::make_mut) {
            message.subtask_index += subtasks;
            message.index = message.index.map(|index| index + messages);
        }
        self.passages.iter_mut().for_each(|passage| passage.number += passages);
        let indexes = (self.outline.files.iter_mut().flat_map(|file| &mut file.subtask_indexes))
            .chain(self.outline.checklist.history.iter_mut().map(|step| &mut step.subtask_index))
            .chain(self.passages.iter_mut().map(|passage| &mut passage.subtask_index))
            .chain(
                self.facts.iter_mut().filter_map(|fact| Some(&mut fact.origin.spot.as_mut()?.subtask_index)),
            );
        indexes.for_each(|index| *index += subtasks);
    }
}
