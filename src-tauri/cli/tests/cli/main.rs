//! The real `yardlight` program, in an empty environment and a scratch home.

#[cfg(unix)]
mod answering;
mod commands;
mod faults;
mod history;
mod hooks;
mod http;
mod jobs;
mod limits;
#[cfg(unix)]
mod machines;
mod now;
mod plans;
mod review;
mod running;
#[cfg(target_os = "linux")]
mod starved;
mod tasks;
mod usage;
mod work;

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use serde_json::{Value, json};
use tempfile::TempDir;

fn fixture(name: &str) -> String {
    format!("{}/../../fixtures/cline/{name}", env!("CARGO_MANIFEST_DIR"))
}

struct Home {
    folder: TempDir,
    /// In seconds. It is long unless a test is about it, since a busy machine can be slow to start the program.
    machine_timeout: &'static str,
}

impl Home {
    fn with(fixtures: &[&str]) -> Self {
        let home = Self { folder: TempDir::new().unwrap(), machine_timeout: "10" };
        for name in fixtures {
            fs::create_dir_all(home.task(name)).unwrap();
            for file in fs::read_dir(fixture(name)).unwrap().map(Result::unwrap) {
                fs::copy(file.path(), home.task(name).join(file.file_name())).unwrap();
            }
        }
        home
    }

    fn path(&self) -> &Path {
        self.folder.path()
    }

    fn task(&self, id: &str) -> PathBuf {
        self.path().join(".cline/data/tasks").join(id)
    }

    fn command(&self, args: &[&str]) -> Command {
        self.command_of(env!("CARGO_BIN_EXE_yardlight").as_ref(), args)
    }

    fn text(&self, args: &[&str]) -> String {
        let output = self.command(args).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    fn json(&self, args: &[&str]) -> Value {
        serde_json::from_str(&self.text(&[args, &["--json"]].concat())).unwrap()
    }

    /// Writes a task file in Claude Code's folder. `task` is merged over a pending task.
    fn write_task(&self, list: &str, id: &str, task: Value) {
        let mut whole =
            json!({ "id": id, "subject": format!("Job {id}"), "description": "", "status": "pending" });
        whole.as_object_mut().unwrap().extend(task.as_object().unwrap().clone());
        let folder = self.path().join(".claude/tasks").join(list);
        fs::create_dir_all(&folder).unwrap();
        fs::write(folder.join(".draft"), whole.to_string()).unwrap();
        fs::rename(folder.join(".draft"), folder.join(format!("{id}.json"))).unwrap();
    }

    /// A list with one task in each state.
    fn with_plan() -> Self {
        let home = Self::with(&[]);
        home.write_task("plan", "1", json!({ "status": "completed" }));
        home.write_task(
            "plan",
            "2",
            json!({ "status": "in_progress", "owner": "api", "activeForm": "Doing 2", "blockedBy": ["1"] }),
        );
        home.write_task("plan", "3", json!({ "blockedBy": ["1", "2"] }));
        home.write_task("plan", "4", json!({ "subject": "Job \u{1b}[2J4\nin two lines" }));
        home
    }

    /// Root can open anything, so the program is then run as nobody, from a place where nobody can.
    #[cfg(unix)]
    fn unprivileged(&self, args: &[&str]) -> Command {
        use std::os::unix::{fs::MetadataExt, process::CommandExt};
        let program = self.path().join("yardlight");
        // A copy made by this process could be inherited, still open, by another test's child.
        assert!(
            Command::new("cp").arg(env!("CARGO_BIN_EXE_yardlight")).arg(&program).status().unwrap().success()
        );
        set_mode(self.path(), 0o777);
        let mut command = self.command_of(&program, args);
        if fs::metadata(self.path()).unwrap().uid() == 0 {
            command.uid(65534);
        }
        command
    }

    fn data(&self) -> PathBuf {
        let folder = match std::env::consts::OS {
            "macos" => "Library/Application Support",
            "windows" => "AppData/Local",
            _ => ".local/share",
        };
        self.path().join(folder).join("yardlight")
    }

    fn command_of(&self, program: &Path, args: &[&str]) -> Command {
        let mut command = Command::new(program);
        command.args(args).current_dir(self.path()).env_clear().env("HOME", self.path()).env("TZ", "UTC");
        command.env("YARDLIGHT_MACHINE_TIMEOUT", self.machine_timeout);
        // Windows opens no socket without the first, and the second is where coverage is written.
        command.envs(
            ["SYSTEMROOT", "LLVM_PROFILE_FILE"]
                .into_iter()
                .filter_map(|name| Some((name, std::env::var_os(name)?))),
        );
        command
    }
}

/// The `taskId` of each task in a reply.
fn task_ids(reply: &Value) -> Vec<&str> {
    reply["tasks"].as_array().unwrap().iter().map(|task| task["taskId"].as_str().unwrap()).collect()
}

#[cfg(unix)]
fn set_mode(path: &Path, mode: u32) {
    fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(mode)).unwrap();
}
