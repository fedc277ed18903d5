//! Where a reader puts what it finds, a piece at a time. The sink numbers the pieces, keeps the
//! session's totals, and gathers the rows that are to be stored.

mod calls;
mod checklist;
mod dialogue;
mod dialogue_calls;
mod erased;
mod passages;
mod rows;
mod totals;
mod writing;

pub use calls::Touches;
pub use checklist::item_status;
pub use dialogue::Prompt;
pub use dialogue_calls::CallEnd;
pub use erased::Erased;
pub use passages::Passage;
pub use rows::{BlockKey, BlockRow, LONGEST_SPAN_MILLIS, Rows, Spawn, Stored, SubtaskRow, prompt_key};
pub use totals::{About, SessionTotals};
pub use writing::{Reading, Sink};
