//! The arguments of this launch, and of any later one that hands them over.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
    thread,
    time::Duration,
};

use clap::Parser;
use tauri::{AppHandle, Manager};
use yardlight_core::Yardlight;

use crate::{
    report, tray,
    window::{self, Request},
};

/// At login, the panel may start after we do.
const TRAY_TIMEOUT_SECONDS: u32 = 15;

/// Watch several coding agents at once
#[derive(Parser)]
#[command(name = "yardlight-desktop", version)]
pub struct Args {
    /// Task folders, transcripts, files inside them, or folders of many, to open and remember
    paths: Vec<PathBuf>,
    /// A Taskmaster project to open and remember
    #[arg(long, value_name = "FOLDER")]
    project: Vec<PathBuf>,
    /// Show invented sessions, and leave your own data alone
    #[arg(long)]
    demo: bool,
    /// Start in the tray with no window, where there is a tray
    #[arg(long)]
    tray: bool,
}

pub fn start(app: &AppHandle, args: Args) {
    act(app, args, &std::env::current_dir().unwrap_or_default());
}

pub fn take_over(app: &AppHandle, words: Vec<String>, folder: String) {
    if let Some(args) = report("understand a second launch", Args::try_parse_from(words)) {
        act(app, args, folder.as_ref());
    }
}

/// What is dropped on the Dock's icon, or opened with the app in Finder, comes as an event and not as arguments.
#[cfg(target_os = "macos")]
pub fn open_dropped(app: &AppHandle, urls: &[tauri::Url]) {
    let paths = urls.iter().filter_map(|url| Some(url.to_file_path().ok()?.display().to_string())).collect();
    window::show(app, Some(Request::Open { paths, in_demo: false }));
}

/// Relative paths start from `folder`.
fn act(app: &AppHandle, args: Args, folder: &Path) {
    if args.demo {
        report("open the demo", app.state::<Arc<Yardlight>>().set_demo(true));
    }
    let whole = |path: &PathBuf| if path.starts_with("~") { path.clone() } else { folder.join(path) };
    let paths: Vec<_> =
        args.paths.iter().chain(&args.project).map(|path| whole(path).display().to_string()).collect();
    if !args.tray || !paths.is_empty() {
        return window::show(app, Some(Request::Open { paths, in_demo: args.demo }));
    }
    let app = app.clone();
    thread::spawn(move || {
        let has_tray = |_| {
            thread::sleep(Duration::from_secs(1));
            tray::is_shown(&app)
        };
        if !(0..TRAY_TIMEOUT_SECONDS).any(has_tray) {
            window::show(&app, None);
        }
    });
}
