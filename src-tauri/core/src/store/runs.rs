//! Finds the runs of messages that may hold a hit, and looks through their blocks.

use std::{borrow::Cow, cmp::Reverse};

use rusqlite::{Connection, Row, named_params, types::Value};

use super::{
    formats::StoredBlock,
    machines::is_on,
    packed::{self, parse, text_of},
    reviews::FAMILY,
    rows, search,
};
use crate::{
    changes::has_failed,
    model::*,
    search::{Finder, Found, Query},
    threads::map_while_fetching,
};

pub const STORED: &str =
    "SELECT session, position, subtask, at_millis, body FROM blocks JOIN bodies ON id = body_id";

/// A block that is not yet unpacked.
pub struct Stored {
    pub session: i64,
    pub position: u32,
    pub subtask: u32,
    pub at: Option<Timestamp>,
    body: Value,
}

pub struct Match {
    pub found: Found,
    pub command: Option<String>,
    pub failed: bool,
}

impl Stored {
    pub fn of(row: &Row) -> rusqlite::Result<Self> {
        let at = row.get::<_, Option<i64>>(3)?.and_then(Timestamp::from_millis);
        Ok(Self { session: row.get(0)?, position: row.get(1)?, subtask: row.get(2)?, at, body: row.get(4)? })
    }

    pub fn packed_bytes(&self) -> usize {
        packed::size(&self.body)
    }

    /// With `any`, some of the terms are enough.
    pub fn look(&self, finder: &Finder, is_wanted: impl Fn(Within) -> bool, any: bool) -> Option<Match> {
        Match::in_json(&self.json_for(finder, any)?, finder, is_wanted, any)
    }

    /// `None` if a quick look shows that there is nothing to find.
    pub fn json_for(&self, finder: &Finder, any: bool) -> Option<Cow<'_, str>> {
        text_of(&self.body).ok().filter(|json| finder.may_be_in(json, any))
    }
}

impl Match {
    pub fn in_json(
        json: &str,
        finder: &Finder,
        is_wanted: impl Fn(Within) -> bool,
        any: bool,
    ) -> Option<Self> {
        let StoredBlock(block) = parse(json).ok()?;
        let mut parts = block.parts();
        parts.retain(|(within, _)| is_wanted(*within));
        let found = finder.best_in(&parts).filter(|found| found.is_whole || any)?;
        Some(match &block {
            Block::Tool { call } => {
                let command = if call.verb == Some(Verb::Run) {
                    call.summary.clone()
                } else {
                    format!("{} {}", call.name, call.summary)
                };
                Match { found, command: Some(command.trim().into()), failed: has_failed(call) }
            }
            _ => Match { found, command: None, failed: false },
        })
    }
}

/// A run of messages. The later one is the greater.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Run {
    pub until_millis: i64,
    pub id: i64,
}

impl Run {
    /// Later than any that is stored.
    pub const END: Self = Self { until_millis: i64::MAX, id: 0 };
}

/// The runs of messages that fit a search's filters.
pub struct Runs<'a> {
    pub db: &'a Connection,
    pub filters: &'a SearchQuery,
    folders: Option<String>,
    since: Option<Timestamp>,
    until: Option<Timestamp>,
}

impl<'a> Runs<'a> {
    pub fn new(db: &'a Connection, filters: &'a SearchQuery, now: Timestamp) -> rusqlite::Result<Self> {
        let (since, until) = (filters.since.map(|it| it.start(now)), filters.until.map(|it| it.end(now)));
        Ok(Self { db, filters, folders: search::folders_of(db, filters)?, since, until })
    }

