//! What must hold of every source. A new one needs a player in `players.rs`, and nothing else here.

mod notebook;
mod players;

use std::{fs, sync::LazyLock, time::Duration};

use players::{FORMATS, Format, Player, Step, Step::*};
use serde_json::{Value, json};
use yardlight_core::{Yardlight, api::*, model::*, sources::Sources};

use crate::{claude::*, support::*};

const SCRIPT: [Step; 10] = [
    Prompt("Count the apples"),
    Run("ls orchard"),
    Output("bramley russet"),
    Answer("There are two."),
    Prompt("Now the pears"),
    Answer("There are none."),
    Prompt("Plant one"),
    Run("plant pear"),
    Output("planted conference"),
    Answer("It is in."),
];

/// With the product's sources, and the one that is invented here.
fn app(home: &Home, watch: bool) -> Yardlight {
    static ALL: LazyLock<Sources> = LazyLock::new(|| {
        Sources(Sources::ALL.iter().chain([&notebook::Notebook as _]).collect::<Vec<_>>().leak())
    });
    let mut env = home.env();
    env.sources = *ALL;
    Yardlight::new(env, Options { demo: false, watch }).unwrap()
}

fn played(format: &Format, steps: &[Step], mut after_each: impl FnMut(&Home)) -> (Home, Box<dyn Player>) {
    let home = Home::new();
    let mut player = (format.start)(&home);
    for step in steps {
        player.play(*step);
        after_each(&home);
    }
    (home, player)
}

/// All that can be asked of the session's contents, after a sync. Its path, flags and problems are left out.
fn contents(app: &Yardlight) -> Value {
    app.sync().unwrap();
    let SessionDetail { summary, outline, .. } = app.session(SESSION.into()).unwrap();
    let hits = ["apples", "pears", "plant", "quinces"].map(|word| {
        let hits = app.search(SearchQuery { text: word.into(), ..SearchQuery::default() }).unwrap().hits;
        let mut places: Vec<_> = hits.iter().map(|hit| json!(hit.place).to_string()).collect();
        places.sort();
        places
    });
    json!({
        "summary": SessionSummary { path: String::new(), removed: false, problems: Vec::new(), ..summary },
        "outline": outline,
        "messages": app.messages(SESSION.into(), MessageQuery::default()).unwrap().messages,
        "hits": hits,
    })
}

fn standing_prompts(app: &Yardlight) -> Value {
    app.sync().unwrap();
    let subtasks = app.subtasks(Target::Id(SESSION)).unwrap().subtasks;
    let brief =
        |it: &SubtaskEntry| json!({ "prompt": it.prompt, "outcome": it.outcome, "tokens": it.tokens });
    json!({ "outline": { "subtasks": subtasks.iter().map(brief).collect::<Value>() } })
}

fn prompts(contents: &Value) -> Vec<&str> {
    contents["outline"]["subtasks"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| it["prompt"].as_str().unwrap())
        .collect()
}

#[test]
fn every_source_has_a_player() {
    for source in Sources::ALL.iter() {
        let agent = &source.agents()[0];
        assert!(FORMATS.iter().any(|format| format.agent == agent.id.id()), "{}", agent.label);
    }
}

#[test]
fn all_that_was_said_is_there() {
    for format in &FORMATS {
        let all = contents(&app(&played(format, &SCRIPT, |_| {}).0, false));
        assert_eq!(prompts(&all), ["Count the apples", "Now the pears", "Plant one"], "{}", format.name);
        assert_eq!(
            [&all["summary"]["agent"], &all["summary"]["toolCallCount"]],
            [&json!(format.agent), &json!(2)]
        );
        assert!(all["summary"]["tokens"]["output"].as_u64() > Some(0), "{}", format.name);
        assert!(
            all["hits"].as_array().unwrap()[..3].iter().all(|places| places[0].is_string()),
            "{}",
            format.name
        );
        for step in SCRIPT {
            let (Prompt(text) | Run(text) | Output(text) | Answer(text)) = step else { continue };
            assert!(all["messages"].to_string().contains(text), "{}: {text}", format.name);
        }
    }
}

