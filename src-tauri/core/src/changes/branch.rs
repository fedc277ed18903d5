//! Git's view of a worktree: all that it has changed since it left the main branch.

use std::{collections::BTreeSet, fs, path::Path};

use super::{
    folder::MAX_FILE_BYTES,
    git::Git,
    patch::{self, hunks_between, lines},
};
use crate::{Account, Result, files::real, mask::Masker, model::*, repository::worktrees};

const MAIN_BRANCHES: [&str; 4] = ["main", "master", "trunk", "develop"];
/// Further untracked files are listed without their text.
const MAX_UNTRACKED: usize = 1000;

pub struct Worktree<'a> {
    account: &'a Account,
    git: Git<'a>,
    /// The last commit, or the empty tree if there is none.
    head: String,
    pub branch: Option<String>,
}

impl<'a> Worktree<'a> {
    pub fn open(account: &'a Account, folder: &Path) -> Result<Self> {
        let git = Git::open(account, folder)?;
        let head = match git.line(&["rev-parse", "--verify", "--quiet", "HEAD"]) {
            Some(commit) => commit,
            None => {
                String::from_utf8_lossy(&git.bytes(&["hash-object", "-t", "tree", "--stdin"])?).trim().into()
            }
        };
        Ok(Self { account, head, branch: git.line(&["symbolic-ref", "--quiet", "--short", "HEAD"]), git })
    }

    pub fn top(&self) -> &Path {
        &self.git.top
    }

    /// The main branch, and the commit at which this one left it. The main branch itself is compared with its remote.
    pub fn base(&self) -> (Option<String>, String) {
        let named = self.git.line(&["symbolic-ref", "--quiet", "--short", "refs/remotes/origin/HEAD"]);
        let named = named.as_deref().and_then(|it| it.strip_prefix("origin/"));
        for main in named.into_iter().chain(MAIN_BRANCHES) {
            let is_own = self.branch.as_deref() == Some(main);
            let fork = |(kind, name): (&str, String)| {
                let commit = self.git.line(&["merge-base", &format!("refs/{kind}/{name}"), &self.head])?;
                let distance =
                    self.git.line(&["rev-list", "--count", &format!("{commit}..{}", self.head)])?;
                Some((distance.parse::<u32>().ok()?, name, commit))
            };
            let local = (!is_own).then(|| ("heads", main.to_owned()));
            // One of the two may lag behind the other.
            match local.into_iter().chain([("remotes", format!("origin/{main}"))]).filter_map(fork).min() {
                Some((_, name, commit)) => return (Some(name), commit),
                None if is_own => break,
                None => {}
            }
        }
        (None, self.head.clone())
    }

    /// The oldest first.
    pub fn commits(&self, base: &str) -> Vec<Commit> {
        let range = format!("{base}..{}", self.head);
        let listed = self.git.line(&["rev-list", "--reverse", "--format=:%H %s", &range]).unwrap_or_default();
        let commits = listed.lines().filter_map(|line| line.strip_prefix(':')?.split_once(' '));
        commits.map(|(hash, subject)| Commit { hash: hash.into(), subject: subject.into() }).collect()
    }

    pub fn committed_at(&self, commit: &str) -> Option<Timestamp> {
        let line = self.git.line(&["rev-list", "-1", "--timestamp", commit])?;
        Timestamp::from_millis(line.split(' ').next()?.parse::<i64>().ok()?.checked_mul(1000)?)
    }

    pub fn is_pushed(&self) -> bool {
        self.git
            .line(&["rev-list", "--count", "HEAD", "--not", "--remotes"])
            .is_some_and(|count| count == "0")
    }

    fn untracked(&self) -> Result<Vec<String>> {
        let mut paths = self.git.list(&["ls-files", "--others", "--exclude-standard", "-z"])?;
        // A repository inside this one is listed as a folder.
        paths.retain(|path| !path.ends_with('/'));
        Ok(paths)
    }

