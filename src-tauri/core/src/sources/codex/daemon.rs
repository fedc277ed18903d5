//! Listens to Codex's daemon, which alone knows when a thread waits for approval.
//!
//! The same socket can start turns and run commands. Only the four messages in `greet` are ever sent.

use std::path::Path;

#[derive(Debug, Clone, Copy, PartialEq)]
#[cfg_attr(not(unix), allow(dead_code))]
pub enum Status {
    Active,
    WaitsForApproval,
    WaitsForAnswer,
    /// It is loaded, and no turn runs.
    Idle,
}

#[cfg(not(unix))]
pub fn status(_home: &Path, _thread_id: &str) -> Option<Status> {
    None
}

#[cfg(unix)]
pub use link::status;

#[cfg(unix)]
mod link {
    use std::{
        collections::HashMap,
        os::unix::net::UnixStream,
        path::PathBuf,
        sync::{Arc, LazyLock},
        thread,
        time::{Duration, Instant},
    };

    use parking_lot::Mutex;
    use serde_json::{Value, json};
    use tungstenite::{Message, WebSocket, protocol::WebSocketConfig};

    use super::{Path, Status};
    use crate::sources::json::{Members, nested};

    /// For all of a greeting. A daemon that is slower is listened to all the same, once it has answered.
    const TIMEOUT: Duration = Duration::from_millis(700);
    const ANSWER_TIMEOUT: Duration = Duration::from_secs(10);
    const MAX_MESSAGE_BYTES: usize = 4 << 20;

    type Socket = WebSocket<UnixStream>;
    type Statuses = Arc<Mutex<HashMap<String, Status>>>;

    /// One connection is kept for as long as the daemon runs, since it sends every change unasked.
    struct Link {
        statuses: Statuses,
        listener: thread::JoinHandle<Option<()>>,
    }

    /// `None` if no daemon runs, or it does not have the thread.
    pub fn status(home: &Path, thread_id: &str) -> Option<Status> {
        static LINKS: LazyLock<Mutex<HashMap<PathBuf, Link>>> = LazyLock::new(Mutex::default);
        let mut links = LINKS.lock();
        links.retain(|_, link| !link.listener.is_finished());
        if !links.contains_key(home) {
            links.insert(home.to_owned(), connect(home)?);
        }
        links.get(home)?.statuses.lock().get(thread_id).copied()
    }

    fn connect(home: &Path) -> Option<Link> {
        // It is a link to the socket, whose own path may be the only one that is short enough.
        let path = home.join("app-server-control").join("app-server-control.sock").canonicalize().ok()?;
        let (statuses, (greeted, has_greeted)) = (Statuses::default(), std::sync::mpsc::channel::<()>());
        let heard = statuses.clone();
        let listen = move || {
            let mut socket = greet(&path, &heard)?;
            drop(greeted);
            socket.get_ref().set_read_timeout(None).ok()?;
            loop {
                hear(&mut socket, &heard)?;
            }
        };
        let listener = thread::Builder::new().name("daemon".into()).spawn(listen).ok()?;
        let _ = has_greeted.recv_timeout(TIMEOUT);
        Some(Link { statuses, listener })
    }

    fn greet(path: &Path, statuses: &Statuses) -> Option<Socket> {
        let stream = UnixStream::connect(path).ok()?;
        stream
            .set_read_timeout(Some(ANSWER_TIMEOUT))
            .and(stream.set_write_timeout(Some(ANSWER_TIMEOUT)))
            .ok()?;
        let config = WebSocketConfig::default().max_message_size(Some(MAX_MESSAGE_BYTES));
        let (mut socket, _) =
            tungstenite::client::client_with_config("ws://localhost/", stream, Some(config)).ok()?;
        let client = json!({ "clientInfo": { "name": "yardlight", "version": env!("CARGO_PKG_VERSION") } });
        ask(&mut socket, json!({ "id": 1, "method": "initialize", "params": client }), statuses)?;
        socket.send(Message::text(json!({ "method": "initialized" }).to_string())).ok()?;
        let loaded =
            ask(&mut socket, json!({ "id": 2, "method": "thread/loaded/list", "params": {} }), statuses)?;
        for (id, thread_id) in (3..).zip(loaded.list("data").iter().filter_map(Value::as_str)) {
            let request = json!({ "id": id, "method": "thread/read", "params": { "threadId": thread_id } });
            note(thread_id, &ask(&mut socket, request, statuses)?["thread"]["status"], statuses);
        }
        Some(socket)
    }

    fn ask(socket: &mut Socket, request: Value, statuses: &Statuses) -> Option<Value> {
        socket.send(Message::text(request.to_string())).ok()?;
        let start = Instant::now();
        while start.elapsed() < ANSWER_TIMEOUT {
            let mut message = hear(socket, statuses)?;
            if message["id"] == request["id"] && message["method"].is_null() {
                return Some(message.take_member("result"));
            }
        }
        None
    }

    /// Waits for the next message. `None` once the connection has ended.
    fn hear(socket: &mut Socket, statuses: &Statuses) -> Option<Value> {
        let message = nested(socket.read().ok()?.to_text().unwrap_or_default());
        let params = &message["params"];
        if let Some(thread_id) =
            params.text("threadId").filter(|_| message["method"] == "thread/status/changed")
        {
            note(thread_id, &params["status"], statuses);
        }
        Some(message)
    }

    fn note(thread_id: &str, status: &Value, statuses: &Statuses) {
        let has = |flag: &str| status.list("activeFlags").iter().any(|it| it == flag);
        let status = match status.text("type") {
            Some("active") if has("waitingOnApproval") => Status::WaitsForApproval,
            Some("active") if has("waitingOnUserInput") => Status::WaitsForAnswer,
            Some("active") => Status::Active,
            Some("idle" | "systemError") => Status::Idle,
            _ => {
                statuses.lock().remove(thread_id);
                return;
            }
        };
        statuses.lock().insert(thread_id.into(), status);
    }
}
