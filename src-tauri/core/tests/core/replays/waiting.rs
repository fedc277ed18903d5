//! Who is said to need the person, for which request, and for how long.

use serde_json::json;
use yardlight_core::{api::*, model::*};

use super::claude_player::*;
use crate::{claude::*, states::*, support::*};

fn read(file: &str) -> Call {
    Call::new("Read", json!({ "file_path": file }), json!({}))
}

#[test]
fn a_live_agent_waits_for_days_and_one_in_a_container_while_its_files_say_so() {
    play(|claude| {
        let (mut helper, call) = (claude.prompt("Go").hand_out("ash"), bash("./fell"));
        claude
            .helper_asks(&mut helper, &call)
            .dialog(&call, Some("ash"))
            .wait(72 * HOUR)
            .is("NeedsYou: wants to run ./fell");
    });
    play(|claude| {
        claude.process = json!({ "pid": dead_pid(), "pidDomain": "linux:box:pid:[1]" });
        let call = bash("./fell");
        claude
            .prompt("Go")
            .ask(&[&call])
            .dialog(&call, None)
            .wait(10 * HOUR)
            .is("NeedsYou: wants to run ./fell");
        claude.status("busy").start(&call).wait(10 * MINUTE).is("Working: running ./fell");
    });
}

#[test]
fn of_two_subagents_the_one_that_asks_is_named_and_the_other_resets_nothing() {
    play(|claude| {
        let (mut ash, mut elm, call) =
            (claude.prompt("Go").hand_out("ash"), claude.hand_out("elm"), bash("rm -rf shed"));
        claude.helper_asks(&mut ash, &call).dialog(&call, Some("ash"));
        let first = read("README.md");
        let since =
            claude.helper_asks(&mut elm, &first).is("NeedsYou: wants to run rm -rf shed").state().since;
        elm.answer(&first, "ok", false);
        claude.wait(MINUTE).helper_asks(&mut elm, &read("NOTES.md")).is("NeedsYou: wants to run rm -rf shed");
        assert_eq!(claude.state().since, since);

        claude.app.dismiss(vec![SESSION.into()], true).unwrap();
        claude.wait(MINUTE).helper_asks(&mut elm, &read("MORE.md")).is("Idle: has been seen or dismissed");
    });
}

#[test]
fn where_the_files_do_not_say_which_call_waits_none_is_named() {
    play(|claude| {
        let (mut ash, mut elm, call) =
            (claude.prompt("Go").hand_out("ash"), claude.hand_out("elm"), bash("./fell"));
        claude
            .helper_asks(&mut ash, &call)
            .helper_asks(&mut elm, &bash("./plant"))
            .dialog(&call, Some("ash"));
        let unnamed = "NeedsYou: waits for your permission, but its files do not say for which call";
        claude.is(if claude.is_hooked { "NeedsYou: wants to run ./fell" } else { unnamed });
        assert_eq!(claude.state().request.is_some(), claude.is_hooked);
    });
}

#[test]
fn the_whole_request_can_be_read() {
    let script = (0..300).map(|line| format!("echo {line}")).collect::<Vec<_>>().join("\n");
    let tool = Call::new("mcp__db__query", json!({ "sql": "DROP TABLE beds", "limit": 3 }), json!({}));
    for (call, field, value) in [(bash(&script), "command", &*script), (tool, "sql", "DROP TABLE beds")] {
        play(|claude| {
            let request = claude.prompt("Go").ask(&[&call]).dialog(&call, None).state().request.unwrap();
            assert_eq!((&*request.tool, request.folder.as_deref()), (call.tool, Some("/work/app")));
            assert!(request.input.iter().any(|it| it.name == field && it.value == value));
        });
    }
}

#[test]
fn a_dismissed_row_returns_when_its_state_changes_and_stays_back() {
    play(|claude| {
        let call = bash("./mow");
        claude.prompt("Mow").is("Working").app.dismiss(vec![SESSION.into()], true).unwrap();
        claude
            .is("Idle")
            .ask(&[&call])
            .dialog(&call, None)
            .is("NeedsYou")
            .status("busy")
            .start(&call)
            .is("Working");
    });
}

#[test]
fn a_muted_project_stays_on_now_and_leaves_the_tray() {
    play(|claude| {
        let call = question();
        claude.prompt("Go").ask(&[&call]).dialog(&call, None).is("NeedsYou");
        for (muted, lamp) in [(true, Lamp::Idle), (false, Lamp::NeedsYou)] {
            assert_eq!(claude.app.mute_project("app".into(), muted).unwrap(), "/work/app");
            let state = claude.is("NeedsYou").state();
            assert_eq!(
                (state.muted, TrayModel::of(std::slice::from_ref(&state), false, state.since).lamp),
                (muted, lamp)
            );
        }
        assert!(claude.app.mute_project("elsewhere".into(), true).is_err());
    });
}

#[test]
fn a_list_of_running_sessions_that_cannot_be_read_is_a_named_problem() {
    let home = Home::new();
    home.transcript(SESSION).user("Go");
    let file = home.at(".claude/sessions/7.json");
    write(&file, "{ not JSON");
    filetime::set_file_mtime(&file, filetime::FileTime::from_unix_time(START / 1000, 0)).unwrap();
    set_clock(START + SECOND);
    let app = home.timed_app();
    assert_eq!(state_of(&app, SESSION).unwrap().state, State::Working);
    assert_eq!(app.problems().unwrap().iter().map(|it| &it.path).collect::<Vec<_>>(), [&text(&file)]);
}

#[test]
fn a_read_outside_the_working_folder_is_asked_about_like_any_call() {
    play(|claude| {
        let (outside, next) = (read("/etc/hosts"), bash("./fell"));
        claude
            .prompt("Go")
            .ask(&[&outside, &next])
            .dialog(&outside, None)
            .is("NeedsYou: wants to read /etc/hosts");
    });
}
