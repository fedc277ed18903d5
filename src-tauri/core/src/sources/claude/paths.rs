//! Where Claude Code keeps things, and how each is known by its name.
//!
//! ```text
//! <home>/projects/<project>/<session>.jsonl
//! <home>/projects/<project>/<session>/subagents/agent-<id>.jsonl
//! <home>/projects/<project>/<session>/tool-results/<name>
//! <home>/sessions/<pid>.json
//! <home>/tasks/<list>/<n>.json
//! <home>/teams/<list>/config.json
//! ```

use std::{
    fs,
    path::{Path, PathBuf},
};

use crate::{
    Account,
    model::Agent,
    sources::{
        Location, Root,
        places::{name, parent_is},
    },
    text::is_uuid,
};

pub const CLAUDE: Agent = Agent::new("claude");
const SUBAGENTS: &str = "subagents";
/// With `sessions`, the only folders of a home that are read. Its login lies beside them.
const PARTS: [(&str, &str); 3] = [("projects", "transcripts"), ("tasks", "task lists"), ("teams", "teams")];

/// The folder that Claude Code uses in this environment.
pub fn home(account: &Account) -> Option<PathBuf> {
    account.moved("CLAUDE_CONFIG_DIR").or_else(|| Some(account.home()?.join(".claude")))
}

pub fn roots(home: &Path) -> Vec<Root> {
    PARTS.map(|(part, label)| Root { path: home.join(part), label: format!("Claude Code {label}") }).into()
}

/// Where each running session keeps a file.
pub fn running(home: &Path) -> PathBuf {
    home.join("sessions")
}

/// Whether a folder is a Claude Code home, though it may hold no session yet.
pub fn looks_like_home(folder: &Path) -> bool {
    let has_part = PARTS.iter().any(|(part, _)| folder.join(part).is_dir());
    let (is_named, has_settings) =
        (name(folder).to_lowercase().contains("claude"), folder.join("settings.json").is_file());
    // Many programs have a file of that name, and hide their folders. A project's own `.claude` is no account's.
    let is_new_account = || {
        let is_alone =
            !name(folder).starts_with('.') && folder.read_dir().is_ok_and(|entries| entries.count() == 1);
        (is_named || is_alone || folder.join(".claude.json").is_file())
            && !folder.with_file_name(".git").exists()
    };
    (has_part && (has_settings || name(folder).starts_with(".claude"))) || (has_settings && is_new_account())
}

/// The home that a transcript or a list's folder lies in.
pub fn home_of(place: &Path) -> Option<PathBuf> {
    let (part, wanted) = match lead_transcript(place) {
        Some(lead) => (lead.parent()?.parent()?.to_owned(), "projects"),
        None => (place.parent()?.to_owned(), "tasks"),
    };
    part.parent().filter(|_| part.ends_with(wanted)).map(Path::to_owned)
}

/// The session's folder, for a subagent's transcript. Workflows nest theirs two levels deeper.
fn session_folder(file: &Path) -> Option<&Path> {
    file.ancestors().skip(1).take(3).find(|folder| folder.ends_with(SUBAGENTS))?.parent()
}

fn transcript_beside(session_folder: &Path) -> PathBuf {
    session_folder.with_file_name(format!("{}.jsonl", name(session_folder)))
}

/// The transcript of the main session, for itself, its subagents or their folder.
pub fn lead_transcript(place: &Path) -> Option<PathBuf> {
    if place.ends_with(SUBAGENTS) {
        return place.parent().map(transcript_beside);
    }
    name(place).ends_with(".jsonl").then(|| session_folder(place).map_or(place.to_owned(), transcript_beside))
}

/// The id of the session that started this transcript's subagent.
pub fn parent_id(file: &Path) -> Option<String> {
    session_folder(file).map(|folder| name(folder).to_owned())
}

pub fn subagent_id(session_id: &str, agent_id: &str) -> String {
    crate::model::subagent_id(session_id, &format!("agent-{agent_id}"))
}

