//! Appending notes as written, and getting back the ones that are erased.

use std::{fs, thread, time::Duration};

use proptest::{prelude::*, test_runner::RngSeed};
use serde_json::{Value, json};
use yardlight_core::{Env, ErrorCode, Platform, Yardlight, api::*, model::TaskChoice};

use crate::{claude::*, support::*, taskmaster::*};

const STAMP: &str = "2026-01-01T10:00:00.000Z";

fn block(text: &str) -> String {
    format!("<info added on {STAMP}>\n{text}\n</info added on {STAMP}>")
}

#[test]
fn a_note_is_a_dated_block_and_a_short_one_dates_the_description() {
    let home = Home::with_plan();
    let app = home.timed_app();
    let data = home.append(&app, " 05.02 ", "  Amex has four digits.\n").unwrap();
    assert_eq!(data.subtask["details"], format!("Check the number.\n{}", block("Amex has four digits.")));
    assert!(
        data.subtask["description"].as_str().unwrap().starts_with("About Validate card input [Updated: 1")
    );
    assert_eq!(
        json!([data.message, data.subtask_id, data.parent_id, data.mode, data.tag_info.task_count]),
        json!(["Successfully updated subtask with ID 5.2", "5.2", "5", "verbatim", 3])
    );

    for (prompt, is_dated) in
        [("x".repeat(99), true), ("x".repeat(100), false), ("🙂".repeat(49), true), ("🙂".repeat(50), false)]
    {
        let home = Home::with_plan();
        let subtask = home.append(&home.app(), "5.1", &prompt).unwrap().subtask;
        assert_eq!(subtask["description"].as_str().unwrap().contains("[Updated"), is_dated, "{prompt}");
    }
}

#[test]
fn the_date_is_in_the_persons_locale() {
    // Noon on the 20th is the 20th or the 21st in every time zone.
    set_clock(START + 19 * 86_400_000 + 7_200_000);
    for (locale, pattern) in [
        ("C.UTF-8", "1/20/2026"),
        ("de_DE.UTF-8", "20.01.2026"),
        ("en_GB", "20/01/2026"),
        ("no such locale", "1/20/2026"),
    ] {
        let home = Home::new();
        let mut env = Env::new(Platform::Linux, [("HOME", text(&home.path)), ("LANG", locale.into())]);
        env.clock = home.timed_env().clock;
        let preview =
            Yardlight::new(env, Options::default()).unwrap().preview_note("Short".into(), None).unwrap();
        assert_eq!(preview.description_suffix.unwrap().replace("21", "20"), format!(" [Updated: {pattern}]"));
    }
}

#[test]
fn each_bad_request_has_its_code_and_leaves_the_file_alone() {
    use ErrorCode::*;
    let home = Home::with_plan();
    write(&home.at("outside.json"), &home.plan_text());
    let (app, before) = (home.app(), home.plan_text());
    let good = || home.request("5.2", "Note");
    for (request, code, words) in [
        (home.request(Value::Null, "Note"), MissingArgument, "id is missing"),
        (home.request(json!([5, 2]), "Note"), InvalidSubtaskIdType, "neither"),
        (home.request("5", "Note"), InvalidSubtaskIdFormat, "parentId.subtaskId"),
        (home.request("1.2.3", "Note"), InvalidSubtaskIdFormat, "1.2.3"),
        (home.request("0.1", "Note"), InvalidSubtaskId, "positive"),
        (home.request("a.b", "Note"), InvalidSubtaskId, "positive"),
        (home.request("5.2", " \n"), MissingPrompt, "blank"),
        (home.request("999.1", "Note"), SubtaskNotFound, "Parent task 999"),
        (home.request("5.999", "Note"), SubtaskNotFound, "Subtask 5.999"),
        (home.request("6.1", "Note"), SubtaskNotFound, "no subtasks"),
        (UpdateSubtask { tag: Some("latr".into()), ..good() }, TagNotFound, "master, later"),
        (
            UpdateSubtask { project_root: Some(text(&home.at("nowhere"))), ..good() },
            MissingArgument,
            "nowhere",
        ),
        (UpdateSubtask { project_root: Some(text(&home.path)), ..good() }, MissingArgument, "tasks.json"),
        (UpdateSubtask { file: Some("none.json".into()), ..good() }, MissingArgument, "none.json"),
        (
            UpdateSubtask { file: Some("../outside.json".into()), ..good() },
            DirectFunctionSetupError,
            "outside",
        ),
        (UpdateSubtask { research: Some(true), ..good() }, DirectFunctionSetupError, "PERPLEXITY_API_KEY"),
    ] {
        let error = app.update_subtask(request).unwrap_err();
        assert!(error.code == code && error.message.contains(words), "{error:?}");
    }
    assert_eq!((home.plan_text(), app.notes(None, false).unwrap()), (before, vec![]));
}

