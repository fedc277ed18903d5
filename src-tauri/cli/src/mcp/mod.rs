//! `yardlight mcp`: the history, the plans and the boards as tools for an agent, on standard input and output.

mod history;
mod input;
mod pages;
mod plans;

use std::sync::Arc;

use rmcp::{
    ErrorData, RoleServer, ServerHandler, ServiceExt,
    model::{
        CallToolResult, ContentBlock, CustomRequest, CustomResult, Implementation, ServerCapabilities,
        ServerConfig,
    },
    service::RequestContext,
    tool_handler,
};
use serde_json::{Value, json};
use yardlight_core::{Error, ErrorCode, Result, Yardlight};

use crate::{output::Failure, stop};

pub fn serve(app: Arc<Yardlight>, all_projects: bool) -> Result<()> {
    let folder =
        std::env::current_dir().map_err(|cause| Error::io("read", "the working folder".as_ref(), &cause));
    let project = (!all_projects).then(|| folder.map(|folder| app.project_at(&folder))).transpose()?;
    let failed = |cause: String| Error::new(ErrorCode::Io, format!("The MCP connection failed: {cause}."));
    stop::run_until_stopped(app.clone(), async {
        let running = Tools { app, project }
            .serve((input::measured_stdin(), tokio::io::stdout()))
            .await
            .map_err(|cause| failed(cause.to_string()))?;
        running.waiting().await.map(drop).map_err(|cause| failed(cause.to_string()))
    })
}

#[derive(Clone)]
struct Tools {
    app: Arc<Yardlight>,
    /// The only one whose history may be read. `None` for all.
    project: Option<String>,
}

impl Tools {
    async fn answer(
        &self,
        operation: impl FnOnce(&Yardlight) -> Result<Value> + Send + 'static,
    ) -> CallToolResult {
        match self.app.clone().in_background(operation).await {
            Ok(value) => CallToolResult::success(vec![ContentBlock::text(value.to_string())]),
            Err(error) => {
                CallToolResult::error(vec![ContentBlock::text(json!(Failure::from(error)).to_string())])
            }
        }
    }
}

#[tool_handler(router = (Self::plan_tools() + Self::history_tools()))]
impl ServerHandler for Tools {
    async fn on_custom_request(
        &self,
        request: CustomRequest,
        _: RequestContext<RoleServer>,
    ) -> Result<CustomResult, ErrorData> {
        let refusal = request.params.filter(|_| request.method == input::REFUSED);
        Err(match refusal.as_ref().and_then(|params| params["message"].as_str()) {
            Some(message) => ErrorData::invalid_request(message.to_owned(), None),
            None => ErrorData::new(rmcp::model::ErrorCode::METHOD_NOT_FOUND, request.method, None),
        })
    }

    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("yardlight", env!("CARGO_PKG_VERSION")))
    }
}
