//! What requests cost, and how that is added up.

use std::{collections::BTreeMap, fmt};

use serde::{Deserialize, Serialize};
use specta::Type;
use strum::{IntoStaticStr, VariantArray};
use utoipa::{IntoParams, ToSchema};

use super::{Agent, Place, Timestamp, Tokens, Usd, When};
use crate::text::counted;

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, Type, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Spend {
    /// Each request's logged cost, or else its estimate. Null if no request has either.
    pub spent_usd: Option<Usd>,
    /// The part of that which is worked out from tokens, at the API's prices.
    pub estimated_usd: Option<Usd>,
    /// Those with no logged cost and no known price. They are in neither amount.
    pub unpriced_requests: u32,
}

impl Spend {
    pub(crate) fn new(logged: Option<f64>, estimated: Option<f64>, unpriced_requests: u32) -> Self {
        let (logged, estimated) = (logged.map(Usd), estimated.map(Usd));
        Self {
            spent_usd: Usd::total([logged, estimated]),
            estimated_usd: Usd::total([estimated]),
            unpriced_requests,
        }
    }

    /// `None` if nothing was spent or left unpriced.
    pub fn described(self) -> Option<String> {
        (self != Self::default()).then(|| self.to_string())
    }
}

/// As in "~$1.20 + 2 unpriced requests". The tilde marks an estimate.
impl fmt::Display for Spend {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let mark = if self.estimated_usd.is_some() { "~" } else { "" };
        match (self.spent_usd, self.unpriced_requests) {
            (None, 0) => f.write_str("-"),
            (None, _) => f.write_str("unpriced"),
            (Some(spent), 0) => write!(f, "{mark}{spent}"),
            (Some(spent), count) => write!(f, "{mark}{spent} + {}", counted(count, "unpriced request")),
        }
    }
}

#[derive(
    Debug,
    Clone,
    Copy,
    Default,
    PartialEq,
    Serialize,
    Deserialize,
    Type,
    ToSchema,
    IntoStaticStr,
    VariantArray,
)]
#[serde(rename_all = "camelCase")]
#[strum(serialize_all = "camelCase")]
pub enum Grouping {
    #[default]
    Day,
    /// From Monday on.
    Week,
    Month,
    Project,
    Model,
    Agent,
    /// With its subagents.
    Session,
    Prompt,
    Machine,
}

#[derive(Debug, Clone, Default, Deserialize, Type, IntoParams)]
#[serde(default)]
#[into_params(parameter_in = Query)]
pub struct UsageQuery {
    #[param(inline)]
    pub by: Option<Grouping>,
    /// From a day such as 2026-03-01, an age such as 12h, 7d or 2w, or a time.
    #[specta(type = Option<String>)]
    #[param(value_type = Option<String>)]
    pub since: Option<When>,
    /// Up to the end of such a day, or to a time.
    #[specta(type = Option<String>)]
    #[param(value_type = Option<String>)]
    pub until: Option<When>,
    /// A project's path or name.
    pub project: Option<String>,
    /// A machine's name, or `local` for this one.
    pub machine: Option<String>,
    pub agent: Option<Agent>,
    pub model: Option<String>,
    /// A session with its subagents.
    pub session: Option<String>,
    /// The rest are then added up in one last row, whose key is `others`.
    pub limit: Option<u32>,
}

#[derive(Debug, Clone, Serialize, Type, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Usage {
    pub by: Grouping,
    /// Times in their order, and anything else with the dearest first.
    pub rows: Vec<UsageRow>,
    pub total: UsageRow,
    pub unpriced_models: Vec<String>,
    pub prices: PriceSettings,
}

#[derive(Debug, Clone, Default, Serialize, Type, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct UsageRow {
    /// Such as `2026-01-31`, `2026-W05`, `2026-01`, a path or an id. Null for this machine, and where there is no project or model.
    pub key: Option<String>,
    pub label: String,
    pub tokens: Tokens,
    #[serde(flatten)]
    pub spend: Spend,
    pub logged_usd: Option<Usd>,
    pub requests: u32,
    /// Those whose output count is a placeholder that the agent logged, and so too low.
    pub placeholder_requests: u32,
    /// For a stretch of time: its first day and its last.
    pub days: Option<(String, String)>,
    /// For a session or a prompt.
    pub place: Option<Place>,
}

/// In US dollars for a million tokens.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, Type, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct OwnPrice {
    pub input: Usd,
    pub output: Usd,
    /// As input unless given.
    pub cache_read: Option<Usd>,
    pub cache_write: Option<Usd>,
}

/// Where prices come from.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, Type, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct PriceSettings {
    /// When the table was made, or its file last written.
    pub as_of: Timestamp,
    /// The file that the person gave in place of the bundled table. A copy of it is kept.
    pub table_file: Option<String>,
    /// By a model's exact name. They come before the table.
    pub own: BTreeMap<String, OwnPrice>,
}

/// Passing one sends a notification, once for each day or month.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, Type, ToSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Budget {
    pub daily_usd: Option<Usd>,
    pub monthly_usd: Option<Usd>,
}

#[derive(Debug, Clone, Default, Deserialize, Type, IntoParams)]
#[serde(default)]
#[into_params(parameter_in = Query)]
pub struct ReportQuery {
    /// From a day such as 2026-03-01, an age such as 12h, 7d or 2w, or a time, or `all`. One day unless given.
    #[specta(type = Option<String>)]
    #[param(value_type = Option<String>)]
    pub since: Option<When>,
    /// Up to the end of such a day, or to a time. Today unless given.
    #[specta(type = Option<String>)]
    #[param(value_type = Option<String>)]
    pub until: Option<When>,
    /// A project's path or name.
    pub project: Option<String>,
    /// A machine's name, or `local` for this one.
    pub machine: Option<String>,
}
