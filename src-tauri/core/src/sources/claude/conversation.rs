//! Follows a transcript record by record, into subtasks, messages and requests.

use std::{borrow::Cow, collections::VecDeque, path::Path};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{
    calls::{self, TASK_TOOLS},
    jobs::{JOB_TOOLS, Jobs},
    open_calls::{OpenCall, OpenCalls},
    outputs::Outputs,
    prompts::{self, FROM_AGENT, FROM_JOB, Input},
    record::Record,
    replies::{Reply, block, note_ending},
    retries::Retries,
    tools,
};
use crate::{
    model::*,
    sources::{
        Sink, Touches,
        blocks::image_url,
        json::{Lazy, Members},
    },
};

/// How many of the latest replies are remembered.
const RECENT_REPLIES: usize = 16;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Conversation {
    pub has_prompt: bool,
    /// A slash command that the model has not answered.
    command: Option<(String, Moment)>,
    replies: VecDeque<Reply>,
    pub open_calls: OpenCalls,
    pub jobs: Jobs,
    pub outputs: Outputs,
    /// Whether the latest API message holds tool results, which further results then join.
    in_results: bool,
    /// Whether the model is known to have no more to say.
    pub turn_is_over: bool,
    /// When a job or another agent woke it, unless it has replied since.
    woken_at: Option<Timestamp>,
    pub retries: Retries,
    /// Its records name the ones that they follow.
    pub has_chain: bool,
}

/// When a record was written, and by what it is known in other sessions.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Moment {
    pub at: Option<Timestamp>,
    pub identity: Option<Identity>,
}

/// A tool's result, with what its record has beside it.
pub struct CallResult<'a> {
    pub block: &'a Lazy<'a>,
    /// `None` if it has several results, so that what it says beside them cannot be told apart.
    pub record: Option<&'a Record<'a>>,
    /// What the person typed with it.
    pub remark: String,
    pub moment: Moment,
    /// The folder with the outputs that were too large for the transcript.
    pub outputs: Option<&'a Path>,
}

impl Conversation {
    /// Takes in something sent to the model. `record` is a user record or a queued prompt.
    pub fn take_input(
        &mut self,
        out: &mut Sink,
        record: &Value,
        content: &Value,
        moment: Moment,
        is_own: bool,
    ) {
        let is_queued = record["type"] == "queued_command";
        match prompts::classify(record, content, is_own) {
            Input::Prompt(text) => {
                let is_attachment = |block: &Value| matches!(block.text("type"), Some("image" | "document"));
                if !text.is_empty() || content.as_array().into_iter().flatten().any(is_attachment) {
                    let kind = if is_queued { Some(SubtaskKind::Steer) } else { self.rewind(out, record) };
                    self.begin(
                        out,
                        text,
                        images(content).map(|url| Block::Image { url }).collect(),
                        moment,
                        kind,
                    );
                }
            }
            Input::Command(text) => {
                self.rewind(out, record);
                self.command = Some((text, moment));
            }
            Input::Interruption => {
                self.woken_at = None;
                if let Some(subtask) =
                    out.subtask().filter(|it| !matches!(it.outcome, Outcome::Planned | Outcome::Undone))
                {
                    subtask.outcome = Outcome::Interrupted;
                }
            }
            Input::Machine(label, text) => self.take_machines(out, label, text, moment),
        }
    }

    fn take_machines(&mut self, out: &mut Sink, label: &str, text: String, Moment { at, identity }: Moment) {
        if [FROM_AGENT, FROM_JOB].contains(&label) {
            (self.woken_at, self.command) = (at, None);
            if out.totals.subtask_count == 0 {
                out.begin_unprompted(at, identity);
            }
            if let Some(at) = at.filter(|_| self.jobs.take_notices(&text)) {
                out.note_end_of_run(at);
            }
        }
        // Before the first prompt, and after a command, the rest are its set-up and no part of the work.
        if out.totals.subtask_count > 0 && self.command.is_none() {
            out.message(Message::new(
                Role::System,
                None,
                at,
                vec![Block::Context { label: label.into(), text }],
            ));
        }
    }

    /// A prompt that follows the same record as an earlier one takes that back, with all that came after it.
    /// Returns the new prompt's kind, if so.
    fn rewind(&mut self, out: &mut Sink, record: &Value) -> Option<SubtaskKind> {
        let name = format!("after {}", record.get("parentUuid")?);
        let earlier = out.recall(&name).and_then(|index| index.parse().ok()).filter(|_| self.has_chain);
        out.remember(&name, if self.has_prompt { out.totals.subtask_count } else { 0 }.to_string());
        let before =
            out.undo_from(earlier.filter(|first| *first < out.totals.subtask_count && self.has_prompt)?);
        Some(before.map_or(Some(SubtaskKind::FollowUp), SubtaskKind::after).unwrap_or(SubtaskKind::Resume))
    }

