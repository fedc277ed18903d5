use serde::{Deserialize, Serialize};
use specta::Type;
use utoipa::ToSchema;

use super::{Agent, Field, Problem, Spend, State, SubtaskEntry, Timestamp, Tokens, ToolCount, Usd};

/// One conversation with an agent, as a list shows it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Type, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct SessionSummary {
    pub id: String,
    pub title: String,
    pub agent: Agent,
    /// The one that it was copied from. Null for this one.
    pub machine: Option<String>,
    /// The working directory.
    #[serde(serialize_with = "super::machine::as_working_folder")]
    #[specta(type = Option<String>)]
    pub project: Option<String>,
    /// The main worktree of the repository that the working directory lies in.
    pub repository: Option<String>,
    pub branch: Option<String>,
    /// The one that wrote the most.
    pub model: Option<String>,
    /// Given in lists of sessions, and for one that is asked for.
    pub state: State,
    /// Where its files are.
    pub path: String,
    pub started_at: Option<Timestamp>,
    pub updated_at: Option<Timestamp>,
    pub active_seconds: u32,
    pub message_count: u32,
    pub subtask_count: u32,
    pub tool_call_count: u32,
    pub thinking_count: u32,
    pub file_count: u32,
    pub cost_usd: Option<Usd>,
    /// Its own cost and that of all its child sessions.
    pub total_cost_usd: Option<Usd>,
    /// With its subagents', which lists leave out.
    #[serde(flatten)]
    pub spend: Spend,
    /// With that of all its child sessions.
    pub total_spend: Spend,
    /// Those of history that it copied from another session are that session's.
    pub tokens: Tokens,
    pub parent_id: Option<String>,
    pub child_count: u32,
    /// At least one subtask is approximate.
    pub approximate: bool,
    /// Its files are gone. All that was read of them is kept.
    pub removed: bool,
    /// The room that its messages and prompts take in the store.
    #[specta(type = specta_typescript::Number)]
    pub size_bytes: u64,
    pub problems: Vec<Problem>,
}

/// What is known of a session beyond its summary, short of the messages.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Type, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Outline {
    pub subtasks: Vec<SubtaskEntry>,
    /// Most used first.
    pub tools: Vec<ToolCount>,
    pub files: Vec<FileUse>,
    pub environment: Environment,
    pub checklist: Checklist,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Type, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct FileUse {
    /// Relative to the project, where it lies inside it.
    pub path: String,
    pub reads: u32,
    pub edits: u32,
    pub lines_added: u32,
    pub lines_removed: u32,
    /// The person changed it by hand during the session.
    pub edited_by_user: bool,
    pub subtask_indexes: Vec<u32>,
    /// The row of its last edit, else of its first read.
    pub position: Option<u32>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, Type, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Environment {
    /// Editor, system, versions and the like, as far as the files give them.
    pub facts: Vec<Field>,
    /// Each change of model or mode, in order.
    pub models: Vec<ModelUse>,
    /// What the agent last told the model about the editor: open tabs, terminals and mode.
    pub editor_context: Option<String>,
}

impl Environment {
    /// The name of the fact that holds the address of a session's pull request.
    pub(crate) const PULL_REQUEST: &str = "Pull request";

    pub(crate) fn pull_request(self) -> Option<String> {
        self.facts.into_iter().find(|fact| fact.name == Self::PULL_REQUEST).map(|fact| fact.value)
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, Type, ToSchema)]
pub struct ModelUse {
    pub model: String,
    pub provider: Option<String>,
    pub mode: Option<String>,
    pub since: Option<Timestamp>,
}

/// A focus chain, a todo list, or the tasks that a session's own calls show.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Type, ToSchema)]
pub struct Checklist {
    pub items: Vec<ChecklistItem>,
    pub history: Vec<ChecklistStep>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, Type, ToSchema)]
pub struct ChecklistItem {
    pub text: String,
    pub status: ItemStatus,
    pub depth: u32,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, Type, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum ItemStatus {
    Pending,
    InProgress,
    Completed,
}

/// One change to a checklist.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, Type, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct ChecklistStep {
    pub timestamp: Option<Timestamp>,
    pub subtask_index: u32,
    pub done: u32,
    pub total: u32,
    pub added: Vec<String>,
    pub completed: Vec<String>,
}

/// A repository with all its worktrees, or else a working folder.
#[derive(Debug, Clone, Serialize, Type, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Project {
    pub path: String,
    /// No other project has it.
    pub name: String,
    /// Every working folder of its sessions, as each spells it.
    pub folders: Vec<String>,
    pub session_count: u32,
    pub muted: bool,
}
