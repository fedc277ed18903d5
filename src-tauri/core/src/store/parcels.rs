//! Packs this machine's own history for another that copies it.
//!
//! The other machine keeps a bookmark for each session: hashes of its first rows, up to a few places. From
//! that it can be told which rows it lacks.

use std::hash::Hasher;

use fnv::FnvHasher;
use rusqlite::{Connection, Row, types::ValueRef};
use serde::{Deserialize, Serialize};
use serde_json::value::{RawValue, to_raw_value};

use super::{
    Store,
    cuts::{cut_at, cut_for},
    from_json,
    outlines::{FILE_USES, SESSION, totals_of},
    packed::{self, unpack},
    rebuild::folder_of,
    requests::{identity, request},
    revision, rows,
};
use crate::{
    Result,
    hash::{hash_of, stable_hash},
    machines::{FileMark, protocol::*},
    model::*,
    sources::Passage,
};

/// Each gives the id, what its version is a hash of, its file or folder, when it began, and its number of messages.
const ENTRIES: [(Kind, &str); 3] = [
    (
        Kind::Session,
        "SELECT id, stamp || coalesce(parent_id, '') || summary || coalesce((SELECT repository FROM working_folders WHERE path = project), ''),
           (SELECT place FROM locations WHERE session_id = id), started_at, message_count FROM sessions",
    ),
    (
        Kind::List,
        // A database that is rebuilt counts its revisions again, so they alone do not tell.
        "SELECT id, revision || problems || coalesce(folder, '') || (SELECT format('%d %d', count(*), sum(order_millis % 1000000007)) FROM facts WHERE list_id = lists.id),
           coalesce(place, (SELECT place FROM locations WHERE session_id = lists.session_id)),
           coalesce((SELECT started_at FROM sessions WHERE id = lists.session_id), updated_at), 0 FROM (SELECT * FROM lists WHERE NOT is_forgotten) lists",
    ),
    (Kind::Plan, "SELECT id, revision || summary, id, NULL, 0 FROM (SELECT project AS id, * FROM plans WHERE summary NOT NULL)"),
];

/// An entry whose file has not been looked at yet.
pub struct OwnEntry {
    pub entry: Entry,
    place: Option<String>,
    beginning: u64,
    message_count: u32,
}

impl OwnEntry {
    pub fn with_file(self) -> Entry {
        let file = self.place.and_then(|place| FileMark::of(place.as_ref(), self.beginning));
        Entry {
            file: Some(file.unwrap_or(FileMark::gone(self.beginning, self.message_count.into()))),
            ..self.entry
        }
    }
}

fn own_entries(
    db: &Connection,
    kind: Kind,
    condition: &str,
    value: &dyn rusqlite::ToSql,
) -> rusqlite::Result<Vec<OwnEntry>> {
    let Some((_, select)) = ENTRIES.iter().find(|(listed, _)| *listed == kind) else { return Ok(Vec::new()) };
    rows(db, &format!("{select} WHERE {condition} AND NOT instr(id, '{MACHINE_MARK}')"), [value], |row| {
        let version = stable_hash(row.get_ref(1)?.as_bytes()?).cast_signed();
        let beginning = row.get::<_, Option<String>>(3)?.map_or(0, |start| hash_of(&start));
        Ok(OwnEntry {
            entry: Entry { kind, id: row.get(0)?, version, file: None },
            place: row.get(2)?,
            message_count: row.get(4)?,
            beginning,
        })
    })
}

/// For the rows of one kind, in order: a number, and the hash of all the rows below it.
type Marks = Vec<(u32, u64)>;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Bookmark {
    /// The session's generation and revision when the last parcel was sent.
    generation: Option<i64>,
    revision: i64,
    /// The time of its latest prompt, and how many had a time.
    prompts: (Option<i64>, u32),
    cut_millis: Option<i64>,
    subtasks: Marks,
    blocks: Marks,
    requests: Marks,
    spans: Marks,
    checklist_steps: Marks,
    passages: Marks,
    files_and_items: u64,
}

/// Whether the copy of a session was joined to the far one at a cut, so that the two may number their subtasks differently.
pub(super) fn is_spliced(db: &Connection, id: &str) -> rusqlite::Result<bool> {
    let sql = format!("SELECT cursor FROM readings WHERE session = {SESSION} AND cursor NOT NULL");
    let has_cut = |row: &Row| Ok(packed::from_json(row, 0).is_ok_and(|it: Bookmark| it.cut_millis.is_some()));
    Ok(rows(db, &sql, [id], has_cut)?.contains(&true))
}

