//! Turns one tag of a document into a plan.

use std::{collections::HashMap, path::Path};

use super::{Document, Project, Row, next::ready, thread};
use crate::{Env, Error, ErrorCode, Result, model::*};

/// The current tag, unless one is given.
pub fn plan(
    project: &Project,
    file: &Path,
    document: &Document,
    tag: Option<&str>,
    env: &Env,
) -> Result<Plan> {
    let mut problems = Vec::new();
    let wanted = tag.map_or_else(|| project.current_tag(env, &mut problems), String::from);
    let found = match document.tag(&wanted) {
        Some(found) => found,
        None if tag.is_some() => return Err(document.no_such_tag(&wanted, file)),
        None => document.fallback_tag(),
    };
    if found.name != wanted && wanted != "master" {
        problems
            .push(Problem::new(file, format!("Has no tag {wanted:?}, which is Taskmaster's current one.")));
    }
    if found.is_stray {
        problems.push(Problem::new(
            file,
            format!("Holds the tag {:?} in a shape that Taskmaster itself does not read.", found.name),
        ));
    }

    let rows = found.rows();
    let mut reader =
        Reader { complexity: project.complexity(&found.name, &mut problems), ..Reader::default() };
    for row in rows.iter().flat_map(Row::with_descendants) {
        reader.states.entry(&row.id).or_insert(state(&row.status()));
    }
    let tasks: Vec<_> = rows.iter().map(|row| reader.task(row, None)).collect();
    let mut doubled: Vec<_> =
        reader.uses.iter().filter(|(_, uses)| **uses > 1).map(|(id, _)| id.as_str()).collect();
    doubled.sort();
    if !doubled.is_empty() {
        problems.push(Problem::new(
            file,
            format!(
                "Gives more than one task the id {}. Those cannot be changed from here.",
                doubled.join(", ")
            ),
        ));
    }

    let counted = |states: Vec<TaskStatus>| {
        let with = |state| count(states.iter().filter(|it| **it == state).count());
        (count(states.len()) - with(TaskStatus::Deleted), with(TaskStatus::Completed))
    };
    // Taskmaster leaves the subtasks pending when their task is closed as a whole.
    let of_subtasks = tasks.iter().flat_map(|task| {
        task.subtasks.iter().map(|subtask| match (task.state, subtask.state) {
            (TaskStatus::Deleted, _) | (_, TaskStatus::Deleted) => TaskStatus::Deleted,
            (TaskStatus::Completed, _) => TaskStatus::Completed,
            (_, own) => own,
        })
    });
    let ((total, tasks_done), (subtasks, subtasks_done)) =
        (counted(tasks.iter().map(|task| task.state).collect()), counted(of_subtasks.collect()));
    Ok(Plan {
        project: project.0.display().to_string(),
        file: file.display().to_string(),
        tag: found.name.clone(),
        tags: document.tag_names(),
        next: ready(&tasks).first().map(|task| task.id.clone()),
        free: Vec::new(),
        claimed: Vec::new(),
        worktrees: Vec::new(),
        progress: PlanProgress { tasks: total, tasks_done, subtasks, subtasks_done },
        tasks,
        lost_notes: Vec::new(),
        dismissed_notes: Vec::new(),
        watched: true,
        problems,
    })
}

impl Document<'_> {
    pub fn no_such_tag(&self, tag: &str, file: &Path) -> Error {
        Error::new(
            ErrorCode::TagNotFound,
            format!("{} has no tag {tag:?}. Its tags are: {}.", file.display(), self.tag_names().join(", ")),
        )
    }
}

fn state(status: &str) -> TaskStatus {
    match status.trim().to_lowercase().replace(['_', ' '], "-").as_str() {
        "done" | "completed" => TaskStatus::Completed,
        "in-progress" | "review" => TaskStatus::InProgress,
        "cancelled" | "canceled" => TaskStatus::Deleted,
        _ => TaskStatus::Pending,
    }
}

#[derive(Default)]
struct Reader<'a> {
    complexity: HashMap<String, u32>,
    /// Of the first row with each id.
    states: HashMap<&'a String, TaskStatus>,
    uses: HashMap<String, u32>,
}

impl Reader<'_> {
    fn task(&mut self, row: &Row, parent: Option<&PlanTask>) -> PlanTask {
        let uses = *self.uses.entry(row.id.clone()).and_modify(|uses| *uses += 1).or_insert(1);
        let (status, details) = (row.status(), row.text("details"));
        let state = state(&status);
        // On a subtask, a bare number is a sibling if there is one, and else a task.
        let resolve = |id: String| match parent.map(|parent| format!("{}.{id}", parent.id)) {
            Some(sibling) if self.states.contains_key(&sibling) => sibling,
            _ => id,
        };
        let dependencies: Vec<_> = row.dependencies().into_iter().map(resolve).collect();
        let those = |is_wanted: fn(Option<&TaskStatus>) -> bool| -> Vec<_> {
            dependencies.iter().filter(|id| is_wanted(self.states.get(id))).cloned().collect()
        };
        let open_blockers = those(|state| state.is_some_and(|state| *state != TaskStatus::Completed));
        let blocked = state == TaskStatus::Pending && (status == "blocked" || !open_blockers.is_empty());
        let parent_allows =
            parent.is_none_or(|parent| parent.available || parent.state == TaskStatus::InProgress);
        let mut task = PlanTask {
            id: row.id.clone(),
            key: if uses > 1 { format!("{}~{uses}", row.id) } else { row.id.clone() },
            title: row.title(),
            description: row.text("description"),
            test_strategy: row.text("testStrategy"),
            priority: Some(row.text("priority"))
                .filter(|text| !text.is_empty())
                .or(parent.and_then(|parent| parent.priority.clone())),
            complexity: self
                .complexity
                .get(&row.id)
                .copied()
                .or(row.value("complexity").as_f64().map(|score| score.round() as u32)),
            unresolved: those(|state| state.is_none()),
            available: matches!(status.as_str(), "pending" | "todo") && !blocked && parent_allows,
            updated_at: Timestamp::parse(&row.text("updatedAt")),
            thread: thread::entries(&details),
            subtasks: Vec::new(),
            sessions: Vec::new(),
            elsewhere: None,
            details,
            status,
            state,
            dependencies,
            open_blockers,
            blocked,
        };
        task.subtasks = row.subtasks.iter().map(|subtask| self.task(subtask, Some(&task))).collect();
        task
    }
}
