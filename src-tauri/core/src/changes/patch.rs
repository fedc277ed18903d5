//! Writes and reads patches in git's format.

use std::time::{Duration, Instant};

use similar::{Algorithm, DiffTag, capture_diff_slices_deadline, group_diff_ops};

use super::hunks::{self, Line};
use crate::{mask::MASK, model::*, text::one_line};

const CONTEXT_LINES: usize = 3;
/// Past this, the diff is still right, only not the shortest.
const TIMEOUT: Duration = Duration::from_secs(2);

pub fn lines(text: &str) -> Vec<Line<'_>> {
    text.split_inclusive('\n').map(Some).collect()
}

/// The hunks between two texts, whose unknown lines must correspond one to one.
pub fn hunks_between(old: &[Line], new: &[Line]) -> String {
    let (mut text, mut old_at, mut new_at) = (String::new(), 0, 0);
    for (old_part, new_part) in old.split(Option::is_none).zip(new.split(Option::is_none)) {
        if old_part != new_part {
            write_hunks(&mut text, (old_part, old_at), (new_part, new_at));
        }
        (old_at, new_at) = (old_at + old_part.len() + 1, new_at + new_part.len() + 1);
    }
    text
}

/// Each side comes with the number of lines before it.
fn write_hunks(text: &mut String, (old, old_at): (&[Line], usize), (new, new_at): (&[Line], usize)) {
    // Git takes a hunk with no line after it to end the file, so a change must not slide past an excerpt's last line.
    let pinned = usize::from(old.last().is_some() && old.last() == new.last());
    let tagged =
        |lines: &'_ [Line<'_>]| (0..lines.len()).map(|at| at + pinned >= lines.len()).collect::<Vec<_>>();
    let [a, b] = [old, new].map(|lines| lines.iter().zip(tagged(lines)).collect::<Vec<_>>());
    let ops = capture_diff_slices_deadline(Algorithm::RawMyers, &a, &b, Some(Instant::now() + TIMEOUT));
    for group in group_diff_ops(ops, CONTEXT_LINES) {
        let (mut body, mut lengths) = (String::new(), (0, 0));
        let mut write = |sign: char, lines: &[Line]| {
            for line in lines.iter().flatten() {
                body.extend([sign.encode_utf8(&mut [0; 4]), *line]);
                body += if line.ends_with('\n') { "" } else { "\n\\ No newline at end of file\n" };
            }
        };
        for (tag, from, to) in group.iter().map(|op| op.as_tag_tuple()) {
            lengths = (lengths.0 + from.len(), lengths.1 + to.len());
            write(if tag == DiffTag::Equal { ' ' } else { '-' }, &old[from]);
            write('+', if tag == DiffTag::Equal { &[] } else { &new[to] });
        }
        let range = |start: usize, length: usize| match length {
            1 => (start + 1).to_string(),
            _ => format!("{},{length}", start + usize::from(length > 0)),
        };
        let (from, to) = (old_at + group[0].old_range().start, new_at + group[0].new_range().start);
        *text += &format!("@@ -{} +{} @@\n{body}", range(from, lengths.0), range(to, lengths.1));
    }
}

/// Gives a file its patch and its counts. `prefix` is put before its paths.
pub fn with_hunks(mut file: FileChange, prefix: &str, hunks: &str) -> FileChange {
    let name = |side: &str, path: &str| quoted(&format!("{side}{prefix}{}", path.trim_start_matches('/')));
    let from = file.renamed_from.as_ref().unwrap_or(&file.path);
    let (a, b) = (name("a/", from), name("b/", &file.path));
    let (facts, old, new) = match file.status {
        FileStatus::Added => ("new file mode 100644\n".into(), "/dev/null", b.as_str()),
        FileStatus::Deleted => ("deleted file mode 100644\n".into(), a.as_str(), "/dev/null"),
        FileStatus::Renamed => (
            format!("rename from {}\nrename to {}\n", name("", from), name("", &file.path)),
            a.as_str(),
            b.as_str(),
        ),
        FileStatus::Changed => (String::new(), a.as_str(), b.as_str()),
    };
    // A tab tells where a name with spaces ends.
    let end = |name: &str| if name.contains(' ') { "\t" } else { "" };
    let names = if hunks.is_empty() {
        String::new()
    } else {
        format!("--- {old}{}\n+++ {new}{}\n", end(old), end(new))
    };
    file.patch = format!("diff --git {a} {b}\n{facts}{names}{hunks}");
    counted(file)
}

fn counted(mut file: FileChange) -> FileChange {
    let hunks = hunks::parse(&file.patch);
    let lines_with =
        |sign| count(hunks.iter().flat_map(|hunk| &hunk.lines).filter(|(own, _)| *own == sign).count());
    (file.added, file.removed) = (lines_with(b'+'), lines_with(b'-'));
    if file.patch.contains(MASK) {
        file.doubt("A credential in it was masked.", false);
    }
    file
}

impl FileChange {
    /// The first reason stands.
    pub(crate) fn doubt(&mut self, reason: &str, still_applies: bool) {
        (self.exact, self.applies) = (false, self.applies && still_applies);
        self.note.get_or_insert(reason.into());
    }
}

fn quoted(name: &str) -> String {
    let escaped = |c: char| match c {
        '"' | '\\' => format!("\\{c}"),
        _ if c.is_ascii_control() => format!("\\{:03o}", c as u32),
        _ => c.into(),
    };
    let text: String = name.chars().map(escaped).collect();
    if text == name { text } else { format!("\"{text}\"") }
}

/// One file's part of what git printed.
pub fn of_git(path: String, renamed_from: Option<String>, patch: String, is_utf8: bool) -> FileChange {
    let header = patch.split("\n@@").next().unwrap_or_default();
    let status = match renamed_from {
        Some(_) => FileStatus::Renamed,
        None if header.contains("\nnew file mode ") => FileStatus::Added,
        None if header.contains("\ndeleted file mode ") => FileStatus::Deleted,
        None => FileStatus::Changed,
    };
    let binary = header.contains("\nGIT binary patch\n");
    let file = FileChange {
        path,
        renamed_from,
        status,
        patch,
        binary,
        exact: true,
        applies: true,
        ..FileChange::default()
    };
    let mut file = counted(file);
    if !is_utf8 {
        file.doubt("It is not in UTF-8, so some of its characters are shown wrongly.", false);
    }
    file
}

/// One patch for `git apply`, which passes over lines that start with `#`.
pub fn whole_patch(files: &[FileChange]) -> String {
    let part = |file: &FileChange| {
        let verdict = if file.applies { "is not exact" } else { "is left out of this patch" };
        let note =
            file.note.as_ref().map(|note| format!("# {} {verdict}. {note}\n", one_line(&file.path, 400)));
        match file.applies {
            true => note.unwrap_or_default() + &file.patch,
            false => {
                note.into_iter().chain(file.patch.lines().skip(1).map(|line| format!("# {line}\n"))).collect()
            }
        }
    };
    files.iter().map(part).collect()
}
