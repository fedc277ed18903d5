//! One test for each thing that a person does in Cline's terminal program.

use rusqlite::Connection;
use serde_json::{Value, json};
use yardlight_core::Yardlight;

use crate::{claude::*, states::*, support::*};

const HUB: &str = ".cline/data/db/hub-events-production.db";

/// A prompt reaches the transcript only with the first reply to it.
struct Cline {
    home: Home,
    app: Yardlight,
    millis: i64,
    pid: u32,
    messages: Vec<Value>,
}

fn command(text: &str) -> Value {
    json!({ "type": "tool_use", "id": text, "name": "run_commands", "input": { "commands": [text] } })
}

impl Cline {
    fn new() -> Self {
        let home = Home::new();
        Self { app: home.timed_app(), home, millis: START, pid: std::process::id(), messages: Vec::new() }
    }

    fn save(&mut self, name: &str, value: Value) -> &mut Self {
        let file = self.home.at(".cline/data/sessions/s").join(name);
        write(&file, &value.to_string());
        filetime::set_file_mtime(file, filetime::FileTime::from_unix_time(self.millis / 1000, 0)).unwrap();
        self.millis += SECOND;
        self
    }

    fn status(&mut self, status: &str) -> &mut Self {
        self.save("s.json", json!({ "status": status, "pid": self.pid, "cwd": "/work/app", "prompt": "Mow", "started_at": time(START) }))
    }

    fn add(&mut self, role: &str, content: Value, metadata: Value) -> &mut Self {
        self.messages
            .push(json!({ "role": role, "content": content, "ts": self.millis, "metadata": metadata }));
        self.save("s.messages.json", json!({ "messages": self.messages }))
    }

