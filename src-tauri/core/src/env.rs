use std::{collections::BTreeMap, ffi::OsString, ops::Deref, path::PathBuf, time::Duration};

use crate::{
    account::{Account, Platform},
    lineage::Ancestor,
    model::{Surface, Timestamp},
    process::Presence,
    programs::{Program, Running},
    sources::Sources,
};

/// How long to wait for others.
#[derive(Debug, Clone, Copy)]
pub struct Timeouts {
    /// For the lock on a tasks file: long enough for one that was abandoned to go stale, twice over.
    pub lock: Duration,
    /// For one answer from a model.
    pub model: Duration,
    /// The least time that a command waits for another machine to answer.
    pub machine: Duration,
    /// Before asking a model again. It doubles each time.
    pub retry: Duration,
    /// Between looks at the sessions that are active.
    pub poll: Duration,
    /// Between looks at everything.
    pub scan: Duration,
}

/// The machine as Yardlight sees it. Passed in, so that tests never touch a real home.
#[derive(Clone)]
pub struct Env {
    pub account: Account,
    pub clock: fn() -> Timestamp,
    /// Whether the process with an id, and perhaps a start, is the one that was seen at a time.
    pub presence: fn(Platform, u32, Option<&str>, Timestamp) -> Presence,
    /// The running copies of a program.
    pub running: fn(&Program) -> Option<Vec<Running>>,
    /// A process and its parents.
    pub lineage: fn(u32) -> Vec<Ancestor>,
    /// The named variables of a process.
    pub variables: fn(u32, &[&str]) -> BTreeMap<String, String>,
    /// Through which the person is using Yardlight.
    pub surface: Surface,
    /// The `yardlight` command, for hooks to run.
    pub program: Option<PathBuf>,
    pub timeouts: Timeouts,
    pub sources: Sources,
    system_locale: Option<String>,
}

impl Env {
    pub fn from_process() -> Self {
        let mut env = Self::new(Platform::CURRENT, std::env::vars_os());
        // A service manager may start us with no variables at all.
        if let (None, Some(home)) = (env.home(), std::env::home_dir()) {
            env.account.vars.insert("HOME".into(), home.into());
        }
        env.system_locale = sys_locale::get_locale();
        let beside = std::env::current_exe()
            .ok()
            .and_then(|own| Some(dunce::canonicalize(own).ok()?.parent()?.to_owned()));
        let mut programs = beside
            .into_iter()
            .chain(env.program_folders())
            .map(|dir| dir.join(format!("yardlight{}", std::env::consts::EXE_SUFFIX)));
        env.program = programs.find(|program| program.is_absolute() && program.is_file());
        env
    }

    /// Those on the `PATH`.
    pub(crate) fn program_folders(&self) -> Vec<PathBuf> {
        self.path("PATH").map(|path| std::env::split_paths(&path).collect()).unwrap_or_default()
    }

    pub fn new(
        platform: Platform,
        vars: impl IntoIterator<Item = (impl Into<OsString>, impl Into<OsString>)>,
    ) -> Self {
        let [lock, model, retry, poll, scan] = [25, 120, 1, 1, 30].map(Duration::from_secs);
        let mut env = Self {
            account: Account::new(platform, vars),
            clock: Timestamp::now,
            presence: crate::process::presence,
            running: crate::programs::running,
            lineage: crate::lineage::lineage,
            variables: crate::lineage::variables,
            surface: Surface::default(),
            program: None,
            sources: Sources::ALL,
            timeouts: Timeouts { lock, model, machine: Duration::ZERO, retry, poll, scan },
            system_locale: None,
        };
        let seconds = |name| Duration::try_from_secs_f64(env.text(name)?.parse().ok()?).ok();
        (env.timeouts.model, env.timeouts.machine) = (
            seconds("YARDLIGHT_MODEL_TIMEOUT").unwrap_or(model),
            seconds("YARDLIGHT_MACHINE_TIMEOUT").unwrap_or_default(),
        );
        env
    }

    /// The task list of the agent's session that this process runs in, if it names one.
    pub fn task_list_id(&self) -> Option<&str> {
        self.text(self.sources.task_hooks()?.task_variables()?.list)
    }

    /// Such as "de-DE". The variables are those that Taskmaster's own dates go by.
    pub(crate) fn locale(&self) -> Option<String> {
        let name = ["LC_ALL", "LC_MESSAGES", "LANG"]
            .iter()
            .find_map(|name| self.text(name))
            .or(self.system_locale.as_deref())?;
        name.split(['.', '@'])
            .next()
            .filter(|name| !["C", "POSIX"].contains(name))
            .map(|name| name.replace('_', "-"))
    }
}

impl Deref for Env {
    type Target = Account;

    fn deref(&self) -> &Account {
        &self.account
    }
}
