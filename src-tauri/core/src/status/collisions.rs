//! Finds the files that two live sessions have both changed.

use std::collections::BTreeMap;

use serde::Serialize;
use specta::Type;
use utoipa::ToSchema;

use crate::{
    hash::hash_of,
    model::{SessionState, Timestamp, Trail, without_machine},
    text::has_drive,
};

/// An older edit has long been built on, or committed.
const EDIT_LIFE_MILLIS: i64 = 3 * 60 * 60 * 1000;

#[derive(Debug, Clone, PartialEq, Serialize, Type, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Collision {
    /// By which it is dismissed. One more file or session makes it a new one.
    pub key: String,
    pub session_ids: Vec<String>,
    /// Relative to the first session's project, where they lie inside it.
    pub files: Vec<String>,
    /// The latest of the edits.
    pub last_edit: Timestamp,
}

/// One for each set of sessions.
pub fn collisions<'a>(
    sessions: impl IntoIterator<Item = (&'a SessionState, &'a Trail)>,
    now: Timestamp,
) -> Vec<Collision> {
    let mut editors: BTreeMap<_, BTreeMap<&str, (&str, Timestamp)>> = BTreeMap::new();
    for (session, trail) in sessions.into_iter().filter(|(session, _)| session.state.is_live()) {
        for (path, at) in trail.edits.iter().filter(|(_, at)| now.millis() - at.millis() < EDIT_LIFE_MILLIS) {
            if let Some(whole) = whole_path(path, session.project.as_deref().map(without_machine)) {
                editors.entry((&session.machine, whole)).or_default().insert(&session.id, (path, *at));
            }
        }
    }
    let mut found: BTreeMap<Vec<String>, (Vec<String>, Timestamp)> = BTreeMap::new();
    for edits in editors.values().filter(|edits| edits.len() > 1) {
        let Some((path, at)) = edits.values().next() else { continue };
        let (files, last) =
            found.entry(edits.keys().map(|id| (*id).into()).collect()).or_insert((Vec::new(), *at));
        files.push((*path).into());
        *last = edits.values().map(|(_, at)| *at).fold(*last, Ord::max);
    }
    let collision = |(session_ids, (files, last_edit))| {
        let key = format!("files/{:x}", hash_of(&(&session_ids, &files)));
        Collision { key, session_ids, files, last_edit }
    };
    found.into_iter().map(collision).collect()
}

/// `None` for a relative path in an unknown project, which could be any file.
fn whole_path(path: &str, project: Option<&str>) -> Option<String> {
    let whole =
        if path.starts_with('/') || has_drive(path) { path.into() } else { format!("{}/{path}", project?) };
    let mut parts = Vec::new();
    for part in whole.split(['/', '\\']).filter(|part| !["", "."].contains(part)) {
        match part {
            ".." => parts.truncate(parts.len().saturating_sub(1)),
            _ => parts.push(part),
        }
    }
    Some(if has_drive(&whole) { parts.join("/").to_lowercase() } else { parts.join("/") })
}
