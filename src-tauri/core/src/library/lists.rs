//! Takes in task files and spooled hook events.

use std::path::{Path, PathBuf};

use super::Library;
use crate::{Result, spool::Spool, store::Look};

const SPOOL_PROBLEMS: usize = 5;

impl Library {
    /// Returns each folder with the time of its last write. `is_watched` says that a list which
    /// is new to us is new altogether.
    pub fn refresh_lists<'a>(
        &self,
        places: impl IntoIterator<Item = &'a PathBuf>,
        is_watched: bool,
    ) -> Result<Vec<(PathBuf, i64)>> {
        places.into_iter().map(|place| Ok((place.clone(), self.refresh_list(place, is_watched)?))).collect()
    }

    fn refresh_list(&self, place: &Path, is_watched: bool) -> Result<i64> {
        loop {
            let (before, now) = (self.store.list_folder_at(place)?, (self.env.clock)());
            let mut after = before.clone().unwrap_or_default();
            let mut facts = after.refresh(place, now, is_watched);
            if !facts.is_empty() && self.store.is_forgotten_at(place)? {
                after = after.unseen();
                facts = after.refresh(place, now, false);
            }
            let look = Look { place, before: before.as_ref(), after: &after, facts: &facts };
            if before.as_ref() == Some(&after) || self.store.save_look(look, now, is_watched)? {
                return Ok(after.modified_millis);
            }
        }
    }

    pub fn spool(&self) -> Result<Spool> {
        Ok(Spool::of(&self.env.data_dir()?))
    }

    pub fn take_spool(&self) -> Result<()> {
        let batch = self.spool()?.read();
        self.store.add_hook_facts(&batch.facts, (self.env.clock)())?;
        self.store.add_signals(&batch.signals, (self.env.clock)())?;
        batch.remove_files();
        if !batch.problems.is_empty() {
            let problems = &mut self.state.lock().spool_problems;
            problems.splice(..0, batch.problems);
            problems.truncate(SPOOL_PROBLEMS);
            self.announce_status();
        }
        self.announce()
    }
}
