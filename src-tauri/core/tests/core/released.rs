//! The databases that released versions wrote, in fixtures/databases. Every later version must open them whole.

use std::{
    fs,
    path::{Path, PathBuf},
};

use serde_json::{Value, json};
use yardlight_core::{api::*, model::*};

use crate::{claude::*, support::*};

/// A minute after the moment at which the demo stands.
const DEMO_NOW: i64 = 1_773_327_660_000;

fn kept() -> PathBuf {
    fixture("../databases")
}

/// All that a database gives back, where the agents' files are no more.
fn answers(database: &Path) -> Value {
    let home = Home::new();
    fs::create_dir_all(home.at(DATABASE).parent().unwrap()).unwrap();
    fs::copy(database, home.at(DATABASE)).unwrap();
    set_clock(DEMO_NOW);
    let app = home.timed_app();
    let states: Value = app.now().unwrap().sessions.iter().map(|it| json!([it.id, it.state])).collect();

    set_clock(DEMO_NOW + 30 * 86_400_000);
    app.sync().unwrap();
    // A new fact has its list's old ones played again.
    let input = json!({ "taskId": "4", "status": "completed" });
    let report = HookReport {
        session_id: "later".into(),
        list_id: Some("release-train".into()),
        input,
        ..HookReport::default()
    };
    app.report_call(HookCall::Update, report).unwrap();
    let session = |id| app.session(id).map(|it| json!([it.summary, it.outline])).unwrap();
    let history = |list: &TaskList| json!(app.task_history(list.list_id.clone()).unwrap());
    let hits = app.search(SearchQuery { text: "webhook".into(), ..SearchQuery::default() }).unwrap().hits;
    let mut hits: Vec<_> = hits.into_iter().map(|hit| hit.id).collect();
    hits.sort();
    let all = ids(&app, SessionQuery::default());
    let messages = |id: &String| {
        json!(app.messages(id.clone(), MessageQuery { limit: Some(6), ..MessageQuery::default() }).unwrap())
    };
    let work = |id: &String| {
        let changed = app.diff(id.clone(), DiffQuery::default()).map(|diff| diff.files).unwrap_or_default();
        let Review { unreviewed, accepted, comments, .. } = app.review(id.clone()).unwrap();
        let patches: Vec<_> = changed.into_iter().map(|file| file.patch).collect();
        json!([patches, unreviewed, accepted, comments, app.linked_tasks(id.clone()).unwrap_or_default()])
    };
    let usage = app.usage(UsageQuery { by: Some(Grouping::Model), ..UsageQuery::default() }).unwrap();
    let far_plans = app.plans().unwrap().into_iter().filter(|plan| plan.machine.is_some());
    let in_output = SearchQuery { text: "test_decline".into(), ..SearchQuery::default() };
    let answers = json!({
        "messages": all.iter().map(messages).collect::<Value>(),
        "work": all.iter().map(work).collect::<Value>(),
        "outputHits": app.search(in_output).unwrap().hits.len(),
        "tokens": usage.rows.iter().map(|row| (row.key.clone().unwrap_or_default(), json!(row.tokens))).collect::<Value>(),
        "budget": app.budget().unwrap(),
        "ownPrices": json!(app.price_settings().unwrap())["own"],
        "keeping": app.storage().unwrap().keeping,
        "machines": app.machines().unwrap().machines.into_iter().map(|it| it.name).collect::<Value>(),
        "farPlans": far_plans.map(|it| json!(app.plan(it.project, None).unwrap().tasks)).collect::<Value>(),
        "states": states,
        "sessions": all.iter().cloned().map(session).collect::<Value>(),
        "tasks": app.tasks(TaskQuery::default()).unwrap().tasks,
        "histories": app.task_lists(None, None, Paging::default()).unwrap().task_lists.iter().map(history).collect::<Value>(),
        "hits": hits,
        "notes": app.notes(None, false).unwrap(),
        "unsent": app.unsent_texts().unwrap()["form"],
        "hosts": app.approved_hosts().unwrap(),
        "notifications": app.notifications().unwrap(),
        "added": app.folders().unwrap().folders.iter().filter(|it| it.added).map(|it| &it.path).collect::<Vec<_>>(),
    });
    app.check_database().unwrap();
    assert!(app.problems().unwrap().iter().all(|problem| !problem.path.contains("damaged")));
    answers
}

/// A later version may add fields, and nothing else.
fn assert_holds(now: &Value, then: &Value, at: &str) {
    match (now, then) {
        (_, Value::Object(fields)) => {
            fields.iter().for_each(|(name, then)| assert_holds(&now[name], then, &format!("{at}.{name}")));
        }
        (Value::Array(now), Value::Array(then)) if now.len() == then.len() => {
            (0..then.len())
                .for_each(|index| assert_holds(&now[index], &then[index], &format!("{at}[{index}]")));
        }
        _ => assert_eq!(now, then, "{at}"),
    }
}

