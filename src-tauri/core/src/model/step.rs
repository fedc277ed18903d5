//! What one call did to one file, as exactly as the agent logged it.

use super::Edit;

#[derive(Debug, Clone, PartialEq)]
pub enum Content {
    /// There is no such file.
    Absent,
    Text(String),
}

impl Content {
    pub fn of(text: &str) -> Self {
        Self::Text(text.into())
    }

    pub fn text(&self) -> Option<&str> {
        match self {
            Self::Absent => None,
            Self::Text(text) => Some(text),
        }
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct Replacement {
    pub old: String,
    pub new: String,
    /// Otherwise `old` was in the file once.
    pub is_everywhere: bool,
}

/// A source fills in all that it knows. With nothing but a path, the file was changed in some way.
#[derive(Debug, Clone, Default)]
pub struct FileStep {
    pub path: String,
    pub moved_from: Option<String>,
    pub before: Option<Content>,
    pub after: Option<Content>,
    /// A unified diff whose line numbers and white space are the file's own.
    pub hunks: Option<String>,
    /// In the order in which they were made.
    pub replacements: Vec<Replacement>,
    /// Its diff for display, which is shown where nothing better can be worked out.
    pub shown: String,
    /// If the file ended in a line break, the tool adds one to `after`.
    pub keeps_last_break: bool,
    /// The command refuses a file that differs from the last commit.
    pub was_committed: bool,
    /// The log has the call, and not whether it was carried out.
    pub is_unconfirmed: bool,
    pub reach: Reach,
}

/// Which files a command's step is about, since its path may be a folder or a pattern.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum Reach {
    /// Those that a call has named, and those of the last commit.
    #[default]
    Known,
    /// Only those that another call has changed, so by itself it is no change.
    Changed,
    /// It could have touched files that another call has changed, but probably did not.
    Perhaps,
    /// It touched some of the files that match, and the log does not say which.
    Unlisted,
    /// New ones, whose names the log does not have.
    Unnamed,
}

impl Reach {
    pub fn is_change_by_itself(self) -> bool {
        matches!(self, Self::Known | Self::Unlisted | Self::Unnamed)
    }

    pub fn may_have_missed(self) -> bool {
        matches!(self, Self::Perhaps | Self::Unlisted)
    }
}

impl FileStep {
    /// From a diff for display alone. Each of its parts replaces whole lines.
    pub fn shown(edit: &Edit) -> Self {
        let lines: Vec<_> = edit.diff.lines().filter(|line| !line.starts_with('\\')).collect();
        let replacement = |part: &[&str]| {
            let without = |sign| {
                let kept = part.iter().filter(|line| !line.starts_with(sign));
                kept.map(|line| line.get(1..).unwrap_or_default()).collect::<Vec<_>>().join("\n")
            };
            // Where nothing takes the place of the lines, their last break goes with them.
            let is_removal = part.iter().all(|line| line.starts_with('-'));
            let old = without('+') + if is_removal { "\n" } else { "" };
            Replacement { old, new: without('-'), is_everywhere: false }
        };
        let parts = lines.split(|line| line.starts_with("@@")).filter(|part| !part.is_empty());
        Self { replacements: parts.map(replacement).collect(), ..Self::unknown(edit) }
    }

    pub fn unknown(edit: &Edit) -> Self {
        Self { path: edit.path.clone(), shown: edit.diff.clone(), ..Self::default() }
    }

    /// Replacing nothing is how the agents' tools make a new file.
    pub fn replacing(edit: &Edit, old: &str, new: &str, is_everywhere: bool) -> Self {
        match old {
            "" => Self::writing(edit, new, true),
            _ => Self {
                replacements: vec![Replacement { old: old.into(), new: new.into(), is_everywhere }],
                ..Self::unknown(edit)
            },
        }
    }

    pub fn writing(edit: &Edit, text: &str, is_new: bool) -> Self {
        Self {
            before: is_new.then_some(Content::Absent),
            after: Some(Content::of(text)),
            ..Self::unknown(edit)
        }
    }
}
