//! Works out a list's tasks and history from its facts. Nothing here touches a file or SQLite.
//!
//! The result depends on the set of facts alone, never on the order in which they arrived. That
//! is how task files, transcripts and hooks come to agree.

mod agents;
mod graph;
mod history;
mod link;
mod replay;
mod todos;
mod updates;

pub use agents::{assign_agents, members};
pub use graph::graph;
pub use history::Step;
pub use link::{Candidates, Lookalike, link};
pub use replay::{Replayed, replay};
pub use updates::updates;

/// How long after a task file is written its call may be logged, or reported by a hook.
pub const LAG_MILLIS: i64 = 10_000;

/// The start of the session id in the name of a list like `session-7c1e4b2a`.
pub fn session_prefix(list_id: &str) -> Option<&str> {
    list_id
        .strip_prefix("session-")
        .filter(|rest| rest.len() == 8 && rest.bytes().all(|b| b.is_ascii_hexdigit()))
}

/// Whether a person chose the list's name, so that any number of sessions may share it.
pub fn is_named(list_id: &str) -> bool {
    let name = list_id.split('~').next().unwrap_or(list_id);
    !crate::text::is_uuid(name) && session_prefix(name).is_none()
}

/// The folder of a list that a person has named, which is also its id: `shop/v1.2` gives `shop-v1-2`.
pub fn folder_name(given: &str) -> String {
    // Agents written in JavaScript count in UTF-16.
    let plain = |unit| u8::try_from(unit).ok().filter(|byte| byte.is_ascii_alphanumeric() || *byte == b'_');
    given.encode_utf16().map(|unit| plain(unit).map_or('-', char::from)).collect()
}
