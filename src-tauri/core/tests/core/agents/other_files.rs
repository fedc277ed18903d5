//! What is particular to the files of OpenCode, Copilot CLI and Gemini CLI, and where each agent is looked for.

use serde_json::json;
use yardlight_core::{Env, Platform};

use super::{copilot::Copilot, gemini::Gemini, opencode::OpenCode, *};

#[test]
fn an_upgraded_session_is_one_and_a_fork_counts_only_its_own() {
    let stage = Stage::new("opencode");
    let mut old = OpenCode::new(&stage.home, "opencode", false);
    turn(&mut old, "Dig", "Dug.");
    let mut fork = old.other();
    tick();
    fork.change(|db| {
        db.execute_batch(&format!(
            "INSERT INTO part SELECT 'f' || id, 'f' || message_id, '{OTHER_SESSION}', time_created, time_updated, data FROM part;
             INSERT INTO message SELECT 'f' || id, '{OTHER_SESSION}', time_created, time_updated, data FROM message"
        ))
        .unwrap();
    });
    turn(&mut fork, "Weed", "Weeded.");
    assert_eq!(stage.sessions().len(), 2);
    let mut new = OpenCode::new(&stage.home, "opencode", true);
    let copy = format!(
        "INSERT INTO session_v2 SELECT * FROM session WHERE id = '{SESSION}';
         INSERT INTO session_message SELECT id, session_id, data ->> 'role', time_created, time_created, time_updated, data FROM message"
    );
    new.db().execute_batch(&copy).unwrap();
    turn(&mut new, "Sow", "Sown.");
    let all: Vec<_> =
        stage.sessions().into_iter().map(|it| (it.subtask_count, it.tokens.output, it.cost_usd)).collect();
    assert_eq!(all, [(2, 20, Some(Usd(0.5))), (1, 10, Some(Usd(0.25)))]);
}

#[test]
fn an_undo_that_is_redone_brings_its_prompt_back() {
    let stage = Stage::new("opencode");
    let mut agent = OpenCode::new(&stage.home, "opencode", false);
    turn(&mut agent, "Dig", "Dug.");
    turn(&mut agent, "Sow", "Sown.");
    agent.rewind();
    stage.has_subtasks(&["Initial Completed: Dig", "FollowUp Undone: Sow"]);
    agent.set_revert(None);
    stage.has_subtasks(&["Initial Completed: Dig", "FollowUp Completed: Sow"]);
}

#[test]
fn kilos_cost_for_a_subagent_and_text_that_was_not_typed_are_left_out() {
    let stage = Stage::new("kilo");
    let agent = OpenCode::new(&stage.home, "kilo", false);
    let added = json!({ "type": "text", "text": "Called the Read tool", "synthetic": true });
    agent.save(None, "user", json!({}), &[json!({ "type": "text", "text": "Dig @bed" }), added.clone()]);
    let mut step = OpenCode::ended("stop");
    (step["type"], step["cost"]) = ("step-finish".into(), 0.125.into());
    agent.save(
        None,
        "assistant",
        OpenCode::ended("stop"),
        &[json!({ "type": "text", "text": "Dug." }), added.clone(), step],
    );
    agent.save(None, "user", json!({}), &[added]);
    agent.save(
        None,
        "assistant",
        json!({ "summary": true, "time": { "completed": pass(0) } }),
        &[json!({ "type": "text", "text": "So far" })],
    );
    stage.has_subtasks(&["Initial Completed: Dig @bed"]);
    stage.is("Finished: finished: “Dug.”");
    assert_eq!(stage.session().summary.cost_usd, Some(Usd(0.125)));
}

#[test]
fn only_the_session_that_changed_is_read_even_with_no_sequence() {
    let stage = Stage::new("opencode");
    let mut agent = OpenCode::new(&stage.home, "opencode", false);
    turn(&mut agent.other(), "Weed", "Weeded.");
    agent.prompt("Dig");
    agent.call(Deed::Run("./dig"));
    let counts = || {
        agent
            .db()
            .execute_batch("DROP TABLE event_sequence")
            .map(|()| stage.app.sync().unwrap())
            .map(|it| (it.read, it.unchanged))
            .unwrap()
    };
    assert_eq!([counts(), counts()], [(2, 0), (0, 2)]);
    agent.clone().result("Stones");
    assert_eq!((counts(), stage.calls()[0].result.as_deref()), ((1, 1), Some("Stones")));
}

