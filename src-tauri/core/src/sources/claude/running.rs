//! Reads `sessions/<pid>.json`, which each running Claude Code keeps of itself.

use std::{fs, path::Path};

use serde_json::Value;

use crate::{
    model::{ProcessStatus, Registration, Report, Timestamp},
    sources::{
        Stamp,
        json::{self, Members},
    },
};

/// `None` if there is no such folder, as with a version that keeps none.
pub fn registrations(folder: &Path) -> Option<Vec<Registration>> {
    let is_named_by_pid = |path: &Path| {
        let stem = path.file_name().and_then(|name| name.to_str()?.strip_suffix(".json"));
        stem.is_some_and(|stem| stem.parse::<u32>().is_ok())
    };
    let files = fs::read_dir(folder).ok()?.flatten().map(|entry| entry.path());
    Some(files.filter(|file| is_named_by_pid(file)).filter_map(|file| read(&file)).collect())
}

fn read(file: &Path) -> Option<Registration> {
    let value = json::read_value(file, &mut Vec::new());
    let status = match (value.text("status"), value.string("waitingFor")) {
        // The person opened that dialog themselves.
        (Some("waiting"), Some(dialog)) if dialog == "dialog open" => None,
        (Some("waiting"), what) => Some(ProcessStatus::Waiting(what)),
        (Some("busy"), _) => Some(ProcessStatus::Busy),
        (Some("idle" | "shell"), _) => Some(ProcessStatus::Idle),
        _ => None,
    };
    let at = (value.time("statusUpdatedAt").or(value.time("updatedAt")))
        .or_else(|| Timestamp::from_millis(Stamp::of_file(file).modified_millis))?;
    Some(Registration {
        session_id: value.string("sessionId")?,
        pid: value.number("pid")? as u32,
        proc_start: value
            .string("procStart")
            .or(value["procStart"].as_u64().map(|ticks| Value::from(ticks).to_string())),
        project: value.string("cwd").map(crate::text::project_path),
        name: value.string("name"),
        report: Report { status, at },
    })
}
