//! What a session was last seen to do. It holds no judgement: that takes a clock, and is the job of `status`.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Agent, OpenRequest, Reason, Timestamp, ToolCall, Verb};
use crate::text::{in_project, one_line};

/// An edit or a read that needs no permission has ended within this many milliseconds.
pub(crate) const FILE_GRACE: i64 = 10_000;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Activity {
    pub sign: Sign,
    /// The time of its last sign of life.
    pub at: Timestamp,
    /// When the prompt that it works on was sent.
    pub turn_start: Option<Timestamp>,
    pub trail: Trail,
    /// The process that runs it, where its own files say.
    pub pid: Option<u32>,
    /// That process says that it is at work or waiting.
    #[serde(default)]
    pub is_reported: bool,
    /// The editor that it runs in, by name.
    pub editor: Option<String>,
    /// The calls that may be waiting for the person, the first to be asked about first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub pending: Vec<PendingCall>,
    /// What it has started in the background, and not yet heard the end of.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub jobs: Vec<Job>,
    /// By which its team knows it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// It is a subagent, whose work and requests count as its parent's.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_subagent: bool,
    /// It runs in a service that outlives its terminal.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_in_service: bool,
    /// A model approves its calls, so a hook's request for approval is not for the person.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub never_asks: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub context: Option<super::ContextUse>,
}

impl Activity {
    pub fn new(sign: Sign, at: Timestamp) -> Self {
        Self {
            sign,
            at,
            turn_start: None,
            trail: Trail::default(),
            pid: None,
            is_reported: false,
            editor: None,
            pending: Vec::new(),
            jobs: Vec::new(),
            name: None,
            is_subagent: false,
            is_in_service: false,
            never_asks: false,
            context: None,
        }
    }
}

/// A call that has no result, and is not known to have been allowed.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct PendingCall {
    /// The agent's own id for the call, where that is needed to match it.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub id: String,
    #[serde(default)]
    pub verb: Verb,
    /// What it would be said to want.
    pub reason: Reason,
    pub request: OpenRequest,
    pub at: Timestamp,
    /// It only looks inside the working folder, and is seldom asked about.
    pub is_harmless: bool,
}

impl PendingCall {
    /// `reason` is for a call that asks the person something itself.
    pub fn new(call: &ToolCall, reason: Option<Reason>, folder: Option<&str>, at: Timestamp) -> Self {
        let mut action = Action::of(call).within(folder);
        let is_outside = action.verb == Verb::Read
            && (action.target.starts_with(['/', '~'])
                || action.target.contains(":/")
                || action.target.starts_with(".."));
        // On one line, a script would read as another command.
        if let Some(script) =
            call.input.iter().find(|field| field.name == "command" && action.verb == Verb::Run)
        {
            action.target = script.value.trim().lines().take(200).collect::<Vec<_>>().join(" ⏎ ");
        }
        Self {
            id: String::new(),
            verb: action.verb,
            is_harmless: matches!(action.verb, Verb::Read | Verb::Search) && !is_outside,
            reason: reason.unwrap_or_else(|| action.wanted()),
            request: OpenRequest::new(call, folder),
            at,
        }
    }

    pub fn command(&self) -> Option<&str> {
        let field = self.request.input.iter().find(|field| field.name == "command");
        field.filter(|_| self.verb == Verb::Run).map(|field| field.value.as_str())
    }
}

/// Work in the background, whose end wakes the session.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Job {
    pub id: String,
    pub kind: JobKind,
    pub action: Action,
    pub at: Timestamp,
    /// When it ends by itself.
    pub until: Option<Timestamp>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum JobKind {
    Command,
    Monitor,
    Subagent,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Sign {
    Asks(Reason),
    /// A request for approval that is logged even when a setting grants it a moment later.
    MayAsk(Action),
    /// It is waiting for permission. The transcript says for what.
    WaitsForPermission,
    /// A request to the model is under way.
    Thinks,
    /// With how often the request has failed.
    Retries(u32),
    /// A reply is half written. It stays so for good if the editor is closed.
    Streams,
    /// A call has no result yet.
    Calls(Action),
    Failed(String),
    /// With its last words.
    Done(String),
    /// Its last words are prose, which a tool call may still follow.
    MayBeDone(String),
    /// It has ended its turn with these words, and a background job may wake it.
    Paused(String),
    /// With why, as in "was interrupted".
    Stopped(String),
    Exited,
}

impl Sign {
    /// The turn has ended, in whichever way.
    pub fn is_over(&self) -> bool {
        matches!(self, Self::Done(_) | Self::MayBeDone(_) | Self::Failed(_) | Self::Stopped(_) | Self::Exited)
    }
}

/// A tool call, as it is told to a person.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Action {
    pub verb: Verb,
    pub target: String,
}

