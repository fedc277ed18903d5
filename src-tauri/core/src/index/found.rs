//! Where each known session stands on disk, and whether that is news.

use std::{
    cmp::Reverse,
    collections::{BTreeSet, HashMap},
    ffi::OsString,
    path::Path,
};

use foldhash::fast::RandomState;

use super::awaited;
use crate::{
    hash::hash_of,
    model::Problem,
    sources::{Listing, Location, Sources, Stamp},
    store::Known,
};

/// Begins the stamp of a session whose files are there and cannot be listed.
pub(super) const UNREADABLE_STAMP: &str = "unreadable";

/// Listings, so that one refresh looks at no place twice.
pub struct Disk {
    sources: Sources,
    /// By place and the source's id.
    seen: HashMap<(OsString, String), (Location, Option<Stamp>), RandomState>,
    /// The places that were listed just now, with their problems. One that was only walked past may have gained a session since.
    listed: HashMap<OsString, Vec<Problem>>,
}

pub struct Found {
    pub id: String,
    /// Of each part, the copy that has got furthest.
    pub locations: Vec<Location>,
    pub stamp: Stamp,
    /// As it was stored.
    pub before: Option<String>,
    pub unreadable: Vec<Problem>,
    /// All its copies with their beginnings, if those show them to be several sessions. The one that was forgotten, or else the earliest, is first.
    pub namesakes: Vec<(Location, String)>,
    /// It was forgotten, or is of an agent that only a newer Yardlight reads.
    is_left_alone: bool,
}

impl Found {
    pub fn has_changed(&self) -> bool {
        let is_new = self.before.as_deref().unwrap_or_default() != self.stamp.text;
        !self.is_left_alone && (is_new || !self.namesakes.is_empty())
    }

    pub fn is_unchanged(&self) -> bool {
        !self.locations.is_empty() && self.before.as_ref() == Some(&self.stamp.text)
    }
}

impl Disk {
    pub fn new(sources: Sources) -> Self {
        Self { sources, seen: HashMap::default(), listed: HashMap::new() }
    }

    pub fn add(&mut self, locations: impl IntoIterator<Item = Location>) {
        self.add_stamped(locations.into_iter().map(|location| (location, None)));
    }

    /// A stamp that is not given is taken when the session is looked for.
    pub fn add_stamped(&mut self, locations: impl IntoIterator<Item = (Location, Option<Stamp>)>) {
        let key = |location: &Location| (location.place.clone().into(), location.id.clone());
        self.seen.extend(locations.into_iter().map(|stamped| (key(&stamped.0), stamped)));
    }

    pub fn list(&mut self, place: &Path) -> Listing {
        let listing = Listing::of(self.sources, place);
        self.add(listing.locations.iter().cloned());
        self.listed.insert(place.into(), listing.problems.clone());
        listing
    }

    pub fn find(&mut self, known: Known) -> Found {
        let (mut copies, mut unreadable) = (Vec::new(), Vec::new());
        for (place, source_id) in known.places {
            let key = (place.into_os_string(), source_id);
            let place = &key.0;
            // Only a fresh look can say that it is gone.
            let location = self.seen.remove(&key).or_else(|| {
                (!self.listed.contains_key(place)).then(|| self.list(place.as_ref()));
                self.seen.remove(&key)
            });
            match location {
                Some((location, stamp)) => copies.push((stamp.unwrap_or_else(|| location.stamp()), location)),
                None => unreadable.extend(self.listed.get(place).cloned().unwrap_or_default()),
            }
        }
        let stored = known.stamp.as_deref().or(known.forgotten_stamp.as_deref()).unwrap_or_default();
        let was_read = |location: &Location| stored.contains(&format!("{} ", location.place.display()));
        copies.sort_by_key(|(_, location)| (location.part, !was_read(location)));
        let mut namesakes = Vec::new();
        // The copy that was read stays, whatever becomes of it, until one of the others changes.
        if mark_of_unread(&copies).is_some_and(|mark| !stored.contains(&mark)) {
            copies.sort_by_cached_key(|(stamp, location)| self.rank(location, stamp));
            namesakes = self.namesakes(copies.iter().map(|(_, location)| location));
            let forgotten = known.forgotten_stamp.as_deref().unwrap_or_default();
            namesakes.sort_by_cached_key(|(it, beginning)| {
                (!forgotten.starts_with(&*it.place.to_string_lossy()), beginning.clone())
            });
        }
        let mark = mark_of_unread(&copies);
        copies.dedup_by_key(|(_, location)| location.part);
        let (stamps, locations): (Vec<_>, Vec<_>) = copies.into_iter().unzip();
        let mut stamp = Stamp::joined(stamps);
        let source = locations.first().and_then(|first| self.sources.of(&first.source));
        stamp.text.extend(source.map(|source| format!(" v{}", source.version())));
        if locations.is_empty() && !unreadable.is_empty() {
            stamp.text = format!("{UNREADABLE_STAMP} {:x}", hash_of(&unreadable));
        }
        let is_forgotten = known.stamp.is_none()
            && (known.forgotten_until >= Some(stamp.modified_millis)
                || known.forgotten_stamp.as_ref().is_some_and(|it| it.starts_with(&stamp.text)));
        stamp.text.extend(mark);
        if let Some(stored) = known.stamp.as_deref().filter(|_| !locations.is_empty()) {
            stamp.text += &awaited::current_suffix(stored);
        }
        let is_left_alone =
            is_forgotten || known.source.is_some_and(|agent| self.sources.of(&agent).is_none());
        Found { id: known.id, locations, stamp, before: known.stamp, unreadable, namesakes, is_left_alone }
    }

    fn namesakes<'a>(&self, copies: impl Iterator<Item = &'a Location>) -> Vec<(Location, String)> {
        let begun = |copy: &Location| Some((copy.clone(), self.sources.of(&copy.source)?.beginning(copy)?));
        let all: Vec<_> = copies.filter_map(begun).collect();
        if all.windows(2).all(|pair| pair[0].1 == pair[1].1) { Vec::new() } else { all }
    }

    /// Of the copies of one part, the one with the lowest is read.
    fn rank(&self, location: &Location, stamp: &Stamp) -> impl Ord + use<> {
        let progress = self.sources.of(&location.source).map(|source| source.progress(location));
        (location.part, Reverse(progress), Reverse(stamp.modified_millis))
    }
}

/// The end of a session's stamp, for the copies that follow the first of each part. `None` if there are no such.
fn mark_of_unread(copies: &[(Stamp, Location)]) -> Option<String> {
    let parts = copies.chunk_by(|(_, one), (_, other)| one.part == other.part);
    let unread: BTreeSet<_> = parts.flat_map(|part| &part[1..]).map(|(stamp, _)| &stamp.text).collect();
    (!unread.is_empty()).then(|| format!(" over {:x}", hash_of(&unread)))
}
