//! The link or the command that leads back to a session in its own program.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use crate::{
    Platform,
    model::{EditorLink, Shell, WayBack},
    sources::Resume,
    text::{for_powershell, without_controls},
};

/// Each editor's name, as its settings folder gives it, with the scheme of its links.
const EDITORS: [(&str, &str); 9] = [
    ("VS Code", "vscode"),
    ("Code - Insiders", "vscode-insiders"),
    ("Code - OSS", "code-oss"),
    ("VSCodium", "vscodium"),
    ("Cursor", "cursor"),
    ("Windsurf", "windsurf"),
    ("Antigravity", "antigravity"),
    ("Trae", "trae"),
    ("Kiro", "kiro"),
];
const IN_PATH: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b':').remove(b'-').remove(b'_').remove(b'.');

pub fn editor_names() -> Vec<String> {
    EDITORS.map(|(name, _)| name.into()).into()
}

/// Editors' links can do more than open a folder, and no other kind is followed.
pub fn is_editor_url(url: &str) -> bool {
    url.split_once("://file/").is_some_and(|(scheme, _)| EDITORS.iter().any(|(_, known)| *known == scheme))
}

pub fn editor_link(editor: &str, project: Option<&str>) -> Option<EditorLink> {
    let ((name, scheme), path) =
        (EDITORS.iter().find(|(name, _)| *name == editor)?, project?.replace('\\', "/"));
    // Without `_blank`, the folder could replace another in its window, and end the agent there.
    let url = format!(
        "{scheme}://file/{}?windowId=_blank",
        utf8_percent_encode(path.trim_start_matches('/'), IN_PATH)
    );
    Some(EditorLink { name: (*name).into(), url })
}

pub fn way_back(
    id: &str,
    project: Option<&str>,
    editor: Option<&str>,
    resume: Option<Resume>,
    platform: Platform,
) -> WayBack {
    // A session whose id another has too is told from it by a number, which its agent does not know.
    let id =
        id.rsplit_once('~').filter(|(_, number)| number.parse::<u32>().is_ok()).map_or(id, |(own, _)| own);
    let command = resume.and_then(|Resume { words, variable }| {
        let variable = variable.as_ref().map(|(name, path)| (name, path.to_string_lossy()));
        let (shell, gap) = (Shell::usual_on(platform), if words.ends_with('=') { "" } else { " " });
        let quoted = |text: &str| match shell {
            Shell::PowerShell => Some(for_powershell(text)),
            _ => shlex::try_quote(text).ok().map(String::from),
        };
        let setting = match (variable, shell) {
            (Some((name, path)), Shell::PowerShell) => format!("$env:{name} = {}; ", quoted(&path)?),
            (Some((name, path)), _) => format!("{name}={} ", quoted(&path)?),
            (None, _) => String::new(),
        };
        let command = shell.in_folder(project.and_then(quoted), format!("{setting}{words}{gap}{id}"));
        // It is pasted into a shell, and an agent's files chose its parts.
        let is_plain_id =
            !id.starts_with('-') && id.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
        (is_plain_id && without_controls(&command) == command && !command.contains(['\n', '\t']))
            .then_some(command)
    });
    WayBack {
        editor: editor.and_then(|editor| editor_link(editor, project)),
        resume_command: command,
        is_running: None,
    }
}
