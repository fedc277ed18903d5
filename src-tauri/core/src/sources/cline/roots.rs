//! Where the three agents keep their sessions.

use std::{
    fs,
    path::{Path, PathBuf},
};

use serde_json::Value;

use super::agents;
use crate::{
    Account,
    model::Agent,
    sources::{
        Root,
        json::{self, Members},
    },
};

struct Extension {
    id: &'static str,
    agent: Agent,
    /// The editor setting that moves its store.
    storage_setting: Option<&'static str>,
}

static EXTENSIONS: [Extension; 6] = [
    Extension { id: "saoudrizwan.claude-dev", agent: agents::CLINE, storage_setting: None },
    Extension { id: "saoudrizwan.cline-nightly", agent: agents::CLINE, storage_setting: None },
    Extension { id: "asbx.amzn-cline", agent: agents::CLINE, storage_setting: None },
    Extension { id: "caretive.caret", agent: agents::CLINE, storage_setting: None },
    Extension {
        id: "rooveterinaryinc.roo-cline",
        agent: agents::ROO,
        storage_setting: Some("roo-cline.customStoragePath"),
    },
    Extension {
        id: "kilocode.kilo-code",
        agent: agents::KILO,
        storage_setting: Some("kilo-code.customStoragePath"),
    },
];

static COMMAND_LINE_STORES: [(&str, Agent); 2] =
    [(".vscode-mock/global-storage/tasks", agents::ROO), (".kilocode/cli/global/tasks", agents::KILO)];

pub fn roots(account: &Account) -> Vec<Root> {
    let mut roots = Vec::new();
    for editor in editor_folders(account) {
        let name = editor_name(&editor);
        let mut settings = None;
        for extension in &EXTENSIONS {
            let storage = editor.join("User").join("globalStorage").join(extension.id);
            if !storage.exists() {
                continue;
            }
            let label = format!("{} in {name}", agents::label(&extension.agent));
            roots.push(Root { path: storage.join("tasks"), label: label.clone() });
            let Some(key) = extension.storage_setting else { continue };
            let moved = settings
                .get_or_insert_with(|| read_settings(&editor))
                .iter()
                .filter_map(|file| file.text(key));
            roots.extend(moved.map(|path| Root {
                path: account.expand_home(path).join("tasks"),
                label: format!("{label}, moved"),
            }));
        }
    }

    let cline_dir = account.path("CLINE_DIR").or_else(|| Some(account.home()?.join(".cline")));
    let default_data = cline_dir.map(|dir| dir.join("data"));
    let data = account.path("CLINE_DATA_DIR").or(default_data.clone());
    let sessions = account.path("CLINE_SESSION_DATA_DIR").or(data.as_ref().map(|dir| dir.join("sessions")));
    for dir in [default_data, data].into_iter().flatten() {
        roots.push(Root { path: dir.join("tasks"), label: "Cline in JetBrains or a terminal".into() });
    }
    roots.extend(sessions.map(|path| Root { path, label: "Cline sessions".into() }));

    for (store, agent) in &COMMAND_LINE_STORES {
        let path = account.home().map(|home| home.join(store)).filter(|path| path.exists());
        roots
            .extend(path.map(|path| Root { path, label: format!("{} in a terminal", agents::label(agent)) }));
    }
    roots
}

pub fn searched_places(account: &Account) -> Vec<String> {
    let store = Path::new("User").join("globalStorage");
    let editors = account.config_dir().map(|dir| dir.join("<any editor>").join(&store));
    let servers = account.home().map(|home| home.join(".<any editor>-server").join("data").join(&store));
    editors.into_iter().chain(servers).map(|path| path.display().to_string()).collect()
}

/// The user-data folder of every editor of the VS Code family. They are known by their
/// layout rather than by name, so that a new editor needs no code.
fn editor_folders(account: &Account) -> Vec<PathBuf> {
    let mut folders: Vec<_> = account
        .config_dir()
        .iter()
        .chain(&account.path("VSCODE_APPDATA"))
        .flat_map(|dir| children(dir))
        .collect();
    folders.extend(account.path("VSCODE_PORTABLE").map(|dir| dir.join("user-data")));
    if let Some(home) = account.home() {
        let flatpaks = children(&home.join(".var/app"));
        folders.extend(flatpaks.iter().flat_map(|app| children(&app.join("config"))));
        // Only dot folders: looking into Documents or Desktop makes macOS ask for permission.
        let servers = children(&home).into_iter().filter(|dir| is_server(&file_name(dir)));
        folders.extend(servers.map(|dir| dir.join("data")));
        let shared = account.path("XDG_DATA_HOME").unwrap_or_else(|| home.join(".local/share"));
        folders.push(shared.join("code-server"));
    }
    folders.retain(|folder| folder.join("User").join("globalStorage").is_dir());
    folders
}

fn is_server(name: &str) -> bool {
    name.starts_with('.') && (name.contains("-server") || name.contains("-remote"))
}

fn children(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut paths: Vec<_> = entries.map(|entry| entry.path()).collect();
    paths.sort();
    paths
}

fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

fn editor_name(user_data: &Path) -> String {
    match file_name(user_data).as_str() {
        "data" => user_data.parent().map(file_name).unwrap_or_default().trim_start_matches('.').into(),
        "user-data" => "a portable editor".into(),
        "Code" => "VS Code".into(),
        name => name.into(),
    }
}

/// An editor's settings allow comments. Their faults are the editor's to report.
fn read_settings(user_data: &Path) -> Vec<Value> {
    let read = |scope| json::read_text(&user_data.join(scope).join("settings.json"), &mut Vec::new());
    let texts =
        ["User", "Machine"].into_iter().filter_map(read).filter(|text| text.contains("customStoragePath"));
    texts.filter_map(|text| jsonc_parser::parse_to_serde_value(&text, &Default::default()).ok()).collect()
}

/// The agent and editor that a task folder's own path gives away.
pub fn origin(task_folder: &Path) -> (Option<Agent>, Option<String>) {
    let Some(store) = task_folder.parent() else { return (None, None) };
    if let Some((_, agent)) = COMMAND_LINE_STORES.iter().find(|(path, _)| store.ends_with(path)) {
        return (Some(agent.clone()), None);
    }
    let extension = store
        .parent()
        .and_then(|storage| EXTENSIONS.iter().find(|extension| storage.ends_with(extension.id)));
    let in_editor = store.ancestors().nth(2).is_some_and(|dir| dir.ends_with("User/globalStorage"));
    let editor = store.ancestors().nth(4).filter(|_| in_editor).map(editor_name);
    (extension.map(|extension| extension.agent.clone()), editor)
}
