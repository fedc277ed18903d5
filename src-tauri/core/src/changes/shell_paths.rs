//! Follows a command line from folder to folder, and spells out the paths in it. Nothing is looked up on disk.

use std::{iter, mem, rc::Rc, sync::LazyLock};

use regex::Regex;

use super::shell::Simple;
use crate::{model::ToolCall, text::has_drive};

const MAX_PATH_BYTES: usize = 4096;
const MAX_SUBSHELLS: usize = 8;
const MAX_CHOICES: usize = 100;

pub fn is_pattern(path: &str) -> bool {
    path.contains(['*', '?'])
}

pub fn is_whole(path: &str) -> bool {
    path.starts_with(['/', '\\', '~']) || has_drive(path)
}

/// The folder that each of a call's commands runs in. `None` where only the shell knows it.
pub fn folders(call: &ToolCall, parts: &[Simple], project: Option<&str>) -> Vec<Option<Rc<str>>> {
    let go = |from: &Option<Rc<str>>, to: &str| resolved(from.as_deref(), to, project).map(Rc::from);
    let mut folder = go(&go(&Some("".into()), project.unwrap_or(".")), call.folder().unwrap_or("."));
    let (mut previous, mut pushed, mut outside_subshells) = (None, Vec::new(), Vec::new());
    let step = |part: &Simple| {
        outside_subshells.extend(iter::repeat_n(folder.clone(), part.opens.min(MAX_SUBSHELLS)));
        let mut words =
            part.words.iter().skip(1).map(String::as_str).filter(|it| !["--", "/d", "-P"].contains(it));
        let (first, mut own) = (words.next(), folder.clone());
        match (part.program(), first) {
            ("git", Some("-C")) => own = go(&folder, words.next().unwrap_or(".")),
            ("cd", Some("-")) => mem::swap(&mut folder, &mut previous),
            ("cd", to) => (previous, folder) = (own.clone(), go(&own, to.unwrap_or("~"))),
            ("pushd", Some(to)) => pushed.push(mem::replace(&mut folder, go(&own, to))),
            ("popd", _) => folder = pushed.pop().flatten(),
            _ => {}
        }
        let kept = outside_subshells.len().saturating_sub(part.closes);
        if let Some(before) = outside_subshells.drain(kept..).next() {
            folder = before;
        }
        own
    };
    parts.iter().map(step).collect()
}

/// A path as seen from `folder`, with forward slashes and no `.` or `..`. `None` if only the shell knows it.
pub fn resolved(folder: Option<&str>, path: &str, project: Option<&str>) -> Option<String> {
    let given = expanded(path, project);
    if given.contains(['$', '{', '`']) && Some(path) != project {
        return None;
    }
    let joined = if is_whole(&given) {
        given
    } else {
        format!("{}/{given}", Some(folder?).filter(|it| !it.is_empty()).unwrap_or("."))
    };
    if joined.len() > MAX_PATH_BYTES {
        return None;
    }
    let mut names = Vec::new();
    for name in joined.split(['/', '\\']).filter(|it| !["", "."].contains(it)) {
        if name == ".." { names.pop().map(drop)? } else { names.push(name) }
    }
    let root = &joined[..joined.len() - joined.trim_start_matches(['/', '\\']).len()];
    Some(root.replace('\\', "/") + &names.join("/"))
}

/// Spells out the current folder and the home folder, which is taken to be the one that the project lies in.
fn expanded(path: &str, project: Option<&str>) -> String {
    static HOME: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"^(?:/home/[^/]+|/Users/[^/]+|/root)/").expect("valid pattern"));
    let (first, rest) = path.split_once('/').unwrap_or((path, ""));
    let home = || project.and_then(|project| HOME.find(project)).map_or("~/", |home| home.as_str());
    match first {
        "$PWD" | "${PWD}" | "$(pwd)" => format!("./{rest}"),
        "~" | "$HOME" | "${HOME}" => format!("{}{rest}", home()),
        _ => path.into(),
    }
}

/// As a shell spells out `src/{old,new}.rs`.
pub fn with_braces_opened(word: &str) -> Vec<String> {
    let opened = || {
        let (before, rest) = word.split_once('{').filter(|(before, _)| !before.ends_with('$'))?;
        let (choices, after) = rest.split_once('}').filter(|(choices, _)| choices.contains(','))?;
        Some(choices.split(',').take(MAX_CHOICES).map(|choice| format!("{before}{choice}{after}")).collect())
    };
    opened().filter(|_| word.len() <= MAX_PATH_BYTES).unwrap_or_else(|| vec![word.into()])
}

/// A pattern for a path that only the shell knows, with `**` for each part that it fills in. `None` if it is too long,
/// or begins with a variable whose name says that it is no part of the work.
pub fn guessed(folder: Option<&str>, path: &str, project: Option<&str>) -> Option<String> {
    static FILLED_IN: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\$\{[^}]*\}|\$\(.*\)|\$[\w@*]+|`[^`]*`|\{\}").expect("valid pattern"));
    static SCRATCH: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?i)[^a-z](?:mktemp|te?mp|logs?|build|dist|cache)(?:dir|file)?(?:[^a-z]|$)")
            .expect("valid pattern")
    });
    let is_scratch = |it: regex::Match| SCRATCH.is_match(it.as_str());
    if path.len() > MAX_PATH_BYTES
        || FILLED_IN.find(path).filter(|it| it.start() == 0).is_some_and(is_scratch)
    {
        return None;
    }
    let path = FILLED_IN.replace_all(path, "**");
    match folder.filter(|_| !path.starts_with("**")) {
        None if !is_whole(&path) => resolved(project.or(Some("")), &format!("**/{path}"), project),
        _ => resolved(folder, &path, project),
    }
}
