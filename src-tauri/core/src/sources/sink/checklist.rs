//! Follows a session's checklist, and notes each step that adds or completes an item.

use std::collections::HashSet;

use super::writing::Sink;
use crate::model::*;

impl Sink<'_> {
    /// The checklist was written anew.
    pub fn note_checklist(&mut self, items: Vec<ChecklistItem>, at: Option<Timestamp>) {
        fn texts(items: &[ChecklistItem], only_done: bool) -> impl Iterator<Item = &String> {
            let wanted = move |item: &&ChecklistItem| !only_done || item.status == ItemStatus::Completed;
            items.iter().filter(wanted).map(|item| &item.text)
        }
        if items.is_empty() {
            return;
        }
        let before = self.totals.checklist.whole.take().unwrap_or_default();
        let new = |only_done| -> Vec<String> {
            let known: HashSet<_> = texts(&before, only_done).collect();
            texts(&items, only_done).filter(|text| !known.contains(text)).cloned().collect()
        };
        self.add_step(at, (count(texts(&items, true).count()), count(items.len())), new(false), new(true));
        self.totals.checklist.whole = Some(items);
    }

    /// One item was made or changed. It is a new one if `is_created`, even under a known `id`.
    pub fn note_checklist_item(
        &mut self,
        id: &str,
        is_created: bool,
        text: Option<&str>,
        status: Option<TaskStatus>,
        at: Option<Timestamp>,
    ) {
        let name = format!("checklist item {id}");
        let known = self.recall(&name).filter(|_| !(is_created && text.is_some()));
        let known: Option<(u32, ChecklistItem)> = known.and_then(|json| serde_json::from_str(&json).ok());
        let (number, old) =
            known.map_or((self.totals.checklist.numbered, None), |(number, old)| (number, Some(old)));
        let Some(text) = text.or(old.as_ref().map(|old| old.text.as_str())) else { return };
        let status =
            status.map_or(Some(old.as_ref().map_or(ItemStatus::Pending, |old| old.status)), item_status);
        let new = status.map(|status| ChecklistItem { text: text.into(), status, depth: 0 });

        let is_done =
            |item: &Option<ChecklistItem>| item.as_ref().is_some_and(|it| it.status == ItemStatus::Completed);
        let totals = &mut self.totals.checklist;
        (totals.whole, totals.numbered) = (None, totals.numbered.max(number + 1));
        totals.total = (totals.total + u32::from(new.is_some())).saturating_sub(old.is_some().into());
        totals.done = (totals.done + u32::from(is_done(&new))).saturating_sub(is_done(&old).into());
        let (share, is_renamed) =
            ((totals.done, totals.total), old.as_ref().is_none_or(|old| old.text != text));
        let text_if = |holds: bool| Vec::from_iter(holds.then(|| text.to_owned()));
        let completed = text_if(is_done(&new) && (is_renamed || !is_done(&old)));
        self.add_step(at, share, text_if(new.is_some() && is_renamed), completed);
        self.remember(
            &name,
            new.as_ref().map(|new| serde_json::json!([number, new]).to_string()).unwrap_or_default(),
        );
        self.rows.checklist_items.insert(number, new);
    }

    fn add_step(
        &mut self,
        timestamp: Option<Timestamp>,
        (done, total): (u32, u32),
        added: Vec<String>,
        completed: Vec<String>,
    ) {
        if added.is_empty() && completed.is_empty() {
            return;
        }
        let step =
            ChecklistStep { timestamp, subtask_index: self.subtask_index(), done, total, added, completed };
        self.rows.checklist_steps.insert(self.totals.checklist.step_count, step);
        self.totals.checklist.step_count += 1;
    }
}

/// `None` for a task that has left the list.
pub fn item_status(status: TaskStatus) -> Option<ItemStatus> {
    match status {
        TaskStatus::Pending => Some(ItemStatus::Pending),
        TaskStatus::InProgress => Some(ItemStatus::InProgress),
        TaskStatus::Completed => Some(ItemStatus::Completed),
        TaskStatus::Deleted => None,
    }
}
