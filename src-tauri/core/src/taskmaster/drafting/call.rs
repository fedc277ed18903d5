//! Makes one request to one model.

use std::{sync::OnceLock, time::Duration};

use genai::{
    Client, ModelIden, ServiceTarget,
    adapter::AdapterKind,
    chat::{ChatMessage, ChatOptions, ChatRequest, ReasoningEffort, StopReason},
    resolver::{AuthData, Endpoint},
    webc,
};
use reqwest::{Url, redirect::Policy};
use serde_json::json;

use super::{
    Prompt,
    answer::{Answer, Failure},
    claude_code, perplexity,
    providers::Wire,
    roles::{Model, Route, is_loopback},
};
use crate::{
    Env,
    model::{Drafted, Telemetry, Usd},
};

pub async fn call(model: &Model, prompt: &Prompt, env: &Env) -> Result<Drafted, Failure> {
    let answer = match &model.route {
        Route::Program(program) => claude_code::ask(program, model, prompt, env).await?,
        Route::Http(Wire::Perplexity, url) => perplexity::ask(client(url)?, url, model, prompt).await?,
        Route::Http(Wire::Genai(kind), url) => ask(*kind, url, model, prompt).await?,
    };
    // Reasoning that was closed has been taken off already.
    if answer.text.trim_start().starts_with("<think>") && !answer.text.contains("</think>") {
        return Err("the model stopped in the middle of its reasoning, before any answer".to_owned().into());
    }
    let tokens = |count: u64| u32::try_from(count).unwrap_or(u32::MAX);
    let telemetry = Telemetry {
        provider_name: model.provider.clone(),
        model_used: model.id.clone(),
        input_tokens: tokens(answer.input_tokens),
        output_tokens: tokens(answer.output_tokens),
        total_tokens: tokens(answer.input_tokens.saturating_add(answer.output_tokens)),
        total_cost: answer.cost.map(Usd),
        is_cost_estimated: false,
    };
    let warning = answer.is_cut.then(|| format!("The answer was cut off at {} tokens.", model.max_tokens));
    let is_marked = answer.is_cut && !answer.text.trim().is_empty();
    let text = if is_marked { format!("{}… (cut off)", answer.text.trim_end()) } else { answer.text };
    Ok(Drafted { text, telemetry, warnings: warning.into_iter().collect() })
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

/// genai takes the start of a name up to `::` for a provider, and an end such as `-max` for an effort of
/// reasoning. It is given a name in which it finds neither, and the true one is put in the request.
fn name_for_genai(kind: AdapterKind, id: &str) -> String {
    match (ReasoningEffort::from_model_name(id), kind) {
        ((None, _), _) | (_, AdapterKind::Ollama) => format!("::{id}"),
        // Here the name is a part of the address, where an escaped hyphen means the same.
        (_, AdapterKind::Gemini) => format!("::{}", id.replace('-', "%2D")),
        _ => format!("::{id}_"),
    }
}

/// Servers have many words for a failure, and only a few for an answer's end.
fn is_orderly(reason: &StopReason) -> bool {
    match reason {
        StopReason::Completed(_) | StopReason::StopSequence(_) | StopReason::MaxTokens(_) => true,
        StopReason::Other(word) => ["", "eos", "eos_token", "end", "stop", "complete", "finished"]
            .contains(&word.to_lowercase().as_str()),
        StopReason::ContentFilter(_) | StopReason::ToolCall(_) => false,
    }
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
        model: ModelIden::new(kind, name_for_genai(kind, &model.id)),
    };
    let mut options =
        ChatOptions::default().with_max_tokens(model.max_tokens).with_normalize_reasoning_content(true);
    options.temperature = model.temperature;
    options.capture_raw_body = Some(true);
    match kind {
        // genai's adapter for it sends no key.
        AdapterKind::Ollama => {
            options.extra_headers =
                model.key.as_ref().map(|key| ("Authorization", format!("Bearer {key}")).into());
        }
        AdapterKind::Gemini => {}
        _ => options.extra_body = Some(json!({ "model": model.id })),
    }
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
        genai::Error::ChatResponseGeneration { response_body, .. } => Failure::within(&response_body)
            .unwrap_or_else(|| format!("the answer is not understood: {response_body}").into()),
        other => other.to_string().into(),
    })?;
    if let Some(failure) = reply.captured_raw_body.as_ref().and_then(Failure::within) {
        return Err(failure);
    }
    if let Some(reason) = reply.stop_reason.as_ref().filter(|reason| !is_orderly(reason)) {
        return Err(format!("the model did not finish its answer ({})", reason.raw()).into());
    }
    let tokens = |count: Option<i32>| count.and_then(|count| count.try_into().ok()).unwrap_or(0);
    Ok(Answer {
        text: reply.content.texts().concat(),
        input_tokens: tokens(reply.usage.prompt_tokens),
        output_tokens: tokens(reply.usage.completion_tokens),
        cost: None,
        is_cut: matches!(reply.stop_reason, Some(StopReason::MaxTokens(_))),
    })
}
