//! The few things that every agent's files become. These types are also the wire format.

mod activity;
mod board;
mod draft;
mod fact;
mod folder;
mod message;
mod plan;
mod query;
mod report;
mod session;
mod state;
mod subtask;
mod task;
mod time;
mod usage;
mod when;

pub(crate) use activity::*;
pub use board::*;
pub use draft::*;
pub(crate) use fact::*;
pub use folder::*;
pub use message::*;
pub use plan::*;
pub use query::*;
pub use report::*;
pub use session::*;
pub use state::*;
pub use subtask::*;
pub use task::*;
pub use time::*;
pub use usage::*;
pub use when::*;

/// A length as the `u32` that the wire format uses, since TypeScript has no 64-bit integer.
pub(crate) fn count(length: usize) -> u32 {
    u32::try_from(length).unwrap_or(u32::MAX)
}
