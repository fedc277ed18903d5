//! Cline, Roo Code and Kilo Code: their task folders, and Cline's newer session folders.

mod activity;
mod agents;
mod checklist;
mod edits;
mod history;
mod hub;
mod link;
mod log;
mod log_rows;
mod parsed;
mod roots;
mod rows;
mod session;
mod steps;
mod surroundings;
mod task;
mod tools;
mod wrappers;
mod xml;

use std::path::Path;

use serde_json::Value;

use super::{Location, Resumable, Resume, Root, Sink, Source, Stamp};
use crate::{Account, model::*};

pub struct Cline;

impl Source for Cline {
    fn agents(&self) -> &'static [AgentInfo] {
        &agents::ALL
    }

    fn version(&self) -> u32 {
        2
    }

    fn expected(&self) -> &'static str {
        "a Cline, Roo Code or Kilo Code task folder (with ui_messages.json or api_conversation_history.json), \
         a Cline session folder (with <id>.messages.json)"
    }

    fn roots(&self, account: &Account) -> Vec<Root> {
        roots::roots(account)
    }

    fn steps(&self, call: &ToolCall, logged: &LoggedEdit) -> Option<Vec<FileStep>> {
        steps::of(call, logged)
    }

    /// Its files are rewritten whole, so each read begins at the start. Resuming an old task in a
    /// new Cline leaves it in both formats, and it is then read as one.
    fn read(&self, locations: &[Location], cursor: Option<Value>, out: &mut Sink) -> Option<Value> {
        let of_format = |format| locations.iter().find(|location| location.part == format);
        let task = of_format(agents::TASK_FOLDER).map(task::read);
        let parsed = match of_format(agents::SESSION_FOLDER) {
            Some(location) => session::read(location, task, out.now),
            None => task?,
        };
        // A folder that was deleted and begun again follows what was stored of it. The cursor is where that ended.
        let first_at = parsed.turns.first().and_then(|turn| turn.timestamp);
        let has_begun_again =
            out.was_gone && out.totals.updated_at.is_some() && out.totals.updated_at < first_at;
        let earlier =
            has_begun_again.then(|| out.totals.clone()).or_else(|| serde_json::from_value(cursor?).ok());
        let earlier = earlier.filter(|earlier| first_at.is_none() || earlier.started_at < first_at);
        parsed.write_after(earlier.clone().unwrap_or_default(), out);
        // With no log, the files' own time is the only sign of when it was last active.
        let totals = &mut out.totals;
        if totals.updated_at <= totals.started_at && totals.approximate {
            let written = Stamp::joined(locations.iter().map(Location::stamp)).modified_millis;
            totals.about.written_at = Timestamp::from_millis(written);
        }
        serde_json::to_value(earlier?).ok()
    }

    fn sessions_in(&self, folder: &Path, names: &[String], _: &mut Vec<Problem>) -> Vec<Location> {
        task::locate(folder, names).map_or_else(|| session::locate(folder, names), |task| vec![task])
    }

    /// A restore shortens its files and opening it rewrites them, so only the time of its last work tells.
    fn progress(&self, location: &Location) -> u64 {
        let parsed = match location.part {
            agents::TASK_FOLDER => task::read(location),
            _ => session::read(location, None, Timestamp::now()),
        };
        let prompts =
            parsed.turns.iter().filter(|turn| !turn.prompt.is_empty()).flat_map(|turn| &turn.timestamp);
        let moments = prompts.chain(parsed.turns.iter().flat_map(|turn| &turn.activity));
        moments.max().map_or(0, |at| at.millis().unsigned_abs())
    }

    fn open_request(
        &self,
        place: &Path,
        id: &str,
        folder: Option<&str>,
    ) -> Result<Option<PendingCall>, Problem> {
        hub::open_request(place, id, folder)
    }

    fn searched_places(&self, account: &Account) -> Vec<String> {
        roots::searched_places(account)
    }

    /// In an editor, its commands run in terminals like the person's own, and not below its process.
    fn command_mark(&self, agent: &Agent) -> Option<&'static str> {
        Some(if *agent == agents::CLINE { "CLINE_ACTIVE" } else { "ROO_ACTIVE" })
    }

    /// Only a session of Cline's own program has a process. One in an editor is resumed there.
    fn resume(&self, session: &Resumable, _: &Account) -> Option<Resume> {
        (*session.agent == agents::CLINE && session.has_process)
            .then_some(Resume { words: "cline --id", variable: None })
    }
}
