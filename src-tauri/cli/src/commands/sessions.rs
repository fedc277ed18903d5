use std::path::Path;

use yardlight_core::{
    ErrorCode, Result, Yardlight,
    api::{ExportFormat, ExportOptions, ProjectNames, Target},
    model::{SessionQuery, SessionSummary, SubtaskEntry},
    text::{counted, one_line},
};

use super::catch_up;
use crate::{
    args,
    output::{self, Output, agent_label, local_time, or_dash, project_name, short_spend, table},
};

pub fn list(app: &Yardlight, args: args::Sessions, output: Output) -> Result<()> {
    let report = catch_up(app)?;
    super::warn_of_unknown(app, args.project.as_deref());
    let page = app.sessions(SessionQuery {
        text: Some(args.words.join(" ")),
        agent: args.agent,
        project: args.project,
        machine: args.machine,
        branch: args.branch,
        state: args.state,
        unreviewed: Some(args.unreviewed),
        since: args.since,
        until: args.until,
        sort: Some(args.sort),
        reverse: Some(args.reverse),
        limit: args.limit,
        offset: args.offset,
    })?;
    let names = app.project_names()?;
    output.show(&page, |page| match page.sessions.len() {
        0 if args.unreviewed => "No session waits for a review.".into(),
        0 if report.read + report.unchanged > 0 || app.machines().is_ok_and(|all| !all.machines.is_empty()) => "No session matches.".into(),
        0 => "No sessions found. `yardlight doctor` shows where it looked, `yardlight sync PATH` adds a folder, \
              and `yardlight sessions --demo` shows invented ones."
            .into(),
        shown => {
            let headings = ["ID", "UPDATED", "AGENT", "PROJECT", "BRANCH", ">SUBTASKS", ">MESSAGES", ">COST", "TITLE"];
            let total = counted(page.total_count, "session");
            let footer = if shown < page.total_count as usize { format!("{shown} of {total}") } else { total };
            format!("{}\n\n{footer}", table(headings, page.sessions.iter().map(|it| session_row(it, &names))))
        }
    })
}

fn session_row(session: &SessionSummary, names: &ProjectNames) -> [String; 9] {
    let marks = [
        (session.removed, "[files gone] "),
        (!session.problems.is_empty(), "[problem] "),
        (session.parent_id.is_some(), "[child] "),
    ];
    let marks: String = marks.iter().filter(|(applies, _)| *applies).map(|(_, mark)| *mark).collect();
    [
        session.id.clone(),
        local_time(session.updated_at),
        agent_label(&session.agent).into(),
        project_name(names, session.project.as_deref()),
        or_dash(session.branch.as_deref().map(|branch| one_line(branch, 20))),
        session.subtask_count.to_string(),
        session.message_count.to_string(),
        short_spend(session.total_spend),
        marks + &one_line(&session.title, 60),
    ]
}

/// No id has a slash in it. A bare name is a task folder here if there is one, and else an id.
fn with_target<T>(argument: &str, operation: impl Fn(Target) -> Result<T>) -> Result<T> {
    let path = Path::new(argument);
    if argument.contains(std::path::is_separator) {
        return operation(Target::Path(path));
    }
    if !path.exists() {
        return operation(Target::Id(argument));
    }
    operation(Target::Path(path)).or_else(|as_path| match as_path.code {
        ErrorCode::NotRecognised => operation(Target::Id(argument)).map_err(|_| as_path),
        _ => Err(as_path),
    })
}

pub fn subtasks(app: &Yardlight, target: &str, output: Output) -> Result<()> {
    output.show(&with_target(target, |target| app.subtasks(target))?, |reply| {
        let headings = [">#", "KIND", "STARTED", "MESSAGES", ">TOOLS", ">COST", "PROMPT AND RESULT"];
        let rows = if reply.subtasks.is_empty() {
            "No prompt could be read.".into()
        } else {
            table(headings, reply.subtasks.iter().map(subtask_row))
        };
        let legend = if reply.approximate { "\n~ approximate: found in the API history alone" } else { "" };
        format!("{rows}\n{legend}{}", output::problems(&reply.problems))
    })
}

fn subtask_row(subtask: &SubtaskEntry) -> [String; 7] {
    let messages = match (subtask.message_range_start, subtask.message_range_end) {
        (Some(start), Some(end)) => format!("{start}-{end}"),
        (Some(_), None) => "none".into(),
        _ => "log only".into(),
    };
    let prompt =
        if subtask.prompt.trim().is_empty() { "(no text)".into() } else { one_line(&subtask.prompt, 70) };
    let result =
        subtask.result.as_deref().map(|result| format!(": {}", one_line(result, 60))).unwrap_or_default();
    [
        format!("{}{}", if subtask.approximate { "~" } else { "" }, subtask.subtask_index),
        subtask.kind.label().into(),
        local_time(subtask.timestamp),
        messages,
        subtask.tool_call_count.to_string(),
        short_spend(subtask.spend),
        format!(
            "{prompt}\n  {}{}{result}",
            if subtask.copied { "[copied] " } else { "" },
            subtask.outcome.label()
        ),
    ]
}

pub fn export(app: &Yardlight, args: args::Export, output: Output) -> Result<()> {
    let named_json =
        args.output.as_ref().is_some_and(|file| file.extension().is_some_and(|ending| ending == "json"));
    let format = args.format.unwrap_or(if output.json || named_json {
        ExportFormat::Json
    } else {
        ExportFormat::Markdown
    });
    let export = with_target(&args.target, |target| {
        app.export(target, ExportOptions { format, subtask: args.subtask })
    })?;
    match args.output {
        Some(file) => {
            export.save(&file)?;
            output.show(&serde_json::json!({ "success": true, "file": file.display().to_string() }), |_| {
                format!("Wrote {}", file.display())
            })
        }
        None if output.json && format == ExportFormat::Markdown => output.show(&export, |_| String::new()),
        None => output.print(&export.content, format == ExportFormat::Json),
    }
}
