//! Follows changes to tasks. They are read from the database and not from a queue in memory, so
//! a slow follower, or one that comes back later, misses none.

use std::{
    collections::{HashSet, VecDeque},
    sync::Arc,
};

use super::{Changes, Yardlight};
use crate::{Result, model::*};

pub struct Follower {
    app: Arc<Yardlight>,
    changes: Changes,
    query: TaskQuery,
    /// How far the feed has been read.
    sequence: i64,
    ready: VecDeque<TaskUpdate>,
    /// The ids of the followed agent's tasks that were handed over, so that it hears when one goes to another agent.
    own: HashSet<String>,
}

impl Follower {
    /// Carries on `after` an update's sequence. With none, it opens with a `synced` for each task
    /// that is pending or in progress. Only the query's list, agent and session count.
    pub async fn start(app: Arc<Yardlight>, query: TaskQuery, after: Option<i64>) -> Result<Self> {
        let (changes, query) = (app.changes(), query.scope());
        let (query, (sequence, ready)) = Arc::clone(&app)
            .in_background(move |app| {
                app.catch_up()?;
                // A list that is not there yet is waited for by its whole id.
                let query = app.with_whole_ids(query.clone()).unwrap_or(query);
                let start =
                    after.map_or_else(|| app.open_tasks(&query), |sequence| Ok((sequence, Vec::new())))?;
                Ok((query, start))
            })
            .await?;
        let mut follower =
            Self { app, changes, query, sequence, ready: VecDeque::new(), own: HashSet::new() };
        follower.queue(sequence, ready);
        Ok(follower)
    }

    /// The point up to which everything has been handed over, unless a `synced` is still to come.
    pub fn position(&self) -> Option<i64> {
        self.ready.is_empty().then_some(self.sequence)
    }

    /// Of the list, agent or session that is followed.
    pub async fn stats(&self, zone: Zone) -> Result<TaskStats> {
        let scope = TaskQuery { limit: Some(0), ..self.query.clone() };
        Arc::clone(&self.app)
            .in_background(move |app| zone.apply(|| Ok(app.index()?.store.tasks(&scope, app.time())?.stats)))
            .await
    }

    fn queue(&mut self, sequence: i64, mut updates: Vec<TaskUpdate>) {
        updates.retain(|it| it.task.as_ref().is_none_or(|task| self.is_for_agent(task, it.event_type)));
        (self.sequence, self.ready) = (sequence, updates.into());
    }

    fn is_for_agent(&mut self, task: &Task, kind: UpdateType) -> bool {
        let Some(agent) = &self.query.agent else { return true };
        // One that is synced was chosen by the query already.
        if kind == UpdateType::Synced || *agent == task.agent_id || task.owner.as_ref() == Some(agent) {
            self.own.insert(task.id.clone());
            return true;
        }
        self.own.remove(&task.id)
    }

    /// Waits for the next update. `None` once the app is gone.
    pub async fn next(&mut self) -> Option<Result<TaskUpdate>> {
        loop {
            if let Some(update) = self.ready.pop_front() {
                return Some(Ok(update));
            }
            let (query, before) = (self.query.clone(), self.sequence);
            match Arc::clone(&self.app).in_background(move |app| app.updates_after(before, &query)).await {
                Ok((sequence, updates)) => self.queue(sequence, updates),
                Err(error) => return Some(Err(error)),
            }
            if self.sequence == before {
                self.changes.next().await?;
            }
        }
    }
}

impl Yardlight {
    /// The feed's end is taken first, so a change that comes between is told twice and not never.
    fn open_tasks(&self, query: &TaskQuery) -> Result<(i64, Vec<TaskUpdate>)> {
        let store = &self.index()?.store;
        let (sequence, now) = (store.feed_end()?, self.time());
        let tasks = store.tasks(&TaskQuery { active: Some(true), ..query.clone() }, now)?.tasks;
        let synced = |task| TaskUpdate {
            event_type: UpdateType::Synced,
            task: Some(task),
            timestamp: Some(now),
            sequence,
        };
        Ok((sequence, tasks.into_iter().map(synced).collect()))
    }

    /// The next updates of any agent, and how far the feed was read for them.
    fn updates_after(&self, sequence: i64, query: &TaskQuery) -> Result<(i64, Vec<TaskUpdate>)> {
        let (store, now) = (&self.index()?.store, self.time());
        let Some(mut updates) = store.feed_after(sequence)? else {
            let (sequence, mut updates) = self.open_tasks(query)?;
            updates.insert(
                0,
                TaskUpdate { event_type: UpdateType::Synced, task: None, timestamp: Some(now), sequence },
            );
            return Ok((sequence, updates));
        };
        let end = updates.last().map_or(sequence, |last| last.sequence);
        let lists = query.session_id.as_deref().map(|id| store.list_ids(None, Some(id))).transpose()?;
        let is_wanted = |task: &Task| {
            query.list_id.as_ref().is_none_or(|id| *id == task.list_id)
                && lists.as_ref().is_none_or(|lists| lists.contains(&task.list_id))
        };
        updates.retain(|update| update.task.as_ref().is_none_or(is_wanted));
        for update in &mut updates {
            update.task = update.task.take().map(|task| task.at(now));
        }
        Ok((end, updates))
    }
}
