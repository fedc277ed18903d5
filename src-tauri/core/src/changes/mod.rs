//! What a session changed, worked out from its stored calls, and what git says of its folder.
//!
//! Nothing here writes to a working folder.

mod branch;
mod checks;
mod folder;
mod git;
mod histories;
mod hunks;
mod net;
mod origins;
mod patch;
mod shell;
mod shell_paths;
mod shell_steps;
mod shell_variables;
mod shell_verbs;
mod story;
mod versions;

pub use branch::Worktree;
pub use checks::{PUBLISHING, Run, checks, commits, has_failed, pull_requests, runs};
pub use folder::{Folder, is_inside, prefix_of};
pub use git::{Git, top_of};
pub use net::net_changes;
pub use origins::Origins;
pub use patch::whole_patch;
pub use shell::{Simple, simple_commands};
pub use story::{SessionCalls, Story, deed_of, unclear_commands};
