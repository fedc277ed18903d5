//! Who needs the person, what is under way, and what could be begun.

use std::collections::HashMap;

use serde::Serialize;
use specta::Type;
use utoipa::ToSchema;

use super::Yardlight;
pub use crate::status::{Collision, is_editor_url};
use crate::{
    Error, ErrorCode, Result,
    hash::hash_of,
    index::{Index, request_hash},
    model::*,
    status::{collisions, editor_names},
    store::{Dismissal, Scope},
    text::last_segment,
};

/// A task that was left in progress stays so for good, so a list counts only while it changes.
const BOARD_LIFE_MILLIS: i64 = 30 * 60 * 1000;
const READY_LIFE_MILLIS: i64 = 7 * DAY_MILLIS;
const READY_PER_LIST: usize = 3;

#[derive(Debug, Clone, Serialize, Type, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Now {
    /// The last day's and the running ones, the most pressing first. Any other is idle.
    pub sessions: Vec<SessionState>,
    /// Task lists that have just changed and have a task in progress, but no session that is known.
    pub boards: Vec<TaskList>,
    pub collisions: Vec<Collision>,
    pub ready: Vec<ReadyTask>,
    /// What would show here, had it not been seen or dismissed.
    pub dismissed: Vec<Dismissed>,
    /// The subscriptions' limits, as the agents last reported them.
    pub allowances: Vec<Allowance>,
    pub today: Totals,
    pub tasks_done_today: u32,
    /// The other machines, and whether each is in reach.
    pub machines: Vec<Machine>,
}

#[derive(Debug, Clone, Serialize, Type, ToSchema)]
pub struct Dismissed {
    /// By which it is restored.
    pub key: String,
    pub title: String,
    /// What it would show as, in words.
    pub kind: String,
    pub project: Option<String>,
    pub place: Option<Place>,
}

/// The editor that stands for VS Code, where an agent cannot tell that from its forks.
#[derive(Debug, Clone, Serialize, Type)]
pub struct EditorChoice {
    pub chosen: String,
    pub all: Vec<String>,
}

/// A task that waits for nothing and nobody.
#[derive(Debug, Clone, Serialize, Type, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct ReadyTask {
    /// By which it is dismissed.
    pub key: String,
    pub task_id: String,
    pub title: String,
    /// Null for this one.
    pub machine: Option<String>,
    pub project: Option<String>,
    /// Its list's title, or its Taskmaster tag.
    pub list: String,
    pub priority: Option<String>,
    /// How many tasks wait for it alone.
    pub unblocks: u32,
    pub place: Place,
}

/// By which a list is dismissed.
pub fn board_key(list_id: &str) -> String {
    format!("board/{list_id}")
}

/// Those that are shown, and those that were dismissed. `name` gives an item's key, and the hash of what it stands for now.
fn parted<T>(
    index: &Index,
    items: Vec<T>,
    name: impl Fn(&T) -> (String, Option<i64>),
) -> Result<(Vec<T>, Vec<T>)> {
    let keys: Vec<_> = items.iter().map(|item| name(item).0).collect();
    let dismissed = index.store.dismissals(&keys.iter().map(String::as_str).collect::<Vec<_>>())?;
    Ok(items.into_iter().partition(|item| {
        let (key, hash) = name(item);
        dismissed.get(&key).is_none_or(|it| it.request.is_some() && it.request != hash)
    }))
}

impl ReadyTask {
    /// A plan that is numbered anew gives the key to another task, which was not dismissed.
    fn key_and_hash(&self) -> (String, Option<i64>) {
        (self.key.clone(), Some(hash_of(&self.title).cast_signed()))
    }
}

impl Dismissed {
    fn session(standing: &Standing) -> Option<Self> {
        let (kind, SessionState { id, title, project, place, .. }) =
            (standing.dismissed?.label().into(), standing.session.clone());
        Some(Self { key: id, title, kind, project, place })
    }

    fn board(list: TaskList) -> Self {
        let (key, place) = (board_key(&list.list_id), Some(Place::Board { id: list.list_id, task: None }));
        Self {
            key,
            title: list.title,
            kind: "Lists with no known session".into(),
            project: list.project,
            place,
        }
    }

    fn collision(collision: Collision) -> Self {
        let title = format!("Several agents have edited {}", collision.files.join(", "));
        Self { key: collision.key, title, kind: "Warning".into(), project: None, place: None }
    }

    fn ready(task: ReadyTask) -> Self {
        let title = format!("{} {}", task.task_id, task.title);
        Self {
            key: task.key,
            title,
            kind: "Ready to hand out".into(),
            project: task.project,
            place: Some(task.place),
        }
    }
}

