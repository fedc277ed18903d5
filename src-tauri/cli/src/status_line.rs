//! `yardlight statusline`, which an agent runs each time that it draws its status line.
//!
//! Like the hook, it runs before the arguments are parsed, opens no database, and never fails.

use std::{
    io::{self, IsTerminal, Read, Write},
    panic,
    path::PathBuf,
};

use yardlight_core::{Env, spool_status_line};

/// A status line is given a few kilobytes.
const MAX_BYTES: u64 = 1 << 20;

pub fn is_asked_for() -> bool {
    let args: Vec<_> = std::env::args_os().skip(1).take(2).collect();
    let has_no_action = args.get(1).is_none_or(|next| next == "--pass" || next == "--data-dir");
    args.first().is_some_and(|it| it == "statusline") && has_no_action && !io::stdin().is_terminal()
}

/// With `--pass`, it prints its input as it is, for the person's own status line behind it.
pub fn run() {
    panic::set_hook(Box::new(|_| {}));
    let (mut input, passes_on) = (Vec::new(), std::env::args_os().any(|arg| arg == "--pass"));
    let _ = io::stdin().take(MAX_BYTES).read_to_end(&mut input);
    if passes_on {
        let _ = io::copy(&mut input.as_slice().chain(io::stdin()), &mut io::stdout());
    }
    let data_dir = std::env::args_os().skip_while(|arg| arg != "--data-dir").nth(1).map(PathBuf::from);
    let line = panic::catch_unwind(|| spool_status_line(&Env::from_process(), data_dir, &input));
    if let (Ok(Some(line)), false) = (line, passes_on) {
        let _ = writeln!(io::stdout(), "{line}");
    }
}
