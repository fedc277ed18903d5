use std::{io::IsTerminal, sync::Arc, time::Duration};

use serde::Serialize;
use yardlight_core::{
    Result, Yardlight,
    api::{Collision, Dismissed, Lamp, Now, ProjectNames, ReadyTask, TrayModel, board_key},
    model::{OpenRequest, SessionState, State, TaskList, Timestamp, duration},
    text::{counted, one_line, with_hidden_shown},
};

use super::{catch_up, machines::out_of_reach};
use crate::{
    args,
    output::{Output, agent_label, or_dash, project_name, table, to_json},
    stop,
};

/// How often a watch prints again while only the times have changed.
const TICK: Duration = Duration::from_secs(60);

/// In the names that waybar reads.
#[derive(Serialize)]
struct Short {
    text: String,
    /// Each session on a line, escaped for Pango.
    tooltip: String,
    class: &'static str,
}

pub fn run(app: Arc<Yardlight>, args: args::now::Now, output: Output) -> Result<()> {
    catch_up(&app)?;
    super::warn_of_unknown(&app, args.project.as_deref());
    for (projects, muted) in [(&args.mute, true), (&args.unmute, false)] {
        projects.iter().try_for_each(|project| app.mute_project(project.clone(), muted).map(drop))?;
    }
    for (keys, dismissed) in [(&args.dismiss, true), (&args.restore, false)] {
        if !keys.is_empty() {
            app.dismiss(keys.clone(), dismissed)?;
        }
    }
    if args.watch {
        return stop::print_until_stopped(app.clone(), watch(app, args, output));
    }
    output
        .print_line(&render(
            &app.project_names()?,
            &app.now_in(args.project.clone(), args.machine.clone())?,
            &args,
            output,
            Timestamp::now(),
        )?)
        .map(drop)
}

async fn watch(app: Arc<Yardlight>, args: args::now::Now, output: Output) -> Result<()> {
    let is_screen = std::io::stdout().is_terminal() && !output.json && !args.short;
    let (mut changes, mut shown, mut shown_at) = (app.changes(), None, Timestamp::now());
    loop {
        let (project, machine) = (args.project.clone(), args.machine.clone());
        let (now, names) = app
            .clone()
            .in_background(move |app| Ok((app.now_in(project, machine)?, app.project_names()?)))
            .await?;
        // Drawn as at the last time, so that a second more or less is no change.
        if Some(render(&names, &now, &args, output, shown_at)?) != shown
            || (is_screen && Timestamp::now().millis() - shown_at.millis() >= TICK.as_millis() as i64)
        {
            shown_at = Timestamp::now();
            let text = shown.insert(render(&names, &now, &args, output, shown_at)?);
            if is_screen {
                output.clear_screen();
            }
            if !output.print_line(text)? {
                return Ok(());
            }
        }
        let _ = tokio::time::timeout(TICK, changes.next()).await;
        changes.skip_waiting();
    }
}

fn render(
    names: &ProjectNames,
    now: &Now,
    args: &args::now::Now,
    output: Output,
    time: Timestamp,
) -> Result<String> {
    match (output.json, args.short) {
        (true, true) => to_json(&short(now, time), true),
        (true, false) => to_json(now, args.watch),
        (false, true) => Ok(short(now, time).text),
        (false, false) if args.dismissed => Ok(list_dismissed(names, now)),
        (false, false) => Ok(describe(names, now, time)),
    }
}

fn short(now: &Now, time: Timestamp) -> Short {
    let tray = TrayModel::of(&now.sessions, false, time).with_machines(&now.machines);
    let lines = tray
        .sections
        .iter()
        .flat_map(|section| section.items.iter().map(|item| format!("{}: {}", section.heading, item.label)));
    Short {
        tooltip: lines
            .collect::<Vec<_>>()
            .join("\n")
            .replace('&', "&amp;")
            .replace('<', "&lt;")
            .replace('>', "&gt;"),
        text: tray.summary,
        class: match tray.lamp {
            Lamp::NeedsYou => "needs-you",
            Lamp::Working => "working",
            Lamp::Idle => "idle",
        },
    }
}

fn list_dismissed(names: &ProjectNames, now: &Now) -> String {
    let row = |item: &Dismissed| {
        [
            item.kind.clone(),
            project_name(names, item.project.as_deref()),
            item.key.clone(),
            one_line(&item.title, 70),
        ]
    };
    match now.dismissed.is_empty() {
        true => "Nothing is dismissed.".into(),
        false => {
            table(["WAS", "PROJECT", "ID", "TITLE"], now.dismissed.iter().map(row))
                + "\n\n`yardlight now --restore ID` puts one back."
        }
    }
}

