//! What is kept of a session, for how long, and by which ids it is found.

use std::fs;

use serde_json::json;
use yardlight_core::{ErrorCode, Yardlight, api::*, model::*};

use crate::{claude::*, support::*};

const DAY: i64 = 86_400_000;
/// The part that every invented credential here has.
const SECRET: &str = "Zq7x9Kp2Wm4Lr8Tn";

fn export(app: &Yardlight) -> String {
    let options = ExportOptions { format: ExportFormat::Json, subtask: None };
    app.export_session(SESSION.into(), options).unwrap().content
}

/// They are put together here, so that no scanner takes this file for a leak.
fn credentials() -> Vec<String> {
    let long = SECRET.repeat(3);
    let mut all: Vec<_> =
        ["sk-ant-api03-", "sk-proj-", "sk-", "ghp_", "github_pat_", "glpat-", "xoxb-", "sk_live_", "hf_"]
            .map(|start| format!("{start}{long}"))
            .into();
    all.extend(["glrt-", "xapp-", "sb_secret_"].map(|start| format!("{start}{long}")));
    all.extend(["ABSK", "bedrock-api-key-", "hvs.", "ATATT3"].map(|start| format!("{start}{long}{long}")));
    all.push(format!("cio{SECRET}{SECRET}"));
    all.push(format!("AIza{}", &long[..35]));
    all.push(format!("eyJ{SECRET}.eyJ{SECRET}.{SECRET}"));
    all.push(format!("postgres://app:{SECRET}@db.example.com/shop"));
    all.push(format!("-----BEGIN RSA {0}-----\n{long}\n{long}\n-----END RSA {0}-----", "PRIVATE KEY"));
    all.push(format!("\n  1→-----BEGIN {}-----\n  2→{long}\n./a.pem-{long}\n", "PRIVATE KEY"));
    all.extend(["\x1b[01;31m", "Bearer%20"].map(|before| format!("{before}ghp_{long}")));
    all.extend(["me@corp.example:", "app:a@", "app:$"].map(|before| format!("smtp://{before}{SECRET}@mail")));
    // Titles and summaries are cut in the middle of these.
    all.extend([160, 175].map(|length| format!("{} ghp_{long}", "x".repeat(length))));
    all.push(format!("-----BEGIN {}-----\n{long}\n{long}", "PRIVATE KEY"));
    all
}

fn has_secret(home: &Home) -> bool {
    home.has_stored(&SECRET[..12]) || home.has_stored(&SECRET[1..12].to_lowercase())
}

#[test]
fn credentials_are_masked_wherever_they_come_in() {
    for credential in credentials() {
        let (home, said) = (Home::new(), format!("Use {credential} for it"));
        let edit = Call::new(
            "Write",
            json!({ "file_path": "/work/app/.env", "content": said }),
            json!({ "content": said, "structuredPatch": [{ "lines": said.lines().map(|line| format!("+{line}")).collect::<Vec<_>>() }] }),
        );
        let run = Call::new("Bash", json!({ "command": said }), json!({}));
        let mut log = home.transcript(SESSION);
        log.user(said.as_str()).block("a", json!({ "type": "thinking", "thinking": said }), 1).call(&edit);
        log.ask(&run).answer(&run, &said, true).call(&Call::create("1", &said)).say(&said);
        log.ask(&Call::new("Bash", json!({ "command": said }), json!({})));
        home.write_task(
            SESSION,
            "1",
            json!({ "subject": said, "metadata": { "key": said, &said: 1 } }),
            log.millis,
        );
        home.write_team(
            "crew",
            json!({ "description": said, "members": [{ "name": "lead", "prompt": said }] }),
        );
        home.hook(&Call::create("2", &said), log.millis);
        ClineTask::started(&said)
            .say("text", &said)
            .reply(&said)
            .ask("command", &said)
            .save(&home.task_folder("1"));
        let app = home.timed_app();
        app.sync().unwrap();
        let report = HookReport {
            session_id: SESSION.into(),
            input: json!({ "subject": said }),
            ..HookReport::default()
        };
        app.report_call(HookCall::Create, report).unwrap();

        assert!(!has_secret(&home), "{credential}");
        assert!(export(&app).contains("[masked]") && fs::read_to_string(&log.path).unwrap().contains(SECRET));
    }
}

