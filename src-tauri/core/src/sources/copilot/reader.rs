//! Takes in one event after another. A subagent's are in its parent's log, and are shown among them.

use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{
    paths::{COPILOT, TODOS, WORKSPACE},
    todos, tools,
    usage::Usage,
};
use crate::{
    model::*,
    sources::{
        Location, Prompt, Sink,
        blocks::image_url,
        event_log::{Continuity, EventLog},
        json::{self, Lazy, Members},
    },
};

/// Dialogs are shown one at a time, so more are never needed.
const MAX_REQUESTS: usize = 16;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Bookmark {
    log: EventLog,
    reader: Reader,
    todos: todos::Seen,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
struct Reader {
    /// Events from before this were copied by a fork.
    started_at: Option<Timestamp>,
    /// The last reply called no tool, so the end of its request is the end of the turn.
    has_answered: bool,
    /// Those for permission that are open, each with its id.
    requests: Vec<(String, PendingCall)>,
    /// While a file that replaced the log is read, the latest of the stored prompts that it still has.
    kept_until: Option<i64>,
    has_rewound: bool,
    usage: Usage,
}

pub fn read(location: &Location, bookmark: Option<Bookmark>, out: &mut Sink) -> Bookmark {
    let (path, mut mark) = (
        &location.place,
        bookmark.unwrap_or_else(|| Bookmark { log: EventLog::of_stored(out), ..Bookmark::default() }),
    );
    if let Some((lines, standing)) = mark.log.open(path, out) {
        match standing {
            Continuity::Rewritten if out.has_undone_subtask() => mark.log.step_over_what_is_stored(),
            Continuity::Rewritten => {
                out.restart();
                mark = Bookmark::default();
            }
            Continuity::Replaced => mark.reader.kept_until = Some(0),
            Continuity::Continued => {}
        }
        let reader = &mut mark.reader;
        mark.log.read(path, lines, out, |out, event, is_known| reader.take(out, event, is_known));
    }
    if std::mem::take(&mut mark.reader.has_rewound) {
        mark.log.accept_loss(out);
    }
    (out.totals.about.agent, out.totals.about.path) = (COPILOT, path.display().to_string());
    if location.files.len() > 1 && !out.rows.is_unfinished {
        take_workspace(&path.with_file_name(WORKSPACE), out);
        mark.todos.take(&path.with_file_name(TODOS), out);
    }
    out.activity = mark.reader.activity(out);
    mark
}

/// The title is only here.
fn take_workspace(file: &Path, out: &mut Sink) {
    let Some(text) = json::read_text(file, &mut out.problems) else { return };
    // Aliases could make a small file huge, and Copilot writes none.
    let is_plain =
        text.len() < 1 << 20 && !text.lines().any(|line| line.contains(": &") || line.starts_with("- &"));
    let Some(workspace) = is_plain.then(|| yaml_rust2::YamlLoader::load_from_str(&text).ok()).flatten()
    else {
        return out
            .problems
            .push(Problem::new(file, "Is not valid YAML, so the session's title is left out."));
    };
    let text = |key: &str| Some(workspace.first()?[key].as_str()?.to_owned()).filter(|text| !text.is_empty());
    let about = &mut out.totals.about;
    about.title = text("name").or(text("summary")).or(about.title.take());
    (about.project, about.branch) =
        (about.project.take().or(text("cwd")), about.branch.take().or(text("branch")));
}

impl Reader {
    fn take(&mut self, out: &mut Sink, event: &Lazy, is_known: bool) {
        let (kind, data) = (event.text("type").unwrap_or_default(), event.object("data"));
        let (is_own, text) = (event.text("agentId").is_none(), |key| data.text(key).unwrap_or_default());
        if is_known {
            let at = out.at.map(Timestamp::millis).filter(|_| kind == "user.message");
            self.kept_until = self.kept_until.map(|until| until.max(at.unwrap_or(0)));
            return;
        }
        if kind != "session.start" && out.at.is_some() && out.at < self.started_at {
            return self.usage.take_copy(&kind, &data);
        }
        match kind.as_ref() {
            "session.start" => {
                self.started_at = self.started_at.or(data.time("startTime"));
                out.totals.about.note("Agent version", data.string("copilotVersion"));
                take_surroundings(out, &data.object("context"));
            }
            "session.resume" | "session.shutdown" | "abort" if is_own => {
                self.usage.take_boundary(out, &kind, &data);
                self.end_turn(out, Outcome::Interrupted);
                take_surroundings(out, &data.object("context"));
            }
            "session.context_changed" => take_surroundings(out, &data),
            "session.info" if data.is("infoType", "rewind") => {
                if let Some(until) = self.kept_until.take() {
                    out.undo_while(|millis| millis.parse().unwrap_or(0) > until);
                    self.has_rewound = true;
                }
            }
            "user.message" => self.take_input(out, &data, is_own),
            "assistant.turn_start" if is_own => {
                self.has_answered = false;
                out.wake();
            }
            "assistant.message" => self.take_reply(out, &data, is_own),
            "assistant.reasoning" if is_own => out.take_thinking(&text("content")),
            "assistant.turn_end" if is_own && self.has_answered => self.end_turn(out, Outcome::Completed),
            "session.task_complete" if is_own => {
                out.take_text(&text("summary"));
                self.has_answered = true;
                self.end_turn(out, Outcome::Completed);
            }
            "session.error" if is_own => {
                out.fail_turn(&text("message"));
                self.requests.clear();
            }
            "tool.execution_start" if !out.is_open_call(&text("toolCallId")) && out.is_working() => {
                out.take_call(&text("toolCallId"), tools::call(&text("toolName"), data.value("arguments")));
            }
            "tool.execution_complete" if data.is_true("isUserRequested") => {
                out.take_context(
                    "Output of your command",
                    data.value("result").text("content").unwrap_or_default(),
                );
            }
            "tool.execution_complete" => out.take_result(&text("toolCallId"), tools::end(&data)),
            "tool.user_requested" => {
                out.take_context("Your command", data.value("arguments").text("command").unwrap_or_default());
            }
            "permission.requested"
                if !data.is_true("resolvedByHook") && self.requests.len() < MAX_REQUESTS =>
            {
                let (request, folder) =
                    (data.value("permissionRequest"), out.totals.about.project.as_deref());
                let call = out.at.map(|at| tools::asked(&request, folder, at));
                self.requests.extend(call.map(|call| (text("requestId").into(), call)));
            }
            "permission.completed" => {
                self.requests.retain(|(id, _)| *id != text("requestId"));
                out.note_pause();
            }
            "system.notification" => out.take_context("Background job", &text("content")),
            "subagent.started" => out.take_context("Subagent started", &text("agentDisplayName")),
            "session.compaction_complete" => out.take_context("Summary", &text("summaryContent")),
            "session.usage_record" => self.usage.take_record(out, &data.value("usage")),
            _ => {}
        }
    }

    /// A subagent in the background may still wait after its parent's answer.
    fn end_turn(&mut self, out: &mut Sink, outcome: Outcome) {
        self.requests.retain(|_| outcome == Outcome::Completed);
        out.end_turn(outcome, None);
    }

    fn take_input(&mut self, out: &mut Sink, data: &Lazy, is_own: bool) {
        let text = data.string("content").unwrap_or_default();
        let is_typed = data.text("source").is_none_or(|source| source == "user")
            && !data.is_true("isAutopilotContinuation");
        if !is_own || !is_typed {
            return out.take_context(if is_own { "Added by the agent" } else { "To a subagent" }, &text);
        }
        let image = |it: &Value| {
            image_url(&serde_json::json!({ "data": it["data"], "mediaType": it.text("mimeType")? }))
        };
        let images = data.value("attachments").as_array().into_iter().flatten().filter_map(image).collect();
        let (is_steer, mark) =
            (data.is("delivery", "steering"), out.at.map_or(0, Timestamp::millis).to_string());
        self.has_answered = false;
        out.take_prompt(Prompt { text: text.trim().into(), images, is_steer, mark });
    }

    fn take_reply(&mut self, out: &mut Sink, data: &Lazy, is_own: bool) {
        let (calls, text) = (data.objects("toolRequests"), |key| data.text(key).unwrap_or_default());
        out.end_reply();
        if is_own {
            out.take_thinking(&text("reasoningText"));
            out.take_text(&text("content"));
            self.has_answered = calls.is_empty();
        } else {
            out.take_context("From a subagent", &text("content"));
        }
        for request in &calls {
            let (id, name) =
                (request.text("toolCallId").unwrap_or_default(), request.text("name").unwrap_or_default());
            let call = tools::call(&name, request.value("arguments"));
            if is_own || out.is_working() { out.take_call(&id, call) } else { out.take_late_call(&id, call) }
        }
        self.usage.take_reply(out, data);
    }

    fn activity(&self, out: &mut Sink) -> Option<Activity> {
        let activity = out.dialogue_activity()?;
        let Some((_, asked)) = self.requests.first() else { return Some(activity) };
        let call =
            out.pending_call(&asked.id).map_or(asked.clone(), |whole| PendingCall { at: asked.at, ..whole });
        Some(Activity { sign: Sign::Asks(call.reason.clone()), at: call.at, pending: vec![call], ..activity })
    }
}

fn take_surroundings(out: &mut Sink, context: &Lazy) {
    let about = &mut out.totals.about;
    about.project = about.project.take().or(context.string("cwd"));
    about.branch = context.string("branch").or(about.branch.take());
}
