//! What is searched for, and what is found.

use serde::{Deserialize, Serialize};
use specta::Type;
use strum::{IntoStaticStr, VariantArray};
use utoipa::{IntoParams, ToSchema};

use super::*;

#[derive(Debug, Clone, Default, Deserialize, Type, IntoParams)]
#[serde(default)]
#[into_params(parameter_in = Query)]
pub struct SearchQuery {
    /// Words that must all be there. Punctuation is text.
    #[serde(alias = "q")]
    pub text: String,
    /// The text is a regular expression.
    pub regex: Option<bool>,
    /// Only in this part of messages.
    #[serde(rename = "in")]
    #[param(inline)]
    pub within: Option<Within>,
    /// Only in this session and its subagents.
    pub session: Option<String>,
    /// A project's path or name.
    pub project: Option<String>,
    /// A machine's name, or `local` for this one.
    pub machine: Option<String>,
    pub agent: Option<Agent>,
    #[param(inline)]
    pub kind: Option<HitKind>,
    /// From a day such as 2026-03-01, an age such as 12h, 7d or 2w, or a time.
    #[specta(type = Option<String>)]
    #[param(value_type = Option<String>)]
    pub since: Option<When>,
    /// Up to the end of such a day, or to a time.
    #[specta(type = Option<String>)]
    #[param(value_type = Option<String>)]
    pub until: Option<When>,
    /// 30 unless given.
    pub limit: Option<u32>,
    /// For a pattern: an earlier answer's `next`. The answer then comes within a moment.
    pub cursor: Option<String>,
}

#[derive(
    Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, Type, ToSchema, IntoStaticStr, VariantArray,
)]
#[serde(rename_all = "camelCase")]
#[strum(serialize_all = "camelCase")]
pub enum HitKind {
    Session,
    Task,
    Note,
}

impl HitKind {
    /// The name in JSON, in the database and in flags.
    pub fn id(self) -> &'static str {
        self.into()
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
    /// Null for this one.
    pub machine: Option<String>,
    pub project: Option<String>,
    /// Null for Taskmaster.
    pub agent: Option<Agent>,
    pub timestamp: Option<Timestamp>,
    /// It is no longer in the agent's files.
    pub removed: bool,
    pub branch: Option<String>,
    /// It has the query as it was typed, whatever the case.
    pub exact_phrase: bool,
    /// The part of its message that has it.
    pub found_in: Option<Within>,
    /// The snippet's line in that part, from 1.
    pub line: Option<u32>,
    /// The call that it is in, on one line.
    pub command: Option<String>,
    /// That call ran a command which failed, so what fixed it can be asked.
    pub failed: bool,
    /// How many other messages were seen to have the same line.
    pub repeat_count: u32,
    /// The latest of those.
    pub repeats: Vec<Repeat>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Type, ToSchema)]
pub struct Piece {
    pub text: String,
    pub matched: bool,
}

/// A part of a message.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    Hash,
    Serialize,
    Deserialize,
    Type,
    ToSchema,
    IntoStaticStr,
    VariantArray,
)]
#[serde(rename_all = "camelCase")]
#[strum(serialize_all = "camelCase")]
pub enum Within {
    Prompt,
    Answer,
    Thinking,
    /// The arguments of any call.
    Command,
    /// The lines that a call wrote to a file, or took out.
    Edit,
    /// What a call returned. Asking for it gives the errors too.
    Output,
    /// What a call that failed returned, or the agent's own error.
    Error,
}

impl Within {
    pub(crate) fn holds(self, part: Self) -> bool {
        self == part || (self, part) == (Self::Output, Self::Error)
    }
}

impl Block {
    /// All of its text that is searched.
    pub(crate) fn parts(&self) -> Vec<(Within, &str)> {
        match self {
            Self::Prompt { text } => vec![(Within::Prompt, text)],
            Self::Text { text } => vec![(Within::Answer, text)],
            Self::Thinking { text } => vec![(Within::Thinking, text)],
            Self::Error { text } => vec![(Within::Error, text)],
            Self::Image { .. } | Self::Context { .. } => Vec::new(),
            Self::Tool { call } => {
                let returned = if call.failed { Within::Error } else { Within::Output };
                // The result of a question or a plan repeats the reply to it.
                let result = if call.speech.is_some() && !call.failed { &None } else { &call.result };
                let texts =
                    [(Within::Answer, &call.speech), (Within::Prompt, &call.answer), (returned, result)];
                let arguments = call
                    .input
                    .iter()
                    .map(|field| &field.value)
                    .chain(call.edits.iter().map(|edit| &edit.path));
                (arguments.map(|text| (Within::Command, text.as_str())))
                    .chain(texts.into_iter().filter_map(|(within, text)| Some((within, text.as_deref()?))))
                    .chain(call.edits.iter().map(|edit| (Within::Edit, edit.diff.as_str())))
                    .collect()
            }
        }
    }
}

#[derive(Debug, Clone, Default, Serialize, Type, ToSchema)]
pub struct Hits {
    /// The best first, or for a pattern, the latest.
    pub hits: Vec<Hit>,
    /// There are more, or may be: a higher limit looks further.
    pub more: bool,
    /// For a pattern that has not been through everything: the `cursor` with which it goes on.
    pub next: Option<String>,
}

/// Another place with the same line.
#[derive(Debug, Clone, Serialize, Type, ToSchema)]
pub struct Repeat {
    pub title: String,
    pub place: Place,
    pub timestamp: Option<Timestamp>,
}
