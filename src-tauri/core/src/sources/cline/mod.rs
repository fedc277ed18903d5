//! Cline, Roo Code and Kilo Code: their task folders, and Cline's newer session folders.

mod activity;
mod checklist;
mod edits;
mod history;
mod link;
mod log;
mod log_rows;
mod roots;
mod rows;
mod session;
mod surroundings;
mod task;
mod tools;
mod wrappers;
mod xml;

use std::path::Path;

pub use roots::{roots, searched_places};

use super::{Format, Location, draft::Draft};

pub fn locate(folder: &Path, names: &[String]) -> Vec<Location> {
    task::locate(folder, names).map_or_else(|| session::locate(folder, names), |task| vec![task])
}

/// Resuming an old task in a new Cline leaves it in both formats. It is then read as one.
pub fn read(locations: &[Location]) -> Draft {
    let of_format = |format| locations.iter().find(|location| location.format == format);
    let task = of_format(Format::ClineTask).map(task::read);
    match of_format(Format::ClineSession) {
        Some(location) => session::read(location, task),
        None => task.unwrap_or_default(),
    }
}
