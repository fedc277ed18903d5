//! Adds, lists and removes other machines, and passes operations on to them.

use std::time::Duration;

use serde::de::DeserializeOwned;

use super::{NoteTarget, TaskAddress, Yardlight, far_calls::Call, ids::is_unknown_session};
use crate::{
    Error, ErrorCode, Result,
    index::SyncPriority,
    machines::{FromFar, usual_command},
    model::*,
    store::StoredMachine,
};

const MAX_MACHINES: usize = 200;
const MAX_COMMAND_BYTES: usize = 8192;
/// Longer than the far side waits for a plan's lock, or for git.
const CALL_TIMEOUT: Duration = Duration::from_secs(60);
/// For what a copy can answer too.
const READ_TIMEOUT: Duration = Duration::from_secs(8);

/// A task on another machine, with its folder as that machine names it.
impl NoteTarget {
    pub(super) fn far(&self) -> Option<(&str, Self)> {
        split_machine(&self.project)
            .map(|(machine, project)| (machine, Self { project: project.into(), ..self.clone() }))
    }
}

impl TaskAddress {
    pub(super) fn far(&self) -> Option<(&str, Self)> {
        split_machine(&self.project_root)
            .map(|(machine, root)| (machine, Self { project_root: root.into(), ..self.clone() }))
    }
}

impl Yardlight {
    pub fn machines(&self) -> Result<Machines> {
        let index = self.index()?;
        let machines: Vec<_> = index.machines()?.into_iter().map(|it| it.shown).collect();
        let mut kept = index.store.machine_names()?;
        kept.retain(|name| machines.iter().all(|it| it.name != *name));
        Ok(Machines { machines, kept })
    }

    /// `command` starts `yardlight` over there. With no words, it is `ssh NAME yardlight`. A machine that is known takes the new command.
    pub fn add_machine(&self, name: String, command: Vec<String>) -> Result<Machine> {
        let (index, name) = (self.index()?, name.trim());
        let invalid = |message: String| Err(Error::new(ErrorCode::InvalidArgument, message));
        if self.is_demo() {
            return invalid("The demo starts no program. Leave it to add a machine.".into());
        }
        if !is_machine_name(name) || name == THIS_MACHINE {
            return invalid(format!(
                "{name:?} cannot be a machine's name. Use up to 64 letters, digits and the signs . _ - @, with a letter or a digit first. \
                 {THIS_MACHINE:?} stands for this machine."
            ));
        }
        if command.first().is_some_and(|program| program.trim().is_empty())
            || command.concat().len() > MAX_COMMAND_BYTES
        {
            return invalid(format!(
                "The command must begin with a program, and can have at most {MAX_COMMAND_BYTES} bytes."
            ));
        }
        let masker = crate::mask::Masker { is_on: true };
        if command.iter().any(|word| masker.text(word) != *word) {
            return invalid("The command holds a credential, and Yardlight stores none. Put it in a script, and name that.".into());
        }
        if index.machines()?.iter().filter(|it| it.shown.name != name).count() >= MAX_MACHINES {
            return invalid(format!("At most {MAX_MACHINES} machines can be linked."));
        }
        index.store.add_machine(name, &if command.is_empty() { usual_command(name) } else { command })?;
        self.follow_machines()?;
        Ok(self.machine(name)?.shown)
    }

    /// As [`Self::add_machine`], with a command as it would be typed in a shell. No shell is run.
    pub fn add_machine_as_typed(&self, name: String, command: String) -> Result<Machine> {
        // On Windows a backslash is part of a path.
        let line = if self.env.platform == crate::Platform::Windows {
            command.replace('\\', r"\\")
        } else {
            command
        };
        let words = shlex::split(&line).ok_or_else(|| {
            Error::new(ErrorCode::InvalidArgument, "The command has a quote that is not closed.")
        })?;
        self.add_machine(name, words)
    }

    /// Its history stays unless it is to be forgotten. A history that was kept can be forgotten later in the same way.
    pub fn remove_machine(&self, name: String, forget_history: bool) -> Result<()> {
        let index = self.index()?;
        if !index.store.machine_names()?.contains(&name) {
            return Err(unknown(&name));
        }
        index.store.remove_machine(&name, !forget_history, self.time())?;
        // The others may have left a shared folder to this one, and are compared again.
        index.links.close_unless(|_, _| false);
        index.announce_everything();
        self.follow_machines()?;
        index.store.scrub()
    }

    /// Tries those that are out of reach now, without waiting for the outcome.
    pub fn retry_machines(&self) -> Result<()> {
        self.index()?.store.end_pauses()?;
        self.follow_machines()
    }

    fn follow_machines(&self) -> Result<()> {
        let index = self.index()?;
        if self.watch { index.follow_machines() } else { Ok(()) }.and_then(|()| index.announce())
    }

