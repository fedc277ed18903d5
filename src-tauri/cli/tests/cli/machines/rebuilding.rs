//! What the copy keeps when the far database is rebuilt, repaired or put back from a backup.

use std::fs;

use serde_json::{Value, json};
use yardlight_core::model::Timestamp;

use super::{column, far_id, noise, pair, uuid};
use crate::{Home, running::Server};

#[test]
fn a_far_database_that_is_rebuilt_or_put_back_and_a_rewind_lose_and_double_nothing() {
    let (here, far) = pair();
    far.turn(3, "/work/shop", "An old job", "Whose file will go.");
    far.turn(4, "/work/shop", "Another old job", "Whose file will be emptied.");
    far.write_task("plan", "1", json!({}));
    far.json(&["sync"]);
    let backup = fs::read(far.data().join("yardlight.db")).unwrap();
    far.write_task("plan", "1", json!({ "status": "completed" }));
    far.turn(2, "/work/shop", "Now the tax", "Done.");
    here.link("box", &far);
    let before = (here.ids(&[]), here.output_tokens(), here.json(&["tasks", "list"])["tasks"].take());
    assert_eq!((before.0.len(), before.1), (4, 500));

    fs::remove_file(far.file_of(3)).unwrap();
    fs::write(far.file_of(4), "").unwrap();
    for database in [Some(backup), None] {
        fs::remove_dir_all(far.data()).unwrap();
        fs::create_dir_all(far.data()).unwrap();
        database.map(|bytes| fs::write(far.data().join("yardlight.db"), bytes)).transpose().unwrap();
        assert_eq!(here.json(&["sync"])["machines"][0]["reachable"], true);
        assert_eq!(
            (here.ids(&[]), here.output_tokens(), here.json(&["tasks", "list"])["tasks"].take()),
            before
        );
    }

    let whole = fs::read_to_string(far.file_of(2)).unwrap();
    fs::write(far.file_of(2), whole.lines().take(2).map(|line| format!("{line}\n")).collect::<String>())
        .unwrap();
    fs::remove_dir_all(far.data()).unwrap();
    let prompts = || column(&here.json(&["subtasks", &far_id(2)])["subtasks"], "prompt");
    assert_eq!(prompts(), ["Mend the basket total", "Now the tax"]);
    far.turn(2, "/work/shop", "The postage instead", "Done.");
    assert_eq!(prompts(), ["Mend the basket total", "Now the tax", "The postage instead"]);
    let subtask_of = |word| here.json(&["search", word])["hits"][0]["place"]["subtask"].take();
    assert_eq!((here.output_tokens(), ["tax", "postage"].map(subtask_of)), (600, [json!(1), json!(2)]));

    // The file is put back as it was, with the new prompt at its end.
    let rest: String =
        fs::read_to_string(far.file_of(2)).unwrap().lines().skip(2).map(|it| format!("{it}\n")).collect();
    fs::write(far.file_of(2), whole + &rest).unwrap();
    far.turn(2, "/work/shop", "And the label", "Done.");
    assert_eq!((prompts().len(), here.output_tokens()), (4, 700));
}

#[test]
fn a_far_transcript_that_begins_again_after_its_history_was_dropped_there_follows_the_copy() {
    for drop_history in [
        |far: &Home| fs::remove_dir_all(far.data()).unwrap(),
        |far: &Home| _ = far.text(&["forget", &uuid(2)]),
    ] {
        let (here, far) = pair();
        far.turn(2, "/work/shop", "Now the tax", "Taxed.");
        here.link("box", &far);
        fs::remove_file(far.file_of(2)).unwrap();
        drop_history(&far);
        for (prompt, count) in [("The postage", 3), ("The label", 4), ("The box", 5)] {
            far.turn(2, "/work/shop", prompt, "Done.");
            let session = here.json(&["sessions", "--machine", "box"])["sessions"][0].take();
            assert_eq!(
                json!([session["title"], session["subtaskCount"], session["tokens"]["output"]]),
                json!(["Mend the basket total", count, count * 100])
            );
        }
        let export = here.json(&["export", &far_id(2), "--format", "json"]);
        assert_eq!(column(&export["subtasks"], "result")[1..3], ["Taxed.", "Done."]);
        let owners: Vec<_> =
            export["messages"].as_array().unwrap().iter().map(|it| it["subtaskIndex"].clone()).collect();
        assert_eq!(owners, [0, 0, 1, 1, 2, 2, 3, 3, 4, 4]);
    }
}

