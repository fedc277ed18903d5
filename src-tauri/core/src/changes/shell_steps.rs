//! The files that a command deletes, moves or overwrites, as far as its own words tell.

use super::{
    folder::{holds, is_inside},
    shell::{Simple, simple_commands},
    shell_paths::{folders, guessed, is_pattern, is_whole, resolved, with_braces_opened},
};
use crate::{
    model::*,
    text::{in_project, last_segment},
};

/// As a path, the whole working folder.
pub const EVERYTHING: &str = ".";
/// Git's own name for all of a worktree, from whichever of its folders.
const WORKTREE: &str = ":/";
/// What a shell or git prints of a file that it leaves alone.
const COMPLAINTS: [&str; 5] = ["No such file", "cannot ", "fatal:", "did not match", "error:"];

/// A path may be a folder's, or a pattern. One that lies outside the working folder is whole.
pub fn of_command(call: &ToolCall, project: Option<&str>) -> Vec<FileStep> {
    let (Some(line), Some(output)) = (call.command(), &call.result) else { return Vec::new() };
    let (parts, mut steps, mut has_surely_run) =
        (simple_commands(&line), Vec::new(), !call.failed || call.exit_code.is_some());
    let folders = folders(call, &parts, project);
    let restores_stash = parts.iter().any(|it| it.words.ends_with(&["stash".into(), "pop".into()]));
    for (number, part) in parts.iter().enumerate() {
        // It ran only if another command failed, or only if one passed whose code is hidden.
        let is_in_doubt = match number.checked_sub(1).map(|before| &parts[before]) {
            Some(before) if before.joint == "&&" && !["cd", "mkdir"].contains(&before.program()) => {
                parts[number..].iter().any(|it| it.joint == ";")
            }
            before => before.is_some_and(|it| it.joint == "||"),
        };
        if !has_surely_run || matches!(part.program(), "cd" | "pushd") {
            continue;
        }
        let (folder, mut own) = (folders[number].as_deref(), steps_of(part, restores_stash));
        own.extend(found_and_changed(part, parts[..number].last()));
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
                    reach: step.reach,
                    ..FileStep::default()
                };
            }
            let named = step.moved_from.as_ref().unwrap_or(&step.path);
            let is_refused = |line: &str| {
                (line.contains(named.as_str()) && COMPLAINTS.iter().any(|it| line.contains(it)))
                    || (step.moved_from.is_some() && line.starts_with("mv: target "))
            };
            if ![EVERYTHING, WORKTREE].contains(&named.as_str()) && output.lines().any(is_refused) {
                continue;
            }
            let place = |path: &str| match path {
                WORKTREE => {
                    placed(folder?, project).map(|it| if is_whole(&it) { it } else { EVERYTHING.into() })
                }
                _ => placed(&resolved(folder, path, project)?, project),
            };
            let is_outside = |path: &String| is_whole(path);
            let ends = step.moved_from.iter().chain([&step.path]).filter(|path| place(path).is_none());
            let unknown = ends.filter_map(|path| placed(&guessed(folder, path, project)?, project));
            steps.extend(unknown.map(|path| perhaps(&path)));
            let from = step.moved_from.take().and_then(|from| place(&from)).filter(|it| !is_outside(it));
            match (from, place(&step.path)) {
                (Some(from), to) if to.as_ref().is_none_or(is_outside) => {
                    steps.push(FileStep { is_unconfirmed: to.is_none(), ..deleted(&from, false) })
                }
                (moved_from, Some(path)) => steps.push(FileStep { path, moved_from, ..step }),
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

fn perhaps(path: &str) -> FileStep {
    FileStep { path: path.into(), reach: Reach::Perhaps, ..FileStep::default() }
}

/// For `find` and `xargs`, which change files that the line does not name. `before` is the command before it.
fn found_and_changed(part: &Simple, before: Option<&Simple>) -> Vec<FileStep> {
    let has = |words: &[&str]| part.words.iter().any(|word| words.contains(&last_segment(word)));
    let is_in_place = has(&["sed", "perl"]) && (has_flag(part, "-i") || has_flag(part, "--in-place"));
    let changes = is_in_place || has(&["-delete", "rm", "unlink", "mv"]);
    let search = match part.program() {
        "find" if changes => Some(part),
        "xargs" if changes => before.filter(|it| it.program() == "find" && it.joint == "|"),
        _ => return Vec::new(),
    };
    let words = search.map_or(&[][..], |it| &it.words[1..]);
    let (starts, tests) =
        words.split_at(words.iter().take_while(|it| !it.starts_with(['-', '(', '!'])).count());
    let is_plain = !tests.iter().any(|it| ["-o", "-or", "-not", "!"].contains(&it.as_str()));
    let name = tests.iter().skip_while(|it| *it != "-name").nth(1).filter(|it| is_plain && !it.contains('['));
    let below = name.map_or("**".into(), |name| format!("**/{}", name.replace('*', "**")));
    let starts = starts.iter().map(String::as_str).chain(starts.is_empty().then_some("."));
    starts.map(|start| perhaps(&format!("{start}/{below}"))).collect()
}

fn steps_of(part: &Simple, restores_stash: bool) -> Vec<FileStep> {
    let touched = |path: &str| FileStep { path: path.into(), ..FileStep::default() };
    let taken_back = |path: &str| FileStep { reach: Reach::Changed, ..touched(path) };
    let is_file = |path: &str| !is_pattern(path) && last_segment(path).trim_start_matches('.').contains('.');
    let restored = |path: &str| if is_file(path) { touched(path) } else { taken_back(path) };
    let names_folder = part.program() == "git" && part.words.get(1).is_some_and(|it| it == "-C");
    let given = part.words.iter().skip(if names_folder { 3 } else { 1 }).filter(|it| !it.starts_with('-'));
    let words: Vec<_> = given.flat_map(|word| with_braces_opened(word)).collect();
    let mut operands: Vec<_> = words.iter().map(String::as_str).collect();
    let is_git = part.program() == "git" && !operands.is_empty();
    let verb = if is_git { operands.remove(0) } else { part.program() };
    let after_dashes = || part.words.iter().skip_while(|word| *word != "--").skip(1);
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
                let name = last_segment(source);
                let is_folder = sources.len() > 1 || is_pattern(source) || target.ends_with(['/', '.']);
                let path = if is_folder { format!("{target}/{name}") } else { (*target).into() };
                let reach = if verb == "cp" && is_pattern(source) { Reach::Unnamed } else { Reach::Known };
                FileStep { moved_from: (verb == "mv").then(|| (*source).into()), reach, ..touched(&path) }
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
            paths.iter().map(|it| restored(it)).collect()
        }
        (true, "checkout", _) if after_dashes().next().is_some() => {
            after_dashes().map(|it| restored(it)).collect()
        }
        // Each may as well be a branch.
        (true, "checkout", names) if !has_flag(part, "-b") => {
            names.iter().map(|it| if *it == EVERYTHING { taken_back(it) } else { perhaps(it) }).collect()
        }
        (true, "clean", _) if !has_flag(part, "-n") => vec![taken_back(EVERYTHING)],
        (true, "revert", _) => vec![taken_back(WORKTREE)],
        (true, "reset", _) if has_flag(part, "--hard") => vec![taken_back(WORKTREE)],
        (true, "stash", [] | ["push", ..]) if !restores_stash => vec![taken_back(WORKTREE)],
        _ => Vec::new(),
    };
    steps.extend(
        part.outputs
            .iter()
            .filter(|it| !it.eq_ignore_ascii_case("nul") && !it.starts_with("/dev/"))
            .map(|it| touched(it)),
    );
    steps
}

/// Relative to the project if it lies in that, and otherwise whole.
fn placed(whole: &str, project: Option<&str>) -> Option<String> {
    let path = in_project(&format!("{whole}/"), project).trim_end_matches('/').to_owned();
    match path.is_empty() && whole != "/" {
        true => Some(EVERYTHING.into()),
        false => Some(path).filter(|path| is_inside(path) || is_whole(path)),
    }
}
