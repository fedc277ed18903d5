use std::{fmt, sync::LazyLock};

use regex::Regex;
use serde::{Deserialize, Serialize};
use specta::Type;
use strum::{IntoStaticStr, VariantArray};
use utoipa::ToSchema;

use super::{Agent, OpenRequest, TaskLink, Timestamp};
use crate::text::{last_segment, one_line};

const DETAIL_CHARS: usize = 240;

/// The most pressing first.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    Type,
    ToSchema,
    VariantArray,
    IntoStaticStr,
    Default,
)]
#[serde(rename_all = "camelCase")]
#[strum(serialize_all = "camelCase")]
pub enum State {
    /// A question, a plan or an approval is open.
    NeedsYou,
    /// It should be working, but is silent or repeats a failing call.
    Stalled,
    Working,
    Failed,
    Finished,
    /// Its machine is out of reach.
    Unknown,
    #[default]
    Idle,
}

impl State {
    pub fn is_live(self) -> bool {
        self <= Self::Working
    }

    pub fn label(self) -> &'static str {
        match self {
            Self::NeedsYou => "Needs you",
            Self::Stalled => "Stalled",
            Self::Working => "Working",
            Self::Failed => "Failed",
            Self::Finished => "Finished",
            Self::Unknown => "Unknown",
            Self::Idle => "Idle",
        }
    }
}

/// Why a session is in its state: our words, and then the agent's.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, Type, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Reason {
    /// Such as "wants to run".
    pub lead: String,
    /// On one line. It may be empty.
    pub detail: String,
    /// The detail is a command or a path, and not speech.
    pub is_code: bool,
}

/// Only whole pairs are marks, so `2**10` and `**kwargs` stay as they are, and so does all that is inside code.
fn without_marks(text: &str) -> String {
    static MARKS: LazyLock<Regex> = LazyLock::new(|| {
        let bold = r"(?-u:\B)\*\*(?<inner>[^\s*](?:[^*]*[^\s*])?)\*\*(?-u:\B)";
        let link = r"(?-u:\B)\[(?<label>[^\]]*)\]\([^)]*\)";
        Regex::new(&format!(r"(?m)^[#>]+ |`+(?<code>[^`]*)`+|{bold}|{link}")).expect("valid pattern")
    });
    let replace = |found: &regex::Captures| match found.name("inner").or(found.name("label")) {
        Some(marked) => marked.as_str().replace('`', ""),
        None => found.name("code").map_or("", |code| code.as_str()).into(),
    };
    MARKS.replace_all(text, replace).into_owned()
}

impl Reason {
    pub(crate) fn plain(lead: impl Into<String>) -> Self {
        Self { lead: lead.into(), ..Self::default() }
    }

    /// Its opening prose, without Markdown's marks.
    pub(crate) fn quoting(lead: &str, speech: &str) -> Self {
        let prose = speech
            .lines()
            .map(str::trim)
            .take_while(|line| !line.starts_with('|') && !line.starts_with("```"));
        let prose = prose.take(12).collect::<Vec<_>>().join("\n");
        Self { detail: one_line(&without_marks(&prose), DETAIL_CHARS), ..Self::plain(lead) }
    }

    pub(crate) fn with_code(lead: &str, code: &str) -> Self {
        Self { lead: lead.into(), detail: one_line(code, DETAIL_CHARS), is_code: true }
    }

    /// The choices that follow a question are left out.
    pub(crate) fn question(text: &str) -> Self {
        let question = text.split("\n\n- ").next().unwrap_or(text);
        Self::quoting(if question.trim().is_empty() { "has a question" } else { "asks" }, question)
    }

    /// Last words that end in a question are best told by it.
    pub(crate) fn finished(words: &str) -> Self {
        match words
            .trim_end()
            .lines()
            .next_back()
            .filter(|line| line.trim_end_matches('*').ends_with(['?', '？']))
        {
            Some(question) => Self::quoting("finished, and asks", question),
            None => Self::quoting("finished", words),
        }
    }

    pub(crate) fn plan(text: &str) -> Self {
        Self::quoting("has a plan for you", text)
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self { lead, detail, .. } if detail.is_empty() => f.write_str(lead),
            Self { lead, detail, is_code: true } => write!(f, "{lead} {detail}"),
            Self { lead, detail, .. } => write!(f, "{lead}: “{detail}”"),
        }
    }
}

