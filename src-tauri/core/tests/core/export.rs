use std::fs;

use pulldown_cmark::{Event, Parser, Tag};
use serde_json::{Value, json};
use yardlight_core::{ErrorCode, api::*};

use crate::{claude::*, support::*};

fn export(
    folder: &std::path::Path,
    format: ExportFormat,
    subtask: Option<u32>,
) -> yardlight_core::Result<Export> {
    Home::new().app().export(Target::Path(folder), ExportOptions { format, subtask })
}

#[test]
fn one_subtask_as_markdown() {
    let export = export(&fixture("two-prompts"), ExportFormat::Markdown, Some(1)).unwrap();
    assert_eq!(export.file_name, "write-a-python-script-that-converts-subtask-1.md");
    let expected = "\
# Write a Python script that converts Celsius to Fahrenheit

Cline · /home/dev/code/toolbox · 2026-01-01T10:00:03.000Z · 2 subtasks · $0.05

## 1. Follow-up

2026-01-01T10:10:21.000Z · messages 4–7 · 2 tool calls · $0.03

> Now do the same in JavaScript

**write_to_file** convert.js

```diff
+export const toFahrenheit = (celsius) => (celsius * 9) / 5 + 32;
```

```
Saved.
```

**attempt_completion**

Added convert.js.
";
    assert_eq!(export.content, expected);
}

#[test]
fn a_session_or_a_subtask_as_json() {
    let counts = |subtask| {
        let json: Value = serde_json::from_str(
            &export(&fixture("two-prompts"), ExportFormat::Json, subtask).unwrap().content,
        )
        .unwrap();
        assert_eq!(json["session"]["id"], "two-prompts");
        ["subtasks", "messages"].map(|key| json[key].as_array().unwrap().len())
    };
    assert_eq!((counts(None), counts(Some(0))), ([2, 6], [1, 3]));
    assert_eq!(
        export(&fixture("two-prompts"), ExportFormat::Json, Some(2)).unwrap_err().code,
        ErrorCode::NotFound
    );
}

#[test]
fn output_cannot_break_out_of_its_fence() {
    let home = Home::new();
    let mut task = ClineTask::started("Show the readme");
    task.reply("<read_file><path>a.md</path></read_file>")
        .send("[read_file for 'a.md'] Result:\n```\n\x1b[31m# Heading")
        .save(&home.at("task"));
    assert!(
        export(&home.at("task"), ExportFormat::Markdown, None)
            .unwrap()
            .content
            .contains("````\n```\n[31m# Heading\n````")
    );
}

#[test]
fn an_export_never_replaces_an_agents_file() {
    let home = Home::new();
    let folder = home.add("two-prompts");
    let export = export(&folder, ExportFormat::Json, None).unwrap();
    assert_eq!(export.save(&folder.join(LOG)).unwrap_err().code, ErrorCode::InvalidArgument);
    assert_eq!(fs::read(folder.join(LOG)).unwrap(), fs::read(fixture("two-prompts").join(LOG)).unwrap());
}