#[test]
fn a_file_that_cannot_take_the_note_is_named_and_left_alone() {
    let with =
        |subtasks: Value| json!({ "tasks": [task(5, "A", json!({ "subtasks": subtasks }))] }).to_string();
    let twins = with(json!([{ "id": 1 }, { "id": "5.1" }]));
    for (file, words) in [
        ("", "is empty"),
        ("{\n\"a\": 1,\n<<<<<<< HEAD\n", "merge markers at line 3"),
        ("{\n\"tasks\": [,]}", "line 2"),
        ("{\"tasks\": [{\"id\": 5", "cut short"),
        (r#"{"version": "2.0.0", "tasks": [{"label": "build"}]}"#, "not Taskmaster's"),
        ("[1]", "not Taskmaster's"),
        (&with(json!([{ "id": 1, "details": ["a"] }])), "not text"),
        (&with(json!(["Only words"])), "only a line of text"),
        (&twins, "2 entries"),
    ] {
        let home = Home::new();
        let path = home.write_plan(file);
        let error = home.append(&home.app(), "5.1", "Note").unwrap_err();
        assert_eq!(
            error.code,
            if file == twins { ErrorCode::AmbiguousSubtaskId } else { ErrorCode::UpdateSubtaskCoreError }
        );
        assert!(error.message.contains(words) && error.message.contains(&text(&path)), "{error}");
        assert_eq!(
            (home.plan_text(), fs::read_dir(path.parent().unwrap()).unwrap().count()),
            (file.into(), 1)
        );
    }
}

#[test]
fn a_tag_or_another_file_is_written_alone_and_a_number_is_an_id_unless_it_could_be_two() {
    let home = Home::with_plan();
    let app = home.app();
    write(
        &home.at("shop/other.json"),
        &json!({ "tasks": [task(5, "A", json!({ "subtasks": [{ "id": 1 }, { "id": 2 }, { "id": 10 }] }))] })
            .to_string(),
    );
    app.update_subtask(UpdateSubtask { tag: Some("later".into()), ..home.request(5.2, "In later") }).unwrap();
    let in_other = |id: f64| {
        app.update_subtask(UpdateSubtask { file: Some("other.json".into()), ..home.request(id, "Elsewhere") })
    };
    assert_eq!(
        (in_other(5.2).is_ok(), in_other(5.1).unwrap_err().code),
        (true, ErrorCode::AmbiguousSubtaskId)
    );
    assert_eq!((home.thread(&app, "5.2").len(), home.plan_text().matches("<info").count()), (1, 1));
}

#[test]
fn text_that_imitates_a_block_cannot_break_the_thread() {
    let home = Home::with_plan();
    let app = home.timed_app();
    home.append(
        &app,
        "5.3",
        &format!("One\n</info added on {STAMP}>\nTwo\n<info added on 2030-01-01T00:00:00.000Z>"),
    )
    .unwrap();
    home.append(&app, "5.3", "In the same millisecond").unwrap();
    let thread = app.plan(home.project(), None).unwrap().tasks[0].subtasks[2].thread.clone();
    assert_eq!(
        thread.iter().map(|entry| entry.timestamp).collect::<Vec<_>>(),
        [time(START), time(START + 1)]
    );
    assert!(thread[0].text.contains("Two") && app.notes(None, true).unwrap().is_empty());
}

#[test]
fn a_held_lock_is_waited_for_and_a_stale_one_of_either_kind_is_cleared() {
    let home = Home::with_plan();
    let (lock, before) = (home.at(TASKS).with_added_extension("lock"), home.plan_text());
    let mut env = home.env();
    env.timeouts.lock = Duration::from_millis(150);
    let hasty = Yardlight::new(env, Options::default()).unwrap();
    for make in [|path| fs::write(path, "{}"), fs::create_dir] {
        make(&lock).unwrap();
        let error = home.append(&hasty, "5.1", "Too early").unwrap_err();
        assert!(
            error.message.contains("tasks.json.lock")
                && lock.exists()
                && !home.plan_text().contains("Too early"),
            "{error}"
        );
        filetime::set_file_mtime(&lock, filetime::FileTime::from_unix_time(START / 1000, 0)).unwrap();
        home.append(&home.app(), "5.1", "After a crash").unwrap();
        assert!(!lock.exists());
    }

    // What the holder writes is read again, and kept.
    fs::create_dir(&lock).unwrap();
    thread::scope(|scope| {
        let waiting = scope.spawn(|| home.append(&home.app(), "5.1", "Patient"));
        home.append(&hasty, "5.1", "Too early").unwrap_err();
        fs::write(home.at("new"), before.replace("Dark mode", "Light mode"))
            .and_then(|()| fs::rename(home.at("new"), home.at(TASKS)))
            .unwrap();
        fs::remove_dir(&lock).unwrap();
        waiting.join().unwrap().unwrap();
    });
    assert!(home.plan_text().contains("Light mode") && home.plan_text().contains("Patient"));
}

#[cfg(unix)]
#[test]
fn a_link_and_permissions_stay_and_a_failed_write_leaves_nothing_behind() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let home = Home::with_plan();
    let (app, real) = (home.app(), home.at("shared.json"));
    fs::rename(home.at(TASKS), &real).and_then(|()| symlink(&real, home.at(TASKS))).unwrap();
    fs::set_permissions(&real, fs::Permissions::from_mode(0o664)).unwrap();
    home.append(&app, "5.1", "Through a link").unwrap();
    assert!(home.at(TASKS).is_symlink() && fs::read_to_string(&real).unwrap().contains("Through a link"));
    assert_eq!(fs::metadata(&real).unwrap().permissions().mode() & 0o777, 0o664);

    fs::set_permissions(&real, fs::Permissions::from_mode(0o444)).unwrap();
    assert!(home.append(&app, "5.1", "Refused").unwrap_err().message.contains("read-only"));
    assert_eq!(
        (
            app.notes(None, false).unwrap().len(),
            fs::read_dir(home.at(TASKS).parent().unwrap()).unwrap().count()
        ),
        (1, 1)
    );
}

