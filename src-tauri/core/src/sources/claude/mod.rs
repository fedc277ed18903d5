//! Claude Code: its transcripts, task lists, teams and hook events.

mod calls;
mod conversation;
pub mod hook;
mod lines;
pub mod list;
pub mod paths;
mod prompts;
mod record;
pub mod running;
mod surroundings;
mod tools;
pub mod transcript;
