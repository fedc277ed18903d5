//! `update-subtask`, as the command line, HTTP and MCP offer it.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokio_util::sync::CancellationToken;
use utoipa::ToSchema;

use super::{Yardlight, far_calls::Call, notes::require_text};
use crate::{
    Error, ErrorCode, Result,
    model::{Telemetry, split_machine},
    sources::json,
    taskmaster::{drafting, edit::Target, notes::Appending, read::whole_number},
};

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct UpdateSubtask {
    /// As in "5.2".
    #[schema(value_type = String, required)]
    pub id: Value,
    /// What to add.
    #[schema(required)]
    pub prompt: Option<String>,
    /// The project's folder.
    #[schema(required)]
    pub project_root: Option<String>,
    /// Taskmaster's current one unless given.
    pub tag: Option<String>,
    /// Another tasks file, inside the project.
    pub file: Option<String>,
    pub research: Option<bool>,
    /// Append the prompt as it is, and call no model.
    pub verbatim: Option<bool>,
    /// Stops the model and the write, for a caller who no longer waits.
    #[serde(skip)]
    pub cancel: CancellationToken,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct SubtaskUpdated {
    /// Always true.
    pub success: bool,
    pub data: UpdateData,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct UpdateData {
    pub message: String,
    pub subtask_id: String,
    pub parent_id: String,
    /// As it now stands in the file.
    #[schema(value_type = Object)]
    pub subtask: Value,
    pub tasks_path: String,
    pub use_research: bool,
    /// Null if no model was asked.
    pub telemetry_data: Option<Telemetry>,
    pub tag_info: TagInfo,
    pub mode: NoteMode,
    /// Its id in the journal. Null if the model said nothing, and so nothing was written.
    pub note_id: Option<String>,
    pub warnings: Vec<String>,
}

impl UpdateData {
    /// The subtask's last note, with its tags.
    pub fn last_block(&self) -> &str {
        let details = self.subtask["details"].as_str().unwrap_or_default();
        details.rfind("<info added on").map_or("", |start| &details[start..])
    }
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct TagInfo {
    /// The one that was written to.
    pub current_tag: String,
    pub task_count: usize,
    pub available_tags: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub enum NoteMode {
    Verbatim,
    Ai,
}

/// The parent's number and the subtask's.
fn parse_id(id: &Value) -> Result<(String, String)> {
    const FORM: &str = "It must be \"parentId.subtaskId\", as in \"5.2\".";
    let text = match id {
        Value::Null => String::new(),
        Value::String(text) => text.trim().into(),
        Value::Number(number) => number.to_string(),
        _ => {
            return Err(Error::new(
                ErrorCode::InvalidSubtaskIdType,
                format!("The subtask's id is neither a string nor a number. {FORM}"),
            ));
        }
    };
    let positive = |part| whole_number(part).filter(|number| *number != "0").map(String::from);
    match text.split('.').collect::<Vec<_>>()[..] {
        [""] => Err(Error::new(ErrorCode::MissingArgument, format!("The subtask's id is missing. {FORM}"))),
        [parent, own] => positive(parent).zip(positive(own)).ok_or_else(|| {
            Error::new(
                ErrorCode::InvalidSubtaskId,
                format!("Both parts of the id {text:?} must be positive whole numbers, as in \"5.2\"."),
            )
        }),
        _ => Err(Error::new(
            ErrorCode::InvalidSubtaskIdFormat,
            format!("{text:?} is not a subtask's id. {FORM}"),
        )),
    }
}

impl Yardlight {
    /// The model is asked before the file is locked, so a slow one holds nobody up.
    pub fn update_subtask(&self, request: UpdateSubtask) -> Result<SubtaskUpdated> {
        if let Some((machine, root)) = request.project_root.as_deref().and_then(split_machine) {
            return self.call(
                machine,
                Call::UpdateSubtask {
                    request: UpdateSubtask { project_root: Some(root.into()), ..request.clone() },
                },
            );
        }
        let (parent_id, own) = parse_id(&request.id)?;
        let prompt = request.prompt.unwrap_or_default();
        require_text(&prompt)?;
        let project = self.project(request.project_root.as_deref().unwrap_or_default())?;
        let find =
            |id: &str| Target::new(project.clone(), request.file.as_deref(), request.tag.as_deref(), id);
        let id = format!("{parent_id}.{own}");
        if request.id.is_number() && find(&format!("{id}0"))?.look(&self.env, |_, _, _| Ok(())).is_ok() {
            return Err(Error::new(
                ErrorCode::AmbiguousSubtaskId,
                format!("As a number, {id} may also be {id}0. Give the id as a string."),
            ));
        }
        let mut target = find(&id)?;

        let (research, mut warnings) = (request.research == Some(true), Vec::new());
        let roles = (request.verbatim != Some(true)).then(|| self.roles(&target, research)).transpose()?;
        let drafted = match roles {
            Some(roles) if roles.choices().is_empty() && !research => {
                warnings.push(format!(
                    "No model can be used, so the text was appended as written. {}",
                    roles.obstacles().join(" ")
                ));
                None
            }
            Some(roles) => {
                let sent;
                (sent, target) = self.prompt(&target, &prompt, research, &roles)?;
                roles.check()?;
                Some(self.priced(drafting::draft(&roles, &sent, &self.index()?.env, &request.cancel)?)?)
            }
            None => None,
        };
        warnings.extend(
            (research && drafted.is_none())
                .then(|| "No research was done, since verbatim calls no model.".into()),
        );
        warnings.extend(drafted.iter().flat_map(|drafted| drafted.warnings.clone()));

        let text = drafted.as_ref().map_or(&prompt, |drafted| &drafted.text);
        let (message, note_id, subtask, tag_info) = if text.is_empty() {
            warnings.push("The model's answer was empty.".into());
            target.look(&self.env, |document, tag, row| {
                let tag_info = TagInfo {
                    current_tag: tag.name.clone(),
                    task_count: tag.rows().len(),
                    available_tags: document.tag_names(),
                };
                Ok((
                    format!("Subtask {id} was not changed: the model's answer was empty"),
                    None,
                    json::parse(row.raw.get()).unwrap_or_default(),
                    tag_info,
                ))
            })?
        } else {
            let done = self.append(
                &target,
                Appending { text, prompt: &prompt, cancel: request.cancel, ..Appending::default() },
            )?;
            let tag_info = TagInfo {
                current_tag: done.note.tag,
                task_count: done.task_count,
                available_tags: done.tags,
            };
            (format!("Successfully updated subtask with ID {id}"), Some(done.note.id), done.row, tag_info)
        };
        let data = UpdateData {
            message,
            subtask_id: id,
            parent_id,
            subtask,
            tasks_path: target.file.display().to_string(),
            use_research: research && drafted.is_some(),
            mode: if drafted.is_some() { NoteMode::Ai } else { NoteMode::Verbatim },
            telemetry_data: drafted.map(|drafted| drafted.telemetry),
            tag_info,
            note_id,
            warnings,
        };
        Ok(SubtaskUpdated { success: true, data })
    }
}
