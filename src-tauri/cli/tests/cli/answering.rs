//! The real hook waits beside a process that stands in for the agent, and the real command answers it.

use std::{
    fs,
    io::Write,
    process::{Child, Command, Stdio},
    thread,
    time::{Duration, Instant},
};

use serde_json::{Value, json};
use yardlight_core::model::Timestamp;

use crate::{Home, set_mode};

const SESSION: &str = "11111111-2222-4333-8444-555555555555";

struct Agent {
    home: Home,
    process: Child,
}

impl Drop for Agent {
    fn drop(&mut self) {
        let _ = (self.process.kill(), self.process.wait());
    }
}

fn until(mut holds: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(30);
    while !holds() {
        assert!(Instant::now() < deadline, "it never happened");
        thread::sleep(Duration::from_millis(20));
    }
}

/// The decision that a hook printed, once it has ended.
fn decision(mut hook: Child) -> Value {
    until(|| hook.try_wait().unwrap().is_some());
    let output = hook.wait_with_output().unwrap();
    assert!(output.status.success());
    match output.stdout.is_empty() {
        true => Value::Null,
        false => {
            serde_json::from_slice::<Value>(&output.stdout).unwrap()["hookSpecificOutput"]["decision"].take()
        }
    }
}

impl Agent {
    /// Its process is a shell, which runs what is written to it.
    fn new() -> Self {
        let home = Home::with(&[]);
        let process = home
            .command_of("/bin/sh".as_ref(), &[])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        ["projects/app", "sessions"]
            .iter()
            .for_each(|part| fs::create_dir_all(home.path().join(".claude").join(part)).unwrap());
        let prompt = json!({ "type": "user", "uuid": "u", "cwd": "/work/app", "timestamp": Timestamp::now(), "message": { "content": "Build it" } });
        fs::write(home.path().join(format!(".claude/projects/app/{SESSION}.jsonl")), format!("{prompt}\n"))
            .unwrap();
        Self { home, process }
    }

    fn report(&self, status: &str, entrypoint: &str) {
        let file = json!({
            "pid": self.process.id(), "sessionId": SESSION, "entrypoint": entrypoint,
            "status": status, "waitingFor": "permission prompt", "statusUpdatedAt": Timestamp::now().millis(),
        });
        fs::write(self.home.path().join(".claude/sessions/1.json"), file.to_string()).unwrap();
    }

    fn hook(&self, args: &[&str], mut event: Value) -> Child {
        (event["hook_event_name"], event["session_id"], event["cwd"]) =
            ("PermissionRequest".into(), SESSION.into(), "/work/app".into());
        let mut hook = self.home.command(args).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        hook.stdin.take().unwrap().write_all(event.to_string().as_bytes()).unwrap();
        hook
    }

    /// Returns the hook, and the request's id.
    fn ask(&self, tool: &str, input: Value) -> (Child, String) {
        let before = self.open()["id"].take();
        self.report("waiting", "cli");
        let hook = self.hook(&["hook", "--answers"], json!({ "tool_name": tool, "tool_input": input }));
        let mut id = Value::Null;
        until(|| {
            id = self.open()["id"].take();
            !id.is_null() && id != before
        });
        (hook, id.as_str().unwrap().into())
    }

    fn open(&self) -> Value {
        self.home.json(&["now"])["sessions"][0]["answerable"].clone()
    }

    fn answering(&self, args: &[&str]) -> Command {
        self.home.command(&[&["answer", "1111"], args].concat())
    }

    fn refusal(&self, args: &[&str]) -> String {
        let output = self.answering(args).output().unwrap();
        assert!(!output.status.success(), "{args:?}");
        String::from_utf8(output.stderr).unwrap()
    }

    /// As the agent does, it closes the dialog once the hook has answered.
    fn agree(&self, hook: Child, id: &str, args: &[&str]) -> Value {
        let mut command =
            self.answering(&[&["--request", id], args].concat()).stdout(Stdio::null()).spawn().unwrap();
        let decision = decision(hook);
        self.report("busy", "cli");
        assert!(command.wait().unwrap().success());
        decision
    }

    fn answer(&self, id: &str, args: &[&str]) {
        self.home.text(&[&["answer", "1111", "--request", id], args].concat());
    }
}

