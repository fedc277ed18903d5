//! The rest of Now: dismissing, collisions, what is ready, totals, and what the tray is told.

use std::{sync::Arc, time::Duration};

use serde_json::{Value, json};
use yardlight_core::{ErrorCode, Platform, Yardlight, api::*, model::*};

use crate::{claude::*, states::*, support::*};

fn done() -> [Value; 2] {
    [say("completion_result", "Done."), ask("completion_result", "")]
}

#[test]
fn a_dismissed_session_stays_away_until_its_next_state_and_looking_answers_no_question() {
    let home = Home::new();
    home.write_log(CLINE_TASKS, "1", &[ask("followup", "Which?")], START);
    assert_eq!(verdict(&home, "1", MINUTE), "NeedsYou: asks: “Which?”");
    let app = home.timed_app();
    let state = || state_of(&home.timed_app(), "1").unwrap().state;
    app.mark_seen("1".into()).unwrap();
    assert_eq!(state(), State::NeedsYou);
    app.dismiss(vec!["1".into()], true).unwrap();
    assert_eq!((state(), &*app.now().unwrap().dismissed[0].kind), (State::Idle, "Needs you"));
    app.dismiss(vec!["1".into()], false).unwrap();
    assert_eq!(state(), State::NeedsYou);
    app.dismiss(vec!["1".into()], true).unwrap();

    home.write_log(CLINE_TASKS, "1", &[ask("followup", "And now?")], START + 2 * MINUTE);
    assert_eq!(verdict(&home, "1", 3 * MINUTE), "NeedsYou: asks: “And now?”");
    home.write_log(CLINE_TASKS, "1", &done(), START + 3 * MINUTE);
    assert_eq!(state(), State::Finished);
    app.mark_seen("1".into()).unwrap();
    assert_eq!(state(), State::Idle);
    assert_eq!(app.dismiss(vec!["2".into()], true).unwrap_err().code, ErrorCode::NotFound);
}

#[test]
fn a_file_that_two_live_sessions_changed_is_a_warning() {
    let home = Home::new();
    let changed = |path: &str| say("tool", json!({ "tool": "newFileCreated", "path": path, "content": "x" }));
    let write = |path: &str| Call::new("Write", json!({ "file_path": path, "content": "x" }), json!({}));
    let wanted = ask("tool", json!({ "tool": "newFileCreated", "path": "wanted.ts", "content": "x" }));
    home.write_log(
        CLINE_TASKS,
        "1",
        &[changed("./src/a.ts"), changed("failed.ts"), changed("b.ts"), wanted],
        START,
    );
    let (mut log, failed) = (home.transcript(SESSION), write("/work/app/failed.ts"));
    log.user("Go").call(&write("/work/app/wanted.ts")).call(&write("/work/other/b.ts"));
    log.ask(&failed).answer(&failed, "No", true);
    home.subagent("a", json!({})).user("Help").call(&write("/work/app/src/a.ts"));
    set_clock(START + MINUTE);
    let app = home.timed_app();
    let collisions = || app.sync().and_then(|_| app.now()).unwrap().collisions;

    let [found] = &collisions()[..] else { panic!("{:?}", collisions()) };
    assert_eq!(
        (&found.session_ids, &found.files),
        (&vec!["1".into(), SESSION.into()], &vec!["src/a.ts".into()])
    );
    app.dismiss(vec![found.key.clone()], true).unwrap();
    assert_eq!(collisions(), []);
    log.call(&write("/work/app/b.ts"));
    assert_eq!(collisions()[0].files, ["b.ts", "src/a.ts"]);
    log.say("Done.");
    assert_eq!(collisions(), []);
}