    fn prompt(&mut self, text: &str) -> &mut Self {
        self.status("running").add(
            "user",
            json!([{ "type": "text", "text": format!(r#"<user_input mode="act">{text}</user_input>"#) }]),
            json!({}),
        )
    }

    fn reply(&mut self, blocks: Value) -> &mut Self {
        self.add("assistant", blocks, json!({}))
    }

    fn result(&mut self, id: &str) -> &mut Self {
        self.add("user", json!([{ "type": "tool_result", "tool_use_id": id, "content": "ok" }]), json!({}))
    }

    fn finish(&mut self, words: &str) -> &mut Self {
        self.reply(json!([{ "type": "text", "text": words }])).status("idle")
    }

    fn hub_event(&mut self, event: &str, command: &str) -> &mut Self {
        std::fs::create_dir_all(self.home.at(HUB).parent().unwrap()).unwrap();
        let db = Connection::open(self.home.at(HUB)).unwrap();
        db.execute_batch("CREATE TABLE IF NOT EXISTS hub_events (sequence INTEGER PRIMARY KEY, event, session_id, envelope_json, created_at)").unwrap();
        let payload =
            json!({ "toolName": "run_commands", "inputJson": json!({ "commands": [command] }).to_string() });
        db.execute(
            "INSERT INTO hub_events VALUES (NULL, ?, 's', ?, ?)",
            (event, json!({ "payload": payload }).to_string(), self.millis),
        )
        .unwrap();
        self
    }

    #[track_caller]
    fn is(&mut self, wanted: &str) -> &mut Self {
        self.millis += 4 * SECOND;
        set_clock(self.millis);
        let shown =
            state_of(&self.app, "s").map_or("Idle".into(), |it| format!("{:?}: {}", it.state, it.reason));
        assert!(shown.starts_with(wanted), "{shown}");
        self
    }

    fn subtasks(&self) -> Vec<String> {
        self.app
            .session("s".into())
            .unwrap()
            .outline
            .subtasks
            .iter()
            .map(|it| format!("{:?}: {}", it.outcome, it.prompt))
            .collect()
    }
}

#[test]
fn turns() {
    let mut cline = Cline::new();
    cline
        .save("s.messages.json", json!({ "messages": [] }))
        .status("idle")
        .is("Idle")
        .status("running")
        .is("Working");
    cline
        .prompt("Mow")
        .reply(json!([command("./mow")]))
        .result("./mow")
        .is("Working: thinking")
        .finish("Mown")
        .is("Finished");
    cline
        .status("running")
        .is("Working")
        .prompt("Rake")
        .finish("Raked")
        .is("Finished")
        .status("completed")
        .is("Finished");
    assert_eq!(cline.subtasks(), ["Completed: Mow", "Completed: Rake"]);
}

#[test]
fn approve() {
    let mut cline = Cline::new();
    cline.prompt("Mow").reply(json!([command("./mow"), command("rm beds.txt")])).status("pending");
    cline
        .is("NeedsYou: waits for your permission")
        .hub_event("approval.requested", "./mow")
        .is("NeedsYou: wants to run ./mow");
    cline.app.dismiss(vec!["s".into()], true).unwrap();
    cline.is("Idle").hub_event("approval.resolved", "").hub_event("approval.requested", "rm beds.txt");
    cline.is("NeedsYou: wants to run rm beds.txt").millis += 50 * HOUR;
    cline.is("NeedsYou").hub_event("approval.resolved", "").status("running").is("Working: running ./mow");
    cline.result("./mow").result("rm beds.txt").finish("Half done").is("Finished");
}

#[test]
fn a_hub_that_is_locked_or_damaged_is_a_named_problem_and_the_files_decide() {
    let mut cline = Cline::new();
    cline
        .prompt("Mow")
        .reply(json!([command("a"), command("b")]))
        .status("pending")
        .hub_event("approval.requested", "a");
    let problems = |cline: &mut Cline| {
        cline
            .is("NeedsYou: waits for your permission")
            .app
            .problems()
            .unwrap()
            .into_iter()
            .map(|it| it.path)
            .collect::<Vec<_>>()
    };
    let (file, holder) = (cline.home.at(HUB), Connection::open(cline.home.at(HUB)).unwrap());
    holder.execute_batch("BEGIN EXCLUSIVE; DELETE FROM hub_events").unwrap();
    assert_eq!(problems(&mut cline), [text(&file)]);
    drop(holder);
    write(&file, "This is no database, and it must stay as it is.");
    assert_eq!(problems(&mut cline), [text(&file)]);
    assert!(std::fs::read_to_string(&file).unwrap().ends_with("as it is."));
}

#[test]
fn a_question() {
    let mut cline = Cline::new();
    let question = json!({ "type": "tool_use", "id": "q", "name": "ask_question", "input": { "question": "Which hedge?" } });
    cline.prompt("Plant").reply(json!([question])).is("NeedsYou: asks: “Which hedge?”");
    cline.result("q").is("Working").finish("Planted").is("Finished");
    assert_eq!(cline.subtasks(), ["Completed: Plant"]);
}

#[test]
fn interrupt() {
    let mut cline = Cline::new();
    cline
        .prompt("Think")
        .status("idle")
        .is("Idle")
        .prompt("Water")
        .reply(json!([command("./water")]))
        .is("Working");
    cline.result("./water").status("idle").is("Idle").status("cancelled").is("Idle");
}

#[test]
fn an_error() {
    let mut cline = Cline::new();
    cline.prompt("Mow").add(
        "assistant",
        json!([{ "type": "text", "text": "No such model" }]),
        json!({ "displayRole": "error" }),
    );
    cline
        .status("idle")
        .is("Failed: request failed: “No such model”")
        .prompt("Again")
        .finish("Mown")
        .is("Finished");
    assert_eq!(cline.subtasks(), ["Failed: Mow", "Completed: Again"]);
}

#[test]
fn killed() {
    let mut cline = Cline::new();
    cline.prompt("Clear").reply(json!([command("rm beds.txt")])).status("pending").is("NeedsYou").pid =
        dead_pid();
    cline.status("pending").is("Idle: is no longer running").millis += 50 * HOUR;
    assert!(cline.is("Idle").app.now().unwrap().sessions.is_empty());
}

#[test]
fn headless() {
    let mut cline = Cline::new();
    let submit = json!({ "type": "tool_use", "id": "e", "name": "submit_and_exit", "input": { "summary": "All mown" } });
    cline
        .prompt("Mow")
        .reply(json!([command("true")]))
        .result("true")
        .is("Working")
        .reply(json!([submit]))
        .result("e")
        .pid = dead_pid();
    cline.status("completed").is("Finished: finished: “All mown”");
}
