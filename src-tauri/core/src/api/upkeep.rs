//! Operations that name, sync, prune and forget.

use std::collections::HashMap;

use serde::Serialize;

use super::Yardlight;
use crate::{Error, ErrorCode, Result, files, model::*, tasks, text::last_segment};

/// A shorter start could be a task's number that was given by mistake.
const LEAST_CHARS_TO_FORGET: usize = 4;

#[derive(Debug, Clone, Default)]
pub struct Prune {
    pub older_than: std::time::Duration,
    pub list_id: Option<String>,
    /// Also the sessions of that age whose files are gone.
    pub sessions: bool,
    pub dry_run: bool,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct TaskSyncReport {
    pub tasks_added: u32,
    pub tasks_updated: u32,
    pub tasks_removed: u32,
}

#[derive(Debug, Clone, Serialize)]
pub struct ForgottenFolders {
    pub folders: Vec<String>,
    pub sessions: u32,
    pub lists: u32,
    pub notes: u32,
    /// What became of Yardlight's hooks, for each agent's home that had them.
    pub hooks: Vec<String>,
}

#[derive(Debug, Clone, Serialize)]
#[serde(untagged)]
pub enum ForgottenAny {
    History(Forgotten),
    Folders(ForgottenFolders),
}

impl Yardlight {
    /// Names a list's agent. The list need not exist yet, and `path` is for one kept elsewhere.
    pub fn register_list(&self, list_id: Option<&str>, agent: &str, path: Option<&str>) -> Result<TaskList> {
        let index = self.index()?;
        let invalid = |message: String| Error::new(ErrorCode::InvalidArgument, message);
        if path.is_some_and(|path| path.trim().is_empty()) {
            return Err(invalid("The path is blank. Give the folder that holds the task files.".into()));
        }
        let place = path.map(|path| files::real(&index.env.expand_home(path)));
        let folder_name = place.as_ref().and_then(|place| place.to_str()).map(last_segment);
        let id = list_id
            .or(folder_name)
            .map(str::trim)
            .filter(|id| !id.is_empty())
            .ok_or_else(|| invalid("No list was named. Give its id, or its folder.".into()))?;
        // An agent makes its own folder of the name, unless a list has that very id already.
        let is_agents = place.is_none()
            && !id.contains("..")
            && index.store.list_ids_from(id)?.first().is_none_or(|known| known != id);
        let id = &if is_agents { tasks::folder_name(id) } else { id.to_owned() };
        if id.contains(['/', '\\'])
            || id.contains(MACHINE_MARK)
            || id.contains(char::is_control)
            || id.trim_matches('.').is_empty()
        {
            return Err(invalid(format!(
                "{id:?} cannot be a list's id, which is a folder's name. Give a folder with --path."
            )));
        }
        if agent.trim().is_empty() {
            return Err(invalid("The agent's name is blank.".into()));
        }
        if let Some(place) = &place {
            if place.exists() && !place.is_dir() {
                return Err(invalid(format!(
                    "{} is a file. Give the folder that holds the task files.",
                    place.display()
                )));
            }
            if let Some(other) = index.store.list_id_at(place)?.filter(|other| other != id) {
                return Err(invalid(format!(
                    "{} is already the list {other:?}. Register it under that id.",
                    place.display()
                )));
            }
        }
        let program = index.env.sources.task_files().map(|(info, _)| &info.id);
        index.store.register_list(id, agent.trim(), place.as_deref(), program, self.time())?;
        index.refresh_lists(&place, false, &[])?;
        index.announce()?;
        self.task_list(id)
    }

    /// Drops the name, and stops reading a folder that was given by hand. The history stays.
    pub fn unregister_list(&self, list_id: &str) -> Result<()> {
        let list_id = &self.list_id(list_id)?;
        if self.task_list(list_id)?.agent_name.is_none() {
            let message = format!(
                "The list {list_id} is not registered. `yardlight forget {list_id}` removes its history."
            );
            return Err(Error::new(ErrorCode::NotFound, message));
        }
        let index = self.index()?;
        index.store.unregister_list(list_id, self.time())?;
        index.announce()
    }

    /// Reads everything that changed, and counts what that did to the tasks in the query's scope.
    pub fn sync_tasks(&self, query: &TaskQuery, on_progress: &dyn Fn(Progress)) -> Result<TaskSyncReport> {
        let index = self.index()?;
        let scope = self.with_whole_ids(query.clone().scope()).unwrap_or_else(|_| query.clone().scope());
        let before: HashMap<_, _> = index
            .store
            .tasks(&scope, self.time())?
            .tasks
            .into_iter()
            .map(|task| (task.id.clone(), task))
            .collect();
        self.sync_with_progress(on_progress)?;
        let (mut report, mut kept) = (TaskSyncReport::default(), 0);
        for task in self.tasks(scope)?.tasks {
            let Some(old) = before.get(&task.id) else {
                report.tasks_added += 1;
                continue;
            };
            kept += 1;
            if task.removed && !old.removed {
                report.tasks_removed += 1;
            } else if *old != (Task { elapsed_seconds: old.elapsed_seconds, ..task }) {
                report.tasks_updated += 1;
            }
        }
        report.tasks_removed += count(before.len()) - kept;
        Ok(report)
    }