    fn changed_since(&self, commit: &str) -> Result<BTreeSet<String>> {
        let listed = self.git.compare(commit, &["--numstat", "--no-renames", "-z"])?;
        let listed = String::from_utf8_lossy(&listed);
        let tracked = listed.split('\0').filter_map(|entry| Some(entry.splitn(3, '\t').nth(2)?.to_owned()));
        Ok(tracked.chain(self.untracked()?).collect())
    }

    pub fn uncommitted(&self) -> Result<BTreeSet<String>> {
        self.changed_since(&self.head)
    }

    /// Each other worktree that can be read, with the files that it changes.
    pub fn others(&self) -> Vec<(String, BTreeSet<String>)> {
        let others = worktrees(self.top())
            .into_iter()
            .filter(|(top, _)| *top != real(self.top()) && top.join(".git").exists());
        let changes =
            |top: &Path| Self::open(self.account, top).and_then(|it| it.changed_since(&it.base().1)).ok();
        others.filter_map(|(top, _)| Some((top.display().to_string(), changes(&top)?))).collect()
    }

    pub fn files(&self, base: &str, masker: Masker) -> Result<Vec<FileChange>> {
        let printed =
            self.git.compare(base, &["-M", "--patch", "--binary", "--src-prefix=a/", "--dst-prefix=b/"])?;
        let mut starts: Vec<_> =
            memchr::memmem::find_iter(&printed, "\ndiff --git ").map(|at| at + 1).collect();
        starts.insert(0, 0);
        starts.push(printed.len());
        let parts = starts.windows(2).map(|span| &printed[span[0]..span[1]]);
        let mut files: Vec<_> = parts.filter_map(|part| of_part(part, masker)).collect();
        for (number, path) in self.untracked()?.into_iter().enumerate() {
            files.push(self.untracked_file(path, number < MAX_UNTRACKED, masker)?);
        }
        files.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(files)
    }

    fn untracked_file(&self, path: String, has_room: bool, masker: Masker) -> Result<FileChange> {
        let place = self.top().join(&path);
        let facts = place.symlink_metadata().ok().filter(|it| has_room && it.len() <= MAX_FILE_BYTES);
        let mut file = FileChange {
            path,
            status: FileStatus::Added,
            exact: true,
            applies: true,
            ..FileChange::default()
        };
        // Plain text is most of them, and needs no process of its own.
        let is_plain = |text: &String| !text.contains('\0') && !text.starts_with("#!");
        let text = facts
            .as_ref()
            .filter(|it| it.is_file())
            .and_then(|_| fs::read_to_string(&place).ok())
            .filter(is_plain);
        if text.is_none() {
            let printed = facts.map(|_| self.git.adding(&file.path)).transpose()?.unwrap_or_default();
            if let Some(file) = of_part(&printed, masker) {
                return Ok(file);
            }
            file.doubt("Git does not track it, and it is too large or one of too many to be read.", false);
        }
        Ok(patch::with_hunks(file, "", &hunks_between(&[], &lines(&masker.text(&text.unwrap_or_default())))))
    }
}

fn of_part(printed: &[u8], masker: Masker) -> Option<FileChange> {
    let text = String::from_utf8_lossy(printed);
    let header: Vec<_> = text.lines().take_while(|line| !line.starts_with("@@")).take(10).collect();
    let named = |opening: &str| header.iter().find_map(|line| line.strip_prefix(opening));
    // Without a rename, the first line has the same name twice.
    let names = named("diff --git ")?;
    let path = named("rename to ")
        .map(unquoted)
        .or_else(|| Some(unquoted(names.get(..names.len() / 2)?).get(2..)?.into()))?;
    Some(patch::of_git(
        path,
        named("rename from ").map(unquoted),
        masker.text(&text).into(),
        str::from_utf8(printed).is_ok(),
    ))
}

/// Git quotes a name as C does, if it has a quote, a backslash or a control character.
fn unquoted(name: &str) -> String {
    Some(name)
        .filter(|it| it.starts_with('"'))
        .and_then(|it| serde_json::from_str(it).ok())
        .unwrap_or(name.into())
}
