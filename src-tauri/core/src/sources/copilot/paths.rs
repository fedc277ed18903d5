//! Where Copilot CLI keeps things. Its login lies in the home too.
//!
//! ```text
//! <home>/session-state/<session>/events.jsonl, workspace.yaml, session.db, inuse.<pid>.lock
//! <home>/session-state/<session>.jsonl, in early versions
//! ```

use std::path::{Path, PathBuf};

use crate::{
    Account,
    model::Agent,
    sources::{
        Location,
        places::{name, parent_is},
    },
    text::is_uuid,
};

pub const COPILOT: Agent = Agent::new("copilot");
pub const SESSIONS: &str = "session-state";
pub const WORKSPACE: &str = "workspace.yaml";
pub const TODOS: &str = "session.db";
const LOG: &str = "events.jsonl";

pub fn home(account: &Account) -> Option<PathBuf> {
    account.moved("COPILOT_HOME").or_else(|| Some(account.home()?.join(".copilot")))
}

pub fn home_of(log: &Path) -> Option<&Path> {
    log.ancestors()
        .skip(1)
        .take(2)
        .find(|folder| folder.ends_with(SESSIONS))
        .filter(|_| is_log(log))?
        .parent()
}

/// Other programs write a file of that name too, so it counts only by its place or its company.
fn id_of(log: &Path) -> Option<&str> {
    let folder = log.parent()?;
    let is_a_sessions =
        || parent_is(folder, SESSIONS) || is_uuid(name(folder)) || folder.join(WORKSPACE).is_file();
    let id = match name(log) {
        LOG if is_a_sessions() => name(folder),
        early => early.strip_suffix(".jsonl").filter(|_| folder.ends_with(SESSIONS))?,
    };
    Some(id).filter(|id| !id.is_empty() && !id.starts_with('.'))
}

pub fn is_log(file: &Path) -> bool {
    id_of(file).is_some()
}

pub fn locate(log: &Path) -> Option<Location> {
    let id = id_of(log)?.to_owned();
    let beside =
        [WORKSPACE, TODOS].into_iter().filter(|_| name(log) == LOG).map(|file| log.with_file_name(file));
    Some(Location::new(COPILOT, id, log.into(), [log.into()].into_iter().chain(beside).collect()))
}

/// The log of the session that a file belongs to.
pub fn log_of(file: &Path) -> Option<PathBuf> {
    let log =
        if [WORKSPACE, TODOS].contains(&name(file)) { file.with_file_name(LOG) } else { file.to_owned() };
    is_log(&log).then_some(log)
}
