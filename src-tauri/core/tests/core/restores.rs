//! What a restore or a rewind erases from files that are rewritten whole.

use std::fs;

use serde_json::{Value, json};
use yardlight_core::{Yardlight, api::*, model::*};

use crate::{claude::*, support::*};

/// Each subtask's prompt, outcome and output tokens.
fn outline(app: &Yardlight) -> Vec<String> {
    app.sync().unwrap();
    let subtasks = app.session(SESSION.into()).unwrap().outline.subtasks;
    subtasks.iter().map(|it| format!("{}: {:?} {}", it.prompt, it.outcome, it.tokens.output)).collect()
}

fn spent(app: &Yardlight) -> (u64, Option<Usd>) {
    let summary = app.session(SESSION.into()).unwrap().summary;
    (summary.tokens.output, summary.cost_usd)
}

fn hits(app: &Yardlight, text: &str) -> Vec<Value> {
    let hits = app.search(SearchQuery { text: text.into(), ..SearchQuery::default() }).unwrap().hits;
    hits.iter().map(|hit| json!(hit.place)["subtask"].take()).collect()
}

#[test]
fn a_restored_prompt_stays_as_undone_and_its_cost_counts_once() {
    let home = Home::new();
    let (app, folder, mut task) = (home.app(), home.task_folder(SESSION), ClineTask::started("Dig"));
    let checkpoint = task.complete().lengths();
    task.follow_up("Sow walnuts").complete().save(&folder);
    app.sync().unwrap();
    // This one is cut before it was ever read, so only the restore's sum tells of it.
    task.follow_up("Water").restore(checkpoint).save(&folder);
    assert_eq!(outline(&app), ["Dig: Completed 20", "Sow walnuts: Undone 20"]);

    task.say("deleted_api_reqs", r#"{"tokensIn":200,"tokensOut":40,"cost":0.02}"#);
    task.follow_up("Sow beans").save(&folder);
    let wanted = ["Dig: Completed 40", "Sow walnuts: Undone 20", "Sow beans: Open 20"];
    assert_eq!((outline(&app), spent(&app)), (wanted.map(String::from).into(), (80, Some(Usd(0.04)))));
    let listed = app.subtasks(Target::Id(SESSION)).unwrap();
    let ranges: Vec<_> = listed.subtasks.iter().map(|it| it.message_range_start).collect();
    assert_eq!(
        (ranges, listed.undone.len(), hits(&app, "walnuts")),
        (vec![Some(0), Some(2)], 1, vec![json!(1)])
    );

    let export = app.export_session(SESSION.into(), ExportOptions::default()).unwrap().content;
    assert_eq!(export.matches("undone").count(), 1);

    // A second restore cuts the first one's sum too, and counts it in its own.
    task.restore(checkpoint)
        .say("deleted_api_reqs", r#"{"tokensIn":300,"tokensOut":60,"cost":0.03}"#)
        .save(&folder);
    assert_eq!(outline(&app).iter().filter(|it| it.contains("Sow") && it.contains("Undone")).count(), 2);
    assert_eq!(spent(&app), (80, Some(Usd(0.04))));
}

#[test]
fn a_restore_to_the_middle_of_a_subtask_keeps_the_rest_apart_until_it_is_back() {
    let home = Home::new();
    let (app, folder, mut task) = (home.app(), home.task_folder(SESSION), ClineTask::started("Dig"));
    let checkpoint = task.reply("I will look first.").send("Go on").lengths();
    task.reply("<write_to_file><path>bed.txt</path><content>walnut</content></write_to_file>");
    task.send("[write_to_file for 'bed.txt'] Result:\nSaved.").complete().save(&folder);
    let (before, whole) = (outline(&app), (task.log.clone(), task.history.clone()));
    let changed_files = || app.diff(SESSION.into(), DiffQuery::default()).unwrap().files.len();
    assert_eq!(changed_files(), 1);

    task.restore(checkpoint).say("deleted_api_reqs", r#"{"tokensIn":100,"tokensOut":20,"cost":0.01}"#);
    task.send("Try again").save(&folder);
    assert_eq!(outline(&app), ["Dig: Open 60", ": Undone 20"]);
    task.complete().save(&folder);
    assert_eq!(outline(&app), ["Dig: Completed 60", ": Undone 20"]);
    assert_eq!((hits(&app, "walnut"), changed_files()), (vec![json!(1)], 0));

    (task.log, task.history) = whole;
    task.save(&folder);
    assert_eq!(outline(&app), [&before[0], ": Undone 20"]);
}

#[test]
fn a_log_that_is_missing_for_a_moment_undoes_nothing() {
    let home = Home::new();
    let (app, folder, mut task) = (home.app(), home.task_folder(SESSION), ClineTask::started("Dig"));
    task.complete().follow_up("Sow").complete().save(&folder);
    app.sync().unwrap();
    task.follow_up("Water").save(&folder);
    fs::remove_file(folder.join(LOG)).unwrap();
    assert!(outline(&app).iter().all(|it| !it.contains("Undone")));
    task.save(&folder);
    assert_eq!(outline(&app), ["Dig: Completed 20", "Sow: Completed 20", "Water: Open 20"]);
}

#[test]
fn an_older_copy_in_another_editor_undoes_nothing() {
    let home = Home::new();
    let (app, mut task) = (home.app(), ClineTask::started("Dig"));
    let checkpoint = task.complete().lengths();
    task.follow_up("Sow").complete().save(&home.task_folder(SESSION));
    let before = outline(&app);
    let other = home.at(&CLINE_TASKS.replace("Code", "Cursor")).join(SESSION);
    task.restore(checkpoint).ask("resume_completed_task", "").save(&other);
    filetime::set_file_mtime(other.join(LOG), filetime::FileTime::from_unix_time(4_000_000_000, 0)).unwrap();
    assert_eq!((outline(&app), app.problems().unwrap()), (before, vec![]));
}

#[test]
fn of_two_copies_the_one_with_the_latest_work_is_read_though_it_is_shorter_or_was_written_earlier() {
    for is_restored in [false, true] {
        let (home, mut task) = (Home::new(), ClineTask::started("Dig"));
        let (own, other) =
            (home.task_folder(SESSION), home.at(&CLINE_TASKS.replace("Code", "Cursor")).join(SESSION));
        let checkpoint = task.complete().lengths();
        task.follow_up("Sow").complete().follow_up("Rake").complete().save(&other);
        if is_restored { task.restore(checkpoint) } else { &mut task }.follow_up("Water").save(&own);
        edit_items(&other.join(LOG), |log| {
            log.push(json!({ "ts": 1_800_000_000_000_i64, "type": "ask", "ask": "resume_task" }))
        });
        filetime::set_file_mtime(other.join(LOG), filetime::FileTime::from_unix_time(4_000_000_000, 0))
            .unwrap();
        let app = home.app();
        assert_eq!(outline(&app).pop().unwrap(), "Water: Open 20");
        assert_eq!(app.sync().unwrap().read, 0);

        task.complete().follow_up("Weed").save(&other);
        assert_eq!(outline(&app).pop().unwrap(), "Weed: Open 20");
    }
}

#[test]
fn a_restore_is_seen_though_it_leaves_less_than_an_old_copy_has() {
    let home = Home::new();
    let (app, folder, mut task) = (home.app(), home.task_folder(SESSION), ClineTask::started("Dig"));
    let checkpoint = task.complete().lengths();
    task.follow_up("Sow").complete().save(&home.at(&CLINE_TASKS.replace("Code", "Cursor")).join(SESSION));
    task.follow_up("Water").complete().save(&folder);
    app.sync().unwrap();
    task.restore(checkpoint).save(&folder);
    assert_eq!(outline(&app), ["Dig: Completed 20", "Sow: Undone 20", "Water: Undone 20"]);
}

#[test]
fn a_copy_that_is_cut_empty_or_only_reopened_never_stands_in_for_a_whole_one() {
    let mut task = ClineTask::started("Dig");
    let log = json!(task.complete().follow_up("Sow").complete().log).to_string();
    for bad in [&log[..log.len() / 2], "", "[]", r#"[{"ts":1800000000000,"type":"ask","ask":"resume_task"}]"#]
    {
        let home = Home::new();
        let other = home.at(&CLINE_TASKS.replace("Code", "Cursor")).join(SESSION).join(LOG);
        task.save(&home.task_folder(SESSION));
        write(&other, bad);
        filetime::set_file_mtime(other, filetime::FileTime::from_unix_time(4_000_000_000, 0)).unwrap();
        assert_eq!(outline(&home.app()), ["Dig: Completed 20", "Sow: Completed 20"], "{bad}");
    }
}

#[test]
fn a_reply_that_a_restore_erased_stays_though_the_history_has_grown_back() {
    let home = Home::new();
    let (app, folder, mut task) = (home.app(), home.task_folder(SESSION), ClineTask::started("Dig"));
    let checkpoint = task.reply("I will look first.").send("Go on").lengths();
    task.reply("The walnut goes here.").send("Go on").complete().save(&folder);
    app.sync().unwrap();
    task.restore(checkpoint)
        .send("Try again")
        .reply("The bean goes here.")
        .send("Go on")
        .complete()
        .save(&folder);
    for _ in 0..2 {
        app.sync().unwrap();
        assert_eq!([hits(&app, "walnut"), hits(&app, "bean")], [[1], [0]]);
        task.say("text", "Still here.").save(&folder);
    }
}

#[test]
fn output_that_leaves_the_history_before_the_log_is_cut_stays() {
    for cut_after in 0..2 {
        let home = Home::new();
        let (app, folder, mut task) = (home.app(), home.task_folder(SESSION), ClineTask::started("Dig"));
        let mut checkpoints = vec![task.complete().lengths()];
        checkpoints.push(task.follow_up("Sow").reply("I will look.").lengths());
        task.send("Go on")
            .say("command", "ls")
            .reply("<execute_command><command>ls</command></execute_command>");
        task.send("[execute_command for 'ls'] Result:\nwalnut").complete().save(&folder);
        app.sync().unwrap();
        task.history.truncate(checkpoints[cut_after].1);
        for is_log_cut in [false, true] {
            if is_log_cut { task.restore(checkpoints[cut_after]) } else { &mut task }.save(&folder);
            app.sync().unwrap();
            assert_eq!(hits(&app, "walnut").len(), 1, "{cut_after} {is_log_cut}");
        }
    }
}

#[test]
fn a_rewind_in_an_old_gemini_chat_stays_also_once_that_has_become_a_log() {
    let home = Home::new();
    let (app, file) = (home.app(), home.at(".gemini/tmp/app/chats/session-2026-01-01T10-00-11111111.json"));
    let turn = |(minute, text): (i64, &str)| {
        let at = |seconds: i64| Timestamp::from_millis(START + (minute * 60 + seconds) * 1000);
        [
            json!({ "id": format!("u{minute}"), "timestamp": at(0), "type": "user", "content": text }),
            json!({ "id": format!("g{minute}"), "timestamp": at(5), "type": "gemini", "content": "Done.", "model": "sprout", "tokens": { "output": 7 } }),
        ]
    };
    let save = |turns: &[(i64, &str)]| {
        let messages: Vec<_> = turns.iter().copied().flat_map(turn).collect();
        write(&file, &json!({ "sessionId": SESSION, "messages": messages }).to_string());
        outline(&app)
    };
    save(&[(1, "Dig"), (2, "Sow walnuts")]);
    assert_eq!(save(&[(1, "Dig")]), ["Dig: Completed 7", "Sow walnuts: Undone 7"]);
    let wanted =
        ["Dig: Completed 7", "Sow walnuts: Undone 7", "Sow beans: Completed 7", "Water: Completed 7"];
    assert_eq!(save(&[(1, "Dig"), (3, "Sow beans")]), wanted[..3]);

    let messages = [(1, "Dig"), (3, "Sow beans"), (4, "Water")].into_iter().flat_map(turn);
    let lines = [json!({ "sessionId": SESSION })].into_iter().chain(messages);
    write(&file.with_extension("jsonl"), &lines.map(|line| format!("{line}\n")).collect::<String>());
    assert_eq!(outline(&app), wanted);
    assert_eq!(app.problems().unwrap(), []);
}
