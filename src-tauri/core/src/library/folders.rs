//! The folders that are looked in: those the sources find, and those the person opens.

use std::{
    collections::{BTreeSet, HashMap, HashSet},
    fs,
    path::{Path, PathBuf},
};

use super::Library;
use crate::{
    Error, ErrorCode, Result,
    api::Opened,
    model::{Folder, Problem, count},
    sources::{self, Listing, Location, Root, claude_paths, taskmaster::Project},
};

/// A root holds the session folders, lists and folders of transcripts directly in it, or is one itself.
pub fn holds(root: &Path, place: &Path) -> bool {
    let lead = claude_paths::lead_transcript(place);
    let place = lead.as_deref().unwrap_or(place);
    place.ancestors().take(depth(place)).any(|folder| folder == root)
}

/// How many of a place's ancestors, itself included, may be its root.
fn depth(place: &Path) -> usize {
    if place.extension().is_some_and(|ending| ending == "jsonl") { 3 } else { 2 }
}

/// The same for a session and its subagents.
pub fn lead_place(location: &Location) -> PathBuf {
    claude_paths::lead_transcript(&location.place).unwrap_or(location.place.clone())
}

/// The Claude Code homes whose parts are all among these folders.
fn homes_among(folders: &[PathBuf]) -> Vec<PathBuf> {
    let homes =
        folders.iter().filter(|folder| folder.ends_with("projects")).filter_map(|folder| folder.parent());
    homes
        .filter(|home| claude_paths::roots(home).iter().all(|root| folders.contains(&root.path)))
        .map(Path::to_owned)
        .collect()
}

/// The folders that were added together with this one, itself included.
fn added_with(folder: &Path, added: &[PathBuf]) -> Vec<Root> {
    let mut homes = homes_among(added).into_iter().map(|home| claude_paths::roots(&home));
    let parts = homes.find(|parts| parts.iter().any(|part| part.path == folder));
    let labelled = |part: Root| Root { label: format!("{}, added by you", part.label), ..part };
    parts.map_or(vec![Root { path: folder.to_owned(), label: "Added by you".into() }], |parts| {
        parts.into_iter().map(labelled).collect()
    })
}

/// Resolves the links in as much of a path as exists, so that it stays the same when the rest appears.
fn real(path: &Path) -> PathBuf {
    dunce::canonicalize(path).unwrap_or_else(|_| match path.parent().zip(path.file_name()) {
        Some((parent, name)) => real(parent).join(name),
        None => path.to_owned(),
    })
}

impl Library {
    /// The sources' roots, then the added and registered ones, by their real paths and each once.
    pub fn roots(&self) -> Result<Vec<Root>> {
        let mut roots = sources::roots(&self.env);
        for root in &mut roots {
            root.path = real(&root.path);
        }
        let added = self.store.added_folders()?;
        roots.extend(added.iter().flat_map(|folder| added_with(folder, &added)));
        let registered = self.store.custom_list_places()?.into_iter();
        roots.extend(registered.map(|path| Root { path, label: "A registered task list".into() }));
        let mut seen = HashSet::new();
        roots.retain(|root| seen.insert(root.path.clone()));
        Ok(roots)
    }

    /// The usual one first.
    pub fn claude_homes(&self) -> Result<Vec<PathBuf>> {
        let usual = claude_paths::home(&self.env);
        let mut added = homes_among(&self.store.added_folders()?);
        added.retain(|home| Some(home) != usual.as_deref().map(real).as_ref());
        Ok(usual.into_iter().chain(added).collect())
    }

    pub fn problems(&self) -> Result<Vec<Problem>> {
        let stored = [
            self.store.damage_problems(),
            self.store.problems()?,
            self.store.list_problems()?,
            self.store.plans()?.into_iter().flat_map(|plan| plan.summary.problems).collect(),
        ]
        .concat();
        let state = self.state.lock();
        let own = state.watch_problems.iter().chain(&state.unreadable_folders).chain(&state.spool_problems);
        let mut problems: Vec<_> = own.cloned().chain(stored).collect();
        let mut seen = HashSet::new();
        problems.retain(|problem| seen.insert((problem.path.clone(), problem.message.clone())));
        Ok(problems)
    }

    /// With the problems that lie in none of them.
    pub fn folders(&self) -> Result<(Vec<Folder>, Vec<Problem>)> {
        let (added, sightings, lists) =
            (self.store.added_folders()?, self.store.all_sightings()?, self.store.list_places()?);
        let mut held: HashMap<_, HashSet<_>> = HashMap::new();
        for seen in sightings.iter().filter(|seen| claude_paths::parent_id(&seen.place).is_none()) {
            for folder in seen.place.ancestors().take(depth(&seen.place)) {
                held.entry(folder.as_os_str()).or_default().insert(&seen.session_id);
            }
        }
        let mut problems = self.problems()?;
        let mut roots: Vec<_> = self.roots()?.into_iter().enumerate().collect();
        // A problem goes to the innermost folder that it lies in.
        roots.sort_by_key(|(_, root)| std::cmp::Reverse(root.path.components().count()));
        let mut folders: Vec<_> = (roots.into_iter())
            .map(|(order, Root { path, label })| {
                let folder = Folder {
                    path: path.display().to_string(),
                    label,
                    added: added.contains(&path),
                    exists: path.try_exists().unwrap_or(true),
                    session_count: count(held.get(path.as_os_str()).map_or(0, HashSet::len)),
                    list_count: count(lists.iter().filter(|place| holds(&path, place)).count()),
                    problems: problems
                        .extract_if(.., |problem| Path::new(&problem.path).starts_with(&path))
                        .collect(),
                };
                (order, folder)
            })
            .collect();
        folders.sort_by_key(|(order, _)| *order);
        Ok((folders.into_iter().map(|(_, folder)| folder).collect(), problems))
    }

