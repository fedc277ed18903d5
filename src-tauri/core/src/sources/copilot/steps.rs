//! What a call that edits did to its files.

use crate::{
    model::*,
    sources::{diff, json::Members},
};

pub fn of(call: &ToolCall, LoggedEdit { input, result }: &LoggedEdit) -> Option<Vec<FileStep>> {
    let edit = call.edits.first()?;
    let given = |key: &str| input[key].as_str();
    let mut steps = match (given("input"), given("file_text"), given("old_str")) {
        (Some(patch), ..) => diff::steps_of_patch(patch),
        // It refuses to create a file that is there.
        (_, Some(text), _) => vec![FileStep::writing(edit, text, true)],
        (.., Some(old)) => vec![FileStep::replacing(edit, old, given("new_str").unwrap_or_default(), false)],
        _ => call.edits.iter().map(FileStep::unknown).collect(),
    };
    let details = result.text("detailedContent").unwrap_or_default();
    let diffs: Vec<_> = details.split("\ndiff --git ").filter(|diff| diff.contains("\n@@")).collect();
    if let ([step], [diff]) = (&mut steps[..], &diffs[..])
        && step.after.is_none()
    {
        // The break at the end of a file is logged as one more line, which is empty.
        let diff = diff.strip_suffix("\n\n").map_or(diff.to_string(), |diff| format!("{diff}\n"));
        step.hunks = Some(diff.strip_suffix("\n \n").map_or(diff.clone(), |rest| format!("{rest}\n")));
    }
    Some(steps)
}
