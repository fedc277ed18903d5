//! What a source says about a task. Facts are only ever added; tasks and their history are
//! worked out from them.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{SessionSpot, TaskSource, TaskStatus, Timestamp};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Fact {
    /// The same each time this source tells it. A hook and a transcript give one call the same key.
    pub key: String,
    pub source: TaskSource,
    /// Its place in the history: a time in milliseconds, even if a guessed one, and a tie-break.
    pub order: (i64, u64),
    /// When it happened, if that is known.
    pub at: Option<Timestamp>,
    pub origin: Origin,
    pub claim: Claim,
}

/// Who made a call. All empty for a task file.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Origin {
    /// The session whose list it goes to. A subagent's calls go to its parent's.
    pub session_id: Option<String>,
    pub spot: Option<SessionSpot>,
    pub actor: Option<String>,
    /// The list, where the caller's environment or team names it.
    pub list_id: Option<String>,
    /// A name for the list's agent.
    pub agent_name: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Claim {
    Created {
        id: String,
        fields: Fields,
    },
    /// `from` is the status that it had before.
    Changed {
        id: String,
        fields: Fields,
        from: Option<TaskStatus>,
    },
    /// A tool reported its state, which it may have had for any length of time.
    Listed {
        id: String,
        fields: Fields,
    },
    /// Its file, in full.
    Filed {
        id: String,
        fields: Fields,
    },
    /// Its file is gone.
    Unfiled {
        id: String,
    },
    /// The ids that have a file. Only the latest of these is kept.
    Folder {
        ids: Vec<String>,
    },
    /// A whole todo list.
    Todos {
        items: Vec<Todo>,
    },
}

/// `None` says nothing of a field, and an empty string that it is unset.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Fields {
    pub subject: Option<String>,
    pub description: Option<String>,
    pub active_form: Option<String>,
    pub owner: Option<String>,
    pub status: Option<String>,
    /// To be merged in. A null removes its key.
    pub metadata: Map<String, Value>,
    pub blocked_by: Vec<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Todo {
    pub id: Option<String>,
    pub text: String,
    pub active_form: Option<String>,
    pub status: TaskStatus,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    /// The ids of the items that it waits for.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub blocked_by: Vec<String>,
}

impl Claim {
    pub fn task_id(&self) -> Option<&str> {
        match self {
            Self::Created { id, .. }
            | Self::Changed { id, .. }
            | Self::Listed { id, .. }
            | Self::Filed { id, .. }
            | Self::Unfiled { id } => Some(id),
            Self::Folder { .. } | Self::Todos { .. } => None,
        }
    }

    pub fn fields(&self) -> Option<&Fields> {
        match self {
            Self::Created { fields, .. }
            | Self::Changed { fields, .. }
            | Self::Listed { fields, .. }
            | Self::Filed { fields, .. } => Some(fields),
            _ => None,
        }
    }

    /// The id and subject, by which a call is matched to a task file.
    pub fn anchor(&self) -> Option<String> {
        Some(format!("{}\n{}", self.task_id()?, self.fields()?.subject.as_ref()?))
    }
}
