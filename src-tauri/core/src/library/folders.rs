//! The folders that are looked in: those the sources find, and those the person opens.

use std::{
    collections::{BTreeSet, HashSet},
    path::{Path, PathBuf},
};

use super::Library;
use crate::{
    Error, ErrorCode, Result,
    model::{Folder, Problem, count},
    sources::{self, Listing, Location, Root},
};

/// A root holds the session folders directly in it, or is one itself.
fn holds(root: &Path, folder: &Path) -> bool {
    folder == root || folder.parent() == Some(root)
}

impl Library {
    /// The sources' roots, then the added ones, by their real paths and each once.
    pub fn roots(&self) -> Result<Vec<Root>> {
        let mut roots = sources::roots(&self.env);
        for root in &mut roots {
            root.path = dunce::canonicalize(&root.path).unwrap_or(root.path.clone());
        }
        roots.extend(
            self.store.added_folders()?.into_iter().map(|path| Root { path, label: "Added by you".into() }),
        );
        let mut seen = HashSet::new();
        roots.retain(|root| seen.insert(root.path.clone()));
        Ok(roots)
    }

    pub fn problems(&self) -> Result<Vec<Problem>> {
        let stored = self.store.problems()?;
        let state = self.state.lock();
        let mut problems: Vec<_> =
            state.watch_problems.iter().chain(&state.unreadable_folders).cloned().chain(stored).collect();
        let mut seen = HashSet::new();
        problems.retain(|problem| seen.insert((problem.path.clone(), problem.message.clone())));
        Ok(problems)
    }

    pub fn folders(&self) -> Result<Vec<Folder>> {
        let (added, sightings, mut problems) =
            (self.store.added_folders()?, self.store.all_sightings()?, self.problems()?);
        let mut roots: Vec<_> = self.roots()?.into_iter().enumerate().collect();
        // A problem goes to the innermost folder that it lies in.
        roots.sort_by_key(|(_, root)| std::cmp::Reverse(root.path.components().count()));
        let mut folders: Vec<_> = (roots.into_iter())
            .map(|(order, Root { path, label })| {
                let sessions: HashSet<_> = sightings
                    .iter()
                    .filter(|seen| holds(&path, &seen.folder))
                    .map(|seen| &seen.session_id)
                    .collect();
                let folder = Folder {
                    path: path.display().to_string(),
                    label,
                    added: added.contains(&path),
                    exists: path.try_exists().unwrap_or(true),
                    session_count: count(sessions.len()),
                    problems: problems
                        .extract_if(.., |problem| Path::new(&problem.path).starts_with(&path))
                        .collect(),
                };
                (order, folder)
            })
            .collect();
        folders.sort_by_key(|(order, _)| *order);
        Ok(folders.into_iter().map(|(_, folder)| folder).collect())
    }

    /// Remembers what `path` holds and reads it. Returns the ids of its sessions.
    pub fn open_path(&self, path: &Path) -> Result<Vec<String>> {
        let (top, locations) = recognise(path)?;
        let folders: BTreeSet<_> = locations.into_iter().map(|location| location.folder).collect();
        // For a folder of many, the folders that hold the tasks are kept, so that later ones show too.
        let wanted: BTreeSet<_> = folders
            .iter()
            .map(|folder| folder.parent().filter(|_| *folder != top).unwrap_or(folder))
            .collect();
        let roots = self.roots()?;
        for root in wanted {
            if !roots
                .iter()
                .any(|known| known.path == root || (folders.contains(root) && holds(&known.path, root)))
            {
                self.store.add_folder(root, (self.env.clock)())?;
            }
        }
        let mut ids = self.refresh_folders(&folders)?;
        self.announce()?;
        if let [lead, ..] = ids.as_slice()
            && folders.len() == 1
        {
            // The others in one folder are its subagents.
            ids = vec![lead.clone()];
        }
        Ok(ids)
    }

    pub fn remove_folder(&self, path: &Path) -> Result<()> {
        let real_path = dunce::canonicalize(path).unwrap_or(path.to_owned());
        let Some(path) =
            self.store.added_folders()?.into_iter().find(|added| added == path || *added == real_path)
        else {
            let message = format!("{} is not an added folder. Only those can be removed.", path.display());
            return Err(Error::new(ErrorCode::NotFound, message));
        };
        let mut others = self.roots()?;
        others.retain(|root| root.path != path);
        let mut places = self.store.all_sightings()?;
        places.retain(|seen| {
            holds(&path, &seen.folder) && !others.iter().any(|root| holds(&root.path, &seen.folder))
        });
        self.store.remove_folder(&path, &places)?;
        // A session with a copy elsewhere is now read from that.
        places.iter().try_for_each(|seen| self.refresh_session(&seen.session_id))?;
        self.announce()
    }
}

/// The folder that a path stands for, and the sessions in or below it. There is at least one.
pub fn recognise(path: &Path) -> Result<(PathBuf, Vec<Location>)> {
    let real = dunce::canonicalize(path).map_err(|cause| Error::io("open", path, &cause))?;
    let (top, mut listing) = match real.parent().filter(|_| !real.is_dir()) {
        Some(folder) => (folder.to_owned(), Listing::of_folder(folder)),
        None => (real.clone(), Listing::below(&real)),
    };
    if let Some(own) = listing.locations.iter().position(|location| location.files.first() == Some(&real)) {
        listing.locations.swap(0, own);
    }
    if !listing.locations.is_empty() {
        return Ok((top, listing.locations));
    }
    Err(match listing.problems.iter().find(|problem| Path::new(&problem.path) == top) {
        Some(problem) => {
            Error::new(ErrorCode::Io, format!("{}: {} Check its permissions.", problem.path, problem.message))
        }
        None => Error::new(
            ErrorCode::NotRecognised,
            format!("No tasks found in {}. Expected {}.", path.display(), sources::EXPECTED),
        ),
    })
}
