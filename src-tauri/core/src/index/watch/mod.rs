//! Keeps the index current while the app or the server runs.
//!
//! File events are only hints about where to look. Recently changed sessions are also polled,
//! and a scan catches whatever both miss, so a mount that sends no events is merely slower.

mod scanner;
mod threads;
mod watches;
mod worker;

use std::{
    sync::{Arc, mpsc},
    thread::JoinHandle,
};

pub(super) use self::threads::{catch_panic, spawn};
use self::{threads::Signal, worker::Worker};
use crate::{Result, index::Index};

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

    /// Stops, and waits until the index has been let go of, which may take the rest of a scan.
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
