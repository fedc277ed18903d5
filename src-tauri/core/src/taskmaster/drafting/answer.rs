//! What comes back from a model: an answer, or why there is none.

use std::time::Duration;

use reqwest::{StatusCode, header::HeaderMap};
use serde_json::Value;

use crate::sources::json::{self, Members};

#[derive(Default)]
pub struct Answer {
    pub text: String,
    pub input_tokens: u64,
    pub output_tokens: u64,
    pub cost: Option<f64>,
    /// It ran into the limit on tokens.
    pub is_cut: bool,
}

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
    /// Whether asking for fewer tokens might help.
    pub fn is_about_size(&self) -> bool {
        let names_limit = ["max_tokens", "max_completion_tokens", "max_output_tokens"]
            .iter()
            .any(|name| self.message.contains(name));
        self.status == Some(413) || (self.status == Some(400) && names_limit)
    }

    /// A reply with HTTP 200 may still say that the model failed or refused, and have half an answer in it.
    pub fn within(reply: &Value) -> Option<Self> {
        let choice = &reply["choices"][0];
        if let Some(error) = [&reply["error"], &choice["error"]]
            .into_iter()
            .find(|it| it.is_object() || it.as_str().is_some_and(|text| !text.is_empty()))
        {
            let said = error.string("message").unwrap_or_else(|| json::readable(error.clone()));
            let status =
                error.number("code").filter(|code| (400.0..600.0).contains(code)).map(|code| code as u16);
            return Some(Self {
                message: format!("it reported an error: {said}"),
                status,
                retry_after: None,
            });
        }
        if reply.get("choices").is_some() && choice.is_null() {
            return Some("its reply holds no answer".to_owned().into());
        }
        let parts = reply.list("output").iter().flat_map(|item| item.list("content"));
        let refusal = parts.chain([&choice["message"]]).find_map(|part| part.text("refusal"));
        let refusal = refusal.or(reply["promptFeedback"].text("blockReason"));
        let filter = reply["incomplete_details"].text("reason").filter(|reason| !reason.starts_with("max_"));
        refusal.or(filter).map(|cause| format!("the model refused: {cause}").into())
    }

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
