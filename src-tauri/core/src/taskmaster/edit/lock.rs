//! Taskmaster's lock on a tasks file.
//!
//! Its two engines use the same path, one as a file and one as a folder. Both wait for a folder,
//! and both recover from a stale one, so ours is a folder.

use std::{
    fs, io,
    path::{Path, PathBuf},
    thread,
    time::{Duration, Instant, SystemTime},
};

/// Taskmaster's own limit. A holder that needs longer keeps touching its lock.
const STALE: Duration = Duration::from_secs(10);

/// Held until it is dropped.
pub struct Lock {
    path: PathBuf,
    /// Tells it from one that another program took after clearing it.
    made: Option<SystemTime>,
    taken: Instant,
}

impl Lock {
    pub fn path_for(file: &Path) -> PathBuf {
        file.with_added_extension("lock")
    }

    pub fn take(file: &Path, timeout: Duration) -> io::Result<Self> {
        let (path, deadline) = (Self::path_for(file), Instant::now() + timeout);
        loop {
            match fs::create_dir(&path) {
                Ok(()) => return Ok(Self { made: modified(&path), taken: Instant::now(), path }),
                // Windows refuses a name whose folder is still being deleted.
                Err(error)
                    if error.kind() == io::ErrorKind::AlreadyExists
                        || (cfg!(windows) && Instant::now() < deadline) => {}
                Err(error) => return Err(error),
            }
            if Instant::now() >= deadline {
                return Err(io::Error::new(
                    io::ErrorKind::TimedOut,
                    "another program has been holding it all along",
                ));
            }
            if is_stale(&path) {
                clear(&path);
            }
            // At random, so that waiters do not all wake together.
            thread::sleep(Duration::from_millis(fastrand::u64(2..30)));
        }
    }

    /// False if it has been held for so long that another program may have cleared it.
    pub fn is_fresh(&self) -> bool {
        self.is_ours() && self.taken.elapsed() < STALE - Duration::from_secs(1)
    }

    fn is_ours(&self) -> bool {
        modified(&self.path) == self.made
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        if self.is_ours() {
            let _ = fs::remove_dir(&self.path);
        }
    }
}

fn modified(path: &Path) -> Option<SystemTime> {
    fs::symlink_metadata(path).and_then(|lock| lock.modified()).ok()
}

/// A network drive stamps files by a clock of its own, so a lock that looks old is compared with a new file beside it.
fn is_stale(path: &Path) -> bool {
    let Some(made) = modified(path) else { return false };
    // A time in the future counts too, or a wrong clock would keep the lock for good.
    let is_old_at =
        |now: SystemTime| now.duration_since(made).unwrap_or_else(|ahead| ahead.duration()) > STALE;
    let time_of_disk = || tempfile::tempfile_in(path.parent()?).ok()?.metadata().ok()?.modified().ok();
    is_old_at(SystemTime::now()) && time_of_disk().is_none_or(is_old_at)
}

/// Of two waiters that both saw it stale, the slower must not clear the lock that the faster has
/// just taken. So they take turns, by a lock of the system's on the folder, and look again.
fn clear(path: &Path) {
    let turn = match cfg!(windows) {
        // It cannot lock a folder. Its temporary one is the person's own.
        true => fs::File::create(std::env::temp_dir().join("yardlight-clearing.lock")).ok(),
        false => path.parent().and_then(|folder| fs::File::open(folder).ok()),
    };
    let is_another_clearing =
        turn.as_ref().is_some_and(|turn| matches!(turn.try_lock(), Err(fs::TryLockError::WouldBlock)));
    if !is_another_clearing && is_stale(path) {
        let _ = fs::remove_dir(path).or_else(|_| fs::remove_file(path));
    }
}