    /// Remembers what `path` holds, and reads it.
    pub fn open_path(&self, path: &Path) -> Result<Opened> {
        let named = Project::around(path).filter(|project| project.is_named_by(path));
        let found = named.is_none().then(|| recognise(path));
        // Failing all else, it may be a folder of projects.
        let inside = || {
            fs::read_dir(path)
                .into_iter()
                .flatten()
                .flatten()
                .filter_map(|entry| dunce::canonicalize(entry.path()).ok())
                .map(Project)
        };
        let projects: Vec<_> = match &found {
            Some(Err(_)) => inside().filter(Project::has_plan).collect(),
            _ => named.into_iter().collect(),
        };
        match found {
            Some(found) if projects.is_empty() => {
                found.and_then(|(top, listing)| self.open_listing(&top, listing))
            }
            _ => {
                projects.iter().try_for_each(|project| self.store.remember_plan(project, true))?;
                self.refresh_plans()?;
                Ok(Opened {
                    projects: projects.iter().map(|project| project.0.display().to_string()).collect(),
                    ..Opened::default()
                })
            }
        }
    }

    fn open_listing(&self, top: &Path, listing: Listing) -> Result<Opened> {
        let leads: BTreeSet<_> = listing.locations.iter().map(lead_place).collect();
        let mut wanted = BTreeSet::new();
        for place in leads.iter().chain(&listing.lists) {
            let is_claudes = place.is_file() || listing.lists.contains(place);
            match claude_paths::home_of(place).filter(|home| is_claudes && home.starts_with(top)) {
                Some(home) => wanted.extend(claude_paths::roots(&home).into_iter().map(|root| root.path)),
                // For a folder of many, the folder that holds them is kept, so that later ones show too.
                None => {
                    let holder = place
                        .ancestors()
                        .take_while(|folder| folder.starts_with(top) && holds(folder, place))
                        .last();
                    wanted.insert(holder.unwrap_or(place).to_owned());
                }
            }
        }
        if claude_paths::looks_like_home(top) {
            wanted.extend(claude_paths::roots(top).into_iter().map(|root| root.path));
        }
        let roots = self.roots()?;
        for root in wanted {
            let is_held = |place: &PathBuf| roots.iter().any(|known| holds(&known.path, place));
            let is_in_known = |known: &Root| root.parent() == Some(&known.path);
            let has_only_known =
                leads.iter().chain(&listing.lists).filter(|place| holds(&root, place)).all(is_held);
            let is_known = roots.iter().any(|known| known.path == real(&root))
                || (has_only_known && (leads.contains(&root) || roots.iter().any(is_in_known)));
            if !is_known {
                self.store.add_folder(&root, (self.env.clock)())?;
            }
        }

        let mut places: Vec<_> =
            listing.locations.iter().map(|location| location.place.clone()).chain(listing.lists).collect();
        places.dedup();
        let refreshed = self.refresh_places(&places, false)?;
        self.announce()?;
        let mut opened = Opened { session_ids: refreshed.session_ids, ..Opened::default() };
        opened.session_ids.retain(|id| self.store.stamp(id).is_ok_and(|stamp| stamp.is_some()));
        if leads.len() == 1 {
            // The others are its subagents.
            opened.session_ids.truncate(1);
        } else {
            opened.session_ids.retain(|id| !id.contains("__agent-"));
        }
        for place in &refreshed.list_places {
            opened.list_ids.extend(self.store.list_id_at(place)?);
        }
        Ok(opened)
    }

    pub fn remove_folder(&self, path: &Path) -> Result<()> {
        let (added, real_path) = (self.store.added_folders()?, real(path));
        let Some(folder) = added.iter().find(|added| *added == path || **added == real_path) else {
            let message = format!("{} is not an added folder. Only those can be removed.", path.display());
            return Err(Error::new(ErrorCode::NotFound, message));
        };
        let paths: Vec<_> = added_with(folder, &added).into_iter().map(|root| root.path).collect();
        let mut others = self.roots()?;
        others.retain(|root| !paths.contains(&root.path));
        let goes = |place: &Path| {
            paths.iter().any(|path| holds(path, place)) && !others.iter().any(|root| holds(&root.path, place))
        };
        let (mut sightings, mut lists) = (self.store.all_sightings()?, self.store.list_places()?);
        sightings.retain(|seen| goes(&seen.place));
        lists.retain(|place| goes(place));
        self.store.remove_folders(&paths, &sightings, &lists, (self.env.clock)())?;
        // A session with a copy elsewhere is now read from that.
        sightings.iter().try_for_each(|seen| self.refresh_session(&seen.session_id))?;
        self.announce()
    }
}

/// The folder or transcript that a path stands for, and what is in or below it.
pub fn recognise(path: &Path) -> Result<(PathBuf, Listing)> {
    let real = dunce::canonicalize(path).map_err(|cause| Error::io("open", path, &cause))?;
    let (top, mut listing) = match real.parent().filter(|_| !real.is_dir()) {
        Some(_) if claude_paths::transcript(&real).is_some() => {
            let mut listing = Listing::default();
            if claude_paths::place_of(&real).is_some() || sources::is_transcript(&real) {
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
    if !listing.locations.is_empty() || !listing.lists.is_empty() || claude_paths::looks_like_home(&real) {
        return Ok((top, listing));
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
