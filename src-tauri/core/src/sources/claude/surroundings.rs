//! What a transcript says about itself: its title, branch, models and version.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::record::Record;
use crate::{
    model::{Environment, Field, ModelUse},
    sources::Sink,
};

/// Keys that any record may have, of which the last value counts, with their names on screen.
const FACTS: [(&str, &str); 6] = [
    ("gitBranch", "Branch"),
    ("version", "Agent version"),
    ("entrypoint", "Started from"),
    ("permissionMode", "Permission mode"),
    ("teamName", "Team"),
    ("prUrl", Environment::PULL_REQUEST),
];
const MAX_SUMMARIES: usize = 50;
const NAMES: [&str; 3] = ["customTitle", "aiTitle", "agentName"];

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Surroundings {
    latest: BTreeMap<String, String>,
    /// Each with the id of the record that it sums up, which may be another session's.
    summaries: Vec<(String, String)>,
    models: Vec<ModelUse>,
}

impl Surroundings {
    pub fn take(&mut self, record: &Record) {
        for key in FACTS.iter().map(|(key, _)| key).chain(&NAMES) {
            if let Some(value) = record.text(key).filter(|value| self.get(key) != Some(value.as_ref())) {
                self.latest.insert((*key).into(), value.into());
            }
        }
        if let Some((leaf, summary)) = record.text("leafUuid").zip(record.string("summary")) {
            self.summaries.push((leaf.into(), summary));
            self.summaries.drain(..self.summaries.len().saturating_sub(MAX_SUMMARIES));
        }
        let model = record.message.text("model").filter(|model| *model != "<synthetic>");
        if let Some(model) = model.filter(|model| self.models.last().is_none_or(|last| last.model != *model))
        {
            self.models.push(ModelUse {
                model: model.into(),
                provider: None,
                mode: None,
                since: record.time("timestamp"),
            });
        }
    }

    pub fn get(&self, key: &str) -> Option<&str> {
        self.latest.get(key).map(String::as_str)
    }

    pub fn title(&self, out: &Sink) -> Option<String> {
        let summary = self
            .summaries
            .iter()
            .rfind(|(leaf, _)| out.recall(leaf).is_some())
            .map(|(_, text)| text.as_str());
        self.get("customTitle").or(self.get("aiTitle")).or(summary).map(String::from)
    }

    pub fn environment(&self) -> Environment {
        let facts = FACTS.iter().filter_map(|(key, name)| Some(Field::new(*name, self.get(key)?)));
        Environment { facts: facts.collect(), models: self.models.clone(), editor_context: None }
    }
}