#[test]
fn a_far_restore_counts_once_and_stays_undone_whenever_the_far_database_is_lost() {
    let say = |second: i64, kind: &str, text: &str| json!({ "ts": 1_767_261_600_000 + second * 1000, "type": "say", "say": kind, "text": text });
    let spend = |second, kind| say(second, kind, r#"{"tokensOut":10,"cost":0.5}"#);
    let first = [say(0, "task", "Dig"), spend(1, "api_req_started")];
    let second = [say(2, "user_feedback", "Sow"), spend(3, "api_req_started")];
    let (restore, more) =
        ([spend(4, "deleted_api_reqs")], [spend(5, "api_req_started"), say(6, "text", "Dug deeper.")]);
    for is_restore_seen in [false, true] {
        let (here, far) = (Home::with(&[]), Home::with(&[]));
        let folder =
            far.path().join(".config/Code/User/globalStorage/saoudrizwan.claude-dev/tasks/1767261600000");
        fs::create_dir_all(&folder).unwrap();
        fs::write(folder.join("api_conversation_history.json"), "[]").unwrap();
        let save = |parts: &[&[Value]]| {
            fs::write(folder.join("ui_messages.json"), json!(parts.concat()).to_string()).unwrap()
        };
        save(&[&first, &second]);
        here.link("box", &far);
        save(&[&first, &restore]);
        is_restore_seen.then(|| here.json(&["sync"]));
        fs::remove_dir_all(far.data()).unwrap();
        for parts in [&[&first[..], &restore][..], &[&first, &restore, &more]] {
            save(parts);
            here.json(&["sync"]);
        }
        let listed = here.json(&["subtasks", "box::1767261600000"]);
        assert_eq!(
            (column(&listed["undone"], "prompt"), here.output_tokens()),
            (vec!["Sow".into()], 30),
            "{is_restore_seen}"
        );
        assert_eq!(column(&listed["subtasks"], "result").last().unwrap(), "Dug deeper.");
    }
}

#[test]
fn a_prompt_that_was_erased_while_the_far_database_was_lost_is_undone_here() {
    let (here, far) = (Home::with(&[]), Home::with(&[]));
    let file = far.path().join(".gemini/tmp/app/chats/session-2026-01-01T10-00-00000002.json");
    fs::create_dir_all(file.parent().unwrap()).unwrap();
    let turn = |(minute, text): &(u32, &str)| {
        let at = |second: u32| format!("2026-01-01T10:0{minute}:0{second}.000Z");
        [
            json!({ "id": format!("u{minute}"), "timestamp": at(0), "type": "user", "content": text }),
            json!({ "id": format!("g{minute}"), "timestamp": at(5), "type": "gemini", "content": "Done.", "tokens": { "output": 7 } }),
        ]
    };
    let save = |turns: &[(u32, &str)]| {
        let messages: Vec<_> = turns.iter().flat_map(turn).collect();
        fs::write(&file, json!({ "sessionId": uuid(2), "messages": messages }).to_string()).unwrap();
    };
    save(&[(1, "Dig"), (2, "Sow walnuts")]);
    here.link("box", &far);
    fs::remove_dir_all(far.data()).unwrap();
    let turns = [(1, "Dig"), (3, "Sow beans"), (4, "Water")];
    for count in 1..=3 {
        save(&turns[..count]);
        let listed = here.json(&["subtasks", &far_id(2)]);
        assert_eq!(column(&listed["undone"], "prompt"), ["Sow walnuts"]);
        assert_eq!(
            (column(&listed["subtasks"], "prompt").len(), here.output_tokens()),
            (count, 7 + 7 * count as u64)
        );
    }

    fs::remove_dir_all(far.data()).unwrap();
    save(&[(5, "Begin again")]);
    let listed = here.json(&["subtasks", &far_id(2)]);
    assert_eq!(column(&listed["undone"], "prompt"), ["Dig", "Sow walnuts", "Sow beans", "Water"]);
    assert_eq!(
        (column(&listed["subtasks"], "prompt"), here.output_tokens()),
        (vec!["Begin again".into()], 35)
    );
}

#[test]
fn a_far_task_leads_to_its_own_subtask_after_the_far_side_has_lost_earlier_ones() {
    let (here, far) = pair();
    here.link("box", &far);
    fs::remove_file(far.file_of(2)).unwrap();
    fs::remove_dir_all(far.data()).unwrap();
    far.turn(2, "/work/shop", "Plan the postage", "I will.");
    let (at, todos) =
        (Timestamp::now(), json!({ "todos": [{ "content": "Weigh it", "status": "in_progress" }] }));
    let call = json!({ "type": "tool_use", "id": "t", "name": "TodoWrite", "input": todos });
    let result = json!({ "type": "tool_result", "tool_use_id": "t", "content": "Saved." });
    far.append(
        2,
        &[
            json!({ "type": "assistant", "uuid": "a", "timestamp": at, "message": { "content": [call] } }),
            json!({ "type": "user", "uuid": "u", "timestamp": at, "message": { "content": [result] } }),
        ],
    );
    let worked_in =
        |home: &Home| home.json(&["tasks", "list"])["tasks"][0]["workedIn"]["subtaskIndex"].take();
    assert_eq!([worked_in(&far), worked_in(&here)], [0, 1]);
}

#[test]
fn a_board_that_changed_while_the_far_database_was_lost_is_copied() {
    let (here, far) = pair();
    far.write_task("plan", "1", json!({}));
    here.link("box", &far);
    fs::remove_dir_all(far.data()).unwrap();
    far.write_task("plan", "1", json!({ "status": "completed" }));
    far.write_task("plan", "2", json!({}));
    let mut statuses = column(&here.json(&["tasks", "list"])["tasks"], "status");
    statuses.sort();
    assert_eq!(statuses, ["completed", "pending"]);
}

#[test]
fn a_copy_that_was_joined_in_the_middle_of_a_turn_goes_on_counting_costs_and_lines() {
    let (here, far) = (Home::with(&[]), Home::with(&[]));
    let folder = far.path().join(".local/share/opencode");
    fs::create_dir_all(&folder).unwrap();
    let db = rusqlite::Connection::open(folder.join("opencode.db")).unwrap();
    db.execute_batch(
        "CREATE TABLE session AS SELECT 'ses_1' AS id, '/work/shop' AS directory;
         CREATE TABLE message (id, session_id, time_created, time_updated, data);
         CREATE TABLE part (id, message_id, session_id, time_updated, data)",
    )
    .unwrap();
    let edit = |minute: i64| {
        let at = 1_767_261_600_000 + minute * 60_000;
        let add = |id: String, message: Value, part: Value| {
            db.execute(
                "INSERT INTO message VALUES (?1, 'ses_1', ?2, ?2, ?3)",
                (&id, at, message.to_string()),
            )
            .unwrap();
            db.execute("INSERT INTO part VALUES (?1, ?1, 'ses_1', ?2, ?3)", (&id, at, part.to_string()))
                .unwrap();
        };
        add(
            format!("m{minute}a"),
            json!({ "role": "user", "time": { "created": at } }),
            json!({ "type": "text", "text": "Edit" }),
        );
        let input = json!({ "filePath": "/work/shop/a.txt", "oldString": "old", "newString": "new\nmore" });
        let state = json!({ "status": "completed", "input": input, "output": "Done.", "time": { "start": at + 1, "end": at + 2 } });
        add(
            format!("m{minute}b"),
            json!({ "role": "assistant", "finish": "tool-calls", "tokens": { "output": 10 }, "time": { "created": at + 1, "completed": at + 9 } }),
            json!({ "type": "tool", "tool": "edit", "callID": format!("c{minute}"), "state": state }),
        );
    };
    (1..=2).for_each(edit);
    here.link("box", &far);
    db.execute("DELETE FROM message WHERE id GLOB 'm2*'", []).unwrap();
    fs::remove_dir_all(far.data()).unwrap();
    for minute in 3..=5 {
        edit(minute);
        assert_eq!(here.output_tokens(), 10 * minute as u64);
    }
    let file = Server::start(&here, None).get("/history/tasks/box::ses_1").1["files"][0].take();
    assert_eq!(json!([file["path"], file["edits"], file["linesAdded"]]), json!(["a.txt", 5, 10]));
}

#[test]
fn a_far_repair_that_loses_messages_takes_none_from_the_copy() {
    let (here, far) = pair();
    far.turn(2, "/work/shop", "Now the tax", "Taxed at last.");
    here.link("box", &far);
    fs::remove_file(far.file_of(2)).unwrap();
    far.json(&["sync"]);
    let file = far.data().join("yardlight.db");
    let mut bytes = fs::read(&file).unwrap();
    let page = bytes.chunks_mut(8192).find(|page| page.windows(9).any(|it| it == br#"{"Text":{"#));
    page.unwrap().fill(0xAB);
    fs::write(&file, bytes).unwrap();
    let has_answer =
        |home: &Home, id: &str| home.json(&["export", id])["messages"].to_string().contains("Taxed at last.");
    assert!(!has_answer(&far, &uuid(2)));

    far.turn(2, "/work/shop", "The postage", "Done.");
    let prompts = column(&here.json(&["subtasks", &far_id(2)])["subtasks"], "prompt");
    assert_eq!(prompts, ["Mend the basket total", "Now the tax", "The postage"]);
    assert_eq!((has_answer(&here, &far_id(2)), here.output_tokens()), (true, 400));
}

#[test]
fn a_far_backup_that_has_caught_up_unseen_takes_no_prompt_from_the_copy() {
    let (here, far) = pair();
    far.json(&["sync"]);
    let (database, file) = (far.data().join("yardlight.db"), far.file_of(2));
    let backup = [&database, &file].map(|it| (it, fs::read(it).unwrap()));
    far.turn(2, "/work/shop", "Now the tax", "Done.");
    here.link("box", &far);
    fs::remove_dir_all(far.data()).unwrap();
    fs::create_dir_all(far.data()).unwrap();
    backup.iter().for_each(|(file, bytes)| fs::write(file, bytes).unwrap());
    for _ in 0..5 {
        far.turn(2, "/work/shop", "More", "Done.");
        far.json(&["sync"]);
    }
    let prompts = column(&here.json(&["subtasks", &far_id(2)])["subtasks"], "prompt");
    assert_eq!((prompts.len(), &*prompts[1]), (7, "Now the tax"));
}

#[test]
fn a_large_output_that_only_the_copy_has_outlasts_a_far_rebuild() {
    let (here, far) = pair();
    let (file, at) = (far.file_of(2).with_extension("").join("tool-results/b1.txt"), Timestamp::now());
    fs::create_dir_all(file.parent().unwrap()).unwrap();
    fs::write(&file, noise(1, 500) + " the very end").unwrap();
    let call = json!({ "type": "tool_use", "id": "t", "name": "Bash", "input": { "command": "make" } });
    let notice = format!("<persisted-output>\nFull output saved to: {}\n", file.display());
    let result = json!({ "type": "tool_result", "tool_use_id": "t", "content": notice });
    far.append(
        2,
        &[
            json!({ "type": "assistant", "uuid": "a", "timestamp": at, "message": { "content": [call] } }),
            json!({ "type": "user", "uuid": "u", "timestamp": at, "message": { "content": [result] } }),
        ],
    );
    here.link("box", &far);
    fs::remove_file(file).unwrap();
    fs::remove_dir_all(far.data()).unwrap();
    for prompt in ["Now the tax", "The postage"] {
        far.turn(2, "/work/shop", prompt, "Done.");
        let export = here.text(&["export", &far_id(2), "--format", "json"]);
        assert!(export.contains("the very end") && export.contains(prompt));
    }
    assert_eq!(here.output_tokens(), 400);
}
