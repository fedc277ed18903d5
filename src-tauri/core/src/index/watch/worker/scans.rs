//! When the next scan is due, and which folders are watched after one.

use std::{
    collections::HashSet,
    mem,
    path::PathBuf,
    time::{Duration, Instant},
};

use super::{MAX_POLLED, Scan, Worker};
use crate::{Result, files};

/// Linux needs a watch for each folder, and the editors need their share of them too.
const MAX_WATCHED: usize = 2000;
/// On a very large store, scans are spaced to take this small a share of the time, up to a point.
const REST_PER_SCAN: u32 = 700;
const MAX_STRETCH: u32 = 10;

impl Worker {
    pub(super) fn scan_within(&mut self, wait: Duration) {
        let due = Instant::now() + wait;
        self.next_scan = Some(self.next_scan.map_or(due, |planned| planned.min(due)));
    }

    fn root_folders(&self) -> Vec<PathBuf> {
        self.roots
            .iter()
            .flat_map(|(root, _)| self.sources.folders_to_watch(root))
            .chain([self.spool.clone()])
            .collect()
    }

    pub(super) fn begin_scan(&mut self) -> Result<()> {
        let _ = files::create_private_dir(&self.spool);
        let problems = self.root_folders().iter().filter_map(|root| self.watches.add(root).err()).collect();
        self.scanner.begin();
        self.scan = Some(Scan { problems, heard: Vec::new() });
        Ok(())
    }

    /// Watches the latest of what the scan saw.
    pub(super) fn end_scan(&mut self, took: Result<Duration>) -> Result<()> {
        let Some(Scan { mut problems, heard }) = self.scan.take() else { return Ok(()) };
        let took = took?;
        let seen = mem::take(&mut self.index.state.lock().places);
        let before = mem::take(&mut self.changed_at);
        for (place, at) in heard.into_iter().map(|place| (place, 0)).chain(seen) {
            let known = before.get(&place).copied().unwrap_or_default();
            self.changed_at.insert(place, at.max(known));
        }
        let mut kept: HashSet<_> = self.root_folders().into_iter().chain(self.other_folders()).collect();
        let mut fresh = Vec::new();
        for place in self.latest_places(i64::MIN) {
            for folder in self.sources.folders_to_watch(place) {
                if kept.len() < MAX_WATCHED && !kept.contains(&folder) && folder.is_dir() {
                    fresh.extend(self.watches.lacks(&folder).then(|| (folder.clone(), place.clone())));
                    kept.insert(folder);
                }
            }
        }
        self.watches.keep(|folder| kept.contains(folder));
        problems.extend(fresh.iter().find_map(|(folder, _)| self.watches.add(folder).err()));

        let usual = self.index.env.timeouts.scan;
        let longest = if problems.is_empty() { usual * MAX_STRETCH } else { usual };
        self.scan_within((took * REST_PER_SCAN).clamp(usual, longest));
        // What was written between the scan and the watch sent no event.
        self.index.refresh_places(fresh.iter().map(|(_, place)| place).take(MAX_POLLED), true)?;

        let mut state = self.index.state.lock();
        if state.fault.take().is_some()
            | (mem::replace(&mut state.watch_problems, problems.clone()) != problems)
        {
            self.index.announce_status();
        }
        Ok(())
    }
}
