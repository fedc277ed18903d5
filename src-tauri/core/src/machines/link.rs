//! One connection to a far Yardlight, and the set of those that are open.

use std::{
    collections::HashMap,
    io,
    process::Child,
    sync::{Arc, OnceLock, mpsc},
    thread,
    time::{Duration, Instant},
};

use http_body_util::{BodyExt, Full, Limited};
use hyper::{Request, body::Bytes, client::conn::http2};
use hyper_util::rt::{TokioExecutor, TokioIo, TokioTimer};
use parking_lot::Mutex;
use serde::{Serialize, de::DeserializeOwned};
use tokio::{
    process::{ChildStdin, ChildStdout},
    runtime::{self, Runtime},
};
use tokio_util::io::InspectReader;

use super::{
    command::{Ending, Group, link_command},
    protocol::{Hello, MAX_BODY_BYTES, PROTOCOL, decode, encode},
};
use crate::{
    Account, Error, ErrorCode, Result,
    error::io_cause,
    helper_program,
    model::duration,
    text::{one_line, without_controls},
};

/// A link that has gone silent is asked this often whether it is still there, and is given twice as long to say so.
const PING: Duration = Duration::from_secs(6);
/// For a command to end by itself after it has closed its output.
const LAST_WORDS: Duration = Duration::from_millis(300);
const OPENING_BYTES: usize = 200;
const MAX_ERROR_CHARS: usize = 2000;
const SILENCE: &str = "It did not answer within";

/// Whether a link timed out.
pub fn is_silence(error: &Error) -> bool {
    error.message.starts_with(SILENCE)
}

fn unreachable(cause: impl Into<String>) -> Error {
    Error::new(ErrorCode::Unreachable, cause)
}

/// One thread carries all links, and is started with the first.
fn runtime() -> io::Result<&'static Runtime> {
    static RUNTIME: OnceLock<io::Result<Runtime>> = OnceLock::new();
    let start =
        || runtime::Builder::new_multi_thread().worker_threads(1).thread_name("links").enable_all().build();
    RUNTIME.get_or_init(start).as_ref().map_err(io::Error::other)
}

/// Unlike `block_on`, this may be called on any thread. `None` if the time ran out.
fn wait_for<T: Send + 'static>(
    timeout: Duration,
    work: impl Future<Output = T> + Send + 'static,
) -> Option<T> {
    let (sender, outcome) = mpsc::channel();
    let task = runtime().ok()?.spawn(async move { sender.send(work.await).is_ok() });
    outcome.recv_timeout(timeout).inspect_err(|_| task.abort()).ok()
}

struct Process {
    child: Child,
    /// The start of its standard error.
    complaint: mpsc::Receiver<Vec<u8>>,
    _group: Group,
}

pub struct Link {
    machine: String,
    pub command: Vec<String>,
    sender: OnceLock<http2::SendRequest<Full<Bytes>>>,
    /// `None` once it has been ended.
    process: Mutex<Option<Process>>,
    /// The first bytes that it wrote.
    opening: Arc<Mutex<Vec<u8>>>,
    /// How long the greeting took.
    greeting: OnceLock<Duration>,
    /// Why it is closed.
    end: OnceLock<Error>,
}

impl Link {
    fn start(machine: &str, command: &[String], account: &Account) -> io::Result<Self> {
        let mut program = link_command(command, account).ok_or(io::ErrorKind::InvalidInput)?;
        let _group = Group::around(&mut program)?;
        let mut child = program.spawn()?;
        let complaint = helper_program::read_complaint(child.stderr.take());
        Ok(Self {
            machine: machine.into(),
            command: command.into(),
            sender: OnceLock::new(),
            process: Some(Process { child, complaint, _group }).into(),
            opening: Arc::default(),
            greeting: OnceLock::new(),
            end: OnceLock::new(),
        })
    }

