//! Writes what was done in a stretch of time, short enough for a stand-up. It is made with no model.

use std::sync::LazyLock;

use chrono::NaiveDate;
use regex::Regex;

use crate::{
    model::*,
    text::{counted, one_line, without_controls},
};

const ASKED_CHARS: usize = 110;
const RESULT_CHARS: usize = 170;
/// A shorter prompt, such as "ok, go on", says nothing by itself.
const TELLING_CHARS: usize = 25;
/// Of each list. The rest are counted.
const MOST_LISTED: usize = 12;

pub struct SessionWork {
    /// Its title if it began in the stretch, and so is what was asked.
    pub title: String,
    pub began_earlier: bool,
    /// Those of the stretch, without any that were undone or copied.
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
    static HOME: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?:/Users|/home|[A-Za-z]:\\Users)[/\\][^/\\\s]+").expect("valid pattern")
    });
    let text = Reason::quoting("", &HOME.replace_all(&text[..text.floor_char_boundary(4000)], "~"))
        .detail
        .replace("# ", "");
    let line = one_line(&without_controls(&text), max_chars);
    let line = line.trim_start_matches(['-', '+', '*', '=', '#', '>', ' ']);
    line.chars().flat_map(|c| "*<[".contains(c).then_some('\\').into_iter().chain([c])).collect()
}

/// As many whole sentences of an answer's opening as fit.
fn gist(words: &str) -> String {
    let is_aside =
        |line: &&str| line.trim().is_empty() || line.trim_start().starts_with(['#', '|', '-', '*', '`', '<']);
    let opening = words
        .lines()
        .find(|line| !is_aside(line) && line.len() > 12)
        .or(words.lines().next())
        .unwrap_or_default();
    let line = plain(opening, RESULT_CHARS);
    let whole = line
        .rfind(". ")
        .filter(|at| *at > 40 && line.ends_with(['…', ':']))
        .map_or(&*line, |at| &line[..=at]);
    whole.strip_suffix(':').map_or(whole.into(), |rest| format!("{rest}."))
}

impl SessionWork {
    fn asked(&self) -> String {
        let telling =
            self.subtasks.iter().map(|it| &it.prompt).find(|prompt| prompt.trim().len() >= TELLING_CHARS);
        let stands = !self.began_earlier && self.title.len() >= TELLING_CHARS / 2;
        plain(telling.filter(|_| !stands).unwrap_or(&self.title), ASKED_CHARS)
    }

    fn line(&self) -> String {
        let done = self
            .subtasks
            .iter()
            .rfind(|it| it.outcome == Outcome::Completed)
            .and_then(|it| it.result.as_deref())
            .map(gist);
        let prompts =
            Some(self.subtasks.len()).filter(|count| *count > 1).map(|count| format!(" ({count} prompts)"));
        let done = done.filter(|it| !it.is_empty()).map(|it| format!(" → {it}"));
        format!("{}{}{}", self.asked(), prompts.unwrap_or_default(), done.unwrap_or_default())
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
        let has_result = |it: &&SessionWork| {
            it.loose_end().is_none() || it.subtasks.iter().any(|it| it.outcome == Outcome::Completed)
        };
        let open =
            self.sessions.iter().filter_map(|it| Some(format!("{} ({})", it.asked(), it.loose_end()?)));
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
            list("Worked on", self.sessions.iter().filter(has_result).map(SessionWork::line)),
            list("Tasks done", self.tasks_done.iter().map(task)),
            list("Commits", self.commits.iter().map(commit)),
            list("Pull requests", self.pull_requests.iter().cloned()),
            list(
                "Still open",
                open.chain(self.tasks_open.iter().map(|it| format!("Task {} (in progress)", task(it)))),
            ),
        ]
        .concat()
    }
}

/// `all` has the time and the cost of everything together.
pub fn report(first: NaiveDate, last: NaiveDate, projects: &[ProjectWork], all: (u32, Spend)) -> String {
    let day = |day: NaiveDate| day.format("%a %-d %b %Y").to_string();
    let heading = if first >= last {
        format!("# Work on {}\n", day(first))
    } else {
        format!("# Work from {} to {}\n", day(first), day(last))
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
