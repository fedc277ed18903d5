//! Prices, usage, allowance and the report.

use std::fs;

use serde_json::{Value, json};
use yardlight_core::{Yardlight, api::*, model::*, spool_status_line};

use crate::{
    agents::{Performer, Stage, codex::Codex, turn},
    claude::*,
    states::*,
    support::*,
};

const MODEL: &str = "claude-opus-4-6";

impl Transcript {
    fn reply(&mut self, model: &str, usage: Value) -> &mut Self {
        let content = json!([{ "type": "text", "text": "Rounded the total. It has two places now." }]);
        let message = json!({ "id": format!("m{}", self.count), "model": model, "content": content, "stop_reason": "end_turn", "usage": usage });
        self.record(json!({ "type": "assistant", "message": message }))
    }

    /// It costs half a dollar.
    fn spend(&mut self) -> &mut Self {
        self.reply(MODEL, json!({ "input_tokens": 50_000, "output_tokens": 10_000 }))
    }
}

fn usage(app: &Yardlight, by: Grouping, query: UsageQuery) -> Usage {
    app.sync().unwrap();
    Zone::named("UTC").unwrap().apply(|| app.usage(UsageQuery { by: Some(by), ..query })).unwrap()
}

/// Each as "label: spend".
fn rows(app: &Yardlight, by: Grouping, query: UsageQuery) -> Vec<String> {
    usage(app, by, query).rows.iter().map(|row| format!("{}: {}", row.label, row.spend)).collect()
}

#[test]
fn a_request_has_the_price_of_its_own_day_model_tier_speed_and_cache_lifetime() {
    const APRIL: i64 = START + 100 * 24 * HOUR;
    let hour = json!({ "cache_creation_input_tokens": 100_000, "cache_creation": { "ephemeral_1h_input_tokens": 40_000 } });
    let cases = [
        (
            MODEL,
            START,
            json!({ "input_tokens": 100_000, "output_tokens": 1000, "speed": "standard" }),
            Some(0.525),
        ),
        // Past 200,000 with the cache's, all of it was dearer, until that tier was dropped in March.
        (MODEL, START, json!({ "input_tokens": 100_000, "cache_read_input_tokens": 150_000 }), Some(1.15)),
        (MODEL, APRIL, json!({ "input_tokens": 100_000, "cache_read_input_tokens": 150_000 }), Some(0.575)),
        (MODEL, APRIL, hour, Some(0.775)),
        (MODEL, APRIL, json!({ "input_tokens": 100_000, "speed": "fast" }), Some(3.0)),
        (
            MODEL,
            APRIL,
            json!({ "input_tokens": 1000, "server_tool_use": { "web_search_requests": 2 } }),
            Some(0.025),
        ),
        ("anthropic/claude-opus-4.6", APRIL, json!({ "input_tokens": 100_000 }), Some(0.5)),
        ("claude-haiku-4-5", APRIL, json!({ "input_tokens": 100_000, "speed": "fast" }), None),
        ("claude-unheard-of", APRIL, json!({ "input_tokens": 100_000 }), None),
    ];
    for (model, millis, counts, wanted) in cases {
        let home = Home::new();
        let mut log = home.transcript(SESSION);
        log.millis = millis;
        log.user("Go").reply(model, counts.clone());
        let Spend { spent_usd, unpriced_requests, .. } =
            usage(&home.app(), Grouping::Day, UsageQuery::default()).total.spend;
        assert_eq!(
            (spent_usd, unpriced_requests),
            (wanted.map(Usd), u32::from(wanted.is_none())),
            "{model} {counts}"
        );
    }
}

/// A dollar and a half estimated, with a subagent's third, a cent logged, and one request unpriced.
fn mixed() -> Home {
    let home = Home::new();
    let mut log = home.transcript(SESSION);
    log.user("Round the total").spend();
    let mut helper = home.subagent("a1", json!({}));
    (helper.millis, helper.extra) = (log.millis, json!({ "cwd": "/work/elsewhere" }));
    helper.user("Help").spend();
    log.millis = START + 35 * 24 * HOUR;
    log.user("=1+1").spend().reply("home-made", json!({ "input_tokens": 2_000_000 }));
    log.record(json!({ "type": "cost-state", "totalCostUSD": 9.0 }));
    ClineTask::started("Other work").complete().save(&home.task_folder("1"));
    home
}

