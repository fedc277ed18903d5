//! Matches calls with their outputs, and with the records of the commands and edits that came of them.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Value, json};

use super::{prompts, steps, tools};
use crate::{
    model::*,
    sources::{
        CallEnd, Sink,
        blocks::{text_of, todos},
        json::{self, Lazy, Members},
    },
    text::one_line,
};

pub fn take_call(out: &mut Sink, item: &Lazy) {
    let (id, name) = (item.string("call_id").unwrap_or_default(), item.string("name").unwrap_or_default());
    let (name, input) = match (item.text("type").unwrap_or_default().as_ref(), item.text("input")) {
        ("local_shell_call", _) => ("local_shell".into(), item.value("action")),
        ("web_search_call", _) => ("web_search".into(), item.value("action")),
        (_, Some(script)) if name == "exec" => tools::of_script(&script),
        (_, Some(text)) => (name, json!({ "input": text })),
        (_, None) => {
            let arguments = item.text("arguments").unwrap_or_default();
            let server = item
                .string("namespace")
                .filter(|it| it.starts_with("mcp"))
                .map(|it| format!("{}__", it.trim_end_matches('_')));
            (
                server.unwrap_or_default() + &name,
                json::inside(&arguments).unwrap_or_else(|| json!({ "input": arguments })),
            )
        }
    };
    let plan = (matches!(name.as_str(), "update_plan" | "exec") && input["plan"].is_array())
        .then(|| todos(input.list("plan"), "step"));
    out.take_call(&id, tools::call(&name, input));
    plan.into_iter().for_each(|items| out.take_todos(&id, items));
    // A search is made by the vendor, and has no output of its own.
    if name == "web_search" {
        out.take_result(&id, CallEnd::default());
    }
}

pub fn take_output(out: &mut Sink, item: &Lazy) {
    static EXIT: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?m)^(?:Exit code:|Process exited with code) (-?[0-9]+)").expect("valid pattern")
    });
    static GOES_ON: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"\AScript running with cell|(?m)^Process running with session|^\{.{0,200}"session_id":"#)
            .expect("valid pattern")
    });
    static FAILURE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"\A(?:Script failed|aborted|\w+ (?:verification )?failed|(?:exec command|patch) rejected|failed |execution error|unsupported call)")
            .expect("valid pattern")
    });
    let id = item.text("call_id").unwrap_or_default();
    if !out.is_open_call(&id) {
        return;
    }
    let output = item.value("output");
    let whole = output.string("content").unwrap_or_else(|| text_of(&output));
    // Older versions wrap an output in JSON, and newer ones put a header before it.
    let wrapped = Some(json::nested(&whole)).filter(|it| it["metadata"].is_object());
    let (header, body) = whole
        .split_once("\nOutput:\n")
        .filter(|(header, _)| header.contains("Wall time"))
        .unwrap_or(("", &whole));
    if !header.is_empty() && GOES_ON.is_match(&whole[..whole.floor_char_boundary(header.len() + 300)]) {
        return out.take_early_result(&id, whole);
    }
    let exit_code = EXIT.captures(header).and_then(|found| found[1].parse().ok());
    let end = CallEnd {
        text: wrapped
            .as_ref()
            .map_or(body.trim_start_matches('\n'), |it| it.text("output").unwrap_or_default())
            .into(),
        failed: FAILURE.is_match(&whole),
        exit_code: exit_code.or_else(|| wrapped.as_ref()?["metadata"]["exit_code"].as_i64()),
        answer: answer(&json::nested(body)),
        images: prompts::images(&output),
        ..CallEnd::default()
    };
    out.take_result(&id, end);
}

fn answer(output: &Value) -> Option<String> {
    let answers =
        output["answers"].as_object()?.values().map(|it| text_of(&it["answers"]).replace('\n', ", "));
    Some(answers.collect::<Vec<_>>().join("\n"))
}

/// A command has ended. One of a script's is matched by its text, or else becomes a call of its own.
pub fn take_command(out: &mut Sink, id: &str, mut item: Value, is_scripted: bool) {
    let (command, text) = (tools::command_of(&item), item.take_string("aggregated_output"));
    if item["source"] == "user_shell" {
        return out.take_context("Your command", &format!("$ {command}\n{text}"));
    }
    let summary = one_line(&command, 200);
    let own =
        is_scripted.then(|| out.find_call(|action| action.verb == Verb::Run && action.target == summary));
    let id = call_for(out, id, own, || tools::call("exec_command", json!({ "cmd": command })));
    let failed = matches!(item.text("status"), Some("failed" | "declined"));
    out.take_result(
        &id,
        CallEnd { text, failed, exit_code: item["exit_code"].as_i64(), ..CallEnd::default() },
    );
}

/// A patch has been applied, or has failed.
pub fn take_change(out: &mut Sink, id: &str, mut item: Value, is_scripted: bool) {
    let changes = item["changes"].as_object().into_iter().flatten();
    let edits: Vec<_> = changes.map(|(path, change)| steps::edit(path, change)).collect();
    let own = is_scripted.then(|| out.find_call(|action| action.verb == Verb::Edit));
    let summary = one_line(&edits.iter().map(|edit| edit.path.as_str()).collect::<Vec<_>>().join(", "), 200);
    let id =
        call_for(out, id, own, || ToolCall { name: "apply_patch".into(), summary, ..ToolCall::default() });
    let failed = item["success"] == false || matches!(item.text("status"), Some("failed" | "declined"));
    let text = item.take_string("stdout") + &item.take_string("stderr");
    out.take_result(
        &id,
        CallEnd { text, failed, edits, logged: item.take_member("changes"), ..CallEnd::default() },
    );
}

/// The id of the call that a record belongs to. `scripted` is given for one of a script's, with the call that matches it.
fn call_for(
    out: &mut Sink,
    id: &str,
    scripted: Option<Option<String>>,
    new: impl FnOnce() -> ToolCall,
) -> String {
    match scripted {
        Some(Some(own)) => return own,
        // A command that was left running is logged when it dies, which does not bring its turn back.
        Some(None) if !out.is_working() => out.take_late_call(id, new()),
        Some(None) => out.take_call(id, new()),
        None => {}
    }
    id.into()
}
