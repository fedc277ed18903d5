//! Where the prompts are, and what is counted for each.

use std::fs;

use serde_json::json;
use yardlight_core::{api::*, model::*};

use crate::support::*;

#[test]
fn a_task_and_its_follow_up_have_every_field() {
    let reply = serde_json::to_value(read(&fixture("two-prompts"))).unwrap();
    assert_eq!(
        (&reply["taskId"], &reply["totalSubtasks"], &reply["hasSubtasks"]),
        (&json!("two-prompts"), &json!(2), &json!(true))
    );
    assert_eq!(reply["problems"], json!([]));
    assert_eq!(
        reply["subtasks"][1],
        json!({
            "subtaskIndex": 1, "kind": "followUp", "isInitialTask": false,
            "prompt": "Now do the same in JavaScript",
            "timestamp": "2026-01-01T10:10:21.000Z", "endedAt": "2026-01-01T10:10:36.000Z", "activeSeconds": 15,
            "messageRangeStart": 4, "messageRangeEnd": 7, "messageCount": 4,
            "toolCallCount": 2, "toolsUsed": ["write_to_file", "attempt_completion"],
            "toolCounts": [
                { "name": "write_to_file", "calls": 1, "failures": 0 },
                { "name": "attempt_completion", "calls": 1, "failures": 0 },
            ],
            "outcome": "completed", "result": "Added convert.js.", "files": ["convert.js"],
            "costUsd": 0.03, "spentUsd": 0.03, "estimatedUsd": null, "unpricedRequests": 0,
            "tokens": { "input": 200, "output": 40, "cacheRead": 100, "cacheWrite": 10 },
            "approximate": false, "copied": false,
        })
    );
}

const CASES: [(&str, &[&str]); 6] = [
    (
        "two-prompts",
        &[
            "Initial 0-3, 2 calls: Write a Python script that converts Celsius to Fahrenheit",
            "FollowUp 4-7, 2 calls: Now do the same in JavaScript",
        ],
    ),
    (
        "index-plus-two",
        &[
            "Initial 0-1, 1 calls: Clear out the old build folders",
            "Steer 2-3, 1 calls: Keep dist, it is checked in",
        ],
    ),
    (
        "index-plus-zero",
        &[
            "Initial 0-1, 1 calls: Add a licence file",
            "Resume 2-?, 0 calls: Make it MIT",
            "Resume 2-5, 2 calls: And name no holder",
        ],
    ),
    ("tags-in-content", &["Initial 0-5, 3 calls: Document how the agent calls its tools"]),
    (
        "native-tools",
        &[
            "Initial 0-1, 1 calls: Plan a cache for the price list",
            "PlanReply 2-5, 3 calls: Fine, but keep @/src/prices.ts small",
            "Answer 6-6, 0 calls: Yes",
        ],
    ),
    (
        "roo-condensed",
        &[
            "Initial 0-1, 3 calls: Split the settings module",
            "FollowUp ?-?, 2 calls: continue",
            "FollowUp 2-5, 2 calls: continue",
        ],
    ),
];

#[test]
fn each_prompt_is_found_where_it_really_is() {
    for (name, expected) in CASES {
        let reply = read(&fixture(name));
        assert_eq!(outline(&reply.subtasks), expected, "{name}");
        assert!(!reply.approximate && reply.problems.is_empty(), "{name}");
    }
}

#[test]
fn without_a_usable_log_the_history_gives_the_same_prompts_marked_approximate() {
    for (name, expected) in &CASES[..4] {
        for log in [None, Some(""), Some("[]"), Some("{\"not\": \"a list\"}"), Some("\0\0\0")] {
            let home = Home::new();
            let folder = home.add(name);
            log.map_or_else(|| fs::remove_file(folder.join(LOG)), |log| fs::write(folder.join(LOG), log))
                .unwrap();
            let reply = read(&folder);
            assert_eq!(outline(&reply.subtasks), *expected, "{name} with {log:?}");
            assert!(reply.subtasks.iter().all(|subtask| subtask.approximate && subtask.cost_usd.is_none()));
            assert_eq!(reply.problems[0].path, text(&folder.join(LOG)));
        }
    }
}

