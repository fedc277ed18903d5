//! Everything Yardlight knows and does, free of any window or server.
//!
//! Data flows one way: `watch` → `sources` → [`model`] → `store` → [`api`].

pub mod api;
mod claude_settings;
mod demo;
mod drafting;
mod env;
mod error;
mod files;
mod hook_program;
mod library;
pub mod model;
mod notes;
mod now;
mod process;
mod search;
mod similarity;
mod sources;
mod spool;
mod store;
mod tasks;
pub mod text;
mod watch;
mod work;

pub use api::Yardlight;
pub use env::{Env, Patience, Platform};
pub use error::{Error, ErrorCode, Result};
pub use sources::json::limits::check_request;
pub use spool::spool_hook_event;
pub use work::Work;
