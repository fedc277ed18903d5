//! Operations on a project as a whole.

use std::collections::{BTreeSet, HashMap};

use serde::Serialize;
use specta::Type;

use super::Yardlight;
use crate::{
    Error, ErrorCode, Result,
    model::*,
    normal_form::path_key,
    store::{Projects, Scope},
    text::last_segment,
};

const CHART_DAYS: i64 = 30;

#[derive(Debug, Clone, Serialize, Type)]
pub struct ProjectOverview {
    /// Thirty days, up to the last on which anything happened.
    pub days: Vec<Totals>,
    pub lists: Vec<TaskList>,
    /// One for each machine that has one, this one's first.
    pub plans: Vec<PlanSummary>,
}

/// The names that the sidebar has, by working folder.
pub struct ProjectNames {
    pub(super) projects: Projects,
    by_key: HashMap<String, String>,
}

impl ProjectNames {
    pub fn of<'a>(&'a self, folder: &'a str) -> &'a str {
        self.by_key.get(&path_key(self.projects.path_of(folder))).map_or(last_segment(folder), String::as_str)
    }
}

impl Yardlight {
    /// The project that a folder lies in: its repository's main worktree, or else the folder itself.
    pub fn project_at(&self, folder: &std::path::Path) -> String {
        let folder = crate::text::project_path(crate::files::real(folder).display().to_string());
        crate::repository::of_folder(&folder, self.env.home().as_deref()).unwrap_or(folder)
    }

    /// Whether a session worked in a project, which is given by its path.
    pub fn is_in_project(&self, id: &str, project: &str) -> Result<bool> {
        let store = &self.index()?.store;
        let folder = store.summary(&self.session_id(id)?)?.and_then(|session| session.project);
        Ok(folder.is_some_and(|folder| {
            store.projects().is_ok_and(|all| all.folders_of(project).contains(&folder))
        }))
    }

    pub fn project_names(&self) -> Result<ProjectNames> {
        let projects = self.index()?.store.projects()?;
        Ok(ProjectNames { by_key: projects.names(), projects })
    }

    /// `project` is a path or a name.
    pub fn project_overview(&self, project: String) -> Result<ProjectOverview> {
        let (store, now) = (&self.index()?.store, self.time());
        let folders = store.projects()?.folders_of(&project);
        let last = store
            .last_active_in(&folders)?
            .filter(|last| now.millis() - last.millis() >= CHART_DAYS / 2 * DAY_MILLIS);
        let day = |days| {
            store.totals(
                Scope { folders: Some(&folders), machine: None },
                last.unwrap_or(now).days_later(days),
            )
        };
        let root = self.project(&project).ok().map(|root| root.0.display().to_string());
        let mut plans: Vec<_> = store.plans()?.into_iter().map(|stored| stored.summary).collect();
        plans.sort_by_key(|plan| (Some(&plan.project) != root.as_ref(), plan.machine.is_some()));
        let mut machines = BTreeSet::new();
        plans.retain(|plan| {
            (Some(&plan.project) == root.as_ref() || folders.contains(&plan.project))
                && machines.insert(plan.machine.clone())
        });
        Ok(ProjectOverview {
            days: (1 - CHART_DAYS..=0).map(day).collect::<Result<_>>()?,
            lists: self.lists_by_id(&store.lists_in(&folders)?)?,
            plans,
        })
    }

    /// A muted project sends no notification, and is left out of the tray. `project` is a path or a name. Returns its path.
    pub fn mute_project(&self, project: String, muted: bool) -> Result<String> {
        let index = self.index()?;
        let projects = index.store.projects()?;
        let folders = projects.folders_of(&project);
        let mut keys = BTreeSet::new();
        let paths: Vec<_> = folders
            .iter()
            .map(|folder| projects.path_of(folder))
            .filter(|path| keys.insert(path_key(path)))
            .collect();
        match paths[..] {
            [path] => {
                index.store.set_muted(path, muted)?;
                index.announce().map(|()| path.to_owned())
            }
            [] => Err(Error::new(
                ErrorCode::NotFound,
                format!("No project has the path or name {project:?}. `yardlight sessions` shows them."),
            )),
            [first, second, ..] => Err(Error::new(
                ErrorCode::InvalidArgument,
                format!(
                    "Several projects are called {project:?}, such as {first} and {second}. Give its path."
                ),
            )),
        }
    }
}
