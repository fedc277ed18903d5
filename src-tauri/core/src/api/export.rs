//! A session, or one subtask, as a document.

use std::{fs, path::Path, sync::Arc};

use serde::{Deserialize, Serialize};
use specta::Type;
use strum::{IntoStaticStr, VariantArray};
use utoipa::{IntoParams, ToSchema};

use super::{Target, Yardlight, markdown, sessions::read_path};
use crate::{
    Error, ErrorCode, Result,
    model::*,
    sources,
    text::{counted, with_controls_escaped},
};

#[derive(Debug, Clone, Copy, Default, Deserialize, Type, IntoParams)]
#[serde(default)]
#[into_params(parameter_in = Query)]
pub struct ExportOptions {
    #[param(inline, required = false)]
    pub format: ExportFormat,
    /// The index of one subtask. The whole session unless given.
    pub subtask: Option<u32>,
}

#[derive(
    Debug, Clone, Copy, Default, PartialEq, Deserialize, Type, ToSchema, IntoStaticStr, VariantArray,
)]
#[serde(rename_all = "camelCase")]
#[strum(serialize_all = "camelCase")]
pub enum ExportFormat {
    #[default]
    Markdown,
    Json,
}

#[derive(Debug, Clone, Serialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct Export {
    pub file_name: String,
    pub media_type: String,
    pub content: String,
}

impl Export {
    /// Refuses a place where it would replace, or be taken for, one of an agent's own files.
    pub fn save(&self, file: &Path) -> Result<()> {
        if sources::is_agents_file(file) {
            let message = format!(
                "{} belongs to an agent's session, and is never written. Choose another name.",
                file.display()
            );
            return Err(Error::new(ErrorCode::InvalidArgument, message));
        }
        fs::write(file, &self.content).map_err(|cause| Error::io("write", file, &cause))
    }
}

#[derive(Serialize)]
pub(super) struct Document<'a> {
    pub session: &'a SessionSummary,
    pub subtasks: Vec<&'a SubtaskEntry>,
    pub messages: Vec<&'a Message>,
}

impl Yardlight {
    pub fn export_session(&self, id: String, options: ExportOptions) -> Result<Export> {
        self.export(Target::Id(&id), options)
    }

    pub fn export(&self, target: Target, options: ExportOptions) -> Result<Export> {
        match target {
            Target::Id(id) => {
                let detail = self.session(id.to_owned())?;
                let session = self.open_session(id)?;
                render(
                    &detail.summary,
                    &detail.outline,
                    session.as_ref().map_or(&[], |session| &session.messages),
                    options,
                )
            }
            Target::Path(path) => read_path(path, true)
                .and_then(|session| render(&session.summary, &session.outline, &session.messages, options)),
        }
    }
}

fn render(
    session: &SessionSummary,
    outline: &Outline,
    messages: &[Arc<Message>],
    options: ExportOptions,
) -> Result<Export> {
    if let Some(index) = options.subtask.filter(|index| *index >= session.subtask_count) {
        let has = counted(session.subtask_count, "subtask");
        return Err(Error::new(
            ErrorCode::NotFound,
            format!("{} has no subtask {index}. It has {has}, numbered from 0.", session.id),
        ));
    }
    let wanted = |index: u32| options.subtask.is_none_or(|wanted| wanted == index);
    let document = Document {
        session,
        subtasks: outline.subtasks.iter().filter(|subtask| wanted(subtask.subtask_index)).collect(),
        messages: messages.iter().map(Arc::as_ref).filter(|message| wanted(message.subtask_index)).collect(),
    };
    let (ending, media_type, content) = match options.format {
        ExportFormat::Markdown => ("md", "text/markdown; charset=utf-8", markdown::render(&document)),
        ExportFormat::Json => {
            let json = serde_json::to_string_pretty(&document)
                .map_err(|cause| Error::new(ErrorCode::Internal, cause.to_string()))?;
            ("json", "application/json", with_controls_escaped(&json) + "\n")
        }
    };
    let words = session.title.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).take(6);
    let name: String = words.collect::<Vec<_>>().join("-").to_lowercase().chars().take(50).collect();
    let name = if name.is_empty() { "session" } else { &name };
    let part = options.subtask.map(|index| format!("-subtask-{index}")).unwrap_or_default();
    Ok(Export { file_name: format!("{name}{part}.{ending}"), media_type: media_type.into(), content })
}