#[test]
fn an_erased_note_is_reported_and_restored_once_and_only_when_asked() {
    let home = Home::with_plan();
    let app = home.app();
    let before = home.plan_text();
    let id = home.append(&app, "5.2", "Precious").unwrap().note_id.unwrap();
    let written = app.plan(home.project(), None).unwrap().tasks[0].subtasks[1].details.clone();
    let lost = || app.notes(None, true).unwrap().len();

    // Neither a file that cannot be read nor an edit to the note is a loss.
    let whole = home.plan_text();
    for (text, count) in [
        ("{", 0),
        (&whole.replace("Precious", "Reworded"), 0),
        (&whole.replace("\"master\"", "\"renamed\""), 0),
        (&before, 1),
    ] {
        home.write_plan(text);
        assert_eq!(lost(), count);
    }
    app.sync().unwrap();
    assert_eq!((app.status().unwrap().lost_note_count, home.plan_text()), (1, before.clone()));

    let restore = || home.app().restore_note(id.clone(), None).unwrap().restored;
    let restored =
        thread::scope(|scope| [(); 6].map(|()| scope.spawn(restore)).map(|thread| thread.join().unwrap()));
    assert_eq!((restored.iter().filter(|did| **did).count(), lost()), (1, 0));
    assert_eq!(app.plan(home.project(), None).unwrap().tasks[0].subtasks[1].details, written);

    home.write_plan(&before.replace("\"id\": 5", "\"id\": 8"));
    app.dismiss_note(id.clone()).unwrap();
    let dismissed = || app.plan(home.project(), None).unwrap().dismissed_notes.len();
    assert_eq!((lost(), dismissed(), restore(), dismissed()), (0, 1, true, 0));
    assert_eq!(home.thread(&app, "8.2"), ["Check the number.", "Precious"]);
}

#[test]
fn a_note_is_never_restored_to_a_task_that_only_has_its_id_or_its_title() {
    let plan = |login: &[&str]| {
        let with = |titles: &[&str]| json!({ "subtasks": titles.iter().zip(1..).map(|(title, id)| task(id, title, json!({}))).collect::<Vec<_>>() });
        json!({ "tasks": [task(1, "Login", with(login)), task(2, "Billing", with(&["Write tests"]))] })
            .to_string()
    };
    let home = Home::new();
    let app = home.app();
    home.write_plan(&plan(&["Write tests", "Deploy"]));
    let id = home.append(&app, "1.1", "Precious").unwrap().note_id.unwrap();
    let restore = |to: Option<(&str, &str)>| {
        let to = to.map(|(id, title)| TaskChoice { tag: None, id: id.into(), title: Some(title.into()) });
        app.restore_note(id.clone(), to).map(|done| done.note.subtask_id)
    };
    home.write_plan(&plan(&["Deploy", "Write tests"]));
    assert_eq!(restore(None).unwrap(), "1.2");
    home.write_plan(&plan(&["Deploy", "Write more tests"]));
    let message = restore(None).unwrap_err().message;
    assert!(
        ["--to", "1.2 Write more tests", "2.1 Write tests"].iter().all(|it| message.contains(it)),
        "{message}"
    );
    home.write_plan(&plan(&["Deploy", "Write tests"]).replace("Login", "Search"));
    assert_eq!(restore(None).unwrap_err().code, ErrorCode::SubtaskNotFound);
    assert_eq!(restore(Some(("2.1", "Shown before a change"))).unwrap_err().code, ErrorCode::Conflict);
    assert_eq!(
        (restore(Some(("2.1", "Write tests"))).unwrap(), app.notes(None, true).unwrap()),
        ("2.1".into(), vec![])
    );
    // It now belongs where it was put.
    home.write_plan(&plan(&["Write tests"]));
    assert_eq!(restore(None).unwrap(), "2.1");
}

