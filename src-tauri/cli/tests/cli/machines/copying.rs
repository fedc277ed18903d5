use std::fs;

use serde_json::{Value, json};

use super::{column, far_id, noise, pair, uuid};
use crate::{
    Home,
    running::{Server, eventually},
};

#[test]
fn a_far_session_is_marked_and_filtered_everywhere_and_is_read_while_its_machine_is_away() {
    let (here, far) = pair();
    far.write_task("plan", "1", json!({ "subject": "Count the baskets" }));
    assert_eq!(here.link("box", &far)["reachable"], true);

    let listed = &here.json(&["sessions", "--machine", "box"])["sessions"];
    assert_eq!(
        json!([listed[0]["id"], listed[0]["machine"], listed[0]["project"], listed[1]]),
        json!([far_id(2), "box", "/work/shop", null])
    );
    assert_eq!(here.ids(&["--machine", "local"]), [uuid(1)]);
    assert_eq!(here.ids(&["--project", "/work/shop"]), [far_id(2)]);
    assert_eq!(here.failure(&["sessions", "--machine", "bocks"])["code"], "NOT_FOUND");
    let mut machines = column(&here.json(&["usage", "--by", "machine"])["rows"], "key");
    machines.sort();
    assert_eq!(machines, ["box", "null"]);
    assert_eq!(
        here.json(&["usage", "--machine", "box"])["total"]["spentUsd"],
        far.json(&["usage"])["total"]["spentUsd"]
    );
    let now = here.json(&["now", "--machine", "box"]);
    assert_eq!(
        json!([column(&now["sessions"], "state"), now["today"]["prompts"], now["ready"][0]["machine"]]),
        json!([["finished"], 1, "box"])
    );
    assert!(here.json(&["now", "--short"])["tooltip"].as_str().unwrap().contains("shop on box"));
    assert!(here.text(&["report"]).contains("The rounding was wrong. (on box)"));
    assert!(!here.text(&["report", "--machine", "local"]).contains("basket"));

    far.set_door("echo 'no route to host' >&2; exit 255");
    let now = here.json(&["now"]);
    assert_eq!(now["machines"][0]["cause"], "Its command ended: no route to host.");
    assert!(now["machines"][0]["awaySince"].is_string());
    assert_eq!(here.ids(&["--state", "unknown"]), [far_id(2)]);
    assert!(here.text(&["now"]).contains("box is out of reach since"));
    assert!(here.text(&["now", "--short"]).contains("1 unknown · box is out of reach"));
    for words in [&["rounding"][..], &["--regex", "round.ng"], &["--in", "answer", "rounding"], &["baskets"]]
    {
        let hits = |machine| here.json(&[&["search", "--machine", machine], words].concat())["hits"].take();
        assert_eq!(
            (column(&hits("box"), "machine"), hits("local")),
            (vec!["box".to_owned()], json!([])),
            "{words:?}"
        );
    }
    assert_eq!(
        here.json(&["subtasks", "00000002"])["subtasks"],
        far.json(&["subtasks", "00000002"])["subtasks"]
    );
    assert_eq!(column(&here.json(&["tasks", "list"])["tasks"], "id"), ["box::plan:1"]);
}

/// Without what names a place, and the time at which it was asked.
fn comparable(value: Value) -> Value {
    match value {
        Value::String(text) => text.replace("box::", "").into(),
        Value::Array(items) => items.into_iter().map(comparable).collect(),
        Value::Object(members) => {
            let is_kept = |(name, _): &(String, Value)| {
                !["machine", "revision", "state", "elapsedSeconds", "sizeBytes"].contains(&name.as_str())
            };
            members
                .into_iter()
                .filter(is_kept)
                .map(|(name, member)| (name.replace("box::", ""), comparable(member)))
                .collect()
        }
        other => other,
    }
}

#[test]
fn every_session_and_board_of_every_agent_reads_here_as_it_does_over_there() {
    let (here, far) = (Home::with(&[]), Home::with(&["native-tools", "two-prompts"]));
    let copy = far
        .command_of(
            "/bin/cp".as_ref(),
            &["-R", concat!(env!("CARGO_MANIFEST_DIR"), "/../../fixtures/demo/."), "."],
        )
        .status();
    assert!(copy.unwrap().success());
    here.link("box", &far);
    let (near, there) = (Server::start(&here, None), Server::start(&far, None));
    let sessions = there.get("/history/tasks").1["sessions"].take();
    assert!(
        column(&sessions, "agent").into_iter().collect::<std::collections::BTreeSet<_>>().len() >= 5,
        "{sessions}"
    );
    assert_eq!(comparable(near.get("/history/tasks").1["sessions"].take()), comparable(sessions.clone()));
    let same = |operation: &str, name: &str, id: &str, mut arguments: Value| {
        let [ours, theirs] = [(&near, format!("box::{id}")), (&there, id.into())].map(|(server, id)| {
            arguments[name] = id.into();
            let (status, answer) = server.post(&format!("/ui/call/{operation}"), arguments.clone());
            assert_eq!(status, 200, "{answer}");
            comparable(answer)
        });
        assert_eq!(ours, theirs, "{operation} {id}");
    };
    for id in column(&sessions, "id") {
        same("session_since", "id", &id, json!({ "page": {} }));
        same("messages", "id", &id, json!({ "query": { "limit": 10_000 } }));
    }
    let lists = there.post("/ui/call/task_lists", json!({ "paging": {} })).1["taskLists"].take();
    assert!(lists.as_array().unwrap().len() >= 3);
    for id in column(&lists, "listId") {
        same("board", "id", &id, json!({}));
        same("task_history", "listId", &id, json!({}));
    }
    assert_eq!(near.get("/api/usage?by=model").1["rows"], there.get("/api/usage?by=model").1["rows"]);
}

