//! Runs one of the system's programs, with no shell and within limits.

use std::{
    io::{self, Read},
    process::{Command, Stdio},
    sync::mpsc,
    thread,
    time::{Duration, Instant},
};

const MAX_OUTPUT_BYTES: u64 = 64 << 20;
const MAX_COMPLAINT_BYTES: u64 = 4096;

pub struct Ran {
    pub code: Option<i32>,
    pub output: Vec<u8>,
    /// The start of what it wrote to standard error.
    pub complaint: String,
}

/// A program that takes too long or prints too much is ended.
pub fn run(command: &mut Command, timeout: Duration) -> io::Result<Ran> {
    #[cfg(windows)]
    std::os::windows::process::CommandExt::creation_flags(command, 0x0800_0000 /* No console window. */);
    let deadline = Instant::now() + timeout;
    let mut child = command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
    let (output, complaint) =
        (read(child.stdout.take(), MAX_OUTPUT_BYTES), read_complaint(child.stderr.take()));
    let too_slow = || io::Error::other(format!("it took longer than {} seconds", timeout.as_secs()));
    let mut finish = || {
        let output = output.recv_timeout(timeout).map_err(|_| too_slow())?;
        if output.len() as u64 == MAX_OUTPUT_BYTES {
            return Err(io::Error::other(format!("it printed more than {} MB", MAX_OUTPUT_BYTES >> 20)));
        }
        let left = deadline.saturating_duration_since(Instant::now());
        let complaint =
            String::from_utf8_lossy(&complaint.recv_timeout(left).unwrap_or_default()).trim().into();
        // It has closed its output, so it has nearly always ended by now.
        loop {
            match child.try_wait()? {
                Some(status) => return Ok(Ran { code: status.code(), output, complaint }),
                None if Instant::now() > deadline => return Err(too_slow()),
                None => thread::sleep(Duration::from_micros(200)),
            }
        }
    };
    finish().inspect_err(|_| drop((child.kill(), child.wait())))
}

/// For a program that may become the app which it opens, and so is left running. Returns whether it has not failed so far.
pub fn start(command: &mut Command, timeout: Duration) -> io::Result<bool> {
    let mut child = command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
    let (sender, ended) = mpsc::channel();
    thread::spawn(move || sender.send(child.wait()).is_ok());
    ended.recv_timeout(timeout).map_or(Ok(true), |status| Ok(status?.success()))
}

/// Gives the start of a program's standard error, once that is full or closed.
pub fn read_complaint(pipe: Option<impl Read + Send + 'static>) -> mpsc::Receiver<Vec<u8>> {
    read(pipe, MAX_COMPLAINT_BYTES)
}

fn read(pipe: Option<impl Read + Send + 'static>, most: u64) -> mpsc::Receiver<Vec<u8>> {
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || {
        let (mut pipe, mut bytes) = (pipe?, Vec::new());
        pipe.by_ref().take(most).read_to_end(&mut bytes).ok()?;
        sender.send(bytes).ok()?;
        // The rest is drained, so that the program is not held up by a full pipe.
        io::copy(&mut pipe, &mut io::sink()).ok()
    });
    receiver
}
