//! Tells what a task is doing from the last entries of its UI log, or a newer session from its last turn.

use serde_json::Value;

use super::{agents, log::Record, log_rows, parsed::Turn, tools};
use crate::{model::*, sources::json::Members};

/// How far back the log is followed for edits and repeated failures.
const TRAIL_RECORDS: usize = 200;
/// Logged beside a question as well as after it, so they do not show that it was answered.
const INCIDENTAL_RECORDS: [&str; 6] = [
    "checkpoint_created",
    "checkpoint_saved",
    "task_progress",
    "info",
    "mcp_notification",
    "user_edit_todos",
];

const RETRIES: [&str; 3] = ["error_retry", "api_req_retried", "api_req_retry_delayed"];
/// No person reads and allows a request this quickly.
const GRANTED_MILLIS: i64 = 1500;

/// `last_touch` is when the task's metadata last had a file read or changed.
pub fn of_log(
    records: &[Record],
    agent: &Agent,
    folder: Option<&str>,
    last_touch: Option<Timestamp>,
) -> Option<Activity> {
    let is_event = |record: &Record| !INCIDENTAL_RECORDS.contains(&record.kind.as_str());
    // A server that was started earlier prints whatever the task has come to since.
    let before_output =
        records.iter().rposition(|record| is_event(record) && record.kind != "command_output");
    let last = before_output
        .filter(|at| {
            matches!(records[*at].kind.as_str(), "followup" | "plan_mode_respond" | "completion_result")
        })
        .or_else(|| records.iter().rposition(is_event))?;
    let step = &records[records.iter().rposition(|it| it.is_request() || it.is_follow_up()).unwrap_or(0)..];
    let failures = failed_requests(records);
    let sign = match &records[last] {
        record if RETRIES.contains(&record.kind.as_str()) => Sign::Retries(failures),
        record if record.partial && record.kind == "completion_result" => Sign::MayBeDone(record.speech()),
        record if record.partial => Sign::Streams,
        record if record.asks => asked(record, step, last + 1 < records.len(), agent),
        record => said(record, step),
    };
    let has_touched =
        last_touch.is_some() && last_touch > records[last].timestamp && records[last].kind == "tool";
    let sign = match sign {
        Sign::MayAsk(_) | Sign::Asks(_) if has_touched => {
            action(&records[last]).map_or(Sign::Thinks, Sign::Calls)
        }
        Sign::MayAsk(action) if is_granted(&action, records) => Sign::Calls(action),
        Sign::Thinks if failures > 0 => Sign::Retries(failures),
        sign => sign,
    };
    let ending = step.iter().rfind(|it| it.kind == "completion_result" && matches!(sign, Sign::Done(_)));
    let at = ending.into_iter().chain(records[..=last].iter().rev()).find_map(|record| record.timestamp)?;
    let turn = &records[records.iter().rposition(Record::is_follow_up).unwrap_or(0)..];
    let is_waiting = matches!(sign, Sign::Asks(_) | Sign::MayAsk(_) | Sign::Streams);
    let settled = &turn[turn.len().saturating_sub(TRAIL_RECORDS)..turn.len() - usize::from(is_waiting)];
    let call = log_rows::call(&records[last]).filter(|_| matches!(sign, Sign::Asks(_) | Sign::MayAsk(_)));
    let pending = Vec::from_iter(call.map(|call| PendingCall::new(&call, None, folder, at)));
    Some(Activity { trail: trail(settled), pending, ..Activity::new(sign, at) })
}

/// Those since the model last answered.
fn failed_requests(records: &[Record]) -> u32 {
    let is_retry = |record: &&Record| RETRIES.contains(&record.kind.as_str());
    let unanswered =
        records.iter().rev().take_while(|it| it.is_request() || it.kind == "api_req_failed" || is_retry(it));
    count(unanswered.filter(is_retry).count())
}

