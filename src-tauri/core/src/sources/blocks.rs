//! The parts of a message that every agent writes alike.

use serde_json::Value;

use super::{
    diff,
    json::{self, Members},
};
use crate::{
    model::{Edit, Field, LoggedEdit, TaskStatus, Todo, ToolCall, Verb},
    text::one_line,
};

/// `input` is what is left of the arguments, and `aim` sums up a call that names no file.
pub fn tool_call(
    name: &str,
    mut input: Value,
    aim: &str,
    speech: Option<String>,
    edits: Vec<Edit>,
    files_read: Vec<String>,
) -> ToolCall {
    let files: Vec<_> = edits.iter().map(|edit| &edit.path).chain(&files_read).map(String::as_str).collect();
    let summary = if files.is_empty() { aim.into() } else { files.join(", ") };
    let members = input.as_object_mut().map(std::mem::take).unwrap_or_default();
    let fields = members.into_iter().map(|(name, value)| Field::new(name, json::readable(value)));
    ToolCall {
        name: name.to_owned(),
        summary: one_line(&summary, 200),
        input: fields.filter(|field| !field.value.is_empty()).collect(),
        speech,
        edits,
        files_read,
        ..ToolCall::default()
    }
}

pub fn image_url(block: &Value) -> Option<String> {
    let source = if block["source"].is_object() { &block["source"] } else { block };
    let data = source.text("data")?;
    let kind = source.text("media_type").or(source.text("mediaType")).unwrap_or("image/png");
    let url = if data.starts_with("data:") { data.to_owned() } else { format!("data:{kind};base64,{data}") };
    is_inline_image(&url).then_some(url)
}

/// A remote image would tell its host that it was seen, and an SVG can hold more than a picture.
pub fn is_inline_image(url: &str) -> bool {
    let kind = url.strip_prefix("data:image/").and_then(|rest| rest.split_once(";base64,"));
    kind.is_some_and(|(kind, _)| matches!(kind, "png" | "jpeg" | "jpg" | "gif" | "webp"))
}

/// What a tool does, as far as its source knows.
pub enum Tool {
    /// With the argument that names the file.
    Read(&'static str),
    /// With the arguments for the file, the old text and the new.
    Replace(&'static str, &'static str, &'static str),
    /// With the arguments for the file and its content.
    Write(&'static str, &'static str),
    /// With the argument that holds a patch in the form of [`diff::of_patch`].
    Patch(&'static str),
    /// With what it says to the person.
    Speaking(Verb, String),
    Other(Option<Verb>),
}

impl Tool {
    /// The arguments that best say what a call was aimed at, best first.
    const AIMS: [&str; 9] =
        ["command", "pattern", "query", "url", "description", "title", "name", "path", "prompt"];

    pub fn call(self, name: &str, mut input: Value) -> ToolCall {
        let is_edit = matches!(self, Self::Replace(..) | Self::Write(..) | Self::Patch(_));
        let logged = is_edit.then(|| Box::new(LoggedEdit { input: input.clone(), result: Value::Null }));
        let aim = Self::AIMS.iter().find_map(|key| input.string(key)).unwrap_or_default();
        let (mut verb, mut speech, mut edits, mut files_read) = (None, None, Vec::new(), Vec::new());
        let edit = |path: Option<String>, diff| Vec::from_iter(path.map(|path| Edit { path, diff }));
        match self {
            Self::Read(path) => files_read.extend(input.string(path)),
            Self::Replace(path, old, new) => {
                edits =
                    edit(input.string(path), diff::between(&input.take_string(old), &input.take_string(new)));
            }
            Self::Write(path, content) => {
                edits = edit(input.string(path), diff::all_new(&input.take_string(content)))
            }
            Self::Patch(text) => {
                edits = diff::of_patch(input.text(text).unwrap_or_default());
                // One that cannot be read is shown as it is.
                if !edits.is_empty() {
                    input.take_member(text);
                }
            }
            Self::Speaking(known, words) => {
                (verb, speech) = (Some(known), Some(words).filter(|it| !it.is_empty()))
            }
            Self::Other(known) => verb = known,
        }
        ToolCall { verb, logged, ..tool_call(name, input, &aim, speech, edits, files_read) }
    }
}

/// A list of questions, each with its choices, as Markdown.
pub fn questions(list: &Value) -> String {
    let question = |question: &Value| {
        let options =
            question.list("options").iter().filter_map(|option| option.text("label").or(option.as_str()));
        let options: String = options.map(|label| format!("\n- {label}")).collect();
        format!("{}\n{options}", question.text("question").or(question.text("title")).unwrap_or_default())
    };
    list.as_array().into_iter().flatten().map(question).collect::<Vec<_>>().join("\n\n").trim().into()
}

/// An item of a to-do list. One that is blocked is waiting, and one that was cancelled has left the list.
pub fn todo(text: &str, status: &str) -> Todo {
    let status = match status {
        "in_progress" => TaskStatus::InProgress,
        "completed" | "done" | "closed" => TaskStatus::Completed,
        "cancelled" => TaskStatus::Deleted,
        _ => TaskStatus::Pending,
    };
    Todo { text: text.into(), status, ..Todo::default() }
}

/// `key` is that of each item's text.
pub fn todos(items: &[Value], key: &str) -> Vec<Todo> {
    items
        .iter()
        .filter_map(|item| Some(todo(item.text(key)?, item.text("status").unwrap_or_default())))
        .collect()
}

/// The texts of a list of parts, or a plain string as it is.
pub fn text_of(content: &Value) -> String {
    let parts = content.as_array().map_or(std::slice::from_ref(content), Vec::as_slice);
    parts.iter().filter_map(|part| part.as_str().or(part.text("text"))).collect::<Vec<_>>().join("\n")
}
