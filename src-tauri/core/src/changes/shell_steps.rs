//! The files that a command deletes, moves or overwrites, as far as its own words tell.

use std::sync::LazyLock;

use regex::Regex;

use super::{
    folder::{holds, is_inside},
    shell::{Simple, folders, simple_commands},
};
use crate::{model::*, text::in_project};

/// As a path, the whole working folder.
pub const EVERYTHING: &str = ".";
/// What a shell or git prints of a file that it leaves alone.
const COMPLAINTS: [&str; 5] = ["No such file", "cannot ", "fatal:", "did not match", "error:"];
const MAX_CHOICES: usize = 100;

/// Only those inside the working folder. A path may be a folder's.
pub fn of_command(call: &ToolCall, project: Option<&str>) -> Vec<FileStep> {
    let (Some(line), Some(output)) = (call.command(), &call.result) else { return Vec::new() };
    let start = resolved(Some(""), call.folder().unwrap_or_default(), project);
    let (parts, mut steps, mut has_surely_run) =
        (simple_commands(&line), Vec::new(), !call.failed || call.exit_code.is_some());
    let folders = folders(&parts, start, |from, to| resolved(from.as_deref(), to, project));
    let restores_stash = parts.iter().any(|it| it.words.ends_with(&["stash".into(), "pop".into()]));
    for (number, part) in parts.iter().enumerate() {
        // It ran only if another command failed, or only if one passed whose code is hidden.
        let is_in_doubt = match number.checked_sub(1).map(|before| &parts[before]) {
            Some(before) if before.joint == "&&" && before.program() != "cd" => {
                parts[number..].iter().any(|it| it.joint == ";")
            }
            before => before.is_some_and(|it| it.joint == "||"),
        };
        if !has_surely_run || matches!(part.program(), "cd" | "pushd") {
            continue;
        }
        let (folder, own) = (folders[number].as_deref(), steps_of(part, restores_stash, output));
        // After a failure, it is not known how far the line got.
        has_surely_run = !call.failed || part.joint != "&&" || !own.is_empty();
        if call.failed && part.joint.is_empty() {
            break;
        }
        for mut step in own {
            if is_in_doubt {
                step = FileStep {
                    path: step.moved_from.unwrap_or(step.path),
                    is_unconfirmed: true,
                    ..FileStep::default()
                };
            }
            let named = step.moved_from.as_ref().unwrap_or(&step.path);
            let is_refused =
                |line: &str| line.contains(named.as_str()) && COMPLAINTS.iter().any(|it| line.contains(it));
            if named != EVERYTHING && output.lines().any(is_refused) {
                continue;
            }
            let inside = |path: &str| {
                resolved(folder, path, project).map(|it| if it.is_empty() { EVERYTHING.into() } else { it })
            };
            match (step.moved_from.take().map(|from| inside(&from)), inside(&step.path)) {
                (Some(Some(path)), None) => {
                    steps.push(FileStep { path, after: Some(Content::Absent), ..FileStep::default() })
                }
                (from, Some(path)) => steps.push(FileStep { path, moved_from: from.flatten(), ..step }),
                _ => {}
            }
        }
    }
    // Git names each file that it removes, which also opens up folders and patterns.
    let removed: Vec<_> =
        output.lines().filter_map(|line| line.strip_prefix("rm '")?.strip_suffix('\'')).collect();
    let is_git_rm = |it: &&Simple| it.program() == "git" && it.words.iter().any(|word| word == "rm");
    if let Some(part) =
        parts.iter().find(is_git_rm).filter(|it| !removed.is_empty() && !has_flag(it, "--cached"))
    {
        let mut opened: Vec<_> =
            removed.iter().filter(|it| !steps.iter().any(|step| it.ends_with(&step.path))).collect();
        opened.retain(|it| is_inside(it));
        steps.retain(|step| step.after.is_none() || !opened.iter().any(|it| holds(&step.path, it)));
        steps.extend(opened.into_iter().map(|path| deleted(path, !has_flag(part, "-f"))));
    }
    steps
}

pub fn is_pattern(path: &str) -> bool {
    path.contains(['*', '?'])
}

fn has_flag(part: &Simple, flag: &str) -> bool {
    let is_in_group = |word: &String| flag.len() == 2 && !word.starts_with("--") && word.contains(&flag[1..]);
    part.words
        .iter()
        .filter(|word| word.starts_with('-'))
        .any(|word| word.starts_with(flag) || is_in_group(word))
}

fn deleted(path: &str, was_committed: bool) -> FileStep {
    FileStep { path: path.into(), after: Some(Content::Absent), was_committed, ..FileStep::default() }
}

/// As a shell spells out `src/{old,new}.rs`.
fn with_braces_opened(word: &str) -> Vec<String> {
    let opened = || {
        let (before, rest) = word.split_once('{').filter(|(before, _)| !before.ends_with('$'))?;
        let (choices, after) = rest.split_once('}').filter(|(choices, _)| choices.contains(','))?;
        Some(choices.split(',').take(MAX_CHOICES).map(|choice| format!("{before}{choice}{after}")).collect())
    };
    opened().unwrap_or_else(|| vec![word.into()])
}

