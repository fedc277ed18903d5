//! Adding, registering, pruning and forgetting, and following what they change.

use std::{fs, sync::Arc, time::Duration};

use serde_json::json;
use yardlight_core::{Env, ErrorCode, HookOptions, Platform, Yardlight, api::*, model::*, take_hook_event};

use crate::{claude::*, support::*};

const DAY: i64 = 86_400_000;

#[test]
fn a_second_claude_folder_is_added_whole_and_removed_whole() {
    let (home, other) = (Home::new(), Home::new());
    home.write_task("shared", "1", json!({ "subject": "Mine" }), START);
    other.write_task("shared", "1", json!({ "subject": "Theirs" }), START);
    let app = home.timed_app();
    app.sync().unwrap();
    assert_eq!(app.open_paths(vec![text(&other.at(".claude"))]).unwrap().list_ids, ["shared~2"]);
    other.transcript(SESSION).user("Later").call(&Call::create("1", "Own"));
    assert_eq!(list_ids(&app), [SESSION, "shared", "shared~2"]);
    assert_eq!(app.agent_setups().unwrap()[1].root, text(&other.at(".claude")));

    app.remove_folder(text(&other.at(".claude/tasks"))).unwrap();
    assert_eq!(
        (list_ids(&app), synced_ids(&app), app.agent_setups().unwrap().len()),
        (vec!["shared".into()], vec![], 1)
    );
}

#[test]
fn a_transcript_or_a_task_file_is_opened_without_its_neighbours() {
    let (home, other) = (Home::new(), Home::new());
    other.transcript(SESSION).user("Wanted");
    other.subagent("a1", json!({})).user("Look around");
    other.transcript(OTHER_SESSION).user("Not wanted");
    for list in ["wanted", "unwanted"] {
        other.write_task(list, "1", json!({}), START);
    }
    Transcript::at(other.at("saved chat.jsonl")).user("Renamed");
    write(&other.at("data.jsonl"), "{\"price\": 3}\n");
    let app = home.timed_app();
    let paths = [
        other.transcript(SESSION).path,
        other.list_folder("wanted").join("1.json"),
        other.at("saved chat.jsonl"),
        other.at("data.jsonl"),
    ];
    let opened = app.open_paths(paths.iter().map(|path| text(path)).collect()).unwrap();
    assert_eq!(
        (opened.session_ids, opened.list_ids),
        (vec![SESSION.into(), "saved chat".into()], vec!["wanted".into()])
    );
    assert_eq!(opened.errors[0].code, ErrorCode::NotRecognised);
    assert_eq!(
        (synced_ids(&app), list_ids(&app)),
        (vec![SESSION.into(), "saved chat".into()], vec!["wanted".into()])
    );
    assert_eq!(app.session(SESSION.into()).unwrap().children.len(), 1);
}

