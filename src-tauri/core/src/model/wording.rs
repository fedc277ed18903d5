//! The words for states and lengths of time. The UI's bindings are generated from these tables.

use serde::Serialize;
use serde_json::{Value, json};
use strum::VariantArray;

use super::{Outcome, PlanStatus, State, SubtaskKind};

const MINUTE: u64 = 60;
const HOUR: u64 = 60 * MINUTE;
const DAY: u64 = 24 * HOUR;

/// From so many seconds on, a duration is told in these units. The longest comes first.
const DURATION_STEPS: [(u64, &[(u64, &str)]); 5] = [
    (2 * DAY, &[(DAY, "d")]),
    (10 * HOUR, &[(HOUR, "h")]),
    (HOUR, &[(HOUR, "h"), (MINUTE, "m")]),
    (MINUTE, &[(MINUTE, "m")]),
    (0, &[(1, "s")]),
];

/// As in "45s", "1h 30m" or "2d". It is rounded down.
pub fn duration(seconds: impl Into<i64>) -> String {
    let mut left = seconds.into().max(0).unsigned_abs();
    let units = DURATION_STEPS.iter().find(|(from, _)| left >= *from).map_or(&[][..], |step| step.1);
    let mut parts = Vec::new();
    for (size, sign) in units {
        if left >= *size || parts.is_empty() {
            parts.push(format!("{}{sign}", left / size));
        }
        left %= size;
    }
    parts.join(" ")
}

/// For text that is not drawn again each second.
pub fn duration_in_minutes(seconds: i64) -> String {
    if seconds < 60 { "<1m".into() } else { duration(seconds) }
}

/// Each table, with the name that it has in the UI.
pub fn wording_tables() -> [(&'static str, Value); 5] {
    fn labels<T: VariantArray + Serialize + Copy>(label: fn(T) -> &'static str) -> Value {
        let entry = |value: &T| Some((json!(value).as_str()?.to_owned(), label(*value)));
        T::VARIANTS.iter().filter_map(entry).collect()
    }
    [
        ("DURATION_STEPS", json!(DURATION_STEPS)),
        ("KIND_NAMES", labels(SubtaskKind::label)),
        ("OUTCOME_NAMES", labels(Outcome::label)),
        ("PLAN_STATUSES", json!(PlanStatus::names())),
        ("STATE_NAMES", labels(State::label)),
    ]
}
