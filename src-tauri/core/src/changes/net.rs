//! Joins the steps on each file into its net change.

use std::ops::Range;

use super::{
    folder::{Folder, is_between, is_inside},
    histories::{History, histories},
    hunks,
    origins::Origins,
    patch::{self, hunks_between, lines},
    story::{Deed, Story},
    versions::{has_change, is_crlf, is_plain_move, spread, with_crlf},
};
use crate::model::*;

const BY_COMMAND: &str = "A command changed it, and the log does not say how.";
const PERHAPS: &str = "A command may have changed or deleted it, and the log does not say whether it did.";
const FROM_COMMIT: &str =
    "The log does not have its earlier text, which is taken from the last commit before the session.";

/// The net change of the deeds in a range. The others still tell what the files held.
pub fn net_changes(
    story: &Story,
    range: Range<usize>,
    folder: &Folder,
    origins: &mut Origins,
) -> Vec<FileChange> {
    let mut files = Vec::new();
    for mut history in histories(story, folder) {
        let own = |bound: usize| history.deeds.partition_point(|deed| *deed < bound);
        let own = own(range.start)..own(range.end);
        if own.is_empty() {
            continue;
        }
        let doubt = complete(&mut history, &own, story, folder);
        let Some(mut file) = net_change(&history.steps[own.clone()], doubt, folder) else { continue };
        let steps: Vec<_> = own.map(|at| (&story.deeds[history.deeds[at]], &history.steps[at])).collect();
        origins.explain(&mut file, &steps);
        files.push(file);
    }
    files.sort_by(|a, b| (!is_inside(&a.path), &a.path).cmp(&(!is_inside(&b.path), &b.path)));
    files
}

/// Fills in what the log leaves open from the working folder. Returns any doubt about the steps in `own`.
fn complete(
    history: &mut History,
    own: &Range<usize>,
    story: &Story,
    folder: &Folder,
) -> Option<&'static str> {
    let (steps, mut doubt) = (&mut history.steps, None);
    spread(steps);
    let (last, last_deed) = (steps.len() - 1, *history.deeds.last()?);
    let Deed { at, until, .. } = story.deeds[last_deed];
    let on_disk = folder.read(&steps[last].path);
    if let Some(file) = on_disk.filter(|file| folder.is_from_session(file, at)) {
        let is_same = |it: &Option<Content>| {
            it.as_ref().and_then(Content::text).is_some_and(|it| it.lines().eq(file.text.lines()))
        };
        let has_later_command =
            story.deeds[last_deed + 1..].iter().any(|deed| deed.call.verb == Some(Verb::Run));
        if steps[last].after.is_none() {
            steps[last].after = is_between(file.modified_millis, at, until).then(|| Content::of(&file.text));
            spread(steps);
        } else if own.end > last
            && has_later_command
            && !is_same(&steps[last].after)
            && !is_same(&steps[0].before)
        {
            doubt = Some(
                "Something that is not in the log, such as a formatter, changed it again during the session.",
            );
        }
    }
    restore_line_breaks(steps, folder);
    let is_joinable = steps[own.clone()].iter().all(|step| step.hunks.is_some() || is_plain_move(step));
    if steps[own.start].before.is_none() && steps[0].before.is_none() && !is_joinable {
        let first = &mut steps[0];
        let committed = folder.committed(first.moved_from.as_ref().unwrap_or(&first.path)).flatten();
        // A step that changes a part of a file shows that there was one.
        first.before = committed.filter(|it| it.text().is_some() || !has_change(first));
        doubt = doubt.or((first.before.is_some() && !first.was_committed).then_some(FROM_COMMIT));
        spread(steps);
    }
    doubt
}

/// An agent logs the text that it overwrote with the line breaks of Unix. The last commit has the real ones.
fn restore_line_breaks(steps: &mut [FileStep], folder: &Folder) {
    let Some(Content::Text(logged)) = steps[0].before.as_ref().filter(|_| !steps.iter().all(has_change))
    else {
        return;
    };
    let Some(Some(Content::Text(real))) = folder.committed(&steps[0].path) else { return };
    if is_crlf(&real) && real == with_crlf(logged) {
        steps[0].before = Some(Content::Text(real.clone()));
        let Some(last) = steps.last_mut() else { return };
        let saved = folder
            .read(&last.path)
            .map(|it| it.text)
            .filter(|it| *it != real)
            .filter(|it| Some(it) == last.after.as_ref().and_then(Content::text).map(with_crlf).as_ref());
        last.after = saved.map(Content::Text).or(last.after.take());
    }
}

