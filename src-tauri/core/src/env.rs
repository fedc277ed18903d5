use std::{collections::HashMap, ffi::OsString, path::PathBuf, time::Duration};

use crate::{Error, ErrorCode, Result, model::Timestamp};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Platform {
    Linux,
    MacOs,
    Windows,
}

impl Platform {
    pub const CURRENT: Self = if cfg!(windows) {
        Self::Windows
    } else if cfg!(target_os = "macos") {
        Self::MacOs
    } else {
        Self::Linux
    };
}

/// How long to wait for others.
#[derive(Debug, Clone, Copy)]
pub struct Timeouts {
    /// For the lock on a tasks file: long enough for one that was abandoned to go stale, twice over.
    pub lock: Duration,
    /// For one answer from a model.
    pub model: Duration,
    /// Before asking a model again. It doubles each time.
    pub retry: Duration,
    /// Between looks at the sessions that are active.
    pub poll: Duration,
    /// Between looks at everything.
    pub scan: Duration,
}

/// The machine as Yardlight sees it. Passed in, so that tests never touch a real home.
// It has no `Debug`, since its variables hold the person's keys.
#[derive(Clone)]
pub struct Env {
    pub platform: Platform,
    pub clock: fn() -> Timestamp,
    /// Whether the process with an id, and perhaps a start, is the one that was seen at a time.
    pub is_running: fn(Platform, u32, Option<&str>, Timestamp) -> bool,
    /// The `yardlight` command, for hooks to run.
    pub program: Option<PathBuf>,
    pub timeouts: Timeouts,
    system_locale: Option<String>,
    vars: HashMap<OsString, OsString>,
}

impl Env {
    pub fn from_process() -> Self {
        let mut env = Self::new(Platform::CURRENT, std::env::vars_os());
        // A service manager may start us with no variables at all.
        if let (None, Some(home)) = (env.home(), std::env::home_dir()) {
            env.vars.insert("HOME".into(), home.into());
        }
        env.system_locale = sys_locale::get_locale();
        let beside = std::env::current_exe()
            .ok()
            .and_then(|own| Some(dunce::canonicalize(own).ok()?.parent()?.to_owned()));
        let on_path =
            env.path("PATH").map(|path| std::env::split_paths(&path).collect::<Vec<_>>()).unwrap_or_default();
        let mut programs = beside
            .into_iter()
            .chain(on_path)
            .map(|dir| dir.join(format!("yardlight{}", std::env::consts::EXE_SUFFIX)));
        env.program = programs.find(|program| program.is_absolute() && program.is_file());
        env
    }

    pub fn new(
        platform: Platform,
        vars: impl IntoIterator<Item = (impl Into<OsString>, impl Into<OsString>)>,
    ) -> Self {
        // Windows ignores the case of a name, and usually spells one of them "Path".
        let spelled =
            |name: OsString| if platform == Platform::Windows { name.to_ascii_uppercase() } else { name };
        let vars = vars.into_iter().map(|(name, value)| (spelled(name.into()), value.into())).collect();
        let [lock, model, retry, poll, scan] = [25, 120, 1, 1, 30].map(Duration::from_secs);
        let mut env = Self {
            platform,
            clock: Timestamp::now,
            is_running: crate::process::is_running,
            program: None,
            timeouts: Timeouts { lock, model, retry, poll, scan },
            system_locale: None,
            vars,
        };
        let seconds = env
            .text("YARDLIGHT_MODEL_TIMEOUT")
            .and_then(|seconds| Duration::try_from_secs_f64(seconds.parse().ok()?).ok());
        env.timeouts.model = seconds.unwrap_or(model);
        env
    }

    /// A variable that holds a path. An empty one counts as unset.
    pub(crate) fn path(&self, name: &str) -> Option<PathBuf> {
        self.vars.get(&OsString::from(name)).filter(|value| !value.is_empty()).map(PathBuf::from)
    }

    pub fn text(&self, name: &str) -> Option<&str> {
        self.vars.get(&OsString::from(name))?.to_str().map(str::trim).filter(|value| !value.is_empty())
    }

    pub(crate) fn vars(&self) -> &HashMap<OsString, OsString> {
        &self.vars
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

    pub(crate) fn home(&self) -> Option<PathBuf> {
        self.path("HOME").or_else(|| self.path("USERPROFILE")).or_else(|| {
            let mut home = self.path("HOMEDRIVE")?.into_os_string();
            home.push(self.path("HOMEPATH")?);
            Some(home.into())
        })
    }

    fn path_or_in_home(&self, name: &str, fallback: &str) -> Option<PathBuf> {
        self.path(name).or_else(|| Some(self.home()?.join(fallback)))
    }

    /// Where desktop programs, the editors among them, keep their settings.
    pub(crate) fn config_dir(&self) -> Option<PathBuf> {
        match self.platform {
            Platform::Linux => self.path_or_in_home("XDG_CONFIG_HOME", ".config"),
            Platform::MacOs => Some(self.home()?.join("Library/Application Support")),
            Platform::Windows => self.path_or_in_home("APPDATA", "AppData/Roaming"),
        }
    }

    /// Where Yardlight keeps its own data.
    pub fn data_dir(&self) -> Result<PathBuf> {
        let platform_dir = match self.platform {
            Platform::Linux => self.path_or_in_home("XDG_DATA_HOME", ".local/share"),
            Platform::MacOs => self.config_dir(),
            Platform::Windows => self.path_or_in_home("LOCALAPPDATA", "AppData/Local"),
        };
        self.path("YARDLIGHT_HOME").or(platform_dir.map(|dir| dir.join("yardlight"))).ok_or_else(|| {
            Error::new(
                ErrorCode::InvalidArgument,
                "There is no home folder to keep data in. Set HOME or YARDLIGHT_HOME.",
            )
        })
    }

    /// Expands a leading `~`, which no shell does for a path typed in a form or a setting.
    pub(crate) fn expand_home(&self, path: &str) -> PathBuf {
        match (PathBuf::from(path).strip_prefix("~"), self.home()) {
            (Ok(rest), Some(home)) => home.join(rest),
            _ => path.into(),
        }
    }
}
