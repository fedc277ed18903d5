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
