//! The manual's jobs, as they read on the demo.

use serde_json::json;

use crate::{Home, running::Server};

/// Tables pad their cells, so runs of spaces count as one.
fn assert_shows(command: &str, parts: &[&str]) {
    let args: Vec<_> = command.split(' ').chain(["--demo"]).collect();
    let shown = Home::with(&[]).text(&args).split_whitespace().collect::<Vec<_>>().join(" ");
    parts.iter().for_each(|part| assert!(shown.contains(part), "{command}: no {part:?} in\n{shown}"));
}

#[test]
fn now_says_who_waits_and_who_edits_the_same_files() {
    assert_shows(
        "now",
        &["Needs you", "wants to run npm run migrate", "have each edited src/checkout/service.ts"],
    );
    assert_shows("now --dismissed", &["Nothing is dismissed."]);
}

#[test]
fn a_review_lists_files_and_checks() {
    assert_shows("diff 2f9d --stat", &["billing/retries.py New.", "passed 0 uv run pytest -q"]);
    assert_shows("diff 2f9d", &["diff --git a/billing/collect.py b/billing/collect.py"]);
    assert_shows("diff 1773310327412 --stat", &["Not exact."]);
    assert_shows("review 2f9d", &["wait for a review"]);
}

#[test]
fn an_error_leads_to_its_fix() {
    assert_shows("search --in error test_decline", &["FAILED tests/test_collect.py", "--message 22"]);
    assert_shows("fix 2f9d --message 22", &["- assert invoice.account.suspended"]);
}

#[test]
fn a_task_is_handed_out_and_a_linked_one_is_finished() {
    assert_shows("plans", &["shop-api master 2/9 13/29 4.4 Record each webhook event once"]);
    assert_shows("hand-out", &["10 in the tag master: Limit checkout attempts for each card"]);
    assert_shows("finish 2f9d", &["Logged on 3.3:", "Opened [#218]", "done"]);
    assert_shows("unlink 2f9d", &["no longer"]);
    assert_shows("notes list", &["Yardlight has written no note yet."]);
}

#[test]
fn a_brief_tells_an_error_from_the_agents_words() {
    assert_shows("handoff 1773318712266", &["## The error that stopped it ``` 429 Rate limit exceeded"]);
}

#[test]
fn boards_have_a_short_form_for_an_agents_context() {
    assert_shows("tasks lists --format context", &["release-train 3/6"]);
    assert_shows("tasks history --list-id release-train --format context", &["#1 ", "#4 "]);
}

#[test]
fn the_status_of_hooks_says_how_to_add_them() {
    assert_shows(
        "hooks status",
        &["Hooks: not installed", "Answering: off", "`yardlight hooks install --agent codex`"],
    );
}

#[test]
fn a_review_a_budget_a_price_and_a_finished_task_are_written_over_http() {
    let home = Home::with(&[]);
    let server = Server::from(home.command(&["serve", "--demo", "--port", "0"]), None);
    let comment =
        json!({ "path": "billing/retries.py", "line": 3, "code": "+DELAYS", "text": "Why these days?" });
    let review =
        server.put("/history/tasks/2f9d/review", json!({ "accepted": true, "comments": [comment] })).1;
    assert_eq!((&review["accepted"], &review["comments"]), (&json!(true), &json!([comment])));

    assert_eq!(server.put("/api/budget", json!({ "dailyUsd": 5.5 })).0, 200);
    assert_eq!(server.get("/api/budget").1["dailyUsd"], 5.5);
    let price = json!({ "model": "in-house", "price": { "input": 1.5, "output": 2.5 } });
    assert_eq!(server.put("/api/prices", price).1["own"]["in-house"]["output"], 2.5);

    let session = json!({ "sessionId": "2f9d" });
    assert_eq!(server.post("/api/taskmaster/finish", session.clone()).1["data"]["note"]["subtaskId"], "3.3");
    assert_eq!(server.post("/api/taskmaster/unlink", session).1["data"]["removed"], true);
}

#[test]
fn a_mistyped_project_is_named() {
    for command in [&["now"][..], &["sessions"], &["search", "cart"]] {
        let home = Home::with(&[]);
        let output = home.command(&[command, &["--project", "shpo"]].concat()).output();
        assert!(
            String::from_utf8_lossy(&output.unwrap().stderr).contains("No session of a project \"shpo\"")
        );
    }
}
