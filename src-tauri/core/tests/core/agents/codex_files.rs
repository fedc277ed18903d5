//! What is particular to Codex: its older files, its forks, its scripts and its daemon.

use serde_json::json;

use super::{codex::*, *};

const PARENT: &str = "019e0000-1000-7000-8000-000000000001";
const FORK: &str = "019e0000-3000-7000-8000-000000000002";

fn started() -> (Stage, Codex) {
    let stage = Stage::new("codex");
    let mut codex = Codex::new(&stage.home, true);
    codex.launch();
    codex.prompt("Dig");
    (stage, codex)
}

fn count(total: u64) -> Value {
    json!({ "type": "token_count", "info": { "total_token_usage": usage(total), "last_token_usage": usage(1) } })
}

#[test]
fn a_bare_file_has_its_prompts_its_folder_and_its_patches() {
    let stage = Stage::new("codex");
    let said = |role, text| json!({ "type": "message", "role": role, "content": [{ "text": text }] });
    let output = json!({ "output": "No room", "metadata": { "exit_code": 1 } }).to_string();
    let call = |id, command: Value| json!({ "type": "function_call", "name": "shell", "call_id": id, "arguments": json!({ "command": command }).to_string() });
    for line in [
        json!({ "id": SESSION, "timestamp": tick(), "git": { "branch": "beds" } }),
        json!({ "record_type": "state" }),
        said("user", "<environment_context>\n<cwd>/work/app</cwd>"),
        said("user", "Dig"),
        call("a", json!(["bash", "-lc", "./dig"])),
        json!({ "type": "function_call_output", "call_id": "a", "output": output }),
        call("b", json!(["apply_patch", PATCH])),
        json!({ "type": "function_call_output", "call_id": "b", "output": "Done" }),
        said("assistant", "Dug."),
        said("user", "# Context from my IDE setup:\n\n## My request for Codex:\nSow"),
    ] {
        append(&rollout(&stage.home.path, SESSION), line);
    }
    stage.has_subtasks(&["Initial Completed: Dig", "FollowUp Open: Sow"]);
    let (SessionDetail { summary, outline, .. }, calls) = (stage.session(), stage.calls());
    assert_eq!((summary.project.as_deref(), summary.branch.as_deref()), (Some(FOLDER), Some("beds")));
    assert_eq!((calls[0].failed, calls[0].result.as_deref()), (true, Some("Exit code 1\nNo room")));
    assert_eq!(outline.subtasks[0].files, ["hedge.txt"]);
}

#[test]
fn a_legacy_fork_counts_only_its_own_turns_with_turn_ids_or_without() {
    for has_ids in [true, false] {
        let stage = Stage::new("codex");
        let log = |id: &str, kind: &str, payload: Value| {
            append(
                &rollout(&stage.home.path, id),
                json!({ "timestamp": time(pass(1)), "type": kind, "payload": payload }),
            );
        };
        let turn = |id: &str, turn: &str, prompt: &str, total| {
            let start = json!({ "type": "task_started", "turn_id": has_ids.then(|| format!("019e0000-{turn}-7000-8000-000000000000")) });
            let (typed, answer) = (
                json!({ "type": "user_message", "message": prompt }),
                json!({ "type": "agent_message", "message": "Yes" }),
            );
            let repeat = (total > 1).then(|| count(total - 1));
            let events = [start, typed].into_iter().chain(repeat).chain([
                answer,
                count(total),
                count(total),
                json!({ "type": "task_complete" }),
            ]);
            events.for_each(|event| log(id, "event_msg", event));
        };
        log(PARENT, "session_meta", json!({ "id": PARENT, "cwd": FOLDER }));
        turn(PARENT, "2000", "Dig", 1);
        log(FORK, "session_meta", json!({ "id": FORK, "forked_from_id": PARENT, "cwd": FOLDER }));
        log(FORK, "session_meta", json!({ "id": PARENT }));
        turn(FORK, "2000", "Dig", 1);
        pass(5000);
        turn(FORK, "4000", "Sow", 2);
        let all: Vec<_> =
            stage.sessions().into_iter().map(|it| (it.title, it.subtask_count, it.tokens.output)).collect();
        assert_eq!(all, [("Sow".into(), 1, 10), ("Dig".into(), 1, 10)], "{has_ids}");

        log(FORK, "event_msg", json!({ "type": "thread_rolled_back", "num_turns": 1 }));
        assert_eq!(stage.app.subtasks(Target::Id(FORK)).unwrap().undone.len(), 1);
    }
}

