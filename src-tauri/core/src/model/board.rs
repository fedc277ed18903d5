use serde::{Deserialize, Serialize};
use specta::Type;
use utoipa::ToSchema;

use super::{Agent, Problem, Task, TaskStats, TaskStatus, Timestamp};

/// A set of tasks, shown as a board.
#[derive(Debug, Clone, Serialize, Type, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct TaskList {
    /// Its folder's name, or the id of the session that it is known from.
    pub list_id: String,
    pub title: String,
    /// The program that keeps it.
    pub program: Agent,
    /// The name that its agent was registered under.
    pub agent_name: Option<String>,
    /// The session that leads it, or last worked on it.
    pub session_id: Option<String>,
    pub project: Option<String>,
    pub branch: Option<String>,
    /// The folder with its task files.
    pub watch_path: Option<String>,
    pub task_count: u32,
    pub stats: TaskStats,
    /// The last sign of life in its tasks or its sessions.
    pub last_seen: Option<Timestamp>,
    pub problems: Vec<Problem>,
}

/// Who works a list: a registered name, else a team member, else the session.
#[derive(Debug, Clone, Serialize, Type, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct AgentSummary {
    /// A registered name, `MEMBER@LIST`, or a list's id.
    pub id: String,
    pub name: String,
    pub kind: AgentKind,
    /// The colour that its team gave it.
    pub color: Option<String>,
    /// Its latest list.
    pub list: TaskList,
    pub last_seen: Option<Timestamp>,
    pub stats: TaskStats,
    /// The first few of each; `stats` has the counts.
    pub doing: Vec<Task>,
    pub pending: Vec<Task>,
    pub completed_today: Vec<Task>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, Type, ToSchema)]
#[serde(rename_all = "camelCase")]
pub enum AgentKind {
    Registered,
    Member,
    Session,
}

/// Someone who owns tasks, or is on the team.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, Type, ToSchema)]
pub struct Member {
    pub name: String,
    pub color: Option<String>,
}

/// What a team's config says. A member stays after leaving the roster.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Team {
    pub description: Option<String>,
    pub created_at: Option<Timestamp>,
    pub lead_session_id: Option<String>,
    pub lead_name: Option<String>,
    pub project: Option<String>,
    pub members: Vec<Member>,
}

/// Which tasks wait for which.
#[derive(Debug, Clone, Serialize, Type, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct TaskGraph {
    pub list_id: String,
    pub nodes: Vec<GraphNode>,
    pub edges: Vec<GraphEdge>,
    /// The `id`s along the longest run of unfinished tasks that wait for each other.
    pub longest_open_chain: Vec<String>,
    /// Each set of tasks that wait for each other in a circle.
    pub cycles: Vec<Vec<String>>,
    pub mermaid: String,
}

#[derive(Debug, Clone, Serialize, Type, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct GraphNode {
    pub id: String,
    pub task_id: String,
    pub subject: String,
    pub status: TaskStatus,
    pub owner: Option<String>,
    pub blocked: bool,
    pub available: bool,
}

/// `to` waits for `from`. Both are a node's `id`.
#[derive(Debug, Clone, PartialEq, Serialize, Type, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct GraphEdge {
    pub from: String,
    pub to: String,
    pub on_longest_chain: bool,
}
