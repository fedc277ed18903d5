//! Finds the repository that a working folder belongs to, from git's own files.

use std::{
    fs,
    io::Read,
    path::{Path, PathBuf},
};

use super::Index;
use crate::{Result, files::real, text::project_path};

/// A pointer to a folder is one path long.
const POINTER_BYTES: u64 = 8192;

/// The folder that a file of git's names, which may be relative to that file.
fn pointed_at(file: &Path) -> Option<PathBuf> {
    let mut text = String::new();
    fs::File::open(Some(file).filter(|file| file.is_file())?)
        .ok()?
        .take(POINTER_BYTES)
        .read_to_string(&mut text)
        .ok()?;
    Some(real(&file.parent()?.join(text.trim().trim_start_matches("gitdir:").trim_start())))
}

/// The main worktree, for a folder that has `.git` in it.
fn main_worktree(top: &Path) -> PathBuf {
    let linked = pointed_at(&top.join(".git")).and_then(|own| {
        // The repository may have dropped its record of the worktree.
        let unrecorded =
            || own.parent().filter(|all| all.ends_with("worktrees"))?.parent().map(Path::to_owned);
        pointed_at(&own.join("commondir")).or_else(unrecorded)
    });
    match linked {
        // A bare repository has no main worktree, and stands for itself unless it is hidden.
        Some(common) if common.file_name().is_some_and(|name| name.to_string_lossy().starts_with('.')) => {
            common.parent().map_or(common.clone(), Path::to_owned)
        }
        Some(common) => common,
        None => real(top),
    }
}

impl Index {
    /// `None` if no folder at or above it is a repository's.
    pub(super) fn repository_of(&self, folder: &str) -> Option<String> {
        let (folder, home) = (Some(Path::new(folder)).filter(|it| it.is_absolute())?, self.env.home());
        // A home that is kept in git does not make one project of all that lies in it.
        let mut above = folder.ancestors().take_while(|top| *top == folder || Some(*top) != home.as_deref());
        let top = above.find_map(|top| {
            // Editors keep a repository's worktrees beside it, which still tells once they are gone.
            let beside =
                top.extension().is_some_and(|ending| ending == "worktrees").then(|| top.with_extension(""));
            [top.to_owned()].into_iter().chain(beside).find(|top| top.join(".git").exists())
        })?;
        Some(project_path(main_worktree(&top).to_str()?.to_owned()))
    }

    /// Looks again at the folders that were in no repository.
    pub(super) fn find_repositories(&self) -> Result<()> {
        for (folder, _) in self.store.working_folders()?.into_iter().filter(|(_, known)| known.is_none()) {
            if let Some(repository) = self.repository_of(&folder) {
                self.store.set_repository(&folder, &repository)?;
            }
        }
        Ok(())
    }
}
