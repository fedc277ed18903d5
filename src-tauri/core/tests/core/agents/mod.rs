//! OpenCode, Kilo Code, Codex, Copilot CLI and Gemini CLI. Each has a performer, which writes what the
//! running agent writes, on a clock that stands still. `scenarios` plays them all alike.

pub mod codex;
mod codex_files;
pub mod copilot;
pub mod gemini;
mod hooks;
pub mod opencode;
mod other_files;
mod scenarios;

use std::{
    cell::RefCell,
    fs,
    io::Write,
    path::{Path, PathBuf},
};

use serde_json::Value;
use yardlight_core::{
    HookOptions, Yardlight,
    api::*,
    model::*,
    programs::{Program, Running},
    take_hook_event,
};

use crate::{claude::*, review::Rewrite, states::*, support::*};

pub const FOLDER: &str = "/work/app";

#[derive(Debug, Clone, Copy)]
pub enum Deed {
    Run(&'static str),
    /// In hedge.txt, "yew" becomes "box".
    Edit,
    /// "Which hedge?"
    Ask,
    /// The statuses of "Dig", "Sow" and "Water".
    Plan(&'static [&'static str]),
    Delegate,
}

/// Each reply costs 100 tokens in, 40 of them from the cache, and 10 out.
pub trait Performer {
    fn prompt(&mut self, text: &str);
    /// A reply with one call.
    fn call(&mut self, deed: Deed);
    /// The call's dialog opens. Returns the event for a hook, if there is one.
    fn ask_permission(&mut self) -> Option<Value>;
    /// The call is allowed, or needs no permission. Returns the event for a hook, if there is one.
    fn start(&mut self) -> Option<Value>;
    fn result(&mut self, output: &str);
    /// A call that edits, with its result.
    fn edit(&mut self, change: &Rewrite);
    fn answer(&mut self, text: &str);
    fn refuse(&mut self);
    fn interrupt(&mut self);
    fn fail(&mut self, message: &str);
    /// The person takes back the last prompt.
    fn rewind(&mut self);
    /// Starts its program, or starts that again.
    fn launch(&mut self);
    fn kill(&mut self);
    /// For the open call, which hands out work.
    fn subagent(&mut self) -> Box<dyn Performer>;
    /// Those that hold the conversation.
    fn files(&self) -> Vec<PathBuf>;
}

thread_local!(static PROCESSES: RefCell<Vec<Running>> = const { RefCell::new(Vec::new()) });

/// The only processes that a test sees.
pub fn running(program: &Program) -> Option<Vec<Running>> {
    let is_it = |it: &Running| {
        program.names.iter().any(|name| it.name.starts_with(name)) && (program.is_it)(&it.name, &it.args)
    };
    Some(PROCESSES.with_borrow(|all| all.iter().filter(|it| is_it(it)).cloned().collect()))
}

fn process(words: &[&str]) -> Running {
    let args = words.iter().map(|word| word.to_string()).collect();
    Running {
        pid: 0,
        name: words[0].into(),
        args,
        folder: Some(FOLDER.into()),
        started_millis: pass(0),
        descendants: Vec::new(),
    }
}

pub fn set_processes(words: &[&str]) {
    PROCESSES.set(Vec::from_iter((!words.is_empty()).then(|| process(words))));
}

/// The program runs this command, or none.
pub fn set_command(command: Option<&str>) {
    let child = Vec::from_iter(command.map(|command| process(&["bash", "-c", command])));
    PROCESSES.with_borrow_mut(|all| all.iter_mut().for_each(|it| it.descendants = child.clone()));
}

pub fn tick() -> Timestamp {
    time(pass(200)).unwrap()
}

pub fn append(file: &Path, line: Value) {
    fs::create_dir_all(file.parent().unwrap()).unwrap();
    writeln!(fs::File::options().create(true).append(true).open(file).unwrap(), "{line}").unwrap();
}

/// Gives a file the clock's time.
pub fn date(file: &Path) {
    let millis = pass(0);
    filetime::set_file_mtime(
        file,
        filetime::FileTime::from_unix_time(millis / 1000, (millis % 1000) as u32 * 1_000_000),
    )
    .unwrap();
}

/// Puts a copy in a file's place, as a backup does.
pub fn restore(file: &Path) {
    let copy = file.with_extension("copy");
    fs::copy(file, &copy).and_then(|_| fs::rename(&copy, file)).unwrap();
    tick();
    date(file);
}

/// Makes a file, and holds a lock on it.
pub fn hold(file: &Path) -> fs::File {
    write(file, "");
    date(file);
    let held = fs::File::open(file).unwrap();
    held.lock().unwrap();
    held
}

