//! Writes sessions as Codex, Copilot CLI, Gemini CLI, OpenCode and Kilo Code do. Each of them logs a command's output at least twice.

use std::path::{Path, PathBuf};

use rusqlite::Connection;
use serde_json::{Value, json};
use yardlight_core::model::Timestamp;

use crate::{
    agents::{CALLS_PER_PROMPT, write},
    prose::Prose,
};

const MODEL: &str = "gpt-5";

enum Step {
    Prompt(String),
    Run { id: String, command: String, output: String },
    Answer(String),
}

pub struct Session<'a> {
    pub prose: &'a mut Prose,
    pub home: &'a Path,
    pub project: &'a str,
    pub millis: i64,
    pub bytes: usize,
}

impl Session<'_> {
    fn time(&mut self) -> Value {
        self.millis += self.prose.rng.i64(200..3000);
        json!(Timestamp::from_millis(self.millis))
    }

    /// Plays whole turns until they fill the session. `log` returns how many bytes a step took.
    fn play(&mut self, mut log: impl FnMut(&mut Self, Step) -> usize) -> usize {
        let mut written = 0;
        while written < self.bytes {
            let prose = &mut *self.prose;
            let mut steps = vec![Step::Prompt(prose.text(500))];
            for _ in 0..prose.rng.u32(..2 * CALLS_PER_PROMPT) {
                steps.push(Step::Run {
                    id: prose.uuid(),
                    command: format!("cat {}", prose.path()),
                    output: prose.code(1800),
                });
            }
            steps.push(Step::Answer(prose.text(700)));
            written += steps.into_iter().map(|step| log(self, step)).sum::<usize>();
        }
        written
    }

    /// A log of one JSON value a line, each with a time.
    fn lines(&mut self, header: Value, records: impl Fn(&mut Prose, Step) -> Vec<Value>) -> String {
        let mut text = String::new();
        let mut add = |session: &mut Self, mut record: Value| {
            record["timestamp"] = session.time();
            let line = format!("{record}\n");
            text += &line;
            line.len()
        };
        add(self, header);
        self.play(|session, step| records(session.prose, step).into_iter().map(|it| add(session, it)).sum());
        text
    }

    pub fn codex(&mut self) -> (PathBuf, String) {
        let id = self.prose.uuid();
        let record = |kind: &str, payload: Value| json!({ "type": kind, "payload": payload });
        let item = |item: Value| record("event_msg", json!({ "type": "item_completed", "item": item }));
        let said = |role: &str, text: &str| {
            record("response_item", json!({ "type": "message", "role": role, "content": [{ "text": text }] }))
        };
        let spent = |prose: &mut Prose| {
            let usage = json!({ "input_tokens": 21_000, "cached_input_tokens": 20_000, "output_tokens": prose.rng.u32(..900) });
            record(
                "token_usage_record",
                json!({ "response_id": prose.uuid(), "model": MODEL, "usage": usage }),
            )
        };
        let header =
            record("session_meta", json!({ "id": id, "cwd": self.project, "history_mode": "paginated" }));
        let text = self.lines(header, |prose, step| match step {
            Step::Prompt(text) => vec![
                record("event_msg", json!({ "type": "task_started" })),
                said("user", &text),
                item(json!({ "type": "UserMessage", "content": [{ "type": "text", "text": text }] })),
            ],
            Step::Run { id, command, output } => vec![
                record("response_item", json!({ "type": "reasoning", "summary": [], "encrypted_content": prose.uuid().repeat(30) })),
                record(
                    "response_item",
                    json!({ "type": "function_call", "call_id": id, "name": "exec_command", "arguments": json!({ "cmd": command }).to_string() }),
                ),
                spent(prose),
                item(json!({ "type": "CommandExecution", "id": id, "command": ["/bin/bash", "-lc", command], "aggregated_output": output, "exit_code": 0 })),
                record("response_item", json!({ "type": "function_call_output", "call_id": id, "output": output })),
            ],
            Step::Answer(text) => vec![
                item(json!({ "type": "AgentMessage", "content": [{ "type": "Text", "text": text }] })),
                said("assistant", &text),
                spent(prose),
                record("event_msg", json!({ "type": "task_complete", "last_agent_message": text })),
            ],
        });
        let day = Timestamp::from_millis(self.millis).unwrap().utc();
        (
            self.home.join(
                day.format(&format!(".codex/sessions/%Y/%m/%d/rollout-%Y-%m-%dT%H-%M-%S-{id}.jsonl"))
                    .to_string(),
            ),
            text,
        )
    }

    pub fn copilot(&mut self) -> (PathBuf, String) {
        let id = self.prose.uuid();
        let header = json!({ "type": "session.start", "data": { "sessionId": id, "context": { "cwd": self.project } } });
        let text = self.lines(header, |prose, step| {
            let usage = json!({ "model": MODEL, "inputTokens": 21_000, "cacheReadTokens": 20_000, "outputTokens": prose.rng.u32(..900) });
            let mut events = vec![("assistant.turn_start", json!({})), ("session.usage_record", json!({ "usage": usage }))];
            let end = ("assistant.turn_end", json!({}));
            match step {
                Step::Prompt(text) => events = vec![("user.message", json!({ "content": text, "transformedContent": text }))],
                Step::Run { id, command, output } => events.extend([
                    ("assistant.message", json!({ "content": "", "toolRequests": [{ "toolCallId": id, "name": "bash", "arguments": { "command": command } }] })),
                    ("tool.execution_start", json!({ "toolCallId": id, "toolName": "bash", "arguments": { "command": command } })),
                    ("tool.execution_complete", json!({ "toolCallId": id, "success": true, "result": { "content": output, "detailedContent": output } })),
                    end,
                ]),
                Step::Answer(text) => events.extend([("assistant.message", json!({ "content": text })), end]),
            }
            let event = |(kind, data)| json!({ "type": kind, "data": data, "id": prose.uuid(), "parentId": prose.uuid() });
            events.into_iter().map(event).collect()
        });
        (self.home.join(format!(".copilot/session-state/{id}/events.jsonl")), text)
    }

    pub fn gemini(&mut self) -> (PathBuf, String) {
        let id = self.prose.uuid();
        let folder = self.home.join(".gemini/tmp").join(Path::new(self.project).file_name().unwrap());
        write(&folder.join(".project_root"), self.project);
        let text = self.lines(json!({ "sessionId": id }), |prose, step| {
            let tokens = json!({ "input": 21_000, "cached": 20_000, "output": prose.rng.u32(..900) });
            let mut reply = json!({ "id": prose.uuid(), "type": "gemini", "content": "", "model": "gemini-2.5-pro", "tokens": tokens });
            let mut input = |content: Value| json!({ "id": prose.uuid(), "type": "user", "content": content });
            match step {
                Step::Prompt(text) => vec![input(json!([{ "text": text }]))],
                Step::Run { id, command, output } => {
                    let (opened, result) = (reply.clone(), json!([{ "functionResponse": { "response": { "output": output } } }]));
                    reply["toolCalls"] = json!([{
                        "id": id, "name": "run_shell_command", "args": { "command": command }, "status": "success", "result": result, "resultDisplay": output,
                    }]);
                    vec![opened, reply, input(result)]
                }
                Step::Answer(text) => {
                    reply["content"] = text.into();
                    vec![reply]
                }
            }
        });
        (folder.join(format!("chats/session-2026-01-01T10-00-{}.jsonl", &id[..8])), text)
    }

    /// Adds itself to the database of OpenCode 1 or Kilo Code. Returns how many bytes that took.
    pub fn rows_of(&mut self, app: &str) -> usize {
        let (file, id) =
            (self.home.join(format!(".local/share/{app}/{app}.db")), format!("ses_{}", self.prose.uuid()));
        std::fs::create_dir_all(file.parent().unwrap()).unwrap();
        let db = Connection::open(file).unwrap();
        db.execute_batch(
            "PRAGMA synchronous = OFF; BEGIN;
             CREATE TABLE IF NOT EXISTS session (id TEXT PRIMARY KEY, directory, time_created, time_updated);
             CREATE TABLE IF NOT EXISTS message (id TEXT PRIMARY KEY, session_id TEXT, time_created, time_updated, data);
             CREATE TABLE IF NOT EXISTS part (id TEXT PRIMARY KEY, message_id TEXT, session_id TEXT, time_created, time_updated, data);
             CREATE TABLE IF NOT EXISTS event_sequence (aggregate_id TEXT PRIMARY KEY, seq);
             CREATE INDEX IF NOT EXISTS messages_in_order ON message (session_id, time_created, id);
             CREATE INDEX IF NOT EXISTS parts_in_order ON part (message_id, id)",
        )
        .unwrap();
        let start = self.millis;
        let written = self.play(|session, step| {
            session.time();
            let (at, tokens) = (session.millis, json!({ "input": 1000, "output": 300, "cache": { "read": 20_000 } }));
            let reply = |finish| json!({ "role": "assistant", "modelID": MODEL, "finish": finish, "tokens": tokens, "cost": 0.02, "time": { "completed": at } });
            let (data, part) = match step {
                Step::Prompt(text) => (json!({ "role": "user" }), json!({ "type": "text", "text": text })),
                Step::Run { id, command, output } => {
                    let state = json!({ "status": "completed", "input": { "command": command }, "output": output, "metadata": { "output": output, "exit": 0 } });
                    (reply("tool-calls"), json!({ "type": "tool", "tool": "bash", "callID": id, "state": state }))
                }
                Step::Answer(text) => (reply("stop"), json!({ "type": "text", "text": text })),
            };
            let (message, data, part) = (format!("msg_{at}{id}"), data.to_string(), part.to_string());
            db.execute("INSERT INTO message VALUES (?1, ?2, ?3, ?3, ?4)", (&message, &id, at, &data)).unwrap();
            db.execute("INSERT INTO part VALUES (?1, ?1, ?2, ?3, ?3, ?4)", (&message, &id, at, &part)).unwrap();
            data.len() + part.len() + 6 * message.len()
        });
        db.execute("INSERT INTO session VALUES (?, ?, ?, ?)", (&id, self.project, start, self.millis))
            .unwrap();
        db.execute("INSERT INTO event_sequence VALUES (?, 1)", [&id]).unwrap();
        db.execute_batch("COMMIT").unwrap();
        written
    }
}
