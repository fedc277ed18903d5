//! Fills a new database with all that can be read of a damaged one, and mends what the gaps leave behind.

use std::path::Path;

use rusqlite::{Connection, ErrorCode as Sqlite, Statement, params_from_iter, types::Value};

use super::{
    chunks, connection,
    damaged::{Damaged, Table},
    documents,
    facts::Touched,
    fault::Fault,
    keeping::read_all_again,
    lost_schema,
    packed::is_rotten,
    raise_revision,
    rebuild::folder_of,
    requests::Recount,
    revision, rows, to_json,
};
use crate::model::Timestamp;

/// `new` must be empty.
pub fn salvage(new: &mut Connection, damaged: &Path, now: Timestamp) -> Result<(), Fault> {
    let old = Damaged::open(damaged)?;
    if old.has_schema() {
        return save_rows(new, old, now);
    }
    let mended = damaged.with_file_name("repair.db");
    let saved =
        lost_schema::mend(damaged, &mended).and_then(|()| save_rows(new, Damaged::open(&mended)?, now));
    connection::remove(&mended)?;
    saved
}

fn save_rows(new: &mut Connection, old: Damaged, now: Timestamp) -> Result<(), Fault> {
    // The rows are copied into the schema that they were written for, and migrated from there.
    connection::migrate_to(new, old.version())?;
    new.pragma_update(None, "foreign_keys", false)?;
    let copying = new.transaction()?;
    let mut with_gaps = Vec::new();
    for table in tables(&copying, &old)? {
        if !copy(&old, &copying, &table)? | delete_rotten_json(&copying, &table)? {
            with_gaps.push(table.name);
        }
    }
    copying.commit()?;
    new.pragma_update(None, "foreign_keys", true)?;
    delete_orphans(new)?;
    connection::migrate_to(new, None)?;

    let mending = new.transaction()?;
    raise_revision(&mending, now)?;
    mend_sessions(&mending)?;
    attempt(&mending, || documents::index_afresh(&mending))?;
    attempt(&mending, || chunks::index_afresh(&mending))?;
    mend_lists(&mending, with_gaps.iter().any(|table| table == "facts"), now)?;
    Ok(mending.commit()?)
}

/// Every table of the schema, with the columns that both databases have.
fn tables(new: &Connection, old: &Damaged) -> rusqlite::Result<Vec<Table>> {
    let sql = "SELECT name, NOT wr FROM pragma_table_list WHERE type = 'table' AND name NOT GLOB 'sqlite_*'";
    let table = |(name, has_rowid): (String, bool)| {
        let names = |sql| rows(new, sql, [&name], |row| row.get::<_, String>(0));
        let (mut columns, in_old) = (names("SELECT name FROM pragma_table_info(?)")?, old.columns_of(&name));
        columns.retain(|column| in_old.contains(column));
        let mut key = names("SELECT name FROM pragma_table_info(?) WHERE pk ORDER BY pk")?;
        if has_rowid {
            key = vec!["rowid".into()];
            columns.push("rowid".into());
        }
        Ok(Table { name, columns, key })
    };
    rows(new, sql, [], |row| row.try_into())?.into_iter().map(table).collect()
}

/// A garbled row may be left out. Any other error is the disk's, and ends the repair until it can be made whole.
fn is_about_the_row(cause: &rusqlite::Error) -> bool {
    matches!(
        cause.sqlite_error_code(),
        None | Some(Sqlite::ConstraintViolation | Sqlite::TypeMismatch | Sqlite::Unknown)
    )
}

/// A step that meets a garbled row is undone, and costs no other.
fn attempt(db: &Connection, step: impl FnOnce() -> rusqlite::Result<()>) -> rusqlite::Result<()> {
    db.execute_batch("SAVEPOINT step")?;
    match step() {
        Err(cause) if is_about_the_row(&cause) => db.execute_batch("ROLLBACK TO step; RELEASE step"),
        outcome => outcome.and_then(|()| db.execute_batch("RELEASE step")),
    }
}