    /// With no `kind`, that follows from how the subtask before ended.
    fn begin(
        &mut self,
        out: &mut Sink,
        prompt: String,
        images: Vec<Block>,
        moment: Moment,
        kind: Option<SubtaskKind>,
    ) {
        let Moment { at, identity } = moment;
        (self.command, self.woken_at) = (None, None);
        self.retries.take_prompt();
        if kind != Some(SubtaskKind::Steer) {
            // No reply goes on across a prompt, though a gateway may give the next the same id.
            self.replies.clear();
        }
        let had_prompt = std::mem::replace(&mut self.has_prompt, true);
        let blocks = [Block::Prompt { text: prompt.clone() }].into_iter().chain(images).collect();
        match out.subtask() {
            // Work that is logged before any prompt, as in a continued session, stays with the first.
            Some(first) if !had_prompt => {
                (first.outcome, first.result) = (Outcome::Open, None);
                out.set_prompt(prompt, identity);
            }
            before => {
                let kind = before.map_or(SubtaskKind::Initial, |before| {
                    kind.or(SubtaskKind::after(before.outcome)).unwrap_or(SubtaskKind::Resume)
                });
                out.begin(SubtaskEntry { kind, prompt, timestamp: at, ..SubtaskEntry::default() }, identity);
            }
        }
        let index = self.count_message(out, false);
        out.message(Message::new(Role::User, Some(index as usize), at, blocks));
        at.into_iter().for_each(|at| out.note_moment(at));
    }

    /// Counts one more API message in the last subtask, and returns its index.
    fn count_message(&mut self, out: &mut Sink, holds_results: bool) -> u32 {
        self.in_results = holds_results;
        out.count_message()
    }

    pub fn take_reply(&mut self, out: &mut Sink, record: &Record, moment: Moment, is_own: bool) {
        let (at, is_error, message) = (moment.at, record.is_true("isApiErrorMessage"), &record.message);
        let is_synthetic = message.is("model", "<synthetic>");
        (self.retries, self.woken_at) = Default::default();
        if is_synthetic && !is_error {
            return;
        }
        if let Some((command, moment)) = self.command.take() {
            self.begin(out, command, Vec::new(), moment, None);
        }
        if out.totals.subtask_count == 0 {
            out.begin_unprompted(at, moment.identity);
        }
        at.into_iter().for_each(|at| out.note_moment(at));
        if is_own {
            self.turn_is_over =
                matches!(message.text("stop_reason").as_deref(), Some("end_turn" | "stop_sequence"));
        }
        let mut reply = self.reply(out, record, moment);
        if !is_synthetic {
            reply.add_usage(out, record);
        }

        let content = match record.content() {
            Value::Array(blocks) => blocks,
            text => vec![serde_json::json!({ "type": "text", "text": text })],
        };
        for mut part in content {
            let id = part.take_string("id");
            let is_task_tool = TASK_TOOLS.iter().any(|tool| part["name"] == *tool);
            let input = if is_task_tool { part["input"].clone() } else { Value::Null };
            let Some(mut block) = block(part, is_error).filter(|_| id.is_empty() || out.is_new(&id)) else {
                continue;
            };
            if let Some(subtask) = out.subtask().filter(|_| is_own) {
                note_ending(subtask, &block, message.is("stop_reason", "tool_use"));
            }
            let call = match &mut block {
                Block::Tool { call } => {
                    // Its shell stays where the last command left it.
                    let has_moved = |folder: &Cow<str>| out.totals.about.project.as_deref() != Some(folder);
                    call.shell_folder = record
                        .text("cwd")
                        .filter(|it| call.verb == Some(Verb::Run) && has_moved(it))
                        .map(Box::from);
                    Some((call.name.clone(), Touches::of(call)))
                }
                _ => None,
            };
            let block = reply.add_block(out, block, at);
            if let Some((name, touches)) = call {
                out.note_call(&name);
                let (index, subtask_index) = (reply.index, out.subtask_index());
                let folder = record.string("cwd");
                self.open_calls.add(OpenCall {
                    id,
                    name,
                    index,
                    subtask_index,
                    block,
                    touches,
                    input,
                    at,
                    folder,
                });
            }
        }
        self.replies.push_back(reply);
        self.replies.drain(..self.replies.len().saturating_sub(RECENT_REPLIES));
    }

    /// Takes out the reply that a record belongs to, or starts it.
    fn reply(&mut self, out: &mut Sink, record: &Record, Moment { at, identity }: Moment) -> Reply {
        let (id, model) = (record.message.string("id"), record.message.string("model"));
        let known = self.replies.iter().rposition(|reply| reply.request.id == id && id.is_some());
        known.and_then(|at| self.replies.remove(at)).unwrap_or_else(|| {
            let request =
                Request { id, identity, subtask_index: out.subtask_index(), at, model, ..Request::default() };
            Reply::new(self.count_message(out, false), request)
        })
    }

