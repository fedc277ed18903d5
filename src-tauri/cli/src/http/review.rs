//! The routes for a session's changes, their review, and its hand-off.

use axum::extract::{Path, Query, State};
use serde::Deserialize;
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::{router::OpenApiRouter, routes};
use yardlight_core::{api::HandOff, model::*};

use super::{
    App,
    reply::{Body, Id, Params, Reply, read},
};
use crate::output::Failure;

pub fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new()
        .routes(routes!(get_diff))
        .routes(routes!(get_review, put_review))
        .routes(routes!(get_fix))
        .routes(routes!(get_handoff))
}

/// Get what a session or its branch changed, with its commits and checks
#[utoipa::path(get, path = "/history/tasks/{id}/diff", tag = "history", params(("id" = String, Path), DiffQuery), responses(
    (status = OK, description = "The net change", body = Diff),
    (status = "4XX", description = "No such session, subtask or repository, or a bad token", body = Failure),
))]
async fn get_diff(State(app): State<App>, id: Id, query: Params<DiffQuery>) -> Reply<Diff> {
    let (Path(id), Query(query)) = (id?, query?);
    read(app, move |app| app.diff(id, query)).await
}

/// Get whether a session's changes were accepted, and the comments on them
#[utoipa::path(get, path = "/history/tasks/{id}/review", tag = "history", params(("id" = String, Path)), responses(
    (status = OK, description = "Its review", body = Review),
    (status = "4XX", description = "No such session, or a bad token", body = Failure),
))]
async fn get_review(State(app): State<App>, id: Id) -> Reply<Review> {
    let Path(id) = id?;
    read(app, |app| app.review(id)).await
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct ReviewChange {
    /// False puts it back in the queue.
    accepted: Option<bool>,
    /// That of the review which was looked at. If the session has changed more since, nothing is accepted.
    version: Option<String>,
    /// Each takes the place of any on its line. One with no text removes that.
    comments: Option<Vec<Comment>>,
}

/// Accept or reopen a session's changes, or comment on them
#[utoipa::path(put, path = "/history/tasks/{id}/review", tag = "history", params(("id" = String, Path)), request_body = ReviewChange, responses(
    (status = OK, description = "Its review", body = Review),
    (status = "4XX", description = "No such session, a later change, or a bad token", body = Failure),
))]
async fn put_review(State(app): State<App>, id: Id, Body(change): Body<ReviewChange>) -> Reply<Review> {
    let (Path(id), ReviewChange { accepted, version, comments }) = (id?, change);
    read(app, move |app| {
        accepted.map(|accepted| app.accept(id.clone(), accepted, version)).transpose()?;
        app.comment(id, comments.unwrap_or_default())
    })
    .await
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct FixQuery {
    /// The position of the message with the failure. The last failure unless given.
    message: Option<u32>,
}

/// Get what came between a command's failure and its next pass
#[utoipa::path(get, path = "/history/tasks/{id}/fix", tag = "history", params(("id" = String, Path), FixQuery), responses(
    (status = OK, description = "The failure, the pass, and the changes between", body = Fix),
    (status = "4XX", description = "No such session or failure, or a bad token", body = Failure),
))]
async fn get_fix(State(app): State<App>, id: Id, query: Params<FixQuery>) -> Reply<Fix> {
    let (Path(id), Query(query)) = (id?, query?);
    read(app, move |app| app.fix(id, query.message)).await
}

/// Get a brief with which another agent can take a session over
#[utoipa::path(get, path = "/history/tasks/{id}/handoff", tag = "history", params(("id" = String, Path)), responses(
    (status = OK, description = "The brief", body = HandOff),
    (status = "4XX", description = "No such session, or a bad token", body = Failure),
))]
async fn get_handoff(State(app): State<App>, id: Id) -> Reply<HandOff> {
    let Path(id) = id?;
    read(app, |app| app.hand_off(id)).await
}
