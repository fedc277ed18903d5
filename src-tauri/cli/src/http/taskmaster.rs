//! The route that appends a note.

use axum::extract::State;
use utoipa_axum::{router::OpenApiRouter, routes};
use yardlight_core::api::{SubtaskUpdated, UpdateSubtask};

use super::{
    App,
    reply::{Body, Reply, run},
};
use crate::output::Failure;

pub fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new().routes(routes!(update_subtask))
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
