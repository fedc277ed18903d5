use std::fs;

use serde_json::{Value, json};

use super::{far_id, uuid};
use crate::{
    Home,
    running::{Server, eventually},
};

#[test]
fn each_way_in_which_a_link_fails_is_named_with_what_to_do() {
    let (here, far) = (Home::with(&[]), Home::with(&[]));
    // An empty frame of settings, and then the headers and the body of an answer to the first request.
    let foreign_server = r"printf '\0\0\0\4\0\0\0\0\0'; sleep 0.3; printf '\0\0\1\1\4\0\0\0\1\210\0\0\2\0\1\0\0\0\1hi'; cat >/dev/null";
    for (body, cause) in [
        ("exec no-such-yardlight", "Yardlight was not found there"),
        (
            "echo \"error: unrecognized subcommand 'link'\" >&2; exit 1",
            "Its Yardlight is too old to be linked. Install version",
        ),
        ("echo 'me@box: Permission denied (publickey,password).' >&2; exit 255", "use a key or `ssh-agent`"),
        (
            r#"printf 'Welcome \033[2Jto the box\n'; exec "$far" "$@""#,
            "The reply is not Yardlight's: “Welcome",
        ),
        ("exec yes", "The reply is not Yardlight's"),
        ("exec cat", "The reply is not Yardlight's"),
        (foreign_server, "Its reply was not understood"),
        ("exit 3", "Its command ended, with the exit code 3."),
    ] {
        let added = here.json_before_dashes(&["machines", "add", "box"], &[&far.set_door(body)]);
        let said = added["cause"].as_str().unwrap();
        assert!(said.contains(cause) && !said.contains('\u{1b}'), "{body}: {said}");
    }
    assert_eq!(
        here.json_before_dashes(&["machines", "add", "box"], &["/no/such/program"])["cause"],
        "Cannot start /no/such/program: no such file or directory."
    );
    for name in ["local", "a b", "a::b", "", "../x"] {
        assert_eq!(here.failure(&["machines", "add", name])["code"], "INVALID_ARGUMENT", "{name}");
    }
    assert_eq!(here.failure(&["machines", "remove", "local"])["code"], "NOT_FOUND");
}

#[test]
fn a_machine_that_hangs_is_given_up_on_with_growing_pauses_and_leaves_no_process() {
    let (here, far) = (Home { machine_timeout: "", ..Home::with(&[]) }, Home::with(&[]));
    far.turn(2, "/work/shop", "Mend the basket", "Done.");
    here.link("box", &far);
    far.set_door("sleep 600 & echo $! >pid; wait");
    let machine = here.json(&["now"])["machines"][0].take();
    assert!(machine["cause"].as_str().unwrap().starts_with("It did not answer within"), "{machine}");
    let is_running = || {
        let pid = fs::read_to_string(far.path().join("pid")).unwrap();
        let state =
            far.command_of("/bin/ps".as_ref(), &["-o", "stat=", "-p", pid.trim()]).output().unwrap().stdout;
        !state.is_empty() && !state.starts_with(b"Z")
    };
    eventually("what it started has ended", || !is_running());

    // The same holds when Yardlight is killed while it waits.
    fs::remove_file(far.path().join("pid")).unwrap();
    let mut waiting = here.command(&["sync"]).spawn().unwrap();
    eventually("it has begun", || {
        fs::read_to_string(far.path().join("pid")).is_ok_and(|it| it.ends_with('\n'))
    });
    waiting.kill().and_then(|()| waiting.wait()).unwrap();
    eventually("what it started has ended", || !is_running());

    far.set_door("echo >>tries; exit 255");
    let millis = |time: &Value| {
        chrono::DateTime::parse_from_rfc3339(time.as_str().unwrap()).unwrap().timestamp_millis()
    };
    for pause in [2000, 4000, 8000, 16_000, 32_000, 64_000, 120_000] {
        let (before, later) =
            (chrono::Utc::now().timestamp_millis(), here.json(&["sync"])["machines"][0].take());
        assert!(
            (before..=chrono::Utc::now().timestamp_millis()).contains(&(millis(&later["retryAt"]) - pause)),
            "{later}"
        );
        assert_eq!(later["awaySince"], machine["awaySince"]);
    }
    for args in [&["now"][..], &["sessions"], &["diff", "00000002"], &["handoff", "00000002"]] {
        here.json(args);
    }
    assert_eq!(fs::read(far.path().join("tries")).unwrap().len(), 7, "no command tries it in its pause");

    far.open_door();
    assert_eq!(here.json(&["sync"])["machines"][0]["awaySince"], Value::Null);
    assert_eq!(here.json(&["now"])["sessions"][0]["state"], "finished");
}

