//! Yardlight on years of history, beside agentsview where that is installed.
//!
//! `scripts/bench` runs it, in the parts `small`, `large`, `long`, `sources` and `machines`.

mod agents;
mod machines;
mod measure;
mod others;
mod prose;
mod sources;
mod store;

use std::{
    collections::HashMap,
    fs,
    io::Write,
    path::{Path, PathBuf},
    process::Command,
    sync::mpsc,
    thread,
    time::{Duration, Instant},
};

use serde_json::{Value, json};

use crate::{
    agents::Claude,
    measure::{Program, Server, percentile},
    prose::Prose,
};

const BUSY_AGENTS: usize = 20;
const WRITES_EACH: usize = 40;

fn generate(name: &str) -> PathBuf {
    match name {
        "shared" => store::sessions(name, 800, false),
        "small" => store::sessions(name, 800, true),
        "large" => store::sessions(name, 8000, true),
        "database" => sources::generate_database(),
        "rollout" => sources::generate_rollout(),
        _ => store::one_session(name, 200_000_000),
    }
}

/// Made by another process, since a child's peak memory counts what its parent had when it began.
fn home(name: &str) -> PathBuf {
    assert!(
        Command::new(std::env::current_exe().unwrap()).args(["--generate", name]).status().unwrap().success()
    );
    let home = generate(name);
    let agents_bytes = store::bytes_in(&home) - store::bytes_in(&home.join("data"));
    println!("\n## {name}: {:.1} MB", agents_bytes as f64 / 1e6);
    home
}

fn index(program: &Program, runs: usize) {
    // The short runs are many, since the first few share the disk with the index that was just written.
    let (first, again) = (program.sync(runs, true), program.sync(41, false));
    println!(
        "{}: first index {:.2} s, {:.0} MB at peak, {:.1} MB on disk; nothing changed {:.0} ms, {:.0} MB",
        program.name,
        first.millis / 1000.0,
        first.peak_megabytes,
        store::bytes_in(&program.data()) as f64 / 1e6,
        again.millis,
        again.peak_megabytes,
    );
}

/// The first call is told apart, since it finds nothing in a cache.
fn time(server: &Server, what: &str, operation: &str, arguments: Value) -> Value {
    let (first, answer) = server.call(operation, &arguments);
    let times: Vec<_> = (0..15).map(|_| server.call(operation, &arguments).0).collect();
    println!("  {what}: median {:.1} ms, first {first:.1} ms", percentile(&times, 0.5));
    answer
}

fn screens(server: &Server) {
    let page = json!({ "limit": 100 });
    let project = time(server, "sidebar", "status", json!({}))["projects"][0]["path"].clone();
    time(server, "Now", "now", json!({}));
    time(server, "project", "project_overview", json!({ "project": project }));
    time(server, "sessions", "sessions", json!({ "query": page }));
    time(
        server,
        "sessions, filtered",
        "sessions",
        json!({ "query": { "text": "config error", "limit": 100 } }),
    );
    time(server, "sessions, by cost", "sessions", json!({ "query": { "sort": "cost", "limit": 100 } }));
    let longest = time(
        server,
        "sessions, by length",
        "sessions",
        json!({ "query": { "sort": "messages", "limit": 100 } }),
    );
    let id = &longest["sessions"][0]["id"];
    let subtasks = |revision: &Value| json!({ "id": id, "revision": revision, "page": { "limit": 500 } });
    let session = time(server, "the longest session", "session_since", subtasks(&Value::Null));
    time(server, "what changed in it", "session_since", subtasks(&session["revision"]));
    let total =
        time(server, "its messages", "messages", json!({ "id": id, "query": page }))["totalCount"].as_u64();
    for (what, query) in [
        ("its last messages", json!({ "offset": total.unwrap().saturating_sub(100), "limit": 100 })),
        ("its tool calls", json!({ "only": "tools", "offset": 100, "limit": 100 })),
        ("its thoughts", json!({ "only": "thinking", "limit": 100 })),
    ] {
        time(server, what, "messages", json!({ "id": id, "query": query }));
    }
    time(server, "its diff", "diff", json!({ "id": id, "query": {} }));
    time(server, "the review queue", "sessions", json!({ "query": { "unreviewed": true, "limit": 30 } }));
    time(server, "agents", "agents", json!({ "paging": { "limit": 50 } }));
    let lists = time(server, "lists", "task_lists", json!({ "paging": page }));
    if let Some(list) = lists["taskLists"][0]["listId"].as_str() {
        time(server, "a board", "board", json!({ "id": list }));
        time(server, "its history", "task_history", json!({ "listId": list }));
        let plans = time(server, "plans", "plans", json!({}));
        time(server, "a plan", "plan", json!({ "project": plans[0]["project"] }));
    }
    time(server, "settings", "folders", json!({}));
}

