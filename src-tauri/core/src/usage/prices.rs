//! What a request would cost at the API's prices of its own day.

use std::{collections::HashMap, time::SystemTime};

use genai_prices::{Calculator, PriceCalculation, PriceRequest, Usage, UsageKey};
use parking_lot::Mutex;

use crate::model::{OwnPrice, PriceSettings, Timestamp, Tokens};

/// The last day on which many prices in the table of genai-prices 0.2.1 were checked, since it has no date of its own. Change it with that crate's version.
const BUNDLED_AS_OF: &str = "2026-10-19T12:00:00Z";
/// These models' fast mode costs so many times the usual. The table has that only under a gateway's names for them.
const FAST_MODE: [(&str, f64); 4] =
    [("opus-4-6", 6.0), ("opus-4-7", 6.0), ("opus-4-8", 2.0), ("opus-5", 2.0)];
const USUAL_SPEEDS: [&str; 4] = ["standard", "default", "auto", "normal"];

/// What a request's price depends on.
#[derive(Default)]
pub struct Billed<'a> {
    pub model: &'a str,
    pub speed: Option<&'a str>,
    pub at: Option<Timestamp>,
    pub tokens: Tokens,
    /// A part of its cache writes.
    pub cache_write_1h: u64,
    pub web_searches: u32,
}

pub struct Prices {
    pub settings: PriceSettings,
    /// `None` for the bundled one, which is decoded when it is first needed.
    table: Option<Calculator>,
    /// By a model's name as it was logged, its provider and its name in the table. Matching them is most of the work.
    known: Mutex<HashMap<String, Option<(String, String)>>>,
}

impl Default for PriceSettings {
    fn default() -> Self {
        Self {
            as_of: Timestamp::parse(BUNDLED_AS_OF).expect("a valid time"),
            table_file: None,
            own: Default::default(),
        }
    }
}

impl Prices {
    /// Fails with the cause, for a table that is not valid.
    pub fn new(settings: PriceSettings, table: Option<&str>) -> Result<Self, String> {
        let table = table.map(Calculator::from_json).transpose().map_err(|cause| cause.to_string())?;
        match table.as_ref().is_some_and(|table| table.providers().all(|it| it.models().next().is_none())) {
            true => Err("it has no models".into()),
            false => Ok(Self { settings, table, known: Mutex::default() }),
        }
    }

    fn table(&self) -> &Calculator {
        self.table.as_ref().unwrap_or_else(|| Calculator::bundled())
    }

    fn find(&self, model: &str) -> Option<(String, String)> {
        let look = || {
            let ask = |provider: Option<&str>, name: &str| {
                let nothing = Usage::new();
                let request = PriceRequest::new(name, &nothing);
                let found = self
                    .table()
                    .calculate(&provider.into_iter().fold(request, PriceRequest::with_provider_id))
                    .ok()?;
                Some((found.provider_id, name.to_owned()))
            };
            // A gateway puts the vendor's name first, and Bedrock a region's too.
            let bare = model.rsplit('/').next().unwrap_or(model);
            let by_gateway = || model.contains('/').then(|| ask(Some("openrouter"), model))?;
            ask(None, model)
                .or_else(by_gateway)
                .or_else(|| ask(None, bare))
                .or_else(|| bare.contains(".anthropic.").then(|| ask(Some("aws"), bare))?)
        };
        self.known.lock().entry(model.into()).or_insert_with(look).clone()
    }

    pub fn own(&self, model: &str) -> Option<&OwnPrice> {
        self.settings.own.iter().find(|(name, _)| name.eq_ignore_ascii_case(model)).map(|(_, price)| price)
    }

    /// In US dollars. `None` if the model, or its price at that speed, is not known.
    pub fn of(&self, billed: &Billed) -> Option<f64> {
        if let Some(own) = self.own(billed.model) {
            return Some(at_own_price(own, billed.tokens));
        }
        let ((provider, name), usage) = (self.find(billed.model)?, usage_of(billed));
        let price = |at: Option<Timestamp>, tier: Option<&str>| -> Option<PriceCalculation> {
            let request = PriceRequest::new(&name, &usage).with_provider_id(&provider);
            let request = request.with_timestamp(at.map_or_else(SystemTime::now, |at| at.utc().into()));
            self.table()
                .calculate(
                    &tier.into_iter().fold(request, |it, tier| it.with_price_context("service_tier", tier)),
                )
                .ok()
        };
        let usual = price(billed.at, None)?;
        let Some(speed) = billed.speed.filter(|speed| !USUAL_SPEEDS.contains(speed)) else {
            return Some(usual.total_price);
        };
        let ratio_at = |at| {
            Some(price(at, Some(speed))?.total_price / price(at, None)?.total_price)
                .filter(|it| it.is_finite() && *it != 1.0)
        };
        let fast_mode = || {
            FAST_MODE
                .iter()
                .find(|(model, _)| speed == "fast" && usual.model_id.ends_with(model))
                .map(|it| it.1)
        };
        // The table knows the other tiers only from its last weeks on, so an earlier request is given that ratio.
        Some(
            usual.total_price
                * ratio_at(billed.at).or_else(|| ratio_at(Some(self.settings.as_of))).or_else(fast_mode)?,
        )
    }

    /// The most tokens that a model takes.
    pub fn context_window(&self, model: &str) -> Option<u64> {
        let ((provider, name), nothing) = (self.find(model)?, Usage::new());
        let id = self
            .table()
            .calculate(&PriceRequest::new(&name, &nothing).with_provider_id(&provider))
            .ok()?
            .model_id;
        self.table()
            .providers()
            .find(|it| it.id() == provider)?
            .models()
            .find(|it| it.id() == id)?
            .context_window()
    }
}

fn at_own_price(price: &OwnPrice, tokens: Tokens) -> f64 {
    let parts = [
        (tokens.input, price.input),
        (tokens.output, price.output),
        (tokens.cache_read, price.cache_read.unwrap_or(price.input)),
        (tokens.cache_write, price.cache_write.unwrap_or(price.input)),
    ];
    parts.iter().map(|(count, price)| *count as f64 * price.0).sum::<f64>() / 1e6
}

/// The table's input count includes the cache's, and picks the tier at which the whole request is charged.
fn usage_of(Billed { tokens, cache_write_1h, web_searches, .. }: &Billed) -> Usage {
    let counts = [
        (UsageKey::INPUT_TOKENS, tokens.all() - tokens.output),
        (UsageKey::OUTPUT_TOKENS, tokens.output),
        (UsageKey::CACHE_READ_TOKENS, tokens.cache_read),
        (UsageKey::CACHE_WRITE_TOKENS, tokens.cache_write),
        (UsageKey::CACHE_WRITE_1H_TOKENS, *cache_write_1h),
        (UsageKey::WEB_SEARCHES, u64::from(*web_searches)),
    ];
    counts.into_iter().filter(|(_, count)| *count > 0).map(|(key, count)| (key, count as f64)).collect()
}