#[test]
fn ready_tasks_and_boards_with_no_session_show_while_they_are_fresh() {
    let home = Home::new();
    let pending = json!([{ "id": 1, "title": "First", "status": "pending", "priority": "high" }, { "id": 2, "title": "Second", "dependencies": [1] }]);
    home.write_plan(&json!({ "master": { "tasks": pending } }).to_string());
    home.write_task("shared", "1", json!({ "status": "in_progress" }), START);
    home.write_task("shared", "2", json!({ "blockedBy": ["1"] }), START);
    home.write_task("shared", "3", json!({ "owner": "api" }), START);
    home.write_task("shared", "4", json!({}), START);
    set_clock(START + MINUTE);
    let app = home.timed_app();
    app.open_paths(vec![home.project()]).unwrap();
    let now = || app.sync().and_then(|_| app.now()).unwrap();
    let ready = || {
        now()
            .ready
            .into_iter()
            .map(|it| format!("{} {} +{}", it.list, it.title, it.unblocks))
            .collect::<Vec<_>>()
    };

    assert_eq!(ready(), ["master First +1", "shared Job 4 +0"]);
    assert_eq!(now().boards[0].list_id, "shared");
    app.dismiss(vec![now().ready[0].key.clone(), "board/shared".into()], true).unwrap();
    assert_eq!((ready(), now().boards.len()), (vec!["shared Job 4 +0".into()], 0));
    let dismissed: Vec<_> = now().dismissed.into_iter().map(|item| item.key).collect();
    app.dismiss(dismissed.clone(), true).unwrap();
    app.dismiss(dismissed.clone(), false).unwrap();
    assert_eq!((ready().len(), now().boards.len(), now().dismissed.len()), (2, 1, 0));
    app.dismiss(dismissed.clone(), true).unwrap();
    app.dismiss(dismissed, true).unwrap();
    let renumbered = json!([{ "id": 1, "title": "Another", "status": "pending" }]);
    home.write_plan(&json!({ "master": { "tasks": renumbered } }).to_string());
    assert_eq!(ready()[0], "master Another +0");
    app.dismiss(vec![now().ready[0].key.clone()], true).unwrap();
    set_clock(START + 8 * 24 * HOUR);
    assert_eq!(ready(), [""; 0]);
}

#[test]
fn totals_go_to_the_day_and_the_project_of_each_prompt() {
    let home = Home::new();
    let noon = time(START).unwrap().start_of_day().millis() + 12 * HOUR;
    home.write_log(CLINE_TASKS, "1", &done(), noon);
    home.write_log(CLINE_TASKS, "2", &done(), noon - 48 * HOUR);
    let (mut log, mut helper) = (home.transcript(SESSION), home.subagent("a", json!({})));
    (log.millis, helper.millis) = (noon, noon);
    log.user("Go").call(&Call::create("1", "A")).call(&Call::status("1", "pending", "completed"));
    helper.user("Help").say("Done.");
    set_clock(noon + HOUR);
    let app = home.timed_app();
    let now = app.sync().and_then(|_| app.now()).unwrap();
    assert_eq!(
        (now.today.prompts, now.today.tokens, now.today.cost_usd, now.tasks_done_today),
        (2, 355, Some(Usd(0.25)), 1)
    );

    let overview = app.project_overview("/work/app".into()).unwrap();
    assert_eq!(overview.days[26..].iter().map(|day| day.prompts).collect::<Vec<_>>(), [0, 1, 0, 2]);
    assert_eq!((overview.days[29].clone(), overview.lists.len()), (now.today, 1));
    assert!(app.project_overview("/work/other".into()).unwrap().days.iter().all(|day| day.tokens == 0));
}

