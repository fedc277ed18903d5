//! A session's net change, held against the system's git.

mod branch;
mod checks;
mod net;
mod patches;
mod queue;

use std::{fs, path::Path, process::Command};

use serde_json::{Value, json};
use yardlight_core::{Env, Platform, Yardlight, api::Options, model::*};

use crate::{claude::*, support::*};

/// One edit, with all that any agent logs of it.
#[derive(Debug, Clone)]
pub struct Rewrite {
    pub path: String,
    /// `None` for a new file.
    pub before: Option<String>,
    pub after: String,
    pub old: String,
    pub new: String,
}

impl Rewrite {
    pub fn new(path: &str, before: &str, old: &str, new: &str) -> Self {
        let (after, before) = (before.replacen(old, new, 1), Some(before.into()).filter(|_| !old.is_empty()));
        Self { path: path.into(), before, after, old: old.into(), new: new.into() }
    }

    pub fn whole_path(&self) -> String {
        format!("/work/app/{}", self.path)
    }

    pub fn hunks(&self, context: usize) -> String {
        let diff = similar::TextDiff::from_lines(self.before.as_deref().unwrap_or_default(), &self.after);
        diff.unified_diff().context_radius(context).to_string()
    }

    /// As Claude Code logs it.
    pub fn call(&self) -> Call {
        let input = json!({ "file_path": self.path, "old_string": self.old, "new_string": self.new });
        Call::new("Edit", input, json!({ "originalFile": self.before }))
    }
}

pub fn edited(path: &str, before: &str, old: &str, new: &str) -> Call {
    Rewrite::new(path, before, old, new).call()
}

pub fn written(path: &str, before: Option<&str>, text: &str) -> Call {
    let result =
        json!({ "type": if before.is_some() { "update" } else { "create" }, "originalFile": before });
    Call::new("Write", json!({ "file_path": path, "content": text }), result)
}

impl Transcript {
    pub fn run(&mut self, command: &str, output: &str) -> &mut Self {
        let call = Call::new("Bash", json!({ "command": command }), Value::Null);
        self.ask(&call).answer(&call, output, output.starts_with("Exit code"))
    }
}

/// Runs the system's git in a folder, with none of this machine's config.
pub fn git(folder: &Path, args: &[&str]) -> String {
    let mut command = Command::new("git");
    let kept = ["PATH", "SYSTEMROOT"].into_iter().filter_map(|name| Some((name, std::env::var_os(name)?)));
    let dates = ["GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"].map(|name| (name, "2026-01-01T00:00:00Z"));
    command.env_clear().envs(kept).envs(dates).env("GIT_CONFIG_NOSYSTEM", "1").current_dir(folder);
    let output = command
        .args(["-c", "user.name=Test", "-c", "user.email=test@example.com"])
        .args(args)
        .output()
        .unwrap();
    assert!(output.status.success(), "git {args:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8_lossy(&output.stdout).into()
}

pub fn commit(folder: &Path, subject: &str) {
    git(folder, &["add", "-A"]);
    git(folder, &["commit", "-q", "--allow-empty", "-m", subject]);
}

pub fn repository(folder: &Path, files: &[(&str, &str)]) {
    fs::create_dir_all(folder).unwrap();
    git(folder, &["init", "-q", "-b", "main"]);
    files.iter().for_each(|(path, text)| write(&folder.join(path), text));
    commit(folder, "Begin");
}

pub fn apply(folder: &Path, patch: &str) {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, patch).unwrap();
    git(folder, &["apply", "--allow-empty", "--whitespace=nowarn", &text(file.path())]);
}

impl Home {
    /// One that can find git.
    pub fn app_with_git(&self) -> Yardlight {
        let path = std::env::var_os("PATH").unwrap();
        let mut env =
            Env::new(Platform::Linux, [("HOME", self.path.clone().into_os_string()), ("PATH", path)]);
        env.running = crate::agents::running;
        Yardlight::new(env, Options::default()).unwrap()
    }

    pub fn transcript_in(&self, session: &str, folder: &Path) -> Transcript {
        let mut log = self.transcript(session);
        log.extra = json!({ "cwd": folder });
        log
    }
}

pub fn diff(app: &Yardlight, subtask: Option<u32>) -> Diff {
    app.sync().unwrap();
    app.diff(SESSION.into(), DiffQuery { subtask, branch: None }).unwrap()
}

/// Each as "path +added -removed", with `~` after one that is not exact.
pub fn counts(files: &[FileChange]) -> Vec<String> {
    let line = |it: &FileChange| {
        format!("{} +{} -{}{}", it.path, it.added, it.removed, if it.exact { "" } else { " ~" })
    };
    files.iter().map(line).collect()
}
