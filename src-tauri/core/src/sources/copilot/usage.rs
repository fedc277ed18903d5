//! Counts tokens. Current versions log each request. Older ones log only a reply's output, and totals as they exit.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{
    model::*,
    sources::{
        Sink,
        json::{Lazy, Members},
    },
};

/// The bill is in billionths of a credit, and a credit is a cent.
const USD_PER_NANO_CREDIT: f64 = 1e-11;
const MAX_MODELS: usize = 32;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Usage {
    has_records: bool,
    /// By model, as the totals were last logged.
    totals: BTreeMap<String, (Tokens, f64)>,
    /// The output that replies have told of since then, and in all.
    output_since: u64,
    output_ever: u64,
}

fn tokens(usage: &Value) -> Tokens {
    let tokens = Tokens {
        input: usage.tokens("inputTokens"),
        output: usage.tokens("outputTokens"),
        cache_read: usage.tokens("cacheReadTokens"),
        cache_write: usage.tokens("cacheWriteTokens"),
    };
    tokens.with_cache_taken_out()
}

/// With a model of one's own the bill is 0, which means that it is not known.
fn cost(nano_credits: f64) -> Option<Usd> {
    (nano_credits > 0.0).then_some(Usd(nano_credits * USD_PER_NANO_CREDIT))
}

fn totals(shutdown: &Lazy) -> BTreeMap<String, (Tokens, f64)> {
    let metrics = shutdown.value("modelMetrics");
    let total = |(model, it): (&String, &Value)| {
        (model.clone(), (tokens(&it["usage"]), it.number("totalNanoAiu").unwrap_or(0.0)))
    };
    metrics.as_object().into_iter().flatten().take(MAX_MODELS).map(total).collect()
}

impl Usage {
    pub fn take_record(&mut self, out: &mut Sink, usage: &Value) {
        self.has_records = true;
        let (id, model) = (usage.string("apiCallId"), usage.string("model"));
        let cost = usage["copilotUsage"].number("totalNanoAiu").and_then(cost);
        out.take_usage(None, Request { id, model, tokens: tokens(usage), cost, ..Request::default() }, None);
    }

    pub fn take_reply(&mut self, out: &mut Sink, reply: &Lazy) {
        let Some(output) = reply.number("outputTokens").map(|it| it as u64).filter(|_| !self.has_records)
        else {
            return;
        };
        (self.output_since, self.output_ever) =
            (self.output_since.saturating_add(output), self.output_ever.saturating_add(output));
        let tokens = Tokens { output, ..Tokens::default() };
        out.take_usage(None, Request { model: reply.string("model"), tokens, ..Request::default() }, None);
    }

    /// What a fork has copied is in its later totals too.
    pub fn take_copy(&mut self, kind: &str, data: &Lazy) {
        if kind == "session.shutdown" {
            self.totals = totals(data);
        }
    }

    /// At an exit, what the totals have beyond what was counted becomes a request for each model.
    pub fn take_boundary(&mut self, out: &mut Sink, kind: &str, data: &Lazy) {
        if kind != "session.shutdown" || self.has_records || out.totals.subtask_count == 0 {
            return;
        }
        let now = totals(data);
        // Some versions began their totals again at each resume.
        let has_grown = |(model, (old, _)): (&String, &(Tokens, f64))| {
            now.get(model).is_some_and(|(new, _)| {
                new.input >= old.input && new.output >= old.output && new.cache_read >= old.cache_read
            })
        };
        let output = now.values().map(|(tokens, _)| *tokens).sum::<Tokens>().output;
        let is_running_total = self.totals.iter().all(has_grown) && output >= self.output_ever;
        let mut told =
            if is_running_total && self.totals.is_empty() { self.output_ever } else { self.output_since };
        for (model, (new, bill)) in &now {
            let (old, paid) =
                self.totals.get(model).copied().filter(|_| is_running_total).unwrap_or_default();
            let output = new.output.saturating_sub(old.output);
            let tokens = Tokens {
                input: new.input.saturating_sub(old.input),
                output: output.saturating_sub(told),
                cache_read: new.cache_read.saturating_sub(old.cache_read),
                cache_write: new.cache_write.saturating_sub(old.cache_write),
            };
            told = told.saturating_sub(output);
            if tokens != Tokens::default() {
                let request = Request {
                    model: Some(model.clone()),
                    tokens,
                    cost: cost(bill - paid),
                    ..Request::default()
                };
                // It is the sum of many requests, and so no measure of the context.
                let context = out.totals.context.clone();
                out.take_usage(None, request, None);
                out.totals.context = context;
            }
        }
        (self.totals, self.output_since) = (now, 0);
    }
}