fn add_to_hash(hasher: &mut FnvHasher, row: &Row) -> rusqlite::Result<()> {
    for column in 0..row.as_ref().column_count() {
        match row.get_ref(column)? {
            ValueRef::Null => hasher.write_u8(0),
            ValueRef::Integer(number) => hasher.write_i64(number),
            ValueRef::Real(number) => hasher.write_u64(number.to_bits()),
            ValueRef::Text(bytes) | ValueRef::Blob(bytes) => hasher.write(bytes),
        }
    }
    Ok(())
}

fn stored(row: &Row, column: usize) -> rusqlite::Result<Stored> {
    RawValue::from_string(unpack(row, column)?).map_err(|cause| {
        rusqlite::Error::FromSqlConversionFailure(column, rusqlite::types::Type::Text, cause.into())
    })
}

struct Packer<'a> {
    db: &'a Connection,
    session: i64,
    /// The bytes that are left for this answer.
    room: &'a mut isize,
    is_unfinished: bool,
}

impl Packer<'_> {
    /// The rows from the last mark that still holds, as far as there is room. The marks are then moved to their end.
    ///
    /// Both queries begin with the row's number and are ordered by it. `changes` has what tells that a row has changed.
    /// `read` gives a row of `contents` and its size.
    fn rows_after<T>(
        &mut self,
        marks: &mut Marks,
        (changes, contents): (&str, &str),
        read: impl Fn(&Row) -> rusqlite::Result<(T, usize)>,
    ) -> rusqlite::Result<Vec<(u32, T)>> {
        let mut hasher = FnvHasher::default();
        let so_far: Vec<(u32, u64)> = rows(self.db, changes, [self.session], |row| {
            add_to_hash(&mut hasher, row).and_then(|()| Ok((row.get(0)?, hasher.finish())))
        })?;
        let hash_below = |end: u32| {
            so_far[..so_far.partition_point(|(number, _)| *number < end)].last().map_or(0, |(_, hash)| *hash)
        };
        let total = so_far.last().map_or(0, |(number, _)| number + 1);
        let held = marks.iter().filter(|(end, hash)| hash_below(*end) == *hash).map(|(end, _)| *end);
        let (from, mut end, mut found) = (held.max().unwrap_or(0), total, Vec::<(u32, T)>::new());

        let mut statement = self.db.prepare_cached(contents)?;
        let mut later = statement.query((self.session, from))?;
        while let Some(row) = later.next()? {
            let number = row.get(0)?;
            if *self.room <= 0 && found.last().is_some_and(|(last, _)| *last != number) {
                (end, self.is_unfinished) = (number, true);
                break;
            }
            let (value, bytes) = read(row)?;
            *self.room -= bytes as isize + 100;
            found.push((number, value));
        }
        // A row that changes is nearly always one of the last, so the marks are densest there.
        let steps_back = [0].into_iter().chain((0..32).map(|power| 1 << power));
        *marks =
            steps_back.filter_map(|back| end.checked_sub(back)).map(|end| (end, hash_below(end))).collect();
        Ok(found)
    }

    fn subtasks(&mut self, marks: &mut Marks) -> rusqlite::Result<Vec<(u32, SubtaskParcel)>> {
        let queries = (
            "SELECT number, revision, position, at_millis, identity, octet_length(entry) FROM subtasks WHERE session = ? ORDER BY number",
            "SELECT number, entry, prompt, position, is_unprompted, identity, is_marked_copy FROM subtasks LEFT JOIN prompts USING (session, number)
             WHERE session = ? AND number >= ? ORDER BY number",
        );
        self.rows_after(marks, queries, |row| {
            let (entry, prompt) = (stored(row, 1)?, unpack(row, 2)?);
            let bytes = entry.get().len() + prompt.len();
            Ok((
                SubtaskParcel {
                    entry,
                    prompt,
                    position: row.get(3)?,
                    is_unprompted: row.get(4)?,
                    identity: identity(row)?,
                },
                bytes,
            ))
        })
    }

    fn blocks(&mut self, marks: &mut Marks) -> rusqlite::Result<Vec<(u32, BlockParcel)>> {
        let queries = (
            "SELECT position, number, hash FROM blocks WHERE session = ? ORDER BY position, number",
            "SELECT position, number, subtask, role, history_index, at_millis, body FROM blocks JOIN bodies ON id = body_id
             WHERE session = ? AND position >= ? ORDER BY position, number",
        );
        self.rows_after(marks, queries, |row| {
            let block = stored(row, 6)?;
            let bytes = block.get().len();
            Ok((
                BlockParcel {
                    number: row.get(1)?,
                    subtask: row.get(2)?,
                    role: row.get(3)?,
                    index: row.get(4)?,
                    at_millis: row.get(5)?,
                    block,
                },
                bytes,
            ))
        })
    }

    /// Those with a number below 0 were lent by a fork, which is copied with its own.
    fn requests(&mut self, marks: &mut Marks) -> rusqlite::Result<Vec<(u32, Request)>> {
        let queries = (
            "SELECT number, subtask, identity, at_millis, model, input, output, cache_read, cache_write_5m + cache_write_1h, cost_usd, is_placeholder
             FROM requests WHERE session = ? AND number >= 0 ORDER BY number",
            "SELECT number, * FROM requests WHERE session = ? AND number >= ? ORDER BY 1",
        );
        self.rows_after(marks, queries, |row| Ok((request(row)?, 200)))
    }

    fn passages(&mut self, marks: &mut Marks) -> rusqlite::Result<Vec<(u32, Passage)>> {
        const OWN: &str =
            "source = 'session' AND owner = (SELECT id FROM sessions WHERE number = ?) AND key GLOB '[0-9]*'";
        let changes =
            format!("SELECT CAST(key AS INTEGER), hash, at_millis FROM documents WHERE {OWN} ORDER BY 1");
        let contents = format!(
            "SELECT CAST(key AS INTEGER) AS number, at_millis, place ->> 'subtask', place ->> 'message', head, body
             FROM documents JOIN document_texts USING (id) WHERE {OWN} AND number >= ? ORDER BY 1"
        );
        self.rows_after(marks, (&changes, &contents), |row| {
            let (prompt, work) = (unpack(row, 4)?, unpack(row, 5)?);
            let (at, bytes) =
                (row.get::<_, Option<i64>>(1)?.and_then(Timestamp::from_millis), prompt.len() + work.len());
            let subtask_index = row.get::<_, Option<u32>>(2)?.unwrap_or(0);
            Ok((
                Passage { number: row.get(0)?, subtask_index, at, position: row.get(3)?, prompt, work },
                bytes,
            ))
        })
    }

    fn files_and_items(&mut self, hash: &mut u64) -> rusqlite::Result<Option<FilesAndItems>> {
        let (db, session) = (self.db, [self.session]);
        let all = FilesAndItems {
            files: rows(db, &format!("{FILE_USES} WHERE session = ? ORDER BY path"), session, |row| {
                stored(row, 0)
            })?,
            checklist_items: rows(
                db,
                "SELECT number, item FROM checklist_items WHERE session = ? ORDER BY number",
                session,
                |row| Ok((row.get(0)?, stored(row, 1)?)),
            )?,
        };
        Ok((std::mem::replace(hash, hash_of(&all)) != *hash).then_some(all))
    }
}