#[test]
fn it_stays_one_session_when_it_is_named_archived_and_compressed() {
    let (stage, mut codex) = started();
    codex.answer("Dug.");
    let whole = || {
        stage
            .sessions()
            .into_iter()
            .map(|it| (it.title, it.tokens.output, it.removed, it.problems.len()))
            .collect::<Vec<_>>()
    };
    assert_eq!(whole(), [("Dig".into(), 10, false, 0)]);
    for name in ["A bed", "The new bed"] {
        append(&stage.home.at(".codex/session_index.jsonl"), json!({ "id": SESSION, "thread_name": name }));
    }
    let (plain, wanted) = (codex.files().remove(0), [("The new bed".to_owned(), 10, false, 0)]);
    let archived = stage.home.at(".codex/archived_sessions").join(plain.file_name().unwrap());
    fs::create_dir_all(archived.parent().unwrap()).and_then(|()| fs::rename(&plain, &archived)).unwrap();
    assert_eq!(whole(), wanted);
    fs::write(
        archived.with_added_extension("zst"),
        zstd::encode_all(&fs::read(&archived).unwrap()[..], 1).unwrap(),
    )
    .unwrap();
    assert_eq!(whole(), wanted);
    fs::remove_file(&archived).unwrap();
    assert_eq!(whole(), wanted);
}

#[test]
fn each_command_of_a_script_is_a_call_and_one_that_ends_late_leaves_the_turn_over() {
    let (stage, mut codex) = started();
    codex.script(
        "a",
        "const r = await tools.exec_command({cmd:'./water \\'all\\'', yield_time_ms: 1}); text(r.output)",
    );
    codex.output("a", "Script running with cell ID 1\nWall time 0.0 seconds\nOutput:\n");
    codex.script("b", "for (const bed of beds) await tools.exec_command({cmd: `./dig ${bed}`})");
    codex.command_ended("exec-1", "./dig 1", "Stones", 2);
    codex.output("b", "Script completed\nWall time 0.0 seconds\nOutput:\n");
    codex.typed("Deeper");
    codex.answer("Dug.");
    codex.command_ended("exec-2", "./water 'all'", "Wet", 0);
    codex.event("task_started", json!({}));
    codex.item(json!({ "type": "CommandExecution", "id": "own", "command": ["ls"], "source": "user_shell" }));
    codex.event("task_complete", json!({}));
    stage.is("Finished: finished: “Dug.”");
    stage.has_subtasks(&["Initial Interrupted: Dig", "Steer Completed: Deeper"]);
    let calls: Vec<_> = stage
        .calls()
        .iter()
        .map(|it| format!("{} {} {:?}", it.name, it.summary, it.result.as_deref().unwrap()))
        .collect();
    assert_eq!(
        calls,
        [
            "exec_command ./water 'all' \"Wet\"",
            "exec exec_command \"\"",
            "exec_command ./dig 1 \"Exit code 2\\nStones\""
        ]
    );
}

