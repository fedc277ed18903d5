use serde::{Deserialize, Serialize};
use specta::Type;
use utoipa::ToSchema;

use super::Timestamp;

/// One row of a conversation. A tool's result is folded into its call, so the
/// API messages that hold nothing but results have no row.
#[derive(Debug, Clone, PartialEq, Serialize, Type, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Message {
    /// The row's number in the session, from 0.
    pub position: u32,
    /// Its number in the API history, which message ranges use. Null if it comes from the UI log.
    pub index: Option<u32>,
    pub subtask_index: u32,
    pub role: Role,
    pub timestamp: Option<Timestamp>,
    pub blocks: Vec<Block>,
}

impl Message {
    /// `position` and `subtask_index` are filled in by the sink.
    pub fn new(role: Role, index: Option<usize>, timestamp: Option<Timestamp>, blocks: Vec<Block>) -> Self {
        Self { position: 0, index: index.map(super::count), subtask_index: 0, role, timestamp, blocks }
    }

    pub fn tool_calls(&self) -> impl Iterator<Item = &ToolCall> {
        self.blocks.iter().filter_map(|block| match block {
            Block::Tool { call } => Some(call),
            _ => None,
        })
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, Type, ToSchema)]
#[serde(rename_all = "camelCase")]
pub enum Role {
    User,
    Assistant,
    /// The agent's own machinery, neither the person nor the model.
    System,
}

#[derive(Debug, Clone, PartialEq, Serialize, Type, ToSchema)]
#[serde(tag = "type", rename_all = "camelCase")]
#[expect(clippy::large_enum_variant, reason = "most blocks are calls, so a box would save no room")]
pub enum Block {
    /// What the person typed.
    Prompt {
        text: String,
    },
    /// The model's prose, in Markdown.
    Text {
        text: String,
    },
    Thinking {
        text: String,
    },
    /// Always a `data:` URL of a raster image, never a remote address.
    Image {
        url: String,
    },
    Tool {
        call: ToolCall,
    },
    /// Text that the agent added for the model's benefit.
    Context {
        label: String,
        text: String,
    },
    Error {
        text: String,
    },
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Type, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct ToolCall {
    pub name: String,
    /// What it was aimed at, on one line: a path, a command or a query.
    pub summary: String,
    /// What the call says to the person, in Markdown: a result, a question or a plan.
    pub speech: Option<String>,
    /// The arguments that `speech` and `edits` do not already show.
    pub input: Vec<Field>,
    pub edits: Vec<Edit>,
    pub files_read: Vec<String>,
    pub result: Option<String>,
    /// What the person replied to it, where that is not a prompt of its own.
    pub answer: Option<String>,
    /// `data:` URLs of the images in the result.
    pub images: Vec<String>,
    /// It reported an error, or the person refused it.
    pub failed: bool,
    /// It ran a command that failed, by its exit code or else by its output. Given where messages are listed.
    pub command_failed: bool,
    /// A command's, where the log has it.
    #[serde(skip)]
    pub exit_code: Option<i64>,
    /// What it does, if its source knows the tool and its files do not tell.
    #[serde(skip)]
    pub verb: Option<Verb>,
    /// Where its shell stood, if an earlier command had taken that out of the session's working folder.
    #[serde(skip)]
    pub shell_folder: Option<Box<str>>,
    /// An edit's arguments and result as the agent logged them, since the diff in `edits` cannot be applied.
    #[serde(skip)]
    pub logged: Option<Box<LoggedEdit>>,
}

impl ToolCall {
    pub fn argument(&self, name: &str) -> Option<&str> {
        self.input.iter().find(|field| field.name == name).map(|field| field.value.as_str())
    }

    /// Where its command ran, if that is given. It may be relative to the session's working folder.
    pub fn folder(&self) -> Option<&str> {
        let given = ["workdir", "cwd", "dir_path", "directory"].iter().find_map(|name| self.argument(name));
        given.or(self.shell_folder.as_deref())
    }

    /// The whole of what it gave to a shell.
    pub fn command(&self) -> Option<String> {
        let several = || {
            let list: Vec<serde_json::Value> = serde_json::from_str(self.argument("commands")?).ok()?;
            let lines = list.iter().filter_map(|item| item.as_str().or(item["command"].as_str()));
            Some(lines.collect::<Vec<_>>().join("\n"))
        };
        (self.verb == Some(Verb::Run)).then(|| self.argument("command").map(String::from).or_else(several))?
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct LoggedEdit {
    pub input: serde_json::Value,
    pub result: serde_json::Value,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, Type, ToSchema)]
pub struct Edit {
    pub path: String,
    /// Lines that start with `+`, `-`, a space or `@@`.
    pub diff: String,
}

/// A name with its value.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, Type, ToSchema)]
pub struct Field {
    pub name: String,
    pub value: String,
}

impl Field {
    pub(crate) fn new(name: impl Into<String>, value: impl Into<String>) -> Self {
        Self { name: name.into(), value: value.into() }
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub enum Verb {
    Run,
    Edit,
    Read,
    Search,
    Open,
    Delegate,
    /// A child session gives its parent the result.
    HandBack,
    /// It puts a question to the person.
    Ask,
    /// It puts a plan to the person.
    Propose,
    #[default]
    Use,
}

impl Verb {
    /// The rest end at once, so a long wait for their result is a wait for permission.
    pub fn may_run_long(self) -> bool {
        matches!(self, Self::Run | Self::Delegate | Self::Use)
    }
}
