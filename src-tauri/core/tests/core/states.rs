//! One table of cases for each source, on a clock that stands still.

use std::{fs, process::Command};

use serde_json::{Value, json};
use yardlight_core::{Platform, Yardlight, api::Options, model::*};

use crate::{claude::*, support::*};

pub const SECOND: i64 = 1000;
pub const MINUTE: i64 = 60 * SECOND;
pub const HOUR: i64 = 60 * MINUTE;
const ROO_TASKS: &str = ".config/Cursor/User/globalStorage/rooveterinaryinc.roo-cline/tasks";

pub fn state_of(app: &Yardlight, id: &str) -> Option<SessionState> {
    app.sync().unwrap();
    app.now().unwrap().sessions.into_iter().find(|session| session.id == id)
}

/// As "State: reason", that long after the start.
pub fn verdict(home: &Home, id: &str, after: i64) -> String {
    set_clock(START + after);
    state_of(&home.timed_app(), id).map_or("none".into(), |it| format!("{:?}: {}", it.state, it.reason))
}

pub fn say(kind: &str, text: impl ToString) -> Value {
    json!({ "type": "say", "say": kind, "text": text.to_string() })
}

pub fn ask(kind: &str, text: impl ToString) -> Value {
    json!({ "type": "ask", "ask": kind, "text": text.to_string() })
}

fn with(mut record: Value, key: &str) -> Value {
    record[key] = true.into();
    record
}

impl Home {
    /// A task in /work/app whose log ends in these records, the last of them at `millis`.
    pub fn write_log(&self, tasks: &str, id: &str, tail: &[Value], millis: i64) {
        let request = json!({ "request": "# Current Working Directory (/work/app) Files", "cost": 0.25, "tokensIn": 10 });
        let mut log = [&[say("task", format!("Job {id}")), say("api_req_started", request)], tail].concat();
        for (back, record) in log.iter_mut().rev().enumerate() {
            record["ts"] = (millis - back as i64 * SECOND).into();
        }
        write(&self.at(tasks).join(id).join(LOG), &json!(log).to_string());
    }

    /// Lists the session as running in this very process, unless `more` says otherwise.
    pub fn register(&self, status: &str, millis: i64, more: Value) {
        let mut file = json!({ "pid": std::process::id(), "sessionId": SESSION, "cwd": "/work/app", "status": status, "statusUpdatedAt": millis });
        file.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        write(&self.at(".claude/sessions/7.json"), &file.to_string());
    }

    pub fn event(&self, name: &str, millis: i64, mut event: Value) {
        (event["hook_event_name"], event["session_id"], event["cwd"]) =
            (name.into(), SESSION.into(), "/work/app".into());
        set_clock(millis);
        self.send_to_hook(&event);
    }
}