#[test]
fn markup_escapes_and_link_schemes_stay_text() {
    let hostile = [
        "<script>alert(1)</script> and <img src=x onerror=alert(1)>",
        "<div>\n![pixel](http://127.0.0.1:1/p.png) [run](javascript:alert(1))\n</div>",
        "[a][b] <file:///etc/passwd> [c](JAVA&#83;CRIPT:x) [d](//host/share)\n\n[b]: vscode://open",
        "a | b\n-|-\n`x | <b>y</b>`",
        &format!("{}x{}", "[".repeat(30), "](data:,)".repeat(30)),
        "\u{1b}]0;title\u{7} \u{9b}2J \u{202e}txt.exe",
    ];
    for text in hostile {
        let home = Home::new();
        ClineTask::started(text).reply(text).save(&home.at("task"));
        for format in [ExportFormat::Markdown, ExportFormat::Json] {
            let content = export(&home.at("task"), format, None).unwrap().content;
            assert!(!content.contains(['\u{1b}', '\u{7}', '\u{9b}', '\u{202e}']), "{content}");
        }
        let markdown = export(&home.at("task"), ExportFormat::Markdown, None).unwrap().content;
        let is_live = |event: &Event| {
            matches!(
                event,
                Event::Html(_) | Event::InlineHtml(_) | Event::Start(Tag::Image { .. } | Tag::Link { .. })
            )
        };
        assert_eq!(
            Parser::new_ext(&markdown, pulldown_cmark::Options::ENABLE_TABLES).find(is_live),
            None,
            "{markdown}"
        );
    }

    let (home, harmless) = (
        Home::new(),
        "See [docs](https://example.com), [it](src/a.ts) and `Vec<u8>`:\n\n```html\n<b>[x](y:z)</b>\n```",
    );
    ClineTask::started("Start").reply(harmless).save(&home.at("task"));
    assert!(export(&home.at("task"), ExportFormat::Markdown, None).unwrap().content.contains(harmless));
}

#[test]
fn a_code_block_that_a_reply_left_open_ends_with_it() {
    for reply in ["```rust\nfn", "~~~\nfn", "````md\n```\nfn", "```\nwhole\n```", "- item\n  ```\n  fn"] {
        let home = Home::new();
        ClineTask::started("Go").reply(reply).follow_up("Again").save(&home.at("task"));
        let content = export(&home.at("task"), ExportFormat::Markdown, None).unwrap().content;
        let headings =
            Parser::new(&content).filter(|event| matches!(event, Event::Start(Tag::Heading { .. })));
        assert_eq!(headings.count(), 3, "{content}");
    }
}

fn markdown_of(home: &Home) -> String {
    home.app().export_session(SESSION.into(), ExportOptions::default()).unwrap().content
}

#[test]
fn a_prompt_and_its_title_read_as_they_were_typed() {
    let home = Home::new();
    home.transcript(SESSION)
        .user("Move __init__.py, and **/*.tmp and *.bak")
        .user("Plain words, in snake_case");
    assert_eq!(
        home.app().session(SESSION.into()).unwrap().summary.title,
        "Move __init__.py, and **/*.tmp and *.bak"
    );
    let markdown = markdown_of(&home);
    for part in [
        r"# Move \_\_init\_\_.py, and \*\*/\*.tmp and \*.bak",
        "> ```text\n> Move __init__.py, and **/*.tmp and *.bak\n> ```",
        "\n\n> Plain words, in snake_case\n",
    ] {
        assert!(markdown.contains(part), "{part} is not in {markdown}");
    }
}

#[test]
fn the_persons_answers_to_questions_and_plans_are_exported() {
    let home = Home::new();
    let questions =
        json!({ "questions": [{ "question": "Which colour?", "options": [{ "label": "Red" }] }] });
    let question = Call::new("AskUserQuestion", questions, json!({ "answers": { "Which colour?": "Teal" } }));
    let [refused, approved] =
        [(); 2].map(|()| Call::new("ExitPlanMode", json!({ "plan": "Paint it" }), json!(null)));
    let command = Call::new("Bash", json!({ "command": "paint" }), json!(null));
    let mut transcript = home.transcript(SESSION);
    transcript.user("Go").call(&question);
    transcript.ask(&refused).answer(
        &refused,
        "The user doesn't want to proceed. To tell you how, the user said:\nSand it first",
        true,
    );
    transcript.ask(&approved).answer(&approved, "User has approved your plan.", false);
    transcript.ask(&command).user(json!([
        { "type": "tool_result", "tool_use_id": command.id, "content": "Refused", "is_error": true },
        { "type": "text", "text": "[Tool call refused by user] Use a brush" },
    ]));
    let markdown = markdown_of(&home);
    for answer in
        ["→ Teal", "**Answer:**\n\n> Sand it first", "> User has approved your plan.", "> Use a brush"]
    {
        assert!(markdown.contains(answer), "{answer} is not in {markdown}");
    }
}
