//! Searches the messages themselves, and joins what that finds with the documents.

use std::{
    collections::{HashMap, HashSet},
    thread,
    time::{Duration, Instant},
};

use rusqlite::{Connection, Row, named_params, types::Value};

use super::{
    Store,
    documents::first_id,
    formats::StoredBlock,
    outlines::SESSION,
    packed::{parse, text_of},
    reviews::FAMILY,
    rows, search,
};
use crate::{
    Result,
    changes::has_failed,
    model::*,
    search::{Finder, Found, Query, highlighted},
};

/// So many runs are read for a query of words, and a few more for each hit that is asked for.
const RUNS_READ: usize = 250;
const RUNS_PER_HIT: usize = 5;
/// So many runs are read at once for a pattern, and shared among the cores.
const BATCH: usize = 128;
const REPEATS_LISTED: usize = 10;
/// A document is never made of more blocks.
const BLOCKS_PER_DOCUMENT: u32 = 400;

const STORED: &str =
    "SELECT session, position, subtask, at_millis, body FROM blocks JOIN bodies ON id = body_id";

/// A block that is not yet unpacked.
struct Stored {
    session: i64,
    position: u32,
    subtask: u32,
    at: Option<Timestamp>,
    body: Value,
}

struct Match {
    found: Found,
    command: Option<String>,
    failed: bool,
}

impl Stored {
    fn of(row: &Row) -> rusqlite::Result<Self> {
        let at = row.get::<_, Option<i64>>(3)?.and_then(Timestamp::from_millis);
        Ok(Self { session: row.get(0)?, position: row.get(1)?, subtask: row.get(2)?, at, body: row.get(4)? })
    }

    /// With `any`, some of the terms are enough.
    fn look(&self, finder: &Finder, is_wanted: impl Fn(Within) -> bool, any: bool) -> Option<Match> {
        let json = text_of(&self.body).ok().filter(|json| finder.may_be_in(json, any))?;
        let StoredBlock(block) = parse(&json).ok()?;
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

/// Hits in the order in which they were found, with those that have the same line taken together.
#[derive(Default)]
struct Gathered {
    hits: Vec<Hit>,
    by_line: HashMap<(Within, String), usize>,
    seen: HashSet<(i64, u32)>,
}

impl Gathered {
    fn add(
        &mut self,
        db: &Connection,
        block: &Stored,
        Match { found, command, failed }: Match,
    ) -> rusqlite::Result<()> {
        if !self.seen.insert((block.session, block.position)) {
            return Ok(());
        }
        let sql = "SELECT id, title, project, agent, summary ->> 'branch', stamp = '' FROM sessions WHERE number = ?";
        let (id, title, project, agent, branch, removed): (String, String, _, String, _, _) =
            db.prepare_cached(sql)?.query_row([block.session], |row| row.try_into())?;
        let place =
            Place::Session { id: id.clone(), subtask: Some(block.subtask), message: Some(block.position) };
        let snippet: String = found.pieces.iter().map(|piece| piece.text.as_str()).collect();
        let at = *self.by_line.entry((found.within, snippet.clone())).or_insert(self.hits.len());
        if let Some(first) = self.hits.get_mut(at) {
            first.repeat_count += 1;
            first.repeats.extend((first.repeats.len() < REPEATS_LISTED).then_some(Repeat {
                title,
                place,
                timestamp: block.at,
            }));
            return Ok(());
        }
        self.hits.push(Hit {
            kind: HitKind::Session,
            title_parts: vec![Piece { text: title.clone(), matched: false }],
            snippet_parts: found.pieces,
            agent: Some(agent.into()),
            timestamp: block.at,
            exact_phrase: found.is_exact,
            found_in: Some(found.within),
            line: Some(found.line),
            repeat_count: 0,
            repeats: Vec::new(),
            id,
            title,
            snippet,
            place,
            project,
            removed,
            branch,
            command,
            failed,
        });
        Ok(())
    }
}

/// The runs of messages that fit a search's filters.
struct Runs<'a> {
    db: &'a Connection,
    filters: &'a SearchQuery,
    folders: Option<String>,
    since: Option<Timestamp>,
    until: Option<Timestamp>,
}

impl<'a> Runs<'a> {
    fn new(db: &'a Connection, filters: &'a SearchQuery, now: Timestamp) -> rusqlite::Result<Self> {
        let (since, until) = (filters.since.map(|it| it.start(now)), filters.until.map(|it| it.end(now)));
        Ok(Self { db, filters, folders: search::folders_of(db, filters)?, since, until })
    }

