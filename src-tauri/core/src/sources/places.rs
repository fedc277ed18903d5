//! How the places that hold sessions and lists lie in their roots.

use std::path::{Path, PathBuf};

use super::{location::Location, seam::Sources};
use crate::model::Problem;

impl Sources {
    /// The same for a session and its subagents.
    pub fn lead_place(self, place: &Path) -> PathBuf {
        self.iter().find_map(|source| source.lead_file(place)).unwrap_or(place.to_owned())
    }

    /// The paths that may be a place's root. A root holds the folders directly in it, those that lead on
    /// from there to sessions, and the files in all of those. Or it is a place itself.
    pub fn possible_roots(self, place: &Path) -> Vec<PathBuf> {
        let lead = self.iter().find_map(|source| source.lead_file(place));
        let (own, files) = (lead.as_deref().unwrap_or(place), usize::from(lead.is_some()));
        let on_the_way = own.ancestors().skip(files).take_while(|folder| self.leads_to_sessions(folder));
        own.ancestors().take(files + on_the_way.count() + 2).map(Path::to_owned).collect()
    }

    pub fn leads_to_sessions(self, folder: &Path) -> bool {
        self.iter().any(|source| source.leads_to_sessions(folder))
    }

    pub fn holds(self, root: &Path, place: &Path) -> bool {
        self.possible_roots(place).iter().any(|possible| possible == root)
    }

    pub fn affected_by(self, path: &Path) -> Option<PathBuf> {
        self.iter().find_map(|source| source.affected_by(path))
    }

    pub fn folders_to_watch(self, place: &Path) -> Vec<PathBuf> {
        self.iter()
            .find_map(|source| source.folders_to_watch(place))
            .unwrap_or_else(|| vec![place.to_owned()])
    }

    pub(super) fn sessions_of_file(self, file: &Path) -> Option<Result<Vec<Location>, Problem>> {
        self.iter().find_map(|source| source.sessions_of_file(file)).filter(|_| !file.is_dir())
    }
}

/// Empty if it is not UTF-8.
pub fn name(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}

pub fn parent_is(path: &Path, wanted: &str) -> bool {
    path.parent().is_some_and(|parent| parent.ends_with(wanted))
}
