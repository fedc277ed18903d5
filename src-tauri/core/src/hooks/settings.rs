//! Edits an agent's settings file, keeping every byte that the edit is not about.

use std::{
    fs,
    io::{self, Write},
    path::{Path, PathBuf},
    sync::LazyLock,
};

use jsonc_parser::{
    ParseOptions,
    cst::{CstInputValue, CstNode, CstObject, CstRootNode},
};
use regex::Regex;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use similar::TextDiff;
use specta::Type;

use crate::{
    Env, Error, ErrorCode, Result, files,
    hooks::program,
    model::Timestamp,
    sources::{
        Hooks,
        json::{self, Exact},
    },
    text::last_segment,
};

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

pub struct SettingsFile {
    pub path: PathBuf,
    /// `None` if there is no file yet.
    pub content: Option<Exact>,
    value: Value,
    hooks: &'static dyn Hooks,
}

/// The hook groups that Yardlight wants, each with its event.
fn wanted_hooks(hooks: &dyn Hooks, env: &Env) -> Result<Vec<(&'static str, Value)>> {
    let program = program::path(env)?;
    let mut args = vec!["hook".to_owned()];
    // The agent may not be started with the variables that moved our data.
    if env.path("YARDLIGHT_HOME").or(env.path("XDG_DATA_HOME")).is_some() {
        let data_dir = env.data_dir()?;
        args.extend([
            "--data-dir".into(),
            std::path::absolute(&data_dir).unwrap_or(data_dir).display().to_string(),
        ]);
    }
    let hook = json!({ "type": "command", "command": program.display().to_string(), "args": args, "async": true, "timeout": 5 });
    let group = |(event, matcher): (&'static str, Option<String>)| {
        (
            event,
            matcher
                .map_or(json!({ "hooks": [hook] }), |matcher| json!({ "matcher": matcher, "hooks": [hook] })),
        )
    };
    Ok(hooks.events().into_iter().map(group).collect())
}

/// Ours, wherever the program was when it was installed.
fn is_ours(hook: &Value) -> bool {
    let command = hook["command"].as_str().unwrap_or_default();
    let program =
        if hook["args"][0] == "hook" { Some(command) } else { command.trim().strip_suffix(" hook") };
    program.is_some_and(|program| {
        matches!(last_segment(program.trim_matches(['"', '\''])), "yardlight" | "yardlight.exe")
    })
}

impl SettingsFile {
    /// Fails for a file that the agent itself could not read.
    pub fn read(hooks: &'static dyn Hooks, home: &Path) -> Result<Self> {
        let path = hooks.settings_file(home);
        let text = match fs::metadata(&path).map(|file| file.is_file()) {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => None,
            Ok(false) => return Err(refusal(&path, "is not a regular file")),
            _ => Some(json::read_bytes(&path).map_err(|cause| Error::io("read", &path, &cause))?),
        };
        let content = text.as_deref().map(Exact::of).transpose().map_err(|cause| refusal(&path, &cause))?;
        json::limits::check(body(content.as_ref())).map_err(|excess| refusal(&path, &excess))?;
        let value: Value = serde_json::from_str(body(content.as_ref()))
            .map_err(|cause| refusal(&path, &format!("is not valid JSON: {cause}")))?;
        let is_object = |value: &Value| value.is_null() || value.is_object();
        let events = value["hooks"].as_object().into_iter().flatten();
        match events.into_iter().find(|(_, groups)| !groups.is_array()) {
            _ if !value.is_object() => Err(refusal(&path, "is not a JSON object")),
            _ if !is_object(&value["hooks"]) => Err(refusal(&path, "has \"hooks\" that is not an object")),
            _ if !is_object(&value["env"]) => Err(refusal(&path, "has \"env\" that is not an object")),
            Some((event, _)) => Err(refusal(&path, &format!("has \"hooks.{event}\" that is not a list"))),
            None => Ok(Self { path, content, value, hooks }),
        }
    }

    pub fn text(&self) -> Option<&str> {
        self.content.as_ref().map(|content| content.text.as_str())
    }

    pub fn hook_state(&self, env: &Env) -> HookState {
        let events = self.value["hooks"].as_object().into_iter().flatten();
        let groups = events.flat_map(|(event, groups)| {
            groups.as_array().into_iter().flatten().map(move |group| (event, group))
        });
        let ours: Vec<_> = groups
            .filter(|(_, group)| group["hooks"].as_array().into_iter().flatten().any(is_ours))
            .collect();
        let is_wanted = |wanted: Vec<(&str, Value)>| {
            let is_there =
                |(event, group): &(&str, Value)| ours.iter().any(|ours| ours.0 == event && ours.1 == group);
            wanted.len() == ours.len() && wanted.iter().all(is_there)
        };
        match wanted_hooks(self.hooks, env).map(is_wanted) {
            _ if ours.is_empty() => HookState::Absent,
            Ok(true) => HookState::Installed,
            _ => HookState::Outdated,
        }
    }

    pub fn disables_hooks(&self) -> bool {
        self.value["disableAllHooks"] == true
    }

    pub fn enables_task_tools(&self) -> bool {
        let value = &self.value["env"][self.hooks.task_tools_variable()];
        ["1", "true"].contains(&value.as_str().map_or(value.to_string(), str::to_lowercase).as_str())
    }