/// Where a session stands at this moment.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, Type, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct SessionState {
    pub id: String,
    pub title: String,
    /// The one that it runs on. Null for this one.
    pub machine: Option<String>,
    /// The working folder.
    #[serde(serialize_with = "super::machine::as_working_folder")]
    #[specta(type = Option<String>)]
    pub project: Option<String>,
    /// The main worktree of the repository that it lies in.
    pub repository: Option<String>,
    pub branch: Option<String>,
    pub agent: Agent,
    pub agent_label: String,
    pub state: State,
    /// In plain words.
    pub reason: String,
    pub reason_parts: Reason,
    /// What it waits for, in full. Null unless it needs you, and that can be told.
    pub request: Option<OpenRequest>,
    /// Null unless a hook waits for an answer to that request.
    pub answerable: Option<super::Answerable>,
    /// Its project is muted, so it sends no notification and is not counted in the tray.
    pub muted: bool,
    /// Its subagents and teammates that are at work or waiting.
    pub helpers: Vec<HelperState>,
    /// By which its team knows it.
    pub name: Option<String>,
    /// When the state began.
    pub since: Timestamp,
    /// For one that has hit a limit of its subscription: when it can go on.
    pub resumes_at: Option<Timestamp>,
    /// For one that is live.
    pub context: Option<super::ContextUse>,
    /// Its task list, if that has a task.
    pub progress: Option<ListProgress>,
    /// The Taskmaster task that it was last linked to.
    pub task: Option<TaskLink>,
    /// Null for a session that saves no transcript and has no list.
    pub place: Option<Place>,
    pub way_back: WayBack,
}

impl SessionState {
    /// As in "can go on in 2h 10m".
    pub fn resumption(&self, now: Timestamp) -> Option<String> {
        Some(match (self.resumes_at?.millis() - now.millis() + 59_999) / 60_000 {
            ..=0 => "can go on now".into(),
            minutes => format!("can go on in {}", super::duration(minutes * 60)),
        })
    }

    pub fn waiting_id(&self) -> Option<String> {
        (self.state == State::NeedsYou).then(|| self.id.clone())
    }

    /// As in "shop", or "shop on devbox".
    pub fn whereabouts(&self, max_chars: usize) -> String {
        let project = self.project_name().map(|name| one_line(name, max_chars));
        let machine = self.machine.as_deref().map(|name| format!("on {}", one_line(name, max_chars)));
        project.into_iter().chain(machine).collect::<Vec<_>>().join(" ")
    }

    /// The last part of its repository's path, or else of its folder's.
    pub fn project_name(&self) -> Option<&str> {
        self.repository.as_deref().or(self.project.as_deref()).map(last_segment)
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, Type, ToSchema)]
pub struct HelperState {
    pub id: String,
    /// By which its team knows it.
    pub name: Option<String>,
    pub state: State,
    pub reason: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, Type, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct ListProgress {
    pub list_id: String,
    pub done: u32,
    pub total: u32,
    /// It is a list of the agent's own task files, and not only a checklist in the session.
    pub has_task_files: bool,
    /// The task that is in progress.
    pub doing: Option<String>,
}

/// How to get back to a session in the program that runs it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, Type, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct WayBack {
    pub editor: Option<EditorLink>,
    /// For a shell.
    pub resume_command: Option<String>,
    /// Whether its process is there. Null if that cannot be seen.
    pub is_running: Option<bool>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, Type, ToSchema)]
pub struct EditorLink {
    pub name: String,
    /// Opens the project in that editor.
    pub url: String,
}

/// Something that the window can show.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, Type, ToSchema)]
#[serde(tag = "screen", rename_all = "camelCase")]
pub enum Place {
    Now,
    Sessions,
    Lists,
    Plans,
    Usage,
    Session {
        id: String,
        subtask: Option<u32>,
        /// A message's position.
        #[serde(default)]
        message: Option<u32>,
    },
    /// `task` is a task's `id`.
    Board {
        id: String,
        task: Option<String>,
    },
    /// `task` is a task's `key`, and `note` the time of one of its notes.
    Plan {
        project: String,
        tag: Option<String>,
        task: Option<String>,
        note: Option<Timestamp>,
    },
}

impl Place {
    /// `None` for this one.
    pub fn machine(&self) -> Option<String> {
        match self {
            Self::Session { id, .. } | Self::Board { id, .. } | Self::Plan { project: id, .. } => {
                super::machine_of(id)
            }
            _ => None,
        }
    }

    pub fn session(id: &str, subtask: Option<u32>) -> Self {
        Self::Session { id: id.into(), subtask, message: None }
    }
}

/// What the person wants to be told of.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, Type)]
#[serde(default, rename_all = "camelCase")]
pub struct Notifications {
    pub needs_you: bool,
    pub failed: bool,
    pub finished: bool,
    pub paused: bool,
}

impl Default for Notifications {
    fn default() -> Self {
        Self { needs_you: true, failed: true, finished: true, paused: false }
    }
}

impl Notifications {
    pub fn wants(self, state: State) -> bool {
        !self.paused
            && match state {
                State::NeedsYou => self.needs_you,
                State::Failed => self.failed,
                State::Finished => self.finished,
                State::Stalled | State::Working | State::Unknown | State::Idle => false,
            }
    }
}
