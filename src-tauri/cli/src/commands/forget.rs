use yardlight_core::{ErrorCode, Result, Yardlight, model::Forgotten, text::counted};

use super::catch_up;
use crate::output::{Output, listed};

pub fn run(app: &Yardlight, id: String, recursive: bool, output: Output) -> Result<()> {
    catch_up(app)?;
    let unknown = match app.forget(id.clone()) {
        Err(error) if error.code == ErrorCode::NotFound => error,
        report => return show(report?, "Forgot", output),
    };
    output.show(&app.forget_folder(&id, recursive)?.ok_or(unknown)?, |report| {
        let folders = match &report.folders[..] {
            [folder] => folder.clone(),
            many => counted(many.len() as u64, "folder"),
        };
        let lost = listed(&[
            (report.sessions as usize, "session"),
            (report.lists as usize, "list"),
            (report.notes as usize, "note"),
        ]);
        let lost = lost.map(|lost| format!(" Forgot {lost}.")).unwrap_or_default();
        let files =
            if report.hooks.is_empty() { "No file is touched.".into() } else { report.hooks.join(" ") };
        format!("No longer reading {folders}.{lost} {files}")
    })
}

pub fn show(report: Forgotten, verb: &str, output: Output) -> Result<()> {
    output.show(&report, |report| {
        let parts = [(report.sessions, "session"), (report.lists, "list"), (report.tasks, "task")];
        match listed(&parts.map(|(count, noun)| (count as usize, noun))) {
            Some(parts) => format!("{verb} {parts}. The agents' own files are not touched."),
            None => "Nothing is that old.".into(),
        }
    })
}
