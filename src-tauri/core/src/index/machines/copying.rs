//! Copies what is new on another machine: asks what has changed, orders it, and stores it.

use std::{
    collections::{HashMap, HashSet, VecDeque},
    mem,
    sync::mpsc,
    thread,
    time::Duration,
};

use super::Index;
use crate::{
    Result,
    machines::{Ancestry, Link, protocol::*},
    model::*,
    store::{Before, StoredMachine, Unpacked},
};

/// The most that are ordered at once. The far side sends as many as fit its answer.
const ORDERS: usize = 64;
/// Of all that one machine lists at a time.
const MAX_ENTRIES: usize = 1_000_000;
const MAX_ID_BYTES: usize = 4096;
const MAX_STANDINGS: usize = 5000;
/// A session that has not ended after so many parcels of some megabytes each never will.
const MAX_PARCELS: u32 = 2000;

type Batch = Vec<(Entry, Unpacked)>;

/// Follows one machine over one link.
pub(super) struct Copying<'a> {
    pub index: &'a Index,
    pub machine: &'a str,
    pub link: &'a Link,
    /// For any one answer, beyond the wait that was asked for.
    pub timeout: Duration,
    /// The far side's revision and states as they have been stored. `None` until it has been compared whole.
    pub stored: Option<(i64, u64)>,
    /// Changes to shared files that another machine was expected to bring. The far side will not list them again over this link.
    pub left_to_holders: Vec<Entry>,
}