#[test]
fn a_database_that_is_locked_or_newer_is_named_and_hides_nothing() {
    let stage = Stage::new("opencode");
    let mut agent = OpenCode::new(&stage.home, "opencode", true);
    turn(&mut agent, "Dig", "Dug.");
    turn(&mut OpenCode::new(&stage.home, "kilo", false).other(), "Weed", "Weeded.");
    assert_eq!(stage.sessions().len(), 2);
    let db = agent.db();
    db.execute_batch("PRAGMA journal_mode = DELETE; BEGIN EXCLUSIVE; UPDATE event_sequence SET seq = 0")
        .unwrap();
    assert!(
        matches!(&stage.problems()[..], [only] if only.starts_with("Is locked")),
        "{:?}",
        stage.problems()
    );
    db.execute_batch("CREATE TABLE session_v3 (id); COMMIT").unwrap();
    assert!(matches!(&stage.problems()[..], [only] if only.contains("does not know")));
    assert_eq!(stage.sessions().iter().filter(|it| !it.removed && it.subtask_count == 1).count(), 2);
    db.execute_batch("DROP TABLE session_v3").unwrap();
    assert_eq!(stage.problems(), [""; 0]);
}

#[test]
fn a_copied_database_is_read_with_its_log_and_gains_no_file() {
    let stage = Stage::new("opencode");
    let elsewhere = Home::new();
    let mut agent = OpenCode::new(&elsewhere, "opencode", true);
    agent.launch();
    turn(&mut agent, "Dig", "Dug.");
    let (from, folder) = (agent.files().remove(0), stage.home.at("copy"));
    copy_folder(from.parent().unwrap(), &folder);
    fs::remove_file(folder.join("opencode.db-shm")).unwrap();
    assert_eq!(stage.app.open_paths(vec![text(&folder)]).unwrap().session_ids, [SESSION]);
    assert_eq!((stage.session().summary.subtask_count, fs::read_dir(folder).unwrap().count()), (1, 2));
}

#[test]
fn copilots_board_has_dependencies_and_its_title_is_read_as_yaml() {
    let stage = Stage::new("copilot");
    let mut agent = Copilot::new(&stage.home);
    turn(&mut agent, "Plan", "Planned.");
    write(&agent.folder.join("workspace.yaml"), "branch: beds\nname: >-\n  The new\n  bed: east\n");
    agent.sql("INSERT INTO todos VALUES ('dig', 'Dig', NULL, 'pending'), (2, 'Sow', 'Thinly', 'blocked'); INSERT INTO todo_deps VALUES (2, 'dig')");
    assert_eq!(stage.session().summary.title, "The new bed: east");
    let blocked = || {
        stage
            .app
            .sync()
            .and(stage.app.tasks(TaskQuery { blocked: Some(true), ..TaskQuery::default() }))
            .unwrap()
            .tasks
    };
    assert_eq!(
        blocked().iter().map(|it| (&*it.subject, &*it.description)).collect::<Vec<_>>(),
        [("Sow", "Thinly")]
    );
    agent.sql("DELETE FROM todo_deps");
    assert_eq!(blocked().len(), 0);
}

#[test]
fn copilots_older_totals_count_once_whether_or_not_they_begin_again() {
    for second in [2, 1] {
        let stage = Stage::new("copilot");
        let mut agent = Copilot::new(&stage.home);
        for replies in [1, second] {
            agent.prompt("Dig");
            agent.event("assistant.message", json!({ "content": "Dug.", "outputTokens": 10 }));
            let usage = json!({ "inputTokens": 100 * replies, "outputTokens": 10 * replies });
            agent.event("session.shutdown", json!({ "modelMetrics": { "sprout": { "usage": usage, "totalNanoAiu": replies * 50_000_000_000_u64 } } }));
            agent.event("session.resume", json!({}));
        }
        let summary = stage.session().summary;
        assert_eq!(
            (summary.tokens.input, summary.tokens.output, summary.cost_usd),
            (200, 20, Some(Usd(1.0)))
        );
    }
}