    /// The latest first, from below an id on.
    fn ids(&self, words: Option<&str>, below: i64, most: usize) -> rusqlite::Result<Vec<i64>> {
        let (from, id, matching) = match words {
            Some(_) => (
                "chunk_words CROSS JOIN chunks c ON c.id = chunk_words.rowid",
                "chunk_words.rowid",
                "chunk_words MATCH :words",
            ),
            None => ("chunks c", "c.id", ":words IS NULL"),
        };
        let sql = format!(
            "SELECT c.id FROM {from} WHERE {matching} AND {id} >= :first AND {id} < :below AND since_millis < :until
               AND (:session IS NULL OR +session IN ({}))
               AND (coalesce(:folders, :agent) IS NULL OR +session IN (SELECT number FROM sessions
                 WHERE (:folders IS NULL OR project IN (SELECT value FROM json_each(:folders))) AND (:agent IS NULL OR agent = :agent)))
             ORDER BY {id} DESC LIMIT :most",
            FAMILY.replace("?1", ":session")
        );
        let is_wanted = self.filters.kind.is_none_or(|kind| kind == HitKind::Session);
        let values = named_params! {
            ":words": words,
            ":first": self.since.map_or(i64::MIN, |it| first_id(it.millis())),
            ":below": below,
            ":until": self.until.map_or(i64::MAX, Timestamp::millis),
            ":session": self.filters.session,
            ":folders": self.folders,
            ":agent": self.filters.agent.as_ref().map(Agent::id),
            ":most": if is_wanted { count(most) } else { 0 },
        };
        rows(self.db, &sql, values, |row| row.get(0))
    }

    /// The latest first.
    fn blocks(&self, id: i64) -> rusqlite::Result<Vec<Stored>> {
        let sql = "SELECT b.session, position, subtask, coalesce(at_millis, nullif(since_millis, 0)), body FROM chunks c
                   CROSS JOIN blocks b ON b.session = c.session AND position BETWEEN first_position AND last_position
                   CROSS JOIN bodies ON bodies.id = body_id WHERE c.id = ? ORDER BY position DESC, number";
        let mut blocks = rows(self.db, sql, [id], Stored::of)?;
        blocks.retain(|it| {
            it.at.is_none() || (it.at >= self.since && self.until.is_none_or(|until| it.at < Some(until)))
        });
        Ok(blocks)
    }
}

impl Store {
    /// Those with the exact phrase first. Otherwise the documents come by rank, and then the other messages by time.
    pub fn search(&self, filters: &SearchQuery, limit: usize, now: Timestamp) -> Result<Hits> {
        let mut query = Query::parse(&filters.text);
        self.read(|db| {
            let documents = |query: &Query| match filters.within {
                None => search::documents(db, query, filters, limit, now),
                Some(_) => Ok(Vec::new()),
            };
            let mut hits = documents(&query)?;
            let (messages, is_cut) = messages_with(&Runs::new(db, filters, now)?, &query, &hits, limit)?;
            if hits.is_empty() && messages.is_empty() && query.open_end() {
                hits = documents(&query)?;
            }
            let document_count = hits.len();
            let mut all: Vec<_> = hits.into_iter().chain(messages).enumerate().collect();
            all.sort_by_key(|(_, hit)| query.is_phrase() && !hit.exact_phrase);
            let (more, finder) = (is_cut || all.len() > limit, Finder::Words(query));
            let finished = |(at, hit)| if at < document_count { located(db, hit, &finder) } else { Ok(hit) };
            Ok(Hits {
                hits: all.into_iter().take(limit).map(finished).collect::<rusqlite::Result<_>>()?,
                more,
                next: None,
            })
        })
    }

    /// Reads back from `cursor` until it has enough hits, or its time is up.
    pub fn search_by_pattern(
        &self,
        filters: &SearchQuery,
        cursor: Option<i64>,
        limit: usize,
        patience: Duration,
        now: Timestamp,
    ) -> Result<Hits> {
        let (finder, deadline) = (Finder::pattern(&filters.text)?, Instant::now() + patience);
        let look = |block: &Stored| {
            block.look(&finder, |part| filters.within.is_none_or(|it| it.holds(part)), false)
        };
        let cores = thread::available_parallelism().map_or(1, usize::from).min(8);
        self.read(|db| {
            let (runs, mut gathered, mut next) = (Runs::new(db, filters, now)?, Gathered::default(), cursor);
            if cursor.is_none() && filters.within.is_none() {
                gathered.hits = search::matching_documents(db, &finder, filters, limit, now)?;
            }
            let mut below = cursor.unwrap_or(i64::MAX);
            while gathered.hits.len() < limit && (Instant::now() < deadline || next == cursor) {
                let ids = runs.ids(None, below, BATCH)?;
                let batch = ids.iter().map(|id| runs.blocks(*id)).collect::<rusqlite::Result<Vec<_>>>()?;
                let found: Vec<Vec<_>> = thread::scope(|scope| {
                    let share = |runs: &[Vec<Stored>]| {
                        runs.iter().map(|run| run.iter().map(look).collect()).collect::<Vec<_>>()
                    };
                    let threads: Vec<_> =
                        batch.chunks(BATCH / cores).map(|runs| scope.spawn(move || share(runs))).collect();
                    threads
                        .into_iter()
                        .flat_map(|thread| {
                            thread.join().unwrap_or_else(|cause| std::panic::resume_unwind(cause))
                        })
                        .collect()
                });
                for ((id, blocks), found) in ids.iter().zip(&batch).zip(found) {
                    // A run is taken whole, so that the next answer can go on from the one before it.
                    if gathered.hits.len() < limit {
                        blocks.iter().zip(found).try_for_each(|(block, it)| {
                            it.map_or(Ok(()), |it| gathered.add(db, block, it))
                        })?;
                        below = *id;
                    }
                }
                next = Some(below);
                if ids.is_empty() {
                    return Ok(Hits { hits: gathered.hits, more: false, next: None });
                }
            }
            let more = !runs.ids(None, below, 1)?.is_empty();
            Ok(Hits { hits: gathered.hits, more, next: more.then(|| below.to_string()) })
        })
    }

