//! What a session or a branch has changed, and the review of it.

use serde::{Deserialize, Serialize};
use specta::Type;
use utoipa::{IntoParams, ToSchema};

use super::Timestamp;

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize, Type, IntoParams)]
#[serde(default)]
#[into_params(parameter_in = Query)]
pub struct DiffQuery {
    /// Only what followed this prompt, counted from 0.
    pub subtask: Option<u32>,
    /// Git's view of the working folder: all since the merge base, whoever changed it.
    pub branch: Option<bool>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, Type, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Diff {
    pub files: Vec<FileChange>,
    /// The commands that may have changed files without naming them. Those files are listed only where they are known.
    pub unclear_commands: Vec<String>,
    pub commits: Vec<Commit>,
    pub checks: Vec<Check>,
    /// What each file's `origins` point to.
    pub origins: Vec<EditOrigin>,
    /// Null unless git's view was asked for.
    pub branch: Option<Branch>,
    pub review: Review,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, Type, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct FileChange {
    /// Relative to the working folder, where it lies inside it. In git's view, relative to the worktree.
    pub path: String,
    pub renamed_from: Option<String>,
    pub status: FileStatus,
    pub added: u32,
    pub removed: u32,
    /// In git's format. A hunk whose place in the file is not known has no line numbers.
    pub patch: String,
    pub exact: bool,
    /// `patch` is fit for `git apply`.
    pub applies: bool,
    /// Why it is not exact, or does not apply.
    pub note: Option<String>,
    pub binary: bool,
    /// For each hunk, the calls behind it. A change that has no hunks has one entry.
    pub origins: Vec<Vec<u32>>,
    /// The ids of the sessions that made those calls.
    pub sessions: Vec<String>,
    /// It has a change that no logged call explains.
    pub unexplained: bool,
    /// The numbers of the hunks, from 0, that have such a change.
    pub unexplained_hunks: Vec<u32>,
    /// In git's view: it differs from the last commit.
    pub uncommitted: bool,
    /// In git's view: the other worktrees that change it too.
    pub worktrees: Vec<String>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, Type, ToSchema)]
#[serde(rename_all = "camelCase")]
pub enum FileStatus {
    Added,
    #[default]
    Changed,
    Renamed,
    Deleted,
}

/// A call that changed a file, with what led to it.
#[derive(Debug, Clone, Serialize, Deserialize, Type, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct EditOrigin {
    pub session_id: String,
    pub session_title: String,
    pub subtask: u32,
    pub message: u32,
    /// Its opening, on one line.
    pub prompt: String,
    /// The opening of what the agent last said before the call.
    pub explanation: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, Type, ToSchema)]
pub struct Commit {
    pub hash: String,
    pub subject: String,
}

/// One run of a command.
#[derive(Debug, Clone, Default, Serialize, Deserialize, Type, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct CommandRun {
    pub command: String,
    /// Null where it cannot be told, as when a pipe hid the exit code and the output shows no failure.
    pub passed: Option<bool>,
    /// Of a long one, its failures and its end.
    pub output: String,
    pub session_id: String,
    pub message: u32,
    pub timestamp: Option<Timestamp>,
}

/// The last run of a test, build or lint command.
#[derive(Debug, Clone, Serialize, Deserialize, Type, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Check {
    #[serde(flatten)]
    pub run: CommandRun,
    pub edits_after: u32,
}

/// Where a worktree stands in git.
#[derive(Debug, Clone, Serialize, Deserialize, Type, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Branch {
    /// Null if no branch is checked out.
    pub name: Option<String>,
    /// What it is compared with. Null if that is only its own last commit.
    pub base: Option<String>,
    /// Something is not committed.
    pub dirty: bool,
    /// Its last commit is on a remote, as far as the repository last heard.
    pub pushed: bool,
    /// As one of its sessions logged it.
    pub pull_request: Option<String>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, Type, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Review {
    pub id: String,
    /// It has changes that were not accepted.
    pub unreviewed: bool,
    /// It has changes, and they were all accepted.
    pub accepted: bool,
    /// It differs after each further edit. Given when accepting, it keeps unseen edits from being accepted.
    pub version: String,
    pub comments: Vec<Comment>,
    /// The comments as a prompt. Empty if there are none.
    pub prompt: String,
}

/// A remark on a line of a diff. A line has at most one.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, Type, ToSchema)]
pub struct Comment {
    pub path: String,
    /// Its number in the file, from 1. 0 where that is not known.
    pub line: u32,
    /// The line as the diff has it, with its sign.
    pub code: String,
    pub text: String,
}

/// What came between a command's failure and its next run that did not fail.
#[derive(Debug, Clone, Serialize, Deserialize, Type, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Fix {
    pub failure: CommandRun,
    /// Null if it never passed. Its own `passed` is null if it only showed no failure.
    pub pass: Option<CommandRun>,
    pub files: Vec<FileChange>,
    pub origins: Vec<EditOrigin>,
    /// The other commands between the two, such as one that installs a package.
    pub commands: Vec<String>,
}
