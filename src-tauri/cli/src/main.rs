//! The `yardlight` command. It links no WebKit, so it starts in milliseconds and runs anywhere.

mod args;
mod commands;
mod hook;
mod http;
mod mcp;
mod output;
mod stop;

use std::process::ExitCode;

use clap::Parser;
use yardlight_core::{Error, ErrorCode};

use crate::{args::Args, output::Output};

fn main() -> ExitCode {
    if hook::is_asked_for() {
        hook::run();
        return ExitCode::SUCCESS;
    }
    tracing_subscriber::fmt()
        .with_writer(std::io::stderr)
        .with_ansi(false)
        .with_max_level(tracing::Level::WARN)
        .init();
    let args = match Args::try_parse() {
        Ok(args) => args,
        Err(usage) => return explain_usage(&usage),
    };
    let output = Output { json: args.wants_json() };
    match commands::run(args, output) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => output.failure(&error),
    }
}

/// A mistake in the arguments fails as anything else does: with 1, where clap would use 2.
fn explain_usage(usage: &clap::Error) -> ExitCode {
    if usage.use_stderr() && std::env::args_os().any(|arg| arg == "--json") {
        let text = usage.to_string();
        let cause = text.split("\n\n").next().unwrap_or_default().trim_start_matches("error: ");
        return Output { json: true }
            .failure(&Error::new(ErrorCode::InvalidArgument, format!("{cause}. See `yardlight --help`.")));
    }
    let _ = usage.print();
    if usage.use_stderr() { ExitCode::FAILURE } else { ExitCode::SUCCESS }
}
