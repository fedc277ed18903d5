use std::fs;

use proptest::{
    prelude::*,
    test_runner::{Config, RngSeed, TestRunner},
};
use serde_json::json;
use yardlight_core::{Yardlight, model::*};

use crate::{claude::*, states::*, support::*, taskmaster::TASKS};

fn hits(app: &Yardlight, query: SearchQuery) -> Vec<Hit> {
    app.sync().unwrap();
    app.search(query).unwrap().hits
}

fn find(app: &Yardlight, text: &str) -> Vec<Hit> {
    hits(app, SearchQuery { text: text.into(), ..SearchQuery::default() })
}

/// The snippet with its matches in brackets.
fn marked(hit: &Hit) -> String {
    hit.snippet_parts
        .iter()
        .map(|piece| if piece.matched { format!("[{}]", piece.text) } else { piece.text.clone() })
        .collect()
}

#[test]
fn words_parts_of_identifiers_and_short_east_asian_words_are_found_and_marked() {
    #[rustfmt::skip]
    let cases = [
        ("Fix parseInvoiceHeader now", "invoice", Some("Fix parse[Invoice]Header now")),
        ("Fix parseInvoiceHeader now", "invoicehead", Some("Fix parse[InvoiceHeader] now")),
        ("Fix parseInvoiceHeader now", "PARSEINVOICEHEADER", Some("Fix [parseInvoiceHeader] now")),
        ("Set MAX_RETRY_COUNT", "retryCount", Some("Set MAX_[RETRY_COUNT]")),
        ("An HTTPServer2 on utf8", "server", Some("An HTTP[Server]2 on utf8")),
        ("Use javascript here", "JavaScript", Some("Use [javascript] here")),
        ("Open src/routes/cart.ts", "routes/cart", Some("Open src/[routes/cart].ts")),
        ("Authentication is slow", "slow auth", Some("[Authentication] is [slow]")),
        ("A webhook event", "webhook e", Some("A [webhook] [event]")),
        ("Le café est fermé", "CAFE ferme\u{301}", Some("Le [café] est [fermé]")),
        ("Исправь ОШИБКУ", "ошибк", Some("Исправь [ОШИБКУ]")),
        ("请修复登录页面的错误", "登录", Some("请修复[登录]页面的错误")),
        ("请修复登录页面的错误", "录登", None),
        ("認証のバグをReactで直す", "バグ react", Some("認証の[バグ]を[React]で直す")),
        ("認証のバグを直す", "ハク", None),
        ("결제를 고쳐 주세요", "결제", Some("[결제]를 고쳐 주세요")),
        ("Port it to C++ soon", "c++", Some("Port it to [C++] soon")),
        ("Swap a => b", "=>", Some("Swap a [=>] b")),
        ("Swap a and b", "=>", None),
        ("Cats or dogs", "cats OR mice", None),
        ("Not near here", "\"NOT NEAR(", Some("[Not] [near] here")),
        ("Run it with --force", "--force", Some("Run it with [--force]")),
    ];
    for (prompt, query, wanted) in cases {
        let home = Home::new();
        home.transcript(SESSION).user(prompt);
        assert_eq!(find(&home.app(), query).first().map(marked).as_deref(), wanted, "{query}");
    }
}

#[test]
fn no_query_is_an_error() {
    let home = Home::new();
    home.transcript(SESSION).user("İstanbul ß ǅ ﬁ ½ 𠀀 é\u{301} a*b \"c\" 登录 ｶﾞ 😀\u{0}");
    let app = home.app();
    app.sync().unwrap();
    let mut runner = TestRunner::new(Config {
        cases: 400,
        rng_seed: RngSeed::Fixed(5),
        failure_persistence: None,
        ..Config::default()
    });
    let texts = prop_oneof![any::<String>(), "[\"*^:(){}+\\-'\\\\%_ a-cİßǅﬁ½登录ｶﾞ\u{301}\u{0}]{1,12}"];
    let search = |text| app.search(SearchQuery { text, ..SearchQuery::default() });
    runner
        .run(&texts, |text| search(text).map(drop).map_err(|error| TestCaseError::fail(error.message)))
        .unwrap();
}

