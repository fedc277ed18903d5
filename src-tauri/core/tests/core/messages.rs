//! What the tabs of a session are made from.

use std::fs;

use serde_json::json;
use yardlight_core::{api::*, model::*};

use crate::support::*;

fn messages(home: &Home, id: &str) -> Vec<Message> {
    home.app().messages(id.into(), MessageQuery::default()).unwrap().messages
}

fn rows_of(task: &ClineTask) -> Vec<Message> {
    let home = Home::new();
    task.save(&home.task_folder("task"));
    messages(&home, "task")
}

fn calls(messages: &[Message]) -> Vec<&ToolCall> {
    messages.iter().flat_map(Message::tool_calls).collect()
}

fn calls_in_reply(reply: &str) -> Vec<ToolCall> {
    calls(&rows_of(ClineTask::started("Start").reply(reply))).into_iter().cloned().collect()
}

#[test]
fn results_fold_into_their_calls_and_leave_no_row() {
    let home = Home::new();
    home.add("two-prompts");
    let page = home.app().messages("two-prompts".into(), MessageQuery::default()).unwrap();
    assert_eq!(page.messages.iter().map(|row| row.index.unwrap()).collect::<Vec<_>>(), [0, 1, 3, 4, 5, 7]);
    assert_eq!(page.subtask_positions, [0, 3]);
    let write = calls(&page.messages)[0];
    assert_eq!((write.summary.as_str(), write.result.as_deref()), ("convert.py", Some("Saved.")));
    assert_eq!(write.edits[0].diff, "+def to_fahrenheit(celsius):\n+    return celsius * 9 / 5 + 32\n");
}

#[test]
fn native_results_are_paired_by_id_in_any_order() {
    let home = Home::new();
    home.add("native-tools");
    let messages = messages(&home, "native-tools");
    let results: Vec<_> =
        calls(&messages)[1..3].iter().map(|call| (call.result.as_deref().unwrap(), call.failed)).collect();
    assert_eq!(results, [("Saved.", false), ("Permission denied", true)]);
}

#[test]
fn a_written_file_keeps_the_tags_in_it() {
    let home = Home::new();
    home.add("tags-in-content");
    let messages = messages(&home, "tags-in-content");
    assert_eq!(
        messages[1].blocks[0],
        Block::Text { text: "A tag such as `<read_file>` starts a call.".into() }
    );
    let diff = &calls(&messages)[0].edits[0].diff;
    assert!(
        diff.starts_with("+# Tools\n") && diff.ends_with("+</execute_command>\n+\n+The end.\n"),
        "{diff}"
    );
}

#[test]
fn only_real_calls_count() {
    for (reply, expected) in [
        ("<thinking>I could <read_file><path>a</path></read_file></thinking> Not yet.", vec![]),
        ("<thinking>Left open <read_file><path>a</path></read_file>", vec!["read_file a"]),
        (
            "<execute_command><command>git log\n\n[Response interrupted by user]",
            vec!["execute_command git log"],
        ),
        (
            "<read_file><path>a</path>\n<read_file><path>b</path></read_file>",
            vec!["read_file a", "read_file b"],
        ),
        (
            "<read_file><args><file><path>a</path></file><file><path>b</path></file></args></read_file>",
            vec!["read_file a, b"],
        ),
        (
            "<write_to_file><path>a</path><content>x </content> y <list_files><path>.</path></list_files></content></write_to_file>",
            vec!["write_to_file a"],
        ),
        (
            "<write_to_file><path>a</path><content><content></content></write_to_file><read_file><path>b</path></read_file>",
            vec!["write_to_file a", "read_file b"],
        ),
        ("<div><path>a</path></div> and a < b > c", vec![]),
    ] {
        let found: Vec<_> =
            calls_in_reply(reply).iter().map(|call| format!("{} {}", call.name, call.summary)).collect();
        assert_eq!(found, expected, "{reply}");
    }
}

