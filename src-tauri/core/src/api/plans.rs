//! Operations that read Taskmaster plans.

use std::sync::LazyLock;

use regex::Regex;
use serde::Serialize;
use specta::Type;

use super::{Yardlight, far_calls::Call};
use crate::{
    Error, ErrorCode, Result, model::*, normal_form::readings_of_path, similarity::ranked,
    taskmaster::read::Project, tasks, text::one_line,
};

const FILES_LOGGED: usize = 20;
const SUGGESTIONS: usize = 3;

/// Some of a plan's tasks, in the form that every board has.
#[derive(Debug, Clone, Serialize, Type)]
pub struct PlanBoard {
    /// Each one's `id` is its `key` in the plan.
    pub tasks: Vec<Task>,
    pub graph: TaskGraph,
}

/// A session's subtask, made ready to be logged as a note.
#[derive(Debug, Clone, Serialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct LogDraft {
    pub project: String,
    pub tag: String,
    pub text: String,
    pub origin: NoteOrigin,
    /// The ids that it may belong to, likeliest first.
    pub suggestions: Vec<String>,
}

impl Yardlight {
    /// The project that a folder is, or lies in. It need not have a plan.
    pub(super) fn project(&self, folder: &str) -> Result<Project> {
        // In the demo, `~` is its own home.
        let index = self.index()?;
        let mut paths = readings_of_path(folder).into_iter().filter(|path| !path.trim().is_empty());
        let real = paths.find_map(|path| {
            dunce::canonicalize(index.env.expand_home(&path)).ok().filter(|real| real.is_dir())
        });
        let real = real.ok_or_else(|| {
            Error::new(
                ErrorCode::MissingArgument,
                match folder.trim() {
                    "" => "No project was named. Give its folder as `projectRoot`, or with --project.".into(),
                    _ => format!("There is no project folder {folder:?}."),
                },
            )
        })?;
        Ok(Project::around(&real)
            .filter(|_| real.ends_with(".taskmaster") || !real.join("tasks/tasks.json").exists())
            .unwrap_or(Project(real)))
    }

    /// The folder that is meant when none is named.
    pub fn usual_project(&self) -> String {
        if self.is_demo() { "~/code/shop-api" } else { "." }.into()
    }

    /// The latest first, and one for all the worktrees of a repository.
    pub fn plans(&self) -> Result<Vec<PlanSummary>> {
        let index = self.index()?;
        index.refresh_plans()?;
        let all = index.store.plans()?;
        let is_listed = |main: &String| all.iter().any(|it| it.summary.project == *main);
        let with_worktrees = |plan: &PlanSummary| {
            let mut plan = plan.clone();
            for other in all
                .iter()
                .filter(|it| it.main.as_ref() == Some(&plan.project))
                .map(|it| &it.summary)
                .collect::<Vec<_>>()
            {
                plan.worktrees.push(other.project.clone());
                plan.lost_count += other.lost_count;
                plan.problems.extend(other.problems.iter().cloned());
            }
            plan
        };
        Ok(all
            .iter()
            .filter(|it| !it.main.as_ref().is_some_and(is_listed))
            .map(|it| with_worktrees(&it.summary))
            .collect())
    }

    /// The current tag unless one is given. The project is watched from now on, unless the person has stopped that.
    pub fn plan(&self, project: String, tag: Option<String>) -> Result<Plan> {
        if let Some(machine) = machine_of(&project) {
            return self.far_plan(&machine, &project, tag);
        }
        let (index, project) = (self.index()?, self.project(&project)?);
        // The window's Back button can lead to a real plan, which must not show under the demo's label.
        let is_invented =
            || index.env.home().is_some_and(|home| project.0.starts_with(crate::files::real(&home)));
        if self.watch
            && self.is_demo()
            && !is_invented()
            && index.store.plans()?.iter().all(|it| it.folder != project.0)
        {
            return Err(Error::new(
                ErrorCode::NotFound,
                "That plan is one of your own. Leave the demo to see it.",
            ));
        }
        let mut plan = index.plan(&project, tag.as_deref())?;
        index.add_worktrees(&mut plan)?;
        index.add_sessions(&mut plan)?;
        Ok(Plan { watched: index.store.remember_plan(&project.0, false)?, ..plan })
    }