    /// The positions of the messages that have a text, whatever its case.
    pub fn positions_with(&self, id: &str, text: &str) -> Result<Vec<u32>> {
        let finder = Finder::pattern(&format!("(?i){}", regex::escape(text)))?;
        let sql = format!("{STORED} WHERE session = {SESSION} ORDER BY position");
        let position =
            |row: &Row| Stored::of(row).map(|it| it.look(&finder, |_| true, false).map(|_| it.position));
        let mut positions: Vec<_> =
            self.read(|db| rows(db, &sql, [id], position))?.into_iter().flatten().collect();
        positions.dedup();
        Ok(positions)
    }
}

/// What a subtask's document has of it.
fn is_in_documents(part: Within) -> bool {
    matches!(part, Within::Prompt | Within::Answer | Within::Command)
}

/// Also returns whether it stopped short of the oldest.
fn messages_with(
    runs: &Runs,
    query: &Query,
    documents: &[Hit],
    limit: usize,
) -> rusqlite::Result<(Vec<Hit>, bool)> {
    let (most, within) = (RUNS_READ + limit.saturating_mul(RUNS_PER_HIT), runs.filters.within);
    let (finder, mut gathered) = (Finder::Words(query.clone()), Gathered::default());
    let ids = if query.phrase.is_empty() {
        Vec::new()
    } else {
        runs.ids(query.vocabulary_expression().as_deref(), i64::MAX, most)?
    };
    let mut covered = HashSet::new();
    for hit in documents {
        if let Place::Session { id, subtask: Some(subtask), .. } = &hit.place {
            covered.extend(rows(runs.db, &format!("SELECT {SESSION}"), [id], |row| {
                Ok((row.get::<_, Option<i64>>(0)?, *subtask))
            })?);
        }
    }
    let good = |hits: &[Hit]| hits.iter().filter(|hit| hit.exact_phrase || !query.is_phrase()).count();
    let mut is_cut = ids.len() == most;
    for id in ids {
        if good(documents) + good(&gathered.hits) > limit {
            is_cut = true;
            break;
        }
        for block in runs.blocks(id)? {
            let is_covered = covered.contains(&(Some(block.session), block.subtask));
            let is_wanted = |part| within.map_or(!(is_covered && is_in_documents(part)), |it| it.holds(part));
            block
                .look(&finder, is_wanted, false)
                .map_or(Ok(()), |found| gathered.add(runs.db, &block, found))?;
        }
    }
    gathered.hits.iter_mut().for_each(|hit| hit.title_parts = highlighted(&hit.title, query));
    // An agent's own errors are in the documents too.
    gathered.hits.retain(|hit| {
        hit.command.is_some()
            || hit.found_in != Some(Within::Error)
            || !documents.iter().any(|it| it.id == hit.id)
    });
    Ok((gathered.hits, is_cut))
}

/// Leads a document's hit from its first message to its best.
fn located(db: &Connection, mut hit: Hit, finder: &Finder) -> rusqlite::Result<Hit> {
    let Place::Session { id, subtask: Some(subtask), message: Some(message) } = &mut hit.place else {
        return Ok(hit);
    };
    let sql = format!(
        "{STORED} WHERE session = {SESSION} AND position >= ?2 ORDER BY position LIMIT {BLOCKS_PER_DOCUMENT}"
    );
    let mut statement = db.prepare_cached(&sql)?;
    let mut best: Option<(Stored, Match)> = None;
    let worth = |it: &Match| (it.found.is_exact, it.found.is_whole, it.found.term_count);
    for block in statement.query_map((&*id, *message), Stored::of)? {
        let block = block?;
        if block.subtask != *subtask {
            break;
        }
        let Some(found) = block.look(finder, |part| is_in_documents(part) || part == Within::Error, true)
        else {
            continue;
        };
        if best.as_ref().is_none_or(|(_, best)| worth(&found) > worth(best))
            && best.insert((block, found)).1.found.is_exact
        {
            break;
        }
    }
    let Some((block, Match { found, command, failed })) = best else { return Ok(hit) };
    *message = block.position;
    // The document's own snippet may run over several lines, which is better only where the words lie apart.
    if found.is_exact {
        hit.snippet = found.pieces.iter().map(|piece| piece.text.as_str()).collect();
        hit.snippet_parts = found.pieces;
    }
    Ok(Hit { found_in: Some(found.within), line: Some(found.line), command, failed, ..hit })
}
