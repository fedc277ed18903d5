//! Operations that read sessions.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::Path,
    sync::Arc,
};

use serde::Serialize;
use specta::Type;
use tempfile::TempDir;
use utoipa::ToSchema;

use super::Yardlight;
use crate::{
    Error, ErrorCode, Result,
    index::Index,
    model::*,
    sources::{Listing, Location},
    store::Among,
    text::without_controls,
};

const DEFAULT_MESSAGE_LIMIT: u32 = 100;
const MAX_TITLE_CHARS: usize = 200;

#[derive(Debug, Clone, Serialize, Type, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct SessionDetail {
    #[serde(flatten)]
    pub summary: SessionSummary,
    #[serde(flatten)]
    pub outline: Outline,
    pub parent: Option<SessionSummary>,
    pub children: Vec<SessionSummary>,
    /// By each child's id, the index of the subtask in which it began.
    pub child_subtasks: BTreeMap<String, u32>,
    /// The task lists that it worked on.
    pub lists: Vec<TaskList>,
    /// The Taskmaster tasks that it is linked to, the latest first. `session_since` leaves them out.
    pub plan_tasks: Vec<TaskLink>,
    /// What the person answered through Yardlight, the earliest first.
    pub answers: Vec<Answered>,
    /// That of the store when it was read. It means nothing but to `session_since`.
    pub revision: String,
}

#[derive(Debug, Clone, Serialize, Type, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct SubtasksResponse {
    pub task_id: String,
    pub total_subtasks: u32,
    /// Whether there is more than the initial task.
    pub has_subtasks: bool,
    pub subtasks: Vec<SubtaskEntry>,
    /// What the person answered through Yardlight.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub answers: Vec<Answered>,
    /// The prompts that were undone, for an agent that does not have them among `subtasks`.
    pub undone: Vec<SubtaskEntry>,
    /// At least one subtask is approximate.
    pub approximate: bool,
    pub problems: Vec<Problem>,
}

