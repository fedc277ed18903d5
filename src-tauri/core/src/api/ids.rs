//! Turns the start of an id into the whole of it.

use super::Yardlight;
use crate::{
    Error, ErrorCode, Result,
    model::{TaskQuery, is_far, is_subagent_of, on_machine},
    store::Store,
    tasks::folder_name,
    text::is_uuid,
};

/// `ids` are those that start with `start`. A whole id is never ambiguous.
fn only(start: &str, mut ids: Vec<String>) -> Result<Option<String>> {
    ids.sort();
    ids.dedup();
    match &ids[..] {
        _ if start.is_empty() => Ok(None),
        _ if ids.iter().any(|id| id == start) => Ok(Some(start.into())),
        [_, _, ..] => {
            let message = format!(
                "Several ids start with {start:?}, such as {}. Give more of it{}.",
                ids[..2].join(" and "),
                if ids.iter().any(|id| is_far(id)) { ", or put its machine in front" } else { "" }
            );
            Err(Error::new(ErrorCode::InvalidArgument, message))
        }
        _ => Ok(ids.into_iter().next()),
    }
}

/// The ids that start so, with or without their machine's name. A whole id of this machine's is never ambiguous.
fn on_any_machine(
    store: &Store,
    start: &str,
    ids_from: fn(&Store, &str) -> Result<Vec<String>>,
) -> Result<Vec<String>> {
    let mut ids = ids_from(store, start)?;
    if ids.iter().any(|id| id == start) {
        return Ok(vec![start.into()]);
    }
    for machine in store.machine_names()? {
        ids.extend(ids_from(store, &on_machine(&machine, start))?);
    }
    Ok(ids)
}

/// A list is also found by the name that the person gave it.
fn only_list(store: &Store, start: &str) -> Result<Option<String>> {
    match only(start, on_any_machine(store, start, Store::list_ids_from)?)? {
        None => only(&folder_name(start), store.list_ids_from(&folder_name(start))?),
        found => Ok(found),
    }
}

/// Another machine's error is known by this, since a task or a file that is not found has the same code.
const UNKNOWN_SESSION: &str = "No session has the id";

pub(super) fn unknown_session(id: &str) -> Error {
    Error::new(ErrorCode::NotFound, format!("{UNKNOWN_SESSION} {id:?}. `yardlight sessions` lists them."))
}

pub(super) fn is_unknown_session(error: &Error) -> bool {
    error.code == ErrorCode::NotFound && error.message.contains(UNKNOWN_SESSION)
}

impl Yardlight {
    pub(super) fn stored_session_id(&self, start: &str) -> Result<Option<String>> {
        let store = &self.index()?.store;
        only(start, on_any_machine(store, start, Store::session_ids_from)?)
    }

    /// Looks through the folders first, if no session that is stored has it.
    pub(super) fn session_id(&self, start: &str) -> Result<String> {
        if let Some(id) = self.stored_session_id(start)? {
            return Ok(id);
        }
        self.sync()?;
        self.stored_session_id(start)?.ok_or_else(|| unknown_session(start))
    }

    pub(super) fn list_id(&self, start: &str) -> Result<String> {
        only_list(&self.index()?.store, start)?.ok_or_else(|| {
            Error::new(
                ErrorCode::NotFound,
                format!("No task list has the id {start:?}. `yardlight tasks lists` shows them."),
            )
        })
    }

    /// A subagent's todo list goes with its session, as the subagent does.
    pub(super) fn session_or_list_id(&self, start: &str) -> Result<Option<String>> {
        let store = &self.index()?.store;
        let (sessions, mut lists) = (
            on_any_machine(store, start, Store::session_ids_from)?,
            on_any_machine(store, start, Store::list_ids_from)?,
        );
        lists.retain(|list| !sessions.iter().any(|session| is_subagent_of(list, session)));
        only(start, [sessions, lists].concat())?.map_or_else(|| only_list(store, start), |id| Ok(Some(id)))
    }

    /// A name is taken as it is given. Only an agent that goes by its session's id is found by a start.
    pub(super) fn agent_id(&self, start: String) -> Result<String> {
        let store = &self.index()?.store;
        let mut ids = if store.has_agent(&start)? { Vec::new() } else { store.agent_ids_from(&start)? };
        ids.retain(|id| is_uuid(id));
        Ok(only(&start, ids)?.unwrap_or(start))
    }

    /// A session that is known only from its hooks has no row, so its id is taken as it is given.
    pub(super) fn with_whole_ids(&self, query: TaskQuery) -> Result<TaskQuery> {
        self.require_machine(query.machine.as_deref())?;
        let list_id = query.list_id.as_deref().map(|start| self.list_id(start)).transpose()?;
        let session_id = match query.session_id.clone() {
            Some(id) if self.index()?.store.list_ids(None, Some(&id))?.is_empty() => {
                self.stored_session_id(&id)?.or(Some(id))
            }
            given => given,
        };
        let agent = query.agent.clone().map(|start| self.agent_id(start)).transpose()?;
        Ok(TaskQuery { list_id, session_id, agent, ..query })
    }
}