#[test]
fn every_kind_of_text_leads_to_its_exact_place_and_outlives_its_file() {
    let home = Home::with_plan();
    let mut task = ClineTask::started("First");
    task.complete()
        .follow_up("Mind the walrus")
        .reply("<execute_command><command>make pelican</command></execute_command>");
    task.save(&home.task_folder("1"));
    let mut log = home.transcript(SESSION);
    log.user("Go").say("Fine.").user("On").say("An ocelot did it.");
    log.call(&Call::new("Read", json!({ "file_path": "/work/app/gecko.rs" }), json!({})));
    home.write_task("shared", "3", json!({ "description": "Feed the narwhal" }), START);
    let app = home.app();
    home.append(&app, "5.2", "A quokka was seen").unwrap();

    let check = |is_removed: bool| {
        let place = |word, kind| {
            let [hit] = &find(&app, word)[..] else { panic!("{word}: {:?}", find(&app, word)) };
            assert_eq!((hit.kind, hit.removed), (kind, is_removed), "{word}");
            hit.place.clone()
        };
        for (word, id) in [("walrus", "1"), ("pelican", "1"), ("ocelot", SESSION), ("gecko.rs", SESSION)] {
            let Place::Session { id: found, subtask, message } = place(word, HitKind::Session) else {
                panic!()
            };
            let page = app.messages(
                found.clone(),
                MessageQuery { offset: message, limit: Some(1), ..MessageQuery::default() },
            );
            assert!(json!(page.unwrap().messages).to_string().contains(word), "{word}");
            assert_eq!((&*found, subtask), (id, Some(1)));
        }
        assert_eq!(
            place("narwhal", HitKind::Task),
            Place::Board { id: "shared".into(), task: Some("shared:3".into()) }
        );
        assert!(
            matches!(place("quokka", HitKind::Note), Place::Plan { task: Some(task), note: Some(_), .. } if task == "5.2")
        );
    };
    check(false);
    fs::remove_dir_all(home.task_folder("1")).unwrap();
    fs::remove_file(&log.path).unwrap();
    home.remove_task("shared", "3", START + MINUTE);
    edit(&home.at(TASKS), |_| {
        json!({ "other": { "tasks": [{ "id": 1, "title": "Tapir" }] }, "master": { "tasks": [] } })
            .to_string()
    });
    check(true);
    assert!(
        matches!(&find(&app, "tapir")[0].place, Place::Plan { tag: Some(tag), note: None, .. } if tag == "other")
    );

    for id in ["1", SESSION, "shared"] {
        app.forget(id.into()).unwrap();
    }
    app.remove_plan(home.project()).unwrap();
    assert!(["walrus", "ocelot", "narwhal", "quokka"].iter().all(|word| find(&app, word).is_empty()));
}

#[test]
fn a_growing_transcript_is_indexed_once() {
    let home = Home::new();
    let (mut log, app) = (home.transcript(SESSION), home.app());
    log.user("Begin with aardvark");
    for number in 0..30 {
        log.say(&format!("Step marker{number}x. {}", "Filler. ".repeat(200)));
        assert_eq!(find(&home.app(), &format!("marker{number}x")).len(), 1);
    }
    assert_eq!(["aardvark", "filler", "aardvark marker3x"].map(|words| find(&app, words).len()), [1; 3]);
}

#[test]
fn a_prompt_outranks_a_mention_and_filters_narrow_the_hits() {
    let home = Home::new();
    let mut other = home.transcript(OTHER_SESSION);
    (other.extra, other.millis) = (json!({ "cwd": "/work/other" }), START + 48 * HOUR);
    other.user("Tidy up").say("While tidying I saw the cache, among a good many other things.");
    home.transcript(SESSION)
        .user("Fix the cache")
        .say("Done.")
        .user("Something else")
        .say("Done.")
        .user("More");
    home.write_log(CLINE_TASKS, "cache", &[], START);
    let app = home.app();
    let ids = |query| {
        hits(&app, SearchQuery { text: "cache".into(), ..query })
            .into_iter()
            .map(|hit| hit.id)
            .collect::<Vec<_>>()
    };
    let all = SearchQuery::default;

    assert_eq!(ids(all())[2], OTHER_SESSION);
    assert_eq!(ids(SearchQuery { agent: Some(Agent::new("cline")), ..all() }), ["cache"]);
    for project in ["other", "/work/other"] {
        assert_eq!(ids(SearchQuery { project: Some(project.into()), ..all() }), [OTHER_SESSION]);
    }
    assert_eq!(ids(SearchQuery { since: time(START + HOUR).map(When::At), ..all() }), [OTHER_SESSION]);
    assert_eq!(
        ids(SearchQuery {
            until: time(START + HOUR).map(When::At),
            agent: Some(Agent::new("claude")),
            ..all()
        }),
        [SESSION]
    );
    assert_eq!(ids(SearchQuery { kind: Some(HitKind::Note), ..all() }), [""; 0]);
    assert_eq!(ids(SearchQuery { limit: Some(1), ..all() }).len(), 1);
}

#[test]
fn an_error_that_the_agent_then_quotes_is_found_once_in_each_place() {
    let home = Home::new();
    let run = Call::new("Bash", json!({ "command": "pytest" }), json!(null));
    let mut log = home.transcript(SESSION);
    log.user("Go")
        .ask(&run)
        .answer(&run, "Exit code 1\nFAILED test_decline", true)
        .say("test_decline is stale.");
    let found: Vec<_> = find(&home.app(), "test_decline").iter().map(|hit| hit.found_in).collect();
    assert_eq!(found, [Some(Within::Answer), Some(Within::Error)]);
}
