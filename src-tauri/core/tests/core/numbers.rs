//! Days, active time and the other figures that a person reads at a glance.

use serde_json::json;
use yardlight_core::model::*;

use crate::{claude::*, states::*, support::*};

fn totals(home: &Home, after: i64) -> Totals {
    set_clock(START + after);
    let app = home.timed_app();
    app.sync().and_then(|_| app.now()).unwrap().today
}

#[test]
fn a_request_counts_on_the_day_when_it_was_made_in_the_viewers_zone() {
    let home = Home::new();
    let mut log = home.transcript(SESSION);
    log.user("Go").say("Before").millis = START + 16 * HOUR;
    log.say("After");
    let today = |zone| Zone::named(zone).unwrap().apply(|| totals(&home, 17 * HOUR));
    let figures =
        ["UTC", "America/New_York"].map(today).map(|it| (it.day.to_string(), it.prompts, it.tokens));
    assert_eq!(
        figures,
        [("2026-01-02T00:00:00.000Z".into(), 0, 115), ("2026-01-01T05:00:00.000Z".into(), 1, 230)]
    );
}

#[test]
fn active_time_is_time_on_the_clock() {
    let home = Home::new();
    let (mut log, make) =
        (home.transcript(SESSION), Call::new("Bash", json!({ "command": "make" }), json!({})));
    log.user("Build").ask(&make).millis = START + 20 * MINUTE;
    log.answer(&make, "ok", false);
    for name in ["a", "b", "c"] {
        let mut helper = home.subagent(name, json!({}));
        helper.user("Look").millis = START + 4 * MINUTE;
        helper.say("Looked");
    }
    // The person is away between the turns.
    log.millis += HOUR;
    log.user("Thanks").say("Welcome");
    assert_eq!(Zone::named("UTC").unwrap().apply(|| totals(&home, 2 * HOUR)).active_seconds, 20 * 60 + 1);
    assert_eq!(home.timed_app().session(SESSION.into()).unwrap().summary.active_seconds, 20 * 60 + 1);
}

#[test]
fn a_sessions_model_is_the_one_that_did_the_work() {
    let home = Home::new();
    let hello =
        json!({ "id": "last", "model": "model-b", "content": "Hello", "usage": { "output_tokens": 2 } });
    home.transcript(SESSION)
        .user("Go")
        .say("One")
        .say("Two")
        .user("Hi")
        .record(json!({ "type": "assistant", "message": hello }));
    assert_eq!(home.app().session(SESSION.into()).unwrap().summary.model.unwrap(), "model-a");
}

#[test]
fn a_task_unblocks_only_those_that_wait_for_it_alone() {
    let home = Home::new();
    for (id, waits_for) in [("1", json!([])), ("2", json!([])), ("3", json!(["1"])), ("4", json!(["1", "2"]))]
    {
        home.write_task("plan", id, json!({ "blockedBy": waits_for }), START);
    }
    set_clock(START + MINUTE);
    let app = home.timed_app();
    let ready = app.sync().and_then(|_| app.now()).unwrap().ready;
    assert_eq!(ready.iter().map(|it| (&*it.task_id, it.unblocks)).collect::<Vec<_>>(), [("1", 1), ("2", 0)]);
}

#[test]
fn what_a_program_wrote_is_no_prompt_and_what_it_added_is_taken_out() {
    let home = Home::new();
    let mut log = home.transcript(SESSION);
    log.user("<teammate-message teammate_id=\"ash\">Dig</teammate-message>").say("Digging");
    assert_eq!(totals(&home, MINUTE).prompts, 0);
    log.user("<system-reminder>Mind</system-reminder>\n<ide_opened_file>a.ts</ide_opened_file>\nSow")
        .say("Sown");
    log.user("Stop hook feedback:\nRun the tests").say("Run");
    log.user("<pasted_content id=\"7\">\nWater\n</pasted_content id=\"7\">").say("Watered");
    log.user(json!([{ "type": "image", "source": { "media_type": "image/png", "data": "AAAA" } }]))
        .say("Seen");
    log.append("{\"type\":\"last-prompt\",\"lastPro").user("Reap");
    let subtasks = home.app().session(SESSION.into()).unwrap().outline.subtasks;
    assert_eq!(subtasks.iter().map(|it| &*it.prompt).collect::<Vec<_>>(), ["Sow", "Water", "", "Reap"]);
}

#[test]
fn a_prompt_that_only_resembles_a_programs_words_is_kept_as_typed() {
    let pasted = |text: &str| {
        (
            format!("<pasted_content id=\"a\">\n{text}\n</pasted_content id=\"a\">\nWhy?"),
            format!("{text}\nWhy?"),
        )
    };
    let as_typed = |text: &str| (text.to_owned(), text.to_owned());
    let cases = [
        pasted("Stop hook feedback:\nNo"),
        pasted("<task-notification>x</task-notification>"),
        pasted("<system-reminder>x</system-reminder>"),
        as_typed("The hook success message should say: done"),
        as_typed("Stop hook feedback is noisy, so: remove it"),
        as_typed("<goal>Ship</goal>\n<context>x</context>"),
        as_typed("Another Claude session sent a message to me, find it"),
        as_typed("What is <system-reminder>x</system-reminder> for?"),
        (
            "Fix it <ide_selection>x</ide_selection><system-reminder kind=\"a\">y</system-reminder>".into(),
            "Fix it".into(),
        ),
    ];
    for (logged, typed) in cases {
        let home = Home::new();
        home.transcript(SESSION).user("Go").say("Gone").user(logged).say("So");
        assert_eq!(
            home.app().session(SESSION.into()).unwrap().outline.subtasks.last().unwrap().prompt,
            typed
        );
    }
}
