//! A session turned into the text of its rows. That is done on the threads that read, so that the
//! one that writes is left with SQLite's own work.

use super::{documents::Document, to_json, usage::Share};
use crate::{
    Error, ErrorCode, Result,
    model::{Activity, Fact},
    sources::{Session, Spawn},
    text::one_line,
};

pub struct Prepared {
    pub(super) parent_id: Option<String>,
    pub(super) prompt_key: String,
    pub(super) filter_text: String,
    pub(super) summary: String,
    pub(super) outline: String,
    pub(super) bookmark: Option<String>,
    pub(super) activity: Option<Activity>,
    pub(super) usage: Vec<Share>,
    pub(super) subtask_count: u32,
    pub(super) documents: Vec<Document>,
    pub(super) last_passage: u32,
    pub(super) facts: Vec<Fact>,
    pub(super) spawns: Vec<Spawn>,
}

impl Prepared {
    pub fn of(session: &Session) -> Result<Self> {
        let Session { summary, outline, .. } = session;
        let fault =
            |cause| Error::new(ErrorCode::Internal, format!("Cannot store {}: {cause}.", summary.path));
        let prompts = outline.subtasks.iter().map(|subtask| one_line(&subtask.prompt, 500));
        let labels = [summary.id.clone(), summary.title.clone(), summary.agent.label().into()].into_iter();
        let filter_text: Vec<_> =
            labels.chain(summary.project.clone()).chain(summary.model.clone()).chain(prompts).collect();
        Ok(Self {
            parent_id: summary.parent_id.clone(),
            prompt_key: session.prompt_key.clone(),
            filter_text: filter_text.join("\n").to_lowercase(),
            summary: to_json(summary).map_err(fault)?,
            outline: to_json(outline).map_err(fault)?,
            bookmark: session.bookmark.as_ref().map(to_json).transpose().map_err(fault)?,
            activity: session.activity.clone(),
            usage: outline.subtasks.iter().filter_map(Share::of).collect(),
            subtask_count: summary.subtask_count,
            documents: Document::all_of(session),
            last_passage: session.passages.last().map_or(0, |passage| passage.number),
            facts: session.facts.clone(),
            spawns: session.spawns.clone(),
        })
    }

    /// About how much memory it holds.
    pub fn bytes(&self) -> usize {
        let texts = [&self.filter_text, &self.summary, &self.outline].into_iter().chain(&self.bookmark);
        texts.map(String::len).chain(self.documents.iter().map(Document::bytes)).sum()
    }
}
