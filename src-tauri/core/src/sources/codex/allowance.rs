//! What a count of tokens says besides: the account's limits, and the size of the context.

use crate::{
    model::*,
    sources::{
        Sink,
        json::{Lazy, Members},
    },
};

pub fn take(out: &mut Sink, event: &Lazy) {
    if let Some(window) = event.object("info").number("model_context_window") {
        (out.totals.context.window, out.totals.context.is_reported) = (Some(window as u64), true);
    }
    let (limits, Some(read_at)) = (event.value("rate_limits"), out.at) else { return };
    let limit = limits.string("limit_id").filter(|id| id != "codex").unwrap_or_default();
    // Which of the two is the week differs between versions.
    for window in [&limits["primary"], &limits["secondary"]] {
        let Some((used_percent, minutes)) =
            window.number("used_percent").zip(window.number("window_minutes"))
        else {
            continue;
        };
        let after_reading =
            window.number("resets_in_seconds").map(|left| read_at.millis() as f64 / 1000.0 + left);
        let resets_at = window
            .number("resets_at")
            .or(after_reading)
            .and_then(|at| Timestamp::from_millis((at * 1000.0) as i64));
        // The oldest versions give a minute less.
        let (agent, window_minutes) = (Agent::new("codex"), ((minutes / 5.0).round() * 5.0) as u32);
        let allowance =
            Allowance { agent, limit: limit.clone(), window_minutes, used_percent, resets_at, read_at };
        out.rows.allowances.insert((limit.clone(), window_minutes), allowance);
    }
}