/// Returns whether the table was whole.
fn copy(old: &Damaged, new: &Connection, table: &Table) -> rusqlite::Result<bool> {
    let Table { name, columns, .. } = table;
    if columns.is_empty() {
        return Ok(false);
    }
    let marks = vec!["?"; columns.len()].join(", ");
    let mut insert =
        new.prepare(&format!("INSERT OR IGNORE INTO {name} ({}) VALUES ({marks})", columns.join(", ")))?;
    let mut all_fit = true;
    let is_whole = old.read(table, &mut |row| match insert_unless_rotten(&mut insert, row) {
        Err(cause) if is_about_the_row(&cause) => {
            all_fit = false;
            Ok(())
        }
        outcome => outcome.map(drop),
    })?;
    Ok(is_whole && all_fit)
}

fn insert_unless_rotten(insert: &mut Statement, row: Vec<Value>) -> rusqlite::Result<usize> {
    match row.iter().any(is_rotten) {
        true => Err(rusqlite::Error::InvalidQuery),
        false => insert.execute(params_from_iter(row)),
    }
}

/// Such a row would be met as damage again. A column holds JSON if most of its values begin as
/// an object or a list of objects does. Returns whether any row was deleted.
fn delete_rotten_json(db: &Connection, table: &Table) -> rusqlite::Result<bool> {
    let Table { name, columns, .. } = table;
    columns.iter().try_fold(false, |has_deleted, column| {
        let holds_json =
            format!("SELECT avg(substr({column}, 1, 2) IN ('{{\"', '[{{', '[]')) > 0.5 FROM {name} WHERE typeof({column}) = 'text'");
        let sql = format!("DELETE FROM {name} WHERE ({holds_json}) AND typeof({column}) = 'text' AND NOT json_valid({column})");
        Ok(db.execute(&sql, [])? > 0 || has_deleted)
    })
}

/// Deletes the rows that belong to a row that was lost.
fn delete_orphans(db: &Connection) -> rusqlite::Result<()> {
    let sql = r#"SELECT format('DELETE FROM %s WHERE %s NOT IN (SELECT %s FROM %s)', t.name, k."from", coalesce(k."to", p.name), k."table")
                 FROM pragma_table_list t, pragma_foreign_key_list(t.name) k, pragma_table_info(k."table") p
                 WHERE t.type = 'table' AND p.pk"#;
    rows(db, sql, [], |row| row.get::<_, String>(0))?.iter().try_for_each(|delete| db.execute_batch(delete))
}

/// Any session or plan may have lost some of its rows, so each whose files are there is read again from the start.
fn mend_sessions(db: &Connection) -> rusqlite::Result<()> {
    read_all_again(db)?;
    Recount::after_deleting(db, revision(db)?)?;
    db.execute_batch(
        "DELETE FROM preferences WHERE name = 'priced_with';
         UPDATE sessions SET generation = random();
         DELETE FROM blocks WHERE body_id NOT IN (SELECT id FROM bodies);
         DELETE FROM bodies WHERE id NOT IN (SELECT body_id FROM blocks);
         UPDATE sessions SET stamp = '', summary = json_set(summary, '$.removed', json('true'))
         WHERE id NOT IN (SELECT session_id FROM locations);",
    )
}

/// Works the lists' tasks out again. Where facts were lost, a stored task may be all that is left of them, and it stays.
fn mend_lists(db: &Connection, has_lost_facts: bool, now: Timestamp) -> rusqlite::Result<()> {
    let ids = |sql: &str| rows(db, sql, [], |row| row.get::<_, String>(0));
    let mut sql = "SELECT id FROM lists UNION SELECT list_id FROM facts WHERE list_id NOT NULL".to_owned();
    if has_lost_facts {
        sql += " EXCEPT SELECT list_id FROM tasks";
        for id in ids("SELECT id FROM lists WHERE place NOT NULL AND NOT is_forgotten")? {
            attempt(db, || {
                let unseen = folder_of(db, &id)?.unwrap_or_default().unseen();
                db.execute("UPDATE lists SET folder = ? WHERE id = ?", (to_json(&unseen)?, &id)).map(drop)
            })?;
        }
    }
    let revision = revision(db)?;
    ids(&sql)?.into_iter().try_for_each(|id| {
        attempt(db, || Touched { lists: [id].into(), ..Touched::default() }.settle(db, revision, now, false))
    })
}
