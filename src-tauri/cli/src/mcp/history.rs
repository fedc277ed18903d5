//! The tools that read the history of sessions. They see one project's, unless the server was told otherwise.

use rmcp::{handler::server::wrapper::Parameters, model::CallToolResult, tool, tool_router};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use yardlight_core::{Error, ErrorCode, Result, Yardlight, api::whole_patch, model::*};

use super::{
    Tools,
    pages::{Page, short},
};

const USUAL_LIMIT: u32 = 20;
/// A longer patch is asked for by its file's path.
const LISTED_PATCH_BYTES: usize = 3000;

#[derive(Deserialize, JsonSchema)]
struct Filters {
    /// A project's path or name, if the server may read several
    project: Option<String>,
    #[schemars(with = "Option<String>")]
    agent: Option<Agent>,
    /// From a day such as 2026-03-01, or an age such as 12h, 7d or 2w
    #[schemars(with = "Option<String>")]
    since: Option<When>,
    /// Up to the end of such a day
    #[schemars(with = "Option<String>")]
    until: Option<When>,
    #[serde(flatten)]
    page: Page,
}

#[derive(Deserialize, JsonSchema)]
struct SearchArguments {
    /// Words that must all be there, such as an error's message
    query: String,
    /// The query is a regular expression
    regex: Option<bool>,
    /// Only in a prompt, answer, thinking, command, edit, output or error
    #[serde(rename = "in")]
    #[schemars(with = "Option<String>")]
    within: Option<Within>,
    /// Only in the session with this id
    session: Option<String>,
    #[serde(flatten)]
    filters: Filters,
}

#[derive(Deserialize, JsonSchema)]
struct ListArguments {
    /// Words that must all be in the title or the prompts
    query: Option<String>,
    branch: Option<String>,
    /// Only those whose changes wait for a review
    unreviewed: Option<bool>,
    #[serde(flatten)]
    filters: Filters,
}

#[derive(Deserialize, JsonSchema)]
struct SessionArguments {
    /// A session's id, or a unique start of it
    id: String,
    /// List the messages that followed this prompt, counted from 0
    subtask: Option<u32>,
    /// Give this one message whole. Limit and offset then count characters
    message: Option<u32>,
    #[serde(flatten)]
    page: Page,
}

#[derive(Deserialize, JsonSchema)]
struct DiffArguments {
    /// A session's id, or a unique start of it
    id: String,
    /// Only what followed this prompt, counted from 0
    subtask: Option<u32>,
    /// Git's view of the working folder: all since the merge base
    branch: Option<bool>,
    /// Give this one file's patch. Limit and offset then count characters
    path: Option<String>,
    #[serde(flatten)]
    page: Page,
}

#[derive(Deserialize, JsonSchema)]
struct FixArguments {
    /// A session's id, or a unique start of it
    id: String,
    /// The message with the failure, from a hit. The last failure unless given
    message: Option<u32>,
    #[serde(flatten)]
    page: Page,
}

#[derive(Deserialize, JsonSchema)]
struct UsageArguments {
    /// day, week, month, project, model, agent, session or machine
    #[schemars(with = "Option<String>")]
    by: Option<Grouping>,
    #[serde(flatten)]
    filters: Filters,
}

#[derive(Deserialize, JsonSchema)]
struct IdArgument {
    /// A session's id, or a unique start of it
    id: String,
}

impl Tools {
    /// Gives the operation the project to keep to, having checked that the session which it names is in that.
    async fn recall(
        &self,
        session: Option<String>,
        asked: Option<String>,
        operation: impl FnOnce(&Yardlight, Option<String>) -> Result<Value> + Send + 'static,
    ) -> CallToolResult {
        let own = self.project.clone();
        self.answer(move |app| {
            app.catch_up()?;
            let Some(own) = own else { return operation(app, asked) };
            let is_own = |asked: &String| *asked == yardlight_core::text::last_segment(&own) || app.project_at(asked.as_ref()) == own;
            if asked.is_some_and(|it| !is_own(&it)) || session.map(|id| app.is_in_project(&id, &own)).transpose()? == Some(false) {
                let message = format!("This server reads only the history of {own}. The person can start it with --all-projects.");
                return Err(Error::new(ErrorCode::Forbidden, message));
            }
            operation(app, Some(own))
        })
        .await
    }
}

