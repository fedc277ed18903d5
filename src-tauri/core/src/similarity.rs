//! Fuzzy search by runs of three letters, which forgives spelling and needs no spaces between words.

use std::collections::{HashMap, HashSet};

/// Below this share of the query, a match is chance.
const LEAST_SCORE: f64 = 0.04;

/// A run of two ends in a space.
type Run = [char; 3];

fn runs(text: &str) -> HashSet<Run> {
    let (mut runs, mut last) = (HashSet::new(), [' '; 3]);
    for letter in text.chars().flat_map(char::to_lowercase) {
        last = [last[1], last[2], if letter.is_alphanumeric() { letter } else { ' ' }];
        // Two characters are a whole word in Chinese, Japanese and Korean.
        if last[1..].iter().all(|letter| *letter >= '\u{2e80}') {
            runs.insert([last[1], last[2], ' ']);
        } else if !last.contains(&' ') {
            runs.insert(last);
        }
    }
    runs
}

/// The places of the texts that are like the query, best first, with scores up to 1. A run counts
/// for more the fewer texts have it, and a long text has to match more.
pub fn ranked(query: &str, texts: impl IntoIterator<Item = String>) -> Vec<(usize, f64)> {
    let texts: Vec<_> = texts.into_iter().map(|text| runs(&text)).collect();
    let mut counts = HashMap::<_, f64>::new();
    texts.iter().flatten().for_each(|run| *counts.entry(run).or_default() += 1.0);
    let weight =
        |run: &Run| counts.get(run).map_or(0.0, |count| (1.0 + texts.len() as f64 / count).ln().powi(2));
    let query = runs(query);
    let length = |runs: &HashSet<Run>| runs.iter().map(weight).sum::<f64>().sqrt();
    let query_length = length(&query);
    let score = |text: &HashSet<_>| {
        text.intersection(&query).map(weight).sum::<f64>() / (query_length * length(text))
    };
    // Unrelated words often share one run of three, as "about" and "checkout" do.
    let is_chance = |text: &HashSet<Run>| matches!(text.intersection(&query).collect::<Vec<_>>()[..], [run] if run[2] != ' ');
    let mut scores: Vec<_> = texts
        .iter()
        .map(score)
        .enumerate()
        .filter(|(at, score)| *score >= LEAST_SCORE && !is_chance(&texts[*at]))
        .collect();
    // Rounded, since sums over sets differ in their last digits from run to run.
    scores.sort_by_key(|(place, score)| ((score * -1e6) as i64, *place));
    scores
}