/// Beside ccusage, if `CCUSAGE` names it.
fn spending(server: &Server, program: &Program) {
    for by in ["day", "week", "month", "project", "model", "agent", "session", "machine"] {
        time(
            server,
            &format!("a year's usage by {by}"),
            "usage",
            json!({ "query": { "by": by, "since": "365d", "limit": 400 } }),
        );
    }
    time(server, "a week's report", "report", json!({ "query": { "since": "7d" } }));
    let median = |mut command: Command, runs: usize| {
        let run = |_| {
            let start = Instant::now();
            assert!(command.status().unwrap().success());
            measure::millis_since(start)
        };
        percentile(&(0..runs).map(run).collect::<Vec<_>>(), 0.5)
    };
    println!("  yardlight usage: {:.0} ms", median(program.command(&["usage", "--json"]), 7));
    if let Some(peer) = Program::ccusage(&program.home) {
        println!("  ccusage: {:.0} ms", median(peer.command(&["daily", "--offline", "--json"]), 3));
    }
}

fn searches(server: &Server) {
    let prose = Prose::new();
    let (usual, rare) = (prose.of_rank(300), prose.of_rank(20_000));
    let texts = [
        rare,
        usual,
        "config",
        "the",
        "con",
        "e",
        "fix the config error",
        "configUser",
        "src/config.ts",
        "登录",
        "=>",
        "nowhere",
        "error qu",
    ];
    for text in texts {
        time(server, &format!("search {text:?}"), "search", json!({ "query": { "text": text } }));
    }
    time(
        server,
        "search \"config\" in a project",
        "search",
        json!({ "query": { "text": "config", "project": "app3" } }),
    );
    time(
        server,
        "search \"config\" by an agent",
        "search",
        json!({ "query": { "text": "config", "agent": "roo" } }),
    );
    time(
        server,
        "search \"config\" of long ago",
        "search",
        json!({ "query": { "text": "config", "until": "2025-06-01T00:00:00Z" } }),
    );
    for pattern in [r"await config\w+\(", r"NoSuchError: \d+", r"\b\d{9}-\d{9}\b"] {
        let query = json!({ "query": { "text": pattern, "regex": true } });
        let times: Vec<_> = (0..5).map(|_| server.call("search", &query).0).collect();
        println!(
            "  the pattern {pattern}, to 30 hits or the end: median {:.0} ms, first {:.0} ms",
            percentile(&times, 0.5),
            times[0]
        );
    }
}

