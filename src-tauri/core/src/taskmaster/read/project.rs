//! Where a project keeps its Taskmaster files.

use std::{
    collections::{BTreeSet, HashMap},
    ffi::OsStr,
    path::{Path, PathBuf},
};

use serde_json::Value;

use super::Document;
use crate::{
    Env, Error, ErrorCode, Result, files,
    model::Problem,
    repository,
    sources::{
        Stamp,
        json::{self, Members},
    },
};

const TASK_FILES: [&str; 2] = [".taskmaster/tasks/tasks.json", "tasks/tasks.json"];
const ASIDE: [&str; 3] = ["vendor", "fixtures", "testdata"];
const CONFIG_FILES: [&str; 2] = [".taskmaster/config.json", ".taskmasterconfig"];
const STATE_FILE: &str = ".taskmaster/state.json";
const REPORT_FOLDERS: [&str; 3] = [".taskmaster/reports", "scripts", ""];
const REPORT_STEMS: [&str; 3] = ["task-complexity-report", "task-complexity", "complexity-report"];

/// A project's folder, by its real path.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Project(pub PathBuf);

impl Project {
    fn at(&self, path: &str) -> PathBuf {
        path.split('/').fold(self.0.clone(), |folder, part| folder.join(part))
    }

    /// The project that a path is, or lies in. The search goes no higher than a repository's top.
    pub fn around(path: &Path) -> Option<Self> {
        // A linked tasks file belongs to the project that holds the link.
        let folder = dunce::canonicalize(if path.is_dir() {
            path
        } else {
            path.parent().filter(|_| path.exists())?
        })
        .ok()?;
        let height = folder.ancestors().position(|folder| folder.join(".git").exists()).unwrap_or(usize::MAX);
        let mut folders = folder.ancestors().take(height.saturating_add(1));
        folders.find_map(|folder| {
            Some(Self(folder.to_owned()))
                .filter(|project| !folder.ends_with(".taskmaster") && project.has_plan())
        })
    }

    /// Those whose `tasks` folder is one of these folders below `top`, but for those that are someone's copy.
    pub fn among(top: &Path, folders: &[PathBuf]) -> Vec<Self> {
        let holders =
            folders.iter().filter(|folder| folder.ends_with("tasks")).filter_map(|tasks| tasks.parent());
        let tops =
            holders.filter_map(
                |holder| if holder.ends_with(".taskmaster") { holder.parent() } else { Some(holder) },
            );
        let is_aside = |name: &OsStr| {
            name.as_encoded_bytes().starts_with(b".") || ASIDE.iter().any(|aside| name == *aside)
        };
        let is_own = |project: &&Path| project.strip_prefix(top).is_ok_and(|way| !way.iter().any(is_aside));
        let tops: BTreeSet<_> = tops.filter(is_own).map(files::real).collect();
        tops.into_iter().map(Self).filter(Self::has_plan).collect()
    }

    /// Other programs keep a `tasks/tasks.json` too, so that one counts only by its shape.
    pub fn has_plan(&self) -> bool {
        let is_plan = |file: &Path| {
            json::read_text(file, &mut Vec::new()).is_some_and(|text| Document::parse(&text).is_ok())
        };
        self.at(TASK_FILES[0]).exists() || is_plan(&self.at(TASK_FILES[1]))
    }

    /// The same project in each worktree of its repository that has its plan, the main one first. Each comes with its branch.
    pub fn worktrees(&self) -> Vec<(Self, Option<String>)> {
        let top = self.0.ancestors().find(|folder| folder.join(".git").exists());
        let inside = top.and_then(|top| self.0.strip_prefix(top).ok()).unwrap_or("".as_ref());
        let all = top.map(repository::worktrees).unwrap_or_default().into_iter();
        let all =
            all.map(|(top, branch)| (Self(top.components().chain(inside.components()).collect()), branch));
        let mut all: Vec<_> = all.filter(|(project, _)| project.tasks_file(None).is_ok()).collect();
        all.extend(all.iter().all(|(project, _)| project != self).then(|| (self.clone(), None)));
        all
    }

    /// The one of its worktrees that stands for them all.
    pub fn main(&self) -> Self {
        self.worktrees().swap_remove(0).0
    }

    pub fn name(&self) -> String {
        self.0.display().to_string()
    }

