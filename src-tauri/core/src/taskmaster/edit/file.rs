//! Writes a change: lock, read again, splice, rename.

use std::{
    collections::BTreeSet,
    io,
    path::{Path, PathBuf},
};

use super::{
    lock::Lock,
    splice::Splice,
    target::{failure, read_exact},
};
use crate::{Env, Error, ErrorCode, Result, files, taskmaster::read::Document};

/// How often to start again when a program that takes no lock writes in between.
const ATTEMPTS: usize = 5;

/// Runs `change` on the file as it is under the lock. It gives the edits, if there are any. The files `beside` it are locked too.
pub fn edit(
    env: &Env,
    file: &Path,
    beside: &[PathBuf],
    mut change: impl FnMut(&Document) -> Result<Option<Splice>>,
) -> Result<()> {
    let failed = |action, path: &Path, cause| {
        Error::new(
            ErrorCode::UpdateSubtaskCoreError,
            format!("{} {} is unchanged.", Error::io(action, path, &cause), file.display()),
        )
    };
    // Through a link, another program may lock the file by either name. All take their locks in one order, so none waits in a circle.
    let names = |file: &Path| {
        [
            file.parent().zip(file.file_name()).map(|(folder, name)| files::real(folder).join(name)),
            dunce::canonicalize(file).ok(),
        ]
    };
    let names: BTreeSet<_> =
        beside.iter().map(PathBuf::as_path).chain([file]).flat_map(names).flatten().collect();
    let lock = |file: &PathBuf| {
        Lock::take(file, env.timeouts.lock)
            .map_err(|cause| failed("take the lock", &Lock::path_for(file), cause))
    };
    let locks = names.iter().map(lock).collect::<Result<Vec<_>>>()?;
    for _ in 0..ATTEMPTS {
        let old = read_exact(file)?;
        let Some(splice) = change(&Document::parse(&old.text).map_err(|cause| failure(file, &cause))?)?
        else {
            return Ok(());
        };
        let is_unchanged =
            || locks.iter().all(Lock::is_fresh) && files::holds(file, &old.pieces()).unwrap_or(false);
        let new = splice.pieces(&old.text, 0..old.text.len());
        let new: Vec<_> =
            [&old.mark[..]].into_iter().chain(new.iter().map(|piece| piece.as_bytes())).collect();
        match files::replace(file, &new, is_unchanged) {
            Err(cause) if cause.kind() == io::ErrorKind::Interrupted => {}
            outcome => return outcome.map_err(|cause| failed("write", file, cause)),
        }
    }
    Err(failure(file, "keeps being changed by another program"))
}
