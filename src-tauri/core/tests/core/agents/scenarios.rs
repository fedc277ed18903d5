//! What a person does in every agent.

use yardlight_core::{api::*, model::*};

use super::{Deed::*, *};

fn play(scenario: impl Fn(&Stage, &mut dyn Performer)) {
    play_with(&[false], scenario);
}

fn play_with(hooks: &[bool], scenario: impl Fn(&Stage, &mut dyn Performer)) {
    for (cast, &is_hooked) in CASTS.iter().flat_map(|cast| hooks.iter().map(move |hooked| (cast, hooked))) {
        let stage = Stage { name: cast.name, is_hooked, ..Stage::new(cast.agent) };
        let mut performer = (cast.start)(&stage.home);
        performer.launch();
        scenario(&stage, &mut *performer);
        assert_eq!(stage.problems(), [""; 0], "{}", cast.name);
    }
}

/// With neither its daemon nor a hook, Codex leaves no sign of a wait.
fn waiting(stage: &Stage, reason: &str) -> String {
    if stage.agent == "codex" && !stage.is_hooked { "Working".into() } else { format!("NeedsYou: {reason}") }
}

#[test]
fn turns() {
    play(|stage, agent| {
        stage.is("Idle");
        assert_eq!(stage.sessions().len(), 0, "{}", stage.name);
        agent.prompt("Trim the hedge");
        stage.is("Working: thinking");
        run(agent, Run("ls"), "hedge.txt");
        stage.is("Working: thinking");
        agent.answer("It is short.");
        stage.is("Finished: finished: “It is short.”");
        agent.prompt("Replant it");
        run(agent, Edit, "Done");
        agent.answer("Replanted.");
        agent.kill();
        stage.is("Finished");

        stage.has_subtasks(&["Initial Completed: Trim the hedge", "FollowUp Completed: Replant it"]);
        let SessionDetail { summary, outline, .. } = stage.session();
        assert_eq!((summary.agent.id(), summary.project.as_deref()), (stage.agent, Some(FOLDER)));
        for (subtask, files) in outline.subtasks.iter().zip([vec![], vec!["hedge.txt"]]) {
            let tokens = Tokens { input: 120, output: 20, cache_read: 80, cache_write: 0 };
            assert_eq!((subtask.tool_call_count, subtask.tokens), (1, tokens), "{}", stage.name);
            assert_eq!(subtask.files, files, "{}", stage.name);
        }
        let calls = stage.calls();
        assert_eq!(
            (&*calls[0].summary, calls[0].result.as_deref()),
            ("ls", Some("hedge.txt")),
            "{}",
            stage.name
        );
        assert!(calls[1].edits[0].diff.contains("-yew\n+box\n"), "{}", stage.name);
        let resume = stage.app.now().unwrap().sessions.remove(0).way_back.resume_command.unwrap();
        assert!(resume.contains(&format!("&& {} ", stage.agent)) && resume.ends_with(SESSION), "{resume}");
    });
}

#[test]
fn approve() {
    play_with(&[false, true], |stage, agent| {
        agent.prompt("Mow");
        agent.call(Run("./mow --low"));
        stage.hook(agent.ask_permission());
        stage.is(&waiting(stage, "wants to run ./mow --low"));
        pass(9 * HOUR * i64::from(stage.is_hooked));
        stage.is(&waiting(stage, "wants to run ./mow --low"));
        if !stage.is_hooked {
            stage.hook(agent.start());
            stage.is("Working: running ./mow --low");
        }
        agent.start();
        agent.result("Mown");
        agent.answer("It is mown.");
        stage.is("Finished");
    });
}

#[test]
fn a_hooks_request_ends_when_its_command_starts() {
    play_with(&[true], |stage, agent| {
        agent.prompt("Mow");
        agent.call(Run("./mow"));
        stage.hook(agent.ask_permission());
        assert_eq!(stage.shown(), "NeedsYou: wants to run ./mow", "{}", stage.name);
        stage.hook(agent.start());
        stage.is("Working: running ./mow");
    });
}

#[test]
fn a_command_that_needs_no_permission_raises_no_alarm() {
    play(|stage, agent| {
        agent.prompt("Watch it grow");
        agent.call(Run("tail -f growth.log"));
        assert!(stage.shown().starts_with("Working"), "{}", stage.name);
        agent.start();
        pass(20 * MINUTE);
        stage.is("Working: running tail");
    });
}