impl Yardlight {
    pub fn now(&self) -> Result<Now> {
        let (index, time) = (self.index()?, self.time());
        let (store, standings) = (&index.store, index.standings()?);
        let collisions = collisions(standings.iter().map(|it| (&it.session, &it.trail)), time);
        let (collisions, hidden_collisions) = parted(&index, collisions, |it| (it.key.clone(), None))?;
        let ((mut boards, hidden_boards), (mut ready, hidden_ready)) =
            (self.busy_boards()?, self.ready(&index)?);
        // Nothing can be begun on a machine that is away, or has been removed.
        let machines = self.machines()?.machines;
        let is_in_reach = |name: &Option<String>| {
            name.as_ref().is_none_or(|name| machines.iter().any(|it| it.name == *name && it.reachable))
        };
        boards.retain(|it| is_in_reach(&it.machine));
        ready.retain(|it| is_in_reach(&it.machine));
        let dismissed = (standings.iter().filter_map(Dismissed::session))
            .chain(hidden_boards.into_iter().map(Dismissed::board))
            .chain(hidden_collisions.into_iter().map(Dismissed::collision))
            .chain(hidden_ready.into_iter().map(Dismissed::ready));
        Ok(Now {
            dismissed: dismissed.collect(),
            sessions: standings.into_iter().map(|it| it.session).collect(),
            boards,
            collisions,
            ready,
            allowances: store.allowances(time)?,
            today: store.totals(Scope::default(), time.start_of_day())?,
            tasks_done_today: store.tasks_completed_since(time.start_of_day(), None)?,
            machines,
        })
    }

    /// As [`Self::now`], for the project that has a path or a name, and for one machine.
    pub fn now_in(&self, project: Option<String>, machine: Option<String>) -> Result<Now> {
        let (mut now, store, machine) = (self.now()?, &self.index()?.store, machine.as_deref());
        if project.is_none() && machine.is_none() {
            return Ok(now);
        }
        self.require_machine(machine)?;
        let folders =
            project.as_deref().map(|given| store.projects().map(|all| all.folders_of(given))).transpose()?;
        let is_in = |folder: &Option<String>, own_machine: Option<String>| {
            let is_its = |(project, folders): (&String, &Vec<String>)| {
                folder.as_ref().is_some_and(|folder| {
                    folders.contains(folder) || folder == project || last_segment(folder) == project
                })
            };
            project.as_ref().zip(folders.as_ref()).is_none_or(is_its)
                && is_from(machine, own_machine.as_deref())
        };
        now.sessions.retain(|it| is_in(&it.project, it.machine.clone()));
        now.boards.retain(|it| is_in(&it.project, it.machine.clone()));
        now.ready.retain(|it| is_in(&it.project, it.machine.clone()));
        now.dismissed.retain(|it| {
            is_in(&it.project, it.place.as_ref().and_then(Place::machine).or(machine_of(&it.key)))
        });
        now.collisions.retain(|it| now.sessions.iter().any(|session| it.session_ids.contains(&session.id)));
        now.machines.retain(|it| is_from(machine, Some(&it.name)));
        let today = self.time().start_of_day();
        let tasks_done_today = match &folders {
            Some(folders) => {
                let lists = self.lists_by_id(&store.lists_in(folders)?)?;
                lists
                    .iter()
                    .filter(|list| is_from(machine, list.machine.as_deref()))
                    .map(|list| list.stats.completed_today)
                    .sum()
            }
            None => store.tasks_completed_since(today, machine)?,
        };
        Ok(Now {
            today: store.totals(Scope { folders: folders.as_deref(), machine }, today)?,
            tasks_done_today,
            ..now
        })
    }

    /// Those that are shown, and those that were dismissed.
    fn busy_boards(&self) -> Result<(Vec<TaskList>, Vec<TaskList>)> {
        let (index, since) = (self.index()?, self.time().millis() - BOARD_LIFE_MILLIS);
        let mut lists = self.lists_by_id(&index.store.lists_in_progress(since)?)?;
        lists.retain(|list| list.session_id.is_none());
        let keys: Vec<_> = lists.iter().map(|list| board_key(&list.list_id)).collect();
        let dismissed = index.store.dismissals(&keys.iter().map(String::as_str).collect::<Vec<_>>())?;
        // Its next change brings it back.
        Ok(lists.into_iter().partition(|list| {
            dismissed
                .get(&board_key(&list.list_id))
                .is_none_or(|it| list.last_seen.map(Timestamp::millis) > Some(it.until_millis))
        }))
    }