#[test]
fn a_copilot_fork_counts_its_own_and_a_background_command_keeps_it_working() {
    let stage = Stage::new("copilot");
    let mut agent = Copilot::new(&stage.home);
    agent.launch();
    agent.event("session.start", json!({ "startTime": time(START + MINUTE), "context": { "cwd": FOLDER } }));
    turn(&mut agent, "Dig", "Dug.");
    pass(MINUTE);
    turn(&mut agent, "Water", "It is running.");
    stage.has_subtasks(&["Initial Completed: Water"]);
    assert_eq!(stage.session().summary.tokens.output, 10);
    for (is_working, state) in [(true, "Working: waiting on a background job"), (false, "Finished")] {
        write(
            &stage.home.at(".copilot/open-sessions-state.json"),
            &json!({ SESSION: { "working": is_working } }).to_string(),
        );
        stage.is(state);
    }
}

#[test]
fn geminis_compression_adds_no_prompt_however_it_is_read_and_its_resume_loses_none() {
    for is_caught_midway in [false, true] {
        let stage = Stage::new("gemini");
        let mut agent = Gemini::new(&stage.home);
        turn(&mut agent, "Dig", "Dug.");
        agent.line(json!({ "$set": { "sessionId": SESSION } }));
        let at = tick();
        for (number, (kind, text)) in
            [("user", "A bed was dug"), ("gemini", "Got it."), ("user", "Dig"), ("gemini", "Dug.")]
                .iter()
                .enumerate()
        {
            agent.line(json!({ "id": format!("copy{number}"), "timestamp": at, "type": kind, "content": [{ "text": text }] }));
            is_caught_midway.then(|| stage.session());
        }
        agent.line(json!({ "$patch": { "removeIds": [] } }));
        agent.launch();
        agent.prompt("Sow\n--- Content from referenced files ---\nseeds");
        stage.has_subtasks(&["Initial Completed: Dig", "FollowUp Open: Sow"]);
        assert_eq!(stage.session().summary.tokens.output, 10);
    }
}

#[test]
fn geminis_old_file_is_found_by_its_hash_and_an_empty_twin_does_not_hide_it() {
    use sha2::Digest;
    let stage = Stage::new("gemini");
    let hash: String = sha2::Sha256::digest(FOLDER).iter().map(|byte| format!("{byte:02x}")).collect();
    let call = json!({ "name": "run_shell_command", "args": { "command": "./dig" }, "status": "success", "result": [{ "functionResponse": { "response": { "output": "Output: Stones\nExit Code: 3\nSignal: (none)" } } }] });
    let messages = json!([
        { "id": "a", "timestamp": tick(), "type": "user", "content": "Dig" },
        { "id": "b", "timestamp": tick(), "type": "gemini", "content": "", "model": "sprout", "toolCalls": [call] },
        { "id": "c", "timestamp": tick(), "type": "gemini", "content": "Stony.", "model": "sprout" },
    ]);
    let chat = |minute, messages: &Value| {
        let file =
            stage.home.at(&format!(".gemini/tmp/{hash}/chats/session-2026-01-01T10-{minute}-11111111.json"));
        write(
            &file,
            &format!("{:#}", json!({ "sessionId": SESSION, "summary": "A stony bed", "messages": messages })),
        );
        tick();
        date(&file);
    };
    chat("00", &messages);
    chat("30", &json!([]));
    write(&stage.home.at(".gemini/projects.json"), &json!({ "projects": { FOLDER: "app" } }).to_string());
    stage.has_subtasks(&["Initial Completed: Dig"]);
    let summary = stage.session().summary;
    assert_eq!(
        (&*summary.title, summary.project.as_deref(), stage.calls()[0].failed),
        ("A stony bed", Some(FOLDER), true)
    );
}

