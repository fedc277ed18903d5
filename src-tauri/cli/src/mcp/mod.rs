//! `yardlight mcp`: the history, the plans and the boards as tools for an agent, on standard input and output.

mod history;
mod input;
mod pages;
mod plans;

use std::sync::{Arc, LazyLock};

use rmcp::{
    ErrorData, RoleServer, ServerHandler, ServiceExt,
    handler::server::tool::{ToolCallContext, ToolRouter},
    model::{
        CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, CustomRequest, CustomResult,
        Implementation, ServerCapabilities, ServerConfig,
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
        let success = |value: Value| CallToolResult::success(vec![ContentBlock::text(value.to_string())]);
        self.app.clone().in_background(operation).await.map_or_else(failure, success)
    }

    fn all() -> &'static ToolRouter<Self> {
        static ALL: LazyLock<ToolRouter<Tools>> =
            LazyLock::new(|| Tools::plan_tools() + Tools::history_tools());
        &ALL
    }

    /// Ignoring a misspelt `tag` would send a write to the wrong tag. Other unknown arguments are allowed, since clients add their own.
    fn misspelt_argument(&self, request: &CallToolRequestParams) -> Option<Error> {
        let tool = self.get_tool(&request.name)?;
        let known = tool.input_schema.get("properties")?.as_object()?;
        let plain = |name: &str| {
            let name = name.replace(['_', '-'], "").to_lowercase();
            let name = name.strip_prefix("subtask").or(name.strip_prefix("task")).unwrap_or(&name);
            name.strip_suffix("name")
                .or(name.strip_suffix("id"))
                .filter(|it| !it.is_empty())
                .unwrap_or(name)
                .to_owned()
        };
        let mut unknown =
            request.arguments.as_ref()?.keys().filter(|name| !known.contains_key(*name) && name.len() < 50);
        let (given, meant) = unknown.find_map(|name| {
            Some((name, known.keys().find(|it| strsim::osa_distance(&plain(it), &plain(name)) <= 1)?))
        })?;
        let message = format!("{} has no argument {given:?}. Did you mean {meant:?}?", tool.name);
        Some(Error::new(ErrorCode::InvalidArgument, message))
    }
}

fn failure(error: Error) -> CallToolResult {
    CallToolResult::error(vec![ContentBlock::text(json!(Failure::from(error)).to_string())])
}

#[tool_handler(router = Self::all())]
impl ServerHandler for Tools {
    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        match self.misspelt_argument(&request) {
            Some(error) => Ok(failure(error).into()),
            None => Self::all().call(ToolCallContext::new(self, request, context)).await,
        }
    }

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
