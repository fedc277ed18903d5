//! Files and repositories that several machines have in common.

use std::fs;

use serde_json::json;

use super::{column, far_id, pair, uuid};
use crate::{
    Home,
    running::{Server, eventually},
};

#[test]
fn the_same_id_is_two_sessions_and_a_folder_that_is_shared_counts_once() {
    let (here, far) = pair();
    far.turn(1, "/work/shop", "Another job under the same id", "Done.");
    here.link("box", &far);
    assert_eq!((here.ids(&[]), here.output_tokens()), (vec![uuid(1), far_id(1), far_id(2)], 300));
    assert_eq!(here.json(&["subtasks", &uuid(1)])["subtasks"][0]["prompt"], "Tidy the notes");
    assert!(here.failure(&["subtasks", "00000001"])["message"].as_str().unwrap().starts_with("Several ids"));

    here.write_task("plan", "1", json!({}));
    for (name, holder) in [("mounts-ours", &here), ("mounts-theirs", &far)] {
        let container = holder.container();
        assert_eq!(here.link(name, &container)["reachable"], true);
        holder.turn(1, "/work/shop", "One more", "Done.");
        assert_eq!(here.ids(&[]), [uuid(1), far_id(1), far_id(2)], "{name}");
        assert_eq!(
            (
                here.json(&["now"])["sessions"].as_array().unwrap().len(),
                here.json(&["tasks", "list"])["totalCount"].take()
            ),
            (3, json!(1))
        );
        here.json(&["machines", "remove", name, "--forget-history"]);
    }
    // Even the database is shared with this one.
    assert_eq!(here.link("itself", &here)["reachable"], true);
    assert_eq!((here.ids(&[]).len(), here.output_tokens()), (3, 500));

    // A folder that is mounted here only later takes the place of its copy.
    here.json(&["sync", far.file_of(2).to_str().unwrap()]);
    assert_eq!(here.ids(&["--machine", "box"]), [far_id(1)]);
}

#[test]
fn two_machines_that_name_each_other_pass_on_only_their_own() {
    let (here, far) = pair();
    here.link("box", &far);
    far.link("laptop", &here);
    let servers = [Server::start(&here, None), Server::start(&far, None)];
    here.turn(3, "/work/notes", "More", "Done.");
    far.turn(4, "/work/shop", "More", "Done.");
    for server in &servers {
        eventually("each has all four", || server.get("/history/tasks").1["totalCount"] == 4);
    }
    assert_eq!(here.ids(&[]), [uuid(1), uuid(3), far_id(2), far_id(4)]);
    assert_eq!((here.json(&["now"])["sessions"].as_array().unwrap().len(), far.output_tokens()), (4, 400));
}

#[test]
fn clones_of_one_repository_are_one_project_and_namesakes_are_not() {
    let (here, far) = (Home::with(&[]), Home::with(&[]));
    for (home, folder, origin) in [
        (&here, "shop", "https://someone:hunter2@git.example/team/shop.git"),
        (&far, "src/web-shop", "git@git.example:team/shop"),
        (&here, "blog", "https://git.example/team/blog"),
        (&far, "blog", "https://git.example/other/blog"),
    ] {
        home.git(folder, "init");
        home.git(folder, &format!("remote add origin {origin}"));
    }
    far.git("tools", "init");
    far.git("tools", "commit --allow-empty -m first");
    here.git(".", &format!("clone {} kit", far.folder("tools")));
    let folders = [
        (&here, "shop"),
        (&far, "src/web-shop"),
        (&here, "blog"),
        (&far, "blog"),
        (&here, "kit"),
        (&far, "tools"),
    ];
    for (number, (home, folder)) in (1..).zip(folders) {
        home.turn(number, &home.folder(folder), "Work", "Done.");
    }
    here.link("box", &far);
    assert_eq!(here.ids(&["--project", "shop"]), [uuid(1), far_id(2)]);
    assert_eq!(here.ids(&["--project", "kit"]), [uuid(5), far_id(6)]);
    assert_eq!(here.json(&["usage", "--by", "project"])["rows"].as_array().unwrap().len(), 4);
    assert!(!here.has_on_disk("hunter2"));
    let mut names = column(&here.json(&["usage", "--by", "project"])["rows"], "label");
    names.sort();
    assert_eq!(names, ["blog", "blog (box)", "kit", "shop"]);

    far.git("blog", "remote set-url origin https://git.example/team/blog");
    far.turn(4, &far.folder("blog"), "More", "Done.");
    assert_eq!(here.json(&["usage", "--by", "project"])["rows"].as_array().unwrap().len(), 3);
}

#[test]
fn a_shared_file_that_is_deleted_still_counts_once() {
    let here = Home::with(&[]);
    (1..3).for_each(|number| here.turn(number, "/work/shop", "Work", "Done."));
    let container = here.container();
    here.link("box", &container);
    here.json(&["forget", &uuid(2)]);
    (1..3).for_each(|number| fs::remove_file(here.file_of(number)).unwrap());
    assert_eq!(here.ids(&[]), [uuid(1)]);
    here.link("itself", &here);
    assert_eq!(here.ids(&[]), [uuid(1)]);
}

#[test]
fn a_shared_session_keeps_its_id_while_its_machine_is_slow_and_moves_once_that_is_away() {
    let (here, far) = pair();
    let container = far.container();
    here.link("box", &far);
    here.link("container", &container);

    far.set_door(r#"sleep 1; exec "$far" "$@""#);
    far.turn(2, "/work/shop", "One more", "Done.");
    here.json(&["sync"]);
    assert_eq!((here.ids(&[]), here.output_tokens()), (vec![uuid(1), far_id(2)], 300));

    far.set_door("exit 255");
    far.turn(2, "/work/shop", "And another", "Done.");
    here.json(&["sync"]);
    here.json(&["sync"]);
    assert_eq!(here.ids(&["--machine", "container"]), [format!("container::{}", uuid(2))]);
}

#[test]
fn a_server_gets_a_shared_sessions_last_change_though_its_machine_goes_away_just_then() {
    let (here, far) = pair();
    let container = far.container();
    here.link("box", &far);
    here.link("container", &container);
    far.set_door(r#"echo $$ >pid; exec "$far" "$@""#);
    let server = Server::start(&here, None);
    let prompts = |machine| {
        server.get(&format!("/history/tasks?machine={machine}")).1["sessions"][0]["subtaskCount"].clone()
    };
    far.turn(2, "/work/shop", "One more", "Done.");
    eventually("it is followed", || prompts("box") == 2 && far.path().join("pid").exists());

    let pid = fs::read_to_string(far.path().join("pid")).unwrap();
    far.set_door("exit 255");
    assert!(far.signal("-STOP", &pid));
    far.turn(2, "/work/shop", "The last", "Done.");
    // The container's next session shows that its word of the change has come, while the other still seems to be in reach.
    far.turn(3, "/work/shop", "Another session", "Done.");
    eventually("the container is heard", || prompts("container") == 1);
    assert!(far.signal("-KILL", &pid));
    let shared = format!("/history/tasks/container::{}/subtasks", uuid(2));
    eventually("the last prompt", || server.get(&shared).1["totalSubtasks"] == 3);
}