    /// The free tasks of each plan, and of the last week's lists. A todo list is its own session's to work through.
    /// Those that were dismissed come second.
    fn ready(&self, index: &Index) -> Result<(Vec<ReadyTask>, Vec<ReadyTask>)> {
        let (mut ready, mut dismissed) = (Vec::new(), Vec::new());
        for PlanSummary { project, tag, free, .. } in
            index.store.plans()?.into_iter().map(|stored| stored.summary)
        {
            let task = |PlanReady { id, title, priority, unblocks }| ReadyTask {
                key: format!("plan/{project}/{tag}/{id}"),
                place: Place::Plan {
                    project: project.clone(),
                    tag: Some(tag.clone()),
                    task: Some(id.clone()),
                    note: None,
                },
                task_id: id,
                title,
                machine: machine_of(&project),
                project: Some(project.clone()),
                list: tag.clone(),
                priority,
                unblocks,
            };
            let (free, hidden) =
                parted(index, free.into_iter().map(task).collect(), ReadyTask::key_and_hash)?;
            ready.extend(free.into_iter().take(READY_PER_LIST));
            dismissed.extend(hidden);
        }
        let ids = index.store.lists_with_free_tasks(self.time().millis() - READY_LIFE_MILLIS)?;
        for list in self.lists_by_id(&ids)?.into_iter().filter(|list| list.watch_path.is_some()) {
            let tasks = index.store.tasks_of(&list.list_id, self.time())?;
            let mut freed = HashMap::<_, u32>::new();
            for task in tasks.iter().filter(|task| task.status == TaskStatus::Pending && !task.removed) {
                if let [only] = &task.open_blockers[..] {
                    *freed.entry(only.clone()).or_default() += 1;
                }
            }
            let free = tasks.into_iter().filter(|task| task.available).map(|task| ReadyTask {
                unblocks: freed.get(&task.task_id).copied().unwrap_or(0),
                key: format!("task/{}", task.id),
                task_id: task.task_id,
                title: task.subject,
                machine: list.machine.clone(),
                project: list.project.clone(),
                list: list.title.clone(),
                priority: task.metadata.get("priority").and_then(|it| it.as_str()).map(String::from),
                place: Place::Board { id: task.list_id, task: Some(task.id) },
            });
            let (mut free, hidden) = parted(index, free.collect(), ReadyTask::key_and_hash)?;
            dismissed.extend(hidden);
            free.sort_by_key(|task| std::cmp::Reverse(task.unblocks));
            ready.extend(free.into_iter().take(READY_PER_LIST));
        }
        Ok((ready, dismissed))
    }

    /// Takes items off Now, or with `dismissed` false, puts them back. A key is a session's id, an
    /// item's `key`, or `board/` and a list's id. A session comes back with its next state.
    pub fn dismiss(&self, keys: Vec<String>, dismissed: bool) -> Result<()> {
        let (index, now, time) = (self.index()?, self.now()?, self.time());
        let hashes: HashMap<_, _> = now.ready.iter().map(ReadyTask::key_and_hash).collect();
        let others: Vec<_> = (now.collisions.into_iter().map(|it| it.key))
            .chain(now.ready.into_iter().map(|it| it.key))
            .chain(now.boards.iter().map(|list| board_key(&list.list_id)))
            .chain(now.dismissed.iter().map(|it| it.key.clone()))
            .collect();
        let mut items = Vec::new();
        for key in keys {
            let is_whole = others.contains(&key) || now.sessions.iter().any(|session| session.id == key);
            let key = if is_whole { key } else { self.session_or_list_id(&key)?.unwrap_or(key) };
            let is_board = others.contains(&board_key(&key));
            let key = if is_board && now.sessions.iter().all(|session| session.id != key) {
                board_key(&key)
            } else {
                key
            };
            let dismissal = match now.sessions.iter().find(|session| session.id == key) {
                session if !dismissed && (session.is_some() || others.contains(&key)) => None,
                Some(session) if session.state == State::Idle => continue,
                Some(session) => Some(Dismissal {
                    state: Some(session.state),
                    until_millis: time.max(session.since).millis(),
                    request: session.request.as_ref().map(request_hash),
                }),
                // The first dismissal stays, with the hash of the task that it was for.
                None if now.dismissed.iter().any(|it| it.key == key) => continue,
                None if others.contains(&key) => Some(Dismissal {
                    state: None,
                    until_millis: time.millis(),
                    request: hashes.get(&key).copied().flatten(),
                }),
                None => {
                    return Err(Error::new(
                        ErrorCode::NotFound,
                        format!(
                            "Now shows nothing called {key:?}. `yardlight now --json` has each item's id or key."
                        ),
                    ));
                }
            };
            items.push((key, dismissal));
        }
        index.store.dismiss(&items, time)?;
        index.announce()
    }

    /// The person has looked at a session. That is the end of its being finished or failed, but answers no question.
    pub fn mark_seen(&self, id: String) -> Result<()> {
        let has_ended =
            |it: &SessionState| it.id == id && matches!(it.state, State::Finished | State::Failed);
        match self.index()?.standings()?.iter().any(|it| has_ended(&it.session)) {
            true => self.dismiss(vec![id], true),
            false => Ok(()),
        }
    }

    pub fn notifications(&self) -> Result<Notifications> {
        self.index()?.store.notifications()
    }

    pub fn set_notifications(&self, wanted: Notifications) -> Result<()> {
        let index = self.index()?;
        index.store.set_notifications(wanted)?;
        index.announce()
    }

    pub fn editor(&self) -> Result<EditorChoice> {
        let all = editor_names();
        Ok(EditorChoice { chosen: self.index()?.store.editor()?.unwrap_or(all[0].clone()), all })
    }

    pub fn set_editor(&self, name: String) -> Result<()> {
        let (index, all) = (self.index()?, editor_names());
        if !all.contains(&name) {
            let message = format!("{name:?} is not a known editor. Those are: {}.", all.join(", "));
            return Err(Error::new(ErrorCode::InvalidArgument, message));
        }
        index.store.set_editor(&name)?;
        index.announce()
    }
}
