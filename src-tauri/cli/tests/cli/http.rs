use std::{
    fs,
    io::{BufRead, BufReader},
    net::TcpStream,
};

use serde_json::{Value, json};

use crate::{Home, running::Server, task_ids};

#[test]
fn the_history_routes_answer_from_the_first_request() {
    let home = Home::with(&["two-prompts", "roo-condensed"]);
    let server = Server::start(&home, None);
    let (status, list) = server.get("/history/tasks?agent=roo&sort=cost");
    assert_eq!(
        (status, &list["totalCount"], &list["sessions"][0]["id"]),
        (200, &json!(1), &json!("roo-condensed"))
    );
    assert_eq!(server.get("/history/tasks/two-prompts").1["files"][0]["path"], "convert.js");
    assert_eq!(server.get("/history/tasks/two-prompts/subtasks").1["subtasks"][1]["messageRangeStart"], 4);
    assert_eq!(server.get("/history/tasks/two-prompts/messages?only=tools&limit=1").1["totalCount"], 4);
    assert!(
        server
            .get("/history/tasks/two-prompts/export?subtask=1")
            .1
            .as_str()
            .unwrap()
            .contains("## 1. Follow-up")
    );
}

#[test]
fn failures_have_one_shape_and_an_id_is_never_a_path() {
    let home = Home::with(&["two-prompts"]);
    let server = Server::start(&home, None);
    let as_path = home.task("two-prompts").display().to_string().replace('/', "%2F").replace('\\', "%5C");
    for (path, status, code) in [
        ("/history/tasks/nobody/subtasks", 404, "NOT_FOUND"),
        (&format!("/history/tasks/{as_path}/subtasks"), 404, "NOT_FOUND"),
        ("/history/tasks/..%2Ftasks%2Ftwo-prompts", 404, "NOT_FOUND"),
        ("/history/tasks/%FF", 400, "INVALID_ARGUMENT"),
        ("/history/tasks?limit=-1", 400, "INVALID_ARGUMENT"),
        ("/no/such/route", 404, "NOT_FOUND"),
    ] {
        let (got, reply) = server.get(path);
        assert_eq!(
            (got, &reply["success"], &reply["error"]["code"]),
            (status, &json!(false), &json!(code)),
            "{path}"
        );
    }
}

#[test]
fn every_described_route_needs_the_token_and_every_schema_is_there() {
    let home = Home::with(&["two-prompts"]);
    let server = Server::start(&home, None);
    let text = server.send("/openapi.json", &[]).body_mut().read_to_string().unwrap();
    let description: Value = serde_json::from_str(&text).unwrap();
    let paths = description["paths"].as_object().unwrap();
    assert!(paths.contains_key("/history/tasks/{id}/subtasks"));
    for path in paths.keys().map(|path| path.replace("{id}", "two-prompts").replace("{operation}", "status"))
    {
        for headers in [&[][..], &[("Authorization", "Bearer wrong")], &[("Authorization", "Bearer ")]] {
            assert_eq!(server.send(&path, headers).status(), 401, "{path}");
        }
    }
    for name in text.split("#/components/schemas/").skip(1).map(|rest| rest.split('"').next().unwrap()) {
        assert!(description["components"]["schemas"][name].is_object(), "{name}");
    }
}

#[test]
fn a_chosen_token_is_used_and_not_printed() {
    let home = Home::with(&[]);
    let server = Server::start(&home, Some("open-sesame"));
    assert_eq!((server.get("/history/tasks").0, server.url.contains("sesame")), (200, false));
}

#[test]
fn a_foreign_host_or_origin_is_refused_even_with_the_token() {
    let home = Home::with(&[]);
    let server = Server::start(&home, None);
    for (name, value, status) in [
        ("Host", "rebound.invalid", 403),
        ("Host", "localhost.rebound.invalid:80", 403),
        ("Origin", "http://page.invalid", 403),
        ("Origin", "http://127.0.0.1:1", 403),
        ("Origin", "null", 403),
        ("Origin", &server.origin, 200),
        // As through a port that SSH forwards.
        ("Host", "localhost:9000", 200),
    ] {
        for path in ["/", "/history/tasks"] {
            assert_eq!(
                server.send(path, &[("Authorization", &server.bearer), (name, value)]).status(),
                status,
                "{name}: {value}"
            );
        }
    }
    let page = server.send("/", &[]);
    assert!(page.headers()["content-security-policy"].to_str().unwrap().starts_with("default-src 'none'"));
}

