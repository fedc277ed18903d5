//! The UI log of a task folder. Prompts, costs and results are read from it alone, so they
//! survive whatever was cut from the API history.

use serde::{Deserialize, de::IgnoredAny};
use serde_json::Value;

use super::{agents, checklist, history, parsed::Turn};
use crate::{
    model::*,
    sources::json::{self, Members},
};

#[derive(Debug, Default)]
pub struct Record {
    pub timestamp: Option<Timestamp>,
    /// It waits for the person, rather than telling them something.
    pub asks: bool,
    pub kind: String,
    pub text: String,
    /// `text` parsed, for the kinds that hold JSON.
    pub data: Value,
    pub partial: bool,
    /// The person has answered, though nothing has been logged since.
    pub is_answered: bool,
    /// The command that it asks about has run.
    pub has_run: bool,
    /// No setting can grant it.
    pub is_protected: bool,
    pub attachments: Vec<Block>,
    /// How long the API history was when this was logged. Only Cline says.
    pub history_len: Option<usize>,
    pub model: Option<ModelUse>,
    condensing_cost: Option<Usd>,
}

impl Record {
    pub fn parse(mut value: Value) -> Self {
        let asks = value.text("type") == Some("ask");
        let kind = value.take_string(if asks { "ask" } else { "say" });
        let mut text = value.take_string("text");
        if text.is_empty() {
            text = value.take_string("reasoning");
        }
        let data = match kind.as_str() {
            "api_req_started" => request_without_body(&text),
            "api_req_finished" | "deleted_api_reqs" | "api_req_deleted" | "subagent_usage" | "tool"
            | "followup" | "use_mcp_server" | "plan_mode_respond" | "plan_mode_response"
            | "act_mode_respond" | "user_edit_todos" | "user_feedback_diff" | "browser_action" => {
                json::nested(&text)
            }
            _ => Value::Null,
        };
        let strings = |key| value.list(key).iter().filter_map(Value::as_str);
        let images = strings("images")
            .filter(|url| crate::sources::blocks::is_inline_image(url))
            .map(|url| Block::Image { url: url.into() });
        let files =
            strings("files").map(|path| Block::Context { label: "Attached file".into(), text: path.into() });
        let timestamp = value.time("ts");
        Self {
            attachments: images.chain(files).collect(),
            partial: value["partial"] == true,
            is_answered: value["isAnswered"] == true || data.text("selected").is_some(),
            has_run: value["commandCompleted"] == true,
            is_protected: value["isProtected"] == true || data["isProtected"] == true,
            history_len: value.number("conversationHistoryIndex").map(|index| (index + 1.0) as u32 as usize),
            model: history::model_use(&value["modelInfo"], timestamp),
            condensing_cost: value["contextCondense"].number("cost").map(Usd),
            timestamp,
            asks,
            kind,
            text,
            data,
        }
    }

    pub fn is_request(&self) -> bool {
        self.kind == "api_req_started"
    }

    /// A command or a server's tool is known to be running until the next record.
    fn is_running(&self) -> bool {
        matches!(
            self.kind.as_str(),
            "command_output" | "mcp_server_request_started" | "shell_integration_warning"
        ) || (self.kind == "command" && (!self.asks || self.is_answered))
    }

    pub fn is_follow_up(&self) -> bool {
        self.kind == "user_feedback"
    }

    /// What the agent said: a member of the JSON in newer logs, the plain text in older ones.
    pub fn speech(&self) -> String {
        let text = self.data.text("question").or(self.data.text("response")).unwrap_or(&self.text);
        text.trim_end().trim_end_matches("HAS_CHANGES").trim().to_owned()
    }
}

/// A request's record repeats the whole message that was sent, which is most of a log's
/// bytes. That member is stepped over, and only noted as present.
fn request_without_body(text: &str) -> Value {
    #[derive(Deserialize)]
    struct Request {
        request: Option<IgnoredAny>,
        #[serde(flatten)]
        rest: Value,
    }
    let Some(Request { request, mut rest }) = json::inside(text) else { return Value::Null };
    if let Some(members) = rest.as_object_mut() {
        members.insert("request".into(), request.is_some().into());
    }
    rest
}

/// The first record is the first prompt, whatever its kind is called, and each follow-up opens a turn.
pub fn cut(records: &[Record]) -> Vec<&[Record]> {
    records.chunk_by(|_, next| !next.is_follow_up()).collect()
}