#[test]
fn a_call_a_plan_and_questions_are_answered_and_kept_in_the_history_until_it_is_forgotten() {
    let agent = Agent::new();
    let (hook, id) = agent.ask("Bash", json!({ "command": "make\nrm \u{202e}a\u{a0}b" }));
    let shown = agent.home.text(&["answer", "1111", "--show"]);
    assert_eq!(
        shown,
        format!(
            "Request {id}\nTool:\n    Bash\nFolder:\n    /work/app\ncommand:\n    make\n    rm ‹U+202E›a‹U+00A0›b\n"
        )
    );
    assert!(agent.refusal(&["--choose", "Yes"]).contains("offers no choice"));
    agent.home.text(&["answer", "1111", "--allow"]);
    assert_eq!(decision(hook), json!({ "behavior": "allow" }));

    let (hook, id) = agent.ask("ExitPlanMode", json!({ "plan": "Do it" }));
    assert_eq!(
        agent.agree(hook, &id, &["--allow"]),
        json!({ "behavior": "allow", "updatedInput": { "plan": "Do it" } })
    );

    let (hook, id) = agent.ask("Write", json!({ "file_path": "/work/app/a", "content": "x" }));
    agent.answer(&id, &["--deny", "--message", "Use zqxother"]);
    assert_eq!(decision(hook), json!({ "behavior": "deny", "message": "Use zqxother" }));

    let questions = json!([
        { "question": "Which?", "multiSelect": true, "options": [{ "label": "Yes" }, { "label": "Euro" }, { "label": "Yen" }] },
        { "question": "Round?", "options": [{ "label": "Yes" }, { "label": "No" }] },
    ]);
    let (hook, id) = agent.ask("AskUserQuestion", json!({ "questions": questions }));
    assert!(agent.refusal(&["--allow", "--request", &id]).contains("choose an answer"));
    assert!(agent.refusal(&["--choose", "Yen"]).contains(r#"For "Round?", choose from "Yes", "No"."#));
    assert!(agent.refusal(&["--choose", "Yen", "No", "Yes"]).contains("one choice too many"));
    assert_eq!(
        agent.agree(hook, &id, &["--choose", "euro", "Yen", "Yes"])["updatedInput"],
        json!({ "questions": questions, "answers": { "Which?": "Euro, Yen", "Round?": "Yes" } })
    );

    let export = agent.home.text(&["export", "1111"]);
    assert_eq!(export.matches("on the command line").count(), 4, "{export}");
    assert!(export.contains("Refused with “Use zqxother”"));

    let options = ["Linux", "macOS", "Windows"].map(|label| json!({ "label": label }));
    let questions =
        ["Build?", "Test?"].map(|text| json!({ "question": text, "multiSelect": true, "options": options }));
    let (hook, id) = agent.ask("AskUserQuestion", json!({ "questions": questions }));
    assert!(agent.refusal(&["--choose", "Linux", "macOS", "Windows"]).contains("more than one way"));
    assert_eq!(
        agent.agree(hook, &id, &["--choose", "Linux", "Linux", "macOS"])["updatedInput"]["answers"],
        json!({ "Build?": "Linux", "Test?": "Linux, macOS" })
    );
    agent.home.text(&["forget", "1111"]);
    assert!(
        !String::from_utf8_lossy(&fs::read(agent.home.data().join("yardlight.db")).unwrap())
            .contains("zqxother")
    );
    assert_eq!(fs::read_dir(agent.home.data().join("asks")).unwrap().count(), 0);
}

#[test]
fn an_answer_reaches_only_the_request_that_it_names_and_only_once() {
    let agent = Agent::new();
    let (first, old) = agent.ask("Bash", json!({ "command": "ls" }));
    let (second, id) = agent.ask("Bash", json!({ "command": "ls" }));
    assert_eq!(decision(first), Value::Null);
    for stale in [&old[..], "", &id[..1]] {
        assert!(agent.refusal(&["--allow", "--request", stale]).contains("no longer the open one"));
    }
    let start = |flag| {
        agent
            .answering(&[flag, "--request", &id])
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap()
    };
    let flags = ["--allow", "--deny", "--allow", "--deny"];
    let taken = flags.map(start).map(|mut answer| answer.wait().unwrap().success());
    let winners: Vec<_> =
        flags.iter().zip(taken).filter(|(_, taken)| *taken).map(|(flag, _)| &flag[2..]).collect();
    assert_eq!(winners, [decision(second)["behavior"].as_str().unwrap()]);
}

#[test]
fn an_answer_that_names_no_request_is_refused_just_after_another() {
    let agent = Agent::new();
    let (hook, id) = agent.ask("Bash", json!({ "command": "ls" }));
    agent.answer(&id, &["--allow"]);
    decision(hook);
    let (hook, id) = agent.ask("Bash", json!({ "command": "rm -r src" }));
    // However long the test has taken, the first answer has only just been given.
    let db = rusqlite::Connection::open(agent.home.data().join("yardlight.db")).unwrap();
    db.execute("UPDATE answers SET at_millis = ?", [Timestamp::now().millis() + 20_000]).unwrap();
    assert!(agent.refusal(&["--allow"]).contains("a moment ago"));
    agent.answer(&id, &["--deny"]);
    assert_eq!(decision(hook)["behavior"], "deny");
}

#[test]
fn the_hook_ends_in_silence_when_its_dialog_or_its_agent_is_gone() {
    let endings: [fn(&mut Agent); 4] = [
        |agent| agent.report("busy", "cli"),
        |agent| {
            thread::sleep(Duration::from_secs(1));
            agent.report("waiting", "cli");
        },
        |agent| fs::remove_file(agent.home.path().join(".claude/sessions/1.json")).unwrap(),
        |agent| drop((agent.process.kill(), agent.process.wait())),
    ];
    for end in endings {
        let mut agent = Agent::new();
        let (hook, id) = agent.ask("Bash", json!({ "command": "ls" }));
        end(&mut agent);
        assert_eq!(decision(hook), Value::Null);
        assert!(agent.refusal(&["--deny", "--request", &id]).contains("Nothing was answered"));
    }

    let agent = Agent::new();
    let (mut hook, _) = agent.ask("Bash", json!({ "command": "ls" }));
    drop((hook.kill(), hook.wait()));
    assert!(agent.refusal(&["--allow"]).contains("Nothing was answered"));
    assert_eq!(fs::read_dir(agent.home.data().join("asks")).unwrap().count(), 0);
}

#[test]
fn it_waits_only_when_told_to_for_the_lead_of_a_session_with_dialogs_and_in_a_private_folder() {
    let agent = Agent::new();
    let call = || json!({ "tool_name": "Bash", "tool_input": { "command": "ls" } });
    let waiting = |event| decision(agent.hook(&["hook", "--answers"], event));
    agent.report("waiting", "sdk-cli");
    assert_eq!(waiting(call()), Value::Null);
    agent.report("waiting", "cli");
    assert_eq!(decision(agent.hook(&["hook"], call())), Value::Null);
    assert_eq!(
        waiting(json!({ "tool_name": "Bash", "tool_input": { "command": "ls" }, "agent_id": "a1" })),
        Value::Null
    );
    assert_eq!(
        waiting(json!({ "tool_name": "AskUserQuestion", "tool_input": { "questions": 3 } })),
        Value::Null
    );
    assert!(!agent.home.data().join("asks").exists());
    assert!(agent.refusal(&["--allow"]).contains("Answering is off"));

    fs::create_dir(agent.home.data().join("asks")).unwrap();
    set_mode(&agent.home.data().join("asks"), 0o777);
    assert_eq!(waiting(call()), Value::Null);
    set_mode(&agent.home.data().join("asks"), 0o700);
    // A dialog that never opens may be waiting for the hook.
    agent.report("busy", "cli");
    assert_eq!(waiting(call()), Value::Null);
}

#[test]
fn what_cannot_be_shown_whole_can_only_be_refused() {
    let masked = "echo -----BEGIN PRIVATE KEY-----\nMIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7\n-----END PRIVATE KEY-----";
    for command in [masked.into(), "ls ".repeat(100_000)] {
        let agent = Agent::new();
        let (hook, id) = agent.ask("Bash", json!({ "command": command }));
        assert!(agent.refusal(&["--allow"]).contains("only in its terminal"));
        agent.answer(&id, &["--deny"]);
        assert_eq!(decision(hook)["behavior"], "deny");
    }
}

#[test]
fn an_edit_shows_how_its_lines_end_and_a_write_what_it_replaces() {
    let agent = Agent::new();
    let file = agent.home.path().join("cart.py");
    fs::write(&file, "# check\nverify()\n").unwrap();
    for (tool, input, shown) in [
        (
            "Edit",
            json!({ "file_path": file, "old_string": "# check\n", "new_string": "# check" }),
            "-# check\n    +# check\n    @@ No line break",
        ),
        (
            "Edit",
            json!({ "file_path": file, "old_string": "a\r\nb", "new_string": "a\nb" }),
            "-a‹U+000D›\n    +a\n",
        ),
        (
            "Edit",
            json!({ "file_path": file, "old_string": "a", "new_string": "b", "replace_all": true }),
            "wherever it fits",
        ),
        (
            "Write",
            json!({ "file_path": file, "content": "" }),
            "Replaces the whole file, which has 17 bytes now.",
        ),
        ("mcp__shop__set", json!({ "limit": "" }), "limit:"),
    ] {
        let (hook, id) = agent.ask(tool, input);
        let text = agent.home.text(&["answer", "1111", "--show"]);
        assert!(text.contains(shown), "{text}");
        agent.answer(&id, &["--deny"]);
        decision(hook);
    }
}

#[test]
fn a_plan_that_was_edited_or_whose_dialog_stays_open_is_not_taken_for_approved() {
    let agent = Agent::new();
    let file = agent.home.path().join("plan.md");
    fs::write(&file, "Tidy up").unwrap();
    let (hook, id) = agent.ask("ExitPlanMode", json!({ "plan": "Tidy up", "planFilePath": file }));
    fs::write(&file, "Tidy up, and drop the tables").unwrap();
    assert!(agent.refusal(&["--allow", "--request", &id]).contains("Nothing was answered"));
    assert_eq!(decision(hook), Value::Null);

    let (hook, id) = agent.ask("ExitPlanMode", json!({ "plan": "Tidy up", "planFilePath": file }));
    assert!(agent.home.text(&["answer", "1111", "--show"]).contains("drop the tables"));
    assert!(agent.refusal(&["--allow", "--request", &id]).contains("still open"));
    decision(hook);
    assert!(!agent.home.text(&["export", "1111"]).contains("Answered"));
}

#[test]
fn turning_answering_off_ends_the_hooks_that_wait() {
    let agent = Agent::new();
    agent.home.text(&["hooks", "install", "--answers", "--yes"]);
    let (hook, _) = agent.ask("Bash", json!({ "command": "ls" }));
    agent.home.text(&["hooks", "install", "--no-answers", "--yes"]);
    assert!(agent.refusal(&["--allow"]).contains("Answering is off"));
    assert_eq!(decision(hook), Value::Null);
}

#[test]
fn an_agent_cannot_answer() {
    let mut agent = Agent::new();
    let (hook, id) = agent.ask("Bash", json!({ "command": "ls" }));
    let (program, said) = (env!("CARGO_BIN_EXE_yardlight"), agent.home.path().join("said"));
    writeln!(
        agent.process.stdin.as_ref().unwrap(),
        "/bin/sh -c '\"{program}\" answer 1111 --allow; echo ended' >said 2>&1"
    )
    .unwrap();
    until(|| fs::read_to_string(&said).is_ok_and(|text| text.contains("ended")));
    assert!(fs::read_to_string(said).unwrap().contains("an agent may not answer"));
    assert!(!agent.answering(&["--allow"]).env("CLAUDECODE", "1").output().unwrap().status.success());
    assert_eq!(agent.open()["id"], id);
    agent.process.kill().unwrap();
    assert_eq!(decision(hook), Value::Null);
}

#[test]
fn answering_is_off_until_it_is_turned_on_and_leaves_the_settings_as_they_were() {
    let (home, own) = (Home::with(&[]), "{ \"model\": \"opus\" }\n");
    let file = home.path().join(".claude/settings.json");
    fs::create_dir(file.parent().unwrap()).unwrap();
    fs::write(&file, own).unwrap();
    let after = |args: &[&str]| {
        home.text(&[&["hooks", "--yes"], args].concat());
        let hooks =
            serde_json::from_slice::<Value>(&fs::read(&file).unwrap()).unwrap()["hooks"]["PermissionRequest"]
                .take();
        let status = home.json(&["hooks", "status"]);
        json!([status["installed"], status["answers"], hooks[0]["hooks"][0]["async"], hooks[1]])
    };
    let (off, on) = (json!([true, false, true, null]), json!([true, true, null, null]));
    assert_eq!(after(&["install"]), off);
    assert_eq!([after(&["install", "--answers"]), after(&["install"])], [on.clone(), on.clone()]);
    assert_eq!([after(&["install", "--no-answers"]), after(&["install", "--answers"])], [off, on]);
    after(&["uninstall"]);
    assert_eq!(fs::read_to_string(&file).unwrap(), own);
    assert!(
        !home
            .command(&["hooks", "install", "--answers", "--yes", "--agent", "codex"])
            .output()
            .unwrap()
            .status
            .success()
    );
}
