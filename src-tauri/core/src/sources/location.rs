//! Where a session lies on disk, and how a change to it is noticed.

use std::{
    fs,
    path::{Path, PathBuf},
};

use crate::{files, hash::hash_of, model::Agent};

/// A folder or a file where an agent keeps its sessions. It need not exist yet.
#[derive(Debug, Clone, PartialEq)]
pub struct Root {
    pub path: PathBuf,
    pub label: String,
}

/// One place on disk that holds a session. A session that was copied or migrated has several.
#[derive(Debug, Clone, PartialEq)]
pub struct Location {
    /// Any agent of the source that reads it.
    pub source: Agent,
    /// For a session that lies in several formats or pieces, which this is. Each is read from one of its copies, in order.
    pub part: u64,
    /// The source's own id for the session.
    pub id: String,
    /// Its folder, or its file where many sessions share a folder.
    pub place: PathBuf,
    /// Every file that reading it may open, the most telling first.
    pub files: Vec<PathBuf>,
    /// For a session that shares its files with others, so that their sizes and times say nothing of it.
    pub version: Option<Stamp>,
    /// For a session whose title is in a file with those of all the others.
    pub title: Option<String>,
}

/// Differs whenever a session has changed.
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

    pub fn of_files(files: &[PathBuf]) -> Self {
        Self::joined(files.iter().map(|file| Self::of_file(file)))
    }

    pub fn joined(stamps: impl IntoIterator<Item = Self>) -> Self {
        let join = |all: Self, next: Self| Self {
            text: all.text + &next.text,
            modified_millis: all.modified_millis.max(next.modified_millis),
        };
        stamps.into_iter().reduce(join).unwrap_or_default()
    }
}

impl Location {
    pub fn new(source: Agent, id: String, place: PathBuf, files: Vec<PathBuf>) -> Self {
        Self { source, part: 0, id, place, files, version: None, title: None }
    }

    pub fn stamp(&self) -> Stamp {
        let mut place = Stamp { text: self.place.to_string_lossy().into(), modified_millis: 0 };
        place.text.extend(self.title.as_ref().map(|title| format!(" {:x}", hash_of(title))));
        Stamp::joined([place, self.version.clone().unwrap_or_else(|| Stamp::of_files(&self.files))])
    }

    /// A log only grows, so a shorter one is an older copy, whenever it was made.
    pub fn log_length(&self) -> u64 {
        let logs = self.files.iter().filter(|it| it.extension().is_some_and(|it| it == "jsonl"));
        logs.filter_map(|log| Some(log.metadata().ok()?.len())).sum()
    }

    /// The earliest sign of its first file. Of two sessions with the same history, the older made it.
    pub fn born_millis(&self) -> i64 {
        let created = self.files.first().and_then(|file| fs::metadata(file).ok()?.created().ok());
        let created = created.and_then(|time| {
            i64::try_from(time.duration_since(std::time::UNIX_EPOCH).ok()?.as_millis()).ok()
        });
        created.unwrap_or(i64::MAX).min(self.stamp().modified_millis)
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