#[test]
fn it_listens_on_loopback_and_says_when_the_port_is_taken() {
    let home = Home::with(&[]);
    let server = Server::start(&home, None);
    let port = server.origin.strip_prefix("http://127.0.0.1:").unwrap();
    TcpStream::connect(format!("127.0.0.1:{port}")).unwrap();
    let second = home.command(&["serve", "--port", port]).output().unwrap();
    assert_eq!(second.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&second.stderr).contains(&format!("Cannot listen on 127.0.0.1:{port}")));
}

#[test]
fn a_change_to_a_file_is_streamed() {
    let home = Home::with(&["two-prompts"]);
    let server = Server::start(&home, None);
    server.get("/history/tasks");
    let stream = server.send("/ui/changes", &[("Authorization", &server.bearer)]).into_body().into_reader();
    let mut lines = BufReader::new(stream).lines().map(Result::unwrap);
    assert_eq!(
        lines.next().unwrap(),
        r#"data: {"sessionIds":[],"listIds":[],"projects":[],"everything":true}"#
    );
    fs::rename(home.task("two-prompts"), home.task("renamed")).unwrap();
    assert!(lines.any(|line| line.contains("renamed")));
}

#[test]
fn the_task_and_agent_routes_filter_and_refuse() {
    let home = Home::with_plan();
    let server = Server::start(&home, None);
    for (path, ids) in [
        ("/api/tasks?list_id=plan&limit=3&offset=1", &["3", "4", "1"][..]),
        ("/api/tasks?listId=plan&blocked=true", &["3"]),
        ("/api/tasks?status=completed", &["1"]),
        ("/api/agents/api@plan/tasks", &["2"]),
        ("/api/agents/plan/tasks/active", &["3", "4"]),
        ("/api/agents/api/tasks/available", &["4"]),
    ] {
        assert_eq!(task_ids(&server.get(path).1), ids, "{path}");
    }
    assert_eq!(server.get("/api/tasks/plan:3").1, server.get("/api/tasks/3?listId=plan").1);
    assert_eq!(server.get("/api/tasks/stats?agent=api").1["inProgress"], 1);
    assert_eq!(server.get("/api/tasks/lists").1["taskLists"][0]["taskCount"], 4);
    assert_eq!(server.get("/api/agents").1["agents"][1]["doing"][0]["activeForm"], "Doing 2");
    assert_eq!(server.get("/api/tasks/deps?list_id=plan").1["longestOpenChain"], json!(["plan:2", "plan:3"]));
    assert!(server.get("/api/tasks/deps?format=mermaid").1.as_str().unwrap().starts_with("graph TD"));
    for (path, status) in [
        ("/api/tasks/plan:9", 404),
        ("/api/agents/nobody/tasks", 404),
        ("/api/tasks?status=odd", 400),
        ("/api/tasks/hook/list", 405),
    ] {
        let (got, reply) = server.get(path);
        assert_eq!((got, &reply["success"]), (status, &json!(false)), "{path}");
    }
}

#[test]
fn a_hook_script_of_ones_own_can_report_each_call() {
    let home = Home::with(&[]);
    let server = Server::start(&home, None);
    let report = |call: &str, mut body: Value| {
        body["session_id"] = "s-1".into();
        server.post(&format!("/api/tasks/hook/{call}"), body)
    };
    let input =
        json!({ "subject": "Sign tokens", "description": "With rotation", "metadata": { "phase": "2" } });
    assert_eq!(report("create", json!({ "agent_name": "alpha", "input": input })).0, 200);
    assert_eq!(
        report("created", json!({ "output": { "taskId": "task-7" } })).1["tasks"][0]["description"],
        "With rotation"
    );
    report("update", json!({ "input": { "taskId": "task-7", "status": "in_progress", "owner": "scout" } }));
    report(
        "list",
        json!({ "output": { "tasks": [{ "id": "task-8", "subject": "Test", "status": "pending", "blockedBy": ["task-7"] }] } }),
    );

    let active = server.get("/api/agents/alpha/tasks/active").1;
    assert_eq!((task_ids(&active), &active["stats"]["blocked"]), (vec!["task-7", "task-8"], &json!(1)));
    assert!(active["tasks"][0]["startedAt"].is_string());
    for call in ["create", "created", "update", "list"] {
        assert_eq!(report(call, json!({ "input": 3 })).1["error"]["code"], "INVALID_ARGUMENT", "{call}");
    }
}

