//! The thread that scans, so that no change waits for a scan.
//!
//! It is always the same one. The allocator keeps a pool for each thread, and with a new thread for
//! each scan, one pool after another grew to a scan's size.

use std::{
    sync::{Arc, mpsc},
    thread::JoinHandle,
    time::{Duration, Instant},
};

use super::threads::{Signal, catch_panic, spawn};
use crate::{Result, index::Index};

const MANY_SESSIONS: u32 = 2000;

pub struct Scanner {
    orders: mpsc::Sender<()>,
    thread: JoinHandle<()>,
}

impl Scanner {
    pub fn start(index: Arc<Index>, signals: mpsc::Sender<Signal>) -> Result<Self> {
        let (orders, waiting) = mpsc::channel();
        let thread = spawn("scan", move || {
            // What is stored can be shown meanwhile, and a long scan would slow the window's start.
            if index.store.census().is_ok_and(|census| census.session_count > MANY_SESSIONS) {
                std::thread::sleep(index.env.timeouts.poll);
            }
            for () in waiting {
                let start = Instant::now();
                let report = catch_panic(|| index.scan(&|_| {}));
                // The time that went into reading says nothing of what the next one will take.
                let took =
                    report.map(|report| if report.read > 0 { Duration::ZERO } else { start.elapsed() });
                let _ = signals.send(Signal::Scanned(took));
            }
        })?;
        Ok(Self { orders, thread })
    }

    pub fn begin(&self) {
        let _ = self.orders.send(());
    }

    /// Waits for the scan that is under way.
    pub fn finish(self) {
        drop(self.orders);
        let _ = self.thread.join();
    }
}
