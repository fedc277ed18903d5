//! Makes one request to one model.

use std::{sync::OnceLock, time::Duration};

use genai::{
    Client, ModelIden, ServiceTarget,
    adapter::AdapterKind,
    chat::{ChatMessage, ChatOptions, ChatRequest, StopReason},
    resolver::{AuthData, Endpoint},
    webc,
};
use reqwest::{StatusCode, Url, header::HeaderMap, redirect::Policy};
use serde_json::Value;

use super::{
    Prompt, claude_code, perplexity,
    providers::Wire,
    roles::{Model, Route, is_loopback},
};
use crate::{
    Env,
    model::{Drafted, Telemetry, Usd},
};

#[derive(Default)]
pub struct Failure {
    pub message: String,
    pub status: Option<u16>,
    pub retry_after: Option<Duration>,
}

impl From<String> for Failure {
    fn from(message: String) -> Self {
        Self { message, ..Self::default() }
    }
}

impl Failure {
    pub fn of_reply(status: StatusCode, headers: &HeaderMap, body: &str) -> Self {
        let json: Value = serde_json::from_str(body).unwrap_or_default();
        let said = json["error"]["message"].as_str().or(json["error"].as_str()).unwrap_or(body);
        let seconds = headers.get("retry-after").and_then(|value| value.to_str().ok()?.trim().parse().ok());
        Self {
            message: format!("HTTP {status}: {said}"),
            status: Some(status.as_u16()),
            retry_after: seconds.map(Duration::from_secs),
        }
    }
}

/// Only the innermost cause says anything, and the outer ones hold the whole address.
impl From<reqwest::Error> for Failure {
    fn from(error: reqwest::Error) -> Self {
        let host = error.url().map(|url| url.origin().ascii_serialization()).unwrap_or_default();
        let error = error.without_url();
        let causes = std::iter::successors(Some(&error as &dyn std::error::Error), |cause| cause.source());
        format!("cannot reach {host}: {}", causes.last().map(ToString::to_string).unwrap_or_default()).into()
    }
}

#[derive(Default)]
pub struct Answer {
    pub text: String,
    pub input_tokens: u64,
    pub output_tokens: u64,
    pub cost: Option<f64>,
    /// It ran into the limit on tokens.
    pub is_cut: bool,
}

pub async fn call(model: &Model, prompt: &Prompt, env: &Env) -> Result<Drafted, Failure> {
    let answer = match &model.route {
        Route::Program(program) => claude_code::ask(program, model, prompt, env).await?,
        Route::Http(Wire::Perplexity, url) => perplexity::ask(client(url)?, url, model, prompt).await?,
        Route::Http(Wire::Genai(kind), url) => ask(*kind, url, model, prompt).await?,
    };
    let tokens = |count: u64| u32::try_from(count).unwrap_or(u32::MAX);
    let telemetry = Telemetry {
        provider_name: model.provider.clone(),
        model_used: model.id.clone(),
        input_tokens: tokens(answer.input_tokens),
        output_tokens: tokens(answer.output_tokens),
        total_tokens: tokens(answer.input_tokens.saturating_add(answer.output_tokens)),
        total_cost: answer.cost.map(Usd),
    };
    let warning = answer.is_cut.then(|| format!("The answer was cut off at {} tokens.", model.max_tokens));
    Ok(Drafted { text: answer.text, telemetry, warnings: warning.into_iter().collect() })
}

/// Made once, since loading the system's certificates takes longer than all the rest of an append.
fn client(url: &Url) -> reqwest::Result<reqwest::Client> {
    static LOOPBACK: OnceLock<reqwest::Client> = OnceLock::new();
    static REMOTE: OnceLock<reqwest::Client> = OnceLock::new();
    // A redirect would carry the key to a host that nobody approved. No connection is kept, since
    // each draft has a runtime of its own.
    let builder = reqwest::Client::builder()
        .redirect(Policy::none())
        .pool_max_idle_per_host(0)
        .connect_timeout(Duration::from_secs(15));
    let (made, builder) = if is_loopback(url) { (&LOOPBACK, builder.no_proxy()) } else { (&REMOTE, builder) };
    let client = made.get().cloned().map_or_else(|| builder.build(), Ok)?;
    Ok(made.get_or_init(|| client).clone())
}

async fn ask(kind: AdapterKind, url: &Url, model: &Model, prompt: &Prompt) -> Result<Answer, Failure> {
    let (mut base, path) = (url.clone(), url.path().trim_end_matches('/'));
    base.set_path(&match kind {
        // genai adds Ollama's "api" itself, and Anthropic's own tools leave the version out.
        AdapterKind::Ollama => format!("{}/", path.trim_end_matches("/api")),
        AdapterKind::Anthropic if !path.ends_with("/v1") => format!("{path}/v1/"),
        _ => format!("{path}/"),
    });
    let target = ServiceTarget {
        endpoint: Endpoint::from_owned(base.to_string()),
        auth: AuthData::from_single(model.key.as_deref().unwrap_or("none")),
        model: ModelIden::new(kind, model.id.clone()),
    };
    let mut options =
        ChatOptions::default().with_max_tokens(model.max_tokens).with_normalize_reasoning_content(true);
    options.temperature = model.temperature;
    let request =
        ChatRequest::new(vec![ChatMessage::user(prompt.user.clone())]).with_system(prompt.system.clone());
    let client = Client::builder().with_reqwest(client(url)?).build().map_err(|cause| cause.to_string())?;
    let reply = client.exec_chat(target, request, Some(&options)).await.map_err(|error| match error {
        genai::Error::WebModelCall { webc_error, .. } => match webc_error {
            webc::Error::ResponseFailedStatus { status, body, headers } => {
                Failure::of_reply(status, &headers, &body)
            }
            webc::Error::Reqwest(error) => error.into(),
            _ => format!("{} did not answer with JSON", model.host).into(),
        },
        // Its own message would repeat the whole request.
        genai::Error::ChatResponseGeneration { response_body, .. } => {
            format!("the answer is not understood: {response_body}").into()
        }
        other => other.to_string().into(),
    })?;
    let tokens = |count: Option<i32>| count.and_then(|count| count.try_into().ok()).unwrap_or(0);
    Ok(Answer {
        text: reply.content.texts().concat(),
        input_tokens: tokens(reply.usage.prompt_tokens),
        output_tokens: tokens(reply.usage.completion_tokens),
        cost: None,
        is_cut: matches!(reply.stop_reason, Some(StopReason::MaxTokens(_))),
    })
}
