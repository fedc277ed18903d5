//! Lays an input out as an agent's files, and checks what must hold whatever they hold.
//! The core's tests run the same checks on what the fuzzer has found.

use std::{
    fs,
    path::{Path, PathBuf},
};

use serde_json::{Value, json};
use yardlight_core::{Env, HookOptions, Platform, Yardlight, api::*, model::*, take_hook_event};

/// Stands between the files of an input.
pub const SEPARATOR: u8 = 0x1e;
const TRANSCRIPT: &str = ".claude/projects/-app/7c1e4b2a-5d38-4f60-9a17-3be2c8d4f901.jsonl";
const ROLLOUT: &str = ".codex/sessions/2026/03/12/rollout-019ce2a4-0000-7000-8000-000000000000.jsonl";

struct Case<'a> {
    home: &'a Path,
    env: Env,
    app: Yardlight,
    files: Vec<&'a [u8]>,
}

pub fn run(target: &str, input: &[u8], with_store: bool) {
    let home = tempfile::tempdir().unwrap();
    let mut env = Env::new(Platform::Linux, [("HOME", home.path())]);
    // Within a day of the demo's files, so that their states are worked out too.
    env.clock = || Timestamp::parse("2026-03-12T15:00:00Z").unwrap();
    env.running = |_| Some(Vec::new());
    env.program = Some("/bin/yardlight".into());
    let app = Yardlight::new(env.clone(), Options::default()).unwrap();
    let case = Case { home: home.path(), env, app, files: input.split(|byte| *byte == SEPARATOR).collect() };
    match target {
        "task" => {
            let names = [
                "api_conversation_history.json",
                "ui_messages.json",
                "task_metadata.json",
                "history_item.json",
                "focus_chain_taskid_1.md",
            ];
            let folder = case.write(".cline/data/tasks/1", &names);
            case.session(&folder, with_store);
            if with_store {
                case.restore(&folder, &names[..2]);
            }
        }
        "session" => {
            case.session(&case.write(".cline/data/sessions/1", &["1.json", "1.messages.json"]), with_store)
        }
        "transcript" => case.transcript(with_store),
        "codex" => case.log(&[ROLLOUT, ".codex/session_index.jsonl"], with_store),
        "copilot" => case.log(
            &[".copilot/session-state/1/events.jsonl", ".copilot/session-state/1/workspace.yaml"],
            with_store,
        ),
        "gemini" => case.log(
            &[".gemini/tmp/app/chats/session-1.jsonl", ".gemini/tmp/app/chats/session-2.json"],
            with_store,
        ),
        "shell" => case.commands(),
        "opencode" => case.database(),
        "lists" => case.lists(),
        "plan" => case.plan(),
        "settings" => case.settings(),
        _ => panic!("There is no target {target}"),
    }
}

