//! Turns the start of an id into the whole of it.

use super::Yardlight;
use crate::{Error, ErrorCode, Result, model::TaskQuery};

/// `ids` are those that start with `start`. A whole id is never ambiguous.
fn only(start: &str, mut ids: Vec<String>) -> Result<Option<String>> {
    ids.sort();
    ids.dedup();
    match &ids[..] {
        _ if start.is_empty() => Ok(None),
        [first, _, ..] if first != start => {
            let message = format!(
                "Several ids start with {start:?}, such as {}. Give more of it.",
                ids[..2].join(" and ")
            );
            Err(Error::new(ErrorCode::InvalidArgument, message))
        }
        _ => Ok(ids.into_iter().next()),
    }
}

impl Yardlight {
    pub(super) fn stored_session_id(&self, start: &str) -> Result<Option<String>> {
        only(start, self.index()?.store.session_ids_from(start)?)
    }

    /// Looks through the folders first, if no session that is stored has it.
    pub(super) fn session_id(&self, start: &str) -> Result<String> {
        if let Some(id) = self.stored_session_id(start)? {
            return Ok(id);
        }
        self.index()?.scan(&|_| {})?;
        self.stored_session_id(start)?.ok_or_else(|| {
            Error::new(
                ErrorCode::NotFound,
                format!("No session has the id {start:?}. `yardlight sessions` lists them."),
            )
        })
    }

    pub(super) fn list_id(&self, start: &str) -> Result<String> {
        only(start, self.index()?.store.list_ids_from(start)?)?.ok_or_else(|| {
            Error::new(
                ErrorCode::NotFound,
                format!("No task list has the id {start:?}. `yardlight tasks lists` shows them."),
            )
        })
    }

    /// A subagent's todo list goes with its session, as the subagent does.
    pub(super) fn session_or_list_id(&self, start: &str) -> Result<Option<String>> {
        let store = &self.index()?.store;
        let (sessions, mut lists) = (store.session_ids_from(start)?, store.list_ids_from(start)?);
        lists.retain(|list| !sessions.iter().any(|session| list.starts_with(&format!("{session}__"))));
        only(start, [sessions, lists].concat())
    }

    /// A session that is known only from its hooks has no row, so its id is taken as it is given.
    pub(super) fn with_whole_ids(&self, query: TaskQuery) -> Result<TaskQuery> {
        let list_id = query.list_id.as_deref().map(|start| self.list_id(start)).transpose()?;
        let session_id = match query.session_id.clone() {
            Some(id) if self.index()?.store.list_ids(None, Some(&id))?.is_empty() => {
                self.stored_session_id(&id)?.or(Some(id))
            }
            given => given,
        };
        Ok(TaskQuery { list_id, session_id, ..query })
    }
}
