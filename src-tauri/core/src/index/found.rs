//! Where each known session stands on disk, and whether that is news.

use std::{cmp::Reverse, collections::HashMap, ffi::OsString, path::Path};

use crate::{
    model::Problem,
    sources::{Listing, Location, Stamp},
    store::Known,
};

/// Listings, so that one refresh looks at no place twice.
#[derive(Default)]
pub struct Disk(HashMap<OsString, Listing>);

pub struct Found {
    pub id: String,
    /// The newest copy in each format.
    pub locations: Vec<Location>,
    pub stamp: Stamp,
    /// As it was stored.
    pub before: Option<String>,
    pub unreadable: Vec<Problem>,
    is_forgotten: bool,
}

impl Found {
    pub fn has_changed(&self) -> bool {
        !self.is_forgotten && self.before.as_deref().unwrap_or_default() != self.stamp.text
    }

    pub fn is_unchanged(&self) -> bool {
        !self.locations.is_empty() && self.before.as_ref() == Some(&self.stamp.text)
    }
}

impl Disk {
    /// As a walk has just seen it.
    pub fn with(locations: Vec<Location>) -> Self {
        let mut disk = Self(HashMap::with_capacity(locations.len()));
        for location in locations {
            let seen = &mut disk.0.entry(location.place.clone().into()).or_default().locations;
            // A root inside another is listed twice.
            if !seen.contains(&location) {
                seen.reserve_exact(1);
                seen.push(location);
            }
        }
        disk
    }

    pub fn at(&mut self, place: &Path) -> &Listing {
        self.0.entry(place.into()).or_insert_with(|| Listing::of(place))
    }

    pub fn find(&mut self, known: Known) -> Found {
        let (mut copies, mut unreadable) = (Vec::new(), Vec::new());
        for (place, source_id) in &known.places {
            let is_it = |location: &&Location| location.id == *source_id;
            let mut location =
                self.0.get(place.as_os_str()).and_then(|seen| seen.locations.iter().find(is_it)).cloned();
            // It may have come since its folder was listed, so only a fresh look can say that it is gone.
            if location.is_none() {
                let listing = Listing::of(place);
                location = listing.locations.iter().find(is_it).cloned();
                unreadable.extend(listing.problems);
            }
            copies.extend(location.map(|location| (location.stamp(), location)));
        }
        copies.sort_by_key(|(stamp, location)| (location.format, Reverse(stamp.modified_millis)));
        copies.dedup_by_key(|(_, location)| location.format);
        let (stamps, locations): (Vec<_>, Vec<_>) = copies.into_iter().unzip();
        let mut stamp = Stamp::joined(stamps);
        if locations.is_empty() && !unreadable.is_empty() {
            stamp.text = "unreadable".into();
        }
        let is_forgotten = known.stamp.is_none()
            && (known.forgotten_until >= Some(stamp.modified_millis)
                || known.forgotten_stamp.as_ref() == Some(&stamp.text));
        Found { id: known.id, locations, stamp, before: known.stamp, unreadable, is_forgotten }
    }
}
