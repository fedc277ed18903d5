//! Writes a transcript, a status file and hook events in the order in which Claude Code 2.1 does.

use std::fs;

use serde_json::{Value, json};
use yardlight_core::{Yardlight, api::*, model::*};

use crate::{claude::*, states::*, support::*};

pub struct Claude {
    pub home: Home,
    pub app: Yardlight,
    pub log: Transcript,
    pub is_hooked: bool,
    /// The record that the next one follows.
    pub parent: Value,
    pub started_at: i64,
    /// Added to its status file.
    pub process: Value,
    prompt_count: u32,
}

/// Plays a scenario with no hooks, and again with them.
pub fn play(scenario: impl Fn(&mut Claude)) {
    for is_hooked in [false, true] {
        let home = Home::new();
        let (app, log) = (home.timed_app(), home.transcript(SESSION));
        let mut claude = Claude {
            home,
            app,
            log,
            is_hooked,
            parent: Value::Null,
            started_at: START - SECOND,
            process: json!({}),
            prompt_count: 0,
        };
        claude.status("idle");
        scenario(&mut claude);
    }
}

pub fn bash(command: &str) -> Call {
    Call::new("Bash", json!({ "command": command }), json!({}))
}

pub fn question() -> Call {
    let questions =
        json!([{ "question": "Which hedge?", "options": [{ "label": "Yew" }, { "label": "Box" }] }]);
    Call::new(
        "AskUserQuestion",
        json!({ "questions": questions }),
        json!({ "answers": { "Which hedge?": "Hornbeam" } }),
    )
}

impl Claude {
    pub fn wait(&mut self, millis: i64) -> &mut Self {
        self.log.millis += millis;
        self
    }

    pub fn record(&mut self, mut record: Value) -> &mut Self {
        record["parentUuid"] =
            std::mem::replace(&mut self.parent, format!("{SESSION}-{}", self.log.count + 1).into());
        self.log.record(record).millis -= 950;
        self
    }

    /// `waiting` is for permission, and `asking` for an answer.
    pub fn status(&mut self, status: &str) -> &mut Self {
        let mut more = self.process.clone();
        more["startedAt"] = self.started_at.into();
        more["waitingFor"] = json!(match status {
            "waiting" => Some("permission prompt"),
            "asking" => Some("input needed"),
            _ => None,
        });
        self.home.register(&status.replace("asking", "waiting"), self.log.millis, more);
        self.wait(20)
    }

    pub fn hook(&mut self, name: &str, event: Value) -> &mut Self {
        if self.is_hooked {
            self.home.event(name, self.log.millis, event);
        }
        self.wait(20)
    }

    pub fn typed(&mut self, text: &str) -> &mut Self {
        self.record(json!({ "type": "user", "message": { "content": text } }))
    }

    pub fn prompt(&mut self, text: &str) -> &mut Self {
        self.prompt_count += 1;
        self.wait(3 * SECOND).hook("UserPromptSubmit", json!({})).status("busy").typed(text).request()
    }

    /// One try of the request for the latest prompt.
    pub fn request(&mut self) -> &mut Self {
        self.log.record(
            json!({ "type": "api-request", "requestDigest": format!("digest-{}", self.prompt_count) }),
        );
        self
    }

    pub fn reply(&mut self, blocks: &[Value]) -> &mut Self {
        let (id, usage) =
            (format!("msg_{}", self.log.count), json!({ "input_tokens": 100, "output_tokens": 10 }));
        for block in blocks {
            self.record(json!({ "type": "assistant", "session_id": SESSION, "message": { "id": id, "model": "model-a", "content": [block], "usage": usage } }));
        }
        self
    }

    pub fn ask(&mut self, calls: &[&Call]) -> &mut Self {
        let block = |call: &&Call| json!({ "type": "tool_use", "id": call.id, "name": call.tool, "input": call.input });
        self.reply(&calls.iter().map(block).collect::<Vec<_>>())
    }

    /// `agent` is the subagent that asks.
    pub fn dialog(&mut self, call: &Call, agent: Option<&str>) -> &mut Self {
        let status = if call.tool == "AskUserQuestion" { "asking" } else { "waiting" };
        self.hook(
            "PermissionRequest",
            json!({ "tool_name": call.tool, "tool_input": call.input, "agent_id": agent }),
        )
        .status(status)
    }

