//! The files that a session names and that were missing or not yet whole when it was read. They follow its
//! own files in its stamp, so it is read again when one of them changes.

use std::path::PathBuf;

use crate::sources::Stamp;

/// No path and no JSON has it unescaped.
const SEPARATOR: char = '\u{1}';

/// The end of a stamp, for files that each have the stamp at which they were tried.
pub(super) fn suffix(files: &[(PathBuf, String)]) -> String {
    let json = serde_json::to_string(files).ok().filter(|_| !files.is_empty());
    json.map(|json| format!("{SEPARATOR}{json}")).unwrap_or_default()
}

/// The end that a stored stamp would have now.
pub(super) fn current_suffix(stored: &str) -> String {
    let files = stored.rsplit_once(SEPARATOR).and_then(|(_, json)| serde_json::from_str(json).ok());
    let mut files: Vec<(PathBuf, String)> = files.unwrap_or_default();
    files.iter_mut().for_each(|(file, stamp)| *stamp = Stamp::of_file(file).text);
    suffix(&files)
}

pub(super) fn without_suffix(stamp: &str) -> &str {
    stamp.rsplit_once(SEPARATOR).map_or(stamp, |(own, _)| own)
}
