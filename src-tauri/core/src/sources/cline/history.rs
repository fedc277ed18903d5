//! The messages that an agent sent to its model and got back. Task folders and session
//! folders store them in nearly the same shape.

use std::path::Path;

use serde_json::Value;

use crate::{
    hash::hash_of,
    model::{Identity, ModelUse, Problem, Request, Timestamp, Tokens, Usd},
    sources::{
        blocks::image_url,
        json::{self, Items, Members},
    },
    text::counted,
};

#[derive(Debug, Default)]
pub struct Entry {
    pub from_user: bool,
    pub timestamp: Option<Timestamp>,
    pub parts: Vec<Part>,
    /// The `<environment_details>` that the agent appended.
    pub environment: Option<String>,
    /// Stands in for earlier messages that were condensed or cut.
    pub is_summary: bool,
    /// A fork's copy of a message keeps its id and its time.
    pub identity: Option<Identity>,
    usage: Option<Request>,
    pub model: Option<ModelUse>,
    pub metadata: Value,
}

#[derive(Debug)]
pub enum Part {
    Text(String),
    Thinking(String),
    Image(String),
    File { path: String, content: String },
    Call { id: String, name: String, input: Value },
    Result { id: String, text: String, images: Vec<String>, failed: bool },
}

/// `key` names the array, where that is not the whole file.
pub fn read(file: &Path, key: Option<&str>, problems: &mut Vec<Problem>) -> Items<Entry> {
    let mut strangers = 0_u32;
    let entries = json::read_items(file, key, problems, |item| {
        // Roo's reasoning entries have no role.
        let is_known = item["role"].is_null()
            || matches!(item.text("role"), Some("user" | "assistant" | "system" | "tool"));
        strangers += u32::from(!is_known);
        Some(Entry::parse(item))
    });
    if strangers > 0 {
        let messages = counted(strangers, "message");
        problems
            .push(Problem::new(file, format!("Has {messages} with an unknown role, taken as the agent's.")));
    }
    entries
}

impl Entry {
    fn parse(mut value: Value) -> Self {
        let timestamp = value.time("ts");
        let mut entry = Self {
            from_user: value.text("role") == Some("user"),
            timestamp,
            is_summary: value["isSummary"] == true || value["isTruncationMarker"] == true,
            identity: value
                .text("id")
                .zip(timestamp)
                .map(|key| Identity { hash: hash_of(&key), is_marked_copy: false }),
            usage: usage(&value["metrics"]).map(|request| Request { id: value.string("id"), ..request }),
            model: model_use(&value["modelInfo"], timestamp),
            metadata: value.take_member("metadata"),
            ..Self::default()
        };
        let mut reasoning = value.take_string("reasoning_content");
        if value.text("type") == Some("reasoning") {
            reasoning += &thought(&mut value);
        }
        entry.parts.push(Part::Thinking(reasoning));
        match value.take_member("content") {
            Value::String(text) => entry.parts.push(Part::Text(text)),
            Value::Array(blocks) => entry.parts.extend(blocks.into_iter().filter_map(part)),
            _ => {}
        }
        if entry.from_user {
            entry.split_off_environment();
        }
        entry.parts.retain(
            |part| !matches!(part, Part::Text(text) | Part::Thinking(text) if text.trim().is_empty()),
        );
        entry
    }

    fn split_off_environment(&mut self) {
        for part in &mut self.parts {
            if let Part::Text(text) | Part::Result { text, .. } = part
                && text.trim_end().ends_with("</environment_details>")
                && let Some(start) = text.rfind("<environment_details>")
                && (start == 0 || text[..start].ends_with('\n'))
            {
                self.environment = Some(text.split_off(start));
            }
        }
    }

    pub fn request(&self) -> Option<Request> {
        let model = self.model.as_ref().map(|used| used.model.clone());
        Some(Request { identity: self.identity, at: self.timestamp, model, ..self.usage.clone()? })
    }

    pub fn has_image(&self) -> bool {
        self.parts.iter().any(|part| matches!(part, Part::Image(_)))
    }

    /// Its own text, without that of tool results.
    pub fn texts(&self) -> impl Iterator<Item = &str> {
        self.parts.iter().filter_map(|part| match part {
            Part::Text(text) => Some(text.as_str()),
            _ => None,
        })
    }
}

fn part(mut block: Value) -> Option<Part> {
    Some(match block.take_string("type").as_str() {
        "text" => Part::Text(block.take_string("text")),
        "thinking" | "reasoning" => Part::Thinking(thought(&mut block)),
        "image" => Part::Image(image_url(&block)?),
        "file" => Part::File { path: block.take_string("path"), content: block.take_string("content") },
        "tool_use" | "mcp_tool_use" => Part::Call {
            id: block.take_string("id"),
            name: block.take_string("name"),
            input: block.take_member("input"),
        },
        "tool_result" => result(block),
        _ => return None,
    })
}

fn thought(block: &mut Value) -> String {
    let summary: Vec<_> = block.list("summary").iter().filter_map(|item| item.text("text")).collect();
    block.text("thinking").or(block.text("text")).map_or_else(|| summary.join("\n\n"), String::from)
}

/// A result can be text, blocks, or `{query, result, success}` records, as JSON or inside a string.
fn result(mut block: Value) -> Part {
    let items = match block.take_member("content") {
        Value::Array(items) => items,
        Value::String(text) if text.starts_with(r#"{"query":"#) => {
            vec![json::inside(&text).unwrap_or(text.into())]
        }
        other => vec![other],
    };
    let (mut texts, mut images) = (Vec::new(), Vec::new());
    let mut failed = block["is_error"] == true;
    let several = items.len() > 1;
    for mut item in items {
        match item.text("type") {
            Some("text") => texts.push(item.take_string("text")),
            Some("image") => images.extend(image_url(&item)),
            _ if item["query"].is_string() => {
                failed |= item["success"] == false;
                texts.extend(item.text("query").filter(|_| several).map(|query| format!("> {query}")));
                texts.extend(["result", "error"].map(|key| json::readable(item.take_member(key))));
            }
            _ => texts.push(json::readable(item)),
        }
    }
    texts.retain(|text| !text.is_empty());
    Part::Result { id: block.take_string("tool_use_id"), text: texts.join("\n"), images, failed }
}

fn usage(metrics: &Value) -> Option<Request> {
    let task_tokens = &metrics["tokens"];
    let tokens = if task_tokens.is_object() {
        // A task folder logs cache reads and writes as one number.
        Tokens {
            input: task_tokens.tokens("prompt"),
            output: task_tokens.tokens("completion"),
            cache_read: task_tokens.tokens("cached"),
            cache_write: 0,
        }
    } else {
        Tokens {
            input: metrics.tokens("inputTokens"),
            output: metrics.tokens("outputTokens"),
            cache_read: metrics.tokens("cacheReadTokens"),
            cache_write: metrics.tokens("cacheWriteTokens"),
        }
        .with_cache_taken_out()
    };
    metrics.is_object().then(|| Request {
        tokens,
        cost: metrics.number("cost").map(Usd),
        ..Request::default()
    })
}

pub fn model_use(info: &Value, since: Option<Timestamp>) -> Option<ModelUse> {
    let first = |keys: &[&str]| keys.iter().find_map(|key| info.string(key));
    Some(ModelUse {
        model: first(&["modelId", "model_id", "id", "model"])?,
        provider: first(&["providerId", "model_provider_id", "provider"]),
        mode: info.string("mode"),
        since,
    })
}
