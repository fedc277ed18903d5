//! What a source is given to find out whether a session runs, and whether it waits.

use std::{
    collections::HashMap,
    fs::{File, TryLockError},
    path::{Path, PathBuf},
    sync::LazyLock,
};

use parking_lot::Mutex;

use crate::{
    Account, Platform,
    model::*,
    process::Presence,
    programs::{Program, Running, START_SLACK},
};

/// A command that needs no permission has started within this.
pub const COMMAND_GRACE: i64 = 2000;

pub struct ProcessLookup<'a> {
    pub account: &'a Account,
    pub now: Timestamp,
    pub presence: fn(Platform, u32, Option<&str>, Timestamp) -> Presence,
    pub running: fn(&Program) -> Option<Vec<Running>>,
}

pub struct Observed<'a> {
    pub agent: &'a Agent,
    pub place: &'a Path,
    pub project: Option<&'a str>,
    /// The session itself, and then its subagents.
    pub actors: Vec<&'a mut Actor>,
    pub problems: &'a mut Vec<Problem>,
}

impl Observed<'_> {
    pub fn lead(&self) -> Option<&Activity> {
        self.actors.first()?.activity.as_ref()
    }

    /// Nobody is in the middle of a turn, so that no process would change its state.
    pub fn is_over(&self) -> bool {
        self.actors.iter().filter_map(|actor| actor.merged()).all(|activity| activity.sign.is_over())
    }

    /// Its process runs, and says nothing more.
    pub fn alive(&self) -> Process {
        self.reporting(None)
    }

    pub fn reporting(&self, status: Option<ProcessStatus>) -> Process {
        let report = |lead: &Activity| Process::Alive(Report { status, at: lead.at, started_at: None });
        self.lead().map_or(Process::Unknown, report)
    }

    /// Whether a process is old enough to have been given the latest prompt.
    pub fn may_run_in(&self, process: &Running) -> bool {
        let start = self.lead().map(|lead| lead.turn_start.unwrap_or(lead.at));
        start.is_some_and(|start| process.had_started_by(start))
    }

    /// Whether a process works in the session's folder. `None` if it may, since it works above or below that, or cannot be asked.
    pub fn shares_folder_with(&self, process: &Running) -> Option<bool> {
        process.works_in(self.project?.as_ref())
    }
}

/// Whether a process has started a call's command.
pub fn runs(process: &Running, call: &PendingCall) -> bool {
    const SHELLS: [&str; 8] = ["bash", "sh", "zsh", "dash", "fish", "pwsh", "powershell", "cmd"];
    let command = call.command().unwrap_or_default();
    let opening: String = command.trim().lines().next().unwrap_or_default().chars().take(60).collect();
    process.descendants.iter().any(|child| {
        let line = child.args.join(" ");
        // A shell hands over to its last command, and may be given a script encoded or on its input.
        let is_it = line.contains(&opening)
            || (!line.is_empty() && command.contains(&line))
            || SHELLS.contains(&child.name.trim_end_matches(".exe"));
        is_it && child.started_millis >= call.at.millis() - START_SLACK
    })
}

/// Whether some process holds a lock on a file. `None` if there is no such file, or it cannot be told.
///
/// To try a lock is to hold it for a moment, in which the agent could not take it. So one that was
/// free is not tried again until `last_sign`, the session's last sign of life, has changed.
pub fn is_locked(file: &Path, last_sign: Timestamp) -> Option<bool> {
    static FREE: LazyLock<Mutex<HashMap<PathBuf, Timestamp>>> = LazyLock::new(Mutex::default);
    if FREE.lock().get(file) == Some(&last_sign) {
        return Some(false);
    }
    // Opening a pipe would wait for ever.
    match File::open(file.is_file().then_some(file)?).ok()?.try_lock_shared() {
        Ok(()) => {
            FREE.lock().insert(file.to_owned(), last_sign);
            Some(false)
        }
        Err(TryLockError::WouldBlock) => Some(true),
        Err(TryLockError::Error(_)) => None,
    }
}
