//! Decides when another machine is asked, by whom, and for how long.
//!
//! A process that watches keeps a link open to each. A single command asks each once. A lock says that one process is
//! at it, and the others then read what that one stores.

mod copying;

use std::{
    fs::{self, File},
    sync::Arc,
    thread,
    time::{Duration, Instant},
};

use self::copying::Copying;
use super::{
    Index,
    watch::{catch_panic, spawn},
};
use crate::{
    Env, Error, ErrorCode, Result, files,
    hash::hash_of,
    machines::{Link, is_silence},
    model::{Progress, Surface},
    store::StoredMachine,
};

/// A link with no news answers after this, which shows that its states still hold.
const HEARTBEAT: Duration = Duration::from_secs(25);
/// For a greeting and for an answer, where nobody waits on it.
const LONG_TIMEOUT: Duration = Duration::from_secs(40);
/// While the far side reads its files for the first time, what it has is fetched this often.
const SHORT_WAIT: Duration = Duration::from_secs(1);
/// So that a far side which always has news cannot keep a core busy here.
const SHORTEST_ROUND: Duration = Duration::from_millis(20);

/// How much a command wants to hear from the other machines.
#[derive(Clone, Copy, PartialEq)]
pub enum SyncPriority {
    /// It has something else to show. It skips a machine in its pause, and gives the others a moment.
    Background,
    /// The person asked for everything to be read.
    Everything,
    /// The person has just named this machine.
    ThisMachine,
}

impl SyncPriority {
    /// For a greeting. A machine that was slow before is given longer.
    fn timeout(self, machine: &StoredMachine, env: &Env) -> Duration {
        let base = match self {
            Self::Background => 1,
            Self::Everything => 5,
            Self::ThisMachine => 10,
        };
        (Duration::from_secs(base) + 2 * machine.greeting).max(env.timeouts.machine).min(LONG_TIMEOUT)
    }
}

impl Index {
    /// None for the far end of a link, which speaks only for its own machine.
    pub fn machines(&self) -> Result<Vec<StoredMachine>> {
        match self.env.surface {
            Surface::Link => Ok(Vec::new()),
            _ => self.store.machines((self.env.clock)()),
        }
    }

    /// A failure is noted, so that the screens show it and the next try waits.
    pub fn link_to(&self, machine: &StoredMachine, priority: SyncPriority) -> Result<Arc<Link>> {
        self.open_link(machine, priority.timeout(machine, &self.env))
            .inspect_err(|error| self.note_failure(machine, error))
    }

    fn open_link(&self, StoredMachine { shown, .. }: &StoredMachine, timeout: Duration) -> Result<Arc<Link>> {
        self.links.to(&shown.name, &shown.command, &self.env.account, timeout)
    }

    pub fn note_failure(&self, machine: &StoredMachine, error: &Error) {
        if error.code == ErrorCode::Cancelled {
            return;
        }
        match self.store.note_away(&machine.shown.name, &error.message, (self.env.clock)()) {
            // Its plans and its older sessions show otherwise now, too.
            Ok(true) => self.announce_everything(),
            Ok(false) => self.announce_status(),
            Err(error) => tracing::warn!("{error}"),
        }
    }

    /// `None` if another process or thread holds it.
    fn lock(&self, machine: &str) -> Result<Option<File>> {
        let folder = self.env.data_dir()?.join("links");
        // Some systems take two names that differ by case for one.
        let path = folder.join(format!("{:x}.lock", hash_of(&machine)));
        let open = || fs::OpenOptions::new().create(true).append(true).read(true).open(&path);
        let file = files::create_private_dir(&folder)
            .and_then(|()| open())
            .map_err(|cause| Error::io("create", &path, &cause))?;
        // On a mount that has no locks, each process keeps a link of its own.
        Ok((!matches!(file.try_lock(), Err(fs::TryLockError::WouldBlock))).then_some(file))
    }