fn steps_of(part: &Simple, restores_stash: bool, output: &str) -> Vec<FileStep> {
    // Only this tells a checkout of files from one of a branch.
    static CHECKED_OUT: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?m)^Updated [0-9]+ paths? from (the index)?").expect("valid pattern"));
    let touched = |path: &str| FileStep { path: path.into(), ..FileStep::default() };
    let names_folder = part.program() == "git" && part.words.get(1).is_some_and(|it| it == "-C");
    let given = part.words.iter().skip(if names_folder { 3 } else { 1 }).filter(|it| !it.starts_with('-'));
    let words: Vec<_> = given.flat_map(|word| with_braces_opened(word)).collect();
    let mut operands: Vec<_> = words.iter().map(String::as_str).collect();
    let is_git = part.program() == "git" && !operands.is_empty();
    let verb = if is_git { operands.remove(0) } else { part.program() };
    let after_dashes = || part.words.iter().skip_while(|word| *word != "--").skip(1).map(|it| touched(it));
    let mut steps: Vec<_> = match (is_git, verb, &operands[..]) {
        (true, _, _) if ["--cached", "--dry-run"].iter().any(|flag| has_flag(part, flag)) => Vec::new(),
        (true, "rm", paths) => paths
            .iter()
            .map(|path| deleted(path, !has_flag(part, "-f") && !has_flag(part, "--force")))
            .collect(),
        (false, "rm" | "unlink" | "del" | "Remove-Item", paths) => {
            paths.iter().map(|it| deleted(it, false)).collect()
        }
        (_, "mv" | "cp", [sources @ .., target]) => {
            let step = |source: &&str| {
                let name = crate::text::last_segment(source);
                let is_folder = sources.len() > 1 || is_pattern(source) || target.ends_with(['/', '.']);
                let path = if is_folder { format!("{target}/{name}") } else { (*target).into() };
                FileStep { moved_from: (verb == "mv").then(|| (*source).into()), ..touched(&path) }
            };
            sources.iter().map(step).collect()
        }
        (false, "sed" | "perl", [_, paths @ ..]) if has_flag(part, "-i") || has_flag(part, "--in-place") => {
            // A further script is no file.
            let is_script =
                |it: &&&str| it.is_empty() || it.starts_with("s/") || it.contains(['|', '^', ';']);
            paths.iter().filter(|it| !is_script(it)).map(|it| touched(it)).collect()
        }
        (false, "tee", paths) => paths.iter().map(|it| touched(it)).collect(),
        (true, "restore", paths) if !has_flag(part, "--staged") => {
            paths.iter().map(|it| touched(it)).collect()
        }
        (true, "checkout", [EVERYTHING]) => vec![touched(EVERYTHING)],
        (true, "checkout", _) if after_dashes().next().is_some() => after_dashes().collect(),
        (true, "checkout", names) => {
            let commits =
                CHECKED_OUT.captures(output).map_or(names.len(), |it| usize::from(it.get(1).is_none()));
            names.iter().skip(commits).map(|it| touched(it)).collect()
        }
        (true, "revert" | "clean", _) if !has_flag(part, "-n") || verb == "revert" => {
            vec![touched(EVERYTHING)]
        }
        (true, "reset", _) if has_flag(part, "--hard") => vec![touched(EVERYTHING)],
        (true, "stash", [] | ["push", ..]) if !restores_stash => vec![touched(EVERYTHING)],
        _ => Vec::new(),
    };
    steps.extend(part.outputs.iter().filter(|it| !it.eq_ignore_ascii_case("nul")).map(|it| touched(it)));
    steps
}

/// A path as seen from `folder`, relative to the project. `None` if it lies outside, or only the shell knows it.
/// From a folder that is not known, only a whole path leads anywhere.
fn resolved(folder: Option<&str>, path: &str, project: Option<&str>) -> Option<String> {
    let given = expanded(path, project).replace('\\', "/");
    if given.contains(['$', '{', '`']) || given == "-" {
        return None;
    }
    let is_whole = |path: &str| path.starts_with(['/', '~']) || path.get(1..2) == Some(":");
    let relative = if is_whole(&given) { in_project(&format!("{given}/"), project) } else { given.clone() };
    if is_whole(&relative) {
        return None;
    }
    let from = if is_whole(&given) { "" } else { folder? };
    let mut parts: Vec<_> = from.split('/').filter(|it| !it.is_empty()).collect();
    for part in relative.split('/').filter(|it| !["", "."].contains(it)) {
        if part == ".." { parts.pop().map(drop)? } else { parts.push(part) }
    }
    Some(parts.join("/")).filter(|path| path.is_empty() || is_inside(path))
}

/// Spells out the current folder and the home folder, which is taken to be the one that the project lies in.
pub fn expanded(path: &str, project: Option<&str>) -> String {
    static HOME: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"^(?:/home/[^/]+|/Users/[^/]+|/root)/").expect("valid pattern"));
    let (first, rest) = path.split_once('/').unwrap_or((path, ""));
    match (first, || HOME.find(project?)) {
        ("$PWD" | "${PWD}" | "$(pwd)", _) => format!("./{rest}"),
        ("~" | "$HOME" | "${HOME}", home) => {
            home().map_or(path.into(), |it| format!("{}{rest}", it.as_str()))
        }
        _ => path.into(),
    }
}
