//! What Yardlight asks of an agent's source. It must write the first five methods of [`Source`],
//! and one of the next two.

use std::{
    collections::HashSet,
    path::{Path, PathBuf},
};

use serde_json::Value;

use super::{
    hooks::Hooks,
    location::{Location, Root},
    observing::{Observed, ProcessLookup},
    sink::Sink,
};
use crate::{Account, files, model::*, programs::Program};

pub trait Source: Sync {
    fn agents(&self) -> &'static [AgentInfo];

    /// Raise it when the reader's results change, so that its sessions are read again from the start.
    fn version(&self) -> u32;

    /// Completes "Expected …", for a dropped path that holds nothing that is read.
    fn expected(&self) -> &'static str;

    /// Where it expects sessions on this machine.
    fn roots(&self, account: &Account) -> Vec<Root>;

    /// Reads a session into `out`. This never fails: what cannot be read becomes a problem.
    ///
    /// `cursor` is what the last read returned, if that was by the same version. It must stay small
    /// however long the session gets, and is stored together with the rows.
    fn read(&self, locations: &[Location], cursor: Option<Value>, out: &mut Sink) -> Option<Value>;

    /// The sessions that lie directly in a folder, given the sorted names of its entries.
    fn sessions_in(&self, folder: &Path, names: &[String], problems: &mut Vec<Problem>) -> Vec<Location> {
        let files = names.iter().filter_map(|name| self.sessions_of_file(&folder.join(name)));
        files.filter_map(|found| found.map_err(|problem| problems.push(problem)).ok()).flatten().collect()
    }

    /// The sessions in a file that is a place by itself. `None` if its name is not that of such a file.
    /// After an error, the sessions that were seen in it are kept, and not taken for gone.
    fn sessions_of_file(&self, _file: &Path) -> Option<Result<Vec<Location>, Problem>> {
        None
    }

    /// For an agent that keeps sessions deeper than in the folders of its root: whether a folder is one of those between.
    fn leads_to_sessions(&self, _folder: &Path) -> bool {
        false
    }

    /// The sessions that come with those of a file, though they lie elsewhere.
    fn companions_of(&self, _file: &Path) -> Vec<Location> {
        Vec::new()
    }

    /// How far a copy of a session has got. The one that has got furthest is read, and of equals the one written last.
    fn progress(&self, location: &Location) -> u64 {
        location.log_length()
    }

    /// For an agent whose copies of one session all begin alike: a mark of that beginning. Files with one id
    /// that begin otherwise are different sessions.
    fn beginning(&self, _location: &Location) -> Option<String> {
        None
    }

    /// Whether a dropped file with a fitting name is really the agent's.
    fn recognises(&self, _file: &Path) -> bool {
        true
    }

    /// The place to look at again when a path changes. `None` leaves it to the folder that the path lies in.
    fn affected_by(&self, _path: &Path) -> Option<PathBuf> {
        None
    }

    /// The file of the main session, for a place that is that file or belongs to it.
    fn lead_file(&self, _place: &Path) -> Option<PathBuf> {
        None
    }

    /// The folders in which a change to a place shows, where that is not the place itself.
    fn folders_to_watch(&self, _place: &Path) -> Option<Vec<PathBuf>> {
        None
    }

    /// Where it looks for roots, in words for a person who sees no sessions.
    fn searched_places(&self, _account: &Account) -> Vec<String> {
        Vec::new()
    }

    /// The folder that holds all of one account's roots and settings, if the agent has such a thing.
    fn usual_home(&self, _account: &Account) -> Option<PathBuf> {
        None
    }

    /// A home's roots, which are added and removed together.
    fn roots_in(&self, _home: &Path) -> Vec<Root> {
        Vec::new()
    }

    /// The home that a path is, or that the session or list there lies in.
    fn home_of(&self, _path: &Path) -> Option<PathBuf> {
        None
    }

    /// The folder in which the agent lists its running sessions.
    fn running_folder(&self, _home: &Path) -> Option<PathBuf> {
        None
    }

    /// `None` if the home keeps no such list.
    fn running(&self, _home: &Path, _problems: &mut Vec<Problem>) -> Option<Vec<Registration>> {
        None
    }

    /// For an agent that keeps no such list: looks for a recent session's process, and brings what its
    /// actors are doing up to date with what only that process shows. It must never block for long.
    fn observe(&self, _session: &mut Observed, _machine: &ProcessLookup) -> Process {
        Process::Unknown
    }

    /// How an agent's processes are known, where its files do not name them.
    fn program(&self, _agent: &Agent) -> Option<Program> {
        None
    }

    /// The process that runs a session, where files beside it say.
    fn process_at(&self, _place: &Path, _machine: &ProcessLookup) -> Option<u32> {
        None
    }

