//! What a task folder says about where and with what it ran: agent, project, models and editor.

use std::{path::Path, sync::LazyLock};

use regex::Regex;
use serde_json::Value;

use super::{
    agents,
    history::{self, Entry},
    log::Record,
    roots, xml,
};
use crate::{
    model::{Agent, Environment, Field, ModelUse, Timestamp},
    sources::json::{self, Members},
};

pub struct Surroundings<'a> {
    pub folder: &'a Path,
    pub records: &'a [Record],
    pub entries: &'a [Entry],
    /// `task_metadata.json`
    pub metadata: &'a Value,
    /// Roo's `history_item.json`
    pub item: &'a Value,
}

impl Surroundings<'_> {
    /// By the folder's place, or for a folder that was copied elsewhere, by what only one agent writes.
    pub fn agent(&self) -> Agent {
        let is_kilo = |record: &Record| {
            ["usageMissing", "inferenceProvider"].iter().any(|key| !record.data[key].is_null())
        };
        let names_a_mode = |details: &String| details.contains("<slug>");
        let is_roo = self.item.is_object()
            || self.entries.first().and_then(|entry| entry.environment.as_ref()).is_some_and(names_a_mode)
            || self.metadata.list("files_in_context").iter().any(|file| file.get("roo_read_date").is_some())
            || self
                .records
                .iter()
                .any(|record| record.kind == "checkpoint_saved" || record.data["apiProtocol"].is_string())
            || (self.entries.first().is_some_and(|entry| entry.timestamp.is_some())
                && self.records.first().is_some_and(|record| record.history_len.is_none()));
        roots::origin(self.folder).0.unwrap_or(match is_roo {
            _ if self.records.iter().any(is_kilo) => agents::KILO,
            true => agents::ROO,
            false => agents::CLINE,
        })
    }

    /// When the agent last read or changed a file.
    pub fn last_touch(&self) -> Option<Timestamp> {
        let keys = ["cline_read_date", "cline_edit_date", "roo_read_date", "roo_edit_date"];
        self.metadata.list("files_in_context").iter().flat_map(|file| keys.map(|key| file.time(key))).max()?
    }

    pub fn project(&self) -> Option<String> {
        static HEADING: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"# Current (?:Working|Workspace) Directory \((.+?)\) Files").expect("valid pattern")
        });
        let named_in = |details: &str| Some(HEADING.captures(details)?[1].to_owned());
        (self.item.string("workspace"))
            .or_else(|| self.entries.iter().find_map(|entry| named_in(entry.environment.as_ref()?)))
            .or_else(|| named_in(&self.first_request()?))
    }

    /// The log's copy of the first message, for a folder with no API history.
    fn first_request(&self) -> Option<String> {
        json::nested(&self.records.iter().find(|record| record.is_request())?.text).string("request")
    }

    pub fn environment(&self) -> Environment {
        let machine = self.metadata.list("environment_history").last().unwrap_or(&Value::Null);
        let joined = |keys: &[&str]| {
            let words: Vec<_> = keys.iter().filter_map(|key| machine.text(key)).collect();
            (!words.is_empty()).then(|| words.join(" "))
        };
        let facts = [
            ("Editor", joined(&["host_name", "host_version"]).or(roots::origin(self.folder).1)),
            ("Agent version", machine.string("cline_version")),
            ("System", joined(&["os_name", "os_version", "os_arch"])),
            ("Provider profile", self.item.string("apiConfigName")),
        ];
        let details = self.entries.iter().rev().find_map(|entry| entry.environment.as_ref());
        Environment {
            facts: known_facts(facts),
            models: self.models(),
            editor_context: details
                .and_then(|details| xml::elements(details, "environment_details").pop())
                .map(editor_part),
        }
    }

    /// From the first place that has any.
    fn models(&self) -> Vec<ModelUse> {
        let listed = self
            .metadata
            .list("model_usage")
            .iter()
            .filter_map(|used| history::model_use(used, used.time("ts")));
        let logged = self.records.iter().filter_map(|record| record.model.clone());
        let sent = self.entries.iter().filter_map(|entry| entry.model.clone().or_else(|| roo_model(entry)));
        [changes(listed), changes(logged), changes(sent)]
            .into_iter()
            .find(|models| !models.is_empty())
            .unwrap_or_default()
    }

    /// The files that the metadata lists as having come into the task in this way.
    pub fn files(&self, sources: &[&str]) -> Vec<String> {
        let files = self.metadata.list("files_in_context").iter();
        files
            .filter(|file| sources.contains(&file.text("record_source").unwrap_or_default()))
            .filter_map(|file| file.string("path"))
            .collect()
    }
}

pub fn known_facts(facts: impl IntoIterator<Item = (&'static str, Option<String>)>) -> Vec<Field> {
    facts.into_iter().filter_map(|(name, value)| Some(Field::new(name, value?))).collect()
}

pub fn changes(models: impl IntoIterator<Item = ModelUse>) -> Vec<ModelUse> {
    let mut models: Vec<_> = models.into_iter().collect();
    models.dedup_by(|next, before| next.model == before.model && next.mode == before.mode);
    models
}

fn roo_model(entry: &Entry) -> Option<ModelUse> {
    let (_, mode) = entry.environment.as_ref()?.split_once("# Current Mode")?;
    let first = |tag| xml::elements(mode, tag).first().map(|text| (*text).to_owned());
    Some(ModelUse { model: first("model")?, provider: None, mode: first("slug"), since: entry.timestamp })
}

/// The details end in a listing of the project, which is long and no part of the editor's state.
fn editor_part(details: &str) -> String {
    details.split("\n# Current Work").next().unwrap_or(details).trim().to_owned()
}