impl Copying<'_> {
    /// Waits up to `wait` for news, and stores it. Returns false if the far side is still reading its own files.
    pub fn round(&mut self, wait: Duration, on_progress: &(dyn Fn(Progress) + Sync)) -> Result<bool> {
        let (store, machine) = (&self.index.store, self.machine);
        let had = self.stored.map_or_else(|| store.copies(machine), |_| Ok(Vec::new()))?;
        let since = self.stored.map_or_else(
            || Since::Copies(Digest::of(&had)),
            |(revision, hash)| Since::Answer(revision, hash),
        );
        let request = NewsRequest { since, wait_millis: wait.as_millis() as u64 };
        let News { clock, revision, mut entries, digest, states, states_hash } =
            self.link.ask("news", &request, wait + self.timeout)?;
        let heard_at = (self.index.env.clock)();
        if entries.len() > MAX_ENTRIES
            || entries.iter().any(|it| it.id.len() > MAX_ID_BYTES)
            || states.as_ref().is_some_and(|it| it.standings.len() > MAX_STANDINGS)
        {
            return Err(self.link.refuse("it lists more than any machine has"));
        }

        let mut had: HashMap<_, _> = had.into_iter().map(|it| ((it.kind, it.id.clone()), it)).collect();
        entries
            .retain(|it| had.remove(&(it.kind, it.id.clone())).is_none_or(|old| old.version != it.version));
        if let (Since::Copies(ours), Some(theirs), Some(_)) = (&request.since, &digest, &states) {
            let gone: Vec<_> = had.into_values().filter(|it| ours.differs_at(theirs, &it.id)).collect();
            (!gone.is_empty()).then(|| store.mark_removed(machine, &gone)).transpose()?;
        }
        let mut left = mem::take(&mut self.left_to_holders);
        if !left.is_empty() {
            let listed: HashSet<_> = entries.iter().map(|it| (it.kind, &it.id)).collect();
            left.retain(|it| !listed.contains(&(it.kind, &it.id)));
            entries.extend(left);
        }
        let note_heard = |states| {
            let now = (self.index.env.clock)();
            store.note_heard(
                machine,
                states,
                self.link.greeting(),
                clock.later(now.millis() - heard_at.millis()),
                now,
            )
        };
        let new_states = states.as_ref().filter(|_| self.stored.is_none_or(|(_, hash)| hash != states_hash));
        // Who needs the person is shown before a long copy, and again after it, when its time is up to date.
        let (has_entries, is_long) = (!entries.is_empty(), entries.len() > ORDERS);
        if is_long && new_states.is_some() {
            note_heard(new_states)?;
        }
        let (entries, left) = self.without_twins(entries)?;
        self.copy(entries, on_progress)?;
        if states.is_some() {
            note_heard(new_states)?;
        }
        self.left_to_holders = left;
        self.stored = states.is_some().then_some((revision, states_hash));
        self.index.announce()?;
        if has_entries {
            self.index.trace_repositories()?;
        }
        // This machine may have come upon a shared file only after it was copied.
        let copied = store.possible_twins(machine)?;
        if (copied.len() > self.without_twins(copied)?.0.len()) | (has_entries && store.supersede(machine)?) {
            self.index.announce_everything();
        }
        Ok(self.stored.is_some())
    }

    /// Takes out, and notes, those whose files this machine or another one reads too. Returns those to copy, and those
    /// that are left to their holders.
    fn without_twins(&self, entries: Vec<Entry>) -> Result<(Vec<Entry>, Vec<Entry>)> {
        let store = &self.index.store;
        let (mut others, mut twins, mut left) = (Vec::new(), Vec::new(), Vec::new());
        for entry in entries {
            let own = store.own_file(entry.kind, &entry.id)?.map(|file| (entry.id.clone(), file));
            let mut holders = own.into_iter().chain(store.namesakes(self.machine, &entry)?);
            let found = holders
                .find(|(_, file)| entry.file.is_some_and(|theirs| file.covers(&theirs)))
                .map(|(id, _)| id);
            // A file that both read has gone for both.
            let is_gone = entry.file.is_none_or(|file| file.is_gone());
            match found.map_or_else(
                || if is_gone { store.twin_of(self.machine, &entry) } else { Ok(None) },
                |id| Ok(Some(id)),
            )? {
                Some(id) => twins.push((entry, id)),
                None if self.is_left_to_its_holder(&entry)? => left.push(entry),
                None => others.push(entry),
            }
        }
        (!twins.is_empty()).then(|| store.note_twins(self.machine, &twins)).transpose()?;
        Ok((others, left))
    }

    /// Whether a shared file has grown, and the machine that supplies it is in reach and has only not said so yet. To take it over
    /// would change the session's id. Nothing is noted of the entry, so the next round or link offers it again.
    fn is_left_to_its_holder(&self, entry: &Entry) -> Result<bool> {
        let store = &self.index.store;
        let Some((holder, file)) = store.twin_of(self.machine, entry)?.zip(entry.file) else {
            return Ok(false);
        };
        let has_grown =
            store.namesakes(self.machine, entry)?.iter().any(|(id, held)| *id == holder && file.covers(held));
        let is_holder_in_reach = |it: &StoredMachine| {
            Some(&it.shown.name) == machine_of(&holder).as_ref() && it.shown.cause.is_none()
        };
        Ok(has_grown && self.index.machines()?.iter().any(is_holder_in_reach))
    }

    /// One thread fetches and unpacks the next batch while this one stores the last.
    fn copy(&self, entries: Vec<Entry>, on_progress: &(dyn Fn(Progress) + Sync)) -> Result<()> {
        if entries.is_empty() {
            return Ok(());
        }
        let (index, mut progress) = (self.index, Progress { done: 0, total: count(entries.len()) });
        thread::scope(|scope| {
            let (sender, batches) = mpsc::sync_channel(1);
            scope.spawn(move || {
                let mut waiting = entries
                    .into_iter()
                    .map(|entry| Wanted { entry, order: None, parcels: 0 })
                    .collect::<VecDeque<_>>();
                while !waiting.is_empty() {
                    let batch = self.fetch(&mut waiting);
                    let has_failed = batch.is_err();
                    if sender.send(batch).is_err() || has_failed {
                        break;
                    }
                }
            });
            batches.into_iter().try_for_each(|batch: Result<Batch>| {
                let batch = batch?;
                progress.done += count(batch.iter().filter(|(_, it)| !it.is_unfinished()).count());
                index.store.save_copies(self.machine, batch, (index.env.clock)(), self.stored.is_some())?;
                on_progress(progress);
                index.announce()
            })
        })
    }

    /// Takes the first few from the queue. A session that has more to come is put back at its front.
    fn fetch(&self, waiting: &mut VecDeque<Wanted>) -> Result<Batch> {
        let (store, machine, mut batch) = (&self.index.store, self.machine, Batch::new());
        let mut asked = Vec::new();
        for Wanted { entry, order, parcels } in waiting.drain(..ORDERS.min(waiting.len())) {
            let first_order = || {
                store
                    .forget_as_before(machine, &entry, (self.index.env.clock)())
                    .and_then(|()| store.order_for(machine, &entry))
            };
            match order.map_or_else(first_order, |order| Ok(Some(order)))? {
                Some(order) => asked.push((entry, order, parcels)),
                None => batch.push((entry, Unpacked::Nothing)),
            }
        }
        let orders: Vec<_> = asked.iter().map(|(_, order, _)| order).collect();
        let parcels: Vec<Parcel> = self.link.ask("parcels", &orders, self.timeout)?;
        if parcels.len() > asked.len() || (parcels.is_empty() && !asked.is_empty()) {
            return Err(self.link.refuse("it is not what was ordered"));
        }
        let mut later: Vec<_> = asked
            .split_off(parcels.len())
            .into_iter()
            .map(|(entry, order, parcels)| Wanted { entry, order: Some(order), parcels })
            .collect();
        for ((entry, order, so_far), parcel) in asked.into_iter().zip(parcels) {
            if let Parcel::Session(session) = &parcel
                && session.is_unfinished
            {
                if so_far == MAX_PARCELS {
                    return Err(self.link.refuse("a session never ends"));
                }
                let order = Some(Order { bookmark: Some(session.bookmark.clone()), ..order });
                later.insert(0, Wanted { entry: entry.clone(), order, parcels: so_far + 1 });
            }
            let unpacked = self.unpack(&entry, parcel)?;
            batch.push((entry, unpacked));
        }
        later.into_iter().rev().for_each(|wanted| waiting.push_front(wanted));
        Ok(batch)
    }

    fn unpack(&self, entry: &Entry, parcel: Parcel) -> Result<Unpacked> {
        let (store, machine, masker) = (&self.index.store, self.machine, self.index.store.masker()?);
        let unpacked = match (entry.kind, parcel) {
            (Kind::Session, Parcel::Session(session)) => {
                let id = on_machine(machine, &entry.id);
                let splice = session
                    .cut
                    .as_ref()
                    .map(|cut| store.splice(&id, cut, self.index.env.sources))
                    .transpose()?
                    .flatten();
                let from = session
                    .blocks
                    .first()
                    .map(|(far, _)| splice.as_ref().map_or(*far, |it| it.position(*far)));
                let hashes = from.map(|from| store.block_hashes(&id, from)).transpose()?.unwrap_or_default();
                let rows = store.stored_rows(&id);
                let before = Before { hashes, splice, rows: &rows };
                let label = |agent: &Agent| self.index.env.sources.label(agent).into();
                let unpacked = Unpacked::session(machine, &entry.id, *session, before, label, masker);
                rows.into_result().map(|()| unpacked)?
            }
            (Kind::List, Parcel::List(list)) => Ok(Unpacked::list(machine, *list, masker)),
            (Kind::Plan, Parcel::Plan(plan)) => Unpacked::plan(machine, &entry.id, *plan, masker),
            (_, Parcel::Gone) => Ok(Unpacked::Nothing),
            _ => Err("it is not what was ordered".into()),
        };
        unpacked.map_err(|why| self.link.refuse(&why))
    }
}

struct Wanted {
    entry: Entry,
    /// Made when it is first asked for.
    order: Option<Order>,
    /// How many of it have come.
    parcels: u32,
}

impl Index {
    /// Asks git where this machine's repositories come from, once another machine has one that may be a clone.
    pub fn trace_repositories(&self) -> Result<()> {
        let mut unknown = self.store.repositories_to_trace()?;
        unknown.retain(|repository| !self.store.ancestry(repository).is_ok_and(|known| known.is_some()));
        unknown.iter().try_for_each(|repository| {
            self.store.save_ancestry(&Ancestry::of(repository, &self.env.account))
        })?;
        self.announce()
    }
}