/// Whether a setting allows such calls, as shown by the last of them having gone ahead at once.
fn is_granted(wanted: &Action, records: &[Record]) -> bool {
    // Commands and tools are allowed by name, and the rest by kind.
    let kind = |action: &Action| {
        let name = action.target.split(' ').next().filter(|_| matches!(action.verb, Verb::Run | Verb::Use));
        (action.verb, name.map(String::from))
    };
    let mut pairs = records.windows(2).rev().take(TRAIL_RECORDS);
    let earlier =
        pairs.find(|pair| pair[0].asks && action(&pair[0]).is_some_and(|it| kind(&it) == kind(wanted)));
    let times = earlier.and_then(|pair| pair[0].timestamp.zip(pair[1].timestamp));
    times.is_some_and(|(asked, next)| next.millis() - asked.millis() < GRANTED_MILLIS)
}

/// `step` is the log since the last request.
fn asked(record: &Record, step: &[Record], has_asides_after: bool, agent: &Agent) -> Sign {
    match (record.kind.as_str(), result(step)) {
        ("resume_task", _) => Sign::Stopped("was interrupted".into()),
        ("resume_completed_task", _) => Sign::Stopped("is done, and has been opened again since".into()),
        ("completion_result", result) => Sign::Done(result.unwrap_or_default()),
        // A result may come with a command that shows it off.
        ("command" | "command_output", Some(result)) => Sign::Done(result),
        ("command_output", None) => running(step),
        _ if record.has_run => Sign::Thinks,
        _ if record.is_answered => {
            action(record).filter(|it| it.verb.may_run_long()).map_or(Sign::Thinks, Sign::Calls)
        }
        ("api_req_failed" | "payment_required_prompt" | "unauthorized_prompt" | "invalid_model", _) => {
            Sign::Failed(record.text.clone())
        }
        ("followup", _) => Sign::Asks(Reason::question(&record.speech())),
        ("plan_mode_respond" | "plan_mode_response", _) => Sign::Asks(Reason::plan(&record.speech())),
        ("mistake_limit_reached", _) => {
            Sign::Asks(Reason::plain("has made too many mistakes, and asks for guidance"))
        }
        ("auto_approval_max_req_reached", _) => {
            Sign::Asks(Reason::plain("has used up its automatic approvals"))
        }
        ("condense" | "summarize_task", _) => Sign::Asks(Reason::plain("wants to shorten the conversation")),
        ("tool", result) if record.data["tool"] == "finishTask" => {
            Sign::MayAsk(Action { verb: Verb::HandBack, target: result.unwrap_or_default() })
        }
        ("tool", _) if record.data["tool"] == "updateTodoList" => Sign::Thinks,
        ("act_mode_respond", _) => Sign::Thinks,
        _ => match action(record) {
            // A checkpoint is made once the call has been allowed.
            Some(action) if has_asides_after => Sign::Calls(action),
            Some(action) if *agent == agents::CLINE || record.is_protected => Sign::Asks(action.wanted()),
            Some(action) => Sign::MayAsk(action),
            None => Sign::Streams,
        },
    }
}

fn said(record: &Record, step: &[Record]) -> Sign {
    match (record.kind.as_str(), record.data.text("cancelReason"), result(step)) {
        (_, Some("user_cancelled"), _) => Sign::Stopped("was cancelled".into()),
        (_, Some(_), _) => Sign::Failed(record.data.string("streamingFailedMessage").unwrap_or_default()),
        ("completion_result" | "command" | "command_output", _, Some(result)) => Sign::Done(result),
        ("command_output" | "shell_integration_warning" | "mcp_server_request_started" | "subagent", ..) => {
            running(step)
        }
        _ => action(record).map_or(Sign::Thinks, Sign::Calls),
    }
}

fn result(step: &[Record]) -> Option<String> {
    step.iter()
        .rfind(|record| record.kind == "completion_result" && !record.text.is_empty())
        .map(Record::speech)
}

fn action(record: &Record) -> Option<Action> {
    log_rows::call(record).filter(|call| call.speech.is_none()).as_ref().map(Action::of)
}

