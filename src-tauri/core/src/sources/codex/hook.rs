//! Codex's hook. The files tell everything else, and each hook must be trusted by hand, so there is only this one.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::{paths, tools};
use crate::{
    Account, files,
    model::*,
    sources::{
        Delivery, HookCommand, HookEvent, Hooks, Wanted,
        json::{self, Members},
    },
};

pub struct Events;

impl Hooks for Events {
    fn agent(&self) -> Agent {
        paths::CODEX
    }

    fn usual_folder(&self, account: &Account) -> Option<PathBuf> {
        paths::home(account)
    }

    fn file(&self, folder: &Path) -> PathBuf {
        folder.join("hooks.json")
    }

    fn purpose(&self) -> &'static str {
        "They report a request for approval in a session that runs without Codex's daemon."
    }

    fn wanted(&self, command: &HookCommand) -> Wanted {
        let hook =
            json!({ "type": "command", "command": command.line(|word| format!("\"{word}\"")), "timeout": 5 });
        Wanted::Groups(vec![("PermissionRequest", json!({ "hooks": [hook] }))])
    }

    /// Trust is Codex's to ask for, and is only read here.
    fn obstacle(&self, file: &Path, _: &Value, ours: &[(&str, usize, usize)]) -> Option<String> {
        let config = json::read_text(&file.with_file_name("config.toml"), &mut Vec::new());
        let config: Value = config.and_then(|text| toml::from_str(&text).ok()).unwrap_or_default();
        let state = |(_, group, place): &(&str, usize, usize)| {
            let key = |file: &Path| format!("{}:permission_request:{group}:{place}", file.display());
            let states = &config["hooks"]["state"];
            states.get(key(file)).unwrap_or(&states[key(&files::real(file))])
        };
        match ours.first().map(state)? {
            state if state["enabled"] == false => Some("They are turned off in Codex. `/hooks` there turns them on.".into()),
            state if state["trusted_hash"].is_string() => None,
            _ => Some("Codex has not yet been told to trust them, and skips them until then. It asks at its next start, or with `/hooks`.".into()),
        }
    }

    fn read_event(&self, event: &Value, delivery: &Delivery) -> HookEvent {
        let session_id = event.string("agent_id").or(event.string("session_id"));
        let at = Timestamp::from_millis(delivery.at.millis())
            .filter(|_| event["hook_event_name"] == "PermissionRequest");
        let Some((session_id, at)) = session_id.zip(at) else { return HookEvent::default() };
        let input = &event["tool_input"];
        let call = match event.text("tool_name").unwrap_or_default() {
            "Bash" => tools::call("exec_command", input.clone()),
            "apply_patch" => {
                tools::call("apply_patch", json!({ "input": input.text("command").or(input.text("input")) }))
            }
            name => tools::call(name, input.clone()),
        };
        HookEvent::asking(paths::CODEX, session_id, PendingCall::new(&call, None, event.text("cwd"), at))
    }
}
