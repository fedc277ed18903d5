//! Works out a file's whole text before and after each step, from the few points at which it is known.

use super::hunks;
use crate::model::{Content, FileStep, Replacement};

/// Fills in what follows from the steps' own texts.
pub fn spread(steps: &mut [FileStep]) {
    for at in 0..steps.len() {
        if steps[at].before.is_none() && at > 0 {
            // It is taken over only if the step fits it, since something else may have changed the file between them.
            let earlier = steps[at - 1].after.clone();
            steps[at].before = earlier.filter(|it| {
                !has_change(&steps[at]) || forwards(&steps[at], it).is_some() || steps[at].after.is_some()
            });
        }
        let step = &mut steps[at];
        step.after = step.after.take().or_else(|| forwards(step, step.before.as_ref()?));
        if let (true, Some(Content::Text(old)), Some(Content::Text(new))) =
            (step.keeps_last_break, &step.before, &mut step.after)
            && old.ends_with('\n')
            && !new.ends_with('\n')
        {
            new.push('\n');
        }
    }
    for at in (0..steps.len()).rev() {
        if steps[at].after.is_none() {
            steps[at].after = steps.get(at + 1).and_then(|next| next.before.clone());
        }
        let step = &mut steps[at];
        step.before = step.before.take().or_else(|| backwards(step, step.after.as_ref()?));
    }
}

/// Whether the log says what it changed, and not only what came of it.
pub fn has_change(step: &FileStep) -> bool {
    step.hunks.is_some() || !step.replacements.is_empty() || is_plain_move(step)
}

pub fn is_plain_move(step: &FileStep) -> bool {
    step.moved_from.is_some() && step.shown.is_empty()
}

fn forwards(step: &FileStep, before: &Content) -> Option<Content> {
    let replace = |text: String, it: &Replacement| replaced(&text, &it.old, &it.new, it.is_everywhere);
    let text = before.text()?;
    let by_texts =
        || step.replacements.first().and_then(|_| step.replacements.iter().try_fold(text.into(), replace));
    let moved = || is_plain_move(step).then(|| text.into());
    by_texts().or_else(|| hunks::apply(text, step.hunks.as_ref()?, false)).or_else(moved).map(Content::Text)
}

fn backwards(step: &FileStep, after: &Content) -> Option<Content> {
    // Of several places that have the new text, any may have had it all along.
    let restore = |text: String, it: &Replacement| replaced(&text, &it.new, &it.old, false);
    let text = after.text()?;
    let by_texts = || {
        step.replacements.first().and_then(|_| step.replacements.iter().rev().try_fold(text.into(), restore))
    };
    let by_hunks = step.hunks.as_ref().and_then(|diff| hunks::apply(text, diff, true));
    by_hunks.or_else(by_texts).or_else(|| is_plain_move(step).then(|| text.into())).map(Content::Text)
}

fn replaced(text: &str, old: &str, new: &str, is_everywhere: bool) -> Option<String> {
    // The tools take a call's line breaks for the file's own.
    let (old, new) = if is_crlf(text) { (with_crlf(old), with_crlf(new)) } else { (old.into(), new.into()) };
    let first = text.find(&old).filter(|_| !old.is_empty())?;
    let count = text.matches(&old).count();
    let is_of_sane_size = count.saturating_mul(new.len()) < 1 << 26;
    ((is_everywhere && is_of_sane_size) || text.rfind(&old) == Some(first)).then(|| text.replace(&old, &new))
}

pub fn is_crlf(text: &str) -> bool {
    text.contains("\r\n") && text.matches("\r\n").count() == text.matches('\n').count()
}

pub fn with_crlf(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\n', "\r\n")
}
