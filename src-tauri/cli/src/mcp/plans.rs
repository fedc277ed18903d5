//! The tools for Taskmaster's plans and the agents' boards.

use rmcp::{
    RoleServer, handler::server::wrapper::Parameters, model::CallToolResult, service::RequestContext, tool,
    tool_router,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use yardlight_core::{
    Error, ErrorCode,
    api::{Success, TaskAddress, UpdateSubtask},
    model::{Paging, TaskQuery, TaskStatus},
};

use super::{
    Tools,
    pages::{self, Page},
};

/// Enough for any one board, and little enough for an agent's context.
const USUAL_LIMIT: u32 = 100;

/// With its escapes and the rest of the reply, a prompt of this length stays under 20 KB.
const PROMPT_BYTES: usize = 14_000;

// Each may be missing or of any type, so that the reply can carry its own code.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
#[schemars(!default, extend("required" = ["id", "prompt", "projectRoot"]))]
struct NoteArguments {
    /// The subtask, as in "5.2"
    #[schemars(with = "String")]
    id: Value,
    /// What to add
    #[schemars(with = "String")]
    prompt: Value,
    /// The absolute path of the project's folder
    #[schemars(with = "String")]
    project_root: Value,
    /// Have the research model look into it
    #[schemars(with = "bool")]
    research: Value,
    /// Another tasks file, inside the project
    #[schemars(with = "String")]
    file: Value,
    /// Taskmaster's current one unless given
    #[schemars(with = "String")]
    tag: Value,
    /// Append the prompt as it is, and call no model
    #[schemars(with = "bool")]
    verbatim: Value,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct PlanArguments {
    /// The absolute path of the project's folder
    #[serde(default)]
    #[schemars(!default)]
    project_root: String,
    /// Taskmaster's current one unless given
    tag: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
struct TaskArguments {
    #[serde(flatten)]
    plan: PlanArguments,
    /// As in "5" or "5.2"
    id: String,
    #[serde(flatten)]
    page: Page,
}

#[derive(Deserialize, JsonSchema)]
struct PagedPlan {
    #[serde(flatten)]
    plan: PlanArguments,
    #[serde(flatten)]
    page: Page,
}

#[derive(Deserialize, JsonSchema)]
struct StatusArguments {
    #[serde(flatten)]
    plan: PlanArguments,
    /// A task or a subtask, or several, as in "5" or "5.1,5.2"
    #[serde(default)]
    #[schemars(with = "String")]
    id: Value,
    /// pending, in-progress, review, done, blocked, deferred or cancelled
    status: String,
}

#[derive(Deserialize, JsonSchema)]
struct HandOutArguments {
    #[serde(flatten)]
    plan: PlanArguments,
    /// The next free task unless given
    #[serde(default)]
    #[schemars(with = "Option<String>")]
    id: Value,
    /// Set it in progress, so that no other agent is given it
    claim: Option<bool>,
    /// Do not cut a long prompt short
    full: Option<bool>,
}

impl PlanArguments {
    fn address(self, id: Value) -> TaskAddress {
        TaskAddress { project_root: self.project_root, tag: self.tag, id }
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct BoardArguments {
    /// One list, from list_boards. All unless given
    list_id: Option<String>,
    /// Only this agent's or owner's
    agent: Option<String>,
    /// pending, in_progress, completed or deleted
    #[schemars(with = "Option<String>")]
    status: Option<TaskStatus>,
    /// Only pending tasks with no owner and no open blocker
    available: Option<bool>,
    /// Only pending tasks with an open blocker
    blocked: Option<bool>,
    limit: Option<u32>,
    offset: Option<u32>,
}

#[tool_router(router = plan_tools, vis = "pub(super)")]
impl Tools {
    /// Append a timestamped note to a Taskmaster subtask's details. Nothing is ever replaced. The
    /// project's model drafts it from the prompt, unless verbatim is set or no model is set up.
    #[tool(annotations(read_only_hint = false, destructive_hint = false, idempotent_hint = false))]
    async fn update_subtask(
        &self,
        Parameters(arguments): Parameters<NoteArguments>,
        context: RequestContext<RoleServer>,
    ) -> CallToolResult {
        let request = serde_json::from_value(json!(arguments))
            .map(|request| UpdateSubtask { cancel: context.ct, ..request });
        let invalid = |cause| {
            Error::new(ErrorCode::InvalidArgument, format!("An argument has the wrong type: {cause}."))
        };
        self.answer(move |app| Ok(json!(app.update_subtask(request.map_err(invalid)?)?))).await
    }

    /// Set the status of Taskmaster tasks or subtasks. A subtask's parent follows, as in Taskmaster.
    #[tool(annotations(read_only_hint = false, destructive_hint = false, idempotent_hint = true))]
    async fn set_status(
        &self,
        Parameters(StatusArguments { plan, id, status }): Parameters<StatusArguments>,
    ) -> CallToolResult {
        self.answer(move |app| Ok(json!(Success::from(app.set_status(plan.address(id), &status)?)))).await
    }

    /// Get all that is needed to work on a Taskmaster task, or on the next free one. With claim, it is yours alone.
    /// A long prompt is cut short unless full is set.
    #[tool(annotations(read_only_hint = false, destructive_hint = false, idempotent_hint = false))]
    async fn hand_out(
        &self,
        Parameters(HandOutArguments { plan, id, claim, full }): Parameters<HandOutArguments>,
    ) -> CallToolResult {
        let max_bytes = if full == Some(true) { usize::MAX } else { PROMPT_BYTES };
        self.answer(move |app| Ok(json!(app.hand_out(plan.address(id), claim == Some(true), max_bytes)?)))
            .await
    }

    /// List a Taskmaster project's tasks and subtasks, without their long texts. A plan can be long: give a limit on its tasks.
    #[tool(annotations(read_only_hint = true))]
    async fn get_plan(&self, Parameters(PagedPlan { plan, page }): Parameters<PagedPlan>) -> CallToolResult {
        self.answer(move |app| {
            let mut outline = app.plan_outline(plan.project_root, plan.tag)?;
            let (total, first) = (outline.tasks.len(), page.offset.unwrap_or(0) as usize);
            outline.tasks =
                outline.tasks.into_iter().skip(first).take(page.limit.unwrap_or(u32::MAX) as usize).collect();
            let mut reply = json!(outline);
            (reply["totalCount"], reply["more"]) =
                (total.into(), pages::more(first + outline.tasks.len(), total));
            Ok(reply)
        })
        .await
    }

    /// Get one Taskmaster task or subtask, with its details and notes. Limit and offset count the characters of its details.
    #[tool(annotations(read_only_hint = true))]
    async fn get_task(
        &self,
        Parameters(TaskArguments { plan, id, page }): Parameters<TaskArguments>,
    ) -> CallToolResult {
        self.answer(move |app| {
            let mut task = app.plan_task(plan.project_root, plan.tag, &id)?;
            let (total, first) = (task.details.chars().count(), page.offset.unwrap_or(0) as usize);
            task.details =
                task.details.chars().skip(first).take(page.limit.unwrap_or(u32::MAX) as usize).collect();
            let mut reply = json!(task);
            reply["more"] = pages::more(first + task.details.chars().count(), total);
            Ok(reply)
        })
        .await
    }

    /// Get the task or subtask that Taskmaster would have you do next. It is null if none is ready.
    #[tool(annotations(read_only_hint = true))]
    async fn next_task(&self, Parameters(arguments): Parameters<PlanArguments>) -> CallToolResult {
        self.answer(|app| Ok(json!(app.next_plan_task(arguments.project_root, arguments.tag)?))).await
    }

    /// List the latest task lists of the coding agents on this machine, with their counts.
    #[tool(annotations(read_only_hint = true))]
    async fn list_boards(&self, Parameters(Page { limit, offset }): Parameters<Page>) -> CallToolResult {
        let paging = Paging { limit: limit.or(Some(USUAL_LIMIT)), offset };
        self.answer(move |app| app.catch_up().and_then(|()| Ok(json!(app.task_lists(None, None, paging)?))))
            .await
    }

    /// List the tasks on those boards: what is in progress, blocked or available, and whose.
    #[tool(annotations(read_only_hint = true))]
    async fn list_tasks(&self, Parameters(arguments): Parameters<BoardArguments>) -> CallToolResult {
        let BoardArguments { list_id, agent, status, available, blocked, limit, offset } = arguments;
        let query = TaskQuery {
            list_id,
            agent,
            status,
            available,
            blocked,
            limit: limit.or(Some(USUAL_LIMIT)),
            offset,
            ..TaskQuery::default()
        };
        self.answer(|app| app.catch_up().and_then(|()| Ok(json!(app.tasks(query)?)))).await
    }
}
