//! What a call that edits did to its files.

use crate::{
    model::*,
    sources::{diff, json::Members},
};

/// Put among a call's logged arguments where the UI log says that it made its file.
pub const IS_NEW: &str = "isNewFile";

pub fn of(call: &ToolCall, LoggedEdit { input, result }: &LoggedEdit) -> Option<Vec<FileStep>> {
    // Such a call is from the newer Kilo Code, which has a source of its own.
    if !result.is_null() {
        return None;
    }
    let (edit, said) = (call.edits.first()?, call.result.as_deref().unwrap_or_default());
    let given = |keys: &[&str]| keys.iter().find_map(|key| input[key].as_str());
    let is_new = input[IS_NEW] == true
        || ["<operation>created<", r#""operation":"created""#, "File created"]
            .iter()
            .any(|it| said.contains(it));
    let (old, new) = (given(&["old_text", "old_string"]), given(&["new_text", "new_string"]));
    let mut steps = match (call.name.as_str(), given(&["content"]), old, new) {
        ("apply_patch", ..) => diff::steps_of_patch(given(&["input", "patch"])?),
        ("delete_file", ..) => vec![FileStep { after: Some(Content::Absent), ..FileStep::unknown(edit) }],
        ("write_to_file" | "new_rule", Some(text), ..) => {
            vec![FileStep { keeps_last_break: true, ..FileStep::writing(edit, text, is_new) }]
        }
        (_, _, Some(old), Some(new)) => {
            let is_everywhere =
                input["replace_all"] == true || input["expected_replacements"].as_u64() > Some(1);
            vec![FileStep::replacing(edit, old, new, is_everywhere)]
        }
        ("editor", _, None, Some(new)) if input["insert_line"].is_null() => {
            vec![FileStep::writing(edit, new, is_new)]
        }
        _ if input["use_regex"] == true || input.text("use_regex") == Some("true") => {
            vec![FileStep::unknown(edit)]
        }
        _ => call.edits.iter().map(FileStep::shown).collect(),
    };
    for step in &mut steps {
        if let Some(saved) = saved_text(said, &step.path) {
            step.after = Some(Content::of(saved));
        }
    }
    Some(steps)
}

/// The file as it was saved, after the editor's formatting and the person's own changes.
fn saved_text<'a>(result: &'a str, path: &str) -> Option<&'a str> {
    let opening = format!("<final_file_content path=\"{}\">\n", path.replace('\\', "/"));
    let (_, rest) = result.split_once(&opening)?;
    let rest = rest.split("\n<final_file_content path=").next()?;
    rest.rsplit_once("\n</final_file_content>").map(|(text, _)| text)
}
