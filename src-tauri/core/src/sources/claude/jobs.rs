//! Follows the commands, monitors and subagents that a session has left running in the background.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::prompts::element;
use crate::{model::*, sources::json::Members};

const MAX_JOBS: usize = 32;
/// The tools whose results can start or end one.
pub const JOB_TOOLS: [&str; 9] =
    ["Bash", "PowerShell", "Monitor", "Agent", "Task", "TaskStop", "KillShell", "TaskOutput", "BashOutput"];

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Jobs(pub Vec<Job>);

impl Jobs {
    /// `result` gives one member of the call's structured result.
    pub fn take_result(
        &mut self,
        tool: &str,
        action: &Action,
        result: &dyn Fn(&str) -> Value,
        at: Timestamp,
    ) {
        let text = |key| result(key).as_str().map(String::from);
        let started = match tool {
            "Bash" | "PowerShell" => text("backgroundTaskId").map(|id| (id, JobKind::Command)),
            "Monitor" => text("taskId").map(|id| (id, JobKind::Monitor)),
            "Agent" | "Task" => {
                text("agentId").filter(|_| result("isAsync") == true).map(|id| (id, JobKind::Subagent))
            }
            "TaskStop" | "KillShell" => {
                return self.end(text("task_id").or(text("shell_id")).as_deref(), Some("stopped"));
            }
            "TaskOutput" => return self.end(result("task").text("task_id"), result("task").text("status")),
            _ => return self.end(text("shellId").as_deref(), text("status").as_deref()),
        };
        let Some((id, kind)) = started else { return };
        let life = result("timeoutMs").as_i64().filter(|_| result("persistent") != true);
        let until = life.and_then(|millis| Timestamp::from_millis(at.millis().saturating_add(millis)));
        self.0.push(Job { id, kind, action: action.clone(), at, until });
        self.0.drain(..self.0.len().saturating_sub(MAX_JOBS));
    }

    /// Returns whether it tells of a subagent. A monitor's events are notices too, but have no status.
    pub fn take_notices(&mut self, text: &str) -> bool {
        let subagents = |jobs: &Self| jobs.0.iter().filter(|job| job.kind == JobKind::Subagent).count();
        let before = subagents(self);
        for notice in text.split("<task-notification>").skip(1) {
            let head = notice.split("<summary>").next().unwrap_or(notice);
            self.end(element(head, "task-id"), element(head, "status"));
        }
        subagents(self) < before
    }

    fn end(&mut self, id: Option<&str>, status: Option<&str>) {
        if status.is_some_and(|status| !["running", "pending"].contains(&status)) {
            self.0.retain(|job| Some(job.id.as_str()) != id);
        }
    }
}
