//! Puts a list's facts in their true order, and plays them.
//!
//! Their times alone do not give that order. A task's file is written just before its call is
//! logged, and hooks report later still and may overtake each other. So before a fact is played,
//! the calls that explain it are looked for a little way ahead, and played first.

use std::collections::{HashMap, HashSet, VecDeque};

use super::{
    LAG_MILLIS,
    history::{Cause, History, Step, differences},
    todos::Todos,
};
use crate::model::*;

pub struct Replayed {
    /// In the order of their ids, those that began again after the others.
    pub tasks: Vec<Task>,
    pub steps: Vec<Step>,
    /// By `id`: when each task last changed, even if that is only a guess.
    pub changed_millis: HashMap<String, i64>,
}

/// Leaves out the placeholders that an agent keeps for teammates.
pub fn replay(list_id: &str, facts: &[Fact]) -> Replayed {
    let keys_of = |source| -> HashSet<_> {
        facts.iter().filter(|fact| fact.source == source).map(|fact| fact.key.as_str()).collect()
    };
    let logged = keys_of(TaskSource::Transcript);
    let mut sorted: Vec<_> = facts.iter().collect();
    // Where both saw a call, the transcript has its true time.
    sorted.retain(|fact| fact.source != TaskSource::Hook || !logged.contains(fact.key.as_str()));
    sorted.sort_by_key(|fact| (fact.order.0, fact.source, fact.order.1, &fact.key));
    let (mut files, calls): (VecDeque<_>, _) =
        sorted.into_iter().partition(|fact| fact.source == TaskSource::File);

    let has_tasks = facts.iter().any(|fact| fact.claim.task_id().is_some());
    let mut player = Player {
        history: History::of(list_id),
        todos: Todos::new(if has_tasks { "t" } else { "" }),
        hooked: keys_of(TaskSource::Hook),
        calls,
    };
    loop {
        let is_due = |file: &mut &Fact| player.calls.front().is_none_or(|call| file.order.0 <= call.order.0);
        let Some(fact) = files.pop_front_if(is_due).or_else(|| player.calls.pop_front()) else { break };
        player.play(fact, None);
    }

    let mut history = player.history;
    let (internal, mut tasks): (Vec<_>, Vec<_>) = (0..history.items.len())
        .map(|index| history.view(index))
        .partition(|task| task.metadata.get("_internal").is_some_and(|flag| flag == true));
    let generation =
        |task: &Task| task.id.rsplit_once('~').and_then(|(_, number)| number.parse::<u32>().ok());
    tasks.sort_by_cached_key(|task| (generation(task), task.task_id.len(), task.task_id.clone()));
    history.steps.retain(|step| !internal.iter().any(|task| task.id == step.task.id));
    let changed_millis = history.items.into_iter().map(|item| (item.task.id, item.changed_millis)).collect();
    Replayed { tasks, steps: history.steps, changed_millis }
}

struct Player<'a> {
    history: History,
    todos: Todos,
    /// The facts from transcripts and hooks that are still to be played.
    calls: VecDeque<&'a Fact>,
    hooked: HashSet<&'a str>,
}

impl<'a> Player<'a> {
    /// `latest` is a time by which the fact is known to have happened.
    fn play(&mut self, fact: &'a Fact, latest: Option<Timestamp>) {
        let mut cause = Cause {
            origin: &fact.origin,
            sources: vec![fact.source],
            at: fact.at,
            order_millis: fact.order.0,
        };
        match fact.source {
            TaskSource::Hook => cause.at = fact.at.into_iter().chain(latest).min(),
            TaskSource::Transcript if self.hooked.contains(fact.key.as_str()) => {
                cause.sources.push(TaskSource::Hook)
            }
            _ => {}
        }
        match &fact.claim {
            Claim::Created { id, fields } => self.create(id, fields, &cause),
            Claim::Changed { id, fields, from } => self.change(id, fields, *from, &cause),
            Claim::Listed { id, fields } => self.list(id, fields, &Cause { at: None, ..cause }),
            Claim::Filed { id, fields } => self.file(id, fields, &cause),
            Claim::Unfiled { id } => self.unfile(id, &cause),
            Claim::Folder { ids } => {
                let items = self.history.items.iter().filter(|item| !item.is_todo && !item.task.removed);
                let absent: Vec<_> =
                    items.map(|item| item.task.task_id.clone()).filter(|id| !ids.contains(id)).collect();
                absent.iter().for_each(|id| self.unfile(id, &cause));
            }
            Claim::Todos { items } => self.todos.replace(&mut self.history, items, &cause),
        }
    }

