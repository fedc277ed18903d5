//! What a call that edits did to its files.

use crate::{
    model::*,
    sources::{diff, json::Members},
};

pub fn of(call: &ToolCall, LoggedEdit { input, result }: &LoggedEdit) -> Option<Vec<FileStep>> {
    let (edit, said) = (call.edits.first()?, call.result.as_deref().unwrap_or_default());
    let given = |key: &str| input[key].as_str();
    let mut steps = match (given("patchText"), given("content"), given("oldString")) {
        (Some(patch), ..) => diff::steps_of_patch(patch),
        (_, Some(text), _) => {
            vec![FileStep::writing(edit, text, result["exists"] == false || said.starts_with("Created file"))]
        }
        (.., old) => vec![FileStep::replacing(edit, old?, given("newString")?, input["replaceAll"] == true)],
    };
    let files: Vec<_> = result.list("files").iter().chain(result.get("filediff")).collect();
    let is_paired = files.len() == steps.len();
    for (step, file) in steps.iter_mut().zip(files).filter(|_| is_paired) {
        // Older versions log the whole file.
        if let (Some(before), Some(after)) = (file["before"].as_str(), file["after"].as_str()) {
            step.before.get_or_insert(Content::of(before));
            step.after.get_or_insert(Content::of(after));
        }
        // The indentation that all its lines share is cut off, and a file's first line has none.
        let is_verbatim =
            |hunks: &&str| hunks.contains("\n@@ -1,") || diff::keeps_indentation(hunks, &step.replacements);
        step.hunks = file.text("patch").or(file.text("diff")).filter(is_verbatim).map(String::from);
    }
    Some(steps)
}
