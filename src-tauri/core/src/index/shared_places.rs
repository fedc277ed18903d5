//! Remembers how a file with thousands of sessions last stood, so that a change to one costs no look at the others.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
};

use crate::{
    model::Timestamp,
    sources::{Listing, Location, Stamp},
};

/// A file that was written less long ago may be written again with no change to its size or time.
const SETTLING_MILLIS: i64 = 1500;

/// All that is in it has been taken in, at these versions or later ones.
#[derive(Default)]
pub struct SharedPlace {
    files: Vec<PathBuf>,
    /// That of its files before it was listed.
    settled: Option<Stamp>,
    versions: HashMap<String, Stamp>,
}

impl SharedPlace {
    /// Of the places of those locations that share their files.
    pub fn among(locations: &[Location]) -> HashMap<PathBuf, Self> {
        let mut places: HashMap<&Path, Self> = HashMap::new();
        for (location, version) in locations.iter().filter_map(|it| Some((it, it.version.clone()?))) {
            let new = || Self { files: location.files.clone(), ..Self::default() };
            places.entry(&location.place).or_insert_with(new).versions.insert(location.id.clone(), version);
        }
        places.into_iter().map(|(path, place)| (path.to_owned(), place)).collect()
    }

    /// Whether it must be listed again.
    pub fn may_have_changed(&mut self) -> bool {
        let stamp = Stamp::of_files(&self.files);
        let is_settled = (Timestamp::now().millis() - stamp.modified_millis).abs() > SETTLING_MILLIS;
        std::mem::replace(&mut self.settled, is_settled.then(|| stamp.clone())) != Some(stamp)
    }

    /// The sessions of a fresh listing that are new or have changed. `None` if any has gone.
    pub fn changes_in(&mut self, listing: &Listing) -> Option<Vec<Location>> {
        let is_changed = |it: &&Location| self.versions.get(&it.id) != it.version.as_ref();
        let changed: Vec<_> = listing.locations.iter().filter(is_changed).cloned().collect();
        self.versions.extend(changed.iter().filter_map(|it| Some((it.id.clone(), it.version.clone()?))));
        (self.versions.len() == listing.locations.len()).then_some(changed)
    }
}
