use std::{fmt, iter::Sum, ops::Add};

use serde::{Deserialize, Serialize};
use specta::Type;
use specta_typescript::Number;
use utoipa::ToSchema;

/// US dollars.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, Type, ToSchema)]
pub struct Usd(#[specta(type = Number)] pub f64);

impl Usd {
    /// The sum of the costs that are known, or `None` if none is.
    pub fn total(costs: impl IntoIterator<Item = Option<Self>>) -> Option<Self> {
        let sum = costs.into_iter().flatten().map(|cost| cost.0).reduce(Add::add)?;
        // Rounding hides the binary noise of a long sum, far below any price.
        Some(Self((sum * 1e9).round() / 1e9)).filter(|total| total.0.is_finite())
    }
}

impl fmt::Display for Usd {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if self.0 > 0.0 && self.0 < 0.005 { f.write_str("<$0.01") } else { write!(f, "${:.2}", self.0) }
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, Type, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Tokens {
    /// Leaves out the tokens read from or written to the cache.
    #[specta(type = Number)]
    pub input: u64,
    #[specta(type = Number)]
    pub output: u64,
    #[specta(type = Number)]
    pub cache_read: u64,
    #[specta(type = Number)]
    pub cache_write: u64,
}

impl Tokens {
    pub fn all(self) -> u64 {
        [self.output, self.cache_read, self.cache_write].into_iter().fold(self.input, u64::saturating_add)
    }

    /// For sources whose input count includes the cached tokens.
    pub(crate) fn with_cache_taken_out(self) -> Self {
        let cached = self.cache_read.saturating_add(self.cache_write);
        Self { input: self.input.checked_sub(cached).unwrap_or(self.input), ..self }
    }
}

impl Sum for Tokens {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        parts.fold(Self::default(), |a, b| Self {
            input: a.input.saturating_add(b.input),
            output: a.output.saturating_add(b.output),
            cache_read: a.cache_read.saturating_add(b.cache_read),
            cache_write: a.cache_write.saturating_add(b.cache_write),
        })
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Type, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Totals {
    /// The local midnight at which the day begins.
    pub day: super::Timestamp,
    pub prompts: u32,
    pub active_seconds: u32,
    /// Of all kinds, cached ones too.
    #[specta(type = Number)]
    pub tokens: u64,
    /// Null if no agent logged one.
    pub cost_usd: Option<Usd>,
    #[serde(flatten)]
    pub spend: super::Spend,
}