#[test]
fn each_is_found_in_a_moved_home_on_every_system_and_is_resumed_there() {
    let moves = [
        (0, "OPENCODE_DB", ".local/share/opencode/opencode.db"),
        (2, "XDG_DATA_HOME", ".local/share"),
        (3, "CODEX_HOME", ".codex"),
        (5, "COPILOT_HOME", ".copilot"),
        (6, "GEMINI_CLI_HOME", "."),
    ];
    for ((cast, variable, path), platform) in moves
        .into_iter()
        .flat_map(|it| [Platform::Linux, Platform::MacOs, Platform::Windows].map(|platform| (it, platform)))
    {
        let (own, other) = (Home::new(), Home::new());
        set_clock(START);
        turn(&mut *(CASTS[cast].start)(&other), "Dig", "Dug.");
        let mut moved = other.at(path);
        if variable == "OPENCODE_DB" {
            moved = other.at("work.sqlite");
            fs::rename(other.at(path), &moved).unwrap();
        }
        let vars = [
            (if platform == Platform::Windows { "USERPROFILE" } else { "HOME" }, &own.path),
            (variable, &moved),
        ];
        let mut env = Env::new(platform, vars);
        env.clock = own.timed_env().clock;
        let resume = state_of(&Yardlight::new(env, Options::default()).unwrap(), SESSION)
            .expect(variable)
            .way_back
            .resume_command;
        assert_eq!(resume.unwrap().contains(variable), variable != "XDG_DATA_HOME", "{variable}");
    }
}

#[test]
fn an_agent_that_is_installed_and_not_read_is_named() {
    let home = Home::new();
    fs::create_dir_all(home.at(".cursor/chats")).unwrap();
    assert_eq!(
        home.app().folders().unwrap().unread_agents.iter().map(|it| &it.name).collect::<Vec<_>>(),
        ["Cursor"]
    );
}

#[test]
fn a_later_copy_of_the_first_half_of_a_log_does_not_hide_the_whole() {
    for cast in CASTS.iter().filter(|cast| ["codex", "copilot", "gemini"].contains(&cast.agent)) {
        let (stage, backup) = (Stage::new(cast.agent), Home::new());
        let mut agent = (cast.start)(&stage.home);
        turn(&mut *agent, "Dig", "Dug.");
        let folder = format!(".{}", cast.agent);
        copy_folder(&stage.home.at(&folder), &backup.at(&folder));
        turn(&mut *agent, "Sow", "Sown.");
        date(&agent.files()[0]);
        stage.app.open_paths(vec![text(&backup.at(&folder))]).unwrap();
        stage.has_subtasks(&["Initial Completed: Dig", "FollowUp Completed: Sow"]);
    }
}

#[test]
fn an_earlier_copy_of_a_chat_does_not_take_the_place_of_one_that_has_gone() {
    let stage = Stage::new("gemini");
    let mut messages = Vec::new();
    let files = [("first", "Dig"), ("second", "Sow")].map(|(folder, prompt)| {
        messages.push(json!({ "id": prompt, "timestamp": tick(), "type": "user", "content": prompt }));
        messages.push(json!({ "id": folder, "timestamp": tick(), "type": "gemini", "content": "Done.", "model": "sprout" }));
        let file = stage.home.at(&format!(".gemini/tmp/{folder}/chats/session-2026-01-01T10-00-11111111.json"));
        write(&file, &json!({ "sessionId": SESSION, "messages": messages }).to_string());
        date(&file);
        file
    });
    let whole = ["Initial Completed: Dig", "FollowUp Completed: Sow"];
    stage.has_subtasks(&whole);
    fs::remove_file(&files[1]).unwrap();
    stage.has_subtasks(&whole);
}

#[test]
fn a_program_that_only_names_gemini_is_not_taken_for_it() {
    for (words, is_running) in
        [(["node", "--no-warnings", "/usr/bin/gemini"], true), (["node", "server.js", "gemini"], false)]
    {
        let stage = Stage::new("gemini");
        let mut agent = gemini::Gemini::new(&stage.home);
        set_processes(&words);
        agent.prompt("Dig");
        pass(5000);
        stage.app.sync().unwrap();
        assert_eq!(stage.app.now().unwrap().sessions[0].way_back.is_running, Some(is_running), "{words:?}");
    }
}
