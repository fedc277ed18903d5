//! How long a note takes to append to a 1.5 MB plan, as a command and through a running MCP server, and a status to change.
//!
//! Run with `cargo bench -p yardlight --bench append`. To measure Taskmaster too, set
//! `TASKMASTER_DIR` to an installed `node_modules/task-master-ai`. It always calls a model, so
//! both are given one on loopback that answers at once.

use std::{
    env, fs,
    io::{BufRead, BufReader, Write},
    path::Path,
    process::{Command, Stdio},
    thread,
    time::{Duration, Instant},
};

use serde_json::{Value, json};
use tempfile::TempDir;
use wait4::Wait4;

const TASKS_FILE: &str = ".taskmaster/tasks/tasks.json";

fn start_model() -> String {
    let server = tiny_http::Server::http("127.0.0.1:0").unwrap();
    let url = format!("http://{}/v1", server.server_addr());
    let choice = json!({ "index": 0, "message": { "role": "assistant", "content": "A note." }, "finish_reason": "stop" });
    let reply =
        json!({ "choices": [choice], "usage": { "prompt_tokens": 1, "completion_tokens": 1 } }).to_string();
    let header: tiny_http::Header = "Content-Type: application/json".parse().unwrap();
    thread::spawn(move || {
        server.incoming_requests().try_for_each(|it| {
            it.respond(tiny_http::Response::from_string(&reply).with_header(header.clone()))
        })
    });
    url
}

