//! Writes a database as OpenCode 2 does, or as OpenCode 1 and Kilo Code do.

use std::{path::PathBuf, rc::Rc};

use rusqlite::Connection;
use serde_json::{Value, json};

use super::*;

const COLUMNS: &str =
    "id TEXT PRIMARY KEY, parent_id, directory, title, version, revert, time_created, time_updated";

#[derive(Clone)]
pub struct OpenCode {
    home: PathBuf,
    app: &'static str,
    pub is_v2: bool,
    pub id: &'static str,
    pub parent_id: Option<&'static str>,
    /// The open reply: its id, its data and its one call.
    reply: (String, Value, Value),
    /// While it runs, the program keeps the database open, and what is new stays in the log.
    open: Option<Rc<Connection>>,
}

impl OpenCode {
    pub fn new(home: &Home, app: &'static str, is_v2: bool) -> Self {
        Self {
            home: home.path.clone(),
            app,
            is_v2,
            id: SESSION,
            parent_id: None,
            reply: Default::default(),
            open: None,
        }
    }

    /// A second session in the same database.
    pub fn other(&self) -> Self {
        Self { id: OTHER_SESSION, ..self.clone() }
    }

    fn data(&self) -> PathBuf {
        self.home.join(".local").join("share").join(self.app)
    }

    pub fn db(&self) -> Connection {
        fs::create_dir_all(self.data()).unwrap();
        let db = Connection::open(&self.files()[0]).unwrap();
        let own = match self.is_v2 {
            true => format!("CREATE TABLE IF NOT EXISTS session_v2 ({COLUMNS})"),
            false => format!(
                "CREATE TABLE IF NOT EXISTS session ({COLUMNS});
                 CREATE TABLE IF NOT EXISTS message (id PRIMARY KEY, session_id, time_created, time_updated, data);
                 CREATE TABLE IF NOT EXISTS part (id PRIMARY KEY, message_id, session_id, time_created, time_updated, data)"
            ),
        };
        db.execute_batch(&format!(
            "PRAGMA synchronous = OFF; PRAGMA journal_mode = WAL; BEGIN; {own};
             CREATE TABLE IF NOT EXISTS session_message (id PRIMARY KEY, session_id, type, seq, time_created, time_updated, data);
             CREATE TABLE IF NOT EXISTS event_sequence (aggregate_id PRIMARY KEY, seq);
             CREATE TABLE IF NOT EXISTS credential AS SELECT 'open-sesame' AS value; COMMIT"
        ))
        .unwrap();
        db
    }

    fn tables(&self) -> (&'static str, &'static str) {
        if self.is_v2 { ("session_v2", "session_message") } else { ("session", "message") }
    }

    /// Runs a change to the session in one transaction.
    pub fn change(&self, change: impl FnOnce(&Connection)) {
        let (mut db, now) = (self.db(), pass(0));
        let db = db.transaction().unwrap();
        let sql = format!(
            "INSERT OR IGNORE INTO {} VALUES (?, ?, ?, 'New session - soon', '1.0', NULL, ?4, ?4)",
            self.tables().0
        );
        db.execute(&sql, (self.id, self.parent_id, FOLDER, now)).unwrap();
        change(&db);
        db.execute(
            "INSERT INTO event_sequence VALUES (?, 1) ON CONFLICT DO UPDATE SET seq = seq + 1",
            [self.id],
        )
        .unwrap();
        db.commit().unwrap();
    }

    /// With no id, it is a new one.
    pub fn save(&self, id: Option<&str>, kind: &str, mut data: Value, parts: &[Value]) -> String {
        let now = tick().millis();
        let id = id.map_or(format!("msg_{now}"), String::from);
        self.change(|db| {
            let upsert =
                "ON CONFLICT DO UPDATE SET data = excluded.data, time_updated = excluded.time_updated";
            if self.is_v2 {
                data["content"] = parts.into();
                let sql = format!("INSERT INTO session_message VALUES (?, ?, ?, ?4, ?4, ?4, ?5) {upsert}");
                db.execute(&sql, (&id, self.id, kind, now, data.to_string())).unwrap();
                return;
            }
            data["role"] = kind.into();
            db.execute(
                &format!("INSERT INTO message VALUES (?, ?, ?3, ?3, ?4) {upsert}"),
                (&id, self.id, now, data.to_string()),
            )
            .unwrap();
            let start = (kind == "assistant").then(|| json!({ "type": "step-start" }));
            for (place, part) in start.iter().chain(parts).enumerate() {
                let sql = format!("INSERT INTO part VALUES (?, ?, ?, ?4, ?4, ?5) {upsert}");
                db.execute(&sql, (format!("{id}_{place}"), &id, self.id, now, part.to_string())).unwrap();
            }
        });
        id
    }

