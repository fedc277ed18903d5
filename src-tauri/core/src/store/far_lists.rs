//! Stores a task list that is copied from another machine.

use std::collections::HashMap;

use rusqlite::Connection;

use super::{
    copies::is_forgotten,
    facts::{Touched, source_name},
    outlines::subtask_at,
    parcels::is_spliced,
    rebuild::facts_of,
    rows, to_json,
    unpacking::FarList,
};
use crate::{model::*, sources::ListFolder};

/// Facts are only ever added, so a list keeps the history that a rebuilt database over there has lost.
pub(super) fn save_list(
    db: &Connection,
    id: &str,
    FarList { head, mut facts }: FarList,
    touched: &mut Touched,
) -> rusqlite::Result<()> {
    let is_new = !db.prepare_cached("SELECT 1 FROM lists WHERE id = ?")?.exists([id])?;
    // A list that a forgotten session begins later is that session's own.
    let mut sessions = facts
        .iter()
        .filter_map(|(_, fact)| fact.origin.session_id.as_deref())
        .chain(head.team.lead_session_id.as_deref())
        .peekable();
    let is_of_forgotten = is_new
        && sessions.peek().is_some()
        && sessions.try_fold(true, |all, it| Ok::<_, rusqlite::Error>(all && is_forgotten(db, it)?))?;
    if is_of_forgotten || is_forgotten(db, id)? {
        return Ok(());
    }
    // One that was pruned, or grew too old, shows again with what has happened since.
    let sql = "SELECT until_millis FROM forgotten_tasks WHERE list_id = ? AND task_id = ''";
    let pruned_until: Option<i64> = rows(db, sql, [id], |row| row.get(0))?.pop();
    facts.retain(|(_, fact)| Some(fact.order.0) > pruned_until);
    if pruned_until.is_some()
        && facts.iter().all(|(_, fact)| matches!(fact.claim, Claim::Folder { .. } | Claim::Unfiled { .. }))
    {
        return Ok(());
    }
    // A rebuilt database tells of each task's file again, and no longer knows when that was written.
    let mut known = facts_of(db, id)?;
    known.sort_by_key(|fact| fact.order);
    let files = known.iter().filter(|fact| matches!(fact.claim, Claim::Filed { .. } | Claim::Unfiled { .. }));
    let latest: HashMap<_, _> = files.map(|fact| (fact.claim.task_id(), &fact.claim)).collect();
    facts.retain(|(_, fact)| fact.at.is_some() || latest.get(&fact.claim.task_id()) != Some(&&fact.claim));
    renumber_spots(db, &mut facts)?;
    let mut folder = ListFolder::default();
    (folder.team, folder.modified_millis) = (head.team, head.modified_millis);
    // A team that is made again under its old name takes the folder from the list that had it.
    db.prepare_cached("UPDATE lists SET place = NULL WHERE place = ?")?.execute([&head.place])?;
    db.prepare_cached(
        "INSERT INTO lists (id, place, folder, problems, registered_name, agent) VALUES (?1, ?2, ?3, ?4, ?5, ?6)
         ON CONFLICT (id) DO UPDATE SET (place, folder, problems, registered_name, agent) = (?2, ?3, ?4, coalesce(?5, registered_name), ?6)",
    )?
    .execute((id, head.place, to_json(&folder)?, to_json(&head.problems)?, head.registered_name, head.agent.as_ref().map(Agent::id)))?;
    for (owner, fact) in facts {
        // Its list was worked out over there. With no anchor and a key of its own, it has no part in working out any here.
        let (source, key) = (source_name(fact.source), format!("{owner} {}", fact.key));
        let sql = "SELECT list_id FROM facts WHERE (owner, source, key) = (?, ?, ?) AND list_id != ?";
        touched.lists.extend(rows(db, sql, (&owner, source, &key, id), |row| row.get::<_, String>(0))?);
        db.prepare_cached(
            "INSERT INTO facts VALUES (?1, ?2, ?3, ?4, 0, ?5, NULL, ?6, ?7, 0)
             ON CONFLICT DO UPDATE SET (list_id, order_millis, fact) = (?4, ?6, ?7) WHERE (list_id, fact) != (?4, ?7)",
        )?
        .execute((&owner, source, key, id, fact.claim.task_id(), fact.order.0, to_json(&fact)?))?;
    }
    touched.lists.insert(id.into());
    Ok(())
}

/// A copy that was joined at a cut may have subtasks that the far side lacks, so there a fact's own is found by its time.
fn renumber_spots(db: &Connection, facts: &mut [(String, Fact)]) -> rusqlite::Result<()> {
    let mut spots = HashMap::<_, Vec<_>>::new();
    for (_, Fact { origin, order, .. }) in facts {
        if let Some(SessionSpot { session_id, subtask_index }) = &mut origin.spot {
            spots.entry(&*session_id).or_default().push((subtask_index, Timestamp::from_millis(order.0)));
        }
    }
    for (id, indexes) in spots {
        if is_spliced(db, id)? {
            for (index, at) in indexes {
                *index = subtask_at(db, id, at)?;
            }
        }
    }
    Ok(())
}
