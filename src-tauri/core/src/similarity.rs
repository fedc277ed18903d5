//! Fuzzy search by runs of three letters, which forgives spelling and needs no spaces between words.

use std::collections::{HashMap, HashSet};

/// Below this share of the query, a match is chance.
const LEAST_SCORE: f64 = 0.04;

fn runs(text: &str) -> HashSet<Vec<char>> {
    let text = text.to_lowercase();
    let words = text.split(|c: char| !c.is_alphanumeric()).map(|word| word.chars().collect::<Vec<_>>());
    // Two characters are a whole word in Chinese, Japanese and Korean.
    let width = |word: &[char]| if word.iter().any(|c| *c >= '\u{2e80}') { 2 } else { 3 };
    words.flat_map(|word| word.windows(width(&word)).map(<[char]>::to_vec).collect::<Vec<_>>()).collect()
}

/// The places of the texts that are like the query, best first, with scores up to 1. A run counts
/// for more the fewer texts have it, and a long text has to match more.
pub fn ranked(query: &str, texts: impl IntoIterator<Item = String>) -> Vec<(usize, f64)> {
    let texts: Vec<_> = texts.into_iter().map(|text| runs(&text)).collect();
    let mut counts = HashMap::<_, f64>::new();
    texts.iter().flatten().for_each(|run| *counts.entry(run).or_default() += 1.0);
    let weight = |run: &Vec<char>| {
        counts.get(run).map_or(0.0, |count| (1.0 + texts.len() as f64 / count).ln().powi(2))
    };
    let query = runs(query);
    let length = |runs: &HashSet<Vec<char>>| runs.iter().map(weight).sum::<f64>().sqrt();
    let query_length = length(&query);
    let score = |text: &HashSet<_>| {
        text.intersection(&query).map(weight).sum::<f64>() / (query_length * length(text))
    };
    // Unrelated words often share one run of three, as "about" and "checkout" do.
    let is_chance = |text: &HashSet<Vec<char>>| matches!(text.intersection(&query).collect::<Vec<_>>()[..], [run] if run.len() == 3);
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
