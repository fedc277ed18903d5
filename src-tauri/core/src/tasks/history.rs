//! A list's tasks as they change, with an event for each change that makes a difference.

use std::collections::HashMap;

use serde_json::Value;

use crate::{model::*, text::one_line};

/// An event, and the task as it left it.
pub struct Step {
    pub event: TaskEvent,
    pub task: Task,
}

#[derive(Default)]
pub struct Item {
    /// Lacks what depends on other tasks, which `History::view` adds.
    pub task: Task,
    /// The item behind each of `task.blocked_by`, once there is one.
    blockers: Vec<Option<usize>>,
    dependants: Vec<usize>,
    steps: Vec<usize>,
    /// The sources that saw the call that created it.
    pub created_by: Vec<TaskSource>,
    pub has_been: Vec<TaskStatus>,
    /// The order of its last change.
    pub changed_millis: i64,
    pub had_file: bool,
    pub is_todo: bool,
}

/// What an event takes from the fact behind it.
#[derive(Clone)]
pub struct Cause<'a> {
    pub origin: &'a Origin,
    pub sources: Vec<TaskSource>,
    pub at: Option<Timestamp>,
    pub order_millis: i64,
}

#[derive(Default)]
pub struct History {
    pub list_id: String,
    pub items: Vec<Item>,
    pub steps: Vec<Step>,
    /// The items that have had each id, oldest first.
    generations: HashMap<String, Vec<usize>>,
    /// For an id that has no live task yet, the items that wait for it.
    awaited: HashMap<String, Vec<usize>>,
}

impl History {
    pub fn of(list_id: &str) -> Self {
        Self { list_id: list_id.into(), ..Self::default() }
    }

    /// The latest task with this id.
    pub fn current(&self, id: &str) -> Option<usize> {
        self.generations.get(id)?.last().copied()
    }

    /// Adds a task. Only `Created` gives it a time of creation.
    pub fn add(&mut self, id: &str, fields: &Fields, kind: TaskEventKind, cause: &Cause) -> usize {
        let index = self.items.len();
        if let Some(old) = self.current(id) {
            self.remove(old, &Cause { at: None, ..cause.clone() });
        }
        let generations = self.generations.entry(id.into()).or_default();
        generations.push(index);
        let suffix = if generations.len() > 1 { format!("~{}", generations.len()) } else { String::new() };
        let task = Task {
            id: format!("{}:{id}{suffix}", self.list_id),
            list_id: self.list_id.clone(),
            task_id: id.into(),
            subject: format!("Task {id}"),
            created_at: cause.at.filter(|_| kind == TaskEventKind::Created),
            worked_in: cause.origin.spot.clone(),
            ..Task::default()
        };
        self.items.push(Item { task, has_been: vec![TaskStatus::Pending], ..Item::default() });
        for dependant in self.awaited.remove(id).unwrap_or_default() {
            self.bind(dependant, id, index);
        }
        let mut changes = self.set(index, fields, cause);
        changes.retain(|change| matches!(change.name.as_str(), "status" | "owner" | "blockedBy"));
        self.record(index, kind, changes, cause);
        index
    }

    /// Sets the fields. If none differs, the cause has only seen what is already known.
    pub fn change(&mut self, index: usize, fields: &Fields, cause: &Cause) {
        let before = self.items[index].task.status;
        let was_open = self.items[index].task.is_open();
        let changes = self.set(index, fields, cause);
        if changes.is_empty() {
            return self.confirm(index, fields, cause);
        }
        let status = self.items[index].task.status;
        let kind = match status {
            _ if status == before => TaskEventKind::Updated,
            TaskStatus::Pending => TaskEventKind::Reopened,
            TaskStatus::InProgress => TaskEventKind::Started,
            TaskStatus::Completed => TaskEventKind::Completed,
            TaskStatus::Deleted => TaskEventKind::Deleted,
        };
        self.record(index, kind, changes, cause);
        if was_open && !self.items[index].task.is_open() {
            for dependant in self.items[index].dependants.clone() {
                let task = self.view(dependant);
                if task.is_open() && task.status == TaskStatus::Pending && !task.blocked {
                    self.record(dependant, TaskEventKind::Unblocked, Vec::new(), cause);
                }
            }
        }
    }

    /// Adds the cause's sources to the event that already holds its change.
    pub fn confirm(&mut self, index: usize, fields: &Fields, cause: &Cause) {
        let steps = &self.items[index].steps;
        let sets_status = |step: &&usize| {
            let changes = &self.steps[**step].event.changes;
            changes
                .iter()
                .any(|change| change.name == "status" && Some(&change.value) == fields.status.as_ref())
        };
        let is_own = |step: &&usize| self.steps[**step].event.kind != TaskEventKind::Unblocked;
        let is_call = cause.sources != [TaskSource::File];
        let step = steps.iter().rfind(sets_status).filter(|_| is_call).or(steps.iter().rfind(is_own));
        if let Some(&step) = step {
            add_sources(&mut self.steps[step].event, cause);
        }
    }

