//! Search over everything that is stored.

use std::time::Duration;

use super::Yardlight;
use crate::{Result, model::*};

const USUAL_LIMIT: u32 = 30;
/// A pattern is run in slices of this length for a caller that follows its cursor, who can then stop at any time.
/// An empty cursor asks for that from the start.
const SLICE: Duration = Duration::from_millis(150);
const LONGEST_RUN: Duration = Duration::from_secs(10);

impl Yardlight {
    pub fn search(&self, mut query: SearchQuery) -> Result<Hits> {
        let (index, limit) = (self.index()?, query.limit.unwrap_or(USUAL_LIMIT) as usize);
        self.require_machine(query.machine.as_deref())?;
        query.session = query.session.as_deref().map(|start| self.session_id(start)).transpose()?;
        if query.regex != Some(true) {
            return index.store.search(&query, limit, self.time());
        }
        let timeout = if query.cursor.is_some() { SLICE } else { LONGEST_RUN };
        index.store.search_by_pattern(&query, limit, timeout, self.time())
    }

    /// The positions of a session's messages that have a text, whatever its case.
    pub fn find_in_session(&self, id: String, text: String) -> Result<Vec<u32>> {
        match text.is_empty() {
            true => Ok(Vec::new()),
            false => self
                .index()?
                .store
                .positions_with(&self.session_id(&id)?, &text[..text.floor_char_boundary(500)]),
        }
    }
}
