//! Finds a folder's repository and its worktrees, from git's own files.

use std::{
    fs,
    io::Read,
    path::{Path, PathBuf},
};

use crate::{
    files::real,
    text::{last_segment, project_path},
};

/// A pointer to a folder is one path long.
const POINTER_BYTES: u64 = 8192;

fn small_text(file: &Path) -> Option<String> {
    let mut text = String::new();
    fs::File::open(Some(file).filter(|file| file.is_file())?)
        .ok()?
        .take(POINTER_BYTES)
        .read_to_string(&mut text)
        .ok()?;
    Some(text.trim().to_owned())
}

/// The path that a file of git's names, which may be relative to that file.
fn pointed_at(file: &Path) -> Option<PathBuf> {
    Some(real(&file.parent()?.join(small_text(file)?.trim_start_matches("gitdir:").trim_start())))
}

/// The folder that all the worktrees share, if `top` is a linked one.
fn common_folder(top: &Path) -> Option<PathBuf> {
    let own = pointed_at(&top.join(".git"))?;
    // The repository may have dropped its record of the worktree.
    let unrecorded = || own.parent().filter(|all| all.ends_with("worktrees"))?.parent().map(Path::to_owned);
    pointed_at(&own.join("commondir")).or_else(unrecorded)
}

/// The main worktree, for a folder that has `.git` in it.
fn main_worktree(top: &Path) -> PathBuf {
    match common_folder(top) {
        // A bare repository has no main worktree, and stands for itself unless it is hidden.
        Some(common) if common.file_name().is_some_and(|name| name.to_string_lossy().starts_with('.')) => {
            common.parent().map_or(common.clone(), Path::to_owned)
        }
        Some(common) => common,
        None => real(top),
    }
}

/// Those of the repository that `top` is a worktree of, the main one first. Each comes with its branch.
pub fn worktrees(top: &Path) -> Vec<(PathBuf, Option<String>)> {
    let branch =
        |folder: &Path| Some(small_text(&folder.join("HEAD"))?.strip_prefix("ref: refs/heads/")?.to_owned());
    let common = common_folder(top).unwrap_or(top.join(".git"));
    let records =
        fs::read_dir(common.join("worktrees")).into_iter().flatten().flatten().map(|entry| entry.path());
    let mut linked: Vec<_> = records
        .filter_map(|record| {
            Some((pointed_at(&record.join("gitdir"))?.parent()?.to_owned(), branch(&record)))
        })
        .collect();
    linked.sort();
    [(main_worktree(top), branch(&common))].into_iter().chain(linked).collect()
}

/// The main worktree. `None` if no folder at or above this one is a repository's.
pub fn of_folder(folder: &str, home: Option<&Path>) -> Option<String> {
    let folder = Some(Path::new(folder)).filter(|it| it.is_absolute())?;
    // A home that is kept in git does not make one project of all that lies in it.
    let mut above = folder.ancestors().take_while(|top| *top == folder || Some(*top) != home);
    let top = above.find_map(|top| {
        // Editors keep a repository's worktrees beside it, which still tells once they are gone.
        let beside =
            top.extension().is_some_and(|ending| ending == "worktrees").then(|| top.with_extension(""));
        [top.to_owned()].into_iter().chain(beside).find(|top| top.join(".git").exists())
    })?;
    Some(project_path(main_worktree(&top).to_str()?.to_owned()))
}

/// Places a worktree that had gone before it was seen, among the repositories that are known.
pub struct RemovedWorktrees {
    /// Each with the worktrees that git still has a record of.
    repositories: Vec<(String, Vec<PathBuf>)>,
}

impl RemovedWorktrees {
    pub fn of(repositories: impl IntoIterator<Item = String>) -> Self {
        let recorded =
            |main: &str| worktrees(main.as_ref()).into_iter().skip(1).map(|(top, _)| top).collect();
        Self { repositories: repositories.into_iter().map(|main| (main.clone(), recorded(&main))).collect() }
    }

    /// By git's record, or by a folder such as `worktrees/NAME` or `NAME-worktrees`, if only one repository fits.
    pub fn repository_of(&self, folder: &Path) -> Option<String> {
        let fits = |(main, recorded): &&(String, Vec<PathBuf>)| {
            let name = last_segment(main);
            let is_named = |above: &Path| {
                above.ends_with(Path::new("worktrees").join(name))
                    || above.ends_with(format!("{name}-worktrees"))
            };
            recorded.iter().any(|top| folder.starts_with(top)) || folder.ancestors().skip(1).any(is_named)
        };
        let mut fitting = self.repositories.iter().filter(fits);
        fitting.next().filter(|_| fitting.next().is_none()).map(|(main, _)| main.clone())
    }
}
