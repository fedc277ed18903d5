use serde_json::json;
use yardlight_core::model::*;

use crate::{claude::*, review::*, support::*};

#[test]
fn a_brief_has_the_persons_words_and_where_the_work_stands() {
    let home = Home::new();
    let folder = home.at("shop");
    repository(&folder, &[("cart.py", "a\n")]);
    write(&folder.join("cart.py"), "b\n");
    let mut log = home.transcript_in(SESSION, &folder);
    log.user("Round the *total*.\n\n```\n# Not a heading\n```")
        .call(&edited("cart.py", "a\n", "a", "b"))
        .call(&Call::new(
            "AskUserQuestion",
            json!({ "questions": [{ "question": "Which way?" }] }),
            json!({ "answers": { "Which way?": "Half up" } }),
        ))
        .say("Rounded.")
        .record(json!({ "type": "system", "subtype": "turn_duration" }));
    log.user("No: to  two places")
        .call(&Call::todos(&[("Mend the test", "in_progress"), ("Read it", "completed")]));
    log.run("pytest | tail", "1 failed: 1.005 != 1.01").run("grep nothing cart.py", "Exit code 1");
    log.ask(&Call::new("Bash", json!({ "command": "rm -rf build" }), json!(null)));
    let brief = home.app_with_git().hand_off(SESSION.into()).unwrap().brief;
    let wanted = [
        "- Machine: `",
        "- Branch: `main`\n- The old agent is not at work",
        "````\nRound the *total*.\n\n```\n# Not a heading\n```\n````",
        "```\nNo: to  two places\n```",
        "- `cart.py` +1 -1",
        "## Not committed\n\n- `cart.py`",
        "```\npytest | tail\n```\n\n```\n1 failed: 1.005 != 1.01\n```",
        "- `grep nothing cart.py`: failed",
        "Bash: rm -rf build",
        "## Open tasks\n\n- `Mend the test`\n",
        "## What I answered, the latest first\n\n- `Which way? → Half up`\n",
        "## How an earlier prompt ended, which may no longer hold\n\n```\nRounded.",
    ];
    wanted.iter().for_each(|part| assert!(brief.contains(part), "{part}\n{brief}"));
    assert!(!brief.contains("Cut to fit") && !brief.contains("last said"), "{brief}");
}

#[test]
fn a_brief_stays_under_eight_kilobytes_and_says_what_was_cut() {
    for (filler, prompts) in [("é`😀 ", 150), ("word ", 4), ("`", 3)] {
        let (home, long) = (Home::new(), filler.repeat(3000));
        let mut log = home.transcript(SESSION);
        log.extra = json!({ "cwd": format!("/work/{}", "é".repeat(300)), "gitBranch": long });
        for number in 0..prompts {
            log.user(format!("Start {number} {long} end {number}")).call(&written(
                &format!("{number}{}", "ü".repeat(90)),
                None,
                "a\n",
            ));
            log.run(&format!("pytest {number} {long}"), &format!("Exit code 1\n{long}")).say(&long);
        }
        log.user("Never touch the API").say("Noted.");
        (0..30)
            .for_each(|_| _ = log.user(format!("{} end {}", "more ".repeat(60), prompts - 1)).say("Done."));
        log.call(&Call::todos(&[(&*long, "pending"); 30])).ask(&Call::new(
            "Bash",
            json!({ "command": long }),
            json!(null),
        ));
        let brief = home.app().hand_off(SESSION.into()).unwrap().brief;
        assert!(brief.len() < 8000, "{}", brief.len());
        for part in [
            "Start 0",
            "Never touch the API",
            "Left out: ",
            "the middle of the goal",
            &format!("end {}", prompts - 1),
        ] {
            assert!(brief.contains(part), "{part}\n{brief}");
        }
    }
}

#[test]
fn the_start_command_passes_any_brief_as_one_argument() {
    let home = Home::new();
    let folder = home.at("it's a $hop");
    write(&folder.join("a"), "");
    home.transcript_in(SESSION, &folder).user("Go");
    let (app, brief) = (home.app(), "--help 'a' \"b\" $(touch x) `touch x` \\ !! ’\nnext");
    let command = |agent, shell| {
        app.start_command(
            app.hand_off(SESSION.into()).unwrap().folder,
            Agent::new(agent),
            Some(shell),
            brief.into(),
        )
    };
    assert!(
        command("gemini", Shell::Fish)
            .unwrap()
            .ends_with("gemini -i ' --help \\'a\\' \"b\" $(touch x) `touch x` \\\\ !! ’\nnext'")
    );
    assert!(
        command("codex", Shell::PowerShell)
            .unwrap()
            .ends_with("{ codex ' --help ''a'' ”b” $(touch x) `touch x` \\ !! ’’\nnext' }")
    );
    assert!(command("roo", Shell::Posix).unwrap_err().message.starts_with("Roo Code has no command"));
    if cfg!(unix) {
        let script = format!(
            "claude() {{ printf '%s|%s|%s' \"$PWD\" $# \"$1\"; }}; {}",
            command("claude", Shell::Posix).unwrap()
        );
        let output =
            std::process::Command::new("/bin/sh").env_clear().args(["-c", &script]).output().unwrap();
        assert_eq!(String::from_utf8_lossy(&output.stdout), format!("{}|1| {brief}", text(&folder)));
    }
}

#[test]
fn a_brief_names_the_repository_of_a_worktree_that_lies_beside_it() {
    let home = Home::with_plan();
    home.transcript_in(SESSION, home.add_worktree("shop-fix").as_ref()).user("Mend it");
    let brief = home.app().hand_off(SESSION.into()).unwrap().brief;
    assert!(brief.contains("A worktree of"), "{brief}");
}
