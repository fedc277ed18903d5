//! Prices, the sums of what was spent, and the report of what was done.

mod grouping;
mod limits;
mod prices;
mod report;
mod spreadsheet;

pub use grouping::{Spender, Sum, UsageBucket, grouped};
pub use limits::resumes_at;
pub use prices::{Billed, Prices};
pub use report::{ProjectWork, SessionWork, report, without_homes};
pub use spreadsheet::as_csv;