    /// While its machine is away, it is the copy.
    fn far_plan(&self, machine: &str, project: &str, tag: Option<String>) -> Result<Plan> {
        let index = self.index()?;
        let mut plan = match self
            .call_if_reachable(project, |project| Call::Plan { project, tag: tag.clone() })?
        {
            Some(plan) => plan,
            None => {
                let mut copy = self.plan_at_hand(project, tag.as_deref())?;
                let cause = self.machine(machine).map_or("has been removed", |_| "is out of reach");
                let message =
                    format!("{machine} {cause}. The plan is shown as it last was, and cannot be changed.");
                copy.problems.insert(0, Problem { path: copy.file.clone(), message });
                copy.mark_sessions_unknown();
                copy
            }
        };
        plan.watched = index.store.remember_plan(plan.project.as_ref(), false)?;
        Ok(plan)
    }

    /// From its file, or else from its copy. No other machine is asked.
    pub(super) fn plan_at_hand(&self, project: &str, tag: Option<&str>) -> Result<Plan> {
        let index = self.index()?;
        let Some(machine) = machine_of(project) else { return index.plan(&self.project(project)?, tag) };
        self.require_machine(Some(&machine))?;
        let found =
            index.store.far_plan(project)?.into_iter().find(|plan| tag.is_none_or(|tag| plan.tag == tag));
        found.ok_or_else(|| {
            Error::new(
                ErrorCode::Unreachable,
                format!("{machine} is out of reach, and there is no copy of that plan here."),
            )
        })
    }

    /// Watches a project again.
    pub fn watch_plan(&self, project: String) -> Result<()> {
        let index = self.index()?;
        if let Some(machine) = machine_of(&project) {
            index.store.watch_far_plan(&project)?;
            // A new link begins by comparing everything.
            index.links.close_unless(|name, _| name != machine);
            return index.announce();
        }
        for (worktree, _) in self.project(&project)?.worktrees() {
            index.store.remember_plan(&worktree.0, true)?;
        }
        index.refresh_plans()
    }

    /// The plan's tasks, or the subtasks of the one whose `key` is `parent`.
    pub fn plan_board(
        &self,
        project: String,
        tag: Option<String>,
        parent: Option<String>,
    ) -> Result<PlanBoard> {
        let plan = if is_far(&project) {
            self.plan(project, tag)
        } else {
            self.plan_at_hand(&project, tag.as_deref())
        }?;
        let rows = plan
            .tasks
            .iter()
            .find(|task| Some(&task.key) == parent.as_ref())
            .map_or(&plan.tasks, |task| &task.subtasks);
        let task = |row: &PlanTask| Task {
            id: row.key.clone(),
            list_id: plan.tag.clone(),
            task_id: row.id.clone(),
            subject: row.title.clone(),
            status: row.state,
            status_name: Some(row.status.clone())
                .filter(|status| !["pending", "in-progress", "done"].contains(&status.as_str())),
            blocked_by: row.dependencies.clone(),
            blocker_ids: row.dependencies.clone(),
            open_blockers: row.open_blockers.clone(),
            blocks: rows
                .iter()
                .filter(|other| other.dependencies.contains(&row.id))
                .map(|other| other.id.clone())
                .collect(),
            blocked: row.blocked,
            available: row.available,
            updated_at: row.updated_at,
            ..Task::default()
        };
        let tasks: Vec<_> = rows.iter().map(task).collect();
        Ok(PlanBoard { graph: tasks::graph(&plan.tag, &tasks), tasks })
    }

    /// Stops watching a project, in all its worktrees. Its files, and the journal of its notes, are not touched.
    pub fn remove_plan(&self, project: String) -> Result<()> {
        let index = self.index()?;
        let mut was_watched = false;
        let worktrees: Vec<_> = match is_far(&project) {
            true => self
                .plans()?
                .into_iter()
                .filter(|it| it.project == project)
                .flat_map(|it| it.worktrees)
                .chain([project.clone()])
                .collect(),
            false => Project(project.clone().into()).worktrees().iter().map(|(it, _)| it.name()).collect(),
        };
        for worktree in worktrees {
            was_watched |= index.store.hide_plan(&worktree, false)?;
        }
        if !was_watched {
            return Err(Error::new(
                ErrorCode::NotFound,
                format!("{project} is not a known Taskmaster project."),
            ));
        }
        index.announce()?;
        index.store.scrub()
    }