#[test]
fn rows_add_up_however_they_are_grouped_and_a_child_counts_once_for_its_parent() {
    let (home, all) = (mixed(), UsageQuery::default);
    let app = home.app();
    let later = "~$0.50 + 1 unpriced request";
    assert_eq!(rows(&app, Grouping::Month, all()), ["2026-01: ~$1.01".into(), format!("2026-02: {later}")]);
    assert_eq!(rows(&app, Grouping::Week, all()), ["2026-W01: ~$1.01".into(), format!("2026-W06: {later}")]);
    assert_eq!(
        rows(&app, Grouping::Project, all()),
        ["app: ~$1.50 + 1 unpriced request", "No project: $0.01"]
    );
    assert_eq!(
        rows(&app, Grouping::Model, all()),
        ["claude-opus-4-6: ~$1.50", "No model: $0.01", "home-made: unpriced"]
    );
    let own = UsageQuery { session: Some(SESSION[..4].into()), ..all() };
    assert_eq!(
        rows(&app, Grouping::Prompt, own),
        ["#0 Round the total: ~$1.00".into(), format!("#1 =1+1: {later}")]
    );
    for by in <Grouping as strum::VariantArray>::VARIANTS {
        let Usage { rows, total, .. } = usage(&app, *by, UsageQuery { limit: Some(1), ..all() });
        assert_eq!(
            [Usd::total(rows.iter().map(|it| it.spend.spent_usd)), total.spend.spent_usd],
            [Some(Usd(1.51)); 2]
        );
        assert_eq!(rows.iter().map(|it| it.tokens).sum::<Tokens>(), total.tokens);
    }
    // Both bounds lie inside one quarter of an hour.
    let (since, until) = (time(START + 2500).map(When::At), time(START + 3500).map(When::At));
    assert_eq!(rows(&app, Grouping::Agent, UsageQuery { since, until, ..all() }), ["Claude Code: ~$0.50"]);

    let session = app.session(SESSION.into()).unwrap();
    assert_eq!((session.summary.cost_usd, session.summary.spend.spent_usd), (Some(Usd(9.0)), Some(Usd(1.5))));
    assert_eq!(session.outline.subtasks[1].spend.to_string(), later);
    let in_samoa = Zone::named("Pacific/Pago_Pago").unwrap().apply(|| app.usage(all())).unwrap();
    assert_eq!(in_samoa.rows[0].key.as_deref(), Some("2025-12-31"));
}

#[test]
fn all_figures_follow_a_new_price_and_a_bad_table_changes_nothing() {
    let home = mixed();
    let (app, file) = (home.app(), home.at("prices.json"));
    let spent = || usage(&home.app(), Grouping::Day, UsageQuery::default()).total.spend.to_string();
    assert_eq!(spent(), "~$1.51 + 1 unpriced request");
    app.set_own_price(
        "Home-Made".into(),
        Some(OwnPrice { input: Usd(1.0), output: Usd(1.0), cache_read: None, cache_write: None }),
    )
    .unwrap();
    assert_eq!(spent(), "~$3.51");

    let model = json!({ "id": MODEL, "match": { "equals": MODEL }, "prices": { "input_mtok": 20, "output_mtok": 0.0 } });
    let table = json!([{ "id": "v", "name": "V", "api_pattern": "x", "model_match": { "contains": "claude" }, "models": [model] }]);
    write(&file, &format!("\u{feff}{table}"));
    assert_eq!(app.set_price_table(Some(text(&file))).unwrap().table_file, Some(text(&file)));
    for bad in ["[{", "[]", "{}", &table.to_string().replace("20", "-20")] {
        write(&file, bad);
        let message = app.set_price_table(Some(text(&file))).unwrap_err().message;
        assert!(
            message.contains("prices.json is not a price table") && message.ends_with("The old prices stay."),
            "{message}"
        );
    }
    fs::remove_file(&file).unwrap();
    assert_eq!(
        (spent(), app.session(SESSION.into()).unwrap().summary.spend.spent_usd),
        ("~$5.01".into(), Some(Usd(5.0)))
    );
    app.set_price_table(None).unwrap();
    app.set_own_price("Home-Made".into(), None).unwrap();
    assert_eq!(spent(), "~$1.51 + 1 unpriced request");
}

