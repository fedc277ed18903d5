//! The core, through its public operations, on real files and real SQLite.

mod bad_input;
mod discovery;
mod export;
mod library;
mod messages;
mod properties;
mod subtasks;
mod support;
mod watching;
