//! Installs Yardlight's hooks in an agent's settings, and takes in the events that they leave.

mod entries;
pub mod program;
pub mod settings;
pub mod spool;
pub mod status_line;
