//! Reads every message for a pattern, the latest first and a page at a time.

use std::time::{Duration, Instant};

use super::{
    Store,
    message_search::Gathered,
    runs::{Run, Runs, Stored},
    search,
};
use crate::{Error, ErrorCode, Result, model::*, search::Finder};

/// So many runs are shared among the cores at once.
const BATCH: usize = 256;

/// The last message that a page has dealt with. The next page has those that are less.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Cursor {
    run: Run,
    position: u32,
}

impl Cursor {
    const START: Self = Self::at_document(i64::MAX);
    const AFTER_DOCUMENTS: Self = Self::at_document(i64::MIN);

    /// Tasks and notes come first, and so count as later than any run.
    const fn at_document(id: i64) -> Self {
        Self { run: Run { id, ..Run::END }, position: 0 }
    }

    fn text(self) -> String {
        format!("{}.{}.{}", self.run.until_millis, self.run.id, self.position)
    }

    fn parse(text: &str) -> Option<Self> {
        let [millis, id, position] = text.split('.').collect::<Vec<_>>()[..] else { return None };
        let run = Run { until_millis: millis.parse().ok()?, id: id.parse().ok()? };
        Some(Self { run, position: position.parse().ok()? })
    }
}

impl Store {
    /// Reads back from the query's cursor until it has enough hits, or its time is up.
    pub fn search_by_pattern(
        &self,
        filters: &SearchQuery,
        limit: usize,
        timeout: Duration,
        now: Timestamp,
    ) -> Result<Hits> {
        let refusal =
            || Error::new(ErrorCode::InvalidArgument, "The cursor must be the `next` of an earlier answer.");
        let given = filters.cursor.as_deref().filter(|it| !it.is_empty());
        let start = given.map_or(Some(Cursor::START), Cursor::parse).ok_or_else(refusal)?;
        let (finder, deadline) = (Finder::pattern(&filters.text)?, Instant::now() + timeout);
        self.read(|db| {
            let mut documents = match filters.within {
                None if start > Cursor::AFTER_DOCUMENTS => {
                    search::matching_documents(db, &finder, filters, (start.run.id, limit), now)?
                }
                _ => Vec::new(),
            };
            let mut gathered = Gathered::default();
            let next = match limit.checked_sub(documents.len()) {
                Some(room) => {
                    let runs = Runs::new(db, filters, now)?;
                    gather(&runs, &finder, start.min(Cursor::AFTER_DOCUMENTS), room, deadline, &mut gathered)?
                }
                None => documents.pop().map(|(id, _)| Cursor::at_document(id + 1)),
            };
            let hits = documents.into_iter().map(|(_, hit)| hit).chain(gathered.hits).collect();
            Ok(Hits { hits, more: next.is_some(), next: next.map(Cursor::text) })
        })
    }
}

/// Returns where to go on, unless it has read all.
fn gather(
    runs: &Runs,
    finder: &Finder,
    start: Cursor,
    limit: usize,
    deadline: Instant,
    gathered: &mut Gathered,
) -> rusqlite::Result<Option<Cursor>> {
    let within = runs.filters.within;
    let look = |block: &Stored| block.look(finder, |part| within.is_none_or(|it| it.holds(part)), false);
    // The run in which the last page ended is read again, for its earlier messages.
    let (mut end, mut done) = (Run { id: start.run.id.saturating_add(1), ..start.run }, start);
    loop {
        let batch = runs.before(end, None, BATCH)?;
        if batch.is_empty() {
            return Ok(None);
        }
        if gathered.hits.len() >= limit || (done != start && Instant::now() >= deadline) {
            return Ok(Some(done));
        }
        for (&run, found) in batch.iter().zip(runs.look(&batch, look)?) {
            for (block, found) in found {
                let here = Cursor { run, position: block.position };
                if here >= done || (start < Cursor::AFTER_DOCUMENTS && runs.has_later(run, &block)?) {
                    continue;
                }
                if gathered.hits.len() >= limit {
                    return Ok(Some(done));
                }
                gathered.add(runs.db, &block, found)?;
                done = here;
            }
            (end, done) = (run, Cursor { run, position: 0 });
        }
    }
}