#[test]
fn a_client_that_reconnects_gets_what_it_missed_even_from_a_new_server() {
    let home = Home::with_plan();
    let server = Server::start(&home, None);
    let opening: Vec<_> = server
        .task_events(None)
        .filter(|line| line.contains("synced") || line.starts_with("id:"))
        .take(4)
        .collect();
    let last_id = opening.iter().find_map(|line| line.strip_prefix("id: ")).unwrap();
    home.write_task("other", "1", json!({}));
    home.write_task(
        "plan",
        "2",
        json!({ "status": "completed", "owner": "api", "activeForm": "Doing 2", "blockedBy": ["1"] }),
    );
    drop(server);

    let server = Server::start(&home, None);
    let updates = server
        .task_events(Some(last_id))
        .filter_map(|line| serde_json::from_str::<Value>(line.strip_prefix("data: ")?).ok())
        .filter(|data| data["eventType"].is_string());
    let told: Vec<_> = updates
        .take(2)
        .map(|it| json!([it["eventType"], it["task"]["id"], it["task"]["status"], it["task"]["available"]]))
        .collect();
    assert_eq!(
        told,
        [json!(["updated", "plan:2", "completed", false]), json!(["updated", "plan:3", "pending", true])]
    );
}

#[test]
fn a_note_is_appended_over_http_and_refusals_have_their_status() {
    let (home, file) = Home::with_taskmaster();
    let server = Server::start(&home, None);
    let append = |id: &str| {
        server.post(
            "/api/taskmaster/update-subtask",
            json!({ "id": id, "prompt": "Over HTTP", "projectRoot": home.path() }),
        )
    };
    assert_eq!(
        (append("1.2").1["data"]["subtaskId"].as_str(), append("1").0, append("1.9").0),
        (Some("1.2"), 400, 404)
    );
    assert_eq!(fs::read_to_string(file).unwrap().matches("Over HTTP").count(), 1);
}

#[test]
fn now_and_search_have_routes() {
    let home = Home::with_plan();
    let server = Server::start(&home, None);
    assert_eq!(server.get("/api/now").1["ready"][0]["taskId"], "4");
    assert_eq!(server.get("/api/search?q=two%20lines&kind=task").1["hits"][0]["id"], "plan:4");
    assert_eq!(server.get("/api/search?q=x&since=soon").0, 400);
    assert_eq!(server.send("/api/now", &[]).status(), 401);
}

#[test]
fn a_date_filter_takes_a_day_a_number_of_days_or_a_time() {
    let home = Home::with(&["two-prompts"]);
    let server = Server::start(&home, None);
    let hits = |dates: &str| server.get(&format!("/api/search?q=javascript&{dates}")).1["hits"].clone();
    let time = hits("until=0d")[0]["timestamp"].as_str().unwrap().to_owned();
    let day = &time[..10];
    let filters = [
        format!("since={day}&until={day}"),
        format!("since={time}"),
        format!("until={time}"),
        "since=7d".into(),
    ];
    assert_eq!(filters.map(|dates| hits(&dates).as_array().unwrap().len()), [1, 1, 0, 0]);
}

#[test]
fn a_filter_may_be_in_camel_case_or_blank_and_the_stream_carries_counts() {
    let home = Home::with_plan();
    let server = Server::start(&home, None);
    let count = |query: &str| server.get(&format!("/api/tasks?{query}")).1["totalCount"].clone();
    let queries = ["available=true", "listId=plan&blocked=true", "agent=api", "status=&list_id=&agent="];
    assert_eq!(queries.map(count), [1, 1, 1, 4]);

    let stream =
        server.send("/api/events/tasks", &[("Authorization", &server.bearer)]).into_body().into_reader();
    let mut lines = std::io::BufRead::lines(std::io::BufReader::new(stream)).map(Result::unwrap);
    let mut completed = || {
        lines.find(|line| line == "event: task-stats").unwrap();
        serde_json::from_str::<serde_json::Value>(&lines.next().unwrap()["data:".len()..]).unwrap()["completed"].clone()
    };
    assert_eq!(completed(), 1);
    home.write_task("plan", "4", json!({ "status": "completed" }));
    assert_eq!(completed(), 2);
}

#[test]
fn scripts_keep_the_real_data_while_the_ui_shows_the_demo() {
    let home = Home::with_plan();
    let server = Server::start(&home, None);
    server.post("/ui/call/set_demo", json!({ "on": true }));
    let call = json!({ "session_id": "s1", "input": { "subject": "Real" }, "output": { "taskId": "1" } });
    assert_eq!(server.post("/api/tasks/hook/created", call).0, 200);
    assert_eq!(
        json!([server.call("status")["demo"], server.get("/api/tasks").1["totalCount"]]),
        json!([true, 5])
    );
    server.post("/ui/call/set_demo", json!({ "on": false }));
    assert_eq!(server.call("status")["listCount"], 2);
    assert_eq!(server.get("/api/tasks/history?listId=s1").1["events"][0]["kind"], "created");
}
