//! Works out a session's one state. A false alarm is the worst fault, so in doubt nobody is needed.

use crate::model::*;

const MINUTE: i64 = 60_000;
pub const DAY_MILLIS: i64 = 24 * 60 * MINUTE;
/// A question older than this was left, and is not being waited on.
const ASK_LIFE: i64 = 8 * 60 * MINUTE;
/// A setting grants a request that the agent logs either way, and its first effect is logged, within this: for a file, and for the rest.
const FILE_GRACE: i64 = 10_000;
const APPROVAL_GRACE: i64 = 45_000;
/// How long a tool call may take to follow prose, and how long in a process known to be alive.
const PROSE_GRACE: i64 = 30_000;
const LIVE_PROSE_GRACE: i64 = 3 * MINUTE;
/// A background job that runs longer is a server, which will wake nobody.
const JOB_PATIENCE: i64 = 5 * MINUTE;
const RUT_RETRIES: u32 = 5;
/// How long silence is usual: while a model answers, while a tool runs, and while one runs in a process known to be alive.
const MODEL_PATIENCE: i64 = 10 * MINUTE;
const CALL_PATIENCE: i64 = 30 * MINUTE;
const LIVE_CALL_PATIENCE: i64 = 120 * MINUTE;
/// With no process to show otherwise, a longer silence is an editor that was closed.
const STALL_LIFE: i64 = 3 * 60 * MINUTE;
/// A session that writes, but has no process here, runs in a container or has only just ended.
const UNLISTED_PATIENCE: i64 = MINUTE;
/// Two sources' times for one event differ by less.
const SAME_EVENT: i64 = 2000;
const RUT_FAILURES: u32 = 3;

#[derive(Debug, Default)]
pub struct Evidence {
    pub activity: Option<Activity>,
    /// The latest hook event.
    pub signal: Option<Activity>,
    pub process: Process,
    /// Those of its subagents, which have no state of their own.
    pub helpers: Vec<Activity>,
    /// For a child session, its parent's last sign of life.
    pub parent_at: Option<Timestamp>,
    /// The latest sign of life among its child sessions.
    pub child_at: Option<Timestamp>,
}

#[derive(Debug, Default, PartialEq)]
pub enum Process {
    #[default]
    Unknown,
    /// Running sessions are listed, and this is not among them.
    Unlisted,
    Dead,
    Alive(Report),
}

#[derive(Debug, Clone, PartialEq)]
pub struct Verdict {
    pub state: State,
    pub reason: Reason,
    pub since: Timestamp,
}

