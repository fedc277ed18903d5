use std::fs;

use serde_json::json;

use super::*;

const HEDGE: &str = "yew\nbox\nyew\nholly\n";

#[test]
fn an_overwrite_and_a_replacement_of_all_count_as_git_counts_them() {
    let home = Home::new();
    let mut everywhere = edited("b.txt", HEDGE, "yew", "oak");
    everywhere.input["replace_all"] = true.into();
    let mut log = home.transcript(SESSION);
    log.user("Go").call(&written("/work/app/a.txt", Some(HEDGE), "yew\nbox\nyew\nivy\n")).call(&everywhere);
    assert_eq!(counts(&diff(&home.app(), None).files), ["a.txt +1 -1", "b.txt +2 -2"]);
}

#[test]
fn failed_open_and_reverted_edits_are_left_out() {
    let home = Home::new();
    let (failed, mut log) = (edited("failed.txt", HEDGE, "box", "oak"), home.transcript(SESSION));
    log.user("Go").ask(&failed).answer(&failed, "String not found", true);
    log.call(&edited("back.txt", HEDGE, "box", "oak")).call(&edited(
        "back.txt",
        &HEDGE.replace("box", "oak"),
        "oak",
        "box",
    ));
    log.call(&written("scratch.txt", None, "x\n")).run("rm scratch.txt /tmp/other.txt", "");
    log.run("rm gone.txt", "Exit code 1\nrm: cannot remove 'gone.txt': No such file or directory");
    log.run("cat > /dev/null <<'EOF'\nrm kept.txt\nEOF\necho 'rm also.txt' # rm third.txt", "");
    log.ask(&edited("open.txt", HEDGE, "box", "oak"));
    assert_eq!(counts(&diff(&home.app(), None).files), [""; 0]);
}

#[test]
fn an_undone_prompts_edits_are_left_out() {
    for cast in &crate::agents::CASTS[..5] {
        let stage = crate::agents::Stage::new(cast.agent);
        let mut agent = (cast.start)(&stage.home);
        for name in ["kept.txt", "undone.txt"] {
            agent.prompt(name);
            agent.edit(&Rewrite::new(name, "", "", "yew\n"));
            agent.answer("Done.");
        }
        stage.app.sync().unwrap();
        agent.rewind();
        assert_eq!(counts(&diff(&stage.app, None).files), ["kept.txt +1 -0"], "{}", cast.name);
    }
}

#[test]
fn a_prompt_has_its_own_edits_and_its_subagents_and_each_hunk_leads_to_its_reason() {
    let (home, long) = (Home::new(), format!("first\n{}last\n", "same\n".repeat(20)));
    let mut log = home.transcript(SESSION);
    log.user("Mend the top").say("The top is wrong.").call(&edited("a.txt", &long, "first", "top"));
    log.user("Mend the end").say("So is the end.").call(&edited(
        "a.txt",
        &long.replace("first", "top"),
        "last",
        "end",
    ));
    let mut helper = home.subagent("a1", json!({}));
    helper.millis = log.millis;
    helper.user("Help").call(&written("/work/app/help.txt", None, "x\n"));
    let app = home.app();

    assert_eq!(counts(&diff(&app, Some(0)).files), ["a.txt +1 -1"]);
    assert_eq!(counts(&diff(&app, Some(1)).files), ["a.txt +1 -1", "help.txt +1 -0"]);
    let Diff { files, origins, .. } = diff(&app, None);
    let reason = |hunk: &Vec<u32>| {
        hunk.iter()
            .map(|at| &origins[*at as usize])
            .map(|it| (&*it.prompt, it.explanation.as_deref()))
            .collect()
    };
    let reasons: Vec<Vec<_>> = files[0].origins.iter().map(reason).collect();
    assert_eq!(
        reasons,
        [[("Mend the top", Some("The top is wrong."))], [("Mend the end", Some("So is the end."))]]
    );
    let past = app.diff(SESSION.into(), DiffQuery { subtask: Some(2), branch: None });
    assert_eq!(past.unwrap_err().message, "The session has 2 subtasks, counted from 0.");
}