    /// Takes in the call that created a task which was first seen some other way.
    pub fn confirm_creation(&mut self, index: usize, fields: &Fields, cause: &Cause) {
        let Item { task, steps, .. } = &mut self.items[index];
        let event = &mut self.steps[steps[0]].event;
        add_sources(event, cause);
        // A call reported after the task was already moving tells nothing of when it was made.
        if event.timestamp.is_none() && steps.len() == 1 && task.status == TaskStatus::Pending {
            (event.kind, event.timestamp, task.created_at) = (TaskEventKind::Created, cause.at, cause.at);
        }
        task.worked_in = task.worked_in.take().or(cause.origin.spot.clone());
        self.describe(index, fields);
    }

    /// Fills in words that the task had all along, so with no event.
    pub fn describe(&mut self, index: usize, fields: &Fields) {
        let task = &mut self.items[index].task;
        task.subject = fields.subject.clone().unwrap_or(task.subject.clone());
        task.active_form =
            task.active_form.take().or(fields.active_form.clone().filter(|text| !text.is_empty()));
        if task.description.is_empty() {
            task.description = fields.description.clone().unwrap_or_default();
        }
    }

    pub fn remove(&mut self, index: usize, cause: &Cause) {
        if !std::mem::replace(&mut self.items[index].task.removed, true) {
            self.record(index, TaskEventKind::Removed, Vec::new(), cause);
        }
    }

    pub fn restore(&mut self, index: usize, cause: &Cause) {
        if std::mem::replace(&mut self.items[index].task.removed, false) {
            self.record(index, TaskEventKind::Restored, Vec::new(), cause);
        }
    }

    /// Drops the edges and metadata that a task's file no longer has.
    pub fn keep_only(&mut self, index: usize, file: &Fields) {
        let item = &mut self.items[index];
        item.task.metadata.retain(|key, _| file.metadata.contains_key(key));
        let edges = item.task.blocked_by.drain(..).zip(item.blockers.drain(..));
        let (kept, dropped): (Vec<_>, Vec<_>) = edges.partition(|(id, _)| file.blocked_by.contains(id));
        (item.task.blocked_by, item.blockers) = kept.into_iter().unzip();
        for blocker in dropped.into_iter().filter_map(|(_, blocker)| blocker) {
            self.items[blocker].dependants.retain(|dependant| *dependant != index);
        }
    }

    fn set(&mut self, index: usize, fields: &Fields, cause: &Cause) -> Vec<Field> {
        let changes = differences(&self.items[index].task, fields);
        let given = |text: &Option<String>| text.clone().filter(|text| !text.is_empty());
        for change in &changes {
            let task = &mut self.items[index].task;
            match change.name.as_str() {
                "subject" => task.subject = fields.subject.clone().unwrap_or_default(),
                "description" => task.description = fields.description.clone().unwrap_or_default(),
                "activeForm" => task.active_form = given(&fields.active_form),
                "owner" => task.owner = given(&fields.owner),
                "metadata" => {
                    task.metadata.extend(fields.metadata.clone());
                    task.metadata.retain(|_, value| !value.is_null());
                }
                "blockedBy" => fields.blocked_by.iter().for_each(|id| self.add_edge(index, id)),
                _ => self.set_status(index, fields.status.as_deref().unwrap_or_default(), cause),
            }
        }
        changes
    }

    fn set_status(&mut self, index: usize, name: &str, cause: &Cause) {
        let Item { task, has_been, .. } = &mut self.items[index];
        let known = TaskStatus::from_id(name);
        let was_started = has_been.contains(&TaskStatus::InProgress);
        (task.status, task.status_name) = (known.unwrap_or_default(), known.is_none().then(|| name.into()));
        has_been.push(task.status);
        let spot = cause.origin.spot.clone();
        match task.status {
            TaskStatus::Pending => (task.started_at, task.completed_at) = (None, None),
            TaskStatus::InProgress => {
                (task.started_at, task.completed_at) = (cause.at, None);
                task.worked_in = spot.or(task.worked_in.take());
            }
            TaskStatus::Completed => {
                task.completed_at = cause.at;
                task.worked_in = spot.filter(|_| !was_started).or(task.worked_in.take());
            }
            TaskStatus::Deleted => task.removed = true,
        }
    }

