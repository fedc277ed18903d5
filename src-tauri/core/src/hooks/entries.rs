//! Finds, adds and removes Yardlight's own entries under `hooks` in a settings file.

use std::sync::LazyLock;

use jsonc_parser::cst::{CstInputValue, CstNode, CstObject};
use regex::Regex;
use serde_json::Value;

use crate::sources::json::Members;

/// Ours, wherever the program was when it was installed.
fn is_ours(hook: &Value) -> bool {
    static COMMAND: LazyLock<Regex> = LazyLock::new(|| {
        let (word, program) = (
            r#"(?:"[^"]*"|'[^']*'|[^\s;&|"'])+"#,
            r#"(?:[^;&|]*[/\\]|["'].*[/\\]|["'])?yardlight(?:\.exe)?["']?"#,
        );
        Regex::new(&format!(r"^(?:& )?{program} hook(?: --(?:agent|data-dir) {word})*$"))
            .expect("valid pattern")
    });
    let command = hook.text("command").unwrap_or_default().trim();
    match hook["args"][0] == "hook" {
        true => matches!(
            crate::text::last_segment(command.trim_matches(['"', '\''])),
            "yardlight" | "yardlight.exe"
        ),
        false => COMMAND.is_match(command),
    }
}

/// Each of ours, as its event, its group and its place in that group.
pub fn ours(settings: &Value) -> Vec<(&str, usize, usize)> {
    let mut found = Vec::new();
    for (event, groups) in settings["hooks"].as_object().into_iter().flatten() {
        for (number, group) in groups.as_array().into_iter().flatten().enumerate() {
            let hooks = group.list("hooks").iter().enumerate();
            found.extend(
                hooks.filter(|(_, hook)| is_ours(hook)).map(|(place, _)| (event.as_str(), number, place)),
            );
        }
    }
    found
}

pub fn any_has_argument(settings: &Value, argument: &str) -> bool {
    let mut hooks = ours(settings)
        .into_iter()
        .map(|(event, group, place)| &settings["hooks"][event][group]["hooks"][place]);
    hooks.any(|hook| hook.list("args").iter().any(|it| it == argument))
}

pub fn are_installed(settings: &Value, wanted: &[(&str, Value)]) -> bool {
    let ours = ours(settings);
    let is_there = |(event, group): &(&str, Value)| {
        ours.iter().any(|(own, number, _)| own == event && settings["hooks"][event][number] == *group)
    };
    wanted.len() == ours.len() && wanted.iter().all(is_there)
}

/// `value` is what `settings` holds.
pub fn install(settings: &CstObject, value: &Value, wanted: &[(&str, Value)]) {
    let ours = ours(value);
    let place_of = |event: &str| {
        let (_, number, _) = *ours.iter().find(|own| own.0 == event)?;
        let groups = settings.object_value("hooks")?.array_value(event)?;
        let is_alone = value["hooks"][event][number].list("hooks").len() == 1;
        is_alone.then_some((groups.elements().get(number)?.clone(), groups, number))
    };
    let in_place: Option<Vec<_>> = wanted.iter().map(|(event, _)| place_of(event)).collect();
    // An agent may know a hook by its number, so the others are not moved where that can be helped.
    if let Some(places) = in_place.filter(|_| ours.len() == wanted.len()) {
        for ((old, groups, number), (event, new)) in places.into_iter().zip(wanted) {
            if value["hooks"][event][number] != *new {
                // Unlike `replace_with`, this indents the new group as deep as the old one.
                groups.insert(number, input(new));
                old.remove();
            }
        }
        return;
    }
    remove(settings, &Value::Null);
    for (event, group) in wanted {
        settings.object_value_or_set("hooks").array_value_or_set(event).append(input(group));
    }
}

/// Also removes what that leaves empty, unless the settings had it `before` ours were added.
pub fn remove(settings: &CstObject, before: &Value) {
    let Some(events) = settings.object_value("hooks") else { return };
    let is_our_node = |hook: &CstNode| {
        is_ours(
            &jsonc_parser::parse_to_serde_value(&hook.to_string(), &Default::default()).unwrap_or_default(),
        )
    };
    for event in events.properties() {
        let Some(groups) = event.array_value() else { continue };
        let was_there =
            event.name().and_then(|name| before["hooks"].get(name.decoded_value().ok()?)).is_some();
        for group in groups.elements() {
            let hooks =
                group.as_object().and_then(|group| group.array_value("hooks")).map(|hooks| hooks.elements());
            let (ours, others): (Vec<_>, Vec<_>) =
                hooks.unwrap_or_default().into_iter().partition(is_our_node);
            match (ours.len(), others.len()) {
                (0, _) => {}
                (_, 1..) => ours.into_iter().for_each(CstNode::remove),
                _ if groups.elements().len() > 1 || was_there => group.remove(),
                _ if events.properties().len() > 1 || before["hooks"].is_object() => event.clone().remove(),
                _ => settings.get("hooks").into_iter().for_each(|hooks| hooks.remove()),
            }
        }
    }
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(flag) => CstInputValue::Bool(*flag),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(members) => {
            CstInputValue::Object(members.iter().map(|(key, value)| (key.clone(), input(value))).collect())
        }
    }
}
