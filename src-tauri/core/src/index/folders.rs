//! The folders that are looked in: those the sources find, and those the person opens.

use std::{
    collections::{HashMap, HashSet},
    path::{Path, PathBuf},
};

use super::Index;
use crate::{
    Error, ErrorCode, Result,
    files::real,
    model::{Folder, Problem, count},
    sources::{Root, Source, Sources},
    threads::map_in_halves,
};

/// One account's folder of an agent.
#[derive(Clone)]
pub struct Home {
    pub source: &'static dyn Source,
    pub path: PathBuf,
}

/// The homes whose roots are all among these folders.
fn homes_among(sources: Sources, folders: &[PathBuf]) -> Vec<Home> {
    let candidates = folders.iter().filter_map(|folder| Some((folder, folder.parent()?)));
    let homes = candidates.flat_map(|(folder, path)| {
        let is_its = move |source: &&dyn Source| {
            let roots = source.roots_in(path);
            roots.first().is_some_and(|first| first.path == *folder)
                && roots.iter().all(|root| folders.contains(&root.path))
        };
        sources.iter().filter(is_its).map(|source| Home { source, path: path.to_owned() })
    });
    homes.collect()
}

/// The folders that were added together with this one, itself included.
fn added_with(sources: Sources, folder: &Path, added: &[PathBuf]) -> Vec<Root> {
    let mut homes = homes_among(sources, added).into_iter().map(|home| home.source.roots_in(&home.path));
    let parts = homes.find(|parts| parts.iter().any(|part| part.path == folder));
    let labelled = |part: Root| Root { label: format!("{}, added by you", part.label), ..part };
    parts.map_or(vec![Root { path: folder.to_owned(), label: "Added by you".into() }], |parts| {
        parts.into_iter().map(labelled).collect()
    })
}

impl Index {
    /// The sources' roots, then the added and registered ones, by their real paths and each once.
    pub fn roots(&self) -> Result<Vec<Root>> {
        let mut roots =
            self.env.sources.iter().flat_map(|source| source.roots(&self.env)).collect::<Vec<_>>();
        for root in &mut roots {
            root.path = real(&root.path);
        }
        let added = self.store.added_folders()?;
        roots.extend(added.iter().flat_map(|folder| added_with(self.env.sources, folder, &added)));
        let registered = self.store.custom_list_places()?.into_iter();
        roots.extend(registered.map(|path| Root { path, label: "A registered task list".into() }));
        let mut seen = HashSet::new();
        roots.retain(|root| seen.insert(root.path.clone()));
        Ok(roots)
    }

    /// The usual ones first.
    pub fn homes(&self) -> Result<Vec<Home>> {
        let usual = |source: &'static dyn Source| Some(Home { source, path: source.usual_home(&self.env)? });
        let usual: Vec<_> = self.env.sources.iter().filter_map(usual).collect();
        let mut added = homes_among(self.env.sources, &self.store.added_folders()?);
        added.retain(|home| usual.iter().all(|known| real(&known.path) != home.path));
        Ok([usual, added].concat())
    }

    pub fn problems(&self) -> Result<Vec<Problem>> {
        let stored = [
            self.store.damage_problems(),
            self.spool()?.problems(),
            self.store.problems()?,
            self.store.list_problems()?,
            self.store.plans()?.into_iter().flat_map(|plan| plan.summary.problems).collect(),
        ]
        .concat();
        let state = self.state.lock();
        let own = state.watch_problems.iter().chain(&state.unreadable_folders).chain(&state.live_problems);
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
        let sources = self.env.sources;
        let roots_of_sessions = map_in_halves(&sightings, |seen| {
            let is_subagent = sources.lead_place(&seen.place) != seen.place;
            if is_subagent { Vec::new() } else { sources.possible_roots(&seen.place) }
        });
        for (seen, roots) in sightings.iter().zip(&roots_of_sessions) {
            for folder in roots {
                held.entry(folder.as_os_str()).or_default().insert(&seen.session_id);
            }
        }
        let roots_of_lists: Vec<_> = lists.iter().flat_map(|place| sources.possible_roots(place)).collect();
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
                    list_count: count(roots_of_lists.iter().filter(|root| root.as_os_str() == path).count()),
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

    /// The traces of what was read there stay until the store is scrubbed.
    pub fn remove_folder(&self, path: &Path) -> Result<()> {
        let (added, real_path) = (self.store.added_folders()?, real(path));
        let Some(folder) = added.iter().find(|added| *added == path || **added == real_path) else {
            let message = format!("{} is not an added folder. Only those can be removed.", path.display());
            return Err(Error::new(ErrorCode::NotFound, message));
        };
        let paths: Vec<_> =
            added_with(self.env.sources, folder, &added).into_iter().map(|root| root.path).collect();
        // A search of a folder above it would only bring it back.
        for top in self.store.opened_folders()?.iter().filter(|top| folder.starts_with(top)) {
            self.store.set_opened(top, false)?;
        }
        let mut others = self.roots()?;
        others.retain(|root| !paths.contains(&root.path));
        let goes = |place: &Path| {
            paths.iter().any(|path| self.env.sources.holds(path, place))
                && !others.iter().any(|root| self.env.sources.holds(&root.path, place))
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
