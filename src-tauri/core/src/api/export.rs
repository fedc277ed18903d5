//! A session, or one subtask, as a document.

use std::{fs, path::Path};

use serde::{Deserialize, Serialize};
use specta::Type;
use strum::{IntoStaticStr, VariantArray};
use utoipa::{IntoParams, ToSchema};

use super::{
    Target, Yardlight,
    markdown::{self, Document},
};
use crate::{
    Error, ErrorCode, Result,
    model::*,
    sources::{Listing, Sources},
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
        if crate::files::real(file).ends_with("tasks/tasks.json")
            || Listing::is_agents_file(Sources::ALL, file)
        {
            let message = format!(
                "{} belongs to an agent's session, and is never written. Choose another name.",
                file.display()
            );
            return Err(Error::new(ErrorCode::InvalidArgument, message));
        }
        fs::write(file, &self.content).map_err(|cause| Error::io("write", file, &cause))
    }
}

impl Yardlight {
    pub fn export_session(&self, id: String, options: ExportOptions) -> Result<Export> {
        self.export(Target::Id(&id), options)
    }

    pub fn export(&self, target: Target, options: ExportOptions) -> Result<Export> {
        let held = self.hold(target)?;
        let (store, session) = (&held.index.store, &held.summary);
        if let Some(index) = options.subtask.filter(|index| *index >= session.subtask_count) {
            let has = counted(session.subtask_count, "subtask");
            let message = format!("{} has no subtask {index}. It has {has}, numbered from 0.", session.id);
            return Err(Error::new(ErrorCode::NotFound, message));
        }
        let mut subtasks = store.outline(&session.id, -1, Paging::default())?.0.subtasks;
        subtasks.retain(|subtask| options.subtask.is_none_or(|wanted| wanted == subtask.subtask_index));
        let query = MessageQuery { subtask: options.subtask, ..MessageQuery::default() };
        let messages = store.messages(&session.id, &query, u32::MAX)?.messages;
        let mut answers = store.answers(&session.id)?;
        answers.retain(|answer| options.subtask.is_none_or(|wanted| wanted == answer.subtask));
        render(
            Document {
                session,
                agent_label: self.env.sources.label(&session.agent),
                checklist_argument: self
                    .env
                    .sources
                    .info(&session.agent)
                    .and_then(|it| it.checklist_argument),
                subtasks,
                messages,
                answers,
            },
            options,
        )
    }
}

fn render(document: Document, options: ExportOptions) -> Result<Export> {
    let session = document.session;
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
