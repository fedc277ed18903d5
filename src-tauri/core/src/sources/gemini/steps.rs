//! What a call that edits did to its file.

use crate::model::*;

pub fn of(call: &ToolCall, LoggedEdit { input, result }: &LoggedEdit) -> Option<Vec<FileStep>> {
    let edit = call.edits.first()?;
    // An original that is null was not there.
    let is_new = result["isNewFile"] == true || result.get("originalContent").is_some_and(|it| it.is_null());
    let step =
        match (result["newContent"].as_str().or(input["content"].as_str()), input["old_string"].as_str()) {
            (Some(text), _) => FileStep::writing(edit, text, is_new),
            (None, old) => {
                let is_everywhere =
                    input["allow_multiple"] == true || input["expected_replacements"].as_u64() > Some(1);
                FileStep::replacing(edit, old?, input["new_string"].as_str()?, is_everywhere)
            }
        };
    Some(vec![FileStep {
        before: step.before.clone().or(result["originalContent"].as_str().map(Content::of)),
        ..step
    }])
}
