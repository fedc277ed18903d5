//! Changes a `tasks.json` under Taskmaster's lock, and no byte of it but those that are meant.

mod file;
mod identity;
mod lock;
mod splice;
mod status;
mod target;

pub use file::edit;
pub use identity::{namesake, namesakes, parent_title};
pub use splice::Splice;
pub use status::{set_statuses, undo_statuses};
pub use target::{Target, failure, read_exact};
