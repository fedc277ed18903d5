//! Walks folders to find the sessions and task lists in them.

use std::{
    collections::{HashSet, VecDeque},
    fs, io,
    path::{Path, PathBuf},
};

use super::{Location, claude_paths, locate};
use crate::model::Problem;

/// Deep enough to get from a home folder to an editor's tasks on any system.
const SEARCH_DEPTH: usize = 8;
const SEARCH_FOLDERS: usize = 50_000;
const NEVER_SEARCHED: [&str; 4] = [".git", "node_modules", "target", ".cache"];

#[derive(Debug, Default)]
pub struct Listing {
    pub locations: Vec<Location>,
    /// The folders of task lists.
    pub lists: Vec<PathBuf>,
    /// The folders that hold no session, though they may be about to.
    pub other_folders: Vec<PathBuf>,
    /// One for each folder that exists but cannot be listed.
    pub problems: Vec<Problem>,
    /// One for each limit that kept a search from looking everywhere.
    pub limits_met: Vec<Problem>,
}

impl Listing {
    /// What lies directly in a folder, or the transcript that a file is.
    pub fn of(place: &Path) -> Self {
        let mut listing = Self::default();
        match claude_paths::transcript(place).filter(|_| !place.is_dir()) {
            Some(transcript) => listing.locations.extend(place.exists().then_some(transcript)),
            None => drop(listing.visit(place)),
        }
        listing
    }

    /// Adds what a root holds: itself if it is a session or a list, else the folders directly in it.
    pub fn add_root(&mut self, root: &Path) {
        if let Some(transcript) = claude_paths::transcript(root).filter(|_| root.is_file()) {
            self.locations.extend([transcript].into_iter().chain(claude_paths::subagents_of(root)));
        }
        for folder in self.visit(root) {
            self.visit(&folder);
        }
    }

    /// Looks for sessions anywhere below a folder, nearest first and within bounds.
    pub fn below(top: &Path) -> Self {
        let mut listing = Self::default();
        let (mut seen, mut first_too_deep, mut first_too_many) = (HashSet::new(), None, None);
        let mut queue = VecDeque::from([(top.to_owned(), 0)]);
        while let Some((folder, depth)) = queue.pop_front() {
            // Real paths are remembered so that a link back up the tree ends the walk.
            if !seen.insert(dunce::canonicalize(&folder).unwrap_or_else(|_| folder.clone())) {
                continue;
            }
            let mut folders = listing.visit(&folder);
            folders.retain(|path| !NEVER_SEARCHED.iter().any(|name| path.ends_with(name)));
            let room = SEARCH_FOLDERS.saturating_sub(seen.len() + queue.len());
            if depth >= SEARCH_DEPTH {
                first_too_deep = first_too_deep.or(folders.into_iter().find(|path| path.is_dir()));
                continue;
            }
            if folders.len() > room {
                first_too_many.get_or_insert(folders[room].clone());
            }
            queue.extend(folders.into_iter().take(room).map(|path| (path, depth + 1)));
        }
        let limits = [
            (
                first_too_many,
                format!("Only {},000 of its folders were looked through", SEARCH_FOLDERS / 1000),
            ),
            (first_too_deep, format!("It was looked through only to a depth of {SEARCH_DEPTH} folders")),
        ];
        listing.limits_met.extend(limits.into_iter().filter_map(|(first, limit)| {
            let advice = "If sessions are missing, open a folder nearer to them";
            Some(Problem::new(top, format!("{limit}, which left out {}. {advice}.", first?.display())))
        }));
        listing
    }

    /// Takes in one folder. Returns the folders in it that are still to be looked into.
    fn visit(&mut self, folder: &Path) -> Vec<PathBuf> {
        let entries: Vec<_> = match fs::read_dir(folder) {
            Ok(entries) => entries.flatten().collect(),
            Err(error) => {
                if !matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) {
                    self.problems.push(Problem::unreadable(folder, &error));
                }
                return Vec::new();
            }
        };
        let mut names: Vec<_> =
            entries.iter().filter_map(|entry| entry.file_name().into_string().ok()).collect();
        names.sort();
        let found = locate(folder, &names);
        let list = claude_paths::list_of(folder, &names).filter(|_| found.is_empty());
        // A folder of transcripts, or a team's, is not itself the place of a session or a list.
        if found.iter().all(|location| location.place != folder) && list.as_deref() != Some(folder) {
            self.other_folders.push(folder.to_owned());
        }
        let is_taken = list.is_some() || found.iter().any(|location| location.place == folder);
        self.locations.extend(found);
        self.lists.extend(list);
        let may_be_folder = |entry: &fs::DirEntry| entry.file_type().is_ok_and(|kind| !kind.is_file());
        let folders =
            entries.into_iter().filter(|entry| !is_taken && may_be_folder(entry)).map(|entry| entry.path());
        let mut folders: Vec<_> = folders.filter(|folder| claude_paths::place_of(folder).is_none()).collect();
        folders.sort();
        folders
    }
}
