//! The `yardlight` command. It links no WebKit, so it starts in milliseconds and runs anywhere.

mod args;
mod commands;
mod hook;
mod http;
mod mcp;
mod output;
mod status_line;
mod stop;

use std::process::ExitCode;

use clap::Parser;
use yardlight_core::{Error, ErrorCode};

use crate::{args::Args, output::Output};

/// The same as the MCP library's own limit. A note is the largest thing that is sent, and a long one is some kilobytes.
const MAX_REQUEST_BYTES: usize = 16 << 20;

fn too_large() -> Error {
    let message =
        format!("The request is larger than {} megabytes. Send less at a time.", MAX_REQUEST_BYTES >> 20);
    Error::new(ErrorCode::TooLarge, message)
}

fn main() -> ExitCode {
    if hook::is_asked_for() {
        hook::run();
        return ExitCode::SUCCESS;
    }
    if status_line::is_asked_for() {
        status_line::run();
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
    let outcome = commands::run(args, output).or_else(|error| match Args::try_parse() {
        // The damage has been told and repaired. An append never fails with it, and the rest may run twice.
        Ok(args) if error.code == ErrorCode::DatabaseDamaged => commands::run(args, output),
        _ => Err(error),
    });
    match outcome {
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