fn session(db: &Connection, order: &Order, room: &mut isize) -> rusqlite::Result<Option<SessionParcel>> {
    let sql = "SELECT number, summary, parent_id, born_millis, is_always_listed, generation, revision FROM sessions WHERE id = ?";
    let head = |row: &Row| {
        Ok((row.get(0)?, stored(row, 1)?, row.get(2)?, row.get(3)?, row.get(4)?, row.get(5)?, row.get(6)?))
    };
    let Some((session, summary, parent_id, born_millis, is_always_listed, generation, revision)) =
        rows(db, sql, [&order.id], head)?.pop()
    else {
        return Ok(None);
    };
    let unsendable = |cause: serde_json::Error| rusqlite::Error::ToSqlConversionFailure(cause.into());
    let mut marks: Bookmark =
        order.bookmark.as_ref().and_then(|it| Bookmark::deserialize(it).ok()).unwrap_or_default();
    // A database that was put back from a backup has a lower revision, or fewer prompts than it had by some time.
    let sql = "SELECT max(at_millis), count(*) FILTER (WHERE at_millis <= ?2), count(at_millis) FROM subtasks WHERE session = ?1";
    let (latest, still_there, prompt_count): (_, u32, _) =
        db.prepare_cached(sql)?.query_row((session, marks.prompts.0), |row| row.try_into())?;
    // The time of a first prompt may yet be corrected.
    let has_lost_prompts = still_there < marks.prompts.1 && marks.prompts.1 > 1;
    let is_read_afresh =
        marks.generation != Some(generation) || marks.revision > revision || has_lost_prompts;
    if let Some(held) = order.held.as_ref().filter(|_| is_read_afresh) {
        marks = Bookmark { cut_millis: Some(cut_for(db, &order.id, held)?), ..Bookmark::default() };
    }
    (marks.generation, marks.revision, marks.prompts) = (Some(generation), revision, (latest, prompt_count));
    let cut = marks.cut_millis.map(|millis| cut_at(db, &order.id, millis));
    let totals = totals_of(db, &order.id)?;
    let spans = "SELECT number, start_millis, end_millis FROM spans WHERE session = ?";
    let steps = "SELECT number, step FROM checklist_steps WHERE session = ?";
    let both = |select: &str| {
        (format!("{select} ORDER BY number"), format!("{select} AND number >= ? ORDER BY number"))
    };
    let (spans, steps) = (both(spans), both(steps));

    let mut packer = Packer { db, session, room, is_unfinished: false };
    Ok(Some(SessionParcel {
        subtasks: packer.subtasks(&mut marks.subtasks)?,
        requests: packer.requests(&mut marks.requests)?,
        spans: packer
            .rows_after(&mut marks.spans, (&spans.0, &spans.1), |row| Ok(((row.get(1)?, row.get(2)?), 0)))?,
        checklist_steps: packer
            .rows_after(&mut marks.checklist_steps, (&steps.0, &steps.1), |row| Ok((stored(row, 1)?, 200)))?,
        passages: packer.passages(&mut marks.passages)?,
        blocks: packer.blocks(&mut marks.blocks)?,
        files_and_items: packer.files_and_items(&mut marks.files_and_items)?,
        is_unfinished: packer.is_unfinished,
        bookmark: serde_json::to_value(marks).map_err(unsendable)?,
        totals: to_raw_value(&totals).map_err(unsendable)?,
        ancestry: None,
        cut: cut.transpose()?,
        summary,
        parent_id,
        born_millis,
        is_always_listed,
    }))
}

