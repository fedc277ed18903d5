//! Todo lists are rewritten whole, and their items seldom have ids. This finds which item is which.

use std::mem;

use super::history::{Cause, History};
use crate::model::*;

pub struct Todos {
    /// Keeps their numbers apart from the ids of real tasks in the same list.
    prefix: &'static str,
    made: usize,
    /// The list as last written, each item with its place in the history.
    current: Vec<(Todo, usize)>,
}

impl Todos {
    pub fn new(prefix: &'static str) -> Self {
        Self { prefix, made: 0, current: Vec::new() }
    }

    pub fn replace(&mut self, history: &mut History, items: &[Todo], cause: &Cause) {
        let mut before = mem::take(&mut self.current);
        let was_finished = before.iter().all(|(todo, _)| todo.status == TaskStatus::Completed);
        for item in items {
            // After a finished list, an open item is new work even under an old id or text.
            let may_match = !was_finished || item.status == TaskStatus::Completed;
            let same_text = before.iter().position(|(old, _)| old.text == item.text);
            let same_id = before.iter().position(|(old, _)| {
                old.id.is_some() && old.id == item.id && !items.iter().any(|other| other.text == old.text)
            });
            let fields = Fields {
                subject: Some(item.text.clone()),
                active_form: item.active_form.clone(),
                status: Some(item.status.id().into()),
                ..Fields::default()
            };
            let index = match same_text.or(same_id).filter(|_| may_match).map(|at| before.remove(at)) {
                Some((old, index)) => {
                    if old != *item {
                        history.change(index, &fields, cause);
                    }
                    index
                }
                None => {
                    self.made += 1;
                    let id = format!("{}{}", self.prefix, self.made);
                    let index = history.add(&id, &fields, TaskEventKind::Created, cause);
                    history.items[index].is_todo = true;
                    index
                }
            };
            self.current.push((item.clone(), index));
        }
        let deleted = Fields { status: Some(TaskStatus::Deleted.id().into()), ..Fields::default() };
        for (old, index) in before {
            match old.status {
                TaskStatus::Completed => history.remove(index, cause),
                _ => history.change(index, &deleted, cause),
            }
        }
    }
}
