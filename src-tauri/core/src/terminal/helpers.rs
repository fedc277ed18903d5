//! Runs the programs of terminals and desktops, with the variables by which they find the agent's own.

use std::{
    path::{Path, PathBuf},
    process::Command,
    time::Duration,
};

use super::{Step, variables::Variables};
use crate::{Env, Platform, helper_program, text::one_line};

pub const TIMEOUT: Duration = Duration::from_secs(3);
/// An app that is started from the desktop may not have these on its `PATH`.
const USUAL_FOLDERS: [&str; 3] = ["/opt/homebrew/bin", "/usr/local/bin", "/usr/bin"];

pub struct Helpers<'a> {
    pub env: &'a Env,
    variables: Variables,
}

impl<'a> Helpers<'a> {
    pub fn new(env: &'a Env, variables: Variables) -> Self {
        Self { env, variables }
    }

    /// One of the agent's.
    pub fn variable(&self, name: &str) -> Option<&str> {
        self.variables.get(name).map(String::as_str)
    }

    pub fn run(&self, program: &str, args: &[&str]) -> Step<String> {
        self.run_from(None, program, args)
    }

    /// Returns what it printed. `folder` is looked in first.
    pub fn run_from(&self, folder: Option<&Path>, program: &str, args: &[&str]) -> Step<String> {
        let ran = helper_program::run(self.command(folder, program)?.args(args), TIMEOUT);
        match ran.map_err(|cause| format!("{program} failed ({cause})"))? {
            ran if ran.code == Some(0) => Ok(String::from_utf8_lossy(&ran.output).into_owned()),
            ran => Err(format!("{program} failed ({})", one_line(&ran.complaint, 160))),
        }
    }

    /// Hands a link to the program that is registered for it.
    pub fn open(&self, url: &str) -> Step<()> {
        let (program, args) = match self.env.platform {
            Platform::Linux => ("xdg-open", vec![url]),
            Platform::MacOs => ("open", vec![url]),
            Platform::Windows => ("rundll32", vec!["url.dll,FileProtocolHandler", url]),
        };
        match helper_program::start(self.command(None, program)?.args(args), TIMEOUT) {
            Ok(true) => Ok(()),
            Ok(false) => Err(format!("{program} found no program for its links")),
            Err(cause) => Err(format!("{program} failed ({cause})")),
        }
    }

    fn command(&self, folder: Option<&Path>, program: &str) -> Step<Command> {
        let folders = folder.map(PathBuf::from).into_iter().chain(self.env.program_folders());
        let name = format!("{program}{}", std::env::consts::EXE_SUFFIX);
        let mut files = folders.chain(USUAL_FOLDERS.map(PathBuf::from)).map(|folder| folder.join(&name));
        let file = files.find(|file| file.is_absolute() && file.is_file());
        let mut command = Command::new(file.ok_or_else(|| format!("{program} is not installed"))?);
        // Yardlight may itself run in another tmux.
        command.env_clear().envs(self.env.vars()).env_remove("TMUX").envs(&self.variables);
        Ok(command)
    }
}
