//! Speaks to an X11 window manager itself, since the usual programs for that are often not installed.

use std::{error::Error, sync::mpsc, thread};

use x11rb::{
    connection::Connection,
    protocol::xproto::{AtomEnum, ClientMessageEvent, ConnectionExt, EventMask},
    rust_connection::RustConnection,
};

use super::{
    Step,
    desktops::{System, Window},
    helpers::{Helpers, TIMEOUT},
};

pub const SYSTEM: System = System { list, raise };
/// Says that the request comes from the person, which a window manager does not take for stealing the focus.
const FROM_PAGER: u32 = 2;

type Outcome<T> = Result<T, Box<dyn Error + Send + Sync>>;

struct Display {
    connection: RustConnection,
    root: u32,
}

impl Display {
    fn atom(&self, name: &str) -> Outcome<u32> {
        Ok(self.connection.intern_atom(false, name.as_bytes())?.reply()?.atom)
    }

    fn numbers(&self, window: u32, property: u32) -> Outcome<Vec<u32>> {
        let reply = self.connection.get_property(false, window, property, AtomEnum::ANY, 0, 4096)?.reply()?;
        Ok(reply.value32().into_iter().flatten().collect())
    }
}

/// A server that hangs is left to its thread.
fn on_display<T: Send + 'static>(
    helpers: &Helpers,
    work: impl FnOnce(Display) -> Outcome<T> + Send + 'static,
) -> Step<T> {
    let (name, (sender, outcome)) = (helpers.variable("DISPLAY").map(String::from), mpsc::channel());
    let run = move || {
        let (connection, screen) = RustConnection::connect(name.as_deref())?;
        work(Display { root: connection.setup().roots[screen].root, connection })
    };
    thread::spawn(move || sender.send(run()).is_ok());
    let outcome = outcome.recv_timeout(TIMEOUT).map_err(|_| "its display does not answer")?;
    outcome.map_err(|cause| format!("its display cannot be used ({cause})"))
}

fn list(helpers: &Helpers) -> Step<Vec<Window>> {
    on_display(helpers, |display| {
        let (windows, pid) =
            (display.numbers(display.root, display.atom("_NET_CLIENT_LIST")?)?, display.atom("_NET_WM_PID")?);
        // One may have been closed since.
        let with_pid = |window: u32| Some((*display.numbers(window, pid).ok()?.first()?, window.to_string()));
        Ok(windows.into_iter().filter_map(with_pid).collect())
    })
}

fn raise(helpers: &Helpers, window: &str) -> Step<()> {
    let window = window.parse::<u32>();
    on_display(helpers, |display| {
        let request = ClientMessageEvent::new(
            32,
            window?,
            display.atom("_NET_ACTIVE_WINDOW")?,
            [FROM_PAGER, 0, 0, 0, 0],
        );
        let to_manager = EventMask::SUBSTRUCTURE_REDIRECT | EventMask::SUBSTRUCTURE_NOTIFY;
        Ok(display.connection.send_event(false, display.root, to_manager, request)?.check()?)
    })
}
