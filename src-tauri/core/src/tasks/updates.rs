//! What to tell those who follow a task, now that its history has been worked out again.

use super::Step;
use crate::model::{Task, TaskEventKind, TaskStatus, Timestamp, UpdateType};

pub type Update = (UpdateType, Task, Option<Timestamp>);

/// `told` is the task as it was last told, with how many steps it had then.
///
/// A second source may add times and earlier steps to a change that was already told. So this
/// goes by states: only what lies after the state last told is news.
pub fn updates(told: Option<(&Task, usize)>, task: &Task, steps: &[&Step]) -> Vec<Update> {
    let state_at = |at: usize| if at + 1 == steps.len() { task } else { &steps[at].task };
    let first_untold = match told {
        None => 0,
        Some((told, step_count)) => {
            let since = step_count.min(steps.len()).saturating_sub(1);
            match (since..steps.len()).find(|at| is_same_state(state_at(*at), told)) {
                // Registering a list gives its tasks to another agent, with no step of their own.
                Some(at) if at + 1 == steps.len() && told.agent_id != task.agent_id && !task.removed => {
                    return vec![(UpdateType::Updated, task.clone(), steps[at].event.timestamp)];
                }
                Some(at) => at + 1,
                None if told.removed && task.status == TaskStatus::Deleted => return Vec::new(),
                // Losing a blocker, or gaining a description, changes a task with no step of its own.
                None if steps.len() > step_count => step_count,
                None => {
                    let kind =
                        if task.removed && !told.removed { UpdateType::Deleted } else { UpdateType::Updated };
                    return vec![(kind, task.clone(), steps.last().and_then(|step| step.event.timestamp))];
                }
            }
        }
    };
    let update = |at: usize| {
        let kind = match steps[at].event.kind {
            TaskEventKind::Created | TaskEventKind::Found => UpdateType::Created,
            TaskEventKind::Deleted | TaskEventKind::Removed => UpdateType::Deleted,
            _ => UpdateType::Updated,
        };
        (kind, Task { agent_id: task.agent_id.clone(), ..state_at(at).clone() }, steps[at].event.timestamp)
    };
    (first_untold..steps.len()).map(update).collect()
}

fn is_same_state(a: &Task, b: &Task) -> bool {
    (a.status, &a.status_name, a.removed, a.blocked) == (b.status, &b.status_name, b.removed, b.blocked)
        && (&a.subject, &a.description, &a.active_form) == (&b.subject, &b.description, &b.active_form)
        && (&a.owner, &a.metadata, &a.blocked_by) == (&b.owner, &b.metadata, &b.blocked_by)
}
