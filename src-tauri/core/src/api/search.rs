//! Search over everything that is stored.

use serde::{Deserialize, Serialize};
use specta::Type;
use utoipa::{IntoParams, ToSchema};

use super::Yardlight;
pub use crate::search::Piece;
use crate::{Result, model::*};

const USUAL_LIMIT: u32 = 30;

#[derive(Debug, Clone, Default, Deserialize, Type, IntoParams)]
#[serde(default)]
#[into_params(parameter_in = Query)]
pub struct SearchQuery {
    /// Words that must all be there. Punctuation is text.
    #[serde(alias = "q")]
    pub text: String,
    /// A project's path or name.
    pub project: Option<String>,
    pub agent: Option<Agent>,
    #[param(inline)]
    pub kind: Option<HitKind>,
    /// From this time on.
    pub since: Option<Timestamp>,
    /// Before this time.
    pub until: Option<Timestamp>,
    /// 30 unless given.
    pub limit: Option<u32>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, Type, ToSchema)]
#[serde(rename_all = "camelCase")]
pub enum HitKind {
    Session,
    Task,
    Note,
}

impl HitKind {
    pub const ALL: [Self; 3] = [Self::Session, Self::Task, Self::Note];

    /// The name in JSON, in the database and in flags.
    pub fn id(self) -> &'static str {
        match self {
            Self::Session => "session",
            Self::Task => "task",
            Self::Note => "note",
        }
    }
}

#[derive(Debug, Clone, Serialize, Type, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Hit {
    pub kind: HitKind,
    /// The session's or the task's. For a note, that of the task that it is on.
    pub id: String,
    pub title: String,
    pub snippet: String,
    /// The same two, cut where the query matches.
    pub title_parts: Vec<Piece>,
    pub snippet_parts: Vec<Piece>,
    pub place: Place,
    pub project: Option<String>,
    /// Null for Taskmaster.
    pub agent: Option<Agent>,
    pub timestamp: Option<Timestamp>,
    /// It is no longer in the agent's files.
    pub removed: bool,
}

#[derive(Debug, Clone, Serialize, Type, ToSchema)]
pub struct Hits {
    /// The best first.
    pub hits: Vec<Hit>,
}

impl Yardlight {
    pub fn search(&self, query: SearchQuery) -> Result<Hits> {
        Ok(Hits { hits: self.library()?.store.search(&query, query.limit.unwrap_or(USUAL_LIMIT) as usize)? })
    }
}
