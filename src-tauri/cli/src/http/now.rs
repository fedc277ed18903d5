//! The routes for states and search.

use axum::extract::{Query, State, rejection::QueryRejection};
use utoipa_axum::{router::OpenApiRouter, routes};
use yardlight_core::{
    api::{Hits, Now},
    model::SearchQuery,
};

use super::{
    App,
    reply::{Reply, read},
};
use crate::output::Failure;

pub fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new().routes(routes!(now)).routes(routes!(search))
}

/// Who needs you, who is working, what has finished and what is ready
#[utoipa::path(get, path = "/api/now", tag = "now", responses(
    (status = OK, description = "The last day's sessions, the most pressing first", body = Now),
    (status = "4XX", description = "A bad token", body = Failure),
))]
async fn now(State(app): State<App>) -> Reply<Now> {
    read(app, |app| app.now()).await
}

/// Search sessions, tasks and notes
#[utoipa::path(get, path = "/api/search", tag = "now", params(SearchQuery), responses(
    (status = OK, description = "The best hits", body = Hits),
    (status = "4XX", description = "A bad filter or token", body = Failure),
))]
async fn search(State(app): State<App>, query: Result<Query<SearchQuery>, QueryRejection>) -> Reply<Hits> {
    let Query(query) = query?;
    read(app, |app| app.search(query)).await
}
