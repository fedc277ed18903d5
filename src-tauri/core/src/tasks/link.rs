//! Finds the list that each of a session's calls went to. No call says so, and one session can
//! work on its own list, a team's and a shared one in turn.

use super::LAG_MILLIS;
use crate::model::{Claim, Fact};

pub struct Candidates {
    pub session_id: String,
    /// The lists of the teams that the session leads, each from the millisecond of its making.
    pub teams: Vec<(i64, String)>,
    /// A list folder is named after the session.
    pub has_own_folder: bool,
}

impl Candidates {
    /// A guest has no list and made no task, so it works on another's.
    pub fn is_guest<'a>(&self, mut calls: impl Iterator<Item = &'a Fact>) -> bool {
        !self.has_own_folder
            && self.teams.is_empty()
            && !calls.any(|call| matches!(call.claim, Claim::Created { .. }))
    }
}

/// A fact in some list that may be about the same task as a call.
pub struct Lookalike {
    pub list_id: String,
    /// The list is named after a session that has a transcript, so others do not write to it.
    pub is_private: bool,
    pub fact: Fact,
}

/// The list of each call. They come in order, each with its lookalikes.
pub fn link(candidates: &Candidates, facts: &[(Fact, Vec<Lookalike>)]) -> Vec<String> {
    let usual = |fact: &Fact| {
        let team = candidates.teams.iter().filter(|(since, _)| *since <= fact.order.0).max();
        team.map_or(&candidates.session_id, |(_, list)| list)
    };
    let mut lists = Vec::new();
    for span in facts.chunk_by(|(a, _), (b, _)| usual(a) == usual(b)) {
        let usual = usual(&span[0].0);
        let is_guest = candidates.is_guest(span.iter().map(|(fact, _)| fact));
        let pins: Vec<_> = span.iter().map(|(fact, others)| pin(usual, is_guest, fact, others)).collect();
        // A call that shows no list went where the one before it did.
        let mut current = pins.iter().flatten().next().copied().unwrap_or(usual);
        for pin in pins {
            current = pin.unwrap_or(current);
            lists.push(current.clone());
        }
    }
    lists
}

/// The list that a call itself shows.
fn pin<'a>(usual: &String, is_guest: bool, call: &'a Fact, others: &'a [Lookalike]) -> Option<&'a String> {
    let named = call.origin.list_id.as_ref();
    let fits = |other: &&Lookalike| match (&call.claim, &other.fact.claim) {
        (Claim::Created { fields, .. }, Claim::Filed { fields: file, .. }) => {
            !other.is_private
                && other.fact.order.0.saturating_add(LAG_MILLIS) >= call.order.0
                && file.description.as_deref() == Some(fields.description.as_deref().unwrap_or_default())
        }
        (Claim::Listed { .. }, Claim::Filed { .. }) => is_guest && !other.is_private,
        (Claim::Listed { .. }, Claim::Created { .. }) => is_guest && other.fact.order <= call.order,
        (Claim::Changed { fields, .. }, Claim::Filed { fields: file, .. }) => {
            let pairs = [(&fields.status, &file.status), (&fields.owner, &file.owner)];
            let mut given = pairs.iter().filter(|(set, _)| set.is_some()).peekable();
            is_guest && !other.is_private && given.peek().is_some() && given.all(|(set, filed)| set == filed)
        }
        _ => false,
    };
    let is_same_task = |other: &&Lookalike| {
        other.fact.origin.session_id.is_none() && other.fact.claim.anchor() == call.claim.anchor()
    };
    let at_home = others.iter().filter(is_same_task).find(|other| other.list_id == *named.unwrap_or(usual));
    let nearest = || {
        others.iter().filter(fits).min_by_key(|other| {
            (other.fact.source, other.fact.order.0.abs_diff(call.order.0), &other.list_id)
        })
    };
    // Only a new task's own file says more than the name that the caller gives.
    let may_overrule = named.is_none() || matches!(call.claim, Claim::Created { .. });
    at_home.or_else(|| nearest().filter(|_| may_overrule)).map(|other| &other.list_id).or(named)
}
