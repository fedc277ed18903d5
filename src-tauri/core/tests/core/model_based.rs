//! After any sequence of writes, renames, deletes and restarts, what is current equals a fresh scan.

use std::{
    fs,
    path::PathBuf,
    time::{Duration, Instant},
};

use proptest::{prelude::*, test_runner::RngSeed};
use serde_json::{Value, json};
use yardlight_core::{Env, Platform, Yardlight, api::*, model::*};

use crate::{claude::*, support::*, taskmaster};

const SLOTS: usize = 3;

#[derive(Debug, Clone, Copy)]
enum Step {
    TaskGrows,
    TaskIsRestored,
    TaskIsRenamed,
    TaskIsDeleted,
    TranscriptGrows,
    LineIsCut,
    SubagentWrites,
    TranscriptMoves,
    TranscriptIsDeleted,
    FileIsWritten,
    FileIsDeleted,
    ListIsRenamed,
    PlanIsWritten,
    RootIsEmptied,
    Restart,
    Sync,
}

use Step::*;

#[rustfmt::skip]
const STEPS: [Step; 24] = [
    TaskGrows, TaskGrows, TaskIsRestored, TaskIsRenamed, TaskIsDeleted, TranscriptGrows, TranscriptGrows, TranscriptGrows, LineIsCut,
    SubagentWrites, TranscriptMoves, TranscriptIsDeleted, FileIsWritten, FileIsWritten, FileIsWritten, FileIsDeleted, ListIsRenamed,
    PlanIsWritten, RootIsEmptied, Restart, Sync, Sync, Sync, Sync,
];

/// The agents' side. `time` counts the steps, and makes each new name and text unlike any before.
struct World {
    home: Home,
    time: usize,
    tasks: [Option<(PathBuf, ClineTask)>; SLOTS],
    /// Each with the rest of a line that was cut.
    transcripts: [Option<(Transcript, String)>; SLOTS],
    lists: [String; SLOTS],
}

impl World {
    fn take(&mut self, step: Step, slot: usize) {
        self.time += 1;
        let (home, time, words) = (&self.home, self.time, format!("Harbour step{}", self.time));
        let millis = START + time as i64 * 1000;
        match (step, &mut self.tasks[slot], &mut self.transcripts[slot]) {
            (TaskGrows, task, _) => {
                let (folder, task) = task.get_or_insert_with(|| {
                    (home.task_folder(&format!("task{time}")), ClineTask::started("Start"))
                });
                task.complete().follow_up(&words).save(folder);
            }
            (TaskIsRestored, Some((folder, task)), _) => task.restore((2, 1)).save(folder),
            (TaskIsRenamed, Some((folder, _)), _) => rename(folder, home.task_folder(&format!("task{time}"))),
            (TaskIsDeleted, task, _) => {
                task.take().into_iter().for_each(|(folder, _)| fs::remove_dir_all(folder).unwrap())
            }
            (TranscriptGrows, _, transcript) => {
                let (transcript, rest) = transcript.get_or_insert_with(|| {
                    (home.transcript(&format!("{time:08}{}", &SESSION[8..])), String::new())
                });
                transcript.millis = millis;
                transcript
                    .append(&std::mem::take(rest))
                    .user(words)
                    .call(&Call::create(&time.to_string(), "Own"))
                    .say("Done");
            }
            (LineIsCut, _, Some((transcript, rest))) if rest.is_empty() => {
                let mut line = transcript.line(json!({ "type": "user", "message": { "content": words } }));
                *rest = line.split_off(line.len() / 2);
                transcript.append(&line);
            }
            (SubagentWrites, _, Some((lead, _))) => {
                Transcript::at(lead.path.with_extension("").join(format!("subagents/agent-a{time}.jsonl")))
                    .user(words);
            }
            (TranscriptMoves, _, Some((transcript, _))) => {
                let to = home
                    .at(&format!(".claude/projects/-work-{time}"))
                    .join(transcript.path.file_name().unwrap());
                rename(&mut transcript.path, to);
            }
            (TranscriptIsDeleted, _, transcript) => {
                transcript.take().into_iter().for_each(|(it, _)| fs::remove_file(it.path).unwrap())
            }
            (FileIsWritten, ..) => {
                let (id, status) = (
                    (time % 3 + 1).to_string(),
                    ["pending", "in_progress", "completed", "pending"][time % 4],
                );
                let task = json!({ "status": status, "description": words, "blockedBy": if time % 3 == 2 { vec!["1"] } else { vec![] } });
                home.write_task(&self.lists[slot], &id, task, millis);
            }
            (FileIsDeleted, ..) => drop(fs::remove_file(
                home.list_folder(&self.lists[slot]).join(format!("{}.json", time % 3 + 1)),
            )),
            (ListIsRenamed, ..) => {
                let before = std::mem::replace(&mut self.lists[slot], format!("list{time}"));
                let _ = fs::rename(home.list_folder(&before), home.list_folder(&self.lists[slot]));
            }
            (PlanIsWritten, ..) => {
                let tasks: Vec<_> =
                    (0..=slot).map(|id| taskmaster::task(id + 1, &words, json!({}))).collect();
                home.write_plan(&json!({ "tasks": tasks }).to_string());
            }
            (RootIsEmptied, ..) => {
                let root = home.at([CLINE_TASKS, ".claude/projects", ".claude/tasks"][slot]);
                let _ = fs::remove_dir_all(&root);
                fs::create_dir_all(root).unwrap();
                match slot {
                    0 => self.tasks = Default::default(),
                    1 => self.transcripts = Default::default(),
                    _ => {}
                }
            }
            _ => {}
        }
    }

