//! Takes on what the person drops, opens or names.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use super::Index;
use crate::{
    Result,
    files::real,
    model::Opened,
    sources::{Listing, Location, Root},
    taskmaster::read::Project,
};

/// In a larger folder, such as a whole home, every scan would take too long.
const MAX_SEARCHED_AGAIN: usize = 2000;

impl Index {
    /// Remembers what `path` holds, and reads it.
    pub fn open_path(&self, path: &Path) -> Result<Opened> {
        let mut opened = Opened::default();
        if let Some(project) = Project::around(path).filter(|project| project.is_named_by(path)) {
            self.store.remember_plan(&project.0, true)?;
            opened.projects.push(project.0.display().to_string());
        } else {
            let (top, listing) = Listing::survey(self.env.sources, path)?;
            opened.projects = self.remember_projects(&top, &listing)?;
            opened.problems = listing.limits_met.clone();
            let is_folder_of_many = listing.other_folders.contains(&top)
                && self.env.sources.iter().all(|it| it.home_of(&top).as_ref() != Some(&top));
            let is_searched_again = is_folder_of_many && listing.other_folders.len() <= MAX_SEARCHED_AGAIN;
            match listing.require_any(self.env.sources, path, &top) {
                Ok(()) => {
                    let before = self.store.added_folders()?;
                    (opened.session_ids, opened.list_ids) = self.open_listing(&top, listing)?;
                    if is_searched_again && self.store.added_folders()? != before {
                        self.store.set_opened(&top, true)?;
                    }
                }
                Err(error) if opened.projects.is_empty() => return Err(error),
                Err(_) => {}
            }
        }
        self.refresh_plans().map(|()| opened)
    }

    /// Adds the subfolders with sessions that have come to the opened folders.
    pub(super) fn search_opened_folders(&self) -> Result<()> {
        for top in self.store.opened_folders()? {
            let roots = self.roots()?;
            let places =
                self.store.all_sightings()?.into_iter().map(|it| it.place).chain(self.store.list_places()?);
            let known: BTreeSet<_> = places.chain(roots.iter().map(|root| root.path.clone())).collect();
            let mut listing = Listing::below(self.env.sources, &top, &|folder| known.contains(folder));
            let is_new = |place: &Path| !roots.iter().any(|root| self.env.sources.holds(&root.path, place));
            listing.locations.retain(|it| is_new(&it.place));
            listing.lists.retain(|place| is_new(place));
            if listing.other_folders.len() > 2 * MAX_SEARCHED_AGAIN {
                self.store.set_opened(&top, false)?;
            }
            // It may have been removed while it was searched.
            if !(listing.locations.is_empty() && listing.lists.is_empty())
                && self.store.opened_folders()?.contains(&top)
            {
                self.add_roots_of(&top, &listing)?;
            }
        }
        Ok(())
    }

    fn remember_projects(&self, top: &Path, listing: &Listing) -> Result<Vec<String>> {
        let projects = Project::among(top, &listing.other_folders);
        for project in &projects {
            // One drop of a whole home must not bring back every plan that was removed.
            self.store.remember_plan(&project.0, project.0.parent() == Some(top))?;
        }
        let listed = self.store.plans()?;
        let projects = projects.iter().filter(|project| listed.iter().any(|plan| plan.folder == project.0));
        Ok(projects.map(|project| project.0.display().to_string()).collect())
    }

    /// Adds the folders that hold what was found below `top`, so that scans look in them.
    fn add_roots_of(&self, top: &Path, listing: &Listing) -> Result<()> {
        let sources = self.env.sources;
        let holds = |root: &Path, place: &Path| sources.holds(root, place);
        let home_roots = |path: &Path| {
            let (source, home) = sources.iter().find_map(|source| Some((source, source.home_of(path)?)))?;
            home.starts_with(top).then(|| source.roots_in(&home).into_iter().map(|root| root.path))
        };
        let leads: BTreeSet<_> = listing.locations.iter().map(|it| sources.lead_place(&it.place)).collect();
        let mut wanted = BTreeSet::new();
        for place in leads.iter().chain(&listing.lists) {
            match home_roots(place).filter(|_| place.is_file() || listing.lists.contains(place)) {
                Some(roots) => wanted.extend(roots),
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
        wanted.extend(home_roots(top).into_iter().flatten());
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
        Ok(())
    }

    /// Returns the ids of its sessions and of its lists, having read them.
    fn open_listing(&self, top: &Path, listing: Listing) -> Result<(Vec<String>, Vec<String>)> {
        self.add_roots_of(top, &listing)?;
        let sources = self.env.sources;
        let leads: BTreeSet<_> = listing.locations.iter().map(|it| sources.lead_place(&it.place)).collect();
        let mut places: Vec<_> =
            listing.locations.iter().map(|location| location.place.clone()).chain(listing.lists).collect();
        places.dedup();
        let refreshed = self.refresh_places(&places, false)?;
        self.announce()?;
        let (mut session_ids, mut list_ids) = (refreshed.session_ids, Vec::new());
        session_ids.retain(|id| self.store.stamp(id).is_ok_and(|stamp| stamp.is_some()));
        if leads.len() == 1 {
            // The others are its subagents.
            session_ids.truncate(1);
        } else {
            let is_subagent = |it: &&Location| sources.lead_place(&it.place) != it.place;
            let subagents: BTreeSet<_> =
                listing.locations.iter().filter(is_subagent).map(|it| &it.id).collect();
            session_ids.retain(|id| !subagents.contains(id));
        }
        for place in &refreshed.list_places {
            list_ids.extend(self.store.list_id_at(place)?);
        }
        Ok((session_ids, list_ids))
    }
}