/// `None` if nothing is known of it.
pub fn judge(evidence: &Evidence, now: Timestamp) -> Option<Verdict> {
    let mut activity = reconciled(evidence, now)?;
    if let Sign::Calls(action) | Sign::MayAsk(action) = &activity.sign {
        let has_moved_on = |other: Option<Timestamp>| other > Some(activity.at);
        activity.sign = match action.verb {
            Verb::Delegate if has_moved_on(evidence.child_at) => {
                Sign::Stopped("waits for its child session".into())
            }
            Verb::HandBack if has_moved_on(evidence.parent_at) || evidence.parent_at.is_none() => {
                Sign::Done(action.target.clone())
            }
            _ => activity.sign.clone(),
        };
    }
    let (at, silence) = (activity.at, now.millis() - activity.at.millis());
    let verdict = |state, reason| Some(Verdict { state, reason, since: at });
    let idle = |why: &str| verdict(State::Idle, Reason::plain(why));
    let working =
        |reason| Some(Verdict { state: State::Working, reason, since: activity.turn_start.unwrap_or(at) });
    let is_alive = matches!(evidence.process, Process::Alive(_));
    let has_exited =
        evidence.signal.as_ref().is_some_and(|signal| signal.sign == Sign::Exited && signal.at >= at);
    let is_gone = match evidence.process {
        Process::Alive(_) => false,
        Process::Dead => true,
        Process::Unknown => has_exited,
        Process::Unlisted => {
            has_exited || silence > UNLISTED_PATIENCE || matches!(activity.sign, Sign::Asks(_))
        }
    };

    let (doing, timeouts) = match &activity.sign {
        _ if silence.abs() > DAY_MILLIS => return idle("has done nothing for a day"),
        Sign::Stopped(why) => return idle(why),
        Sign::Failed(error) => return verdict(State::Failed, failure(error)),
        Sign::MayBeDone(_) if silence < if is_alive { LIVE_PROSE_GRACE } else { PROSE_GRACE } && !is_gone => {
            return working(Reason::plain("writing its answer"));
        }
        Sign::Paused(_) if silence < JOB_PATIENCE && !is_gone => {
            return working(Reason::plain("waiting on a background job"));
        }
        Sign::Done(_) | Sign::MayBeDone(_) if evidence.parent_at > Some(at) => {
            return idle("has handed its result back");
        }
        Sign::Done(words) | Sign::MayBeDone(words) | Sign::Paused(words) => {
            return verdict(State::Finished, Reason::finished(words));
        }
        Sign::Exited => return idle("is no longer running"),
        _ if is_gone => return idle("is no longer running"),
        Sign::Asks(_) | Sign::MayAsk(_) | Sign::WaitsForPermission if silence > ASK_LIFE => {
            return idle("was left unanswered");
        }
        Sign::Asks(reason) => return verdict(State::NeedsYou, reason.clone()),
        Sign::WaitsForPermission => {
            return verdict(State::NeedsYou, Reason::plain("waits for your permission"));
        }
        Sign::MayAsk(action) if silence < grace(action) => (action.under_way(), APPROVAL_GRACE),
        Sign::MayAsk(action) => return verdict(State::NeedsYou, action.wanted()),
        Sign::Streams if silence > MODEL_PATIENCE => return idle("was left in the middle of a reply"),
        Sign::Streams => (Reason::plain("writing"), MODEL_PATIENCE),
        Sign::Thinks => (Reason::plain("thinking"), MODEL_PATIENCE),
        Sign::Retries(failures) if *failures >= RUT_RETRIES && silence < STALL_LIFE => {
            return verdict(
                State::Stalled,
                Reason::plain(format!("has tried a failed request {failures} times")),
            );
        }
        Sign::Retries(_) => (Reason::plain("trying a failed request again"), MODEL_PATIENCE),
        Sign::Calls(action) => {
            (action.under_way(), if is_alive { LIVE_CALL_PATIENCE } else { CALL_PATIENCE })
        }
    };
    match activity
        .trail
        .repeated_failure
        .as_ref()
        .filter(|repeated_failure| repeated_failure.failures >= RUT_FAILURES)
    {
        _ if silence > if is_alive { ASK_LIFE } else { STALL_LIFE } => idle("was left unfinished"),
        _ if silence > timeouts => {
            verdict(State::Stalled, Reason { lead: format!("went silent while {}", doing.lead), ..doing })
        }
        Some(repeated_failure) => {
            let failing = repeated_failure.action.under_way();
            let reason = Reason {
                lead: format!("failed {} times in a row while {}", repeated_failure.failures, failing.lead),
                ..failing
            };
            Some(Verdict { state: State::Stalled, reason, since: repeated_failure.since.unwrap_or(at) })
        }
        None => working(doing),
    }
}

fn grace(action: &Action) -> i64 {
    if matches!(action.verb, Verb::Read | Verb::Edit) { FILE_GRACE } else { APPROVAL_GRACE }
}

/// Vendors wrap one sentence in JSON.
fn failure(error: &str) -> Reason {
    let json =
        error.find('{').and_then(|start| serde_json::from_str::<serde_json::Value>(&error[start..]).ok());
    let message =
        json.as_ref().and_then(|json| json["error"]["message"].as_str().or(json["message"].as_str()));
    Reason::quoting("request failed", message.unwrap_or(error))
}