    /// The latest first.
    pub fn before(&self, end: Run, words: Option<&str>, most: usize) -> rusqlite::Result<Vec<Run>> {
        let (from, matching) = match words {
            Some(_) => {
                ("chunk_words CROSS JOIN chunks c ON c.id = chunk_words.rowid", "chunk_words MATCH :words")
            }
            None => ("chunks c", ":words IS NULL"),
        };
        let sql = format!(
            "SELECT until_millis, c.id FROM {from} WHERE {matching} AND (until_millis, c.id) < (:end_millis, :end_id)
               AND until_millis >= :since AND since_millis < :until
               AND (:session IS NULL OR +session IN ({}))
               AND (coalesce(:folders, :agent, :machine) IS NULL OR +session IN (SELECT number FROM sessions
                 WHERE (:folders IS NULL OR project IN (SELECT value FROM json_each(:folders))) AND (:agent IS NULL OR agent = :agent)
                   AND (:machine IS NULL OR {})))
             ORDER BY until_millis DESC, c.id DESC LIMIT :most",
            FAMILY.replace("?1", ":session"),
            is_on("id", ":machine"),
        );
        let is_wanted = self.filters.kind.is_none_or(|kind| kind == HitKind::Session);
        let values = named_params! {
            ":words": words,
            ":end_millis": end.until_millis,
            ":end_id": end.id,
            ":since": self.since.map_or(i64::MIN, Timestamp::millis),
            ":until": self.until.map_or(i64::MAX, Timestamp::millis),
            ":session": self.filters.session,
            ":folders": self.folders,
            ":machine": self.filters.machine,
            ":agent": self.filters.agent.as_ref().map(Agent::id),
            ":most": if is_wanted { count(most) } else { 0 },
        };
        rows(self.db, &sql, values, |row| Ok(Run { until_millis: row.get(0)?, id: row.get(1)? }))
    }

    /// Whether a run that is later than `run` has a block too, as when a call was read before its result.
    pub fn has_later(&self, run: Run, block: &Stored) -> rusqlite::Result<bool> {
        let sql = "SELECT 1 FROM (SELECT * FROM chunks WHERE session = ?1 AND first_position <= ?2 ORDER BY first_position DESC LIMIT 256)
                   WHERE last_position >= ?2 AND (until_millis, id) > (?3, ?4)";
        self.db.prepare_cached(sql)?.exists((block.session, block.position, run.until_millis, run.id))
    }

    /// The latest first.
    fn blocks(&self, id: i64) -> rusqlite::Result<Vec<Stored>> {
        let sql = "SELECT b.session, position, subtask, coalesce(at_millis, nullif(since_millis, 0)), body FROM chunks c
                   CROSS JOIN blocks b ON b.session = c.session AND position BETWEEN first_position AND last_position
                   CROSS JOIN bodies ON bodies.id = body_id WHERE c.id = ? ORDER BY position, number";
        let mut blocks = rows(self.db, sql, [id], Stored::of)?;
        // To sort them, SQLite would copy every body.
        blocks.sort_by_key(|block| Reverse(block.position));
        blocks.retain(|it| {
            it.at.is_none() || (it.at >= self.since && self.until.is_none_or(|until| it.at < Some(until)))
        });
        Ok(blocks)
    }

    /// For each run, the blocks in which `look` finds something.
    pub fn look(
        &self,
        runs: &[Run],
        look: impl Fn(&Stored) -> Option<Match> + Sync,
    ) -> rusqlite::Result<Vec<Vec<(Stored, Match)>>> {
        let in_run = |blocks: Vec<Stored>| {
            blocks.into_iter().filter_map(|block| look(&block).map(|found| (block, found))).collect()
        };
        map_while_fetching(runs.iter().map(|run| self.blocks(run.id)), in_run)
    }

    /// The words of a query that are in two runs of three. They rule out little, and are the slowest to look up.
    fn common_words<'q>(&self, query: &'q Query) -> rusqlite::Result<Vec<&'q str>> {
        let total: i64 =
            self.db.prepare_cached("SELECT count(*) FROM chunks")?.query_row([], |row| row.get(0))?;
        let mut is_common =
            self.db.prepare_cached("SELECT 1 FROM chunk_words WHERE chunk_words MATCH ? LIMIT 1 OFFSET ?")?;
        let common = |word| {
            is_common.exists((format!("\"{word}\""), total * 2 / 3)).map(|is| is.then_some(word)).transpose()
        };
        query.vocabulary_starts().filter_map(common).collect()
    }

    /// Those that have a query's names as they were typed, and the others that have all its words. Both have `most` together.
    pub fn with(&self, query: &Query, most: usize) -> rusqlite::Result<[Vec<Run>; 2]> {
        let common = self.common_words(query)?;
        let named = match query.name_expression(&common) {
            Some(names) => self.before(Run::END, Some(&names), most)?,
            None => Vec::new(),
        };
        let mut others = match named.len() < most {
            true => self.before(Run::END, query.vocabulary_expression(&common).as_deref(), most)?,
            false => Vec::new(),
        };
        others.retain(|run| named.binary_search_by(|known| run.cmp(known)).is_err());
        others.truncate(most - named.len());
        Ok([named, others])
    }
}