#[test]
fn a_placeholder_is_marked_and_a_cell_is_never_a_formula() {
    let home = Home::new();
    let mut log = home.transcript(SESSION);
    log.user("=cmd|'/c calc'!A1;+2, \"x\"")
        .block("a", json!({ "type": "text", "text": "Long. ".repeat(100) }), 2)
        .say("Short.");
    let app = home.app();
    assert_eq!(usage(&app, Grouping::Day, UsageQuery::default()).total.placeholder_requests, 1);
    let sheet =
        app.usage_csv(UsageQuery { by: Some(Grouping::Session), ..UsageQuery::default() }).unwrap().content;
    assert_eq!(
        sheet.lines().nth(1).unwrap(),
        format!("{SESSION},\"'=cmd|'/c calc'!A1;'+2, \"\"x\"\"\",2,20,7,200,0,,,,2,1")
    );
}

#[test]
fn a_budget_is_told_of_once_a_day() {
    let home = Home::new();
    set_clock(START + MINUTE);
    let (mut log, app) = (home.transcript(SESSION), home.timed_app());
    app.set_budget(Budget { daily_usd: Some(Usd(0.8)), monthly_usd: None }).unwrap();
    let told = || app.sync().and_then(|_| home.timed_app().budget_notice()).unwrap().map(|it| it.body);
    for _ in 0..2 {
        log.user("Go").spend();
        assert_eq!(told(), None);
        log.spend();
        assert_eq!([told(), told()], [Some("~$1.00 was spent today.".into()), None]);
        log.millis = pass(24 * HOUR);
    }
}

#[test]
fn codex_tells_its_allowance_its_context_and_when_it_can_go_on() {
    let stage = Stage::new("codex");
    let mut codex = Codex::new(&stage.home, true);
    codex.launch();
    turn(&mut codex, "Go", "Done.");
    codex.prompt("More");
    let week = json!({ "used_percent": 100.0, "window_minutes": 10_080, "resets_at": START / 1000 + 7230 });
    let limits = json!({ "limit_id": "codex", "primary": week, "secondary": null });
    codex.event("token_count", json!({ "info": { "model_context_window": 440 }, "rate_limits": limits }));
    stage.is("Working");
    let context = stage.app.now().unwrap().sessions.remove(0).context.unwrap();
    assert_eq!((context.tokens, context.window, context.is_reported), (110, Some(440), true));
    assert_eq!(stage.app.allowance_lines().unwrap(), ["Codex: weekly 100%, resets in 2h (read <1m ago)"]);

    codex.fail("You've hit your usage limit.");
    stage.is("Failed");
    assert_eq!(stage.app.now().unwrap().sessions[0].resumes_at, time(START + 7_230_000));
    pass(3 * HOUR);
    assert_eq!(stage.app.allowance_lines().unwrap(), ["Codex: weekly has reset since (read 3h ago)"]);
}

#[test]
fn a_status_line_gives_the_allowance_and_an_idle_sessions_old_figures_do_not_lower_it() {
    let home = Home::new();
    set_clock(START + 10 * SECOND);
    let (mut log, app) = (home.transcript(SESSION), home.timed_app());
    log.user("Go").spend().user("More");
    app.sync().unwrap();
    let window =
        || app.now().unwrap().sessions.remove(0).context.map(|it| (it.tokens, it.window, it.is_reported));
    assert_eq!(window(), Some((60_000, Some(1_000_000), false)));
    for (used, resets_at, wanted) in [(40, 3600, 40.0), (25, 3600, 40.0), (3, 20_000, 3.0), (41, 3600, 3.0)] {
        let limits =
            json!({ "five_hour": { "used_percentage": used, "resets_at": START / 1000 + resets_at } });
        let input = json!({ "session_id": SESSION, "rate_limits": limits, "context_window": { "context_window_size": 200_000 } });
        pass(SECOND);
        assert_eq!(
            spool_status_line(&home.timed_env(), None, input.to_string().as_bytes()),
            Some(format!("5h {used}%"))
        );
        app.sync().unwrap();
        assert_eq!(app.now().unwrap().allowances[0].used_percent, wanted);
    }
    assert_eq!(window(), Some((60_000, Some(200_000), true)));

    let text = json!([{ "type": "text", "text": "You've hit your limit · resets 3:30pm (Europe/Berlin)" }]);
    log.record(
        json!({ "type": "assistant", "isApiErrorMessage": true, "message": { "id": "e", "content": text } }),
    );
    app.sync().unwrap();
    assert_eq!(app.now().unwrap().sessions[0].resumes_at, Timestamp::parse("2026-01-01T14:30:00Z"));
}

