//! Small pieces of text handling that the core and the command line share.

/// The text on one line, cut to `max_chars` with an ellipsis.
pub fn one_line(text: &str, max_chars: usize) -> String {
    let mut chars = text.split_whitespace().flat_map(|word| " ".chars().chain(word.chars())).skip(1);
    let mut line: String = chars.by_ref().take(max_chars).collect();
    if chars.next().is_some() {
        line.pop();
        line.truncate(line.trim_end().len());
        line.push('…');
    }
    line
}

/// Drops the control characters with which agent text could drive a terminal.
pub fn without_controls(text: &str) -> String {
    text.chars().filter(|&c| !c.is_control() || c == '\n' || c == '\t').collect()
}

/// "1 file", "2 files".
pub fn counted(count: impl Into<u64>, noun: &str) -> String {
    match count.into() {
        1 => format!("1 {noun}"),
        count => format!("{count} {noun}s"),
    }
}

/// A length of time, to the minute.
pub fn span(millis: i64) -> String {
    match millis / 60_000 {
        ..1 => "<1m".into(),
        minutes @ 1..60 => format!("{minutes}m"),
        minutes => format!("{}h {}m", minutes / 60, minutes % 60),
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