fn running(step: &[Record]) -> Sign {
    Sign::Calls(
        step.iter().rev().find_map(action).unwrap_or(Action { verb: Verb::Run, target: "a command".into() }),
    )
}

/// The history shows the same, but only once a reply has reached it.
fn trail(records: &[Record]) -> Trail {
    let mut trail = Trail::default();
    for row in log_rows::rows(records) {
        for call in row.tool_calls() {
            if call.failed || call.result.as_deref().is_some_and(tools::reports_failure) {
                trail.note_failure(Action::of(call), row.timestamp);
                continue;
            }
            trail.note_success(&Action::of(call));
            for (edit, at) in call.edits.iter().filter_map(|edit| Some((edit, row.timestamp?))) {
                trail.note_edit(edit.path.clone(), at);
            }
        }
    }
    trail
}

/// For a session with a manifest and no log. `status` is the manifest's, which outranks the transcript, and `written` its time.
/// A subagent shares its lead's manifest, and has no status.
pub fn of_turn(
    turn: &Turn,
    manifest: &Value,
    status: Option<&str>,
    written: Option<Timestamp>,
    folder: Option<&str>,
) -> Option<Activity> {
    let reply = turn.messages.iter().rfind(|row| row.role == Role::Assistant);
    let open: Vec<_> =
        reply.iter().flat_map(|row| row.tool_calls()).filter(|call| call.result.is_none()).collect();
    let words = turn.result.clone().unwrap_or_default();
    let has_calls = reply.is_some_and(|row| row.tool_calls().next().is_some());
    let sign = match (status, turn.outcome, &open[..]) {
        (Some("failed"), ..) => {
            Sign::Failed(if turn.outcome == Outcome::Failed { words } else { String::new() })
        }
        (Some("cancelled"), ..) => Sign::Stopped("was cancelled".into()),
        (Some("pending"), Outcome::Open, [call]) => Sign::Asks(Action::of(call).within(folder).wanted()),
        // Every call of a reply is asked about before any runs, so the transcript does not say which one waits.
        (Some("pending"), Outcome::Open | Outcome::Completed | Outcome::Failed, _) => {
            Sign::WaitsForPermission
        }
        (Some("running"), _, []) => Sign::Thinks,
        (_, Outcome::Failed, _) => Sign::Failed(words),
        (_, Outcome::Completed, _) | (Some("completed"), ..) => Sign::Done(words),
        (Some("idle"), Outcome::Asked, _) => Sign::Stopped("was interrupted".into()),
        (_, Outcome::Asked, [_, ..]) => Sign::Asks(Reason::question(&words)),
        (_, Outcome::Planned, _) if !open.is_empty() || !has_calls => Sign::Asks(Reason::plan(&words)),
        (Some("idle"), ..) => Sign::Stopped("was interrupted".into()),
        (.., [call, ..]) => Sign::Calls(Action::of(call)),
        _ => Sign::Thinks,
    };
    let is_live = matches!(status, Some("running" | "pending"));
    let ended = manifest.time("ended_at").filter(|_| matches!(sign, Sign::Failed(_)));
    let reported = written.filter(|_| is_live && !matches!(sign, Sign::Asks(_)));
    let at = turn.activity.iter().copied().chain(turn.timestamp).chain(ended).chain(reported).max()?;
    let asked = open.last().filter(|_| matches!(sign, Sign::Asks(_)));
    Some(Activity {
        pid: manifest.number("pid").map(|pid| pid as u32).filter(|pid| *pid > 0),
        is_reported: is_live,
        editor: (manifest["source"] == "vscode").then(|| "VS Code".into()),
        pending: Vec::from_iter(asked.map(|call| PendingCall::new(call, None, folder, at))),
        // The prompt of a new turn is not in the transcript yet.
        turn_start: reported.filter(|_| !matches!(turn.outcome, Outcome::Open | Outcome::Asked)),
        ..Activity::new(sign, at)
    })
}
