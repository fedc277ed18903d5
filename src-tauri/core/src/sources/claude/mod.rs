//! Claude Code: its transcripts, task lists, teams and hook events.

mod answering;
mod calls;
mod conversation;
mod hook;
mod jobs;
mod list;
mod open_calls;
mod outputs;
mod paths;
mod prompts;
mod reader;
mod record;
mod replies;
mod requests;
mod retries;
mod running;
mod status_line;
mod steps;
mod surroundings;
mod tools;
mod transcript;

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::{Hooks, Location, Resumable, Resume, Root, Sink, Source, TaskFiles};
use crate::{Account, model::*};

static AGENTS: [AgentInfo; 1] = [AgentInfo {
    id: paths::CLAUDE,
    label: "Claude Code",
    session_noun: "Session",
    checklist_name: "Tasks",
    checklist_argument: None,
    lists_every_session: false,
    erases_undone: Erasing::Never,
    lists_undone_in_place: true,
    start_words: Some("claude"),
    guesses_editor: true,
}];

pub struct Claude;

impl Source for Claude {
    fn agents(&self) -> &'static [AgentInfo] {
        &AGENTS
    }

    fn version(&self) -> u32 {
        3
    }

    fn expected(&self) -> &'static str {
        "a Claude Code transcript (.jsonl) or task list folder (with 1.json)"
    }

    fn roots(&self, account: &Account) -> Vec<Root> {
        paths::home(account).iter().flat_map(|home| paths::roots(home)).collect()
    }

    fn steps(&self, call: &ToolCall, logged: &LoggedEdit) -> Option<Vec<FileStep>> {
        steps::of(call, logged)
    }

    fn read(&self, locations: &[Location], cursor: Option<Value>, out: &mut Sink) -> Option<Value> {
        let bookmark = cursor.and_then(|cursor| serde_json::from_value(cursor).ok());
        serde_json::to_value(transcript::read(locations.first()?, bookmark, out)?).ok()
    }

    fn sessions_in(&self, folder: &Path, names: &[String], _: &mut Vec<Problem>) -> Vec<Location> {
        paths::locate(folder, names)
    }

    fn sessions_of_file(&self, file: &Path) -> Option<Result<Vec<Location>, Problem>> {
        paths::transcript(file).map(|transcript| Ok(vec![transcript]))
    }

    fn companions_of(&self, file: &Path) -> Vec<Location> {
        paths::subagents_of(file)
    }

    fn progress(&self, location: &Location) -> u64 {
        self.beginning(location).map_or(0, |_| location.log_length())
    }

    fn beginning(&self, location: &Location) -> Option<String> {
        transcript::beginning(&location.place)
    }

    fn recognises(&self, file: &Path) -> bool {
        paths::place_of(file).is_some() || transcript::is_transcript(file)
    }

    fn affected_by(&self, path: &Path) -> Option<PathBuf> {
        paths::place_of(path)
    }

    fn lead_file(&self, place: &Path) -> Option<PathBuf> {
        paths::lead_transcript(place)
    }

    fn folders_to_watch(&self, place: &Path) -> Option<Vec<PathBuf>> {
        paths::folders_to_watch(place)
    }

    fn usual_home(&self, account: &Account) -> Option<PathBuf> {
        paths::home(account)
    }

    fn roots_in(&self, home: &Path) -> Vec<Root> {
        paths::roots(home)
    }

    fn home_of(&self, path: &Path) -> Option<PathBuf> {
        paths::home_of(path).or_else(|| paths::looks_like_home(path).then(|| path.to_owned()))
    }

    fn running_folder(&self, home: &Path) -> Option<PathBuf> {
        Some(paths::running(home))
    }

    fn running(&self, home: &Path, problems: &mut Vec<Problem>) -> Option<Vec<Registration>> {
        running::registrations(&paths::running(home), problems)
    }

    fn resume(&self, session: &Resumable, account: &Account) -> Option<Resume> {
        let (home, unasked) =
            (session.place.and_then(paths::home_of), account.home().map(|own| own.join(".claude")));
        let words = if session.is_background { "claude attach" } else { "claude --resume" };
        Some(Resume::in_home(words, "CLAUDE_CONFIG_DIR", home.as_deref(), unasked))
    }

    fn task_files(&self) -> Option<&dyn TaskFiles> {
        Some(&list::Lists)
    }

    fn command_mark(&self, _: &Agent) -> Option<&'static str> {
        Some("CLAUDECODE")
    }

    fn hooks(&self) -> &'static [&'static dyn Hooks] {
        &[&hook::Events]
    }
}
