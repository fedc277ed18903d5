//! Taskmaster's plans: reading them, appending notes to them, and having a model draft those.

pub mod drafting;
pub mod notes;
pub mod read;
