//! Reads the outputs that were too large for the transcript, from the session's `tool-results` folder.

use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::{
    sources::{BlockKey, Sink, json},
    text::is_uuid,
};

/// As for a line of the transcript. Of a larger one, the transcript's preview is kept.
const MAX_OUTPUT_BYTES: u64 = 64 << 20;
const MAX_AWAITED: usize = 200;

/// The files that were named and not found, with their calls. While a folder is being copied, they may yet come.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Outputs(Vec<(BlockKey, String)>);

impl Outputs {
    pub fn whole(&mut self, out: &mut Sink, call: BlockKey, preview: &str, folder: &Path) -> Option<String> {
        // A command may have printed the preview, so only a session's id and a file's name are taken from it.
        let mut names = named_path(preview)?.rsplit(['/', '\\']);
        let name = names.next().filter(|name| name.len() < 256)?;
        // A call that a fork copied names the folder of the session that made it.
        let in_origin = || {
            let origin = names.nth(1).filter(|id| is_uuid(id))?;
            read(&folder.parent()?.with_file_name(origin).join(folder.file_name()?), name)
        };
        let whole = out.side_output(call, name, read(folder, name).or_else(in_origin));
        if whole.is_none() && self.0.len() < MAX_AWAITED {
            self.0.push((call, name.into()));
        }
        whole
    }

    pub fn take_late(&mut self, out: &mut Sink, folder: &Path) {
        self.0.retain(|(key, name)| {
            let Some(text) = read(folder, name) else { return true };
            let whole = out.side_output(*key, name, Some(text));
            if let Some(call) = out.call(*key) {
                call.result = whole;
            }
            false
        });
    }
}

/// The result of an MCP tool has a notice of its own.
fn named_path(preview: &str) -> Option<&str> {
    let preview = preview.trim_start();
    let rest = match preview.strip_prefix("<persisted-output>") {
        Some(rest) => rest.split_once("saved to: ")?.1,
        None => preview.strip_prefix("Error: result (")?.lines().next()?.split_once("has been saved to ")?.1,
    };
    Some(rest.lines().next()?.trim().trim_end_matches('.'))
}

/// A file that is empty is still being written.
fn read(folder: &Path, name: &str) -> Option<String> {
    let file = folder.join(name);
    let is_plain_file = file.parent() == Some(folder)
        && file.symlink_metadata().is_ok_and(|it| it.is_file() && (1..=MAX_OUTPUT_BYTES).contains(&it.len()));
    is_plain_file.then(|| json::read_text(&file, &mut Vec::new())).flatten()
}
