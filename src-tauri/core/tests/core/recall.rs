//! Search in the messages themselves: tool output, errors and thinking.

use serde_json::json;
use yardlight_core::{Yardlight, model::*};

use crate::{claude::*, review::written, support::*};

fn search(app: &Yardlight, text: &str, query: SearchQuery) -> Hits {
    app.sync().unwrap();
    app.search(SearchQuery { text: text.into(), ..query }).unwrap()
}

fn snippets(app: &Yardlight, text: &str, query: SearchQuery) -> Vec<String> {
    search(app, text, query).hits.into_iter().map(|hit| hit.snippet).collect()
}

fn pattern() -> SearchQuery {
    SearchQuery { regex: Some(true), ..SearchQuery::default() }
}

#[test]
fn the_end_of_a_long_output_is_found_with_its_line_command_and_branch_and_repeats_are_grouped() {
    let home = Home::new();
    let output = format!(
        "Exit code 1\n{}ModuleNotFoundError: No module named 'yaml'",
        "A line of the log\n".repeat(20_000)
    );
    home.transcript(SESSION).user("Go").run("python app.py", &output).run("python app.py", &output);
    home.transcript(OTHER_SESSION).user("Go").run("python app.py", &output);
    for (text, query) in [
        ("ModuleNotFoundError", SearchQuery::default()),
        ("notfound yaml", SearchQuery::default()),
        (r"^Module\w+:", pattern()),
    ] {
        let [hit] = &search(&home.app(), text, query).hits[..] else { panic!("{text}") };
        assert_eq!(
            (&*hit.snippet, hit.line, hit.found_in),
            ("ModuleNotFoundError: No module named 'yaml'", Some(20_002), Some(Within::Error))
        );
        assert_eq!(
            (hit.command.as_deref(), hit.branch.as_deref(), hit.repeat_count),
            (Some("python app.py"), Some("main"), 2)
        );
    }
}

#[test]
fn each_part_of_a_message_can_be_searched_alone_and_so_can_a_session() {
    let home = Home::new();
    let mut log = home.transcript(SESSION);
    log.user("heron prompt")
        .block("m", json!({ "type": "thinking", "thinking": "heron thinking" }), 1)
        .say("heron answer");
    log.run("echo heron", "").run("ls", "heron output").run("ls", "Exit code 2\nheron error").call(&written(
        "a.txt",
        None,
        "heron edit",
    ));
    home.transcript(OTHER_SESSION).user("Elsewhere").run("ls", "a heron elsewhere");
    let app = home.app();
    let cases: [(Within, &[&str]); 7] = [
        (Within::Prompt, &["heron prompt"]),
        (Within::Thinking, &["heron thinking"]),
        (Within::Answer, &["heron answer"]),
        (Within::Command, &["echo heron"]),
        (Within::Output, &["heron error", "heron output"]),
        (Within::Error, &["heron error"]),
        (Within::Edit, &["+heron edit"]),
    ];
    for ((within, wanted), regex) in cases.iter().flat_map(|case| [(case, false), (case, true)]) {
        let query = SearchQuery {
            within: Some(*within),
            session: Some(SESSION[..4].into()),
            regex: Some(regex),
            ..SearchQuery::default()
        };
        assert_eq!(snippets(&app, "heron", query), *wanted);
    }
    assert_eq!(app.find_in_session(SESSION.into(), "ERON E".into()).unwrap(), [5, 6]);
}

#[test]
fn the_exact_phrase_comes_first_however_old_and_a_limit_says_that_there_is_more() {
    let home = Home::new();
    let mut log = home.transcript(SESSION);
    log.user("Go").run("make", "connection was refused");
    for number in 0..40 {
        log.user(format!("It refused connection {number}, as it was"))
            .run("make", &format!("was {number} refused connection"));
    }
    let app = home.app();
    let found = search(&app, "Connection was refused", SearchQuery::default());
    assert_eq!(
        (&*found.hits[0].snippet, found.hits[0].exact_phrase, found.hits.len(), found.more),
        ("connection was refused", true, 30, true)
    );
    let all =
        search(&app, "Connection was refused", SearchQuery { limit: Some(100), ..SearchQuery::default() });
    assert_eq!((all.hits.len(), all.more), (81, false));
}

