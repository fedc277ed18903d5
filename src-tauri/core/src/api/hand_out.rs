//! Operations that give a task to an agent, and take in what came of it.

use serde::{Deserialize, Serialize};
use specta::Type;
use utoipa::ToSchema;

use super::{NoteTarget, TaskAddress, Yardlight, far_calls::Call, plans::account_of};
use crate::{
    Error, ErrorCode, Result,
    index::linked_task,
    model::*,
    taskmaster::{
        edit::{Splice, Target, edit, set_statuses},
        hand_out::{claim_step, prompt},
        notes::Appending,
        read::{self, Document, Project},
    },
};

const OTHERS_OFFERED: usize = 10;

#[derive(Debug, Clone, Serialize, Deserialize, Type, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct HandOut {
    pub id: String,
    pub title: String,
    pub prompt: String,
    /// The part of the prompt that has the agent claim the task, for a caller that does so itself.
    pub claim_step: Option<String>,
    /// The ids of the tasks that it depends on and that are not done.
    pub waits_for: Vec<String>,
    /// It is pending in every worktree, and was not claimed by this call.
    pub can_claim: bool,
    /// Other free tasks, which can run beside it.
    pub others: Vec<FreeTask>,
    /// Its changes are empty unless it was claimed.
    #[serde(flatten)]
    pub written: StatusWrite,
}

#[derive(Debug, Clone, Serialize, Deserialize, Type, ToSchema)]
pub struct FreeTask {
    pub id: String,
    pub title: String,
}

#[derive(Debug, Clone, Serialize, Deserialize, Type, ToSchema)]
pub struct Finished {
    pub note: Note,
    #[serde(flatten)]
    pub written: StatusWrite,
}

/// Why a task that was asked for by its id cannot be claimed.
fn taken(task: &PlanTask, plan: &Plan) -> Option<Error> {
    let place = match (&task.elsewhere, plan.claimed_parent(task)) {
        (Some(Elsewhere { worktree, status }), _) => format!("{status} in the worktree {}", worktree.project),
        (_, Some(parent)) => format!("a part of {parent}, which was claimed whole"),
        _ if task.state == TaskStatus::Pending => return None,
        _ => format!("{} in {}", task.status, plan.file),
    };
    Some(Error::new(
        ErrorCode::Conflict,
        format!(
            "{} is {place}, so it was not claimed. Set that to pending to release it. Its prompt can be had without claiming it.",
            task.id
        ),
    ))
}

/// A far session's task, as its own machine names it.
fn task_on(machine: &str, task: Option<NoteTarget>) -> Result<Option<NoteTarget>> {
    match task.as_ref().filter(|task| !task.project.is_empty()).map(NoteTarget::far) {
        None => Ok(task),
        Some(Some((own, task))) if own == machine => Ok(Some(task)),
        Some(_) => Err(Error::new(
            ErrorCode::InvalidArgument,
            format!("The session is on {machine}, and that plan is not."),
        )),
    }
}

impl Yardlight {
    /// With no id, it is the next free task. To `claim` it is to set it in progress, under the locks
    /// of all the repository's worktrees, so that no two callers get the same.
    pub fn hand_out(&self, address: TaskAddress, claim: bool, max_bytes: usize) -> Result<HandOut> {
        if let Some((machine, address)) = address.far() {
            return self.call(machine, Call::HandOut { address, claim, max_bytes });
        }
        self.hand_out_at(
            &self.target_at(&address, &address.only_id()?.unwrap_or_default())?,
            claim,
            max_bytes,
        )
    }

    /// As [`Self::hand_out`], for a task as it was shown.
    pub fn hand_out_shown(&self, target: NoteTarget, claim: bool) -> Result<HandOut> {
        if let Some((machine, target)) = target.far() {
            return self.call(machine, Call::HandOutShown { target, claim });
        }
        let handed = self.hand_out_at(&self.note_target(&target)?, claim, usize::MAX)?;
        if claim {
            self.show_plan_change();
        }
        Ok(handed)
    }

    fn hand_out_at(&self, target: &Target, claim: bool, max_bytes: usize) -> Result<HandOut> {
        if !claim {
            return target.read(|document| self.choose(target, document, None, max_bytes));
        }
        let (index, mut handed) = (self.index_for_writing(target)?, None);
        let others: Vec<_> =
            target.project.worktrees().iter().filter_map(|(it, _)| it.tasks_file(None).ok()).collect();
        edit(&index.env, &target.file, &others, |document| {
            let mut splice = Splice::default();
            handed = Some(self.choose(target, document, Some(&mut splice), max_bytes)?);
            Ok(Some(splice))
        })?;
        // The task is already claimed, so a failure here must not be reported as a failed claim.
        let _ = index.store.remember_plan(&target.project.0, false);
        handed.ok_or_else(|| Error::new(ErrorCode::Internal, "No task was chosen."))
    }

