//! Each command calls one of the core's operations and prints the answer.

mod folders;
mod sessions;

use clap::CommandFactory;
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use yardlight_core::{
    Env, Result, Yardlight,
    api::{Options, SyncReport},
};

pub use folders::open;

use crate::{
    args::{Args, Command},
    http,
    output::Output,
};

pub fn run(args: Args, output: Output) -> Result<()> {
    let watch = matches!(args.command, Command::Serve(_));
    let app = Yardlight::new(Env::from_process(), Options { demo: args.demo, watch })?;
    match args.command {
        Command::Sessions(args) => sessions::list(&app, args, output),
        Command::Subtasks { target } => sessions::subtasks(&app, &target, output),
        Command::Export(args) => sessions::export(&app, args, output),
        Command::Sync { paths } => folders::sync(&app, paths, output),
        Command::Doctor => folders::doctor(&app, output),
        Command::Serve(args) => http::serve(app, args, output),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Args::command(), "yardlight", &mut script);
            output.print(&String::from_utf8_lossy(&script), false)
        }
    }
}

/// Reads what changed, with a progress bar on a terminal if there is much.
fn catch_up(app: &Yardlight) -> Result<SyncReport> {
    let style = ProgressStyle::with_template("Reading sessions {bar:30} {pos}/{len}")
        .unwrap_or_else(|_| ProgressStyle::default_bar());
    let bar = ProgressBar::with_draw_target(None, ProgressDrawTarget::stderr()).with_style(style);
    let report = app.sync_with_progress(&|progress| {
        bar.set_length(progress.total.into());
        bar.set_position(progress.done.into());
    });
    bar.finish_and_clear();
    report
}