/// `None` if the file is as it was.
fn net_change(steps: &[FileStep], doubt: Option<&'static str>, folder: &Folder) -> Option<FileChange> {
    let (first, last) = (steps.first()?, steps.last()?);
    let from = first.moved_from.as_ref().unwrap_or(&first.path);
    let (path, renamed_from, status) = match (&first.before, &last.after) {
        (Some(Content::Absent), Some(Content::Absent)) => return None,
        (Some(Content::Absent), _) => (&last.path, None, FileStatus::Added),
        (_, Some(Content::Absent)) => (from, None, FileStatus::Deleted),
        _ if *from != last.path => (&last.path, Some(from.clone()), FileStatus::Renamed),
        _ => (from, None, FileStatus::Changed),
    };
    let mut file = FileChange {
        path: path.clone(),
        renamed_from,
        status,
        exact: true,
        applies: true,
        ..FileChange::default()
    };
    let hunks = net_hunks(steps, &mut file);
    if hunks.is_empty() && file.exact && status == FileStatus::Changed {
        return None;
    }
    if let Some(step) = steps.iter().find(|step| step.is_unconfirmed) {
        let unsure = "The log does not say whether each edit or command was carried out.";
        file.doubt(if step.reach.may_have_missed() { PERHAPS } else { unsure }, true);
    }
    doubt.into_iter().for_each(|reason| file.doubt(reason, true));
    if !is_inside(path) || !is_inside(from) {
        file.applies = false;
        file.note.get_or_insert("It lies outside the working folder.".into());
    }
    // Most agents log a file with the line breaks of Unix, whichever it has.
    let needs_crlf = status != FileStatus::Added
        && !hunks.contains('\r')
        && steps.iter().all(has_change)
        && folder.read(path).or_else(|| folder.read(from)).is_some_and(|it| is_crlf(&it.text));
    let hunks = if needs_crlf { crlf_hunks(&hunks) } else { hunks };
    file.binary = hunks.contains('\0');
    if file.binary {
        file.doubt("It is not text.", false);
    }
    let hunks = if file.binary { "" } else { &hunks };
    Some(patch::with_hunks(file, if is_inside(path) { &folder.prefix } else { "" }, hunks))
}

fn net_hunks(steps: &[FileStep], file: &mut FileChange) -> String {
    let between = |old: &Content, new: &Content| {
        hunks_between(&lines(old.text().unwrap_or_default()), &lines(new.text().unwrap_or_default()))
    };
    let (before, known) = (steps[0].before.as_ref(), steps.iter().rposition(|step| step.after.is_some()));
    let (after, later) =
        (known.and_then(|at| steps[at].after.as_ref()), &steps[known.map_or(0, |at| at + 1)..]);
    let diffs: Option<Vec<_>> =
        steps.iter().filter(|it| !is_plain_move(it)).map(|it| it.hunks.as_deref()).collect();
    let shown = |steps: &[FileStep]| steps.iter().map(|step| unnumbered(&step.shown)).collect::<String>();
    let why = |steps: &[FileStep]| match steps.iter().find(|step| !has_change(step) && step.shown.is_empty())
    {
        Some(step) if step.reach.may_have_missed() => PERHAPS,
        Some(_) => BY_COMMAND,
        None => "The log has each edit, but not the text around it. They are shown one by one.",
    };
    match (before, after, diffs.as_deref().and_then(hunks::joined)) {
        (Some(old), Some(new), _) if later.is_empty() => between(old, new),
        (.., Some((old, new))) => {
            // A name with no ending may be a folder's, whose files are not known.
            if steps.iter().all(is_plain_move) && !crate::text::last_segment(&file.path).contains('.') {
                file.doubt("It may be a folder, whose files the log does not name.", false);
            }
            hunks_between(&old, &new)
        }
        (Some(old), Some(new), _) => {
            let (hunks, rest) = (between(old, new), shown(later));
            file.doubt(why(later), rest.is_empty() && !hunks.is_empty());
            hunks + &rest
        }
        (None, Some(Content::Absent), _) if later.is_empty() => {
            file.doubt("It was deleted, and the log does not have its text.", false);
            String::new()
        }
        (None, Some(new), _) if steps.iter().any(|step| !has_change(step)) => {
            file.doubt("It was written whole, and the log does not have what it held before. All its lines are shown as new.", false);
            between(&Content::Absent, new) + &shown(later)
        }
        _ => {
            file.doubt(why(steps), false);
            shown(steps)
        }
    }
}

/// A diff for display, as hunks with no place.
fn unnumbered(shown: &str) -> String {
    let lines: Vec<_> = shown.lines().collect();
    let parts = lines.split(|line| line.starts_with("@@")).filter(|part| !part.is_empty());
    parts.map(|part| format!("@@ @@\n{}\n", part.join("\n"))).collect()
}

fn crlf_hunks(hunks: &str) -> String {
    let lines: Vec<_> = hunks.split_inclusive('\n').collect();
    let has_break = |at: usize| {
        !lines[at].starts_with(['@', '\\']) && !lines.get(at + 1).is_some_and(|it| it.starts_with('\\'))
    };
    (0..lines.len()).map(|at| if has_break(at) { with_crlf(lines[at]) } else { lines[at].into() }).collect()
}