/// Also the scratch home.
fn project(model_url: &str) -> TempDir {
    let row = |id: usize| {
        let details = format!("Handle case {id} of the \"import\" step, and test it.\n").repeat(24);
        json!({ "id": id, "title": format!("Part {id}"), "description": "Do this part.", "details": details, "status": "pending", "priority": "medium", "dependencies": [] })
    };
    // As text, since a child's peak memory counts what this process had when it started the child.
    let task = |id| {
        let mut task = row(id);
        task["subtasks"] = (1..=7).map(row).collect();
        format!("{task:#}")
    };
    let tasks = (1..=130).map(task).collect::<Vec<_>>().join(",\n");
    let role = json!({ "provider": "openai-compatible", "modelId": "mock", "baseURL": model_url, "maxTokens": 1000, "temperature": 0.2 });
    let config = json!({ "models": { "main": role, "research": role, "fallback": role }, "global": { "anonymousTelemetry": false } });
    let folder = TempDir::new().unwrap();
    fs::create_dir_all(folder.path().join(".taskmaster/tasks")).unwrap();
    fs::write(folder.path().join(TASKS_FILE), format!(r#"{{"master": {{"tasks": [{tasks}]}}}}"#)).unwrap();
    fs::write(folder.path().join(".taskmaster/config.json"), config.to_string()).unwrap();
    folder
}

fn command(words: &[&str], project: &Path) -> Command {
    let mut command = Command::new(words[0]);
    command
        .args(&words[1..])
        .current_dir(project)
        .env_clear()
        .env("HOME", project)
        .stdout(Stdio::null())
        .stderr(Stdio::null());
    command.envs([("TASKMASTER_SKIP_AUTO_UPDATE", "1"), ("OPENAI_COMPATIBLE_API_KEY", "mock")]);
    command
}

fn report(what: &str, project: &Path, notes: usize, mut times: Vec<Duration>, peak_bytes: u64) {
    let text = fs::read_to_string(project.join(TASKS_FILE)).unwrap();
    assert_eq!(text.matches("<info added on").count(), notes, "{what} did not write every note");
    times.sort();
    let (median, megabytes) =
        (times[times.len() / 2].as_secs_f64() * 1000.0, |bytes: u64| bytes as f64 / 1e6);
    println!(
        "{what}: median {median:.0} ms of {} runs, peak {:.0} MB, on {:.1} MB",
        times.len(),
        megabytes(peak_bytes),
        megabytes(text.len() as u64)
    );
}

fn as_command(what: &str, words: &[&str], runs: usize, model_url: &str) {
    let project = project(model_url);
    let run = |_| {
        let start = Instant::now();
        let usage = command(words, project.path())
            .args(["--id=65.4", "--prompt=A note."])
            .spawn()
            .unwrap()
            .wait4()
            .unwrap();
        (start.elapsed(), usage.rusage.maxrss)
    };
    let (times, peaks): (Vec<_>, Vec<_>) = (0..runs).map(run).unzip();
    report(what, project.path(), runs, times, peaks.into_iter().max().unwrap());
}

fn set_status(what: &str, words: &[&str], runs: usize, model_url: &str) {
    let project = project(model_url);
    let run = |run: usize| {
        let (start, status) = (Instant::now(), ["in-progress", "pending"][run % 2]);
        let mut command = command(words, project.path());
        let usage =
            command.args(["set-status", "--id=65.4", "--status", status]).spawn().unwrap().wait4().unwrap();
        (start.elapsed(), usage.rusage.maxrss)
    };
    let (times, peaks): (Vec<_>, Vec<_>) = (0..runs).map(run).unzip();
    assert_eq!(
        fs::read_to_string(project.path().join(TASKS_FILE)).unwrap().matches("in-progress").count(),
        2,
        "{what} did not write"
    );
    report(what, project.path(), 0, times, peaks.into_iter().max().unwrap());
}

/// The first call warms the server, and is not counted.
fn as_server(what: &str, words: &[&str], more: Value, model_url: &str) {
    const RUNS: usize = 15;
    let project = project(model_url);
    let mut server =
        command(words, project.path()).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let (mut input, output) = (server.stdin.take().unwrap(), BufReader::new(server.stdout.take().unwrap()));
    let mut replies = output
        .lines()
        .map_while(Result::ok)
        .filter(|line| serde_json::from_str::<Value>(line).is_ok_and(|it| it["result"].is_object()));
    let mut send = |mut message: Value| {
        message["jsonrpc"] = "2.0".into();
        let start = Instant::now();
        writeln!(input, "{message}").unwrap();
        assert!(message["id"].is_null() || replies.next().is_some());
        start.elapsed()
    };
    let hello = json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": { "name": "bench", "version": "1" } });
    send(json!({ "id": 0, "method": "initialize", "params": hello }));
    send(json!({ "method": "notifications/initialized" }));
    let mut arguments = json!({ "id": "65.4", "prompt": "A note.", "projectRoot": project.path() });
    arguments.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    let call = |id: usize| {
        send(
            json!({ "id": id + 1, "method": "tools/call", "params": { "name": "update_subtask", "arguments": arguments } }),
        )
    };
    let times: Vec<_> = (0..=RUNS).map(call).collect();
    server.kill().unwrap();
    report(what, project.path(), RUNS + 1, times[1..].into(), server.wait4().unwrap().rusage.maxrss);
}

fn main() {
    let (model, ours) = (start_model(), env!("CARGO_BIN_EXE_yardlight"));
    set_status("yardlight set-status", &[ours], 31, &model);
    as_command("yardlight command, as written", &[ours, "update-subtask", "--verbatim"], 30, &model);
    as_command("yardlight command, drafted", &[ours, "update-subtask"], 30, &model);
    as_server("yardlight MCP, as written", &[ours, "mcp"], json!({ "verbatim": true }), &model);
    as_server("yardlight MCP, drafted", &[ours, "mcp"], json!({}), &model);

    let Ok(folder) = env::var("TASKMASTER_DIR") else { return };
    let node = env::split_paths(&env::var_os("PATH").unwrap())
        .map(|folder| folder.join("node"))
        .find(|node| node.is_file())
        .unwrap();
    let node = node.to_str().unwrap();
    as_command(
        "Taskmaster command",
        &[node, &format!("{folder}/dist/task-master.js"), "update-subtask"],
        3,
        &model,
    );
    set_status("Taskmaster set-status", &[node, &format!("{folder}/dist/task-master.js")], 3, &model);
    as_server("Taskmaster MCP", &[node, &format!("{folder}/dist/mcp-server.js")], json!({}), &model);
}
