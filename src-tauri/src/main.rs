// A release build on Windows would otherwise open a console beside the window.
#![cfg_attr(not(debug_assertions), windows_subsystem = "windows")]

use std::{path::PathBuf, process::ExitCode};

use clap::Parser;

/// Watch several coding agents at once
#[derive(Parser)]
#[command(name = "yardlight-desktop", version)]
struct Args {
    /// Task folders, transcripts, files inside them, or folders of many, to open and remember
    paths: Vec<PathBuf>,
    /// A Taskmaster project to open and remember
    #[arg(long, value_name = "FOLDER")]
    project: Vec<PathBuf>,
    /// Show invented sessions, and leave your own data alone
    #[arg(long)]
    demo: bool,
}

fn main() -> ExitCode {
    tracing_subscriber::fmt()
        .with_writer(std::io::stderr)
        .with_ansi(false)
        .with_max_level(tracing::Level::WARN)
        .init();
    let args = Args::parse();
    match yardlight_desktop::run([args.paths, args.project].concat(), args.demo) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            tracing::error!("{error}");
            ExitCode::FAILURE
        }
    }
}
