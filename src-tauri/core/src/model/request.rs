use serde::{Deserialize, Serialize};

use super::{Timestamp, Tokens, Usd};

/// One call to a model.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Request {
    /// The id that the vendor gave to the reply.
    pub id: Option<String>,
    pub identity: Option<Identity>,
    pub subtask_index: u32,
    pub at: Option<Timestamp>,
    pub model: Option<String>,
    /// Such as "fast".
    pub speed: Option<String>,
    pub tokens: Tokens,
    /// Those of its cache writes that are kept for an hour. The rest are kept for five minutes.
    pub cache_write_1h: u64,
    pub web_searches: u32,
    /// The agent logged a number for its output before the output came, and never the real one.
    #[serde(default)]
    pub is_placeholder: bool,
    /// As the agent logged it.
    pub cost: Option<Usd>,
    /// For a cost of the whole session, which is the rise of this total.
    #[serde(skip)]
    pub running_total: Option<RunningTotal>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct RunningTotal {
    pub cost: Usd,
    /// For a fork's first total, which holds what its origin had spent.
    pub origin: Option<ForkOrigin>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ForkOrigin {
    pub session_id: String,
    /// When the fork's own work began.
    pub left_at: Option<Timestamp>,
}

impl Request {
    /// As a `subtask_index`, it marks a cost that the agent logged for the session as a whole.
    pub const WHOLE_SESSION: u32 = u32::MAX;

    /// As an `id`, it marks the sum of the requests that a restore has cut from the agent's files.
    pub const CUT_SUM: &str = "cut by a restore";

    /// Subtracts a request that is stored separately from a restore's sum.
    pub fn take_off(&mut self, kept: &Self) {
        self.tokens = Tokens {
            input: self.tokens.input.saturating_sub(kept.tokens.input),
            output: self.tokens.output.saturating_sub(kept.tokens.output),
            cache_read: self.tokens.cache_read.saturating_sub(kept.tokens.cache_read),
            cache_write: self.tokens.cache_write.saturating_sub(kept.tokens.cache_write),
        };
        let left = self.cost.map(|cost| cost.0 - kept.cost.map_or(0.0, |cost| cost.0));
        // Sums of floats leave crumbs.
        self.cost = left.map(|left| Usd(if left < 1e-9 { 0.0 } else { left }));
    }

    pub fn is_paid(&self) -> bool {
        self.tokens != Tokens::default() || self.cost.is_some_and(|cost| cost.0 > 0.0)
    }
}

/// Tells a prompt or a request again in another session that has copied it.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Identity {
    pub hash: u64,
    /// The files say that this one is a copy. It then counts only if no other session has it.
    pub is_marked_copy: bool,
}
