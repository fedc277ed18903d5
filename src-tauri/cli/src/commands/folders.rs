use serde_json::json;
use yardlight_core::{
    Result, Work, Yardlight,
    api::Folders,
    model::{Folder, Opened, Problem},
    text::counted,
};

use super::{catch_up, machines::out_of_reach, with_progress};
use crate::output::{self, Output, table};

pub fn sync(app: &Yardlight, paths: Vec<String>, output: Output) -> Result<()> {
    let has_paths = !paths.is_empty();
    let Opened { session_ids: opened, list_ids, projects, problems, .. } =
        app.open_paths(paths)?.into_result()?;
    let report = with_progress(|on_progress| {
        app.sync_own(on_progress).and_then(|report| app.sync_machines(None, on_progress).map(|()| report))
    })?;
    let problems = [problems, app.problems()?].concat();
    let total = app.session_count()?;
    let machines = app.machines()?.machines;
    let reply = json!({
        "read": report.read, "unchanged": report.unchanged, "removed": report.removed,
        "transcriptBytes": report.transcript_bytes, "opened": opened, "openedLists": list_ids, "openedPlans": projects,
        "totalCount": total, "problems": problems, "work": Work::so_far(), "machines": machines,
    });
    output.show(&reply, |_| {
        let kinds = [(opened.len(), "session"), (list_ids.len(), "task list"), (projects.len(), "plan")];
        let found = output::listed(&kinds).unwrap_or("the folder, which is empty so far".into());
        let added = format!("Opened {found}.\n");
        let added = if has_paths { &added } else { "" };
        let (read, unchanged, removed) = (report.read, report.unchanged, report.removed);
        let changes = match !has_paths {
            true => format!(": {read} read, {unchanged} unchanged, {removed} newly gone"),
            false => " in all".into(),
        };
        let away: String = machines.iter().filter_map(out_of_reach).map(|line| format!("\n{line}")).collect();
        format!("{added}{}{changes}.{}{away}", counted(total, "session"), output::problems(&problems))
    })
}

pub fn doctor(app: &Yardlight, output: Output) -> Result<()> {
    app.check_database()?;
    catch_up(app)?;
    let away: String = app
        .machines()?
        .machines
        .iter()
        .filter_map(out_of_reach)
        .map(|line| format!("\nProblem: {line}"))
        .collect();
    output.show(&app.folders()?, |all @ Folders { version, database, folders, searched, unread_agents, .. }| {
        let rows = table(["SOURCE", ">SESSIONS", ">LISTS", "FOLDER"], folders.iter().map(folder_row));
        let problems = output::problems(&all_problems(all)) + &away;
        let problems = if problems.is_empty() { "\nNo problems." } else { &problems };
        let searched: String = searched.iter().map(|place| format!("\n  {place}")).collect();
        let unread: String = (unread_agents.iter())
            .map(|it| format!("\n{} is installed ({}), and is not read. Now cannot tell when it needs you.\n", it.name, it.value))
            .collect();
        format!("Yardlight {version}\nDatabase: {database}\n\n{rows}\n\nEditors are looked for in:{searched}\n{unread}{problems}")
    })
}

fn folder_row(folder: &Folder) -> [String; 4] {
    let absent = if folder.exists { "" } else { " (not there)" };
    [
        folder.label.clone(),
        folder.session_count.to_string(),
        folder.list_count.to_string(),
        format!("{}{absent}", folder.path),
    ]
}

fn all_problems(all: &Folders) -> Vec<Problem> {
    all.folders.iter().flat_map(|folder| &folder.problems).chain(&all.problems).cloned().collect()
}
