//! How much of a subscription and of a context is used, as the agents report it.

use serde::{Deserialize, Serialize};
use specta::Type;
use specta_typescript::Number;
use utoipa::ToSchema;

use super::{Agent, Timestamp, duration_in_minutes};

/// One window of a subscription's limit, as it was last reported.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, Type, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Allowance {
    pub agent: Agent,
    /// The agent's name for the limit, if that is not its main one.
    pub limit: String,
    pub window_minutes: u32,
    #[specta(type = Number)]
    pub used_percent: f64,
    /// Once this has passed, the reading says nothing of the present.
    pub resets_at: Option<Timestamp>,
    pub read_at: Timestamp,
}

impl Allowance {
    /// As in "5-hour 42%, resets in 2h 10m (read 3m ago)".
    pub fn described(&self, now: Timestamp) -> String {
        let span = |from: Timestamp, to: Timestamp| duration_in_minutes((to.millis() - from.millis()) / 1000);
        let window = match self.window_minutes {
            10_080 => "weekly".into(),
            minutes if minutes % 1440 == 0 => format!("{}-day", minutes / 1440),
            minutes if minutes % 60 == 0 => format!("{}-hour", minutes / 60),
            minutes => format!("{minutes}-minute"),
        };
        let used = match self.resets_at {
            Some(at) if at <= now => "has reset since".into(),
            Some(at) => format!("{:.0}%, resets in {}", self.used_percent, span(now, at)),
            None => format!("{:.0}%", self.used_percent),
        };
        format!("{} {window} {used} (read {} ago)", self.limit, span(self.read_at, now)).trim_start().into()
    }
}

/// How full a session's context was after its last request.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, Type, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct ContextUse {
    #[specta(type = Number)]
    pub tokens: u64,
    pub model: Option<String>,
    /// How many fit. Null if that is not known.
    #[specta(type = Option<Number>)]
    pub window: Option<u64>,
    /// The agent gave the window. Otherwise it is the model's largest, and the agent may use less.
    pub is_reported: bool,
}

/// What an agent tells its status line.
#[derive(Debug, Default)]
pub struct StatusReading {
    pub session_id: String,
    pub allowances: Vec<Allowance>,
    pub context_window: Option<u64>,
    /// For a person who has no status line of their own.
    pub line: String,
}
