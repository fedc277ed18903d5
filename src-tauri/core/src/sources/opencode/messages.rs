//! Takes in one message, as far as it has been written.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{database::MessageRow, reader::Bookmark, tools};
use crate::{
    hash::hash_of,
    model::*,
    sources::{
        Prompt, Sink,
        blocks::{image_url, is_inline_image},
        json::{self, Members},
    },
};

/// What OpenCode 2 puts before a subagent's prompt.
const SUBAGENT_OPENING: &str = "You are a subagent spawned by another session.";

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Progress {
    pub is_whole: bool,
    /// How many of its parts have been taken.
    parts: usize,
}

pub struct Context<'a> {
    pub id: &'a str,
    pub at: Option<Timestamp>,
    pub is_v2: bool,
    /// The time of the next message, if there is one.
    pub next: Option<Option<Timestamp>>,
}

pub fn take(
    message: MessageRow,
    context: &Context,
    progress: &mut Progress,
    mark: &mut Bookmark,
    out: &mut Sink,
) {
    let MessageRow { kind, data, parts, .. } = message;
    let (text, is_subagent) =
        (|key| data.text(key).unwrap_or_default(), out.totals.about.parent_id.is_some());
    (out.at, progress.is_whole, mark.retries) = (context.at, true, 0);
    match kind.as_str() {
        "user" if context.is_v2 => {
            let typed =
                text("text").strip_prefix(SUBAGENT_OPENING).filter(|_| is_subagent).unwrap_or(text("text"));
            prompt(typed, data.list("files"), context, out);
        }
        "user" => progress.is_whole = take_user(&parts, context, mark, out),
        "assistant" => take_assistant(&data, parts, context, progress, mark, out),
        "idle" => match text("outcome") {
            "succeeded" => out.end_turn(Outcome::Completed, None),
            "failed" if out.outcome() != Some(Outcome::Failed) => out.fail_turn(error_text(&data["error"])),
            _ => out.end_turn(Outcome::Interrupted, None),
        },
        "shell" => out.take_context(
            "Your command",
            &format!("$ {}\n{}", text("command"), json::readable(data["output"].clone())),
        ),
        "compaction" if text("status") == "running" => progress.is_whole = context.next.is_some(),
        "compaction" => out.take_context("Summary", text("summary")),
        "synthetic" | "system" | "skill" => out.take_context("Added by the agent", text("text")),
        _ => {}
    }
}

fn prompt(text: &str, files: &[Value], context: &Context, out: &mut Sink) {
    let image = |file: &Value| {
        let inline =
            file.text("url").or(file.text("uri")).filter(|url| is_inline_image(url)).map(String::from);
        inline.or_else(|| {
            image_url(&serde_json::json!({ "data": file["data"], "mediaType": file.text("mime")? }))
        })
    };
    // After a crash the turn is still open, and the next prompt is no steer.
    let silence =
        context.at.zip(out.totals.updated_at).map_or(0, |(at, before)| at.millis() - before.millis());
    let is_steer = out.is_working() && silence < 5 * 60_000;
    let images = files.iter().filter_map(image).collect();
    out.take_prompt(Prompt { text: text.trim().into(), images, is_steer, mark: context.id.into() });
}

/// Returns whether it was whole. Its row is written before its parts.
fn take_user(parts: &[Value], context: &Context, mark: &mut Bookmark, out: &mut Sink) -> bool {
    let texts = |is_synthetic: bool| {
        let wanted = |part: &&Value| part["type"] == "text" && (part["synthetic"] == true) == is_synthetic;
        parts.iter().filter(wanted).filter_map(|part| part.text("text")).collect::<Vec<_>>().join("\n\n")
    };
    let is_image =
        |part: &Value| part["type"] == "file" && part.text("mime").is_some_and(|it| it.starts_with("image/"));
    let typed = texts(false);
    if typed.is_empty() && context.next.is_none() {
        return false;
    }
    mark.follows_synthetic = typed.is_empty() && !parts.iter().any(is_image);
    if !mark.follows_synthetic {
        prompt(&typed, parts, context, out);
    }
    out.take_context("Added by the agent", &texts(true));
    true
}

