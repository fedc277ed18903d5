//! Edits to Claude Code's settings.json.

use std::{fs, path::PathBuf};

use serde_json::{Value, json};
use yardlight_core::{ErrorCode, Result, Yardlight, api::*};

use crate::{claude::write, support::*};

const THEIRS: &str = "{\r\n\t\"model\":   \"big\",\r\n\t\"limit\": 1e3,\r\n\t\"env\": {\r\n\t\t\"SERVICE_API_KEY\": \"hush\"\r\n\t},\r\n\t\"hooks\": {\r\n\t\t\"PostToolUse\": [\r\n\t\t\t{ \"hooks\": [{ \"type\": \"command\", \"command\": \"lint \\u00e9\" }] }\r\n\t\t]\r\n\t}\r\n}";

fn app(home: &Home, program: &str) -> (Yardlight, PathBuf) {
    let mut env = home.env();
    env.program = Some(program.into());
    (Yardlight::new(env, Options::default()).unwrap(), home.at(".claude/settings.json"))
}

fn apply(app: &Yardlight, edit: SettingsEdit) -> Result<SettingsChange> {
    let shown = app.edit_agent_settings(None, None, edit, None)?;
    app.edit_agent_settings(None, None, edit, Some(shown.token))
}

#[test]
fn installing_is_shown_first_backed_up_done_once_and_undone_to_the_byte() {
    let home = Home::new();
    let (app, file) = app(&home, "/opt/my tools/yardlight");
    write(&file, THEIRS);
    let shown = app.edit_agent_settings(None, None, SettingsEdit::InstallHooks, None).unwrap();
    assert!(shown.diff.contains("/opt/my tools/yardlight") && !shown.changed);
    assert_eq!(fs::read_to_string(&file).unwrap(), THEIRS);

    let done = apply(&app, SettingsEdit::InstallHooks).unwrap();
    assert_eq!(fs::read_to_string(done.backup.unwrap()).unwrap(), THEIRS);
    let settings: Value = serde_json::from_slice(&fs::read(&file).unwrap()).unwrap();
    let hook = json!({ "type": "command", "command": "/opt/my tools/yardlight", "args": ["hook"], "async": true, "timeout": 5 });
    assert_eq!(settings["hooks"]["PostToolUse"][1]["hooks"], json!([hook]));
    assert_eq!(app.agent_setups().unwrap()[0].hooks, HookState::Installed);

    let again = apply(&app, SettingsEdit::InstallHooks).unwrap();
    assert_eq!((again.changed, again.backup, again.diff), (false, None, String::new()));
    apply(&app, SettingsEdit::UninstallHooks).unwrap();
    assert_eq!(fs::read_to_string(&file).unwrap(), THEIRS);
}

#[test]
fn hooks_from_another_place_are_replaced_and_nothing_is_left_behind() {
    let home = Home::new();
    apply(&app(&home, "/old/yardlight").0, SettingsEdit::InstallHooks).unwrap();
    let (app, file) = app(&home, "/new/yardlight");
    assert_eq!(app.agent_setups().unwrap()[0].hooks, HookState::Outdated);
    apply(&app, SettingsEdit::InstallHooks).unwrap();
    assert!(!fs::read_to_string(&file).unwrap().contains("/old/"));
    apply(&app, SettingsEdit::UninstallHooks).unwrap();
    assert!(!file.exists());
}

#[test]
fn any_run_of_installs_is_undone_to_the_byte_and_a_file_that_was_there_stays() {
    use SettingsEdit::*;
    for theirs in [
        "{\n  \"hooks\": {}\n}\n",
        r#"{"hooks":{"Stop":[]}}"#,
        r#"{"hooks":{},"statusLine":{"command":"echo \u00e9"}}"#,
        "",
        THEIRS,
    ] {
        for edits in [&[InstallHooks, EnableAnswers][..], &[EnableAnswers, DisableAnswers, EnableAnswers]] {
            let home = Home::new();
            let (old, file) = app(&home, "/old/yardlight");
            write(&file, theirs);
            edits.iter().for_each(|edit| drop(apply(&old, *edit).unwrap()));
            let new = app(&home, "/new/yardlight").0;
            [InstallHooks, UninstallHooks].into_iter().for_each(|edit| drop(apply(&new, edit).unwrap()));
            assert_eq!(fs::read_to_string(&file).unwrap(), theirs);

            for installs in [[InstallHooks, InstallStatusLine], [InstallStatusLine, InstallHooks]] {
                for removals in [[UninstallHooks, UninstallStatusLine], [UninstallStatusLine, UninstallHooks]]
                {
                    installs.into_iter().chain(removals).for_each(|edit| drop(apply(&new, edit).unwrap()));
                    assert_eq!(fs::read_to_string(&file).unwrap(), theirs, "{installs:?} {removals:?}");
                }
            }
        }
    }
}

