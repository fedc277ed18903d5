//! Everything Yardlight knows and does, free of any window or server.
//!
//! Data flows one way: `watch` → `sources` → [`model`] → `store` → [`api`].

pub mod api;
mod demo;
mod env;
mod error;
mod library;
pub mod model;
mod sources;
mod store;
pub mod text;
mod watch;

pub use api::Yardlight;
pub use env::{Env, Platform};
pub use error::{Error, ErrorCode, Result};
