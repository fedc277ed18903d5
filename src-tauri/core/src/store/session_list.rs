//! Queries over all sessions.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet, HashMap},
};

use rusqlite::params_from_iter;

use super::{
    Store, from_json, rows,
    sessions::{TOTAL_COST, select_summaries, summary},
    time,
};
use crate::{
    Result,
    model::{Agent, Problem, Project, SessionPage, SessionQuery, SessionSort, Timestamp},
    text::last_segment,
};

const MAX_FILTER_WORDS: usize = 32;
/// A project's name will do for its path.
pub(super) const IS_PROJECT: &str = "? IN (project, substr(project, length(rtrim(project, replace(replace(project, '/', ''), '\\', ''))) + 1))";

pub struct Census {
    pub session_count: u32,
    /// By the day on which each was last active, so that two busy ones do not keep changing places.
    pub projects: Vec<Project>,
    pub agents: Vec<Agent>,
}

impl Store {
    pub fn list(&self, query: &SessionQuery) -> Result<SessionPage> {
        let text = query.text.as_deref().unwrap_or_default().to_lowercase();
        let mut values: Vec<_> = text.split_whitespace().take(MAX_FILTER_WORDS).collect();
        let has_word = "EXISTS (SELECT 1 FROM (SELECT ? AS word)
            WHERE EXISTS (SELECT 1 FROM filter_texts WHERE session_id = s.id AND instr(filter_text, word))
               OR EXISTS (SELECT 1 FROM prompts WHERE session = s.number AND instr(filter_text, word)))";
        let mut conditions = vec![has_word; values.len()];
        for (condition, value) in
            [("agent = ?", query.agent.as_ref().map(Agent::id)), (IS_PROJECT, query.project.as_deref())]
        {
            conditions.extend(value.map(|_| condition));
            values.extend(value);
        }
        let filter =
            if conditions.is_empty() { String::new() } else { format!("WHERE {}", conditions.join(" AND ")) };

        let (key, descending) = match query.sort.unwrap_or_default() {
            SessionSort::Updated => ("updated_at", true),
            SessionSort::Started => ("started_at", true),
            SessionSort::Title => ("title COLLATE NOCASE", false),
            SessionSort::Messages => ("message_count", true),
            SessionSort::Subtasks => ("subtask_count", true),
            SessionSort::Cost => (TOTAL_COST, true),
        };
        let direction = if descending == query.reverse.unwrap_or_default() { "ASC" } else { "DESC" };
        let (limit, offset) = (query.limit.map_or(-1, i64::from), query.offset.unwrap_or_default());
        let page =
            format!("{filter} ORDER BY {key} {direction} NULLS LAST, id LIMIT {limit} OFFSET {offset}");

        self.read(|db| {
            Ok(SessionPage {
                sessions: rows(
                    db,
                    &select_summaries("listed_sessions", &page),
                    params_from_iter(&values),
                    summary,
                )?,
                total_count: db.query_row(
                    &format!("SELECT count(*) FROM listed_sessions s {filter}"),
                    params_from_iter(&values),
                    |row| row.get(0),
                )?,
            })
        })
    }

    /// One pass over one index, since the sidebar asks after every change.
    pub fn census(&self) -> Result<Census> {
        let sql = "SELECT project, agent, count(*), substr(max(updated_at), 1, 10) FROM listed_sessions GROUP BY project, agent";
        let groups: Vec<(Option<String>, String, u32, Option<String>)> =
            self.read(|db| rows(db, sql, [], |row| row.try_into()))?;
        let mut found = BTreeMap::<&str, (u32, Option<&String>)>::new();
        for (path, _, count, day) in &groups {
            if let Some(project) = path.as_ref().map(|path| found.entry(path).or_default()) {
                *project = (project.0 + count, project.1.max(day.as_ref()));
            }
        }
        let mut namesakes = HashMap::<_, u32>::new();
        found.keys().for_each(|path| *namesakes.entry(last_segment(path)).or_default() += 1);
        let mut found: Vec<_> = found.into_iter().collect();
        found.sort_by_key(|(_, (_, day))| Reverse(*day));
        let project = |(path, (session_count, _)): (&str, _)| {
            let name = last_segment(path);
            let parent = path
                .rsplit(['/', '\\'])
                .filter(|part| !part.is_empty())
                .nth(1)
                .filter(|_| namesakes[name] > 1);
            let name = parent.map_or(name.into(), |parent| format!("{name} ({parent})"));
            Project { name, path: path.into(), session_count }
        };
        Ok(Census {
            session_count: groups.iter().map(|(_, _, count, _)| count).sum(),
            agents: groups
                .iter()
                .map(|(_, id, ..)| id.clone())
                .collect::<BTreeSet<_>>()
                .into_iter()
                .map(Agent::from)
                .collect(),
            projects: found.into_iter().map(project).collect(),
        })
    }

    pub fn last_active_in(&self, project: &str) -> Result<Option<Timestamp>> {
        self.read(|db| {
            db.query_row("SELECT max(updated_at) FROM sessions WHERE project = ?", [project], |row| {
                time(row, 0)
            })
        })
    }

    pub fn problems(&self) -> Result<Vec<Problem>> {
        let sql = "SELECT summary -> 'problems' FROM sessions WHERE problem_count > 0 ORDER BY id";
        Ok(self.read(|db| rows(db, sql, [], |row| from_json::<Vec<Problem>>(row, 0)))?.concat())
    }
}