/// Each agent logs a tool call and its result twice a second. A write is timed to the next event that names its session.
fn busy(server: &Server, home: &Path) {
    let (mut prose, project) = (Prose::new(), home.join("code/app0").display().to_string());
    prose.rng.seed(store::now_millis() as u64);
    let mut agents: Vec<_> = (0..BUSY_AGENTS)
        .map(|_| Claude::new(&mut prose, &project, store::now_millis() - 3_600_000, false))
        .collect();
    let (changes, (sender, heard)) = (server.changes(), mpsc::channel());
    thread::spawn(move || changes.into_iter().try_for_each(|line| sender.send((Instant::now(), line))));

    let (start, mut writes) = (Instant::now(), HashMap::<_, Vec<_>>::new());
    for number in 0..BUSY_AGENTS * WRITES_EACH {
        let agent = &mut agents[number % BUSY_AGENTS];
        if number < BUSY_AGENTS {
            agent.prompt(&mut prose)
        } else {
            agent.step(&mut prose)
        }
        thread::sleep(
            (start + Duration::from_millis(500) * number as u32 / BUSY_AGENTS as u32)
                .saturating_duration_since(Instant::now()),
        );
        writes.entry(agent.id.clone()).or_default().push(Instant::now());
        let mut file = fs::File::options()
            .create(true)
            .append(true)
            .open(store::transcript_path(home, &project, &agent.id))
            .unwrap();
        file.write_all(std::mem::take(&mut agent.lines).as_bytes()).unwrap();
    }
    thread::sleep(Duration::from_secs(2));
    let (events, mut delays) = (heard.try_iter().collect::<Vec<_>>(), Vec::new());
    for (id, times) in writes {
        let told = |written: &Instant| {
            events
                .iter()
                .find(|(at, line)| at > written && line.contains(&id))
                .expect("a write was never told")
                .0
        };
        delays.extend(times.iter().map(|written| (told(written) - *written).as_secs_f64() * 1000.0));
        fs::remove_file(store::transcript_path(home, &project, &id)).unwrap();
    }
    println!(
        "  write to event, {BUSY_AGENTS} busy agents: median {:.0} ms, 99% {:.0} ms, slowest {:.0} ms",
        percentile(&delays, 0.5),
        percentile(&delays, 0.99),
        percentile(&delays, 1.0)
    );
}

/// The line is taken off again afterwards, so that the store is the same for the next run.
fn one_more_line(server: &Server, program: &Program) {
    let id = server.call("sessions", &json!({ "query": {} })).1["sessions"][0]["id"].take();
    let path = store::transcript_path(&program.home, "/work/app", id.as_str().unwrap());
    let mut file = fs::File::options().append(true).open(path).unwrap();
    let (length, mut changes, before) =
        (file.metadata().unwrap().len(), server.changes(), server.bytes_written());
    let (start, message) = (Instant::now(), json!({ "content": "One more thing" }));
    writeln!(file, "{}", json!({ "type": "user", "uuid": "last", "timestamp": chrono::Utc::now().to_rfc3339(), "message": message })).unwrap();
    changes.find(|line| line.contains(id.as_str().unwrap()));
    let kilobytes = server.bytes_written().zip(before).map(|(after, before)| (after - before) / 1000);
    println!(
        "  one more line: {:.0} ms to its event, {kilobytes:?} kB written",
        measure::millis_since(start)
    );
    file.set_len(length).unwrap();
}

fn main() {
    let words: Vec<_> = std::env::args().skip(1).filter(|word| word != "--bench").collect();
    if let [flag, name] = &words[..]
        && flag == "--generate"
    {
        return drop(generate(name));
    }
    let is_wanted = |part: &str| words.is_empty() || words.iter().any(|word| word == part);
    if is_wanted("small") {
        let shared = home("shared");
        index(&Program::yardlight(&shared), 5);
        Program::agentsview(&shared).inspect(|peer| index(peer, 3));
        index(&Program::yardlight(&home("small")), 5);
    }
    if is_wanted("large") {
        let program = Program::yardlight(&home("large"));
        index(&program, 1);
        let server = Server::start(&program);
        screens(&server);
        spending(&server, &program);
        searches(&server);
        busy(&server, &program.home);
    }
    if is_wanted("long") {
        let program = Program::yardlight(&home("long"));
        index(&program, 3);
        Program::agentsview(&program.home).inspect(|peer| index(peer, 1));
        screens(&Server::start(&program));
        fs::remove_dir_all(program.data()).unwrap();
        let server = Server::start(&program);
        println!("  a server that has just indexed it: {}", server.memory());
        one_more_line(&server, &program);
    }
    if is_wanted("machines") {
        machines::run(&Program::yardlight(&home("small")));
    }
    if is_wanted("sources") {
        index(&Program::yardlight(&home("rollout")), 1);
        let program = Program::yardlight(&home("database"));
        index(&program, 1);
        sources::follow_database(&program);
    }
}
