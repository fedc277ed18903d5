//! Writes what was done in a stretch of time, short enough for a stand-up. It is made with no model.

use std::{collections::HashSet, sync::LazyLock};

use chrono::NaiveDate;
use regex::{Captures, Regex};

use crate::{
    model::*,
    text::{counted, one_line, without_controls},
};

const ASKED_CHARS: usize = 110;
const RESULT_CHARS: usize = 170;
/// Words such as those of "ok, go on" and "All done!", which tell nothing by themselves.
const FILLER: &str = "a again ahead all and are can changes complete completed continue could do done excellent go good great hello here \
                      here's hi i is it just let's me next no now of ok okay on perfect please proceed s so summary sure thank thanks that the \
                      them then these this those to was what yes you";
/// Of each list. The rest are counted.
const MOST_LISTED: usize = 12;

pub struct SessionWork {
    pub title: String,
    /// `None` for this one.
    pub machine: Option<String>,
    /// Its title is of a prompt before the period, or of one that it copied.
    pub began_earlier: bool,
    /// Those of the period, without any that were undone or copied.
    pub subtasks: Vec<SubtaskEntry>,
    /// Nothing followed the last of them.
    pub is_last: bool,
}

#[derive(Default)]
pub struct ProjectWork {
    pub name: String,
    pub sessions: Vec<SessionWork>,
    pub commits: Vec<Commit>,
    pub pull_requests: Vec<String>,
    pub tasks_done: Vec<String>,
    pub tasks_open: Vec<String>,
    pub active_seconds: u32,
    pub spend: Spend,
}

/// On one line, with nothing that Markdown would take for its own.
fn plain(text: &str, max_chars: usize) -> String {
    let text = Reason::quoting("", &text[..text.floor_char_boundary(4000)]).detail;
    let line = one_line(&without_controls(&text), max_chars);
    let line = line.trim_start_matches(['>', ' ']);
    let line = line.trim_start_matches(['-', '+', '*', '#']).strip_prefix(' ').unwrap_or(line);
    // An underscore inside a word is no mark.
    static MARK: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"[\p{L}\d](?:_+[\p{L}\d])+|(?<mark>[*<\[_`])").expect("valid pattern"));
    let escaped =
        |found: &Captures| format!("{}{}", if found.name("mark").is_some() { "\\" } else { "" }, &found[0]);
    MARK.replace_all(line, escaped).into_owned()
}

/// A report is for others to read, so the home folders in which `folders` lie are written as `~`.
pub fn without_homes<'a>(report: &str, folders: impl Iterator<Item = &'a str>) -> String {
    static HOME: LazyLock<Regex> = LazyLock::new(|| {
        let home = r"(?:/Users|/home|[A-Za-z]:\\Users)[/\\][\w@+-]+(?:\.[\w@+-]+)*";
        Regex::new(&format!(r"(?<before>^|[^\w.])(?<home>{home})(?<cut>\.?…|)")).expect("valid pattern")
    });
    let homes: HashSet<_> =
        folders.filter_map(|it| Some(HOME.captures(it)?.name("home")?.as_str())).collect();
    // A line that was cut short can end in the middle of the name.
    let is_home = |found: &Captures| match found["cut"].is_empty() {
        true => homes.contains(&found["home"]),
        false => homes.iter().any(|home| home.starts_with(&found["home"])),
    };
    let shortened = |found: &Captures| match is_home(found) {
        true => format!("{}~{}", &found["before"], &found["cut"]),
        false => found[0].to_owned(),
    };
    HOME.replace_all(report, shortened).into_owned()
}

/// Whether it has two words with a meaning. Some scripts have no spaces, so a long run of their letters counts too.
fn is_telling(text: &str) -> bool {
    let words = text.split(|c: char| !c.is_alphanumeric() && c != '\'').filter(|word| !word.is_empty());
    let meant = words.filter(|word| !FILLER.split(' ').any(|filler| filler.eq_ignore_ascii_case(word)));
    meant.take(2).map(|word| 1 + usize::from(word.len() > word.chars().count() + 8)).sum::<usize>() >= 2
}

/// As many whole sentences of an answer's opening as fit, without its "Perfect!". An answer that only asks has none.
fn gist(words: &str) -> Option<String> {
    let is_aside = |line: &&str| line.trim_start().starts_with(['#', '|', '-', '*', '`', '<']);
    let (asides, prose): (Vec<_>, Vec<_>) = words.lines().take(30).partition(is_aside);
    let opening = prose.into_iter().chain(asides).find_map(|line| {
        let idle: usize =
            line.split_inclusive(['.', '!']).take_while(|it| !is_telling(it)).map(str::len).sum();
        let rest = &line[idle..];
        // A dot with no space after it is part of a name.
        is_telling(line).then(|| if rest.starts_with(' ') { rest } else { line })
    })?;
    let line = plain(opening, RESULT_CHARS);
    let whole = line
        .rfind(". ")
        .filter(|at| *at > 20 && line.ends_with(['…', ':', '?']))
        .map_or(&*line, |at| &line[..=at]);
    let whole = whole.strip_suffix(':').map_or(whole.into(), |rest| format!("{rest}."));
    Some(whole).filter(|it| !it.ends_with('?'))
}

/// One request and what came of it, with the answers and corrections that were given on the way.
#[derive(Default)]
struct WorkItem {
    asked: Option<String>,
    result: Option<String>,
    outcome: Outcome,
}

