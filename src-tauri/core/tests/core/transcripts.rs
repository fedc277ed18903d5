//! Claude Code's transcripts as sessions.

use std::fs;

use proptest::{prelude::*, test_runner::RngSeed};
use serde_json::{Value, json};
use yardlight_core::{Yardlight, api::*, model::*};

use crate::{claude::*, support::*};

fn session(app: &Yardlight) -> SessionDetail {
    app.session(SESSION.into()).unwrap()
}

fn rows(app: &Yardlight) -> Vec<Message> {
    app.messages(SESSION.into(), MessageQuery::default()).unwrap().messages
}

/// A session with most of what a transcript can hold.
fn varied(transcript: &mut Transcript) {
    let machine = |extra: Value| {
        let mut record = json!({ "type": "user", "message": { "content": "Not typed" } });
        record.as_object_mut().unwrap().extend(extra.as_object().unwrap().clone());
        record
    };
    let edit = Call::new(
        "Edit",
        json!({ "file_path": "/work/app/a.rs", "old_string": "one", "new_string": "two\nthree" }),
        json!({}),
    );
    let failing =
        Call::new("Write", json!({ "file_path": "/work/app/b.rs", "content": "x" }), json!("Error"));
    transcript
        .user("<command-name>/clear</command-name>")
        .user("<local-command-stdout></local-command-stdout>");
    transcript.user(json!([{ "type": "text", "text": "<ide_opened_file>a.rs</ide_opened_file>" }, { "type": "text", "text": "<div>Fix this é</div>" }]));
    transcript.block("m1", json!({ "type": "thinking", "thinking": "Hm." }), 1).block(
        "m1",
        json!({ "type": "text", "text": "On it." }),
        40,
    );
    transcript.ask(&edit).ask(&failing).answer(&failing, "Denied", true).answer(&edit, "Edited", false);
    for extra in [
        json!({ "isMeta": true }),
        json!({ "isCompactSummary": true }),
        json!({ "origin": { "kind": "peer" } }),
        json!({ "isSidechain": true }),
    ] {
        transcript.record(machine(extra));
    }
    transcript
        .user("<bash-input>ls</bash-input>")
        .user("<task-notification>done</task-notification>")
        .say("Fixed.");
    transcript.user("<command-message>review</command-message>\n<command-name>/review</command-name>\n<command-args>a.rs</command-args>");
    transcript.call(&Call::create("1", "Review"));
    for (mode, prompt) in [("task-notification", "A job ended"), ("prompt", "Be brief")] {
        transcript.record(json!({ "type": "attachment", "attachment": { "type": "queued_command", "commandMode": mode, "prompt": prompt } }));
    }
    transcript.say("Looking.").user("[Request interrupted by user]").user("Ask me first");
    transcript.record(json!({ "type": "something-new" }));
    transcript.ask(&Call::new(
        "AskUserQuestion",
        json!({ "questions": [{ "question": "Which?", "options": [{ "label": "This" }] }] }),
        json!({}),
    ));
}

#[test]
fn only_what_the_person_typed_starts_a_subtask() {
    let home = Home::new();
    varied(&mut home.transcript(SESSION));
    let subtasks = session(&home.app()).outline.subtasks;
    let wanted = [
        "Initial 0-5, 2 calls: <div>Fix this é</div>",
        "FollowUp 6-8, 1 calls: /review a.rs",
        "Steer 9-10, 0 calls: Be brief",
        "Resume 11-12, 1 calls: Ask me first",
    ];
    assert_eq!(outline(&subtasks), wanted);
    let endings: Vec<_> = subtasks.iter().map(|subtask| subtask.outcome).collect();
    assert_eq!(endings, [Outcome::Completed, Outcome::Interrupted, Outcome::Interrupted, Outcome::Asked]);
    assert_eq!(subtasks[3].result.as_deref(), Some("Which?\n\n- This"));
}

#[test]
fn a_reply_is_one_row_counted_once_with_its_results_folded_in() {
    let home = Home::new();
    varied(&mut home.transcript(SESSION));
    let app = home.app();
    let Outline { subtasks, files, checklist, .. } = session(&app).outline;
    assert_eq!(
        (subtasks[0].tokens, subtasks[0].cost_usd),
        (Tokens { input: 40, output: 55, cache_read: 400, cache_write: 0 }, None)
    );
    assert_eq!(
        files.iter().map(|file| (&*file.path, file.lines_added, file.lines_removed)).collect::<Vec<_>>(),
        [("a.rs", 2, 1)]
    );
    assert_eq!(checklist.items[0].text, "Review");

    let rows = rows(&app);
    assert_eq!(
        rows[1].blocks,
        [Block::Thinking { text: "Hm.".into() }, Block::Text { text: "On it.".into() }]
    );
    let calls: Vec<_> =
        rows.iter().flat_map(Message::tool_calls).map(|call| (call.result.as_deref(), call.failed)).collect();
    assert_eq!(calls, [(Some("Edited"), false), (Some("Denied"), true), (Some("ok"), false), (None, false)]);
    assert_eq!(
        rows[files[0].position.unwrap() as usize].tool_calls().next().unwrap().edits[0].diff,
        "-one\n+two\n+three\n"
    );
}

