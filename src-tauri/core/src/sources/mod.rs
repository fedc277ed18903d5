//! Finds and reads agents' files. A source knows its format, and nothing of SQLite or the UI.

mod assemble;
mod blocks;
mod claude;
mod cline;
mod diff;
mod draft;
mod earlier;
pub mod json;
mod ledger;
mod passages;
mod places;
mod resume;
mod walk;

use std::{
    fs,
    hash::Hasher,
    path::{Path, PathBuf},
    sync::Arc,
};

pub use claude::{
    hook,
    list::ListFolder,
    paths as claude_paths, running,
    transcript::{Bookmark, is_transcript},
};
pub use draft::Spawn;
pub use earlier::Earlier;
pub use passages::Passage;
pub use places::{depth, holds, lead_place, require_agents_files, survey};
pub use resume::{resume_command, unusual_home};
pub use walk::Listing;

use crate::{
    Env, files,
    model::{Activity, Fact, Message, Outline, SessionSummary, Timestamp},
};

/// Part of every stamp. Raise it when a reader's results change, so that sessions are read again.
const READER_VERSION: u32 = 6;

/// Completes "Expected …" when a path holds nothing that a source reads.
pub const EXPECTED: &str = "a Cline, Roo Code or Kilo Code task folder (with ui_messages.json or \
    api_conversation_history.json), a Cline session folder (with <id>.messages.json), \
    a Claude Code transcript (.jsonl) or task list folder (with 1.json), a Taskmaster project, \
    a file inside one, or a folder of them";

/// A folder where an agent keeps its sessions. It need not exist yet.
#[derive(Debug, Clone, PartialEq)]
pub struct Root {
    pub path: PathBuf,
    pub label: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Format {
    /// The task folders of Cline, Roo Code and Kilo Code.
    ClineTask,
    /// One transcript in a Cline session folder.
    ClineSession,
    ClaudeTranscript,
}

/// One place on disk that holds a session. A session that was copied or migrated has several.
#[derive(Debug, Clone, PartialEq)]
pub struct Location {
    pub format: Format,
    /// The source's own id.
    pub id: String,
    /// Its folder, or its one file where many sessions share a folder.
    pub place: PathBuf,
    /// Every file that reading it may open, the most telling first.
    pub files: Vec<PathBuf>,
}

/// The sizes and modification times of a location's files, which decide whether it changed.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Stamp {
    pub text: String,
    pub modified_millis: i64,
}

impl Stamp {
    pub fn of_file(file: &Path) -> Self {
        let Ok(metadata) = fs::metadata(file) else { return Self { text: " -".into(), modified_millis: 0 } };
        let modified = files::modified(&metadata).unwrap_or_default();
        Self {
            // With the permissions, a file that has become readable is read again.
            text: format!(" {}@{}/{}", metadata.len(), modified.as_nanos(), mode(&metadata)),
            modified_millis: i64::try_from(modified.as_millis()).unwrap_or_default(),
        }
    }

    pub fn joined(stamps: impl IntoIterator<Item = Self>) -> Self {
        stamps.into_iter().fold(Self::default(), |all, next| Self {
            text: all.text + &next.text,
            modified_millis: all.modified_millis.max(next.modified_millis),
        })
    }
}

impl Location {
    pub fn stamp(&self) -> Stamp {
        let reader =
            Stamp { text: format!("{} v{READER_VERSION}", self.place.display()), modified_millis: 0 };
        Stamp::joined([reader].into_iter().chain(self.files.iter().map(|file| Stamp::of_file(file))))
    }
}

#[cfg(unix)]
fn mode(metadata: &fs::Metadata) -> u32 {
    std::os::unix::fs::MetadataExt::mode(metadata)
}

#[cfg(not(unix))]
fn mode(metadata: &fs::Metadata) -> u32 {
    metadata.permissions().readonly().into()
}

/// A session as read from its files.
#[derive(Debug)]
pub struct Session {
    pub summary: SessionSummary,
    pub outline: Outline,
    pub messages: Vec<Arc<Message>>,
    pub spawns: Vec<Spawn>,
    pub activity: Option<Activity>,
    /// Its text for the search, from the passage that was open at the bookmark.
    pub passages: Vec<Passage>,
    /// Its title is not merely the opening of its first prompt.
    pub has_own_title: bool,
    /// What it says about tasks, since the bookmark that it was read from.
    pub facts: Vec<Fact>,
    /// Where to read on from, for a format that is only ever added to.
    pub bookmark: Option<Bookmark>,
    /// How much of such a file was read.
    pub bytes_read: u64,
    /// Matches the `prompt_key` of the spawn that started it, if one did.
    pub prompt_key: String,
    /// A file that holds the conversation was missing, cut or broken.
    pub damaged: bool,
}

/// Every folder where a source expects sessions on this machine.
pub fn roots(env: &Env) -> Vec<Root> {
    cline::roots(env)
        .into_iter()
        .chain(claude_paths::home(env).iter().flat_map(|home| claude_paths::roots(home)))
        .collect()
}

/// The places that were searched for roots, in words for a person who sees no sessions.
pub fn searched_places(env: &Env) -> Vec<String> {
    cline::searched_places(env)
}

/// The sessions that lie directly in `folder`, given the names of its entries.
fn locate(folder: &Path, names: &[String]) -> Vec<Location> {
    Some(cline::locate(folder, names))
        .filter(|found| !found.is_empty())
        .unwrap_or_else(|| claude_paths::locate(folder, names))
}

/// Whether a session is read from this file.
pub fn is_agents_file(file: &Path) -> bool {
    let file = files::real(file);
    let listing = file.parent().map(Listing::of).unwrap_or_default();
    let is_task_file = file.ends_with("tasks/tasks.json")
        || (!listing.lists.is_empty() && file.extension().is_some_and(|ending| ending == "json"));
    is_task_file || listing.locations.iter().any(|location| location.files.contains(&file))
}

/// Reads a session from its locations, at most one of each format. This never fails:
/// what cannot be read becomes a problem in the summary.
pub fn read(id: &str, locations: &[Location], from: Bookmark) -> Session {
    if let Some(location) = locations.iter().find(|location| location.format == Format::ClaudeTranscript) {
        return assemble::session(id, claude::transcript::read(id, location, from));
    }
    let mut session = assemble::session(id, cline::read(locations));
    // With no log, the files' own time is the only sign of when it was last active.
    if session.summary.updated_at <= session.summary.started_at && session.summary.approximate {
        let written = Stamp::joined(locations.iter().map(Location::stamp)).modified_millis;
        session.summary.updated_at = Timestamp::from_millis(written);
    }
    session
}

/// The same in every run and version, so that it can be stored.
pub fn stable_hash(bytes: &[u8]) -> u64 {
    let mut hasher = fnv::FnvHasher::default();
    hasher.write(bytes);
    hasher.finish()
}

/// By its JSON, which is the form that later versions must still read.
pub fn hash_of(value: &impl serde::Serialize) -> u64 {
    stable_hash(&serde_json::to_vec(value).unwrap_or_default())
}