impl Store {
    /// Those that changed after a revision, the latest sessions first. Returns the revision that they stand at.
    pub fn own_entries(&self, after: i64) -> Result<(Vec<OwnEntry>, i64)> {
        self.read(|db| {
            let mut all = Vec::new();
            for (kind, _) in ENTRIES {
                all.append(&mut own_entries(db, kind, "revision > ?", &after)?);
            }
            Ok((all, revision(db)?))
        })
    }

    /// The file of what this machine has under an id, as it is now.
    pub fn own_file(&self, kind: Kind, id: &str) -> Result<Option<FileMark>> {
        let read =
            self.read(|db| own_entries(db, kind, "id = ?", &id))?.pop().and_then(|it| it.with_file().file);
        // One that was forgotten, or is about to be read, has only its place.
        let places = || self.texts("SELECT place FROM locations WHERE session_id = ?", [id]);
        read.map_or_else(
            || Ok(places()?.first().and_then(|place| FileMark::of(place.as_ref(), 0))),
            |file| Ok(Some(file)),
        )
    }

    /// `room` is the bytes that are left in the answer. It is overdrawn by a message at most.
    pub fn session_parcel(&self, order: &Order, room: &mut isize) -> Result<Option<SessionParcel>> {
        self.read(|db| session(db, order, room))
    }

    /// The repository that a session worked in.
    pub fn repository_of(&self, id: &str) -> Result<Option<String>> {
        let sql = "SELECT repository FROM sessions JOIN working_folders ON path = project WHERE id = ? AND repository NOT NULL";
        Ok(self.texts(sql, [id])?.pop())
    }

    pub fn list_parcel(&self, id: &str, room: &mut isize) -> Result<Option<ListParcel>> {
        let list = self.read(|db| {
            let sql = "SELECT agent, place, problems, registered_name FROM lists WHERE id = ?";
            let list = |row: &Row| {
                let folder = folder_of(db, id)?.unwrap_or_default();
                Ok(ListParcel {
                    agent: row.get::<_, Option<String>>(0)?.map(Agent::from),
                    place: row.get(1)?,
                    problems: from_json(row, 2)?,
                    registered_name: row.get(3)?,
                    team: folder.team,
                    modified_millis: folder.modified_millis,
                    facts: rows(db, "SELECT owner, fact FROM facts WHERE list_id = ?", [id], |row| {
                        Ok((row.get(0)?, stored(row, 1)?))
                    })?,
                })
            };
            Ok(rows(db, sql, [id], list)?.pop())
        })?;
        *room -= list
            .iter()
            .flat_map(|list| &list.facts)
            .map(|(_, fact)| fact.get().len() as isize)
            .sum::<isize>();
        Ok(list)
    }

    /// Without its tags, which are in its file.
    pub fn plan_parcel(&self, project: &str) -> Result<Option<PlanParcel>> {
        let sql = "SELECT summary, main FROM plans WHERE project = ? AND summary NOT NULL";
        let plan =
            |row: &Row| Ok(PlanParcel { summary: stored(row, 0)?, main: row.get(1)?, tags: Vec::new() });
        Ok(self.read(|db| rows(db, sql, [project], plan))?.pop())
    }
}
