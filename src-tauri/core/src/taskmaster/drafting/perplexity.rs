//! Perplexity's Agent API. It refuses any field that it does not know, and genai sends some.

use std::collections::HashSet;

use reqwest::{Client, Url};
use serde_json::{Value, json};

use super::{
    Prompt,
    answer::{Answer, Failure},
    roles::Model,
};
use crate::sources::json::Members;

/// Besides those that the answer cites, this many of the first sources are listed.
const SOURCES: usize = 8;

pub async fn ask(client: Client, base: &Url, model: &Model, prompt: &Prompt) -> Result<Answer, Failure> {
    let mut body = json!({
        "instructions": prompt.system, "input": prompt.user, "max_output_tokens": model.max_tokens,
        "tools": [{ "type": "web_search" }], "tool_choice": { "type": "web_search" },
    });
    // Configs still have the names of the Sonar API, of which only plain Sonar is a model here.
    match model.id.as_str() {
        "sonar-deep-research" => body["preset"] = "medium".into(),
        "sonar-reasoning" | "sonar-reasoning-pro" => body["preset"] = "low".into(),
        "sonar" | "sonar-pro" => body["model"] = "perplexity/sonar".into(),
        other => body["model"] = other.into(),
    }
    if let Some(temperature) = model.temperature {
        body["temperature"] = temperature.into();
    }
    let mut url = base.clone();
    url.set_path(&format!("{}/v1/agent", base.path().trim_end_matches('/').trim_end_matches("/v1")));
    let response =
        client.post(url).bearer_auth(model.key.as_deref().unwrap_or_default()).json(&body).send().await?;
    let (status, headers, text) = (response.status(), response.headers().clone(), response.text().await?);
    let reply: Value = serde_json::from_str(&text).unwrap_or_default();
    if let Some(failure) = Failure::within(&reply).filter(|_| status.is_success()) {
        return Err(failure);
    }
    let has_ended = matches!(reply.text("status"), None | Some("completed" | "incomplete"));
    if !status.is_success() || !reply["output"].is_array() || !has_ended {
        return Err(Failure::of_reply(status, &headers, &text));
    }

    let items = |kind: &'static str| reply.list("output").iter().filter(move |item| item["type"] == kind);
    let mut text: String = items("message")
        .flat_map(|message| message.list("content"))
        .filter_map(|part| part.text("text"))
        .collect();
    let results = items("search_results").flat_map(|search| search.list("results"));
    let cited = cited_numbers(&text);
    let source = |(at, result): (usize, &Value)| {
        let number = result["id"].as_u64().unwrap_or(at as u64 + 1);
        let url = result.text("url").filter(|_| at < SOURCES || cited.contains(&number))?;
        Some(format!("\n[{number}] {url}"))
    };
    let sources: String = results.enumerate().filter_map(source).collect();
    if !text.trim().is_empty() && !sources.is_empty() {
        text = format!("{}\n\nSources:{sources}", text.trim_end());
    }
    let usage = &reply["usage"];
    Ok(Answer {
        text,
        input_tokens: usage.tokens("input_tokens"),
        output_tokens: usage.tokens("output_tokens"),
        cost: usage["cost"].number("total_cost"),
        is_cut: reply["status"] == "incomplete",
    })
}

/// An answer cites as in `[9]`, `[web:9]` or `[9, 12]`.
fn cited_numbers(text: &str) -> HashSet<u64> {
    let marks = text.split('[').skip(1).filter_map(|rest| Some(rest.split_once(']')?.0));
    marks.flat_map(|mark| mark.split(|c: char| !c.is_ascii_digit())).flat_map(str::parse).collect()
}
