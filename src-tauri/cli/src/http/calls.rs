//! What the UI needs in a browser: the desktop's commands and events, over HTTP.

use axum::{
    extract::{Path, State, rejection::PathRejection},
    response::{
        IntoResponse, Response,
        sse::{Event, KeepAlive, Sse},
    },
};
use futures_util::{StreamExt, stream};
use serde::Deserialize;
use serde_json::Value;
use utoipa_axum::{router::OpenApiRouter, routes};
use yardlight_core::{Error, ErrorCode, model::Change};

use super::{
    App,
    reply::{Body, Refusal, run},
};
use crate::output::Failure;

pub fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new().routes(routes!(call)).routes(routes!(changes))
}

/// Call one of the UI's operations
///
/// These follow the UI, and may change with it. Scripts should use the other routes.
#[utoipa::path(post, path = "/ui/call/{operation}", tag = "ui", params(("operation" = String, Path)), request_body = Object, responses(
    (status = OK, description = "The operation's answer", body = Value),
    (status = "4XX", description = "A bad operation, argument or token", body = Failure),
))]
async fn call(
    State(app): State<App>,
    operation: Result<Path<String>, PathRejection>,
    Body(arguments): Body<Value>,
) -> Result<Response, Refusal> {
    let Path(operation) = operation?;
    macro_rules! dispatch {
        ($($name:ident($($argument:ident: $kind:ty),*) -> $answer:ty;)*) => {
            match operation.as_str() {
                $(stringify!($name) => {
                    #[derive(Deserialize)]
                    #[serde(rename_all = "camelCase")]
                    struct Arguments { $($argument: $kind),* }
                    let Arguments { $($argument),* } = serde_json::from_value(arguments)
                        .map_err(|cause| Error::new(ErrorCode::InvalidArgument, format!("Bad arguments to {operation}: {cause}.")))?;
                    Ok(run(app, move |app| app.$name($($argument),*)).await?.into_response())
                })*
                _ => Err(Error::new(ErrorCode::NotFound, format!("There is no operation {operation:?}.")).into()),
            }
        };
    }
    yardlight_core::with_operations!(dispatch)
}

/// Follow changes as server-sent events
///
/// The first event says that everything changed, so a client that reconnects misses nothing.
#[utoipa::path(get, path = "/ui/changes", tag = "ui", responses(
    (status = OK, description = "One event for each change", content_type = "text/event-stream", body = Change),
    (status = "4XX", description = "A bad token", body = Failure),
))]
async fn changes(State(app): State<App>) -> impl IntoResponse {
    let later = stream::unfold(app.changes(), async |mut changes| Some((changes.next().await?, changes)));
    let events =
        stream::iter([Change::EVERYTHING]).chain(later).map(|change| Event::default().json_data(change));
    Sse::new(events).keep_alive(KeepAlive::default())
}
