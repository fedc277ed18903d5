//! Finds the calls behind each hunk, by the lines that they added and removed.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::{hunks, patch, story::Deed};
use crate::model::*;

/// The calls that the hunks of one answer point to.
#[derive(Default)]
pub struct Origins {
    pub all: Vec<EditOrigin>,
    places: HashMap<(String, u32), u32>,
}

/// Whatever its indentation, which a formatter may have changed since.
fn changed_lines(diff: &str) -> impl Iterator<Item = (u8, &str)> {
    let changed = diff.lines().filter(|line| line.starts_with(['+', '-']));
    changed.map(|line| (line.as_bytes()[0], line[1..].trim()))
}

fn own_diff(step: &FileStep) -> String {
    let [before, after] =
        [&step.before, &step.after].map(|it| it.as_ref().map(|it| it.text().unwrap_or_default()));
    let whole =
        before.zip(after).map(|(old, new)| patch::hunks_between(&patch::lines(old), &patch::lines(new)));
    whole.or(step.hunks.clone()).unwrap_or(step.shown.clone())
}

/// Whether [`own_diff`] is made of the file's lines, and not of the parts of them that a call named.
fn has_whole_lines(step: &FileStep) -> bool {
    (step.before.is_some() && step.after.is_some()) || step.hunks.is_some()
}

impl Origins {
    /// `steps` are those on this file.
    pub fn explain(&mut self, file: &mut FileChange, steps: &[(&Deed, &FileStep)]) {
        let diffs: Vec<_> = steps.iter().map(|(_, step)| own_diff(step)).collect();
        let mut authors: HashMap<_, BTreeSet<usize>> = HashMap::new();
        for (number, diff) in diffs.iter().enumerate() {
            changed_lines(diff).for_each(|line| _ = authors.entry(line).or_default().insert(number));
        }
        let without_lines: BTreeSet<_> = (0..steps.len()).filter(|at| diffs[*at].is_empty()).collect();
        let net: HashSet<_> = changed_lines(&file.patch).collect();
        let behind = |hunk: &hunks::Hunk| {
            let lines: Vec<_> = hunk
                .lines
                .iter()
                .filter(|(sign, _)| *sign != b' ')
                .map(|(sign, text)| (*sign, text.trim()))
                .collect();
            let is_telling = |(_, text): &(u8, &str)| text.contains(char::is_alphanumeric);
            let has_telling = lines.iter().any(is_telling);
            let lines: Vec<_> = lines.into_iter().filter(|line| is_telling(line) || !has_telling).collect();
            let mut found: Vec<_> = lines.iter().filter_map(|line| authors.get(line)).collect();
            // A line that no call touched is taken out and put back, where that makes the diff shorter.
            let is_moved = |(sign, text): &(u8, &str)| net.contains(&(b'+' + b'-' - sign, text));
            let mut is_whole =
                lines.iter().all(|line| authors.contains_key(line) || (is_moved(line) && !found.is_empty()));
            // A call that replaced a part of a line has only that part.
            let is_within = |diff: &String| {
                changed_lines(diff).filter(is_telling).take(200).any(|(sign, part)| {
                    lines.iter().take(200).any(|(own, text)| *own == sign && text.contains(part))
                })
            };
            let is_partial = |at: &usize| !has_whole_lines(steps[*at].1);
            let partial: BTreeSet<_> =
                (0..steps.len()).filter(|at| !is_whole && is_partial(at) && is_within(&diffs[*at])).collect();
            // A line that several calls wrote says little beside one that a single call did.
            if found.iter().any(|calls| calls.len() == 1) {
                found.retain(|calls| calls.len() == 1);
            }
            let mut calls: BTreeSet<_> = found.into_iter().flatten().chain(&partial).copied().collect();
            is_whole |= !partial.is_empty();
            if !is_whole && !without_lines.is_empty() {
                calls.extend(&without_lines);
                is_whole = true;
            }
            (calls, is_whole)
        };
        let mut found: Vec<_> = hunks::parse(&file.patch).iter().map(behind).collect();
        if found.is_empty() {
            found.push(((0..steps.len()).collect(), !steps.is_empty()));
        }
        file.unexplained_hunks =
            (0..).zip(&found).filter(|(_, (_, is_whole))| !is_whole).map(|(at, _)| at).collect();
        file.unexplained = !file.unexplained_hunks.is_empty();
        let calls: BTreeSet<_> = found.iter().flat_map(|(calls, _)| calls).collect();
        let sessions: BTreeSet<_> =
            calls.into_iter().map(|at| steps[*at].0.origin.session_id.clone()).collect();
        file.sessions = sessions.into_iter().collect();
        for (calls, _) in found {
            let mut places: Vec<_> = calls.into_iter().map(|at| self.place(&steps[at].0.origin)).collect();
            places.dedup();
            file.origins.push(places);
        }
    }

    fn place(&mut self, origin: &EditOrigin) -> u32 {
        *self.places.entry((origin.session_id.clone(), origin.message)).or_insert_with(|| {
            self.all.push(origin.clone());
            count(self.all.len() - 1)
        })
    }
}
