//! Sets statuses by Taskmaster's rules.

use std::path::Path;

use indexmap::IndexMap;

use super::{splice::Splice, target::failure};
use crate::{
    Error, ErrorCode, Result,
    model::{PlanStatus, StatusChange, Timestamp},
    taskmaster::read::{Document, Row},
};

/// `chosen` are among `rows`, and are set one after the other. A status that is there already changes nothing.
pub fn set_statuses(
    splice: &mut Splice,
    document: &Document,
    file: &Path,
    rows: &[Row],
    chosen: &[&Row],
    status: PlanStatus,
    now: Timestamp,
) -> Result<Vec<StatusChange>> {
    let mut touched: IndexMap<&str, (&Row, String)> = IndexMap::new();
    for row in chosen {
        let status_of = |touched: &IndexMap<&str, (&Row, String)>, row: &Row| {
            touched
                .get(&*row.id)
                .filter(|(known, _)| std::ptr::eq(known.raw, row.raw))
                .map_or_else(|| row.status(), |(_, status)| status.clone())
        };
        if row.members.is_none() {
            return Err(failure(
                file,
                &format!("has only a line of text for {}, which can take no status", row.id),
            ));
        }
        if status_of(&touched, row) == status.to_string() {
            continue;
        }
        touched.insert(&row.id, (row, status.to_string()));
        let mut child = *row;
        while let Some(parent) = parent_of(rows, child) {
            let statuses: Vec<_> = parent.subtasks.iter().map(|it| status_of(&touched, it)).collect();
            let status =
                cascaded(&statuses).map_or_else(|| status_of(&touched, parent), |status| status.to_string());
            touched.insert(&parent.id, (parent, status));
            child = parent;
        }
    }
    let change = |(row, new_status): (&Row, String)| {
        if new_status != row.status() {
            splice.set(document, row, "status", Some(&new_status));
        }
        splice.set(document, row, "updatedAt", Some(&now.to_string()));
        let old = |key| row.value(key).as_str().map(String::from);
        StatusChange {
            id: row.id.clone(),
            title: row.title(),
            old_status: old("status"),
            new_status,
            old_updated_at: old("updatedAt"),
            updated_at: now,
        }
    };
    Ok(touched.into_values().map(change).collect())
}

fn parent_of<'r, 'a>(rows: &'r [Row<'a>], child: &Row) -> Option<&'r Row<'a>> {
    let (id, _) = child.id.rsplit_once('.')?;
    let holds = |row: &&Row| row.id == id && row.subtasks.iter().any(|it| std::ptr::eq(it.raw, child.raw));
    rows.iter().filter(|row| id.starts_with(&row.id)).flat_map(Row::with_descendants).find(holds)
}

/// What subtasks with these statuses make of their parent, whatever it was. `None` leaves it.
fn cascaded(statuses: &[String]) -> Option<PlanStatus> {
    let is_done = |status: &String| status == "done" || status == "completed";
    if statuses.iter().all(is_done) {
        Some(PlanStatus::Done)
    } else if statuses.iter().any(|status| is_done(status) || status == "in-progress") {
        Some(PlanStatus::InProgress)
    } else {
        statuses.iter().all(|status| status == "pending").then_some(PlanStatus::Pending)
    }
}

/// Puts back what one write changed, unless any of it has been changed again.
pub fn undo_statuses(
    document: &Document,
    file: &Path,
    rows: &[Row],
    changes: &[StatusChange],
) -> Result<Splice> {
    let mut splice = Splice::default();
    let mut all: Vec<_> = rows.iter().flat_map(Row::with_descendants).collect();
    for change in changes {
        let is_as_left = |row: &&Row| {
            row.id == change.id
                && row.title() == change.title
                && row.status() == change.new_status
                && row.text("updatedAt") == change.updated_at.to_string()
        };
        let row = all.iter().position(is_as_left).map(|at| all.swap_remove(at)).ok_or_else(|| {
            Error::new(
                ErrorCode::Conflict,
                format!("{} has been changed again in {}, so nothing was undone.", change.id, file.display()),
            )
        })?;
        if change.old_status.as_deref().unwrap_or("pending") != change.new_status {
            splice.set(document, row, "status", change.old_status.as_deref());
        }
        splice.set(document, row, "updatedAt", change.old_updated_at.as_deref());
    }
    Ok(splice)
}
