//! How the watcher's threads are started, and what they tell each other.

use std::{
    panic::{self, AssertUnwindSafe},
    thread::{self, JoinHandle},
    time::Duration,
};

use notify::Event;

use crate::{Error, ErrorCode, Result};

pub enum Signal {
    Event(notify::Result<Event>),
    /// With how long it took.
    Scanned(Result<Duration>),
    Stop,
}

pub fn spawn(name: &str, work: impl FnOnce() + Send + 'static) -> Result<JoinHandle<()>> {
    let thread = thread::Builder::new().name(name.into()).spawn(work);
    thread.map_err(|cause| Error::new(ErrorCode::Internal, format!("Cannot start watching: {cause}.")))
}

/// A bug fails the one step. Were it to end the thread, the app would look live and be frozen.
pub fn catch_panic<T>(step: impl FnOnce() -> Result<T>) -> Result<T> {
    panic::catch_unwind(AssertUnwindSafe(step)).unwrap_or_else(|_| {
        Err(Error::new(
            ErrorCode::Internal,
            "Yardlight hit a fault of its own while reading. Its log has the details.",
        ))
    })
}
