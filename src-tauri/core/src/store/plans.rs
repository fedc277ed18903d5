//! The Taskmaster projects that are known.

use super::{Store, documents::index_plan, from_json, rows, to_json};
use crate::{Result, model::*, sources::taskmaster::Project};

pub struct StoredPlan {
    pub project: Project,
    pub stamp: String,
    pub summary: PlanSummary,
}

impl Store {
    /// One that was removed comes back only if the person `asked` for it.
    pub fn remember_plan(&self, project: &Project, asked: bool) -> Result<()> {
        let name = project.0.to_string_lossy();
        if self
            .texts("SELECT project FROM plans WHERE project = ? AND NOT (is_hidden AND ?)", (&name, asked))?
            .is_empty()
        {
            self.execute("INSERT OR REPLACE INTO plans (project, revision) VALUES (?, 0)", [&name])?;
        }
        Ok(())
    }

    /// Returns whether it was there.
    pub fn hide_plan(&self, project: &str) -> Result<bool> {
        self.write(|db, _| {
            db.execute("DELETE FROM documents WHERE source = 'plan' AND owner = ?", [project])?;
            let sql = "UPDATE plans SET is_hidden = 1, summary = NULL WHERE project = ? AND NOT is_hidden";
            Ok(db.execute(sql, [project])? > 0)
        })
    }

    /// The latest first.
    pub fn plans(&self) -> Result<Vec<StoredPlan>> {
        let sql = "SELECT project, stamp, summary FROM plans WHERE NOT is_hidden ORDER BY summary ->> 'updatedAt' DESC, project";
        self.read(|db| {
            rows(db, sql, [], |row| {
                let project: String = row.get(0)?;
                let summary =
                    PlanSummary { project: project.clone(), ..from_json(row, 2).unwrap_or_default() };
                Ok(StoredPlan { project: Project(project.into()), stamp: row.get(1)?, summary })
            })
        })
    }

    /// `tags` is all of the plan, if it could be read.
    pub fn save_plan(&self, summary: &PlanSummary, stamp: &str, tags: Option<&[Plan]>) -> Result<()> {
        self.write(|db, revision| {
            let sql =
                "UPDATE plans SET revision = ?, stamp = ?, summary = ? WHERE project = ? AND NOT is_hidden";
            let is_listed = db.execute(sql, (revision, stamp, to_json(summary)?, &summary.project))? > 0;
            tags.filter(|_| is_listed).map_or(Ok(()), |tags| index_plan(db, &summary.project, tags))
        })
    }

    pub fn plans_changed_since(&self, revision: i64) -> Result<Vec<String>> {
        self.texts("SELECT project FROM plans WHERE revision > ?", [revision])
    }
}