#[test]
fn every_way_of_writing_an_edit_gives_the_same_diff() {
    let roo = "<<<<<<< SEARCH\n:start_line:4\n-------\nkeep\nold\n=======\nkeep\nnew\n>>>>>>> REPLACE";
    for reply in [
        "<replace_in_file><path>a.ts</path><diff>\n------- SEARCH\nkeep\nold\n=======\nkeep\nnew\n+++++++ REPLACE\n</diff></replace_in_file>".into(),
        format!("<apply_diff><path>a.ts</path><diff>\n{}\n</diff></apply_diff>", roo.replace('\n', "\r\n")),
        format!("<apply_diff><args><file><path>a.ts</path><diff><content><![CDATA[\n{roo}\n]]></content></diff></file></args></apply_diff>"),
        "<search_and_replace><path>a.ts</path><search>keep\nold</search><replace>keep\nnew</replace></search_and_replace>".into(),
        "<apply_patch><input>*** Begin Patch\n*** Update File: a.ts\n keep\n-old\n+new\n*** End Patch</input></apply_patch>".into(),
    ] {
        assert_eq!(calls_in_reply(&reply)[0].edits, [Edit { path: "a.ts".into(), diff: " keep\n-old\n+new\n".into() }], "{reply}");
    }
}

#[test]
fn what_was_cut_from_the_history_is_rebuilt_from_the_log() {
    let home = Home::new();
    home.add("roo-condensed");
    let messages = messages(&home, "roo-condensed");
    let writes = messages.iter().flat_map(|row| {
        row.tool_calls().filter(|call| !call.edits.is_empty()).map(|call| (call.summary.as_str(), row.index))
    });
    assert_eq!(
        writes.collect::<Vec<_>>(),
        [("a.ts", None), ("b.ts", None), ("c.ts", None), ("d.ts", Some(3))]
    );
}

#[test]
fn a_reply_shows_while_it_is_written_and_once_when_it_is_saved() {
    let mut task = ClineTask::started("Start");
    task.say("reasoning", "Hmm.").say("text", "Looking");
    let expected = [Block::Thinking { text: "Hmm.".into() }, Block::Text { text: "Looking".into() }];
    let streaming = rows_of(&task);
    assert_eq!((streaming[1].index, streaming[1].blocks.as_slice()), (None, &expected[..]));
    let saved = rows_of(task.reply("Looking"));
    assert_eq!((saved.len(), saved[1].index, saved[1].blocks.as_slice()), (2, Some(1), &expected[..]));
}

#[test]
fn only_inline_raster_images_are_passed_on() {
    let mut task = ClineTask::started("Look");
    task.log[0]["images"] = json!([
        "data:image/png;base64,AAAA",
        "https://example.invalid/a.png",
        "data:image/svg+xml;base64,AAAA"
    ]);
    assert_eq!(rows_of(&task)[0].blocks[1..], [Block::Image { url: "data:image/png;base64,AAAA".into() }]);
}

#[test]
fn messages_are_filtered_and_paged() {
    let home = Home::new();
    home.add("native-tools");
    let page = |query| {
        let page = home.app().messages("native-tools".into(), query).unwrap();
        (
            page.total_count,
            page.messages.iter().map(|row| (row.position, row.blocks.len())).collect::<Vec<_>>(),
        )
    };
    assert_eq!(
        page(MessageQuery { only: Some(BlockFilter::Thinking), ..Default::default() }),
        (1, vec![(1, 1)])
    );
    assert_eq!(
        page(MessageQuery { tool: Some("write_to_file".into()), ..Default::default() }),
        (1, vec![(3, 1)])
    );
    assert_eq!(
        page(MessageQuery { subtask: Some(1), offset: Some(1), limit: Some(1), ..Default::default() }),
        (3, vec![(3, 2)])
    );
}

