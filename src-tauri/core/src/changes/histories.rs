//! Sorts a session's steps by file, following renames and opening up folders and patterns.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::LazyLock,
};

use regex::Regex;

use super::{
    folder::{Folder, holds, is_between, is_inside},
    shell_paths::{is_pattern, is_whole},
    shell_verbs::EVERYTHING,
    story::{Deed, Story},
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
                all.opened_up(step.clone(), deed)
            } else {
                vec![step.clone()]
            };
            steps.into_iter().for_each(|step| all.add(number, step));
        }
    }
    all.by_path.into_values().map(|history| without_misses(history, story, folder)).collect()
}

/// Leaves out the last commands that may have reached a file, if the working folder shows that they did not.
fn without_misses(mut history: History, story: &Story, folder: &Folder) -> History {
    let sure =
        history.steps.iter().rposition(|step| !step.reach.may_have_missed()).map_or(0, |last| last + 1);
    let first_doubtful = history.steps.get(sure).zip(history.deeds.get(sure));
    let Some((file, deed)) = first_doubtful.and_then(|(step, deed)| Some((folder.read(&step.path)?, *deed)))
    else {
        return history;
    };
    let mut steps = history.steps[..sure].to_vec();
    spread(&mut steps);
    let is_as_left = match steps.last().and_then(|last| last.after.as_ref()?.text()) {
        Some(text) => text.lines().eq(file.text.lines()),
        None => story.deeds[deed].at.is_some_and(|at| file.modified_millis < at.millis()),
    };
    if is_as_left {
        history.steps.truncate(sure);
        history.deeds.truncate(sure);
    }
    history
}

/// Matches the files that a path or a pattern names, and all below them. As in a shell, `*` leaves out hidden files.
/// `**` stands for anything, at any depth. Brackets may be a choice of letters, or part of a name as in `[id].tsx`.
fn matcher(named: &str) -> Option<Regex> {
    static PIECE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?s)\*\*+/?|\[(?:0-9|a-z|A-Z|[0-9A-Za-z])+\]|.").expect("valid pattern")
    });
    let piece = |found: regex::Match| match found.as_str() {
        "*" if found.start() == 0 || named[..found.start()].ends_with('/') => "(?:[^/.][^/]*)?".into(),
        "*" => "[^/]*".into(),
        "?" => "[^/]".into(),
        "**/" => "(?:.*/)?".into(),
        any if any.starts_with("**") => ".*".into(),
        choice if choice.ends_with(']') && choice.len() > 1 => {
            format!("(?:{}|{choice})", regex::escape(choice))
        }
        letter => regex::escape(letter),
    };
    Regex::new(&format!("^{}(/|$)", PIECE.find_iter(named).map(piece).collect::<String>())).ok()
}

/// One file's part in the move of a folder or a pattern. `None` for a file of the folder that it all goes into.
fn moved(path: &str, step: &FileStep, within: &Regex) -> Option<FileStep> {
    let matched = within.find(path)?.as_str().trim_end_matches('/');
    let target = match step.path.rsplit_once('/') {
        _ if !is_pattern(&step.path) => step.path.clone(),
        Some((folder, _)) if folder == matched => return None,
        Some((folder, _)) => format!("{folder}/{}", last_segment(matched)),
        None => last_segment(matched).into(),
    };
    Some(FileStep { path: target + &path[matched.len()..], moved_from: Some(path.into()), ..step.clone() })
}

impl Histories<'_, '_> {
    /// A command's step, as one for each file that it is known to have reached.
    fn opened_up(&self, step: FileStep, deed: &Deed) -> Vec<FileStep> {
        let named = step.moved_from.clone().unwrap_or(step.path.clone());
        if step.reach == Reach::Unlisted || (step.reach == Reach::Perhaps && !self.is_committed(&named)) {
            return self.possibly_reached(step, deed);
        }
        let at = |path: &String| FileStep { path: path.clone(), ..step.clone() };
        if named == EVERYTHING {
            return self.by_path.keys().filter(|path| is_inside(path)).map(at).collect();
        }
        let Some(within) = matcher(&named).filter(|_| step.reach != Reach::Unnamed) else {
            return vec![step];
        };
        if step.reach != Reach::Known {
            // A name with no dot is a file's after all, if the last commit has one of that name.
            return match self.is_committed(&named) {
                true => vec![FileStep { reach: Reach::Known, ..step }],
                false => self.changed_within(&named, &within).map(at).collect(),
            };
        }
        let is_reached = |path: &&String| match step.moved_from.is_some() || is_pattern(&named) {
            true => self.is_there(path),
            false => !self.vacated.contains(*path),
        };
        let reached: BTreeSet<_> =
            self.known().filter(|path| within.is_match(path)).filter(is_reached).collect();
        let is_one_file = !is_pattern(&named) && reached.iter().all(|path| **path == named);
        let step = self.moved_into_folder(step.clone(), is_one_file);
        // Without git, a folder may have held files that no call named, so it has a row of its own too.
        let rest = (self.folder.committed_paths().is_none() && !is_pattern(&named)).then(|| step.clone());
        let reached = reached.into_iter();
        match &step.moved_from {
            _ if is_one_file => vec![step],
            Some(_) => reached.filter_map(|path| moved(path, &step, &within)).chain(rest).collect(),
            None => reached.map(at).chain(rest).collect(),
        }
    }

