//! A usage table as CSV.

use crate::{model::*, text::without_controls};

#[rustfmt::skip]
const HEADINGS: [&str; 12] = [
    "key", "label", "requests", "input", "output", "cacheRead", "cacheWrite", "spentUsd", "loggedUsd", "estimatedUsd", "unpricedRequests", "placeholderRequests",
];

/// A spreadsheet would run a cell that starts with one of these signs, so an apostrophe goes before it.
/// One that parts cells at a semicolon or a tab would find such a start in the middle.
fn as_text(text: &str) -> String {
    let guarded = |part: &str| {
        let is_formula =
            part.trim_start_matches([' ', '"']).starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']);
        if is_formula { format!("'{part}") } else { part.into() }
    };
    without_controls(text).replace(['\n', '\t'], " ").split(';').map(guarded).collect::<Vec<_>>().join(";")
}

/// It has no row for the total, which a sum of a column would count twice.
pub fn as_csv(usage: &Usage) -> Result<String, csv::Error> {
    let mut sheet = csv::Writer::from_writer(Vec::new());
    sheet.write_record(HEADINGS)?;
    for UsageRow { key, label, tokens, spend, logged_usd, requests, placeholder_requests, .. } in &usage.rows
    {
        let [spent, logged, estimated] =
            [spend.spent_usd, *logged_usd, spend.estimated_usd].map(|it| it.map(|it| it.0.to_string()));
        let (key, Tokens { input, output, cache_read, cache_write }) =
            (as_text(key.as_deref().unwrap_or_default()), tokens);
        let counts = (requests, input, output, cache_read, cache_write);
        sheet.serialize((
            key,
            as_text(label),
            counts,
            spent,
            logged,
            estimated,
            spend.unpriced_requests,
            placeholder_requests,
        ))?;
    }
    sheet.flush()?;
    Ok(String::from_utf8_lossy(sheet.get_ref()).into())
}