#[test]
fn the_title_is_the_best_name_on_record() {
    let home = Home::new();
    let app = home.app();
    let mut transcript = home.transcript(SESSION);
    transcript
        .user("First prompt")
        .record(json!({ "type": "summary", "summary": "Another session's", "leafUuid": "elsewhere" }));
    assert_eq!(session(&app).summary.title, "First prompt");
    transcript.record(json!({ "type": "ai-title", "aiTitle": "Generated" }));
    assert_eq!(session(&app).summary.title, "Generated");
    transcript.record(json!({ "type": "custom-title", "customTitle": "Chosen" }));
    transcript.record(json!({ "type": "ai-title", "aiTitle": "Generated again", "cwd": "/work/app/sub", "gitBranch": "fix" }));
    let SessionSummary { title, project, branch, .. } = session(&app).summary;
    assert_eq!([title, project.unwrap(), branch.unwrap()], ["Chosen", "/work/app", "fix"]);
}

#[test]
fn subagents_are_children_and_empty_transcripts_are_not_listed() {
    let home = Home::new();
    home.transcript(SESSION).user("Go");
    home.subagent("a1", json!({ "description": "Survey the code" })).user("Look around").say("Seen.");
    home.transcript(OTHER_SESSION).record(json!({ "type": "file-history-snapshot" }));
    let app = home.app();
    assert_eq!(synced_ids(&app), [SESSION]);
    let child = session(&app).children.remove(0);
    assert_eq!((child.title.as_str(), child.subtask_count), ("Survey the code", 1));
}

#[test]
fn work_before_the_first_prompt_and_a_failed_request_are_kept() {
    let home = Home::new();
    let error = json!({ "type": "assistant", "isApiErrorMessage": true, "message": { "model": "<synthetic>", "content": "Overloaded" } });
    home.transcript(SESSION)
        .call(&Call::new("Bash", json!({ "command": "ls" }), json!({})))
        .user("Carry on")
        .record(error);
    let SessionDetail { summary, outline: Outline { subtasks, .. }, .. } = session(&home.app());
    assert_eq!(outline(&subtasks), ["Initial 0-3, 1 calls: Carry on"]);
    assert_eq!((subtasks[0].outcome, summary.model.unwrap()), (Outcome::Failed, "model-a".into()));
}

#[test]
fn an_added_line_is_all_that_is_read_even_after_a_restart() {
    let home = Home::new();
    let mut transcript = home.transcript(SESSION);
    transcript.user("Go").say(&"Long. ".repeat(100_000));
    assert!(home.app().sync().unwrap().transcript_bytes > 600_000);
    let line = transcript.line(json!({ "type": "user", "message": { "content": "More" } }));
    transcript.append(&line);
    // A little on either side shows that it is still the same file.
    assert_eq!(home.app().sync().unwrap().transcript_bytes, line.len() as u64 + 1024);
    assert_eq!(
        (home.app().sync().unwrap().transcript_bytes, session(&home.app()).summary.subtask_count),
        (0, 2)
    );
}

#[test]
fn broken_and_repeated_lines_are_stepped_over_and_a_cut_one_is_waited_for() {
    let home = Home::new();
    let app = home.app();
    let mut transcript = home.transcript(SESSION);
    let first = transcript
        .line(json!({ "type": "user", "message": { "content": "Half an emoji: X" } }))
        .replace('X', r"\ud83d");
    let last = transcript.line(json!({ "type": "user", "message": { "content": "Second" } }));
    transcript
        .append("\u{feff}")
        .append(&first.replace('\n', "\r\n"))
        .append("{oops\n\n")
        .append(&first)
        .append(&last[..30]);
    let messages =
        |app| session(app).summary.problems.into_iter().map(|problem| problem.message).collect::<Vec<_>>();
    assert_eq!(
        messages(&app),
        [
            "Line 2 is not valid JSON, and what cannot be read of it is left out.",
            "The last line is cut short, or still being written."
        ]
    );

    transcript.append(&last[30..]);
    let prompts: Vec<_> = session(&app).outline.subtasks.into_iter().map(|subtask| subtask.prompt).collect();
    assert_eq!((prompts, messages(&app).len()), (vec!["Half an emoji: \u{fffd}".into(), "Second".into()], 1));
}

