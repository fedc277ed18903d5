use std::borrow::Cow;

use serde::{Deserialize, Serialize};
use specta::Type;
use utoipa::ToSchema;

/// The program that ran a session, by its id. Any id is valid, so that a session of an agent that
/// this version does not read can still be shown.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, Type, ToSchema)]
#[schema(value_type = String)]
pub struct Agent(#[specta(type = String)] Cow<'static, str>);

impl Agent {
    pub const fn new(id: &'static str) -> Self {
        Self(Cow::Borrowed(id))
    }

    pub fn id(&self) -> &str {
        &self.0
    }
}

impl From<String> for Agent {
    fn from(id: String) -> Self {
        Self(id.into())
    }
}

/// Which prompts can leave an agent's files when they are undone. Such a prompt that its files lack is taken for undone.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Erasing {
    Never,
    /// Files that lack the first prompt were deleted and begun again.
    AfterTheFirst,
    AnyPrompt,
}

/// What the rest of Yardlight needs to know of an agent.
#[derive(Debug, Clone, Serialize, Type, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct AgentInfo {
    pub id: Agent,
    pub label: &'static str,
    /// Its own word for a session.
    pub session_noun: &'static str,
    /// Its own name for a session's checklist.
    pub checklist_name: &'static str,
    /// The argument in which each of its calls repeats that checklist. An export leaves it out.
    #[serde(skip)]
    pub checklist_argument: Option<&'static str>,
    /// False if it starts subagents by the dozen and leaves empty sessions, which lists then leave out.
    #[serde(skip)]
    pub lists_every_session: bool,
    /// Whether `subtasks` has the prompts that were undone in their places, and not in a list of their own.
    #[serde(skip)]
    pub lists_undone_in_place: bool,
    #[serde(skip)]
    pub erases_undone: Erasing,
    /// The command that starts it with a prompt, which follows after a space, or at once after `=`.
    #[serde(skip)]
    pub start_words: Option<&'static str>,
    /// It reports VS Code in that editor's forks too, so the person chooses which is meant.
    pub guesses_editor: bool,
}

impl AgentInfo {
    pub const fn new(id: &'static str, label: &'static str) -> Self {
        Self {
            id: Agent::new(id),
            label,
            session_noun: "Session",
            checklist_name: "Tasks",
            checklist_argument: None,
            lists_every_session: false,
            lists_undone_in_place: false,
            erases_undone: Erasing::Never,
            start_words: None,
            guesses_editor: false,
        }
    }

    pub const fn erasing_undone(mut self) -> Self {
        self.erases_undone = Erasing::AnyPrompt;
        self
    }

    pub const fn started_by(mut self, words: &'static str) -> Self {
        self.start_words = Some(words);
        self
    }
}
