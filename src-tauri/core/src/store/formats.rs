//! How the model's types are stored. A name here never changes, whatever becomes of the one that is sent.
//!
//! Each format mirrors its type field by field, which the compiler checks. A field that is skipped
//! is kept in a column, or worked out when it is read.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::model::*;

#[derive(Serialize, Deserialize)]
pub struct StoredSummary(#[serde(with = "SummaryFormat")] pub SessionSummary);

#[derive(Serialize, Deserialize)]
#[serde(remote = "SessionSummary", rename_all = "camelCase")]
struct SummaryFormat {
    id: String,
    title: String,
    agent: Agent,
    project: Option<String>,
    branch: Option<String>,
    model: Option<String>,
    path: String,
    started_at: Option<Timestamp>,
    updated_at: Option<Timestamp>,
    active_seconds: u32,
    message_count: u32,
    subtask_count: u32,
    tool_call_count: u32,
    thinking_count: u32,
    file_count: u32,
    cost_usd: Option<Usd>,
    tokens: Tokens,
    parent_id: Option<String>,
    approximate: bool,
    removed: bool,
    problems: Vec<Problem>,
    #[serde(skip)]
    total_cost_usd: Option<Usd>,
    #[serde(skip)]
    spend: Spend,
    #[serde(skip)]
    total_spend: Spend,
    #[serde(skip)]
    machine: Option<String>,
    #[serde(skip)]
    repository: Option<String>,
    #[serde(skip)]
    state: State,
    #[serde(skip)]
    child_count: u32,
    #[serde(skip)]
    size_bytes: u64,
}

#[derive(Serialize, Deserialize)]
pub struct StoredSubtask(#[serde(with = "SubtaskFormat")] pub SubtaskEntry);

#[derive(Serialize, Deserialize)]
#[serde(remote = "SubtaskEntry", rename_all = "camelCase")]
struct SubtaskFormat {
    subtask_index: u32,
    kind: SubtaskKind,
    is_initial_task: bool,
    timestamp: Option<Timestamp>,
    ended_at: Option<Timestamp>,
    active_seconds: u32,
    message_range_start: Option<u32>,
    message_range_end: Option<u32>,
    message_count: u32,
    tool_call_count: u32,
    tools_used: Vec<String>,
    tool_counts: Vec<ToolCount>,
    outcome: Outcome,
    result: Option<String>,
    files: Vec<String>,
    approximate: bool,
    #[serde(skip)]
    prompt: String,
    #[serde(skip)]
    cost_usd: Option<Usd>,
    #[serde(skip)]
    tokens: Tokens,
    #[serde(skip)]
    spend: Spend,
    #[serde(skip)]
    copied: bool,
}

#[derive(Serialize, Deserialize)]
pub struct StoredFileUse(#[serde(with = "FileUseFormat")] pub FileUse);

#[derive(Serialize, Deserialize)]
#[serde(remote = "FileUse", rename_all = "camelCase")]
struct FileUseFormat {
    /// It is kept in a column, and put back by the query.
    #[serde(skip_serializing)]
    path: String,
    #[serde(default, skip_serializing_if = "is_default")]
    reads: u32,
    #[serde(default, skip_serializing_if = "is_default")]
    edits: u32,
    #[serde(default, skip_serializing_if = "is_default")]
    lines_added: u32,
    #[serde(default, skip_serializing_if = "is_default")]
    lines_removed: u32,
    #[serde(default, skip_serializing_if = "is_default")]
    edited_by_user: bool,
    subtask_indexes: Vec<u32>,
    position: Option<u32>,
}

pub fn role_name(role: Role) -> &'static str {
    match role {
        Role::User => "user",
        Role::Assistant => "assistant",
        Role::System => "system",
    }
}

pub fn role_named(name: &str) -> Role {
    [Role::User, Role::Assistant].into_iter().find(|role| role_name(*role) == name).unwrap_or(Role::System)
}

#[derive(Serialize, Deserialize)]
pub struct StoredBlock(#[serde(with = "BlockFormat")] pub Block);

#[derive(Serialize, Deserialize)]
#[serde(remote = "Block")]
#[expect(clippy::large_enum_variant, reason = "most blocks are calls, so a box would save no room")]
enum BlockFormat {
    Prompt {
        text: String,
    },
    Text {
        text: String,
    },
    Thinking {
        text: String,
    },
    Image {
        url: String,
    },
    Tool {
        #[serde(with = "CallFormat")]
        call: ToolCall,
    },
    Context {
        label: String,
        text: String,
    },
    Error {
        text: String,
    },
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "ToolCall")]
struct CallFormat {
    name: String,
    summary: String,
    #[serde(default, skip_serializing_if = "is_default")]
    speech: Option<String>,
    input: Vec<Field>,
    #[serde(default, skip_serializing_if = "is_default")]
    edits: Vec<Edit>,
    #[serde(default, skip_serializing_if = "is_default")]
    files_read: Vec<String>,
    result: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    answer: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    images: Vec<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    failed: bool,
    #[serde(skip)]
    command_failed: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    exit_code: Option<i64>,
    #[serde(default, skip_serializing_if = "is_default")]
    verb: Option<Verb>,
    #[serde(default, skip_serializing_if = "is_default")]
    shell_folder: Option<Box<str>>,
    #[serde(default, skip_serializing_if = "is_default")]
    logged: Option<Box<LoggedEdit>>,
}

#[derive(Serialize, Deserialize)]
pub struct StoredTask(#[serde(with = "TaskFormat")] pub Task);

#[derive(Serialize, Deserialize)]
#[serde(remote = "Task", rename_all = "camelCase")]
struct TaskFormat {
    id: String,
    list_id: String,
    task_id: String,
    subject: String,
    description: String,
    active_form: Option<String>,
    metadata: Map<String, Value>,
    status: TaskStatus,
    status_name: Option<String>,
    owner: Option<String>,
    agent_id: String,
    blocked_by: Vec<String>,
    open_blockers: Vec<String>,
    blocks: Vec<String>,
    blocker_ids: Vec<String>,
    blocked: bool,
    available: bool,
    created_at: Option<Timestamp>,
    updated_at: Option<Timestamp>,
    started_at: Option<Timestamp>,
    completed_at: Option<Timestamp>,
    elapsed_seconds: Option<u32>,
    removed: bool,
    worked_in: Option<SessionSpot>,
}

/// An entry of the feed.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct StoredUpdate {
    pub event_type: UpdateType,
    pub task: Option<StoredTask>,
    pub timestamp: Option<Timestamp>,
}

#[derive(Serialize, Deserialize)]
pub struct StoredNote(#[serde(with = "NoteFormat")] pub Note);

#[derive(Serialize, Deserialize)]
#[serde(remote = "Note", rename_all = "camelCase")]
struct NoteFormat {
    id: String,
    project: String,
    file: String,
    tag: String,
    subtask_id: String,
    title: String,
    parent_title: Option<String>,
    #[serde(default)]
    namesake: Option<Namesake>,
    timestamp: Timestamp,
    text: String,
    origin: Option<NoteOrigin>,
    lost: bool,
    #[serde(default)]
    dismissed: bool,
}

#[derive(Serialize, Deserialize)]
pub struct StoredPlanSummary(#[serde(with = "PlanSummaryFormat")] pub PlanSummary);

#[derive(Serialize, Deserialize)]
#[serde(remote = "PlanSummary", rename_all = "camelCase")]
struct PlanSummaryFormat {
    project: String,
    tag: String,
    progress: PlanProgress,
    next: Option<String>,
    next_title: Option<String>,
    ready: Option<PlanReady>,
    #[serde(default)]
    free: Vec<PlanReady>,
    #[serde(skip)]
    machine: Option<String>,
    #[serde(skip)]
    worktrees: Vec<String>,
    lost_count: u32,
    updated_at: Option<Timestamp>,
    problems: Vec<Problem>,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