    /// In the session's own project unless one is given.
    pub fn log_draft(
        &self,
        spot: SessionSpot,
        project: Option<String>,
        tag: Option<String>,
    ) -> Result<LogDraft> {
        let session = self.session(spot.session_id.clone())?;
        let subtask = session.outline.subtasks.get(spot.subtask_index as usize);
        let subtask = subtask.ok_or_else(|| {
            Error::new(
                ErrorCode::NotFound,
                format!("{} has no subtask {}.", spot.session_id, spot.subtask_index),
            )
        })?;
        // Another machine finds the plan around a folder itself.
        let around = |folder: String| {
            if is_far(&folder) {
                Some(folder)
            } else {
                Project::around(folder.as_ref()).map(|own| own.name())
            }
        };
        let own = session.summary.project.clone().and_then(around);
        let project = project.or(own).ok_or_else(|| {
            Error::new(ErrorCode::MissingArgument, "This session's project has no Taskmaster plan.")
        })?;
        let plan = self.plan(project, tag)?;

        let text = account_of(Some(&subtask.prompt), subtask.result.as_deref(), &subtask.files);
        let about =
            format!("{} {}", subtask.prompt, one_line(subtask.result.as_deref().unwrap_or_default(), 300));
        Ok(LogDraft {
            suggestions: suggestions(&plan, &about, &session.summary.title),
            origin: NoteOrigin { spot, session_title: session.summary.title },
            project: plan.project,
            tag: plan.tag,
            text,
        })
    }
}

/// What came of some work, as a note.
pub(super) fn account_of(prompt: Option<&str>, result: Option<&str>, files: &[String]) -> String {
    let more = files.len().saturating_sub(FILES_LOGGED);
    let files =
        files.iter().take(FILES_LOGGED).cloned().chain((more > 0).then(|| format!("and {more} more")));
    let parts = [
        ("Asked", one_line(prompt.unwrap_or_default(), 600)),
        ("Result", result.unwrap_or_default().trim().into()),
        ("Files changed", files.collect::<Vec<_>>().join(", ")),
    ];
    let parts =
        parts.iter().filter(|(_, text)| !text.is_empty()).map(|(name, text)| format!("{name}: {text}"));
    parts.collect::<Vec<_>>().join("\n\n")
}

/// Those named outright, then the most alike, with a lead for work that is under way, then the next.
fn suggestions(plan: &Plan, about: &str, session_title: &str) -> Vec<String> {
    static NAMED: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?i)task\W{1,3}(\d+(?:\.\d+)?)").expect("valid pattern"));
    let leaves: Vec<_> = (plan.tasks.iter())
        .flat_map(|task| {
            task.subtasks.iter().chain(task.subtasks.is_empty().then_some(task)).map(move |row| (task, row))
        })
        .collect();
    let texts = leaves
        .iter()
        .map(|(task, row)| format!("{} {} {}", row.title, one_line(&row.description, 300), task.title));
    let mut alike = ranked(&format!("{about} {session_title}"), texts);
    for (at, score) in &mut alike {
        let (task, row) = leaves[*at];
        *score *= [task, row]
            .iter()
            .map(|it| if it.state == TaskStatus::InProgress { 1.2 } else { 1.0 })
            .product::<f64>();
    }
    alike.sort_by(|a, b| b.1.total_cmp(&a.1));
    let rows = plan.rows();
    let named = NAMED
        .captures_iter(about)
        .map(|found| found[1].to_owned())
        .filter(|id| rows.iter().any(|row| row.id == *id));
    let ids = named.chain(alike.iter().map(|(at, _)| leaves[*at].1.id.clone())).chain(plan.next.clone());
    ids.collect::<indexmap::IndexSet<_>>().into_iter().take(SUGGESTIONS).collect()
}