/// Returns what all three ways of reading give.
fn assert_same_however_it_is_read(
    format: &Format,
    steps: &[Step],
    contents: fn(&Yardlight) -> Value,
) -> Value {
    let at_once = contents(&app(&played(format, steps, |_| {}).0, false));
    let mut running = None;
    let (_home, _) =
        played(format, steps, |home| _ = running.get_or_insert_with(|| app(home, false)).sync().unwrap());
    assert_eq!(contents(&running.unwrap()), at_once, "{}, step by step", format.name);
    let (home, _) = played(format, steps, |home| _ = app(home, false).sync().unwrap());
    assert_eq!(contents(&app(&home, false)), at_once, "{}, with restarts", format.name);
    at_once
}

#[test]
fn it_is_the_same_read_at_once_step_by_step_or_with_restarts() {
    FORMATS.iter().for_each(|format| _ = assert_same_however_it_is_read(format, &SCRIPT, contents));
}

#[test]
fn a_rewind_is_the_same_however_it_is_read() {
    let steps = [&SCRIPT[..], &[Rewind, Rewind, Prompt("Now the quinces"), Answer("There is one.")]].concat();
    for format in &FORMATS {
        // These agents erase what is undone, so it stays only if it had been read by then.
        let erases = ["cline", "opencode", "kilo", "copilot", "notebook"].contains(&format.agent);
        let all =
            assert_same_however_it_is_read(format, &steps, if erases { standing_prompts } else { contents });
        assert!(matches!(prompts(&all)[..], ["Count the apples", .., "Now the quinces"]), "{}", format.name);
    }
}

#[test]
fn a_prompt_that_was_read_before_its_rewind_stays_with_its_messages_and_tokens() {
    for format in &FORMATS {
        let (home, mut player) = played(format, &SCRIPT, |_| {});
        let before = contents(&app(&home, false));
        [Rewind, Prompt("Now the quinces"), Answer("There is one.")]
            .into_iter()
            .for_each(|it| player.play(it));
        let after = contents(&app(&home, false));
        assert_eq!(prompts(&after)[2..], ["Plant one", "Now the quinces"], "{}", format.name);
        let [old, new] = [&before, &after].map(|all| &all["outline"]["subtasks"][2]);
        assert_eq!([&new["outcome"], &new["tokens"]], [&json!("undone"), &old["tokens"]], "{}", format.name);
        assert!(after["messages"].to_string().contains("planted conference"), "{}", format.name);
    }
}

#[test]
fn a_file_that_is_cut_or_damaged_costs_nothing_and_is_named() {
    let spoilers: [fn(&mut Vec<u8>); 3] =
        [|bytes| bytes.truncate(bytes.len() / 2 + 7), |bytes| bytes.truncate(9), |bytes| bytes.fill(0xAB)];
    for (format, spoil) in FORMATS.iter().flat_map(|format| spoilers.map(|spoil| (format, spoil))) {
        let (home, player) = played(format, &SCRIPT, |_| {});
        let app = app(&home, false);
        let whole = contents(&app);
        for file in player.files() {
            let (bytes, name) = (fs::read(&file).unwrap(), text(&file));
            let mut spoilt = bytes.clone();
            spoil(&mut spoilt);
            fs::write(&file, spoilt).unwrap();
            filetime::set_file_mtime(&file, filetime::FileTime::from_unix_time(START / 1000, 0)).unwrap();
            assert_eq!(contents(&app), whole, "{name}");
            assert!(!app.session(SESSION.into()).unwrap().summary.removed, "{name}");
            assert!(app.problems().unwrap().iter().any(|problem| problem.path == name), "{name}");

            fs::write(&file, bytes).unwrap();
            assert_eq!(contents(&app), whole, "{name}");
            assert_eq!(app.problems().unwrap(), []);
        }
    }
}

