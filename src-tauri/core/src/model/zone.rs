//! The time zone of whoever is looking, in which days begin and end.

use std::cell::Cell;

use chrono::{DateTime, Local, NaiveDate, TimeZone, Utc};
use chrono_tz::Tz;

/// This machine's own, unless it is named.
#[derive(Debug, Clone, Copy, Default)]
pub struct Zone(Option<Tz>);

// Days reach into queries, counts and filters alike, so the zone goes with the operation's thread.
thread_local!(static CURRENT: Cell<Zone> = Cell::default());

impl Zone {
    /// `name` is such as "America/New_York".
    pub fn named(name: &str) -> Option<Self> {
        name.parse().ok().map(Some).map(Self)
    }

    /// Runs an operation for someone in this zone.
    pub fn apply<T>(self, operation: impl FnOnce() -> T) -> T {
        struct Restore(Zone);
        impl Drop for Restore {
            fn drop(&mut self) {
                CURRENT.set(self.0);
            }
        }
        let _restore = Restore(CURRENT.replace(self));
        operation()
    }

    pub(super) fn current() -> Self {
        CURRENT.get()
    }

    pub(super) fn date_of(self, time: DateTime<Utc>) -> NaiveDate {
        self.0.map_or_else(
            || time.with_timezone(&Local).date_naive(),
            |zone| time.with_timezone(&zone).date_naive(),
        )
    }

    pub(super) fn start_of(self, date: NaiveDate) -> Option<DateTime<Utc>> {
        // Where summer time begins at midnight, the day begins at one.
        [0, 1].into_iter().filter_map(|hour| date.and_hms_opt(hour, 0, 0)).find_map(|time| match self.0 {
            Some(zone) => zone.from_local_datetime(&time).earliest().map(|time| time.to_utc()),
            None => Local.from_local_datetime(&time).earliest().map(|time| time.to_utc()),
        })
    }
}
