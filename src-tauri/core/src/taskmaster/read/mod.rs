//! Taskmaster's `tasks.json`, and the files around it.

mod briefs;
mod document;
mod next;
mod plan;
mod project;
pub mod thread;

pub use briefs::Briefs;
pub use document::{Document, Row, Tag, plain_id, whole_number};
pub use next::ready;
pub use plan::plan;
pub use project::Project;
