use yardlight_core::ErrorCode;

use super::*;

fn queue(app: &Yardlight) -> Vec<String> {
    app.sync().unwrap();
    ids(app, SessionQuery { unreviewed: Some(true), ..SessionQuery::default() })
}

#[test]
fn a_session_waits_until_it_is_accepted_and_returns_when_it_changes_more() {
    let home = Home::new();
    set_clock(START + 10_000);
    let (mut log, app) = (home.transcript(SESSION), home.timed_app());
    home.transcript(OTHER_SESSION)
        .user("Only talk")
        .run("git stash; find . -name '*.pyc' -delete; make | tee $OUT", "")
        .say("Done.");
    log.user("Go").call(&written("a.txt", None, "a\n"));
    assert_eq!(queue(&app), [""; 0], "it is still at work");
    log.say("Done.");
    pass(600_000);
    assert_eq!(queue(&app), [SESSION]);

    let seen = diff(&app, None).review.version;
    app.mark_seen(SESSION.into()).unwrap();
    assert_eq!(queue(&app), [SESSION]);
    assert!(app.accept(SESSION[..8].into(), true, Some(seen.clone())).unwrap().accepted);
    log.user("Thanks").run("git checkout main", "").say("Welcome.");
    for masks_credentials in [false, true] {
        // Each of these reads or rewrites all that is stored.
        app.set_keeping(Keeping { masks_credentials, ..Keeping::default() }).unwrap();
        assert_eq!(queue(&app), [""; 0]);
    }

    home.subagent("a1", json!({})).user("Help").run("git rm old.txt", "rm 'old.txt'").say("Gone.");
    assert_eq!(queue(&app), [SESSION]);
    assert_eq!(app.accept(SESSION.into(), true, Some(seen)).unwrap_err().code, ErrorCode::Conflict);
    app.accept_all(vec![SESSION.into()], true).unwrap();
    assert_eq!(queue(&home.timed_app()), [""; 0]);
    app.accept(SESSION.into(), false, None).unwrap();
    assert_eq!(queue(&app), [SESSION]);

    app.accept(SESSION.into(), true, None).unwrap();
    log.user("Take it back").run("git restore src", "").say("Done.");
    assert_eq!(queue(&app), [SESSION]);
}

#[test]
fn comments_are_kept_become_a_prompt_and_are_forgotten_with_their_session() {
    let home = Home::new();
    home.transcript(SESSION).user("Go").call(&written("a.txt", None, "a\n"));
    let comment = |line, code: &str, text: &str| Comment {
        path: "a.txt".into(),
        line,
        code: code.into(),
        text: text.into(),
    };
    let all = vec![
        comment(9, "-old", "Keep this"),
        comment(2, "+  new", "First try"),
        comment(5, " same", "Never mind"),
    ];
    home.app().comment(SESSION.into(), all).unwrap();
    home.app()
        .comment(SESSION.into(), vec![comment(2, "+  new", "Why quagga?"), comment(5, " same", " ")])
        .unwrap();
    assert_eq!(
        home.app().review(SESSION.into()).unwrap().prompt,
        "I have reviewed your changes. Please deal with each of these comments.\n\n\
         a.txt:2\n> new\nWhy quagga?\n\na.txt, the removed line that was 9\n> old\nKeep this\n"
    );
    home.app().forget(SESSION.into()).unwrap();
    assert!(!home.has_stored("quagga"));
}

#[test]
fn a_fork_is_reviewed_and_reported_for_its_own_work_alone() {
    let home = Home::new();
    set_clock(START + 3_600_000);
    let (mut log, app) = (home.transcript(SESSION), home.timed_app());
    log.user("Build the login form").call(&written("a.txt", None, "a\n")).say("The login form is built.");
    let mut fork = home.transcript(OTHER_SESSION);
    (fork.extra["sessionId"], fork.millis) = (OTHER_SESSION.into(), log.millis + 60_000);
    fork.append(&fs::read_to_string(&log.path).unwrap());
    fork.user("Which port does it use").block(
        "own",
        json!({ "type": "text", "text": "It uses port 80." }),
        5,
    );
    assert_eq!(queue(&app), [SESSION]);
    let report = app.report(ReportQuery::default()).unwrap();
    assert!(report.contains("- Which port does it use"), "{report}");
    fork.call(&written("b.txt", None, "b\n")).block("last", json!({ "type": "text", "text": "Done." }), 5);
    assert_eq!(queue(&app), [OTHER_SESSION, SESSION]);
}

#[test]
fn a_session_that_waits_for_a_command_which_names_no_file_says_which() {
    let home = Home::new();
    set_clock(START + 3_600_000);
    let (mut log, app) = (home.transcript(SESSION), home.timed_app());
    log.user("Tidy")
        .run("ls *.bak | xargs rm", "")
        .run("make", "")
        .run("rm src/*.py", "")
        .run("git clean -fd", "")
        .run("git clean -fd", "");
    log.say("Done.");
    assert_eq!(queue(&app), [SESSION]);
    let Diff { files, unclear_commands, .. } = diff(&app, None);
    assert_eq!(
        (files.len(), unclear_commands),
        (0, vec!["ls *.bak | xargs rm".into(), "rm src/*.py".into(), "git clean -fd".into()])
    );
}
