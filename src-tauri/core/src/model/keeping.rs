use serde::{Deserialize, Serialize};
use specta::Type;
use specta_typescript::Number;

/// What the person has chosen to keep.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct Keeping {
    /// A session goes this long after its last work. Null keeps everything.
    pub days: Option<u32>,
    pub masks_credentials: bool,
}

impl Default for Keeping {
    fn default() -> Self {
        Self { days: None, masks_credentials: true }
    }
}

#[derive(Debug, Clone, Serialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct ProjectSize {
    /// Null for the sessions that name none.
    pub project: Option<String>,
    /// With their subagents.
    pub session_count: u32,
    #[specta(type = Number)]
    pub size_bytes: u64,
}
