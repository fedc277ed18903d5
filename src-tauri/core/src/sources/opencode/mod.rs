//! OpenCode 1 and 2, and Kilo Code 7: every session is in one SQLite file, whose rows change in place.

mod database;
mod live;
mod messages;
mod paths;
mod plugin;
mod reader;
mod steps;
mod tools;

use std::path::{Path, PathBuf};

use serde_json::Value;

use self::paths::App;
use super::{Hooks, Location, Observed, ProcessLookup, Resumable, Resume, Root, Sink, Source};
use crate::{Account, files, model::*};

static AGENTS: [AgentInfo; 2] = [
    AgentInfo::new("opencode", "OpenCode").started_by("opencode --prompt").erasing_undone(),
    AgentInfo::new("kilo", "Kilo Code").started_by("kilo --prompt").erasing_undone(),
];

pub struct OpenCode;

impl Source for OpenCode {
    fn agents(&self) -> &'static [AgentInfo] {
        &AGENTS
    }

    fn version(&self) -> u32 {
        1
    }

    fn expected(&self) -> &'static str {
        "OpenCode's or Kilo Code's database (opencode.db, kilo.db)"
    }

    fn roots(&self, account: &Account) -> Vec<Root> {
        let roots = |app: App| {
            let root = move |path| Root { path, label: format!("{} database", app.label) };
            app.databases(account).into_iter().map(root)
        };
        paths::APPS.into_iter().flat_map(roots).collect()
    }

    fn steps(&self, call: &ToolCall, logged: &LoggedEdit) -> Option<Vec<FileStep>> {
        steps::of(call, logged)
    }

    fn read(&self, locations: &[Location], cursor: Option<Value>, out: &mut Sink) -> Option<Value> {
        let bookmark = cursor.and_then(|cursor| serde_json::from_value(cursor).ok());
        serde_json::to_value(reader::read(locations.first()?, bookmark, out)).ok()
    }

    fn sessions_of_file(&self, file: &Path) -> Option<Result<Vec<Location>, Problem>> {
        App::of_database(file).map(|_| database::sessions(file))
    }

    fn affected_by(&self, path: &Path) -> Option<PathBuf> {
        let file = path.with_file_name(path.file_name()?.to_str()?.trim_end_matches("-wal"));
        App::of_database(&file).map(|_| file)
    }

    fn folders_to_watch(&self, place: &Path) -> Option<Vec<PathBuf>> {
        App::of_database(place).map(|_| Vec::from_iter(place.parent().map(Path::to_owned)))
    }

    fn observe(&self, session: &mut Observed, machine: &ProcessLookup) -> Process {
        live::observe(session, machine)
    }

    fn resume(&self, session: &Resumable, account: &Account) -> Option<Resume> {
        let app = App::of_agent(session.agent);
        let usual = app.data(account).map(|data| data.join(format!("{}.db", app.name)));
        let is_usual = |place| usual.as_ref().is_some_and(|it| it == place || files::real(it) == place);
        let moved = session.place.filter(|place| !is_usual(*place));
        Some(Resume { words: app.resume, variable: moved.map(|place| (app.database_variable, place.into())) })
    }

    fn program(&self, agent: &Agent) -> Option<crate::programs::Program> {
        Some(live::program(App::of_agent(agent)))
    }

    fn hooks(&self) -> &'static [&'static dyn Hooks] {
        &[&plugin::Plugin(paths::OPENCODE), &plugin::Plugin(paths::KILO)]
    }
}
