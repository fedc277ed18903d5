//! Edits an agent's settings file, keeping every byte that the edit is not about.

use std::{
    fs,
    io::{self, Write},
    path::{Path, PathBuf},
    sync::LazyLock,
};

use jsonc_parser::{
    ParseOptions,
    cst::{CstObject, CstRootNode},
};
use regex::Regex;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use similar::TextDiff;
use specta::Type;

use crate::{
    Env, Error, ErrorCode, Result, files,
    hooks::{entries, program, status_line},
    mask::Masker,
    model::Timestamp,
    sources::{
        ANSWERS_FLAG, HookCommand, Hooks, Wanted,
        json::{self, Exact},
    },
};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Type)]
#[serde(rename_all = "camelCase")]
pub enum HookState {
    Absent,
    Installed,
    /// Installed by another version, or from another place.
    Outdated,
}

/// How a plugin of ours begins.
const PLUGIN_MARK: &str = "// Written by Yardlight";

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub enum SettingsEdit {
    /// Answering stays on or off, as it was.
    InstallHooks,
    /// Installs them too.
    EnableAnswers,
    DisableAnswers,
    UninstallHooks,
    EnableTaskTools,
    InstallStatusLine,
    UninstallStatusLine,
}

impl SettingsEdit {
    pub fn installs_hooks(self) -> bool {
        matches!(self, Self::InstallHooks | Self::EnableAnswers | Self::DisableAnswers)
    }
}

pub struct SettingsFile {
    pub path: PathBuf,
    /// `None` if there is no file yet.
    pub content: Option<Exact>,
    value: Value,
    hooks: &'static dyn Hooks,
}

fn wanted(hooks: &dyn Hooks, answers: bool, env: &Env) -> Result<Wanted> {
    let agent = hooks.agent();
    let named =
        if hooks.task_variables().is_none() { &["hook", "--agent", agent.id()][..] } else { &["hook"] };
    Ok(hooks.wanted(&HookCommand { answers, ..command(named, env)? }))
}

fn command(words: &[&str], env: &Env) -> Result<HookCommand> {
    let mut args: Vec<String> = words.iter().map(|word| (*word).into()).collect();
    // The agent may not be started with the variables that moved our data.
    if env.path("YARDLIGHT_HOME").or(env.path("XDG_DATA_HOME")).is_some() {
        let data_dir = env.data_dir()?;
        args.extend([
            "--data-dir".into(),
            std::path::absolute(&data_dir).unwrap_or(data_dir).display().to_string(),
        ]);
    }
    Ok(HookCommand {
        program: program::path(env)?.display().to_string(),
        args,
        platform: env.platform,
        answers: false,
    })
}

/// As the agent itself would read them.
fn parse(hooks: &dyn Hooks, text: &str) -> std::result::Result<Value, String> {
    json::limits::check(text)?;
    let value = match hooks.allows_comments() {
        true => jsonc_parser::parse_to_serde_value(text, &ParseOptions::default())
            .map_err(|cause| cause.to_string()),
        false => serde_json::from_str(text).map_err(|cause| cause.to_string()),
    };
    value.map_err(|cause| format!("is not valid JSON: {cause}"))
}

