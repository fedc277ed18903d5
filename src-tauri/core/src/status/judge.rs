//! Works out a session's one state. What an agent reports outranks what is inferred, and when the
//! evidence is unclear, a session is not marked as needing the person.

use super::{
    evidence::{Evidence, Verdict},
    waiting::{SAME_EVENT, waiting},
};
use crate::model::*;

const MINUTE: i64 = 60_000;
/// With no process to show otherwise, a question older than this was left.
const ASK_LIFE: i64 = 8 * 60 * MINUTE;
/// A setting grants a request that the agent logs either way, and its first effect is logged, within this.
const APPROVAL_GRACE: i64 = 45_000;
/// How long a tool call may take to follow prose, and how long in a process known to be alive.
const PROSE_GRACE: i64 = 30_000;
const LIVE_PROSE_GRACE: i64 = 3 * MINUTE;
/// With no process to show otherwise, a background job has ended after this.
const JOB_LIFE: i64 = 30 * MINUTE;
const STALLING_RETRIES: u32 = 5;
/// How long silence is usual: while a model answers, while a tool runs, and while one runs in a process known to be alive.
const MODEL_TIMEOUT: i64 = 10 * MINUTE;
const CALL_TIMEOUT: i64 = 30 * MINUTE;
const LIVE_CALL_TIMEOUT: i64 = 120 * MINUTE;
/// With no process to show otherwise, a longer silence is an editor that was closed.
const STALL_LIFE: i64 = 3 * 60 * MINUTE;
/// A session that writes, but has no process here, runs in a container or has only just ended.
const UNLISTED_TIMEOUT: i64 = MINUTE;
const STALLING_FAILURES: u32 = 3;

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
    let verdict = |state, reason| Some(Verdict::new(state, reason, at));
    let idle = |why: &str| verdict(State::Idle, Reason::plain(why));
    let working = |reason| Some(Verdict::new(State::Working, reason, activity.turn_start.unwrap_or(at)));
    let is_alive = evidence.is_alive();
    let has_exited =
        evidence.lead.signal.as_ref().is_some_and(|signal| signal.sign == Sign::Exited && signal.at >= at);
    let is_gone = match evidence.process {
        Process::Alive(_) => false,
        Process::Dead => true,
        Process::Unknown | Process::Unseen(_) => has_exited,
        Process::Unlisted => {
            has_exited || silence > UNLISTED_TIMEOUT || matches!(activity.sign, Sign::Asks(_))
        }
    };

    if let Some(verdict) = waiting(evidence).filter(|_| !is_gone) {
        let life = match evidence.process {
            Process::Alive(_) => i64::MAX,
            Process::Unseen(_) => DAY_MILLIS,
            _ => ASK_LIFE,
        };
        let is_left = (now.millis() - verdict.since.millis()).abs() > life;
        return if is_left { idle("was left unanswered") } else { Some(verdict) };
    }
    if let Some(reason) = left_running(evidence, &activity, now).filter(|_| !is_gone) {
        return working(reason);
    }
    let is_reported_busy =
        is_alive && evidence.report().is_some_and(|it| it.status == Some(ProcessStatus::Busy));
    let (doing, timeout) = match &activity.sign {
        _ if silence.abs() > DAY_MILLIS && !is_reported_busy => return idle("has done nothing for a day"),
        Sign::Stopped(why) => return idle(why),
        Sign::Failed(error) => return verdict(State::Failed, failure(error)),
        Sign::MayBeDone(_) if silence < if is_alive { LIVE_PROSE_GRACE } else { PROSE_GRACE } && !is_gone => {
            return working(Reason::plain("writing its answer"));
        }
        Sign::Done(_) | Sign::MayBeDone(_) if evidence.parent_at > Some(at) => {
            return idle("has handed its result back");
        }
        Sign::Done(words) | Sign::MayBeDone(words) | Sign::Paused(words) => {
            return verdict(State::Finished, Reason::finished(words));
        }
        Sign::Exited => return idle("is no longer running"),
        _ if is_gone => return idle("is no longer running"),
        Sign::MayAsk(_) if silence > ASK_LIFE && !is_alive => return idle("was left unanswered"),
        Sign::MayAsk(action) if silence < grace(action) => (action.under_way(), APPROVAL_GRACE),
        Sign::MayAsk(action) => {
            let request = activity.pending.first().map(|call| call.request.clone());
            return Some(Verdict { request, ..Verdict::new(State::NeedsYou, action.wanted(), at) });
        }
        Sign::Streams if silence > MODEL_TIMEOUT => return idle("was left in the middle of a reply"),
        Sign::Streams => (Reason::plain("writing"), MODEL_TIMEOUT),
        // A request that is no longer open has been answered.
        Sign::Thinks | Sign::Asks(_) | Sign::WaitsForPermission => (Reason::plain("thinking"), MODEL_TIMEOUT),
        Sign::Retries(failures) if *failures >= STALLING_RETRIES && silence < STALL_LIFE => {
            return verdict(
                State::Stalled,
                Reason::plain(format!("has tried a failed request {failures} times")),
            );
        }
        Sign::Retries(_) => (Reason::plain("trying a failed request again"), MODEL_TIMEOUT),
        Sign::Calls(action) => (action.under_way(), if is_alive { LIVE_CALL_TIMEOUT } else { CALL_TIMEOUT }),
    };
    match activity.trail.repeated_failure.as_ref().filter(|it| it.failures >= STALLING_FAILURES) {
        _ if silence > if is_alive { ASK_LIFE } else { STALL_LIFE } && !is_reported_busy => {
            idle("was left unfinished")
        }
        _ if silence > timeout => {
            verdict(State::Stalled, Reason { lead: format!("went silent while {}", doing.lead), ..doing })
        }
        Some(repeated) => {
            let failing = repeated.action.under_way();
            let lead = format!("failed {} times in a row while {}", repeated.failures, failing.lead);
            Some(Verdict::new(State::Stalled, Reason { lead, ..failing }, repeated.since.unwrap_or(at)))
        }
        None => working(doing),
    }
}