#[test]
fn what_the_log_cannot_tell_is_never_exact_and_stays_out_of_the_patch() {
    let home = Home::new();
    let mut blind = edited("blind.txt", HEDGE, "box", "oak");
    blind.response = json!(null);
    let mut log = home.transcript(SESSION);
    log.user("Go").call(&blind).call(&written("key.txt", None, &format!("ghp_{}\n", "a1".repeat(18))));
    log.call(&written("picture.png", None, "PNG\0\n")).call(&written("/etc/motd", None, "x\n"));
    log.run("cd docs && git rm -r old", "rm 'docs/old/one.md'\nrm 'docs/old/two.md'")
        .run("sed -i 's/a/b/' sed.txt", "");
    log.call(&written("fine.txt", None, "x\n"));
    let app = home.app();
    let wanted = [
        "blind.txt +1 -1 ~",
        "docs/old/one.md +0 -0 ~",
        "docs/old/two.md +0 -0 ~",
        "fine.txt +1 -0",
        "key.txt +1 -0 ~",
        "picture.png +0 -0 ~",
        "sed.txt +0 -0 ~",
        "/etc/motd +1 -0",
    ];
    assert_eq!(counts(&diff(&app, None).files), wanted);

    repository(&home.at("clean"), &[]);
    apply(
        &home.at("clean"),
        &yardlight_core::api::whole_patch(&app.diff(SESSION.into(), DiffQuery::default()).unwrap().files),
    );
    assert_eq!(git(&home.at("clean"), &["status", "--short"]), "?? fine.txt\n");
}

#[test]
fn the_working_folder_supplies_deleted_text_line_breaks_and_the_way_from_the_top() {
    let (home, crlf) = (Home::new(), HEDGE.replace('\n', "\r\n"));
    let (top, folder) = (home.at("shop"), home.at("shop/web"));
    repository(
        &top,
        &[
            ("web/old.txt", HEDGE),
            ("web/plain.txt", HEDGE),
            ("web/dos.txt", &crlf),
            ("web/logo.png", "\0\x01"),
        ],
    );
    let mut log = home.transcript_in(SESSION, &folder);
    log.user("Go")
        .run("git rm old.txt", "rm 'web/old.txt'")
        .run("rm plain.txt untracked.log; mv logo.png icon.png", "");
    log.call(&edited("dos.txt", HEDGE, "box", "oak"));
    let app = home.app_with_git();
    assert_eq!(
        counts(&diff(&app, None).files),
        ["dos.txt +1 -1", "icon.png +0 -0", "old.txt +0 -4", "plain.txt +0 -4 ~"]
    );

    apply(
        &folder,
        &yardlight_core::api::whole_patch(&app.diff(SESSION.into(), DiffQuery::default()).unwrap().files),
    );
    assert_eq!(fs::read_to_string(folder.join("dos.txt")).unwrap(), crlf.replace("box", "oak"));
    assert_eq!(fs::read(folder.join("icon.png")).unwrap(), b"\0\x01");
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 2);
}

#[test]
fn a_file_on_disk_counts_only_if_the_session_left_it_so() {
    let (home, mut blind) = (Home::new(), edited("a.txt", HEDGE, "box", "oak"));
    blind.response = json!(null);
    let (folder, app) = (home.at("shop"), home.app());
    home.transcript_in(SESSION, &folder).user("Go").call(&blind).say("Done.");
    write(&folder.join("a.txt"), &HEDGE.replace("box", "oak"));
    for (millis, wanted) in [(START + 2000, "a.txt +1 -1"), (START + 3_600_000, "a.txt +1 -1 ~")] {
        filetime::set_file_mtime(folder.join("a.txt"), filetime::FileTime::from_unix_time(millis / 1000, 0))
            .unwrap();
        assert_eq!(counts(&diff(&app, None).files), [wanted]);
    }
}

