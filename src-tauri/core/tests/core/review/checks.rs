use super::*;

#[test]
fn a_check_has_passed_only_if_its_own_exit_code_says_so() {
    #[rustfmt::skip]
    let cases = [
        ("cargo test", "test result: ok. 3 passed; 0 failed", Some(Some(true))),
        ("cd web && CI=1 npm run lint:fix", "", Some(Some(true))),
        ("uv run pytest -x", "Exit code 1\n1 failed", Some(Some(false))),
        ("go test ./... 2>&1 | tail -5", "--- FAIL: TestCart\nFAIL", Some(Some(false))),
        ("go test ./... 2>&1 | tail -5", "ok  shop 0.2s", Some(None)),
        ("set -o pipefail; go test ./... | tail", "ok", Some(Some(true))),
        ("npx tsc --noEmit; echo done", "a.ts(1,2): error TS2322: no", Some(Some(false))),
        ("make test || true", "All good", Some(None)),
        ("pytest | grep slow", "Exit code 1", Some(None)),
        ("cargo build && git push", "Exit code 1\nrejected", Some(None)),
        ("npm test | tail", "\x1b[31m Tests: 2 failed, 5 passed\x1b[0m", Some(Some(false))),
        ("npm test", "Command running in background with ID: b1", Some(None)),
        ("! pytest", "1 failed", Some(Some(false))),
        ("if pytest; then echo fine; fi", "", Some(None)),
        ("true || pytest", "", Some(None)),
        ("bash -c 'pytest | tail'", "1 failed", Some(Some(false))),
        ("pytest --version", "", None),
        ("npx tsc -v", "", None),
        ("make -v", "", None),
        ("npx tsc --init", "", None),
        ("npm ci", "", None),
        ("npm run ci", "", Some(Some(true))),
        ("pytest -v", "", Some(Some(true))),
        ("grep -r 'cargo test' docs", "", None),
        ("git commit -m \"$(cat <<'EOF'\nFix\n\nnpm test passes\nEOF\n)\"", "", None),
        ("npm install vitest", "", None),
    ];
    for (command, output, wanted) in cases {
        let home = Home::new();
        home.transcript(SESSION).user("Go").run(command, output);
        assert_eq!(diff(&home.app(), None).checks.first().map(|it| it.run.passed), wanted, "{command}");
    }
}

#[test]
fn each_check_shows_its_last_run_and_the_edits_since_and_commits_are_listed() {
    let home = Home::new();
    let (refused, mut log) =
        (Call::new("Bash", json!({ "command": "cargo test" }), Value::Null), home.transcript(SESSION));
    log.user("Go").run("cargo test | tail", "test result: FAILED").run("cargo clippy", "");
    log.call(&written("a.rs", None, "a\n")).run("cargo test -q", "ok").call(&written("b.rs", None, "b\n"));
    log.ask(&refused).answer(&refused, "The user doesn't want to proceed with this tool use.", true);
    log.run("git commit -am Add", "[main 1a2b3c4] Add\n")
        .run("git commit --amend -m Both", "[main 5d6e7f8] Both\n");
    let Diff { checks, commits, .. } = diff(&home.app(), None);
    let shown: Vec<_> = checks.iter().map(|it| (&*it.run.command, it.run.passed, it.edits_after)).collect();
    assert_eq!(shown, [("cargo clippy", Some(true), 2), ("cargo test -q", Some(true), 1)]);
    assert_eq!(commits, [Commit { hash: "5d6e7f8".into(), subject: "Both".into() }]);
}

