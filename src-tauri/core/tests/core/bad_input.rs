//! Whatever can be saved is shown, with a problem that names the file.

use std::fs;

use serde_json::json;
use yardlight_core::{api::*, model::*};

use crate::support::*;

#[test]
fn the_way_a_file_was_saved_changes_nothing() {
    let utf16 = |text: &str, bytes: fn(u16) -> [u8; 2]| {
        format!("\u{feff}{text}").encode_utf16().flat_map(bytes).collect()
    };
    type Saving<'a> = &'a dyn Fn(&str) -> Vec<u8>;
    let savings: [Saving; 4] = [
        &|text| format!("\u{feff}{text}").into(),
        &|text| text.replace('\n', "\r\n").into(),
        &|text| utf16(text, u16::to_le_bytes),
        &|text| utf16(text, u16::to_be_bytes),
    ];
    for name in ["native-tools", "1767348000000_demo1"] {
        for save in savings {
            let home = Home::new();
            let folder = home.add(name);
            for file in fs::read_dir(&folder).unwrap().map(|entry| entry.unwrap().path()) {
                fs::write(&file, save(&fs::read_to_string(&file).unwrap())).unwrap();
            }
            let reply = read(&folder);
            assert_eq!((reply.subtasks, reply.problems), (read(&fixture(name)).subtasks, vec![]));
        }
    }
}

