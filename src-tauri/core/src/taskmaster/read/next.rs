//! The tasks that Taskmaster's `next` chooses among.

use std::{cmp::Reverse, collections::HashSet};

use crate::model::PlanTask;

/// The best first: the subtasks of tasks in progress, and then the tasks. Only `done` finishes a dependency, so a
/// cancelled one blocks for ever, and a parent's own dependencies are not looked at.
pub fn ready(tasks: &[PlanTask]) -> Vec<&PlanTask> {
    let counted =
        tasks.iter().filter(|task| matches!(task.status.as_str(), "pending" | "in-progress" | "done"));
    let rows = counted.clone().flat_map(|task| [task].into_iter().chain(&task.subtasks));
    let finished: HashSet<_> = rows.filter(|row| row.status == "done").map(|row| &row.id).collect();
    let is_ready = |row: &&PlanTask, parent: Option<&str>| {
        // To Taskmaster a subtask's bare number is always a sibling, even where we find it to be a task.
        let is_finished = |id: &String| finished.contains(id) && (parent.is_none() || id.contains('.'));
        matches!(row.status.as_str(), "pending" | "in-progress") && row.dependencies.iter().all(is_finished)
    };
    let started = counted.clone().filter(|task| task.status == "in-progress");
    let subtasks = started.flat_map(|task| task.subtasks.iter().filter(|row| is_ready(row, Some(&task.id))));
    let mut groups: [Vec<_>; 2] = [subtasks.collect(), counted.filter(|task| is_ready(task, None)).collect()];
    groups.iter_mut().for_each(|group| group.sort_by_cached_key(rank));
    groups.concat()
}

fn rank(row: &&PlanTask) -> (Reverse<u8>, usize, Vec<u64>) {
    let priority = match row.priority.as_deref() {
        Some("critical") => 4,
        Some("high") => 3,
        Some("low") => 1,
        _ => 2,
    };
    (
        Reverse(priority),
        row.dependencies.len(),
        row.id.split('.').map(|part| part.parse().unwrap_or(u64::MAX)).collect(),
    )
}
