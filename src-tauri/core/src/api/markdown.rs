//! Writes an export as Markdown.

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};
use serde::Serialize;

use super::escape_markdown::escape_markdown;
use crate::{
    model::*,
    text::{counted, fence_for, without_controls},
};

#[derive(Serialize)]
pub(super) struct Document<'a> {
    pub session: &'a SessionSummary,
    #[serde(skip)]
    pub agent_label: &'a str,
    #[serde(skip)]
    pub checklist_argument: Option<&'a str>,
    pub subtasks: Vec<SubtaskEntry>,
    pub messages: Vec<Message>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub answers: Vec<Answered>,
}

pub fn render(document: &Document) -> String {
    let session = document.session;
    let mut parts = vec![format!("# {}", escaped(&session.title))];
    parts.push(facts([
        Some(document.agent_label.into()),
        session.project.as_deref().map(escaped),
        session.model.as_deref().map(escaped),
        session.started_at.map(|time| time.to_string()),
        Some(counted(session.subtask_count, "subtask")),
        session.spend.described(),
    ]));
    parts.extend(
        session
            .problems
            .iter()
            .map(|problem| format!("**Problem:** {}: {}", escaped(&problem.path), escaped(&problem.message))),
    );
    if session.removed && document.messages.is_empty() {
        parts.push("The session's files are gone, so only its prompts and results remain.".into());
    }
    for subtask in &document.subtasks {
        parts.push(format!("## {}. {}", subtask.subtask_index, subtask.kind.label()));
        parts.push(facts([
            subtask.timestamp.map(|time| time.to_string()),
            subtask
                .message_range_start
                .zip(subtask.message_range_end)
                .map(|(start, end)| format!("messages {start}–{end}")),
            Some(counted(subtask.tool_call_count, "tool call")),
            subtask.spend.described(),
            subtask.approximate.then(|| "approximate".into()),
            (subtask.outcome == Outcome::Undone).then(|| "undone".into()),
        ]));
        parts.push(as_typed(&subtask.prompt));
        let before = |index| document.messages.partition_point(|message| message.subtask_index < index);
        let own = &document.messages[before(subtask.subtask_index)..before(subtask.subtask_index + 1)];
        parts.extend(own.iter().flat_map(|message| &message.blocks).flat_map(|it| block(it, document)));
        if own.is_empty() {
            parts.extend(subtask.result.as_deref().map(prose));
        }
        let answers = document.answers.iter().filter(|answer| answer.subtask == subtask.subtask_index);
        parts.extend(
            answers.map(|answer| format!("**Answered** at {}: {}", answer.at, escaped(&answer.summary))),
        );
    }
    parts.retain(|part| !part.is_empty());
    escape_markdown(without_controls(&(parts.join("\n\n") + "\n")))
}

fn block(block: &Block, document: &Document) -> Vec<String> {
    match block {
        Block::Prompt { .. } | Block::Context { .. } => Vec::new(),
        Block::Text { text } => vec![prose(text)],
        Block::Thinking { text } => vec!["*Thinking:*".into(), quoted(text)],
        Block::Image { .. } => vec!["*(image)*".into()],
        Block::Error { text } => vec!["**Error:**".into(), fenced("", text)],
        Block::Tool { call } => {
            let failed = if call.failed { " (failed)" } else { "" };
            let mut parts = vec![
                format!("**{}**{failed} {}", escaped(&call.name), escaped(&call.summary))
                    .trim_end()
                    .to_owned(),
            ];
            let unseen = call.input.iter().filter(|field| {
                field.value != call.summary && Some(&*field.name) != document.checklist_argument
            });
            parts.push(fenced(
                "",
                &unseen.map(|field| format!("{}: {}\n", field.name, field.value)).collect::<String>(),
            ));
            parts.extend(call.edits.iter().map(|edit| fenced("diff", &edit.diff)));
            // The reply to something said is its answer, or else the next prompt.
            parts.push(
                call.speech
                    .as_deref()
                    .map_or_else(|| fenced("", call.result.as_deref().unwrap_or_default()), prose),
            );
            parts.extend(call.answer.iter().flat_map(|answer| ["**Answer:**".into(), as_typed(answer)]));
            parts
        }
    }
}

fn facts<const N: usize>(facts: [Option<String>; N]) -> String {
    facts.into_iter().flatten().collect::<Vec<_>>().join(" · ")
}

/// An interrupted reply can leave a code block open, which would swallow the rest of the document.
fn prose(text: &str) -> String {
    let (text, probe) = (text.trim(), format!("{}\n\nend", text.trim()));
    let open_block = Parser::new(&probe).into_offset_iter().find(|(event, range)| {
        matches!(event, Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(_)))) && range.end == probe.len()
    });
    let Some((_, range)) = open_block else { return text.into() };
    let fence: String = probe[range].trim_start().chars().take_while(|c| "`~".contains(*c)).collect();
    format!("{text}\n{fence}")
}

/// A person's words are no Markdown. Where a viewer would change them, they go in a block of code.
fn as_typed(text: &str) -> String {
    let text = text.trim_matches(['\n', '\r']);
    let shown =
        Parser::new_ext(text, Options::all() - Options::ENABLE_SMART_PUNCTUATION).filter_map(|event| {
            match event {
                Event::Text(words) => Some(words.into_string()),
                Event::End(TagEnd::Paragraph) => Some("\n\n".into()),
                _ => None,
            }
        });
    quoted(&if shown.collect::<String>().trim() == text.trim() { text.into() } else { fenced("text", text) })
}

fn quoted(text: &str) -> String {
    text.trim().lines().map(|line| format!("> {line}").trim_end().to_owned()).collect::<Vec<_>>().join("\n")
}

fn fenced(language: &str, text: &str) -> String {
    let fence = fence_for(text);
    if text.trim().is_empty() {
        String::new()
    } else {
        format!("{fence}{language}\n{}\n{fence}", text.trim_end())
    }
}

fn escaped(text: &str) -> String {
    let is_in_word = |at: usize| {
        text[..at].ends_with(char::is_alphanumeric) && text[at + 1..].starts_with(char::is_alphanumeric)
    };
    let is_mark = |at, c| r"\`*[]<>~".contains(c) || (c == '_' && !is_in_word(at));
    text.char_indices().flat_map(|(at, c)| is_mark(at, c).then_some('\\').into_iter().chain([c])).collect()
}