#[test]
fn what_only_looks_like_a_credential_stays() {
    let said = "See task-0123456789abcdef0123456789abcdef, https://example.com:8080/a@b, postgres://app:${PASSWORD}@db, \
                git@example.com:shop.git and sk-short. A key has -----BEGIN PRIVATE KEY----- before it and -----END PRIVATE KEY----- after.";
    let home = Home::new();
    home.transcript(SESSION).user(said);
    assert_eq!(home.app().session(SESSION.into()).unwrap().outline.subtasks[0].prompt, said);
}

#[test]
fn masking_can_be_turned_off_and_on_again() {
    let home = Home::new();
    let said = &credentials()[0];
    home.transcript(SESSION).user(said.as_str()).call(&Call::create("1", said));
    home.write_task("plan", "1", json!({ "subject": said }), START);
    let gone = home
        .transcript(OTHER_SESSION)
        .user(said.as_str())
        .say(said)
        .call(&Call::create("1", said))
        .path
        .clone();
    let app = home.app();
    app.sync().unwrap();
    app.set_keeping(Keeping { masks_credentials: false, days: None }).unwrap();
    assert!(export(&app).contains(SECRET) && has_secret(&home));
    fs::remove_file(gone).unwrap();
    app.set_keeping(Keeping::default()).unwrap();
    assert!(!export(&app).contains(SECRET) && !has_secret(&home));
    assert_eq!(app.session(OTHER_SESSION.into()).unwrap().outline.subtasks[0].prompt, "[masked]");
}

#[test]
fn masking_later_leaves_nothing_of_a_key_at_the_end_of_a_long_prompt() {
    let home = Home::new();
    let app = home.app();
    app.set_keeping(Keeping { masks_credentials: false, days: None }).unwrap();
    let lines = format!("{}\n", SECRET.repeat(4)).repeat(30);
    let key = format!("-----BEGIN {0}-----\n{lines}-----END {0}-----", "PRIVATE KEY");
    let file = home.transcript(SESSION).user(key.as_str()).path.clone();
    app.sync().unwrap();
    assert!(has_secret(&home));
    fs::remove_file(file).unwrap();
    app.set_keeping(Keeping::default()).unwrap();
    assert!(!has_secret(&home));
}

#[test]
fn a_large_output_is_read_for_an_mcp_tool_for_a_fork_and_once_its_file_is_filled() {
    let home = Home::new();
    let (mut log, app) = (home.transcript(SESSION), home.app());
    let folder = |id: &str| home.transcript(id).path.with_extension("").join("tool-results");
    let (of_mcp, of_origin, empty) = (
        folder(SESSION).join("mcp-1.txt"),
        folder(OTHER_SESSION).join("b1.txt"),
        folder(SESSION).join("b2.txt"),
    );
    for (file, text) in [(&of_mcp, "From the server"), (&of_origin, "From the origin"), (&empty, "")] {
        write(file, text);
    }
    log.user("Go");
    for notice in [
        format!(
            "Error: result (81,234 characters) is too long. Output has been saved to {}.\nFormat: text",
            text(&of_mcp)
        ),
        format!("<persisted-output>\nFull output saved to: {}\n", text(&of_origin)),
        format!("<persisted-output>\nFull output saved to: {}\nIts preview", text(&empty)),
    ] {
        let call = Call::new("Bash", json!({ "command": "make" }), json!({}));
        log.ask(&call).answer(&call, &notice, false);
    }
    app.sync().unwrap();
    assert!(
        ["From the server", "From the origin", "Its preview"].iter().all(|text| export(&app).contains(text))
    );
    write(&empty, "Filled at last");
    log.say("Done.");
    assert!(export(&app).contains("Filled at last"));
}

