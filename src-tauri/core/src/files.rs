//! Telling files apart, and writing them safely: our own, and the few of other programs that the person asks us to change.

use std::{
    fs,
    io::{self, Read, Write},
    path::{Path, PathBuf},
    thread,
    time::{Duration, Instant, UNIX_EPOCH},
};

const TEMPORARY: (&str, &str) = (".yardlight-", ".tmp");
/// No write of ours takes this long.
const ABANDONED: Duration = Duration::from_secs(60);
const IN_USE_TIMEOUT: Duration = Duration::from_secs(3);
const SHARING_VIOLATION: i32 = 32;

/// Our data holds prompts, so it is for its owner's eyes only.
pub fn create_private_dir(path: &Path) -> io::Result<()> {
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path)
}

/// Fails if the file exists.
pub fn create_private_file(path: &Path) -> io::Result<fs::File> {
    let mut options = fs::OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.write(true).create_new(true).open(path)
}

/// It is deleted when dropped, unless it is given a name first.
pub fn temporary_in(folder: &Path) -> io::Result<tempfile::NamedTempFile> {
    tempfile::Builder::new().prefix(TEMPORARY.0).suffix(TEMPORARY.1).tempfile_in(folder)
}

/// Deletes the temporary files of a Yardlight that was killed.
pub fn remove_leftovers(folder: &Path) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let is_ours = |name: &str| name.starts_with(TEMPORARY.0) && name.ends_with(TEMPORARY.1);
        let age = || entry.metadata().ok()?.modified().ok()?.elapsed().ok();
        if entry.file_name().to_str().is_some_and(is_ours) && age() > Some(ABANDONED) {
            let _ = fs::remove_file(entry.path());
        }
    }
}

/// Compares a piece at a time, so that a large file is not in memory twice.
pub fn holds(path: &Path, content: &[&[u8]]) -> io::Result<bool> {
    let (mut file, mut piece) = (fs::File::open(path)?, [0; 32 * 1024]);
    for wanted in content.iter().flat_map(|part| part.chunks(32 * 1024)) {
        file.read_exact(&mut piece[..wanted.len()])?;
        if piece[..wanted.len()] != *wanted {
            return Ok(false);
        }
    }
    Ok(file.read(&mut piece)? == 0)
}

/// The file that a link leads to, even if that is not there yet.
fn link_target(path: &Path) -> PathBuf {
    dunce::canonicalize(path).unwrap_or_else(|_| match (fs::read_link(path), path.parent()) {
        (Ok(target), Some(folder)) => folder.join(target),
        _ => path.to_owned(),
    })
}

/// Replaces a file in one step, so that no reader and no crash ever meets half of it.
/// Its permissions and owner stay, and a link stays a link. If at the last moment the file is not
/// `is_as_read`, it is left alone, and the error is `Interrupted`.
pub fn replace(path: &Path, pieces: &[&[u8]], is_as_read: impl Fn() -> bool) -> io::Result<()> {
    let target = link_target(path);
    let folder = target.parent().ok_or(io::ErrorKind::InvalidInput)?;
    let old = fs::metadata(&target).ok();
    // A rename would go through, but the person has marked the file as not to be changed.
    if old.as_ref().is_some_and(|old| old.permissions().readonly()) {
        return Err(io::Error::new(io::ErrorKind::PermissionDenied, "it is read-only"));
    }
    remove_leftovers(folder);
    let mut file = temporary_in(folder)?;
    pieces.iter().try_for_each(|piece| file.as_file_mut().write_all(piece))?;
    if let Some(old) = old {
        #[cfg(unix)]
        {
            use std::os::unix::fs::{MetadataExt, fchown};
            // Only root may give a file away, and for anyone else it is already theirs.
            let _ = fchown(file.as_file(), Some(old.uid()), Some(old.gid()));
        }
        file.as_file().set_permissions(old.permissions())?;
    }
    file.as_file().sync_all()?;
    rename_when_free(file, &target, is_as_read)?;
    // Makes the rename itself last. Windows cannot open a folder, and needs no such step.
    let _ = fs::File::open(folder).and_then(|folder| folder.sync_all());
    Ok(())
}

/// Windows refuses while any program has the target open, as editors and virus scanners do for a moment.
fn rename_when_free(
    mut file: tempfile::NamedTempFile,
    target: &Path,
    is_as_read: impl Fn() -> bool,
) -> io::Result<()> {
    let deadline = Instant::now() + IN_USE_TIMEOUT;
    while is_as_read() {
        let Err(refusal) = file.persist(target) else { return Ok(()) };
        let may_be_in_use = refusal.error.kind() == io::ErrorKind::PermissionDenied
            || (cfg!(windows) && refusal.error.raw_os_error() == Some(SHARING_VIOLATION));
        if !may_be_in_use {
            return Err(refusal.error);
        }
        if Instant::now() >= deadline {
            return Err(io::Error::other("another program holds it open, or it is not yours to replace"));
        }
        file = refusal.file;
        thread::sleep(Duration::from_millis(25));
    }
    Err(io::Error::new(io::ErrorKind::Interrupted, "another program changed it just now"))
}

/// Differs once another file has taken the name. Windows has no such number that is cheap and stable.
pub fn identity(file: &fs::Metadata) -> u64 {
    #[cfg(unix)]
    return std::os::unix::fs::MetadataExt::ino(file);
    #[cfg(not(unix))]
    return u64::from(file.is_file());
}

/// Since the epoch.
pub fn modified(file: &fs::Metadata) -> Option<Duration> {
    file.modified().ok()?.duration_since(UNIX_EPOCH).ok()
}

/// Absolute, with the links resolved in as much of it as exists, so that it stays the same when the rest appears.
pub fn real(path: &Path) -> PathBuf {
    dunce::canonicalize(path).unwrap_or_else(|_| {
        let path = std::path::absolute(path).unwrap_or(path.to_owned());
        path.parent().zip(path.file_name()).map_or(path.clone(), |(parent, name)| real(parent).join(name))
    })
}
