//! Takes in one record after another, of any of the three ages of file.
//!
//! The oldest has no envelope, times or events. The later two log what is said twice: as an event, and as an item for the model.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{calls, copies::Copies, prompts};
use crate::{
    model::*,
    sources::{
        Prompt, Sink,
        blocks::{questions, text_of},
        json::{Lazy, Members},
    },
};

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Reader {
    /// `None` until the first line of the file has been read.
    copies: Option<Copies>,
    model: Option<String>,
    speed: Option<String>,
    /// It logs where its turns start and end.
    has_turn_marks: bool,
    has_prompt_in_turn: bool,
    /// The turn has put a plan to the person.
    has_plan: bool,
    /// One that does not stop the turn.
    question: Option<(String, Timestamp)>,
    /// An event has told what the model said, or thought, and the item for the model will repeat it.
    is_told: [bool; 2],
    never_asks: bool,
    has_usage_records: bool,
    /// The running total, as it was last logged.
    total: Option<Tokens>,
    /// The file goes on from another's running total, and has had no reply of its own yet.
    has_inherited_total: bool,
    /// Codex uses this thread for its own ends, and no other thread claims it.
    is_internal: bool,
}

impl Reader {
    pub fn for_next_file(self) -> Self {
        Self { copies: None, ..self }
    }

    pub fn take(&mut self, out: &mut Sink, record: &Lazy, thread_id: &str) {
        let (kind, payload) = (record.text("type").unwrap_or_default(), record.object("payload"));
        let ordinal = record.number("ordinal").map(|ordinal| ordinal as u64);
        match kind.as_ref() {
            "session_meta" if self.copies.is_none() => return self.take_header(out, &payload),
            "" if self.copies.is_none() && record.text("id").is_some() => {
                return self.take_header(out, record);
            }
            _ => {}
        }
        let is_copy =
            self.copies.as_mut().is_some_and(|copies| copies.is_copy(record, &payload, thread_id, out.at));
        if is_copy || self.is_internal {
            self.total = total_of(&payload).or(self.total);
            return;
        }
        match kind.as_ref() {
            "turn_context" => {
                self.model = payload.string("model").or(self.model.take());
                let about = &mut out.totals.about;
                about.project = about.project.take().or(payload.string("cwd"));
                about.note("Approval policy", payload.string("approval_policy"));
                self.never_asks =
                    payload.text("approvals_reviewer").is_some_and(|reviewer| reviewer != "user");
            }
            "event_msg" => self.take_event(out, &payload, ordinal),
            "response_item" => self.take_item(out, &payload),
            "token_usage_record" => {
                self.has_usage_records = true;
                self.take_usage(
                    out,
                    &payload.value("usage"),
                    payload.string("model"),
                    payload.string("response_id"),
                );
            }
            "compacted" => out.take_context("Summary", &payload.text("message").unwrap_or_default()),
            "message" if record.is("role", "user") => self.take_bare_input(out, record),
            _ => self.take_item(out, record),
        }
    }

    fn take_header(&mut self, out: &mut Sink, header: &Lazy) {
        let (source, base, about) =
            (header.value("source"), header.value("history_base"), &mut out.totals.about);
        let spawn = &source["subagent"]["thread_spawn"];
        let parent_id = header.string("parent_thread_id").or(spawn.string("parent_thread_id"));
        self.is_internal = !source["subagent"].is_null() && parent_id.is_none();
        self.copies = Some(Copies::new(header, parent_id.is_some(), out.at));
        self.has_inherited_total = base.is_object();
        about.project = about.project.take().or(header.string("cwd"));
        about.branch = header.object("git").string("branch").or(about.branch.take());
        let path = header.string("agent_path").or(spawn.string("agent_path")).filter(|_| parent_id.is_some());
        about.title = path.map(|path| crate::text::last_segment(&path).into());
        about.note("Agent version", header.string("cli_version"));
        about.note("Started from", header.string("originator"));
        about.note("Forked from", header.string("forked_from_id").filter(|_| parent_id.is_none()));
        about.parent_id = parent_id;
        // In a later file of the thread, this is a rewind. With no base, it took back everything.
        let end = base.tokens("end_ordinal_exclusive");
        out.undo_while(|ordinal| ordinal.parse().unwrap_or(u64::MAX) >= end);
    }

