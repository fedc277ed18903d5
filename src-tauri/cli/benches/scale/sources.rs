//! The agents whose files are unlike the rest: thousands of sessions in one database, and a log of a gigabyte.

use std::{
    fs,
    io::{BufWriter, Write},
    path::Path,
    thread,
    time::{Duration, Instant},
};

use rusqlite::Connection;
use serde_json::json;
use yardlight_core::model::Timestamp;

use crate::{
    agents::write,
    measure::{Program, Server, millis_since, percentile},
    prose::Prose,
    store::{kept, now_millis},
};

const SESSIONS: i64 = 5000;
const DATABASE: &str = ".local/share/opencode/opencode.db";
const THREAD: &str = "019ce2a4-0000-7000-8000-000000000000";

/// Adds a prompt and its answer.
fn add_turn(db: &Connection, session: i64, at: i64, prose: &mut Prose) {
    let id = format!("ses_{session}");
    let answer = json!({
        "time": { "completed": at + 1 }, "finish": "stop", "tokens": { "input": 900, "output": 90 },
        "content": [{ "type": "text", "text": prose.text(900) }],
    });
    for (at, kind, data) in [(at, "user", json!({ "text": prose.text(120) })), (at + 1, "assistant", answer)]
    {
        let sql = "INSERT INTO session_message VALUES (?1 || '_' || ?3, ?1, ?2, ?3, ?3, ?4)";
        db.execute(sql, (&id, kind, at, data.to_string())).unwrap();
    }
    db.execute(
        "INSERT INTO session_v2 VALUES (?1, '/work/app', ?2, ?2) ON CONFLICT DO UPDATE SET time_updated = ?2",
        (&id, at),
    )
    .unwrap();
    db.execute("INSERT OR REPLACE INTO event_sequence VALUES (?, ?)", (&id, at)).unwrap();
}

fn write_rollout(home: &Path, bytes: usize) {
    let path = home.join(format!(".codex/sessions/2026/01/01/rollout-2026-01-01T10-00-00-{THREAD}.jsonl"));
    write(&path, "");
    let (mut file, mut prose) = (BufWriter::new(fs::File::create(path).unwrap()), Prose::new());
    let (mut written, mut at) = (0, now_millis() - 30 * 86_400_000);
    let mut record = |kind: &str, payload| {
        at += 1000;
        let line =
            json!({ "timestamp": Timestamp::from_millis(at), "type": kind, "payload": payload }).to_string();
        writeln!(file, "{line}").unwrap();
        written += line.len();
        written < bytes
    };
    record("session_meta", json!({ "id": THREAD, "cwd": "/work/app" }));
    // As in real files, most bytes are the images that each compaction repeats.
    let history = json!([{ "image_url": "A".repeat(bytes.min(4 << 20)) }]);
    loop {
        record("event_msg", json!({ "type": "task_started" }));
        record("event_msg", json!({ "type": "user_message", "message": prose.text(200) }));
        for call in 0..200 {
            let arguments = json!({ "cmd": format!("cat {}", prose.path()) }).to_string();
            record(
                "response_item",
                json!({ "type": "function_call", "name": "exec_command", "call_id": call.to_string(), "arguments": arguments }),
            );
            record(
                "response_item",
                json!({ "type": "function_call_output", "call_id": call.to_string(), "output": prose.code(5000) }),
            );
        }
        record("event_msg", json!({ "type": "task_complete" }));
        if !record("compacted", json!({ "message": "", "replacement_history": history })) {
            return;
        }
    }
}

/// It has a session of every other agent too.
pub fn generate_database() -> std::path::PathBuf {
    kept("database", |home| {
        write(&home.join(DATABASE), "");
        let (db, mut prose) = (Connection::open(home.join(DATABASE)).unwrap(), Prose::new());
        db.execute_batch(
            "PRAGMA journal_mode = WAL; BEGIN;
             CREATE TABLE session_v2 (id TEXT PRIMARY KEY, directory, time_created, time_updated);
             CREATE TABLE session_message (id TEXT PRIMARY KEY, session_id TEXT, type, seq, time_created, data);
             CREATE UNIQUE INDEX in_order ON session_message (session_id, seq);
             CREATE TABLE event_sequence (aggregate_id TEXT PRIMARY KEY, seq)",
        )
        .unwrap();
        let start = now_millis() - 300 * 86_400_000;
        (0..SESSIONS * 5).for_each(|turn| add_turn(&db, turn / 5, start + turn * 600_000, &mut prose));
        db.execute_batch("COMMIT").unwrap();
        copy_below(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../../fixtures/demo"), home);
    })
}

fn copy_below(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
        let target = to.join(entry.file_name());
        if entry.path().is_dir() {
            copy_below(&entry.path(), &target)
        } else {
            fs::copy(entry.path(), target).unwrap();
        }
    }
}

pub fn generate_rollout() -> std::path::PathBuf {
    kept("rollout", |home| write_rollout(home, 1_000_000_000))
}

pub fn follow_database(program: &Program) {
    let (server, db) = (Server::start(program), Connection::open(program.home.join(DATABASE)).unwrap());
    db.execute_batch("PRAGMA synchronous = NORMAL").unwrap();
    let (mut changes, mut prose, mut others) = (server.changes(), Prose::new(), 0);
    let delay = |run: i64| {
        thread::sleep(Duration::from_millis(300));
        let (session, start) = (run * 97, Instant::now());
        db.execute_batch("BEGIN").unwrap();
        add_turn(&db, session, now_millis(), &mut prose);
        db.execute_batch("COMMIT").unwrap();
        let change = changes.find(|change| change.contains(&format!("\"ses_{session}\""))).unwrap();
        others += change.matches("ses_").count() - 1;
        millis_since(start)
    };
    let delays: Vec<_> = (0..50).map(delay).collect();
    let (median, slowest) = (percentile(&delays, 0.5), percentile(&delays, 1.0));
    println!(
        "  a change to its event: {median:.0} ms, the slowest {slowest:.0} ms; other sessions that were read with it: {others}"
    );
    thread::sleep(Duration::from_secs(3));
    let before = server.cpu_seconds();
    thread::sleep(Duration::from_secs(120));
    let spent = server.cpu_seconds().zip(before).map(|(after, before)| after - before);
    spent.inspect(|spent| {
        println!("  at rest just after that, with every source present: {:.2}% of a core", spent / 1.2)
    });
}
