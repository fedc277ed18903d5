//! The folder through which a waiting hook and whoever answers it meet. Only the person's own user can enter it.
//!
//! The hook puts its event in `ID.ask`, and holds a lock on that for as long as it lives. The first to write `ID.answer`
//! wins. The hook takes the answer by linking it to `ID.taken`, which fails if the answer has been withdrawn.

use std::{
    fs::{self, File, TryLockError},
    io::{self, Write},
    path::{Path, PathBuf},
    thread,
    time::{Duration, Instant},
};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{
    files,
    model::{Agent, Decision, Timestamp},
    sources::{Asked, Sources, json},
};

/// A hook that is not stopped takes an answer in a small part of this.
const TIMEOUT: Duration = Duration::from_secs(3);

pub struct Asks(PathBuf);

#[derive(Serialize, Deserialize)]
struct AskFile {
    agent: Agent,
    at: Timestamp,
    event: Value,
}

/// A request whose hook is waiting.
#[derive(Clone)]
pub struct Ask {
    pub id: String,
    pub agent: Agent,
    pub asked: Asked,
}

/// The hook's side. Dropping it withdraws the request.
pub struct Posted {
    path: PathBuf,
    _locked: File,
}

impl Asks {
    pub fn of(data_dir: &Path) -> Self {
        Self(data_dir.join("asks"))
    }

    fn file(&self, id: &str, ending: &str) -> PathBuf {
        self.0.join(format!("{id}.{ending}"))
    }

    /// The oldest first. What a killed process has left behind is deleted on the way.
    pub fn open(&self, sources: Sources) -> Vec<Ask> {
        let mut asks = Vec::new();
        for path in fs::read_dir(&self.0).into_iter().flatten().flatten().map(|entry| entry.path()) {
            let is_ask = path.extension().is_some_and(|ending| ending == "ask");
            let age = || fs::metadata(&path).ok()?.modified().ok()?.elapsed().ok();
            if is_ask && is_held(&path) {
                asks.extend(read(&path, sources));
            } else if is_ask || age() > Some(20 * TIMEOUT) {
                let _ = fs::remove_file(path);
            }
        }
        asks.sort_by_key(|ask| ask.asked.call.at);
        asks
    }

    /// A session has one dialog at a time, so any earlier request of it is withdrawn.
    pub fn post(&self, agent: Agent, event: &Value, asked: &Asked, sources: Sources) -> io::Result<Posted> {
        files::create_private_dir(&self.0)?;
        let mut file = files::temporary_in(&self.0)?;
        require_private(&self.0, file.as_file())?;
        for earlier in self.open(sources).iter().filter(|it| it.asked.session_id == asked.session_id) {
            let _ = fs::remove_file(self.file(&earlier.id, "ask"));
        }
        file.write_all(&serde_json::to_vec(&AskFile { agent, at: asked.call.at, event: event.clone() })?)?;
        // On Windows, an exclusive lock would keep others from reading.
        file.as_file().lock_shared()?;
        let path = self.file(&format!("{:016x}", fastrand::u64(..)), "ask");
        Ok(Posted { _locked: file.persist_noclobber(&path)?, path })
    }

    /// Their hooks then end.
    pub fn withdraw_all(&self, sources: Sources) {
        self.open(sources).iter().for_each(|ask| drop(fs::remove_file(self.file(&ask.id, "ask"))));
    }

    /// Returns whether the hook took it.
    pub fn answer(&self, id: &str, decision: &Decision) -> io::Result<bool> {
        let [ask, answer, taken] = ["ask", "answer", "taken"].map(|ending| self.file(id, ending));
        let mut file = files::temporary_in(&self.0)?;
        file.write_all(&serde_json::to_vec(decision)?)?;
        match file.persist_noclobber(&answer) {
            Err(cause) if cause.error.kind() == io::ErrorKind::AlreadyExists => return Ok(false),
            written => drop(written?),
        }
        let deadline = Instant::now() + TIMEOUT;
        while is_held(&ask) && Instant::now() < deadline {
            thread::sleep(Duration::from_millis(2));
        }
        // While the answer is there, nobody else can give one and mistake this receipt for theirs.
        let was_taken = fs::remove_file(&taken).is_ok();
        let _ = fs::remove_file(answer);
        Ok(was_taken || fs::remove_file(taken).is_ok())
    }
}

impl Posted {
    pub fn is_withdrawn(&self) -> bool {
        !self.path.exists()
    }

    pub fn has_answer(&self) -> bool {
        self.path.with_extension("answer").exists()
    }

    pub fn take_answer(&self) -> Option<Decision> {
        let answer = self.path.with_extension("answer");
        let decision = serde_json::from_slice(&json::read_bytes(&answer).ok()?).ok()?;
        fs::hard_link(answer, self.path.with_extension("taken")).ok().map(|()| decision)
    }
}

impl Drop for Posted {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.path);
    }
}

fn is_held(ask: &Path) -> bool {
    // Opening a pipe would wait for ever.
    ask.is_file()
        && File::open(ask).is_ok_and(|file| matches!(file.try_lock(), Err(TryLockError::WouldBlock)))
}

fn read(path: &Path, sources: Sources) -> Option<Ask> {
    let AskFile { agent, at, event } = serde_json::from_slice(&json::read_bytes(path).ok()?).ok()?;
    let asked = sources.hooks_of(agent.id())?.answering()?.asked(&event, at)?;
    Some(Ask { id: path.file_stem()?.to_str()?.into(), agent, asked })
}

/// `own` is a file that this process has made. On Windows, the folder has the rights of the person's profile.
#[cfg_attr(not(unix), expect(unused_variables))]
fn require_private(folder: &Path, own: &File) -> io::Result<()> {
    #[cfg(unix)]
    {
        use std::os::unix::fs::MetadataExt;
        let (user, above) = (own.metadata()?.uid(), fs::metadata(folder.join(".."))?);
        let folder = fs::metadata(folder)?;
        // Whoever can write to the folder above could put another in its place.
        if folder.uid() != user
            || folder.mode() & 0o077 != 0
            || above.uid() != user
            || above.mode() & 0o002 != 0
        {
            return Err(io::ErrorKind::PermissionDenied.into());
        }
    }
    Ok(())
}
