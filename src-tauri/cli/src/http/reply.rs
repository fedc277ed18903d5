//! Runs an operation for a handler, and gives every failure the same shape.

use axum::{
    Json,
    extract::{
        Path, Query,
        rejection::{JsonRejection, PathRejection, QueryRejection},
    },
    http::{StatusCode, header},
    response::{IntoResponse, Response},
};
use yardlight_core::{Error, ErrorCode, Yardlight};

use super::App;
use crate::{output::Failure, too_large};

pub type Id = Result<Path<String>, PathRejection>;
pub type Params<T> = Result<Query<T>, QueryRejection>;
pub type Reply<T> = Result<Json<T>, Refusal>;

pub struct Refusal(pub Error);

pub async fn run<T: Send + 'static>(
    app: App,
    operation: impl FnOnce(&Yardlight) -> Result<T, Error> + Send + 'static,
) -> Reply<T> {
    Ok(Json(app.in_background(operation).await?))
}

/// Runs an operation once the folders have been looked through.
pub async fn read<T: Send + 'static>(
    app: App,
    operation: impl FnOnce(&Yardlight) -> Result<T, Error> + Send + 'static,
) -> Reply<T> {
    run(app, |app| app.catch_up().and_then(|()| operation(app))).await
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        use ErrorCode::*;
        let status = match self.0.code {
            InvalidArgument
            | NotRecognised
            | MissingArgument
            | MissingPrompt
            | InvalidSubtaskId
            | InvalidSubtaskIdFormat
            | InvalidSubtaskIdType
            | DirectFunctionSetupError => StatusCode::BAD_REQUEST,
            Unauthorized => StatusCode::UNAUTHORIZED,
            TooLarge => StatusCode::PAYLOAD_TOO_LARGE,
            Forbidden => StatusCode::FORBIDDEN,
            NotFound | SubtaskNotFound | TagNotFound => StatusCode::NOT_FOUND,
            Conflict | AmbiguousSubtaskId | Cancelled => StatusCode::CONFLICT,
            Io | Database | DatabaseTooNew | DatabaseDamaged | Internal | UpdateSubtaskCoreError => {
                StatusCode::INTERNAL_SERVER_ERROR
            }
        };
        let challenge =
            (status == StatusCode::UNAUTHORIZED).then_some([(header::WWW_AUTHENTICATE, "Bearer")]);
        (status, challenge, Json(Failure::from(self.0))).into_response()
    }
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        Self(error)
    }
}

macro_rules! bad_requests {
    ($($rejection:ty),*) => {$(
        impl From<$rejection> for Refusal {
            fn from(rejection: $rejection) -> Self {
                Self(match rejection.status() {
                    StatusCode::PAYLOAD_TOO_LARGE => too_large(),
                    _ => Error::new(ErrorCode::InvalidArgument, rejection.body_text()),
                })
            }
        }
    )*};
}
bad_requests!(JsonRejection, PathRejection, QueryRejection);