#[test]
fn an_output_that_was_too_large_for_the_transcript_is_kept_whole() {
    let home = Home::new();
    let mut log = home.transcript(SESSION);
    let file = log.path.with_extension("").join("tool-results/b1.txt");
    write(&file, &format!("{} the very end", noise(1, 4000)));
    write(&home.at("private.txt"), "not its to read");
    log.user("Go");
    for path in [file.clone(), home.at("private.txt")] {
        let call = Call::new("Bash", json!({ "command": "make" }), json!({}));
        let stub = format!(
            "<persisted-output>\nOutput too large (68KB). Full output saved to: {}\n\nPreview\n</persisted-output>",
            text(&path)
        );
        log.ask(&call).answer(&call, &stub, false);
    }
    let app = home.app();
    app.sync().unwrap();
    let late = file.with_file_name("b2.txt");
    let call = Call::new("Bash", json!({ "command": "make more" }), json!({}));
    log.ask(&call).answer(
        &call,
        &format!("<persisted-output>\nFull output saved to: {}\n", text(&late)),
        false,
    );
    app.sync().unwrap();
    write(&late, "It came late");
    assert!(export(&app).contains("It came late"));

    // Turning masking off has the transcript read again.
    fs::remove_dir_all(file.parent().unwrap()).unwrap();
    app.set_keeping(Keeping { masks_credentials: false, ..Keeping::default() }).unwrap();
    fs::remove_dir_all(home.at(".claude")).unwrap();
    assert!(export(&app).contains("the very end") && !export(&app).contains("not its to read"));
}

#[test]
fn a_subagents_output_that_comes_late_and_in_two_halves_is_read_whole() {
    let home = Home::new();
    let (file, app) =
        (home.transcript(SESSION).user("Go").path.with_extension("").join("tool-results/b1.txt"), home.app());
    let call = Call::new("Bash", json!({ "command": "make" }), json!({}));
    let notice =
        format!("<persisted-output>\nOutput too large (6.6KB). Full output saved to: {}\n", text(&file));
    home.subagent("a", json!({})).user("Build").ask(&call).answer(&call, &notice, false);
    let whole = format!("Its start {}its end", noise(1, 400));
    let has = |word| {
        app.sync().unwrap();
        json!(app.messages(format!("{SESSION}__agent-a"), MessageQuery::default()).unwrap())
            .to_string()
            .contains(word)
    };
    for (written, wanted) in [("", [false, false]), (&whole[..3000], [true, false]), (&whole, [true, true])] {
        write(&file, written);
        assert_eq!(["Its start", "its end"].map(has), wanted);
        assert_eq!(app.sync().unwrap().read, 0);
    }
}

#[test]
fn transcripts_that_share_an_id_and_no_beginning_are_each_read() {
    let home = Home::new();
    let file = |project: &str| home.at(&format!(".claude/projects/{project}/{SESSION}.jsonl"));
    let (app, mut first) = (home.app(), Transcript::at(file("-b")));
    first.user("Apples");
    // It is found before it has a conversation.
    write(&file("-a"), "");
    assert_eq!(synced_ids(&app), [SESSION]);
    Transcript { millis: START + DAY, ..Transcript::at(file("-a")) }.user("Pears").say(&noise(1, 100));
    Transcript { millis: START + 2 * DAY, ..Transcript::at(file("-c")) }.user("Plums");
    write(&file("-copy"), &fs::read_to_string(file("-c")).unwrap());
    first.user("More apples");
    app.sync().unwrap();
    let sessions = app.sessions(SessionQuery::default()).unwrap().sessions;
    let found: Vec<_> =
        sessions.iter().map(|it| (&it.id[SESSION.len()..], &*it.title, it.subtask_count)).collect();
    assert_eq!(found, [("~3", "Plums", 1), ("~2", "Pears", 1), ("", "Apples", 2)]);
    assert_eq!(app.sync().unwrap().read, 0);

    fs::remove_file(file("-b")).unwrap();
    fs::rename(file("-a").parent().unwrap(), file("-moved").parent().unwrap()).unwrap();
    app.sync().unwrap();
    assert!(!export(&app).contains("Pears"));
}

#[test]
fn a_forgotten_transcript_stays_away_when_another_gets_its_id() {
    let home = Home::new();
    let app = home.app();
    Transcript { millis: START + DAY, ..home.transcript(SESSION) }.user("Apples");
    app.sync().unwrap();
    app.forget(SESSION.into()).unwrap();
    let other = home.at(&format!(".claude/projects/-other/{SESSION}.jsonl"));
    Transcript::at(other.clone()).user("Pears").say(&noise(1, 100));
    filetime::set_file_mtime(other, filetime::FileTime::from_unix_time(4_000_000_000, 0)).unwrap();
    assert_eq!(synced_ids(&app), [format!("{SESSION}~2")]);
}

