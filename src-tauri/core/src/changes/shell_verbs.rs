//! What one simple command does to the files that it names. Its paths are as they were typed.

use super::{
    shell::{Simple, simple_commands},
    shell_paths::{is_pattern, with_braces_opened},
    shell_variables::PLAIN_DOLLAR,
};
use crate::{model::*, text::last_segment};

/// As a path, the whole working folder.
pub const EVERYTHING: &str = ".";
/// Git's own name for all of a worktree, from whichever of its folders.
pub const WORKTREE: &str = ":/";

/// What the rest of a line, and its output, say about one of its commands.
#[derive(Clone, Copy)]
pub struct LineContext<'a> {
    pub before: Option<&'a Simple>,
    pub restores_stash: bool,
    pub output: &'a str,
}

pub fn deleted(path: &str, was_committed: bool) -> FileStep {
    FileStep { after: Some(Content::Absent), was_committed, ..touched(path) }
}

fn touched(path: &str) -> FileStep {
    FileStep { path: path.into(), ..FileStep::default() }
}

fn reaching(reach: Reach, path: &str) -> FileStep {
    FileStep { reach, ..touched(path) }
}

/// The same step of a command, for some of the files that match a pattern.
pub fn for_some_of(pattern: &str, step: &FileStep, part: &Simple) -> FileStep {
    const LEFTOVERS: [&str; 8] =
        [".pyc", ".pyo", ".py[co]", "__pycache__", "node_modules", ".DS_Store", ".log", ".tmp"];
    // What is written to a place that only the shell knows is mostly a log or a build's product.
    let is_aside = ["cp", "tee"].contains(&part.program())
        || part.outputs.contains(&step.path)
        || LEFTOVERS.iter().any(|it| pattern.ends_with(it));
    let reach = match step.reach {
        Reach::Changed | Reach::Perhaps => step.reach,
        _ if is_aside => Reach::Perhaps,
        _ => Reach::Unlisted,
    };
    let after = step.moved_from.as_ref().map(|_| Content::Absent).or(step.after.clone());
    FileStep { after, ..reaching(reach, pattern) }
}

pub fn steps_of(part: &Simple, line: LineContext) -> Vec<FileStep> {
    let mut steps = match part.program() {
        "find" => found(part, Some(part), acts_of_find(part, line)),
        "xargs" => {
            // A flag's value, such as a number or a placeholder, is no program.
            let is_program = |word: &String| word.starts_with(char::is_alphabetic) && word.len() > 1;
            let run = &part.words[1..][part.words[1..].iter().take_while(|word| !is_program(word)).count()..];
            found(
                part,
                line.before.filter(|it| it.program() == "find" && it.joint == "|"),
                acts_of(run, line),
            )
        }
        _ => named(part, line),
    };
    let outputs =
        part.outputs.iter().filter(|it| !it.eq_ignore_ascii_case("nul") && !it.starts_with("/dev/"));
    steps.extend(outputs.map(|it| touched(it)));
    steps
}

fn named(part: &Simple, line: LineContext) -> Vec<FileStep> {
    let names_folder = part.program() == "git" && part.words.get(1).is_some_and(|it| it == "-C");
    let given = part.words.iter().skip(if names_folder { 3 } else { 1 }).filter(|it| !it.starts_with('-'));
    let words: Vec<_> = given.flat_map(|word| with_braces_opened(word)).collect();
    let mut operands: Vec<_> = words.iter().map(String::as_str).collect();
    let is_git = part.program() == "git" && !operands.is_empty();
    let verb = if is_git { operands.remove(0) } else { part.program() };
    match (is_git, verb, &operands[..]) {
        _ if part.has_flag(&["--cached", "--dry-run"]) => Vec::new(),
        (true, "rm", paths) => {
            paths.iter().map(|path| deleted(path, !part.has_flag(&["-f", "--force"]))).collect()
        }
        (false, "rm" | "unlink" | "del" | "Remove-Item", paths) => {
            paths.iter().map(|it| deleted(it, false)).collect()
        }
        (_, "mv" | "cp", [sources @ .., target]) => {
            let step = |source: &&str| {
                let name = last_segment(source);
                let is_folder = sources.len() > 1 || is_pattern(source) || target.ends_with(['/', '.']);
                let path = if is_folder { format!("{target}/{name}") } else { (*target).into() };
                let reach = if verb == "cp" && is_pattern(source) { Reach::Unnamed } else { Reach::Known };
                FileStep { moved_from: (verb == "mv").then(|| (*source).into()), ..reaching(reach, &path) }
            };
            sources.iter().map(step).collect()
        }
        (false, "sed" | "perl", [_, paths @ ..]) if part.has_flag(&["-i", "--in-place"]) => {
            // A further script is no file.
            let is_script =
                |it: &&&str| it.is_empty() || it.starts_with("s/") || it.contains(['|', '^', ';']);
            paths.iter().filter(|it| it.starts_with("$(") || !is_script(it)).map(|it| touched(it)).collect()
        }
        (false, "tee", paths) => paths.iter().map(|it| touched(it)).collect(),
        (false, "patch", _) | (true, "apply", _)
            if !part.has_flag(&["--check", "--stat", "--numstat", "--version"]) =>
        {
            vec![reaching(Reach::Unlisted, "**")]
        }
        (true, "clean", paths) if !part.has_flag(&["-n"]) => {
            let paths = paths.iter().copied().chain(paths.is_empty().then_some("**"));
            paths.map(|path| FileStep { reach: Reach::Unlisted, ..deleted(path, false) }).collect()
        }
        (true, ..) => taken_back(verb, &operands, part, line),
        _ => Vec::new(),
    }
}

