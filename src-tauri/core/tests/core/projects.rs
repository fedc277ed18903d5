//! Which sessions make one project, and how projects and sessions are found and named.

use std::{fs, path::Path};

use serde_json::json;
use yardlight_core::{Yardlight, model::*};

use crate::{claude::*, states::*, support::*};

fn id(number: usize) -> String {
    format!("{number:08}{}", &SESSION[8..])
}

fn work_in(home: &Home, folders: &[&str]) -> Yardlight {
    for (number, folder) in folders.iter().enumerate() {
        let extra =
            json!({ "cwd": folder, "sessionId": id(number), "gitBranch": format!("branch-{number}") });
        let millis = START + number as i64 * 24 * HOUR;
        Transcript { extra, millis, count: 10 * number as u32, ..home.transcript(&id(number)) }
            .user("Crème brûlée")
            .say("Served");
    }
    let app = home.timed_app();
    app.sync().unwrap();
    app
}

fn projects(app: &Yardlight) -> Vec<String> {
    let mut all: Vec<_> =
        app.status().unwrap().projects.iter().map(|it| format!("{} {}", it.name, it.session_count)).collect();
    all.sort();
    all
}

fn count_in(app: &Yardlight, project: &str) -> usize {
    let search =
        SearchQuery { text: "served".into(), project: Some(project.into()), ..SearchQuery::default() };
    let count = ids(app, SessionQuery { project: Some(project.into()), ..SessionQuery::default() }).len();
    assert_eq!(app.search(search).unwrap().hits.len(), count, "{project}");
    count
}

/// The files that `git worktree add` leaves.
fn add_worktree(main: &Path, tree: &Path) -> String {
    let inside = main.join(".git/worktrees").join(tree.file_name().unwrap());
    write(&inside.join("commondir"), "../..\n");
    write(&tree.join(".git"), &format!("gitdir: {}\n", inside.display()));
    text(tree)
}

#[test]
fn a_repository_and_its_worktrees_are_one_project_also_after_they_are_removed() {
    let home = Home::new();
    let main = home.at("code/orchard");
    let far = add_worktree(&main, &home.at("elsewhere/pruning"));
    let gone = ["code/orchard.worktrees/feat/old", "code/orchard/.claude/worktrees/otter"]
        .map(|path| text(&home.at(path)));
    write(&home.at(".git/HEAD"), "");
    let app = work_in(
        &home,
        &[&text(&main), &far, &gone[0], &gone[1], &text(&main.join("docs")), &text(&home.at("notes"))],
    );
    assert_eq!(projects(&app), ["notes 1", "orchard 5"]);
    assert_eq!([&text(&main), "orchard", &far, "pruning"].map(|given| count_in(&app, given)), [5, 5, 1, 1]);

    fs::remove_dir_all(&far).unwrap();
    Transcript { count: 500, ..home.transcript(&id(1)) }.user("One more");
    let session = app.session(id(1)).unwrap().summary;
    assert_eq!((session.project, session.repository), (Some(far), Some(text(&main))));
    assert_eq!(app.storage().unwrap().projects.iter().map(|it| it.session_count).collect::<Vec<_>>(), [5, 1]);
}

#[test]
fn a_subagents_tokens_belong_to_its_leads_project() {
    let home = Home::new();
    home.transcript(SESSION).user("Go").say("Going");
    Transcript {
        extra: json!({ "cwd": "/tmp/agent-tree", "isSidechain": true }),
        count: 50,
        ..home.subagent("a", json!({}))
    }
    .user("Help")
    .say("Helped");
    set_clock(START + HOUR);
    let app = home.timed_app();
    app.sync().unwrap();
    assert_eq!(projects(&app), ["app 1"]);
    assert_eq!(app.project_overview("/work/app".into()).unwrap().days[29].tokens, 230);
}

