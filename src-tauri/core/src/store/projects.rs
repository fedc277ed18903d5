//! Groups working folders into projects, and finds the ones that a path or a name stands for.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use rusqlite::Connection;

use super::{Store, rows};
use crate::{
    Result,
    model::{machine_of, without_machine},
    normal_form::{folded, path_key, readings_of_path},
    text::last_segment,
};

const MAX_DEPTH: usize = 1000;

/// Every folder of a session, a list or a plan.
pub struct Projects {
    /// By folder.
    repositories: BTreeMap<String, Option<String>>,
    /// As keys.
    muted: BTreeSet<String>,
}

impl Projects {
    pub fn repository_of(&self, folder: &str) -> Option<&str> {
        self.repositories.get(folder)?.as_deref()
    }

    /// The path of the project that a folder belongs to.
    pub fn path_of<'a>(&'a self, folder: &'a str) -> &'a str {
        self.repository_of(folder).unwrap_or(folder)
    }

    pub fn is_muted(&self, folder: &str) -> bool {
        !self.muted.is_empty() && self.muted.contains(&path_key(self.path_of(folder)))
    }

    /// The folders that have this path or name, or whose project has. Case and accents count only
    /// where that tells two apart.
    pub fn folders_of(&self, given: &str) -> Vec<String> {
        let names = self.names();
        let found_by = |form: fn(&str) -> String| {
            let wanted: BTreeSet<_> = readings_of_path(given).iter().map(|it| form(it)).collect();
            let is_wanted = |folder: &&String| {
                let path = self.path_of(folder);
                [
                    folder,
                    without_machine(folder),
                    path,
                    last_segment(folder),
                    last_segment(path),
                    &names[&path_key(path)],
                ]
                .iter()
                .any(|known| wanted.contains(&form(known)))
            };
            Some(self.repositories.keys().filter(is_wanted).cloned().collect::<Vec<_>>())
                .filter(|it| !it.is_empty())
        };
        found_by(path_key).or_else(|| found_by(|text| folded(&path_key(text)))).unwrap_or_default()
    }

    /// By each project's key.
    pub fn folders_by_project(&self) -> HashMap<String, Vec<String>> {
        let mut all: HashMap<_, Vec<_>> = HashMap::new();
        for folder in self.repositories.keys() {
            all.entry(path_key(self.path_of(folder))).or_default().push(folder.clone());
        }
        all
    }

    /// By each project's key. One that is only on other machines has the name of the first of them too.
    pub fn names(&self) -> HashMap<String, String> {
        let mut by_machine: HashMap<_, Vec<_>> = HashMap::new();
        for path in self.repositories.keys().map(|folder| self.path_of(folder)) {
            by_machine.entry(machine_of(path)).or_default().push(path);
        }
        let named = |(machine, paths): (Option<String>, Vec<&str>)| {
            let mark = machine.map(|name| format!(" ({name})")).unwrap_or_default();
            names(paths.into_iter()).into_iter().map(move |(key, name)| (key, name + &mark))
        };
        by_machine.into_iter().flat_map(named).collect()
    }
}

/// Each project's last part, and where others share that, as much of the rest as tells them apart.
fn names<'a>(paths: impl Iterator<Item = &'a str>) -> HashMap<String, String> {
    let paths: BTreeMap<_, _> = paths.map(|path| (path_key(path), path)).collect();
    let mut namesakes: HashMap<_, Vec<_>> = HashMap::new();
    for (key, path) in paths {
        namesakes.entry(path_key(last_segment(path))).or_default().push((key, path));
    }
    let name_at = |path: &str, depth: usize| {
        let path = without_machine(path);
        let parts: Vec<_> = path.split(['/', '\\']).filter(|part| !part.is_empty()).collect();
        match parts.split_last() {
            Some((name, _)) if depth == 0 => (*name).to_owned(),
            Some((name, above)) if depth <= above.len() => {
                format!("{name} ({})", above[above.len() - depth..].join("/"))
            }
            _ => path.to_owned(),
        }
    };
    let mut names = HashMap::new();
    for mut group in namesakes.into_values() {
        // At last each is called by its whole path, which no other has.
        for depth in 0.. {
            let mut counts = HashMap::<_, u32>::new();
            group
                .iter()
                .for_each(|(_, path)| *counts.entry(path_key(&name_at(path, depth))).or_default() += 1);
            let named = group.extract_if(.., |(_, path)| counts[&path_key(&name_at(path, depth))] == 1);
            names.extend(named.map(|(key, path)| (key, name_at(path, depth))));
            // Two spellings of another machine's folder may differ only by their keys.
            if group.is_empty() || depth > MAX_DEPTH {
                names.extend(group.into_iter().map(|(key, path)| (key, path.to_owned())));
                break;
            }
        }
    }
    names
}

pub(super) fn projects(db: &Connection) -> rusqlite::Result<Projects> {
    let sql = "SELECT path, repository FROM working_folders
               UNION ALL SELECT project, NULL FROM (SELECT project FROM lists UNION SELECT project FROM plans)
               WHERE project NOT NULL AND project NOT IN (SELECT path FROM working_folders)";
    let muted = rows(db, "SELECT path FROM muted_projects", [], |row| row.get(0))?;
    Ok(Projects {
        repositories: rows(db, sql, [], |row| row.try_into())?.into_iter().collect(),
        muted: muted.into_iter().collect(),
    })
}

/// With no repository given, the one that is known stays.
pub(super) fn note_folder(
    db: &Connection,
    session_id: &str,
    repository: Option<&str>,
) -> rusqlite::Result<()> {
    let sql =
        "INSERT INTO working_folders SELECT project, ?2 FROM sessions WHERE id = ?1 AND project NOT NULL
               ON CONFLICT DO UPDATE SET repository = ?2 WHERE ?2 NOT NULL AND repository IS NOT ?2";
    db.prepare_cached(sql)?.execute((session_id, repository)).map(drop)
}

impl Store {
    pub fn projects(&self) -> Result<Projects> {
        self.read(projects)
    }

    /// Those of this machine, each with its repository.
    pub fn working_folders(&self) -> Result<Vec<(String, Option<String>)>> {
        self.read(|db| {
            rows(db, "SELECT path, repository FROM working_folders WHERE NOT instr(path, '::')", [], |row| {
                row.try_into()
            })
        })
    }

    pub fn set_repository(&self, folder: &str, repository: &str) -> Result<()> {
        self.write(|db, revision| {
            db.execute("UPDATE working_folders SET repository = ?2 WHERE path = ?1", (folder, repository))?;
            db.execute("UPDATE sessions SET revision = ?2 WHERE project = ?1", (folder, revision)).map(drop)
        })
    }

    pub fn set_muted(&self, path: &str, muted: bool) -> Result<()> {
        let sql = if muted {
            "INSERT OR IGNORE INTO muted_projects VALUES (?)"
        } else {
            "DELETE FROM muted_projects WHERE path = ?"
        };
        self.execute(sql, [path_key(path)]).map(drop)
    }
}
