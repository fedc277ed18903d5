use serde::{Deserialize, Serialize};
use specta::Type;
use strum::VariantArray;
use utoipa::ToSchema;

use super::{Spend, Timestamp, Tokens, Usd};

/// One prompt in a session, and the work that followed.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Type, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct SubtaskEntry {
    pub subtask_index: u32,
    pub kind: SubtaskKind,
    pub is_initial_task: bool,
    /// Empty when only images or files were sent.
    pub prompt: String,
    /// When the prompt was sent. Null where the files do not say.
    pub timestamp: Option<Timestamp>,
    pub ended_at: Option<Timestamp>,
    /// Time from start to end, less every silence of more than five minutes in which no tool ran.
    pub active_seconds: u32,
    /// The prompt's place in the API history. Null if it is not there.
    pub message_range_start: Option<u32>,
    /// Inclusive. Null if the subtask has no messages of its own.
    pub message_range_end: Option<u32>,
    pub message_count: u32,
    pub tool_call_count: u32,
    /// Tool names, in order of first use.
    pub tools_used: Vec<String>,
    pub tool_counts: Vec<ToolCount>,
    pub outcome: Outcome,
    /// The agent's last word: its result, question, plan or error.
    pub result: Option<String>,
    /// The files it changed.
    pub files: Vec<String>,
    pub cost_usd: Option<Usd>,
    #[serde(flatten)]
    pub spend: Spend,
    pub tokens: Tokens,
    /// Found in the API history alone, where a prompt cannot always be told from tool output.
    pub approximate: bool,
    /// It was copied from another session, as by a fork. It counts there, and has no tokens or cost here.
    pub copied: bool,
}

/// What the prompt was a reply to.
#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, Type, ToSchema, VariantArray,
)]
#[serde(rename_all = "camelCase")]
pub enum SubtaskKind {
    #[default]
    Initial,
    /// After a completion.
    FollowUp,
    /// After an interruption.
    Resume,
    /// To a question.
    Answer,
    PlanReply,
    /// Typed during an action, or with an approval.
    Steer,
}

impl SubtaskKind {
    /// `None` where the subtask before was cut off, and only its source can tell how.
    pub(crate) fn after(outcome: Outcome) -> Option<Self> {
        match outcome {
            Outcome::Completed => Some(Self::FollowUp),
            Outcome::Asked => Some(Self::Answer),
            Outcome::Planned => Some(Self::PlanReply),
            Outcome::Failed | Outcome::Interrupted | Outcome::Open | Outcome::Undone => None,
        }
    }

    pub fn label(self) -> &'static str {
        match self {
            Self::Initial => "Initial task",
            Self::FollowUp => "Follow-up",
            Self::Resume => "Resume",
            Self::Answer => "Answer",
            Self::PlanReply => "Plan reply",
            Self::Steer => "Steer",
        }
    }
}

/// How a subtask ended.
#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, Type, ToSchema, VariantArray,
)]
#[serde(rename_all = "camelCase")]
pub enum Outcome {
    Completed,
    Asked,
    Planned,
    Failed,
    /// The next prompt came before it was done.
    Interrupted,
    /// The last subtask, with no end on record.
    #[default]
    Open,
    /// The person took it back. Its tokens stay spent.
    Undone,
}

impl Outcome {
    pub fn label(self) -> &'static str {
        match self {
            Self::Completed => "Done",
            Self::Asked => "Asked",
            Self::Planned => "Planned",
            Self::Failed => "Failed",
            Self::Interrupted => "Interrupted",
            Self::Open => "Not finished",
            Self::Undone => "Undone",
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, Type, ToSchema)]
pub struct ToolCount {
    pub name: String,
    pub calls: u32,
    pub failures: u32,
}