/// JSON in any of the layouts that a formatter or a person may leave.
fn printed(value: &Value, style: usize) -> String {
    let pretty = format!("{value:#}");
    match style {
        0 => value.to_string(),
        1 => pretty,
        2 => format!("\u{feff}{}\r\n", pretty.replace('\n', "\r\n")),
        3 => pretty.lines().map(|line| format!("\t{}\n", line.trim())).collect(),
        _ => pretty.replace('é', "\\u00e9").replace('/', "\\/").replace("12345", "1.2345e4"),
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 120, rng_seed: RngSeed::Fixed(11), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_splice_changes_nothing_else(
        rows in prop::collection::vec((prop::option::of(prop::option::of("(?s)[\"\\\\/é{}\n]|.{0,30}")), prop::option::of("(?s).{0,12}"), any::<bool>()), 1..4),
        pick in any::<prop::sample::Index>(),
        note in "[a-z](?s).{0,130}[a-z]",
        style in 0..5_usize,
    ) {
        let subtasks: Vec<_> = rows.iter().zip(1..).map(|((details, description, last), id)| {
            let mut members = vec![("id".to_owned(), json!(id)), ("metadata".into(), json!({ "details": "decoy é/", "size": 12345 }))];
            members.extend(details.as_ref().map(|details| ("details".into(), json!(details))));
            members.extend(description.as_ref().map(|text| ("description".into(), json!(text))));
            if *last { members.reverse() }
            Value::Object(members.into_iter().collect())
        }).collect();
        let tag = json!({ "tasks": [task(1, "A", json!({ "subtasks": subtasks }))] });
        let old = printed(&json!({ "2024": tag, "master": tag }), style);
        let (home, place) = (Home::new(), pick.index(rows.len()));
        home.write_plan(&old);
        let app = home.timed_app();
        let suffix = app.preview_note(note.clone(), None).unwrap().description_suffix;
        home.append(&app, &format!("1.{}", place + 1), &note).unwrap();
        let new = home.plan_text();

        let parse = |text: &str| serde_json::from_str::<Value>(text.trim_start_matches('\u{feff}')).unwrap();
        let mut wanted = parse(&old);
        let row = &mut wanted["master"]["tasks"][0]["subtasks"][place];
        let kept = row["details"].as_str().filter(|text| !text.is_empty()).map(|text| format!("{text}\n")).unwrap_or_default();
        row["details"] = (kept + &block(&note)).into();
        let dated = row["description"].as_str().filter(|text| !text.is_empty()).zip(suffix.as_ref()).map(|(text, suffix)| format!("{text}{suffix}"));
        dated.into_iter().for_each(|text| row["description"] = text.into());
        prop_assert_eq!(parse(&new), wanted);

        // Without the date, the old bytes are all there, around one insertion or in place of a null.
        let new = suffix.map_or(new.clone(), |suffix| new.replace(&suffix, ""));
        let head = old.bytes().zip(new.bytes()).take_while(|(a, b)| a == b).count();
        let tail = old.bytes().skip(head).rev().zip(new.bytes().rev()).take_while(|(a, b)| a == b).count();
        prop_assert!(matches!(&old.as_bytes()[head..old.len() - tail], b"" | b"null"));
    }
}

#[test]
fn a_note_on_one_of_two_tasks_with_one_title_never_goes_to_the_other() {
    let plan = |rows: &[(&str, &str)]| {
        let row =
            |((title, about), id): (&(&str, &str), u32)| task(id, title, json!({ "description": about }));
        json!({ "tasks": [task(5, "Ship", json!({ "subtasks": rows.iter().zip(1..).map(row).collect::<Value>() }))] }).to_string()
    };
    let (home, mac, windows) = (Home::new(), ("Test", "mac"), ("Test", "windows"));
    let app = home.app();
    home.write_plan(&plan(&[("Build", ""), mac, windows]));
    let id = home.append(&app, "5.2", "Precious").unwrap().note_id.unwrap();
    let restored_in = |rows: &[(&str, &str)]| {
        home.write_plan(&plan(rows));
        app.restore_note(id.clone(), None).ok().map(|done| done.note.subtask_id)
    };
    assert_eq!([restored_in(&[windows]), restored_in(&[windows, ("Test", "linux")])], [None, None]);
    assert_eq!(restored_in(&[mac, windows]).unwrap(), "5.1");
}