    /// The changed files that match, and those that the working folder shows to have been touched in that turn.
    fn possibly_reached(&self, step: FileStep, deed: &Deed) -> Vec<FileStep> {
        let Some(within) = matcher(if step.path == EVERYTHING { "**" } else { &step.path }) else {
            return Vec::new();
        };
        let at = |path: &String, after| FileStep {
            path: path.clone(),
            reach: step.reach,
            after,
            ..FileStep::default()
        };
        let changed = self.changed_within(&step.path, &within).filter(|path| self.is_there(path));
        let mut steps: Vec<_> = changed.map(|path| at(path, None)).collect();
        if step.reach == Reach::Perhaps {
            return steps;
        }
        for (path, millis, is_gone) in self.folder.touched_paths() {
            let is_new = !self.by_path.contains_key(path) && !self.vacated.contains(path);
            let fits = *is_gone || step.after.is_none();
            if is_new && fits && is_between(*millis, deed.at, deed.until) && within.is_match(path) {
                steps.push(FileStep { is_unconfirmed: true, ..at(path, is_gone.then_some(Content::Absent)) });
            }
        }
        // Without git, nothing tells which files it has rewritten, so the pattern has a row of its own.
        if step.after.is_none()
            && steps.is_empty()
            && is_inside(&step.path)
            && self.folder.committed_paths().is_none()
        {
            steps.push(FileStep { path: step.path.replace("**", "*"), ..FileStep::default() });
        }
        steps
    }

    fn changed_within<'a>(&'a self, named: &'a str, within: &'a Regex) -> impl Iterator<Item = &'a String> {
        self.by_path.keys().filter(move |path| is_whole(path) == is_whole(named) && within.is_match(path))
    }

    fn is_committed(&self, path: &str) -> bool {
        !is_pattern(path) && self.folder.committed_paths().is_some_and(|all| all.contains(path))
    }

    /// What is moved to the name of a folder goes inside that.
    fn moved_into_folder(&self, mut step: FileStep, is_one_file: bool) -> FileStep {
        let Some(name) = step.moved_from.as_deref().filter(|from| !is_pattern(from)).map(last_segment) else {
            return step;
        };
        let has_files = |folder: &str| self.known().any(|path| holds(folder, path) && self.is_there(path));
        let inside = format!("{}/{name}", step.path);
        // A folder that is on disk now may be the very one that was moved, and one that was empty has no known files.
        let is_seen_inside = match is_one_file {
            true => name.contains('.') && self.folder.has_folder(&step.path),
            false => {
                self.folder.has_folder(&inside)
                    && !step.moved_from.iter().any(|from| has_files(&format!("{from}/{name}")))
            }
        };
        if has_files(&step.path) || is_seen_inside {
            step.path = inside;
        } else if let Some(target) = step.path.strip_suffix(&format!("/{name}")).filter(|_| !is_one_file)
            && !has_files(target)
            && self.folder.has_folder(target)
            && !self.folder.has_folder(&step.path)
        {
            // A target that ends in a slash need not have existed.
            step.path = target.into();
        }
        step
    }

    /// The files that a step has named, and those of the last commit.
    fn known(&self) -> impl Iterator<Item = &String> {
        self.by_path.keys().chain(self.folder.committed_paths().into_iter().flatten())
    }

    /// Whether a known file has been neither deleted nor moved away since.
    fn is_there(&self, path: &str) -> bool {
        match self.by_path.get(path).and_then(|history| history.steps.last()) {
            Some(last) => last.after != Some(Content::Absent),
            None => !self.vacated.contains(path),
        }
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
        let was_committed = self.is_committed(&step.path);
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