pub struct Cast {
    pub name: &'static str,
    pub agent: &'static str,
    pub start: fn(&Home) -> Box<dyn Performer>,
}

pub const CASTS: [Cast; 7] = [
    Cast {
        name: "OpenCode 2",
        agent: "opencode",
        start: |home| Box::new(opencode::OpenCode::new(home, "opencode", true)),
    },
    Cast {
        name: "OpenCode 1",
        agent: "opencode",
        start: |home| Box::new(opencode::OpenCode::new(home, "opencode", false)),
    },
    Cast {
        name: "Kilo Code 7",
        agent: "kilo",
        start: |home| Box::new(opencode::OpenCode::new(home, "kilo", false)),
    },
    Cast {
        name: "Codex, with scripts",
        agent: "codex",
        start: |home| Box::new(codex::Codex::new(home, true)),
    },
    Cast {
        name: "Codex, with plain calls",
        agent: "codex",
        start: |home| Box::new(codex::Codex::new(home, false)),
    },
    Cast { name: "Copilot CLI", agent: "copilot", start: |home| Box::new(copilot::Copilot::new(home)) },
    Cast { name: "Gemini CLI", agent: "gemini", start: |home| Box::new(gemini::Gemini::new(home)) },
];

/// A scratch home, and a Yardlight that looks at it.
pub struct Stage {
    pub home: Home,
    pub app: Yardlight,
    pub name: &'static str,
    pub agent: &'static str,
    pub is_hooked: bool,
}

impl Stage {
    pub fn new(agent: &'static str) -> Self {
        set_clock(START);
        set_processes(&[]);
        let home = Home::new();
        Self { app: home.timed_app(), home, name: agent, agent, is_hooked: false }
    }

    pub fn hook(&self, event: Option<Value>) {
        tick();
        if let Some(event) = event.filter(|_| self.is_hooked) {
            take_hook_event(
                &self.home.timed_env(),
                HookOptions { agent: Some(self.agent), ..HookOptions::default() },
                event.to_string().as_bytes(),
                std::io::sink(),
            )
            .unwrap();
        }
    }

    /// The one row on Now, as "State: reason".
    pub fn shown(&self) -> String {
        self.app.sync().unwrap();
        let rows = self.app.now().unwrap().sessions;
        assert!(rows.len() <= 1, "{}: {rows:#?}", self.name);
        rows.first().map_or("Idle".into(), |it| format!("{:?}: {}", it.state, it.reason))
    }

    /// `wanted` is the start of what is shown, three seconds on and again later.
    #[track_caller]
    pub fn is(&self, wanted: &str) {
        for _ in 0..2 {
            pass(3 * SECOND);
            let shown = self.shown();
            assert!(shown.starts_with(wanted), "{} (hooked: {}): {shown}", self.name, self.is_hooked);
        }
    }

    pub fn session(&self) -> SessionDetail {
        self.app.sync().unwrap();
        self.app.session(SESSION.into()).unwrap()
    }

    pub fn sessions(&self) -> Vec<SessionSummary> {
        self.app.sync().unwrap();
        self.app.sessions(SessionQuery::default()).unwrap().sessions
    }

    /// Each as "Kind Outcome: prompt".
    #[track_caller]
    pub fn has_subtasks(&self, wanted: &[&str]) {
        let line = |it: &SubtaskEntry| format!("{:?} {:?}: {}", it.kind, it.outcome, it.prompt);
        assert_eq!(
            self.session().outline.subtasks.iter().map(line).collect::<Vec<_>>(),
            wanted,
            "{}",
            self.name
        );
    }

    pub fn calls(&self) -> Vec<ToolCall> {
        self.app.sync().unwrap();
        let messages = self.app.messages(SESSION.into(), MessageQuery::default()).unwrap().messages;
        messages.iter().flat_map(Message::tool_calls).cloned().collect()
    }

    pub fn problems(&self) -> Vec<String> {
        self.app.sync().unwrap();
        self.app.problems().unwrap().into_iter().map(|problem| problem.message).collect()
    }
}

pub fn turn(performer: &mut dyn Performer, prompt: &str, answer: &str) {
    performer.prompt(prompt);
    performer.answer(answer);
}

pub fn run(performer: &mut dyn Performer, deed: Deed, output: &str) {
    performer.call(deed);
    performer.start();
    performer.result(output);
}

pub fn plan_items(statuses: &[&str], key: &str) -> Value {
    let item = |(text, status)| serde_json::json!({ key: text, "status": status });
    ["Dig", "Sow", "Water"].iter().zip(statuses).map(item).collect()
}
