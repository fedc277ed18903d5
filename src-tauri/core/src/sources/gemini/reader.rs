//! Takes in one line after another.
//!
//! The file logs edits to the model's history, and not what happened. A message is written again as it grows,
//! and is struck out after a refusal, an error or a compression. Only a rewind that the person asked for is obeyed.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{prompts, tools};
use crate::{
    hash::hash_of,
    model::*,
    sources::{
        BlockKey, Location, Prompt, Sink,
        blocks::text_of,
        json::{Lazy, Members},
    },
};

/// How many of the latest replies may yet be written again.
const RECENT_REPLIES: usize = 8;
/// All that a compression writes has one time, to within this.
const BURST_MILLIS: i64 = 100;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Reader {
    replies: VecDeque<Reply>,
    restart: Restart,
    /// The message that followed a restart, until the next line shows whether it is a prompt.
    held: Option<Value>,
    /// A summary was taken for a prompt, since the file ended there. The session must be read again.
    #[serde(skip)]
    pub was_misled: bool,
}

/// A resume and a compression both begin by writing the session's id again.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
enum Restart {
    #[default]
    None,
    Begun,
    /// The first message after it had this time.
    Followed(Option<Timestamp>),
    /// It is a compression, which writes the latest turns again under new ids.
    Copying(Option<Timestamp>),
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
struct Reply {
    id: String,
    thought_count: usize,
    /// Its prose, and the hash of that.
    text: Option<(BlockKey, u64)>,
    request: Option<u32>,
}

impl Reader {
    pub fn take_line(&mut self, out: &mut Sink, line: &Lazy, location: &Location) {
        let set = line.object("$set");
        if line.text("id").is_some() {
            return self.take_message(out, line.to_value(), location);
        }
        if set.text("sessionId").is_some() {
            self.flush(out);
            self.restart = Restart::Begun;
        }
        if matches!(self.restart, Restart::Copying(_)) && line.value("$patch").is_object() {
            self.restart = Restart::None;
        }
        let about = &mut out.totals.about;
        // A subagent's summary is its result.
        let summary = set.string("summary").or(line.string("summary")).filter(|_| about.parent_id.is_none());
        about.title = summary.or(about.title.take());
        let context = || prompts::folder(&text_of(&set.objects("messages").first()?.value("content")));
        about.project = about
            .project
            .take()
            .or_else(|| line.value("directories")[0].as_str().map(String::from))
            .or_else(context);
        if let Some(id) = line.text("$rewindTo") {
            self.flush(out);
            rewind(out, &id);
        }
    }

    pub fn take_message(&mut self, out: &mut Sink, message: Value, location: &Location) {
        let (kind, text) = (message.text("type").unwrap_or_default(), text_of(&message["content"]));
        if kind == "user" && text.starts_with("<session_context>") {
            let project = &mut out.totals.about.project;
            return *project = project.take().or_else(|| prompts::folder(&text));
        }
        let is_made_up = kind == "gemini" && message["model"].is_null() && message["tokens"].is_null();
        let is_with = |time: Option<Timestamp>| {
            out.at.zip(time).is_some_and(|(at, time)| (at.millis() - time.millis()).abs() < BURST_MILLIS)
        };
        match self.restart {
            Restart::Begun if kind == "user" => {
                return (self.restart, self.held) = (Restart::Followed(out.at), Some(message));
            }
            Restart::Followed(time) if is_made_up && is_with(time) => {
                match self.held.take() {
                    Some(summary) => out.take_context("Summary", &text_of(&summary["content"])),
                    None => self.was_misled = true,
                }
                return self.restart = Restart::Copying(time);
            }
            Restart::Copying(time) if is_with(time) && (kind == "user" || is_made_up) => return,
            _ => {
                self.flush(out);
                self.restart = Restart::None;
            }
        }
        let id = message.text("id").unwrap_or_default();
        match kind {
            "user" => take_input(out, &message),
            "gemini" if is_made_up && message["content"].is_array() => {}
            "gemini" => self.take_reply(out, &message, &text, location),
            "info" if text.starts_with("Request cancelled") && out.is_new(id) => {
                out.end_turn(Outcome::Interrupted, None)
            }
            "error" if text.starts_with("[API Error") && out.is_new(id) => {
                let error = text.trim_start_matches("[API Error:").trim();
                out.fail_turn(error.strip_suffix(']').unwrap_or(error));
            }
            "info" | "warning" | "error" if out.is_new(id) => out.take_context("Notice", &text),
            _ => {}
        }
    }