#[test]
fn every_released_database_opens_whole() {
    let files = fs::read_dir(kept()).unwrap().map(|entry| entry.unwrap().path());
    let databases: Vec<_> =
        files.filter(|file| file.extension().is_some_and(|ending| ending == "db")).collect();
    assert!(!databases.is_empty());
    for database in databases {
        let then = serde_json::from_slice(&fs::read(database.with_extension("json")).unwrap()).unwrap();
        assert_holds(&answers(&database), &then, &text(&database));
    }
}

#[test]
fn the_first_releases_hook_events_and_choices_hold_with_its_files_and_without() {
    const WRITTEN_AT: i64 = 1_798_538_069;
    let [asking, hooked, dismissed] =
        ['a', 'b', 'd'].map(|letter| letter.to_string().repeat(8) + &SESSION[8..]);
    for has_files in [true, false] {
        let (home, old) = (Home::new(), kept().join("0.1.0-with-files"));
        fs::create_dir_all(home.at(DATABASE).parent().unwrap()).unwrap();
        fs::copy(old.join("yardlight.db"), home.at(DATABASE)).unwrap();
        for table in ["locations", "lists"] {
            let sql = format!("UPDATE {table} SET place = replace(place, '/tmp/lived-in', ?)");
            home.database().execute(&sql, [text(&home.path)]).unwrap();
        }
        if has_files {
            copy_folder(&old.join("claude"), &home.at(".claude"));
            for folder in [".claude/projects/-work-app", ".claude/tasks/garden"].map(|folder| home.at(folder))
            {
                let paths = fs::read_dir(&folder).unwrap().map(|entry| entry.unwrap().path()).chain([folder]);
                let time = filetime::FileTime::from_unix_time(WRITTEN_AT - 55, 0);
                paths.for_each(|path| filetime::set_file_mtime(path, time).unwrap());
            }
        }
        set_clock((WRITTEN_AT + 5) * 1000);
        let app = home.timed_app();
        assert_eq!(synced_ids(&app), [&*asking, &dismissed]);

        let now = app.now().unwrap();
        let shown = now.sessions.iter().filter(|it| it.state != State::Idle).map(|it| (&*it.id, it.state));
        let wanted = [(&*asking, State::NeedsYou), (&hooked, State::Working)];
        assert_eq!(shown.collect::<Vec<_>>(), wanted);
        assert_eq!((now.today.prompts, now.today.tokens), (3, 45));
        let mut subjects: Vec<_> =
            app.tasks(TaskQuery::default()).unwrap().tasks.into_iter().map(|it| it.subject).collect();
        subjects.sort();
        assert_eq!(subjects, ["Prune the roses", "Stake the peas"]);

        let session = app.session(asking.clone()).unwrap();
        let prompts: Vec<_> =
            session.outline.subtasks.iter().map(|it| (&*it.prompt, it.tokens.output)).collect();
        assert_eq!(prompts, [("Weed the beds", 5), ("Empty the compost", 5)]);
        assert_eq!(
            app.messages(asking.clone(), MessageQuery::default()).unwrap().total_count,
            if has_files { 4 } else { 0 }
        );
        let hits = |text: &str| {
            app.search(SearchQuery { text: text.into(), ..SearchQuery::default() }).unwrap().hits.len()
        };
        assert_eq!([hits("compost"), hits("spare")], [1, 0]);
    }
}

/// The first release's database, whose sessions' files have gone.
fn upgraded_home(change: &str) -> Home {
    let home = Home::new();
    fs::create_dir_all(home.at(DATABASE).parent().unwrap()).unwrap();
    fs::copy(kept().join("0.1.0-with-files/yardlight.db"), home.at(DATABASE)).unwrap();
    home.database()
        .execute_batch(&format!("UPDATE locations SET place = '/gone' || place; {change}"))
        .unwrap();
    home
}

#[test]
fn what_the_first_release_stored_is_masked_before_anything_is_answered() {
    let key = format!("ghp_{}", "a1B2".repeat(9));
    let home = upgraded_home(&format!(
        "UPDATE outlines SET outline = replace(outline, 'Weed the beds', 'Use {key}')"
    ));
    let subtasks = home.app().subtasks(Target::Id("aaaa")).unwrap().subtasks;
    assert_eq!(subtasks[0].prompt, "Use [masked]");
}

