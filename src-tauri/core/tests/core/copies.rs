//! Each call to a model is a row, and history that another session has copied counts once.

use std::fs;

use serde_json::{Value, json};
use yardlight_core::{Yardlight, model::*};

use crate::{claude::*, support::*};

const PROMPTS_AND_TOKENS: (u32, u64) = (3, 3 * 115);

/// A session of two prompts, as its transcript's text.
fn original() -> String {
    let home = Home::new();
    fs::read_to_string(
        &home.transcript(SESSION).user("Apples").say("Picked").user("Pears").say("Picked").path,
    )
    .unwrap()
}

/// Each way of copying it, as the id of the copy and what is changed in each record.
fn ways() -> [(String, Value); 4] {
    [
        (OTHER_SESSION.into(), json!({ "sessionId": OTHER_SESSION, "forkedFrom": { "sessionId": SESSION } })),
        (OTHER_SESSION.into(), json!({})),
        (format!("{SESSION}__agent-aside_question-1"), json!({ "isSidechain": true })),
        (format!("{SESSION}__agent-teammate"), json!({ "isSidechain": true })),
    ]
}

/// The copy goes on with a prompt of its own.
fn write_copy(home: &Home, (id, changes): &(String, Value)) {
    let mut copy = match id.split_once("__agent-") {
        Some((_, agent)) => home.subagent(agent, json!({})),
        None => Transcript { extra: json!({ "sessionId": id }), ..home.transcript(id) },
    };
    for line in original().lines() {
        let mut record: Value = serde_json::from_str(line).unwrap();
        record.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
        copy.append(&format!("{record}\n"));
    }
    copy.millis += 60_000;
    copy.user("Plums").block("own", json!({ "type": "text", "text": "Picked" }), 5);
}

fn today(app: &Yardlight) -> (u32, u64) {
    app.sync().unwrap();
    let today = app.now().unwrap().today;
    (today.prompts, today.tokens)
}

/// For each subtask, whether it is a copy, and its output tokens.
fn marks(app: &Yardlight, id: &str) -> Vec<(bool, u64)> {
    app.session(id.into()).unwrap().outline.subtasks.iter().map(|it| (it.copied, it.tokens.output)).collect()
}

#[test]
fn a_copy_counts_for_the_original_whichever_is_read_first() {
    for (way, is_copy_first) in ways().iter().flat_map(|way| [(way, false), (way, true)]) {
        let home = Home::new();
        let app = home.timed_app();
        for is_copy in [is_copy_first, !is_copy_first] {
            if is_copy {
                write_copy(&home, way)
            } else {
                _ = home.transcript(SESSION).append(&original())
            }
            app.sync().unwrap();
        }
        // What is asked of a subagent is no prompt of the person's.
        let (prompts, tokens) = PROMPTS_AND_TOKENS;
        assert_eq!(today(&app), (prompts - u32::from(way.0 != OTHER_SESSION), tokens), "{way:?}");
        assert_eq!(marks(&app, SESSION), [(false, 5), (false, 5)], "{way:?}");
        assert_eq!(marks(&app, &way.0), [(true, 0), (true, 0), (false, 5)], "{way:?}");
        assert_eq!(app.session(way.0.clone()).unwrap().summary.tokens.output, 5);
    }
}

#[test]
fn it_still_counts_once_when_the_original_is_gone_or_forgotten() {
    for way in &ways()[..2] {
        let home = Home::new();
        let path = home.transcript(SESSION).append(&original()).path.clone();
        write_copy(&home, way);
        let app = home.timed_app();
        assert_eq!(today(&app), PROMPTS_AND_TOKENS);
        fs::remove_file(path).unwrap();
        assert_eq!((today(&app), marks(&app, &way.0)[0]), (PROMPTS_AND_TOKENS, (true, 0)));
        app.forget(SESSION.into()).unwrap();
        assert_eq!((today(&app), marks(&app, &way.0)), (PROMPTS_AND_TOKENS, vec![(false, 5); 3]));
    }
}

#[test]
fn a_large_message_is_stored_once_until_its_last_copy_is_forgotten() {
    // Each copy's words are indexed, so it has only one.
    let (home, said) = (Home::new(), noise(1, 20_000).replace(' ', ""));
    let (app, ending) = (home.app(), &said[said.len() - 30..]);
    let sizes = [SESSION, OTHER_SESSION].map(|id| {
        home.transcript(id).user("Go").block("a", json!({ "type": "thinking", "thinking": said }), 1);
        app.sync().unwrap();
        app.storage().unwrap().file_bytes
    });
    assert!(sizes[1] - sizes[0] < 50_000, "{sizes:?}");
    app.forget(SESSION.into()).unwrap();
    assert!(
        app.export_session(OTHER_SESSION.into(), Default::default()).unwrap().content.contains(ending.trim())
    );
    app.forget(OTHER_SESSION.into()).unwrap();
    assert_eq!(home.database().query_row("SELECT count(*) FROM bodies", [], |row| row.get(0)), Ok(0));
}

#[test]
fn a_request_has_all_that_its_price_depends_on() {
    let home = Home::new();
    let mut log = home.transcript(SESSION);
    log.user("Go");
    for output in [1, 40] {
        let usage = json!({
            "input_tokens": 3, "output_tokens": output, "cache_read_input_tokens": 500, "cache_creation_input_tokens": 70,
            "cache_creation": { "ephemeral_5m_input_tokens": 50, "ephemeral_1h_input_tokens": 20 },
            "server_tool_use": { "web_search_requests": 2 }, "speed": "fast",
        });
        log.record(json!({ "type": "assistant", "message": { "id": "msg_a", "model": "model-b", "content": "Hello", "usage": usage } }));
        home.app().sync().unwrap();
    }
    let sql =
        "SELECT group_concat(concat_ws(' ', message_id, at_millis, model, speed, input, output, cache_read,
                 cache_write_5m, cache_write_1h, web_searches)) FROM requests";
    let rows: String = home.database().query_row(sql, [], |row| row.get(0)).unwrap();
    assert_eq!(rows, format!("msg_a {} model-b fast 3 40 500 50 20 2", START + 1000));
}

#[test]
fn a_request_counts_on_the_day_when_it_was_made() {
    let home = Home::new();
    let mut log = home.transcript(SESSION);
    log.user("Go").say("Begun").millis += 86_400_000;
    log.say("Done");
    let app = home.timed_app();
    set_clock(log.millis);
    assert_eq!(today(&app), (0, 115));
    assert_eq!(
        app.session(SESSION.into()).unwrap().summary.tokens,
        Tokens { input: 20, output: 10, cache_read: 200, cache_write: 0 }
    );
}