impl Case<'_> {
    fn write(&self, folder: &str, names: &[&str]) -> PathBuf {
        for (name, bytes) in names.iter().zip(&self.files) {
            let path = self.home.join(folder).join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, bytes).unwrap();
        }
        self.home.join(folder)
    }

    fn session(&self, path: &Path, with_store: bool) {
        let Ok(reply) = self.app.subtasks(Target::Path(path)) else { return };
        let ranges: Vec<_> =
            reply.subtasks.iter().flat_map(|it| it.message_range_start.zip(it.message_range_end)).collect();
        assert!(
            ranges.iter().all(|(start, end)| start <= end) && ranges.is_sorted_by(|a, b| a.1 < b.0),
            "{ranges:?}"
        );
        self.app.export(Target::Path(path), ExportOptions::default()).unwrap();
        if with_store {
            self.screens();
        }
    }

    /// All of it is stored, once, and can be read back.
    fn screens(&self) {
        let app = &self.app;
        app.sync().unwrap();
        assert_eq!(app.sync().unwrap().read, 0);
        for session in app.sessions(SessionQuery::default()).unwrap().sessions {
            app.session(session.id.clone()).unwrap();
            app.diff(session.id.clone(), DiffQuery::default()).unwrap();
            assert!(app.hand_off(session.id).unwrap().brief.len() < 8192);
            app.project_overview(session.project.unwrap_or_default()).unwrap();
            app.search(SearchQuery { text: session.title, ..SearchQuery::default() }).unwrap();
        }
        for list in app.task_lists(None, None, Paging::default()).unwrap().task_lists {
            app.board(list.list_id.clone()).unwrap();
            app.task_history(list.list_id).unwrap();
        }
        app.agents(None, Paging::default()).unwrap();
        app.now().unwrap();
        assert!(app.problems().unwrap().iter().all(|problem| !problem.path.contains("damaged")));
    }

    /// Cuts each file that is a list to its first half, and then puts it back.
    fn restore(&self, folder: &Path, names: &[&str]) {
        for (name, bytes) in names.iter().zip(&self.files) {
            if let Ok(items) = serde_json::from_slice::<Vec<Value>>(bytes) {
                fs::write(folder.join(name), json!(items[..items.len() / 2]).to_string()).unwrap();
            }
        }
        self.screens();
        self.write(".cline/data/tasks/1", names);
        self.screens();
    }

    /// Each file is a command line and also its output. They are run after a file was written.
    fn commands(&self) {
        let lines = self
            .files
            .iter()
            .take(8)
            .map(|line| ("Bash", json!({ "command": String::from_utf8_lossy(line) })));
        let calls = [("Write", json!({ "file_path": "/home/dev/app/src/a.txt", "content": "a\n" }))]
            .into_iter()
            .chain(lines);
        let record = |kind: &str, content: Value| {
            format!(
                "{}\n",
                json!({ "type": kind, "cwd": "/home/dev/app", "message": { "content": content } })
            )
        };
        let mut log = record("user", "Go".into());
        for (id, (name, input)) in calls.enumerate().map(|(number, call)| (number.to_string(), call)) {
            log +=
                &record("assistant", json!([{ "type": "tool_use", "id": id, "name": name, "input": input }]));
            log += &record(
                "user",
                json!([{ "type": "tool_result", "tool_use_id": id, "content": input["command"] }]),
            );
        }
        fs::write(self.write("", &[TRANSCRIPT]).join(TRANSCRIPT), log).unwrap();
        self.app.sync().unwrap();
        let id = self.app.sessions(SessionQuery::default()).unwrap().sessions.remove(0).id;
        whole_patch(&self.app.diff(id, DiffQuery::default()).unwrap().files);
    }

    /// Reading on from a bookmark gives what reading it all does.
    fn transcript(&self, with_store: bool) {
        let (path, whole) = (self.write("", &[TRANSCRIPT]).join(TRANSCRIPT), self.files[0]);
        self.session(&path, false);
        if with_store {
            let half =
                whole[..whole.len() / 2].iter().rposition(|byte| *byte == b'\n').map_or(0, |at| at + 1);
            fs::write(&path, &whole[..half]).unwrap();
            self.app.sync().unwrap();
            fs::write(&path, whole).unwrap();
            self.screens();
            let id = path.file_stem().unwrap().to_str().unwrap();
            let [stored, read] =
                [Target::Id(id), Target::Path(&path)].map(|it| self.app.subtasks(it).unwrap());
            let outline = |reply: SubtasksResponse| {
                reply.subtasks.into_iter().map(|it| (it.prompt, it.tokens, it.tool_call_count, it.outcome))
            };
            assert!(
                stored.problems.iter().any(|it| it.message.contains("UTF-16"))
                    || outline(stored).eq(outline(read))
            );
        }
    }

    /// An agent's log, which is read in two halves, and the files beside it.
    fn log(&self, names: &[&str], with_store: bool) {
        let (path, whole) = (self.write("", names).join(names[0]), self.files[0]);
        self.session(&path, false);
        if with_store {
            fs::write(&path, &whole[..whole.len() / 2]).unwrap();
            self.app.sync().unwrap();
            fs::write(&path, whole).unwrap();
            self.screens();
        }
    }

    /// Each line is a message of OpenCode 2, and also one of OpenCode 1 with its `content` for parts.
    fn database(&self) {
        let folder = self.home.join(".local/share/opencode");
        fs::create_dir_all(&folder).unwrap();
        let db = rusqlite::Connection::open(folder.join("opencode.db")).unwrap();
        db.execute_batch(
            "PRAGMA synchronous = OFF; CREATE TABLE session AS SELECT 'old' AS id; CREATE TABLE session_v2 AS SELECT 'new' AS id;
             CREATE TABLE session_message (id, session_id, type, seq, time_created, time_updated, data);
             CREATE TABLE message (id, session_id, time_created, time_updated, data);
             CREATE TABLE part (id, message_id, session_id, time_updated, data)",
        )
        .unwrap();
        for (number, line) in
            (1_773_327_000_000_i64..).zip(self.files[0].split(|byte| *byte == b'\n').take(40))
        {
            let (id, value) = (number.to_string(), serde_json::from_slice::<Value>(line).unwrap_or_default());
            db.execute(
                "INSERT INTO session_message VALUES (?1, 'new', ?2, ?3, ?3, ?3, ?4)",
                (&id, value["role"].as_str(), number, line),
            )
            .unwrap();
            db.execute("INSERT INTO message VALUES (?1, 'old', ?2, ?2, ?3)", (&id, number, line)).unwrap();
            for (place, part) in (0..).zip(value["content"].as_array().into_iter().flatten()) {
                db.execute("INSERT INTO part VALUES (?, ?, 'old', 0, ?)", (place, &id, part.to_string()))
                    .unwrap();
            }
        }
        self.screens();
    }

    /// Task files, a team, a running session, and then hook events.
    fn lists(&self) {
        let names = ["tasks/a/1.json", "tasks/a/2.json", "teams/a/config.json", "sessions/1.json"];
        self.write(".claude", &names);
        for event in self.files.iter().skip(names.len()).take(6) {
            take_hook_event(&self.env, HookOptions::default(), *event, std::io::sink()).unwrap();
        }
        self.screens();
    }

    /// A note changes its own row and nothing else, or else the file is untouched.
    fn plan(&self) {
        let names = ["tasks/tasks.json", "state.json", "reports/task-complexity-report.json"];
        let (file, project) = (
            self.write("app/.taskmaster", &names).join(names[0]),
            self.home.join("app").display().to_string(),
        );
        let Ok(before) = self.app.plan(project.clone(), None) else { return };
        self.app.plan_board(project.clone(), None, None).unwrap();
        let rows = before.rows();
        let Some(row) = rows.get(self.files[0].len() % rows.len().max(1)) else { return };
        let target = NoteTarget {
            project: project.clone(),
            tag: before.tag.clone(),
            id: row.id.clone(),
            title: None,
            namesake: None,
        };
        let Ok(note) = self.app.append_note(target, "A \"note\",\nin two lines 🙂".into(), None, None, None)
        else {
            return assert!(fs::read(file).unwrap() == self.files[0]);
        };
        let after = self.app.plan(project, None).unwrap();
        assert!(after.lost_notes.is_empty() && after.tags == before.tags && after.rows().len() == rows.len());
        for (old, new) in rows.iter().zip(after.rows()) {
            let texts = |thread: &[yardlight_core::model::ThreadEntry]| {
                thread.iter().map(|entry| entry.text.clone()).collect::<Vec<_>>()
            };
            let added = (old.key == row.key).then(|| note.text.clone());
            assert_eq!((&old.id, &old.title, &old.status), (&new.id, &new.title, &new.status));
            assert_eq!(texts(&new.thread), texts(&old.thread).into_iter().chain(added).collect::<Vec<_>>());
        }
    }

    /// Claude Code's settings, and an editor's.
    fn settings(&self) {
        let file = self
            .write("", &[".claude/settings.json", ".config/Code/User/settings.json"])
            .join(".claude/settings.json");
        fs::create_dir_all(self.home.join(".config/Code/User/globalStorage/rooveterinaryinc.roo-cline"))
            .unwrap();
        self.app.folders().unwrap();
        let others = || {
            let mut settings: Value =
                serde_json::from_str(fs::read_to_string(&file).ok()?.trim_start_matches('\u{feff}')).ok()?;
            settings.as_object_mut()?.retain(|key, _| key != "hooks");
            Some(settings)
        };
        let before = others();
        for (edit, state) in [
            (SettingsEdit::InstallHooks, HookState::Installed),
            (SettingsEdit::UninstallHooks, HookState::Absent),
        ] {
            let bytes = fs::read(&file).unwrap();
            let shown = self.app.edit_agent_settings(None, None, edit, None);
            match shown.and_then(|shown| self.app.edit_agent_settings(None, None, edit, Some(shown.token))) {
                Ok(_) => assert_eq!(self.app.agent_setups().unwrap()[0].hooks, state),
                Err(_) => assert!(fs::read(&file).unwrap() == bytes),
            }
            assert!(before.is_none() || others() == before);
        }
    }
}
