//! The well-known agents that have no source. A person who runs one must know that Now says nothing of it.

use crate::{Account, model::Field};

/// Each with the folders, below the home, that it makes when it is used. None of them is opened.
const AGENTS: [(&str, &[&str]); 11] = [
    ("Aider", &[".aider"]),
    ("Amp", &[".local/share/amp"]),
    ("Antigravity", &[".gemini/antigravity", ".gemini/antigravity-cli"]),
    ("Continue", &[".continue/sessions"]),
    ("Crush", &[".local/share/crush"]),
    ("Cursor", &[".cursor"]),
    ("Factory Droid", &[".factory/sessions"]),
    ("Goose", &[".local/share/goose", "AppData/Roaming/Block/goose"]),
    ("Kiro", &[".kiro"]),
    ("Qwen Code", &[".qwen"]),
    ("Windsurf", &[".codeium/windsurf"]),
];

/// Each one's name, with the folder that shows it to be installed.
pub fn unread_agents(account: &Account) -> Vec<Field> {
    let installed = |(name, folders): &(&str, &[&str])| {
        let home = account.home()?;
        let folder = folders.iter().map(|folder| home.join(folder)).find(|folder| folder.is_dir())?;
        Some(Field::new(*name, folder.display().to_string()))
    };
    AGENTS.iter().filter_map(installed).collect()
}
