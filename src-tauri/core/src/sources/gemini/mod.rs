//! Google's Gemini CLI: its chat files, its processes and its hooks.

mod chat;
mod hook;
mod live;
mod paths;
mod prompts;
mod reader;
mod steps;
mod tools;

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::{Hooks, Location, Observed, ProcessLookup, Resumable, Resume, Root, Sink, Source};
use crate::{Account, model::*};

static AGENTS: [AgentInfo; 1] =
    [AgentInfo::new("gemini", "Gemini CLI").started_by("gemini -i").erasing_undone()];

pub struct Gemini;

impl Source for Gemini {
    fn agents(&self) -> &'static [AgentInfo] {
        &AGENTS
    }

    fn version(&self) -> u32 {
        1
    }

    fn expected(&self) -> &'static str {
        "a Gemini CLI chat (session-….jsonl)"
    }

    fn roots(&self, account: &Account) -> Vec<Root> {
        paths::homes(account).iter().flat_map(|home| self.roots_in(home)).collect()
    }

    fn steps(&self, call: &ToolCall, logged: &LoggedEdit) -> Option<Vec<FileStep>> {
        steps::of(call, logged)
    }

    fn read(&self, locations: &[Location], cursor: Option<Value>, out: &mut Sink) -> Option<Value> {
        let bookmark = cursor.and_then(|cursor| serde_json::from_value(cursor).ok());
        serde_json::to_value(chat::read(locations.first()?, bookmark, out)?).ok()
    }

    fn sessions_of_file(&self, file: &Path) -> Option<Result<Vec<Location>, Problem>> {
        paths::is_chat(file).then(|| paths::locate(file).map(Vec::from_iter))
    }

    fn leads_to_sessions(&self, folder: &Path) -> bool {
        paths::holds_chats(folder)
    }

    fn progress(&self, location: &Location) -> u64 {
        if chat::has_prompt(location) { 1 + location.log_length() } else { 0 }
    }

    fn affected_by(&self, path: &Path) -> Option<PathBuf> {
        self.lead_file(path)
    }

    fn lead_file(&self, place: &Path) -> Option<PathBuf> {
        paths::is_chat(place).then(|| place.to_owned())
    }

    fn folders_to_watch(&self, place: &Path) -> Option<Vec<PathBuf>> {
        paths::is_chat(place).then(|| Vec::from_iter(place.parent().map(Path::to_owned)))
    }

    fn usual_home(&self, account: &Account) -> Option<PathBuf> {
        paths::homes(account).into_iter().next()
    }

    fn roots_in(&self, home: &Path) -> Vec<Root> {
        vec![Root { path: home.join("tmp"), label: "Gemini CLI chats".into() }]
    }

    fn home_of(&self, path: &Path) -> Option<PathBuf> {
        paths::home_of(path)
            .or((path.ends_with(".gemini") && path.is_dir()).then_some(path))
            .map(Path::to_owned)
    }

    fn observe(&self, session: &mut Observed, machine: &ProcessLookup) -> Process {
        live::observe(session, machine)
    }

    /// Its variable names the folder above its own.
    fn resume(&self, session: &Resumable, account: &Account) -> Option<Resume> {
        let above = session
            .place
            .and_then(paths::home_of)
            .and_then(Path::parent)
            .filter(|it| !it.ends_with(".cache"));
        Some(Resume::in_home("gemini --resume", "GEMINI_CLI_HOME", above, account.home()))
    }

    fn program(&self, _: &Agent) -> Option<crate::programs::Program> {
        Some(live::PROGRAM)
    }

    fn command_mark(&self, _: &Agent) -> Option<&'static str> {
        Some("GEMINI_CLI")
    }

    fn hooks(&self) -> &'static [&'static dyn Hooks] {
        &[&hook::Events]
    }
}
