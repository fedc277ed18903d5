//! Operations on Claude Code's settings, and on hook events that come with no spool between.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use specta::Type;
use utoipa::ToSchema;

use super::Yardlight;
use crate::{
    Error, ErrorCode, Result,
    claude_settings::SettingsFile,
    model::Task,
    sources::{
        hook::{self, Delivery},
        stable_hash,
    },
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

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Type)]
#[serde(rename_all = "camelCase")]
pub enum HookState {
    Absent,
    Installed,
    /// Installed by another version, or from another place.
    Outdated,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub enum SettingsEdit {
    InstallHooks,
    UninstallHooks,
    EnableTaskTools,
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

/// A task tool's call, as a hook script of one's own reports it.
#[derive(Debug, Clone, Default, Deserialize, ToSchema)]
#[serde(default)]
pub struct HookReport {
    #[serde(alias = "sessionId")]
    #[schema(required)]
    pub session_id: String,
    /// Names the list's agent.
    #[serde(alias = "agentName")]
    pub agent_name: Option<String>,
    /// The session's own list unless given.
    #[serde(alias = "listId")]
    pub list_id: Option<String>,
    /// With it, the same call in the transcript is recognised for certain.
    #[serde(alias = "toolUseId")]
    pub tool_use_id: Option<String>,
    /// The tool's input.
    #[serde(alias = "tool_input")]
    pub input: Value,
    /// The tool's result.
    #[serde(alias = "tool_response", alias = "tasks")]
    pub output: Value,
    /// For a result that is no more than the new task's id.
    #[serde(alias = "taskId")]
    pub task_id: Value,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum HookCall {
    /// TaskCreate, before it runs.
    Create,
    /// TaskCreate, with its result.
    Created,
    Update,
    List,
}

#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct HookReply {
    pub success: bool,
    /// The tasks that the call was about. None yet for a create that has not run.
    pub tasks: Vec<Task>,
}

impl Yardlight {
    pub fn claude_setups(&self) -> Result<Vec<ClaudeSetup>> {
        let library = self.library()?;
        let setup = |root: PathBuf| {
            let file = SettingsFile::read(&root);
            let hooks = file.as_ref().map_or(HookState::Absent, |file| file.hook_state(&library.env));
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
        Ok(library.claude_homes()?.into_iter().map(setup).collect())
    }

    /// With no token, only shows the change. `root` is the usual Claude Code home unless given.
    pub fn edit_claude_settings(
        &self,
        root: Option<String>,
        edit: SettingsEdit,
        token: Option<String>,
    ) -> Result<SettingsChange> {
        let library = self.library()?;
        let real = |path: &PathBuf| dunce::canonicalize(path).unwrap_or(path.clone());
        let wanted = root.as_deref().map(|root| real(&library.env.expand_home(root)));
        let home = library
            .claude_homes()?
            .into_iter()
            .find(|home| wanted.as_ref().is_none_or(|wanted| *wanted == real(home)));
        let home = home.ok_or_else(|| {
            let name = root.as_deref().unwrap_or("~/.claude");
            Error::new(
                ErrorCode::NotFound,
                format!("{name} is not a known Claude Code folder. Add it with `yardlight sync PATH`."),
            )
        })?;
        let file = SettingsFile::read(&home)?;
        let new = file.edited(edit, &library.env)?;
        let mut change = SettingsChange {
            file: file.path.display().to_string(),
            diff: new.as_ref().map(|new| file.diff_to(new)).unwrap_or_default(),
            token: format!("{:x}", stable_hash(format!("{:?}", (&file.text, &new)).as_bytes())),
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
            change.backup = file.write(&new, (library.env.clock)())?.map(|path| path.display().to_string());
            change.changed = true;
            library.announce_status();
        }
        Ok(change)
    }

    pub fn report_call(&self, call: HookCall, report: HookReport) -> Result<HookReply> {
        let library = self.library()?;
        let (store, now) = (&library.store, (library.env.clock)());
        let invalid = |message: &str| Err(Error::new(ErrorCode::InvalidArgument, message));
        // A shell script passes JSON on as a string.
        let unquoted = |value: Value| value.as_str().and_then(|text| hook::parse(text).ok()).unwrap_or(value);
        let (mut input, mut output) = (unquoted(report.input), unquoted(report.output));
        if report.session_id.trim().is_empty() {
            return invalid("`session_id` is missing. It says whose list the task is in.");
        }
        if output.is_null() && !report.task_id.is_null() {
            output = json!({ "taskId": report.task_id });
        }
        let mut agent_name = report.agent_name.filter(|name| !name.trim().is_empty());
        if call == HookCall::Create && output.is_null() {
            if !input["subject"].is_string() {
                return invalid("`input` must be an object with a `subject`.");
            }
            input["agent_name"] = agent_name.into();
            return store
                .announce_task(&report.session_id, &input, now)
                .map(|()| HookReply { success: true, tasks: Vec::new() });
        }
        if call == HookCall::Created {
            let subject = input["subject"].as_str().or(output["task"]["subject"].as_str());
            let announced = store.take_announced(&report.session_id, subject)?.unwrap_or_default();
            agent_name = agent_name.or(announced["agent_name"].as_str().map(String::from));
            input = if input["subject"].is_string() { input } else { announced };
        }
        let (tool, lack) = match call {
            HookCall::Create | HookCall::Created => {
                ("TaskCreate", "`output` must have the new task's id, as `task.id` or `taskId`.")
            }
            HookCall::Update => ("TaskUpdate", "`input` must be an object with a `taskId`."),
            HookCall::List => ("TaskList", "`output` must be TaskList's result, with `tasks`."),
        };
        let is_refused = output["success"] == false;
        let is_empty_list =
            call == HookCall::List && (output.is_array() || output.is_string() || output["tasks"].is_array());
        let event = json!({
            "hook_event_name": "PostToolUse", "session_id": report.session_id, "tool_name": tool,
            "tool_use_id": report.tool_use_id, "tool_input": input, "tool_response": output,
        });
        let name = format!("{:?}-{:x}", now.utc(), stable_hash(event.to_string().as_bytes()));
        let list_id = report.list_id.filter(|id| !id.trim().is_empty());
        let facts = hook::facts(&event, &Delivery { at: now, name, list_id, agent_name });
        if facts.is_empty() && !is_refused && !is_empty_list {
            return invalid(lack);
        }
        store.add_hook_facts(&facts, now)?;
        library.announce()?;
        let list_id = store.list_ids(None, Some(&report.session_id))?.into_iter().next();
        let tasks = facts
            .iter()
            .filter_map(|fact| store.task(fact.claim.task_id()?, list_id.as_deref(), now).transpose());
        Ok(HookReply { success: true, tasks: tasks.collect::<Result<_>>()? })
    }
}
