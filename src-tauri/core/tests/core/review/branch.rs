#[cfg(unix)]
use std::fs;

use super::*;

fn branch_diff(app: &Yardlight) -> Diff {
    app.sync().unwrap();
    app.diff(SESSION.into(), DiffQuery { subtask: None, branch: Some(true) }).unwrap()
}

#[test]
fn gits_view_has_all_since_the_merge_base_and_says_who_changed_it() {
    let home = Home::new();
    let (main, own, other) = (home.at("shop"), home.at("cart"), home.at("tax"));
    let long = "line\nafter line\n".repeat(10);
    repository(
        &main,
        &[("a.txt", "yew\n"), ("hand.txt", "one\r\ntwo"), ("old name.txt", &long), (".gitignore", "*.log\n")],
    );
    for (folder, name) in [(&own, "cart"), (&other, "tax")] {
        git(&main, &["worktree", "add", "-q", "-b", name, &text(folder)]);
    }
    write(&main.join("later.txt"), "on main\n");
    commit(&main, "Later");
    write(&other.join("a.txt"), "ash\n");
    write(&own.join("a.txt"), "box\n");
    git(&own, &["mv", "old name.txt", "new name.txt"]);
    commit(&own, "Use box");
    for (path, text) in [
        ("hand.txt", "one\r\nthree"),
        ("b.txt", "new\n"),
        ("logo.png", "\0\x01"),
        ("noise.log", "x"),
        ("empty", ""),
    ] {
        write(&own.join(path), text);
    }
    let mut log = home.transcript_in(SESSION, &own);
    log.extra["gitBranch"] = "cart".into();
    log.user("Go")
        .call(&edited("a.txt", "yew\n", "yew", "box"))
        .run("gh pr create --fill", "https://example.com/shop/pull/7");
    home.transcript_in(OTHER_SESSION, &own).user("More").call(&written("b.txt", None, "new\n"));
    let app = home.app_with_git();

    let Diff { files, commits, branch, .. } = branch_diff(&app);
    let wanted = [
        "a.txt +1 -1",
        "b.txt +1 -0",
        "empty +0 -0",
        "hand.txt +1 -1",
        "logo.png +0 -0",
        "new name.txt +0 -0",
    ];
    assert_eq!(counts(&files), wanted);
    assert_eq!(
        (&files[0].sessions, &files[1].sessions),
        (&vec![SESSION.to_owned()], &vec![OTHER_SESSION.to_owned()])
    );
    assert_eq!(
        files.iter().map(|it| it.unexplained).collect::<Vec<_>>(),
        [false, false, true, true, true, true]
    );
    assert_eq!(
        files.iter().map(|it| it.uncommitted).collect::<Vec<_>>(),
        [false, true, true, true, true, false]
    );
    assert_eq!(
        (&files[0].worktrees, &*commits[0].subject, commits.len()),
        (&vec![text(&other)], "Use box", 1)
    );
    let Branch { name, base, dirty, pushed, pull_request } = branch.unwrap();
    assert_eq!((name.as_deref(), base.as_deref(), dirty, pushed), (Some("cart"), Some("main"), true, false));
    assert_eq!(pull_request.as_deref(), Some("https://example.com/shop/pull/7"));

    git(&other, &["checkout", "-q", "."]);
    apply(
        &other,
        &yardlight_core::api::whole_patch(
            &app.diff(SESSION.into(), DiffQuery { subtask: None, branch: Some(true) }).unwrap().files,
        ),
    );
    for folder in [&own, &other] {
        commit(folder, "The rest");
    }
    assert_eq!(git(&main, &["diff", "cart", "tax"]), "");
    git(&main, &["update-ref", "refs/remotes/origin/cart", "cart"]);
    assert!(branch_diff(&app).branch.is_some_and(|it| it.pushed && !it.dirty));
}

#[test]
fn an_edit_of_a_part_of_a_line_explains_that_line_and_no_other() {
    let home = Home::new();
    let (folder, before) =
        (home.at("shop"), format!("def total(items):\n    return sum(items)\n{}TAX = 0\n", "\n".repeat(9)));
    repository(&folder, &[("cart.py", &before)]);
    write(&folder.join("cart.py"), &before.replace("sum(items)", "sum(items) * 0.9").replace("= 0", "= 2"));
    let edit = edited("cart.py", &before, "sum(items)", "sum(items) * 0.9");
    home.transcript_in(SESSION, &folder).user("Go").call(&edit);

    let file = branch_diff(&home.app_with_git()).files.remove(0);
    assert_eq!((file.sessions, file.unexplained_hunks), (vec![SESSION.to_owned()], vec![1]));
}

