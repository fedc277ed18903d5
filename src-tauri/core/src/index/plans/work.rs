//! Joins a plan to the work on it: the sessions on its tasks, its other worktrees, and what is left to hand out.

use std::collections::{HashMap, HashSet};

use super::Index;
use crate::{
    Result,
    model::*,
    taskmaster::{
        hand_out::title_line,
        read::{self, Briefs, Project},
    },
};

fn each_task(tasks: &mut [PlanTask], change: &mut dyn FnMut(&mut PlanTask)) {
    for task in tasks {
        change(task);
        each_task(&mut task.subtasks, change);
    }
}

/// The task that a link is for. Ids are given out again, so a known title must fit, and is followed to another id.
pub fn linked_task<'a>(rows: &[&'a PlanTask], link: &TaskLink) -> Option<&'a PlanTask> {
    let mut titled = rows
        .iter()
        .copied()
        .filter(|row| link.task_title.as_ref().is_none_or(|title| *title == title_line(&row.title)));
    let moved = || titled.clone().next().filter(|_| link.task_title.is_some() && titled.clone().count() == 1);
    let moved = moved();
    titled.find(|row| row.id == link.task_id).or(moved)
}

impl Index {
    /// Adds its worktrees, what is further on in the others, and what is free.
    pub fn add_worktrees(&self, plan: &mut Plan) -> Result<()> {
        for (project, branch) in Project(plan.project.clone().into()).worktrees() {
            let worktree = Worktree { project: project.name(), branch };
            let theirs = (worktree.project != plan.project)
                .then(|| Briefs::of(&project, Some(&plan.tag)).0.remove(&plan.tag))
                .flatten()
                .unwrap_or_default();
            each_task(&mut plan.tasks, &mut |task| {
                let Some(other) = theirs
                    .get(&task.id)
                    .filter(|other| other.title == task.title && task.state == TaskStatus::Pending)
                else {
                    return;
                };
                // One that was set to pending here since then is to be done again.
                let is_current = (other.status == "in-progress" && other.updated_at.is_none())
                    || other.updated_at >= task.updated_at;
                if ["in-progress", "review", "done"].contains(&other.status.as_str()) && is_current {
                    task.elsewhere =
                        Some(Elsewhere { worktree: worktree.clone(), status: other.status.clone() });
                }
            });
            plan.worktrees.push(worktree);
        }
        let projects: Vec<_> = plan.worktrees.iter().map(|it| it.project.as_str()).collect();
        plan.claimed = self.store.claims(&projects, &plan.tag)?;
        // An id that several tasks have cannot be claimed.
        let doubled: HashSet<_> =
            plan.rows().into_iter().filter(|row| row.key != row.id).map(|row| &row.id).collect();
        let is_free = |task: &&PlanTask| {
            task.status == "pending"
                && task.elsewhere.is_none()
                && plan.claimed_parent(task).is_none()
                && !doubled.contains(&task.id)
        };
        plan.free =
            read::ready(&plan.tasks).into_iter().filter(is_free).map(|task| task.id.clone()).collect();
        Ok(())
    }

    pub fn add_sessions(&self, plan: &mut Plan) -> Result<()> {
        let links =
            self.store.links_of_plan(&Project(plan.project.clone().into()).main().name(), &plan.tag)?;
        let states = if links.is_empty() { HashMap::new() } else { self.states()? };
        let (rows, mut by_key) = (plan.rows(), HashMap::<_, Vec<TaskLink>>::new());
        for link in links {
            let Some(task) = linked_task(&rows, &link) else { continue };
            let known = by_key.entry(task.key.clone()).or_default();
            if known.iter().all(|other| other.session_id != link.session_id) {
                let state = states.get(&link.session_id).copied().unwrap_or_default();
                known.push(link.to(task, state));
            }
        }
        each_task(&mut plan.tasks, &mut |task| task.sessions = by_key.remove(&task.key).unwrap_or_default());
        Ok(())
    }
}
