//! Sorts a session's steps by file, following renames and opening up folders and patterns.

use std::collections::{BTreeMap, BTreeSet};

use regex::Regex;

use super::{
    folder::{Folder, is_inside},
    shell_steps::EVERYTHING,
    story::Story,
    versions::{is_plain_move, spread},
};
use crate::{model::*, text::last_segment};

/// One file's steps, through any renames.
#[derive(Default)]
pub struct History {
    pub steps: Vec<FileStep>,
    /// For each step, the number of its deed.
    pub deeds: Vec<usize>,
}

struct Histories<'a, 'b> {
    by_path: BTreeMap<String, History>,
    /// The files that have been moved away.
    vacated: BTreeSet<String>,
    folder: &'a Folder<'b>,
}

pub fn histories(story: &Story, folder: &Folder) -> Vec<History> {
    let mut all = Histories { by_path: BTreeMap::new(), vacated: BTreeSet::new(), folder };
    for (number, deed) in story.deeds.iter().enumerate().filter(|(_, deed)| !deed.is_undone) {
        for step in &deed.steps {
            let steps = if deed.call.verb == Some(Verb::Run) {
                all.opened_up(step.clone())
            } else {
                vec![step.clone()]
            };
            steps.into_iter().for_each(|step| all.add(number, step));
        }
    }
    all.by_path.into_values().collect()
}

impl Histories<'_, '_> {
    /// A command's step, as one for each file that it is known to have reached.
    fn opened_up(&self, mut step: FileStep) -> Vec<FileStep> {
        let named = step.moved_from.clone().unwrap_or(step.path.clone());
        if named == EVERYTHING {
            let known = self.by_path.keys().filter(|path| is_inside(path));
            return known.map(|path| FileStep { path: path.clone(), ..step.clone() }).collect();
        }
        let pattern = regex::escape(&named).replace(r"\*", "[^/]*").replace(r"\?", "[^/]");
        let Ok(within) = Regex::new(&format!("^{pattern}(/|$)")) else { return vec![step] };
        let committed = self.folder.committed_paths();
        let is_there = |path: &&String| within.is_match(path) && !self.vacated.contains(*path);
        let reached: BTreeSet<_> =
            self.by_path.keys().chain(committed.into_iter().flatten()).filter(is_there).collect();
        let is_pattern = named.contains(['*', '?']);
        if !is_pattern && reached.iter().all(|path| **path == named) {
            if step.moved_from.is_some()
                && last_segment(&named).contains('.')
                && self.folder.has_folder(&step.path)
            {
                step.path = format!("{}/{}", step.path, last_segment(&named));
            }
            return vec![step];
        }
        let for_file = |path: &String| match step.moved_from {
            Some(_) => FileStep {
                path: format!("{}{}", step.path, &path[named.len()..]),
                moved_from: Some(path.clone()),
                ..step.clone()
            },
            None => FileStep { path: path.clone(), ..step.clone() },
        };
        // Without git, the folder may have held files that no call named, so it has a row of its own too.
        let rest = (committed.is_none() && !is_pattern).then(|| step.clone());
        reached.into_iter().map(for_file).chain(rest).collect()
    }

    fn push(&mut self, deed: usize, step: FileStep) -> &mut History {
        let history = self.by_path.entry(step.path.clone()).or_default();
        history.steps.push(step);
        history.deeds.push(deed);
        history
    }

    fn add(&mut self, deed: usize, step: FileStep) {
        let Some(from) = step.moved_from.clone().filter(|from| *from != step.path) else {
            self.push(deed, FileStep { moved_from: None, ..step });
            return;
        };
        let was_committed = self.folder.committed_paths().is_some_and(|all| all.contains(&step.path));
        if !(self.by_path.contains_key(&step.path) || was_committed || self.vacated.contains(&step.path)) {
            let history = self.by_path.remove(&from).unwrap_or_default();
            self.by_path.insert(step.path.clone(), history);
            self.vacated.insert(from);
            self.push(deed, step);
            return;
        }
        // It takes another file's place, so one is deleted and the other overwritten.
        let source =
            self.push(deed, FileStep { path: from, after: Some(Content::Absent), ..FileStep::default() });
        spread(&mut source.steps);
        let after = source.steps.last().and_then(|it| it.before.clone()).filter(|_| is_plain_move(&step));
        let before = self.vacated.remove(&step.path).then_some(Content::Absent);
        let is_unconfirmed = step.is_unconfirmed || before.is_some();
        self.push(deed, FileStep { path: step.path, before, after, is_unconfirmed, ..FileStep::default() });
    }
}