/// A stored session, or a path that is read as it is and not remembered.
#[derive(Debug, Clone, Copy)]
pub enum Target<'a> {
    Id(&'a str),
    Path(&'a Path),
}

/// A session in the index that holds it, which for a path is a temporary one.
pub(super) struct LoadedSession {
    pub index: Arc<Index>,
    pub summary: SessionSummary,
    _folder: Option<TempDir>,
}

impl Yardlight {
    pub fn sessions(&self, query: SessionQuery) -> Result<SessionPage> {
        let index = self.index()?;
        self.require_machine(query.machine.as_deref())?;
        let states = index.states()?;
        let having = |is_wanted: &dyn Fn(State) -> bool| {
            states.iter().filter(|(_, state)| is_wanted(**state)).map(|(id, _)| id.as_str()).collect()
        };
        let is_queue = query.unreviewed == Some(true);
        let among = match query.state {
            None if is_queue => Among::AllBut(having(&State::is_live)),
            Some(state) if is_queue && state.is_live() => Among::Only(Vec::new()),
            None => Among::All,
            Some(State::Idle) => Among::AllBut(having(&|state| state != State::Idle)),
            Some(wanted) => Among::Only(having(&|state| state == wanted)),
        };
        let mut page = index.store.list(&query, among, self.time())?;
        page.sessions.iter_mut().for_each(|it| it.state = states.get(&it.id).copied().unwrap_or_default());
        Ok(page)
    }

    /// How many the list has with no filter.
    pub fn session_count(&self) -> Result<u32> {
        Ok(self.index()?.store.census()?.session_count)
    }

    /// An empty title brings back the session's own.
    pub fn rename_session(&self, id: String, title: String) -> Result<SessionSummary> {
        let (index, id) = (self.index()?, self.session_id(&id)?);
        let title = without_controls(&title).split_whitespace().collect::<Vec<_>>().join(" ");
        if title.chars().count() > MAX_TITLE_CHARS {
            return Err(Error::new(
                ErrorCode::InvalidArgument,
                format!("A title can have at most {MAX_TITLE_CHARS} characters."),
            ));
        }
        let summary = || index.store.summary(&id)?.ok_or_else(|| forgotten(&id));
        let session = summary()?;
        let noun = index.env.sources.info(&session.agent).map_or("Session", |info| info.session_noun);
        index.store.rename(&session, &title, noun)?;
        index.announce()?;
        Ok(SessionSummary { state: index.states()?.remove(&id).unwrap_or_default(), ..summary()? })
    }

    /// Catches up on its files first.
    pub fn session(&self, id: String) -> Result<SessionDetail> {
        let mut detail =
            self.session_since(self.hold(Target::Id(&id))?.summary.id, None, Paging::default())?;
        let states = self.index()?.states()?;
        for session in [&mut detail.summary].into_iter().chain(&mut detail.parent).chain(&mut detail.children)
        {
            session.state = states.get(&session.id).copied().unwrap_or_default();
        }
        Ok(SessionDetail { plan_tasks: self.linked_tasks(detail.summary.id.clone())?, ..detail })
    }

    /// As it is stored. Given the `revision` of an earlier answer, it has only the subtasks and files that have changed since.
    /// The page's offset is the index of a subtask.
    pub fn session_since(&self, id: String, revision: Option<String>, page: Paging) -> Result<SessionDetail> {
        let (index, id) = (self.index()?, self.session_id(&id)?);
        let store = &index.store;
        let (mut outline, revision) =
            store.outline(&id, revision.and_then(|text| text.parse().ok()).unwrap_or(-1), page)?;
        let summary = store.summary(&id)?.ok_or_else(|| forgotten(&id))?;
        let parent = summary.parent_id.as_deref().map(|id| store.summary(id)).transpose()?.flatten();
        let (mut lists, mut tasks) = (Vec::new(), Vec::new());
        for list in self.lists_by_id(&store.list_ids(None, Some(&id))?)? {
            let mut own = store.tasks_of(&list.list_id, self.time())?;
            lists.extend(own.iter().any(|task| task.status != TaskStatus::Deleted).then_some(list));
            tasks.append(&mut own);
        }
        leave_out_dropped(&mut outline.checklist, &tasks);
        let children = store.children(&id)?;
        let began_in =
            |child: &SessionSummary| Ok((child.id.clone(), store.subtask_at(&id, child.started_at)?));
        let child_subtasks = children.iter().map(began_in).collect::<Result<_>>()?;
        Ok(SessionDetail {
            lists,
            plan_tasks: Vec::new(),
            answers: store.answers(&id)?,
            parent,
            children,
            child_subtasks,
            summary,
            outline,
            revision: revision.to_string(),
        })
    }

    pub fn subtasks(&self, target: Target) -> Result<SubtasksResponse> {
        let held = self.hold(target)?;
        let summary = held.summary.clone();
        let in_place = self.env.sources.info(&summary.agent).is_none_or(|info| info.lists_undone_in_place);
        let all = held.index.store.outline(&summary.id, -1, Paging::default())?.0.subtasks;
        let (undone, subtasks): (Vec<_>, Vec<_>) =
            all.into_iter().partition(|it| it.outcome == Outcome::Undone && !in_place);
        Ok(SubtasksResponse {
            answers: held.index.store.answers(&summary.id)?,
            task_id: summary.id,
            total_subtasks: count(subtasks.len()),
            has_subtasks: subtasks.len() > 1,
            subtasks,
            undone,
            approximate: summary.approximate,
            problems: summary.problems,
        })
    }

    pub fn messages(&self, id: String, query: MessageQuery) -> Result<MessagePage> {
        self.index()?.store.messages(
            &self.session_id(&id)?,
            &query,
            query.limit.unwrap_or(DEFAULT_MESSAGE_LIMIT),
        )
    }

    /// Catches up on a session's files, or reads a path in the same way into a store that is then thrown away.
    pub(super) fn hold(&self, target: Target) -> Result<LoadedSession> {
        let (index, id, _folder) = match target {
            Target::Id(start) => {
                let (index, id) = (self.index()?, self.session_id(start)?);
                match split_machine(&id) {
                    Some((machine, _)) => self.hear_in_passing(Some(machine))?,
                    None => index.refresh_session(&id)?,
                }
                (index, id, None)
            }
            Target::Path(path) => {
                let location = self.only_session_at(path)?;
                let folder = TempDir::with_prefix("yardlight-")
                    .map_err(|cause| Error::io("write to", &std::env::temp_dir(), &cause))?;
                let index = Index::passing(folder.path(), self.env.clone())?;
                let id = index.take_in_locations(vec![location])?.pop().unwrap_or_default();
                (Arc::new(index), id, Some(folder))
            }
        };
        Ok(LoadedSession {
            summary: index.store.summary(&id)?.ok_or_else(|| forgotten(&id))?,
            index,
            _folder,
        })
    }

    fn only_session_at(&self, path: &Path) -> Result<Location> {
        let sources = self.env.sources;
        let (top, listing) = Listing::survey(sources, path)?;
        listing.require_any(sources, path, &top)?;
        let leads: BTreeSet<_> = listing.locations.iter().map(|it| sources.lead_place(&it.place)).collect();
        let (shown, sync) = (path.display(), "`yardlight sync PATH`");
        let message = match (listing.locations.into_iter().next(), leads.len()) {
            (Some(first), 1) => return Ok(first),
            (None, _) => {
                format!("{shown} holds tasks, but no session. {sync} adds them to `yardlight tasks list`.")
            }
            (_, count) => {
                format!("{shown} holds {count} sessions. Name one of them, or add them all with {sync}.")
            }
        };
        Err(Error::new(ErrorCode::InvalidArgument, message))
    }
}

fn forgotten(id: &str) -> Error {
    Error::new(ErrorCode::NotFound, format!("The session {id:?} has just gone."))
}

/// A session's own calls do not show that a task's file went while it was unfinished.
fn leave_out_dropped(checklist: &mut Checklist, tasks: &[Task]) {
    let unfinished =
        tasks.iter().filter(|task| matches!(task.status, TaskStatus::Pending | TaskStatus::InProgress));
    let subjects = |removed| -> BTreeSet<_> {
        unfinished.clone().filter(|task| task.removed == removed).map(|task| &task.subject).collect()
    };
    let (dropped, open) = (subjects(true), subjects(false));
    checklist.items.retain(|item| {
        item.status == ItemStatus::Completed || open.contains(&item.text) || !dropped.contains(&item.text)
    });
}
