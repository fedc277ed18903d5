//! Each command calls one of the core's operations and prints the answer.

mod answer;
mod folders;
mod forget;
mod hooks;
mod machines;
mod now;
mod plan_work;
mod plans;
mod review;
mod search;
mod sessions;
mod tasks;
mod usage;

use std::sync::Arc;

use clap::CommandFactory;
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use yardlight_core::{
    Env, Result, Yardlight,
    api::Options,
    model::{Progress, Surface, SyncReport},
};

use crate::{
    args::{
        Args, Command,
        now::Now,
        tasks::{Tasks, TasksCommand},
    },
    http, mcp,
    output::Output,
};

pub fn run(args: Args, output: Output) -> Result<()> {
    let watch = matches!(
        args.command,
        Command::Serve(_)
            | Command::Link
            | Command::Now(Now { watch: true, .. })
            | Command::Tasks(Tasks { command: TasksCommand::Watch { .. }, .. })
    );
    let mut env = Env::from_process();
    env.surface = match args.command {
        Command::Serve(_) => Surface::Http,
        Command::Link => Surface::Link,
        _ => Surface::CommandLine,
    };
    let app = Arc::new(Yardlight::new(env, Options { demo: args.demo, watch })?);
    match args.command {
        Command::Now(args) => now::run(app, args, output),
        Command::Go { id } => answer::go(&app, id, output),
        Command::Answer(args) => answer::run(&app, args, output),
        Command::Search(args) => search::run(&app, args, output),
        Command::Sessions(args) => sessions::list(&app, args, output),
        Command::Subtasks { target } => sessions::subtasks(&app, &target, output),
        Command::Diff(args) => review::diff(&app, args, output),
        Command::Review(args) => review::review(&app, args, output),
        Command::Fix { id, message } => review::fix(&app, id, message, output),
        Command::Handoff(args) => review::hand_off(&app, args, output),
        Command::Usage(args) => usage::usage(&app, args, output),
        Command::Report(args) => usage::report(&app, args, output),
        Command::Prices(args) => usage::prices(&app, args, output),
        Command::Budget(args) => usage::budget(&app, args, output),
        Command::Statusline(args) => hooks::status_line(&app, args, output),
        Command::Rename { id, title } => output
            .show(&app.rename_session(id, title)?, |it| format!("{} is now called “{}”.", it.id, it.title)),
        Command::Export(args) => sessions::export(&app, args, output),
        Command::Tasks(args) => tasks::run(app, args, output),
        Command::Plan(args) => plans::plan(&app, args, output),
        Command::Plans => plans::plans(&app, output),
        Command::UpdateSubtask(args) => plans::update_subtask(&app, args, output),
        Command::SetStatus(args) => plan_work::set_status(&app, args, output),
        Command::HandOut(args) => plan_work::hand_out(&app, args, output),
        Command::Finish(link) => plan_work::finish(&app, link, output),
        Command::Unlink { link, undo } => plan_work::unlink(&app, link, undo, output),
        Command::Notes(command) => plans::notes(&app, command, output),
        Command::Hosts(command) => plans::hosts(&app, command, output),
        Command::Machines(command) => machines::run(&app, command, output),
        Command::Link => machines::link(app),
        Command::Mcp { all_projects } => mcp::serve(app, all_projects || args.demo),
        Command::Hooks(args) => hooks::run(&app, args, output),
        // It is run before the arguments are parsed, and is listed only for the help.
        Command::Hook => Ok(()),
        Command::Forget { id, recursive } => forget::run(&app, id, recursive, output),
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

fn catch_up(app: &Yardlight) -> Result<SyncReport> {
    with_progress(|on_progress| app.sync_with_progress(on_progress))
}

/// An empty answer for a mistyped name would look like a quiet project. It is no error, since a status bar may name one before its first session.
fn warn_of_unknown(app: &Yardlight, project: Option<&str>) {
    if let Err(error) = app.require_project(project) {
        eprintln!("{error}");
    }
}

/// Shows a progress bar on a terminal, if there is much to read.
fn with_progress<T>(work: impl FnOnce(&(dyn Fn(Progress) + Sync)) -> T) -> T {
    let style = ProgressStyle::with_template("Reading sessions {bar:30} {pos}/{len}")
        .unwrap_or_else(|_| ProgressStyle::default_bar());
    let bar = ProgressBar::with_draw_target(None, ProgressDrawTarget::stderr()).with_style(style);
    let report = work(&|progress| {
        bar.set_length(progress.total.into());
        bar.set_position(progress.done.into());
    });
    bar.finish_and_clear();
    report
}