#[test]
fn the_outline_has_files_models_and_the_checklist() {
    let home = Home::new();
    let folder = home.add("native-tools");
    let metadata = json!({
        "files_in_context": [{ "path": "src\\prices.ts", "record_source": "user_edited" }, { "path": "notes.md", "record_source": "file_mentioned" }],
        "model_usage": [{ "model_id": "small", "mode": "plan" }, { "model_id": "small", "mode": "plan" }, { "model_id": "large", "mode": "act" }],
        "environment_history": [{ "os_name": "linux", "os_arch": "x64", "cline_version": "3.60.0" }],
    });
    fs::write(folder.join("task_metadata.json"), metadata.to_string()).unwrap();
    fs::write(
        folder.join("focus_chain_taskid_1.md"),
        "# List\r\n<!-- - [ ] no -->\r\n- [X] Plan\r\n    - [ ] Measure\r\n",
    )
    .unwrap();
    edit_items(&folder.join(LOG), |log| {
        log.extend(
            ["- [ ] Plan", "- [ ] Plan", "- [x] Plan"]
                .map(|list| json!({ "ts": 1, "type": "say", "say": "task_progress", "text": list })),
        );
    });

    let SessionDetail { summary, outline, .. } = home.app().session("native-tools".into()).unwrap();
    let files: Vec<_> = outline
        .files
        .iter()
        .map(|f| (f.path.as_str(), f.reads, f.lines_added, f.lines_removed, f.edited_by_user))
        .collect();
    assert_eq!(files, [("notes.md", 1, 0, 0, false), ("src/prices.ts", 0, 1, 1, true)]);
    assert_eq!((summary.model.as_deref(), outline.environment.models.len()), (Some("large"), 2));
    assert_eq!(summary.project.as_deref(), Some("/home/dev/code/toolbox"));
    let facts: Vec<_> = outline.environment.facts.iter().map(|fact| fact.value.as_str()).collect();
    assert_eq!(facts, ["VS Code", "3.60.0", "linux x64"]);
    let items: Vec<_> =
        outline.checklist.items.iter().map(|item| (item.text.as_str(), item.status, item.depth)).collect();
    assert_eq!(items, [("Plan", ItemStatus::Completed, 0), ("Measure", ItemStatus::Pending, 1)]);
    assert_eq!(
        outline.checklist.history.iter().map(|step| (step.done, step.total)).collect::<Vec<_>>(),
        [(0, 1), (1, 1)]
    );
}

#[test]
fn a_title_is_the_opening_of_the_prompt() {
    for (prompt, title) in [
        (
            "## **Fix the flaky checkout test** today\n\nIt fails often.",
            "## **Fix the flaky checkout test** today",
        ),
        ("Fix this:\n```\nlet x\n```", "Fix this: let x"),
        ("#12 is back", "#12 is back"),
        ("", "Task task"),
    ] {
        let home = Home::new();
        ClineTask::started(prompt).save(&home.task_folder("task"));
        assert_eq!(home.app().session("task".into()).unwrap().summary.title, title);
    }
}

#[test]
fn a_fence_around_a_call_is_left_out_of_the_prose() {
    let home = Home::new();
    let reply = "First.\n```xml\n<read_file><path>a.ts</path></read_file>\n```\n**Then** this.";
    ClineTask::started("Start").reply(reply).save(&home.task_folder("fenced"));
    let blocks = &home.app().messages("fenced".into(), MessageQuery::default()).unwrap().messages[1].blocks;
    let prose = |text: &str| Block::Text { text: text.into() };
    assert_eq!((&blocks[0], &blocks[2]), (&prose("First."), &prose("**Then** this.")));
}

#[test]
fn a_summary_is_shown_in_the_subtask_during_which_it_was_written() {
    let home = Home::new();
    home.add("roo-condensed");
    let rows = home.app().messages("roo-condensed".into(), MessageQuery::default()).unwrap().messages;
    let is_summary =
        |block: &Block| matches!(block, Block::Context { label, .. } if label.starts_with("Summary"));
    assert_eq!(rows.iter().find(|row| row.blocks.iter().any(is_summary)).unwrap().subtask_index, 1);
}