    /// Forgets the tasks that were completed, deleted or removed long enough ago.
    pub fn prune(&self, prune: Prune) -> Result<Forgotten> {
        let list_id = prune.list_id.as_deref().map(|id| self.list_id(id)).transpose()?;
        let age = i64::try_from(prune.older_than.as_millis()).unwrap_or(i64::MAX);
        let (index, now) = (self.index()?, self.time());
        let report = index.store.prune(
            now.millis().saturating_sub(age),
            list_id.as_deref(),
            prune.sessions,
            prune.dry_run,
            now,
        )?;
        let _ = self.changes.send(Change::EVERYTHING);
        index.store.scrub().map(|()| report)
    }

    /// Stops reading a Taskmaster project or an added folder, which need no longer exist, and forgets what
    /// was read there. `None` if it is neither, and holds neither.
    pub fn forget_folder(&self, path: &str, with_those_below: bool) -> Result<Option<ForgottenFolders>> {
        let (index, top) = (
            self.index()?,
            if is_far(path) { path.into() } else { files::real(&self.env.expand_home(path)) },
        );
        let store = &index.store;
        let mut plans = store.projects_with_history()?;
        let mut folders = store.added_folders()?;
        let below =
            plans.iter().chain(&folders).filter(|known| !path.is_empty() && known.starts_with(&top)).count();
        // An agent's home was added as one folder, though its parts are kept apart.
        let is_home = index.homes()?.iter().any(|home| home.path == top);
        plans.retain(|known| *known == top || (with_those_below && known.starts_with(&top)));
        folders.retain(|known| *known == top || ((with_those_below || is_home) && known.starts_with(&top)));
        let notes = store
            .notes(None, self.time())?
            .into_iter()
            .filter(|note| plans.contains(&note.project.clone().into()));
        let notes = count(notes.count());
        if below == 0 {
            return Ok(None);
        }
        if plans.is_empty() && folders.is_empty() {
            let message = format!(
                "{} is no added folder or project itself, but holds {below}. With --recursive, all below it are forgotten.",
                top.display(),
            );
            return Err(Error::new(ErrorCode::NotFound, message));
        }
        let counts = || Ok::<_, Error>((store.census()?.session_count, store.list_count()?));
        let before = counts()?;
        plans.iter().try_for_each(|plan| store.hide_plan(&plan.to_string_lossy(), true).map(drop))?;
        let mut hooks = Vec::new();
        for folder in &folders {
            // The parts of an agent's home go together.
            if store.added_folders()?.contains(folder) {
                hooks.extend(self.drop_folder(folder)?);
            }
        }
        let after = counts()?;
        index.announce()?;
        store.scrub()?;
        Ok(Some(ForgottenFolders {
            folders: plans.iter().chain(&folders).map(|folder| folder.display().to_string()).collect(),
            sessions: before.0.saturating_sub(after.0),
            lists: before.1.saturating_sub(after.1),
            notes,
            hooks,
        }))
    }

    /// Forgets whichever a word names: a session or a list by its whole id, else a folder by its path, else either by the start of its id.
    pub fn forget_any(&self, word: &str, with_those_below: bool) -> Result<ForgottenAny> {
        let store = &self.index()?.store;
        let is_whole_id = store.stamp(word)?.is_some() || store.task_list(word, self.time())?.is_some();
        if !is_whole_id && let Some(folders) = self.forget_folder(word, with_those_below)? {
            return Ok(ForgottenAny::Folders(folders));
        }
        self.forget(word.into()).map(ForgottenAny::History)
    }

    /// Forgets a session or a list. Its files are not touched.
    pub fn forget(&self, id: String) -> Result<Forgotten> {
        let given = without_machine(&id);
        let id = self.session_or_list_id(&id)?.unwrap_or(id.clone());
        if without_machine(&id) != given && given.chars().count() < LEAST_CHARS_TO_FORGET {
            let message = format!(
                "Forgetting cannot be undone, so give at least {LEAST_CHARS_TO_FORGET} characters of the id. {given:?} is the start of {id}."
            );
            return Err(Error::new(ErrorCode::NotFound, message));
        }
        let report = self.index()?.store.forget(&id, self.time())?;
        if report == Forgotten::default() {
            let copies = self.index()?.store.set_aside();
            let advice = copies.iter().fold(
                "`yardlight sessions` and `yardlight tasks lists` show them".into(),
                |advice, copy| {
                    format!(
                        "{advice}. If a repair lost it, it is still in {}, which you can delete",
                        copy.display()
                    )
                },
            );
            return Err(Error::new(
                ErrorCode::NotFound,
                format!("No session or list has the id {id:?}. {advice}."),
            ));
        }
        let _ = self.changes.send(Change::EVERYTHING);
        self.index()?.store.scrub().map(|()| report)
    }
}
