//! The folders that the system is asked to report on.

use std::{
    collections::HashSet,
    fs,
    path::{Path, PathBuf},
};

use notify::{Config, ErrorKind, EventHandler, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};

use crate::{Platform, model::Problem};

/// macOS and Windows watch a whole root at the price of one watch. On Linux that would also
/// take one for each folder of the git repositories that some agents keep inside their sessions' folders.
const WATCHES_WHOLE_ROOTS: bool = !matches!(Platform::CURRENT, Platform::Linux);

pub struct Watches {
    notifier: notify::Result<RecommendedWatcher>,
    folders: HashSet<PathBuf>,
    pub roots: Vec<PathBuf>,
}

impl Watches {
    pub fn new(on_event: impl EventHandler) -> Self {
        // By default, our own reading of a file would be an event too.
        let config = Config::default().with_event_kinds(EventKindMask::CORE);
        Self {
            notifier: RecommendedWatcher::new(on_event, config),
            folders: HashSet::new(),
            roots: Vec::new(),
        }
    }

    pub fn lacks(&self, folder: &Path) -> bool {
        let is_covered =
            WATCHES_WHOLE_ROOTS && self.roots.iter().any(|root| folder != root && folder.starts_with(root));
        !self.folders.contains(folder) && !is_covered
    }

    /// A folder that is not there is no fault.
    pub fn add(&mut self, folder: &Path) -> Result<(), Problem> {
        if !self.lacks(folder) || fs::read_dir(folder).is_err() {
            return Ok(());
        }
        let is_whole = WATCHES_WHOLE_ROOTS && self.roots.iter().any(|root| root == folder);
        let mode = if is_whole { RecursiveMode::Recursive } else { RecursiveMode::NonRecursive };
        let outcome = match &mut self.notifier {
            Ok(notifier) => notifier.watch(folder, mode).map_err(|error| match error.kind {
                ErrorKind::MaxFilesWatch if Platform::CURRENT == Platform::Linux => {
                    "the system's limit, fs.inotify.max_user_watches, is reached".into()
                }
                _ => error.set_paths(Vec::new()).to_string(),
            }),
            Err(error) => Err(error.to_string()),
        };
        outcome.map_err(|cause| {
            Problem::new(
                folder,
                format!("Cannot be watched ({cause}), so changes may take up to 30 seconds to show."),
            )
        })?;
        self.folders.insert(folder.to_owned());
        Ok(())
    }

    /// A watch ends with its folder, and one made again under that name needs a new one.
    pub fn forget(&mut self, gone: &Path) {
        if self.folders.contains(gone) {
            self.keep(|folder| !folder.starts_with(gone));
        }
    }

    pub fn keep(&mut self, is_wanted: impl Fn(&Path) -> bool) {
        for folder in self.folders.extract_if(|folder| !is_wanted(folder)) {
            let _ = self.notifier.as_mut().map(|notifier| notifier.unwatch(&folder));
        }
    }
}
