//! How each agent takes a session up again in a terminal.

use std::path::{Path, PathBuf};

use super::claude_paths;
use crate::{Env, files, model::Agent};

/// `has_process` tells a session of Cline's own program from one in an editor.
pub fn resume_command(agent: Agent, id: &str, has_process: bool) -> Option<[&str; 3]> {
    match agent {
        Agent::Claude => Some(["claude", "--resume", id]),
        Agent::Cline => has_process.then_some(["cline", "--id", id]),
        Agent::Roo | Agent::Kilo => None,
    }
}

/// The home of a session's files, if Claude Code would not use it unasked.
pub fn unusual_home(agent: Agent, place: &Path, env: &Env) -> Option<PathBuf> {
    let usual = env.home().map(|own| files::real(&own.join(".claude")));
    claude_paths::home_of(place).filter(|home| agent == Agent::Claude && Some(home) != usual.as_ref())
}
