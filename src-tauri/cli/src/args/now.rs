use chrono::{Local, NaiveDate, NaiveTime};
use yardlight_core::{
    api::HitKind,
    model::{Agent, Timestamp},
};

use super::one_of;

#[derive(clap::Args)]
pub struct Now {
    /// Take an item off first: a session by its id, or anything else by its key in --json
    #[arg(long, value_name = "ID")]
    pub dismiss: Vec<String>,
}

#[derive(clap::Args)]
pub struct Search {
    /// Words that must all be there. Punctuation is text; put -- before a word that starts with a dash
    #[arg(required = true, value_name = "QUERY")]
    pub words: Vec<String>,
    /// Only in this project, by its path or name
    #[arg(long)]
    pub project: Option<String>,
    /// Only this agent's
    #[arg(long, value_parser = one_of::<Agent>(Agent::ALL.map(Agent::id)))]
    pub agent: Option<Agent>,
    /// Only hits of this kind
    #[arg(long, value_parser = one_of::<HitKind>(HitKind::ALL.map(HitKind::id)))]
    pub kind: Option<HitKind>,
    /// From this day on, as in 2026-03-01, or from a number of days ago, as in 7d
    #[arg(long, value_name = "DATE", value_parser = |text: &str| day(text, 0))]
    pub since: Option<Timestamp>,
    /// Up to the end of this day
    #[arg(long, value_name = "DATE", value_parser = |text: &str| day(text, 1))]
    pub until: Option<Timestamp>,
    /// Show at most this many
    #[arg(long, value_name = "N", default_value_t = 30)]
    pub limit: u32,
}

/// The start of a local day, or of one `days_later`. A full time is taken as it is.
fn day(text: &str, days_later: i64) -> Result<Timestamp, &'static str> {
    let noon = |date: NaiveDate| {
        date.and_time(NaiveTime::from_hms_opt(12, 0, 0)?).and_local_timezone(Local).single()
    };
    let date = || Timestamp::from_millis(noon(text.parse().ok()?)?.timestamp_millis());
    let ago = || Some(Timestamp::now().days_later(-i64::from(text.strip_suffix('d')?.parse::<u16>().ok()?)));
    (Timestamp::parse(text).or_else(|| Some(date().or_else(ago)?.days_later(days_later))))
        .ok_or("give a day such as 2026-03-01, or a number of days such as 7d")
}