impl WorkItem {
    /// Work that was broken off goes on after a bare "go on", and gives way to a new request.
    fn takes(&self, is_request: bool) -> bool {
        match self.outcome {
            Outcome::Completed | Outcome::Undone => false,
            Outcome::Interrupted | Outcome::Failed => !is_request,
            Outcome::Open | Outcome::Asked | Outcome::Planned => true,
        }
    }

    fn line(self) -> Option<String> {
        [self.asked, self.result].into_iter().flatten().reduce(|asked, result| format!("{asked} → {result}"))
    }
}

impl SessionWork {
    fn work_items(&self) -> Vec<WorkItem> {
        let mut all: Vec<WorkItem> = Vec::new();
        for subtask in &self.subtasks {
            let asked = is_telling(&subtask.prompt).then(|| plain(&subtask.prompt, ASKED_CHARS));
            let mut work_item = all.pop_if(|last| last.takes(asked.is_some())).unwrap_or_default();
            work_item.asked = work_item.asked.or(asked);
            work_item.outcome = subtask.outcome;
            work_item.result =
                subtask.result.as_deref().filter(|_| work_item.outcome == Outcome::Completed).and_then(gist);
            all.push(work_item);
        }
        // Someone who interrupts again and again is steering the first request.
        all.dedup_by(|later, first| ![later.outcome, first.outcome].contains(&Outcome::Completed));
        // A title is often clearer than the prompt, but is true of a session's only request alone.
        if let [only] = &mut all[..]
            && is_telling(&self.title)
            && (!self.began_earlier || (only.asked.is_none() && only.outcome != Outcome::Completed))
        {
            only.asked = Some(plain(&self.title, ASKED_CHARS));
        }
        all
    }

    /// Why it is still open, if it is.
    fn loose_end(&self) -> Option<&'static str> {
        match self.subtasks.last().filter(|_| self.is_last)?.outcome {
            Outcome::Asked => Some("waits for an answer"),
            Outcome::Planned => Some("has a plan to approve"),
            Outcome::Failed => Some("stopped on an error"),
            Outcome::Open | Outcome::Interrupted => Some("not finished"),
            Outcome::Completed | Outcome::Undone => None,
        }
    }
}

fn list(heading: &str, lines: impl IntoIterator<Item = String>) -> String {
    let lines: indexmap::IndexSet<_> = lines.into_iter().collect();
    let rest = (lines.len() > MOST_LISTED).then(|| format!("and {} more", lines.len() - MOST_LISTED));
    let items: String =
        lines.into_iter().take(MOST_LISTED).chain(rest).map(|line| format!("- {line}\n")).collect();
    if items.is_empty() { items } else { format!("\n**{heading}**\n\n{items}") }
}

fn figures(prompts: usize, active_seconds: u32, spend: Spend) -> String {
    let parts = [
        (prompts > 0).then(|| counted(prompts as u64, "prompt")),
        (active_seconds > 0).then(|| format!("{} active", duration(i64::from(active_seconds)))),
        spend.described().map(|text| text.replace('~', "about ")),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join(" · ")
}

impl ProjectWork {
    fn prompts(&self) -> usize {
        self.sessions.iter().map(|it| it.subtasks.len()).sum()
    }

    fn section(&self) -> String {
        let (mut worked_on, mut open) = (Vec::new(), Vec::new());
        for session in &self.sessions {
            let mut work_items = session.work_items();
            let machine = session.machine.as_deref().map(|name| format!(" (on {name})")).unwrap_or_default();
            open.extend(
                session
                    .loose_end()
                    .and_then(|why| Some(format!("{}{machine} ({why})", work_items.pop()?.asked?))),
            );
            worked_on.extend(work_items.into_iter().filter_map(WorkItem::line).map(|line| line + &machine));
        }
        open.extend(
            self.tasks_open.iter().map(|it| format!("Task {} (in progress)", plain(it, ASKED_CHARS))),
        );
        let commit = |it: &Commit| {
            format!("`{}` {}", &it.hash[..it.hash.len().min(7)], plain(&it.subject, ASKED_CHARS))
        };
        let task = |text: &String| plain(text, ASKED_CHARS);
        [
            format!(
                "\n## {}\n\n{}\n",
                plain(&self.name, 80),
                figures(self.prompts(), self.active_seconds, self.spend)
            )
            .replace("\n\n\n", "\n"),
            list("Worked on", worked_on),
            list("Tasks done", self.tasks_done.iter().map(task)),
            list("Commits", self.commits.iter().map(commit)),
            list("Pull requests", self.pull_requests.iter().cloned()),
            list("Still open", open),
        ]
        .concat()
    }
}

/// A report of all time has no `first` day. `all` has the time and the cost of everything together.
pub fn report(
    first: Option<NaiveDate>,
    last: NaiveDate,
    projects: &[ProjectWork],
    all: (u32, Spend),
) -> String {
    let day = |day: NaiveDate| day.format("%a %-d %b %Y").to_string();
    let heading = match first {
        None => format!("# All work up to {}\n", day(last)),
        Some(first) if first >= last => format!("# Work on {}\n", day(first)),
        Some(first) => format!("# Work from {} to {}\n", day(first), day(last)),
    };
    let sum = figures(projects.iter().map(ProjectWork::prompts).sum(), all.0, all.1);
    let opening = match projects.len() {
        0 => "\nNothing was done with an agent in this time.\n".into(),
        1 => String::new(),
        count => format!("\n{count} projects · {sum}\n"),
    };
    let note = all
        .1
        .estimated_usd
        .map(|_| "\n_A cost with “about” is estimated from tokens, at the API's prices._\n");
    heading
        + &opening
        + &projects.iter().map(ProjectWork::section).collect::<String>()
        + note.unwrap_or_default()
}
