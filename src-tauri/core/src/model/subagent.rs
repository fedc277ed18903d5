//! A subagent's id is that of its session, a mark, and its own.

use super::without_machine;

/// Queries spell it out, since it is part of the stored ids and so never changes.
const MARK: &str = "__";

pub(crate) fn subagent_id(session_id: &str, own_id: &str) -> String {
    format!("{session_id}{MARK}{own_id}")
}

pub(crate) fn is_subagent_of(id: &str, session_id: &str) -> bool {
    id.strip_prefix(session_id).is_some_and(|rest| rest.starts_with(MARK))
}

/// The id of a subagent's session. `None` for an id that is no subagent's.
pub(crate) fn lead_of(id: &str) -> Option<&str> {
    // A machine's name may have the mark in it.
    let (_, own_id) = without_machine(id).split_once(MARK)?;
    id.strip_suffix(own_id)?.strip_suffix(MARK)
}
