//! Stores each call to a model, sees that copied history counts once, and keeps the sums that follow from both.

use std::collections::{BTreeMap, BTreeSet};

use rusqlite::{Connection, Row};

use super::{prices, reviews, rows, spending};
use crate::{
    model::{Identity, Request, RunningTotal, Timestamp, Tokens, Usd},
    usage::Billed,
};

/// Far above any real count, and low enough that no sum of them overflows.
const MAX_TOKENS: u64 = 1_000_000_000_000;

/// What a transaction has touched, and must add up again before it ends. Sessions go by their numbers.
#[derive(Default)]
pub(super) struct Recount {
    pub prompt_identities: BTreeSet<i64>,
    pub request_identities: BTreeSet<i64>,
    pub subtasks: BTreeSet<(i64, u32)>,
    pub sessions: BTreeSet<i64>,
    /// The sessions whose changes may count otherwise in the review queue.
    pub reviews: BTreeSet<i64>,
    /// A row that counted may have gone, and left only its copies.
    pub has_deleted: bool,
    has_new_total: bool,
}

pub(super) fn columns(identity: Option<Identity>) -> (Option<i64>, bool) {
    (identity.map(|it| it.hash.cast_signed()), identity.is_some_and(|it| it.is_marked_copy))
}

pub(super) fn identity(row: &Row) -> rusqlite::Result<Option<Identity>> {
    let is_marked_copy = row.get("is_marked_copy")?;
    Ok(row
        .get::<_, Option<i64>>("identity")?
        .map(|hash| Identity { hash: hash.cast_unsigned(), is_marked_copy }))
}

/// From all the columns of its row.
pub(super) fn request(row: &Row) -> rusqlite::Result<Request> {
    let count = |name| row.get(name).map(i64::unsigned_abs);
    Ok(Request {
        id: row.get("message_id")?,
        identity: identity(row)?,
        subtask_index: row.get("subtask")?,
        at: row.get::<_, Option<i64>>("at_millis")?.and_then(Timestamp::from_millis),
        model: row.get("model")?,
        speed: row.get("speed")?,
        tokens: Tokens {
            input: count("input")?,
            output: count("output")?,
            cache_read: count("cache_read")?,
            cache_write: count("cache_write_5m")? + count("cache_write_1h")?,
        },
        cache_write_1h: count("cache_write_1h")?,
        web_searches: row.get("web_searches")?,
        is_placeholder: row.get("is_placeholder")?,
        cost: row.get::<_, Option<f64>>("cost_usd")?.map(Usd),
        running_total: None,
    })
}

pub(super) fn save(
    db: &Connection,
    session: i64,
    requests: &BTreeMap<u32, Request>,
    recount: &mut Recount,
) -> rusqlite::Result<()> {
    if requests.is_empty() {
        return Ok(());
    }
    let prices = prices::current(db)?;
    for (number, request) in requests {
        let Request { id, subtask_index, at, model, speed, tokens, web_searches, .. } = request;
        let (identity, is_marked_copy) = columns(request.identity);
        let hour = request.cache_write_1h.min(tokens.cache_write);
        let [input, output, read, short, hour] =
            [tokens.input, tokens.output, tokens.cache_read, tokens.cache_write - hour, hour]
                .map(|count| count.min(MAX_TOKENS) as i64);
        let sql = "SELECT subtask, identity FROM requests WHERE session = ? AND number = ?";
        let old: Option<(u32, Option<i64>)> = rows(db, sql, (session, number), |row| row.try_into())?.pop();
        let (at, cost) = (at.map(|at| at.millis()), request.cost.map(|cost| cost.0));
        let counted = Tokens {
            input: input as u64,
            output: output as u64,
            cache_read: read as u64,
            cache_write: (short + hour) as u64,
        };
        let (speed_name, cache_write_1h) = (speed.as_deref(), hour as u64);
        let billed = |model| Billed {
            model,
            speed: speed_name,
            at: request.at,
            tokens: counted,
            cache_write_1h,
            web_searches: *web_searches,
        };
        let estimate = model
            .as_deref()
            .filter(|_| cost.is_none_or(|cost| cost == 0.0))
            .and_then(|model| prices.of(&billed(model)));
        let changed = db
            .prepare_cached(
                "INSERT INTO requests VALUES (?1, ?2, ?3, ?4, ?5, 0, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13, ?14, ?15, ?16, ?17, ?18)
                 ON CONFLICT DO UPDATE SET is_copy = 0,
                   (subtask, identity, is_marked_copy, message_id, at_millis, model, speed, input, output, cache_read, cache_write_5m, cache_write_1h, web_searches, cost_usd, estimate_usd, is_placeholder)
                     = (?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13, ?14, ?15, ?16, ?17, ?18)
                 WHERE (subtask, identity, is_marked_copy, message_id, at_millis, model, speed, input, output, cache_read, cache_write_5m, cache_write_1h, web_searches, cost_usd, estimate_usd, is_placeholder)
                   IS NOT (?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13, ?14, ?15, ?16, ?17, ?18)",
            )?
            .execute(rusqlite::params![
                session, number, subtask_index, identity, is_marked_copy, id, at, model, speed, input, output, read, short, hour, web_searches, cost, estimate,
                request.is_placeholder
            ])?;
        if let Some(RunningTotal { cost, origin }) = &request.running_total {
            let (origin_id, left_at) =
                origin.as_ref().map(|it| (&it.session_id, it.left_at.map(|at| at.millis()))).unzip();
            db.prepare_cached("INSERT OR REPLACE INTO running_totals VALUES (?, ?, ?, ?, ?)")?.execute((
                session,
                number,
                cost.0,
                origin_id,
                left_at.flatten(),
            ))?;
            recount.has_new_total = true;
        } else if changed > 0 && old.is_some_and(|(subtask, _)| subtask == Request::WHOLE_SESSION) {
            db.execute("DELETE FROM running_totals WHERE session = ? AND number = ?", (session, number))?;
        }
        if changed > 0 {
            for (subtask, identity) in old.into_iter().chain([(*subtask_index, identity)]) {
                recount.subtasks.insert((session, subtask));
                recount.request_identities.extend(identity);
            }
        }
    }
    Ok(())
}