#[tool_router(router = history_tools, vis = "pub(super)")]
impl Tools {
    /// Search earlier sessions of every coding agent: prompts, answers, thinking, commands, their output and errors.
    /// For a hit that has `failed`, what_fixed_it gives the cure.
    #[tool(annotations(read_only_hint = true))]
    async fn search(&self, Parameters(arguments): Parameters<SearchArguments>) -> CallToolResult {
        let SearchArguments { query: text, regex, within, session, filters } = arguments;
        let Filters { project, agent, since, until, page } = filters;
        self.recall(session.clone(), project, move |app, project| {
            let limit = Some(page.offset.unwrap_or(0).saturating_add(page.limit.unwrap_or(USUAL_LIMIT)));
            let query = SearchQuery { text, regex, within, session, project, agent, since, until, limit, ..SearchQuery::default() };
            let found = app.search(query)?;
            let hit = |it: &Hit| {
                json!({
                    "kind": it.kind, "id": it.id, "title": short(&it.title, 120), "place": it.place, "snippet": it.snippet,
                    "foundIn": it.found_in, "command": it.command, "failed": it.failed, "timestamp": it.timestamp,
                    "branch": it.branch, "agent": it.agent, "project": it.project, "repeatCount": it.repeat_count,
                })
            };
            let total = found.hits.len() + usize::from(found.more && found.hits.len() > page.first());
            Ok(page.fill(json!({}), "hits", found.hits.iter().skip(page.first()).map(hit), total))
        })
        .await
    }

    /// List earlier sessions, the latest first.
    #[tool(annotations(read_only_hint = true))]
    async fn list_sessions(&self, Parameters(arguments): Parameters<ListArguments>) -> CallToolResult {
        let ListArguments { query: text, branch, unreviewed, filters } = arguments;
        let Filters { project, agent, since, until, page } = filters;
        self.recall(None, project, move |app, project| {
            let (limit, offset) = (page.limit.or(Some(USUAL_LIMIT)), page.offset);
            let found = app.sessions(SessionQuery {
                text,
                branch,
                unreviewed,
                project,
                agent,
                since,
                until,
                limit,
                offset,
                ..SessionQuery::default()
            })?;
            let total = found.total_count;
            Ok(page.fill(
                json!({ "totalCount": total }),
                "sessions",
                found.sessions.iter().map(brief),
                total as usize,
            ))
        })
        .await
    }

    /// Get a session's prompts and what came of each, or the messages of one prompt, or one message whole.
    #[tool(annotations(read_only_hint = true))]
    async fn get_session(&self, Parameters(arguments): Parameters<SessionArguments>) -> CallToolResult {
        let SessionArguments { id, subtask, message, page } = arguments;
        self.recall(Some(id.clone()), None, move |app, _| {
            let messages = |subtask, limit, offset| app.messages(id.clone(), MessageQuery { subtask, limit, offset, ..MessageQuery::default() });
            if message.is_some() {
                let missing = || Error::new(ErrorCode::NotFound, "The session has no such message.");
                let found = messages(None, Some(1), message)?.messages.pop().ok_or_else(missing)?;
                return Ok(page.fill_text(json!({ "message": message, "role": found.role }), "text", &text_of(&found)));
            }
            if subtask.is_some() {
                let found = messages(subtask, page.limit, page.offset)?;
                let listed = |it: &Message| json!({ "message": it.position, "role": it.role, "text": short(&text_of(it), 700) });
                return Ok(page.fill(json!({}), "messages", found.messages.iter().map(listed), found.total_count as usize));
            }
            let session = app.session(id)?;
            let listed = |it: &SubtaskEntry| {
                json!({
                    "subtaskIndex": it.subtask_index, "timestamp": it.timestamp, "outcome": it.outcome,
                    "prompt": short(&it.prompt, 800), "result": it.result.as_deref().map(|it| short(it, 400)),
                })
            };
            let all = &session.outline.subtasks;
            Ok(page.fill(brief(&session.summary), "subtasks", all.iter().skip(page.first()).map(listed), all.len()))
        })
        .await
    }

    /// Get the net change of a session, with its commits and its last test, build and lint runs. A long patch is null: ask for its path.
    #[tool(annotations(read_only_hint = true))]
    async fn diff(&self, Parameters(arguments): Parameters<DiffArguments>) -> CallToolResult {
        let DiffArguments { id, subtask, branch, path, page } = arguments;
        self.recall(Some(id.clone()), None, move |app, _| {
            let diff = app.diff(id, DiffQuery { subtask, branch })?;
            let listed = |it: &FileChange| {
                let patch = Some(&it.patch).filter(|patch| patch.len() <= LISTED_PATCH_BYTES && path.is_none());
                json!({ "path": it.path, "added": it.added, "removed": it.removed, "exact": it.exact, "note": it.note, "patch": patch })
            };
            if let Some(path) = &path {
                let missing = || Error::new(ErrorCode::NotFound, format!("The diff has no file {:?}.", short(path, 200)));
                let file = diff.files.iter().find(|it| it.path == *path).ok_or_else(missing)?;
                return Ok(page.fill_text(listed(file), "patch", &file.patch));
            }
            let commit = |it: &Commit| json!({ "hash": it.hash, "subject": short(&it.subject, 100) });
            let check = |it: &Check| {
                json!({ "command": short(&it.run.command, 150), "passed": it.run.passed, "editsAfter": it.edits_after, "message": it.run.message })
            };
            let reply = json!({
                "branch": diff.branch,
                "unclearCommandCount": diff.unclear_commands.len(),
                "unclearCommands": diff.unclear_commands.iter().take(5).map(|it| &**it).collect::<Value>(),
                "commitCount": diff.commits.len(),
                "commits": diff.commits[diff.commits.len().saturating_sub(12)..].iter().map(commit).collect::<Value>(),
                "checks": diff.checks[diff.checks.len().saturating_sub(12)..].iter().map(check).collect::<Value>(),
            });
            Ok(page.fill(reply, "files", diff.files.iter().skip(page.first()).map(listed), diff.files.len()))
        })
        .await
    }