    pub fn ended(finish: &str) -> Value {
        let tokens = json!({ "input": 60, "output": 6, "reasoning": 4, "cache": { "read": 40, "write": 0 } });
        json!({ "modelID": "sprout", "finish": finish, "tokens": tokens, "cost": 0.25, "time": { "completed": pass(0) + 200 } })
    }

    fn save_reply(&mut self) {
        let (id, data, call) = &self.reply;
        self.reply.0 = self.save(
            Some(id.as_str()).filter(|id| !id.is_empty()),
            "assistant",
            data.clone(),
            std::slice::from_ref(call),
        );
    }

    fn end_call(&mut self, state: Value, reply: Value) {
        let call = &mut self.reply.2;
        call["state"].as_object_mut().unwrap().extend(state.as_object().unwrap().clone());
        *(if self.is_v2 { &mut call["time"]["completed"] } else { &mut call["state"]["time"]["end"] }) =
            tick().millis().into();
        self.reply.1 = reply;
        self.save_reply();
    }

    fn end_turn(&self, outcome: &str) {
        if self.is_v2 {
            self.save(None, "idle", json!({ "outcome": outcome }), &[]);
        }
    }

    pub fn set_revert(&self, prompts_back: Option<u32>) {
        let ((sessions, messages), kind) =
            (self.tables(), if self.is_v2 { "type" } else { "data ->> 'role'" });
        let sql = format!(
            "UPDATE {sessions} SET revert = (SELECT json_object('messageID', id) FROM {messages}
               WHERE {kind} = 'user' AND ?1 NOT NULL AND (revert IS NULL OR id < revert ->> 'messageID') ORDER BY id DESC LIMIT 1) WHERE id = ?2"
        );
        self.change(|db| _ = db.execute(&sql, (prompts_back, self.id)).unwrap());
    }

    fn service(&self, pid: u32) {
        let file = self.home.join(".local/state/opencode/service.json");
        write(&file, &json!({ "pid": pid, "password": "open-sesame" }).to_string());
    }
}

impl Performer for OpenCode {
    fn prompt(&mut self, text: &str) {
        let (sessions, messages) = self.tables();
        let sql = format!(
            "DELETE FROM {messages} WHERE session_id = '{0}' AND id >= (SELECT revert ->> 'messageID' FROM {sessions} WHERE id = '{0}');
             UPDATE {sessions} SET revert = NULL",
            self.id
        );
        self.change(|db| db.execute_batch(&sql).unwrap());
        self.save(None, "user", json!({ "text": text }), &[json!({ "type": "text", "text": text })]);
    }

    fn call(&mut self, deed: Deed) {
        let pick = |old, new| if self.is_v2 { new } else { old };
        let (name, input) = match deed {
            Deed::Run(command) => (pick("bash", "shell"), json!({ "command": command })),
            Deed::Edit => (
                "edit",
                json!({ pick("filePath", "path"): "/work/app/hedge.txt", "oldString": "yew", "newString": "box" }),
            ),
            Deed::Ask => (
                "question",
                json!({ "questions": [{ "question": "Which hedge?", "options": [{ "label": "Yew" }, { "label": "Box" }] }] }),
            ),
            Deed::Plan(statuses) => ("todowrite", json!({ "todos": plan_items(statuses, "content") })),
            Deed::Delegate => (pick("task", "subagent"), json!({ "description": "Survey" })),
        };
        let (now, state) = (pass(0) + 200, json!({ "status": "running", "input": input }));
        let mut call = json!({ "type": "tool", pick("tool", "name"): name, pick("callID", "id"): format!("call_{now}"), "state": state });
        *(if self.is_v2 { &mut call["time"]["ran"] } else { &mut call["state"]["time"]["start"] }) =
            now.into();
        self.reply = (String::new(), json!({}), call);
        self.save_reply();
    }

