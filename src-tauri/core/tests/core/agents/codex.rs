//! Writes a thread as a current Codex does.

use serde_json::{Value, json};

use super::*;

pub struct Codex {
    home: PathBuf,
    pub id: &'static str,
    file: PathBuf,
    /// Its model calls tools from JavaScript.
    has_scripts: bool,
    header: Option<Value>,
    ordinal: u64,
    /// The ordinal at which each turn began.
    turns: Vec<u64>,
    call: Option<(String, Deed)>,
    lock: Option<fs::File>,
}

pub const PATCH: &str = "*** Begin Patch\n*** Update File: hedge.txt\n@@\n-yew\n+box\n*** End Patch";

pub fn rollout(home: &Path, name: &str) -> PathBuf {
    [".codex", "sessions", "2026", "01", "01", &format!("rollout-2026-01-01T10-00-00-{name}.jsonl")]
        .iter()
        .fold(home.into(), |path: PathBuf, part| path.join(part))
}

pub fn usage(replies: u64) -> Value {
    json!({ "input_tokens": 100 * replies, "cached_input_tokens": 40 * replies, "output_tokens": 10 * replies, "reasoning_output_tokens": 4 })
}

impl Codex {
    pub fn new(home: &Home, has_scripts: bool) -> Self {
        Self::thread(&home.path, SESSION, has_scripts, json!({}))
    }

    fn thread(home: &Path, id: &'static str, has_scripts: bool, header: Value) -> Self {
        let (file, turns) = (rollout(home, id), Vec::new());
        Self {
            home: home.into(),
            id,
            file,
            has_scripts,
            header: Some(header),
            ordinal: 0,
            turns,
            call: None,
            lock: None,
        }
    }

    pub fn record(&mut self, kind: &str, payload: Value) {
        if let Some(mut header) = self.header.take() {
            (header["id"], header["cwd"], header["history_mode"]) =
                (self.id.into(), FOLDER.into(), "paginated".into());
            self.record("session_meta", header);
        }
        append(
            &self.file,
            json!({ "timestamp": tick(), "ordinal": self.ordinal, "type": kind, "payload": payload }),
        );
        self.ordinal += 1;
    }

    pub fn event(&mut self, kind: &str, mut payload: Value) {
        payload["type"] = kind.into();
        self.record("event_msg", payload);
    }

    pub fn item(&mut self, item: Value) {
        self.event("item_completed", json!({ "item": item }));
    }

    pub fn typed(&mut self, text: &str) {
        self.record(
            "response_item",
            json!({ "type": "message", "role": "user", "content": [{ "text": text }] }),
        );
        self.item(json!({ "type": "UserMessage", "content": [{ "type": "text", "text": text }] }));
    }

    fn spend(&mut self) {
        self.record("token_usage_record", json!({ "model": "sprout", "usage": usage(1) }));
        let info = json!({ "total_token_usage": usage(self.ordinal), "last_token_usage": usage(1) });
        self.event("token_count", json!({ "info": info }));
    }

    pub fn script(&mut self, id: &str, script: &str) {
        self.record(
            "response_item",
            json!({ "type": "custom_tool_call", "call_id": id, "name": "exec", "input": script }),
        );
    }

    pub fn output(&mut self, id: &str, text: &str) {
        self.record(
            "response_item",
            json!({ "type": "function_call_output", "call_id": id, "output": text }),
        );
    }

    pub fn command_ended(&mut self, id: &str, command: &str, output: &str, code: i32) {
        let words = json!(["/bin/bash", "-lc", command]);
        self.item(json!({ "type": "CommandExecution", "id": id, "command": words, "aggregated_output": output, "exit_code": code }));
    }
}

impl Performer for Codex {
    fn prompt(&mut self, text: &str) {
        self.turns.push(self.ordinal.max(1));
        self.event("task_started", json!({}));
        self.record(
            "response_item",
            json!({ "type": "message", "role": "user", "content": [{ "text": "<environment_context>" }] }),
        );
        self.record("turn_context", json!({ "model": "sprout", "approvals_reviewer": "user" }));
        self.typed(text);
    }