fn check<T>(cases: Vec<(T, i64, &str)>, judge: impl Fn(&Home, T, i64) -> String) {
    let wanted: Vec<_> = cases.iter().map(|(.., wanted)| wanted.to_string()).collect();
    let got: Vec<_> = cases.into_iter().map(|(case, after, _)| judge(&Home::new(), case, after)).collect();
    let wrong: Vec<_> =
        got.iter().zip(&wanted).enumerate().filter(|(_, (got, wanted))| got != wanted).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

pub fn dead_pid() -> u32 {
    let mut child = Command::new(std::env::current_exe().unwrap())
        .arg("--list")
        .stdout(std::process::Stdio::null())
        .spawn()
        .unwrap();
    child.wait().unwrap();
    child.id()
}

#[test]
#[rustfmt::skip]
fn a_cline_task_is_judged_by_the_end_of_its_log() {
    let question = || ask("followup", json!({ "question": "A4 or **Letter**?", "options": ["A4"] }));
    let edit = || json!({ "tool": "editedExistingFile", "path": "src/a.ts", "content": "x" });
    let request = |data: Value| say("api_req_started", data);
    let failing = || [say("tool", edit()), say("diff_error", "src/a.ts"), request(json!({}))];
    let reading = || [say("tool", json!({ "tool": "readFile", "path": "src/a.ts" })), request(json!({}))];
    let done = || vec![say("completion_result", "All **green**.HAS_CHANGES"), say("task_progress", "- [x] a"), ask("completion_result", "")];
    let cases = vec![
        (vec![question()], SECOND, "NeedsYou: asks: “A4 or Letter?”"),
        (vec![question(), say("checkpoint_created", "")], 7 * HOUR, "NeedsYou: asks: “A4 or Letter?”"),
        (vec![ask("followup", "Plain, as old logs have it?")], MINUTE, "NeedsYou: asks: “Plain, as old logs have it?”"),
        (vec![ask("plan_mode_respond", json!({ "response": "## Steps\nSplit it." }))], MINUTE, "NeedsYou: has a plan for you: “Steps Split it.”"),
        (vec![ask("command", "npm run migrateREQ_APP")], SECOND, "NeedsYou: wants to run npm run migrate"),
        (vec![ask("tool", edit())], SECOND, "NeedsYou: wants to edit src/a.ts"),
        (vec![ask("use_mcp_server", json!({ "serverName": "db", "toolName": "query" }))], SECOND, "NeedsYou: wants to use query"),
        (vec![ask("mistake_limit_reached", "")], SECOND, "NeedsYou: has made too many mistakes, and asks for guidance"),
        (vec![with(say("text", "Half"), "partial"), question()], SECOND, "NeedsYou: asks: “A4 or Letter?”"),
        (vec![question(), say("command_output", "GET / 200")], MINUTE, "NeedsYou: asks: “A4 or Letter?”"),
        // None of these needs anybody.
        (vec![question()], 12 * HOUR, "Idle: was left unanswered"),
        (vec![question()], 25 * HOUR, "none"),
        (vec![question()], -48 * HOUR, "none"),
        (vec![question(), ask("resume_task", "")], MINUTE, "Idle: was interrupted"),
        (vec![question(), say("user_feedback", "A4")], SECOND, "Working: thinking"),
        (vec![ask("followup", json!({ "question": "A4?", "selected": "A4" }))], SECOND, "Working: thinking"),
        (vec![with(question(), "partial")], SECOND, "Working: writing"),
        (vec![with(question(), "partial")], HOUR, "Idle: was left in the middle of a reply"),
        (vec![ask("tool", edit()), say("checkpoint_created", "")], MINUTE, "Working: editing src/a.ts"),
        (vec![ask("command", "npm test"), ask("command_output", "ok 1")], 20 * MINUTE, "Working: running npm test"),
        (vec![say("command", "npm test")], 20 * MINUTE, "Working: running npm test"),
        (vec![ask("a_kind_from_the_future", "")], MINUTE, "Working: writing"),
        (vec![], 9 * MINUTE, "Working: thinking"),
        (vec![say("error_retry", "{}")], MINUTE, "Working: trying a failed request again"),
        (vec![request(json!({ "cancelReason": "user_cancelled" }))], MINUTE, "Idle: was cancelled"),
        (vec![with(say("api_req_retry_delayed", "529"), "partial")], SECOND, "Working: trying a failed request again"),
        (vec![with(say("completion_result", "All gr"), "partial")], 5 * SECOND, "Working: writing its answer"),
        // Stalled.
        (vec![[say("api_req_retry_delayed", "529"), request(json!({}))]; 5].concat(), SECOND, "Stalled: has tried a failed request 5 times"),
        (vec![], 11 * MINUTE, "Stalled: went silent while thinking"),
        (vec![say("command", "npm test")], HOUR, "Stalled: went silent while running npm test"),
        (vec![], 4 * HOUR, "Idle: was left unfinished"),
        ([failing(), failing()].concat(), SECOND, "Working: thinking"),
        ([&failing()[..], &reading(), &failing(), &failing()].concat(), SECOND, "Stalled: failed 3 times in a row while editing src/a.ts"),
        ([&failing()[..], &failing(), &failing(), &[say("tool", edit()), request(json!({}))]].concat(), SECOND, "Working: thinking"),
        // Ended.
        (vec![ask("api_req_failed", r#"429 {"error":{"message":"Slow down"}}"#)], HOUR, "Failed: request failed: “Slow down”"),
        (vec![ask("api_req_failed", "429"), say("api_req_retried", "")], SECOND, "Working: trying a failed request again"),
        (done(), 23 * HOUR, "Finished: finished: “All green.”"),
        (vec![say("completion_result", "Built."), ask("command", "open index.html")], MINUTE, "Finished: finished: “Built.”"),
        ([done(), vec![ask("resume_completed_task", "")]].concat(), MINUTE, "Idle: is done, and has been opened again since"),
        (done(), 25 * HOUR, "none"),
    ];
    check(cases, |home, tail, after| {
        home.write_log(CLINE_TASKS, "1", &tail, START);
        verdict(home, "1", after)
    });
}

#[test]
fn roo_logs_approvals_that_a_setting_grants_so_only_one_that_stays_counts() {
    let read = || ask("tool", json!({ "tool": "readFile", "path": "a.ts" }));
    let after_one_at_once =
        |command| vec![ask("command", "npm test"), say("api_req_started", "{}"), ask("command", command)];
    let cases = vec![
        (vec![ask("command", "npm test")], 30 * SECOND, "Working: running npm test"),
        (vec![ask("command", "npm test")], MINUTE, "NeedsYou: wants to run npm test"),
        (vec![read()], 11 * SECOND, "NeedsYou: wants to read a.ts"),
        (vec![with(read(), "isAnswered")], MINUTE, "Working: thinking"),
        (vec![ask("tool", json!({ "tool": "updateTodoList", "todos": [] }))], MINUTE, "Working: thinking"),
        (vec![ask("followup", json!({ "question": "Which?" }))], SECOND, "NeedsYou: asks: “Which?”"),
        (after_one_at_once("npm ci"), 5 * MINUTE, "Working: running npm ci"),
        (after_one_at_once("rm -r dist"), MINUTE, "NeedsYou: wants to run rm -r dist"),
    ];
    check(cases, |home, tail, after| {
        home.write_log(ROO_TASKS, "1", &tail, START);
        verdict(home, "1", after)
    });
}

#[test]
fn of_a_roo_parent_and_its_child_only_the_one_with_the_turn_shows() {
    let home = Home::new();
    let mut parent = vec![ask("tool", json!({ "tool": "newTask", "content": "Job child" }))];
    home.write_log(ROO_TASKS, "parent", &parent, START);
    assert_eq!(verdict(&home, "parent", MINUTE), "NeedsYou: wants to hand out: “Job child”");

    let child = [say("completion_result", "Moved."), ask("tool", json!({ "tool": "finishTask" }))];
    home.write_log(ROO_TASKS, "child", &child, START + MINUTE);
    assert_eq!(verdict(&home, "parent", 2 * MINUTE), "Idle: waits for its child session");
    assert_eq!(verdict(&home, "child", 2 * MINUTE), "NeedsYou: wants to hand back: “Moved.”");

    parent.push(say("subtask_result", "Moved."));
    home.write_log(ROO_TASKS, "parent", &parent, START);
    edit_items(&home.at(ROO_TASKS).join("parent").join(LOG), |log| {
        log[3]["ts"] = (START + 2 * MINUTE).into()
    });
    assert_eq!(verdict(&home, "parent", 3 * MINUTE), "Working: thinking");
    assert_eq!(verdict(&home, "child", 3 * MINUTE), "Idle: has handed its result back");
}

#[test]
fn a_newer_cline_session_is_judged_by_its_manifest_its_process_and_its_last_turn() {
    let call =
        |name: &str, input: Value| json!({ "type": "tool_use", "id": "a", "name": name, "input": input });
    let question = || call("ask_question", json!({ "question": "Which?" }));
    let own = std::process::id();
    let cases = vec![
        (("running", own, question()), MINUTE, "NeedsYou: asks: “Which?”"),
        (("running", dead_pid(), question()), MINUTE, "Idle: is no longer running"),
        (
            ("running", own, call("run_commands", json!({ "commands": ["make"] }))),
            MINUTE,
            "Working: running make",
        ),
        (
            ("pending", own, call("run_commands", json!({ "commands": ["make"] }))),
            MINUTE,
            "NeedsYou: wants to run make",
        ),
        (("failed", own, call("run_commands", json!({}))), MINUTE, "Failed: request failed"),
        (("cancelled", own, question()), MINUTE, "Idle: was cancelled"),
        (
            ("completed", dead_pid(), json!({ "type": "text", "text": "Done." })),
            MINUTE,
            "Finished: finished: “Done.”",
        ),
    ];
    check(cases, |home, (status, pid, block), after| {
        let messages = json!([{ "role": "user", "content": "Go", "ts": START }, { "role": "assistant", "content": [block], "ts": START }]);
        write(
            &home.at(".cline/data/sessions/s/s.json"),
            &json!({ "status": status, "pid": pid }).to_string(),
        );
        write(
            &home.at(".cline/data/sessions/s/s.messages.json"),
            &json!({ "messages": messages }).to_string(),
        );
        verdict(home, "s", after)
    });
}

fn bash() -> Call {
    Call::new("Bash", json!({ "command": "make test" }), json!({}))
}

fn question() -> Call {
    Call::new(
        "AskUserQuestion",
        json!({ "questions": [{ "question": "Which?", "options": [{ "label": "A" }] }] }),
        json!({}),
    )
}

fn end_turn(log: &mut Transcript) -> &mut Transcript {
    log.say("All green.").record(json!({ "type": "system", "subtype": "turn_duration" }))
}

#[test]
#[rustfmt::skip]
fn a_claude_session_is_judged_by_its_process_its_transcript_and_its_hooks() {
    type Case = fn(&Home, &mut Transcript);
    const LATER: i64 = START + 30 * SECOND;
    fn permission() -> Value { json!({ "tool_name": "Edit", "tool_input": { "file_path": "/work/app/a.ts" } }) }
    let mut cases: Vec<(Case, i64, &str)> = vec![
        // The transcript alone, as from a version that lists no processes.
        (|_, _| {}, MINUTE, "Working: thinking"),
        (|_, log| _ = log.ask(&question()), MINUTE, "NeedsYou: asks: “Which?”"),
        (|_, log| _ = log.call(&question()), MINUTE, "Working: thinking"),
        (|_, log| _ = log.ask(&Call::new("ExitPlanMode", json!({ "plan": "# Split it" }), json!({}))), MINUTE, "NeedsYou: has a plan for you: “Split it”"),
        (|_, log| _ = log.ask(&bash()), 20 * MINUTE, "Working: running make test"),
        (|_, log| _ = log.ask(&question()).user("[Request interrupted by user for tool use]"), MINUTE, "Idle: was interrupted"),
        (|_, log| _ = log.ask(&question()).user("Never mind").say("Fine.").ask(&bash()), MINUTE, "Working: running make test"),
        (|_, log| _ = log.say("Let me look."), 10 * SECOND, "Working: writing its answer"),
        (|_, log| _ = log.say("All green."), MINUTE, "Finished: finished: “All green.”"),
        (|_, log| _ = end_turn(log), 3 * SECOND, "Finished: finished: “All green.”"),
        (|_, log| _ = log.record(json!({ "type": "assistant", "isApiErrorMessage": true, "message": { "content": "API Error: 529" } })), MINUTE, "Failed: request failed: “API Error: 529”"),
        (|_, log| for call in [bash(), bash(), bash()] { log.ask(&call).answer(&call, "exit 2", true); }, MINUTE, "Stalled: failed 3 times in a row while running make test"),
        (|_, log| _ = log.say("Both work.\n\nShall I **merge**?"), MINUTE, "Finished: finished, and asks: “Shall I merge?”"),
        (|_, log| _ = log.record(json!({ "type": "system", "subtype": "api_error" })), MINUTE, "Working: trying a failed request again"),
        (|_, log| for _ in 0..5 { log.record(json!({ "type": "system", "subtype": "api_error" })); }, MINUTE, "Stalled: has tried a failed request 5 times"),
        // With a process.
        (|home, log| { log.say("Let me write it."); home.register("", START, json!({})) }, MINUTE, "Working: writing its answer"),
        (|home, log| {
            for command in ["make a", "make b"] {
                log.block("both", json!({ "type": "tool_use", "id": command, "name": "Bash", "input": { "command": command } }), 1);
            }
            home.register("waiting", LATER, json!({}))
        }, MINUTE, "NeedsYou: wants to run make a"),
        (|home, log| { log.ask(&bash()); home.register("waiting", LATER, json!({})) }, HOUR, "NeedsYou: wants to run make test"),
        (|home, _| home.register("waiting", LATER, json!({ "waitingFor": "permission prompt" })), MINUTE, "NeedsYou: waits for your permission"),
        (|home, _| home.register("waiting", LATER, json!({})), 12 * HOUR, "NeedsYou: waits for your answer"),
        (|home, log| { end_turn(log); home.register("waiting", LATER, json!({ "waitingFor": "dialog open" })) }, MINUTE, "Finished: finished: “All green.”"),
        (|home, log| { log.ask(&question()); home.register("busy", START, json!({})) }, MINUTE, "NeedsYou: asks: “Which?”"),
        (|home, log| { log.ask(&question()); home.register("busy", LATER, json!({})) }, MINUTE, "Working: thinking"),
        (|home, log| { log.ask(&question()); home.register("waiting", LATER, json!({ "pid": dead_pid() })) }, MINUTE, "Idle: is no longer running"),
        (|home, log| { log.ask(&question()); fs::create_dir(home.at(".claude/sessions")).unwrap() }, 5 * SECOND, "Idle: is no longer running"),
        (|home, log| { log.ask(&bash()); home.register("busy", START, json!({})) }, 90 * MINUTE, "Working: running make test"),
        (|home, log| { log.millis += 5 * HOUR; log.call(&bash()); home.register("busy", START, json!({})) }, 5 * HOUR + MINUTE, "Working: thinking"),
        (|home, _| home.register("busy", START, json!({})), HOUR, "Stalled: went silent while thinking"),
        (|home, log| { log.say("Let me look."); home.register("busy", START, json!({})) }, 2 * MINUTE, "Working: thinking"),
        (|home, log| { log.say("All green."); home.register("idle", START + SECOND, json!({})) }, 2 * SECOND, "Finished: finished: “All green.”"),
        (|home, log| { log.ask(&bash()); home.register("idle", LATER, json!({})) }, MINUTE, "Idle: waits for a prompt"),
        (|home, log| { end_turn(log); home.register("busy", START, json!({ "pid": dead_pid() })) }, MINUTE, "Finished: finished: “All green.”"),
        (|home, log| { fs::remove_file(&log.path).unwrap(); home.register("waiting", LATER, json!({})) }, MINUTE, "NeedsYou: waits for your answer"),
        // Subagents.
        (|home, log| {
            log.ask(&Call::new("Agent", json!({ "description": "Scout" }), json!({})));
            let mut helper = home.subagent("a", json!({}));
            helper.millis += 3 * HOUR;
            helper.user("Look").ask(&bash());
        }, 3 * HOUR + MINUTE, "Working: running make test"),
        (|home, log| { home.subagent("a", json!({})).user("Look"); end_turn(log); }, MINUTE, "Finished: finished: “All green.”"),
        // Hooks.
        (|home, _| home.event("PermissionRequest", LATER, permission()), MINUTE, "NeedsYou: wants to edit a.ts"),
        (|home, _| {
            home.event("PermissionRequest", LATER, permission());
            home.event("Notification", LATER + 6 * SECOND, json!({ "notification_type": "permission_prompt" }));
        }, MINUTE, "NeedsYou: wants to edit a.ts"),
        (|home, log| { home.event("PermissionRequest", START, permission()); log.call(&bash()); }, MINUTE, "Working: thinking"),
        (|home, log| { log.ask(&bash()); home.event("PermissionRequest", LATER, permission()); home.register("busy", LATER + SECOND, json!({})) }, MINUTE, "Working: running make test"),
        (|home, log| { end_turn(log); home.event("Notification", LATER, json!({ "notification_type": "idle_prompt" })) }, MINUTE, "Finished: finished: “All green.”"),
        (|home, log| { log.ask(&question()); home.event("SessionEnd", LATER, json!({})) }, MINUTE, "Idle: is no longer running"),
        (|home, _| home.event("Stop", LATER, json!({ "last_assistant_message": "Bye." })), MINUTE, "Finished: finished: “Bye.”"),
        (|home, _| home.event("Stop", LATER, json!({ "background_tasks": [{}] })), MINUTE, "Working: waiting on a background job"),
        (|home, _| home.event("Stop", LATER, json!({ "background_tasks": [{}], "last_assistant_message": "It is up." })), HOUR, "Finished: finished: “It is up.”"),
        (|home, _| home.event("StopFailure", LATER, json!({ "error": "rate_limit" })), MINUTE, "Failed: request failed: “rate limit”"),
    ];
    if cfg!(target_os = "linux") {
        cases.push((|home, _| home.register("waiting", LATER, json!({ "procStart": "1" })), MINUTE, "Idle: is no longer running"));
    }
    check(cases, |home, case, after| {
        case(home, home.transcript(SESSION).user("Go"));
        verdict(home, SESSION, after)
    });
}

#[test]
fn on_macos_and_windows_a_process_that_began_after_its_file_is_another_one() {
    let now = Timestamp::now().millis();
    for platform in [Platform::MacOs, Platform::Windows] {
        let cases = [
            (now, std::process::id(), true),
            (now - 5 * HOUR, std::process::id(), false),
            (now, dead_pid(), false),
        ];
        for (written, pid, is_alive) in cases {
            let home = Home::new();
            home.register("waiting", written, json!({ "pid": pid }));
            let mut env = home.env();
            env.account.platform = platform;
            let state = state_of(&Yardlight::new(env, Options::default()).unwrap(), SESSION);
            assert_eq!(state.map(|it| it.state), is_alive.then_some(State::NeedsYou));
        }
    }
}

#[test]
fn a_state_says_when_it_began() {
    let home = Home::new();
    let mut log = home.transcript(SESSION);
    set_clock(START + MINUTE);
    let since = || state_of(&home.timed_app(), SESSION).unwrap().since.millis() - START;
    log.user("Go").call(&bash());
    assert_eq!(since(), 0);
    log.ask(&question());
    assert_eq!(since(), 3 * SECOND);
}

#[test]
fn a_finished_task_does_not_finish_again_when_its_server_prints() {
    let home = Home::new();
    let tail =
        [say("completion_result", "Up."), say("command", "npm start"), say("command_output", "GET / 200")];
    home.write_log(CLINE_TASKS, "1", &tail, START);
    set_clock(START + MINUTE);
    let state = state_of(&home.timed_app(), "1").unwrap();
    assert_eq!((state.state, state.since.millis()), (State::Finished, START - 2 * SECOND));
}

#[test]
fn a_process_and_its_hooks_belong_to_the_transcript_of_their_folder_where_two_have_one_id() {
    let (home, second) = (Home::new(), format!("{SESSION}~2"));
    let mut first = home.transcript(SESSION);
    first.extra["cwd"] = "/work/other".into();
    first.user("Apples").say("Done.");
    let asking = json!({ "tool_name": "Bash", "tool_input": { "command": "make" } });
    home.event("PermissionRequest", START + 2 * MINUTE, asking.clone());
    home.timed_app().sync().unwrap();
    let file = home.at(&format!(".claude/projects/-second/{SESSION}.jsonl"));
    Transcript { millis: START + MINUTE, ..Transcript::at(file) }.user("Pears");
    let needs_you = |id: &str| verdict(&home, id, 2 * MINUTE + SECOND).starts_with("NeedsYou");
    assert_eq!([needs_you(SESSION), needs_you(&second)], [false, true]);
    home.event("PermissionRequest", START + 2 * MINUTE, asking);
    home.send_to_hook(
        &json!({ "hook_event_name": "UserPromptSubmit", "session_id": SESSION, "cwd": "/work/other" }),
    );
    assert_eq!([needs_you(SESSION), needs_you(&second)], [false, true]);

    let running =
        |id: &str| state_of(&home.timed_app(), id).and_then(|it| it.way_back.is_running) == Some(true);
    for (folder, wanted) in [("/work/app", [false, true]), ("/work/other/src", [true, false])] {
        home.register("busy", START + MINUTE, json!({ "cwd": folder }));
        assert_eq!([running(SESSION), running(&second)], wanted);
    }
}