    /// Starts following each machine that is due and that nobody follows, and closes the links that are no longer wanted.
    pub fn follow_machines(self: &Arc<Self>) -> Result<()> {
        let (machines, now) = (self.machines()?, (self.env.clock)());
        self.links.close_unless(|name, link| {
            machines.iter().any(|it| it.shown.name == name && it.shown.command == link.command)
        });
        for machine in machines.into_iter().filter(|it| it.is_due(now)) {
            if self.state.lock().followed.contains(&machine.shown.name) {
                continue;
            }
            let (Some(lock), index) = (self.lock(&machine.shown.name)?, self.clone()) else { continue };
            self.state.lock().followed.insert(machine.shown.name.clone());
            spawn("machine", move || {
                if let Err(error) = catch_panic(|| index.follow(&machine)) {
                    index.note_failure(&machine, &error);
                }
                drop(lock);
                index.state.lock().followed.remove(&machine.shown.name);
            })?;
        }
        Ok(())
    }

    /// Goes on until the link fails or is no longer wanted.
    fn follow(&self, machine: &StoredMachine) -> Result<()> {
        let link = self.open_link(machine, LONG_TIMEOUT)?;
        // What both machines read is this one's, so its own files go first.
        self.catch_up()?;
        let mut copying = Copying {
            index: self,
            machine: &machine.shown.name,
            link: &link,
            timeout: LONG_TIMEOUT,
            stored: None,
            left_to_holders: Vec::new(),
        };
        let mut had_news = true;
        loop {
            let (began, before) = (Instant::now(), copying.stored);
            // Soon after news, one more round sees whether this machine has read the same file meanwhile.
            // A change that was left to another machine is looked at again as soon.
            copying.round(
                if had_news || !copying.left_to_holders.is_empty() { SHORT_WAIT } else { HEARTBEAT },
                &|_| {},
            )?;
            if before.is_none() && copying.stored.is_some() {
                self.announce_everything();
            }
            // Another thread's link may have taken the place of this one among those that get closed.
            if !self
                .machines()?
                .iter()
                .any(|it| (&it.shown.name, &it.shown.command) == (&machine.shown.name, &link.command))
            {
                return Ok(());
            }
            had_news = copying.stored.is_none() || copying.stored != before;
            thread::sleep(SHORTEST_ROUND.saturating_sub(began.elapsed()));
        }
    }

    /// Asks the machines side by side, or only the one that is named. One that fails is noted, and is no error.
    pub fn hear_from_machines(
        &self,
        only: Option<&str>,
        priority: SyncPriority,
        on_progress: &(dyn Fn(Progress) + Sync),
    ) -> Result<()> {
        let now = (self.env.clock)();
        let mut machines = self.machines()?;
        machines.retain(|it| {
            only.is_none_or(|name| it.shown.name == name)
                && (priority != SyncPriority::Background || it.is_due(now))
        });
        thread::scope(|scope| {
            for machine in &machines {
                scope.spawn(move || {
                    catch_panic(|| self.hear_from(machine, priority, on_progress))
                        .inspect_err(|error| self.note_failure(machine, error))
                });
            }
        });
        Ok(())
    }

    fn hear_from(
        &self,
        machine: &StoredMachine,
        priority: SyncPriority,
        on_progress: &(dyn Fn(Progress) + Sync),
    ) -> Result<()> {
        let lock = self.lock(&machine.shown.name)?;
        // Two that copy at once only do the same work twice.
        if lock.is_none() && priority == SyncPriority::Background {
            return Ok(());
        }
        let link = self.open_link(machine, priority.timeout(machine, &self.env)).map_err(|mut error| {
            if priority == SyncPriority::Background && is_silence(&error) {
                error.message +=
                    " If it is only slow, `yardlight sync` waits longer, and so do later commands.";
            }
            error
        });
        let (began, link) = (Instant::now(), link?);
        let timeout = if priority == SyncPriority::Background {
            4 * priority.timeout(machine, &self.env)
        } else {
            LONG_TIMEOUT
        };
        let mut copying = Copying {
            index: self,
            machine: &machine.shown.name,
            link: &link,
            timeout,
            stored: None,
            left_to_holders: Vec::new(),
        };
        // What a far side is still reading after this is left for the next command.
        let longest = if priority == SyncPriority::Background { 3 * SHORT_WAIT } else { 15 * LONG_TIMEOUT };
        while !copying.round(SHORT_WAIT, on_progress)? && began.elapsed() < longest {
            thread::sleep(SHORTEST_ROUND);
        }
        Ok(())
    }
}
