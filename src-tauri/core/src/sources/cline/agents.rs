//! The three agents that write these files.

use crate::model::{Agent, AgentInfo, Erasing};

pub const CLINE: Agent = Agent::new("cline");
pub const ROO: Agent = Agent::new("roo");
pub const KILO: Agent = Agent::new("kilo");

/// The formats in which a session can lie.
pub const TASK_FOLDER: u64 = 0;
pub const SESSION_FOLDER: u64 = 1;

const fn info(id: Agent, label: &'static str) -> AgentInfo {
    AgentInfo {
        id,
        label,
        session_noun: "Task",
        checklist_name: "Focus chain",
        checklist_argument: Some("task_progress"),
        lists_every_session: true,
        lists_undone_in_place: false,
        erases_undone: Erasing::AfterTheFirst,
        start_words: None,
        guesses_editor: false,
    }
}

/// Unless it is told otherwise, Cline's command line approves every call by itself.
pub static ALL: [AgentInfo; 3] = [
    info(CLINE, "Cline").started_by("cline --auto-approve false"),
    info(ROO, "Roo Code"),
    info(KILO, "Kilo Code"),
];

pub fn label(agent: &Agent) -> &'static str {
    ALL.iter().find(|info| info.id == *agent).map_or("", |info| info.label)
}
