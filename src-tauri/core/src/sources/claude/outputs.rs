//! Reads the outputs that were too large for the transcript, from the session's `tool-results` folder.

use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::{
    sources::{BlockKey, Sink, json},
    text::last_segment,
};

/// As for a line of the transcript. Of a larger one, the transcript's preview is kept.
const MAX_OUTPUT_BYTES: u64 = 64 << 20;
const MAX_AWAITED: usize = 200;

/// The files that were named and not found, with their calls. While a folder is being copied, they may yet come.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Outputs(Vec<(BlockKey, String)>);

impl Outputs {
    /// Only the file's name is taken from the preview, which a command may have printed.
    pub fn whole(&mut self, out: &mut Sink, call: BlockKey, preview: &str, folder: &Path) -> Option<String> {
        let (_, rest) = preview.trim_start().strip_prefix("<persisted-output>")?.split_once("saved to: ")?;
        let name = Some(last_segment(rest.lines().next()?.trim())).filter(|name| name.len() < 256)?;
        let whole = out.side_output(call, name, read(folder, name));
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

fn read(folder: &Path, name: &str) -> Option<String> {
    let file = folder.join(name);
    let is_plain_file = file.parent() == Some(folder)
        && file.symlink_metadata().is_ok_and(|it| it.is_file() && it.len() <= MAX_OUTPUT_BYTES);
    is_plain_file.then(|| json::read_text(&file, &mut Vec::new())).flatten()
}
