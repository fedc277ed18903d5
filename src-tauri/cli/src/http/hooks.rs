//! The routes by which a hook script of one's own reports calls to the task tools.

use axum::extract::State;
use utoipa_axum::{router::OpenApiRouter, routes};
use yardlight_core::api::{HookCall, HookReply, HookReport};

use super::{
    App,
    reply::{Body, Reply, run},
};
use crate::output::Failure;

macro_rules! hook_routes {
    ($($(#[$summary:meta])* $name:ident: $path:literal => $call:expr;)*) => {
        pub fn routes() -> OpenApiRouter<App> {
            OpenApiRouter::new()$(.routes(routes!($name)))*
        }
        $(
            $(#[$summary])*
            #[utoipa::path(post, path = $path, tag = "hooks", request_body = HookReport, responses(
                (status = OK, description = "It was recorded", body = HookReply),
                (status = "4XX", description = "A bad body or token", body = Failure),
            ))]
            async fn $name(State(app): State<App>, Body(report): Body<HookReport>) -> Reply<HookReply> {
                run(app, |app| app.report_call($call, report)).await
            }
        )*
    };
}

hook_routes! {
    /// Report a TaskCreate before it runs. It may yet be refused, so the task appears with its result
    report_create: "/api/tasks/hook/create" => HookCall::Create;
    /// Report a TaskCreate's result
    report_created: "/api/tasks/hook/created" => HookCall::Created;
    /// Report a TaskUpdate
    report_update: "/api/tasks/hook/update" => HookCall::Update;
    /// Report a TaskList's result
    report_list: "/api/tasks/hook/list" => HookCall::List;
}
