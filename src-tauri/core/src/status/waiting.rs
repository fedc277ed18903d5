//! Works out whether a session waits for the person, and which request is the open one.

use super::evidence::{Evidence, Verdict};
use crate::model::*;

/// Two sources' times for one event differ by less.
pub const SAME_EVENT: i64 = 2000;
/// A call may be logged this long after the dialog that it opened was reported.
const LOGGED_LATE: i64 = 250;

struct Ask<'a> {
    actor: &'a Actor,
    reason: &'a Reason,
    request: Option<&'a OpenRequest>,
    at: Timestamp,
    is_harmless: bool,
}

/// `None` if it does not wait.
pub fn waiting(evidence: &Evidence) -> Option<Verdict> {
    let actors = || [&evidence.lead].into_iter().chain(&evidence.helpers);
    let report = evidence.report().and_then(|report| Some((report.status.as_ref()?, report.at)));
    let started_at = evidence.report().and_then(|report| report.started_at);
    let is_current = |ask: &Ask| Some(ask.at) >= started_at;
    // Dialogs are shown in the order in which they were asked for.
    let mut known: Vec<_> = actors().filter_map(known_ask).filter(is_current).collect();
    known.sort_by_key(|ask| ask.at);
    let notified = evidence.lead.merged().filter(|it| it.sign == Sign::WaitsForPermission).map(|it| it.at);

    let (since, unnamed) = match report {
        Some((ProcessStatus::Permission, at)) => (at, Reason::plain("waits for your permission")),
        Some((ProcessStatus::Waiting(None), at)) => (at, Reason::plain("waits for your answer")),
        Some((ProcessStatus::Waiting(Some(what)), at)) => (at, Reason::quoting("waits for you", what)),
        _ => {
            // A later status says that it was answered. An idle one may be written just after a question.
            let answered_until = report.map(|(status, at)| {
                at.millis() - if *status == ProcessStatus::Busy { 0 } else { SAME_EVENT }
            });
            known.retain(|ask| Some(ask.at.millis()) >= answered_until);
            let notified = notified.filter(|at| Some(at.millis()) >= answered_until);
            (known.first().map(|ask| ask.at).or(notified)?, Reason::plain("waits for your permission"))
        }
    };
    // What is neither a question nor a permission is about no call.
    let may_be_call = !matches!(report, Some((ProcessStatus::Waiting(Some(_)), _)));
    let mut candidates: Vec<_> =
        actors().filter_map(first_pending).filter(|ask| may_be_call && is_current(ask)).collect();
    // A hook's request that was allowed still looks open while its call runs, but then another began this wait.
    let is_this_wait = |ask: &Ask| ask.at.millis() >= since.millis() - SAME_EVENT;
    let ask = match known.iter().position(is_this_wait) {
        Some(at) => Some(known.swap_remove(at)),
        None if known.is_empty() || candidates.len() > 1 => {
            likeliest(&candidates, since).map(|at| candidates.swap_remove(at))
        }
        None => known.into_iter().next(),
    };
    Some(match ask {
        Some(Ask { actor, reason, request, .. }) => Verdict {
            request: request.cloned(),
            asker: Some(actor.id.clone()).filter(|id| *id != evidence.lead.id),
            ..Verdict::new(State::NeedsYou, reason.clone(), since)
        },
        None if candidates.len() > 1 => Verdict::new(
            State::NeedsYou,
            Reason::plain(format!("{}, but its files do not say for which call", unnamed.lead)),
            since,
        ),
        None => Verdict::new(State::NeedsYou, unnamed, since),
    })
}

/// A question in the actor's files, or a request that a hook told of and nothing has ended since.
fn known_ask(actor: &Actor) -> Option<Ask<'_>> {
    fn ask<'a>(actor: &'a Actor, activity: &'a Activity) -> Option<Ask<'a>> {
        let Sign::Asks(reason) = &activity.sign else { return None };
        let request = activity.pending.first().map(|call| &call.request);
        Some(Ask { actor, reason, request, at: activity.at, is_harmless: false })
    }
    let (own, signal) = (actor.activity.as_ref(), actor.signal.as_ref());
    let is_overruled = |own: &&Activity| {
        signal.is_some_and(|signal| {
            signal.at >= own.at && !matches!(signal.sign, Sign::Exited | Sign::WaitsForPermission)
        })
    };
    // Another call of the same reply may have ended since the hook, while this one still waits.
    let is_open = |hooked: &Ask| {
        let is_it = |call: &PendingCall| {
            call.at <= hooked.at
                && call.request.tool == hooked.request.map_or("", |it| &it.tool)
                && call.reason == *hooked.reason
        };
        own.is_none_or(|own| hooked.at >= own.at || own.pending.iter().any(is_it))
    };
    let hooked = signal.and_then(|signal| ask(actor, signal)).filter(is_open);
    hooked.or_else(|| ask(actor, own.filter(|own| !is_overruled(own))?))
}

fn first_pending(actor: &Actor) -> Option<Ask<'_>> {
    let pending = &actor.activity.as_ref()?.pending;
    // A harmless call runs beside those that follow it, so one of those may be the one that waits.
    let call =
        pending.iter().find(|call| !call.is_harmless).or(pending.first().filter(|_| pending.len() == 1))?;
    Some(Ask {
        actor,
        reason: &call.reason,
        request: Some(&call.request),
        at: call.at,
        is_harmless: call.is_harmless,
    })
}

/// The one call that can have begun a wait at that time, if there is only one.
fn likeliest(calls: &[Ask], since: Timestamp) -> Option<usize> {
    let only = |fits: &dyn Fn(&Ask) -> bool| {
        let mut found = (0..calls.len()).filter(|at| fits(&calls[*at]));
        found.next().filter(|_| found.next().is_none())
    };
    let is_timely = |call: &Ask| (-LOGGED_LATE..=SAME_EVENT).contains(&(since.millis() - call.at.millis()));
    let has_only_harmless = calls.iter().all(|call| call.is_harmless);
    match calls.iter().any(is_timely) {
        true => only(&|call| is_timely(call) && (has_only_harmless || !call.is_harmless)),
        false => only(&|call| !call.is_harmless),
    }
}
