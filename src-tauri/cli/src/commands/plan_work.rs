//! Taskmaster: `set-status`, `hand-out`, `finish` and `unlink`.

use yardlight_core::{
    Result, Yardlight,
    api::{NoteTarget, Success, TaskAddress},
    model::StatusWrite,
    text::one_line,
};

use super::catch_up;
use crate::{
    args::plans as args,
    output::{Output, note},
};

pub fn address(app: &Yardlight, plan: args::Plan, id: Option<String>) -> TaskAddress {
    TaskAddress {
        project_root: plan.project.unwrap_or_else(|| app.usual_project()),
        tag: plan.tag,
        id: id.into(),
    }
}

fn describe(written: &StatusWrite) -> String {
    let lines = written.changes.iter().filter_map(|change| {
        let old = change.old_status.as_deref().unwrap_or("pending");
        (old != change.new_status).then(|| {
            format!(
                "\n  {} {}: {} → {}",
                change.id,
                one_line(&change.title, 60),
                one_line(old, 20),
                change.new_status
            )
        })
    });
    let place = format!("the tag {} of {}", written.tag, written.tasks_path);
    match lines.collect::<String>() {
        lines if lines.is_empty() => format!("It has that status already, in {place}."),
        lines => format!("In {place}:{lines}"),
    }
}

pub fn set_status(app: &Yardlight, args: args::SetStatus, output: Output) -> Result<()> {
    let written = app.set_status(address(app, args.plan, args.id), &args.status)?;
    output.show(&Success::from(written), |reply| describe(&reply.data))
}

/// Only the prompt goes to standard output, which may be an agent's argument.
pub fn hand_out(app: &Yardlight, args: args::HandOut, output: Output) -> Result<()> {
    let handed = app.hand_out(address(app, args.plan, args.id), args.claim, usize::MAX)?;
    if !output.json && args.claim {
        note(&describe(&handed.written));
    }
    if !output.json && !handed.waits_for.is_empty() {
        note(&format!("{} waits for {}, which is not done.", handed.id, handed.waits_for.join(", ")));
    }
    if !output.json && !handed.others.is_empty() {
        note(&format!(
            "Free to run beside it: {}.",
            handed.others.iter().map(|it| it.id.as_str()).collect::<Vec<_>>().join(", ")
        ));
    }
    output.show(&handed, |handed| handed.prompt.clone())
}

fn task(id: Option<String>) -> Option<NoteTarget> {
    id.map(|id| NoteTarget { id, ..NoteTarget::default() })
}

pub fn finish(app: &Yardlight, link: args::Link, output: Output) -> Result<()> {
    catch_up(app)?;
    output.show(&Success::from(app.finish_task(link.session, task(link.id))?), |Success { data, .. }| {
        let status = match data.written.changes.is_empty() {
            true => format!("Its status stays as it was, in {}.", data.written.tasks_path),
            false => describe(&data.written),
        };
        format!("Logged on {}:\n\n{}\n\n{status}", data.note.subtask_id, data.note.text)
    })
}

pub fn unlink(app: &Yardlight, link: args::Link, undo: bool, output: Output) -> Result<()> {
    catch_up(app)?;
    output.show(
        &Success::from(app.remove_link(link.session, task(link.id), !undo)?),
        |Success { data, .. }| {
            format!(
                "{} is {} linked to {}.",
                data.session_id,
                if undo { "again" } else { "no longer" },
                data.task_id
            )
        },
    )
}
