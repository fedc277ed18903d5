//! The few things that every agent's files become. Many are sent as they are, and `store::formats` says how they are kept.

mod activity;
mod actor;
mod agent;
mod allowance;
mod answer;
mod board;
mod changes;
mod draft;
mod fact;
mod folder;
mod keeping;
mod machine;
mod message;
mod open_request;
mod plan;
mod plan_work;
mod query;
mod report;
mod request;
mod search;
mod session;
mod shell;
mod spending;
mod standing;
mod state;
mod step;
mod subagent;
mod subtask;
mod task;
mod time;
mod usage;
mod when;
mod wording;
mod zone;

pub use activity::*;
pub use actor::*;
pub use agent::*;
pub use allowance::*;
pub use answer::*;
pub use board::*;
pub use changes::*;
pub use draft::*;
pub use fact::*;
pub use folder::*;
pub use keeping::*;
pub use machine::*;
pub use message::*;
pub use open_request::*;
pub use plan::*;
pub use plan_work::*;
pub use query::*;
pub use report::*;
pub use request::*;
pub use search::*;
pub use session::*;
pub use shell::*;
pub use spending::*;
pub use standing::*;
pub use state::*;
pub use step::*;
pub(crate) use subagent::*;
pub use subtask::*;
pub use task::*;
pub use time::*;
pub use usage::*;
pub use when::*;
pub use wording::*;
pub use zone::Zone;

/// A length as the `u32` that the wire format uses, since TypeScript has no 64-bit integer.
pub(crate) fn count(length: usize) -> u32 {
    u32::try_from(length).unwrap_or(u32::MAX)
}
