//! Finds the tool calls that a model writes as tags in its prose.
//!
//! Their values are raw, not escaped, so this is a scan for known names and not an XML parser.

use serde_json::{Map, Value};

/// The tools that can be called as tags. A native call may have any name.
#[rustfmt::skip]
const TAG_NAMES: &[&str] = &[
    "access_mcp_resource", "act_mode_respond", "apply_diff", "apply_patch", "ask_followup_question",
    "attempt_completion", "browser_action", "codebase_search", "condense", "custom_tool",
    "delete_file", "edit", "edit_file", "execute_command", "fetch_instructions", "focus_chain",
    "generate_explanation", "generate_image", "insert_content", "list_code_definition_names",
    "list_files", "load_mcp_documentation", "new_rule", "new_task", "plan_mode_respond",
    "plan_mode_response", "read_command_output", "read_file", "replace_in_file", "report_bug",
    "run_slash_command", "search_and_replace", "search_files", "search_replace", "skill",
    "summarize_task", "switch_mode", "update_todo_list", "use_mcp_tool", "use_skill",
    "use_subagents", "web_fetch", "web_search", "write_to_file",
];

/// How Cline and Roo end a reply that they cut off.
const INTERRUPTION: &str = "[Response interrupted by";

pub enum Piece<'a> {
    Prose(&'a str),
    Thinking(&'a str),
    Call { name: &'a str, input: Value },
}

pub fn pieces(text: &str) -> Vec<Piece<'_>> {
    let mut pieces = Vec::new();
    let (mut prose_start, mut at) = (0, 0);
    while let Some(offset) = text[at..].find('<') {
        let tag_start = at + offset;
        at = tag_start + 1;
        let Some((name, body)) = opening_tag(&text[tag_start..]) else { continue };
        let (piece, rest) = if name == "thinking" {
            let Some((thought, rest)) = body.split_once("</thinking>") else {
                // Left open, it would swallow the calls after it.
                continue;
            };
            (Piece::Thinking(thought), rest)
        } else if is_known(name) && starts_a_call(name, body) {
            let (input, rest) = parameters(name, body);
            (Piece::Call { name, input }, rest)
        } else {
            continue;
        };
        let (prose, rest) = without_fence(&text[prose_start..tag_start], rest);
        pieces.extend([Piece::Prose(prose), piece]);
        at = text.len() - rest.len();
        prose_start = at;
    }
    pieces.push(Piece::Prose(&text[prose_start..]));
    pieces
}

/// Some models put a call in a code fence, whose halves would spoil the prose on either side.
fn without_fence<'a>(before: &'a str, after: &'a str) -> (&'a str, &'a str) {
    let is_open = before.matches("```").count() % 2 == 1;
    match before.trim_end().rsplit_once("```").filter(|(_, language)| is_open && !language.contains('\n')) {
        Some((prose, _)) => (prose, after.trim_start().strip_prefix("```").unwrap_or(after)),
        None => (before, after),
    }
}

/// The text of each `<name>…</name>` in a parameter that holds more tags.
pub fn elements<'a>(text: &'a str, name: &str) -> Vec<&'a str> {
    let close = format!("</{name}>");
    let bodies = text.split(&format!("<{name}>")).skip(1).collect::<Vec<_>>();
    bodies.into_iter().map(|body| trimmed(body.split(&close).next().unwrap_or(body))).collect()
}

/// The name of the tag that `text` starts with, and what follows the tag.
fn opening_tag(text: &str) -> Option<(&str, &str)> {
    let inner = text.strip_prefix('<')?;
    let length = inner
        .bytes()
        .take_while(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit() || *byte == b'_')
        .count();
    Some((&inner[..length], inner[length..].strip_prefix('>')?)).filter(|_| length > 0)
}

fn after_closing_tag<'a>(text: &'a str, name: &str) -> Option<&'a str> {
    text.trim_start().strip_prefix("</")?.strip_prefix(name)?.strip_prefix('>')
}

/// A call goes on with a parameter or its own end. A name that is only mentioned does not.
fn starts_a_call(name: &str, body: &str) -> bool {
    let next = body.trim_start();
    opening_tag(next).is_some() || after_closing_tag(next, name).is_some() || next.starts_with(INTERRUPTION)
}

fn parameters<'a>(tool: &str, mut rest: &'a str) -> (Value, &'a str) {
    let mut input = Map::new();
    loop {
        if let Some(after) = after_closing_tag(rest, tool) {
            return (input.into(), after);
        }
        match opening_tag(rest.trim_start()) {
            // A call that was left open ends where the next one starts.
            Some((name, body)) if !is_known(name) || input.is_empty() => {
                let (value, after) = value(tool, name, body);
                input.insert(name.into(), trimmed(value).into());
                rest = after;
            }
            _ => return (input.into(), rest),
        }
    }
}

/// Splits a parameter's value from what follows it. File content can hold any tag, the
/// parameter's own included, so nested pairs are stepped over, as is a closing tag after which
/// the call does not go on.
fn value<'a>(tool: &str, name: &str, body: &'a str) -> (&'a str, &'a str) {
    let ending = format!("{name}>");
    let mut depth = 0_usize;
    let (mut first_plausible, mut last) = (None, None);
    for (at, _) in body.match_indices(&ending) {
        if body[..at].ends_with('<') {
            depth += 1;
        } else if let Some(value) = body[..at].strip_suffix("</") {
            let after = &body[at + ending.len()..];
            let plausible = after.trim_start().is_empty() || starts_a_call(tool, after);
            if plausible && depth == 0 {
                return (value, after);
            }
            depth = depth.saturating_sub(1);
            last = Some((value, after));
            first_plausible = first_plausible.or(last.filter(|_| plausible));
        }
    }
    first_plausible.or(last).unwrap_or_else(|| {
        let end = body.find(&format!("</{tool}>")).or_else(|| body.rfind(INTERRUPTION));
        body.split_at(end.unwrap_or(body.len()))
    })
}

/// Drops the line breaks around a value, but keeps the indentation of a block's first line.
fn trimmed(value: &str) -> &str {
    if value.trim().contains('\n') { value.trim_start_matches(['\r', '\n']).trim_end() } else { value.trim() }
}

pub fn is_known(name: &str) -> bool {
    TAG_NAMES.contains(&name)
}