#[test]
fn a_pull_request_that_the_agent_noted_is_given_though_its_server_has_no_tls() {
    let home = Home::new();
    let (folder, address) = (home.at("shop"), "http://git.example/shop/pulls/7");
    repository(&folder, &[("a.txt", "yew\n")]);
    let mut log = home.transcript_in(SESSION, &folder);
    log.extra["gitBranch"] = "main".into();
    log.user("Go").record(json!({ "type": "pr-link", "prUrl": address }));
    assert_eq!(branch_diff(&home.app_with_git()).branch.unwrap().pull_request.as_deref(), Some(address));
}

#[cfg(unix)]
#[test]
fn no_config_makes_git_run_a_program_and_nothing_is_locked_or_written() {
    use std::os::unix::fs::PermissionsExt;
    let home = Home::new();
    let (folder, program, sign) = (home.at("shop"), home.at("program"), home.at("ran"));
    repository(
        &folder,
        &[("a.txt", "yew\n"), ("same.txt", "x\n"), (".gitattributes", "* filter=Own.1 diff=own\n")],
    );
    write(&program, &format!("#!/bin/sh\ntouch {}\ncat\n", text(&sign)));
    fs::set_permissions(&program, fs::Permissions::from_mode(0o755)).unwrap();
    fs::copy(&program, folder.join(".git/hooks/post-index-change")).unwrap();
    let keys = [
        "filter.Own.1.clean",
        "filter.Own.1.process",
        "diff.own.textconv",
        "diff.own.command",
        "diff.external",
        "core.fsmonitor",
        "core.pager",
    ];
    keys.iter().for_each(|key| _ = git(&folder, &["config", key, &text(&program)]));
    git(&folder, &["config", "filter.Own.1.required", "true"]);
    for (path, text) in [("a.txt", "box\n"), ("same.txt", "x\n"), ("logo.png", "\0"), (".git/index.lock", "")]
    {
        write(&folder.join(path), text);
    }
    home.transcript_in(SESSION, &folder).user("Go").run("rm same.txt", "");
    let (app, index) = (home.app_with_git(), fs::read(folder.join(".git/index")).unwrap());

    assert_eq!(counts(&branch_diff(&app).files), ["a.txt +1 -1", "logo.png +0 -0"]);
    assert_eq!(counts(&diff(&app, None).files), ["same.txt +0 -1 ~"]);
    assert!(app.hand_off(SESSION.into()).unwrap().brief.contains("- `logo.png`"));
    assert!(!sign.exists() && fs::read(folder.join(".git/index")).unwrap() == index);
}

#[test]
fn a_folder_that_is_gone_or_has_no_repository_or_no_commit_is_explained() {
    let home = Home::new();
    let (folder, app) = (home.at("shop"), home.app_with_git());
    home.transcript_in(SESSION, &folder).user("Go");
    let message =
        || app.diff(SESSION.into(), DiffQuery { subtask: None, branch: Some(true) }).unwrap_err().message;
    assert!(message().contains("shop is not on this machine"));
    write(&folder.join("a.txt"), "yew\n");
    assert!(message().ends_with("shop is not in a git repository."));
    git(&folder, &["init", "-q"]);
    git(&folder, &["add", "a.txt"]);
    assert_eq!(counts(&branch_diff(&app).files), ["a.txt +1 -0"]);
}

#[test]
fn a_session_that_went_on_in_another_worktree_is_reviewed_and_handed_off_there() {
    let home = Home::new();
    let main = home.at("shop");
    repository(&main, &[("a.txt", "yew\n"), (".gitignore", "trees\n")]);
    git(&main, &["worktree", "add", "-q", "-b", "mend", "trees/mend"]);
    let tree = main.join("trees").join("mend");
    write(&tree.join("a.txt"), "box\n");
    home.transcript_in(SESSION, &main).user("Go").call(&edited(
        &text(&tree.join("a.txt")),
        "yew\n",
        "yew",
        "box",
    ));
    let app = home.app_with_git();
    let Diff { files, branch, origins, .. } = branch_diff(&app);
    assert_eq!((counts(&files), branch.unwrap().name), (vec!["a.txt +1 -1".into()], Some("mend".into())));
    assert_eq!(origins[0].prompt, "Go");
    let yardlight_core::api::HandOff { brief, folder, .. } = app.hand_off(SESSION.into()).unwrap();
    assert!(brief.contains("- Branch: `mend`") && brief.contains("## Not committed\n\n- `a.txt`"), "{brief}");
    let command = app.start_command(folder, Agent::new("codex"), None, "Go on".into()).unwrap();
    assert!(command.replace('\\', "/").contains("trees/mend"), "{command}");
}