#[test]
fn lines_that_end_in_cr_alone_are_given_as_the_cause() {
    let home = Home::new();
    let mut transcript = home.transcript(SESSION);
    let line = transcript.line(json!({ "type": "user", "message": { "content": "Go" } }));
    transcript.append(&line.replace('\n', "\r").repeat(2));
    let app = home.app();
    app.sync().unwrap();
    assert!(app.problems().unwrap()[0].message.contains("end in CR alone"));
}

#[test]
fn a_transcript_that_shrinks_keeps_what_it_held_and_gains_what_is_new() {
    let home = Home::new();
    let app = home.timed_app();
    let mut transcript = home.transcript(SESSION);
    transcript.user("One");
    let short = fs::read(&transcript.path).unwrap();
    transcript.call(&Call::create("1", "Kept")).user("Two").user("Three");
    app.sync().unwrap();
    fs::write(&transcript.path, short).unwrap();
    let summary = session(&app).summary;
    assert_eq!((summary.subtask_count, summary.problems[0].message.contains("shorter")), (3, true));

    transcript.user("Anew");
    assert_eq!((session(&app).summary.subtask_count, history(&app, SESSION)), (4, vec!["Created #1".into()]));
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 16, rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn reading_in_pieces_gives_what_reading_at_once_does(mut cuts in prop::collection::vec(0.0..1.0_f64, 1..8)) {
        let (whole, pieces) = (Home::new(), Home::new());
        varied(&mut whole.transcript(SESSION));
        let bytes = fs::read(whole.transcript(SESSION).path).unwrap();
        let app = pieces.app();
        cuts.sort_by(f64::total_cmp);
        for cut in cuts.into_iter().chain([1.0]) {
            fs::write(pieces.transcript(SESSION).path, &bytes[..(bytes.len() as f64 * cut) as usize]).unwrap();
            app.sync().unwrap();
            rows(&app);
        }
        let all = |app: &Yardlight| json!([session(app).outline, session(app).summary.problems, rows(app), history(app, SESSION)]);
        prop_assert_eq!(all(&app), all(&whole.app()));
    }
}

#[test]
fn a_transcript_that_has_long_been_silent_is_read_on_from_its_end_and_nothing_is_doubled() {
    let home = Home::new();
    let mut transcript = home.transcript(SESSION);
    transcript.user("Go").call(&Call::create("1", "Own")).say("Done");
    let rest =
        |path| filetime::set_file_mtime(path, filetime::FileTime::from_unix_time(START / 1000, 0)).unwrap();
    rest(transcript.path.clone());
    let app = home.app();
    app.sync().unwrap();

    let line = transcript.line(json!({ "type": "user", "message": { "content": "More" } }));
    rest(transcript.append(&line).path.clone());
    assert_eq!(app.sync().unwrap().transcript_bytes, line.len() as u64 + 1024);
    let summary = app.session(SESSION.into()).unwrap().summary;
    assert_eq!((summary.subtask_count, summary.tool_call_count, summary.problems.len()), (2, 1, 0));
    assert_eq!(history(&app, SESSION), ["Created #1"]);

    fs::write(&transcript.path, "").unwrap();
    let summary = app.session(SESSION.into()).unwrap().summary;
    assert!(summary.subtask_count == 2 && summary.problems[0].message.contains("replaced"));
}

#[test]
fn a_secret_that_is_masked_in_the_middle_is_gone_from_the_history() {
    let home = Home::new();
    let (mut log, app) = (home.transcript(SESSION), home.app());
    log.user("Go").say(&"Before. ".repeat(50)).user("Use hunter2").say(&"After. ".repeat(50));
    app.sync().unwrap();
    edit(&log.path, |text| text.replace("hunter2", "removed"));
    app.sync().unwrap();
    let hits = |text: &str| {
        app.search(SearchQuery { text: text.into(), ..SearchQuery::default() }).unwrap().hits.len()
    };
    assert_eq!((hits("hunter2"), hits("removed")), (0, 1));
    assert_eq!(app.session(SESSION.into()).unwrap().outline.subtasks[1].prompt, "Use removed");
}

#[test]
fn an_offset_needs_no_colon() {
    assert_eq!(
        Timestamp::parse("2026-03-12T09:55:00.732+0100").unwrap().to_string(),
        "2026-03-12T08:55:00.732Z"
    );
}