    fn greet(&self, timeout: Duration) -> Result<()> {
        let began = Instant::now();
        let pipes =
            self.process.lock().as_mut().and_then(|it| it.child.stdout.take().zip(it.child.stdin.take()));
        let opening = self.opening.clone();
        let connect = async move {
            let (output, input) = pipes?;
            let output = InspectReader::new(ChildStdout::from_std(output).ok()?, move |bytes| {
                let mut opening = opening.lock();
                let room = OPENING_BYTES - opening.len();
                opening.extend(bytes.iter().take(room));
            });
            let streams = TokioIo::new(tokio::io::join(output, ChildStdin::from_std(input).ok()?));
            let mut http = http2::Builder::new(TokioExecutor::new());
            http.timer(TokioTimer::new()).keep_alive_interval(PING).keep_alive_timeout(2 * PING);
            let (sender, connection) = http.handshake(streams).await.ok()?;
            tokio::spawn(connection);
            Some(sender)
        };
        let sender = wait_for(timeout, connect).flatten().ok_or_else(|| self.broken(None))?;
        self.sender.get_or_init(|| sender);
        let Hello { protocol, version } = self.ask("hello", &(), timeout)?;
        let (theirs, ours) = (one_line(&without_controls(&version), 20), env!("CARGO_PKG_VERSION"));
        if protocol != PROTOCOL {
            let behind = if protocol < PROTOCOL { "there" } else { "here" };
            return Err(unreachable(format!(
                "It has Yardlight {theirs}, which cannot be linked to {ours}. Update the one {behind}."
            )));
        }
        self.greeting.get_or_init(|| began.elapsed());
        Ok(())
    }

    pub fn greeting(&self) -> Duration {
        self.greeting.get().copied().unwrap_or_default()
    }

    /// A fault of the link closes it, and is `Unreachable`. Any other error is the far side's own.
    pub fn ask<T: DeserializeOwned>(
        &self,
        route: &str,
        body: &impl Serialize,
        timeout: Duration,
    ) -> Result<T> {
        let internal = |cause: &dyn std::error::Error| {
            Error::new(ErrorCode::Internal, format!("Cannot ask {}: {cause}.", self.machine))
        };
        let body = Full::from(encode(body).map_err(|cause| internal(&cause))?);
        let request = Request::post(format!("http://yardlight/{route}"))
            .body(body)
            .map_err(|cause| internal(&cause))?;
        let mut sender = self.sender.get().cloned().ok_or_else(|| self.broken(None))?;
        let exchange = async move {
            let reply = sender.send_request(request).await?;
            Limited::new(reply.into_body(), MAX_BODY_BYTES).collect().await.map(|body| body.to_bytes())
        };
        let body = match wait_for(timeout, exchange) {
            Some(Ok(body)) => body,
            Some(Err(cause)) if cause.is::<http_body_util::LengthLimitError>() => {
                return Err(self.refuse(&format!("it is larger than {} MB", MAX_BODY_BYTES >> 20)));
            }
            Some(Err(cause)) => {
                let is_silent = cause.downcast_ref().is_some_and(hyper::Error::is_timeout);
                return Err(self.broken(is_silent.then_some(2 * PING)));
            }
            None => return Err(self.broken(Some(timeout))),
        };
        let answer: Result<T> = decode(&body).map_err(|cause| self.refuse(&cause.to_string()))?;
        answer.map_err(|Error { code, message }| {
            // These codes would have this side act as if its own database, token or link were at fault.
            use ErrorCode::*;
            let code = if matches!(
                code,
                DatabaseDamaged | DatabaseTooNew | Unauthorized | Unreachable | Cancelled
            ) {
                Io
            } else {
                code
            };
            Error::new(
                code,
                format!("On {}: {}", self.machine, one_line(&without_controls(&message), MAX_ERROR_CHARS)),
            )
        })
    }

    /// Closes the link, over a reply that makes no sense. `why` is a clause.
    pub fn refuse(&self, why: &str) -> Error {
        let why = one_line(&without_controls(why), 160);
        self.close(unreachable(format!(
            "Its reply was not understood: {why}. Check that both machines have the same Yardlight."
        )))
    }