#[test]
fn empty_lists_of_the_persons_own_outlast_the_hooks_though_the_file_has_changed_since() {
    let home = Home::new();
    let (app, file) = app(&home, "/bin/yardlight");
    write(&file, r#"{"model":"old","hooks":{"Stop":[]}}"#);
    apply(&app, SettingsEdit::InstallHooks).unwrap();
    edit(&file, |text| text.replace("old", "new"));
    apply(&app, SettingsEdit::UninstallHooks).unwrap();
    let left: Value = serde_json::from_slice(&fs::read(&file).unwrap()).unwrap();
    assert_eq!(left, json!({ "model": "new", "hooks": { "Stop": [] } }));
}

#[test]
fn turning_answering_on_gives_the_same_text_as_installing_with_it() {
    let texts = [&[SettingsEdit::InstallHooks][..], &[]].map(|first| {
        let home = Home::new();
        let (app, file) = app(&home, "/bin/yardlight");
        write(&file, THEIRS);
        first.iter().chain(&[SettingsEdit::EnableAnswers]).for_each(|edit| drop(apply(&app, *edit).unwrap()));
        fs::read_to_string(file).unwrap()
    });
    assert_eq!(texts[0], texts[1]);
}

#[test]
fn the_task_tools_are_turned_on_and_no_key_is_shown() {
    let home = Home::new();
    let (app, file) = app(&home, "/bin/yardlight");
    write(&file, THEIRS);
    let done = apply(&app, SettingsEdit::EnableTaskTools).unwrap();
    assert!(done.diff.contains("SERVICE_API_KEY") && !done.diff.contains("hush"));
    assert_eq!(
        fs::read_to_string(&file).unwrap().replace("\t\t\"CLAUDE_CODE_ENABLE_TODO_TOOLS\": \"1\",\r\n", ""),
        THEIRS
    );
    assert!(app.agent_setups().unwrap()[0].task_tools_enabled);

    write(&file, r#"{"env":{"DB":"postgres://me:hunter2hunter2@db/shop"}}"#);
    let shown = app.edit_agent_settings(None, None, SettingsEdit::InstallHooks, None).unwrap();
    assert!(shown.diff.contains("postgres://") && !shown.diff.contains("hunter2"));
}

#[test]
fn a_file_that_cannot_be_understood_or_has_changed_is_left_alone() {
    let home = Home::new();
    let (app, file) = app(&home, "/bin/yardlight");
    for bad in [
        "{\"a\": 1,}",
        "// note\n{}",
        "[]",
        "{\"hooks\": []}",
        "{\"hooks\": {\"Stop\": 1}}",
        "{\"hooks\": {}, \"hooks\": {}}",
    ] {
        write(&file, bad);
        assert!(apply(&app, SettingsEdit::InstallHooks).unwrap_err().message.contains(&text(&file)), "{bad}");
        assert_eq!(
            (fs::read_to_string(&file).unwrap(), fs::read_dir(home.at(".claude")).unwrap().count()),
            (bad.into(), 1)
        );
    }
    write(&file, "{}");
    let shown = app.edit_agent_settings(None, None, SettingsEdit::InstallHooks, None).unwrap();
    write(&file, "{\"model\": \"new\"}");
    assert_eq!(
        app.edit_agent_settings(None, None, SettingsEdit::InstallHooks, Some(shown.token)).unwrap_err().code,
        ErrorCode::Conflict
    );
    assert_eq!(
        app.edit_agent_settings(None, Some(text(&home.path)), SettingsEdit::InstallHooks, None)
            .unwrap_err()
            .code,
        ErrorCode::NotFound
    );
}

#[cfg(unix)]
#[test]
fn a_link_stays_a_link_and_permissions_stay() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let home = Home::new();
    let (app, file) = app(&home, "/bin/yardlight");
    let real = home.at("dotfiles/claude.json");
    write(&real, "{}");
    fs::set_permissions(&real, fs::Permissions::from_mode(0o640)).unwrap();
    fs::create_dir(home.at(".claude")).unwrap();
    symlink(&real, &file).unwrap();
    apply(&app, SettingsEdit::InstallHooks).unwrap();
    assert!(file.is_symlink() && fs::read_to_string(&real).unwrap().contains("PostToolUse"));
    assert_eq!(fs::metadata(&real).unwrap().permissions().mode() & 0o777, 0o640);
}