/// Any `.jsonl` file as a session.
pub fn transcript(file: &Path) -> Option<Location> {
    let stem = name(file).strip_suffix(".jsonl").filter(|stem| !stem.is_empty())?;
    let (id, files) = match parent_id(file) {
        Some(parent) => (
            subagent_id(&parent, stem.strip_prefix("agent-")?),
            vec![file.to_owned(), file.with_file_name(format!("{stem}.meta.json"))],
        ),
        None => (stem.to_owned(), vec![file.to_owned()]),
    };
    Some(Location::new(CLAUDE, id, file.to_owned(), files))
}

/// Other programs write `.jsonl` too, so an unasked-for file counts only by its name or its place.
fn is_expected(file: &Path) -> bool {
    let stem = name(file).strip_suffix(".jsonl").unwrap_or_default();
    let in_project = file.parent().is_some_and(|folder| parent_is(folder, "projects"));
    match stem.starts_with("agent-") {
        true => session_folder(file).is_some(),
        false => is_uuid(stem) || (in_project && !stem.is_empty() && !stem.starts_with('.')),
    }
}

/// The transcripts in a folder, each followed by those of its subagents.
pub fn locate(folder: &Path, names: &[String]) -> Vec<Location> {
    if folder.ends_with(SUBAGENTS) {
        return subagents(folder, 2);
    }
    let has = |name: &str| names.binary_search_by(|other| other.as_str().cmp(name)).is_ok();
    let mut locations = Vec::new();
    for name in names {
        match name.strip_suffix(".jsonl").map(|stem| (stem, folder.join(name))) {
            Some((stem, file)) if is_expected(&file) => {
                locations.extend(transcript(&file));
                locations.extend(if has(stem) { subagents_of(&file) } else { Vec::new() });
            }
            // Subagents can outlast their session's transcript.
            None if is_uuid(name) && parent_is(folder, "projects") && !has(&format!("{name}.jsonl")) => {
                locations.extend(subagents(&folder.join(name).join(SUBAGENTS), 2));
            }
            _ => {}
        }
    }
    locations
}

pub fn subagents_of(transcript: &Path) -> Vec<Location> {
    subagents(&transcript.with_extension("").join(SUBAGENTS), 2)
}

fn subagents(folder: &Path, depth: usize) -> Vec<Location> {
    let mut entries: Vec<_> = fs::read_dir(folder).into_iter().flatten().flatten().collect();
    entries.sort_by_key(fs::DirEntry::file_name);
    let found = entries.iter().flat_map(|entry| match entry.file_type().is_ok_and(|kind| kind.is_dir()) {
        true if depth > 0 => subagents(&entry.path(), depth - 1),
        true => Vec::new(),
        false => transcript(&entry.path()).into_iter().collect(),
    });
    found.collect()
}

/// What to look at again when a path that belongs to a transcript changes.
pub fn place_of(path: &Path) -> Option<PathBuf> {
    if let Some(stem) = name(path).strip_suffix(".meta.json").filter(|_| session_folder(path).is_some()) {
        return Some(path.with_file_name(format!("{stem}.jsonl")));
    }
    if is_expected(path) || path.ends_with(SUBAGENTS) {
        return Some(path.to_owned());
    }
    let in_project = || path.parent().is_some_and(|folder| parent_is(folder, "projects"));
    (is_uuid(name(path)) && (in_project() || transcript_beside(path).is_file())).then(|| path.join(SUBAGENTS))
}

/// The folders in which a change to a transcript, or a new subagent, shows.
pub fn folders_to_watch(place: &Path) -> Option<Vec<PathBuf>> {
    let lead = lead_transcript(place)?;
    let own = if place.ends_with(SUBAGENTS) { place } else { place.parent()? };
    Some(vec![lead.with_extension(""), own.to_owned()])
}

/// The folder in which a session's large tool outputs are kept.
pub fn tool_results(transcript: &Path) -> Option<PathBuf> {
    Some(lead_transcript(transcript)?.with_extension("").join("tool-results"))
}

/// The repository that a worktree of Claude Code's own making lies in.
pub fn repository_of_worktree(folder: &str) -> Option<String> {
    let end = folder.replace('\\', "/").find("/.claude/worktrees/")?;
    Some(folder[..end].to_owned())
}
