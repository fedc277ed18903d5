//! Reads a task list's files, and its team's config.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::calls;
use crate::{
    model::*,
    sources::{
        TaskFiles,
        json::{self, Members},
    },
};

pub struct Lists;

impl TaskFiles for Lists {
    fn list_of(&self, folder: &Path, names: &[String]) -> Option<PathBuf> {
        let has = |wanted: &str| names.iter().any(|name| name == wanted);
        let parent = folder.parent()?;
        if parent.ends_with("teams") && has("config.json") {
            return Some(parent.with_file_name("tasks").join(folder.file_name()?));
        }
        let is_numbered = |name: &&String| {
            let stem = name.strip_suffix(".json").unwrap_or_default().trim_start_matches("task-");
            !stem.is_empty() && stem.bytes().all(|byte| byte.is_ascii_digit())
        };
        let mut numbered = names.iter().filter(is_numbered).take(3);
        let is_list = has(".highwatermark")
            || match parent.ends_with("tasks") {
                true => has(".lock") || numbered.next().is_some(),
                false => numbered.any(|name| self.read_task(&folder.join(name), &mut Vec::new()).is_some()),
            };
        is_list.then(|| folder.to_owned())
    }

    fn team_file(&self, list: &Path) -> Option<PathBuf> {
        let tasks = list.parent().filter(|tasks| tasks.ends_with("tasks"))?;
        Some(tasks.with_file_name("teams").join(list.file_name()?).join("config.json"))
    }

    fn read_team(&self, config: &Value) -> Team {
        let roster = config.list("members");
        let lead =
            roster.iter().find(|member| member["agentId"] == config["leadAgentId"]).unwrap_or_default();
        let member =
            |member: &Value| Some(Member { name: member.string("name")?, color: member.string("color") });
        Team {
            description: config.string("description"),
            created_at: config.time("createdAt"),
            lead_session_id: config.string("leadSessionId"),
            lead_name: lead.string("name"),
            project: lead.string("cwd").map(crate::text::project_path),
            members: roster.iter().filter_map(member).collect(),
        }
    }

    fn read_task(&self, path: &Path, problems: &mut Vec<Problem>) -> Option<(String, Fields)> {
        let task: Value = json::read_value(path, problems);
        if !task["subject"].is_string() {
            if problems.is_empty() && path.exists() {
                problems.push(Problem::new(path, "Is not a task, as it has no \"subject\". It is left out."));
            }
            return None;
        }
        let mut fields = calls::fields(&task, "blockedBy");
        for text in [&mut fields.description, &mut fields.active_form, &mut fields.owner] {
            text.get_or_insert_default();
        }
        fields.status.get_or_insert("pending".into());
        // A copy such as "3 copy.json" must not speak for task 3.
        let stem = path.file_stem()?.to_str()?;
        Some((
            calls::id_of(&task["id"]).filter(|id| stem.ends_with(id.as_str())).unwrap_or(stem.into()),
            fields,
        ))
    }
}