    /// Takes the message that was held for a prompt.
    pub fn flush(&mut self, out: &mut Sink) {
        if let Some(message) = self.held.take() {
            let at = std::mem::replace(&mut out.at, message.time("timestamp"));
            take_input(out, &message);
            out.at = at;
        }
    }

    fn take_reply(&mut self, out: &mut Sink, message: &Value, text: &str, location: &Location) {
        let id = message.string("id").unwrap_or_default();
        let known = self
            .replies
            .iter()
            .position(|reply| reply.id == id && !id.is_empty())
            .and_then(|at| self.replies.remove(at));
        let is_first = known.is_none();
        let mut reply = match known {
            Some(reply) => reply,
            None if !id.is_empty() && out.recall(&id).is_some() => return,
            // A reply with no model is one that the program made up.
            None if message["model"].is_null()
                && message["tokens"].is_null()
                && message["toolCalls"].is_null()
                && !out.is_working() =>
            {
                return out.take_context("Notice", text);
            }
            None => {
                out.end_reply();
                out.remember(&id, out.totals.subtask_count.to_string());
                Reply { id, ..Reply::default() }
            }
        };
        for thought in message.list("thoughts").iter().skip(reply.thought_count) {
            let subject =
                thought.text("subject").map(|subject| format!("**{subject}**\n\n")).unwrap_or_default();
            out.take_thinking(&(subject + thought.text("description").unwrap_or_default()));
            reply.thought_count += 1;
        }
        let had_text = reply.text.is_some();
        match reply.text {
            Some((key, hash)) if hash != hash_of(&text) && !text.trim().is_empty() => {
                out.rewrite_text(key, text)
            }
            Some(_) => {}
            None => reply.text = out.take_text(text).map(|key| (key, 0)),
        }
        reply.text.iter_mut().for_each(|(_, hash)| *hash = hash_of(&text));
        if message["tokens"].is_object() {
            let request = Request {
                model: message.string("model"),
                tokens: tokens(&message["tokens"]),
                ..Request::default()
            };
            reply.request = Some(out.take_usage(reply.request, request, None));
        }
        let calls = message.list("toolCalls");
        tools::take_calls(out, calls, &reply.id, location);
        if calls.is_empty() && reply.text.is_some() && (is_first || !had_text) {
            out.end_turn(Outcome::Completed, None);
        }
        self.replies.push_back(reply);
        self.replies.drain(..self.replies.len().saturating_sub(RECENT_REPLIES));
    }
}

/// Each message is remembered with the first subtask that a rewind to it takes back.
fn take_input(out: &mut Sink, message: &Value) {
    let id = message.text("id").unwrap_or_default();
    if !id.is_empty() && out.recall(id).is_some() {
        return;
    }
    let index = out.totals.subtask_count.to_string();
    out.remember(id, index.clone());
    match prompts::classify(message) {
        prompts::Input::Typed(text, images) => {
            out.take_prompt(Prompt { text, images, is_steer: false, mark: index })
        }
        prompts::Input::Added(label, text) => out.take_context(label, &text),
        prompts::Input::Result => {}
    }
}

/// The program rewinds by itself when a turn is cancelled or fails, and then never past that turn's prompt.
fn rewind(out: &mut Sink, id: &str) {
    let Some(first) = out.recall(id).and_then(|index| index.parse::<u32>().ok()) else { return };
    if first < out.subtask_index() || out.outcome() == Some(Outcome::Completed) {
        out.undo_while(|index| index.parse().is_ok_and(|index: u32| index >= first));
    }
}

/// The input includes what came from the cache, and the output leaves out the thoughts.
fn tokens(counts: &Value) -> Tokens {
    let (input, output) =
        (counts.tokens("input").saturating_add(counts.tokens("tool")), counts.tokens("output"));
    let output = output.saturating_add(counts.tokens("thoughts"));
    Tokens { input, output, cache_read: counts.tokens("cached"), cache_write: 0 }.with_cache_taken_out()
}