    fn task(&self, id: &str) -> Option<&Task> {
        self.history.current(id).map(|index| &self.history.items[index].task)
    }

    /// The coming calls that create or change a task, with their places in the queue.
    fn coming(&self, id: &str, cause: &Cause) -> impl Iterator<Item = (usize, &'a Claim)> {
        let horizon = cause.order_millis.saturating_add(LAG_MILLIS);
        let near = self.calls.iter().take_while(move |call| call.order.0 <= horizon);
        near.map(|call| &call.claim).enumerate().filter(move |(_, claim)| {
            claim.task_id() == Some(id) && matches!(claim, Claim::Created { .. } | Claim::Changed { .. })
        })
    }

    /// Plays the first coming call that is wanted. Returns whether there was one.
    fn play_ahead(&mut self, id: &str, cause: &Cause, is_wanted: impl Fn(&Claim) -> bool) -> bool {
        let place = self.coming(id, cause).find(|(_, claim)| is_wanted(claim)).map(|(place, _)| place);
        let call = place.and_then(|place| self.calls.remove(place));
        call.map(|call| self.play(call, cause.at)).is_some()
    }

    fn create(&mut self, id: &str, fields: &Fields, cause: &Cause) {
        let source = cause.sources[0];
        let known = self.history.current(id);
        let same = known.filter(|index| {
            let item = &self.history.items[*index];
            let is_close = cause.order_millis.saturating_sub(item.changed_millis) <= LAG_MILLIS;
            let is_untold =
                !item.created_by.contains(&source) && (source == TaskSource::Hook || !item.task.removed);
            fields.subject.as_ref().is_none_or(|subject| *subject == item.task.subject)
                && (is_untold || (is_close && source == TaskSource::Hook))
        });
        let index = same.unwrap_or_else(|| {
            if known.is_some_and(|index| self.history.items[index].task.status != TaskStatus::Deleted) {
                self.restart(cause);
            }
            self.history.add(id, fields, TaskEventKind::Created, cause)
        });
        if same.is_some() {
            self.history.confirm_creation(index, fields, cause);
        }
        self.history.items[index].created_by.extend(&cause.sources);
    }

    /// An id used twice means a new list. For tasks with files, the files will say so.
    fn restart(&mut self, cause: &Cause) {
        for index in 0..self.history.items.len() {
            let item = &self.history.items[index];
            if !item.had_file && !item.is_todo {
                self.history.remove(index, &Cause { at: None, ..cause.clone() });
            }
        }
    }

    fn change(&mut self, id: &str, fields: &Fields, from: Option<TaskStatus>, cause: &Cause) {
        let by_hook = cause.sources == [TaskSource::Hook];
        if self.task(id).is_none() {
            self.play_ahead(id, cause, |claim| matches!(claim, Claim::Created { .. }));
        }
        let index = self.history.current(id).unwrap_or_else(|| {
            let before = Fields { status: from.map(|from| from.id().into()), ..Fields::default() };
            self.history.add(id, &before, TaskEventKind::Found, &Cause { at: None, ..cause.clone() })
        });
        let is_out_of_turn =
            |history: &History| from.is_some_and(|from| from != history.items[index].task.status);
        let to = fields.status.as_deref().and_then(TaskStatus::from_id);
        if by_hook && is_out_of_turn(&self.history) && to != Some(self.history.items[index].task.status) {
            let leads_here =
                |claim: &Claim| claim.fields().and_then(|f| f.status.as_deref()) == from.map(TaskStatus::id);
            self.play_ahead(id, cause, leads_here);
        }
        let item = &self.history.items[index];
        let is_stale = by_hook
            && is_out_of_turn(&self.history)
            && to.is_some_and(|to| {
                item.has_been.contains(&to)
                    || item.task.status == TaskStatus::Completed && to == TaskStatus::InProgress
            });
        match is_stale {
            true => self.history.confirm(index, fields, cause),
            false => self.history.change(index, fields, cause),
        }
    }

    fn list(&mut self, id: &str, fields: &Fields, cause: &Cause) {
        let Some(index) = self.history.current(id) else {
            self.history.add(id, fields, TaskEventKind::Found, cause);
            return;
        };
        if is_stub(&self.history.items[index].task) {
            self.history.describe(index, fields);
        }
        let item = &self.history.items[index];
        // A listing may have been taken just before the file was last written.
        let may_be_stale =
            item.had_file && cause.order_millis.saturating_sub(item.changed_millis) <= LAG_MILLIS;
        if !may_be_stale && !item.task.removed && !differences(&item.task, fields).is_empty() {
            self.history.change(index, fields, cause);
        }
    }

