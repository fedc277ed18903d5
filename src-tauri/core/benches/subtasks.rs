//! How long the subtasks of a 10 MB task take, from its files to the reply.
//!
//! Run with `cargo bench -p yardlight-core`.

#[allow(dead_code)]
#[path = "../tests/core/support.rs"]
mod support;

/// What `support` needs of the tests: no process is seen.
mod agents {
    use yardlight_core::programs::{Program, Running};

    pub fn running(_: &Program) -> Option<Vec<Running>> {
        None
    }
}

use std::{fs, time::Instant};

use serde_json::json;
use support::{ClineTask, HISTORY, Home, LOG};
use yardlight_core::api::Target;

const RUNS: usize = 30;

/// A prompt every ten requests. Each request reads, edits, or runs a command with output.
fn task(prompts: usize, lines_per_file: usize) -> ClineTask {
    let source: String = (0..lines_per_file)
        .map(|line| format!("  const total{line} = format(\"prix é\", rows[{line}]); // <b>\n"))
        .collect();
    let (old, new) =
        (&source[..source.len() / 8].rsplit_once('\n').map_or("", |(head, _)| head), "  const total = 0;");
    let diff = format!("------- SEARCH\n{old}\n=======\n{new}\n{old}\n+++++++ REPLACE");
    let mut task = ClineTask::started("Tidy the report module");
    for prompt in 0..prompts {
        for _ in 0..3 {
            task.say("text", "Reading it first.")
                .say("tool", r#"{"tool":"readFile","path":"src/report.ts"}"#);
            task.reply("Reading it first.\n<read_file>\n<path>src/report.ts</path>\n</read_file>");
            task.send(&format!("[read_file for 'src/report.ts'] Result:\n{source}"));
            task.say(
                "tool",
                &json!({ "tool": "editedExistingFile", "path": "src/report.ts", "content": diff })
                    .to_string(),
            );
            task.reply(&format!(
                "<replace_in_file>\n<path>src/report.ts</path>\n<diff>\n{diff}\n</diff>\n</replace_in_file>"
            ));
            task.send(&format!("[replace_in_file for 'src/report.ts'] Result:\n{source}"));
            task.ask("command", "npm test")
                .reply("<execute_command>\n<command>npm test</command>\n</execute_command>");
            for _ in 0..10 {
                task.ask("command_output", "✓ formats a total");
            }
            task.send("[execute_command for 'npm test'] Result:\n10 passed");
        }
        task.complete().follow_up(&format!("Now section {prompt}"));
    }
    task
}

fn main() {
    for (name, prompts, lines_per_file) in [("few large messages", 20, 600), ("many small messages", 255, 44)]
    {
        let home = Home::new();
        let (app, folder) = (home.app(), home.at("task"));
        let task = task(prompts, lines_per_file);
        task.save(&folder);
        let bytes: u64 =
            [LOG, HISTORY].iter().map(|file| fs::metadata(folder.join(file)).unwrap().len()).sum();
        let mut millis: Vec<_> = (0..RUNS)
            .map(|_| {
                let start = Instant::now();
                assert_eq!(app.subtasks(Target::Path(&folder)).unwrap().subtasks.len(), prompts + 1);
                start.elapsed().as_secs_f64() * 1000.0
            })
            .collect();
        millis.sort_by(f64::total_cmp);
        let (megabytes, messages) = (bytes as f64 / 1e6, task.history.len());
        println!(
            "{name}: {megabytes:.1} MB, {messages} messages: median {:.0} ms, slowest {:.0} ms",
            millis[RUNS / 2],
            millis[RUNS - 1]
        );
    }
}