    /// Whether a path is the project or one of Taskmaster's own, and not just any file in it.
    pub fn is_named_by(&self, path: &Path) -> bool {
        let folder = dunce::canonicalize(if path.is_dir() { path } else { path.parent().unwrap_or(path) })
            .unwrap_or_default();
        (folder == self.0 && path.is_dir())
            || folder.starts_with(self.at(".taskmaster"))
            || folder == self.at("tasks")
    }

    /// `given` is relative to the project, and must stay inside it.
    pub fn tasks_file(&self, given: Option<&str>) -> Result<PathBuf> {
        let usual = TASK_FILES.map(|file| self.at(file));
        let missing = |message| Error::new(ErrorCode::MissingArgument, message);
        let Some(given) = given.filter(|given| !given.trim().is_empty()) else {
            return usual.iter().find(|file| file.exists()).cloned().ok_or_else(|| {
                missing(format!(
                    "There is no {}, nor a tasks/tasks.json. Name a folder that Taskmaster was set up in.",
                    usual[0].display()
                ))
            });
        };
        let path = self.0.join(given);
        let real = dunce::canonicalize(&path).ok();
        if let Some(file) =
            usual.into_iter().find(|file| real.is_some() && dunce::canonicalize(file).ok() == real)
        {
            return Ok(file);
        }
        let climbs = path.components().any(|part| part == std::path::Component::ParentDir);
        match real {
            Some(real) if real.starts_with(&self.0) => Ok(real),
            None if path.starts_with(&self.0) && !climbs => {
                Err(missing(format!("There is no {}.", path.display())))
            }
            _ => Err(Error::new(
                ErrorCode::DirectFunctionSetupError,
                format!("{given} is outside the project {}.", self.0.display()),
            )),
        }
    }

    /// With its path. `Null` if there is none.
    pub fn config(&self, problems: &mut Vec<Problem>) -> (PathBuf, Value) {
        let files = CONFIG_FILES.map(|file| self.at(file));
        let file = files.iter().find(|file| file.exists()).unwrap_or(&files[0]);
        (file.clone(), json::read_value(file, problems))
    }

    /// The tag that Taskmaster would use, which the file need not have.
    pub fn current_tag(&self, env: &Env, problems: &mut Vec<Problem>) -> String {
        let state = json::read_value(&self.at(STATE_FILE), problems);
        let chosen = env
            .text("TASKMASTER_TAG")
            .or(state.text("currentTag"))
            .or(state.text("activeTag"))
            .map(String::from);
        chosen.or_else(|| self.config(problems).1["global"].string("defaultTag")).unwrap_or("master".into())
    }

    /// When the file that names the current tag was last written. 0 if there is none.
    pub fn state_written_millis(&self) -> i64 {
        Stamp::of_file(&self.at(STATE_FILE)).modified_millis
    }

    /// Where a tag's complexity report may be, the usual place first. A tag comes from the file, and may be no name.
    fn report_files(&self, tag: &str) -> impl Iterator<Item = PathBuf> {
        let suffix = if tag == "master" { String::new() } else { format!("_{tag}") };
        let folders = if tag.contains(['/', '\\']) { &[][..] } else { &REPORT_FOLDERS };
        folders.iter().flat_map(move |folder| {
            REPORT_STEMS.map(|stem| self.at(folder).join(format!("{stem}{suffix}.json")))
        })
    }

    /// Each task's score in the tag's complexity report.
    pub fn complexity(&self, tag: &str, problems: &mut Vec<Problem>) -> HashMap<String, u32> {
        let report = self
            .report_files(tag)
            .find(|file| file.exists())
            .map(|file| json::read_value(&file, problems))
            .unwrap_or_default();
        let score = |entry: &Value| {
            Some((
                json::readable(entry.get("taskId")?.clone()),
                entry.number("complexityScore")?.round() as u32,
            ))
        };
        report.list("complexityAnalysis").iter().filter_map(score).collect()
    }

    /// Folders and not files, since a rename replaces a file and ends its watch.
    pub fn folders_to_watch(&self) -> [PathBuf; 4] {
        [".taskmaster", ".taskmaster/tasks", ".taskmaster/reports", "tasks"].map(|folder| self.at(folder))
    }

    pub fn stamp(&self, tag: &str) -> Stamp {
        let others =
            [self.at(STATE_FILE), self.at(CONFIG_FILES[0])].into_iter().chain(self.report_files(tag).next());
        let others = others.map(|file| Stamp { modified_millis: 0, ..Stamp::of_file(&file) });
        Stamp::joined(TASK_FILES.iter().map(|file| Stamp::of_file(&self.at(file))).chain(others))
    }
}
