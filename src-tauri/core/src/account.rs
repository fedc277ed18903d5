//! The person's account on this system: its variables, and the folders that follow from them.

use std::{collections::HashMap, ffi::OsString, path::PathBuf};

use crate::{Error, ErrorCode, Result};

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

// It has no `Debug`, since its variables hold the person's keys.
#[derive(Clone)]
pub struct Account {
    pub platform: Platform,
    pub(crate) vars: HashMap<OsString, OsString>,
}

impl Account {
    pub fn new(
        platform: Platform,
        vars: impl IntoIterator<Item = (impl Into<OsString>, impl Into<OsString>)>,
    ) -> Self {
        // Windows ignores the case of a name, and usually spells one of them "Path".
        let spelled =
            |name: OsString| if platform == Platform::Windows { name.to_ascii_uppercase() } else { name };
        Self {
            platform,
            vars: vars.into_iter().map(|(name, value)| (spelled(name.into()), value.into())).collect(),
        }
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

    pub fn home(&self) -> Option<PathBuf> {
        self.path("HOME").or_else(|| self.path("USERPROFILE")).or_else(|| {
            let mut home = self.path("HOMEDRIVE")?.into_os_string();
            home.push(self.path("HOMEPATH")?);
            Some(home.into())
        })
    }

    /// A variable that moves an agent's folder. It may be relative, or start with `~`.
    pub(crate) fn moved(&self, name: &str) -> Option<PathBuf> {
        std::path::absolute(self.expand_home(&self.path(name)?.to_string_lossy())).ok()
    }

    pub(crate) fn path_or_in_home(&self, name: &str, fallback: &str) -> Option<PathBuf> {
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