#[test]
fn a_report_tells_by_project_what_came_of_the_day_and_what_is_open() {
    let home = Home::with_plan();
    set_clock(START + HOUR);
    let (app, mut log) = (home.timed_app(), home.transcript_in(SESSION, home.project().as_ref()));
    log.millis = START - 48 * HOUR;
    log.user("Some older work in the cart").run("git commit", "[main 0000000] Older").say("Done.").millis =
        START;
    log.user("Round the <b>total</b> to two places").call(&Call::todos(&[("Own to-do", "completed")]));
    log.run(
        "git commit -am x && gh pr create",
        "[main 1a2b3c4] Round the total\nhttps://example.com/shop/pull/7",
    )
    .spend();
    home.transcript_in(OTHER_SESSION, home.project().as_ref()).user("Look into the slow checkout page");
    app.sync().unwrap();
    app.set_status(TaskAddress { project_root: home.project(), tag: None, id: "5.2".into() }, "done")
        .unwrap();

    let report = Zone::named("UTC").unwrap().apply(|| app.report(ReportQuery::default())).unwrap();
    let wanted = [
        "# Work on Thu 1 Jan 2026\n",
        "\n2 prompts · 5s active · about $0.50 + 2 unpriced requests\n",
        "- Round the \\<b>total\\</b> to two places → Rounded the total. It has two places now.\n",
        "**Tasks done**\n\n- 5",
        "**Commits**\n\n- `1a2b3c4` Round the total\n\n**Pull requests**\n\n- https://example.com/shop/pull/7\n",
        "**Still open**\n\n- Look into the slow checkout page (not finished)\n",
    ];
    wanted.iter().for_each(|part| assert!(report.contains(part), "{part}\n{report}"));
    assert!(!report.contains("Own to-do") && !report.contains("lder"), "{report}");
    let ever = app.report(ReportQuery { since: "all".parse().ok(), ..ReportQuery::default() }).unwrap();
    assert!(ever.starts_with("# All work up to ") && ever.contains("`0000000` Older"), "{ever}");
    let empty = app.report(ReportQuery { until: Some(When::DaysAgo(30)), ..ReportQuery::default() }).unwrap();
    assert!(empty.ends_with("Nothing was done with an agent in this time.\n"));
}

#[test]
fn a_report_gives_each_request_its_own_result_and_leaves_out_small_talk() {
    let home = Home::new();
    set_clock(START + HOUR);
    let mut log = home.transcript(SESSION);
    for (asked, said) in [
        ("Move the filter icon", "Perfect! The icon in list.tsx is first now."),
        ("Pad the button", "All done. Here's a summary of the changes:"),
        ("hello", "Hello! How can I assist you today?"),
        ("ok, do it", "Done. Opened a pull request."),
        ("修复登录页面的错误", "好"),
    ] {
        log.user(asked).say(said);
    }
    log.user("Rename the cart module")
        .user("please continue")
        .say("Renamed it to basket.")
        .user("Drop the old table")
        .user("[Request interrupted by user]")
        .user("Careful, there are thousands of rows");
    let app = home.timed_app();
    app.sync().unwrap();
    let report = Zone::named("UTC").unwrap().apply(|| app.report(ReportQuery::default())).unwrap();
    let lines: Vec<_> = report.lines().filter_map(|line| line.strip_prefix("- ")).collect();
    let wanted = [
        "Move the filter icon → The icon in list.tsx is first now.",
        "Pad the button",
        "Opened a pull request.",
        "修复登录页面的错误",
        "Rename the cart module → Renamed it to basket.",
        "Drop the old table (not finished)",
    ];
    assert_eq!(lines, wanted);
}

