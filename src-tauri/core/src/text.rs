//! Small pieces of text handling that the core and the command line share.

use std::{borrow::Cow, sync::LazyLock};

use regex::{Captures, Regex};

use crate::mask::safe_end;

/// The text on one line, cut to `max_chars` with an ellipsis.
pub fn one_line(text: &str, max_chars: usize) -> String {
    let mut line = String::new();
    // No character is longer than four bytes.
    let mut words = text.split_whitespace().map(|word| &word[..word.floor_char_boundary(4 * max_chars + 4)]);
    while let Some(word) =
        words.next().filter(|_| line.len() <= max_chars || line.chars().count() <= max_chars)
    {
        line.extend([if line.is_empty() { "" } else { " " }, word]);
    }
    if let Some((end, _)) = line.char_indices().nth(max_chars) {
        line.truncate(safe_end(&line, end.saturating_sub(1)));
        line.truncate(line.trim_end().len());
        line.push('…');
    }
    line
}

/// With these, agent text could drive a terminal, or turn the text after it back to front.
fn is_control(c: char) -> bool {
    matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
        || (c.is_control() && c != '\n' && c != '\t')
}

pub fn without_controls(text: &str) -> String {
    text.chars().filter(|&c| !is_control(c)).collect()
}

/// Without the codes by which a program colours its output.
pub(crate) fn without_colours(text: &str) -> Cow<'_, str> {
    static COLOUR: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\x1b\[[0-9;]*[A-Za-z]").expect("valid pattern"));
    COLOUR.replace_all(text, "")
}

/// Characters that take no room, reorder the ones around them or only look like a space are given by their numbers.
pub fn with_hidden_shown(text: &str) -> String {
    static HIDDEN: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"[\p{Cc}\p{Cf}\p{Z}\p{Default_Ignorable_Code_Point}\x{2800}--[\n\t ]]")
            .expect("valid pattern")
    });
    let numbered =
        |found: &Captures| found[0].chars().map(|c| format!("‹U+{:04X}›", c as u32)).collect::<String>();
    HIDDEN.replace_all(text, numbered).into()
}

/// The same JSON, safe to print. A serialiser escapes only the controls below the space.
pub fn with_controls_escaped(json: &str) -> String {
    let mut escaped = String::with_capacity(json.len());
    for c in json.chars() {
        if is_control(c) { escaped += &format!("\\u{:04x}", c as u32) } else { escaped.push(c) }
    }
    escaped
}

/// "1 file", "2 files".
pub fn counted(count: impl Into<u64>, noun: &str) -> String {
    match count.into() {
        1 => format!("1 {noun}"),
        count => format!("{count} {noun}s"),
    }
}

/// The last part of a path from any system: a task may have been written on another one.
pub fn last_segment(path: &str) -> &str {
    path.rsplit(['/', '\\']).find(|part| !part.is_empty()).unwrap_or(path)
}

/// One spelling for a file that tools name now in full, now relatively, with either slash.
pub(crate) fn in_project(path: &str, project: Option<&str>) -> String {
    let path = path.replace('\\', "/");
    let inside = project.and_then(|project| {
        let project = project.replace('\\', "/");
        let (head, rest) = path.split_at_checked(project.trim_end_matches('/').len())?;
        // Windows writes its drive letter in either case.
        rest.strip_prefix('/').filter(|_| head.eq_ignore_ascii_case(project.trim_end_matches('/')))
    });
    inside.unwrap_or(&path).trim_start_matches("./").to_owned()
}

/// One spelling for a project's folder. On Windows, the editors write `c:/code` and the rest `C:\code`.
pub(crate) fn project_path(path: String) -> String {
    if has_drive(&path) { path[..1].to_ascii_uppercase() + &path[1..].replace('/', "\\") } else { path }
}

/// Whether a path begins with a drive of Windows.
pub(crate) fn has_drive(path: &str) -> bool {
    matches!(path.as_bytes(), [drive, b':', b'/' | b'\\', ..] if drive.is_ascii_alphabetic())
}

/// Markdown's fence, longer than any run of backticks in the text, so that no text can end its own.
pub(crate) fn fence_for(text: &str) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    "`".repeat(longest.max(2) + 1)
}

/// Agents name sessions so, and the lists that belong to them.
pub(crate) fn is_uuid(name: &str) -> bool {
    let fits = |(at, byte): (usize, u8)| match at {
        8 | 13 | 18 | 23 => byte == b'-',
        _ => byte.is_ascii_hexdigit(),
    };
    name.len() == 36 && name.bytes().enumerate().all(fits)
}

/// PowerShell takes curly quotes for straight ones.
pub(crate) fn for_powershell(text: &str) -> String {
    let doubled = text.chars().flat_map(|c| std::iter::repeat_n(c, 1 + usize::from("'‘’‚‛".contains(c))));
    format!("'{}'", doubled.collect::<String>())
}