#[test]
fn commands_reach_folders_and_patterns_and_an_exact_patch_applies() {
    let crlf = HEDGE.replace('\n', "\r\n");
    let files = [("a.txt", HEDGE), ("dos.txt", &*crlf), ("src/one.txt", "1\n"), ("src/two.txt", "2\n")];
    let cases: [(Call, &str, &[&str]); 29] = [
        (written("src/n.txt", None, "n\n"), "git rm -rq src", &["src/one.txt +0 -1", "src/two.txt +0 -1"]),
        (written("n.tmp", None, "n\n"), "rm *.tmp", &[]),
        (written("n.txt", None, "n\n"), "true || rm n.txt", &["n.txt +1 -0 ~"]),
        (written("n.txt", None, "n\n"), "test -e x && rm n.txt; echo done", &["n.txt +1 -0 ~"]),
        (written("n.txt", None, "n\n"), "git clean -fd", &["n.txt +1 -0 ~"]),
        (written("n.txt", None, "n\n"), "mv n.txt a.txt", &["a.txt +1 -4 ~"]),
        (written("n.txt", None, "n\n"), "mv n.txt src", &["src/n.txt +1 -0"]),
        (
            edited("src/one.txt", "1\n", "1", "one"),
            "git mv src lib",
            &["lib/one.txt +1 -1", "lib/two.txt +0 -0"],
        ),
        (edited("dos.txt", HEDGE, "box", "oak"), "rm dos.txt", &["dos.txt +0 -4"]),
        (written("test_a.py", None, "n\n"), "rm -f *test*.py", &[]),
        (written(".n.tmp", None, "n\n"), "rm *.tmp", &[".n.tmp +1 -0"]),
        (written("n.txt", None, "n\n"), "cd src && ls && cd - && rm n.txt", &[]),
        (written("n.txt", None, "n\n"), "cd src && git reset --hard", &["n.txt +1 -0 ~"]),
        (written("/tmp/n.txt", None, "n\n"), "cd /tmp; rm n.txt; ls > other.txt", &[]),
        (written("/tmp/n.txt", None, "n\n"), "git -C /tmp stash", &["/tmp/n.txt +1 -0 ~"]),
        (written("n.md", None, "n\n"), "git restore src '*.txt'", &["n.md +1 -0"]),
        (written("n.md", None, "n\n"), "cp src/*.txt lib/", &["lib/*.txt +0 -0 ~", "n.md +1 -0"]),
        (written("n.md", None, "n\n"), "mv *.md /tmp", &[]),
        (written("n.1", None, "n\n"), "rm n.{1,2}", &[]),
        (written("n.txt", None, "n\n"), r#"rm "$PWD/n.txt""#, &[]),
        (written("n.txt", None, "n\n"), "(cd src && ls) && rm n.txt", &[]),
        (written("n.txt", None, "n\n"), "pushd src; popd; bash -c 'cd src'; rm n.txt", &[]),
        (written("src/n.txt", None, "n\n"), "git -C src clean -f", &["src/n.txt +1 -0 ~"]),
        (
            written("src/n.txt", None, "n\n"),
            "sed -i s/n/m/ src/*.txt",
            &["src/n.txt +1 -0 ~", "src/one.txt +0 -0 ~", "src/two.txt +0 -0 ~"],
        ),
        (written("n.md", None, "n\n"), "mv *.md src", &["src/n.md +1 -0"]),
        (
            written("lib/n.md", None, "n\n"),
            "git mv src/*.txt .",
            &["lib/n.md +1 -0", "one.txt +0 -0", "two.txt +0 -0"],
        ),
        (
            written("lib/n.md", None, "n\n"),
            "git mv src lib",
            &["lib/n.md +1 -0", "lib/src/one.txt +0 -0", "lib/src/two.txt +0 -0"],
        ),
        (
            written("lib/n.md", None, "n\n"),
            "rm lib/n.md; rmdir lib; git mv src lib",
            &["lib/one.txt +0 -0", "lib/two.txt +0 -0"],
        ),
        (written("dos.txt", Some(HEDGE), HEDGE), "ls", &["dos.txt +4 -4"]),
    ];
    for (call, command, wanted) in cases {
        let home = Home::new();
        let (folder, app) = (home.at("shop"), home.app_with_git());
        repository(&folder, &files);
        home.transcript_in(SESSION, &folder).user("Go").call(&call).run(command, "");
        assert_eq!(counts(&diff(&app, None).files), wanted, "{command}");
        apply(
            &folder,
            &yardlight_core::api::whole_patch(&app.diff(SESSION.into(), DiffQuery::default()).unwrap().files),
        );
    }
}

#[test]
fn a_file_that_a_command_may_have_reached_is_exact_only_if_the_folder_shows_it_untouched() {
    let cases = [
        ("for f in $(ls); do rm $f; done", [false, false]),
        (r#"rm "$ROOT/a.txt""#, [false, true]),
        ("cd $WHERE && rm b.md", [true, false]),
        ("mv src/$name.md old/", [true, false]),
        ("find . -name '*.txt' -delete", [false, true]),
        ("find src -type f -exec sed -i s/x/y/ {} +", [true, false]),
        ("find . -name '*.md' -print0 | xargs -0 rm", [true, false]),
        ("git ls-files -o | xargs rm -f", [false, false]),
        ("git checkout src", [true, false]),
        (r#"find . -exec sh -c 'rm "$1"' _ {} \;"#, [false, false]),
        (r#"for f in src/*.md; do grep -q x "$f" && continue; rm "$f"; done"#, [true, false]),
        (r#"for f in a.txt c.txt; do mv "$f" "$f.bak"; done"#, [false, true]),
        ("f=a.txt; f+=.bak; rm -f $f", [false, false]),
        ("find . -name '*.md' -not -name 'a*' -o -name '*.rs' | xargs rm", [true, false]),
        (
            r#"make | tee "$LOG"; rm -rf "$BUILD_DIR"; cp app $GOPATH/bin/app; cd $X && ls > out"#,
            [true, true],
        ),
        ("git clean -fd src", [true, false]),
        ("git diff | git apply -R", [false, false]),
        ("out=/tmp/o.log; npm test > $out; D=$(mktemp -d); rm -rf $D", [true, true]),
        (
            "docker ps -aq | xargs docker rm; ls | xargs grep unlink; find . -name '*.py[co]' -delete",
            [true, true],
        ),
        (
            "git stash && git stash apply -q; find . -type d -empty -delete; ls | xargs -I % cp % /tmp",
            [true, true],
        ),
        (
            r#"make > "$LOG.log"; rm -rf $TMPDIR /tmp/$x; find . -name '*.pyc' -delete; find . | xargs cat"#,
            [true, true],
        ),
    ];
    for (command, wanted) in cases {
        let home = Home::new();
        let (folder, app, paths) = (home.at("shop"), home.app(), ["a.txt", "src/b.md"]);
        let mut log = home.transcript_in(SESSION, &folder);
        log.user("Go")
            .call(&written(paths[0], None, "x\n"))
            .call(&written(paths[1], None, "x\n"))
            .run(command, "");
        let exact = || diff(&app, None).files.iter().map(|file| file.exact).collect::<Vec<_>>();
        assert_eq!(exact(), wanted, "{command}");
        paths.iter().for_each(|path| write(&folder.join(path), "x\n"));
        assert_eq!(exact(), [true, true], "{command}");
    }
}

#[test]
fn a_command_counts_however_its_files_are_spelt() {
    let files = [("a.txt", HEDGE), ("routes/$id.tsx", "1\n"), ("src/one.txt", "1\n"), ("src/two.txt", "2\n")];
    let cases: [(&str, &[&str]); 9] = [
        ("for template in n1.txt a.txt; do rm \"$template\"; done", &["n1.txt +1 -0 ~"]),
        ("f=n1; rm ${f}.txt", &[]),
        ("rm n[12].txt", &[]),
        (r"git mv 'routes/$id.tsx' routes/\$slug.tsx", &["n1.txt +1 -0", "routes/$slug.tsx +0 -0"]),
        ("if test -s n1.txt; then rm n1.txt; fi", &["n1.txt +1 -0 ~"]),
        ("git restore --staged --worktree n1.txt", &["n1.txt +1 -0 ~"]),
        ("git ls-files -m | xargs git checkout --", &["n1.txt +1 -0 ~"]),
        ("git checkout -f", &["n1.txt +1 -0 ~"]),
        ("git stash save later", &["n1.txt +1 -0 ~"]),
    ];
    for (command, wanted) in cases {
        let home = Home::new();
        repository(&home.at("shop"), &files);
        home.transcript_in(SESSION, &home.at("shop"))
            .user("Go")
            .call(&written("n1.txt", None, "n\n"))
            .run(command, "");
        assert_eq!(counts(&diff(&home.app_with_git(), None).files), wanted, "{command}");
    }
}

#[test]
fn files_that_only_the_shell_named_are_found_by_their_times_and_a_later_hand_edit_is_left_out() {
    let home = Home::new();
    let (folder, app) = (home.at("shop"), home.app_with_git());
    repository(&folder, &[("a.txt", "1\n"), ("b.txt", "1\n"), ("c.txt", "1\n"), ("docs/x.md", "1\n")]);
    let mut log = home.transcript_in(SESSION, &folder);
    log.user("Go")
        .run("grep -l 1 *.txt | xargs sed -i s/1/2/; find docs -name '*.md' -delete", "")
        .say("Done.");
    let date = |path: &str, millis: i64| {
        filetime::set_file_mtime(folder.join(path), filetime::FileTime::from_unix_time(millis / 1000, 0))
            .unwrap()
    };
    ["a.txt", "b.txt"].iter().for_each(|path| write(&folder.join(path), "2\n"));
    fs::remove_file(folder.join("docs/x.md")).unwrap();
    ["a.txt", "docs"].iter().for_each(|path| date(path, log.millis - 1000));
    date("b.txt", log.millis + 60_000);
    log.millis += 120_000;
    log.user("Thanks").say("Welcome.");
    assert_eq!(counts(&diff(&app, None).files), ["a.txt +1 -1 ~", "docs/x.md +0 -1 ~"]);
    assert!(diff(&app, None).review.unreviewed);
}

#[test]
fn no_jumble_of_shell_words_gives_an_exact_file_a_name_that_the_shell_would_have_filled_in() {
    let words = "rm mv cp git find xargs sed tee patch for in do done if then export read cd sh -c -i -f -exec -delete -name -not -o -- \
                 checkout restore clean stash f f=a.txt f+=x $f ${f} $(ls) `ls` ${ {} {a,b}.txt a.txt src src/ *.txt ** [ab].txt [ . .. / é \
                 ; ; ; && || | > ( ) \\; + \"";
    let (words, mut random): (Vec<_>, _) = (words.split_whitespace().collect(), fastrand::Rng::with_seed(5));
    let mut exact_count = 0;
    for _ in 0..12 {
        let home = Home::new();
        let mut log = home.transcript(SESSION);
        log.user("Go");
        for number in 0..60 {
            let line: Vec<_> = (0..random.usize(1..9)).map(|_| words[random.usize(..words.len())]).collect();
            log.call(&written("a.txt", Some("0\n"), &format!("{number}\n")))
                .run(&format!("{} {}", words[number % 10], line.join(" ")), "");
        }
        log.call(&written("last.txt", None, "x\n"));
        for file in diff(&home.app(), None).files.iter().filter(|file| file.exact) {
            assert!(!file.path.contains(['$', '`', '*']), "{}", file.path);
            exact_count += 1;
        }
    }
    assert!(exact_count >= 12);
}

#[test]
fn a_restored_file_whose_name_has_no_dot_is_known_by_the_last_commit() {
    let home = Home::new();
    repository(&home.at("shop"), &[("Makefile", "all:\n")]);
    home.transcript_in(SESSION, &home.at("shop")).user("Go").run("git restore Makefile", "");
    assert_eq!(counts(&diff(&home.app_with_git(), None).files), ["Makefile +0 -0 ~"]);
}

#[test]
fn a_command_runs_where_an_earlier_one_left_the_shell() {
    let home = Home::new();
    let mut log = home.transcript_in(SESSION, "/home/dev/app".as_ref());
    log.user("Go");
    for path in ["a.txt", "web/a.txt", "b.txt", "c.txt"] {
        log.call(&written(path, None, "x\n"));
    }
    log.extra["cwd"] = "/home/dev/app/web".into();
    log.run("rm a.txt", "");
    log.extra["cwd"] = "/tmp".into();
    log.run("rm a.txt /home/dev/app/b.txt ~/app/c.txt", "");
    assert_eq!(counts(&diff(&home.app(), None).files), ["a.txt +1 -0"]);
}

#[test]
fn a_checkout_of_a_file_takes_an_edit_back_and_one_of_a_branch_does_not() {
    for (command, output, wanted) in [
        ("git checkout a.txt", "Updated 1 path from the index", "a.txt +1 -1 ~"),
        ("git checkout HEAD a.txt", "Updated 1 path from 1a2b3c4", "a.txt +1 -1 ~"),
        ("git checkout -q a.txt", "", "a.txt +1 -1 ~"),
        ("git -C /work/app restore a.txt", "", "a.txt +1 -1 ~"),
        ("git checkout main", "Switched to branch 'main'", "a.txt +1 -1"),
    ] {
        let home = Home::new();
        home.transcript(SESSION).user("Go").call(&edited("a.txt", HEDGE, "box", "oak")).run(command, output);
        assert_eq!(counts(&diff(&home.app(), None).files), [wanted], "{command}");
    }
}

#[test]
fn the_disk_tells_whether_a_folder_was_renamed_or_moved_into_another() {
    for (command, wanted) in [("git mv src/ app/", "app/a.txt"), ("mkdir app && mv src app", "app/src/a.txt")]
    {
        let home = Home::new();
        let folder = home.at("shop");
        repository(&folder, &[("src/a.txt", HEDGE)]);
        fs::remove_dir_all(folder.join("src")).unwrap();
        write(&folder.join(wanted), HEDGE);
        home.transcript_in(SESSION, &folder).user("Go").run(command, "");
        assert_eq!(counts(&diff(&home.app_with_git(), None).files), [format!("{wanted} +0 -0")]);
    }
}

#[test]
fn no_command_line_makes_a_patch_reach_outside_the_folder() {
    let words = "cd pushd popd - rm mv cp git -C checkout reset --hard sed -i > ( ) ; && || | ' \" .. . / ~ * ? */é* \
                 {,a} {é,..}/ $PWD src src/ ../src a.txt é C:\\ /work/app .git";
    let (words, mut random) = (Vec::from_iter(words.split(' ')), fastrand::Rng::with_seed(1));
    let home = Home::new();
    let mut log = home.transcript(SESSION);
    log.user("Go");
    for _ in 0..60 {
        log.call(&written("src/a.txt", None, "a\n")).call(&written("é", None, "b\n"));
        for program in ["cd", "rm", "mv", "cp", "git mv", "git -C"] {
            let rest: Vec<_> = (0..random.usize(1..7)).map(|_| words[random.usize(..words.len())]).collect();
            log.run(&format!("{program} {}", rest.join(" ")), "");
        }
    }
    let files = diff(&home.app(), None).files;
    let is_outside = |path: &String| path.split('/').any(|name| ["", "..", ".git"].contains(&name));
    assert!(!files.is_empty());
    for file in files.iter().filter(|file| file.applies) {
        assert!(!file.renamed_from.iter().chain([&file.path]).any(is_outside), "{}", file.path);
    }
}
