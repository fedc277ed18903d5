use serde::{Deserialize, Serialize};
use specta::Type;
use utoipa::ToSchema;

use super::{Edit, Field, ToolCall};

use crate::mask::safe_end;

/// Far more than anyone reads before they answer.
const MAX_BYTES: usize = 256 * 1024;

/// The whole of what the person is asked.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, Type, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct OpenRequest {
    pub tool: String,
    /// Where it would run.
    pub folder: Option<String>,
    /// A question with its choices, or a plan, in Markdown.
    pub speech: Option<String>,
    /// The arguments that `speech` and `edits` do not show.
    pub input: Vec<Field>,
    pub edits: Vec<Edit>,
    /// It is longer than 256 KB, and only that much is here.
    pub is_cut: bool,
}

impl OpenRequest {
    pub fn new(call: &ToolCall, folder: Option<&str>) -> Self {
        let (mut room, mut is_cut) = (MAX_BYTES, false);
        let mut fitted = |text: &str| {
            let part = &text[..safe_end(text, room)];
            (room, is_cut) = (room.saturating_sub(text.len()), is_cut || part.len() < text.len());
            part.to_owned()
        };
        let speech = call.speech.as_deref().map(&mut fitted);
        let input = call.input.iter().map(|field| Field::new(&field.name, fitted(&field.value))).collect();
        let edits = call
            .edits
            .iter()
            .map(|edit| Edit { path: edit.path.clone(), diff: fitted(&edit.diff) })
            .collect();
        Self { tool: call.name.clone(), folder: folder.map(String::from), speech, input, edits, is_cut }
    }
}