/// Returns the forks whose costs have changed.
fn take_off_inherited_costs(db: &Connection) -> rusqlite::Result<Vec<i64>> {
    let sql = "
        UPDATE requests SET cost_usd = own.cost FROM (
          SELECT session, number, cost_usd - coalesce((
            SELECT max(theirs.cost_usd) FROM running_totals theirs JOIN requests USING (session, number)
            WHERE theirs.session = (SELECT number FROM sessions WHERE id = fork.origin_id) AND theirs.cost_usd <= fork.cost_usd
              AND coalesce(at_millis < fork.left_millis, 1)), 0) AS cost
          FROM running_totals fork WHERE origin_id NOT NULL) own
        WHERE (requests.session, requests.number) = (own.session, own.number) AND cost_usd IS NOT own.cost RETURNING session";
    rows(db, sql, [], |row| row.get(0))
}

impl Recount {
    /// For a transaction that has deleted sessions.
    pub fn after_deleting(db: &Connection, revision: i64) -> rusqlite::Result<()> {
        Self { has_deleted: true, ..Self::default() }.finish(db, revision)
    }

    pub fn finish(mut self, db: &Connection, revision: i64) -> rusqlite::Result<()> {
        // Of a reply's copies, one that was taken in the middle of it has too few tokens.
        let tables = [
            ("subtasks", "number", "", self.prompt_identities),
            ("requests", "subtask", "t.output DESC,", self.request_identities),
        ];
        for (table, subtask, fullest, mut identities) in tables {
            if self.has_deleted {
                let sql = format!(
                    "SELECT identity FROM {table} t WHERE is_copy AND NOT EXISTS (SELECT 1 FROM {table} WHERE identity = t.identity AND NOT is_copy)"
                );
                identities.extend(rows(db, &sql, [], |row| row.get::<_, i64>(0))?);
            }
            // The order depends on the sessions alone, and not on which was read first.
            let twins = format!(
                "SELECT t.rowid, session, t.{subtask}, is_copy FROM {table} t CROSS JOIN sessions s ON s.number = session WHERE identity = ?
                 ORDER BY {fullest} is_marked_copy, summary ->> 'parentId' NOT NULL, born_millis, s.id, t.number"
            );
            let (lone, flip) = (
                format!("SELECT count(*) = 1 AND NOT max(is_copy) FROM {table} WHERE identity = ?"),
                format!("UPDATE {table} SET is_copy = NOT is_copy WHERE rowid = ?"),
            );
            for identity in identities {
                if db.prepare_cached(&lone)?.query_row([identity], |row| row.get(0))? {
                    continue;
                }
                let twins: Vec<(i64, i64, u32, bool)> = rows(db, &twins, [identity], |row| row.try_into())?;
                for (place, (rowid, session, subtask, is_copy)) in twins.into_iter().enumerate() {
                    if is_copy != (place > 0) {
                        db.prepare_cached(&flip)?.execute([rowid])?;
                        self.subtasks.insert((session, subtask));
                        self.reviews.insert(session);
                    }
                }
            }
        }
        if self.has_new_total || self.has_deleted {
            self.sessions.extend(take_off_inherited_costs(db)?);
        }
        for (session, subtask) in self.subtasks {
            db.prepare_cached(
                "UPDATE subtasks SET revision = ?3, (input, output, cache_read, cache_write, cost_usd) = (
                   SELECT total(input), total(output), total(cache_read), total(cache_write_5m + cache_write_1h), sum(cost_usd)
                   FROM requests WHERE session = ?1 AND subtask = ?2 AND NOT is_copy)
                 WHERE session = ?1 AND number = ?2",
            )?
            .execute((session, subtask, revision))?;
            spending::add_up(db, session, subtask)?;
            self.sessions.insert(session);
        }
        self.reviews.into_iter().try_for_each(|session| reviews::mark(db, session))?;
        for session in self.sessions {
            db.prepare_cached(
                "UPDATE sessions SET revision = ?2, summary = (
                   SELECT json_set(summary, '$.costUsd', iif(abs(sum(cost_usd)) < 1e300, round(sum(cost_usd), 9)), '$.tokens', json_object(
                     'input', coalesce(sum(input), 0), 'output', coalesce(sum(output), 0),
                     'cacheRead', coalesce(sum(cache_read), 0), 'cacheWrite', coalesce(sum(cache_write), 0)))
                   FROM (SELECT input, output, cache_read, cache_write, cost_usd FROM subtasks WHERE session = ?1
                     UNION ALL SELECT 0, 0, 0, 0, cost_usd FROM requests WHERE session = ?1 AND subtask = ?3 AND NOT is_copy))
                 WHERE number = ?1",
            )?
            .execute((session, revision, Request::WHOLE_SESSION))?;
        }
        Ok(())
    }
}
