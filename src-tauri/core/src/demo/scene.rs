//! Plays two agents at work in the demo, by writing their files as they would.

use std::{
    collections::HashMap,
    fs,
    io::{self, Write},
    path::{Path, PathBuf},
    sync::mpsc::{self, Receiver, RecvTimeoutError},
    thread,
    time::{Duration, Instant},
};

use serde::Deserialize;
use serde_json::Value;

use crate::{
    Env, files,
    hooks::asks::{Asks, Posted},
    model::{Agent, Timestamp},
};

/// Where the fixtures' sessions say that they ran. It becomes the folder, so that their plans are found.
const FIXTURE_HOME: &str = "/home/dev";

const SCRIPT: &str = include_str!("../../../../fixtures/scene.json");
const LOOK_FOR_ANSWER: Duration = Duration::from_millis(100);

#[derive(Deserialize)]
struct Script {
    files: HashMap<String, (Writing, String)>,
    /// Each is its second, its file's name in `files`, and what is written. Those before 0 set the stage.
    steps: Vec<(i64, String, Value)>,
    question: Question,
}

/// What the person can answer in the demo, between two seconds of the scene.
#[derive(Deserialize)]
struct Question {
    agent: Agent,
    from: u64,
    until: u64,
    /// As the agent would give it to its hook.
    event: Value,
}

impl Question {
    fn post(&self, env: &Env) -> Option<Posted> {
        let asked = env.sources.hooks_of(self.agent.id())?.answering()?.asked(&self.event, (env.clock)())?;
        Asks::of(&env.data_dir().ok()?).post(self.agent.clone(), &self.event, &asked, env.sources).ok()
    }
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
    answer: String,
}

/// The scene stops when this is dropped.
pub struct Playing(Option<(mpsc::Sender<()>, thread::JoinHandle<Option<()>>)>);

impl Scene {
    /// Writes what has happened before it begins.
    pub fn set(home: PathBuf, clock: fn() -> Timestamp) -> io::Result<Self> {
        let script = serde_json::from_str(&rehomed(SCRIPT, &home))?;
        let scene = Self { script, home, clock, answer: "Nobody answered".into() };
        for (second, file, value) in scene.script.steps.iter().take_while(|(second, ..)| *second < 0) {
            scene.write(file, value, clock().millis() + second * 1000)?;
        }
        Ok(scene)
    }

    pub fn play(mut self, env: Env) -> Playing {
        let (stop, stopped) = mpsc::channel();
        let thread = thread::Builder::new().name("demo".into()).spawn(move || self.run(&env, &stopped));
        Playing(thread.ok().map(|thread| (stop, thread)))
    }

    /// Ends early if it is stopped or cannot write. An answer to the question skips the rest of the wait for it.
    fn run(&mut self, env: &Env, stopped: &Receiver<()>) -> Option<()> {
        let (start, mut skipped) = (Instant::now(), Duration::ZERO);
        let (mut to_ask, mut open) = (Some(&self.script.question), None::<Posted>);
        for (second, file, value) in self.script.steps.iter().filter(|(second, ..)| *second >= 0) {
            let due = Duration::from_secs(second.unsigned_abs());
            loop {
                let wait = due.saturating_sub(start.elapsed() + skipped);
                let pause = if open.is_some() { wait.min(LOOK_FOR_ANSWER) } else { wait };
                (stopped.recv_timeout(pause) == Err(RecvTimeoutError::Timeout)).then_some(())?;
                if let Some(decision) = open.as_ref().and_then(Posted::take_answer) {
                    (self.answer, open) = (decision.in_words(), None);
                    skipped = Duration::from_secs(self.script.question.until).saturating_sub(start.elapsed());
                } else if pause == wait {
                    break;
                }
            }
            if let Some(question) = to_ask.take_if(|it| due.as_secs() >= it.from) {
                open = question.post(env);
            }
            open.take_if(|_| due.as_secs() >= self.script.question.until);
            self.write(file, value, (self.clock)().millis()).ok()?;
        }
        Some(())
    }

    fn write(&self, name: &str, value: &Value, millis: i64) -> io::Result<()> {
        let (writing, path) = self.script.files.get(name).ok_or(io::ErrorKind::NotFound)?;
        let (path, time) =
            (self.home.join(path), Timestamp::from_millis(millis).ok_or(io::ErrorKind::InvalidInput)?);
        let text = (value.to_string().replace("$time", &time.to_string()))
            .replace("\"$millis\"", &millis.to_string())
            .replace("\"$pid\"", &std::process::id().to_string())
            .replace("\"$answer\"", &Value::from(self.answer.as_str()).to_string());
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
