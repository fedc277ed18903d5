//! Finds Taskmaster projects, reads their plans, and notices when one changes or loses a note.

mod placing;
mod work;

use std::{collections::BTreeSet, path::Path, sync::Arc};

pub use self::work::linked_task;
use super::Index;
use crate::{
    Error, ErrorCode, Result,
    model::*,
    sources::{Stamp, json},
    taskmaster::{
        notes,
        read::{self, Document, Project},
    },
};

/// More than Now shows, since some may be dismissed.
const FREE_KEPT: usize = 10;

impl Index {
    /// Remembers the projects that sessions ran in, in all their worktrees.
    pub fn discover_plans(&self) -> Result<()> {
        let folders = self
            .store
            .census()?
            .projects
            .into_iter()
            .flat_map(|project| project.folders.into_iter().chain([project.path]));
        let folders =
            folders.filter(|path| Path::new(path).is_absolute()).collect::<BTreeSet<_>>().into_iter();
        folders
            .filter_map(|path| Project::around(path.as_ref()))
            .chain(self.store.own_plans()?.into_iter().map(|stored| Project(stored.folder)))
            .flat_map(|project| project.worktrees())
            .try_for_each(|(project, _)| self.store.remember_plan(&project.0, false).map(drop))
    }

    /// Reads the plans that changed.
    pub fn refresh_plans(&self) -> Result<()> {
        let mut all = self.store.own_plans()?;
        // What a main worktree has is not indexed again for the others, so it goes first.
        all.sort_by_cached_key(|stored| stored.folder.join(".git").is_file());
        for stored in all {
            let project = Project(stored.folder);
            let (name, worktrees) = (&stored.summary.project, project.worktrees());
            let main_file = stored
                .main
                .as_ref()
                .and_then(|main| Some((main, Project(main.into()).tasks_file(None).ok()?)));
            if let Some((main, file)) = main_file.filter(|_| !project.0.exists()) {
                self.store.fold_plan_into(name, main, &file.to_string_lossy())?;
                continue;
            }
            let main = Some(worktrees[0].0.name()).filter(|main| main != name);
            let mut stamp = project.stamp(&stored.summary.tag);
            let others = worktrees.iter().skip(1).filter(|_| main.is_none());
            stamp
                .text
                .extend(others.map(|(other, _)| other.stamp(&stored.summary.tag).text).chain(main.clone()));
            for (file, note_count) in self.store.note_files(name, (self.env.clock)())? {
                stamp.text += &format!("{} {note_count}", Stamp::of_file(file.as_ref()).text);
            }
            if stamp.text == stored.stamp {
                continue;
            }
            let updated_at = Timestamp::from_millis(stamp.modified_millis);
            let plan = self.plan(&project, None);
            let tags = plan.as_ref().ok().and_then(|plan| self.every_tag(&project, plan));
            let summary = match plan {
                Ok(mut plan) => {
                    self.store.end_claims(&plan, (self.env.clock)())?;
                    if main.is_none() {
                        self.add_worktrees(&mut plan)?;
                    }
                    summarised(plan, updated_at)
                }
                Err(error) => {
                    PlanSummary { problems: vec![problem_of(&project, &error)], updated_at, ..stored.summary }
                }
            };
            self.store.save_plan(&summary, &stamp.text, main.as_deref(), tags.as_deref())?;
        }
        self.announce()
    }

    /// From the text that `current` was read from.
    fn every_tag(&self, project: &Project, current: &Plan) -> Option<Vec<Plan>> {
        let text = self.state.lock().plan_texts.get(project).cloned()?;
        let document = Document::parse(&text).ok()?;
        let read =
            |tag: &String| read::plan(project, current.file.as_ref(), &document, Some(tag), &self.env).ok();
        current.tags.iter().map(read).collect()
    }

    /// While the file cannot be read, the plan is the last that this process could.
    pub fn plan(&self, project: &Project, tag: Option<&str>) -> Result<Plan> {
        // The journal is read before the file, so that a note being written never looks lost.
        let journal = self.store.notes(Some(&project.0.to_string_lossy()), (self.env.clock)())?;
        let (file, mut problems) = (project.tasks_file(None)?, Vec::new());
        let text: Arc<str> = json::read_text(&file, &mut problems).unwrap_or_default().into();
        let last_good = self.state.lock().plan_texts.get(project).cloned();
        let document = match (Document::parse(&text), &last_good) {
            (Ok(document), _) => {
                self.state.lock().plan_texts.insert(project.clone(), text.clone());
                document
            }
            (Err(cause), last_good) => {
                let cause = problems.pop().map_or(format!("This file {cause}."), |problem| problem.message);
                problems.push(Problem::new(&file, format!("{cause} The plan is shown as it last was.")));
                let document = last_good.as_deref().and_then(|text| Document::parse(text).ok());
                document.ok_or_else(|| {
                    Error::new(ErrorCode::NotRecognised, format!("{}: {cause}", file.display()))
                })?
            }
        };
        let mut plan = read::plan(project, &file, &document, tag, &self.env)?;
        plan.problems.splice(..0, problems);
        add_origins(&mut plan.tasks, &journal);
        let missing = notes::lost(journal).into_iter().filter(|note| note.lost || note.dismissed);
        (plan.lost_notes, plan.dismissed_notes) = missing.partition(|note| note.lost);
        Ok(plan)
    }
}

/// An error's message begins with its file, where a problem has that apart.
fn problem_of(project: &Project, error: &Error) -> Problem {
    let file = project.tasks_file(None).unwrap_or(project.0.clone());
    let message = error.message.strip_prefix(&format!("{}: ", file.display()));
    Problem::new(&file, message.unwrap_or(&error.message))
}

fn summarised(plan: Plan, updated_at: Option<Timestamp>) -> PlanSummary {
    let rows = plan.rows();
    let next = plan.next_row();
    let ready = |row: &PlanTask| PlanReady {
        id: row.id.clone(),
        title: row.title.clone(),
        priority: row.priority.clone(),
        unblocks: count(
            rows.iter()
                .filter(|other| {
                    other.state == TaskStatus::Pending && other.open_blockers == [row.id.as_str()]
                })
                .count(),
        ),
    };
    PlanSummary {
        next: next.map(|row| row.id.clone()),
        next_title: next.map(|row| row.title.clone()),
        ready: next.filter(|row| row.state == TaskStatus::Pending).map(ready),
        free: plan.free.iter().take(FREE_KEPT).filter_map(|id| plan.row(id)).map(ready).collect(),
        worktrees: Vec::new(),
        machine: None,
        lost_count: count(plan.lost_notes.len()),
        project: plan.project,
        tag: plan.tag,
        progress: plan.progress,
        problems: plan.problems,
        updated_at,
    }
}

fn add_origins(tasks: &mut [PlanTask], journal: &[Note]) {
    for task in tasks {
        for entry in &mut task.thread {
            let is_it = |note: &&Note| {
                Some(note.timestamp) == entry.timestamp
                    && (note.subtask_id == task.id || note.text == entry.text)
            };
            entry.origin = journal.iter().find(is_it).and_then(|note| note.origin.clone());
        }
        add_origins(&mut task.subtasks, journal);
    }
}