#[test]
fn a_registered_list_has_a_named_agent_and_may_lie_anywhere() {
    let home = Home::new();
    let app = home.timed_app();
    assert_eq!(app.register_list(Some("later"), "alpha", None).unwrap().task_count, 0);
    assert!(!home.at(".claude").exists());
    home.write_task("later", "1", json!({ "owner": "helper" }), START);
    write(&home.at("elsewhere/first.json"), r#"{"subject": "Far away"}"#);
    assert_eq!(app.register_list(Some("far"), "alpha", Some("~/elsewhere")).unwrap().task_count, 1);
    app.sync().unwrap();
    assert_eq!(app.agent_tasks("alpha".into(), TaskQuery::default()).unwrap().total_count, 2);
    assert_eq!(app.agents(None, Paging::default()).unwrap().total_count, 1);

    app.unregister_list("far").unwrap();
    write(&home.at("elsewhere/second.json"), r#"{"subject": "Not read"}"#);
    assert_eq!(
        tasks(&app, "far").iter().map(|task| (&*task.subject, &*task.agent_id)).collect::<Vec<_>>(),
        [("Far away", "far")]
    );
    assert_eq!(app.unregister_list("far").unwrap_err().code, ErrorCode::NotFound);
    assert_eq!(
        app.register_list(Some("far"), "alpha", Some("")).unwrap_err().code,
        ErrorCode::InvalidArgument
    );
    assert_eq!(app.register_list(Some("../up"), "alpha", None).unwrap_err().code, ErrorCode::InvalidArgument);
}

#[test]
fn pruning_takes_only_what_ended_long_ago_and_reading_again_does_not_undo_it() {
    let home = Home::new();
    let mut transcript = home.transcript(SESSION);
    transcript
        .user("Go")
        .call(&Call::create("1", "Old"))
        .call(&Call::create("2", "Open"))
        .call(&Call::create("3", "Recent"));
    transcript
        .call(&Call::status("1", "pending", "completed"))
        .call_at(&Call::status("3", "pending", "completed"), START + 39 * DAY);
    home.transcript(OTHER_SESSION)
        .user("Go")
        .call(&Call::todos(&[("Old", "completed"), ("Open", "pending")]));
    set_clock(START + 40 * DAY);
    let app = home.timed_app();
    app.sync().unwrap();
    let prune = Prune { older_than: Duration::from_secs(30 * 86_400), ..Prune::default() };
    assert_eq!(app.prune(Prune { dry_run: true, ..prune.clone() }).unwrap().tasks, 2);
    assert_eq!(app.prune(prune.clone()).unwrap().tasks, 2);

    edit(&transcript.path, |text| format!("\n{text}"));
    let subjects = |list| tasks(&app, list).into_iter().map(|task| task.subject).collect::<Vec<_>>();
    assert_eq!(
        (subjects(SESSION), subjects(OTHER_SESSION)),
        (vec!["Open".into(), "Recent".into()], vec!["Open".into()])
    );
    fs::remove_dir_all(home.at(".claude")).unwrap();
    app.sync().unwrap();
    assert_eq!(
        app.prune(Prune { sessions: true, ..prune }).unwrap(),
        Forgotten { sessions: 1, lists: 0, tasks: 0 }
    );
}

#[test]
fn what_is_forgotten_stays_away_until_its_files_change() {
    let home = Home::new();
    let mut transcript = home.transcript(SESSION);
    transcript.user("Secret").call(&Call::create("1", "Job 1"));
    home.subagent("a1", json!({})).user("Look around");
    home.write_task(SESSION, "1", json!({}), START + 1999);
    let app = home.app();
    app.sync().unwrap();
    assert_eq!(app.forget(SESSION.into()).unwrap(), Forgotten { sessions: 2, lists: 1, tasks: 1 });
    assert_eq!((synced_ids(&app), list_ids(&app)), (vec![], vec![]));
    assert!(transcript.path.exists());
    assert_eq!(app.forget(SESSION.into()).unwrap_err().code, ErrorCode::NotFound);

    transcript.call(&Call::create("2", "Job 2"));
    let later = filetime::FileTime::from_unix_time(Timestamp::now().millis() / 1000 + 5, 0);
    filetime::set_file_mtime(&transcript.path, later).unwrap();
    assert_eq!(synced_ids(&app), [SESSION]);
    assert_eq!(history(&app, SESSION), ["Created #1", "Created #2"]);
}

#[test]
fn hooks_that_overtake_each_other_or_come_twice_give_the_true_history() {
    let home = Home::new();
    let calls = [
        Call::create("1", "A"),
        Call::status("1", "pending", "in_progress"),
        Call::status("1", "in_progress", "completed"),
    ];
    for (number, call) in calls.iter().rev().chain(&calls).enumerate() {
        home.hook(call, START + number as i64);
    }
    assert_eq!(history(&home.timed_app(), SESSION), ["Created #1", "Started #1", "Completed #1"]);
    assert_eq!(fs::read_dir(home.at(".local/share/yardlight/spool")).unwrap().count(), 0);
}

#[test]
fn a_hook_goes_to_the_list_in_its_environment_and_other_events_change_nothing() {
    let home = Home::new();
    let env = Env::new(
        Platform::Linux,
        [("HOME", text(&home.path)), ("CLAUDE_CODE_TASK_LIST_ID", "shared".into())],
    );
    for (name, id) in
        [("PreToolUse", "1"), ("TaskCompleted", "2"), ("PostToolUse", "3"), ("SomethingNew", "4")]
    {
        let event = json!({
            "hook_event_name": name, "session_id": SESSION, "task_id": id,
            "tool_name": "TaskCreate", "tool_input": { "subject": "A" }, "tool_response": { "task": { "id": id } },
        });
        take_hook_event(&env, HookOptions::default(), event.to_string().as_bytes(), std::io::sink()).unwrap();
    }
    take_hook_event(&env, HookOptions::default(), &b"not JSON"[..], std::io::sink()).unwrap();
    let app = home.app();
    assert_eq!((list_ids(&app), history(&app, "shared")), (vec!["shared".into()], vec!["Created #3".into()]));
    assert!(app.folders().unwrap().problems[0].message.contains("not valid JSON"));
}

#[test]
fn a_full_spool_drops_its_oldest_events_and_says_so() {
    let home = Home::new();
    for id in 1..=20 {
        let mut call = Call::create(&id.to_string(), "Large");
        call.input["padding"] = " ".repeat(2_000_000).into();
        home.hook(&call, START + id);
    }
    let app = home.timed_app();
    assert_eq!(
        tasks(&app, SESSION).iter().map(|task| task.task_id.parse().unwrap()).collect::<Vec<u32>>(),
        Vec::from_iter(5..=20)
    );
    // A later process still says so.
    assert!(home.app().folders().unwrap().problems[0].message.contains("too many"));
}

#[test]
fn a_folder_that_is_not_looked_through_to_its_end_says_so() {
    let home = Home::new();
    let (app, top) = (home.app(), text(&home.at("backup")));
    home.copy("two-prompts", "backup/1/2/3/4/5/6/7/8/far");
    assert!(app.open_paths(vec![top.clone()]).unwrap().errors[0].message.contains("depth of 8"));
    home.copy("two-prompts", "backup/1/2/3/4/5/6/7/near");
    let opened = app.open_paths(vec![top]).unwrap();
    assert!(
        opened.session_ids == ["near"] && opened.problems[0].message.contains("depth of 8"),
        "{opened:?}"
    );
}

#[tokio::test]
async fn a_follower_carries_on_where_it_stopped_or_is_told_that_it_cannot() {
    let home = Home::new();
    let mut transcript = home.transcript(SESSION);
    transcript.user("Go").call(&Call::create("1", "A"));
    let app = Arc::new(home.app());
    let follow = async |after| {
        Follower::start(Arc::<Yardlight>::clone(&app), TaskQuery::default(), after).await.unwrap()
    };
    let first = follow(None).await.next().await.unwrap().unwrap();
    assert_eq!((first.event_type, first.task.unwrap().subject), (UpdateType::Synced, "A".into()));

    // Far more than any queue in memory holds, and all while nobody listens.
    for round in 0..700 {
        transcript.call(&Call::update("1", json!({ "owner": format!("worker-{round}") })));
    }
    app.sync().unwrap();
    let mut follower = follow(Some(first.sequence)).await;
    for round in 0..700 {
        assert_eq!(
            follower.next().await.unwrap().unwrap().task.unwrap().owner,
            Some(format!("worker-{round}"))
        );
    }

    let mut lost = follow(Some(1_000_000)).await;
    let notice = lost.next().await.unwrap().unwrap();
    assert!(notice.event_type == UpdateType::Synced && notice.task.is_none());
    assert_eq!(lost.next().await.unwrap().unwrap().task.unwrap().owner.unwrap(), "worker-699");
}

#[tokio::test]
async fn an_agents_follower_hears_once_that_a_task_has_gone_to_another() {
    let home = Home::new();
    let mut transcript = home.transcript(SESSION);
    transcript.user("Go").call(&Call::create("1", "A"));
    let app = Arc::new(home.app());
    let query = TaskQuery { agent: Some("first".into()), ..TaskQuery::default() };
    let mut follower = Follower::start(app.clone(), query, None).await.unwrap();
    for owner in ["first", "second", "third", "first"] {
        transcript.call(&Call::update("1", json!({ "owner": owner })));
    }
    app.sync().unwrap();
    for owner in ["first", "second", "first"] {
        assert_eq!(follower.next().await.unwrap().unwrap().task.unwrap().owner.unwrap(), owner);
    }
}

#[tokio::test]
async fn an_agents_follower_hears_of_the_tasks_in_a_list_that_is_registered_to_it_and_taken_away() {
    let home = Home::new();
    home.write_task("list", "1", json!({}), START);
    let app = Arc::new(home.app());
    let query = TaskQuery { agent: Some("builder".into()), ..TaskQuery::default() };
    let mut follower = Follower::start(app.clone(), query, None).await.unwrap();
    for agent in ["builder", "tester"] {
        app.register_list(Some("list"), agent, None).unwrap();
        let update = follower.next().await.unwrap().unwrap();
        assert_eq!((update.event_type, &*update.task.unwrap().agent_id), (UpdateType::Updated, agent));
    }
}

#[test]
fn very_large_metadata_is_left_out_and_the_task_says_so() {
    let home = Home::new();
    home.write_task("list", "1", json!({ "metadata": { "rows": vec![0; 40_000] } }), START);
    assert!(json!(tasks(&home.app(), "list")[0].metadata)["leftOut"].as_str().unwrap().contains("64 KB"));
}