fn describe(names: &ProjectNames, now: &Now, time: Timestamp) -> String {
    let shown = now.sessions.iter().filter(|session| session.state != State::Idle);
    let rows: Vec<_> = shown.clone().map(|session| session_row(names, session, time)).collect();
    let away: Vec<_> = now.machines.iter().filter_map(out_of_reach).collect();
    let mut parts = vec![match rows.is_empty() {
        true if !away.is_empty() => "Nobody needs you on the machines that are in reach.".into(),
        true => "Nobody needs you, and no agent is at work.".into(),
        false => table(["STATE", ">FOR", "AGENT", "PROJECT", "BRANCH", ">TASKS", "ID", "SESSION"], rows),
    }];
    parts.extend(away);
    parts.extend(shown.filter_map(|session| whole_request(session, session.request.as_ref()?)));
    if !now.boards.is_empty() {
        parts.push(table(
            ["PROJECT", ">TASKS", "ID", "LIST WITH NO KNOWN SESSION"],
            now.boards.iter().map(|it| board_row(names, it)),
        ));
    }
    parts.extend(now.collisions.iter().map(|collision| warning(collision, &now.sessions)));
    if !now.ready.is_empty() {
        parts.push(table(
            ["PROJECT", "LIST", "READY TO HAND OUT"],
            now.ready.iter().map(|it| ready_row(names, it)),
        ));
    }
    let allowances: Vec<_> = now
        .allowances
        .iter()
        .map(|it| format!("{}: {}", agent_label(&it.agent), it.described(time)))
        .collect();
    parts.extend((!allowances.is_empty()).then(|| allowances.join("\n")));
    let cost = now.today.spend.described().map(|cost| format!(", {cost}")).unwrap_or_default();
    let done = match now.tasks_done_today {
        0 => String::new(),
        count => format!("{} done on boards, ", counted(count, "task")),
    };
    parts.push(format!("Today: {done}{}{cost}", counted(now.today.prompts, "prompt")));
    parts.join("\n\n")
}

fn session_row(names: &ProjectNames, session: &SessionState, time: Timestamp) -> [String; 8] {
    [
        session.state.label().into(),
        duration((time.millis() - session.since.millis()) / 1000),
        agent_label(&session.agent).into(),
        project_name(names, session.project.as_deref()) + if session.muted { " (muted)" } else { "" },
        or_dash(session.branch.as_deref().map(|branch| one_line(branch, 20))),
        or_dash(session.progress.as_ref().map(|list| format!("{}/{}", list.done, list.total))),
        session.id.clone(),
        format!(
            "{}\n  {}{}",
            one_line(&session.title, 70),
            one_line(&session.reason, 100),
            room(session, time).unwrap_or_default()
        ),
    ]
}

/// When it can go on after a limit, or else how full its context is.
fn room(session: &SessionState, time: Timestamp) -> Option<String> {
    let context = || {
        session.context.as_ref().and_then(|it| {
            let share = it.tokens.saturating_mul(100).checked_div(it.window?)?.min(100);
            Some(format!("context {}{share}% full", if it.is_reported { "" } else { "at least " }))
        })
    };
    session.resumption(time).or_else(context).map(|words| format!(" ({words})"))
}

fn whole_request(session: &SessionState, request: &OpenRequest) -> Option<String> {
    let fields = request.input.iter().map(|field| format!("{}: {}", field.name, field.value));
    let edits = request.edits.iter().map(|edit| format!("{}:\n{}", edit.path, edit.diff));
    let cut = request.is_cut.then(|| "The rest is too long to show here.".into());
    let parts: Vec<_> = request.speech.clone().into_iter().chain(fields).chain(edits).chain(cut).collect();
    let folder =
        request.folder.as_deref().map(|folder| format!(" in {}", one_line(folder, 500))).unwrap_or_default();
    let lines: String =
        with_hidden_shown(&parts.join("\n")).lines().map(|line| format!("\n  │ {line}")).collect();
    (!parts.is_empty()).then(|| {
        format!(
            "“{}” waits on {}{folder}:{lines}",
            one_line(&session.title, 50),
            one_line(&request.tool, 200)
        )
    })
}

fn board_row(names: &ProjectNames, list: &TaskList) -> [String; 4] {
    [
        project_name(names, list.project.as_deref()),
        format!("{}/{}", list.stats.completed, list.task_count),
        board_key(&list.list_id),
        format!("{}\n  {} in progress", one_line(&list.title, 70), counted(list.stats.in_progress, "task")),
    ]
}

fn warning(collision: &Collision, sessions: &[SessionState]) -> String {
    let editors = sessions.iter().filter(|session| collision.session_ids.contains(&session.id));
    let titles: Vec<_> = editors.map(|session| format!("“{}”", one_line(&session.title, 50))).collect();
    format!(
        "Warning: {} have each edited {}.",
        titles.join(" and "),
        one_line(&collision.files.join(", "), 200)
    )
}

/// A project that is only on another machine has that in its name already.
fn project_on(name: String, machine: Option<&str>) -> String {
    machine
        .filter(|it| !name.ends_with(&format!("({it})")))
        .map_or(name.clone(), |it| format!("{name} on {it}"))
}

fn ready_row(names: &ProjectNames, task: &ReadyTask) -> [String; 3] {
    [
        project_on(project_name(names, task.project.as_deref()), task.machine.as_deref()),
        one_line(&task.list, 30),
        format!("{} {}", task.task_id, one_line(&task.title, 70)),
    ]
}
