//! What is forgotten here, while another machine still has it.

use std::fs;

use serde_json::{Value, json};

use super::{far_id, pair, uuid};
use crate::{
    Home,
    running::{Server, eventually},
};

#[test]
fn what_is_forgotten_does_not_come_back_and_leaves_no_trace() {
    let (here, far) = pair();
    far.turn(3, "/work/shop", "zqxsecret", "Done.");
    far.write_task("plan", "1", json!({ "subject": "zqxtask" }));
    here.link("box", &far);
    assert!(here.has_on_disk("zqxsecret") && here.has_on_disk("zqxtask"));
    here.json(&["forget", "00000003"]);
    here.json(&["forget", "box::plan"]);
    far.turn(3, "/work/shop", "It goes on over there", "Done.");
    fs::remove_dir_all(far.data()).unwrap();
    assert_eq!(
        (here.ids(&["--machine", "box"]), here.json(&["tasks", "list"])["totalCount"].take()),
        (vec![far_id(2)], json!(0))
    );
    assert!(!here.text(&["now"]).contains("zqx") && !here.has_on_disk("zqx"));
    assert_eq!(far.ids(&[]).len(), 2, "it stays over there");

    assert!(here.text(&["machines", "remove", "box"]).contains("kept its 1 session"));
    assert!(here.has_on_disk("basket"));
    here.json(&["machines", "remove", "box", "--forget-history"]);
    assert_eq!(
        (here.ids(&[]), here.json(&["machines", "list"])),
        (vec![uuid(1)], json!({ "machines": [], "kept": [] }))
    );
    assert!(!here.has_on_disk("basket") && !here.has_on_disk("box::"));
}

#[test]
fn nothing_that_is_forgotten_returns_through_a_subagent_a_change_or_another_name() {
    let (here, far) = pair();
    far.turn(3, "/work/shop", "Kept", "Done.");
    (1..3).for_each(|id| far.write_task("plan", &id.to_string(), json!({})));
    here.link("box", &far);
    here.link("again", &far);
    here.json(&["rename", &far_id(3), "My title"]);
    here.json(&["forget", &far_id(2)]);
    here.json(&["forget", "box::plan"]);

    let subagent = far.file_of(2).with_extension("").join("subagents/agent-a1.jsonl");
    fs::create_dir_all(subagent.parent().unwrap()).unwrap();
    far.turn(9, "/work/shop", "Look into the basket", "Done.");
    fs::rename(far.file_of(9), subagent).unwrap();
    far.write_task("plan", "1", json!({ "status": "completed" }));
    let shown = |machine: &str| {
        assert_eq!(here.ids(&[]), [uuid(1), format!("{machine}::{}", uuid(3))]);
        assert_eq!(
            (here.output_tokens(), here.json(&["tasks", "list"])["totalCount"].take()),
            (200, json!(0))
        );
        assert!(here.text(&["sessions"]).contains("My title"), "{machine}");
    };
    shown("box");
    here.json(&["machines", "remove", "box"]);
    shown("again");
    here.json(&["machines", "remove", "again"]);
    here.link("renamed", &far);
    shown("renamed");
}

#[test]
fn what_grew_too_old_comes_back_with_its_board_when_history_is_kept_for_longer() {
    let (here, far) = (Home::with(&[]), Home::with(&[]));
    let todos = json!({ "todos": [{ "content": "Count the baskets", "status": "pending" }] });
    let records = [
        ("user", json!("Begin")),
        ("assistant", json!([{ "type": "tool_use", "id": "c", "name": "TodoWrite", "input": todos }])),
        ("user", json!([{ "type": "tool_result", "tool_use_id": "c", "content": "ok" }])),
    ];
    let record = |(at, (kind, content))| json!({ "type": kind, "uuid": format!("r{at}"), "timestamp": "2025-01-01T10:00:00Z", "message": { "content": content } });
    far.append(2, &records.into_iter().enumerate().map(record).collect::<Vec<_>>());
    here.link("box", &far);
    let server = Server::start(&here, None);
    let counts = || {
        [
            server.get("/history/tasks").1["totalCount"].take(),
            server.get("/api/tasks?machine=box").1["totalCount"].take(),
        ]
    };
    assert_eq!(
        (counts(), server.get("/api/tasks?machine=local").1["totalCount"].take()),
        ([1, 1].map(Value::from), json!(0))
    );
    for (days, count) in [(json!(30), 0), (Value::Null, 1)] {
        assert_eq!(
            server
                .post(
                    "/ui/call/set_keeping",
                    json!({ "keeping": { "days": days, "masksCredentials": true } })
                )
                .0,
            200
        );
        eventually("the history is as chosen", || counts() == [count, count]);
    }
}
