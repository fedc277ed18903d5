use std::{
    fs,
    path::{Path, PathBuf},
};

use serde_json::{Value, json};
use tempfile::TempDir;
use yardlight_core::{Env, Platform, Yardlight, api::*, model::*};

pub const LOG: &str = "ui_messages.json";
pub const HISTORY: &str = "api_conversation_history.json";
pub const DATABASE: &str = ".local/share/yardlight/yardlight.db";
pub const CLINE_TASKS: &str = ".config/Code/User/globalStorage/saoudrizwan.claude-dev/tasks";

pub fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../fixtures/cline").join(name)
}

/// A scratch home, laid out as on Linux.
pub struct Home {
    pub path: PathBuf,
    _folder: TempDir,
}

impl Home {
    pub fn new() -> Self {
        let folder = TempDir::new().unwrap();
        Self { path: dunce::canonicalize(folder.path()).unwrap(), _folder: folder }
    }

    pub fn env(&self) -> Env {
        let mut env = Env::new(Platform::Linux, [("HOME", &self.path)]);
        env.running = crate::agents::running;
        env.lineage = |_| Vec::new();
        env.variables = |_, _| Default::default();
        env
    }

    pub fn app(&self) -> Yardlight {
        Yardlight::new(self.env(), Options::default()).unwrap()
    }

    pub fn at(&self, path: &str) -> PathBuf {
        path.split('/').fold(self.path.clone(), |folder, part| folder.join(part))
    }

    pub fn database(&self) -> rusqlite::Connection {
        rusqlite::Connection::open(self.at(DATABASE)).unwrap()
    }

    /// Whether a text is anywhere in the database's files, compressed or not.
    pub fn has_stored(&self, wanted: &str) -> bool {
        const ZSTD_FRAME: [u8; 4] = [0x28, 0xB5, 0x2F, 0xFD];
        let has = |bytes: &[u8]| memchr::memmem::find(bytes, wanted.as_bytes()).is_some();
        ["", "-wal"].iter().filter_map(|ending| fs::read(self.at(&format!("{DATABASE}{ending}"))).ok()).any(
            |bytes| {
                let unpacked = |at: usize| {
                    let length = zstd::zstd_safe::find_frame_compressed_size(&bytes[at..]).ok()?;
                    zstd::decode_all(&bytes[at..at + length]).ok()
                };
                has(&bytes)
                    || memchr::memmem::find_iter(&bytes, &ZSTD_FRAME)
                        .filter_map(unpacked)
                        .any(|text| has(&text))
            },
        )
    }

    pub fn task_folder(&self, id: &str) -> PathBuf {
        self.at(CLINE_TASKS).join(id)
    }

    /// Copies a fixture to a path in the home.
    pub fn copy(&self, name: &str, to: &str) -> PathBuf {
        copy_folder(&fixture(name), &self.at(to));
        self.at(to)
    }

    /// Copies a fixture to where Cline keeps its tasks.
    pub fn add(&self, name: &str) -> PathBuf {
        self.copy(name, &format!("{CLINE_TASKS}/{name}"))
    }
}

pub fn copy_folder(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
        if entry.path().is_dir() {
            copy_folder(&entry.path(), &to.join(entry.file_name()));
        } else {
            fs::write(to.join(entry.file_name()), fs::read(entry.path()).unwrap()).unwrap();
        }
    }
}

pub fn edit(file: &Path, change: impl FnOnce(String) -> String) {
    fs::write(file, change(fs::read_to_string(file).unwrap())).unwrap();
}

pub fn edit_items(file: &Path, change: impl FnOnce(&mut Vec<Value>)) {
    let mut items = serde_json::from_slice(&fs::read(file).unwrap()).unwrap();
    change(&mut items);
    fs::write(file, Value::from(items).to_string()).unwrap();
}

pub fn read(folder: &Path) -> SubtasksResponse {
    Home::new().app().subtasks(Target::Path(folder)).unwrap()
}

