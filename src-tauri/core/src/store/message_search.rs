//! Searches the messages themselves, and joins what that finds with the documents.

use std::{
    cmp::Reverse,
    collections::{HashMap, HashSet},
    sync::atomic::{AtomicUsize, Ordering::Relaxed},
};

use rusqlite::{Connection, Row};

use super::{
    Store,
    outlines::SESSION,
    rows,
    runs::{Match, Runs, STORED, Stored},
    search,
};
use crate::{
    Result,
    model::*,
    search::{Finder, Query, highlighted},
};

/// So many runs are read for a query of words, and a few more for each hit that is asked for.
const RUNS_READ: usize = 250;
const RUNS_PER_HIT: usize = 5;
/// So many runs are shared among the cores at once.
const BATCH: usize = 32;
/// Runs that have the words, but are unlikely to add a hit, are read only up to this many stored bytes, and some more for each hit.
const GLANCE_BYTES: usize = 1 << 20;
const GLANCE_BYTES_PER_HIT: usize = 24 << 10;
const REPEATS_LISTED: usize = 10;
/// A document is never made of more blocks.
const BLOCKS_PER_DOCUMENT: u32 = 400;

/// Hits in the order in which they were found, with those that have the same line taken together.
#[derive(Default)]
pub(super) struct Gathered {
    pub hits: Vec<Hit>,
    by_line: HashMap<(Within, String), usize>,
    seen: HashSet<(i64, u32)>,
}

impl Gathered {
    pub fn add(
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
            machine: machine_of(&id),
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
    let good = |hits: &[Hit]| hits.iter().filter(|hit| hit.exact_phrase || !query.is_phrase()).count();
    if query.phrase.is_empty() || good(documents) > limit {
        return Ok((Vec::new(), false));
    }
    let ([named, others], phrase) = (runs.with(query, most)?, Finder::phrase(query));
    let mut is_cut = named.len() + others.len() == most;
    let (glance, bytes_read) =
        (limit.saturating_mul(GLANCE_BYTES_PER_HIT).saturating_add(GLANCE_BYTES), AtomicUsize::new(0));
    let mut covered = HashSet::new();
    for hit in documents {
        if let Place::Session { id, subtask: Some(subtask), .. } = &hit.place {
            covered.extend(rows(runs.db, &format!("SELECT {SESSION}"), [id], |row| {
                Ok((row.get::<_, Option<i64>>(0)?, *subtask))
            })?);
        }
    }
    // The time of the earliest hit, once the page is full.
    let mut oldest = None;
    let named_batches = named.chunks(BATCH).map(|batch| (batch, true));
    'reading: for (batch, is_named) in named_batches.chain(others.chunks(BATCH).map(|batch| (batch, false))) {
        let is_full = documents.len() + gathered.hits.len() > limit;
        if !is_named && (is_full || query.has_name()) && bytes_read.load(Relaxed) > glance {
            is_cut = true;
            break;
        }
        // Once the page is full, only the exact phrase can still get onto it.
        let needed = phrase.as_ref().filter(|_| is_full);
        let look = |block: &Stored| {
            bytes_read.fetch_add(block.packed_bytes(), Relaxed);
            let is_covered = covered.contains(&(Some(block.session), block.subtask));
            let is_wanted = |part| within.map_or(!(is_covered && is_in_documents(part)), |it| it.holds(part));
            let json = block.json_for(needed.unwrap_or(&finder), false)?;
            Match::in_json(&json, &finder, is_wanted, false)
        };
        for (run, found) in batch.iter().zip(runs.look(batch, look)?) {
            if oldest.is_none() && good(documents) + good(&gathered.hits) > limit {
                oldest =
                    gathered.hits.iter().map(|hit| hit.timestamp.map_or(i64::MAX, Timestamp::millis)).min();
            }
            // A session that ran beside the others may still have later hits.
            if oldest.is_some_and(|millis| run.until_millis <= millis) {
                is_cut = true;
                break 'reading;
            }
            found.into_iter().try_for_each(|(block, it)| gathered.add(runs.db, &block, it))?;
        }
    }
    gathered.hits.sort_by_key(|hit| Reverse(hit.timestamp));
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
        // An agent's own error is in the document. A call's is not, and is a hit of its own.
        let own_error =
            || block.look(finder, |part| part == Within::Error, true).filter(|it| it.command.is_none());
        let Some(found) = block.look(finder, is_in_documents, true).or_else(own_error) else { continue };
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
