//! Where Codex keeps things, and how each is known by its name. Its login lies in the home too.
//!
//! ```text
//! <home>/sessions/YYYY/MM/DD/rollout-<time>-<thread>[_<rollout>].jsonl[.zst]
//! <home>/archived_sessions/rollout-….jsonl[.zst]
//! ```

use std::path::{Path, PathBuf};

use super::titles;
use crate::{
    Account,
    model::Agent,
    sources::{Location, Root, places::name},
    text::is_uuid,
};

pub const CODEX: Agent = Agent::new("codex");
const PARTS: [(&str, &str); 2] = [("sessions", "sessions"), ("archived_sessions", "archive")];
const UUID_CHARS: usize = 36;

pub fn home(account: &Account) -> Option<PathBuf> {
    account.moved("CODEX_HOME").or_else(|| Some(account.home()?.join(".codex")))
}

pub fn roots(home: &Path) -> Vec<Root> {
    PARTS.map(|(part, label)| Root { path: home.join(part), label: format!("Codex {label}") }).into()
}

pub fn looks_like_home(folder: &Path) -> bool {
    folder.join("sessions").is_dir()
        && (name(folder).starts_with(".codex") || folder.join("session_index.jsonl").is_file())
}

pub fn home_of(rollout: &Path) -> Option<&Path> {
    let part = rollout.ancestors().skip(1).find(|folder| !is_date_folder(folder))?;
    part.parent().filter(|_| is_rollout(rollout) && PARTS.iter().any(|(known, _)| part.ends_with(known)))
}

/// That of a year, a month or a day.
pub fn is_date_folder(folder: &Path) -> bool {
    let is_number = |folder: &&Path| {
        matches!(name(folder).len(), 2 | 4) && name(folder).bytes().all(|it| it.is_ascii_digit())
    };
    let depth = folder.ancestors().take_while(is_number).count();
    (1..=3).contains(&depth) && folder.ancestors().nth(depth).is_some_and(|top| top.ends_with("sessions"))
}

fn stem(file: &Path) -> Option<&str> {
    name(file).trim_end_matches(".zst").strip_suffix(".jsonl")?.strip_prefix("rollout-")
}

pub fn is_rollout(file: &Path) -> bool {
    stem(file).is_some()
}

/// `None` for a compressed file whose plain twin is there.
pub fn locate(file: &Path) -> Option<Location> {
    if file.extension()? == "zst" && file.with_extension("").is_file() {
        return None;
    }
    let stem = stem(file)?;
    let (rest, rewind) = stem.rsplit_once('_').filter(|(_, id)| is_uuid(id)).unwrap_or((stem, ""));
    let id = rest.get(rest.len().saturating_sub(UUID_CHARS)..).filter(|id| is_uuid(id)).unwrap_or(rest);
    // The id of a rewind's file starts with its time.
    let part = rewind.replace('-', "").get(..16).and_then(|start| u64::from_str_radix(start, 16).ok());
    let title = home_of(file).and_then(|home| titles::title(home, id));
    Some(Location {
        part: part.unwrap_or(0),
        title,
        ..Location::new(CODEX, id.into(), file.into(), vec![file.into()])
    })
}