#[test]
fn wrappers_inside_native_results_are_found_without_a_log() {
    let home = Home::new();
    let folder = home.add("native-tools");
    fs::remove_file(folder.join(LOG)).unwrap();
    let kinds: Vec<_> =
        read(&folder).subtasks.iter().map(|subtask| (subtask.kind, subtask.message_range_start)).collect();
    assert_eq!(
        kinds,
        [(SubtaskKind::Initial, Some(0)), (SubtaskKind::PlanReply, Some(2)), (SubtaskKind::Answer, Some(6))]
    );
}

#[test]
fn with_only_a_log_tools_are_counted_from_it() {
    let home = Home::new();
    let folder = home.add("two-prompts");
    fs::remove_file(folder.join(HISTORY)).unwrap();
    let reply = read(&folder);
    assert_eq!(outline(&reply.subtasks)[1], "FollowUp ?-?, 2 calls: Now do the same in JavaScript");
    assert_eq!(reply.subtasks[1].tools_used, ["write_to_file", "attempt_completion"]);
    assert_eq!(reply.subtasks[1].files, ["convert.js"]);
    assert_eq!(reply.problems[0].path, text(&folder.join(HISTORY)));
}

#[test]
fn a_single_prompt_has_no_subtasks() {
    let reply = ClineTask::started("Say hello").complete().read();
    assert_eq!(
        (reply.total_subtasks, reply.has_subtasks, reply.subtasks[0].is_initial_task),
        (1, false, true)
    );
    assert_eq!(outline(&reply.subtasks), ["Initial 0-1, 1 calls: Say hello"]);
}

#[test]
fn an_empty_prompt_and_one_that_led_to_nothing_are_both_subtasks() {
    let mut task = ClineTask::started("Start");
    let reply = task.complete().follow_up("").complete().say("user_feedback", "Never sent").read();
    assert_eq!(
        outline(&reply.subtasks)[1..],
        ["FollowUp 2-3, 1 calls: ", "FollowUp ?-?, 0 calls: Never sent"]
    );
    assert_eq!((reply.subtasks[2].message_count, reply.subtasks[2].cost_usd), (0, None));
}

#[test]
fn a_prompt_may_hold_the_tags_that_wrap_it() {
    let prompt = "Parse this:\n<feedback>\ninner\n</feedback>\nand </feedback> too";
    let reply = ClineTask::started("Start").complete().follow_up(prompt).complete().follow_up("Next").read();
    assert_eq!(
        outline(&reply.subtasks)[1..],
        [format!("FollowUp 2-3, 1 calls: {prompt}"), "FollowUp 4-4, 0 calls: Next".into()]
    );
}

#[test]
fn a_wrong_index_is_overruled_by_the_text_and_a_wrong_text_is_not_guessed_at() {
    let mut task = ClineTask::started("Start");
    task.complete().follow_up("Second").complete().follow_up("Third").complete();
    task.log.iter_mut().for_each(|record| record["conversationHistoryIndex"] = json!(0));
    task.history[4]["content"] = json!("<feedback>\nSomething else\n</feedback>");
    assert_eq!(
        outline(&task.read().subtasks)[1..],
        ["FollowUp 2-5, 2 calls: Second", "FollowUp ?-?, 1 calls: Third"]
    );
}