/// A subagent's own state, given that of its session.
pub fn judge_helper(
    helper: &Actor,
    evidence: &Evidence,
    session: &Verdict,
    now: Timestamp,
) -> Option<Verdict> {
    if session.asker.as_ref() == Some(&helper.id) {
        return Some(session.clone());
    }
    let activity = at_work(helper, evidence, now).filter(|_| session.state.is_live())?;
    let report = evidence.report().map(|report| Report { status: None, ..report.clone() });
    let process = report.filter(|_| evidence.is_alive()).map_or(Process::Unknown, Process::Alive);
    judge(
        &Evidence {
            lead: Actor { activity: Some(activity), ..Actor::default() },
            process,
            ..Evidence::default()
        },
        now,
    )
}

/// What a turn that has ended has left running, in words.
fn left_running(evidence: &Evidence, activity: &Activity, now: Timestamp) -> Option<Reason> {
    if !matches!(activity.sign, Sign::Done(_) | Sign::MayBeDone(_) | Sign::Paused(_) | Sign::Stopped(_)) {
        return None;
    }
    let (report, silence) = (evidence.report(), now.millis() - activity.at.millis());
    let status = report.and_then(|report| report.status.as_ref());
    let is_running = |job: &&Job| {
        let is_possible = match job.kind {
            // An agent that reports its status reports these too.
            JobKind::Command => status != Some(&ProcessStatus::Idle),
            JobKind::Monitor => job.until.is_none_or(|until| now < until),
            // One that has a transcript is judged by that.
            JobKind::Subagent => {
                evidence.helpers.iter().all(|helper| !helper.id.ends_with(&job.id)) && silence < JOB_LIFE
            }
        };
        is_possible
            && Some(job.at) >= report.and_then(|it| it.started_at)
            && (evidence.is_alive() || silence < JOB_LIFE)
    };
    let is_reported = (status == Some(&ProcessStatus::Background)
        && (evidence.is_alive() || silence < DAY_MILLIS))
        || (matches!(activity.sign, Sign::Paused(_)) && silence < JOB_LIFE);
    match activity.jobs.iter().rfind(is_running) {
        Some(job) => {
            let doing = job.action.under_way();
            Some(Reason { lead: format!("has ended its turn, and is still {}", doing.lead), ..doing })
        }
        None => is_reported.then(|| Reason::plain("waiting on a background job")),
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

/// One account from the files, the hooks, the subagents and the process.
fn reconciled(evidence: &Evidence, now: Timestamp) -> Option<Activity> {
    let report = evidence.report();
    let fresh = || report.map(|report| Activity::new(Sign::Stopped("waits for a prompt".into()), report.at));
    let mut activity = evidence.lead.merged().or_else(fresh)?;
    let Some(Report { status: Some(status), at, .. }) = report else {
        take_helpers(&mut activity, evidence, now);
        return Some(activity);
    };
    let ahead = at.millis() - activity.at.millis();
    let is_quiet = now.millis() - activity.at.max(*at).millis() > MODEL_TIMEOUT;
    let is_over = matches!(status, ProcessStatus::Idle | ProcessStatus::Background);
    let stopped = || Some(Sign::Stopped("waits for a prompt".into()));
    let sign = match &activity.sign {
        Sign::Asks(_) | Sign::WaitsForPermission if *status == ProcessStatus::Busy && ahead > 0 => {
            let own = evidence.lead.activity.as_ref().map(|own| own.sign.clone());
            own.filter(|sign| !matches!(sign, Sign::Asks(_))).or(Some(Sign::Thinks))
        }
        Sign::MayBeDone(words) if is_over && ahead > -SAME_EVENT => Some(Sign::Done(words.clone())),
        Sign::Thinks | Sign::Calls(_) | Sign::Retries(_) if is_over && ahead >= 0 => stopped(),
        Sign::Asks(_) | Sign::WaitsForPermission if is_over && ahead > SAME_EVENT => stopped(),
        _ => None,
    };
    if let Some(sign) = sign {
        // A turn ends with its last words, however often the process says that it is idle.
        activity.at = if matches!(sign, Sign::Done(_)) { activity.at } else { activity.at.max(*at) };
        activity.sign = sign;
    }
    take_helpers(&mut activity, evidence, now);
    let is_busy = match activity.sign {
        _ if *status != ProcessStatus::Busy => false,
        Sign::Failed(_) => ahead >= 0,
        // A status from before the turn's end that has stood for long since was left behind.
        Sign::Done(_) | Sign::MayBeDone(_) | Sign::Paused(_) | Sign::Stopped(_) => ahead >= 0 || !is_quiet,
        _ => false,
    };
    Some(if is_busy {
        Activity { sign: Sign::Thinks, at: activity.at.max(*at), ..activity }
    } else {
        activity
    })
}

/// What a subagent is doing, unless it has ended or cannot still be at it.
fn at_work(helper: &Actor, evidence: &Evidence, now: Timestamp) -> Option<Activity> {
    let (activity, report) = (helper.activity.as_ref()?, evidence.report());
    let timeout = match activity.sign {
        Sign::Calls(_) | Sign::Asks(_) => CALL_TIMEOUT,
        Sign::Thinks | Sign::Retries(_) => MODEL_TIMEOUT,
        _ => return None,
    };
    let lead = evidence.lead.activity.as_ref();
    let is_job = lead.is_some_and(|lead| lead.jobs.iter().any(|job| helper.id.ends_with(&job.id)));
    let is_awaited =
        lead.is_some_and(|lead| matches!(&lead.sign, Sign::Calls(action) if action.verb == Verb::Delegate));
    let is_fresh = now.millis() - activity.at.millis() < timeout;
    let status = report.and_then(|report| Some((report.status.as_ref()?, report.at)));
    let has_outlived_turn = match status {
        Some((ProcessStatus::Idle | ProcessStatus::Background, at)) => activity.at > at,
        Some(_) => lead.is_none_or(|lead| Some(activity.at) >= lead.turn_start),
        None => lead.is_none_or(|lead| activity.at > lead.at),
    };
    let is_at_work =
        (is_job && (is_fresh || evidence.is_alive())) || (has_outlived_turn && (is_fresh || is_awaited));
    (is_at_work && Some(activity.at) >= report.and_then(|it| it.started_at)).then(|| activity.clone())
}

/// While a subagent works so does its lead, even one that has ended its own turn.
fn take_helpers(activity: &mut Activity, evidence: &Evidence, now: Timestamp) {
    let has_ended =
        matches!(activity.sign, Sign::Done(_) | Sign::MayBeDone(_) | Sign::Paused(_) | Sign::Stopped(_));
    let is_delegating = matches!(&activity.sign, Sign::Calls(action) if action.verb == Verb::Delegate);
    match evidence.helpers.iter().filter_map(|helper| at_work(helper, evidence, now)).max_by_key(|it| it.at) {
        Some(helper) if has_ended || is_delegating => (activity.sign, activity.at) = (helper.sign, helper.at),
        _ if is_delegating => {
            let times = evidence.helpers.iter().filter_map(|helper| Some(helper.activity.as_ref()?.at));
            activity.at = times.fold(activity.at, Ord::max);
        }
        _ => {}
    }
}