#[test]
fn every_spelling_of_a_folder_finds_it() {
    let home = Home::new();
    let app = work_in(
        &home,
        &["/a/caf\u{e9} bar", "/a/cafe\u{301} bar/", r"d:\Plots\Herb", "D:/plots/herb", "/b/Herb"],
    );
    assert_eq!(projects(&app).len(), 3);
    for given in ["café bar", "cafe\u{301} bar", "CAFE BAR", "file:///a/caf%C3%A9%20bar", "/a/café%20bar"] {
        assert_eq!(count_in(&app, given), 2, "{given}");
    }
    for given in ["d:/Plots/Herb", r"\\?\D:\PLOTS\HERB\", "file:///d%3A/Plots/Herb"] {
        assert_eq!(count_in(&app, given), 2, "{given}");
    }
    for words in ["creme", "CRE\u{300}ME brûlée", "a/cafe", r"plots\herb"] {
        assert!(
            ids(&app, SessionQuery { text: Some(words.into()), ..SessionQuery::default() }).len() >= 2,
            "{words}"
        );
    }
}

#[test]
fn no_two_projects_have_one_name_and_each_name_finds_its_own() {
    let home = Home::new();
    let app = work_in(&home, &["/a/x/app", "/b/x/app", "/c/app", "/app", "app", "/d/web"]);
    assert_eq!(projects(&app), ["/app 1", "app (a/x) 1", "app (b/x) 1", "app (c) 1", "app 1", "web 1"]);
    assert_eq!(count_in(&app, "app (b/x)"), 1);
}

#[test]
fn sessions_are_filtered_by_branch_state_and_time() {
    let home = Home::new();
    set_clock(START + 48 * HOUR + MINUTE);
    let app = work_in(&home, &["/a", "/a", "/a"]);
    let found = |query| ids(&app, serde_json::from_value(query).unwrap());
    assert_eq!(found(json!({ "branch": "branch-1" })), [id(1)]);
    assert_eq!(found(json!({ "state": "finished" })), [id(2)]);
    assert_eq!(found(json!({ "state": "idle" })), [id(1), id(0)]);
    assert_eq!(found(json!({ "since": "30h", "until": "2h" })), [id(1)]);
    assert_eq!(app.sessions(SessionQuery::default()).unwrap().sessions[0].state, State::Finished);
}

#[test]
fn a_given_title_outlasts_new_lines_and_is_found_until_it_is_taken_back() {
    let home = Home::new();
    let (mut log, app) = (home.transcript(SESSION), home.timed_app());
    log.user("ok do it");
    let is_found = || {
        let hits =
            app.search(SearchQuery { text: "espalier".into(), ..SearchQuery::default() }).unwrap().hits;
        (
            hits.len(),
            ids(&app, SessionQuery { text: Some("espalier".into()), ..SessionQuery::default() }).len(),
        )
    };
    assert_eq!(
        app.rename_session(SESSION[..4].into(), " The\nespalier ".into()).unwrap().title,
        "The espalier"
    );
    log.say("Done");
    assert_eq!((&*app.session(SESSION.into()).unwrap().summary.title, is_found()), ("The espalier", (1, 1)));
    assert!(app.rename_session(SESSION.into(), "long ".repeat(50)).is_err());
    assert_eq!(
        (&*app.rename_session(SESSION.into(), String::new()).unwrap().title, is_found()),
        ("ok do it", (0, 0))
    );
    app.rename_session(SESSION.into(), "The espalier".into()).unwrap();
    app.forget(SESSION.into()).unwrap();
    assert!(!home.has_stored("espalier") && !home.has_stored("/work/app"));
}

#[test]
fn a_worktree_that_had_gone_is_placed_by_gits_record_or_by_its_folders_name() {
    let home = Home::new();
    let (main, removed) = (home.at("code/orchard"), home.at("code/orchard-fix"));
    write(&main.join(".git/worktrees/fix/gitdir"), &text(&removed.join(".git")));
    let folders = [main, removed, home.at(".editor/worktrees/orchard/abc"), home.at("code/orchard-old")]
        .map(|it| text(&it));
    assert_eq!(
        projects(&work_in(&home, &folders.each_ref().map(String::as_str))),
        ["orchard 3", "orchard-old 1"]
    );
}

#[test]
fn a_share_is_one_project_by_any_of_its_names() {
    let home = Home::new();
    let app = work_in(
        &home,
        &[
            r"\\nas\share\lib",
            r"\\?\UNC\nas\share\lib",
            r"\\wsl$\Debian\app",
            r"\\wsl.localhost\Debian\app",
            "/u/x",
            "/u//x",
        ],
    );
    assert_eq!(projects(&app), ["app 2", "lib 2", "x 2"]);
    assert_eq!(["file://nas/share/lib", "FILE:/u/x"].map(|given| count_in(&app, given)), [2, 2]);
}
