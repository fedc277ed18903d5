//! What a call to one of the tools that edit did to its file.

use serde_json::Value;

use crate::{
    model::*,
    sources::{diff, json::Members},
};

pub fn of(call: &ToolCall, LoggedEdit { input, result }: &LoggedEdit) -> Option<Vec<FileStep>> {
    let (edit, said) = (call.edits.first()?, call.result.as_deref().unwrap_or_default());
    let logged = |key: &str, argument: &str| result[key].as_str().or(input[argument].as_str());
    let mut step = match call.name.as_str() {
        "Write" => {
            let is_new = result["type"] == "create" || said.starts_with("File created successfully");
            FileStep::writing(edit, logged("content", "content")?, is_new)
        }
        // The result has the texts as they were used, after any change by the person.
        "Edit" => FileStep::replacing(
            edit,
            logged("oldString", "old_string")?,
            logged("newString", "new_string")?,
            input["replace_all"] == true || result["replaceAll"] == true,
        ),
        "MultiEdit" => {
            let replacements = input.list("edits").iter().filter_map(replacement).collect();
            FileStep { replacements, ..FileStep::unknown(edit) }
        }
        _ => FileStep { after: result["updated_file"].as_str().map(Content::of), ..FileStep::unknown(edit) },
    };
    let keys = ["originalFile", "originalFileContents", "original_file"];
    step.before = step.before.or(keys.iter().find_map(|key| result[key].as_str()).map(Content::of));

    let hunks = hunks(result.list("structuredPatch"));
    take_line_breaks_along(&mut step.replacements, &hunks);
    // Tabs are logged as spaces.
    let is_indented = hunks.lines().any(|line| line.get(1..3) == Some("  "));
    let is_verbatim = !is_indented || diff::keeps_indentation(&hunks, &step.replacements);
    step.hunks = Some(hunks).filter(|hunks| is_verbatim && !hunks.is_empty());
    Some(vec![step])
}

fn replacement(edit: &Value) -> Option<Replacement> {
    let (old, new) = (edit["old_string"].as_str()?.into(), edit["new_string"].as_str()?.into());
    Some(Replacement { old, new, is_everywhere: edit["replace_all"] == true })
}

fn hunks(patch: &[Value]) -> String {
    let hunk = |hunk: &Value| {
        let [a, b, c, d] = ["oldStart", "oldLines", "newStart", "newLines"].map(|key| &hunk[key]);
        let lines = hunk.list("lines").iter().filter_map(Value::as_str).flat_map(|line| [line, "\n"]);
        format!("@@ -{a},{b} +{c},{d} @@\n") + &lines.collect::<String>()
    };
    patch.iter().map(hunk).collect()
}

/// Text that is replaced by nothing takes the line break after it along, as the hunks then show.
fn take_line_breaks_along(replacements: &mut [Replacement], hunks: &str) {
    let lines_with = |sign| hunks.lines().filter(|line| line.starts_with(sign)).count();
    if let [only] = replacements
        && only.new.is_empty()
        && !only.is_everywhere
        && lines_with('-') > lines_with('+') + only.old.matches('\n').count()
    {
        only.old.push('\n');
    }
}
