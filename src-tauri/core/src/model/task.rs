use std::collections::HashMap;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use specta::Type;
use specta_typescript::{Number, Unknown};
use strum::{Display, IntoStaticStr, VariantArray};
use utoipa::ToSchema;

use super::{Field, ItemStatus, Timestamp};

#[derive(
    Debug,
    Clone,
    Copy,
    Default,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    Type,
    ToSchema,
    IntoStaticStr,
    VariantArray,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum TaskStatus {
    #[default]
    Pending,
    InProgress,
    Completed,
    Deleted,
}

impl TaskStatus {
    /// The name in JSON, in the database and in flags.
    pub fn id(self) -> &'static str {
        self.into()
    }

    pub fn from_id(id: &str) -> Option<Self> {
        Self::VARIANTS.iter().copied().find(|status| status.id() == id)
    }
}

impl From<ItemStatus> for TaskStatus {
    fn from(status: ItemStatus) -> Self {
        match status {
            ItemStatus::Pending => Self::Pending,
            ItemStatus::InProgress => Self::InProgress,
            ItemStatus::Completed => Self::Completed,
        }
    }
}

/// An item on a board. A time that no source gives is null.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Type, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Task {
    /// `LIST:TASK`, with `~2` and so on after it where the list used an id again.
    pub id: String,
    pub list_id: String,
    /// The source's own id, such as "3".
    pub task_id: String,
    pub subject: String,
    pub description: String,
    /// What to call it while it runs, such as "Running the tests".
    pub active_form: Option<String>,
    #[specta(type = HashMap<String, Unknown>)]
    #[schema(value_type = Object)]
    pub metadata: Map<String, Value>,
    pub status: TaskStatus,
    /// The source's own word, where it is none of ours.
    pub status_name: Option<String>,
    pub owner: Option<String>,
    /// The agent whose task it is.
    pub agent_id: String,
    /// The `taskId` of all that it waits or waited for.
    pub blocked_by: Vec<String>,
    /// Those of `blockedBy` that are not finished.
    pub open_blockers: Vec<String>,
    pub blocks: Vec<String>,
    /// The `id` of each task in `blockedBy` that is known.
    pub blocker_ids: Vec<String>,
    /// Pending, with an open blocker.
    pub blocked: bool,
    /// Pending, with no owner and no open blocker.
    pub available: bool,
    pub created_at: Option<Timestamp>,
    pub updated_at: Option<Timestamp>,
    pub started_at: Option<Timestamp>,
    pub completed_at: Option<Timestamp>,
    /// From its start to its completion, or to now while it runs.
    pub elapsed_seconds: Option<u32>,
    /// It is no longer in the agent's list. Its status is the last one known.
    pub removed: bool,
    /// Where it was started, else completed, else created.
    pub worked_in: Option<SessionSpot>,
}

impl Task {
    pub fn is_open(&self) -> bool {
        !self.removed && matches!(self.status, TaskStatus::Pending | TaskStatus::InProgress)
    }

    pub fn is_running(&self) -> bool {
        !self.removed && self.status == TaskStatus::InProgress
    }

    /// The active form while it runs, and else the subject.
    pub fn label(&self) -> &str {
        self.active_form.as_deref().filter(|_| self.is_running()).unwrap_or(&self.subject)
    }

    pub(crate) fn at(self, now: Timestamp) -> Self {
        let end = if self.is_running() { Some(now) } else { self.completed_at };
        let seconds =
            self.started_at.zip(end).map(|(start, end)| (end.millis() - start.millis()).max(0) / 1000);
        Self { elapsed_seconds: seconds.and_then(|seconds| seconds.try_into().ok()), ..self }
    }
}

/// A place in a session.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, Type, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct SessionSpot {
    pub session_id: String,
    pub subtask_index: u32,
}

/// Tasks that left their list unfinished, and deleted ones, are in none of these.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Type, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct TaskStats {
    pub pending: u32,
    pub in_progress: u32,
    pub completed: u32,
    /// A part of `pending`.
    pub blocked: u32,
    /// A part of `pending`.
    pub available: u32,
    /// Since local midnight.
    pub completed_today: u32,
}

/// A change in a task's history. One that several sources saw is one event.
#[derive(Debug, Clone, PartialEq, Serialize, Type, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct TaskEvent {
    pub kind: TaskEventKind,
    /// The task's `id`.
    pub id: String,
    pub task_id: String,
    pub subject: String,
    pub timestamp: Option<Timestamp>,
    /// Each field that it set, with the new value on one line.
    pub changes: Vec<Field>,
    /// The subagent or teammate that made the change.
    pub actor: Option<String>,
    pub spot: Option<SessionSpot>,
    pub sources: Vec<TaskSource>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Type, ToSchema, Display)]
#[serde(rename_all = "camelCase")]
#[strum(serialize_all = "camelCase")]
pub enum TaskEventKind {
    Created,
    /// First seen, some time after it was created.
    Found,
    Started,
    Completed,
    /// Back to pending.
    Reopened,
    Updated,
    Unblocked,
    Deleted,
    /// Gone from the agent's list, as finished lists are within seconds.
    Removed,
    Restored,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, Type, ToSchema)]
#[serde(rename_all = "camelCase")]
pub enum TaskSource {
    File,
    Transcript,
    Hook,
}

/// One line of `tasks watch`, or one server-sent event.
#[derive(Debug, Clone, Serialize, Type, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct TaskUpdate {
    pub event_type: UpdateType,
    /// The task after the change. Null in a `synced` that says to fetch everything again.
    pub task: Option<Task>,
    pub timestamp: Option<Timestamp>,
    /// Rises with each update. Give the last one seen to carry on from it.
    #[specta(type = Number)]
    pub sequence: i64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, Type, ToSchema, Display)]
#[serde(rename_all = "camelCase")]
#[strum(serialize_all = "camelCase")]
pub enum UpdateType {
    Created,
    Updated,
    /// Deleted, or removed from the agent's list.
    Deleted,
    /// Not a change, but the state of something that was already there.
    Synced,
}
