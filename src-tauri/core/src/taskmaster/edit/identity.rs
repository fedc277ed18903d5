//! Tells a task by its title under its parent's, since ids are given out again when a plan is renumbered.

use crate::{
    model::{Namesake, count},
    taskmaster::read::Row,
};

pub fn parent_title(rows: &[Row], row: &Row) -> Option<String> {
    let (parent, _) = row.id.rsplit_once('.')?;
    rows.iter().flat_map(Row::with_descendants).find(|other| other.id == parent).map(Row::title)
}

pub fn namesakes<'r, 'a>(rows: &'r [Row<'a>], title: &str, parent: &Option<String>) -> Vec<&'r Row<'a>> {
    let all = rows.iter().flat_map(Row::with_descendants);
    all.filter(|row| row.title() == title && parent_title(rows, row) == *parent).collect()
}

/// `None` if no other row has its title under its parent's.
pub fn namesake(rows: &[Row], row: &Row) -> Option<Namesake> {
    let all = namesakes(rows, &row.title(), &parent_title(rows, row));
    let position = all.iter().position(|other| other.id == row.id).filter(|_| all.len() > 1)?;
    let description = row.text("description").split(" [Updated: ").next()?.into();
    Some(Namesake { position: count(position), count: count(all.len()), description })
}
