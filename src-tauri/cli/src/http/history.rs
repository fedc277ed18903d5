//! The `/history` routes.

use axum::{
    extract::{Path, Query, State},
    http::header,
    response::IntoResponse,
};
use serde::Deserialize;
use utoipa::ToSchema;
use utoipa_axum::{router::OpenApiRouter, routes};
use yardlight_core::{api::*, model::*};

use super::{
    App,
    reply::{Body, Id, Params, Refusal, Reply, read, run},
};
use crate::output::Failure;

pub fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new()
        .routes(routes!(list_sessions))
        .routes(routes!(get_session))
        .routes(routes!(rename_session))
        .routes(routes!(get_subtasks))
        .routes(routes!(get_messages))
        .routes(routes!(export_session))
}

/// List sessions
#[utoipa::path(get, path = "/history/tasks", tag = "history", params(SessionQuery), responses(
    (status = OK, description = "The matching sessions", body = SessionPage),
    (status = "4XX", description = "A bad query or token", body = Failure),
))]
async fn list_sessions(State(app): State<App>, query: Params<SessionQuery>) -> Reply<SessionPage> {
    let Query(query) = query?;
    read(app, |app| app.sessions(query)).await
}

/// Get a session with its subtasks, tools, files, environment and checklist
#[utoipa::path(get, path = "/history/tasks/{id}", tag = "history", params(("id" = String, Path)), responses(
    (status = OK, description = "The session", body = SessionDetail),
    (status = "4XX", description = "No such session, or a bad token", body = Failure),
))]
async fn get_session(State(app): State<App>, id: Id) -> Reply<SessionDetail> {
    let Path(id) = id?;
    read(app, |app| app.session(id)).await
}

#[derive(Deserialize, ToSchema)]
struct NewTitle {
    /// An empty one brings back the session's own.
    title: String,
}

/// Give a session a title of your own
#[utoipa::path(put, path = "/history/tasks/{id}/title", tag = "history", params(("id" = String, Path)), request_body = NewTitle, responses(
    (status = OK, description = "The session", body = SessionSummary),
    (status = "4XX", description = "No such session, too long a title, or a bad token", body = Failure),
))]
async fn rename_session(State(app): State<App>, id: Id, Body(new): Body<NewTitle>) -> Reply<SessionSummary> {
    let Path(id) = id?;
    run(app, |app| app.rename_session(id, new.title)).await
}

/// Get a session's subtasks
#[utoipa::path(get, path = "/history/tasks/{id}/subtasks", tag = "history", params(("id" = String, Path)), responses(
    (status = OK, description = "Its subtasks, in order", body = SubtasksResponse),
    (status = "4XX", description = "No such session, or a bad token", body = Failure),
))]
async fn get_subtasks(State(app): State<App>, id: Id) -> Reply<SubtasksResponse> {
    let Path(id) = id?;
    run(app, move |app| app.subtasks(Target::Id(&id))).await
}

/// Get a page of a session's messages
#[utoipa::path(get, path = "/history/tasks/{id}/messages", tag = "history", params(("id" = String, Path), MessageQuery), responses(
    (status = OK, description = "The matching messages", body = MessagePage),
    (status = "4XX", description = "No such session, or a bad query or token", body = Failure),
))]
async fn get_messages(State(app): State<App>, id: Id, query: Params<MessageQuery>) -> Reply<MessagePage> {
    let (Path(id), Query(query)) = (id?, query?);
    run(app, |app| app.messages(id, query)).await
}

/// Export a session or one subtask
#[utoipa::path(get, path = "/history/tasks/{id}/export", tag = "history", params(("id" = String, Path), ExportOptions), responses(
    (status = OK, description = "The document", content((String = "text/markdown"), (Object = "application/json"))),
    (status = "4XX", description = "No such session or subtask, or a bad query or token", body = Failure),
))]
async fn export_session(
    State(app): State<App>,
    id: Id,
    options: Params<ExportOptions>,
) -> Result<impl IntoResponse, Refusal> {
    let (Path(id), Query(options)) = (id?, options?);
    let export = app.in_background(move |app| app.export_session(id, options)).await?;
    Ok(([(header::CONTENT_TYPE, export.media_type)], export.content))
}