/// Each subtask as "kind start-end, N calls: prompt", with `?` for a null.
pub fn outline(subtasks: &[SubtaskEntry]) -> Vec<String> {
    let shown = |index: Option<u32>| index.map_or("?".into(), |index| index.to_string());
    let line = |s: &SubtaskEntry| {
        let (start, end) = (shown(s.message_range_start), shown(s.message_range_end));
        format!("{:?} {start}-{end}, {} calls: {}", s.kind, s.tool_call_count, s.prompt)
    };
    subtasks.iter().map(line).collect()
}

pub fn ids(app: &Yardlight, query: SessionQuery) -> Vec<String> {
    app.sessions(query).unwrap().sessions.into_iter().map(|session| session.id).collect()
}

/// Syncs, and returns every id in alphabetical order.
pub fn synced_ids(app: &Yardlight) -> Vec<String> {
    app.sync().unwrap();
    let mut ids = ids(app, SessionQuery::default());
    ids.sort();
    ids
}

pub fn text(path: &Path) -> String {
    path.display().to_string()
}

/// Builds a task's two files in the order in which Cline writes them.
#[derive(Default)]
pub struct ClineTask {
    pub log: Vec<Value>,
    pub history: Vec<Value>,
    /// How many records have been cut from the log. Their times are not used again.
    cut_count: usize,
}

impl ClineTask {
    pub fn started(prompt: &str) -> Self {
        let mut task = Self::default();
        task.say("task", prompt).send(&format!("<task>\n{prompt}\n</task>"));
        task
    }

    fn record(&mut self, sort: &str, kind: &str, text: &str) -> &mut Self {
        let (time, index) =
            (1_767_261_600_000 + (self.log.len() + self.cut_count) * 1000, self.history.len() as i64 - 1);
        self.log.push(
            json!({ "ts": time, "type": sort, sort: kind, "text": text, "conversationHistoryIndex": index }),
        );
        self
    }

    pub fn say(&mut self, kind: &str, text: &str) -> &mut Self {
        self.record("say", kind, text)
    }

    pub fn ask(&mut self, kind: &str, text: &str) -> &mut Self {
        self.record("ask", kind, text)
    }

    pub fn send(&mut self, text: &str) -> &mut Self {
        self.say(
            "api_req_started",
            &json!({ "request": text, "tokensIn": 100, "tokensOut": 20, "cost": 0.01 }).to_string(),
        );
        self.history.push(json!({ "role": "user", "content": [{ "type": "text", "text": text }] }));
        self
    }

    pub fn reply(&mut self, text: &str) -> &mut Self {
        self.history.push(json!({ "role": "assistant", "content": text }));
        self
    }

    pub fn complete(&mut self) -> &mut Self {
        self.say("completion_result", "Done.")
            .reply("<attempt_completion><result>Done.</result></attempt_completion>");
        self.ask("completion_result", "")
    }

    pub fn follow_up(&mut self, prompt: &str) -> &mut Self {
        self.say("user_feedback", prompt).send(&format!("<feedback>\n{prompt}\n</feedback>"))
    }

    /// Of the log and the history.
    pub fn lengths(&self) -> (usize, usize) {
        (self.log.len(), self.history.len())
    }

    pub fn restore(&mut self, (log, history): (usize, usize)) -> &mut Self {
        self.cut_count += self.log.drain(log..).count();
        self.history.truncate(history);
        self
    }

    pub fn save(&self, folder: &Path) {
        fs::create_dir_all(folder).unwrap();
        fs::write(folder.join(HISTORY), json!(self.history).to_string()).unwrap();
        fs::write(folder.join(LOG), json!(self.log).to_string()).unwrap();
    }

    pub fn read(&self) -> SubtasksResponse {
        let home = Home::new();
        self.save(&home.at("task"));
        read(&home.at("task"))
    }
}

/// Words that do not compress, and are the same for the same seed.
pub fn noise(seed: i64, words: u64) -> String {
    let word =
        |at: u64| (at + ((seed as u64) << 32) + 1).wrapping_mul(0x9E37_79B9_7F4A_7C15).rotate_left(at as u32);
    let letters = |bits: u64| (0..16).map(move |at| char::from(b'k' + (bits >> (4 * at) & 15) as u8));
    (0..words).flat_map(|at| letters(word(at).wrapping_mul(word(at + 7))).chain([' '])).collect()
}
