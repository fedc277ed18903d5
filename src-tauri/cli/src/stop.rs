//! Runs a command that goes on until it is told to stop.

use std::{io, sync::Arc, time::Duration};

use yardlight_core::{Error, ErrorCode, Result, Yardlight};

/// Stopping is a success. It does not wait for the work: event streams never end.
pub fn run_until_stopped(app: Arc<Yardlight>, work: impl Future<Output = Result<()>>) -> Result<()> {
    let failed = |cause| Error::new(ErrorCode::Io, format!("Cannot start: {cause}."));
    let runtime = tokio::runtime::Runtime::new().map_err(failed)?;
    let outcome = runtime.block_on(async {
        let stop = signal().map_err(failed)?;
        tokio::select! {
            outcome = work => outcome,
            () = stop => Ok(()),
        }
    });
    app.close();
    runtime.shutdown_background();
    outcome
}

/// As [`run_until_stopped`], but it also ends once nobody reads its output, though it may have nothing to print for hours.
pub fn print_until_stopped(app: Arc<Yardlight>, work: impl Future<Output = Result<()>>) -> Result<()> {
    let unread = async {
        while has_reader() {
            tokio::time::sleep(Duration::from_secs(2)).await;
        }
    };
    run_until_stopped(app, async {
        tokio::select! {
            outcome = work => outcome,
            () = unread => Ok(()),
        }
    })
}

#[cfg(unix)]
fn has_reader() -> bool {
    use rustix::event::{PollFd, PollFlags, Timespec, poll};
    let stdout = io::stdout();
    let mut watched = [PollFd::new(&stdout, PollFlags::OUT)];
    poll(&mut watched, Some(&Timespec::default())).is_err()
        || !watched[0].revents().intersects(PollFlags::ERR | PollFlags::HUP)
}

/// Only the next write tells.
#[cfg(not(unix))]
fn has_reader() -> bool {
    true
}

fn signal() -> io::Result<impl Future<Output = ()>> {
    #[cfg(unix)]
    let (mut interrupt, mut terminate) = {
        use tokio::signal::unix::{SignalKind, signal};
        (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?)
    };
    #[cfg(windows)]
    let (mut interrupt, mut terminate) =
        (tokio::signal::windows::ctrl_c()?, tokio::signal::windows::ctrl_close()?);
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    })
}
