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
    /// As the agent logged it.
    pub cost: Option<Usd>,
}

/// Tells a prompt or a request again in another session that has copied it.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Identity {
    pub hash: u64,
    /// The files say that this one is a copy. It then counts only if no other session has it.
    pub is_marked_copy: bool,
}