#[test]
fn history_is_kept_for_good_unless_the_person_limits_it() {
    let home = Home::new();
    home.transcript(SESSION).user("Old apples").call(&Call::create("1", "Old apples"));
    home.subagent("a", json!({})).user("Old apples");
    Transcript { millis: START + 90 * DAY, ..home.transcript(OTHER_SESSION) }.user("New pears");
    set_clock(START + 100 * DAY);
    let app = home.timed_app();
    assert_eq!(synced_ids(&app), [SESSION, OTHER_SESSION]);

    let keep = |days| app.set_keeping(Keeping { days, ..Keeping::default() });
    assert_eq!(keep(Some(0)).unwrap_err().code, ErrorCode::InvalidArgument);
    keep(Some(30)).unwrap();
    assert_eq!((synced_ids(&app), home.has_stored("pples")), (vec![OTHER_SESSION.into()], false));
    set_clock(START + 125 * DAY);
    assert!(synced_ids(&home.timed_app()).is_empty());
    keep(None).unwrap();
    assert_eq!((synced_ids(&app).len(), tasks(&app, SESSION).len()), (2, 1));
}

#[test]
fn sizes_are_told_by_session_and_by_project() {
    let home = Home::new();
    home.transcript(SESSION).user("Go").say(&noise(1, 2000));
    home.subagent("a", json!({})).user("Help").say(&noise(2, 2000));
    Transcript { extra: json!({ "cwd": "/work/site" }), ..home.transcript(OTHER_SESSION) }
        .user("Go")
        .say(&"Same again. ".repeat(3000));
    let app = home.app();
    app.sync().unwrap();
    let size = |id: &str| app.session(id.into()).unwrap().summary.size_bytes;
    assert!((16_000..20_000).contains(&size(SESSION)) && size(OTHER_SESSION) < 500);
    let Storage { projects, file_bytes, .. } = app.storage().unwrap();
    let rows: Vec<_> =
        projects.iter().map(|it| (it.project.as_deref().unwrap(), it.session_count, it.size_bytes)).collect();
    assert_eq!(
        rows,
        [
            ("/work/app", 1, size(SESSION) + size(&format!("{SESSION}__agent-a"))),
            ("/work/site", 1, size(OTHER_SESSION))
        ]
    );
    assert!(file_bytes > rows[0].2);
}

#[test]
fn a_unique_start_of_an_id_is_enough() {
    let home = Home::new();
    home.transcript(SESSION).user("Go").call(&Call::create("1", "Job"));
    home.subagent("a", json!({})).user("Help");
    let twin = format!("{}6", &OTHER_SESSION[..35]);
    [OTHER_SESSION, &twin].iter().for_each(|id| _ = home.transcript(id).user("Go"));
    let app = home.timed_app();
    assert_eq!(app.session("111".into()).unwrap().summary.id, SESSION);
    assert_eq!(app.subtasks(Target::Id("111")).unwrap().task_id, SESSION);
    assert_eq!(app.messages("111".into(), MessageQuery::default()).unwrap().total_count, 2);
    assert!(app.export_session("111".into(), ExportOptions::default()).unwrap().content.contains("Job"));
    assert_eq!(
        (app.board("111".into()).unwrap().tasks.len(), app.task_history("111".into()).unwrap().len()),
        (1, 1)
    );
    assert_eq!(app.task("111:1", None).unwrap().subject, "Job");
    assert_eq!(
        app.tasks(TaskQuery { session_id: Some("111".into()), ..TaskQuery::default() }).unwrap().total_count,
        1
    );
    app.dismiss(vec!["111".into()], true).unwrap();
    assert_eq!(app.now().unwrap().dismissed[0].key, SESSION);

    for error in [app.session("999".into()).unwrap_err(), app.forget("999".into()).unwrap_err()] {
        assert!(error.code == ErrorCode::InvalidArgument && error.message.contains(&twin), "{error}");
    }
    assert_eq!(app.forget(String::new()).unwrap_err().code, ErrorCode::NotFound);
    assert_eq!(app.forget("1111".into()).unwrap().sessions, 2);
}
