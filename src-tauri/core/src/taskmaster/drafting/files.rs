//! The names of a project's files that have to do with a note. No file is opened.

use std::{path::Path, sync::LazyLock};

use ignore::WalkBuilder;
use regex::Regex;

use crate::similarity::ranked;

const WALKED: usize = 20_000;
const DEPTH: usize = 12;
const NAMED: usize = 12;

/// Even the names of these are nobody's business.
static SECRET: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i)secret|credential|passw|private[-_.]?key|api[-_.]?keys?\b|service[-_]?account|^id_(rsa|dsa|ecdsa|ed25519)|(^|\.)env(\.|$)|\.(pem|key|p12|pfx|jks|keystore|kdbx|ppk|gpg|tfstate|tfvars)$")
        .expect("valid pattern")
});

/// Leaves out hidden files, and whatever `.gitignore` names.
pub fn matching(project: &Path, query: &str) -> Vec<String> {
    let is_wanted = |entry: &ignore::DirEntry| {
        let name = entry.file_name().to_string_lossy();
        name != "node_modules" && !SECRET.is_match(&name)
    };
    let mut walk = WalkBuilder::new(project);
    walk.require_git(false)
        .git_global(false)
        .max_depth(Some(DEPTH))
        .sort_by_file_name(Ord::cmp)
        .filter_entry(is_wanted);
    let files = walk
        .build()
        .flatten()
        .take(WALKED)
        .filter(|entry| entry.file_type().is_some_and(|kind| kind.is_file()));
    let names: Vec<_> = files
        .filter_map(|file| Some(file.path().strip_prefix(project).ok()?.to_str()?.replace('\\', "/")))
        .collect();
    ranked(query, names.iter().cloned())
        .into_iter()
        .take(NAMED)
        .map(|(place, _)| names[place].clone())
        .collect()
}