#[test]
fn what_fixed_a_failure_is_all_between_it_and_the_next_pass() {
    let home = Home::new();
    let mut log = home.transcript(SESSION);
    log.user("Go")
        .call(&written("before.py", None, "a\n"))
        .run("python app.py", "Exit code 1\nModuleNotFoundError: yaml");
    log.run("pip install pyyaml", "")
        .run("python app.py", "Exit code 1\nKeyError")
        .call(&edited("app.py", "a\nb\n", "b", "c"));
    log.run("python app.py 2>&1", "fine")
        .call(&written("after.py", None, "a\n"))
        .run("pytest", "Exit code 1\n1 failed");
    let app = home.app();
    app.sync().unwrap();
    let hit = app
        .search(SearchQuery { text: "ModuleNotFoundError".into(), ..SearchQuery::default() })
        .unwrap()
        .hits
        .remove(0);
    let Place::Session { message, .. } = hit.place else { panic!() };

    let fix = app.fix(hit.id, message).unwrap();
    assert_eq!((hit.failed, fix.pass.unwrap().passed), (true, Some(true)));
    assert_eq!(
        (counts(&fix.files), fix.commands),
        (vec!["app.py +1 -1".into()], vec!["pip install pyyaml".into()])
    );
    let last = app.fix(SESSION.into(), None).unwrap();
    assert_eq!((&*last.failure.command, last.pass.is_none(), last.files.len()), ("pytest", true, 0));
    assert_eq!(app.fix(SESSION.into(), Some(0)).unwrap_err().message, "No command failed in message 0.");
}

#[test]
fn a_failure_with_no_exit_code_counts_unless_it_says_that_the_call_was_not_run() {
    for (output, was_run) in [
        ("FAILED tests/test_users.py", true),
        ("/Users/me/app.js:3: error", true),
        ("test_blocked_user: the user table is missing", true),
        ("The user rejected permission to use this specific tool call.", false),
        ("exec command rejected by user", false),
        ("[Request interrupted by user for tool use]", false),
        ("[Operation Cancelled] Reason: none", false),
        ("Tool execution aborted", false),
        ("Skipping tool [execute_command]", false),
        ("<tool_use_error>Sibling tool call errored</tool_use_error>", false),
    ] {
        let (home, call) = (Home::new(), Call::new("Bash", json!({ "command": "pytest" }), Value::Null));
        home.transcript(SESSION).user("Go").ask(&call).answer(&call, output, true);
        assert_eq!(diff(&home.app(), None).checks.len(), usize::from(was_run), "{output}");
    }
}

#[test]
fn an_amend_takes_the_place_of_one_commit_only() {
    let home = Home::new();
    home.transcript(SESSION)
        .user("Go")
        .run("git commit -m 'Say what --amend does'", "[main 1111111] A")
        .run("git commit -m B && git commit --amend --no-edit", "[main 2222222] B\n[main 3333333] B")
        .run("git commit -m 'No --amend here'", "[main 4444444] C");
    let hashes: Vec<_> = diff(&home.app(), None).commits.into_iter().map(|it| it.hash).collect();
    assert_eq!(hashes, ["1111111", "3333333", "4444444"]);
}

#[test]
fn one_command_in_two_folders_is_two_checks_however_each_is_reached() {
    let home = Home::new();
    let mut log = home.transcript(SESSION);
    log.user("Go").run("cd /work/app/api && npm test", "Exit code 1\nFAIL");
    log.run("(cd web && npm test)", "Exit code 1\nFAIL")
        .run("cd /work/app/web/ && npm test", "Exit code 1\nFAIL");
    log.extra["cwd"] = "/work/app/web".into();
    log.run("npm test", "3 passed");
    let passed: Vec<_> = diff(&home.app(), None).checks.iter().map(|it| it.run.passed).collect();
    assert_eq!(passed, [Some(false), Some(true)]);
}

#[test]
fn an_error_in_colour_is_found_by_a_pattern_and_shown_without_its_codes() {
    let home = Home::new();
    home.transcript(SESSION)
        .user("Go")
        .run("cargo build", "\x1b[31merror\x1b[0m\x1b[1m[E0432]\x1b[0m: no import");
    let app = home.app();
    app.sync().unwrap();
    for query in [json!({ "text": "E0432" }), json!({ "text": r"error\[E\d+", "regex": true })] {
        let hits = app.search(serde_json::from_value(query).unwrap()).unwrap().hits;
        assert_eq!(hits[0].snippet, "error[E0432]: no import");
    }
}
