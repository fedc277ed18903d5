//! The one form in which text and paths are compared, however each was spelled.

use percent_encoding::percent_decode_str;
use unicode_normalization::UnicodeNormalization;

use crate::{
    files,
    mask::Masker,
    text::{has_drive, one_line},
};

const FILTERED_START_CHARS: usize = 500;
const FILTERED_END_CHARS: usize = 200;

/// In lower case, without accents, and with one kind of slash.
pub fn folded(text: &str) -> String {
    if text.is_ascii() {
        return text.to_ascii_lowercase().replace('\\', "/");
    }
    let letters = text.nfkd().filter(|letter| !matches!(letter, '\u{300}'..='\u{36f}'));
    letters.flat_map(char::to_lowercase).nfc().collect::<String>().replace('\\', "/")
}

/// As much of a prompt as the list's filter looks in. That includes a long one's end, since the request often follows a paste.
pub fn filter_text_of(prompt: &str) -> String {
    let mut text = one_line(prompt, FILTERED_START_CHARS);
    if prompt.chars().nth(FILTERED_START_CHARS).is_some() {
        // A credential is known by its start, so a part that was cut from one could not be masked later.
        let masked = Masker { is_on: true }.text(prompt);
        let start = masked.char_indices().nth_back(FILTERED_END_CHARS - 1).map_or(0, |(at, _)| at);
        text.extend([" ", &masked[start..]]);
    }
    folded(&text)
}

/// The same for all spellings of one folder. Case and accents count, but for case on Windows.
pub fn path_key(path: &str) -> String {
    let composed: String = path.nfc().collect();
    let plain = composed.replacen(r"\\?\UNC\", r"\\", 1);
    let plain = plain
        .strip_prefix(r"\\?\")
        .or(plain.strip_prefix('/').filter(|rest| has_drive(rest)))
        .unwrap_or(&plain);
    let is_windows = has_drive(plain) || plain.starts_with(r"\\");
    let key = if is_windows {
        plain.to_lowercase().replacen(r"\\wsl$\", r"\\wsl.localhost\", 1).replace('\\', "/")
    } else {
        plain.into()
    };
    let parts: Vec<_> = key.split('/').filter(|part| !part.is_empty()).collect();
    format!("{}{}", if key.starts_with('/') { "/" } else { "" }, parts.join("/"))
}

/// As it is, composed and decomposed.
pub fn spellings(text: &str) -> [String; 3] {
    [text.to_owned(), text.nfc().collect(), text.nfd().collect()]
}

/// What a path may stand for, the most literal first. MCP clients send URLs, and paths cut out of them.
pub fn readings_of_path(given: &str) -> Vec<String> {
    let in_url = given.split_at_checked(5).filter(|(scheme, _)| scheme.eq_ignore_ascii_case("file:")).map(
        |(_, rest)| match rest.strip_prefix("//").map(|rest| rest.strip_prefix("localhost").unwrap_or(rest)) {
            Some(share) if !share.starts_with('/') && !has_drive(share) => {
                format!(r"\\{}", share.replace('/', r"\"))
            }
            path => path.unwrap_or(rest).to_owned(),
        },
    );
    let decoded = percent_decode_str(in_url.as_deref().unwrap_or(given)).decode_utf8_lossy();
    let decoded = decoded.strip_prefix('/').filter(|rest| has_drive(rest)).unwrap_or(&decoded);
    let relative = given.starts_with('.').then(|| files::real(given.as_ref()).display().to_string());
    let mut readings: Vec<_> =
        [given.to_owned()].into_iter().chain(spellings(decoded)).chain(relative).collect();
    readings.dedup();
    readings
}
