//! Generates a home full of agents' files, the same each time but for its dates.

use std::{
    cell::Cell,
    fs,
    path::{Path, PathBuf},
    time::{Duration, SystemTime},
};

use crate::{
    agents::{self, Claude, write},
    others::Session,
    prose::Prose,
};

const MEAN_BYTES: f64 = 225_000.0;
const SESSIONS_PER_DAY: i64 = 10;
const SESSIONS_PER_PROJECT: usize = 200;
const CLINE: &str = ".config/Code/User/globalStorage/saoudrizwan.claude-dev/tasks";
const ROO: &str = ".config/Code/User/globalStorage/rooveterinaryinc.roo-cline/tasks";
/// After this, its latest sessions are no longer today's.
const SHELF_LIFE: Duration = Duration::from_secs(6 * 3600);

thread_local!(static WRITTEN: Cell<usize> = const { Cell::new(0) });

/// Kept in cargo's scratch folder, for the next run and for the window's benchmarks.
pub fn kept(name: &str, generate: impl FnOnce(&Path)) -> PathBuf {
    let home = Path::new(env!("CARGO_TARGET_TMPDIR")).join("stores").join(name);
    let age = fs::metadata(home.join("generated")).ok().and_then(|mark| mark.modified().ok()?.elapsed().ok());
    if age.is_none_or(|age| age > SHELF_LIFE) {
        let _ = fs::remove_dir_all(&home);
        generate(&home);
        write(&home.join("generated"), "");
        // Or the first runs would share the disk with the writing back of all this.
        let _ = std::process::Command::new("sync").status();
    }
    home
}

pub fn now_millis() -> i64 {
    chrono::Utc::now().timestamp_millis()
}

pub fn transcript_path(home: &Path, project: &str, id: &str) -> PathBuf {
    home.join(".claude/projects")
        .join(project.replace(|c: char| !c.is_ascii_alphanumeric(), "-"))
        .join(format!("{id}.jsonl"))
}

fn write_dated(path: &Path, text: &str, millis: i64) {
    write(path, text);
    WRITTEN.set(WRITTEN.get() + text.len());
    let time = SystemTime::UNIX_EPOCH + Duration::from_millis(millis as u64);
    fs::File::options().append(true).open(path).unwrap().set_modified(time).unwrap();
}

/// Seven in eight are Claude Code's and the rest Cline's sessions. With `every_source`, half are Claude Code's and
/// the rest are shared among all the other agents, and there are subagents, task lists and Taskmaster plans.
pub fn sessions(name: &str, count: usize, every_source: bool) -> PathBuf {
    kept(name, |home| {
        let mut prose = Prose::new();
        let projects: Vec<_> = (0..count / SESSIONS_PER_PROJECT + 6)
            .map(|number| home.join(format!("code/app{number}")))
            .collect();
        for project in projects.iter().step_by(3).filter(|_| every_source) {
            write(&project.join(".taskmaster/tasks/tasks.json"), &agents::plan(&mut prose));
        }
        // Most sessions are short, and a few are twenty times the mean.
        let weights: Vec<_> = (0..count).map(|_| (1.0 - prose.rng.f64()).ln().powi(2).min(36.0)).collect();
        let (mut weight_left, start_bytes) = (weights.iter().sum::<f64>(), WRITTEN.get());
        for (number, weight) in weights.into_iter().enumerate() {
            let project = projects[prose.rng.usize(..projects.len())].to_str().unwrap();
            let start = now_millis() - (number as i64 + 1) * 86_400_000 / SESSIONS_PER_DAY;
            // A session ends with a whole turn, and what it runs over is taken from the rest.
            let bytes_left = MEAN_BYTES * count as f64 - (WRITTEN.get() - start_bytes) as f64;
            let bytes = (bytes_left * weight / weight_left) as usize + 1;
            weight_left -= weight;
            if number % 8 == 7 && (!every_source || number % 16 == 7) {
                let id = format!("{start}_bench");
                for (name, text) in agents::cline_session(&mut prose, &id, project, start, bytes) {
                    write_dated(&home.join(".cline/data/sessions").join(&id).join(name), &text, start);
                }
                continue;
            }
            if number % 8 == 7 {
                let folder = home.join(if number % 32 == 31 { ROO } else { CLINE }).join(start.to_string());
                for (name, text) in agents::cline_task(&mut prose, project, start, bytes) {
                    write_dated(&folder.join(name), &text, start);
                }
                continue;
            }
            if every_source && number % 2 == 1 {
                write_other(number % 16, Session { prose: &mut prose, home, project, millis: start, bytes });
                continue;
            }
            let mut claude = Claude::new(&mut prose, project, start, false);
            while claude.lines.len() < bytes {
                claude.turn(&mut prose, number % 5 == 0);
            }
            let path = transcript_path(home, project, &claude.id);
            write_dated(&path, &claude.lines, claude.millis.min(now_millis()));
            for task in claude.tasks.iter().filter(|_| every_source && number % 10 == 0) {
                let file = format!(".claude/tasks/{}/{}.json", claude.id, task["id"].as_str().unwrap());
                write_dated(&home.join(file), &format!("{task:#}"), claude.millis);
            }
            if every_source && number % 20 == 0 {
                let mut helper = Claude::new(&mut prose, project, start, true);
                helper.turn(&mut prose, false);
                write_dated(
                    &path.with_extension("").join("subagents/agent-a1.jsonl"),
                    &helper.lines,
                    helper.millis,
                );
            }
        }
    })
}

fn write_other(kind: usize, mut session: Session) {
    let (path, text) = match kind {
        3 => return WRITTEN.set(WRITTEN.get() + session.rows_of("opencode")),
        11 => return WRITTEN.set(WRITTEN.get() + session.rows_of("kilo")),
        5 => session.copilot(),
        13 => session.gemini(),
        _ => session.codex(),
    };
    write_dated(&path, &text, session.millis.min(now_millis()));
}

pub fn one_session(name: &str, bytes: usize) -> PathBuf {
    kept(name, |home| {
        let mut prose = Prose::new();
        let mut claude = Claude::new(&mut prose, "/work/app", now_millis() - 30 * 86_400_000, false);
        while claude.lines.len() < bytes {
            claude.turn(&mut prose, false);
        }
        write(&transcript_path(home, "/work/app", &claude.id), &claude.lines);
    })
}

pub fn bytes_in(path: &Path) -> u64 {
    match fs::read_dir(path) {
        Ok(entries) => entries.flatten().map(|entry| bytes_in(&entry.path())).sum(),
        Err(_) => fs::metadata(path).map_or(0, |file| file.len()),
    }
}
