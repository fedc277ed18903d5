//! Views of a plan that are short enough for an agent's context.

use serde::Serialize;

use super::Yardlight;
use crate::{Error, ErrorCode, Result, model::*};

#[derive(Debug, Clone, Serialize)]
pub struct PlanOutline {
    pub file: String,
    pub tag: String,
    pub tags: Vec<String>,
    pub next: Option<String>,
    pub progress: PlanProgress,
    pub tasks: Vec<TaskBrief>,
    pub problems: Vec<Problem>,
}

/// A task without its long texts.
#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct TaskBrief {
    pub id: String,
    pub title: String,
    pub status: String,
    pub priority: Option<String>,
    pub waits_for: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub subtasks: Vec<TaskBrief>,
}

/// A task with its own long texts, and without those of its subtasks.
#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct TaskInFull {
    #[serde(flatten)]
    pub brief: TaskBrief,
    pub description: String,
    pub details: String,
    pub test_strategy: String,
}

#[derive(Debug, Clone, Serialize)]
pub struct NextTask {
    pub tag: String,
    pub next: Option<String>,
    pub task: Option<TaskInFull>,
}

impl TaskBrief {
    fn of(task: &PlanTask) -> Self {
        Self {
            id: task.id.clone(),
            title: task.title.clone(),
            status: task.status.clone(),
            priority: task.priority.clone(),
            waits_for: task.open_blockers.clone(),
            subtasks: task.subtasks.iter().map(Self::of).collect(),
        }
    }
}

impl TaskInFull {
    fn of(task: &PlanTask) -> Self {
        Self {
            brief: TaskBrief::of(task),
            description: task.description.clone(),
            details: task.details.clone(),
            test_strategy: task.test_strategy.clone(),
        }
    }
}

impl Yardlight {
    pub fn plan_outline(&self, project: String, tag: Option<String>) -> Result<PlanOutline> {
        let Plan { file, tag, tags, next, progress, tasks, problems, .. } = self.plan(project, tag)?;
        let tasks = tasks.iter().map(TaskBrief::of).collect();
        Ok(PlanOutline { file, tag, tags, next, progress, tasks, problems })
    }

    pub fn plan_task(&self, project: String, tag: Option<String>, id: &str) -> Result<TaskInFull> {
        let plan = self.plan(project, tag)?;
        plan.row(id).map(TaskInFull::of).ok_or_else(|| {
            Error::new(
                ErrorCode::NotFound,
                format!("The tag {:?} of {} has no task {id:?}.", plan.tag, plan.file),
            )
        })
    }

    pub fn next_plan_task(&self, project: String, tag: Option<String>) -> Result<NextTask> {
        let plan = self.plan(project, tag)?;
        Ok(NextTask { task: plan.next_row().map(TaskInFull::of), tag: plan.tag, next: plan.next })
    }
}
