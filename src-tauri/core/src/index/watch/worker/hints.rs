//! From file events to the sessions and lists that are read again.

use std::{
    collections::BTreeSet,
    fs,
    path::{Path, PathBuf},
};

use notify::{Event, EventKind, event::ModifyKind};

use super::Worker;
use crate::Result;

impl Worker {
    /// The sessions and lists that an event may have touched.
    pub(super) fn places_of(&mut self, event: &Event) -> Vec<PathBuf> {
        let mut places = Vec::new();
        for path in &event.paths {
            if matches!(event.kind, EventKind::Remove(_) | EventKind::Modify(ModifyKind::Name(_))) {
                self.watches.forget(path);
            }
            if path.starts_with(&self.spool) {
                places.push(self.spool.clone());
                continue;
            }
            places.extend(
                self.plan_folders
                    .iter()
                    .chain(&self.roster_folders)
                    .find(|folder| path.parent() == Some(folder))
                    .cloned(),
            );
            let own_place = self.sources.leads_to_sessions(path).then(|| path.clone());
            let transcript = self.sources.affected_by(path).or(own_place);
            for (root, _) in &self.roots {
                if let Some(place) = &transcript {
                    places.extend(self.sources.holds(root, place).then(|| place.clone()));
                    continue;
                }
                // Deeper down lie only checkpoints and tool output.
                let Some(inside) = path.strip_prefix(root).ok().filter(|inside| inside.iter().count() <= 2)
                else {
                    continue;
                };
                let child = inside.iter().next().map(|name| root.join(name));
                // A root that is one session or list has files in it; any other has folders.
                let is_place = |child: &PathBuf| {
                    self.changed_at.contains_key(child) || (child.is_dir() && !self.is_place(root))
                };
                places.push(child.filter(is_place).unwrap_or(root.clone()));
            }
        }
        places
    }

    /// Several levels of folders can be made at once, before any of them is watched.
    fn new_folders_in(&self, place: &Path) -> impl Iterator<Item = PathBuf> {
        let paths = fs::read_dir(place).into_iter().flatten().flatten().map(|entry| entry.path());
        paths.filter(|path| self.sources.leads_to_sessions(path) && !self.changed_at.contains_key(path))
    }

    fn is_place(&self, folder: &Path) -> bool {
        let store = &self.index.store;
        store.sightings_at(folder).is_ok_and(|seen| !seen.is_empty())
            || store.list_id_at(folder).is_ok_and(|id| id.is_some())
    }

    pub(super) fn take_hints(&mut self, mut places: BTreeSet<PathBuf>) -> Result<()> {
        let has_events = places.remove(&self.spool);
        if places.extract_if(.., |place| self.plan_folders.contains(place)).count() > 0 {
            self.index.refresh_plans()?;
        }
        if places.extract_if(.., |place| self.roster_folders.contains(place)).count() > 0 {
            self.index.announce_states()?;
        }
        // Watched before they are read, so that no write falls between the two.
        let mut waiting = Vec::from_iter(places.iter().cloned());
        while let Some(place) = waiting.pop() {
            self.sources.folders_to_watch(&place).iter().for_each(|folder| drop(self.watches.add(folder)));
            waiting.extend(self.new_folders_in(&place).filter(|folder| places.insert(folder.clone())));
        }
        let refreshed = self.index.refresh_places(&places, true)?;
        let now = (self.index.env.clock)().millis();
        if let Some(scan) = &mut self.scan {
            scan.heard.extend(places.iter().chain(refreshed.times.iter().map(|(place, _)| place)).cloned());
        }
        for place in places {
            // A folder of transcripts is not polled; those of them that are active are.
            let has_others =
                refreshed.times.iter().any(|(other, _)| *other != place && other.starts_with(&place));
            self.changed_at.insert(place, if has_others { 0 } else { now });
        }
        for (place, at) in refreshed.times {
            self.sources.folders_to_watch(&place).iter().for_each(|folder| drop(self.watches.add(folder)));
            self.changed_at.entry(place).or_insert(at);
        }
        if has_events { self.index.take_spool() } else { Ok(()) }
    }
}
