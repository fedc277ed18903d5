//! Appends notes to a Taskmaster `tasks.json`, and loses none.

mod date;
mod recovery;
mod writer;

pub use date::description_suffix;
pub use recovery::{is_in_its_file, lost};
pub use writer::{Appended, Appending, Writer};
