//! The Taskmaster projects that are known.

use std::path::{Path, PathBuf};

use rusqlite::Connection;

use super::{
    Store,
    choices::delete_drafts,
    documents::index_plan,
    formats::StoredPlanSummary,
    from_json, rows,
    scrub::{call_for_rewrite, call_for_scrub},
    to_json,
};
use crate::{Result, mask::Masker, model::*};

pub struct StoredPlan {
    pub folder: PathBuf,
    pub stamp: String,
    /// The same project in its repository's main worktree, if this is in another.
    pub main: Option<String>,
    pub summary: PlanSummary,
}

pub(super) fn save_plan(
    db: &Connection,
    summary: &PlanSummary,
    stamp: &str,
    main: Option<&str>,
    tags: Option<&[Plan]>,
    masker: Masker,
    revision: i64,
) -> rusqlite::Result<()> {
    let sql =
        "UPDATE plans SET revision = ?, stamp = ?, main = ?, summary = ? WHERE project = ? AND NOT is_hidden";
    let is_listed = db.execute(
        sql,
        (
            revision,
            stamp,
            main,
            to_json(&masker.value(StoredPlanSummary(summary.clone())))?,
            &summary.project,
        ),
    )? > 0;
    // Each worktree's plan shows what is under way in the others.
    db.execute(
        "UPDATE plans SET revision = ?1 WHERE coalesce(?2, ?3) IN (project, main)",
        (revision, main, &summary.project),
    )?;
    tags.filter(|_| is_listed).map_or(Ok(()), |tags| index_plan(db, &summary.project, main, tags, masker))
}

impl Store {
    /// One that was removed comes back only if the person `asked` for it. Returns whether it is watched.
    pub fn remember_plan(&self, folder: &Path, asked: bool) -> Result<bool> {
        let (name, sql) = (folder.to_string_lossy(), "SELECT is_hidden FROM plans WHERE project = ?");
        match self.read(|db| rows(db, sql, [&name], |row| row.get::<_, bool>(0)))?.pop() {
            Some(is_hidden) if !(is_hidden && asked) => Ok(!is_hidden),
            _ => {
                let sql = "INSERT INTO plans (project, revision) VALUES (?1, 0)
                           ON CONFLICT DO UPDATE SET is_hidden = 0, stamp = '' WHERE ?2";
                self.execute(sql, (&name, asked)).map(|_| true)
            }
        }
    }

    /// Returns whether it was watched. What the person wrote for it stays, unless it is to be `forgotten`.
    pub fn hide_plan(&self, project: &str, forgotten: bool) -> Result<bool> {
        self.write(|db, revision| {
            let mut deleted = db.execute("DELETE FROM documents WHERE source = 'plan' AND owner = ?", [project])?;
            deleted += db.execute("DELETE FROM far_plans WHERE project = ?", [project])?;
            if forgotten {
                deleted += db.execute("DELETE FROM notes WHERE project = ?", [project])?;
                deleted += delete_drafts(db, "project", project)?;
                deleted += db.execute("DELETE FROM task_mentions WHERE ? IN (project, main)", [project])?;
                deleted += db.execute("DELETE FROM claims WHERE project = ?", [project])?;
            }
            if deleted > 0 {
                if forgotten { call_for_scrub(db) } else { call_for_rewrite(db) }?;
            }
            let sql = "UPDATE plans SET is_hidden = 1, summary = NULL, revision = ? WHERE project = ? AND NOT is_hidden";
            Ok(db.execute(sql, (revision, project))? > 0)
        })
    }

    /// The projects that are watched, and those that no longer are but still have notes or unsent text.
    pub fn projects_with_history(&self) -> Result<Vec<PathBuf>> {
        let sql = "SELECT project FROM plans WHERE NOT is_hidden UNION SELECT project FROM notes
                   UNION SELECT project FROM plans, drafts WHERE iif(json_valid(key), key ->> 'project') = project";
        Ok(self.texts(sql, [])?.into_iter().map(PathBuf::from).collect())
    }

    /// The latest first.
    pub fn plans(&self) -> Result<Vec<StoredPlan>> {
        let sql = "SELECT project, stamp, summary, main FROM plans WHERE NOT is_hidden ORDER BY summary ->> 'updatedAt' DESC, project";
        self.read(|db| {
            rows(db, sql, [], |row| {
                let project: String = row.get(0)?;
                let summary = PlanSummary {
                    project: project.clone(),
                    machine: machine_of(&project),
                    ..from_json(row, 2).map(|StoredPlanSummary(it)| it).unwrap_or_default()
                };
                Ok(StoredPlan { folder: project.into(), stamp: row.get(1)?, main: row.get(3)?, summary })
            })
        })
    }

    /// Those whose files are on this machine.
    pub fn own_plans(&self) -> Result<Vec<StoredPlan>> {
        Ok(self.plans()?.into_iter().filter(|it| it.summary.machine.is_none()).collect())
    }

    /// `tags` is all of the plan, if it could be read.
    pub fn save_plan(
        &self,
        summary: &PlanSummary,
        stamp: &str,
        main: Option<&str>,
        tags: Option<&[Plan]>,
    ) -> Result<()> {
        let masker = self.masker()?;
        self.write(|db, revision| save_plan(db, summary, stamp, main, tags, masker, revision))
    }

    /// For a worktree that has been removed. Its notes are looked for in the main one from now on, where they are if it was merged.
    pub fn fold_plan_into(&self, project: &str, main: &str, main_file: &str) -> Result<()> {
        self.write(|db, revision| {
            let sql = "UPDATE notes SET project = ?2, note = json_set(note, '$.project', ?2, '$.file', ?3) WHERE project = ?1";
            db.execute(sql, (project, main, main_file))?;
            db.execute("DELETE FROM documents WHERE source = 'plan' AND owner = ?", [project])?;
            db.execute("DELETE FROM claims WHERE project = ?", [project])?;
            db.execute("DELETE FROM plans WHERE project = ?", [project])?;
            db.execute("UPDATE plans SET revision = ?, stamp = '' WHERE project = ?", (revision, main)).map(drop)
        })
    }

    pub fn plans_changed_since(&self, revision: i64) -> Result<Vec<String>> {
        self.texts("SELECT project FROM plans WHERE revision > ?", [revision])
    }
}
