//! Counts the tries of a request that keeps failing.

use serde::{Deserialize, Serialize};

use super::record::Record;
use crate::model::Timestamp;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Retries {
    /// Each try of one request has the same.
    digest: Option<String>,
    repeats: u32,
    /// Older versions log each error, and newer ones each try.
    errors: u32,
    at: Option<Timestamp>,
}

impl Retries {
    pub fn take_try(&mut self, record: &Record) {
        let digest = record.string("requestDigest");
        self.repeats =
            if digest.is_some() && digest == self.digest { self.repeats.saturating_add(1) } else { 0 };
        (self.digest, self.at) = (digest, record.time("timestamp"));
    }

    pub fn take_error(&mut self, at: Option<Timestamp>) {
        (self.errors, self.at) = (self.errors.saturating_add(1), at);
    }

    /// The first try can be logged before its prompt, so the digest stays.
    pub fn take_prompt(&mut self) {
        (self.repeats, self.errors) = (0, 0);
    }

    /// How often it has failed, and when it was last tried.
    pub fn failures(&self) -> Option<(u32, Timestamp)> {
        Some((self.repeats.max(self.errors), self.at?)).filter(|(failures, _)| *failures > 0)
    }
}
