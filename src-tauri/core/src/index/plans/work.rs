//! Joins a plan to the work on it: the sessions on its tasks, its other worktrees, and what is left to hand out.

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    path::Path,
};

use super::Index;
use crate::{
    Result,
    model::*,
    sources::{BlockKey, BlockRow, json},
    taskmaster::{
        hand_out::title_line,
        mentions::mentions,
        read::{self, Document, Project, Row},
    },
};

/// Enough of a task in another file to compare it.
struct Brief {
    title: String,
    status: String,
    updated_at: Option<Timestamp>,
}

/// By id. `None` if the file cannot be read, or has no such tag.
fn briefs(project: &Project, tag: &str) -> Option<HashMap<String, Brief>> {
    let text = json::read_text(&project.tasks_file(None).ok()?, &mut Vec::new())?;
    let rows = Document::parse(&text).ok()?.tag(tag)?.rows();
    let brief = |row: &Row| {
        (
            row.id.clone(),
            Brief {
                title: row.title(),
                status: row.status(),
                updated_at: Timestamp::parse(&row.text("updatedAt")),
            },
        )
    };
    Some(rows.iter().flat_map(Row::with_descendants).map(brief).collect())
}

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
    /// Finds the plan, and the title, of each task that these blocks name.
    pub fn place_mentions(
        &self,
        blocks: &BTreeMap<BlockKey, BlockRow>,
        session: &SessionSummary,
    ) -> BTreeMap<BlockKey, Vec<PlacedMention>> {
        let mut plans = HashMap::new();
        let mut place = |Mention { folder, tag, task_id, task_title }| {
            let found = plans.entry((folder, tag)).or_insert_with_key(
                |(folder, tag): &(Option<String>, Option<String>)| {
                    let own = Path::new(session.project.as_deref().unwrap_or_default());
                    let folder = own.join(self.env.expand_home(folder.as_deref().unwrap_or_default()));
                    // The worktree that it ran in may have gone.
                    let repository =
                        session.repository.as_deref().filter(|_| !folder.exists()).map(Path::new);
                    let project =
                        Project::around(repository.unwrap_or(&folder)).filter(|_| folder.is_absolute())?;
                    let tag = tag.clone().unwrap_or_else(|| project.current_tag(&self.env, &mut Vec::new()));
                    Some((
                        project.name(),
                        project.main().name(),
                        briefs(&project, &tag).unwrap_or_default(),
                        tag,
                    ))
                },
            );
            let (project, main, briefs, tag) = found.as_ref()?;
            let task_title = task_title.or_else(|| briefs.get(&task_id).map(|it| title_line(&it.title)));
            Some(PlacedMention {
                project: project.clone(),
                main: main.clone(),
                tag: tag.clone(),
                task_id,
                task_title,
            })
        };
        let placed = blocks.iter().map(|(key, row)| {
            (*key, mentions(&row.block).into_iter().filter_map(&mut place).collect::<Vec<_>>())
        });
        placed.filter(|(_, mentions)| !mentions.is_empty()).collect()
    }

    /// Adds its worktrees, what is further on in the others, and what is free.
    pub fn add_worktrees(&self, plan: &mut Plan) -> Result<()> {
        for (project, branch) in Project(plan.project.clone().into()).worktrees() {
            let worktree = Worktree { project: project.name(), branch };
            let theirs = (worktree.project != plan.project)
                .then(|| briefs(&project, &plan.tag))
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
