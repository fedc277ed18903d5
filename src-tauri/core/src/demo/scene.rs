//! Plays two agents at work in the demo, by writing their files as they would.

use std::{
    collections::HashMap,
    fs,
    io::{self, Write},
    path::{Path, PathBuf},
    sync::mpsc::{self, RecvTimeoutError},
    thread,
    time::{Duration, Instant},
};

use serde::Deserialize;
use serde_json::Value;

use crate::{files, model::Timestamp};

/// Where the fixtures' sessions say that they ran. It becomes the folder, so that their plans are found.
const FIXTURE_HOME: &str = "/home/dev";

const SCRIPT: &str = include_str!("../../../../fixtures/scene.json");

#[derive(Deserialize)]
struct Script {
    files: HashMap<String, (Writing, String)>,
    /// Each is its second, its file's name in `files`, and what is written. Those before 0 set the stage.
    steps: Vec<(i64, String, Value)>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "camelCase")]
enum Writing {
    Line,
    /// One more item of an array.
    Item,
    Whole,
}

pub struct Scene {
    home: PathBuf,
    clock: fn() -> Timestamp,
    script: Script,
}

/// The scene stops when this is dropped.
pub struct Playing(Option<(mpsc::Sender<()>, thread::JoinHandle<()>)>);

impl Scene {
    /// Writes what has happened before it begins.
    pub fn set(home: PathBuf, clock: fn() -> Timestamp) -> io::Result<Self> {
        let scene = Self { script: serde_json::from_str(&rehomed(SCRIPT, &home))?, home, clock };
        for (second, file, value) in scene.script.steps.iter().take_while(|(second, ..)| *second < 0) {
            scene.write(file, value, clock().millis() + second * 1000)?;
        }
        Ok(scene)
    }

    pub fn play(self) -> Playing {
        let (stop, stopped) = mpsc::channel();
        let play = move || {
            let start = Instant::now();
            for (second, file, value) in self.script.steps.iter().filter(|(second, ..)| *second >= 0) {
                let wait = Duration::from_secs(second.unsigned_abs()).saturating_sub(start.elapsed());
                let is_due = stopped.recv_timeout(wait) == Err(RecvTimeoutError::Timeout);
                if !is_due || self.write(file, value, (self.clock)().millis()).is_err() {
                    return;
                }
            }
        };
        Playing(thread::Builder::new().name("demo".into()).spawn(play).ok().map(|thread| (stop, thread)))
    }

    fn write(&self, name: &str, value: &Value, millis: i64) -> io::Result<()> {
        let (writing, path) = self.script.files.get(name).ok_or(io::ErrorKind::NotFound)?;
        let (path, time) =
            (self.home.join(path), Timestamp::from_millis(millis).ok_or(io::ErrorKind::InvalidInput)?);
        let text = (value.to_string().replace("$time", &time.to_string()))
            .replace("\"$millis\"", &millis.to_string())
            .replace("\"$pid\"", &std::process::id().to_string());
        path.parent().map(fs::create_dir_all).transpose()?;
        match (writing, fs::read_to_string(&path).ok()) {
            (Writing::Line, _) => {
                fs::File::options().create(true).append(true).open(&path)?.write_all((text + "\n").as_bytes())
            }
            (Writing::Item, Some(items)) => files::replace(
                &path,
                &[items.trim_end_matches(']'), ",", &text, "]"].map(str::as_bytes),
                || true,
            ),
            (Writing::Item, None) => fs::write(&path, format!("[{text}]")),
            (Writing::Whole, _) => files::replace(&path, &[text.as_bytes()], || true),
        }
    }
}

impl Drop for Playing {
    /// Waits, so that nothing is written into a folder that is being deleted.
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.0.take() {
            drop(stop);
            let _ = thread.join();
        }
    }
}

pub fn rehomed(json: &str, home: &Path) -> String {
    json.replace(FIXTURE_HOME, &home.to_string_lossy().replace('\\', "/"))
}
