//! Usage on the command line and over HTTP and MCP, and the status line.

#[cfg(unix)]
use std::fs;

use serde_json::json;

use crate::{
    Home,
    running::{Mcp, Server},
};

#[test]
fn usage_prices_and_the_report_agree_everywhere() {
    let home = Home::with(&["two-prompts"]);
    let (usage, server) = (home.json(&["usage", "--by", "month"]), Server::start(&home, None));
    let session = &home.json(&["sessions"])["sessions"][0];
    assert_eq!(
        (&usage["rows"][0]["key"], &usage["total"]["spentUsd"]),
        (&json!("2026-01"), &session["costUsd"])
    );
    assert_eq!(session["spentUsd"], session["costUsd"]);
    assert_eq!(server.get("/api/usage?by=month").1, usage);
    let mut mcp = Mcp::from(home.command(&["mcp", "--all-projects"]));
    assert_eq!(mcp.call("usage", json!({ "by": "month" })).1["rows"], usage["rows"]);
    mcp.end();
    assert!(home.text(&["usage", "--by", "agent", "--format", "csv"]).contains("\ncline,Cline,"));
    assert!(home.text(&["report", "--since", "2026-01-01", "--until", "2026-01-01"]).contains("## toolbox"));

    assert!(home.text(&["prices", "--set", "own", "--input", "1", "--output", "2.5"]).contains("$2.5"));
    assert_eq!(
        home.text(&["budget", "--daily", "5"]),
        "Daily budget: $5.00. Spent today: nothing\nMonthly budget: none. Spent this month: nothing\n"
    );
    for command in ["usage", "report"] {
        let said = home.command(&[command, "--project", "tolbox"]).output().unwrap().stderr;
        assert!(String::from_utf8(said).unwrap().contains("No session of a project \"tolbox\""));
        home.text(&[command, "--project", "toolbox"]);
    }
    assert_eq!(server.get("/api/usage?project=tolbox").0, 404);
    for incomplete in [json!({}), json!({ "model": "own" })] {
        assert_eq!(server.put("/api/prices", incomplete).0, 400);
    }
    assert_eq!(server.get("/api/prices").1["own"]["own"]["output"], 2.5);
    assert_eq!(server.get("/api/usage?since=2026-02-01&until=2026-01-01").0, 400);
}

#[cfg(unix)]
#[test]
fn the_status_line_passes_the_persons_own_through_and_is_removed_without_a_trace() {
    use std::{io::Write, process::Stdio};
    let own = json!({ "type": "command", "command": "printf 'it'\\''s '; cat; exit 3 # mine", "padding": 1 });
    let input =
        json!({ "session_id": "s", "rate_limits": { "seven_day": { "used_percentage": 12.4 } } }).to_string();
    for (before, printed, code) in [
        (json!({ "statusLine": own }), format!("it's {input}"), 3),
        (
            json!({ "statusLine": { "type": "command", "command": "echo 'not yardlight statusline'" } }),
            "not yardlight statusline\n".into(),
            0,
        ),
        (json!({ "a": 1 }), "week 12%\n".into(), 0),
    ] {
        let home = Home::with(&[]);
        let (file, before) = (home.path().join(".claude/settings.json"), format!("{before:#}\n"));
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(&file, &before).unwrap();
        assert_eq!(
            [0, 1].map(|_| home.json(&["statusline", "install", "--yes"])["changed"].clone()),
            [true, false]
        );
        assert_eq!(home.json(&["statusline", "status"])["statusLine"], "installed");

        let settings: serde_json::Value = serde_json::from_slice(&fs::read(&file).unwrap()).unwrap();
        let run = |command: &str| {
            let mut shell = home.command_of("/bin/sh".as_ref(), &["-c", command]);
            let mut running = shell.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
            running.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
            let output = running.wait_with_output().unwrap();
            (String::from_utf8(output.stdout).unwrap(), output.status.code())
        };
        let command = settings["statusLine"]["command"].as_str().unwrap();
        assert_eq!(run(command), (printed.clone(), Some(code)));
        if command.contains("# mine") {
            assert_eq!(run(&command.replace("yardlight", "deleted")), (printed, Some(code)));
        }
        assert!(home.text(&["now"]).contains("Claude Code: weekly 12% (read <1m ago)"));

        home.json(&["statusline", "uninstall", "--yes"]);
        assert_eq!(fs::read_to_string(&file).unwrap(), before);
    }
}
