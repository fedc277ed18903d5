//! Operations on agents' own settings.

use serde::Serialize;
use specta::Type;

use super::Yardlight;
pub use crate::hooks::settings::{HookState, SettingsEdit};
use crate::{
    Error, ErrorCode, Result, files,
    hash::hash_of,
    hooks::{program, settings::SettingsFile},
    index::Home,
    model::Agent,
};

/// How one home of an agent is set up.
#[derive(Debug, Clone, Serialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct AgentSetup {
    pub agent: Agent,
    pub root: String,
    pub file: String,
    pub installed: bool,
    pub hooks: HookState,
    /// `disableAllHooks` is set, so no hook runs.
    pub hooks_disabled: bool,
    /// The variable that turns its task tools on, and whether the file sets it.
    pub task_tools_variable: String,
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
    pub fn agent_setups(&self) -> Result<Vec<AgentSetup>> {
        let index = self.index()?;
        let setup = |Home { source, path: root }| {
            let (agent, format) = source.agents().first().zip(source.hooks())?;
            let file = SettingsFile::read(format, &root);
            let hooks = file.as_ref().map_or(HookState::Absent, |file| file.hook_state(&index.env));
            Some(AgentSetup {
                agent: agent.id.clone(),
                task_tools_variable: format.task_tools_variable().into(),
                file: format.settings_file(&root).display().to_string(),
                root: root.display().to_string(),
                installed: hooks == HookState::Installed,
                hooks,
                hooks_disabled: file.as_ref().is_ok_and(SettingsFile::disables_hooks),
                task_tools_enabled: file.as_ref().is_ok_and(SettingsFile::enables_task_tools),
                problem: file.err().map(|error| error.message),
            })
        };
        Ok(index.homes()?.into_iter().filter_map(setup).collect())
    }

    /// Says what came of it. `None` if the home has none of our hooks.
    pub(super) fn take_hooks_out(&self, home: &Home) -> Option<String> {
        let (hooks, home) = (home.source.hooks()?, &home.path);
        let remove = || {
            let file = SettingsFile::read(hooks, home)?;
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

    /// The set-up of the known home that `root` names, or of the usual one.
    pub fn agent_setup(&self, root: Option<&str>) -> Result<AgentSetup> {
        let wanted =
            root.map(|root| Ok::<_, Error>(files::real(&self.index()?.env.expand_home(root)))).transpose()?;
        let is_wanted = |setup: &AgentSetup| {
            wanted.as_ref().is_none_or(|wanted| *wanted == files::real(setup.root.as_ref()))
        };
        self.agent_setups()?.into_iter().find(is_wanted).ok_or_else(|| {
            let message = root.map_or("There is no home folder. Set HOME.".into(), |root| {
                format!(
                    "{root} is not a known folder of an agent with hooks. Add it with `yardlight sync PATH`."
                )
            });
            Error::new(ErrorCode::NotFound, message)
        })
    }

    /// With no token, only shows the change. `root` is the usual home unless given.
    pub fn edit_agent_settings(
        &self,
        root: Option<String>,
        edit: SettingsEdit,
        token: Option<String>,
    ) -> Result<SettingsChange> {
        let index = self.index()?;
        let sources = index.env.sources;
        let (hooks, home) = match (edit, root.as_ref().map(|root| index.env.expand_home(root))) {
            // Ours can be taken out of any folder, whether or not it is still watched.
            (SettingsEdit::UninstallHooks, Some(home)) if home.is_dir() && !self.is_demo() => {
                let its_own = sources.iter().find_map(|source| source.home_of(&home).and(source.hooks()));
                (its_own.or(sources.hooks().map(|(_, hooks)| hooks)), home)
            }
            _ => {
                let setup = self.agent_setup(root.as_deref())?;
                (sources.of(&setup.agent).and_then(|source| source.hooks()), setup.root.into())
            }
        };
        let hooks =
            hooks.ok_or_else(|| Error::new(ErrorCode::NotFound, "No agent that is read has hooks."))?;
        let file = SettingsFile::read(hooks, &home)?;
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
