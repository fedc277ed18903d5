//! Changing statuses in a Taskmaster plan.

use std::thread;

use serde_json::{Value, json};
use yardlight_core::ErrorCode;

use crate::{support::*, taskmaster::*};

#[test]
fn a_parent_follows_its_subtasks_as_in_taskmaster() {
    let cases = [
        ("pending", ["pending", "pending"], "in-progress", "in-progress"),
        ("pending", ["pending", "pending"], "done", "in-progress"),
        ("cancelled", ["pending", "completed"], "done", "done"),
        ("done", ["done", "done"], "pending", "in-progress"),
        ("in-progress", ["done", "pending"], "pending", "pending"),
        ("deferred", ["pending", "pending"], "review", "deferred"),
        ("in-progress", ["pending", "cancelled"], "done", "in-progress"),
        // The same status again is no change, and so has no cascade.
        ("pending", ["done", "done"], "done", "pending"),
    ];
    for (parent, [first, second], new, wanted) in cases {
        let home = Home::new();
        let subtasks = [task(1, "A", json!({ "status": first })), task(2, "B", json!({ "status": second }))];
        home.write_tasks(json!([task(1, "Top", json!({ "status": parent, "subtasks": subtasks }))]));
        let app = home.app();
        app.set_status(home.address("1.1"), new).unwrap();
        assert_eq!(
            home.statuses(&app),
            [format!("1 {wanted}"), format!("1.1 {new}"), format!("1.2 {second}")]
        );
    }
}

#[test]
fn only_the_statuses_and_their_times_change_and_undo_gives_back_every_byte() {
    let old = "\u{feff}{\"master\":{\"tasks\":[\r\n\t{ \"id\": \"1\", \"title\": \"Caf\\u00e9\", \"status\": \"pending\", \"n\": 1.50, \"subtasks\": [\r\n\
               {\"id\":1,\"title\":\"A\"}, {\"id\":2,\"updatedAt\":\"then\",\"title\":\"B\",\"status\":\"todo\"}] },\r\n\
               {\"id\":2,\"title\":\"Two\",\"status\":\"pending\",\"subtasks\":[{\"id\":1,\"status\":\"pending\"}]}]}}";
    let home = Home::new();
    home.write_plan(old);
    let app = home.timed_app();
    let written = app.set_status(home.address("1.1, 01.02,2"), "done").unwrap();
    let now = r#""updatedAt":"2026-01-01T10:00:00.000Z""#;
    let wanted = old
        .replace(r#""status": "pending""#, r#""status": "done""#)
        .replace(r#""title":"A"}"#, &format!(r#""title":"A","status":"done",{now}}}"#))
        .replace(
            r#""updatedAt":"then","title":"B","status":"todo"}]"#,
            &format!(r#"{now},"title":"B","status":"done"}}], {}"#, now.replacen(':', ": ", 1)),
        )
        .replace(r#""Two","status":"pending""#, r#""Two","status":"done""#)
        .replace(r#""pending"}]}"#, &format!(r#""pending"}}],{now}}}"#));
    assert_eq!(home.plan_text(), wanted);
    app.undo_status(written.clone()).unwrap();
    assert_eq!(home.plan_text(), old);
    assert_eq!(app.undo_status(written).unwrap_err().code, ErrorCode::Conflict);
}

#[test]
fn undo_leaves_a_parent_that_has_changed_since() {
    let home = Home::with_plan();
    let app = home.app();
    let first = app.set_status(home.address("5.2"), "done").unwrap();
    app.set_status(home.address("5.3"), "done").unwrap();
    let before = home.plan_text();
    assert_eq!((app.undo_status(first).unwrap_err().code, home.plan_text()), (ErrorCode::Conflict, before));
}

#[test]
fn after_any_error_the_file_is_as_it_was() {
    let home = Home::new();
    let twins = [task(2, "A", json!({})), task(2, "B", json!({}))];
    home.write_tasks(json!([task(1, "Top", json!({ "subtasks": ["Only words"] })), twins[0], twins[1]]));
    let (app, before) = (home.app(), home.plan_text());
    let refused = |id: Value, status| {
        let error =
            app.set_status(yardlight_core::api::TaskAddress { id, ..home.address("") }, status).unwrap_err();
        assert_eq!(home.plan_text(), before);
        error
    };
    assert!(
        refused("1".into(), "finished")
            .message
            .contains("pending, in-progress, review, done, blocked, deferred, cancelled")
    );
    assert_eq!(refused("1,9".into(), "done").code, ErrorCode::SubtaskNotFound);
    assert_eq!(refused("1,2".into(), "done").code, ErrorCode::AmbiguousSubtaskId);
    assert_eq!(refused("1,1.1".into(), "done").code, ErrorCode::UpdateSubtaskCoreError);
    assert_eq!(refused(json!(1.1), "done").code, ErrorCode::InvalidSubtaskIdType);
    assert_eq!(refused(Value::Null, "done").code, ErrorCode::MissingArgument);
}

#[test]
fn twenty_at_once_among_twenty_notes_lose_nothing() {
    let home = Home::new();
    let subtasks: Vec<_> = (1..=20).map(|id| task(id, &format!("Part {id}"), json!({}))).collect();
    home.write_tasks(json!([task(1, "Top", json!({ "subtasks": subtasks }))]));
    home.app().sync().unwrap();
    thread::scope(|scope| {
        for id in (1..=20).map(|id| format!("1.{id}")) {
            let (home, other) = (&home, id.clone());
            scope.spawn(move || home.app().set_status(home.address(&id), "done").unwrap());
            scope.spawn(move || home.app().add_note(home.address(&other), "Noted").unwrap());
        }
    });
    assert!(home.statuses(&home.app()).iter().all(|row| row.ends_with(" done")));
    assert_eq!(home.plan_text().matches("Noted").count(), 20);
}

#[test]
fn a_note_can_be_added_to_a_task_of_the_top_level() {
    let home = Home::with_plan();
    let app = home.app();
    assert_eq!(app.add_note(home.address("6"), "Ask the bank").unwrap().file, text(&home.at(TASKS)));
    assert_eq!(home.thread(&app, "6"), ["Ask the bank"]);
    assert_eq!(app.add_note(home.address("6"), " ").unwrap_err().code, ErrorCode::MissingPrompt);
    assert_eq!(home.append(&app, "6", "No").unwrap_err().code, ErrorCode::InvalidSubtaskIdFormat);
}