    /// Get the edits and commands between a command's failure and its next pass. `pass` is null if it never passed.
    #[tool(annotations(read_only_hint = true))]
    async fn what_fixed_it(
        &self,
        Parameters(FixArguments { id, message, page }): Parameters<FixArguments>,
    ) -> CallToolResult {
        self.recall(Some(id.clone()), None, move |app, _| {
            let fix = app.fix(id, message)?;
            let run = |it: &CommandRun| {
                json!({ "command": short(&it.command, 300), "passed": it.passed, "output": short(&it.output, 800), "message": it.message })
            };
            let commands: Value = fix.commands.iter().take(15).map(|it| short(it, 150)).collect();
            let reply = json!({ "failure": run(&fix.failure), "pass": fix.pass.as_ref().map(run), "commands": commands });
            Ok(page.fill_text(reply, "patch", &whole_patch(&fix.files)))
        })
        .await
    }

    /// Get a brief with which to take over a session: its goal, changes, last failure and open tasks.
    #[tool(annotations(read_only_hint = true))]
    async fn handoff(&self, Parameters(IdArgument { id }): Parameters<IdArgument>) -> CallToolResult {
        self.recall(Some(id.clone()), None, |app, _| Ok(json!({ "brief": app.hand_off(id)?.brief }))).await
    }

    /// Get tokens and cost. `estimatedUsd` is the part of `spentUsd` that is worked out at the API's prices.
    #[tool(annotations(read_only_hint = true))]
    async fn usage(
        &self,
        Parameters(UsageArguments { by, filters }): Parameters<UsageArguments>,
    ) -> CallToolResult {
        let Filters { project, agent, since, until, page } = filters;
        self.recall(None, project, move |app, project| {
            let usage =
                app.usage(UsageQuery { by, since, until, project, agent, ..UsageQuery::default() })?;
            let rows = usage.rows.iter().skip(page.first()).map(|row| json!(row));
            Ok(page.fill(json!({ "total": usage.total }), "rows", rows, usage.rows.len()))
        })
        .await
    }

    /// List the agents that are at work, wait for the person or have just stopped, and the files that several have edited.
    #[tool(annotations(read_only_hint = true))]
    async fn now(&self, Parameters(page): Parameters<Page>) -> CallToolResult {
        self.recall(None, None, move |app, project| {
            let mut now = app.now_in(project, None)?;
            now.sessions.retain(|it| it.state != State::Idle);
            let listed = |it: &SessionState| {
                json!({
                    "id": it.id, "title": short(&it.title, 120), "agent": it.agent, "project": it.project, "branch": it.branch,
                    "state": it.state, "reason": it.reason, "since": it.since,
                })
            };
            let shared: Value = now.collisions.iter().flat_map(|it| &it.files).take(20).map(|it| short(it, 150)).collect();
            Ok(page.fill(json!({ "editedBySeveral": shared }), "sessions", now.sessions.iter().skip(page.first()).map(listed), now.sessions.len()))
        })
        .await
    }
}

fn brief(it: &SessionSummary) -> Value {
    json!({
        "id": it.id, "title": it.title, "agent": it.agent, "project": it.project, "branch": it.branch, "state": it.state,
        "startedAt": it.started_at, "updatedAt": it.updated_at, "subtaskCount": it.subtask_count, "spentUsd": it.spend.spent_usd,
    })
}

fn text_of(message: &Message) -> String {
    let block = |block: &Block| match block {
        Block::Prompt { text } | Block::Text { text } => text.clone(),
        Block::Thinking { text } => format!("[thinking] {text}"),
        Block::Context { label, text } => format!("[{label}] {text}"),
        Block::Error { text } => format!("[error] {text}"),
        Block::Image { .. } => "[image]".into(),
        Block::Tool { call } => {
            let heading = format!(
                "[{}{}] {}",
                call.name,
                if call.failed { ", failed" } else { "" },
                call.command().unwrap_or(call.summary.clone())
            );
            let texts =
                call.speech.iter().chain(call.edits.iter().map(|edit| &edit.diff)).chain(&call.result);
            [&heading].into_iter().chain(texts).map(String::as_str).collect::<Vec<_>>().join("\n")
        }
    };
    message.blocks.iter().map(block).collect::<Vec<_>>().join("\n\n")
}
