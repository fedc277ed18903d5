//! The files that a command deletes, moves or overwrites, as far as its own words tell.

use super::{
    folder::{holds, is_inside},
    shell::{Simple, simple_commands},
    shell_paths::{folders, guessed, is_whole, resolved},
    shell_variables::{PLAIN_DOLLAR, with_variables_filled_in},
    shell_verbs::{EVERYTHING, LineContext, WORKTREE, deleted, for_some_of, steps_of},
};
use crate::{model::*, text::in_project};

/// What a shell or git prints of a file that it leaves alone.
const COMPLAINTS: [&str; 5] = ["No such file", "cannot ", "fatal:", "did not match", "error:"];

/// A path may be a folder's, or a pattern. One that lies outside the working folder is whole.
pub fn of_command(call: &ToolCall, project: Option<&str>) -> Vec<FileStep> {
    let (Some(line), Some(output)) = (call.command(), &call.result) else { return Vec::new() };
    let (parts, mut steps, mut has_surely_run) = (
        with_variables_filled_in(simple_commands(&line)),
        Vec::new(),
        !call.failed || call.exit_code.is_some(),
    );
    let folders = folders(call, &parts, project);
    let restores_stash = parts
        .iter()
        .flat_map(|it| it.words.windows(2))
        .any(|it| it[0] == "stash" && ["pop", "apply"].contains(&&*it[1]));
    for (number, part) in parts.iter().enumerate() {
        // It ran only if another command failed, or only if one passed whose code is hidden.
        let is_in_doubt = match number.checked_sub(1).map(|before| &parts[before]) {
            Some(before) if before.joint == "&&" && !["cd", "mkdir"].contains(&before.program()) => {
                parts[number..].iter().any(|it| it.joint == ";")
            }
            before => before.is_some_and(|it| it.joint == "||" || it.is_tested),
        };
        if !has_surely_run || matches!(part.program(), "cd" | "pushd") {
            continue;
        }
        let context = LineContext { before: parts[..number].last(), restores_stash, output };
        let (folder, own) = (folders[number].as_deref(), steps_of(part, context));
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
                (line.contains(&named.replace(PLAIN_DOLLAR, "$"))
                    && COMPLAINTS.iter().any(|it| line.contains(it)))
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
            let unknown = step.moved_from.iter().chain([&step.path]).find(|path| place(path).is_none());
            let pattern = unknown.and_then(|path| placed(&guessed(folder, path, project)?, project));
            steps.extend(pattern.map(|pattern| for_some_of(&pattern, &step, part)));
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
    let is_git_rm =
        |it: &&Simple| ["git", "rm"].iter().all(|wanted| it.words.iter().any(|word| word == wanted));
    if let Some(part) =
        parts.iter().find(is_git_rm).filter(|it| !removed.is_empty() && !it.has_flag(&["--cached"]))
    {
        let mut opened: Vec<_> =
            removed.iter().filter(|it| !steps.iter().any(|step| it.ends_with(&step.path))).collect();
        opened.retain(|it| is_inside(it));
        let is_opened =
            |step: &FileStep| step.reach == Reach::Unlisted || opened.iter().any(|it| holds(&step.path, it));
        steps.retain(|step| step.after.is_none() || !is_opened(step));
        steps.extend(opened.into_iter().map(|path| deleted(path, !part.has_flag(&["-f"]))));
    }
    steps
}

/// Relative to the project if it lies in that, and otherwise whole.
fn placed(whole: &str, project: Option<&str>) -> Option<String> {
    let whole = whole.replace(PLAIN_DOLLAR, "$");
    let path = in_project(&format!("{whole}/"), project).trim_end_matches('/').to_owned();
    match path.is_empty() && whole != "/" {
        true => Some(EVERYTHING.into()),
        false => Some(path).filter(|path| is_inside(path) || is_whole(path)),
    }
}
