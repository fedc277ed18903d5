//! Turns the ways in which agents describe a change into one form of diff.

use std::time::Duration;

use similar::{ChangeTag, TextDiff};

/// Past this, the diff is still right, only not the shortest.
const PATIENCE: Duration = Duration::from_millis(100);

pub fn between(old: &str, new: &str) -> String {
    let (old, new): (Vec<_>, Vec<_>) = (old.lines().collect(), new.lines().collect());
    let mut diff = String::new();
    for change in TextDiff::configure().timeout(PATIENCE).diff_slices(&old, &new).iter_all_changes() {
        let sign = match change.tag() {
            ChangeTag::Equal => ' ',
            ChangeTag::Delete => '-',
            ChangeTag::Insert => '+',
        };
        push_line(&mut diff, sign, change.value());
    }
    diff
}

pub fn all_new(content: &str) -> String {
    let mut diff = String::with_capacity(content.len() * 9 / 8);
    for line in content.lines() {
        push_line(&mut diff, '+', line);
    }
    diff
}

/// A unified diff without its file headers, which would be counted as changed lines.
pub fn hunks_of(unified: &str) -> String {
    let start = if unified.starts_with("@@") { None } else { unified.find("\n@@") };
    unified[start.map_or(0, |at| at + 1)..].lines().flat_map(|line| [line, "\n"]).collect()
}

fn push_line(diff: &mut String, sign: char, line: &str) {
    diff.push(sign);
    diff.push_str(line);
    diff.push('\n');
}
