//! Writes a session as Copilot CLI does.

use serde_json::{Value, json};

use super::*;

pub struct Copilot {
    pub folder: PathBuf,
    agent_id: Option<&'static str>,
    call: Option<(String, Deed)>,
    lock: Option<fs::File>,
}

impl Copilot {
    pub fn new(home: &Home) -> Self {
        Self {
            folder: home.at(".copilot/session-state").join(SESSION),
            agent_id: None,
            call: None,
            lock: None,
        }
    }

    pub fn event(&self, kind: &str, data: Value) {
        let log = &self.files()[0];
        if !log.exists() && kind != "session.start" {
            self.event(
                "session.start",
                json!({ "sessionId": SESSION, "startTime": tick(), "context": { "cwd": FOLDER } }),
            );
        }
        append(log, json!({ "type": kind, "data": data, "timestamp": tick(), "agentId": self.agent_id }));
    }

    fn reply(&self, text: &str, calls: Value) {
        let usage =
            json!({ "model": "sprout", "inputTokens": 100, "cacheReadTokens": 40, "outputTokens": 10 });
        self.event("assistant.turn_start", json!({}));
        self.event("session.usage_record", json!({ "usage": usage }));
        self.event("assistant.message", json!({ "content": text, "toolRequests": calls }));
    }

    fn id(&self) -> String {
        self.call.as_ref().map(|(id, _)| id.clone()).unwrap_or_default()
    }

    pub fn sql(&self, sql: &str) {
        let tables = "CREATE TABLE IF NOT EXISTS todos (id PRIMARY KEY, title, description, status);
                      CREATE TABLE IF NOT EXISTS todo_deps (todo_id, depends_on)";
        rusqlite::Connection::open(self.folder.join("session.db"))
            .unwrap()
            .execute_batch(&format!("{tables}; {sql}"))
            .unwrap();
        tick();
        date(&self.folder.join("session.db"));
    }
}

impl Performer for Copilot {
    fn prompt(&mut self, text: &str) {
        self.event(
            "user.message",
            json!({ "content": text, "transformedContent": format!("<time/>{text}"), "delivery": "idle" }),
        );
    }

    fn call(&mut self, deed: Deed) {
        let schema = json!({ "properties": { "hedge": { "enum": ["Yew", "Box"] } } });
        let (name, input) = match deed {
            Deed::Run(command) => ("bash", json!({ "command": command })),
            Deed::Edit => {
                ("edit", json!({ "path": "/work/app/hedge.txt", "old_str": "yew", "new_str": "box" }))
            }
            Deed::Ask => ("ask_user", json!({ "message": "Which hedge?", "requestedSchema": schema })),
            Deed::Plan(_) => ("sql", json!({ "query": "UPDATE todos" })),
            Deed::Delegate => ("task", json!({ "description": "Survey" })),
        };
        self.call = Some((format!("call_{}", pass(0)), deed));
        self.reply("", json!([{ "toolCallId": self.id(), "name": name, "arguments": input }]));
        self.event(
            "tool.execution_start",
            json!({ "toolCallId": self.id(), "toolName": name, "arguments": input }),
        );
    }

    fn ask_permission(&mut self) -> Option<Value> {
        let request = json!({ "kind": "shell", "toolCallId": self.id() });
        self.event("permission.requested", json!({ "requestId": self.id(), "permissionRequest": request }));
        None
    }

    fn start(&mut self) -> Option<Value> {
        self.event(
            "permission.completed",
            json!({ "requestId": self.id(), "result": { "kind": "approved" } }),
        );
        None
    }

    fn result(&mut self, output: &str) {
        if let Some((_, Deed::Plan(statuses))) = self.call {
            let rows = ["Dig", "Sow", "Water"].iter().zip(statuses).map(|(text, status)| {
                format!("('{text}', '{text}', NULL, '{}')", status.replace("completed", "done"))
            });
            self.sql(&format!(
                "DELETE FROM todos; INSERT INTO todos VALUES {}",
                rows.collect::<Vec<_>>().join(", ")
            ));
        }
        self.event(
            "tool.execution_complete",
            json!({ "toolCallId": self.id(), "success": true, "result": { "content": output } }),
        );
        self.event("assistant.turn_end", json!({}));
    }

    fn edit(&mut self, change: &Rewrite) {
        let (id, path) = (format!("call_{}", pass(0)), change.whole_path());
        let (name, input) = match change.before {
            None => ("create", json!({ "path": path, "file_text": change.after })),
            Some(_) => ("edit", json!({ "path": path, "old_str": change.old, "new_str": change.new })),
        };
        self.reply("", json!([{ "toolCallId": id, "name": name, "arguments": input }]));
        self.event("tool.execution_start", json!({ "toolCallId": id, "toolName": name, "arguments": input }));
        let details = format!("\ndiff --git a{path} b{path}\n--- a{path}\n+++ b{path}\n{}", change.hunks(3));
        let result = json!({ "content": "Done", "detailedContent": details });
        let end =
            json!({ "toolCallId": id, "success": true, "result": result, "fileEdits": [{ "path": path }] });
        self.event("tool.execution_complete", end);
    }

    fn answer(&mut self, text: &str) {
        self.reply(text, json!([]));
        self.event("assistant.turn_end", json!({}));
    }

    fn refuse(&mut self) {
        self.event(
            "permission.completed",
            json!({ "requestId": self.id(), "result": { "kind": "cancelled" } }),
        );
        self.interrupt();
    }

    fn interrupt(&mut self) {
        self.event("assistant.turn_end", json!({}));
        self.event("abort", json!({}));
    }

    fn fail(&mut self, message: &str) {
        self.event("assistant.turn_end", json!({}));
        self.event("session.error", json!({ "message": message }));
    }

    fn rewind(&mut self) {
        edit(&self.files()[0], |log| log[..log.rfind("{\"type\":\"user.message\"").unwrap()].into());
        self.event("session.info", json!({ "infoType": "rewind" }));
    }

    fn launch(&mut self) {
        write(&self.folder.join("inuse.7.lock"), "7");
        self.lock = Some(hold(&self.folder.join("inuse.7.hold")));
    }

    fn kill(&mut self) {
        self.lock.take().unwrap().unlock().unwrap();
    }

    fn subagent(&mut self) -> Box<dyn Performer> {
        Box::new(Self { folder: self.folder.clone(), agent_id: Some("survey"), call: None, lock: None })
    }

    fn files(&self) -> Vec<PathBuf> {
        vec![self.folder.join("events.jsonl")]
    }
}
