//! Where Gemini CLI keeps things. Its login lies in the home too.
//!
//! ```text
//! <home>/projects.json
//! <home>/tmp/<project>/.project_root
//! <home>/tmp/<project>/chats/session-<minute>-<start of id>.json[l]
//! <home>/tmp/<project>/chats/<parent's id>/<id>.jsonl
//! <home>/tmp/<project>/<id>/plans/, tracker/
//! ```

use std::{
    fs::File,
    io::{self, Read},
    path::{Path, PathBuf},
    sync::LazyLock,
};

use regex::Regex;
use sha2::{Digest, Sha256};

use crate::{
    Account, Platform,
    model::{Agent, Problem},
    sources::{
        Location, json,
        places::{name, parent_is},
    },
};

pub const GEMINI: Agent = Agent::new("gemini");
const CHATS: &str = "chats";
/// A file's name has only the start of its session's id. The whole is its first member.
const HEADER_BYTES: u64 = 2048;

/// The usual one first. Under the sandbox of macOS, the chats are in a second.
pub fn homes(account: &Account) -> Vec<PathBuf> {
    let Some(above) = account.moved("GEMINI_CLI_HOME").or(account.home()) else { return Vec::new() };
    let sandboxed = Some(above.join(".cache").join(".gemini"))
        .filter(|it| account.platform == Platform::MacOs && it.is_dir());
    [above.join(".gemini")].into_iter().chain(sandboxed).collect()
}

fn is_chats(folder: &Path) -> bool {
    folder.ends_with(CHATS) && folder.parent().is_some_and(|project| parent_is(project, "tmp"))
}

/// It is a project's folder of chats, or one of subagents in that.
pub fn holds_chats(folder: &Path) -> bool {
    is_chats(folder) || (folder.parent().is_some_and(is_chats) && !name(folder).contains('.'))
}

pub fn is_chat(file: &Path) -> bool {
    let Some(stem) = name(file).strip_suffix(".jsonl").or(name(file).strip_suffix(".json")) else {
        return false;
    };
    let has_minute = stem
        .strip_prefix("session-")
        .and_then(|rest| rest.get(..16))
        .is_some_and(|minute| chrono::NaiveDateTime::parse_from_str(minute, "%Y-%m-%dT%H-%M").is_ok());
    let is_left_over = stem.contains(".tmp-") || stem.contains(".unreadable-");
    !is_left_over && (has_minute || file.parent().is_some_and(holds_chats))
}

/// The id of the session that started this one's subagent.
pub fn parent_id(file: &Path) -> Option<String> {
    file.parent().filter(|folder| parent_is(folder, CHATS)).map(|folder| name(folder).to_owned())
}

/// The folder in `tmp` that a chat lies in.
pub fn project_folder(file: &Path) -> Option<&Path> {
    file.ancestors().skip(1).take(2).find(|folder| folder.ends_with(CHATS))?.parent()
}

pub fn home_of(file: &Path) -> Option<&Path> {
    project_folder(file)?.parent().filter(|folder| folder.ends_with("tmp") && is_chat(file))?.parent()
}

/// `None` for a file that is still empty.
pub fn locate(file: &Path) -> Result<Option<Location>, Problem> {
    static ID: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#""sessionId"\s*:\s*"([^"\\]+)""#).expect("valid pattern"));
    let mut bytes = Vec::new();
    // Opening a pipe would wait for ever.
    let opened =
        if file.is_file() { File::open(file) } else { Err(io::Error::other("it is not a regular file")) };
    opened
        .and_then(|it| it.take(HEADER_BYTES).read_to_end(&mut bytes))
        .map_err(|cause| Problem::unreadable(file, &cause))?;
    let id_in = |bytes: &[u8]| ID.captures(&json::decode(bytes)).map(|found| found[1].to_owned());
    // A program that sorts the keys of a `.json` file puts the id after the messages.
    let in_whole = || id_in(&json::read_bytes(file).ok().filter(|_| name(file).ends_with(".json"))?);
    match id_in(&bytes).or_else(in_whole) {
        Some(id) => Ok(Some(Location::new(GEMINI, id, file.into(), vec![file.into()]))),
        None if bytes.is_empty() => Ok(None),
        // Its first line is damaged, and the rest can still be read.
        None if bytes.contains(&b'\n') && name(file).ends_with(".jsonl") => Ok(Some(Location::new(
            GEMINI,
            name(file).trim_end_matches(".jsonl").into(),
            file.into(),
            vec![file.into()],
        ))),
        None => Err(Problem::new(file, "Does not begin with a session's id, so it is left out.")),
    }
}

/// The working folder. The folder in `tmp` is named after it, or in older versions after its hash.
pub fn project(file: &Path) -> Option<String> {
    let folder = project_folder(file)?;
    let own =
        json::read_text(&folder.join(".project_root"), &mut Vec::new()).map(|text| text.trim().to_owned());
    own.filter(|path| !path.is_empty()).or_else(|| {
        let known = json::read_value(&home_of(file)?.join("projects.json"), &mut Vec::new());
        let hash =
            |path: &str| Sha256::digest(path).iter().map(|byte| format!("{byte:02x}")).collect::<String>();
        let mut projects = known["projects"].as_object()?.iter();
        projects
            .find(|(path, slug)| *slug == name(folder) || hash(path) == name(folder))
            .map(|(path, _)| path.clone())
    })
}
