//! Invented Taskmaster projects.

use std::{fs, path::PathBuf};

use serde_json::{Value, json};
use yardlight_core::{Result, Yardlight, api::*};

use crate::{claude::write, support::*};

pub const TASKS: &str = "shop/.taskmaster/tasks/tasks.json";

pub fn task(id: impl Into<Value>, title: &str, more: Value) -> Value {
    let mut task = json!({ "id": id.into(), "title": title, "description": format!("About {title}"), "status": "pending" });
    task.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    task
}

/// Task 5 has three subtasks, and task 6 none.
pub fn usual_tasks() -> Value {
    let subtasks = [
        task(1, "Address form", json!({ "status": "done" })),
        task(2, "Validate card input", json!({ "details": "Check the number." })),
        task(3, "Error summary", json!({ "dependencies": [2] })),
    ];
    json!([
        task(5, "Checkout", json!({ "status": "in-progress", "subtasks": subtasks })),
        task(6, "Card expiry reminders", json!({})),
        task(7, "Dark mode", json!({}))
    ])
}

impl Home {
    pub fn with_plan() -> Self {
        let home = Self::new();
        home.write_plan(&format!(
            "{:#}",
            json!({ "master": { "tasks": usual_tasks() }, "later": { "tasks": usual_tasks() } })
        ));
        home
    }

    pub fn write_plan(&self, text: &str) -> PathBuf {
        write(&self.at(TASKS), text);
        self.at(TASKS)
    }

    pub fn plan_text(&self) -> String {
        fs::read_to_string(self.at(TASKS)).unwrap()
    }

    pub fn project(&self) -> String {
        text(&self.at("shop"))
    }

    pub fn address(&self, id: &str) -> TaskAddress {
        TaskAddress { project_root: self.project(), tag: None, id: id.into() }
    }

    pub fn write_tasks(&self, tasks: Value) {
        self.write_plan(&format!("{:#}", json!({ "master": { "tasks": tasks } })));
    }

    /// A worktree of the project, with a copy of its plan, as `git worktree add` leaves one.
    pub fn add_worktree(&self, name: &str) -> String {
        let (record, tree) = (self.at("shop/.git/worktrees").join(name), self.at(name));
        write(&self.at("shop/.git/HEAD"), "ref: refs/heads/main\n");
        write(&record.join("HEAD"), &format!("ref: refs/heads/{name}\n"));
        write(&record.join("commondir"), "../..\n");
        write(&record.join("gitdir"), &format!("{}\n", tree.join(".git").display()));
        write(&tree.join(".git"), &format!("gitdir: {}\n", record.display()));
        write(&tree.join(".taskmaster/tasks/tasks.json"), &self.plan_text());
        text(&tree)
    }

    /// Each as "id status".
    pub fn statuses(&self, app: &Yardlight) -> Vec<String> {
        app.plan(self.project(), None)
            .unwrap()
            .rows()
            .iter()
            .map(|row| format!("{} {}", row.id, row.status))
            .collect()
    }

    pub fn request(&self, id: impl Into<Value>, prompt: &str) -> UpdateSubtask {
        UpdateSubtask {
            id: id.into(),
            prompt: Some(prompt.into()),
            project_root: Some(self.project()),
            ..UpdateSubtask::default()
        }
    }

    pub fn append(&self, app: &Yardlight, id: &str, prompt: &str) -> Result<UpdateData> {
        app.update_subtask(UpdateSubtask { verbatim: Some(true), ..self.request(id, prompt) })
            .map(|reply| reply.data)
    }

    /// The texts in a row's thread, in the current tag.
    pub fn thread(&self, app: &Yardlight, id: &str) -> Vec<String> {
        let plan = app.plan(self.project(), None).unwrap();
        plan.rows()
            .into_iter()
            .find(|row| row.id == id)
            .unwrap()
            .thread
            .iter()
            .map(|entry| entry.text.clone())
            .collect()
    }
}