    /// Claims the task, if it is given a splice to do that in.
    fn choose(
        &self,
        target: &Target,
        document: &Document,
        claim: Option<&mut Splice>,
        max_bytes: usize,
    ) -> Result<HandOut> {
        let (index, tag) = (self.index()?, target.tag(document, &self.env)?);
        let mut plan = read::plan(&target.project, &target.file, document, Some(&tag.name), &self.env)?;
        index.add_worktrees(&mut plan)?;
        let none_free = || {
            let message = format!(
                "No task is free in the tag {:?} of {}. Each is finished, under way or waiting for another.",
                plan.tag, plan.file
            );
            Error::new(ErrorCode::NotFound, message)
        };
        let id = Some(&target.id).filter(|id| !id.is_empty()).or(plan.free.first()).ok_or_else(none_free)?;
        let rows = tag.rows_towards(&[id]);
        let row = Target { id: id.clone(), ..target.clone() }.row(tag, &rows)?;
        let (mut task, mut changes) = (plan.row(id).ok_or_else(none_free)?.clone(), Vec::new());
        if let Some(splice) = claim {
            taken(&task, &plan).map_or(Ok(()), Err)?;
            changes = set_statuses(
                splice,
                document,
                &target.file,
                &rows,
                &[row],
                PlanStatus::InProgress,
                self.time(),
            )?;
            (task.status, task.state) = (PlanStatus::InProgress.to_string(), TaskStatus::InProgress);
            match task.id.rsplit_once('.') {
                Some((parent, _))
                    if plan.row(parent).is_some_and(|it| it.state != TaskStatus::InProgress) =>
                {
                    index.store.drop_claim(&plan.project, &plan.tag, parent)?
                }
                None if !task.subtasks.is_empty() => {
                    index.store.add_claim(&plan.project, &plan.tag, id, self.time())?
                }
                _ => {}
            }
        }
        let parent = id.rsplit_once('.').and_then(|(parent, _)| plan.row(parent));
        let needs = task.dependencies.iter().chain(parent.iter().flat_map(|parent| &parent.dependencies));
        let waits_for: Vec<_> = needs
            .filter(|id| plan.row(id).is_some_and(|it| it.state != TaskStatus::Completed))
            .cloned()
            .collect();
        let are_apart =
            |a: &str, b: &str| a != b && !a.starts_with(&format!("{b}.")) && !b.starts_with(&format!("{a}."));
        let is_apart = |other: &&String| [id].into_iter().chain(&waits_for).all(|own| are_apart(own, other));
        let can_claim = taken(&task, &plan).is_none();
        let others = plan.free.iter().filter(is_apart).take(OTHERS_OFFERED).filter_map(|id| plan.row(id));
        Ok(HandOut {
            prompt: prompt(&plan, &task, can_claim, max_bytes),
            claim_step: can_claim.then(|| claim_step(&plan, &task)),
            others: others.map(|it| FreeTask { id: it.id.clone(), title: it.title.clone() }).collect(),
            can_claim,
            waits_for,
            written: StatusWrite::to(target, &plan.tag, changes),
            id: task.id,
            title: task.title,
        })
    }

    /// The tasks that a session is linked to and that are still in their plans, the latest first.
    pub fn linked_tasks(&self, id: String) -> Result<Vec<TaskLink>> {
        let id = self.session_id(&id)?;
        if let Some(links) = self.call_if_reachable(&id, |id| Call::LinkedTasks { id })? {
            return Ok(links);
        }
        if let Some(machine) = machine_of(&id) {
            let (store, mut links) = (&self.index()?.store, Vec::new());
            for stored in
                store.plans()?.into_iter().filter(|it| it.summary.machine.as_ref() == Some(&machine))
            {
                for plan in store.far_plan(&stored.summary.project)? {
                    let own = plan
                        .rows()
                        .into_iter()
                        .flat_map(|task| &task.sessions)
                        .filter(|it| it.session_id == id && it.project == plan.project);
                    links.extend(own.map(|link| TaskLink { state: State::Unknown, ..link.clone() }));
                }
            }
            return Ok(links);
        }
        Ok(self.links_with_stored(&id)?.into_iter().map(|(link, _)| link).collect())
    }

