//! Writes sessions as Claude Code, Cline and Roo Code do. Sizes and proportions follow real files: nearly all of the
//! bytes are tool calls, their results and the envelopes around them, and about one in twenty is prose.

use std::{fs, path::Path};

use chrono::{DateTime, SecondsFormat};
use serde_json::{Value, json};

use crate::prose::Prose;

pub const CALLS_PER_PROMPT: u32 = 7;

pub fn write(path: &Path, text: &str) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, text).unwrap();
}

fn iso(millis: i64) -> String {
    DateTime::from_timestamp_millis(millis).unwrap().to_rfc3339_opts(SecondsFormat::Millis, true)
}

pub struct Claude {
    pub id: String,
    project: String,
    pub millis: i64,
    /// What has been logged, and not yet taken.
    pub lines: String,
    pub tasks: Vec<Value>,
    last: Value,
    is_subagent: bool,
}

impl Claude {
    pub fn new(prose: &mut Prose, project: &str, millis: i64, is_subagent: bool) -> Self {
        Self {
            id: prose.uuid(),
            project: project.into(),
            millis,
            lines: String::new(),
            tasks: Vec::new(),
            last: Value::Null,
            is_subagent,
        }
    }

    fn log(&mut self, prose: &mut Prose, kind: &str, more: Value) {
        self.millis += prose.rng.i64(200..9000);
        let time = iso(self.millis);
        let mut record = json!({
            "parentUuid": self.last, "isSidechain": self.is_subagent, "userType": "external", "cwd": self.project, "sessionId": self.id,
            "version": "2.1.240", "gitBranch": "main", "type": kind, "uuid": prose.uuid(), "timestamp": time,
        });
        self.last = record["uuid"].clone();
        record.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        self.lines += &format!("{record}\n");
    }

    fn reply(&mut self, prose: &mut Prose, blocks: Vec<Value>, stop: &str) {
        let id = format!("msg_{}", prose.uuid());
        let usage = json!({
            "input_tokens": 3, "cache_creation_input_tokens": prose.rng.u32(..4000), "cache_read_input_tokens": prose.rng.u32(..90_000),
            "cache_creation": { "ephemeral_5m_input_tokens": 0, "ephemeral_1h_input_tokens": 0 }, "output_tokens": prose.rng.u32(..900), "service_tier": "standard",
        });
        for block in blocks {
            let message = json!({ "model": "claude-sonnet-5", "id": id, "type": "message", "role": "assistant", "content": [block], "stop_reason": stop, "usage": usage });
            self.log(
                prose,
                "assistant",
                json!({ "message": message, "requestId": id.replace("msg", "req") }),
            );
        }
    }

    fn call(&mut self, prose: &mut Prose, name: &str, input: Value, text: &str, response: Value) {
        let id = format!("toolu_{}", prose.uuid());
        let thinking = (prose.rng.u32(..5) == 0).then(|| json!({ "type": "thinking", "thinking": prose.text(700), "signature": prose.uuid().repeat(20) }));
        let words = (prose.rng.u32(..3) == 0).then(|| json!({ "type": "text", "text": prose.text(130) }));
        let call = json!({ "type": "tool_use", "id": id, "name": name, "input": input });
        self.reply(prose, thinking.into_iter().chain(words).chain([call]).collect(), "tool_use");
        if prose.rng.bool() {
            self.log(prose, "progress", json!({ "data": { "type": "hook_progress", "hookEvent": "PostToolUse", "hookName": name }, "toolUseID": id }));
        }
        let content = json!([{ "tool_use_id": id, "type": "tool_result", "content": text }]);
        self.log(
            prose,
            "user",
            json!({ "message": { "role": "user", "content": content }, "toolUseResult": response }),
        );
        if prose.rng.u32(..3) == 0 {
            let hook = json!({ "type": "hook_success", "hookName": format!("PostToolUse:{name}"), "toolUseID": id, "stdout": "", "exitCode": 0, "durationMs": 40 });
            self.log(prose, "attachment", json!({ "attachment": hook }));
        }
    }

    pub fn prompt(&mut self, prose: &mut Prose) {
        let message = json!({ "role": "user", "content": prose.text(500) });
        self.log(prose, "user", json!({ "message": message }));
    }