#[test]
fn deny() {
    play_with(&[false, true], |stage, agent| {
        agent.prompt("Clear it");
        agent.call(Run("rm beds.txt"));
        stage.hook(agent.ask_permission());
        agent.refuse();
        stage.is("Idle");
        turn(agent, "Leave it", "Left.");
        stage.is("Finished");
        stage.has_subtasks(&["Initial Interrupted: Clear it", "Resume Completed: Leave it"]);
        assert_eq!(stage.session().summary.tokens.output, 20, "{}", stage.name);
    });
}

#[test]
fn interrupt() {
    play(|stage, agent| {
        agent.prompt("Think it over");
        agent.interrupt();
        stage.is("Idle: was interrupted");
        stage.has_subtasks(&["Initial Interrupted: Think it over"]);
    });
}

#[test]
fn question() {
    play(|stage, agent| {
        agent.prompt("Plant a hedge");
        agent.call(Ask);
        stage.is("NeedsYou: asks: “Which hedge?”");
        let request = stage.app.now().unwrap().sessions.remove(0).request.unwrap();
        assert_eq!(request.speech.as_deref(), Some("Which hedge?\n\n- Yew\n- Box"), "{}", stage.name);
        agent.result("Box");
        stage.is("Working");
        agent.answer("Planted.");
        stage.has_subtasks(&["Initial Completed: Plant a hedge"]);
        assert_eq!(stage.calls()[0].answer.as_deref(), Some("Box"), "{}", stage.name);
    });
}

#[test]
fn errors() {
    play(|stage, agent| {
        agent.prompt("Prune");
        agent.fail("No such model");
        stage.is("Failed: request failed: “No such model”");
        turn(agent, "Again", "Pruned.");
        stage.has_subtasks(&["Initial Failed: Prune", "Resume Completed: Again"]);
    });
}

#[test]
fn killed_and_started_again() {
    play_with(&[false, true], |stage, agent| {
        agent.prompt("Mow");
        agent.call(Run("./mow"));
        stage.hook(agent.ask_permission());
        stage.is(&waiting(stage, "wants"));
        agent.kill();
        stage.is("Idle: is no longer running");
        // OpenCode's service takes the turn up again, and Copilot shows nothing until it is prompted.
        if !["OpenCode 2", "Copilot CLI"].contains(&stage.name) {
            agent.launch();
            stage.is("Idle");
        }
    });
}

#[test]
fn todos() {
    play(|stage, agent| {
        let board = || {
            stage.app.sync().unwrap();
            let tasks = stage.app.tasks(TaskQuery::default()).unwrap().tasks;
            let mut lines: Vec<_> =
                tasks.iter().map(|task| format!("{} {}", task.subject, task.status.id())).collect();
            lines.sort();
            lines
        };
        agent.prompt("Plan the bed");
        run(agent, Plan(&["in_progress", "pending", "pending"]), "Noted");
        assert_eq!(board(), ["Dig in_progress", "Sow pending", "Water pending"], "{}", stage.name);
        run(agent, Plan(&["completed", "in_progress"]), "Noted");
        assert_eq!(board(), ["Dig completed", "Sow in_progress"], "{}", stage.name);
    });
}

#[test]
fn subagent() {
    play_with(&[false, true], |stage, agent| {
        agent.prompt("Hand it out");
        agent.call(Delegate);
        let mut helper = agent.subagent();
        helper.prompt("Survey the beds");
        stage.is("Working");
        helper.call(Run("./survey"));
        stage.hook(helper.ask_permission());
        stage.is(&waiting(stage, "wants to run ./survey"));
        stage.hook(helper.start());
        helper.result("Four beds");
        stage.is("Working");
        helper.answer("There are four.");
        agent.result("There are four.");
        agent.answer("Surveyed.");
        stage.is("Finished: finished: “Surveyed.”");
        stage.has_subtasks(&["Initial Completed: Hand it out"]);
        let SessionDetail { summary, children, .. } = stage.session();
        let tokens: Vec<_> = [&summary].into_iter().chain(&children).map(|it| it.tokens.output).collect();
        assert_eq!(tokens, if stage.agent == "copilot" { vec![40] } else { vec![20, 20] }, "{}", stage.name);
        stage.app.forget(SESSION.into()).unwrap();
        assert!(stage.sessions().is_empty() && !stage.home.has_stored("Four beds"), "{}", stage.name);
    });
}

