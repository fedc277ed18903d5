//! A home with many transcripts, and all that the program says of it.

use std::{fs, io::Write, path::PathBuf};

use serde_json::{Value, json};

use crate::Home;

pub fn session_id(number: usize) -> String {
    format!("{number:08}-2222-4333-8444-555555555555")
}

impl Home {
    pub fn with_sessions(count: usize) -> Self {
        let home = Self::with(&["two-prompts", "native-tools"]);
        (0..count).for_each(|number| (0..3).for_each(|turn| home.add_turn(number, turn)));
        home
    }

    pub fn transcript(&self, number: usize) -> PathBuf {
        self.path().join(format!(".claude/projects/-work-app/{}.jsonl", session_id(number)))
    }

    /// A prompt, and a call that creates a task.
    pub fn add_turn(&self, number: usize, turn: usize) {
        let (call, subject) = (format!("call-{number}-{turn}"), format!("Job {turn} of {number}"));
        let records = [
            (
                "user",
                json!(format!("Marker{number}x{turn} in the harbour. {}", "Some more words. ".repeat(40))),
            ),
            (
                "assistant",
                json!([{ "type": "tool_use", "id": call, "name": "TaskCreate", "input": { "subject": subject } }]),
            ),
            (
                "user",
                json!([{ "type": "tool_result", "tool_use_id": call, "content": format!("Task #{} created successfully", turn + 1) }]),
            ),
        ];
        let line = |(step, (kind, content))| {
            let time = format!("2026-01-01T{:02}:{:02}:{:02}.{number:03}Z", 10 + turn / 60, turn % 60, step);
            let record = json!({ "type": kind, "uuid": format!("{call}-{step}"), "timestamp": time, "cwd": "/work/app", "message": { "content": content } });
            format!("{record}\n")
        };
        fs::create_dir_all(self.transcript(number).parent().unwrap()).unwrap();
        let mut file = fs::File::options().create(true).append(true).open(self.transcript(number)).unwrap();
        file.write_all(records.into_iter().enumerate().map(line).collect::<String>().as_bytes()).unwrap();
    }

    /// Its sessions, tasks and search hits, by the database in `data` or else the usual one.
    pub fn state(&self, data: Option<&str>) -> [Value; 3] {
        [
            &["sessions", "--limit", "999"][..],
            &["tasks", "list", "--limit", "999"],
            &["search", "harbour", "--limit", "999"],
        ]
        .map(|args| {
            let mut command = self.command(&[args, &["--json"]].concat());
            let output =
                command.envs(data.map(|data| ("YARDLIGHT_HOME", self.path().join(data)))).output().unwrap();
            assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stdout));
            let mut reply: Value = serde_json::from_slice(&output.stdout).unwrap();
            // Equal hits are in the order in which they were stored.
            reply
                .get_mut("hits")
                .and_then(Value::as_array_mut)
                .into_iter()
                .for_each(|hits| hits.sort_by_key(Value::to_string));
            reply
        })
    }

    pub fn assert_as_if_fresh(&self) {
        let fresh = self.state(Some("fresh"));
        assert!(!fresh[2]["hits"].as_array().unwrap().is_empty());
        assert!(self.state(None) == fresh, "the state differs from that of a fresh scan");
        fs::remove_dir_all(self.path().join("fresh")).unwrap();
    }
}