#[test]
fn each_session_leads_back_to_its_editor_or_its_shell() {
    let home = Home::new();
    home.write_log(CLINE_TASKS, "1", &[], START);
    let mut log = home.transcript(SESSION);
    log.extra = json!({ "cwd": "/work/it's $(here)" });
    log.user("Go");
    home.transcript("a;b").user("Go");
    set_clock(START + MINUTE);
    let way_back = |platform, id| {
        let mut env = home.timed_env();
        home.timed_app().sync().unwrap();
        env.account.platform = platform;
        state_of(&Yardlight::new(env, Options::default()).unwrap(), id).unwrap().way_back
    };
    assert_eq!(way_back(Platform::Linux, "1").editor.unwrap().url, "vscode://file/work/app?windowId=_blank");
    let command = |platform, id| way_back(platform, id).resume_command;
    assert_eq!(
        command(Platform::Linux, SESSION).unwrap(),
        format!(r#"cd "/work/it's "'$(here)' && claude --resume {SESSION}"#)
    );
    assert_eq!(
        command(Platform::Windows, SESSION).unwrap(),
        format!("cd -LiteralPath '/work/it''s $(here)'; if ($?) {{ claude --resume {SESSION} }}")
    );
    assert_eq!(command(Platform::Linux, "a;b"), None);
    assert!(
        is_editor_url("cursor://file/work")
            && !is_editor_url("vscode://some.extension/run")
            && !is_editor_url("x://file/a")
    );
}

/// A lookout on the real clock. Each step ends in a notice, which shows what was not told before it.
struct Watcher {
    home: Home,
    app: Arc<Yardlight>,
    tray_updates: TrayUpdates,
    tray_model: TrayModel,
}

impl Watcher {
    async fn start(home: Home) -> Self {
        let app = Arc::new(home.app());
        app.sync().unwrap();
        let mut tray_updates = TrayUpdates::new(app.clone());
        let tray_model = tray_updates.next().await.tray_model.unwrap();
        Self { home, app, tray_updates, tray_model }
    }

    async fn write(&mut self, id: &str, tail: &[Value]) {
        self.home.write_log(CLINE_TASKS, id, tail, Timestamp::now().millis());
        self.app.sync().unwrap();
        let sighting = self.tray_updates.next().await;
        assert_eq!(sighting.notice, None);
        self.tray_model = sighting.tray_model.unwrap();
    }

    async fn notice(&mut self) -> Notice {
        loop {
            if let Some(notice) =
                tokio::time::timeout(Duration::from_secs(20), self.tray_updates.next()).await.unwrap().notice
            {
                return notice;
            }
        }
    }
}

#[tokio::test]
async fn a_change_is_told_once_a_burst_together_and_history_never() {
    let home = Home::new();
    home.write_log(CLINE_TASKS, "old", &[ask("followup", "Old?")], Timestamp::now().millis());
    let mut watcher = Watcher::start(home).await;
    assert_eq!(
        (watcher.tray_model.lamp, watcher.tray_model.summary.as_str()),
        (Lamp::NeedsYou, "1 needs you")
    );

    watcher.write("1", &[ask("command", "rm \u{1b}[2J-rf build")]).await;
    let notice = watcher.notice().await;
    assert_eq!(
        (notice.title.as_str(), notice.body.as_str()),
        ("Needs you: Job 1", "app · Cline wants to run rm [2J-rf build")
    );
    assert_eq!(notice.place, Place::session("1", None));

    // Written together, since a slow machine could otherwise end the burst between them.
    let now = Timestamp::now().millis();
    watcher.home.write_log(CLINE_TASKS, "found", &done(), now - HOUR);
    watcher.home.write_log(CLINE_TASKS, "2", &done(), now);
    watcher.home.write_log(CLINE_TASKS, "3", &done(), now);
    watcher.write("4", &[ask("api_req_failed", "429")]).await;
    assert_eq!(watcher.notice().await.title, "1 agent failed, 2 agents finished");
    assert_eq!(
        (watcher.tray_model.summary.as_str(), watcher.tray_model.badge.as_str()),
        ("2 need you · 1 failed · 3 finished", "◆2")
    );
}

#[tokio::test]
async fn a_kind_that_is_off_and_a_question_that_is_answered_at_once_are_not_told() {
    let mut watcher = Watcher::start(Home::new()).await;
    assert_eq!(watcher.tray_model.lamp, Lamp::Idle);
    watcher.app.set_notifications(Notifications { finished: false, ..Notifications::default() }).unwrap();
    watcher.write("1", &[ask("followup", "Which?")]).await;
    watcher.write("1", &[]).await;
    assert_eq!(watcher.tray_model.lamp, Lamp::Working);
    assert_eq!(watcher.tray_model.sections[0].items[0].label, "Job 1 · app · <1m");
    watcher.home.write_log(CLINE_TASKS, "2", &done(), Timestamp::now().millis());
    watcher.write("3", &[ask("api_req_failed", "429")]).await;
    assert_eq!(watcher.notice().await.title, "Failed: Job 3");
}

#[test]
fn the_demo_has_someone_in_every_group_and_no_problem() {
    let app = Yardlight::new(Home::new().env(), Options { demo: true, watch: false }).unwrap();
    let now = app.sync().and_then(|_| app.now()).unwrap();
    for state in [State::NeedsYou, State::Working, State::Failed, State::Finished] {
        assert!(now.sessions.iter().any(|session| session.state == state), "{state:?}");
    }
    assert_eq!(
        (now.collisions.len(), now.ready.is_empty(), app.status().unwrap().problem_count),
        (1, false, 0)
    );
}

#[test]
fn claude_code_in_an_editor_opens_the_one_that_the_person_chose() {
    let home = Home::new();
    let mut transcript = home.transcript(SESSION);
    transcript.extra = json!({ "entrypoint": "claude-vscode" });
    transcript.user("Go");
    let app = home.timed_app();
    app.sync().unwrap();
    assert_eq!(app.set_editor("Notepad".into()).unwrap_err().code, ErrorCode::InvalidArgument);
    app.set_editor("Cursor".into()).unwrap();
    let link = app.now().unwrap().sessions.remove(0).way_back.editor.unwrap();
    assert!(link.url == "cursor://file/work/app?windowId=_blank" && is_editor_url(&link.url));

    home.register("busy", START, json!({ "entrypoint": "cli" }));
    assert!(
        home.timed_app().now().unwrap().sessions[0].way_back.editor.is_none(),
        "it was resumed in a terminal"
    );
}