impl Action {
    pub fn of(call: &ToolCall) -> Self {
        let verb = match call.verb {
            _ if !call.edits.is_empty() => Some(Verb::Edit),
            _ if !call.files_read.is_empty() => Some(Verb::Read),
            known => known,
        };
        match verb.filter(|_| !call.summary.is_empty()) {
            Some(verb) => Self { verb, target: call.summary.clone() },
            None => {
                Self { verb: Verb::Use, target: one_line(&format!("{} {}", call.name, call.summary), 200) }
            }
        }
    }

    /// With a path made relative to the project.
    pub fn within(self, project: Option<&str>) -> Self {
        match self.verb {
            Verb::Edit | Verb::Read => Self { target: in_project(&self.target, project), ..self },
            _ => self,
        }
    }

    fn words(&self) -> (&'static str, &'static str) {
        match self.verb {
            Verb::Run => ("running", "run"),
            Verb::Edit => ("editing", "edit"),
            Verb::Read => ("reading", "read"),
            Verb::Search => ("searching for", "search for"),
            Verb::Open => ("opening", "open"),
            Verb::Delegate => ("waiting on a subagent", "hand out"),
            Verb::HandBack => ("handing back", "hand back"),
            Verb::Ask | Verb::Propose | Verb::Use => ("using", "use"),
        }
    }

    fn after(&self, lead: &str) -> Reason {
        match self.verb {
            Verb::Delegate | Verb::HandBack => Reason::quoting(lead, &self.target),
            _ => Reason::with_code(lead, &self.target),
        }
    }

    pub fn under_way(&self) -> Reason {
        self.after(self.words().0)
    }

    pub fn wanted(&self) -> Reason {
        self.after(&format!("wants to {}", self.words().1))
    }
}

/// What the latest calls have left behind.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Trail {
    /// When each file was last changed.
    pub edits: BTreeMap<String, Timestamp>,
    /// A call that has failed since anything last got further.
    #[serde(rename = "rut")]
    pub repeated_failure: Option<RepeatedFailure>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RepeatedFailure {
    pub action: Action,
    pub failures: u32,
    pub since: Option<Timestamp>,
}

impl Trail {
    const MAX_EDITS: usize = 100;

    pub fn note_failure(&mut self, action: Action, at: Option<Timestamp>) {
        match &mut self.repeated_failure {
            Some(repeated_failure) if repeated_failure.action == action => repeated_failure.failures += 1,
            other => *other = Some(RepeatedFailure { action, failures: 1, since: at }),
        }
    }

    /// Looking around between two tries is no progress.
    pub fn note_success(&mut self, action: &Action) {
        self.repeated_failure.take_if(|repeated_failure| {
            repeated_failure.action == *action || !matches!(action.verb, Verb::Read | Verb::Search)
        });
    }

    pub fn note_edit(&mut self, path: String, at: Timestamp) {
        self.edits.entry(path).and_modify(|known| *known = at.max(*known)).or_insert(at);
        if self.edits.len() > Self::MAX_EDITS {
            let oldest = self.edits.iter().min_by_key(|(_, at)| **at).map(|(path, _)| path.clone());
            oldest.and_then(|path| self.edits.remove(&path));
        }
    }
}

/// What a running agent says of itself.
#[derive(Debug, Clone, PartialEq)]
pub struct Report {
    pub status: Option<ProcessStatus>,
    /// When the status began.
    pub at: Timestamp,
    /// When the process began. Jobs from before that have ended.
    pub started_at: Option<Timestamp>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum ProcessStatus {
    Busy,
    Idle,
    /// The turn is over, and a command runs in the background.
    Background,
    /// A call or a plan waits to be allowed.
    Permission,
    /// It waits for something else, which it may name.
    Waiting(Option<String>),
}

/// A session that its agent lists as running. A crash leaves it listed, so its process has still to be looked for.
#[derive(Debug, Clone)]
pub struct Registration {
    pub session_id: String,
    pub pid: u32,
    /// On Linux, the process's start in clock ticks.
    pub proc_start: Option<String>,
    pub pid_space: PidSpace,
    pub project: Option<String>,
    pub name: Option<String>,
    /// It was started to run with no terminal.
    pub is_background: bool,
    /// It asks the person in dialogs of its own, as a headless run does not.
    pub has_dialogs: bool,
    pub report: Report,
}

/// Where a pid means something.
#[derive(Debug, Clone, PartialEq)]
pub enum PidSpace {
    Unknown,
    /// With its namespace, as in `pid:[4026531836]`.
    Linux(String),
    OtherSystem,
}

/// What a hook event says of its session's state.
pub struct Signal {
    /// That of the subagent, for an event of one.
    pub session_id: String,
    pub agent: Agent,
    pub project: Option<String>,
    pub activity: Activity,
}