#[test]
fn it_reads_and_exports_the_same_when_its_files_have_gone() {
    for format in &FORMATS {
        let (home, player) = played(format, &SCRIPT, |_| {});
        let export =
            |app: &Yardlight| app.export_session(SESSION.into(), ExportOptions::default()).unwrap().content;
        let first = app(&home, false);
        let before = (contents(&first), export(&first));
        fs::remove_dir_all(player.files()[0].parent().unwrap()).unwrap();
        let app = app(&home, false);
        assert_eq!((contents(&app), export(&app)), before, "{}", format.name);
        assert!(app.session(SESSION.into()).unwrap().summary.removed, "{}", format.name);
    }
}

#[test]
fn it_is_found_in_a_dropped_folder() {
    for format in &FORMATS {
        let (elsewhere, player) = played(format, &SCRIPT, |_| {});
        for path in [elsewhere.path.clone(), player.files().remove(0)] {
            let opened = app(&Home::new(), false).open_paths(vec![text(&path)]).unwrap();
            assert_eq!(opened.session_ids, [SESSION], "{}: {:?}", format.name, opened.errors);
        }
    }
}

#[tokio::test]
async fn the_watcher_tells_of_each_prompt() {
    for format in &FORMATS {
        let (home, mut player) = played(format, &SCRIPT[..4], |_| {});
        let app = app(&home, true);
        let mut changes = app.changes();
        let mut has_prompts = async |count| {
            let is_there = || {
                app.sessions(SessionQuery::default())
                    .unwrap()
                    .sessions
                    .iter()
                    .any(|it| it.subtask_count == count)
            };
            let wait = async {
                while !(app.status().unwrap().ready && is_there()) {
                    changes.next().await;
                }
            };
            // Shorter than the time between scans.
            tokio::time::timeout(Duration::from_secs(20), wait).await.expect(format.name);
        };
        has_prompts(1).await;
        SCRIPT[4..].iter().for_each(|step| player.play(*step));
        has_prompts(3).await;
    }
}

#[tokio::test]
async fn the_watcher_finds_a_session_in_folders_that_are_made_for_it() {
    for format in &FORMATS {
        let (home, player) = played(format, &SCRIPT[..1], |_| {});
        let (file, aside) = (player.files().remove(0), home.at("aside"));
        let roots = Sources::ALL.iter().flat_map(|source| source.roots(&home.env()));
        let Some(top) = roots
            .filter_map(|root| Some(root.path.join(file.strip_prefix(&root.path).ok()?.iter().next()?)))
            .next()
        else {
            continue;
        };
        fs::rename(&top, &aside).unwrap();
        let app = app(&home, true);
        let mut changes = app.changes();
        while !app.status().unwrap().ready {
            changes.next().await;
        }
        copy_folder(&aside, &top);
        while app.status().unwrap().session_count == 0 {
            tokio::time::timeout(Duration::from_secs(20), changes.next()).await.expect(format.name);
        }
    }
}

#[test]
fn of_the_sessions_in_one_file_only_the_one_that_changed_is_read() {
    let (home, mut player) = played(&FORMATS[3], &SCRIPT, |_| {});
    let db = rusqlite::Connection::open(home.at(notebook::FILE)).unwrap();
    db.execute_batch("INSERT INTO chats VALUES ('other', '/work/app', 1); INSERT INTO parts VALUES ('other', 'prompt', 'Hello', NULL, 1)").unwrap();
    let app = app(&home, false);
    let counts = || app.sync().map(|report| [report.read, report.unchanged, report.removed]).unwrap();
    assert_eq!([counts(), counts()], [[2, 0, 0], [0, 2, 0]]);
    player.play(Prompt("More"));
    assert_eq!(counts(), [1, 1, 0]);
    db.execute_batch("DELETE FROM chats WHERE id = 'other'").unwrap();
    assert_eq!(counts(), [0, 1, 1]);

    // A Yardlight that does not know the agent still shows its sessions.
    drop(app);
    let older = home.app();
    older.sync().unwrap();
    let session = older.session(SESSION.into()).unwrap().summary;
    assert_eq!((session.agent.id(), session.subtask_count, session.removed), ("notebook", 4, false));
}
