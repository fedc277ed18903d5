//! What a working folder can add to the log: a file's text now, and in the commit before the session.

use std::{
    cell::OnceCell,
    collections::BTreeSet,
    fs,
    path::{Component, Path, PathBuf},
};

use super::git::{self, Git};
use crate::{Account, files::real, mask::Masker, model::*};

/// A larger file is not read.
pub const MAX_FILE_BYTES: u64 = 4 << 20;
/// An agent logs a call a moment before or after it writes the file.
const SLACK_MILLIS: i64 = 2000;

pub struct Folder<'a> {
    account: &'a Account,
    masker: Masker,
    /// `None` if it is not on this machine.
    path: Option<PathBuf>,
    /// The way to it from the top of its worktree, by which `git apply` knows its files.
    pub prefix: String,
    started_at: Option<Timestamp>,
    ended_at: Option<Timestamp>,
    /// With the last commit before the session.
    git: OnceCell<Option<(Git<'a>, String)>>,
    paths: OnceCell<Option<BTreeSet<String>>>,
    touched: OnceCell<Vec<(String, i64, bool)>>,
}

pub struct OnDisk {
    pub text: String,
    pub modified_millis: i64,
}

pub fn is_between(millis: i64, start: Option<Timestamp>, end: Option<Timestamp>) -> bool {
    let span = start.zip(end).map(|(start, end)| start.millis() - SLACK_MILLIS..end.millis() + SLACK_MILLIS);
    span.is_some_and(|span| span.contains(&millis))
}

/// Whether a path lies below the folder that it is relative to, on any system.
pub fn is_inside(path: &str) -> bool {
    let is_name = |part| matches!(part, Component::Normal(name) if name != ".git");
    !path.is_empty()
        && path.get(1..2) != Some(":")
        && !path.starts_with('~')
        && Path::new(path).components().all(is_name)
}

/// Whether a path lies below a folder. Both are relative to the same one.
pub fn holds(folder: &str, path: &str) -> bool {
    path.strip_prefix(folder).is_some_and(|rest| rest.starts_with('/'))
}

/// The way from the top of its worktree to a folder, with a slash at its end. Empty for the top, or if the folder is gone.
pub fn prefix_of(folder: Option<&str>) -> String {
    let path = folder.map(Path::new).filter(|it| it.is_absolute() && it.is_dir()).map(real);
    let below = path.as_deref().and_then(|path| path.strip_prefix(git::top_of(path)?).ok());
    below.into_iter().flatten().map(|part| format!("{}/", part.to_string_lossy())).collect()
}

impl<'a> Folder<'a> {
    pub fn new(
        account: &'a Account,
        masker: Masker,
        session: &SessionSummary,
        ended_at: Option<Timestamp>,
    ) -> Self {
        let path =
            session.project.as_deref().map(Path::new).filter(|it| it.is_absolute() && it.is_dir()).map(real);
        let prefix = prefix_of(session.project.as_deref());
        Self {
            account,
            masker,
            path,
            prefix,
            started_at: session.started_at,
            ended_at,
            git: OnceCell::new(),
            paths: OnceCell::new(),
            touched: OnceCell::new(),
        }
    }

    fn at(&self, path: &str) -> Option<PathBuf> {
        // A link must not lead out of the folder.
        self.path.as_ref().filter(|_| is_inside(path)).map(|top| top.join(path)).filter(|it| real(it) == *it)
    }

    pub fn has_folder(&self, path: &str) -> bool {
        self.at(path).is_some_and(|it| it.is_dir())
    }

    pub fn read(&self, path: &str) -> Option<OnDisk> {
        let file = self.at(path)?;
        let facts = file.metadata().ok().filter(|it| it.is_file() && it.len() <= MAX_FILE_BYTES)?;
        let modified = facts.modified().ok()?.duration_since(std::time::UNIX_EPOCH).ok()?;
        let text = self.masker.text(&fs::read_to_string(file).ok()?).into();
        Some(OnDisk { text, modified_millis: modified.as_millis().try_into().ok()? })
    }

    /// Whether a file was last written between a call and the end of the session.
    pub fn is_from_session(&self, file: &OnDisk, call_at: Option<Timestamp>) -> bool {
        is_between(file.modified_millis, call_at, self.ended_at)
    }

    /// The files of the last commit that were last written during the session, or have gone from a folder that was. Each
    /// with that time, and whether it has gone.
    pub fn touched_paths(&self) -> &[(String, i64, bool)] {
        let touched = |path: &String| {
            let file = self.path.as_ref()?.join(path);
            let (depth, facts) = file
                .ancestors()
                .enumerate()
                .find_map(|(depth, it)| Some((depth, it.symlink_metadata().ok()?)))?;
            let millis = crate::files::modified(&facts)?.as_millis().try_into().ok()?;
            is_between(millis, self.started_at, self.ended_at).then(|| (path.clone(), millis, depth > 0))
        };
        self.touched
            .get_or_init(|| self.committed_paths().into_iter().flatten().filter_map(touched).collect())
    }

    fn last_commit(&self) -> Option<&(Git<'a>, String)> {
        let open = || {
            let git = Git::open(self.account, self.path.as_ref()?).ok()?;
            let before = format!("--min-age={}", self.started_at?.millis() / 1000);
            git.line(&["rev-list", "-1", "--first-parent", &before, "HEAD"]).map(|commit| (git, commit))
        };
        self.git.get_or_init(open).as_ref()
    }

    /// The folder's files in the last commit before the session.
    pub fn committed_paths(&self) -> Option<&BTreeSet<String>> {
        let list = || {
            let (git, commit) = self.last_commit()?;
            let paths = git.list(&["ls-tree", "-r", "--name-only", "-z", commit]).ok()?;
            Some(paths.iter().filter_map(|path| path.strip_prefix(&self.prefix)).map(String::from).collect())
        };
        self.paths.get_or_init(list).as_ref()
    }

    /// A file in the last commit before the session. `Some(None)` is one that is not text.
    pub fn committed(&self, path: &str) -> Option<Option<Content>> {
        let (git, commit) = self.last_commit().filter(|_| is_inside(path))?;
        // A worktree that lies inside this one has commits of its own.
        self.path.as_ref().filter(|folder| git::top_of(&folder.join(path)) == git::top_of(folder))?;
        let name = format!("{commit}:{}{path}", self.prefix);
        Some(match git.bytes(&["cat-file", "blob", &name]).map(String::from_utf8) {
            Ok(Ok(text)) if !text.contains('\0') => Some(Content::of(&self.masker.text(&text))),
            Err(_) if git.line(&["cat-file", "-t", &name]).is_none() => Some(Content::Absent),
            _ => None,
        })
    }
}
