//! What has changed, and what an operation did.

use serde::Serialize;
use specta::Type;
use utoipa::ToSchema;

use super::{Place, Problem};
use crate::Error;

/// A notice that something should be fetched again. It carries no data of its own.
#[derive(Debug, Clone, Default, Serialize, Type, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Change {
    /// The sessions that changed, and their ancestors. With no session, list or project, only the status did.
    pub session_ids: Vec<String>,
    pub list_ids: Vec<String>,
    /// Those whose Taskmaster plan changed.
    pub projects: Vec<String>,
    /// Anything may have changed, as after missed notices or a switch to the demo.
    pub everything: bool,
}

impl Change {
    pub const EVERYTHING: Self =
        Self { session_ids: Vec::new(), list_ids: Vec::new(), projects: Vec::new(), everything: true };
}

#[derive(Debug, Clone, Copy, Serialize, Type, ToSchema)]
pub struct Progress {
    pub done: u32,
    pub total: u32,
}

/// How many sessions a sync read again, left alone and found gone.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Type, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct SyncReport {
    pub read: u32,
    pub unchanged: u32,
    pub removed: u32,
    /// How much was read of the files that are only ever added to.
    #[specta(type = specta_typescript::Number)]
    pub transcript_bytes: u64,
}

#[derive(Debug, Clone, Default, Serialize, Type, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Opened {
    pub session_ids: Vec<String>,
    pub list_ids: Vec<String>,
    /// Taskmaster projects.
    pub projects: Vec<String>,
    /// One for each path that held nothing that is read.
    pub errors: Vec<Error>,
    /// One for each folder that was not looked through to its end.
    pub problems: Vec<Problem>,
    /// Where to show it. Null if nothing was opened.
    pub place: Option<Place>,
}

/// How many of each were, or would be, taken out of the database.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Type)]
pub struct Forgotten {
    pub sessions: u32,
    pub lists: u32,
    pub tasks: u32,
}

impl Opened {
    /// An error if any path held nothing, though the rest have been added.
    pub fn into_result(self) -> crate::Result<Self> {
        let messages: Vec<_> = self.errors.iter().map(|error| error.message.as_str()).collect();
        match self.errors.first() {
            Some(first) => Err(Error::new(first.code, messages.join("\n"))),
            None => Ok(self),
        }
    }
}
