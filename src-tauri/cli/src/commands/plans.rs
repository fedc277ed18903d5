//! Taskmaster: `plan`, `plans`, `update-subtask`, `notes` and `hosts`.

use std::io;

use serde_json::json;
use yardlight_core::{
    Error, Result, Yardlight,
    api::{Success, UpdateData, UpdateSubtask},
    model::{Note, Plan, PlanProgress, PlanSummary, PlanTask, TaskChoice, TaskStatus},
    text::{counted, last_segment, one_line},
};

use super::{catch_up, plan_work::address};
use crate::{
    args::plans as args,
    output::{self, Output, local_time, note, or_dash, table},
};

fn progress(PlanProgress { tasks, tasks_done, subtasks, subtasks_done }: PlanProgress) -> String {
    format!(
        "{tasks_done} of {} and {subtasks_done} of {} done",
        counted(tasks, "task"),
        counted(subtasks, "subtask")
    )
}

pub fn plan(app: &Yardlight, args: args::Plan, output: Output) -> Result<()> {
    // The sessions on its tasks are shown too.
    catch_up(app)?;
    let plan = app.plan(args.project.unwrap_or_else(|| app.usual_project()), args.tag)?;
    if !plan.watched {
        app.watch_plan(plan.project.clone())?;
    }
    output.show(&Plan { watched: true, ..plan }, describe)
}

/// Who is on it, and where it is further on.
fn whereabouts(task: &PlanTask) -> String {
    let links = task.sessions.iter().filter(|link| !link.removed && task.state != TaskStatus::Completed);
    let sessions = links.map(|link| {
        format!("\n  {} {}: {}", output::agent_label(&link.agent), link.session_id, link.state.label())
    });
    sessions
        .chain(task.elsewhere.iter().map(|it| format!("\n  {} in {}", it.status, it.worktree.project)))
        .collect()
}

fn describe(plan: &Plan) -> String {
    let row = |task: &PlanTask| {
        let notes = task.thread.iter().filter(|entry| entry.timestamp.is_some()).count();
        let waits = Some(&task.open_blockers)
            .filter(|ids| task.blocked && !ids.is_empty())
            .map(|ids| format!(" (waits for {})", ids.join(", ")));
        let is_subtask = !plan.tasks.iter().any(|top| top.key == task.key);
        [
            format!("{}{}", if is_subtask { "  " } else { "" }, one_line(&task.id, 40)),
            one_line(&task.status, 16),
            task.priority
                .as_deref()
                .filter(|_| !is_subtask)
                .map(|priority| one_line(priority, 10))
                .unwrap_or_default(),
            task.complexity.map(|score| score.to_string()).unwrap_or_default(),
            if notes > 0 { notes.to_string() } else { String::new() },
            one_line(&task.title, 80) + &waits.unwrap_or_default() + &whereabouts(task),
        ]
    };
    // The subtasks of finished work would bury the rest.
    let shown = plan.tasks.iter().flat_map(|task| {
        if task.state == TaskStatus::Completed { vec![task] } else { task.with_descendants() }
    });
    let rows = table(["ID", "STATUS", "PRIORITY", ">COMPLEXITY", ">NOTES", "TITLE"], shown.map(row));
    let others: Vec<_> = plan.tags.iter().filter(|tag| **tag != plan.tag).map(String::as_str).collect();
    let others = if others.is_empty() { String::new() } else { format!(" (others: {})", others.join(", ")) };
    let next = plan
        .next_row()
        .map_or("Nothing is next.".into(), |next| format!("Next: {} {}", next.id, one_line(&next.title, 80)));
    let worktrees: String = plan
        .worktrees
        .iter()
        .filter(|it| it.project != plan.project)
        .map(|it| format!("\nAlso in the worktree {}", it.project))
        .collect();
    let free = if plan.free.len() > 1 {
        format!("\nFree to run side by side: {}", one_line(&plan.free.join(", "), 200))
    } else {
        String::new()
    };
    let lost = match plan.lost_notes.len() {
        0 => String::new(),
        count => format!(
            "\nAnother program erased {}. See `yardlight notes list --lost`.",
            counted(count as u64, "note")
        ),
    };
    format!(
        "{}\nTag {}{others}{worktrees}\n\n{rows}\n\n{}. {next}{free}{lost}{}",
        plan.file,
        plan.tag,
        progress(plan.progress),
        output::problems(&plan.problems)
    )
}

pub fn plans(app: &Yardlight, output: Output) -> Result<()> {
    catch_up(app)?;
    let plans = app.plans()?;
    let row = |plan: &PlanSummary| {
        let PlanProgress { tasks, tasks_done, subtasks, subtasks_done } = plan.progress;
        let next = plan.next.as_ref().zip(plan.next_title.as_ref());
        [
            plan.project.clone(),
            plan.tag.clone(),
            format!("{tasks_done}/{tasks}"),
            format!("{subtasks_done}/{subtasks}"),
            or_dash(next.map(|(id, title)| one_line(&format!("{id} {title}"), 60))),
        ]
    };
    output.show(&json!({ "plans": plans }), |_| match plans.is_empty() {
        true => "No Taskmaster project is known. `yardlight plan --project FOLDER` adds one.".into(),
        false => {
            table(["PROJECT", "TAG", ">TASKS DONE", ">SUBTASKS", "NEXT"], plans.iter().map(row))
                + &output::problems(plans.iter().flat_map(|plan| &plan.problems))
        }
    })
}

