//! Task files, transcripts and hooks tell one history, in whatever order they arrive.

use std::{collections::BTreeMap, sync::Arc};

use proptest::{prelude::*, test_runner::RngSeed};
use serde_json::{Value, json};
use yardlight_core::{Yardlight, api::*, model::*};

use crate::{claude::*, support::Home};

/// One call, as each source tells it.
#[derive(Debug, Clone)]
struct Change {
    millis: i64,
    call: Call,
    /// The files that it writes, or with null, removes.
    files: Vec<(String, Value)>,
    hook_delay: i64,
}

/// Makes a run of calls out of arbitrary numbers. Each call changes something.
fn changes(dice: &[(u8, u8, u8, i64, i64)]) -> Vec<Change> {
    let mut tasks: BTreeMap<String, Value> = BTreeMap::new();
    let (mut millis, mut next_id, mut changes) = (START, 1, Vec::new());
    for (number, &(action, pick, other, gap, hook_delay)) in dice.iter().enumerate() {
        let before = tasks.clone();
        let nth = |n: u8| before.keys().nth(n as usize % before.len().max(1)).cloned();
        let call = match (action, nth(pick), nth(other)) {
            (0..3, ..) | (_, None, _) => {
                let id = next_id.to_string();
                next_id += 1;
                tasks.insert(
                    id.clone(),
                    json!({ "subject": format!("Job {id}"), "status": "pending", "blockedBy": [] }),
                );
                Call::create(&id, &format!("Job {id}"))
            }
            (3..8, Some(id), _) => {
                let from = before[&id]["status"].as_str().unwrap();
                let to = match from {
                    "pending" if action == 7 => "completed",
                    "pending" => "in_progress",
                    "in_progress" if action != 7 => "completed",
                    _ => "pending",
                };
                let mut call = Call::status(&id, from, to);
                tasks.get_mut(&id).unwrap()["status"] = to.into();
                if to == "in_progress" {
                    call.input["owner"] = format!("worker-{number}").into();
                    tasks.get_mut(&id).unwrap()["owner"] = call.input["owner"].clone();
                }
                call
            }
            (8 | 9, Some(id), Some(blocker))
                if id != blocker
                    && !before[&id]["blockedBy"].as_array().unwrap().contains(&json!(blocker)) =>
            {
                tasks.get_mut(&id).unwrap()["blockedBy"].as_array_mut().unwrap().push(json!(blocker));
                match action {
                    8 => Call::update(&id, json!({ "addBlockedBy": [blocker] })),
                    _ => Call::update(&blocker, json!({ "addBlocks": [id] })),
                }
            }
            (10, Some(id), _) => {
                tasks.remove(&id);
                tasks.values_mut().for_each(|task| {
                    task["blockedBy"].as_array_mut().unwrap().retain(|blocker| *blocker != id)
                });
                Call::status(&id, before[&id]["status"].as_str().unwrap(), "deleted")
            }
            (_, Some(id), _) => {
                let (key, value) = match other % 2 {
                    0 => ("subject", json!(format!("Job {id}, take {number}"))),
                    _ => ("metadata", json!({ "round": number })),
                };
                tasks.get_mut(&id).unwrap()[key] = value.clone();
                Call::update(&id, json!({ key: value }))
            }
        };
        millis += gap;
        let written = tasks.iter().filter(|(id, task)| before.get(*id) != Some(task));
        let removed = before.keys().filter(|id| !tasks.contains_key(*id)).map(|id| (id.clone(), Value::Null));
        let files = removed.chain(written.map(|(id, task)| (id.clone(), task.clone()))).collect();
        changes.push(Change { millis, call, files, hook_delay });
    }
    changes
}

fn runs() -> impl Strategy<Value = Vec<Change>> {
    // Calls come in bursts and after pauses, and a hook may be overtaken by the next.
    let gap = prop_oneof![10..60_i64, 500..3000_i64, 20_000..90_000_i64];
    prop::collection::vec((0..12_u8, any::<u8>(), any::<u8>(), gap, 4..14_i64), 1..16)
        .prop_map(|dice| changes(&dice))
}

struct World {
    home: Home,
    app: Arc<Yardlight>,
    transcript: Transcript,
}

impl World {
    fn new() -> Self {
        set_clock(START);
        let home = Home::new();
        let mut transcript = home.transcript(SESSION);
        transcript.user("Work through the plan");
        let app = Arc::new(home.timed_app());
        app.sync().unwrap();
        Self { home, app, transcript }
    }

    fn deliver(&mut self, source: TaskSource, change: &Change) {
        match source {
            TaskSource::File => change.files.iter().for_each(|(id, task)| match task {
                Value::Null => self.home.remove_task(SESSION, id, change.millis),
                task => self.home.write_task(SESSION, id, task.clone(), change.millis),
            }),
            TaskSource::Transcript => drop(self.transcript.call_at(&change.call, change.millis + 3)),
            TaskSource::Hook => self.home.hook(&change.call, change.millis + change.hook_delay),
        }
    }

