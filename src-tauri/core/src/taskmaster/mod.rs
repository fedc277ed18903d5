//! Taskmaster's plans: reading them, changing them, handing their tasks out, and having a model draft notes.

pub mod drafting;
pub mod edit;
pub mod hand_out;
pub mod mentions;
pub mod notes;
pub mod read;
