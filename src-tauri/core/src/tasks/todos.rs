//! Todo lists are rewritten whole, and their items seldom have ids. This finds which item is which.

use std::{collections::HashMap, mem};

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
                description: item.description.clone(),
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
        self.link(history, cause);
        let deleted = Fields { status: Some(TaskStatus::Deleted.id().into()), ..Fields::default() };
        for (old, index) in before {
            match old.status {
                TaskStatus::Completed => history.remove(index, cause),
                _ => history.change(index, &deleted, cause),
            }
        }
    }

    /// An item names those that it waits for by the agent's ids, which the board does not use.
    fn link(&self, history: &mut History, cause: &Cause) {
        let on_board: HashMap<_, _> = (self.current.iter())
            .filter_map(|(todo, index)| Some((todo.id.as_ref()?, history.items[*index].task.task_id.clone())))
            .collect();
        for (todo, index) in &self.current {
            let blocked_by = todo.blocked_by.iter().filter_map(|id| on_board.get(id).cloned()).collect();
            let edges = Fields { blocked_by, ..Fields::default() };
            history.keep_only(*index, &edges);
            if edges.blocked_by.len() > history.items[*index].task.blocked_by.len() {
                history.change(*index, &edges, cause);
            }
        }
    }
}
