//! Reads a task list's folder and its team's config, and says what changed since the last look.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs, io,
    path::Path,
};

use serde::{Deserialize, Serialize};

use super::{json, location::Stamp, seam::TaskFiles};
use crate::{hash::hash_of, model::*};

/// A folder changed this lately was being watched, so its time is that of the change just seen.
const FRESH_MILLIS: i64 = 35_000;

/// A list's folder as it was last seen.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct ListFolder {
    files: BTreeMap<String, TaskFile>,
    /// The config's stamp, and its faults.
    config: (String, Vec<Problem>),
    pub team: Team,
    unreadable: Option<Problem>,
    /// The latest write to any of its files.
    pub modified_millis: i64,
    /// The place in the history of its latest fact. Zero before the first look.
    order: (i64, u64),
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
struct TaskFile {
    stamp: String,
    /// The task that it last held whole, with a hash of it.
    task: Option<(String, u64)>,
    order_millis: i64,
    problems: Vec<Problem>,
}

impl ListFolder {
    pub fn problems(&self) -> Vec<Problem> {
        let in_files = self.files.values().flat_map(|file| &file.problems);
        self.unreadable.iter().chain(&self.config.1).chain(in_files).cloned().collect()
    }

    /// As before its first look, so that the next one tells of every file.
    pub fn unseen(&self) -> Self {
        Self { team: self.team.clone(), ..Self::default() }
    }

    /// Whether this folder is the one that `old` was, moved or copied: it has all of its tasks as they were.
    pub fn continues(&self, old: &Self) -> bool {
        let tasks = |folder: &Self| {
            folder.files.values().filter_map(|file| file.task.clone()).collect::<BTreeSet<_>>()
        };
        !tasks(old).is_empty() && tasks(old).is_subset(&tasks(self))
    }

    /// Whether its team was deleted since `old`, and another was made under the same name.
    pub fn has_another_team_than(&self, old: &Self) -> bool {
        let (new, old) = (&self.team, &old.team);
        old.created_at.is_some() && new.created_at > old.created_at
    }

    /// Says that none of its tasks has a file any longer.
    pub fn close(&mut self, now: Timestamp) -> Vec<Fact> {
        let millis = self.order.0.max(now.millis());
        let ids = std::mem::take(&mut self.files).into_values().filter_map(|file| file.task);
        let claims = ids.map(|(id, _)| Claim::Unfiled { id }).chain([Claim::Folder { ids: Vec::new() }]);
        claims.map(|claim| self.fact(millis, None, claim)).collect()
    }

