//! Asks the system's git. It only reads, takes no lock, and runs no program that a repository's config names.

use std::{
    path::{Path, PathBuf},
    process::Command,
    time::Duration,
};

use crate::{
    Account, Error, ErrorCode, Result,
    error::io_cause,
    helper_program::{self, Ran},
    text::one_line,
};

const TIMEOUT: Duration = Duration::from_secs(20);
/// By these git finds the person's own config, which says what is ignored and whose repositories are trusted.
const PASSED_ON: [&str; 7] =
    ["PATH", "HOME", "XDG_CONFIG_HOME", "USERPROFILE", "HOMEDRIVE", "HOMEPATH", "SYSTEMROOT"];
/// A partial clone would otherwise fetch what it lacks, through whatever its config names.
const VARIABLES: [(&str, &str); 5] = [
    ("GIT_OPTIONAL_LOCKS", "0"),
    ("GIT_NO_LAZY_FETCH", "1"),
    ("GIT_ALLOW_PROTOCOL", "none"),
    ("GIT_TERMINAL_PROMPT", "0"),
    ("LC_ALL", "C"),
];
const SETTINGS: [&str; 4] =
    ["core.fsmonitor=", "core.hooksPath=/dev/null", "core.quotePath=false", "diff.suppressBlankEmpty=false"];
/// For every command that compares files. A submodule has a config of its own.
const COMPARING: [&str; 4] = ["--no-ext-diff", "--no-textconv", "--no-color", "--ignore-submodules=dirty"];

pub struct Git<'a> {
    account: &'a Account,
    /// The top of the worktree.
    pub top: PathBuf,
    settings: Vec<String>,
}

/// The top of the worktree that a folder lies in. The folder itself may be gone.
pub fn top_of(folder: &Path) -> Option<&Path> {
    folder.ancestors().find(|top| top.is_absolute() && top.join(".git").exists())
}

impl<'a> Git<'a> {
    pub fn open(account: &'a Account, folder: &Path) -> Result<Self> {
        let missing = |what| {
            Error::new(ErrorCode::NotFound, format!("The working folder {} {what}.", folder.display()))
        };
        if !folder.is_dir() {
            return Err(missing("is not on this machine, so git cannot be asked about it"));
        }
        let top = top_of(folder).ok_or_else(|| missing("is not in a git repository"))?.to_owned();
        let mut git = Self { account, top, settings: SETTINGS.map(String::from).into() };
        // Comparing a file runs the filter that its attributes name, and no one switch turns all filters off.
        for key in git.list(&["config", "--list", "--name-only", "-z"])? {
            let Some((filter, _)) = key.rsplit_once('.').filter(|_| key.starts_with("filter.")) else {
                continue;
            };
            if filter.contains(['=', char::REPLACEMENT_CHARACTER]) {
                return Err(git.failure("its config has a filter that cannot be turned off"));
            }
            git.settings.extend(
                ["clean=", "smudge=", "process=", "required=false"].map(|it| format!("{filter}.{it}")),
            );
        }
        Ok(git)
    }

    fn failure(&self, cause: &str) -> Error {
        Error::new(
            ErrorCode::Io,
            format!("Git cannot read {}: {}.", self.top.display(), one_line(cause, 400)),
        )
    }

    fn run(&self, args: &[&str]) -> Result<Ran> {
        let mut command = Command::new("git");
        let passed_on = PASSED_ON.iter().filter_map(|name| Some((name, self.account.path(name)?)));
        command.env_clear().envs(passed_on).envs(VARIABLES).arg("--no-pager").arg("-C").arg(&self.top);
        // The config could name any other folder as the worktree.
        command
            .arg("--work-tree=.")
            .args(self.settings.iter().flat_map(|setting| ["-c", setting]))
            .args(args);
        helper_program::run(&mut command, TIMEOUT).map_err(|cause| match cause.kind() {
            std::io::ErrorKind::NotFound => self.failure("it is not installed, or not on the PATH"),
            _ => self.failure(&io_cause(&cause)),
        })
    }

    pub fn bytes(&self, args: &[&str]) -> Result<Vec<u8>> {
        let Ran { code, output, complaint } = self.run(args)?;
        if code == Some(0) { Ok(output) } else { Err(self.failure(&complaint)) }
    }

    /// `None` if git has no answer, as for a branch that does not exist.
    pub fn line(&self, args: &[&str]) -> Option<String> {
        Some(String::from_utf8(self.bytes(args).ok()?).ok()?.trim().to_owned())
            .filter(|line| !line.is_empty())
    }

    /// For a command that is given `-z`.
    pub fn list(&self, args: &[&str]) -> Result<Vec<String>> {
        let bytes = self.bytes(args)?;
        Ok(String::from_utf8_lossy(&bytes).split_terminator('\0').map(String::from).collect())
    }

    /// The worktree against a commit. Unlike `git diff`, this never refreshes the index.
    pub fn compare(&self, commit: &str, options: &[&str]) -> Result<Vec<u8>> {
        // With "dirty", git still never looks inside a submodule.
        self.bytes(&[&["diff-index"], &COMPARING[..], options, &[commit, "--"]].concat())
    }

    /// The patch that adds a file which git does not track.
    pub fn adding(&self, path: &str) -> Result<Vec<u8>> {
        let options =
            ["--no-index", "--binary", "--src-prefix=a/", "--dst-prefix=b/", "--", "/dev/null", path];
        self.run(&[&["diff"], &COMPARING[..], &options].concat()).map(|ran| ran.output)
    }
}