/// One account from the files, the hooks, the subagents and the process. The later word counts.
fn reconciled(evidence: &Evidence, now: Timestamp) -> Option<Activity> {
    let report = match &evidence.process {
        Process::Alive(report) => Some(report),
        _ => None,
    };
    let signal = evidence.signal.as_ref().filter(|signal| signal.sign != Sign::Exited);
    let mut activity = evidence.activity.as_ref().or(signal).cloned().or_else(|| {
        report.map(|report| Activity::new(Sign::Stopped("waits for a prompt".into()), report.at))
    })?;
    take_helpers(&mut activity, &evidence.helpers, report, now);

    let pending = match &activity.sign {
        Sign::Asks(reason) => Some(reason.clone()),
        Sign::Calls(action) => Some(action.wanted()),
        _ => None,
    };
    if let Some(signal) = signal.filter(|signal| signal.at >= activity.at) {
        activity.sign = match (&signal.sign, activity.sign) {
            (Sign::Done(_), Sign::Done(words) | Sign::MayBeDone(words)) => Sign::Done(words),
            (Sign::WaitsForPermission, _) => pending.clone().map_or(Sign::WaitsForPermission, Sign::Asks),
            (sign, _) => sign.clone(),
        };
        activity.at = signal.at;
    }

    let Some(Report { status: Some(status), at }) = report else { return Some(activity) };
    let lead = at.millis() - activity.at.millis();
    let is_quiet = now.millis() - activity.at.max(*at).millis() > MODEL_PATIENCE;
    let sign = match (status, &activity.sign) {
        (ProcessStatus::Waiting(_), Sign::Asks(_)) => None,
        (ProcessStatus::Waiting(what), _) => Some(match (pending, what.as_deref()) {
            (Some(reason), _) => Sign::Asks(reason),
            (None, Some("permission prompt")) => Sign::WaitsForPermission,
            (None, Some(what)) => Sign::Asks(Reason::quoting("waits for you", what)),
            (None, None) => Sign::Asks(Reason::plain("waits for your answer")),
        }),
        (ProcessStatus::Busy, Sign::Asks(_) | Sign::WaitsForPermission) if lead > 0 => evidence
            .activity
            .as_ref()
            .map(|own| own.sign.clone())
            .filter(|sign| matches!(sign, Sign::Calls(_)))
            .or(Some(Sign::Thinks)),
        (ProcessStatus::Busy, Sign::MayBeDone(_) | Sign::Paused(_)) if !is_quiet => Some(Sign::Thinks),
        (ProcessStatus::Busy, Sign::Done(_) | Sign::Failed(_) | Sign::Stopped(_))
            if !is_quiet && lead >= 0 =>
        {
            Some(Sign::Thinks)
        }
        (ProcessStatus::Idle, Sign::MayBeDone(words)) if lead > -SAME_EVENT => {
            Some(Sign::Done(words.clone()))
        }
        (ProcessStatus::Idle, Sign::Thinks | Sign::Calls(_) | Sign::Retries(_)) if lead >= 0 => {
            Some(Sign::Stopped("waits for a prompt".into()))
        }
        (ProcessStatus::Idle, Sign::Asks(_) | Sign::WaitsForPermission) if lead > SAME_EVENT => {
            Some(Sign::Stopped("waits for a prompt".into()))
        }
        _ => None,
    };
    if let Some(sign) = sign {
        // A turn ends with its last words, however often the process says that it is idle.
        activity.at = if matches!(sign, Sign::Done(_)) { activity.at } else { activity.at.max(*at) };
        activity.sign = sign;
    }
    Some(activity)
}

/// While a subagent works so does its lead, even one that has ended its own turn.
fn take_helpers(activity: &mut Activity, helpers: &[Activity], report: Option<&Report>, now: Timestamp) {
    let has_ended =
        matches!(activity.sign, Sign::Done(_) | Sign::MayBeDone(_) | Sign::Paused(_) | Sign::Stopped(_));
    let is_delegating = matches!(&activity.sign, Sign::Calls(action) if action.verb == Verb::Delegate);
    let idle_since =
        report.filter(|report| report.status == Some(ProcessStatus::Idle)).map(|report| report.at);
    let is_at_work = |helper: &&Activity| {
        let timeouts = match helper.sign {
            Sign::Calls(_) => CALL_PATIENCE,
            Sign::Thinks | Sign::Retries(_) => MODEL_PATIENCE,
            _ => return false,
        };
        helper.at > activity.at
            && (!has_ended || (Some(helper.at) > idle_since && now.millis() - helper.at.millis() < timeouts))
    };
    match helpers.iter().filter(is_at_work).max_by_key(|helper| helper.at) {
        Some(helper) if has_ended || is_delegating => {
            (activity.sign, activity.at) = (helper.sign.clone(), helper.at)
        }
        _ if is_delegating => {
            activity.at = helpers.iter().map(|helper| helper.at).fold(activity.at, Ord::max)
        }
        _ => {}
    }
}