    /// Asks every machine or one, whatever its pause, and returns when all that it has is copied. One that fails says so in [`Self::machines`].
    pub fn sync_machines(&self, only: Option<&str>, on_progress: &(dyn Fn(Progress) + Sync)) -> Result<()> {
        self.index()?.hear_from_machines(
            only,
            if only.is_some() { SyncPriority::ThisMachine } else { SyncPriority::Everything },
            on_progress,
        )
    }

    /// For a process that does not watch, and so must ask when it needs to know.
    pub(super) fn hear_in_passing(&self, only: Option<&str>) -> Result<()> {
        if self.watch {
            Ok(())
        } else {
            self.index()?.hear_from_machines(only, SyncPriority::Background, &|_| {})
        }
    }

    /// Checks a filter, so that a slip in its name does not pass for an empty answer.
    pub(super) fn require_machine(&self, wanted: Option<&str>) -> Result<()> {
        match wanted {
            Some(name)
                if name != THIS_MACHINE
                    && !self.index()?.store.machine_names()?.iter().any(|it| it == name) =>
            {
                Err(unknown(name))
            }
            _ => Ok(()),
        }
    }

    pub(super) fn machine(&self, name: &str) -> Result<StoredMachine> {
        let found = self.index()?.machines()?.into_iter().find(|it| it.shown.name == name);
        found.ok_or_else(|| match self.require_machine(Some(name)) {
            Ok(()) => Error::new(
                ErrorCode::Unreachable,
                format!("{name} has been removed. `yardlight machines add {name}` links it again."),
            ),
            Err(error) => error,
        })
    }

    /// Runs an operation on another machine. Its answer has that machine's own names.
    pub(super) fn ask<T: DeserializeOwned>(&self, name: &str, call: Call) -> Result<T> {
        let (index, machine) = (self.index()?, self.machine(name)?);
        let away = |error: Error| match error.code {
            ErrorCode::Unreachable => Error::new(error.code, format!("{name} is out of reach. {error}")),
            _ => error,
        };
        let timeout = match call {
            Call::Plan { .. }
            | Call::Notes { .. }
            | Call::LinkedTasks { .. }
            | Call::Fix { .. }
            | Call::Brief { .. }
            | Call::Diff { query: DiffQuery { branch: None | Some(false), .. }, .. } => READ_TIMEOUT,
            // The far side may ask several models, each several times.
            Call::DraftNote { .. } | Call::UpdateSubtask { .. } => 10 * self.env.timeouts.model,
            _ => CALL_TIMEOUT,
        };
        // Where links are kept up, or a copy will do, a machine that is known to be away is not waited for.
        let is_hurried = self.watch || timeout == READ_TIMEOUT;
        if let Some(cause) =
            machine.shown.cause.clone().filter(|_| self.watch || (is_hurried && !machine.is_due(self.time())))
        {
            return Err(away(Error::new(ErrorCode::Unreachable, cause)));
        }
        let link = index
            .link_to(&machine, if is_hurried { SyncPriority::Background } else { SyncPriority::ThisMachine })
            .map_err(away)?;
        link.ask("call", &call, timeout).map_err(|mut error| {
            if error.code == ErrorCode::Unreachable {
                index.note_failure(&machine, &error);
                error.message += if timeout == READ_TIMEOUT {
                    ""
                } else {
                    " It may have been done over there all the same, so look before you try again."
                };
            }
            away(error)
        })
    }

    /// As [`Self::ask`], with this machine's names in the answer.
    pub(super) fn call<T: DeserializeOwned + FromFar>(&self, machine: &str, call: Call) -> Result<T> {
        self.ask(machine, call).map(|answer: T| answer.named_for(machine))
    }

    /// For the id of a session or a plan. `None` if it is this machine's, or its machine is away, so that the copy must do.
    pub(super) fn ask_if_reachable<T: DeserializeOwned>(
        &self,
        id: &str,
        call: impl FnOnce(String) -> Call,
    ) -> Result<Option<T>> {
        let Some((machine, own)) = split_machine(id) else { return Ok(None) };
        match self.ask(machine, call(own.into())) {
            Err(error) if matches!(error.code, ErrorCode::Unreachable | ErrorCode::Cancelled) => Ok(None),
            // The far side may have forgotten what is still here.
            Err(error) if is_unknown_session(&error) => Ok(None),
            answer => answer.map(Some),
        }
    }

    /// As [`Self::ask_if_reachable`], with this machine's names in the answer.
    pub(super) fn call_if_reachable<T: DeserializeOwned + FromFar>(
        &self,
        id: &str,
        call: impl FnOnce(String) -> Call,
    ) -> Result<Option<T>> {
        Ok(self
            .ask_if_reachable::<T>(id, call)?
            .zip(machine_of(id))
            .map(|(answer, machine)| answer.named_for(&machine)))
    }
}

fn unknown(name: &str) -> Error {
    Error::new(
        ErrorCode::NotFound,
        format!("No machine is called {name:?}. `yardlight machines list` shows them."),
    )
}