/// For git's commands that put files back as they were.
fn taken_back(verb: &str, operands: &[&str], part: &Simple, line: LineContext) -> Vec<FileStep> {
    let is_file = |path: &str| {
        let ending = last_segment(path).trim_start_matches('.').rsplit_once('.');
        !is_pattern(path) && ending.is_some_and(|(_, ending)| ending.starts_with(char::is_alphabetic))
    };
    let restored = |path: &str| reaching(if is_file(path) { Reach::Known } else { Reach::Changed }, path);
    let paths: Vec<_> = part.words.iter().skip_while(|word| *word != "--").skip(1).collect();
    let everything = vec![reaching(Reach::Changed, WORKTREE)];
    match (verb, operands) {
        ("restore", paths) if !part.has_flag(&["--staged", "-S"]) || part.has_flag(&["--worktree", "-W"]) => {
            paths.iter().map(|it| restored(it)).collect()
        }
        ("checkout", _) if !paths.is_empty() => paths.iter().map(|it| restored(it)).collect(),
        ("checkout" | "switch", _) if part.has_flag(&["-f", "--force", "--discard-changes"]) => everything,
        ("checkout", _) if part.has_flag(&["-b", "-B"]) => Vec::new(),
        // Each name could be a branch or a path.
        ("checkout", names) => {
            let has_updated = line.output.lines().any(|printed| printed.starts_with("Updated "));
            let is_path = |name: &str| name == EVERYTHING || is_file(name) || has_updated;
            let step =
                |name: &&str| if is_path(name) { restored(name) } else { reaching(Reach::Perhaps, name) };
            names.iter().filter(|name| !line.output.contains(&format!("branch '{name}'"))).map(step).collect()
        }
        ("revert", _) => everything,
        ("reset", _) if part.has_flag(&["--hard"]) => everything,
        ("stash", [] | ["push" | "save", ..]) if !line.restores_stash => everything,
        _ => Vec::new(),
    }
}

/// What a command does when it is run on a file that is found.
fn acts_of(words: &[String], line: LineContext) -> Vec<FileStep> {
    let parts = match words {
        [shell, flag, script, ..] if shell.ends_with("sh") && flag == "-c" => {
            simple_commands(&script.replace(PLAIN_DOLLAR, "$"))
        }
        _ => vec![Simple { words: [words, &["{}".into()]].concat(), ..Simple::default() }],
    };
    let mut steps: Vec<_> = parts.iter().flat_map(|part| named(part, line)).collect();
    // A copy leaves the file that was found as it is.
    steps.retain(|step| step.moved_from.as_ref().unwrap_or(&step.path).contains(['{', '$']));
    steps.retain(|_| parts.iter().all(|part| part.program() != "cp"));
    steps
}

fn acts_of_find(part: &Simple, line: LineContext) -> Vec<FileStep> {
    let has = |word: &str| part.words.iter().any(|it| it == word);
    let run = part.words.iter().skip_while(|word| !word.starts_with("-exec")).skip(1);
    let run: Vec<_> = run.take_while(|word| ![";", "+"].contains(&word.as_str())).cloned().collect();
    match has("-delete") {
        _ if has("-empty") => Vec::new(),
        true => vec![deleted("{}", false)],
        false => acts_of(&run, line),
    }
}

/// A step for the files that `search`, which is a `find`, may have found. With none, they may be any.
fn found(part: &Simple, search: Option<&Simple>, acts: Vec<FileStep>) -> Vec<FileStep> {
    /// More folders or names than this are taken for all.
    const MOST: usize = 8;
    let words = search.map_or(&[][..], |it| &it.words[1..]);
    let (starts, tests) =
        words.split_at(words.iter().take_while(|it| !it.starts_with(['-', '(', '!'])).count());
    let is_name = |at: &usize| {
        ["-name", "-iname"].contains(&&*tests[at - 1])
            && !tests[..at - 1].last().is_some_and(|it| it == "-not" || it == "!")
    };
    let names = (1..tests.len()).filter(is_name).map(|at| format!("**/{}", tests[at].replace('*', "**")));
    let or_all =
        |some: Vec<String>, all: &str| if (1..=MOST).contains(&some.len()) { some } else { vec![all.into()] };
    let (starts, names) = (or_all(starts.to_vec(), "."), or_all(names.collect(), "**"));
    let patterns = starts.iter().flat_map(|start| names.iter().map(move |name| format!("{start}/{name}")));
    patterns.filter_map(|pattern| Some(for_some_of(&pattern, acts.first()?, part))).collect()
}