    fn take_event(&mut self, out: &mut Sink, event: &Lazy, ordinal: Option<u64>) {
        let text = |key| event.text(key).unwrap_or_default();
        match text("type").as_ref() {
            "task_started" => {
                // A crash leaves the turn before it open.
                if out.is_working() && self.has_turn_marks {
                    self.end_turn(out, Outcome::Interrupted);
                }
                (self.has_turn_marks, self.has_prompt_in_turn) = (true, false);
                out.wake();
            }
            "task_complete" if event.value("error").is_object() => {
                out.fail_turn(event.value("error").text("message").unwrap_or_default());
                self.end_turn(out, Outcome::Failed);
            }
            "task_complete" => {
                self.end_turn(out, if self.has_plan { Outcome::Planned } else { Outcome::Completed })
            }
            "turn_aborted" => self.end_turn(out, Outcome::Interrupted),
            "user_message" => self.take_input(out, &text("message"), &event.value("images"), ordinal),
            "agent_message" => self.say(out, &text("message"), true),
            "agent_reasoning" => self.think(out, &text("text"), true),
            "item_completed" => self.take_completed(out, event.value("item"), ordinal),
            "patch_apply_end" => calls::take_change(out, &text("call_id"), event.to_value(), false),
            "exec_command_end" => calls::take_command(out, &text("call_id"), event.to_value(), false),
            "token_count" => self.take_count(out, event),
            "thread_settings_applied" => {
                self.speed =
                    event.object("thread_settings").string("service_tier").filter(|tier| tier != "default");
            }
            "thread_rolled_back" => {
                let mut turns = 0..event.number("num_turns").unwrap_or(0.0) as u32;
                out.undo_while(|_| turns.next().is_some());
            }
            _ => {}
        }
    }

    fn end_turn(&mut self, out: &mut Sink, outcome: Outcome) {
        (self.has_plan, self.question, self.has_prompt_in_turn) = (false, None, false);
        out.end_turn(outcome, None);
    }

    fn take_completed(&mut self, out: &mut Sink, item: Value, ordinal: Option<u64>) {
        let id = item.string("id").unwrap_or_default();
        // What a script does has an id of this kind, which matches no call's.
        let is_scripted = id.starts_with("exec-");
        match item.text("type").unwrap_or_default() {
            "UserMessage" => self.take_input(out, &text_of(&item["content"]), &item["content"], ordinal),
            "AgentMessage" if !item.list("questions").is_empty() => {
                out.take_text(&text_of(&item["content"]));
                self.question = out.at.map(|at| (questions(&item["questions"]), at));
            }
            "AgentMessage" => self.say(out, &text_of(&item["content"]), true),
            "Reasoning" => self.think(out, &text_of(&item["summary_text"]), true),
            "Plan" => {
                self.has_plan = true;
                self.say(out, item.text("text").unwrap_or_default(), true);
            }
            "CommandExecution" => calls::take_command(out, &id, item, is_scripted),
            "FileChange" => calls::take_change(out, &id, item, is_scripted),
            _ => {}
        }
    }

    fn take_item(&mut self, out: &mut Sink, item: &Lazy) {
        match item.text("type").unwrap_or_default().as_ref() {
            "message" if item.is("role", "assistant") => {
                self.say(out, &text_of(&item.value("content")), false)
            }
            "reasoning" => self.think(out, &text_of(&item.value("summary")), false),
            "agent_message" => {
                if out.totals.subtask_count == 0 {
                    out.begin_unprompted(out.at, None);
                }
                out.take_context("From another agent", &text_of(&item.value("content")));
            }
            "function_call" | "custom_tool_call" | "local_shell_call" | "web_search_call" => {
                self.has_inherited_total = false;
                calls::take_call(out, item);
            }
            "function_call_output" | "custom_tool_call_output" => calls::take_output(out, item),
            _ => {}
        }
    }

