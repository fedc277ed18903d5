//! Walks folders to find the sessions in them.

use std::{
    collections::{HashSet, VecDeque},
    fs, io,
    path::{Path, PathBuf},
};

use super::{Location, locate};
use crate::model::Problem;

/// Deep enough to get from a home folder to an editor's tasks on any system.
const SEARCH_DEPTH: usize = 8;
const SEARCH_FOLDERS: usize = 50_000;
const NEVER_SEARCHED: [&str; 4] = [".git", "node_modules", "target", ".cache"];

#[derive(Debug, Default)]
pub struct Listing {
    pub locations: Vec<Location>,
    /// The folders that hold no session, though they may be about to.
    pub other_folders: Vec<PathBuf>,
    /// One for each folder that exists but cannot be listed.
    pub problems: Vec<Problem>,
}

impl Listing {
    /// The sessions that lie directly in a folder.
    pub fn of_folder(folder: &Path) -> Self {
        let mut listing = Self::default();
        listing.visit(folder);
        listing
    }

    /// Adds a root's sessions: the root itself if it is one, else the folders directly in it.
    pub fn add_root(&mut self, root: &Path) {
        for folder in subfolders(self.visit(root)) {
            self.visit(&folder);
        }
    }

    /// Looks for sessions anywhere below a folder, nearest first and within bounds.
    pub fn below(top: &Path) -> Self {
        let mut listing = Self::default();
        let mut seen = HashSet::new();
        let mut queue = VecDeque::from([(top.to_owned(), 0)]);
        while let Some((folder, depth)) = queue.pop_front() {
            // Real paths are remembered so that a link back up the tree ends the walk.
            if !seen.insert(dunce::canonicalize(&folder).unwrap_or_else(|_| folder.clone())) {
                continue;
            }
            let entries = listing.visit(&folder);
            if depth < SEARCH_DEPTH && seen.len() + queue.len() < SEARCH_FOLDERS {
                let wanted = |path: &PathBuf| !NEVER_SEARCHED.iter().any(|name| path.ends_with(name));
                queue.extend(subfolders(entries).into_iter().filter(wanted).map(|path| (path, depth + 1)));
            }
        }
        listing
    }

    /// Takes in one folder. Returns its entries if it holds no session itself.
    fn visit(&mut self, folder: &Path) -> Vec<fs::DirEntry> {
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
        if found.is_empty() {
            self.other_folders.push(folder.to_owned());
            return entries;
        }
        self.locations.extend(found);
        Vec::new()
    }
}

fn subfolders(entries: Vec<fs::DirEntry>) -> Vec<PathBuf> {
    let may_be_folder = |entry: &fs::DirEntry| entry.file_type().is_ok_and(|kind| !kind.is_file());
    let mut folders: Vec<_> = entries.into_iter().filter(may_be_folder).map(|entry| entry.path()).collect();
    folders.sort();
    folders
}