#[test]
fn a_report_and_now_keep_the_words_as_they_were_written() {
    let home = Home::new();
    set_clock(START + HOUR);
    let mut log = home.transcript_in(SESSION, "/home/ann/shop".as_ref());
    let cases = [
        ("Port the C# parser to F# today", "Port the C# parser to F# today"),
        (
            "Tidy src/home/ann/index.tsx and the route /home/feed",
            "Tidy src/home/ann/index.tsx and the route /home/feed",
        ),
        ("Read /home/ann/shop/read_me.md first", "Read ~/shop/read_me.md first"),
        ("Compute 2**10 and a ** b in __init__.py", r"Compute 2\*\*10 and a \*\* b in \_\_init\_\_.py"),
    ];
    for (asked, _) in cases {
        log.user(asked).say("Done.");
    }
    log.user("ok").say("**Set** the **`limit`** to 2**10 for **kwargs, `a**b**` and all[0](x); see [this](https://example.com).");
    let app = home.timed_app();
    app.sync().unwrap();
    let report = app.report(ReportQuery { since: "all".parse().ok(), ..ReportQuery::default() }).unwrap();
    let lines: Vec<_> = report.lines().filter_map(|line| line.strip_prefix("- ")).collect();
    assert_eq!(lines[..4], cases.map(|(_, shown)| shown));
    let reason = &app.now().unwrap().sessions[0].reason;
    assert!(
        reason.contains("Set the limit to 2**10 for **kwargs, a**b** and all[0](x); see this."),
        "{reason}"
    );
}

#[test]
fn a_report_shows_no_part_of_a_home_folders_name_wherever_a_line_is_cut() {
    let home = Home::new();
    set_clock(START + HOUR);
    let mut log = home.transcript_in(SESSION, "/home/zed@example.com/shop".as_ref());
    for length in (70..100).step_by(3) {
        log.user(format!("Read {} /home/zed@example.com/shop/notes.md", "a".repeat(length))).say("Done.");
    }
    let app = home.timed_app();
    app.sync().unwrap();
    let report = app.report(ReportQuery { since: "all".parse().ok(), ..ReportQuery::default() }).unwrap();
    assert!(report.contains(" ~…") && !report.contains("/z") && !report.contains('@'), "{report}");
}

#[test]
fn a_subagent_has_a_usage_of_its_own() {
    let home = Home::new();
    home.transcript(SESSION).user("Go").spend();
    let mut helper = home.subagent("a1", json!({}));
    helper.count = 100;
    helper.user("Look").spend().spend();
    let spent = |id: String| {
        let query = UsageQuery { session: Some(id), ..UsageQuery::default() };
        usage(&home.app(), Grouping::Model, query).total.requests
    };
    assert_eq!((spent(SESSION.into()), spent(format!("{SESSION}__agent-a1"))), (3, 2));
}

#[test]
fn the_tasks_of_one_prompt_share_its_cost() {
    let home = Home::with_plan();
    let (app, mut log) = (home.app(), home.transcript_in(SESSION, home.project().as_ref()));
    log.user("Go").run("tm set-status 5,5.2 done", "").run("tm set-status 6 in-progress", "").spend();
    log.user("Go on").spend().user("More").run("tm set-status 7 done", "").spend();
    app.sync().unwrap();
    let plan = app.plan(home.project(), None).unwrap();
    let cents = |id| (plan.row(id).unwrap().sessions[0].spend.spent_usd.unwrap().0 * 100.0).round();
    assert_eq!(["5", "5.2", "6", "7"].map(cents), [25.0, 25.0, 75.0, 50.0]);
}

#[test]
fn a_report_has_every_pull_request_a_finished_task_and_the_tasks_of_other_tags() {
    let home = Home::with_plan();
    set_clock(START + HOUR);
    let app = home.timed_app();
    let mut log = home.transcript_in(SESSION, home.project().as_ref());
    log.user(app.hand_out(home.address("7"), true, usize::MAX).unwrap().prompt);
    log.run("gh pr create", "https://example.com/shop/pull/1")
        .run("gh pr create", "https://example.com/shop/pull/2");
    log.say("The dark theme is in.");
    app.sync().unwrap();
    app.finish_task(SESSION.into(), None).unwrap();
    app.set_status(TaskAddress { tag: Some("later".into()), ..home.address("6") }, "done").unwrap();
    let report = app.report(ReportQuery::default()).unwrap();
    let wanted = [
        "- 7 Dark mode\n- 6 Card expiry reminders (tag later)\n",
        "pull/1\n- https://example.com/shop/pull/2\n",
    ];
    wanted.iter().for_each(|part| assert!(report.contains(part), "{part}\n{report}"));
}