fn take_assistant(
    data: &Value,
    parts: Vec<Value>,
    context: &Context,
    progress: &mut Progress,
    mark: &mut Bookmark,
    out: &mut Sink,
) {
    let completed = data["time"].time("completed");
    progress.is_whole = completed.is_some() || !data["error"].is_null();
    // A reply begins with the start of a step, and the person's own command does not.
    let is_own_command = mark.follows_synthetic && parts.first().is_some_and(|part| part["type"] == "tool");
    if is_own_command || data["summary"] == true {
        return take_aside(data, &parts, context, progress.is_whole, out);
    }
    if progress.parts == 0 {
        out.wake();
    }
    let (has_calls, is_refused) =
        (parts.iter().any(|part| part["type"] == "tool"), parts.iter().any(tools::has_ended_turn));
    take_parts(&parts, context, progress, out);
    if !progress.is_whole {
        mark.retries = data["retry"].tokens("attempt").try_into().unwrap_or(u32::MAX);
        return;
    }
    out.at = completed.or(out.at);
    take_usage(data, &parts, context, out);
    // A prompt that was typed meanwhile keeps the turn going.
    let is_overtaken = !context.is_v2 && context.next.is_some_and(|next| next.is_some() && next < completed);
    let error = &data["error"];
    match data.text("finish") {
        _ if error["type"] == "aborted" || error["name"] == "MessageAbortedError" || is_refused => {
            out.end_turn(Outcome::Interrupted, None);
        }
        _ if !error.is_null() => out.fail_turn(error_text(error)),
        Some("stop" | "length" | "content-filter") if !has_calls && !is_overtaken => {
            out.end_turn(Outcome::Completed, None)
        }
        _ => out.end_reply(),
    }
}

/// A command that the person ran, or a summary that replaces the history.
fn take_aside(data: &Value, parts: &[Value], context: &Context, is_whole: bool, out: &mut Sink) {
    if !is_whole {
        return out.wake();
    }
    for part in parts {
        match (part.text("type"), &part["state"]) {
            (Some("text"), _) => out.take_context("Summary", part.text("text").unwrap_or_default()),
            (Some("tool"), state) => {
                let (command, output) = (state["input"].text("command"), state.text("output"));
                out.take_context(
                    "Your command",
                    &format!("$ {}\n{}", command.unwrap_or_default(), output.unwrap_or_default()),
                );
            }
            _ => {}
        }
    }
    take_usage(data, parts, context, out);
    out.rest();
}

/// Calls come before their results, so that it makes no difference whether they were seen while they ran.
fn take_parts(parts: &[Value], context: &Context, progress: &mut Progress, out: &mut Sink) {
    for (place, part) in parts.iter().enumerate().skip(progress.parts) {
        let (time, text) = (&part["time"], part.text("text").unwrap_or_default());
        let has_ended = progress.is_whole
            || place + 1 < parts.len()
            || time.time("end").or(time.time("completed")).is_some();
        out.at = time.time("start").or(time.time("created")).or(out.at);
        match part.text("type") {
            Some("text" | "reasoning") if !has_ended => break,
            Some("text") if part["synthetic"] != true && part["ignored"] != true => drop(out.take_text(text)),
            Some("reasoning") => out.take_thinking(text),
            Some("tool") if !progress.is_whole && tools::is_being_written(part) => break,
            Some("tool") => tools::take_call(part, &tools::id(part, context.id, place), out),
            _ => {}
        }
        progress.parts = place + 1;
    }
    let mut calls: Vec<_> =
        parts.iter().enumerate().take(progress.parts).filter(|(_, part)| part["type"] == "tool").collect();
    calls.sort_by_key(|(_, part)| tools::ended_at(part));
    for (place, part) in calls {
        tools::take_state(part, &tools::id(part, context.id, place), context.is_v2, out);
    }
}

/// Kilo adds a subagent's cost to the message that called it, and not to that message's steps.
fn take_usage(data: &Value, parts: &[Value], context: &Context, out: &mut Sink) {
    let steps: Vec<_> =
        parts.iter().filter(|part| part["type"] == "step-finish" && part["tokens"].is_object()).collect();
    let model = data.string("modelID").or(data["model"].string("id"));
    let provider = data.string("providerID").or(data["model"].string("providerID"));
    for (number, step) in if steps.is_empty() { vec![data] } else { steps }.into_iter().enumerate() {
        let counts = &step["tokens"];
        let (cache_read, cache_write) = (counts["cache"].tokens("read"), counts["cache"].tokens("write"));
        let mut tokens = Tokens {
            input: counts.tokens("input"),
            output: counts.tokens("output"),
            cache_read,
            cache_write,
        };
        // Older versions count the reasoning in the output, which their total shows.
        let sum =
            [tokens.input, tokens.output, cache_read, cache_write].into_iter().fold(0, u64::saturating_add);
        if counts.tokens("total") != sum {
            tokens.output = tokens.output.saturating_add(counts.tokens("reasoning"));
        }
        // The cost is 0 where the program knows no price.
        let cost = step.number("cost").filter(|cost| *cost > 0.0).map(Usd);
        if tokens != Tokens::default() || cost.is_some() {
            let identity =
                Some(Identity { hash: hash_of(&(context.id, context.at, number)), is_marked_copy: false });
            let request = Request { identity, model: model.clone(), tokens, cost, ..Request::default() };
            out.take_usage(None, request, provider.clone());
        }
    }
}

fn error_text(error: &Value) -> &str {
    error.text("message").or(error["data"].text("message")).or(error.text("name")).unwrap_or_default()
}