#[test]
fn a_pattern_is_followed_by_its_cursor_and_a_bad_one_names_its_fault() {
    let home = Home::new();
    let (mut log, app) = (home.transcript(SESSION), home.app());
    for number in 0..12 {
        log.user("Go").run("make", &format!("said \"E{number:04}\"\tat C:\\é"));
        app.sync().unwrap();
    }
    for id in 1..=7 {
        home.write_task(
            "shared",
            &id.to_string(),
            json!({ "description": "said \"E9999\"\tat C:\\é" }),
            START,
        );
    }
    let (mut cursor, mut count) = (Some(String::new()), 0);
    while cursor.is_some() {
        let page =
            search(&app, r#""E\d{4}"\tat C:\\é$"#, SearchQuery { cursor, limit: Some(5), ..pattern() });
        (cursor, count) = (page.next, count + page.hits.len());
    }
    assert_eq!(count, 19);
    assert_eq!([r"e\d{4}", r"(?i)e0011"].map(|text| snippets(&app, text, pattern()).len()), [0, 1]);

    let fault = |text: &str| app.search(SearchQuery { text: text.into(), ..pattern() }).unwrap_err().message;
    assert_eq!(fault("ab(c"), "The pattern is not valid: unclosed group, at character 3.");
    assert_eq!(fault(r"(\w{900}){900}"), "The pattern is not valid: it is too large to run.");
}

#[test]
fn pages_of_a_pattern_are_as_long_as_asked_and_have_each_message_once() {
    let home = Home::new();
    let (mut log, app) = (home.transcript(SESSION), home.app());
    for number in 0..20 {
        let call = Call::new("Bash", json!({ "command": format!("make E{number:04}") }), json!(null));
        log.user("Go").ask(&call);
        // Half are read before their results, and so are in two runs.
        (number < 10).then(|| app.sync().unwrap());
        log.answer(&call, "Made.", false);
    }
    let (mut cursor, mut found) = (None, Vec::new());
    loop {
        let page = search(&app, r"E\d{4}", SearchQuery { cursor, limit: Some(3), ..pattern() });
        assert!(page.hits.len() <= 3 && page.more == page.next.is_some());
        found.extend(page.hits.into_iter().map(|hit| hit.snippet));
        cursor = page.next;
        if cursor.is_none() {
            break;
        }
    }
    assert_eq!(found, (0..20).rev().map(|number| format!("make E{number:04}")).collect::<Vec<_>>());
}

#[test]
fn an_old_output_of_a_session_that_was_resumed_today_is_not_the_latest_hit() {
    let home = Home::new();
    let mut resumed = home.transcript(SESSION);
    resumed.user("Go").run("make", "blight old").millis += 300 * DAY_MILLIS;
    resumed.user("Go on");
    Transcript { millis: START + 200 * DAY_MILLIS, ..home.transcript(OTHER_SESSION) }
        .user("Dig")
        .run("make", "blight new");
    for query in [SearchQuery::default(), pattern()] {
        assert_eq!(snippets(&home.app(), "blight", SearchQuery { limit: Some(1), ..query }), ["blight new"]);
    }
}

#[test]
fn the_hits_of_sessions_that_ran_side_by_side_begin_alike_whatever_the_limit() {
    let home = Home::new();
    for (id, name) in [(SESSION, "a"), (OTHER_SESSION, "b")] {
        let mut log = Transcript { millis: START + i64::from(name == "b"), ..home.transcript(id) };
        (0..6).fold(log.user("Go"), |log, number| log.run("make", &format!("boom {name}{number}")));
    }
    let app = home.app();
    let first = |limit, query| snippets(&app, "boom", SearchQuery { limit: Some(limit), ..query });
    assert_eq!(first(3, SearchQuery::default()), ["boom b5", "boom a5", "boom b4"]);
    for query in [SearchQuery::default(), pattern()] {
        assert_eq!(first(5, query.clone()), first(12, query)[..5]);
    }
}

#[test]
fn a_phrase_whose_last_word_is_unfinished_is_ranked_too() {
    let home = Home::new();
    let mut log = home.transcript(SESSION);
    log.user("database migration")
        .say("Done.")
        .user("Go on")
        .say(&format!("{} database migration", noise(1, 80)));
    let best = search(&home.app(), "database migrat", SearchQuery::default()).hits.remove(0);
    assert_eq!(best.found_in, Some(Within::Prompt));
}

#[test]
fn a_credential_in_an_output_is_not_in_the_index_and_a_forgotten_output_leaves_no_word() {
    let (home, key) = (Home::new(), "kq7".repeat(12));
    home.transcript(SESSION).user("Go").run("env", &format!("TOKEN=ghp_{key} axolotl"));
    let app = home.app();
    app.set_keeping(Keeping { masks_credentials: false, ..Keeping::default() }).unwrap();
    assert_eq!(snippets(&app, &key, SearchQuery::default()).len(), 1);
    app.set_keeping(Keeping::default()).unwrap();
    assert_eq!(snippets(&app, "axolotl", SearchQuery::default()), ["TOKEN=[masked] axolotl"]);
    assert!(!home.has_stored(&key[..9]));
    app.forget(SESSION.into()).unwrap();
    assert!(!home.has_stored("xolotl"));
}

#[test]
fn a_pattern_finds_what_json_escapes() {
    let home = Home::new();
    home.transcript(SESSION).user("Go").run("make", "one\ntwo\t\"C:\\dir\" \u{1}\u{8}é =\\>");
    let app = home.app();
    let patterns = [
        r"\btwo\b",
        "^two",
        r"one\ntwo",
        r"one\s+two\s",
        r#""C:\\dir""#,
        r"two.{8}\x22",
        r"[^a-z]{2}é",
        r"\x01\x08",
        r"(?i)É\W{4}$",
        r"(?-u:C:[\\/]d)",
    ];
    let optional = [r"two(\d+)?\t", r"two(?:\d{2})?\s", r"t(.+)?wo", r"(?:x*)+two", r"(one|\d+)?\n(two){1}?"];
    for text in patterns.into_iter().chain(optional) {
        assert_eq!(snippets(&app, text, pattern()).len(), 1, "{text}");
    }
    assert!(snippets(&app, r"one\\ntwo", pattern()).is_empty());
    assert_eq!(snippets(&app, "=\\>", SearchQuery::default()).len(), 1);
}

#[test]
fn an_old_name_or_a_rare_word_is_found_behind_hundreds_of_outputs_with_its_common_parts() {
    let home = Home::new();
    let mut transcript = home.transcript(SESSION);
    transcript.user("Go").run("make", "getUserName failed\n\u{1b}[1;31mzorblax\u{1b}[0m users");
    for number in 0..450 {
        // Each fills a run of its own, and the words take turns so that only `user` is in nearly all.
        let words = if number % 2 == 0 { "get user name" } else { "named user getter" };
        transcript.run("make", &format!("{words} {number} {}", "_".repeat(33_000)));
    }
    let app = home.app();
    assert_eq!(snippets(&app, "getUserName", SearchQuery::default())[0], "getUserName failed");
    assert!(snippets(&app, "zorblax user", SearchQuery::default())[0].contains("zorblax"));
}

#[test]
fn a_name_or_a_path_of_common_words_is_found_behind_many_later_runs_that_have_those_words() {
    let home = Home::new();
    let mut log = home.transcript(SESSION);
    log.user("Go").run("make", "\u{1b}[1;31mget_user_name is missing in lib/user.rs");
    for number in 0..420 {
        log.run("make", &format!("name {number} of a user to get from lib rs {}", " ".repeat(33_000)));
    }
    let app = home.app();
    for text in ["get_user_name", "GET_USER_NA", "lib/user.rs", "user.rs", "missing lib/user"] {
        let found = snippets(&app, text, SearchQuery::default());
        assert!(found.first().is_some_and(|first| first.contains("is missing")), "{text}: {found:?}");
    }
}
