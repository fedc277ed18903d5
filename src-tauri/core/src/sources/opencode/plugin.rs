//! These programs run no hooks. A small plugin tells of each request for permission, and of its answer.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::{paths::App, tools};
use crate::{
    Account,
    model::*,
    sources::{Delivery, HookCommand, HookEvent, Hooks, Wanted, blocks::text_of, json::Members},
};

const SCRIPT: &str = include_str!("plugin.js");

pub struct Plugin(pub App);

impl Hooks for Plugin {
    fn agent(&self) -> Agent {
        self.0.agent()
    }

    fn usual_folder(&self, account: &Account) -> Option<PathBuf> {
        self.0.config(account)
    }

    fn file(&self, folder: &Path) -> PathBuf {
        folder.join("plugins").join("yardlight.js")
    }

    fn purpose(&self) -> &'static str {
        "A plugin reports a request for permission at once, and for every tool."
    }

    fn is_plugin(&self) -> bool {
        true
    }

    fn wanted(&self, HookCommand { program, args, .. }: &HookCommand) -> Wanted {
        let words: Vec<_> = [program].into_iter().chain(args).collect();
        Wanted::Plugin(SCRIPT.replace("\r\n", "\n").replacen("[\"yardlight\"]", &json!(words).to_string(), 1))
    }

    fn read_event(&self, event: &Value, delivery: &Delivery) -> HookEvent {
        let (Some(session_id), Some(at)) =
            (event.string("sessionId"), Timestamp::from_millis(delivery.at.millis()))
        else {
            return HookEvent::default();
        };
        let open = &event["open"];
        if !open.is_object() {
            let activity = Activity::new(Sign::Stopped("has been answered".into()), at);
            return HookEvent {
                facts: Vec::new(),
                signal: Some(Signal { session_id, agent: self.agent(), project: None, activity }),
            };
        }
        let (tool, target) = (open.text("action").unwrap_or("tool"), text_of(&open["resources"]));
        let key = if matches!(tool, "bash" | "shell") { "command" } else { "pattern" };
        let call = PendingCall::new(&tools::call(tool, json!({ key: target })), None, None, at);
        HookEvent::asking(
            self.agent(),
            session_id,
            PendingCall { id: open.string("callId").unwrap_or_default(), ..call },
        )
    }
}
