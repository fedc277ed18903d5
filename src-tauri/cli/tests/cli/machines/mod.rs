//! Two real programs in two scratch homes, linked by a plain pipe or by a real sshd.

mod acting;
mod copying;
mod faults;
mod forgetting;
mod rebuilding;
mod sharing;
#[cfg(target_os = "linux")]
mod ssh;

use std::{fs, io::Write, path::PathBuf, process::Command};

use serde_json::{Value, json};
use yardlight_core::model::Timestamp;

use crate::{Home, set_mode};

const PROGRAM: &str = env!("CARGO_BIN_EXE_yardlight");

/// Ids that an agent could have made.
fn uuid(number: u32) -> String {
    format!("{number:08x}-2222-4333-8444-555555555555")
}

impl Home {
    fn file_of(&self, number: u32) -> PathBuf {
        self.path().join(format!(".claude/projects/p/{}.jsonl", uuid(number)))
    }

    /// Appends a prompt and its answer, which costs 100 tokens of output.
    fn turn(&self, number: u32, folder: &str, prompt: &str, answer: &str) {
        let (id, at) = (format!("{:x}", fastrand::u64(..)), Timestamp::now());
        let reply = json!({
            "id": format!("msg_{id}"), "model": "claude-sonnet-4-5", "stop_reason": "end_turn",
            "content": [{ "type": "text", "text": answer }], "usage": { "input_tokens": 10, "output_tokens": 100 },
        });
        self.append(
            number,
            &[
                json!({ "type": "user", "uuid": format!("u{id}"), "cwd": folder, "timestamp": at, "message": { "content": prompt } }),
                json!({ "type": "assistant", "uuid": format!("a{id}"), "requestId": id, "cwd": folder, "timestamp": at, "message": reply }),
            ],
        );
    }

    fn append(&self, number: u32, records: &[Value]) {
        let file = self.file_of(number);
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        let lines: String = records.iter().map(|record| format!("{record}\n")).collect();
        fs::OpenOptions::new()
            .create(true)
            .append(true)
            .open(file)
            .unwrap()
            .write_all(lines.as_bytes())
            .unwrap();
    }

    /// The script through which this home is reached. `body` is given `$far`, which runs the program in it.
    fn set_door(&self, body: &str) -> String {
        let (door, home) = (self.path().join("door"), self.path().display());
        let script = format!("#!/bin/sh\ncd '{home}'\nexport HOME='{home}'\nfar='{PROGRAM}'\n{body}\n");
        // A file that this process has open for writing could be inherited by another test's child, and be busy.
        fs::write(self.path().join("door.txt"), script).unwrap();
        let _ = fs::remove_file(&door);
        assert!(Command::new("cp").arg(self.path().join("door.txt")).arg(&door).status().unwrap().success());
        set_mode(&door, 0o755);
        door.display().to_string()
    }

    /// Another home that has this one's Claude Code folder mounted.
    fn container(&self) -> Self {
        let container = Self::with(&[]);
        std::os::unix::fs::symlink(self.path().join(".claude"), container.path().join(".claude")).unwrap();
        container
    }

    /// Whether the process was there to get it.
    fn signal(&self, name: &str, pid: &str) -> bool {
        self.command_of("/bin/kill".as_ref(), &[name, pid.trim()]).output().unwrap().status.success()
    }

    fn open_door(&self) -> String {
        self.set_door(r#"exec "$far" "$@""#)
    }

    fn link(&self, name: &str, far: &Self) -> Value {
        self.json_before_dashes(&["machines", "add", name], &[&far.open_door()])
    }

    fn json_before_dashes(&self, args: &[&str], command: &[&str]) -> Value {
        serde_json::from_str(&self.text(&[args, &["--json", "--"], command].concat())).unwrap()
    }

    /// Of the sessions that are listed, in order.
    fn ids(&self, args: &[&str]) -> Vec<String> {
        let mut ids = column(&self.json(&[&["sessions"], args].concat())["sessions"], "id");
        ids.sort();
        ids
    }

    fn output_tokens(&self) -> u64 {
        self.json(&["usage"])["total"]["tokens"]["output"].as_u64().unwrap()
    }

    fn failure(&self, args: &[&str]) -> Value {
        let output = self.command(&[args, &["--json"]].concat()).output().unwrap();
        assert!(!output.status.success(), "{args:?}");
        serde_json::from_slice::<Value>(&output.stdout).unwrap()["error"].take()
    }

    fn git(&self, folder: &str, words: &str) {
        fs::create_dir_all(self.path().join(folder)).unwrap();
        let mut git = self.command_of(
            "git".as_ref(),
            &["-C", folder, "-c", "user.name=Test", "-c", "user.email=test@example.invalid"],
        );
        assert!(
            git.env("PATH", std::env::var_os("PATH").unwrap())
                .args(words.split(' '))
                .output()
                .unwrap()
                .status
                .success(),
            "{words}"
        );
    }

    fn folder(&self, name: &str) -> String {
        fs::canonicalize(self.path()).unwrap().join(name).display().to_string()
    }

    fn has_on_disk(&self, text: &str) -> bool {
        let files = fs::read_dir(self.data()).unwrap().filter_map(|file| fs::read(file.unwrap().path()).ok());
        files.into_iter().any(|bytes| bytes.windows(text.len()).any(|part| part == text.as_bytes()))
    }
}

fn column(rows: &Value, name: &str) -> Vec<String> {
    rows.as_array().unwrap().iter().map(|row| row[name].as_str().unwrap_or("null").into()).collect()
}

fn far_id(number: u32) -> String {
    format!("box::{}", uuid(number))
}

/// Text that does not compress.
fn noise(seed: u64, length: usize) -> String {
    let mut random = fastrand::Rng::with_seed(seed);
    (0..length).map(|at| if at % 9 == 8 { ' ' } else { random.lowercase() }).collect()
}

fn pair() -> (Home, Home) {
    let (here, far) = (Home::with(&[]), Home::with(&[]));
    here.turn(1, "/work/notes", "Tidy the notes", "Tidied the notes.");
    far.turn(2, "/work/shop", "Mend the basket total", "The rounding was wrong.");
    (here, far)
}
