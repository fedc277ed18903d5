//! What Claude Code gives its status line. A subscription's limits are told nowhere else.

use serde_json::Value;

use super::paths::CLAUDE;
use crate::{model::*, sources::json::Members};

const WINDOWS: [(&str, u32, &str); 2] = [("five_hour", 300, "5h"), ("seven_day", 10_080, "week")];

pub fn read(input: &Value, read_at: Timestamp) -> StatusReading {
    let (context, mut allowances) = (&input["context_window"], Vec::new());
    let mut parts = Vec::from_iter(input["model"].string("display_name"));
    parts.extend(context.number("used_percentage").map(|used| format!("context {used:.0}%")));
    for (key, window_minutes, name) in WINDOWS {
        let window = &input["rate_limits"][key];
        let Some(used_percent) = window.number("used_percentage") else { continue };
        let resets_at =
            window.number("resets_at").and_then(|at| Timestamp::from_millis((at * 1000.0) as i64));
        allowances.push(Allowance {
            agent: CLAUDE,
            limit: String::new(),
            window_minutes,
            used_percent,
            resets_at,
            read_at,
        });
        parts.push(format!("{name} {used_percent:.0}%"));
    }
    StatusReading {
        session_id: input.string("session_id").unwrap_or_default(),
        context_window: context["context_window_size"].as_u64(),
        line: parts.join(" · "),
        allowances,
    }
}
