//! What the arguments of Codex's tools mean. Current models call them from a script.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Value, json};

use crate::{
    model::*,
    sources::{
        blocks::{Tool, questions},
        json::Members,
    },
};

/// A string in JavaScript, with no expression inside it.
const STRING: &str = r#""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|`(?:[^`\\$]|\\.|\$[^{`])*`"#;

pub fn call(name: &str, mut input: Value) -> ToolCall {
    let tool = match name {
        "shell" | "shell_command" | "exec_command" | "local_shell" | "container.exec" => {
            let command = command_of(&input);
            input.take_member("cmd");
            // The oldest versions apply a patch as a command.
            let (key, tool) = match command.starts_with("apply_patch") && command.contains("*** Begin Patch")
            {
                true => ("patch", Tool::Patch("patch")),
                false => ("command", Tool::Other(Some(Verb::Run))),
            };
            input.take_member("command");
            input.as_object_mut().map(|input| input.insert(key.into(), command.into()));
            tool
        }
        "apply_patch" => Tool::Patch("input"),
        "view_image" => Tool::Read("path"),
        "web_search" => Tool::Other(Some(Verb::Search)),
        "spawn_agent" | "wait_agent" => Tool::Other(Some(Verb::Delegate)),
        _ if name.ends_with("request_user_input") => {
            Tool::Speaking(Verb::Ask, questions(&input.take_member("questions")))
        }
        _ => Tool::Other(None),
    };
    tool.call(name, input)
}

/// A command is a line, or a list of words that is mostly a shell with its script.
pub fn command_of(input: &Value) -> String {
    let words: Vec<_> = input.list("command").iter().filter_map(Value::as_str).collect();
    match words[..] {
        [] => input.string("cmd").or(input.string("command")).unwrap_or_default(),
        [.., "-c" | "-lc" | "-Command" | "/c", script] if words.len() > 2 => script.into(),
        ["apply_patch", patch] => format!("apply_patch\n{patch}"),
        _ => shlex::try_join(words.iter().copied()).unwrap_or_else(|_| words.join(" ")),
    }
}

/// A script that plainly calls one tool once stands for that call. Returns the tool's name and arguments.
pub fn of_script(script: &str) -> (String, Value) {
    static CALL: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(&format!(r"{STRING}|\btools\.(\w+)\s*\(")).expect("valid pattern"));
    let tools: Vec<_> = CALL.captures_iter(script).filter_map(|found| Some(found.get(1)?.as_str())).collect();
    let pairs = pairs(script);
    let values = |key: &str| {
        pairs.iter().filter(|(name, _)| *name == key).map(|(_, text)| text.as_str()).collect::<Vec<_>>()
    };
    let patches: Vec<_> =
        pairs.iter().map(|(_, text)| text).filter(|text| text.starts_with("*** Begin Patch")).collect();
    let asking = tools.iter().find(|name| name.ends_with("request_user_input"));
    let (name, mut input) = match (&tools[..], &values("cmd")[..], &patches[..], asking) {
        (.., Some(name)) => (*name, json!({ "questions": script_questions(&pairs) })),
        (["exec_command"], [command], ..) => {
            ("exec_command", json!({ "cmd": command, "workdir": values("workdir").first() }))
        }
        (["apply_patch"], _, [patch], _) => ("apply_patch", json!({ "input": patch })),
        (_, commands, ..) => {
            let description = if commands.is_empty() { tools.join(", ") } else { commands.join("; ") };
            ("exec", json!({ "description": description }))
        }
    };
    if tools.contains(&"update_plan") {
        let steps = values("step").into_iter().zip(values("status"));
        input["plan"] = steps.map(|(step, status)| json!({ "step": step, "status": status })).collect();
    }
    input["script"] = script.into();
    (name.into(), input)
}

/// Each string in a script, with the key that it is the value of, if any.
fn pairs(script: &str) -> Vec<(&str, String)> {
    static PAIR: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(&format!(r#"(?s)(?:["']?(\w+)["']?\s*:\s*)?({STRING})(\s*\+)?"#)).expect("valid pattern")
    });
    let pair = |found: regex::Captures<'_>| {
        let (key, string) = (found.get(1).map_or(0..0, |key| key.range()), found.get(2)?.as_str());
        // One that is only the start of a longer text would be misread.
        found.get(3).is_none().then(|| (&script[key], unquoted(string)))
    };
    PAIR.captures_iter(script).filter_map(pair).collect()
}

fn unquoted(string: &str) -> String {
    let (mut text, mut letters) = (String::new(), string[1..string.len() - 1].chars());
    let by_hand = || {
        while let Some(letter) = letters.next() {
            text.push(match (letter == '\\').then(|| letters.next()).flatten() {
                Some('n') => '\n',
                Some('t') => '\t',
                escaped => escaped.unwrap_or(letter),
            });
        }
        text
    };
    crate::sources::json::parse(string).ok().unwrap_or_else(by_hand)
}

fn script_questions(pairs: &[(&str, String)]) -> Value {
    let mut all: Vec<(&String, Vec<&String>)> = Vec::new();
    for (key, text) in pairs {
        match (*key, all.last_mut()) {
            ("question", _) => all.push((text, Vec::new())),
            ("label", Some((_, options))) => options.push(text),
            _ => {}
        }
    }
    all.into_iter().map(|(question, options)| json!({ "question": question, "options": options })).collect()
}