#[test]
fn roo_passes_a_note_on_a_refusal_as_json() {
    let mut task = ClineTask::started("Start");
    task.reply("<execute_command><command>make</command></execute_command>").ask("command", "make");
    task.say("user_feedback", "Use \"just\"").send(r#"{"status":"denied","feedback":"Use \"just\""}"#);
    assert_eq!(outline(&task.read().subtasks)[1], "Steer 2-2, 0 calls: Use \"just\"");
}

#[test]
fn a_question_that_was_still_streaming_does_not_name_the_prompt() {
    let mut task = ClineTask::started("Start");
    task.ask("command", "ls").ask("followup", "Whi");
    task.log.last_mut().unwrap()["partial"] = json!(true);
    assert_eq!(task.follow_up("Stop").read().subtasks[1].kind, SubtaskKind::Steer);
}

#[test]
fn each_subtask_says_how_it_ended_and_which_edits_took() {
    let subtasks = read(&fixture("native-tools")).subtasks;
    let endings: Vec<_> =
        subtasks.iter().map(|subtask| (subtask.outcome, subtask.result.as_deref().unwrap())).collect();
    assert_eq!(
        endings,
        [
            (Outcome::Planned, "Cache them for an hour."),
            (Outcome::Asked, "Clear it on deploy?"),
            (Outcome::Failed, "429 Too many requests")
        ]
    );
    assert_eq!(subtasks[1].files, ["src/prices.ts"]);
    assert_eq!(read(&fixture("index-plus-two")).subtasks[0].outcome, Outcome::Interrupted);
}

#[test]
fn cost_includes_restored_requests_subagents_and_condensing() {
    let mut task = ClineTask::started("Start");
    task.say("deleted_api_reqs", r#"{"tokensOut":5,"cost":0.5}"#)
        .say("subagent_usage", r#"{"tokensOut":7,"cost":2}"#);
    task.say("api_req_started", "{}").say("api_req_finished", r#"{"tokensOut":100,"cost":10}"#);
    task.say("api_req_deleted", r#"{"tokensOut":1000,"cost":100}"#);
    let subtask = &task.read().subtasks[0];
    assert_eq!((subtask.cost_usd, subtask.tokens.output), (Some(Usd(112.51)), 1132));
    assert_eq!(read(&fixture("roo-condensed")).subtasks[2].cost_usd, Some(Usd(0.53)));
}

#[test]
fn the_oldest_file_name_is_told_apart_by_its_shape() {
    for renamed in [LOG, HISTORY] {
        let home = Home::new();
        let folder = home.add("two-prompts");
        fs::rename(folder.join(renamed), folder.join("claude_messages.json")).unwrap();
        assert_eq!(read(&folder).subtasks, read(&fixture("two-prompts")).subtasks, "{renamed}");
    }
}

#[test]
fn a_session_folder_has_prompts_among_machine_made_messages() {
    let subtasks = read(&fixture("1767348000000_demo1")).subtasks;
    assert_eq!(
        outline(&subtasks),
        [
            "Initial 0-5, 1 calls: Rename the timeout flag",
            "FollowUp 6-8, 1 calls: Run the tests",
            "Steer 9-10, 0 calls: Only the unit tests"
        ]
    );
    assert_eq!(subtasks[0].tokens, Tokens { input: 600, output: 60, cache_read: 1200, cache_write: 200 });
    assert_eq!((subtasks[0].cost_usd, subtasks[0].result.as_deref()), (Some(Usd(0.5)), Some("Renamed it.")));
    assert_eq!(
        (subtasks[0].files.as_slice(), subtasks[1].tool_counts[0].failures),
        (&["cli.rs".to_owned()][..], 1)
    );
}

#[test]
fn a_task_in_both_formats_is_one_session_and_outlives_its_old_folder() {
    let home = Home::new();
    let data = home.copy("migrated", ".cline/data");
    let app = home.app();
    assert_eq!(synced_ids(&app), ["1767261600000"]);
    let expected = [CASES[0].1, &["FollowUp 8-11, 1 calls: And once more in Go"]].concat();
    let both = app.subtasks(Target::Id("1767261600000")).unwrap();
    assert_eq!(
        (outline(&both.subtasks), both.approximate),
        (expected.iter().map(ToString::to_string).collect(), false)
    );

    fs::remove_dir_all(data.join("tasks")).unwrap();
    let alone = app.subtasks(Target::Id("1767261600000")).unwrap();
    assert_eq!((outline(&alone.subtasks), alone.approximate), (outline(&both.subtasks), true));
}