    /// Each as its task now stands, and as it is stored.
    fn links_with_stored(&self, id: &str) -> Result<Vec<(TaskLink, TaskLink)>> {
        let (index, id) = (self.index()?, self.session_id(id)?);
        let stored = index.store.links_of_session(&id)?;
        let state =
            if stored.is_empty() { State::Idle } else { index.states()?.remove(&id).unwrap_or_default() };
        let (mut plans, mut links) = (std::collections::HashMap::new(), Vec::<(TaskLink, TaskLink)>::new());
        for link in stored {
            let plan = plans
                .entry((link.project.clone(), link.tag.clone()))
                .or_insert_with(|| index.plan(&Project(link.project.clone().into()), Some(&link.tag)).ok());
            let Some(task) = plan.as_ref().and_then(|plan| linked_task(&plan.rows(), &link)) else {
                continue;
            };
            let now = link.clone().to(task, state);
            if !links.iter().any(|(known, _)| {
                (&known.project, &known.tag, &known.task_id) == (&now.project, &now.tag, &now.task_id)
            }) {
                links.push((now, link));
            }
        }
        Ok(links)
    }

    /// With no task named, it is the session's latest. `is_wanted` says which links count.
    fn link(
        &self,
        session_id: &str,
        task: Option<&NoteTarget>,
        is_wanted: fn(&TaskLink) -> bool,
    ) -> Result<(TaskLink, TaskLink)> {
        let is_it = |link: &TaskLink| {
            task.is_none_or(|task| task.id == link.task_id && (task.tag.is_empty() || task.tag == link.tag))
        };
        self.links_with_stored(session_id)?
            .into_iter()
            .find(|(link, _)| is_it(link) && is_wanted(link))
            .ok_or_else(|| {
                let which = task.map_or("a Taskmaster task".into(), |task| format!("the task {}", task.id));
                Error::new(ErrorCode::NotFound, format!("The session {session_id} is not linked to {which}."))
            })
    }

    /// Removes a wrong link, or with `removed` false, brings it back.
    pub fn remove_link(
        &self,
        session_id: String,
        task: Option<NoteTarget>,
        removed: bool,
    ) -> Result<TaskLink> {
        let session_id = self.session_id(&session_id)?;
        if let Some((machine, id)) = split_machine(&session_id) {
            return self
                .call(machine, Call::RemoveLink { id: id.into(), task: task_on(machine, task)?, removed });
        }
        let (index, (link, stored)) = (self.index()?, self.link(&session_id, task.as_ref(), |_| true)?);
        index.store.set_link_removed(
            &stored,
            &Project(link.project.clone().into()).main().name(),
            removed,
        )?;
        index.announce().map(|()| TaskLink { removed, ..link })
    }

    /// Logs a session's result as a note and marks its task done, in one write. It goes to the
    /// session's own worktree, unless the task names a project. A task that was set aside keeps its status.
    pub fn finish_task(&self, session_id: String, task: Option<NoteTarget>) -> Result<Finished> {
        let session_id = self.session_id(&session_id)?;
        if let Some((machine, id)) = split_machine(&session_id) {
            return self.call(machine, Call::FinishTask { id: id.into(), task: task_on(machine, task)? });
        }
        let session = self.session(session_id)?;
        let (link, _) = self.link(&session.summary.id, task.as_ref(), |link| !link.removed)?;
        let refusal = |why| {
            Err(Error::new(
                ErrorCode::Conflict,
                format!("The session {} {why}, so {} was not marked done.", link.session_id, link.task_id),
            ))
        };
        if link.state.is_live() {
            return refusal("has not finished");
        }
        let finishes = !matches!(link.task_status.as_deref(), Some("blocked" | "deferred" | "cancelled"));
        if !finishes && link.is_logged {
            return refusal("has been logged already, and its task was set aside");
        }
        // Its work on this task ends where that on another begins.
        let next = session
            .plan_tasks
            .iter()
            .filter(|other| !other.removed)
            .map(|other| other.subtask_index)
            .filter(|index| *index > link.subtask_index)
            .min();
        let range = link.subtask_index..next.unwrap_or(u32::MAX);
        let work: Vec<_> = session
            .outline
            .subtasks
            .iter()
            .filter(|it| range.contains(&it.subtask_index) && it.outcome != Outcome::Undone)
            .collect();
        let Some(last) = work.iter().rfind(|it| it.outcome == Outcome::Completed && it.result.is_some())
        else {
            return refusal("has given no result");
        };
        let files: indexmap::IndexSet<_> = work.iter().flat_map(|it| it.files.clone()).collect();
        let text = account_of(None, last.result.as_deref(), &Vec::from_iter(files));

        let own = NoteTarget {
            project: link.project,
            tag: link.tag,
            id: link.task_id,
            title: link.task_title,
            namesake: None,
        };
        let target = self.note_target(&task.filter(|task| !task.project.is_empty()).unwrap_or(own))?;
        let spot = SessionSpot { session_id: link.session_id, subtask_index: last.subtask_index };
        let origin = Some(NoteOrigin { spot, session_title: session.summary.title });
        let done = self.append(
            &target,
            Appending { text: &text, prompt: &text, origin, finishes, ..Appending::default() },
        )?;
        self.show_plan_change();
        Ok(Finished { written: StatusWrite::to(&target, &done.note.tag, done.changes), note: done.note })
    }
}