    /// Closes the link, and works out what became of it. `waited` is given if it was silent for so long.
    fn broken(&self, waited: Option<Duration>) -> Error {
        let cause = || {
            let (code, complaint) =
                self.end_process(if waited.is_some() { Duration::ZERO } else { LAST_WORDS });
            let opening = self.opening.lock();
            // A server begins with its settings, in a frame of the type 4.
            let is_foreign = !opening.is_empty() && !matches!(opening[..], [0, _, _, 4, ..]);
            let foreign_output = is_foreign.then(|| String::from_utf8_lossy(&opening).into());
            match waited.filter(|_| !is_foreign) {
                Some(waited) => {
                    let said = complaint
                        .lines()
                        .next_back()
                        .map(|line| format!(" Its command said: {}", one_line(&without_controls(line), 200)));
                    format!(
                        "{SILENCE} {}.{}",
                        duration(waited.as_secs().max(1) as i64),
                        said.unwrap_or_default()
                    )
                }
                None => {
                    Ending { code, complaint, foreign_output, was_greeted: self.greeting.get().is_some() }
                        .explained(&self.machine)
                }
            }
        };
        self.end.get_or_init(|| unreachable(cause())).clone()
    }

    /// Returns the reason for which it was first closed.
    fn close(&self, reason: Error) -> Error {
        let reason = self.end.get_or_init(|| reason).clone();
        self.end_process(Duration::ZERO);
        reason
    }

    /// Returns its exit code if it ended by itself, and its complaint.
    fn end_process(&self, grace: Duration) -> (Option<i32>, String) {
        let Some(mut process) = self.process.lock().take() else { return Default::default() };
        let child = &mut process.child;
        let deadline = Instant::now() + grace;
        while Instant::now() < deadline && matches!(child.try_wait(), Ok(None)) {
            thread::sleep(Duration::from_millis(2));
        }
        let code = child.kill().and_then(|()| child.wait()).ok().and_then(|status| status.code());
        // What it started holds its standard error open until the group has ended.
        let complaint = { process }.complaint;
        (
            code,
            String::from_utf8_lossy(&complaint.recv_timeout(LAST_WORDS / 6).unwrap_or_default())
                .trim()
                .into(),
        )
    }
}

impl Drop for Link {
    fn drop(&mut self) {
        self.end_process(Duration::ZERO);
    }
}

/// By machine.
#[derive(Default)]
pub struct Links(Mutex<HashMap<String, Arc<Link>>>);

impl Links {
    /// The one that is open, or else a new one.
    pub fn to(
        &self,
        machine: &str,
        command: &[String],
        account: &Account,
        timeout: Duration,
    ) -> Result<Arc<Link>> {
        let is_open = |link: &&Arc<Link>| {
            link.command == command
                && link.end.get().is_none()
                && link.sender.get().is_some_and(|it| !it.is_closed())
        };
        let mut all = self.0.lock();
        if let Some(link) = all.get(machine).filter(is_open) {
            return Ok(link.clone());
        }
        let link = Arc::new(Link::start(machine, command, account).map_err(|cause| {
            unreachable(format!(
                "Cannot start {}: {}.",
                command.first().map_or("", String::as_str),
                io_cause(&cause)
            ))
        })?);
        // It is listed before it has answered, so that it can be closed while it hangs.
        let replaced = all.insert(machine.into(), link.clone());
        drop((all, replaced));
        link.greet(timeout).map_err(|error| link.close(error)).map(|()| link)
    }

    /// Whoever waits on one that is closed gets `Cancelled`.
    pub fn close_unless(&self, is_kept: impl Fn(&str, &Link) -> bool) {
        let closing: Vec<_> = self.0.lock().extract_if(|machine, link| !is_kept(machine, link)).collect();
        for (machine, link) in closing {
            link.close(Error::new(ErrorCode::Cancelled, format!("The link to {machine} was closed.")));
        }
    }
}