    /// The events and tasks, but for which sources saw them.
    fn outcome(&self) -> (Vec<TaskEvent>, Vec<Task>) {
        let tasks = tasks(&self.app, SESSION)
            .into_iter()
            .map(|task| Task { elapsed_seconds: None, ..task })
            .collect();
        let events = self.app.task_history(SESSION.into()).unwrap();
        (events.into_iter().map(|event| TaskEvent { sources: Vec::new(), ..event }).collect(), tasks)
    }

    /// Everything that a follower has been told.
    fn feed(&self) -> Vec<(UpdateType, String, TaskStatus)> {
        self.home.write_task("marker", "1", json!({ "subject": "The end" }), START);
        self.app.sync().unwrap();
        tokio::runtime::Builder::new_current_thread().build().unwrap().block_on(async {
            let mut follower =
                Follower::start(self.app.clone(), TaskQuery::default(), Some(0)).await.unwrap();
            let mut told = Vec::new();
            loop {
                let update = follower.next().await.unwrap().unwrap();
                match update.task.unwrap() {
                    task if task.list_id == "marker" => return told,
                    task => told.push((update.event_type, task.task_id, task.status)),
                }
            }
        })
    }
}

const SOURCES: [TaskSource; 3] = [TaskSource::File, TaskSource::Transcript, TaskSource::Hook];

fn from_the_transcript_alone(changes: &[Change]) -> World {
    let mut world = World::new();
    changes.iter().for_each(|change| world.deliver(TaskSource::Transcript, change));
    world
}

/// For each task, the kinds of the events that a call made.
fn kinds(events: &[TaskEvent]) -> BTreeMap<&str, Vec<TaskEventKind>> {
    let mut kinds = BTreeMap::<_, Vec<_>>::new();
    for event in events.iter().filter(|event| event.kind != TaskEventKind::Unblocked) {
        kinds.entry(event.id.as_str()).or_default().push(event.kind);
    }
    kinds
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 24, rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..ProptestConfig::default() })]

    /// Any source may lag any distance behind, hooks come in any order, and looks are skipped.
    #[test]
    fn any_order_of_arrival_gives_one_event_for_each_change(
        (changes, hook_order) in runs().prop_flat_map(|run| (Just(run.clone()), Just(run).prop_shuffle())),
        turns in prop::collection::vec((0..3_usize, prop::bool::weighted(0.7)), 48),
    ) {
        let mut world = World::new();
        set_clock(changes.last().unwrap().millis + 1000);
        let mut queues = [changes.iter(), changes.iter(), hook_order.iter()];
        for (source, looks) in turns.into_iter().chain((0..3).cycle().take(48).map(|source| (source, false))) {
            queues[source].next().into_iter().for_each(|change| world.deliver(SOURCES[source], change));
            if looks {
                world.app.sync().unwrap();
            }
        }
        let (events, tasks) = world.outcome();
        prop_assert_eq!(kinds(&events).values().map(Vec::len).sum::<usize>(), changes.len());
        prop_assert_eq!((events, tasks), from_the_transcript_alone(&changes).outcome());
    }

    /// As it runs, each change is told once: by whichever source is first, and by no later one.
    #[test]
    fn a_follower_hears_of_each_change_once(changes in runs(), orders in prop::collection::vec(Just(SOURCES).prop_shuffle(), 16)) {
        let (mut world, mut alone) = (World::new(), World::new());
        for (change, order) in changes.iter().zip(orders) {
            set_clock(change.millis + 9);
            for source in order {
                world.deliver(source, change);
                world.app.sync().unwrap();
            }
            alone.deliver(TaskSource::Transcript, change);
            alone.app.sync().unwrap();
        }
        // A file that goes does not say why, so its task keeps the status that it had.
        let told = |world: &World| {
            let mut told: Vec<_> = world.feed().into_iter().map(|(kind, id, status)| (id, kind, (kind != UpdateType::Deleted).then_some(status))).collect();
            told.sort_by_key(|(id, ..)| id.clone());
            told
        };
        prop_assert_eq!(told(&world), told(&alone));
        let events = world.app.task_history(SESSION.into()).unwrap();
        prop_assert!(events.iter().filter(|event| event.kind != TaskEventKind::Unblocked).all(|event| event.sources == SOURCES), "{events:#?}");
    }

    #[test]
    fn files_and_hooks_agree_with_no_transcript(changes in runs(), hooks_first in any::<bool>()) {
        let mut world = World::new();
        for change in &changes {
            set_clock(change.millis + 9);
            for source in if hooks_first { [TaskSource::Hook, TaskSource::File] } else { [TaskSource::File, TaskSource::Hook] } {
                world.deliver(source, change);
                world.app.sync().unwrap();
            }
        }
        let (got, wanted) = (world.outcome().0, from_the_transcript_alone(&changes).outcome().0);
        prop_assert_eq!(kinds(&got), kinds(&wanted));
    }
}
