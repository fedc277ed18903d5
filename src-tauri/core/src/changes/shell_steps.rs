//! The files that a command deletes, moves or overwrites, as far as its own words tell.

use super::{
    folder::is_inside,
    shell::{Simple, simple_commands},
};
use crate::{model::*, text::in_project};

/// As a path, the whole working folder.
pub const EVERYTHING: &str = ".";
/// What a shell or git prints of a file that it leaves alone.
const COMPLAINTS: [&str; 5] = ["No such file", "cannot ", "fatal:", "did not match", "error:"];

/// Only those inside the working folder. A path may be a folder's.
pub fn of_command(call: &ToolCall, project: Option<&str>) -> Vec<FileStep> {
    let (Some(line), Some(output)) = (call.command(), &call.result) else { return Vec::new() };
    let given = ["workdir", "cwd", "dir_path", "directory"].iter().find_map(|name| call.argument(name));
    let mut folder = given.map_or(Some(String::new()), |given| resolved("", given, project));
    let (parts, mut steps, mut has_surely_run) =
        (simple_commands(&line), Vec::new(), !call.failed || call.exit_code.is_some());
    let restores_stash = parts.iter().any(|it| it.words.ends_with(&["stash".into(), "pop".into()]));
    for (number, part) in parts.iter().enumerate() {
        // It ran only if another command failed, or only if one passed whose code is hidden.
        let is_in_doubt = match number.checked_sub(1).map(|before| &parts[before]) {
            Some(before) if before.joint == "&&" && before.program() != "cd" => {
                parts[number..].iter().any(|it| it.joint == ";")
            }
            before => before.is_some_and(|it| it.joint == "||"),
        };
        if matches!(part.program(), "cd" | "pushd") {
            folder = folder.zip(part.words.get(1)).and_then(|(from, to)| resolved(&from, to, project));
            continue;
        }
        let Some(folder) = folder.as_deref().filter(|_| has_surely_run) else { continue };
        let own = steps_of(part, restores_stash);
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
            // Only a deletion is followed through a pattern.
            if step.after.is_none()
                && step.moved_from.iter().chain([&step.path]).any(|it| it.contains(['*', '?']))
            {
                continue;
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
        let holds =
            |folder: &str, path: &str| path.strip_prefix(folder).is_some_and(|rest| rest.starts_with('/'));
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

fn steps_of(part: &Simple, restores_stash: bool) -> Vec<FileStep> {
    let touched = |path: &str| FileStep { path: path.into(), ..FileStep::default() };
    let mut operands: Vec<_> =
        part.words.iter().skip(1).map(String::as_str).filter(|it| !it.starts_with('-')).collect();
    let is_git = part.program() == "git" && !has_flag(part, "-C") && !operands.is_empty();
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
                let is_folder = sources.len() > 1 || target.ends_with(['/', '.']);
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
        (true, "checkout", _) => after_dashes().collect(),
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
fn resolved(folder: &str, path: &str, project: Option<&str>) -> Option<String> {
    let (given, relative) = (path.replace('\\', "/"), in_project(&format!("{path}/"), project));
    if given.contains(['$', '{', '`']) || given == "-" {
        return None;
    }
    let is_whole = given.starts_with('/') || given.get(1..2) == Some(":");
    if relative.starts_with(['/', '~']) || relative.get(1..2) == Some(":") {
        return None;
    }
    let mut parts: Vec<_> = folder.split('/').filter(|it| !it.is_empty() && !is_whole).collect();
    for part in relative.split('/').filter(|it| !["", "."].contains(it)) {
        if part == ".." { parts.pop().map(drop)? } else { parts.push(part) }
    }
    Some(parts.join("/")).filter(|path| path.is_empty() || is_inside(path))
}
