//! The date that Taskmaster adds to a description after a short note.

use chrono::{Datelike, Local};
use icu_datetime::{DateTimeFormatter, fieldsets::YMD, input::Date, options::YearStyle};
use icu_locale_core::Locale;

use crate::{Env, model::Timestamp};

/// Taskmaster counts as JavaScript does, in UTF-16 units.
const SHORT_PROMPT_UNITS: usize = 100;

/// ` [Updated: DATE]` with today's local date in the person's locale, if the prompt is short.
pub fn description_suffix(prompt: &str, now: Timestamp, env: &Env) -> Option<String> {
    if prompt.encode_utf16().count() >= SHORT_PROMPT_UNITS {
        return None;
    }
    let today = now.utc().with_timezone(&Local);
    let date = Date::try_new_iso(today.year(), today.month() as u8, today.day() as u8).ok()?;
    let format = |locale: &str| {
        let fields = YMD::short().with_year_style(YearStyle::Full);
        Some(
            DateTimeFormatter::try_new(locale.parse::<Locale>().ok()?.into(), fields)
                .ok()?
                .format(&date)
                .to_string(),
        )
    };
    Some(format!(
        " [Updated: {}]",
        env.locale().and_then(|locale| format(&locale)).or_else(|| format("en-US"))?
    ))
}
