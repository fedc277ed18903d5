use serde_json::json;
use yardlight_core::{
    Result, Yardlight,
    api::whole_patch,
    model::{Branch, Check, Diff, DiffQuery, FileChange, FileStatus, Fix},
    text::{counted, last_segment, one_line},
};

use super::catch_up;
use crate::{
    args,
    output::{Output, local_time, note, table},
};

pub fn diff(app: &Yardlight, args: args::review::Diff, output: Output) -> Result<()> {
    catch_up(app)?;
    let diff = app.diff(args.id, DiffQuery { subtask: args.subtask, branch: Some(args.branch) })?;
    if output.json || args.stat {
        return output.show(&diff, stat);
    }
    match diff.files.iter().filter(|file| !file.applies).count() {
        0 if diff.files.is_empty() => note(&no_files(&diff)),
        0 => {}
        left => {
            note(&format!("The patch leaves out {}. Its comments say why.", counted(left as u64, "file")))
        }
    }
    output.print_exactly(&whole_patch(&diff.files))
}

fn no_files(diff: &Diff) -> String {
    match &diff.unclear_commands[..] {
        [] => "No file was changed.".into(),
        all => format!("No change is known. Files may have been changed by:\n  {}", all.join("\n  ")),
    }
}

fn stat(diff: &Diff) -> String {
    let mut parts = Vec::from_iter(diff.branch.as_ref().map(standing));
    parts.push(match diff.files.is_empty() {
        true => no_files(diff),
        false => table([">ADDED", ">REMOVED", "FILE", "NOTE"], diff.files.iter().map(file_row)),
    });
    if !diff.files.is_empty() && !diff.unclear_commands.is_empty() {
        parts
            .push(format!("Other files may have been changed by:\n  {}", diff.unclear_commands.join("\n  ")));
    }
    if !diff.commits.is_empty() {
        let rows = diff.commits.iter().map(|it| [it.hash.chars().take(8).collect(), it.subject.clone()]);
        parts.push(table(["COMMIT", "SUBJECT"], rows));
    }
    if !diff.checks.is_empty() {
        parts.push(table(["CHECK", ">EDITS SINCE", "COMMAND"], diff.checks.iter().map(check_row)));
    }
    parts.join("\n\n")
}

fn standing(branch: &Branch) -> String {
    let name = branch.name.as_deref().unwrap_or("A detached HEAD");
    let facts = [
        Some(format!("{name}, against {}", branch.base.as_deref().unwrap_or("its last commit"))),
        Some(if branch.dirty { "has uncommitted changes" } else { "all committed" }.into()),
        Some(if branch.pushed { "pushed" } else { "not pushed" }.into()),
        branch.pull_request.clone(),
    ];
    facts.into_iter().flatten().collect::<Vec<_>>().join(" · ")
}

fn file_row(file: &FileChange) -> [String; 4] {
    let notes = [
        (file.status == FileStatus::Added).then(|| "New.".into()),
        (file.status == FileStatus::Deleted).then(|| "Deleted.".into()),
        file.renamed_from.as_ref().map(|from| format!("Was {from}.")),
        (!file.exact).then(|| "Not exact.".into()),
        file.note.clone(),
        file.uncommitted.then(|| "Not committed.".into()),
        file.unexplained.then(|| "Has a change that no logged edit explains.".into()),
    ];
    let others = file.worktrees.iter().map(|top| format!("Also changed in {}.", last_segment(top)));
    let notes: Vec<_> = notes.into_iter().flatten().chain(others).collect();
    [format!("+{}", file.added), format!("-{}", file.removed), one_line(&file.path, 100), notes.join(" ")]
}

fn check_row(check: &Check) -> [String; 3] {
    let verdict = check.run.passed.map_or("unknown", |passed| if passed { "passed" } else { "failed" });
    [verdict.into(), check.edits_after.to_string(), one_line(&check.run.command, 160)]
}

pub fn review(app: &Yardlight, args: args::review::Review, output: Output) -> Result<()> {
    catch_up(app)?;
    let review =
        if args.accept || args.reopen { app.accept(args.id, args.accept, None) } else { app.review(args.id) };
    output.show(&review?, |review| match review {
        _ if args.comments && review.comments.is_empty() => "Its diff has no comments.".into(),
        _ if args.comments => review.prompt.clone(),
        _ if review.accepted => format!("The changes of {} are accepted.", review.id),
        _ if review.unreviewed => format!("The changes of {} wait for a review.", review.id),
        _ => format!("{} has changed no file.", review.id),
    })
}

pub fn fix(app: &Yardlight, id: String, message: Option<u32>, output: Output) -> Result<()> {
    catch_up(app)?;
    output.show(&app.fix(id, message)?, |Fix { failure, pass, files, commands, .. }| {
        let failed = format!(
            "Failed at {}:\n$ {}\n{}",
            local_time(failure.timestamp),
            failure.command,
            failure.output
        );
        let Some(pass) = pass else { return format!("{failed}\n\nIt never passed in this session.") };
        let verdict = if pass.passed.is_some() {
            "Passed"
        } else {
            "Showed no failure, though its exit code is not known,"
        };
        let ran: String = commands.iter().map(|command| format!("$ {}\n", one_line(command, 200))).collect();
        let between =
            if ran.is_empty() && files.is_empty() { "with nothing done in between." } else { "after this:" };
        // This is for reading, so a change that git could not apply is shown like any other.
        let readable: Vec<_> =
            files.iter().map(|file| FileChange { applies: true, ..file.clone() }).collect();
        format!(
            "{failed}\n\n{verdict} at {}, {between}\n{ran}{}",
            local_time(pass.timestamp),
            whole_patch(&readable)
        )
    })
}

pub fn hand_off(app: &Yardlight, args: args::review::Handoff, output: Output) -> Result<()> {
    catch_up(app)?;
    let yardlight_core::api::HandOff { brief, folder, .. } = app.hand_off(args.id)?;
    let command =
        args.to.map(|agent| app.start_command(folder, agent, args.shell, brief.clone())).transpose()?;
    output.show(&json!({ "brief": brief, "command": command }), |_| command.clone().unwrap_or(brief.clone()))
}