fn or_input(given: Option<String>) -> Result<Option<String>> {
    match given.as_deref() {
        Some("-") => io::read_to_string(io::stdin())
            .map(Some)
            .map_err(|cause| Error::io("read", "standard input".as_ref(), &cause)),
        _ => Ok(given),
    }
}

pub fn update_subtask(app: &Yardlight, args: args::UpdateSubtask, output: Output) -> Result<()> {
    let reply = app.update_subtask(UpdateSubtask {
        id: args.id.into(),
        prompt: or_input(args.prompt)?,
        project_root: args.plan.project.or_else(|| Some(app.usual_project())),
        tag: args.plan.tag,
        file: args.file,
        research: Some(args.research),
        verbatim: Some(args.verbatim),
        ..UpdateSubtask::default()
    })?;
    let UpdateData { message, subtask_id, tag_info, telemetry_data, note_id, warnings, .. } = &reply.data;
    warnings.iter().for_each(|warning| note(&format!("warning: {warning}")));
    output.show(&reply, |_| {
        let block = reply.data.last_block();
        let by = telemetry_data.as_ref().map_or("as written".into(), |used| {
            format!("drafted by {}, {}", used.model_used, counted(used.total_tokens, "token"))
        });
        if note_id.is_some() {
            format!(
                "Appended to {subtask_id} in the tag {} of {}, {by}:\n\n{block}",
                tag_info.current_tag, reply.data.tasks_path
            )
        } else {
            format!("{message}.")
        }
    })
}

pub fn notes(app: &Yardlight, command: args::Notes, output: Output) -> Result<()> {
    match command {
        args::Notes::Add { id, text, plan } => {
            let note = app.add_note(address(app, plan, id), &or_input(text)?.unwrap_or_default())?;
            output.show(&Success::from(note), |Success { data, .. }| {
                format!("Appended to {} in the tag {} of {}.", data.subtask_id, data.tag, data.file)
            })
        }
        args::Notes::List { lost, project } => {
            let notes = app.notes(project.as_deref(), lost)?;
            let row = |note: &Note| {
                let (place, state) = (
                    format!("{} {}", last_segment(&note.project), note.tag),
                    match (note.lost, note.dismissed) {
                        (true, _) => "lost",
                        (_, true) => "dismissed",
                        _ => "there",
                    },
                );
                [
                    note.id.clone(),
                    local_time(Some(note.timestamp)),
                    place,
                    note.subtask_id.clone(),
                    state.into(),
                    one_line(&note.text, 80),
                ]
            };
            let advice = "\n\n`yardlight notes restore ID` puts one back. A switch of branch looks the same as a loss.";
            output.show(&json!({ "notes": notes }), |_| match notes.is_empty() {
                true => if lost { "No note is lost." } else { "Yardlight has written no note yet." }.into(),
                false => {
                    table([">ID", "WRITTEN", "PLAN", "TASK", "STATE", "NOTE"], notes.iter().map(row))
                        + if notes.iter().any(|note| note.lost) { advice } else { "" }
                }
            })
        }
        args::Notes::Restore { id, to, tag } => {
            let done = app.restore_note(id, to.map(|id| TaskChoice { id, tag, title: None }))?;
            output.show(&json!({ "success": true, "restored": done.restored, "note": done.note }), |_| {
                match done.restored {
                    true => format!(
                        "Put the note back on {} {:?} in {}.",
                        done.note.subtask_id, done.note.title, done.note.file
                    ),
                    false => format!("The note is in {} already.", done.note.file),
                }
            })
        }
        args::Notes::Dismiss { id } => {
            app.dismiss_note(id.clone())?;
            output.show(&json!({ "success": true }), |_| {
                format!("Dismissed. `yardlight notes restore {id}` still puts it back.")
            })
        }
        args::Notes::Forget { id } => {
            app.forget_note(&id)?;
            output.show(&json!({ "success": true }), |_| "Forgotten.".into())
        }
    }
}

pub fn hosts(app: &Yardlight, command: args::Hosts, output: Output) -> Result<()> {
    match command {
        args::Hosts::List => {}
        args::Hosts::Approve { host } => drop(app.approve_host(host, true)?),
        args::Hosts::Revoke { host } => drop(app.approve_host(host, false)?),
    }
    let hosts = app.approved_hosts()?;
    let listed: String = hosts.iter().map(|host| format!("\n  {host}")).collect();
    output.show(&json!({ "hosts": hosts }), |_| match hosts.is_empty() {
        true => "A vendor's key goes only to that vendor's own host.".into(),
        false => format!("Besides each vendor's own host, keys may go to:{listed}"),
    })
}