#[test]
fn rewind() {
    play(|stage, agent| {
        turn(agent, "Dig", "Dug.");
        turn(agent, "Plant mint", "Mint is in.");
        stage.is("Finished");
        agent.rewind();
        stage.is("Idle");
        turn(agent, "Plant thyme", "Thyme is in.");
        stage.has_subtasks(&[
            "Initial Completed: Dig",
            "FollowUp Undone: Plant mint",
            "FollowUp Completed: Plant thyme",
        ]);
        let reply = stage.app.subtasks(Target::Id(SESSION)).unwrap();
        assert_eq!((reply.total_subtasks, &*reply.undone[0].prompt), (2, "Plant mint"));
        assert_eq!(
            (stage.sessions().len(), stage.session().summary.tokens.output),
            (1, 30),
            "{}",
            stage.name
        );
    });
}

#[test]
fn an_undone_prompt_outlasts_a_second_reading_and_a_restored_file() {
    play(|stage, agent| {
        turn(agent, "Dig", "Dug.");
        turn(agent, "Plant mint", "Mint is in.");
        stage.is("Finished");
        agent.rewind();
        turn(agent, "Plant thyme", "Thyme is in.");
        let kept = || {
            let session = stage.session();
            (session.outline.subtasks.len(), session.summary.tokens.output)
        };
        assert_eq!(kept(), (3, 30), "{}", stage.name);
        // Turning masking off has every session read again.
        stage.app.set_keeping(Keeping { masks_credentials: false, days: None }).unwrap();
        assert_eq!(kept(), (3, 30), "{}", stage.name);
        agent
            .files()
            .iter()
            .filter(|it| it.extension().is_some_and(|it| it == "jsonl"))
            .for_each(|it| restore(it));
        assert_eq!(kept(), (3, 30), "{}", stage.name);
        turn(agent, "Water", "Watered.");
        assert_eq!(kept(), (4, 40), "{}", stage.name);
    });
}

/// Every file below a folder, with its time and its bytes.
#[cfg(target_os = "linux")]
fn snapshot(folder: &Path) -> Vec<(PathBuf, std::time::SystemTime, Vec<u8>)> {
    let entries = fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .filter(|path| !path.ends_with("yardlight"));
    let of = |path: PathBuf| match path.is_dir() {
        true => snapshot(&path),
        // Within one process, SQLite shares this file with the performer's connection, which may write to it.
        false if text(&path).ends_with("-shm") => vec![(path, std::time::UNIX_EPOCH, Vec::new())],
        false => vec![(path.clone(), path.metadata().unwrap().modified().unwrap(), fs::read(path).unwrap())],
    };
    let mut all: Vec<_> = entries.flat_map(of).collect();
    all.sort();
    all
}

#[cfg(target_os = "linux")]
#[test]
fn no_login_is_opened_and_nothing_is_written_to_or_beside_an_agents_files() {
    use notify::Watcher;
    const LOGINS: [&str; 6] = [
        ".local/share/opencode/auth.json",
        ".local/share/kilo/auth.json",
        ".codex/auth.json",
        ".copilot/config.json",
        ".copilot/mcp-secrets/key",
        ".gemini/oauth_creds.json",
    ];
    play(|stage, agent| {
        agent.prompt("Plan the bed");
        run(agent, Plan(&["pending"]), "Noted");
        agent.call(Run("./dig"));
        LOGINS.iter().for_each(|login| write(&stage.home.at(login), "{\"key\": \"open-sesame\"}"));
        let (before, (sender, opened)) = (snapshot(&stage.home.path), std::sync::mpsc::channel());
        let mut watcher = notify::recommended_watcher(sender).unwrap();
        LOGINS.iter().for_each(|login| {
            watcher.watch(&stage.home.at(login), notify::RecursiveMode::NonRecursive).unwrap()
        });

        stage.is("");
        stage.app.folders().and(stage.app.agent_setups()).unwrap();
        stage.app.open_paths(vec![text(&stage.home.path)]).unwrap();
        // This marks the end of the events, and shows that an opening would be heard.
        fs::File::open(stage.home.at(LOGINS[5])).and(fs::File::open(stage.home.at(LOGINS[0]))).unwrap();
        let first: Vec<_> = opened.iter().take(2).map(|event| event.unwrap().paths.remove(0)).collect();
        assert_eq!(first, [LOGINS[5], LOGINS[0]].map(|login| stage.home.at(login)), "{}", stage.name);
        assert!(
            snapshot(&stage.home.path) == before && !stage.home.has_stored("open-sesame"),
            "{}",
            stage.name
        );
    });
}
