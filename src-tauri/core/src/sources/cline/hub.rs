//! Asks the event log of Cline's hub which call waits for approval. A transcript does not say.

use std::{fs, path::Path};

use serde_json::Value;

use super::tools;
use crate::{
    model::*,
    sources::{
        foreign_db,
        json::{self, Members},
    },
};

/// Approvals are asked for one after the other, so the last of these events tells.
const EVENTS: &str = "SELECT event, envelope_json, created_at FROM hub_events
    WHERE session_id = ? AND event IN ('approval.requested', 'approval.resolved') ORDER BY sequence DESC LIMIT 1";

/// `place` is the session's folder, which lies in `sessions` beside `db`.
pub fn open_request(place: &Path, id: &str, folder: Option<&str>) -> Result<Option<PendingCall>, Problem> {
    let entries = place.ancestors().nth(2).and_then(|data| fs::read_dir(data.join("db")).ok());
    let is_log = |name: &str| name.starts_with("hub-events-") && name.ends_with(".db");
    for log in
        entries.into_iter().flatten().flatten().filter(|entry| entry.file_name().to_str().is_some_and(is_log))
    {
        let events: Vec<(String, String, i64)> = foreign_db::read(&log.path(), |db| {
            db.prepare(EVENTS)?.query_map([id], |row| row.try_into())?.collect()
        })?;
        let requested = events.into_iter().find(|(event, ..)| event == "approval.requested");
        if let Some((envelope, at)) = requested.and_then(|(_, envelope, millis)| {
            json::checked::<Value>(&envelope).zip(Timestamp::from_millis(millis))
        }) {
            let payload = &envelope["payload"];
            let input = json::nested(payload.text("inputJson").unwrap_or_default());
            let call = tools::call(payload.text("toolName").unwrap_or_default(), input);
            return Ok(Some(PendingCall::new(&call, None, folder, at)));
        }
    }
    Ok(None)
}