#[test]
fn half_an_emoji_is_replaced_at_both_levels_of_json() {
    let home = Home::new();
    let folder = home.task_folder("task");
    ClineTask::started("Cut HALF here, whole PAIR, literal \\ud83d")
        .ask("followup", r#"{"question":"Nested \ude00?"}"#)
        .save(&folder);
    edit(&folder.join(LOG), |log| log.replace("HALF", r"\ud83d").replace("PAIR", r"\ud83d\ude00"));
    let reply = read(&folder);
    assert_eq!(reply.subtasks[0].prompt, "Cut \u{fffd} here, whole 😀, literal \\ud83d");
    assert_eq!((reply.subtasks[0].result.as_deref(), reply.problems.len()), (Some("Nested \u{fffd}?"), 0));
}

#[test]
fn a_cut_log_gives_its_own_prompts_and_the_history_gives_the_rest() {
    let home = Home::new();
    let folder = home.add("two-prompts");
    edit(&folder.join(LOG), |log| log[..log.find("JavaScript").unwrap()].into());
    let reply = read(&folder);
    assert_eq!(outline(&reply.subtasks), outline(&read(&fixture("two-prompts")).subtasks));
    assert_eq!(reply.subtasks.iter().map(|subtask| subtask.approximate).collect::<Vec<_>>(), [true, true]);
    assert_eq!(reply.problems[0].path, text(&folder.join(LOG)));
    assert_eq!(
        reply.problems[0].message,
        "Is cut short, or still being written. Read 6 whole items before the damage."
    );
}

#[test]
fn a_cut_transcript_gives_the_messages_before_the_cut() {
    let home = Home::new();
    let file = home.add("1767348000000_demo1").join("1767348000000_demo1.messages.json");
    edit(&file, |text| text[..text.find("Only the unit").unwrap()].into());
    let reply = read(&file);
    assert_eq!((reply.total_subtasks, &reply.problems[0].path), (2, &text(&file)));
}

#[test]
fn unknown_kinds_and_wrong_types_are_stepped_over() {
    let home = Home::new();
    let folder = home.add("two-prompts");
    edit_items(&folder.join(LOG), |log| {
        let odd = [
            json!({ "ts": "soon", "type": "say", "say": "from_the_future", "text": { "a": 1 }, "images": 3 }),
            json!({ "ts": 1e30, "type": "shout", "conversationHistoryIndex": 1e30 }),
            json!({ "type": "say", "say": "api_req_started", "text": "not json" }),
            json!(null),
        ];
        log.splice(2..2, odd);
    });
    edit_items(&folder.join(HISTORY), |history| {
        history[1]["content"].as_array_mut().unwrap().extend([json!({ "type": "hologram" }), json!(7)]);
        history[2] = json!("lost");
    });
    let reply = read(&folder);
    assert_eq!(outline(&reply.subtasks), outline(&read(&fixture("two-prompts")).subtasks));
    assert_eq!(
        reply.problems.iter().map(|problem| problem.message.as_str()).collect::<Vec<_>>(),
        ["Left out 1 item that cannot be read."; 2]
    );
}

#[test]
fn times_in_seconds_or_as_text_are_understood() {
    for time in [json!(1_767_261_603), json!("1767261603000"), json!("2026-01-01T11:00:03+01:00")] {
        let mut task = ClineTask::started("Start");
        task.log[0]["ts"] = time;
        assert_eq!(task.read().subtasks[0].timestamp.unwrap().to_string(), "2026-01-01T10:00:03.000Z");
    }
}

#[test]
fn a_message_of_an_unknown_role_is_reported() {
    let home = Home::new();
    let folder = home.add("two-prompts");
    edit_items(&folder.join(HISTORY), |items| items[2]["role"] = json!("usr"));
    let messages: Vec<_> = read(&folder).problems.into_iter().map(|problem| problem.message).collect();
    assert_eq!(messages, ["Has 1 message with an unknown role, taken as the agent's."]);
}

#[test]
fn a_broken_side_file_costs_only_itself() {
    let home = Home::new();
    let folder = home.add("two-prompts");
    fs::write(folder.join("task_metadata.json"), "{oops").unwrap();
    let reply = read(&folder);
    assert_eq!(
        (reply.total_subtasks, &reply.problems[0].path),
        (2, &text(&folder.join("task_metadata.json")))
    );
}

#[test]
fn a_half_written_file_keeps_the_last_good_state_until_it_is_whole() {
    let home = Home::new();
    let folder = home.add("two-prompts");
    let app = home.app();
    let subtasks = || app.subtasks(Target::Id("two-prompts")).unwrap();
    let rows = || app.messages("two-prompts".into(), MessageQuery::default()).unwrap().total_count;
    let (good, good_rows) = (subtasks(), rows());

    for name in [LOG, HISTORY] {
        edit(&folder.join(name), |text| text[..200].into());
        let kept = subtasks();
        assert_eq!((&kept.subtasks, rows()), (&good.subtasks, good_rows));
        assert!(kept.problems.iter().any(|problem| problem.path == text(&folder.join(name))));
    }
    ClineTask::started("Restored to the start").save(&folder);
    assert_eq!((subtasks().total_subtasks, subtasks().problems), (1, vec![]));
}

#[test]
fn a_folder_with_nothing_readable_is_listed_with_its_problems() {
    let home = Home::new();
    home.add("two-prompts");
    let folder = home.task_folder("ruined");
    fs::create_dir_all(folder.join(HISTORY)).unwrap();
    fs::write(folder.join(LOG), "").unwrap();
    let app = home.app();
    assert_eq!(synced_ids(&app), ["ruined", "two-prompts"]);
    let problems = app.folders().unwrap().folders.remove(0).problems;
    let messages: Vec<_> = problems.iter().map(|problem| problem.message.as_str()).collect();
    assert_eq!(messages, ["Is empty.", "Cannot be read: it is not a regular file."]);
}

#[cfg(unix)]
#[test]
fn link_loops_end_and_hide_nothing() {
    use std::os::unix::fs::symlink;
    let home = Home::new();
    home.add("two-prompts");
    symlink(home.task_folder("itself"), home.task_folder("itself")).unwrap();
    symlink(&home.path, home.task_folder("up")).unwrap();
    let app = home.app();
    assert_eq!(synced_ids(&app), ["two-prompts"]);
    assert_eq!(app.folders().unwrap().folders[0].problems[0].path, text(&home.task_folder("itself")));
    assert_eq!(app.open_paths(vec![text(&home.path)]).unwrap().session_ids, ["two-prompts"]);
}

#[test]
fn the_subtask_in_which_a_log_is_cut_is_approximate_and_ends_as_the_history_says() {
    let mut task = ClineTask::started("Start");
    task.complete().follow_up("More").log.truncate(2);
    let home = Home::new();
    task.save(&home.at("task"));
    edit(&home.at("task").join(LOG), |log| log.trim_end_matches(']').into());
    let subtasks = read(&home.at("task")).subtasks;
    assert_eq!((subtasks[0].approximate, subtasks[0].outcome), (true, Outcome::Completed));
    assert_eq!(subtasks[1].kind, SubtaskKind::FollowUp);
}

#[test]
fn a_task_with_no_log_is_dated_by_its_files() {
    let home = Home::new();
    ClineTask::started("Start").complete().save(&home.task_folder("bare"));
    fs::write(home.task_folder("bare").join(LOG), "").unwrap();
    assert!(home.app().session("bare".into()).unwrap().summary.updated_at.is_some());
}
