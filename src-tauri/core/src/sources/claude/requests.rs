//! A reply's usage as requests, and what tells them and prompts again in a session that copied them.

use serde_json::Value;

use super::record::Record;
use crate::{hash::hash_of, model::*, sources::json::Members};

/// The session that a record came from.
pub fn maker(record: &Record) -> Option<String> {
    record
        .object("forkedFrom")
        .string("sessionId")
        .or_else(|| ["session_id", "sessionId"].into_iter().find_map(|key| record.string(key)))
}

/// A copy keeps its record's id and time. `lead_id` is the session that the transcript belongs to.
pub fn identity(record: &Record, lead_id: &str) -> Option<Identity> {
    let is_marked_copy = maker(record).is_some_and(|id| id != lead_id);
    // A vendor's id for a reply holds even in a copy whose records are new. A gateway may give every reply the same.
    let hash = match record.message.text("id").filter(|id| id.starts_with("msg_") && id.len() >= 20) {
        Some(id) => hash_of(&id),
        None => hash_of(&(record.text("uuid")?, record.text("timestamp"))),
    };
    Some(Identity { hash, is_marked_copy })
}

/// A reply's lines each give its usage so far, so the largest figure of each kind counts.
pub fn add_usage(request: &mut Request, usage: &Value) {
    let Request { tokens, cache_write_1h, .. } = request;
    for (known, figure) in [
        (&mut tokens.input, usage.tokens("input_tokens")),
        (&mut tokens.output, usage.tokens("output_tokens")),
        (&mut tokens.cache_read, usage.tokens("cache_read_input_tokens")),
        (&mut tokens.cache_write, usage.tokens("cache_creation_input_tokens")),
        (cache_write_1h, usage["cache_creation"].tokens("ephemeral_1h_input_tokens")),
    ] {
        *known = figure.max(*known);
    }
    let searches = usage["server_tool_use"].tokens("web_search_requests");
    request.web_searches = request.web_searches.max(searches.try_into().unwrap_or(u32::MAX));
    request.speed = usage.string("speed").or(request.speed.take());
}

/// An advisor is another model, which the reply's own model consulted. Its tokens are in no other figure.
pub fn advisors(reply: &Request, usage: &Value) -> Vec<Request> {
    let asked = usage.list("iterations").iter().filter(|step| step["type"] == "advisor_message");
    let request = |(number, step): (usize, &Value)| {
        let identity = reply.identity.map(|own| Identity { hash: hash_of(&(own.hash, number)), ..own });
        let (id, subtask_index, at) = (reply.id.clone(), reply.subtask_index, reply.at);
        let mut request =
            Request { id, identity, subtask_index, at, model: step.string("model"), ..Request::default() };
        add_usage(&mut request, step);
        request
    };
    asked.enumerate().map(request).collect()
}
