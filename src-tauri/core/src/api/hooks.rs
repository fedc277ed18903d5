//! Hook events that come with no spool between.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use utoipa::ToSchema;

use super::Yardlight;
use crate::{
    Error, ErrorCode, Result,
    hash::hash_of,
    model::Task,
    sources::{Delivery, json},
};

/// A task tool's call, as a hook script of one's own reports it.
#[derive(Debug, Clone, Default, Deserialize, ToSchema)]
#[serde(default)]
pub struct HookReport {
    #[schema(required)]
    pub session_id: String,
    /// Names the list's agent.
    pub agent_name: Option<String>,
    /// The session's own list unless given.
    pub list_id: Option<String>,
    /// With it, the same call in the transcript is recognised for certain.
    pub tool_use_id: Option<String>,
    /// The tool's input.
    pub input: Value,
    /// The tool's result.
    pub output: Value,
    /// For a result that is no more than the new task's id.
    pub task_id: Value,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum HookCall {
    /// TaskCreate, before it runs.
    Create,
    /// TaskCreate, with its result.
    Created,
    Update,
    List,
}

#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct HookReply {
    pub success: bool,
    /// The tasks that the call was about. None yet for a create that has not run.
    pub tasks: Vec<Task>,
}

impl Yardlight {
    pub fn report_call(&self, call: HookCall, report: HookReport) -> Result<HookReply> {
        let index = self.index()?;
        let (store, now) = (&index.store, (index.env.clock)());
        let invalid = |message: &str| Err(Error::new(ErrorCode::InvalidArgument, message));
        // A shell script passes JSON on as a string.
        let unquoted = |value: Value| value.as_str().and_then(json::checked).unwrap_or(value);
        let (mut input, mut output) = (unquoted(report.input), unquoted(report.output));
        if report.session_id.trim().is_empty() {
            return invalid("`session_id` is missing. It says whose list the task is in.");
        }
        if output.is_null() && !report.task_id.is_null() {
            output = json!({ "taskId": report.task_id });
        }
        let mut agent_name = report.agent_name.filter(|name| !name.trim().is_empty());
        if call == HookCall::Create && output.is_null() {
            if !input["subject"].is_string() {
                return invalid("`input` must be an object with a `subject`.");
            }
            input["agent_name"] = agent_name.into();
            return store
                .announce_task(&report.session_id, &input, now)
                .map(|()| HookReply { success: true, tasks: Vec::new() });
        }
        if call == HookCall::Created {
            let subject = input["subject"].as_str().or(output["task"]["subject"].as_str());
            let announced = store.take_announced(&report.session_id, subject)?.unwrap_or_default();
            agent_name = agent_name.or(announced["agent_name"].as_str().map(String::from));
            input = if input["subject"].is_string() { input } else { announced };
        }
        let (tool, lack) = match call {
            HookCall::Create | HookCall::Created => {
                ("TaskCreate", "`output` must have the new task's id, as `task.id` or `taskId`.")
            }
            HookCall::Update => ("TaskUpdate", "`input` must be an object with a `taskId`."),
            HookCall::List => ("TaskList", "`output` must be TaskList's result, with `tasks`."),
        };
        let is_refused = output["success"] == false;
        let is_empty_list =
            call == HookCall::List && (output.is_array() || output.is_string() || output["tasks"].is_array());
        let mut event = json!({
            "hook_event_name": "PostToolUse", "session_id": report.session_id, "tool_name": tool,
            "tool_use_id": report.tool_use_id,
        });
        // They are moved in, where `json!` would copy what may be megabytes.
        (event["tool_input"], event["tool_response"]) = (input, output);
        let name = format!("{:?}-{:x}", now.utc(), hash_of(&event));
        let list_id = report.list_id.filter(|id| !id.trim().is_empty());
        let Some(hooks) = index.env.sources.task_hooks() else {
            return invalid("No agent that is read has hooks.");
        };
        let facts = hooks.read_event(&event, &Delivery { at: now, name, list_id, agent_name }).facts;
        if facts.is_empty() && !is_refused && !is_empty_list {
            return invalid(lack);
        }
        store.add_hook_facts(&facts, &hooks.agent(), now)?;
        index.announce()?;
        let list_id = store.list_ids(None, Some(&report.session_id))?.into_iter().next();
        let tasks = facts
            .iter()
            .filter_map(|fact| store.task(fact.claim.task_id()?, list_id.as_deref(), now).transpose());
        Ok(HookReply { success: true, tasks: tasks.collect::<Result<_>>()? })
    }
}
