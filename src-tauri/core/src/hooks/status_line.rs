//! `yardlight statusline`, and its place in an agent's settings.
//!
//! The person's own status line is kept behind a pipe. The agent's shell runs it as before, on the same input, and prints its output.

use std::{
    fs,
    io::Write,
    path::{Path, PathBuf},
    sync::LazyLock,
};

use jsonc_parser::cst::{CstInputValue, CstObject};
use regex::{Captures, Regex};

use super::spool::Spool;
use crate::{
    Env, files,
    hash::stable_hash,
    model::{StatusReading, Timestamp},
    sources::{HookCommand, Sources, json},
    text::without_controls,
};

/// It is drawn several times a second, so each session has one file in the spool, which is replaced.
const FILE_OPENING: &str = "status-";

/// Only what [`wanted`] writes. A longer command that calls Yardlight is the person's own.
static OURS: LazyLock<Regex> = LazyLock::new(|| {
    let word = r#"(?:'[^']*'|"(?:[^"\\]|\\.)*"|\\.|[^\s'"\\;|&()<>`$])+"#;
    let ours = format!("({word}) statusline(?: --data-dir {word})?");
    Regex::new(&format!(r"(?s)\A(?:{ours}|\{{ {ours} --pass \|\| cat; \}} \| \(\n(?<own>.*)\n\))\z"))
        .expect("valid pattern")
});

fn as_ours(command: &str) -> Option<Captures<'_>> {
    OURS.captures(command).filter(|found| {
        let program = found.get(1).or(found.get(2)).map_or("", |it| it.as_str());
        program.trim_end_matches(['\'', '"']).trim_end_matches(".exe").ends_with("yardlight")
    })
}

/// Leaves what an agent gave its status line for Yardlight to find. Returns a line to show.
pub fn spool_status_line(env: &Env, data_dir: Option<PathBuf>, input: &[u8]) -> Option<String> {
    let (at, read) = ((env.clock)(), env.sources.status_line()?.read);
    let reading = read(&json::checked(&json::decode(input))?, at);
    let write = || {
        let folder = Spool::of(&data_dir.or_else(|| env.data_dir().ok())?).folder().to_owned();
        files::create_private_dir(&folder).ok()?;
        let mut file = files::temporary_in(&folder).ok()?;
        file.write_all(&[format!("{}\n", at.millis()).as_bytes(), input].concat()).ok()?;
        file.persist(folder.join(format!("{FILE_OPENING}{:x}", stable_hash(reading.session_id.as_bytes()))))
            .ok()
    };
    // The line is shown even where nothing can be written.
    write();
    Some(without_controls(&reading.line))
}

/// Takes the readings out of the spool.
pub fn take_readings(folder: &Path, sources: Sources) -> Vec<StatusReading> {
    let take = |file: fs::DirEntry| {
        file.file_name().to_str().filter(|name| name.starts_with(FILE_OPENING))?;
        let bytes = json::read_bytes(&file.path()).ok()?;
        fs::remove_file(file.path()).ok()?;
        let text = String::from_utf8_lossy(&bytes);
        let (millis, input) = text.split_once('\n')?;
        let input = json::checked(&json::decode(input.as_bytes()))?;
        Some((sources.status_line()?.read)(&input, Timestamp::from_millis(millis.parse().ok()?)?))
    };
    fs::read_dir(folder).into_iter().flatten().flatten().filter_map(take).collect()
}

pub fn is_ours(command: &str) -> bool {
    as_ours(command).is_some()
}

/// The person's own command, which may lie behind ours.
pub fn own_part(command: &str) -> Option<&str> {
    let own = as_ours(command).map_or(Some(command), |found| Some(found.name("own")?.as_str()));
    own.filter(|own| !own.trim().is_empty())
}

/// What the command must be, given what it is.
pub fn wanted(ours: &HookCommand, command: &str) -> String {
    // On Windows, the agent gives it to Git's bash.
    let line = ours.line(|word| format!("'{}'", word.replace('\\', "/").replace('\'', r"'\''")));
    // It gets its input even after Yardlight has been deleted. On lines of its own, it may end in a comment.
    own_part(command).map_or(line.clone(), |own| format!("{{ {line} --pass || cat; }} | (\n{own}\n)"))
}

/// With no command, the whole entry goes.
pub fn set(settings: &CstObject, key: &str, command: Option<&str>) {
    let Some(command) = command else {
        return settings.get(key).into_iter().for_each(|entry| entry.remove());
    };
    match settings.object_value(key).and_then(|entry| entry.get("command")) {
        Some(known) => known.set_value(command.into()),
        None => {
            let entry = CstInputValue::Object(vec![
                ("type".into(), "command".into()),
                ("command".into(), command.into()),
            ]);
            match settings.get(key) {
                Some(known) => known.set_value(entry),
                None => drop(settings.insert(0, key, entry)),
            }
        }
    }
}
