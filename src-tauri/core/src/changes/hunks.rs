//! Numbered hunks: applying them to a whole text, and joining them where only they are known.

/// Past this, a hunk's line number is taken for damage.
const MAX_LINE: usize = 2_000_000;

/// One line with its break. `None` is a line whose text was never logged.
pub type Line<'a> = Option<&'a str>;

pub struct Hunk<'a> {
    /// How many lines of the old text come before it.
    start: usize,
    /// Each with its sign.
    pub lines: Vec<(u8, &'a str)>,
}

impl<'a> Hunk<'a> {
    fn without(&self, sign: u8) -> impl Iterator<Item = &'a str> {
        self.lines.iter().filter(move |(own, _)| *own != sign).map(|(_, text)| *text)
    }
}

/// What comes before the first hunk is left out. A hunk with no numbers starts at 0.
pub fn parse(diff: &str) -> Vec<Hunk<'_>> {
    let mut hunks: Vec<Hunk> = Vec::new();
    for line in diff.split_inclusive('\n') {
        match (line.as_bytes()[0], hunks.last_mut()) {
            (b'@', _) => {
                let mut range = line.get(4..).unwrap_or_default().split([',', ' ']);
                let first: usize = range.next().and_then(|it| it.parse().ok()).unwrap_or(0);
                let start = if range.next() == Some("0") { first } else { first.saturating_sub(1) };
                hunks.push(Hunk { start, lines: Vec::new() });
            }
            (b'\\', Some(hunk)) => hunk
                .lines
                .last_mut()
                .into_iter()
                .for_each(|(_, text)| *text = text.strip_suffix('\n').unwrap_or(text)),
            (sign @ (b'+' | b'-' | b' '), Some(hunk)) => hunk.lines.push((sign, &line[1..])),
            _ => {}
        }
    }
    hunks
}

/// The text after a diff, or with `backwards`, the text before it. `None` if it does not fit.
pub fn apply(text: &str, diff: &str, backwards: bool) -> Option<String> {
    let (lines, mut result, mut at, mut shift) =
        (text.split_inclusive('\n').collect::<Vec<_>>(), String::new(), 0, 0);
    let (comes, goes) = if backwards { (b'-', b'+') } else { (b'+', b'-') };
    for hunk in parse(diff) {
        let old: Vec<_> = hunk.without(comes).collect();
        let start =
            if backwards { hunk.start.checked_add_signed(shift)? } else { hunk.start }.min(lines.len());
        shift += hunk.without(b'-').count() as isize - hunk.without(b'+').count() as isize;
        result.extend(lines.get(at..start)?.iter().copied().chain(hunk.without(goes)));
        at = start + old.len();
        lines.get(start..at).filter(|there| *there == old)?;
    }
    Some(result + &lines[at..].concat())
}

/// A file before and after several diffs, with only the lines that they show. The unknown lines of the two
/// correspond one to one. `None` if a diff disagrees with an earlier one.
pub fn joined<'a>(diffs: &[&'a str]) -> Option<(Vec<Line<'a>>, Vec<Line<'a>>)> {
    enum Cell<'a> {
        /// With its place in the original.
        Kept(usize),
        Added(&'a str),
    }
    let (mut original, mut now): (Vec<Line>, Vec<Cell>) = (Vec::new(), Vec::new());
    // From the last hunk back, so that each one's numbers still hold.
    for hunk in diffs.iter().flat_map(|diff| parse(diff).into_iter().rev()) {
        let end =
            Some(hunk.start.saturating_add(hunk.without(b'+').count())).filter(|end| *end < MAX_LINE)?;
        while now.len() < end {
            now.push(Cell::Kept(original.len()));
            original.push(None);
        }
        let (mut old, mut new) = (now.drain(hunk.start..end), Vec::new());
        for (sign, text) in hunk.lines {
            let cell = if sign == b'+' { Cell::Added(text) } else { old.next()? };
            let known = match cell {
                Cell::Kept(place) => *original[place].get_or_insert(text),
                Cell::Added(text) => text,
            };
            (known == text).then_some(())?;
            new.extend((sign != b'-').then_some(cell));
        }
        drop(old);
        now.splice(hunk.start..hunk.start, new);
    }
    let line = |cell| match cell {
        Cell::Kept(place) => original[place],
        Cell::Added(text) => Some(text),
    };
    let now = now.into_iter().map(line).collect();
    Some((original, now))
}
