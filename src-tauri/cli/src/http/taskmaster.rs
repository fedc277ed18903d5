//! The routes that change a Taskmaster plan, and hand its tasks out.

use axum::extract::State;
use serde::Deserialize;
use utoipa::ToSchema;
use utoipa_axum::{router::OpenApiRouter, routes};
use yardlight_core::{api::*, model::*};

use super::{
    App,
    reply::{Body, Reply, read, run},
};
use crate::output::Failure;

pub fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new()
        .routes(routes!(update_subtask))
        .routes(routes!(set_status))
        .routes(routes!(undo_status))
        .routes(routes!(add_note))
        .routes(routes!(hand_out))
        .routes(routes!(finish))
        .routes(routes!(unlink))
}

/// Append a note to a Taskmaster subtask
#[utoipa::path(post, path = "/api/taskmaster/update-subtask", tag = "taskmaster", request_body = UpdateSubtask, responses(
    (status = OK, description = "It was appended, unless the model's answer was empty", body = SubtaskUpdated),
    (status = "4XX", description = "A bad argument, set-up or token", body = Failure),
    (status = INTERNAL_SERVER_ERROR, description = "The file could not be read or written, or every model failed", body = Failure),
))]
async fn update_subtask(State(app): State<App>, Body(request): Body<UpdateSubtask>) -> Reply<SubtaskUpdated> {
    // This is dropped when the client hangs up.
    let _cancels = request.cancel.clone().drop_guard();
    run(app, |app| app.update_subtask(request)).await
}

#[derive(Deserialize, ToSchema)]
struct StatusRequest {
    #[serde(flatten)]
    address: TaskAddress,
    status: String,
}

/// Set the status of tasks or subtasks, in one write
#[utoipa::path(post, path = "/api/taskmaster/set-status", tag = "taskmaster", request_body = StatusRequest, responses(
    (status = OK, description = "What was changed", body = Success<StatusWrite>),
    (status = "4XX", description = "A bad argument or token, or a conflict", body = Failure),
))]
async fn set_status(
    State(app): State<App>,
    Body(request): Body<StatusRequest>,
) -> Reply<Success<StatusWrite>> {
    run(app, move |app| app.set_status(request.address, &request.status).map(Success::from)).await
}

/// Undo a change of status, given the `data` of its reply
#[utoipa::path(post, path = "/api/taskmaster/undo-status", tag = "taskmaster", request_body = StatusWrite, responses(
    (status = OK, description = "What was undone", body = Success<StatusWrite>),
    (status = "4XX", description = "A bad argument or token, or a conflict", body = Failure),
))]
async fn undo_status(
    State(app): State<App>,
    Body(request): Body<StatusWrite>,
) -> Reply<Success<StatusWrite>> {
    run(app, |app| app.undo_status(request.clone()).map(|()| request.into())).await
}

#[derive(Deserialize, ToSchema)]
struct NoteRequest {
    #[serde(flatten)]
    address: TaskAddress,
    text: String,
}

/// Append a note as it is written, to a task or a subtask
#[utoipa::path(post, path = "/api/taskmaster/notes", tag = "taskmaster", request_body = NoteRequest, responses(
    (status = OK, description = "The note", body = Success<Note>),
    (status = "4XX", description = "A bad argument or token, or a conflict", body = Failure),
))]
async fn add_note(State(app): State<App>, Body(request): Body<NoteRequest>) -> Reply<Success<Note>> {
    run(app, move |app| app.add_note(request.address, &request.text).map(Success::from)).await
}

#[derive(Deserialize, ToSchema)]
struct HandOutRequest {
    #[serde(flatten)]
    address: TaskAddress,
    #[serde(default)]
    claim: bool,
}

/// Get the prompt for a task, or for the next free one, and perhaps claim it
#[utoipa::path(post, path = "/api/taskmaster/hand-out", tag = "taskmaster", request_body = HandOutRequest, responses(
    (status = OK, description = "The prompt", body = HandOut),
    (status = "4XX", description = "A bad argument or token, or a conflict", body = Failure),
))]
async fn hand_out(State(app): State<App>, Body(request): Body<HandOutRequest>) -> Reply<HandOut> {
    run(app, move |app| app.hand_out(request.address, request.claim, usize::MAX)).await
}

#[derive(Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct LinkRequest {
    session_id: String,
    /// The task. The session's latest unless given.
    id: Option<String>,
    /// For `unlink`: bring the link back.
    #[serde(default)]
    undo: bool,
}

impl LinkRequest {
    fn task(&self) -> Option<NoteTarget> {
        self.id.clone().map(|id| NoteTarget { id, ..NoteTarget::default() })
    }
}

/// Log a session's result on its task, and mark that done
#[utoipa::path(post, path = "/api/taskmaster/finish", tag = "taskmaster", request_body = LinkRequest, responses(
    (status = OK, description = "The note, and what was changed", body = Success<Finished>),
    (status = "4XX", description = "A bad argument or token, or a conflict", body = Failure),
))]
async fn finish(State(app): State<App>, Body(request): Body<LinkRequest>) -> Reply<Success<Finished>> {
    read(app, move |app| app.finish_task(request.session_id.clone(), request.task()).map(Success::from)).await
}

/// Remove a wrong link between a session and a task
#[utoipa::path(post, path = "/api/taskmaster/unlink", tag = "taskmaster", request_body = LinkRequest, responses(
    (status = OK, description = "The link", body = Success<TaskLink>),
    (status = "4XX", description = "A bad argument or token, or a conflict", body = Failure),
))]
async fn unlink(State(app): State<App>, Body(request): Body<LinkRequest>) -> Reply<Success<TaskLink>> {
    read(app, move |app| {
        app.remove_link(request.session_id.clone(), request.task(), !request.undo).map(Success::from)
    })
    .await
}
