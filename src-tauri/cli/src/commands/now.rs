use yardlight_core::{
    Result, Yardlight,
    api::{Collision, Dismissed, Now, ReadyTask, board_key},
    model::{SessionState, State, TaskList, Timestamp, duration},
    text::{counted, last_segment, one_line},
};

use super::catch_up;
use crate::{
    args,
    output::{Output, agent_label, or_dash, table},
};

pub fn run(app: &Yardlight, args: args::now::Now, output: Output) -> Result<()> {
    catch_up(app)?;
    if !args.dismiss.is_empty() {
        app.dismiss(args.dismiss, true)?;
    }
    if !args.restore.is_empty() {
        app.dismiss(args.restore, false)?;
    }
    output.show(&app.now()?, if args.dismissed { list_dismissed } else { describe })
}

fn list_dismissed(now: &Now) -> String {
    let row = |item: &Dismissed| {
        [
            item.kind.clone(),
            project_name(item.project.as_deref()),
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

fn describe(now: &Now) -> String {
    let shown = now.sessions.iter().filter(|session| session.state != State::Idle);
    let rows: Vec<_> = shown.map(session_row).chain(now.boards.iter().map(board_row)).collect();
    let mut parts = vec![match rows.is_empty() {
        true => "Nobody needs you, and no agent is at work.".into(),
        false => table(["STATE", ">FOR", "AGENT", "PROJECT", ">TASKS", "ID", "SESSION"], rows),
    }];
    parts.extend(now.collisions.iter().map(|collision| warning(collision, &now.sessions)));
    if !now.ready.is_empty() {
        parts.push(table(["PROJECT", "LIST", "READY TO HAND OUT"], now.ready.iter().map(ready_row)));
    }
    let cost = now.today.cost_usd.map(|cost| format!(", {cost} logged")).unwrap_or_default();
    parts.push(format!(
        "Today: {} done, {}{cost}",
        counted(now.tasks_done_today, "task"),
        counted(now.today.prompts, "prompt")
    ));
    parts.join("\n\n")
}

fn project_name(path: Option<&str>) -> String {
    or_dash(path.map(|path| one_line(last_segment(path), 24)))
}

fn session_row(session: &SessionState) -> [String; 7] {
    [
        session.state.label().into(),
        duration((Timestamp::now().millis() - session.since.millis()) / 1000),
        agent_label(&session.agent).into(),
        project_name(session.project.as_deref()),
        or_dash(session.progress.as_ref().map(|list| format!("{}/{}", list.done, list.total))),
        session.id.clone(),
        format!("{}\n  {}", one_line(&session.title, 70), one_line(&session.reason, 100)),
    ]
}

fn board_row(list: &TaskList) -> [String; 7] {
    [
        State::Working.label().into(),
        "-".into(),
        agent_label(&list.program).into(),
        project_name(list.project.as_deref()),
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

fn ready_row(task: &ReadyTask) -> [String; 3] {
    [
        project_name(task.project.as_deref()),
        one_line(&task.list, 30),
        format!("{} {}", task.task_id, one_line(&task.title, 70)),
    ]
}
