//! Reads the sessions that changed, on several threads, while one stores them in batches.

use std::{
    cmp::Reverse,
    sync::mpsc,
    thread,
    time::{Duration, Instant},
};

use parking_lot::Mutex;

use super::{
    Index,
    found::{Disk, Found},
    open::is_setback,
};
use crate::{
    Result,
    model::{Progress, SyncReport, count},
    sources::{Bookmark, Location, Session, Stamp},
    store::{News, Prepared, Update},
};

/// More would only wait for the writer, and hold more in memory.
const MAX_READERS: usize = 2;
const QUEUE: usize = 128;
/// A batch is stored, and shown, at whichever of these comes first.
const BATCH_BYTES: usize = 3 << 20;
const BATCH_TIME: Duration = Duration::from_millis(200);
/// Up to this many need no threads, and no progress bar.
const FEW: usize = 8;
/// Some agents write in place. A file that is broken this soon after a write is given time to be whole.
const SETTLING: Duration = Duration::from_millis(120);
/// A transcript that has been silent for this long is likely to stay so.
const RESTING_MILLIS: i64 = 2 * 24 * 60 * 60 * 1000;

/// What came of looking at one session, with how much of a transcript that took.
type Reading = Result<Option<(Update, u64)>>;

#[derive(Default)]
struct Tally {
    report: SyncReport,
    /// Those that another process or thread stored first, perhaps from an older look than ours.
    outrun: Vec<String>,
}

impl Index {
    /// The newest go first.
    pub(super) fn take_in(
        &self,
        found: impl IntoIterator<Item = Found>,
        is_live: bool,
        on_progress: &dyn Fn(Progress),
    ) -> Result<SyncReport> {
        let mut tally = Tally::default();
        let found =
            found.into_iter().inspect(|found| tally.report.unchanged += u32::from(found.is_unchanged()));
        let mut changed: Vec<_> = found.filter(Found::has_changed).collect();
        changed.sort_by_key(|found| Reverse(found.stamp.modified_millis));
        // Each round is lost only to a writer who has made progress, so a few are enough.
        for _ in 0..4 {
            match changed.len() {
                0 => break,
                1..=FEW => self.store_batch(
                    changed.into_iter().map(|found| self.read(found)).collect(),
                    is_live,
                    &mut tally,
                )?,
                _ => self.take_in_many(changed, is_live, &mut tally, on_progress)?,
            }
            let again = self.store.known(tally.outrun.drain(..))?.into_iter();
            changed = again.map(|known| Disk::default().find(known)).filter(Found::has_changed).collect();
        }
        Ok(tally.report)
    }

    fn take_in_many(
        &self,
        changed: Vec<Found>,
        is_live: bool,
        tally: &mut Tally,
        on_progress: &dyn Fn(Progress),
    ) -> Result<()> {
        let mut progress = Progress { done: 0, total: count(changed.len()) };
        let waiting = Mutex::new(changed.into_iter());
        let next = || waiting.lock().next();
        thread::scope(|scope| {
            let (sender, readings) = mpsc::sync_channel(QUEUE);
            // One core is left to the writer.
            let cores = thread::available_parallelism().map_or(1, usize::from);
            for _ in 0..(cores - 1).clamp(1, MAX_READERS) {
                let sender = sender.clone();
                scope.spawn(move || {
                    std::iter::from_fn(next).all(|found| sender.send(self.read(found)).is_ok())
                });
            }
            drop(sender);
            on_progress(progress);
            while let Some(batch) = next_batch(&readings) {
                progress.done += count(batch.len());
                on_progress(progress);
                self.store_batch(batch, is_live, tally)?;
            }
            Ok(())
        })
    }

    fn store_batch(&self, batch: Vec<Reading>, is_live: bool, tally: &mut Tally) -> Result<()> {
        let mut updates = Vec::new();
        for (update, bytes_read) in batch.into_iter().collect::<Result<Vec<_>>>()?.into_iter().flatten() {
            match update.news {
                News::Removed => tally.report.removed += 1,
                _ => tally.report.read += u32::from(update.stamp != "unreadable"),
            }
            tally.report.transcript_bytes += bytes_read;
            updates.push(update);
        }
        if !updates.is_empty() {
            tally.outrun.extend(self.store.apply(updates, (self.env.clock)(), is_live)?);
        }
        self.announce()
    }

    /// `None` if another process has already stored it, or it was caught in the middle of a write.
    fn read(&self, found: Found) -> Reading {
        let Found { id, locations, stamp, before, unreadable, .. } = found;
        let update = |id, news| Update { id, before: before.clone(), stamp: stamp.text.clone(), news };
        if locations.is_empty() {
            let news = if stamp.text.is_empty() { News::Removed } else { News::Kept(unreadable) };
            return Ok(Some((update(id, news), 0)));
        }
        if self.store.stamp(&id)?.as_ref() == Some(&stamp.text) {
            return Ok(None);
        }
        let bookmark = before.as_ref().map(|_| self.store.bookmark(&id)).transpose()?.flatten();
        let mut session =
            self.read_session(&id, &locations, bookmark.unwrap_or_else(|| Bookmark::start(false)))?;
        let (age, bytes_read) = ((self.env.clock)().millis() - stamp.modified_millis, session.bytes_read);
        if age > RESTING_MILLIS {
            session.bookmark = session.bookmark.map(Bookmark::at_rest);
        }
        // An open transcript has a bookmark of its own, and reads on when it is next asked for.
        let is_whole = session.bookmark.is_none();
        if is_whole && session.damaged && (0..1000).contains(&age) && before.is_some() {
            thread::sleep(SETTLING);
            if Stamp::joined(locations.iter().map(Location::stamp)) != stamp {
                return Ok(None);
            }
        }
        let news = self.news_of(&session)?;
        if is_whole {
            self.offer(session, &stamp.text);
        }
        Ok(Some((update(id, news), bytes_read)))
    }

    fn news_of(&self, session: &Session) -> Result<News> {
        let id = &session.summary.id;
        if !session.damaged || !self.store.summary(id)?.is_some_and(|stored| is_setback(session, &stored)) {
            return Ok(News::Read(Box::new(Prepared::of(session)?)));
        }
        let mut problems = session.summary.problems.clone();
        if let Some(problem) = problems.first_mut() {
            problem.message += " The subtasks are shown as they were before.";
        }
        Ok(News::Kept(problems))
    }
}

/// `None` once all the readers have ended.
fn next_batch(readings: &mpsc::Receiver<Reading>) -> Option<Vec<Reading>> {
    let (mut batch, mut bytes, mut next) = (Vec::new(), 0, Some(readings.recv().ok()?));
    let deadline = Instant::now() + BATCH_TIME;
    while let Some(reading) = next {
        if let Ok(Some((Update { news: News::Read(session), .. }, _))) = &reading {
            bytes += session.bytes();
        }
        batch.push(reading);
        let time_left = deadline.checked_duration_since(Instant::now()).filter(|_| bytes < BATCH_BYTES);
        next = time_left.and_then(|left| readings.recv_timeout(left).ok());
    }
    Some(batch)
}
