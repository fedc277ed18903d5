//! The real `yardlight` program, in an empty environment and a scratch home.

mod commands;
mod http;

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use tempfile::TempDir;

fn fixture(name: &str) -> String {
    format!("{}/../../fixtures/cline/{name}", env!("CARGO_MANIFEST_DIR"))
}

struct Home(TempDir);

impl Home {
    fn with(fixtures: &[&str]) -> Self {
        let home = Self(TempDir::new().unwrap());
        for name in fixtures {
            fs::create_dir_all(home.task(name)).unwrap();
            for file in fs::read_dir(fixture(name)).unwrap().map(Result::unwrap) {
                fs::copy(file.path(), home.task(name).join(file.file_name())).unwrap();
            }
        }
        home
    }

    fn path(&self) -> &Path {
        self.0.path()
    }

    fn task(&self, id: &str) -> PathBuf {
        self.path().join(".cline/data/tasks").join(id)
    }

    fn command(&self, args: &[&str]) -> Command {
        self.command_of(env!("CARGO_BIN_EXE_yardlight").as_ref(), args)
    }

    fn command_of(&self, program: &Path, args: &[&str]) -> Command {
        let mut command = Command::new(program);
        command.args(args).current_dir(self.path()).env_clear().env("HOME", self.path()).env("TZ", "UTC");
        // Windows opens no socket without it.
        command.envs(std::env::var_os("SYSTEMROOT").map(|root| ("SYSTEMROOT", root)));
        command
    }
}