    pub fn step(&mut self, prose: &mut Prose) {
        let (path, output) = (format!("{}/{}", self.project, prose.path()), prose.code(1800));
        match prose.rng.u32(..10) {
            0..4 => self.call(
                prose,
                "Read",
                json!({ "file_path": path }),
                &output,
                json!({ "type": "text", "file": { "filePath": path, "content": output } }),
            ),
            4..7 => {
                let input = json!({ "command": format!("npm test -- {} --grep {}", prose.path(), prose.identifier()), "description": prose.text(30) });
                self.call(
                    prose,
                    "Bash",
                    input,
                    &output,
                    json!({ "stdout": output, "stderr": "", "interrupted": false }),
                );
            }
            _ => {
                let (old, new) = (prose.code(300), prose.code(300));
                let input = json!({ "file_path": path, "old_string": format!("{old}{new}"), "new_string": format!("{old}{}", prose.code(400)) });
                let [before, after] = ["old_string", "new_string"].map(|key| input[key].as_str().unwrap());
                let signed =
                    |sign, text: &str| text.lines().map(|line| format!("{sign}{line}")).collect::<Vec<_>>();
                let (removed, added) = (signed('-', before), signed('+', after));
                let hunk = json!({ "oldStart": 1, "oldLines": removed.len(), "newStart": 1, "newLines": added.len(), "lines": ([removed, added].concat()) });
                let response = json!({
                    "filePath": path, "oldString": before, "newString": after, "originalFile": before.to_owned() + &output.repeat(2), "structuredPatch": [hunk],
                });
                self.call(prose, "Edit", input, "The file has been updated.", response);
            }
        }
    }

    /// Creates a task, starts it and completes it.
    fn task(&mut self, prose: &mut Prose) {
        let (id, subject, description) =
            ((self.tasks.len() + 1).to_string(), prose.text(30), prose.text(200));
        self.call(
            prose,
            "TaskCreate",
            json!({ "subject": subject, "description": description }),
            "Created",
            json!({ "task": { "id": id, "subject": subject } }),
        );
        for status in ["in_progress", "completed"] {
            self.call(
                prose,
                "TaskUpdate",
                json!({ "taskId": id, "status": status }),
                "Updated",
                json!({ "success": true }),
            );
        }
        self.tasks.push(json!({ "id": id, "subject": subject, "description": description, "status": "completed", "blocks": [], "blockedBy": [] }));
    }

    pub fn turn(&mut self, prose: &mut Prose, has_tasks: bool) {
        self.prompt(prose);
        (0..prose.rng.u32(..2 * CALLS_PER_PROMPT)).for_each(|_| self.step(prose));
        if has_tasks {
            self.task(prose);
        }
        let answer = json!({ "type": "text", "text": prose.text(700) });
        self.reply(prose, vec![answer], "end_turn");
    }
}