    fn add_edge(&mut self, index: usize, id: &str) {
        let item = &mut self.items[index];
        if item.task.blocked_by.iter().any(|known| known == id) {
            return;
        }
        item.task.blocked_by.push(id.into());
        item.blockers.push(None);
        let blocker = self.current(id);
        // After a list has started again, the id means a task whose file may be read next.
        if blocker.is_none_or(|blocker| self.items[blocker].task.removed) {
            self.awaited.entry(id.into()).or_default().push(index);
        }
        if let Some(blocker) = blocker {
            self.bind(index, id, blocker);
        }
    }

    fn bind(&mut self, index: usize, id: &str, blocker: usize) {
        let item = &mut self.items[index];
        let Some(edge) = item.task.blocked_by.iter().position(|known| known == id) else { return };
        if let Some(old) = item.blockers[edge].replace(blocker) {
            self.items[old].dependants.retain(|dependant| *dependant != index);
        }
        self.items[blocker].dependants.push(index);
    }

    fn record(&mut self, index: usize, kind: TaskEventKind, changes: Vec<Field>, cause: &Cause) {
        let item = &mut self.items[index];
        if kind != TaskEventKind::Unblocked {
            item.task.updated_at = item.task.updated_at.max(cause.at);
            item.changed_millis = cause.order_millis;
        }
        item.steps.push(self.steps.len());
        let task = self.view(index);
        let event = TaskEvent {
            kind,
            id: task.id.clone(),
            task_id: task.task_id.clone(),
            subject: task.subject.clone(),
            timestamp: cause.at,
            changes,
            actor: cause.origin.actor.clone(),
            spot: cause.origin.spot.clone(),
            sources: cause.sources.clone(),
        };
        self.steps.push(Step { event, task });
    }

    /// The task with its links. A deleted task has none, as in a list's own files.
    pub fn view(&self, index: usize) -> Task {
        let item = &self.items[index];
        let mut task = Task { blocked_by: Vec::new(), ..item.task.clone() };
        if task.status == TaskStatus::Deleted {
            return task;
        }
        for (id, blocker) in item.task.blocked_by.iter().zip(&item.blockers) {
            let blocker = blocker.map(|blocker| &self.items[blocker].task);
            if blocker.is_none_or(|blocker| blocker.status != TaskStatus::Deleted) {
                task.blocked_by.push(id.clone());
                task.blocker_ids.extend(blocker.map(|blocker| blocker.id.clone()));
                task.open_blockers.extend(blocker.filter(|blocker| blocker.is_open()).map(|_| id.clone()));
            }
        }
        let mut dependants: Vec<_> = item.dependants.iter().map(|other| &self.items[*other].task).collect();
        dependants.retain(|other| other.status != TaskStatus::Deleted);
        dependants.sort_by_key(|other| (other.task_id.len(), &other.task_id));
        task.blocks = dependants.iter().map(|other| other.task_id.clone()).collect();
        let is_waiting = task.is_open() && task.status == TaskStatus::Pending;
        task.blocked = is_waiting && !task.open_blockers.is_empty();
        task.available = is_waiting && !task.blocked && task.owner.is_none() && task.status_name.is_none();
        task
    }
}

fn add_sources(event: &mut TaskEvent, cause: &Cause) {
    event.sources.extend(&cause.sources);
    event.sources.sort();
    event.sources.dedup();
}

/// The fields that would change the task, each with its new value.
pub fn differences(task: &Task, fields: &Fields) -> Vec<Field> {
    let texts = [
        ("status", &fields.status, task.status_name.as_deref().unwrap_or(task.status.id())),
        ("owner", &fields.owner, task.owner.as_deref().unwrap_or_default()),
        ("subject", &fields.subject, &task.subject),
        ("description", &fields.description, &task.description),
        ("activeForm", &fields.active_form, task.active_form.as_deref().unwrap_or_default()),
    ];
    let mut changes: Vec<_> = (texts.into_iter())
        .filter_map(|(name, new, old)| {
            new.as_deref().filter(|new| *new != old).map(|new| Field::new(name, one_line(new, 120)))
        })
        .collect();
    let is_new = |(key, value): &(&String, &Value)| task.metadata.get(*key).unwrap_or(&Value::Null) != *value;
    let keys: Vec<_> = fields.metadata.iter().filter(is_new).map(|(key, _)| key.as_str()).collect();
    let edges = fields.blocked_by.iter().filter(|id| !task.blocked_by.contains(id));
    for (name, values) in [("metadata", keys), ("blockedBy", edges.map(String::as_str).collect())] {
        changes.extend((!values.is_empty()).then(|| Field::new(name, values.join(", "))));
    }
    changes
}