    /// Looks again, parsing only the files that changed. `is_watched` says that a folder which was
    /// not seen before has only just appeared.
    pub fn refresh(
        &mut self,
        format: &dyn TaskFiles,
        folder: &Path,
        now: Timestamp,
        is_watched: bool,
    ) -> Vec<Fact> {
        self.refresh_team(format, folder);
        // Taken before the listing, so that it is never later than what the listing shows.
        let folder_millis = Some(Stamp::of_file(folder).modified_millis).filter(|millis| *millis > 0);
        let names = match task_file_names(folder) {
            Ok(names) => names,
            // A drive that is not mounted, or a root being swapped, says nothing of the tasks.
            Err(_) if !self.files.is_empty() && folder.parent().is_some_and(|root| !root.exists()) => {
                let message = "Is not there. Its tasks are shown as they last were.";
                self.unreadable = folder.parent().map(|root| Problem::new(root, message));
                return Vec::new();
            }
            Err(cause) if matches!(cause.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => {
                Vec::new()
            }
            Err(cause) => {
                self.unreadable = Some(Problem::unreadable(folder, &cause));
                return Vec::new();
            }
        };
        self.unreadable = None;
        let (is_first_look, looked_millis) = (self.order.1 == 0, self.order.0);
        let is_fresh = |millis: i64| now.millis() - millis < FRESH_MILLIS;

        let mut claims = Vec::new();
        let is_completed =
            |claim: &Claim| claim.fields().is_some_and(|it| it.status.as_deref() == Some("completed"));
        let mut before = std::mem::take(&mut self.files);
        let ids_before: Vec<_> =
            before.values().filter_map(|file| file.task.clone()).map(|(id, _)| id).collect();
        for name in names {
            let (path, mut file) = (folder.join(&name), before.remove(&name).unwrap_or_default());
            let stamp = Stamp::of_file(&path);
            if stamp.text != file.stamp {
                let (written, was_known) = (stamp.modified_millis.min(now.millis()), file.task.is_some());
                (file.stamp, self.modified_millis) = (stamp.text, self.modified_millis.max(written));
                if let Some((id, fields)) = file.read(format, &path) {
                    // A file's time is that of its last write. It dates a change only if the state
                    // before is known, or the file is known to be new.
                    let is_dated = match is_first_look {
                        true => is_watched && is_fresh(written),
                        false => {
                            written
                                >= if was_known { file.order_millis } else { looked_millis - FRESH_MILLIS }
                        }
                    };
                    let order_millis =
                        if was_known || is_first_look { file.order_millis } else { looked_millis };
                    file.order_millis = written.max(order_millis);
                    claims.push((
                        file.order_millis,
                        is_dated.then_some(written),
                        Claim::Filed { id, fields },
                    ));
                }
            }
            self.files.insert(name, file);
        }

        // A list that appears with finished work in it was copied here.
        if is_first_look && claims.iter().any(|(.., claim)| is_completed(claim)) {
            claims.iter_mut().for_each(|(_, at, _)| *at = None);
        }

        let ids: Vec<_> =
            self.files.values().filter_map(|file| file.task.clone()).map(|(id, _)| id).collect();
        let latest = claims.iter().map(|(millis, ..)| *millis).max().unwrap_or(0).max(looked_millis);
        let gone_millis = folder_millis.unwrap_or(now.millis()).min(now.millis()).max(latest);
        for id in ids_before.into_iter().filter(|id| !ids.contains(id)) {
            claims.push((
                gone_millis,
                folder_millis.filter(|millis| is_fresh(*millis)),
                Claim::Unfiled { id },
            ));
        }
        let has_new_state =
            folder_millis.is_some_and(|millis| is_first_look || millis.min(now.millis()) > looked_millis);
        // A file that cannot be read may hold any task, so its absence from `ids` proves nothing.
        let unread = self.files.iter().filter(|(_, file)| file.task.is_none());
        let ids =
            ids.into_iter().chain(unread.map(|(name, _)| name.trim_end_matches(".json").into())).collect();
        if has_new_state || !claims.is_empty() {
            claims.push((gone_millis, None, Claim::Folder { ids }));
        }
        claims.into_iter().map(|(millis, at, claim)| self.fact(millis, at, claim)).collect()
    }

    fn fact(&mut self, order_millis: i64, at_millis: Option<i64>, claim: Claim) -> Fact {
        self.order = (self.order.0.max(order_millis), self.order.1 + 1);
        Fact {
            key: if matches!(claim, Claim::Folder { .. }) {
                "folder".into()
            } else {
                // With its time, a count that starts again replaces no earlier fact.
                format!("{order_millis}/{}", self.order.1)
            },
            source: TaskSource::File,
            order: (order_millis, self.order.1),
            at: at_millis.and_then(Timestamp::from_millis),
            origin: Origin::default(),
            claim,
        }
    }

    /// A config that is gone or broken leaves the team as it was.
    fn refresh_team(&mut self, format: &dyn TaskFiles, folder: &Path) {
        let Some(path) = format.team_file(folder) else { return };
        let stamp = Stamp::of_file(&path).text;
        if stamp == self.config.0 {
            return;
        }
        self.config = (stamp, Vec::new());
        let config = json::read_value(&path, &mut self.config.1);
        if !config.is_object() {
            return;
        }
        let mut team = format.read_team(&config);
        let mut members = std::mem::take(&mut self.team.members);
        for member in team.members {
            match members.iter_mut().find(|known| known.name == member.name) {
                Some(known) => *known = member,
                None => members.push(member),
            }
        }
        team.members = members;
        self.team = team;
    }
}

impl TaskFile {
    /// The task, if the file holds one and it is not the same as before.
    fn read(&mut self, format: &dyn TaskFiles, path: &Path) -> Option<(String, Fields)> {
        self.problems.clear();
        let Some((id, fields)) = format.read_task(path, &mut self.problems) else {
            if self.task.is_some() {
                for problem in &mut self.problems {
                    problem.message =
                        problem.message.replace("It is left out.", "Its last good state is shown.");
                }
            }
            return None;
        };
        let task = Some((id.clone(), hash_of(&fields)));
        (std::mem::replace(&mut self.task, task.clone()) != task).then_some((id, fields))
    }
}

fn task_file_names(folder: &Path) -> io::Result<Vec<String>> {
    let entries =
        fs::read_dir(folder)?.flatten().filter(|entry| entry.file_type().is_ok_and(|kind| !kind.is_dir()));
    let mut names: Vec<_> = entries.filter_map(|entry| entry.file_name().into_string().ok()).collect();
    names.retain(|name| name.ends_with(".json") && !name.starts_with('.'));
    names.sort_by_cached_key(|name| (name.len(), name.clone()));
    Ok(names)
}
