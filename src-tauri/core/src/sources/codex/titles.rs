//! The threads' titles, which are all in one file.

use std::{
    collections::HashMap,
    ops::ControlFlow,
    path::{Path, PathBuf},
    sync::LazyLock,
};

use parking_lot::Mutex;

use crate::sources::{
    Stamp,
    json::Lazy,
    jsonl::{Cursor, Lines},
};

#[derive(Default)]
struct Titles {
    stamp: Stamp,
    by_id: HashMap<String, String>,
}

pub fn title(home: &Path, id: &str) -> Option<String> {
    // Every listing asks for each session's, so the file is read only when it has changed.
    static KNOWN: LazyLock<Mutex<HashMap<PathBuf, Titles>>> = LazyLock::new(Mutex::default);
    let file = home.join("session_index.jsonl");
    let (stamp, mut known) = (Stamp::of_file(&file), KNOWN.lock());
    let titles = known.entry(file.clone()).or_default();
    if titles.stamp != stamp {
        *titles = Titles { stamp, by_id: read(&file) };
    }
    titles.by_id.get(id).cloned()
}

/// The last line for an id wins. A title that cannot be read leaves its session with the first prompt for one.
fn read(file: &Path) -> HashMap<String, String> {
    let mut titles = HashMap::new();
    let _ = Lines::open(file).and_then(|mut lines| {
        lines.read(&mut Cursor::default(), |line, _| {
            let entry: Lazy = serde_json::from_str(line)?;
            titles.extend(entry.string("id").zip(entry.string("thread_name")));
            Ok(ControlFlow::Continue(()))
        })
    });
    titles
}