#[test]
fn a_link_that_goes_silent_is_noticed_while_the_server_goes_on_answering() {
    let (here, far) = (Home::with(&[]), Home::with(&[]));
    far.turn(2, "/work/shop", "Mend the basket", "Done.");
    here.json_before_dashes(
        &["machines", "add", "box"],
        &[&far.set_door(r#"echo $$ >pid; exec "$far" "$@""#)],
    );
    let server = Server::start(&here, None);
    far.turn(2, "/work/shop", "More", "Done.");
    eventually("it is followed", || server.get("/history/tasks").1["sessions"][0]["subtaskCount"] == 2);
    let pid = fs::read_to_string(far.path().join("pid")).unwrap();
    far.set_door("exec sleep 600");
    assert!(far.signal("-STOP", &pid));
    eventually("its agent is unknown", || server.get("/api/now").1["sessions"][0]["state"] == "unknown");
    assert_eq!(server.post("/api/go", json!({ "id": far_id(2) })).1["reached"], "nothing");
    here.json(&["machines", "remove", "box"]);
}

#[test]
fn what_comes_from_there_is_checked_and_masked_and_names_nothing_on_this_disk() {
    let ((here, tasks_file), far) = (Home::with_taskmaster(), Home::with(&[]));
    let key = format!("ghp_{}", "a1".repeat(18));
    far.turn(2, &here.folder(""), &format!("Use {key}"), "Done.");
    far.turn(3, "/work/shop", "Another", "Done.");
    let server = Server::start(&far, None);
    assert_eq!(
        server
            .post("/ui/call/set_keeping", json!({ "keeping": { "days": null, "masksCredentials": false } }))
            .0,
        200
    );
    server.call("sync");
    drop(server);
    assert!(far.text(&["export", &uuid(2)]).contains(&key));
    let far_store = rusqlite::Connection::open(far.data().join("yardlight.db")).unwrap();
    far_store
        .execute_batch(
            r#"UPDATE plans SET is_hidden = 1, summary = NULL;
               UPDATE spans SET start_millis = -9000000000000000000, end_millis = 9000000000000000000;
               UPDATE requests SET input = 9000000000000000000;
               UPDATE bodies SET body = '{"FromTheFuture":{}}' WHERE body LIKE '%Another%'"#,
        )
        .unwrap();

    assert_eq!(here.link("box", &far)["reachable"], true);
    assert!(here.text(&["export", &far_id(2)]).contains("Use [masked]") && !here.has_on_disk(&key));
    assert!(
        here.text(&["export", &far_id(3), "--format", "json"]).contains("Not understood by this version")
    );
    assert_eq!(here.json(&["usage"])["total"]["tokens"]["input"], 2_000_000_000_000_u64);
    here.text(&["report"]);
    assert!(
        tasks_file.exists() && here.json(&["plans"])["plans"] == json!([]),
        "its folder is not looked for here"
    );

    far_store.execute_batch("UPDATE blocks SET position = position + 4000000000; UPDATE sessions SET summary = json_set(summary, '$.title', 'New')").unwrap();
    let cause = here.json(&["sync"])["machines"][0]["cause"].take();
    assert!(
        cause.as_str().unwrap().starts_with("Its reply was not understood: a session has more than"),
        "{cause}"
    );
    assert_eq!(here.json(&["subtasks", &far_id(3)])["subtasks"][0]["prompt"], "Another");
}
