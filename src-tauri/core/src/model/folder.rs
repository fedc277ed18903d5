use std::path::Path;

use serde::{Deserialize, Serialize};
use specta::Type;
use utoipa::ToSchema;

/// A file or record that could not be read.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, Type, ToSchema)]
pub struct Problem {
    pub path: String,
    /// The cause, and what was done about it.
    pub message: String,
}

impl Problem {
    pub fn new(path: &Path, message: impl Into<String>) -> Self {
        Self { path: path.display().to_string(), message: message.into() }
    }

    pub(crate) fn unreadable(path: &Path, cause: &std::io::Error) -> Self {
        Self::new(path, format!("Cannot be read: {}.", crate::error::io_cause(cause)))
    }
}

/// A folder that Yardlight looks in for sessions.
#[derive(Debug, Clone, Serialize, Type, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Folder {
    pub path: String,
    /// Whose folder it is: the agent, and where it runs.
    pub label: String,
    /// Added by the person rather than found, so it can be removed.
    pub added: bool,
    pub exists: bool,
    pub session_count: u32,
    pub list_count: u32,
    pub problems: Vec<Problem>,
}