#[test]
fn a_far_write_arrives_by_itself_and_a_machine_that_is_removed_is_let_go() {
    let (here, far) = pair();
    let server = Server::start(&here, None);
    assert_eq!(server.post("/api/machines", json!({ "name": "-oProxyCommand=x" })).0, 400);
    let door = far.set_door(r#"echo $$ >pid; exec "$far" "$@""#);
    assert_eq!(server.post("/api/machines", json!({ "name": "box", "command": [door] })).0, 200);
    let prompts = || server.get("/history/tasks?machine=box").1["sessions"][0]["subtaskCount"].clone();
    eventually("the first copy", || prompts() == 1);
    far.turn(2, "/work/shop", "Now the tax", "Done.");
    eventually("the second prompt", || prompts() == 2);

    // A link that is killed comes back by itself.
    let pid = || fs::read_to_string(far.path().join("pid")).unwrap().trim().to_owned();
    let first = pid();
    assert!(far.signal("-9", &first));
    far.turn(2, "/work/shop", "And the postage", "Done.");
    eventually("the third prompt", || prompts() == 3 && pid() != first);

    assert_eq!(here.json(&["machines", "remove", "box"])["historyKept"], true);
    eventually("the far program has ended", || !far.signal("-0", &pid()));
    assert_eq!(server.get("/api/machines").1, json!({ "machines": [], "kept": ["box"] }));
    assert_eq!((prompts(), here.ids(&["--state", "unknown"]).len()), (json!(3), 0));
}

#[test]
fn a_first_copy_that_is_cut_goes_on_and_after_a_break_only_what_was_missed_is_sent() {
    let (here, far) = (Home::with(&[]), Home::with(&[]));
    // One session alone takes several answers.
    (0..36).for_each(|turn| {
        far.turn(
            1,
            "/work/shop",
            &format!("Step {turn}"),
            &format!("{} {}", noise(turn, 12_000), "x".repeat(180_000)),
        )
    });
    (2..20).for_each(|number| far.turn(number, "/work/shop", "Begin", &noise(number.into(), 6000)));
    far.json(&["sync"]);
    let sent = |body: &str| {
        let door = far.set_door(&format!(r#""$far" "$@" | tee sent {body}"#));
        here.json_before_dashes(&["machines", "add", "box"], &[&door]);
        fs::metadata(far.path().join("sent")).unwrap().len()
    };
    let whole = sent("");
    here.json(&["machines", "remove", "box", "--forget-history"]);

    // `head` would hold its output back.
    sent(&format!("| {{ dd bs=1 count={} 2>/dev/null; kill 0; }}", whole * 3 / 4));
    assert!(
        here.json(&["machines", "list"])["machines"][0]["cause"]
            .as_str()
            .unwrap()
            .starts_with("The link was cut")
    );
    assert!(sent("") < whole * 3 / 4, "it goes on where it was cut");
    assert_eq!((here.ids(&[]).len(), here.output_tokens()), (19, far.output_tokens()));
    let export = |home: &Home| comparable(home.json(&["export", "00000001"]));
    assert!(export(&here) == export(&far));

    let nothing = sent("");
    far.turn(1, "/work/shop", "One more", "A short answer.");
    assert!(sent("") < nothing + 6000 && nothing < 8000, "{nothing} of {whole}");
    assert!(export(&here) == export(&far));
}

#[cfg(target_os = "linux")]
#[test]
fn a_far_clock_that_is_wrong_loses_nothing_and_its_waits_are_told_by_this_one() {
    use yardlight_core::model::Timestamp;

    let (here, far) = pair();
    for (turns, offset) in [(2, "+3h"), (3, "-2h")] {
        let door = far.set_door(&format!(
            r#"DONT_FAKE_MONOTONIC=1 NO_FAKE_STAT=1 exec /usr/bin/faketime -f {offset} "$far" "$@""#
        ));
        far.turn(2, "/work/shop", &format!("At {offset}"), "Done.");
        assert_eq!(here.json_before_dashes(&["machines", "add", "box"], &[&door])["reachable"], true);
        assert_eq!(
            (here.json(&["subtasks", &far_id(2)])["totalSubtasks"].take(), here.output_tokens()),
            (json!(turns), 100 + turns * 100)
        );
    }
    // By its own clock, which is two hours behind, it finished two hours ago.
    let then = Timestamp::from_millis(Timestamp::now().millis() - 7_200_000);
    far.append(5, &[
        json!({ "type": "user", "uuid": "u", "timestamp": then, "message": { "content": "Begin" } }),
        json!({ "type": "assistant", "uuid": "a", "timestamp": then, "message": { "stop_reason": "end_turn", "content": [{ "type": "text", "text": "Done." }] } }),
    ]);
    let now = here.json(&["now"]);
    let session = now["sessions"].as_array().unwrap().iter().find(|it| it["id"] == far_id(5)).unwrap();
    let since = chrono::DateTime::parse_from_rfc3339(session["since"].as_str().unwrap()).unwrap();
    assert!((chrono::Utc::now() - since.to_utc()).num_minutes().abs() < 10, "{since}");
}