/// Everything about a turn but its messages and its place in the history.
pub fn turn(records: &[Record], before: Option<&[Record]>, agent: &Agent) -> Turn {
    let is_prompt = matches!(records[0].kind.as_str(), "task" | "text" | "user_feedback");
    let (outcome, result) = ending(&records[1..]);
    // Reopening a task logs an offer to resume it, which is no work of the agent's.
    let work = records[1..].iter().filter(|record| !record.kind.starts_with("resume_"));
    let delegations = records.iter().filter(|record| record.data.text("tool") == Some("newTask"));
    let (usage, cut_usage) = usage(records, agent);
    Turn {
        kind: before.map_or(SubtaskKind::Initial, kind_after),
        prompt: if is_prompt { records[0].text.clone() } else { String::new() },
        attachments: records[0].attachments.clone(),
        timestamp: records[0].timestamp,
        activity: work.filter_map(|record| record.timestamp).collect(),
        ends_of_runs: records
            .windows(2)
            .filter(|pair| pair[0].is_running())
            .filter_map(|pair| pair[1].timestamp.filter(|_| !pair[1].kind.starts_with("resume_")))
            .collect(),
        usage,
        cut_usage,
        checklists: records
            .iter()
            .filter(|record| !record.partial)
            .filter_map(|it| Some((it.timestamp, checklist::in_record(&it.kind, &it.text, &it.data)?)))
            .collect(),
        delegations: delegations
            .filter_map(|record| Some((record.timestamp, record.data.string("content")?)))
            .collect(),
        outcome,
        result,
        ..Turn::default()
    }
}

/// A prompt is named after the open question that it answered.
fn kind_after(before: &[Record]) -> SubtaskKind {
    let since_request = before.iter().rev().take_while(|record| !record.is_request());
    let ask = since_request.filter(|record| record.asks).find(|record| !record.partial);
    match ask.map(|record| record.kind.as_str()) {
        Some("completion_result" | "resume_completed_task") => SubtaskKind::FollowUp,
        Some("resume_task" | "api_req_failed") => SubtaskKind::Resume,
        Some("followup") => SubtaskKind::Answer,
        Some("plan_mode_respond" | "plan_mode_response") => SubtaskKind::PlanReply,
        _ => SubtaskKind::Steer,
    }
}

fn ending(records: &[Record]) -> (Outcome, Option<String>) {
    for record in records.iter().rev() {
        let outcome = match record.kind.as_str() {
            "completion_result" if !record.text.is_empty() => Outcome::Completed,
            "followup" if !record.text.is_empty() => Outcome::Asked,
            "plan_mode_respond" | "plan_mode_response" => Outcome::Planned,
            "api_req_failed" | "mistake_limit_reached" => Outcome::Failed,
            // What came before the last request or retry was not the end.
            "api_req_started" | "api_req_retried" => break,
            _ => continue,
        };
        if !record.partial || outcome == Outcome::Completed {
            return (outcome, Some(record.speech()));
        }
    }
    let prose = records.iter().rev().find(|record| record.kind == "text" && !record.text.trim().is_empty());
    (Outcome::Open, prose.map(Record::speech))
}

/// The requests, and the sums of those that were cut from the log.
fn usage(records: &[Record], agent: &Agent) -> (Vec<Request>, Vec<Request>) {
    let (mut all, mut cut) = (Vec::<Request>::new(), Vec::new());
    let (mut last_request, mut has_cache_in_input) = (None, false);
    for record in records {
        let data = &record.data;
        let mut tokens = Tokens {
            input: data.tokens("tokensIn"),
            output: data.tokens("tokensOut"),
            cache_read: data.tokens("cacheReads"),
            cache_write: data.tokens("cacheWrites"),
        };
        // Roo began to count cached tokens as input at about the time it stopped logging the request.
        if record.is_request() {
            has_cache_in_input = *agent != agents::CLINE && data["request"] == false;
        }
        if has_cache_in_input && matches!(record.kind.as_str(), "api_req_started" | "api_req_deleted") {
            tokens = tokens.with_cache_taken_out();
        }
        let (at, model) = (record.timestamp, record.model.as_ref().map(|used| used.model.clone()));
        let usage = Request { at, model, tokens, cost: data.number("cost").map(Usd), ..Request::default() };
        match (record.kind.as_str(), last_request) {
            // The oldest logs give a request's numbers in a record of their own.
            ("api_req_finished", Some(request)) if usage.cost.is_some() || tokens != Tokens::default() => {
                all[request] = usage
            }
            ("api_req_started", _) => {
                last_request = Some(all.len());
                all.push(usage);
            }
            ("deleted_api_reqs" | "api_req_deleted", _) => {
                cut.push(Request { id: Some(Request::CUT_SUM.into()), ..usage })
            }
            ("subagent_usage", _) => all.push(usage),
            _ => all.extend(record.condensing_cost.map(|cost| Request {
                at,
                cost: Some(cost),
                ..Request::default()
            })),
        }
    }
    (all, cut)
}