    /// The text after the edit. `None` if there is nothing to change.
    pub fn edited(&self, edit: SettingsEdit, env: &Env) -> Result<Option<String>> {
        let root = CstRootNode::parse(body(self.content.as_ref()), &ParseOptions::default())
            .map_err(|cause| refusal(&self.path, &format!("cannot be parsed: {cause}")))?;
        let settings = root.object_value_or_set();
        match (edit, self.hook_state(env)) {
            (SettingsEdit::InstallHooks, HookState::Installed)
            | (SettingsEdit::UninstallHooks, HookState::Absent) => return Ok(None),
            (SettingsEdit::EnableTaskTools, _) if self.enables_task_tools() => return Ok(None),
            (SettingsEdit::InstallHooks, _) => {
                remove_hooks(&settings);
                for (event, group) in wanted_hooks(self.hooks, env)? {
                    settings.object_value_or_set("hooks").array_value_or_set(event).append(input(&group));
                }
            }
            (SettingsEdit::UninstallHooks, _) => remove_hooks(&settings),
            (SettingsEdit::EnableTaskTools, _) => {
                let variables = settings.object_value_or_set("env");
                match variables.get(self.hooks.task_tools_variable()) {
                    Some(variable) => variable.set_value("1".into()),
                    None => drop(variables.insert(0, self.hooks.task_tools_variable(), "1".into())),
                }
            }
        }
        let text = root.to_string();
        // With a key given twice, we would edit the first and the agent would read the second.
        let value = serde_json::from_str(&text).unwrap_or_default();
        let after = Self { path: self.path.clone(), content: None, value, hooks: self.hooks };
        let worked = match edit {
            SettingsEdit::InstallHooks => after.hook_state(env) == HookState::Installed,
            SettingsEdit::UninstallHooks => {
                after.value.is_object() && after.hook_state(env) == HookState::Absent
            }
            SettingsEdit::EnableTaskTools => after.enables_task_tools(),
        };
        if worked {
            Ok(Some(text))
        } else {
            Err(refusal(&self.path, "has a key twice, so the change would not count"))
        }
    }

    /// A line of context either side. The values of keys and tokens there are hidden.
    pub fn diff_to(&self, new: &str) -> String {
        static SECRET: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(
                r#"(?i)("[^"]*(?:key|token|secret|password|auth|header)[^"]*"\s*:\s*)"(?:[^"\\]|\\.)*""#,
            )
            .expect("valid pattern")
        });
        let diff = TextDiff::from_lines(self.text().unwrap_or_default(), new);
        let text = diff.unified_diff().context_radius(1).missing_newline_hint(false).to_string();
        SECRET.replace_all(&text, "$1\"…\"").replace('\r', "")
    }

    /// Returns the backup, if there was a file to back up.
    pub fn write(&self, new: &str, now: Timestamp) -> Result<Option<PathBuf>> {
        let folder = self.path.parent().unwrap_or(&self.path);
        files::create_private_dir(folder).map_err(|cause| Error::io("create", folder, &cause))?;
        let backup = self.content.as_ref().map(|old| {
            let path =
                self.path.with_added_extension(format!("{}.bak", now.utc().format("%Y%m%d-%H%M%S%.3f")));
            let written = files::create_private_file(&path)
                .and_then(|mut file| file.write_all(&old.pieces().concat()).and_then(|()| file.sync_all()));
            written.map(|()| path.clone()).map_err(|cause| Error::io("write the backup", &path, &cause))
        });
        let backup = backup.transpose()?;
        let mark = self.content.as_ref().map_or(&[][..], |old| &old.mark);
        let is_as_read =
            || fs::read(&self.path).ok() == self.content.as_ref().map(|old| old.pieces().concat());
        files::replace(&self.path, &[mark, new.as_bytes()], is_as_read).map_err(|cause| {
            backup.iter().for_each(|unneeded| drop(fs::remove_file(unneeded)));
            Error::io("write", &self.path, &cause)
        })?;
        Ok(backup)
    }
}

/// A missing or blank file has no settings.
fn body(content: Option<&Exact>) -> &str {
    content.map(|content| content.text.as_str()).filter(|text| !text.trim().is_empty()).unwrap_or("{}\n")
}

fn refusal(path: &Path, cause: &str) -> Error {
    Error::new(
        ErrorCode::InvalidArgument,
        format!("{} {cause}. It is left as it is; mend it and try again.", path.display()),
    )
}

/// Also removes what that leaves empty.
fn remove_hooks(settings: &CstObject) {
    let Some(events) = settings.object_value("hooks") else { return };
    let is_our_node = |hook: &CstNode| is_ours(&serde_json::from_str(&hook.to_string()).unwrap_or_default());
    for event in events.properties() {
        let Some(groups) = event.array_value() else { continue };
        for group in groups.elements() {
            let hooks =
                group.as_object().and_then(|group| group.array_value("hooks")).map(|hooks| hooks.elements());
            let (ours, others): (Vec<_>, Vec<_>) =
                hooks.unwrap_or_default().into_iter().partition(is_our_node);
            match (ours.len(), others.len()) {
                (0, _) => {}
                (_, 1..) => ours.into_iter().for_each(CstNode::remove),
                _ if groups.elements().len() > 1 => group.remove(),
                _ if events.properties().len() > 1 => event.clone().remove(),
                _ => settings.get("hooks").into_iter().for_each(|hooks| hooks.remove()),
            }
        }
    }
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(flag) => CstInputValue::Bool(*flag),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(members) => {
            CstInputValue::Object(members.iter().map(|(key, value)| (key.clone(), input(value))).collect())
        }
    }
}
