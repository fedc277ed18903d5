//! Reads the outputs that were too large for the transcript, from the session's `tool-results` folder.

use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::{
    sources::{BlockKey, Sink, Stamp, json},
    text::is_uuid,
};

/// As for a line of the transcript. Of a larger one, the transcript's preview is kept.
const MAX_OUTPUT_BYTES: u64 = 64 << 20;
const MAX_AWAITED: usize = 200;

/// The files that were named, and were missing or too short. While a folder is being copied, they may yet come.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Outputs(Vec<Awaited>);

#[derive(Debug, Clone, Serialize, Deserialize)]
struct Awaited {
    call: BlockKey,
    name: String,
    least_bytes: usize,
    /// Of the file, when it was last tried.
    stamp: String,
}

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
        let (stamp, least_bytes) =
            (Stamp::of_file(&folder.join(name)).text, least_bytes(preview).unwrap_or(0));
        let whole = out.side_output(call, name, read(folder, name).or_else(in_origin));
        if whole.as_ref().is_none_or(|text| text.len() < least_bytes) && self.0.len() < MAX_AWAITED {
            self.0.push(Awaited { call, name: name.into(), least_bytes, stamp });
        }
        whole
    }

    pub fn take_late(&mut self, out: &mut Sink, folder: &Path) {
        self.0.retain_mut(|Awaited { call, name, least_bytes, stamp }| {
            let has_changed = std::mem::replace(stamp, Stamp::of_file(&folder.join(&*name)).text) != *stamp;
            let Some(text) = has_changed.then(|| read(folder, name)).flatten() else { return true };
            let is_short = text.len() < *least_bytes;
            let whole = out.side_output(*call, name, Some(text));
            if let Some(call) = out.call(*call) {
                call.result = whole;
            }
            is_short
        });
    }

    /// Has the session read again when one of them changes.
    pub fn await_in(&self, folder: &Path, out: &mut Sink) {
        out.rows.awaited = self.0.iter().map(|it| (folder.join(&it.name), it.stamp.clone())).collect();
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

/// The notice has a rounded size in its first brackets, such as "48.2KB" or "61,020 characters".
fn least_bytes(preview: &str) -> Option<usize> {
    let size = preview.split_once('(')?.1.split_once(')')?.0;
    let (number, unit) = size.split_at(size.find(|c: char| c.is_alphabetic() || c == ' ')?);
    let unit = [("KB", 1 << 10), ("MB", 1 << 20)].iter().find(|it| it.0 == unit).map_or(1, |it| it.1);
    Some(((number.replace(',', "").parse::<f64>().ok()? - 0.05) * f64::from(unit)) as usize)
}

/// A file that is empty is still being written.
fn read(folder: &Path, name: &str) -> Option<String> {
    let file = folder.join(name);
    let is_plain_file = file.parent() == Some(folder)
        && file.symlink_metadata().is_ok_and(|it| it.is_file() && (1..=MAX_OUTPUT_BYTES).contains(&it.len()));
    is_plain_file.then(|| json::read_text(&file, &mut Vec::new())).flatten()
}