    fn ask_permission(&mut self) -> Option<Value> {
        let call = &self.reply.2;
        let open = json!({ "callId": call.get("callID").unwrap_or(&call["id"]), "action": "bash", "resources": ["./mow"] });
        Some(json!({ "sessionId": self.id, "open": open }))
    }

    fn start(&mut self) -> Option<Value> {
        if self.is_v2 {
            let (folder, command) =
                (self.data().join("shell/project"), &self.reply.2["state"]["input"]["command"]);
            write(&folder.join(format!("sh_{}.out", tick().millis())), "");
            date(&folder);
            let args = json!(json!(["-c", command]).to_string());
            write(
                &self.data().join("log/opencode.log"),
                &format!("timestamp={} message=\"spawning process\" command=/bin/bash args={args}\n", tick()),
            );
        } else {
            self.reply.2["state"]["metadata"] = json!({ "output": "" });
            self.save_reply();
        }
        Some(json!({ "sessionId": self.id }))
    }

    fn result(&mut self, output: &str) {
        let state = match self.is_v2 {
            true => json!({ "status": "completed", "content": [{ "type": "text", "text": output }] }),
            false => json!({ "status": "completed", "output": output }),
        };
        self.end_call(state, Self::ended("tool-calls"));
    }

    fn edit(&mut self, change: &Rewrite) {
        self.call(Deed::Edit);
        let path = change.whole_path();
        let file = json!({ "file": path, "patch": format!("Index: {path}\n--- {path}\n+++ {path}\n{}", change.hunks(4)) });
        let input = json!({ "filePath": path, "oldString": change.old, "newString": change.new });
        let metadata = if self.is_v2 { json!({ "files": [file] }) } else { json!({ "filediff": file }) };
        self.end_call(
            json!({ "status": "completed", "input": input, "metadata": metadata }),
            Self::ended("tool-calls"),
        );
    }

    fn answer(&mut self, text: &str) {
        self.save(None, "assistant", Self::ended("stop"), &[json!({ "type": "text", "text": text })]);
        self.end_turn("succeeded");
    }

    fn refuse(&mut self) {
        let (mut reply, mut error) = (
            Self::ended("tool-calls"),
            json!("The user rejected permission to use this specific tool call."),
        );
        if self.is_v2 {
            error = json!({ "type": "aborted", "message": "Declined" });
            reply["error"] = error.clone();
        }
        self.end_call(json!({ "status": "error", "error": error }), reply);
    }

    fn interrupt(&mut self) {
        if !self.is_v2 {
            self.save(None, "assistant", json!({ "error": { "name": "MessageAbortedError" } }), &[]);
        }
        self.end_turn("interrupted");
    }

    fn fail(&mut self, message: &str) {
        match self.is_v2 {
            true => {
                self.save(None, "idle", json!({ "outcome": "failed", "error": { "message": message } }), &[])
            }
            false => self.save(
                None,
                "assistant",
                json!({ "error": { "name": "APIError", "data": { "message": message } } }),
                &[],
            ),
        };
    }

    fn rewind(&mut self) {
        self.set_revert(Some(1));
    }

    fn launch(&mut self) {
        if self.is_v2 {
            self.service(std::process::id())
        } else {
            set_processes(&[self.app])
        }
        self.open = Some(self.db().into());
    }

    fn kill(&mut self) {
        if self.is_v2 { self.service(dead_pid()) } else { set_processes(&[]) }
    }

    fn subagent(&mut self) -> Box<dyn Performer> {
        Box::new(Self { id: OTHER_SESSION, parent_id: Some(self.id), ..self.clone() })
    }

    fn files(&self) -> Vec<PathBuf> {
        vec![self.data().join(format!("{}.db", self.app))]
    }
}
