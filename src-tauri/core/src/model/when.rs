use std::str::FromStr;

use chrono::{Datelike, NaiveDate};
use serde::Deserialize;

use super::{DAY_MILLIS, Timestamp};

/// One end of a span of time, as a person or a script writes it.
#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(try_from = "String")]
pub enum When {
    At(Timestamp),
    On(NaiveDate),
    DaysAgo(u16),
    HoursAgo(u16),
    /// From the beginning, or up to the end of today.
    AllTime,
}

impl When {
    pub fn start(self, now: Timestamp) -> Timestamp {
        self.edge(now, 0)
    }

    /// The first moment after it.
    pub fn end(self, now: Timestamp) -> Timestamp {
        self.edge(now, 1)
    }

    fn edge(self, now: Timestamp, days_later: i64) -> Timestamp {
        match self {
            Self::At(time) => time,
            Self::On(day) => Timestamp::start_of(day).unwrap_or(now).days_later(days_later),
            Self::DaysAgo(days) => now.days_later(days_later - i64::from(days)),
            // The first day that has a midnight after 1970 began, in every zone.
            Self::AllTime if days_later == 0 => Timestamp::from_millis(2 * DAY_MILLIS).unwrap_or(now),
            Self::AllTime => now.days_later(days_later),
            Self::HoursAgo(hours) => {
                Timestamp::from_millis(now.millis() - i64::from(hours) * 3_600_000).unwrap_or(now)
            }
        }
    }
}

impl FromStr for When {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let on =
            || text.parse::<NaiveDate>().ok().filter(|day| (1970..=9999).contains(&day.year())).map(Self::On);
        let of = |unit| text.strip_suffix(unit)?.parse::<u16>().ok();
        let days = of('d').or_else(|| of('w')?.checked_mul(7));
        let ago = days.map(Self::DaysAgo).or(of('h').map(Self::HoursAgo));
        (Timestamp::parse(text).map(Self::At).or_else(on).or(ago).or((text == "all").then_some(Self::AllTime)))
            .ok_or("give a day such as 2026-03-01, an age such as 12h, 7d or 2w, or a time such as 2026-03-01T09:00:00Z")
    }
}

impl TryFrom<String> for When {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}
