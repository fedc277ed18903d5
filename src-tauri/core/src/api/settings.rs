//! Operations on Claude Code's settings.

use std::path::{Path, PathBuf};

use serde::Serialize;
use specta::Type;

use super::Yardlight;
pub use crate::hooks::settings::{HookState, SettingsEdit};
use crate::{
    Error, ErrorCode, Result, files,
    hooks::{program, settings::SettingsFile},
    sources::hash_of,
};

/// How one Claude Code home is set up.
#[derive(Debug, Clone, Serialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct ClaudeSetup {
    pub root: String,
    pub file: String,
    pub installed: bool,
    pub hooks: HookState,
    /// `disableAllHooks` is set, so no hook runs.
    pub hooks_disabled: bool,
    /// `CLAUDE_CODE_ENABLE_TODO_TOOLS` is set in the file.
    pub task_tools_enabled: bool,
    /// Why the file cannot be read or changed.
    pub problem: Option<String>,
}

#[derive(Debug, Clone, Serialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct SettingsChange {
    pub file: String,
    /// Empty if there is nothing to change.
    pub diff: String,
    /// Give this back to make the change that was shown.
    pub token: String,
    /// The file was written.
    pub changed: bool,
    pub backup: Option<String>,
}

impl Yardlight {
    pub fn claude_setups(&self) -> Result<Vec<ClaudeSetup>> {
        let index = self.index()?;
        let setup = |root: PathBuf| {
            let file = SettingsFile::read(&root);
            let hooks = file.as_ref().map_or(HookState::Absent, |file| file.hook_state(&index.env));
            ClaudeSetup {
                file: root.join("settings.json").display().to_string(),
                root: root.display().to_string(),
                installed: hooks == HookState::Installed,
                hooks,
                hooks_disabled: file.as_ref().is_ok_and(SettingsFile::disables_hooks),
                task_tools_enabled: file.as_ref().is_ok_and(SettingsFile::enables_task_tools),
                problem: file.err().map(|error| error.message),
            }
        };
        Ok(index.claude_homes()?.into_iter().map(setup).collect())
    }

    /// Says what came of it. `None` if the home has none of our hooks.
    pub(super) fn take_hooks_out(&self, home: &Path) -> Option<String> {
        let remove = || {
            let file = SettingsFile::read(home)?;
            let new = file.edited(SettingsEdit::UninstallHooks, &self.env)?;
            new.map(|new| file.write(&new, self.time()).map(|_| file.path.clone())).transpose()
        };
        match remove() {
            Ok(file) => Some(format!(
                "Yardlight's hooks are taken out of {}, with a backup beside it.",
                file?.display()
            )),
            Err(error) => Some(format!(
                "Any hooks of Yardlight's are still there. {error} `yardlight hooks uninstall --root {}` takes them out.",
                home.display()
            )),
        }
    }

    /// The known home that `root` names, or the usual one.
    pub fn claude_home(&self, root: Option<&str>) -> Result<PathBuf> {
        let index = self.index()?;
        let wanted = root.map(|root| files::real(&index.env.expand_home(root)));
        let home = index
            .claude_homes()?
            .into_iter()
            .find(|home| wanted.as_ref().is_none_or(|wanted| *wanted == files::real(home)));
        home.ok_or_else(|| {
            let name = root.unwrap_or("~/.claude");
            Error::new(
                ErrorCode::NotFound,
                format!("{name} is not a known Claude Code folder. Add it with `yardlight sync PATH`, or if it is still empty, name it in CLAUDE_CONFIG_DIR."),
            )
        })
    }

    /// With no token, only shows the change. `root` is the usual Claude Code home unless given.
    pub fn edit_claude_settings(
        &self,
        root: Option<String>,
        edit: SettingsEdit,
        token: Option<String>,
    ) -> Result<SettingsChange> {
        let index = self.index()?;
        let home = match (edit, &root) {
            // Ours can be taken out of any folder, whether or not it is still watched.
            (SettingsEdit::UninstallHooks, Some(root))
                if index.env.expand_home(root).is_dir() && !self.is_demo() =>
            {
                index.env.expand_home(root)
            }
            _ => self.claude_home(root.as_deref())?,
        };
        let file = SettingsFile::read(&home)?;
        let new = file.edited(edit, &index.env)?;
        let mut change = SettingsChange {
            file: file.path.display().to_string(),
            diff: new.as_ref().map(|new| file.diff_to(new)).unwrap_or_default(),
            token: format!("{:x}", hash_of(&(file.text(), &new))),
            changed: false,
            backup: None,
        };
        if let (Some(new), Some(token)) = (new, token) {
            if token != change.token {
                let message = format!(
                    "{} has changed since the edit was shown. Nothing was written; try again.",
                    change.file
                );
                return Err(Error::new(ErrorCode::Conflict, message));
            }
            if edit == SettingsEdit::InstallHooks {
                program::keep(&index.env)?;
            }
            change.backup = file.write(&new, (index.env.clock)())?.map(|path| path.display().to_string());
            change.changed = true;
            index.announce_status();
        }
        Ok(change)
    }
}
