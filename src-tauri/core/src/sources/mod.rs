//! Finds and reads agents' files. A source knows its format, and nothing of SQLite or the UI.
//!
//! An agent is one folder here, which implements [`Source`], and one line in [`Sources::ALL`].

mod blocks;
mod claude;
mod cline;
mod diff;
mod foreign_db;
pub mod json;
mod jsonl;
mod list_folder;
mod location;
mod places;
mod seam;
mod sink;
mod walk;

pub use list_folder::ListFolder;
pub use location::{Location, Root, Stamp};
pub use seam::{Delivery, HookEvent, Hooks, Resumable, Resume, Source, Sources, TaskFiles};
pub use sink::*;
pub use walk::Listing;

impl Sources {
    /// Where two could read a folder, the first does.
    pub const ALL: Self = Self(&[&cline::Cline, &claude::Claude]);
}