/// A task of Cline or Roo Code, as its UI log and its API history.
pub fn cline_task(
    prose: &mut Prose,
    project: &str,
    mut millis: i64,
    bytes: usize,
) -> [(&'static str, String); 2] {
    let (mut log, mut history, mut size) = (Vec::new(), Vec::new(), 0);
    let details = format!(
        "<environment_details>\n# Current Working Directory ({project}) Files\n{}</environment_details>",
        prose.code(500)
    );
    while size < bytes {
        let prompt = prose.text(500);
        let (kind, tag) = if log.is_empty() { ("task", "task") } else { ("user_feedback", "feedback") };
        let (mut records, mut sent) =
            (vec![("say", kind, prompt.clone())], format!("<{tag}>\n{prompt}\n</{tag}>"));
        for left in (0..=prose.rng.u32(..2 * CALLS_PER_PROMPT)).rev() {
            let request = json!({ "request": format!("{sent}\n{details}"), "tokensIn": 12, "tokensOut": 300, "cacheReads": 20_000, "cost": 0.02 });
            records.push(("say", "api_req_started", request.to_string()));
            for (sort, kind, text) in records.drain(..) {
                (millis, size) = (millis + prose.rng.i64(200..9000), size + 2 * text.len() + 150);
                log.push(json!({ "ts": millis, "type": sort, sort: kind, "text": text, "conversationHistoryIndex": history.len() as i64 - 1 }));
            }
            let (words, path) = (prose.text(if left == 0 { 700 } else { 130 }), prose.path());
            let reply = match left {
                0 => format!("<attempt_completion>\n<result>{words}</result>\n</attempt_completion>"),
                _ => format!("{words}\n<read_file>\n<path>{path}</path>\n</read_file>"),
            };
            history.push(json!({ "role": "user", "content": [{ "type": "text", "text": sent }, { "type": "text", "text": details }] }));
            history.push(json!({ "role": "assistant", "content": [{ "type": "text", "text": reply }] }));
            sent = format!("[read_file for '{path}'] Result:\n{}", prose.code(2500));
            match left {
                0 => log
                    .push(json!({ "ts": millis, "type": "say", "say": "completion_result", "text": words })),
                _ => records.extend([
                    ("say", "text", words),
                    ("say", "tool", json!({ "tool": "readFile", "path": path }).to_string()),
                ]),
            }
        }
    }
    [
        ("ui_messages.json", json!(log).to_string()),
        ("api_conversation_history.json", json!(history).to_string()),
    ]
}

/// A session in Cline's newer format, as its manifest and its transcript.
pub fn cline_session(
    prose: &mut Prose,
    id: &str,
    project: &str,
    start: i64,
    bytes: usize,
) -> [(String, String); 2] {
    let (mut messages, mut size, mut millis) = (Vec::new(), 0, start);
    let mut add = |prose: &mut Prose, role: &str, content: Value| {
        millis += prose.rng.i64(200..9000);
        let mut message = json!({ "id": prose.uuid(), "role": role, "content": content, "ts": millis });
        if role == "assistant" {
            message["modelInfo"] = json!({ "id": "claude-sonnet-5", "provider": "cline" });
            message["metrics"] = json!({ "inputTokens": 21_000, "outputTokens": 300, "cacheReadTokens": 20_000, "cost": 0.02 });
        }
        let length = format!("{message:#}").len();
        messages.push(message);
        length
    };
    while size < bytes {
        let prompt = format!("<user_input mode=\"act\">{}</user_input>", prose.text(500));
        size += add(prose, "user", json!([{ "type": "text", "text": prompt }]));
        for _ in 0..prose.rng.u32(..2 * CALLS_PER_PROMPT) {
            let (id, path, words, output) = (prose.uuid(), prose.path(), prose.text(130), prose.code(4000));
            let call = json!({ "type": "tool_use", "id": id, "name": "read_files", "input": { "files": [{ "path": path }] } });
            size += add(prose, "assistant", json!([{ "type": "text", "text": words }, call]));
            let result = json!([{ "query": path, "result": output, "success": true }]);
            size +=
                add(prose, "user", json!([{ "type": "tool_result", "tool_use_id": id, "content": result }]));
        }
        let answer = prose.text(700);
        size += add(prose, "assistant", json!([{ "type": "text", "text": answer }]));
    }
    let manifest = json!({
        "version": 1, "session_id": id, "source": "cli", "started_at": iso(start), "status": "completed",
        "provider": "cline", "model": "claude-sonnet-5", "cwd": project, "workspace_root": project,
    });
    let transcript = json!({ "version": 1, "agent": "lead", "sessionId": id, "messages": messages });
    [
        (format!("{id}.json"), format!("{manifest:#}")),
        (format!("{id}.messages.json"), format!("{transcript:#}")),
    ]
}

pub fn plan(prose: &mut Prose) -> String {
    let mut row = |id: usize| {
        let details = format!(
            "{}\n<info added on 2026-01-05T10:00:00.000Z>\n{}\n</info added on 2026-01-05T10:00:00.000Z>",
            prose.text(500),
            prose.text(300)
        );
        json!({ "id": id, "title": prose.text(30), "description": prose.text(100), "details": details, "status": if id < 4 { "done" } else { "pending" } })
    };
    let task = |id| {
        let mut task = row(id);
        task["subtasks"] = (1..=5).map(&mut row).collect();
        task
    };
    format!("{:#}", json!({ "master": { "tasks": (1..=15).map(task).collect::<Value>() } }))
}
