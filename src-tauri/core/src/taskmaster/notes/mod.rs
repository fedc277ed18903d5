//! Appends notes to a Taskmaster `tasks.json`, changing no other byte and losing none.

mod date;
mod identity;
mod lock;
mod recovery;
mod splice;
mod target;
mod writer;

pub use date::description_suffix;
pub use identity::namesake;
pub use recovery::{is_in_its_file, lost};
pub use target::Target;
pub use writer::{Appended, Appending, Writer};
