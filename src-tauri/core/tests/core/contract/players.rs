//! For each format, something that writes a session as its agent does.

use std::{fs, path::PathBuf};

use rusqlite::Connection;
use serde_json::{Value, json};

use super::notebook;
use crate::{
    agents::{CASTS, Deed, Performer},
    claude::*,
    support::*,
};

#[derive(Debug, Clone, Copy)]
pub enum Step {
    Prompt(&'static str),
    /// A shell command, and later its output.
    Run(&'static str),
    Output(&'static str),
    Answer(&'static str),
    /// The person takes back the last prompt, with all that followed it.
    Rewind,
}

pub trait Player {
    /// Writes one step of the session `SESSION`.
    fn play(&mut self, step: Step);
    /// Those that hold the conversation.
    fn files(&self) -> Vec<PathBuf>;
}

pub struct Format {
    pub name: &'static str,
    pub agent: &'static str,
    pub start: fn(&Home) -> Box<dyn Player>,
}

/// That of the cast at this place.
const fn performed<const AT: usize>() -> Format {
    let start = |home: &Home| {
        set_clock(START);
        Box::new((CASTS[AT].start)(home)) as _
    };
    Format { name: CASTS[AT].name, agent: CASTS[AT].agent, start }
}

impl Player for Box<dyn Performer> {
    fn play(&mut self, step: Step) {
        match step {
            Step::Prompt(text) => self.prompt(text),
            Step::Run(command) => self.call(Deed::Run(command)),
            Step::Output(text) => self.result(text),
            Step::Answer(text) => self.answer(text),
            Step::Rewind => self.rewind(),
        }
    }

    fn files(&self) -> Vec<PathBuf> {
        Performer::files(&**self)
    }
}

pub const FORMATS: [Format; 11] = [
    Format {
        name: "transcript",
        agent: "claude",
        start: |home| {
            Box::new(Claude {
                log: home.transcript(SESSION),
                call: None,
                parents: Vec::new(),
                last: Value::Null,
            })
        },
    },
    Format {
        name: "task folder",
        agent: "cline",
        start: |home| {
            Box::new(TaskFolder {
                folder: home.task_folder(SESSION),
                task: ClineTask::default(),
                starts: Vec::new(),
            })
        },
    },
    Format {
        name: "session folder",
        agent: "cline",
        start: |home| {
            Box::new(SessionFolder {
                folder: home.at(".cline/data/sessions").join(SESSION),
                messages: Vec::new(),
                starts: Vec::new(),
                millis: START,
            })
        },
    },
    Format {
        name: "rows",
        agent: "notebook",
        start: |home| Box::new(Rows { file: home.at(notebook::FILE), millis: START }),
    },
    performed::<0>(),
    performed::<1>(),
    performed::<2>(),
    performed::<3>(),
    performed::<4>(),
    performed::<5>(),
    performed::<6>(),
];

struct Claude {
    log: Transcript,
    call: Option<Call>,
    /// The record that each prompt followed, and the latest record.
    parents: Vec<Value>,
    last: Value,
}

impl Player for Claude {
    fn play(&mut self, step: Step) {
        let uuid = json!(format!("at-{}", self.log.millis));
        self.log.extra = json!({ "uuid": uuid, "parentUuid": self.last });
        match step {
            Step::Prompt(text) => {
                self.parents.push(self.last.clone());
                self.log.user(text)
            }
            Step::Run(command) => {
                let call = Call::new("Bash", json!({ "command": command }), json!({}));
                self.log.ask(self.call.insert(call))
            }
            Step::Output(text) => self.log.answer(self.call.as_ref().unwrap(), text, false),
            Step::Answer(text) => self.log.say(text),
            Step::Rewind => return self.last = self.parents.pop().unwrap(),
        };
        self.last = uuid;
    }

    fn files(&self) -> Vec<PathBuf> {
        vec![self.log.path.clone()]
    }
}

struct TaskFolder {
    folder: PathBuf,
    task: ClineTask,
    /// The lengths of both files before each prompt.
    starts: Vec<(usize, usize)>,
}

impl Player for TaskFolder {
    fn play(&mut self, step: Step) {
        let task = &mut self.task;
        self.starts.extend(matches!(step, Step::Prompt(_)).then_some(task.lengths()));
        match step {
            Step::Prompt(text) if task.log.is_empty() => *task = ClineTask::started(text),
            Step::Prompt(text) => _ = task.follow_up(text),
            Step::Run(command) => {
                task.say("command", command)
                    .reply(&format!("<execute_command><command>{command}</command></execute_command>"));
            }
            Step::Output(text) => _ = task.send(&format!("[execute_command for 'it'] Result:\n{text}")),
            Step::Answer(text) => _ = task.say("text", text).reply(text),
            Step::Rewind => _ = task.restore(self.starts.pop().unwrap()),
        }
        task.save(&self.folder);
    }

    fn files(&self) -> Vec<PathBuf> {
        vec![self.folder.join(LOG), self.folder.join(HISTORY)]
    }
}

struct SessionFolder {
    folder: PathBuf,
    messages: Vec<Value>,
    starts: Vec<usize>,
    millis: i64,
}

impl Player for SessionFolder {
    fn play(&mut self, step: Step) {
        self.millis += 1000;
        self.starts.extend(matches!(step, Step::Prompt(_)).then_some(self.messages.len()));
        let mut add = |role: &str, block: Value| {
            let metrics = (role == "assistant").then(|| json!({ "inputTokens": 10, "outputTokens": 5 }));
            self.messages
                .push(json!({ "role": role, "content": [block], "ts": self.millis, "metrics": metrics }));
        };
        match step {
            Step::Prompt(text) => add(
                "user",
                json!({ "type": "text", "text": format!("<user_input mode=\"act\">{text}</user_input>") }),
            ),
            Step::Run(command) => add(
                "assistant",
                json!({ "type": "tool_use", "id": "a", "name": "run_commands", "input": { "commands": [command] } }),
            ),
            Step::Output(text) => {
                add("user", json!({ "type": "tool_result", "tool_use_id": "a", "content": text }))
            }
            Step::Answer(text) => add("assistant", json!({ "type": "text", "text": text })),
            Step::Rewind => self.messages.truncate(self.starts.pop().unwrap()),
        }
        let about = json!({ "version": 1, "session_id": SESSION, "status": "idle", "cwd": "/work/app" });
        write(&self.folder.join(format!("{SESSION}.json")), &about.to_string());
        write(
            &self.files()[0],
            &json!({ "version": 1, "agent": "lead", "messages": self.messages }).to_string(),
        );
    }

    fn files(&self) -> Vec<PathBuf> {
        vec![self.folder.join(format!("{SESSION}.messages.json"))]
    }
}

struct Rows {
    file: PathBuf,
    millis: i64,
}

impl Player for Rows {
    fn play(&mut self, step: Step) {
        self.millis += 1000;
        fs::create_dir_all(self.file.parent().unwrap()).unwrap();
        let mut db = Connection::open(&self.file).unwrap();
        db.execute_batch(notebook::SCHEMA).unwrap();
        let db = db.transaction().unwrap();
        let add = |kind, text| {
            db.execute("INSERT INTO parts VALUES (?, ?, ?, NULL, ?)", (SESSION, kind, text, self.millis))
        };
        match step {
            Step::Prompt(text) => add("prompt", text),
            Step::Run(command) => add("command", command),
            Step::Output(text) => {
                db.execute("UPDATE parts SET output = ? WHERE kind = 'command' AND output IS NULL", [text])
            }
            Step::Answer(text) => add("answer", text),
            Step::Rewind => db.execute(
                "DELETE FROM parts WHERE at >= (SELECT max(at) FROM parts WHERE kind = 'prompt')",
                [],
            ),
        }
        .unwrap();
        db.execute("INSERT OR REPLACE INTO chats VALUES (?, '/work/app', ?)", (SESSION, self.millis))
            .unwrap();
        db.commit().unwrap();
    }

    fn files(&self) -> Vec<PathBuf> {
        vec![self.file.clone()]
    }
}
