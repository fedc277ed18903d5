//! The core, through its public operations, on real files and real SQLite.

mod agreement;
mod bad_input;
mod boards;
mod claude;
mod discovery;
mod drafting;
mod export;
mod library;
mod linking;
mod messages;
mod mock;
mod notes;
mod now;
mod plans;
mod properties;
mod search;
mod settings;
mod states;
mod subtasks;
mod support;
mod taskmaster;
mod transcripts;
mod upkeep;
mod watching;