    fn call(&mut self, deed: Deed) {
        let (name, input) = match deed {
            Deed::Run(command) => ("exec_command", json!({ "cmd": command })),
            Deed::Edit => ("apply_patch", PATCH.into()),
            Deed::Ask => (
                "request_user_input",
                json!({ "questions": [{ "question": "Which hedge?", "options": [{ "label": "Yew" }, { "label": "Box" }] }] }),
            ),
            Deed::Plan(statuses) => ("update_plan", json!({ "plan": plan_items(statuses, "step") })),
            Deed::Delegate => ("wait_agent", json!({})),
        };
        let id = format!("call_{}", pass(0));
        match input.as_str() {
            _ if self.has_scripts && name != "wait_agent" => self.script(&id, &format!("text(await tools.{name}({input}))")),
            Some(text) => self.record("response_item", json!({ "type": "custom_tool_call", "call_id": id, "name": name, "input": text })),
            None => self.record("response_item", json!({ "type": "function_call", "call_id": id, "name": name, "arguments": input.to_string() })),
        }
        self.spend();
        self.call = Some((id, deed));
    }

    fn ask_permission(&mut self) -> Option<Value> {
        let Some((_, Deed::Run(command))) = self.call else { return None };
        Some(json!({
            "hook_event_name": "PermissionRequest", "session_id": SESSION, "agent_id": (self.id != SESSION).then_some(self.id),
            "cwd": FOLDER, "tool_name": "Bash", "tool_input": { "command": command },
        }))
    }

    fn start(&mut self) -> Option<Value> {
        if let Some((_, Deed::Run(command))) = self.call {
            set_command(Some(command));
        }
        None
    }

    fn result(&mut self, output: &str) {
        let (id, deed) = self.call.take().unwrap();
        let own = if self.has_scripts { format!("exec-{id}") } else { id.clone() };
        set_command(None);
        match deed {
            Deed::Run(command) => self.command_ended(&own, command, output, 0),
            Deed::Edit => {
                let changes = json!({ "/work/app/hedge.txt": { "type": "update", "unified_diff": "@@ -1 +1 @@\n-yew\n+box\n" } });
                self.item(
                    json!({ "type": "FileChange", "id": own, "status": "completed", "changes": changes }),
                );
            }
            Deed::Ask => {
                return self
                    .output(&id, &json!({ "answers": { "hedge": { "answers": [output] } } }).to_string());
            }
            _ => {}
        }
        self.output(&id, &format!("Script completed\nWall time 0.1 seconds\nOutput:\n{output}"));
    }

    fn edit(&mut self, change: &Rewrite) {
        let logged = match change.before {
            None => json!({ "type": "add", "content": change.after }),
            Some(_) => json!({ "type": "update", "unified_diff": change.hunks(1) }),
        };
        self.call(Deed::Edit);
        let (id, _) = self.call.take().unwrap();
        let own = if self.has_scripts { format!("exec-{id}") } else { id.clone() };
        self.item(json!({ "type": "FileChange", "id": own, "status": "completed", "changes": { change.whole_path(): logged } }));
        self.output(&id, "Done");
    }

    fn answer(&mut self, text: &str) {
        self.item(json!({ "type": "AgentMessage", "content": [{ "text": text }] }));
        self.record(
            "response_item",
            json!({ "type": "message", "role": "assistant", "content": [{ "text": text }] }),
        );
        self.spend();
        self.event("task_complete", json!({ "last_agent_message": text }));
    }

    fn refuse(&mut self) {
        self.interrupt();
    }

    fn interrupt(&mut self) {
        self.event("turn_aborted", json!({}));
    }

    fn fail(&mut self, message: &str) {
        self.event("task_complete", json!({ "error": { "message": message } }));
    }

    fn rewind(&mut self) {
        self.ordinal = self.turns.pop().unwrap();
        self.file = rollout(
            &self.home,
            &format!("{}_{:08x}-0000-7000-8000-000000000000", self.id, pass(0) / 1000 + pass(0) - START),
        );
        self.header =
            Some(json!({ "history_base": { "thread_id": self.id, "end_ordinal_exclusive": self.ordinal } }));
        self.event("thread_settings_applied", json!({}));
    }

    fn launch(&mut self) {
        set_processes(&["codex"]);
        self.lock = Some(hold(&self.home.join(format!(".codex/thread-writer-locks/{}.lock", self.id))));
    }

    fn kill(&mut self) {
        set_processes(&[]);
        self.lock.take().unwrap().unlock().unwrap();
    }

    /// It begins with a copy of its parent's history.
    fn subagent(&mut self) -> Box<dyn Performer> {
        let header = json!({ "parent_thread_id": self.id, "agent_path": "/root/survey", "subagent_history_start_ordinal": 5 });
        let mut helper = Self::thread(&self.home, OTHER_SESSION, self.has_scripts, header);
        helper.typed("Hand it out");
        helper.spend();
        Box::new(helper)
    }

    fn files(&self) -> Vec<PathBuf> {
        vec![self.file.clone()]
    }
}
