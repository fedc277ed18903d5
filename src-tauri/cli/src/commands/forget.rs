use yardlight_core::{Result, Yardlight, api::ForgottenAny, model::Forgotten, text::counted};

use super::catch_up;
use crate::output::{Output, listed};

pub fn run(app: &Yardlight, id: String, recursive: bool, output: Output) -> Result<()> {
    catch_up(app)?;
    let report = match app.forget_any(&id, recursive)? {
        ForgottenAny::History(report) => return show(report, "Forgot", output),
        ForgottenAny::Folders(report) => report,
    };
    output.show(&report, |report| {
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