    /// A variable that the agent sets for the commands that it runs.
    fn command_mark(&self, _agent: &Agent) -> Option<&'static str> {
        None
    }

    /// For a live session that waits, and whose files do not say for which call. It must never block.
    fn open_request(
        &self,
        _place: &Path,
        _id: &str,
        _folder: Option<&str>,
    ) -> Result<Option<PendingCall>, Problem> {
        Ok(None)
    }

    /// What a stored call with edits did to its files. `None` leaves that to be read from its diffs for display.
    fn steps(&self, _call: &ToolCall, _logged: &LoggedEdit) -> Option<Vec<FileStep>> {
        None
    }

    fn resume(&self, _session: &Resumable, _account: &Account) -> Option<Resume> {
        None
    }

    fn task_files(&self) -> Option<&dyn TaskFiles> {
        None
    }

    fn hooks(&self) -> &'static [&'static dyn Hooks] {
        &[]
    }
}

pub struct Resumable<'a> {
    pub agent: &'a Agent,
    pub id: &'a str,
    pub place: Option<&'a Path>,
    /// Its own files name the process that runs it.
    pub has_process: bool,
    /// It runs now, and was started to do so with no terminal.
    pub is_background: bool,
}

/// The command that takes a session up again. Its id follows the words, after a space unless they end in `=`.
pub struct Resume {
    pub words: &'static str,
    /// A variable that must be set for it.
    pub variable: Option<(&'static str, PathBuf)>,
}

impl Resume {
    /// For a session in `home`, which `variable` must name unless it is the one that the agent takes unasked.
    pub fn in_home(
        words: &'static str,
        variable: &'static str,
        home: Option<&Path>,
        unasked: Option<PathBuf>,
    ) -> Self {
        let moved = home.filter(|home| Some(*home) != unasked.map(|it| files::real(&it)).as_deref());
        Self { words, variable: moved.map(|home| (variable, home.to_owned())) }
    }
}

/// For an agent that keeps a list as a folder, with a file for each task.
pub trait TaskFiles {
    /// The list that a folder holds the tasks or the team of.
    fn list_of(&self, folder: &Path, names: &[String]) -> Option<PathBuf>;
    /// With its id.
    fn read_task(&self, file: &Path, problems: &mut Vec<Problem>) -> Option<(String, Fields)>;
    fn team_file(&self, list: &Path) -> Option<PathBuf>;
    fn read_team(&self, config: &Value) -> Team;
}

/// The sources that are read.
#[derive(Clone, Copy)]
pub struct Sources(pub &'static [&'static dyn Source]);

impl Sources {
    pub fn iter(self) -> impl Iterator<Item = &'static dyn Source> {
        self.0.iter().copied()
    }

    pub fn agents(self) -> impl Iterator<Item = &'static AgentInfo> {
        // Two generations of one agent can have a source each.
        let mut seen = HashSet::new();
        self.iter().flat_map(|source| source.agents()).filter(move |info| seen.insert(info.id.id()))
    }

    pub fn info(self, agent: &Agent) -> Option<&'static AgentInfo> {
        self.agents().find(|info| info.id == *agent)
    }

    /// An agent that is not known goes by its id.
    pub fn label(self, agent: &Agent) -> &str {
        self.info(agent).map_or(agent.id(), |info| info.label)
    }

    pub fn of(self, agent: &Agent) -> Option<&'static dyn Source> {
        self.iter().find(|source| source.agents().iter().any(|info| info.id == *agent))
    }

    /// What one of an agent's calls did to its files.
    pub fn steps(self, agent: &Agent, call: &ToolCall) -> Vec<FileStep> {
        let mut own = self.iter().filter(|source| source.agents().iter().any(|info| info.id == *agent));
        let exact = call.logged.as_ref().and_then(|logged| own.find_map(|source| source.steps(call, logged)));
        exact.unwrap_or_else(|| call.edits.iter().map(FileStep::shown).collect())
    }

    /// The words that start an agent with a prompt, which follows them.
    pub fn start_words(self, agent: &Agent) -> Option<&'static str> {
        self.iter()
            .flat_map(|source| source.agents())
            .filter(|it| it.id == *agent)
            .find_map(|it| it.start_words)
    }

    /// The first that keeps task files. A folder that is registered by hand is read as one of its.
    pub fn task_files(self) -> Option<(&'static AgentInfo, &'static dyn TaskFiles)> {
        self.iter().find_map(|source| source.agents().first().zip(source.task_files()))
    }

    /// Those of the task tools come first.
    pub fn hooks(self) -> Vec<&'static dyn Hooks> {
        let mut all: Vec<_> = self.iter().flat_map(|source| source.hooks()).copied().collect();
        all.sort_by_key(|hooks| hooks.task_variables().is_none());
        all
    }

    /// The hooks that report calls to task tools. An event or a command that names no agent means these.
    pub fn task_hooks(self) -> Option<&'static dyn Hooks> {
        self.hooks().into_iter().find(|hooks| hooks.task_variables().is_some())
    }

    /// That of the first agent which has one.
    pub fn status_line(self) -> Option<super::StatusLine> {
        self.hooks().into_iter().find_map(|hooks| hooks.status_line())
    }

    pub fn hooks_of(self, agent: &str) -> Option<&'static dyn Hooks> {
        self.hooks().into_iter().find(|hooks| hooks.agent().id() == agent)
    }
}
