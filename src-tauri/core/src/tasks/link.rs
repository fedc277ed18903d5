//! Finds the list that each of a session's calls went to. No call says so, and one session can
//! work on its own list, a team's and a shared one in turn.

use super::{LAG_MILLIS, is_named};
use crate::model::{Claim, Fact};

pub struct Candidates {
    pub session_id: String,
    /// The lists of the teams that the session leads, each from the millisecond of its making.
    pub teams: Vec<(i64, String)>,
    /// A list folder is named after the session.
    pub has_own_folder: bool,
}

/// The list of each fact. They come in order, each with the task files that have its id and
/// subject, and those files' lists.
pub fn link(candidates: &Candidates, facts: &[(Fact, Vec<(String, Fact)>)]) -> Vec<String> {
    let usual = |fact: &Fact| {
        let team = candidates.teams.iter().filter(|(since, _)| *since <= fact.order.0).max();
        team.map_or(&candidates.session_id, |(_, list)| list)
    };
    let mut lists = Vec::new();
    for span in facts.chunk_by(|(a, _), (b, _)| usual(a) == usual(b)) {
        let usual = usual(&span[0].0);
        let pins: Vec<_> = span.iter().map(|(fact, files)| pin(candidates, usual, fact, files)).collect();
        // A call that shows no list went where the one before it did.
        let mut current = pins.iter().flatten().next().copied().unwrap_or(usual);
        for pin in pins {
            current = pin.unwrap_or(current);
            lists.push(current.clone());
        }
    }
    lists
}

/// The list that a fact itself shows.
fn pin<'a>(
    candidates: &Candidates,
    usual: &String,
    fact: &'a Fact,
    files: &'a [(String, Fact)],
) -> Option<&'a String> {
    let named = fact.origin.list_id.as_ref();
    let has_home = candidates.has_own_folder || !candidates.teams.is_empty();
    let fits = |(list, file): &&(String, Fact)| match &fact.claim {
        Claim::Created { fields, .. } => {
            let description = file.claim.fields().and_then(|file| file.description.as_deref());
            file.order.0.saturating_add(LAG_MILLIS) >= fact.order.0
                && description == Some(fields.description.as_deref().unwrap_or_default())
                && (is_named(list) || !has_home)
        }
        _ => is_named(list) && !has_home,
    };
    let in_list = |wanted: &String| files.iter().find(|(list, _)| list == wanted);
    let nearest =
        || files.iter().filter(fits).min_by_key(|(list, file)| (file.order.0.abs_diff(fact.order.0), list));
    let file =
        named.and_then(in_list).or_else(|| in_list(usual).filter(|_| named.is_none())).or_else(nearest);
    file.map(|(list, _)| list).or(named)
}