    fn start(&self, data: &str, watch: bool) -> Yardlight {
        let mut env =
            Env::new(Platform::Linux, [("HOME", &self.home.path), ("YARDLIGHT_HOME", &self.home.at(data))]);
        (env.timeouts.poll, env.timeouts.scan) = (Duration::from_millis(50), Duration::from_millis(300));
        let app = Yardlight::new(env, Options { demo: false, watch }).unwrap();
        app.open_paths(vec![self.home.project()]).unwrap();
        app
    }
}

fn rename(from: &mut PathBuf, to: PathBuf) {
    fs::create_dir_all(to.parent().unwrap()).unwrap();
    fs::rename(std::mem::replace(from, to.clone()), to).unwrap();
}

/// All but history, which a fresh scan cannot know: what is gone or undone, how many children there were, and when each task changed.
fn current(app: &Yardlight) -> Vec<String> {
    let all = app.sessions(SessionQuery::default()).unwrap().sessions;
    // A subagent is listed under its lead, even one that is gone.
    let sessions: Vec<_> = all.iter().filter(|it| !it.removed && it.parent_id.is_none()).collect();
    let tasks = app.tasks(TaskQuery::default()).unwrap().tasks.into_iter();
    let tasks = tasks.filter(|task| {
        !task.removed && (task.list_id.starts_with("list") || sessions.iter().any(|it| it.id == task.list_id))
    });
    let hits = app
        .search(SearchQuery { text: "harbour".into(), limit: Some(999), ..SearchQuery::default() })
        .unwrap()
        .hits;
    let is_undone = |hit: &&Hit| {
        let Place::Session { id, subtask: Some(index), .. } = &hit.place else { return false };
        app.session(id.clone()).unwrap().outline.subtasks[*index as usize].outcome == Outcome::Undone
    };
    let standing = |it: &&SessionSummary| match it.agent.id() == "cline" {
        true => {
            let subtasks = app.session(it.id.clone()).unwrap().outline.subtasks.into_iter();
            let subtasks = subtasks.filter(|it| it.outcome != Outcome::Undone);
            json!([
                it.id,
                it.path,
                it.message_count,
                subtasks.map(|it| json!([it.prompt, it.outcome, it.tokens])).collect::<Value>()
            ])
        }
        false => json!(SessionSummary { child_count: 0, ..(*it).clone() }),
    };
    let mut state: Vec<Value> = sessions.iter().map(standing).collect();
    state.extend(
        tasks.map(|it| {
            json!([it.list_id, it.task_id, it.subject, it.description, it.status, it.open_blockers])
        }),
    );
    state.extend(
        hits.iter()
            .filter(|hit| !hit.removed && !is_undone(hit))
            .map(|hit| json!([hit.kind, hit.title, hit.snippet])),
    );
    state.extend(app.plans().unwrap().iter().map(|plan| json!(plan)));
    let mut state: Vec<_> = state.iter().map(Value::to_string).collect();
    state.sort();
    state
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 40, max_shrink_iters: 200, rng_seed: RngSeed::Fixed(11), failure_persistence: None, ..Default::default() })]

    #[test]
    fn the_current_state_equals_that_of_a_fresh_scan(
        steps in prop::collection::vec((prop::sample::select(&STEPS[..]), 0..SLOTS), 10..80),
        watch in prop::bool::weighted(0.3),
    ) {
        let lists = ["lista", "listb", "listc"].map(String::from);
        let mut world = World { home: Home::with_plan(), time: 0, tasks: Default::default(), transcripts: Default::default(), lists };
        let mut app = world.start("kept", watch);
        for (step, slot) in steps {
            match step {
                Restart => app = world.start("kept", watch),
                Sync => drop(app.sync().unwrap()),
                _ => world.take(step, slot),
            }
        }
        let fresh = world.start("fresh", false);
        fresh.sync().unwrap();
        let (wanted, deadline) = (current(&fresh), Instant::now() + Duration::from_secs(20));
        if !watch {
            app.sync().unwrap();
        }
        let mut kept = current(&app);
        // A watcher must get there by itself.
        while watch && kept != wanted && Instant::now() < deadline {
            std::thread::sleep(Duration::from_millis(30));
            kept = current(&app);
        }
        let only = |these: &[String], those: &[String]| these.iter().filter(|it| !those.contains(it)).cloned().collect::<Vec<_>>();
        prop_assert!(kept == wanted, "only kept: {:#?}, only fresh: {:#?}", only(&kept, &wanted), only(&wanted, &kept));
    }
}
