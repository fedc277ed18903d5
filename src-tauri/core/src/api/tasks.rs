//! Operations that read tasks, lists and agents.

use serde::Serialize;
use specta::Type;
use utoipa::ToSchema;

use super::Yardlight;
use crate::{Error, ErrorCode, Result, model::*, tasks};

#[derive(Debug, Clone, Serialize, Type, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct ListPage {
    pub task_lists: Vec<TaskList>,
    pub total_count: u32,
}

#[derive(Debug, Clone, Serialize, Type)]
pub struct Board {
    pub list: TaskList,
    /// Deleted ones too.
    pub tasks: Vec<Task>,
    pub members: Vec<Member>,
    pub graph: TaskGraph,
    /// Those that worked on it, subagents included.
    pub sessions: Vec<SessionSummary>,
}

impl Yardlight {
    pub fn tasks(&self, query: TaskQuery) -> Result<TaskPage> {
        query.list_id.as_deref().map(|id| self.task_list(id)).transpose()?;
        self.index()?.store.tasks(&query, self.time())
    }

    /// As [`Self::tasks`], but an agent that is not known is an error.
    pub fn agent_tasks(&self, agent: String, query: TaskQuery) -> Result<TaskPage> {
        if !self.index()?.store.has_agent(&agent)? {
            return Err(Error::new(
                ErrorCode::NotFound,
                format!("No agent has the id {agent:?}. `yardlight tasks agents` lists them."),
            ));
        }
        self.tasks(TaskQuery { agent: Some(agent), ..query })
    }

    pub fn task_stats(&self, query: TaskQuery) -> Result<TaskStats> {
        Ok(self.tasks(TaskQuery { limit: Some(0), ..query })?.stats)
    }

    /// `id` is a task's `id`, or with a list, its `taskId`.
    pub fn task(&self, id: &str, list_id: Option<&str>) -> Result<Task> {
        list_id.map(|id| self.task_list(id)).transpose()?;
        self.index()?.store.task(id, list_id, self.time())?.ok_or_else(|| {
            let message = match list_id {
                Some(list) => format!("The list {list} has no task {id:?}. `yardlight tasks list --list-id {list}` shows its tasks."),
                None => format!("{id:?} is not the whole id of a task. Name its list too, or give both, as in LIST:3."),
            };
            Error::new(ErrorCode::NotFound, message)
        })
    }

    pub fn task_list(&self, id: &str) -> Result<TaskList> {
        self.index()?.store.task_list(id, self.time().start_of_day())?.ok_or_else(|| {
            Error::new(
                ErrorCode::NotFound,
                format!("No task list has the id {id:?}. `yardlight tasks lists` shows them."),
            )
        })
    }

    /// The latest first, and empty ones last.
    pub fn task_lists(&self, agent: Option<String>, paging: Paging) -> Result<ListPage> {
        let ids = self.index()?.store.list_ids(agent.as_deref(), None)?;
        let page = ids
            .iter()
            .skip(paging.offset.unwrap_or(0) as usize)
            .take(paging.limit.unwrap_or(u32::MAX) as usize);
        Ok(ListPage { task_lists: self.lists_by_id(page)?, total_count: count(ids.len()) })
    }

    pub(super) fn lists_by_id<'a>(&self, ids: impl IntoIterator<Item = &'a String>) -> Result<Vec<TaskList>> {
        let (index, today) = (self.index()?, self.time().start_of_day());
        ids.into_iter().filter_map(|id| index.store.task_list(id, today).transpose()).collect()
    }

    pub fn agents(&self, paging: Paging) -> Result<AgentPage> {
        self.index()?.store.agent_page(paging, self.time())
    }

    pub fn board(&self, id: String) -> Result<Board> {
        let index = self.index()?;
        let store = &index.store;
        if store.task_list(&id, self.time())?.is_none() {
            index.catch_up()?;
        }
        let (list, tasks) = (self.task_list(&id)?, store.tasks_of(&id, self.time())?);
        let sessions = store.sessions_of_list(&id)?;
        Ok(Board {
            members: tasks::members(&store.team(&id)?, &tasks),
            graph: tasks::graph(&id, &tasks),
            sessions: sessions
                .iter()
                .filter_map(|id| store.summary(id).transpose())
                .collect::<Result<_>>()?,
            list,
            tasks,
        })
    }

    /// Of the list named, or else the latest list of the query's agent or session, or of all.
    pub fn task_graph(&self, query: TaskQuery) -> Result<TaskGraph> {
        let index = self.index()?;
        let id = match query.list_id {
            Some(id) => self.task_list(&id)?.list_id,
            None => (index
                .store
                .list_ids(query.agent.as_deref(), query.session_id.as_deref())?
                .into_iter()
                .next())
            .ok_or_else(|| {
                Error::new(ErrorCode::NotFound, "No task list matches. `yardlight tasks lists` shows them.")
            })?,
        };
        Ok(tasks::graph(&id, &index.store.tasks_of(&id, self.time())?))
    }

    /// Oldest first.
    pub fn task_history(&self, list_id: String) -> Result<Vec<TaskEvent>> {
        self.index()?.store.history(&self.task_list(&list_id)?.list_id)
    }
}