#[test]
fn a_fork_of_what_the_first_release_stored_counts_once_though_the_original_is_gone() {
    let original = "aaaaaaaa".to_owned() + &SESSION[8..];
    let history = fs::read_to_string(
        kept().join(format!("0.1.0-with-files/claude/projects/-work-app/{original}.jsonl")),
    );
    let history = history.unwrap().replace(&original, SESSION);
    // In the second, the first release has stored another fork, which is gone too.
    let stored_fork = "INSERT INTO sessions (id, revision, stamp, prompt_key, summary) SELECT 'twin', 1, '', prompt_key, json_set(summary, '$.id', 'twin') FROM sessions WHERE id LIKE 'aaaa%';
                       INSERT INTO outlines SELECT 'twin', outline FROM outlines WHERE session_id LIKE 'aaaa%'";
    for change in ["", stored_fork] {
        let home = upgraded_home(change);
        let mut fork = Transcript { millis: 1_798_540_000_000, ..home.transcript(SESSION) };
        fork.append(&history).user("Now the lawn").say("Mown");
        set_clock(fork.millis);
        let app = home.timed_app();
        app.sync().unwrap();
        let output = |id: &str| app.session(id.into()).map_or(0, |it| it.summary.tokens.output);
        assert_eq!((output(&original) + output("twin"), output(SESSION)), (10, 5), "{change}");
        assert_eq!(app.now().unwrap().today.prompts, 4);
    }
}

/// Copies a session and a plan from another machine, through the command that `cargo test` has built.
fn link_a_machine(app: &Yardlight) {
    let far = Home::new();
    for folder in [".claude/projects/-home-dev-code-billing", "code/billing"] {
        copy_folder(&fixture("../demo").join(folder), &far.at(folder));
    }
    far.app().open_paths(vec![text(&far.at("code/billing"))]).unwrap();
    // The link is deleted with that home, so the machine is out of reach in every later test.
    let program = std::env::current_exe().unwrap().ancestors().nth(2).unwrap().join("yardlight");
    fs::copy(program, far.at("yardlight")).unwrap();
    let command =
        ["/usr/bin/env".into(), "-i".into(), format!("HOME={}", text(&far.path)), text(&far.at("yardlight"))];
    assert_eq!(app.add_machine("devbox".into(), command.into()).unwrap().cause, None);
    app.sync_machines(Some("devbox"), &|_| {}).unwrap();
    assert!(app.plans().unwrap().iter().any(|plan| plan.machine.is_some()));
}

#[test]
#[ignore = "Run it once for each release"]
fn keep_this_versions_database() {
    let database = kept().join(concat!(env!("CARGO_PKG_VERSION"), ".db"));
    assert!(!database.exists(), "What a release wrote is never written again");
    let home = Home::new();
    copy_folder(&fixture("../demo"), &home.path);
    set_clock(DEMO_NOW);
    let (app, project) = (home.timed_app(), text(&home.at("code/shop-api")));
    app.open_paths(vec![project.clone(), text(&home.copy("roo-family", "elsewhere"))]).unwrap();
    app.sync().unwrap();
    let note = json!({ "id": "4.4", "prompt": "Kept for good", "projectRoot": project, "verbatim": true });
    app.update_subtask(serde_json::from_value(note).unwrap()).unwrap();
    app.register_list(Some("release-train"), "conductor", None).unwrap();
    app.dismiss(vec![app.now().unwrap().sessions.remove(0).id], true).unwrap();
    app.keep_unsent_text("form".into(), "Half a thought".into()).unwrap();
    app.approve_host("models.example.com".into(), true).unwrap();
    app.set_notifications(Notifications { finished: false, ..Notifications::default() }).unwrap();
    let comment = Comment {
        path: "billing/retries.py".into(),
        line: 3,
        code: "DELAYS = (1, 3, 7)".into(),
        text: "Read these from the settings".into(),
    };
    app.comment("2f9d".into(), vec![comment]).unwrap();
    app.accept("59a3".into(), true, None).unwrap();
    app.rename_session("d06b".into(), "Why the API drifts".into()).unwrap();
    app.set_budget(Budget { daily_usd: Some(Usd(20.0)), monthly_usd: None }).unwrap();
    let price = OwnPrice { input: Usd(1.0), output: Usd(2.0), cache_read: None, cache_write: None };
    app.set_own_price("in-house".into(), Some(price)).unwrap();
    app.set_keeping(Keeping { days: Some(3650), masks_credentials: true }).unwrap();
    link_a_machine(&app);
    drop(app);

    fs::create_dir_all(kept()).unwrap();
    fs::copy(home.at(DATABASE), &database).unwrap();
    drop(home);
    fs::write(database.with_extension("json"), answers(&database).to_string()).unwrap();
}
