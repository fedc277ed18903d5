use serde_json::json;
use yardlight_core::{
    Error, Result, Yardlight,
    api::{Folders, SessionQuery},
    model::Folder,
    text::counted,
};

use super::catch_up;
use crate::output::{self, Output, table};

/// Adds the paths and returns their sessions. It fails if any path held none, after adding the rest.
pub fn open(app: &Yardlight, paths: Vec<String>) -> Result<Vec<String>> {
    let opened = app.open_paths(paths)?;
    let messages: Vec<_> = opened.errors.iter().map(|error| error.message.as_str()).collect();
    opened
        .errors
        .first()
        .map_or(Ok(opened.session_ids), |first| Err(Error::new(first.code, messages.join("\n"))))
}

pub fn sync(app: &Yardlight, paths: Vec<String>, output: Output) -> Result<()> {
    let opened = open(app, paths)?;
    let report = catch_up(app)?;
    let problems: Vec<_> = app.folders()?.folders.into_iter().flat_map(|folder| folder.problems).collect();
    let total = app.sessions(SessionQuery { limit: Some(0), ..SessionQuery::default() })?.total_count;
    let reply = json!({
        "read": report.read, "unchanged": report.unchanged, "removed": report.removed,
        "opened": opened, "totalCount": total, "problems": problems,
    });
    output.show(&reply, |_| {
        let added = if opened.is_empty() {
            String::new()
        } else {
            format!("Opened {}.\n", counted(opened.len() as u64, "session"))
        };
        let (read, unchanged, removed) = (report.read, report.unchanged, report.removed);
        let changes = match opened.is_empty() {
            true => format!(": {read} read, {unchanged} unchanged, {removed} newly gone"),
            false => " in all".into(),
        };
        format!("{added}{}{changes}.{}", counted(total, "session"), output::problems(&problems))
    })
}

pub fn doctor(app: &Yardlight, output: Output) -> Result<()> {
    catch_up(app)?;
    output.show(&app.folders()?, |Folders { version, database, folders, searched }| {
        let rows = table(["SOURCE", ">SESSIONS", "FOLDER"], folders.iter().map(folder_row));
        let problems = output::problems(folders.iter().flat_map(|folder| &folder.problems));
        let problems = if problems.is_empty() { "\nNo problems." } else { &problems };
        let searched: String = searched.iter().map(|place| format!("\n  {place}")).collect();
        format!("Yardlight {version}\nDatabase: {database}\n\n{rows}\n\nEditors are looked for in:{searched}\n{problems}")
    })
}

fn folder_row(folder: &Folder) -> [String; 3] {
    let absent = if folder.exists { "" } else { " (not there)" };
    [folder.label.clone(), folder.session_count.to_string(), format!("{}{absent}", folder.path)]
}