    pub fn start(&mut self, call: &Call) -> &mut Self {
        self.log.record(json!({ "type": "call-started", "toolUseId": call.id }));
        self
    }

    pub fn result(&mut self, call: &Call, text: &str, is_error: bool) -> &mut Self {
        let result =
            json!({ "type": "tool_result", "tool_use_id": call.id, "content": text, "is_error": is_error });
        self.record(
            json!({ "type": "user", "message": { "content": [result] }, "toolUseResult": call.response }),
        )
    }

    pub fn run(&mut self, call: &Call) -> &mut Self {
        self.ask(&[call]).start(call).result(call, "ok", false)
    }

    /// The person presses Escape.
    pub fn refuse(&mut self, call: &Call) -> &mut Self {
        self.result(call, "The user doesn't want to proceed with this tool use.", true);
        self.typed("[Request interrupted by user for tool use]").status("idle")
    }

    pub fn end_turn(&mut self, words: &str, status: &str) -> &mut Self {
        let jobs = if status == "shell" { json!([{}]) } else { json!([]) };
        self.reply(&[json!({ "type": "text", "text": words })]);
        self.hook("Stop", json!({ "last_assistant_message": words, "background_tasks": jobs }));
        self.record(json!({ "type": "system", "subtype": "turn_duration" })).status(status)
    }

    pub fn finish(&mut self, words: &str) -> &mut Self {
        self.end_turn(words, "idle")
    }

    pub fn turn(&mut self, prompt: &str, words: &str) -> &mut Self {
        self.prompt(prompt).finish(words)
    }

    /// Starts a subagent in the background, and returns its transcript.
    pub fn hand_out(&mut self, agent: &str) -> Transcript {
        self.run(&Call::new(
            "Agent",
            json!({ "description": "Survey" }),
            json!({ "isAsync": true, "agentId": agent }),
        ));
        let mut log = Transcript {
            millis: self.log.millis - SECOND,
            ..self.home.subagent(agent, json!({ "name": agent }))
        };
        log.user("Survey the beds");
        log
    }

    /// The subagent makes a call now.
    pub fn helper_asks(&mut self, helper: &mut Transcript, call: &Call) -> &mut Self {
        helper.millis = self.log.millis;
        helper.ask(call);
        self.wait(50)
    }

    pub fn wake(&mut self, job: &str) -> &mut Self {
        self.status("busy").typed(&format!(
            "<task-notification>\n<task-id>{job}</task-id>\n<status>completed</status>\n</task-notification>"
        ))
    }

    pub fn leave(&mut self, cost: f64) -> &mut Self {
        let line = json!({ "type": "cost-state", "sessionId": SESSION, "totalCostUSD": cost });
        self.log.append(&format!("{line}\n{line}\n"));
        fs::remove_file(self.home.at(".claude/sessions/7.json")).unwrap();
        self.hook("SessionEnd", json!({}))
    }

    pub fn launch(&mut self) -> &mut Self {
        (self.started_at, self.process) = (self.wait(5 * SECOND).log.millis, json!({}));
        self.status("idle")
    }

    pub fn state(&self) -> SessionState {
        set_clock(self.log.millis);
        state_of(&self.app, SESSION).unwrap()
    }

    /// It must be so at once, and still after some seconds. `wanted` is the start of "State: reason".
    #[track_caller]
    pub fn is(&mut self, wanted: &str) -> &mut Self {
        for _ in 0..2 {
            let SessionState { state, reason, .. } = self.state();
            let shown = format!("{state:?}: {reason}");
            assert!(shown.starts_with(wanted), "{shown}, with hooks: {}", self.is_hooked);
            self.wait(4 * SECOND);
        }
        self
    }

    pub fn session(&self) -> SessionDetail {
        self.state();
        self.app.session(SESSION.into()).unwrap()
    }

    /// Each as "Kind Outcome: prompt".
    #[track_caller]
    pub fn has_subtasks(&self, wanted: &[&str]) {
        let subtasks = self.session().outline.subtasks;
        assert_eq!(
            subtasks
                .iter()
                .map(|it| format!("{:?} {:?}: {}", it.kind, it.outcome, it.prompt))
                .collect::<Vec<_>>(),
            wanted
        );
    }

    pub fn finds(&self, word: &str) -> bool {
        self.state();
        !self.app.search(SearchQuery { text: word.into(), ..SearchQuery::default() }).unwrap().hits.is_empty()
    }
}