    /// Fills in a task that is known only from calls that changed it, or is about to be.
    fn meet(&mut self, id: &str, file: &Fields, cause: &Cause) {
        let first_call = self.coming(id, cause).next().map(|(_, claim)| claim);
        match (self.history.current(id), first_call) {
            (Some(index), _) if is_stub(&self.history.items[index].task) => {
                self.history.describe(index, file)
            }
            (None, Some(Claim::Changed { fields, from: Some(from), .. })) if fields.status == file.status => {
                let before = Fields { status: Some(from.id().into()), owner: None, ..file.clone() };
                self.history.add(id, &before, TaskEventKind::Found, &Cause { at: None, ..cause.clone() });
            }
            _ => {}
        }
    }

    fn file(&mut self, id: &str, file: &Fields, cause: &Cause) {
        self.meet(id, file, cause);
        while self.coming(id, cause).any(|(_, claim)| explains(claim, self.task(id), file)) {
            // Earlier calls go first, unless they are hooks that overtook the one wanted.
            let status = self.task(id).map(|task| task.status);
            let task = self.task(id).cloned();
            self.play_ahead(id, cause, |claim| match claim {
                _ if explains(claim, task.as_ref(), file) => true,
                Claim::Changed { from, .. } => status.is_some() && (from.is_none() || *from == status),
                _ => false,
            });
        }
        // A file loses an edge when the blocker is deleted.
        let lost = self
            .task(id)
            .into_iter()
            .flat_map(|task| &task.blocked_by)
            .filter(|id| !file.blocked_by.contains(id));
        for blocker in lost.cloned().collect::<Vec<_>>() {
            self.play_changes_ahead(&blocker, cause);
        }
        let index = match self
            .history
            .current(id)
            .filter(|index| !is_another(&self.history.items[*index].task, file))
        {
            Some(index) => {
                self.history.restore(index, cause);
                self.history.keep_only(index, file);
                self.history.change(index, file, cause);
                index
            }
            None => {
                let is_new = cause.at.is_some() && file.status.as_deref() == Some("pending");
                self.history.add(
                    id,
                    file,
                    if is_new { TaskEventKind::Created } else { TaskEventKind::Found },
                    cause,
                )
            }
        };
        self.history.items[index].had_file = true;
    }

    /// For a task that is gone, so that any calls still to come were made before.
    fn play_changes_ahead(&mut self, id: &str, cause: &Cause) {
        let is_change = |claim: &Claim| matches!(claim, Claim::Changed { .. });
        while self.coming(id, cause).next().is_some_and(|(_, claim)| is_change(claim)) {
            self.play_ahead(id, cause, is_change);
        }
    }

    fn unfile(&mut self, id: &str, cause: &Cause) {
        self.play_changes_ahead(id, cause);
        let Some(index) = self.history.current(id) else { return };
        match self.history.items[index].task.status {
            TaskStatus::Deleted => self.history.confirm(index, &Fields::default(), cause),
            _ => self.history.remove(index, cause),
        }
    }
}

/// Whether a call accounts for something that the file has and the task as yet lacks.
fn explains(call: &Claim, task: Option<&Task>, file: &Fields) -> bool {
    match (call, task) {
        (Claim::Created { .. }, None) => true,
        (Claim::Created { fields, .. }, Some(task)) => {
            fields.subject == file.subject && (task.removed || file.subject.as_ref() != Some(&task.subject))
        }
        (Claim::Changed { fields, .. }, Some(task)) => {
            let wanted = differences(task, file);
            differences(task, fields).iter().any(|change| match change.name.as_str() {
                "blockedBy" => fields.blocked_by.iter().all(|id| file.blocked_by.contains(id)),
                "metadata" => fields
                    .metadata
                    .iter()
                    .all(|(key, value)| file.metadata.get(key).unwrap_or_default() == value),
                _ => wanted.contains(change),
            })
        }
        _ => false,
    }
}

/// Whether a file with a known id holds a different task, as after a list has started again.
fn is_another(task: &Task, file: &Fields) -> bool {
    let differs = |name: &str| differences(task, file).iter().any(|change| change.name == name);
    let began_again =
        differs("description") && differs("status") && file.status.as_deref() == Some("pending");
    let was_finished = task.removed && task.status == TaskStatus::Completed && differs("status");
    (task.status == TaskStatus::Deleted && differs("status"))
        || was_finished
        || (differs("subject") && (task.removed || began_again))
}

/// Whether nothing has told its subject yet.
fn is_stub(task: &Task) -> bool {
    task.subject == format!("Task {}", task.task_id)
        && task.created_at.is_none()
        && task.description.is_empty()
}