    fn say(&mut self, out: &mut Sink, text: &str, is_event: bool) {
        self.has_inherited_total = false;
        let is_repeat = std::mem::replace(&mut self.is_told[0], is_event) && !is_event;
        let is_last_word = out.subtask().is_some_and(|it| it.result.as_deref() == Some(text.trim()));
        if !is_repeat && !is_last_word && out.take_text(text).is_some() && !self.has_turn_marks {
            out.end_turn(Outcome::Completed, None);
        }
    }

    fn think(&mut self, out: &mut Sink, text: &str, is_event: bool) {
        self.has_inherited_total = false;
        if !std::mem::replace(&mut self.is_told[1], is_event) || is_event {
            out.take_thinking(text);
        }
    }

    fn take_input(&mut self, out: &mut Sink, text: &str, attached: &Value, ordinal: Option<u64>) {
        if let Some(answer) = prompts::answer(text) {
            self.question = None;
            out.take_context("Your answer", &answer);
            out.note_answer(answer);
            return out.wake();
        }
        let is_steer = self.has_prompt_in_turn && out.is_working();
        (self.has_prompt_in_turn, self.has_plan, self.is_told) = (true, false, [false; 2]);
        let mark = ordinal.map(|ordinal| ordinal.to_string()).unwrap_or_default();
        out.take_prompt(Prompt {
            text: prompts::typed(text).into(),
            images: prompts::images(attached),
            is_steer,
            mark,
        });
    }

    /// The oldest files have no events, so a prompt is whatever was not injected.
    fn take_bare_input(&mut self, out: &mut Sink, message: &Lazy) {
        let content = message.value("content");
        let text = text_of(&content);
        if prompts::is_injected(&text) {
            let project = &mut out.totals.about.project;
            *project = project.take().or_else(|| prompts::folder(&text));
        } else {
            out.at = self.copies.as_ref().and_then(|it| it.begun).filter(|_| out.totals.subtask_count == 0);
            self.has_prompt_in_turn = false;
            self.take_input(out, &text, &content, None);
        }
    }

    /// It is repeated with the same figures, so only one whose running total has moved is a request.
    fn take_count(&mut self, out: &mut Sink, event: &Lazy) {
        super::allowance::take(out, event);
        let Some(total) = total_of(event) else { return };
        let has_moved = self.total.replace(total) != Some(total);
        if has_moved && !self.has_usage_records && !self.has_inherited_total {
            self.take_usage(out, &event.object("info").value("last_token_usage"), None, None);
        }
    }

    fn take_usage(&mut self, out: &mut Sink, usage: &Value, model: Option<String>, id: Option<String>) {
        let (tokens, model, speed) = (tokens(usage), model.or(self.model.clone()), self.speed.clone());
        if tokens != Tokens::default() {
            out.take_usage(None, Request { id, model, speed, tokens, ..Request::default() }, None);
        }
        out.end_reply();
    }

    pub fn activity(&self, out: &mut Sink) -> Option<Activity> {
        let mut activity = Activity { never_asks: self.never_asks, ..out.dialogue_activity()? };
        if let Some((question, at)) = &self.question {
            let request = OpenRequest {
                tool: "request_user_input".into(),
                speech: Some(question.clone()),
                ..OpenRequest::default()
            };
            let (reason, at) = (Reason::question(question), *at);
            (activity.sign, activity.at) = (Sign::Asks(reason.clone()), at);
            activity.pending.insert(
                0,
                PendingCall { id: String::new(), verb: Verb::Ask, reason, request, at, is_harmless: false },
            );
        } else if let Sign::Done(words) = &activity.sign
            && !self.has_turn_marks
        {
            activity.sign = Sign::MayBeDone(words.clone());
        }
        Some(activity)
    }
}

/// The input includes what came from the cache, and the output includes the reasoning.
fn tokens(usage: &Value) -> Tokens {
    let tokens = Tokens {
        input: usage.tokens("input_tokens"),
        output: usage.tokens("output_tokens"),
        cache_read: usage.tokens("cached_input_tokens"),
        cache_write: usage.tokens("cache_write_input_tokens"),
    };
    tokens.with_cache_taken_out()
}

fn total_of(event: &Lazy) -> Option<Tokens> {
    Some(event.object("info").value("total_token_usage")).filter(Value::is_object).as_ref().map(tokens)
}