impl SettingsFile {
    /// Fails for a file that the agent itself could not read.
    pub fn read(hooks: &'static dyn Hooks, home: &Path) -> Result<Self> {
        let path = hooks.file(home);
        let text = match fs::metadata(&path).map(|file| file.is_file()) {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => None,
            Ok(false) => return Err(refusal(&path, "is not a regular file")),
            _ => Some(json::read_bytes(&path).map_err(|cause| Error::io("read", &path, &cause))?),
        };
        let content = text.map(Exact::of).transpose().map_err(|cause| refusal(&path, &cause))?;
        if hooks.is_plugin() {
            return match content.as_ref().is_none_or(|content| content.text.starts_with(PLUGIN_MARK)) {
                true => Ok(Self { path, content, value: Value::Null, hooks }),
                false => Err(refusal(&path, "was not written by Yardlight")),
            };
        }
        let value = parse(hooks, body(content.as_ref())).map_err(|cause| refusal(&path, &cause))?;
        let is_object = |value: &Value| value.is_null() || value.is_object();
        let events = value["hooks"].as_object().into_iter().flatten();
        // A key that starts in lower case is a setting, and no event.
        match events
            .into_iter()
            .find(|(key, groups)| !groups.is_array() && !key.starts_with(char::is_lowercase))
        {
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
        let has_ours = if self.hooks.is_plugin() {
            self.content.is_some()
        } else {
            !entries::ours(&self.value).is_empty()
        };
        match wanted(self.hooks, self.answers() == Some(true), env) {
            _ if !has_ours => HookState::Absent,
            Ok(Wanted::Groups(groups)) if entries::are_installed(&self.value, &groups) => {
                HookState::Installed
            }
            Ok(Wanted::Plugin(text)) if self.text() == Some(&text) => HookState::Installed,
            _ => HookState::Outdated,
        }
    }

    /// Whether answering is on. `None` for an agent that cannot be answered.
    pub fn answers(&self) -> Option<bool> {
        self.hooks.answering().map(|_| entries::any_has_argument(&self.value, ANSWERS_FLAG))
    }

    fn status_command(&self) -> &str {
        self.hooks.status_line().and_then(|line| self.value[line.key]["command"].as_str()).unwrap_or_default()
    }

    /// `None` for an agent that has no status line.
    pub fn status_line_state(&self, env: &Env) -> Option<HookState> {
        let (_, now) = (self.hooks.status_line()?, self.status_command());
        Some(match command(&["statusline"], env) {
            _ if !status_line::is_ours(now) => HookState::Absent,
            Ok(ours) if status_line::wanted(&ours, now) == now => HookState::Installed,
            _ => HookState::Outdated,
        })
    }

    /// Why hooks of ours would not run.
    pub fn obstacle(&self) -> Option<String> {
        self.hooks.obstacle(&self.path, &self.value, &entries::ours(&self.value))
    }

    pub fn enables_task_tools(&self) -> bool {
        let value = self.hooks.task_variables().map_or(&Value::Null, |names| &self.value["env"][names.tools]);
        ["1", "true"].contains(&value.as_str().map_or(value.to_string(), str::to_lowercase).as_str())
    }

    /// The text after the edit, which is empty for a file that was empty or not there at first. `None` if there is nothing to change.
    pub fn edited(&self, edit: SettingsEdit, env: &Env) -> Result<Option<String>> {
        let root = || {
            CstRootNode::parse(body(self.content.as_ref()), &ParseOptions::default())
                .map_err(|cause| refusal(&self.path, &format!("cannot be parsed: {cause}")))
        };
        let changed = |change: &dyn Fn(&CstObject)| {
            root().inspect(|root| change(&root.object_value_or_set())).map(|root| root.to_string())
        };
        let (is_on, label) =
            (self.answers() == Some(true), env.sources.label(&self.hooks.agent()).to_owned());
        let answers = edit == SettingsEdit::EnableAnswers || (is_on && edit != SettingsEdit::DisableAnswers);
        let text = match (edit, self.hook_state(env), self.hooks.task_variables()) {
            (SettingsEdit::EnableAnswers, ..) if self.answers().is_none() => {
                let message = format!(
                    "{label} cannot be answered from Yardlight, since its own dialog would not stay usable."
                );
                return Err(Error::new(ErrorCode::InvalidArgument, message));
            }
            (SettingsEdit::InstallStatusLine | SettingsEdit::UninstallStatusLine, ..) => {
                let missing = || {
                    Error::new(
                        ErrorCode::InvalidArgument,
                        "That agent has no status line that Yardlight reads.",
                    )
                };
                let (key, now) = (self.hooks.status_line().ok_or_else(missing)?.key, self.status_command());
                let new = match edit {
                    SettingsEdit::InstallStatusLine => {
                        Some(status_line::wanted(&command(&["statusline"], env)?, now))
                    }
                    _ => status_line::own_part(now).map(String::from),
                };
                if new.as_deref().unwrap_or_default() == now {
                    return Ok(None);
                }
                self.as_first_written(changed(&|settings| status_line::set(settings, key, new.as_deref()))?)
            }
            (SettingsEdit::UninstallHooks, HookState::Absent, _) => return Ok(None),
            (_, HookState::Installed, _) if edit.installs_hooks() && answers == is_on => return Ok(None),
            (SettingsEdit::InstallHooks | SettingsEdit::EnableAnswers | SettingsEdit::DisableAnswers, ..) => {
                match wanted(self.hooks, answers, env)? {
                    Wanted::Groups(groups) => {
                        changed(&|settings| entries::install(settings, &self.value, &groups))?
                    }
                    Wanted::Plugin(text) => return Ok(Some(text)),
                }
            }
            (SettingsEdit::UninstallHooks, ..) if self.hooks.is_plugin() => return Ok(Some(String::new())),
            (SettingsEdit::UninstallHooks, ..) => match self.before_install(env) {
                Some(text) => text,
                None => {
                    let mut backups = self.backups().filter_map(|text| Some(self.with_text(&text)?.value));
                    let before = backups.find(|old| entries::ours(old).is_empty()).unwrap_or_default();
                    self.as_first_written(changed(&|settings| entries::remove(settings, &before))?)
                }
            },
            (SettingsEdit::EnableTaskTools, _, None) => {
                return Err(Error::new(
                    ErrorCode::InvalidArgument,
                    format!("Yardlight does not turn on the task tools of {label}."),
                ));
            }
            (SettingsEdit::EnableTaskTools, ..) if self.enables_task_tools() => return Ok(None),
            (SettingsEdit::EnableTaskTools, _, Some(names)) => changed(&|settings| {
                let variables = settings.object_value_or_set("env");
                match variables.get(names.tools) {
                    Some(variable) => variable.set_value("1".into()),
                    None => drop(variables.insert(0, names.tools, "1".into())),
                }
            })?,
        };
        // With a key given twice, we would edit the first and the agent would read the second.
        let value = parse(self.hooks, or_no_settings(&text)).unwrap_or_default();
        let after = Self { path: self.path.clone(), content: None, value, hooks: self.hooks };
        let worked = match edit {
            SettingsEdit::InstallHooks | SettingsEdit::EnableAnswers | SettingsEdit::DisableAnswers => {
                after.hook_state(env) == HookState::Installed
                    && after.answers().unwrap_or_default() == answers
            }
            SettingsEdit::UninstallHooks => {
                after.value.is_object() && after.hook_state(env) == HookState::Absent
            }
            SettingsEdit::EnableTaskTools => after.enables_task_tools(),
            SettingsEdit::InstallStatusLine => after.status_line_state(env) == Some(HookState::Installed),
            SettingsEdit::UninstallStatusLine => {
                after.value.is_object() && !status_line::is_ours(after.status_command())
            }
        };
        if worked {
            Ok(Some(text))
        } else {
            Err(refusal(&self.path, "has a key twice, so the change would not count"))
        }
    }

    /// The file as it was before the hooks, with its comments and its empty lists, if only the hooks have changed since.
    fn before_install(&self, env: &Env) -> Option<String> {
        let without_ours = |text: &str| {
            let root = CstRootNode::parse(text, &ParseOptions::default()).ok()?;
            entries::remove(&root.object_value()?, &Value::Null);
            Some(root.to_string())
        };
        let rest = without_ours(self.text()?)?;
        let installed = |old: Self| old.edited(SettingsEdit::InstallHooks, env).ok()?;
        self.backups().find(|text| {
            let old = self.with_text(text).filter(|old| old.hook_state(env) == HookState::Absent);
            old.and_then(installed).and_then(|it| without_ours(&it)).as_ref() == Some(&rest)
        })
    }

    fn with_text(&self, text: &str) -> Option<Self> {
        let content = Exact::of(text.into()).ok()?;
        let value = parse(self.hooks, or_no_settings(text)).ok()?;
        Some(Self { path: self.path.clone(), content: Some(content), value, hooks: self.hooks })
    }

    /// Adding a hook breaks a list that was on one line. A backup with the same content has the file's own layout.
    fn as_first_written(&self, text: String) -> String {
        let content = |text: &str| {
            let with_comments =
                self.hooks.allows_comments().then(|| text.split_whitespace().collect::<String>());
            (with_comments, parse(self.hooks, text).ok().map(|value| value.to_string()))
        };
        let same = |old: &String| content(or_no_settings(old)) == content(&text);
        // A file that was not there at first has no backup without something of ours in it, and is as an empty one.
        let is_theirs =
            |old: Self| entries::ours(&old.value).is_empty() && !status_line::is_ours(old.status_command());
        let was_there = self.backups().any(|old| self.with_text(&old).is_some_and(is_theirs));
        self.backups().chain((!was_there).then(String::new)).find(same).unwrap_or(text)
    }

    /// Their texts, the latest first.
    fn backups(&self) -> impl Iterator<Item = String> {
        let own_name = self.path.file_name().unwrap_or_default().to_string_lossy();
        let is_backup = |name: &str| name.starts_with(&*own_name) && name.ends_with(".bak");
        let entries =
            self.path.parent().and_then(|folder| fs::read_dir(folder).ok()).into_iter().flatten().flatten();
        let mut backups: Vec<_> =
            entries.filter(|it| is_backup(&it.file_name().to_string_lossy())).map(|it| it.path()).collect();
        backups.sort();
        backups
            .into_iter()
            .rev()
            .filter_map(|backup| Some(Exact::of(json::read_bytes(&backup).ok()?).ok()?.text))
    }

    /// A line of context either side. Credentials there are hidden, both by their keys' names and by their shapes.
    pub fn diff_to(&self, new: &str) -> String {
        static SECRET: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(
                r#"(?i)("[^"]*(?:key|token|secret|password|auth|header)[^"]*"\s*:\s*)"(?:[^"\\]|\\.)*""#,
            )
            .expect("valid pattern")
        });
        let diff = TextDiff::from_lines(self.text().unwrap_or_default(), new);
        let text = diff.unified_diff().context_radius(1).missing_newline_hint(false).to_string();
        Masker { is_on: true }.text(&SECRET.replace_all(&text, "$1\"…\"")).replace('\r', "")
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
        let was_missing = new.is_empty() && self.backups().all(|old| !old.is_empty());
        let written = match was_missing && (self.hooks.is_plugin() || !self.path.is_symlink()) {
            true => fs::remove_file(&self.path),
            false => files::replace(&self.path, &[mark, new.as_bytes()], is_as_read),
        };
        written.map_err(|cause| {
            backup.iter().for_each(|unneeded| drop(fs::remove_file(unneeded)));
            Error::io("write", &self.path, &cause)
        })?;
        Ok(backup)
    }
}

fn body(content: Option<&Exact>) -> &str {
    or_no_settings(content.map_or("", |content| &content.text))
}

/// A missing or blank file has no settings.
fn or_no_settings(text: &str) -> &str {
    if text.trim().is_empty() { "{}\n" } else { text }
}

fn refusal(path: &Path, cause: &str) -> Error {
    Error::new(
        ErrorCode::InvalidArgument,
        format!("{} {cause}. It is left as it is; mend it and try again.", path.display()),
    )
}