    /// What its last records show it doing.
    pub fn activity(&self, out: &mut Sink) -> Option<Activity> {
        let subtask = out.subtask()?.clone();
        let (words, reply) =
            (subtask.result.unwrap_or_default(), self.replies.back().map(|reply| reply.index));
        let open = self.open_calls.of_reply(reply);
        let is_open = matches!(subtask.outcome, Outcome::Open | Outcome::Asked | Outcome::Planned);
        let pending = if is_open { self.open_calls.pending(reply, out) } else { Vec::new() };
        let question = pending.first().filter(|call| tools::outcome(&call.request.tool).is_some());
        // Of a reply's calls, one that is known to run says the most.
        let doing =
            open.clone().find(|call| self.open_calls.start_of(call).is_some()).or(open.clone().next());
        let retries = self.retries.failures();
        let sign = match (subtask.outcome, question, doing) {
            (_, Some(question), _) => Sign::Asks(question.reason.clone()),
            (.., Some(call)) if is_open => Sign::Calls(call.touches.action.clone()),
            (outcome, ..) if outcome == Outcome::Open || self.woken_at.is_some() => {
                retries.map_or(Sign::Thinks, |(failures, _)| Sign::Retries(failures))
            }
            (Outcome::Failed, ..) => Sign::Failed(words),
            (Outcome::Completed, ..) if self.turn_is_over => Sign::Done(words),
            (Outcome::Completed, ..) => Sign::MayBeDone(words),
            (Outcome::Asked | Outcome::Planned, ..) => Sign::Stopped("was turned down".into()),
            _ => Sign::Stopped("was interrupted".into()),
        };
        let tried_at = retries.map(|(_, at)| at).filter(|_| matches!(sign, Sign::Retries(_)));
        let starts = open.filter_map(|call| self.open_calls.start_of(call));
        let at = starts.chain([subtask.ended_at, self.woken_at, tried_at]).max()??;
        Some(Activity { pending, jobs: self.jobs.0.clone(), ..Activity::new(sign, at) })
    }

    /// Folds a result into its call. Returns what that says about tasks, and in which subtask.
    pub fn take_result(&mut self, out: &mut Sink, result: CallResult) -> Option<(Vec<Claim>, u32)> {
        let CallResult { block, record, mut remark, moment, outputs } = result;
        let (at, response) =
            (moment.at, || record.map_or(Value::Null, |record| record.value("toolUseResult")));
        if !self.in_results && out.totals.subtask_count > 0 {
            self.count_message(out, true);
        }
        let Some((open, started_at)) = self.open_calls.close(&block.text("tool_use_id").unwrap_or_default())
        else {
            at.into_iter().for_each(|at| out.note_moment(at));
            return None;
        };
        let (failed, content) = (block.is_true("is_error"), block.value("content"));
        let text = prompts::text_of(&content);
        let (is_question, is_refused) =
            (tools::outcome(&open.name).is_some(), failed && text.starts_with(prompts::REFUSAL));
        let was_asked = record
            .and_then(|it| it.object("permissionDecision").string("source"))
            .is_some_and(|it| it.starts_with("user"));
        let has_run = started_at.is_some()
            || (open.touches.action.verb.may_run_long() && !is_question && !is_refused && !was_asked);
        started_at.into_iter().for_each(|start| out.note_moment(start));
        at.into_iter().for_each(|at| if has_run { out.note_end_of_run(at) } else { out.note_moment(at) });

        if let Some((record, at)) =
            record.zip(at).filter(|_| !failed && JOB_TOOLS.contains(&open.name.as_str()))
        {
            let members = record.object("toolUseResult");
            self.jobs.take_result(&open.name, &open.touches.action, &|key| members.value(key), at);
        }
        let text =
            outputs.and_then(|folder| self.outputs.whole(out, open.block, &text, folder)).unwrap_or(text);
        let has_claims = !failed && TASK_TOOLS.contains(&open.name.as_str());
        let claims =
            if has_claims { calls::claims(&open.name, &open.input, &response(), &text) } else { Vec::new() };
        // With a note, the model goes on after a refusal.
        let note = prompts::refusal_note(&text).filter(|_| is_refused);
        if let Some(subtask) = out.subtask().filter(|_| is_question && (!failed || note.is_some())) {
            subtask.outcome = Outcome::Open;
        }
        let steer = (is_refused && !is_question).then(|| {
            Some(std::mem::take(&mut remark)).filter(|it| !it.is_empty()).or(note).unwrap_or_default()
        });
        let reply = if is_question { tools::answer(&response(), &text) } else { String::new() };
        let answer = Some(format!("{reply}\n\n{remark}").trim().to_owned()).filter(|it| !it.is_empty());
        answer.iter().for_each(|answer| out.note_answer(answer.clone()));

        out.note_trail(&open.touches, failed, at);
        out.note_result(open.subtask_index, open.block.0, &open.name, failed, open.touches);
        if let Some(call) = out.call(open.block) {
            call.logged.iter_mut().for_each(|edit| edit.result = response());
            call.exit_code = tools::exit_code(call, &text, failed);
            (call.result, call.failed, call.images, call.answer) =
                (Some(text), failed, images(&content).collect(), answer);
        }
        if let Some(note) = steer.filter(|note| !note.is_empty()) {
            self.begin(out, note, Vec::new(), moment, Some(SubtaskKind::Steer));
        }
        Some((claims, open.subtask_index))
    }
}

fn images(content: &Value) -> impl Iterator<Item = String> {
    content.as_array().into_iter().flatten().filter(|block| block["type"] == "image").filter_map(image_url)
}
