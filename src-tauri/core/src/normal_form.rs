//! The one form in which text and paths are compared, however each was spelled.

use percent_encoding::percent_decode_str;
use unicode_normalization::UnicodeNormalization;

use crate::text::one_line;

/// In lower case, without accents, and with one kind of slash.
pub fn folded(text: &str) -> String {
    if text.is_ascii() {
        return text.to_ascii_lowercase().replace('\\', "/");
    }
    let letters = text.nfkd().filter(|letter| !matches!(letter, '\u{300}'..='\u{36f}'));
    letters.flat_map(char::to_lowercase).nfc().collect::<String>().replace('\\', "/")
}

/// As much of a prompt as the list's filter looks in.
pub fn filter_text_of(prompt: &str) -> String {
    folded(&one_line(prompt, 500))
}

/// The same for all spellings of one folder. Case and accents count, but for case on Windows.
pub fn path_key(path: &str) -> String {
    let path = path.strip_prefix(r"\\?\").unwrap_or(path);
    let composed: String = path.nfc().collect();
    let is_windows = has_drive(path) || path.starts_with(r"\\");
    let key = if is_windows { composed.to_lowercase().replace('\\', "/") } else { composed };
    key.trim_end_matches('/').to_owned()
}

fn has_drive(path: &str) -> bool {
    matches!(path.as_bytes(), [drive, b':', b'/' | b'\\', ..] if drive.is_ascii_alphabetic())
}

/// What a path may stand for, the most literal first. MCP clients send URLs, and paths cut out of them.
pub fn readings_of_path(given: &str) -> Vec<String> {
    let in_url = given.strip_prefix("file://").map(|rest| rest.strip_prefix("localhost").unwrap_or(rest));
    let decoded = percent_decode_str(in_url.unwrap_or(given)).decode_utf8_lossy();
    let decoded = decoded.strip_prefix('/').filter(|rest| has_drive(rest)).unwrap_or(&decoded);
    let mut readings =
        vec![given.to_owned(), decoded.to_owned(), decoded.nfc().collect(), decoded.nfd().collect()];
    readings.dedup();
    readings
}
