//! Keeps a library current while the app or the server runs.
//!
//! File events are only hints about where to look. Recently changed sessions are also polled,
//! and a scan catches whatever both miss, so a mount that sends no events is merely slower.

mod scanner;
mod watches;
mod worker;

use std::{
    panic::{self, AssertUnwindSafe},
    sync::{Arc, mpsc},
    thread::{self, JoinHandle},
    time::Duration,
};

use notify::Event;

use self::worker::Worker;
use crate::{Error, ErrorCode, Result, index::Index};

enum Signal {
    Event(notify::Result<Event>),
    /// With how long it took.
    Scanned(Result<Duration>),
    Stop,
}

/// Watches until it is dropped.
pub struct Watch {
    sender: mpsc::Sender<Signal>,
    thread: Option<JoinHandle<()>>,
}

impl Watch {
    pub fn start(index: Arc<Index>) -> Result<Self> {
        let (sender, signals) = mpsc::channel();
        let worker = Worker::new(index, &sender)?;
        Ok(Self { sender, thread: Some(spawn("watch", move || worker.run(&signals))?) })
    }

    /// Stops, and waits until the library has been let go of, which may take the rest of a scan.
    pub fn finish(mut self) {
        let thread = self.thread.take();
        drop(self);
        thread.map(JoinHandle::join);
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        let _ = self.sender.send(Signal::Stop);
    }
}

fn spawn(name: &str, work: impl FnOnce() + Send + 'static) -> Result<JoinHandle<()>> {
    let thread = thread::Builder::new().name(name.into()).spawn(work);
    thread.map_err(|cause| Error::new(ErrorCode::Internal, format!("Cannot start watching: {cause}.")))
}

/// A bug fails the one step. Were it to end the thread, the app would look live and be frozen.
fn unwound<T>(step: impl FnOnce() -> Result<T>) -> Result<T> {
    panic::catch_unwind(AssertUnwindSafe(step)).unwrap_or_else(|_| {
        Err(Error::new(
            ErrorCode::Internal,
            "Yardlight hit a fault of its own while reading. Its log has the details.",
        ))
    })
}
