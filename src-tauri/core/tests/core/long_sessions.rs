//! Work follows the change, however long the session is.

use std::{fs, thread, time::Duration};

use serde_json::json;
use yardlight_core::{Yardlight, model::*};

use crate::{claude::*, support::*};

fn with_prompts(home: &Home, count: i64) -> Transcript {
    let mut log = home.transcript(SESSION);
    for number in 0..count {
        let call = Call::new(
            "Edit",
            json!({ "file_path": format!("/work/app/{number}.rs"), "old_string": "a", "new_string": "b" }),
            json!({}),
        );
        log.user(noise(number, 10)).call(&call).say(&noise(-number, 30));
    }
    log
}

/// Every page that a sync writes goes to the log first.
fn bytes_written(home: &Home, app: &Yardlight) -> u64 {
    home.database().execute_batch("PRAGMA wal_checkpoint(TRUNCATE)").unwrap();
    app.sync().unwrap();
    fs::metadata(home.at(&format!("{DATABASE}-wal"))).unwrap().len()
}

#[test]
fn one_more_line_costs_the_same_in_a_session_of_any_length() {
    let [short, long] = [5, 2000].map(|count| {
        let home = Home::new();
        let (mut log, app) = (with_prompts(&home, count), home.app());
        let before = app.session(SESSION.into()).unwrap();
        log.say("One more");
        let written = bytes_written(&home, &app);
        let news =
            app.session_since(SESSION.into(), Some(before.revision), Paging::default()).unwrap().outline;
        assert_eq!(
            (news.subtasks.len(), news.files.len(), news.subtasks[0].result.as_deref()),
            (1, 0, Some("One more"))
        );
        written
    });
    assert!(short > 0 && long < 1_000_000 && long <= 2 * short, "{short} and {long} bytes");
}

#[test]
fn a_file_that_is_rewritten_whole_costs_only_what_changed_in_it() {
    let [short, long] = [5, 500].map(|count| {
        let (home, mut task) = (Home::new(), ClineTask::started("Go"));
        (0..count).for_each(|number| _ = task.complete().follow_up(&noise(number, 30)));
        task.save(&home.task_folder("1"));
        let app = home.app();
        app.sync().unwrap();
        task.complete().save(&home.task_folder("1"));
        bytes_written(&home, &app)
    });
    assert!(short > 0 && long <= 2 * short, "{short} and {long} bytes");
}

#[test]
fn a_transcript_of_many_stretches_is_read_whole_and_paged() {
    let home = Home::new();
    let mut log = home.transcript(SESSION);
    for number in 0..40 {
        let call = Call::new("Bash", json!({ "command": "make" }), json!({}));
        log.user(format!("Job {number}")).ask(&call).answer(
            &call,
            &format!("{number} {}", "x".repeat(250_000)),
            false,
        );
    }
    let app = home.app();
    assert_eq!((app.sync().unwrap().read, app.sync().unwrap().read), (1, 0));
    let page = app
        .messages(
            SESSION.into(),
            MessageQuery { offset: Some(77), limit: Some(1), ..MessageQuery::default() },
        )
        .unwrap();
    assert_eq!((page.total_count, page.messages.len(), page.subtask_positions[39]), (80, 1, 78));
    assert!(page.messages[0].tool_calls().all(|call| call.result.as_ref().unwrap().starts_with("38 xxx")));
}

#[test]
fn a_slow_rewrite_never_shows_wrong_counts() {
    let (home, mut task) = (Home::new(), ClineTask::started("Go"));
    let folder = home.task_folder("1");
    (0..3).for_each(|_| _ = task.complete().follow_up("More"));
    task.save(&folder);
    let app = home.app();
    let shown = || {
        let summary = app.session("1".into()).unwrap().summary;
        let rows = app.messages("1".into(), MessageQuery::default()).unwrap().total_count;
        (summary.subtask_count, summary.message_count, rows, summary.approximate)
    };
    let mut last = shown();
    task.complete().follow_up("Last");
    thread::scope(|scope| {
        let writer = scope.spawn(|| {
            for (name, items) in [(LOG, &task.log), (HISTORY, &task.history)] {
                let (mut file, text) =
                    (fs::File::create(folder.join(name)).unwrap(), json!(items).to_string());
                for part in text.as_bytes().chunks(text.len().div_ceil(4)) {
                    thread::sleep(Duration::from_millis(100));
                    std::io::Write::write_all(&mut file, part).unwrap();
                }
            }
        });
        while !writer.is_finished() {
            let now = shown();
            assert!(
                now.0 >= last.0 && now.1 >= last.1 && now.2 >= last.2 && !now.3,
                "{last:?} became {now:?}"
            );
            last = now;
        }
    });
    assert_eq!(shown(), (5, 9, 9, false));
}
