//! Reads the sessions that changed, on several threads, while one stores them in batches.

use std::{
    cmp::Reverse,
    collections::BTreeSet,
    path::PathBuf,
    sync::mpsc,
    thread,
    time::{Duration, Instant},
};

use parking_lot::Mutex;

use super::{
    Index,
    found::{Disk, Found, UNREADABLE_STAMP},
    reading::ReadOutcome,
};
use crate::{
    Result,
    model::{Progress, SyncReport, count},
    sources::keeping_databases_open,
    store::{News, Update},
};

/// More would only wait for the writer, and hold more in memory.
const READERS: usize = 2;
const QUEUE: usize = 2;
/// A batch is stored, and shown, at whichever of these comes first.
const BATCH_BYTES: usize = 3 << 20;
const BATCH_TIME: Duration = Duration::from_millis(200);
/// Up to this many need no threads, and no progress bar.
const FEW: usize = 8;
/// A read is tried again only when another process stored the session first, so a few rounds are enough.
const ROUNDS: usize = 4;

#[derive(Default)]
struct Tally {
    report: SyncReport,
    /// Those that another process or thread stored first, perhaps from an older look than ours.
    /// Also those that were being written.
    outrun: Vec<String>,
    /// Those that are read a stretch at a time and have more, and those just split into several sessions.
    unfinished: Vec<String>,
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
        let mut rounds_lost = 0;
        while !changed.is_empty() {
            for found in changed.extract_if(.., |found| !found.namesakes.is_empty()) {
                tally.unfinished.extend(self.part_namesakes(found)?);
            }
            match changed.len() {
                ..=FEW => changed
                    .into_iter()
                    .try_for_each(|found| self.store_batch(vec![self.look_at(found)], is_live, &mut tally))?,
                _ => self.take_in_many(changed, is_live, &mut tally, on_progress)?,
            }
            rounds_lost += usize::from(tally.unfinished.is_empty());
            let outrun = tally.outrun.drain(..).filter(|_| rounds_lost < ROUNDS);
            let again = self
                .store
                .known(outrun.chain(tally.unfinished.drain(..)).collect::<BTreeSet<_>>())?
                .into_iter();
            changed = again
                .map(|known| Disk::new(self.env.sources).find(known))
                .filter(Found::has_changed)
                .collect();
        }
        Ok(tally.report)
    }

    /// The id stays with the files that were read under it. Returns the sessions to look at again.
    fn part_namesakes(&self, Found { id, namesakes, .. }: Found) -> Result<Vec<String>> {
        let read = self.store.summary(&id)?.map(|it| PathBuf::from(it.path));
        let keeper = namesakes.iter().find(|(it, _)| Some(&it.place) == read.as_ref()).or(namesakes.first());
        let others = namesakes.iter().filter(|(_, beginning)| Some(beginning) != keeper.map(|it| &it.1));
        others.map(|(location, _)| self.store.give_next_id(location, &id)).chain([Ok(id.clone())]).collect()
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
            for _ in 0..READERS {
                let sender = sender.clone();
                scope.spawn(move || {
                    let send = |found| sender.send(self.look_at(found)).is_ok();
                    keeping_databases_open(|| std::iter::from_fn(next).all(send))
                });
            }
            drop(sender);
            // The next batch is gathered while this one is stored, so that neither side waits for the other.
            let (gathered, batches) = mpsc::sync_channel(0);
            scope.spawn(move || {
                std::iter::from_fn(|| next_batch(&readings))
                    .try_for_each(|batch| gathered.send(batch))
                    .is_ok()
            });
            let (stored, to_flush) = mpsc::sync_channel(1);
            scope.spawn(move || to_flush.iter().for_each(|()| self.store.flush_log()));
            on_progress(progress);
            for batch in batches {
                progress.done += count(batch.len());
                on_progress(progress);
                self.store_batch(batch, is_live, tally)?;
                // A flush that is already waiting covers this batch too.
                let _ = stored.try_send(());
            }
            Ok(())
        })
    }

    fn store_batch(&self, batch: Vec<Result<ReadOutcome>>, is_live: bool, tally: &mut Tally) -> Result<()> {
        let mut updates = Vec::new();
        for look in batch {
            match look? {
                ReadOutcome::Stored => {}
                ReadOutcome::Changing(id) => tally.outrun.push(id),
                ReadOutcome::Update { update, bytes_read, is_unfinished } => {
                    match update.news {
                        News::Removed => tally.report.removed += 1,
                        _ if is_unfinished => tally.unfinished.push(update.id.clone()),
                        _ => tally.report.read += u32::from(!update.stamp.starts_with(UNREADABLE_STAMP)),
                    }
                    tally.report.transcript_bytes += bytes_read;
                    updates.push(update);
                }
            }
        }
        if !updates.is_empty() {
            tally.outrun.extend(self.store.apply(updates, (self.env.clock)(), is_live)?);
        }
        self.announce()
    }
}

/// `None` once all the readers have ended.
fn next_batch(readings: &mpsc::Receiver<Result<ReadOutcome>>) -> Option<Vec<Result<ReadOutcome>>> {
    let (mut batch, mut bytes, mut next) = (Vec::new(), 0, Some(readings.recv().ok()?));
    let deadline = Instant::now() + BATCH_TIME;
    while let Some(reading) = next {
        if let Ok(ReadOutcome::Update { update: Update { news: News::Read(session), .. }, .. }) = &reading {
            bytes += session.bytes();
        }
        batch.push(reading);
        let time_left = deadline.checked_duration_since(Instant::now()).filter(|_| bytes < BATCH_BYTES);
        next = time_left.and_then(|left| readings.recv_timeout(left).ok());
    }
    Some(batch)
}
