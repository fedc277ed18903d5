//! Gemini CLI's hook. It waits for each one and says so on screen, so there is only this one.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::{paths, tools};
use crate::{
    Account, Platform,
    model::*,
    sources::{Delivery, HookCommand, HookEvent, Hooks, Wanted, diff, json::Members},
    text::for_powershell,
};

pub struct Events;

impl Hooks for Events {
    fn agent(&self) -> Agent {
        paths::GEMINI
    }

    fn usual_folder(&self, account: &Account) -> Option<PathBuf> {
        paths::homes(account).into_iter().next()
    }

    fn file(&self, folder: &Path) -> PathBuf {
        folder.join("settings.json")
    }

    fn purpose(&self) -> &'static str {
        "They report a request for approval at once, and for every tool."
    }

    fn allows_comments(&self) -> bool {
        true
    }

    fn wanted(&self, command: &HookCommand) -> Wanted {
        let call = if command.platform == Platform::Windows { "& " } else { "" };
        let line = format!("{call}{}", command.line(for_powershell));
        let hook = json!({ "type": "command", "name": "yardlight", "command": line, "timeout": 5000 });
        Wanted::Groups(vec![("Notification", json!({ "hooks": [hook] }))])
    }

    fn obstacle(&self, _: &Path, settings: &Value, _: &[(&str, usize, usize)]) -> Option<String> {
        let config = &settings["hooksConfig"];
        let is_off =
            config["enabled"] == false || config.list("disabled").iter().any(|name| name == "yardlight");
        is_off.then(|| "hooksConfig keeps them from running.".into())
    }

    fn read_event(&self, event: &Value, delivery: &Delivery) -> HookEvent {
        let (details, session_id) = (&event["details"], event.string("session_id"));
        let at = Timestamp::from_millis(delivery.at.millis())
            .filter(|_| event["notification_type"] == "ToolPermission");
        let Some((session_id, at)) = session_id.zip(at) else { return HookEvent::default() };
        let call = match details.text("type").unwrap_or_default() {
            // The chat tells of these, and better.
            "ask_user" | "exit_plan_mode" => return HookEvent::default(),
            "exec" => tools::call("run_shell_command", json!({ "command": details["command"] })),
            "edit" => {
                let path = details.string("filePath").or(details.string("fileName")).unwrap_or_default();
                let edits = vec![Edit {
                    path: path.clone(),
                    diff: diff::hunks_of(details.text("fileDiff").unwrap_or_default()),
                }];
                ToolCall { name: "replace".into(), summary: path, edits, ..ToolCall::default() }
            }
            _ => tools::call(details.text("toolName").unwrap_or("a tool"), details.clone()),
        };
        HookEvent::asking(paths::GEMINI, session_id, PendingCall::new(&call, None, event.text("cwd"), at))
    }
}
