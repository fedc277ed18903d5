//! Adds requests up into the rows of a table. Each is in exactly one row.

use std::{borrow::Cow, collections::HashMap, ops::AddAssign};

use chrono::{Datelike, Days, Months, NaiveDate};

use crate::model::*;

#[derive(Debug, Clone, Copy, Default)]
pub struct Sum {
    pub requests: u32,
    pub tokens: Tokens,
    pub logged: Option<f64>,
    pub estimated: Option<f64>,
    pub unpriced: u32,
    pub placeholders: u32,
}

impl AddAssign for Sum {
    fn add_assign(&mut self, other: Self) {
        let both = |a: Option<f64>, b: Option<f64>| a.zip(b).map(|(a, b)| a + b).or(a).or(b);
        self.requests += other.requests;
        self.tokens = [self.tokens, other.tokens].into_iter().sum();
        (self.logged, self.estimated) =
            (both(self.logged, other.logged), both(self.estimated, other.estimated));
        (self.unpriced, self.placeholders) =
            (self.unpriced + other.unpriced, self.placeholders + other.placeholders);
    }
}

impl Sum {
    pub fn row(self, key: Option<String>, label: String) -> UsageRow {
        UsageRow {
            key,
            label,
            tokens: self.tokens,
            spend: Spend::new(self.logged, self.estimated, self.unpriced),
            logged_usd: Usd::total([self.logged.map(Usd)]),
            requests: self.requests,
            placeholder_requests: self.placeholders,
            ..UsageRow::default()
        }
    }
}

/// The requests of one prompt to one model, within a quarter of an hour.
pub struct UsageBucket {
    /// Its number.
    pub session: i64,
    pub subtask: u32,
    pub millis: i64,
    pub model: String,
    pub sum: Sum,
}

/// Whose a session's requests are.
pub struct Spender {
    /// That of the session itself, or for a subagent, of the session that lists show.
    pub id: String,
    /// A subagent's own id.
    pub subagent_id: Option<String>,
    pub agent: Agent,
    /// For a child, its topmost parent's.
    pub folder: Option<String>,
}

/// The key, the first day and the last of the stretch that a day lies in.
fn stretch(by: Grouping, day: NaiveDate) -> (String, NaiveDate, NaiveDate) {
    let last = |first: NaiveDate| first.checked_add_months(Months::new(1))?.pred_opt();
    match by {
        Grouping::Week => {
            let monday = day - Days::new(day.weekday().num_days_from_monday().into());
            (day.format("%G-W%V").to_string(), monday, monday + Days::new(6))
        }
        Grouping::Month => {
            let first = day.with_day(1).unwrap_or(day);
            (day.format("%Y-%m").to_string(), first, last(first).unwrap_or(day))
        }
        _ => (day.to_string(), day, day),
    }
}

/// Without labels, but for those of times. `key_of` gives the key of a bucket, for the groupings that are not by time.
pub fn grouped<'a>(
    by: Grouping,
    buckets: &'a [UsageBucket],
    key_of: impl Fn(&'a UsageBucket) -> Option<Cow<'a, str>>,
) -> Vec<(Sum, UsageRow)> {
    if !matches!(by, Grouping::Day | Grouping::Week | Grouping::Month) {
        let mut sums: HashMap<_, Sum> = HashMap::new();
        buckets.iter().for_each(|bucket| *sums.entry(key_of(bucket)).or_default() += bucket.sum);
        let mut rows: Vec<_> =
            sums.into_iter().map(|(key, sum)| (sum, sum.row(key.map(String::from), String::new()))).collect();
        let worth = |row: &UsageRow| (row.spend.spent_usd.map_or(0.0, |it| it.0), row.tokens.all());
        rows.sort_by(|(_, a), (_, b)| {
            worth(b).partial_cmp(&worth(a)).unwrap_or(std::cmp::Ordering::Equal).then(a.key.cmp(&b.key))
        });
        return rows;
    }
    // Buckets come in the order of their times, so a day's bounds are looked up once.
    let (mut sums, mut end) = (Vec::<(Sum, Option<(String, NaiveDate, NaiveDate)>)>::new(), i64::MIN);
    for bucket in buckets {
        if bucket.millis >= end {
            let at = Timestamp::from_millis(bucket.millis);
            let stretch = at.map(|at| stretch(by, at.date()));
            end = at.map_or(1, |at| at.days_later(1).millis());
            sums.extend(
                sums.last().is_none_or(|(_, last)| *last != stretch).then_some((Sum::default(), stretch)),
            );
        }
        sums.last_mut().into_iter().for_each(|(sum, _)| *sum += bucket.sum);
    }
    let row = |(sum, stretch): (Sum, Option<(String, NaiveDate, NaiveDate)>)| match stretch {
        Some((key, first, last)) => (
            sum,
            UsageRow { days: Some((first.to_string(), last.to_string())), ..sum.row(Some(key.clone()), key) },
        ),
        None => (sum, sum.row(None, "No date".into())),
    };
    sums.into_iter().map(row).collect()
}
