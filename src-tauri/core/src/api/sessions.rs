//! Operations that read sessions.

use std::{
    collections::{BTreeMap, BTreeSet},
    iter,
    path::Path,
    slice,
    sync::Arc,
};

use serde::{Deserialize, Serialize};
use specta::Type;
use utoipa::{IntoParams, ToSchema};

use super::Yardlight;
use crate::{
    Error, ErrorCode, Result,
    model::*,
    sources::{self, Bookmark, Session},
};

const DEFAULT_MESSAGE_LIMIT: u32 = 100;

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
}

#[derive(Debug, Clone, Serialize, Type, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct SubtasksResponse {
    pub task_id: String,
    pub total_subtasks: u32,
    /// Whether there is more than the initial task.
    pub has_subtasks: bool,
    pub subtasks: Vec<SubtaskEntry>,
    /// At least one subtask is approximate.
    pub approximate: bool,
    pub problems: Vec<Problem>,
}

#[derive(Debug, Clone, Default, Deserialize, Type, IntoParams)]
#[serde(default)]
#[into_params(parameter_in = Query)]
pub struct MessageQuery {
    /// Keep only these blocks, and the messages that have any.
    #[param(inline)]
    pub only: Option<BlockFilter>,
    /// Keep only the calls to this tool.
    pub tool: Option<String>,
    /// Keep only this subtask's messages.
    pub subtask: Option<u32>,
    /// 100 unless given.
    pub limit: Option<u32>,
    pub offset: Option<u32>,
}

#[derive(Debug, Clone, Copy, PartialEq, Deserialize, Type, ToSchema)]
#[serde(rename_all = "camelCase")]
pub enum BlockFilter {
    Tools,
    Thinking,
}

#[derive(Debug, Clone, Serialize, Type, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct MessagePage {
    pub messages: Vec<Message>,
    /// How many match, whatever the limit.
    pub total_count: u32,
    /// The position of each subtask's prompt.
    pub subtask_positions: Vec<u32>,
}

/// A stored session, or a path that is read as it is and not remembered.
#[derive(Debug, Clone, Copy)]
pub enum Target<'a> {
    Id(&'a str),
    Path(&'a Path),
}

impl MessageQuery {
    fn keeps(&self, block: &Block) -> bool {
        match block {
            Block::Tool { call } => {
                self.only != Some(BlockFilter::Thinking)
                    && self.tool.as_ref().is_none_or(|name| *name == call.name)
            }
            Block::Thinking { .. } => self.only != Some(BlockFilter::Tools) && self.tool.is_none(),
            _ => self.only.is_none() && self.tool.is_none(),
        }
    }
}

impl Yardlight {
    pub fn sessions(&self, query: SessionQuery) -> Result<SessionPage> {
        self.index()?.store.list(&query)
    }

    pub fn session(&self, id: String) -> Result<SessionDetail> {
        let index = self.index()?;
        let store = &index.store;
        index.refresh_session(&id)?;
        if store.stamp(&id)?.is_none() {
            index.scan(&|_| {})?;
        }
        let Some(summary) = store.summary(&id)? else {
            return Err(Error::new(
                ErrorCode::NotFound,
                format!("No session has the id {id:?}. `yardlight sessions` lists them."),
            ));
        };
        // A repair may have saved the summary alone.
        let mut outline = store.outline(&id)?.unwrap_or_default();
        let parent = summary.parent_id.as_deref().map(|id| store.summary(id)).transpose()?.flatten();
        let (mut lists, mut tasks) = (Vec::new(), Vec::new());
        for list in self.lists_by_id(&store.list_ids(None, Some(&id))?)? {
            let mut own = store.tasks_of(&list.list_id, self.time())?;
            lists.extend(own.iter().any(|task| task.status != TaskStatus::Deleted).then_some(list));
            tasks.append(&mut own);
        }
        leave_out_dropped(&mut outline.checklist, &tasks);
        let children = store.children(&id)?;
        let began_in = |child: &SessionSummary| {
            let is_before =
                |subtask: &SubtaskEntry| subtask.timestamp.is_some() && subtask.timestamp <= child.started_at;
            (child.id.clone(), count(outline.subtasks.iter().rposition(is_before).unwrap_or_default()))
        };
        let child_subtasks = children.iter().map(began_in).collect();
        Ok(SessionDetail { lists, parent, children, child_subtasks, summary, outline })
    }

    pub fn subtasks(&self, target: Target) -> Result<SubtasksResponse> {
        let (summary, outline) = match target {
            Target::Id(id) => self.session(id.to_owned()).map(|detail| (detail.summary, detail.outline))?,
            Target::Path(path) => read_path(path, false).map(|session| (session.summary, session.outline))?,
        };
        Ok(SubtasksResponse {
            task_id: summary.id,
            total_subtasks: summary.subtask_count,
            has_subtasks: summary.subtask_count > 1,
            subtasks: outline.subtasks,
            approximate: summary.approximate,
            problems: summary.problems,
        })
    }

    /// A session whose files are gone has no messages.
    pub fn messages(&self, id: String, query: MessageQuery) -> Result<MessagePage> {
        let session = self.open_session(&id)?;
        let all = session.as_ref().map_or(&[][..], |session| &session.messages);
        let matching = all.iter().filter(|message| {
            query.subtask.is_none_or(|index| index == message.subtask_index)
                && message.blocks.iter().any(|block| query.keeps(block))
        });
        let page = matching
            .clone()
            .skip(query.offset.unwrap_or(0) as usize)
            .take(query.limit.unwrap_or(DEFAULT_MESSAGE_LIMIT) as usize);
        let kept =
            |message: &Message| message.blocks.iter().filter(|block| query.keeps(block)).cloned().collect();
        Ok(MessagePage {
            messages: page.map(|message| Message { blocks: kept(message), ..**message }).collect(),
            total_count: count(matching.count()),
            // Those whose messages are no longer in the file lead to the first that is.
            subtask_positions: iter::repeat_n(0, all.first().map_or(0, |first| first.subtask_index as usize))
                .chain(
                    all.iter().filter(|message| message.role == Role::User).map(|message| message.position),
                )
                .collect(),
        })
    }

    pub(super) fn open_session(&self, id: &str) -> Result<Option<Arc<Session>>> {
        let index = self.index()?;
        if index.store.stamp(id)?.is_none() {
            self.session(id.to_owned())?;
        }
        index.open_session(id)
    }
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

pub(super) fn read_path(path: &Path, with_messages: bool) -> Result<Session> {
    let (top, listing) = sources::survey(path)?;
    sources::require_agents_files(path, &top, &listing)?;
    let leads: BTreeSet<_> = listing.locations.iter().map(sources::lead_place).collect();
    let message = match (&listing.locations[..], leads.len()) {
        ([first, ..], 1) => {
            return Ok(sources::read(&first.id, slice::from_ref(first), Bookmark::start(with_messages)));
        }
        ([], _) => format!(
            "{} holds tasks, but no session. `yardlight sync PATH` adds them to `yardlight tasks list`.",
            path.display()
        ),
        (_, count) => format!(
            "{} holds {count} sessions. Name one of them, or add them all with `yardlight sync PATH`.",
            path.display()
        ),
    };
    Err(Error::new(ErrorCode::InvalidArgument, message))
}
