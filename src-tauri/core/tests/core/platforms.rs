//! What differs between Linux, macOS and Windows, tried on whichever runs the tests.

use std::{fs, path::PathBuf};

use serde_json::json;
use yardlight_core::{
    Env,
    Platform::{self, *},
    Yardlight,
    api::*,
    model::*,
};

use crate::{claude::*, states::say, support::*};

#[test]
fn each_system_has_its_data_folder() {
    for (platform, variables, wanted) in [
        (Linux, vec![("HOME", "h")], "h/.local/share/yardlight"),
        (Linux, vec![("HOME", "h"), ("XDG_DATA_HOME", "d")], "d/yardlight"),
        (MacOs, vec![("HOME", "h"), ("XDG_DATA_HOME", "d")], "h/Library/Application Support/yardlight"),
        (Windows, vec![("USERPROFILE", "h")], "h/AppData/Local/yardlight"),
        (Windows, vec![("UserProfile", "h"), ("LocalAppData", "d")], "d/yardlight"),
        (Windows, vec![("HOMEDRIVE", "C:"), ("HOMEPATH", "/h")], "C:/h/AppData/Local/yardlight"),
        (Windows, vec![("USERPROFILE", "h"), ("YARDLIGHT_HOME", "own")], "own"),
    ] {
        assert_eq!(Env::new(platform, variables).data_dir().unwrap(), PathBuf::from(wanted));
    }
}

#[test]
fn only_windows_ignores_the_case_of_a_variable() {
    let has_path = |platform| Env::new(platform, [("Path", "bin")]).text("PATH").is_some();
    assert_eq!([Linux, MacOs, Windows].map(has_path), [false, false, true]);
}

#[test]
fn a_windows_folder_is_one_project_however_it_is_spelled() {
    let home = Home::new();
    let request = json!({ "request": "# Current Working Directory (c:/Users/dev/app) Files" });
    let log = [say("task", "Go"), say("api_req_started", request)];
    write(&home.task_folder("1").join(LOG), &json!(log).to_string());
    let line = json!({ "type": "user", "cwd": "C:\\Users\\dev\\app", "message": { "content": "Go" } });
    write(&home.at(&format!(".claude/projects/C--Users-dev-app/{SESSION}.jsonl")), &format!("{line}\n"));

    let app = home.app();
    app.sync().unwrap();
    let projects = app.status().unwrap().projects;
    let projects: Vec<_> = projects.iter().map(|it| (&*it.path, &*it.name, it.session_count)).collect();
    assert_eq!(projects, [("C:\\Users\\dev\\app", "app", 2)]);
    assert_eq!(ids(&app, SessionQuery { project: Some("app".into()), ..SessionQuery::default() }).len(), 2);
}

/// Installs the hooks from a program at that path, and returns the one that they run.
fn hooks_run(home: &Home, platform: Platform, program: &str) -> PathBuf {
    let mut env = Env::new(platform, [("HOME", home.path.clone()), ("APPDIR", home.at(".mount_Yard"))]);
    write(&home.at(program), program);
    env.program = Some(home.at(program));
    let app = Yardlight::new(env, Options::default()).unwrap();
    let edit = |token| app.edit_agent_settings(None, None, SettingsEdit::InstallHooks, token).unwrap();
    let file = edit(Some(edit(None).token)).file;
    assert!(app.agent_setups().unwrap()[0].installed);
    let settings: serde_json::Value = serde_json::from_slice(&fs::read(file).unwrap()).unwrap();
    settings["hooks"]["Stop"][0]["hooks"][0]["command"].as_str().unwrap().into()
}

#[test]
fn a_hook_never_names_a_program_that_goes_with_its_mount() {
    for (platform, program, lasts) in [
        (Linux, "usr/bin/yardlight", true),
        (Linux, ".mount_Yard/usr/bin/yardlight", false),
        (MacOs, "Applications/Yardlight.app/Contents/MacOS/yardlight", true),
        (MacOs, "AppTranslocation/7F/d/Yardlight.app/Contents/MacOS/yardlight", false),
        (Windows, "AppData/Local/Programs/Yardlight/yardlight.exe", true),
    ] {
        let home = Home::new();
        let run = hooks_run(&home, platform, program);
        assert_eq!((run == home.at(program), fs::read_to_string(run).unwrap().as_str()), (lasts, program));
    }
}

#[cfg(windows)]
#[test]
fn a_note_waits_for_a_program_that_has_the_plan_open() {
    use std::os::windows::fs::OpenOptionsExt;
    const SHARE_READ: u32 = 1;
    let home = Home::with_plan();
    let held = fs::File::options()
        .read(true)
        .share_mode(SHARE_READ)
        .open(home.at(crate::taskmaster::TASKS))
        .unwrap();
    std::thread::spawn(move || {
        std::thread::sleep(std::time::Duration::from_millis(500));
        drop(held);
    });
    assert_eq!(home.append(&home.app(), "5.2", "Waited").unwrap().subtask_id, "5.2");
}
