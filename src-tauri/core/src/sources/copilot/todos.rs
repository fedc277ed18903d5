//! A session's to-do list, which is rows in a database of its own. The model changes them with SQL, and the log has only that.

use std::path::Path;

use rusqlite::{Connection, Row, types::Value};
use serde::{Deserialize, Serialize};

use crate::{
    hash::hash_of,
    model::Todo,
    sources::{Sink, Stamp, blocks::todo, foreign_db},
};

const MAX_TODOS: u32 = 2000;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Seen {
    /// That of the file, when it was last read. A reader holds up the writer, so it is opened no oftener than it changes.
    stamp: String,
    hash: Option<u64>,
}

impl Seen {
    pub fn take(&mut self, file: &Path, out: &mut Sink) {
        let stamp = Stamp::of_file(file).text;
        if stamp == self.stamp || !file.exists() || out.totals.subtask_count == 0 {
            return;
        }
        let items = match foreign_db::read(file, items) {
            Ok(items) => items,
            Err(problem) => return out.problems.push(problem),
        };
        let hash = hash_of(&items);
        if self.hash.replace(hash).map_or(!items.is_empty(), |before| before != hash) {
            out.at = out.totals.updated_at;
            out.take_todos(&format!("{hash:x}@{}", out.at.map_or(0, |at| at.millis())), items);
        }
        self.stamp = stamp;
    }
}

/// The model chooses the values, and their types too.
fn text(row: &Row, column: usize) -> rusqlite::Result<String> {
    Ok(match row.get(column) {
        Ok(Value::Text(text)) => text,
        Ok(Value::Integer(number)) => number.to_string(),
        _ => String::new(),
    })
}

fn items(db: &Connection) -> rusqlite::Result<Vec<Todo>> {
    let has =
        |table| db.prepare("SELECT 1 FROM sqlite_master WHERE type = 'table' AND name = ?")?.exists([table]);
    if !has("todos")? {
        return Ok(Vec::new());
    }
    let item = |row: &Row| {
        let description = Some(text(row, 2)?).filter(|text| !text.is_empty());
        Ok(Todo { id: Some(text(row, 0)?), description, ..todo(&text(row, 1)?, &text(row, 3)?) })
    };
    let mut todos = db.prepare("SELECT id, title, description, status FROM todos ORDER BY rowid LIMIT ?")?;
    let mut items: Vec<_> = todos.query_map([MAX_TODOS], item)?.collect::<rusqlite::Result<_>>()?;
    if has("todo_deps")? {
        let mut edges = db.prepare("SELECT todo_id, depends_on FROM todo_deps LIMIT ?")?;
        for edge in edges.query_map([4 * MAX_TODOS], |row| Ok((text(row, 0)?, text(row, 1)?)))? {
            let (id, blocker) = edge?;
            items
                .iter_mut()
                .filter(|item| item.id.as_ref() == Some(&id))
                .for_each(|item| item.blocked_by.push(blocker.clone()));
        }
    }
    Ok(items)
}
