//! How the places that hold sessions and lists lie in their roots, and what a given path stands for.

use std::path::{Path, PathBuf};

use super::{EXPECTED, Listing, Location, claude_paths, is_transcript};
use crate::{Error, ErrorCode, Result};

/// A root holds the session folders, lists and folders of transcripts directly in it, or is one itself.
pub fn holds(root: &Path, place: &Path) -> bool {
    let lead = claude_paths::lead_transcript(place);
    let place = lead.as_deref().unwrap_or(place);
    place.ancestors().take(depth(place)).any(|folder| folder == root)
}

/// How many of a place's ancestors, itself included, may be its root.
pub fn depth(place: &Path) -> usize {
    if place.extension().is_some_and(|ending| ending == "jsonl") { 3 } else { 2 }
}

/// The same for a session and its subagents.
pub fn lead_place(location: &Location) -> PathBuf {
    claude_paths::lead_transcript(&location.place).unwrap_or(location.place.clone())
}

/// The folder or transcript that a path stands for, and what is in or below it.
pub fn survey(path: &Path) -> Result<(PathBuf, Listing)> {
    let real = dunce::canonicalize(path).map_err(|cause| Error::io("open", path, &cause))?;
    let (top, mut listing) = match real.parent().filter(|_| !real.is_dir()) {
        Some(_) if claude_paths::transcript(&real).is_some() => {
            let mut listing = Listing::default();
            if claude_paths::place_of(&real).is_some() || is_transcript(&real) {
                listing.add_root(&real);
            }
            (real.clone(), listing)
        }
        Some(folder) => {
            let mut listing = Listing::of(folder);
            // A file that only lies beside transcripts is a part of none of them.
            listing.locations.retain(|location| location.place == folder);
            (folder.to_owned(), listing)
        }
        None => (real.clone(), Listing::below(&real)),
    };
    if let Some(own) = listing.locations.iter().position(|location| location.files.first() == Some(&real)) {
        listing.locations.swap(0, own);
    }
    Ok((top, listing))
}

/// Says why a survey of `path` found no session and no list.
pub fn require_agents_files(path: &Path, top: &Path, listing: &Listing) -> Result<()> {
    let is_home = path.is_dir() && claude_paths::looks_like_home(top);
    if is_home || !listing.locations.is_empty() || !listing.lists.is_empty() {
        return Ok(());
    }
    Err(match listing.problems.iter().find(|problem| Path::new(&problem.path) == top) {
        Some(problem) => {
            Error::new(ErrorCode::Io, format!("{}: {} Check its permissions.", problem.path, problem.message))
        }
        None => {
            let limits: String =
                listing.limits_met.iter().map(|limit| format!(" {}", limit.message)).collect();
            let message = format!("No tasks found in {}.{limits} Expected {EXPECTED}.", path.display());
            Error::new(ErrorCode::NotRecognised, message)
        }
    })
}
