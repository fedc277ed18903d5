//! Takes on what the person drops, opens or names.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use super::Library;
use crate::{
    Result,
    files::real,
    model::Opened,
    sources::{Listing, Root, claude_paths, holds, lead_place, recognise, taskmaster::Project},
};

impl Library {
    /// Remembers what `path` holds, and reads it.
    pub fn open_path(&self, path: &Path) -> Result<Opened> {
        if let Some(project) = Project::around(path).filter(|project| project.is_named_by(path)) {
            return self.open_projects(&[project], Opened::default());
        }
        match recognise(path) {
            Ok((top, listing)) => {
                let projects = Project::among(&listing.other_folders);
                self.open_projects(&projects, self.open_listing(&top, listing)?)
            }
            Err(error) => match &Project::among(&Listing::below(path).other_folders)[..] {
                [] => Err(error),
                projects => self.open_projects(projects, Opened::default()),
            },
        }
    }

    fn open_projects(&self, projects: &[Project], opened: Opened) -> Result<Opened> {
        projects.iter().try_for_each(|project| self.store.remember_plan(project, true))?;
        self.refresh_plans()?;
        Ok(Opened {
            projects: projects.iter().map(|project| project.0.display().to_string()).collect(),
            ..opened
        })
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
}
