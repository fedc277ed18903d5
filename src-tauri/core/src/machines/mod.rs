//! The link to another Yardlight: HTTP/2 over the standard streams of a command such as `ssh`.
//!
//! Only this side asks. The other side is `yardlight link`, which answers from its own store and
//! never starts a link itself, so machines that name each other form no loop.

mod clones;
mod command;
mod link;
mod naming;
pub mod protocol;
mod shared_files;

pub use clones::Ancestry;
pub use command::{on_its_machine, usual_command};
pub use link::{Link, Links, is_silence};
pub use naming::FromFar;
pub(crate) use naming::named_in;
pub use shared_files::FileMark;