#[test]
fn a_question_that_does_not_stop_the_turn_and_a_plan_both_wait() {
    let (stage, mut codex) = started();
    codex.item(json!({ "type": "AgentMessage", "content": [{ "text": "How deep?" }], "questions": [{ "title": "How deep?" }] }));
    run(&mut codex, Deed::Run("ls"), "beds");
    stage.is("NeedsYou: asks: “How deep?”");
    codex.typed("<send_user_message_question_reply>\n[{\"answer\":\"A spade\",\"question\":\"How deep?\"}]");
    stage.is("Working");
    codex.item(json!({ "type": "Plan", "text": "# Double dig" }));
    codex.event("task_complete", json!({}));
    stage.is("NeedsYou: has a plan for you: “Double dig”");
    turn(&mut codex, "Implement the plan.", "Dug.");
    stage.has_subtasks(&["Initial Planned: Dig", "PlanReply Completed: Implement the plan."]);
}

#[test]
fn a_hook_raises_no_alarm_where_a_model_does_the_approving() {
    let (mut stage, mut codex) = started();
    stage.is_hooked = true;
    codex.record("turn_context", json!({ "approvals_reviewer": "guardian_subagent" }));
    codex.call(Deed::Run("./dig"));
    stage.hook(codex.ask_permission());
    stage.is("Working");
}

#[cfg(unix)]
#[test]
fn the_daemon_tells_of_a_wait_and_is_sent_only_four_kinds_of_message() {
    use tungstenite::Message;
    let (stage, mut codex) = started();
    codex.call(Deed::Run("./dig"));
    let (socket, link) =
        (stage.home.at("s"), stage.home.at(".codex/app-server-control/app-server-control.sock"));
    let listener = std::os::unix::net::UnixListener::bind(&socket).unwrap();
    fs::create_dir_all(link.parent().unwrap())
        .and_then(|()| std::os::unix::fs::symlink(socket, link))
        .unwrap();
    let status = |flags: &[&str]| json!({ "type": "active", "activeFlags": flags });
    let daemon = std::thread::spawn(move || {
        let (mut peer, mut heard) = (tungstenite::accept(listener.accept().unwrap().0).unwrap(), Vec::new());
        for result in [
            json!({}),
            Value::Null,
            json!({ "data": [SESSION] }),
            json!({ "thread": { "status": status(&["waitingOnApproval"]) } }),
        ] {
            let request: Value = serde_json::from_str(peer.read().unwrap().to_text().unwrap()).unwrap();
            if !result.is_null() {
                peer.send(Message::text(json!({ "id": request["id"], "result": result }).to_string()))
                    .unwrap();
            }
            heard.push(request["method"].clone());
        }
        (peer, heard)
    });
    let becomes = |wanted: &str| {
        let has_come = |_| {
            std::thread::sleep(std::time::Duration::from_millis(20));
            stage.shown() == wanted
        };
        assert!((0..1000).any(has_come), "{}", stage.shown());
    };
    becomes("NeedsYou: wants to run ./dig");
    let (mut peer, heard) = daemon.join().unwrap();
    assert_eq!(heard, ["initialize", "initialized", "thread/loaded/list", "thread/read"]);
    let change = json!({ "method": "thread/status/changed", "params": { "threadId": SESSION, "status": status(&[]) } });
    peer.send(Message::text(change.to_string())).unwrap();
    becomes("Working: running ./dig");
    peer.get_ref().set_nonblocking(true).unwrap();
    assert!(
        matches!(peer.read(), Err(tungstenite::Error::Io(cause)) if cause.kind() == std::io::ErrorKind::WouldBlock)
    );
}

#[test]
fn what_a_deleted_first_file_held_stays_when_the_second_is_restored() {
    let (stage, mut codex) = started();
    codex.answer("Dug.");
    turn(&mut codex, "Plant mint", "Mint is in.");
    let first = codex.files().pop().unwrap();
    codex.rewind();
    turn(&mut codex, "Plant thyme", "Thyme is in.");
    assert_eq!(stage.session().outline.subtasks.len(), 3);
    fs::remove_file(&first).unwrap();
    codex.files().iter().filter(|file| **file != first).for_each(|file| restore(file));
    turn(&mut codex, "Water", "Watered.");
    let session = stage.session();
    assert_eq!((session.outline.subtasks.len(), session.summary.tokens.output), (4, 40));
}
