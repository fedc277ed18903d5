//! What a session's commands tell: whether its checks passed, and what it committed.

use std::sync::LazyLock;

use indexmap::IndexMap;
use regex::Regex;

use super::{
    shell::{Simple, simple_commands},
    shell_paths::folders,
    story::{Deed, Story, changes_a_file, takes_changes_back},
};
use crate::{mask::safe_end, model::*, normal_form::path_key, text::without_colours};

const OUTPUT_BYTES: usize = 4000;
const MAX_KEY_PARTS: usize = 20;
/// These only prepare a command, or show its output.
#[rustfmt::skip]
const HELPER_COMMANDS: [&str; 18] = [
    "cd", "echo", "export", "set", "source", ".", "true", "sleep", "tail", "head", "grep", "rg", "tee", "cat", "wc", "sort", "sed", "awk",
];

/// These change only how much a command prints, or when it gives up.
const VERBOSITY_FLAGS: [&str; 10] =
    ["-q", "-qq", "-v", "-vv", "-x", "-xvs", "--quiet", "--verbose", "--no-color", "--nocapture"];

static CHECK: LazyLock<Regex> = LazyLock::new(|| {
    let runner = r"(?:(?:timeout \S+|(?:uv|poetry|pipenv|pdm|hatch|pixi) run|(?:bundle|pnpm|npm|yarn|mise) exec(?: --)?|python[\d.]* -m|pnpm|yarn|bun) )*";
    let tools = "pytest|unittest|tox|nox|mypy|pyright|ruff check|flake8|pylint|jest|vitest|mocha|tsc|eslint|svelte-check|biome|oxlint|\
        playwright test|cypress run|rspec|rubocop|phpunit|phpstan|golangci-lint|staticcheck|gotestsum|shellcheck|ctest|ninja|xcodebuild|\
        msbuild|cmake --build|node --test|pre-commit run|(?:prettier|black|cargo fmt|ruff format) .*--check";
    let drivers = "cargo|go|npm|pnpm|yarn|bun|deno|make|just|task|mise|rake|rails|mix|dotnet|swift|zig|gradlew?|mvnw?|sbt|bazel|\
        flutter|dart|composer|turbo|nx|vite|next|docker";
    let goals =
        "tests?|nextest|build|check|lint|clippy|vet|typecheck|type-check|verify|compile|ci|analyze|spec";
    let script = r"(?:(?:ba)?sh |python[\d.]* |node )?(?:\S*[/_.-])?(?:tests?|build|lint|check)(?:[_.-]\S*)?\.(?:sh|py|ps1|m?js)";
    let goal = format!(
        r"(?:{drivers})(?: (?:run|workspace \S+|(?:--prefix|--filter|-[CwF]) \S+|[+-]\S+|clean))* (?:\S+[:_-])?(?:{goals})(?:[:_-]\S*)?"
    );
    Regex::new(&format!(r"^(?:{runner}(?:{tools}|{script})|(?:timeout \S+ )?{goal}|make$)(?: |$)"))
        .expect("valid pattern")
});

/// A line by which a test runner, a compiler or a linter reports a failure.
static FAILURE: LazyLock<Regex> = LazyLock::new(|| {
    let openings = [
        r"(?:--- )?FAIL(?:ED|URES?)?\b|not ok |panic:|Traceback \(most|error(?:\[\w+\]| TS\d+)?:|ERROR[: ]",
        r"npm (?:ERR!|error)|BUILD FAIL|make(?:\[\d+\])?: \*\*\*|[\w.]*(?:Error|Exception): |exit status [1-9]",
    ];
    let anywhere = [
        r"\b[1-9]\d* (?:failed|failing|failures?|errors?)\b|test result: FAILED|: (?:fatal )?error(?: TS\d+)?:",
        r"\[build failed\]|command not found|\bfail(?:ures)?:? [1-9]|\.go:\d+:\d+: ",
    ];
    let pattern = format!(r"(?m)^[ \t]*(?:{})|{}", openings.join("|"), anywhere.join("|"));
    // In ASCII, the edge of a word is quick to find.
    Regex::new(&pattern.replace(r"\b", r"(?-u:\b)")).expect("valid pattern")
});

/// A command that was run.
pub struct Run {
    /// Its deed's number.
    pub deed: usize,
    /// The same for two runs of one command in one folder, however their output was cut or sent.
    pub key: String,
    pub is_check: bool,
    pub shown: CommandRun,
}

fn text_of(part: &Simple) -> String {
    [part.program()]
        .into_iter()
        .chain(
            part.words
                .iter()
                .skip(1)
                .map(String::as_str)
                .filter(|word| !VERBOSITY_FLAGS.contains(word) && !word.starts_with("--tb=")),
        )
        .collect::<Vec<_>>()
        .join(" ")
}

pub fn runs(story: &Story) -> Vec<Run> {
    story.deeds.iter().enumerate().filter_map(|(number, deed)| run(number, deed)).collect()
}

pub fn has_failed(call: &ToolCall) -> bool {
    judged(call, None).is_some_and(|run| run.shown.passed == Some(false))
}

fn run(number: usize, Deed { call, origin, at, folder, .. }: &Deed) -> Option<Run> {
    let run = judged(call, folder.as_deref())?;
    let shown = CommandRun {
        session_id: origin.session_id.clone(),
        message: origin.message,
        timestamp: *at,
        ..run.shown
    };
    Some(Run { deed: number, shown, ..run })
}

/// Whether it only prints something about a checking tool, or sets one up.
fn checks_nothing(part: &Simple) -> bool {
    #[rustfmt::skip]
    const FLAGS: [&str; 12] = [
        "--version", "--help", "-h", "--collect-only", "--co", "--list", "--listTests", "--init", "--showConfig", "--print-config", "--dry-run", "--just-print",
    ];
    let has = |words: &[&str]| part.words.iter().any(|word| words.contains(&word.as_str()));
    // For these `-v` is the version, and for others more output.
    let asks_version =
        has(&["-v"]) && has(&["tsc", "make", "eslint", "jest", "vitest", "mocha", "rubocop", "rspec"]);
    let installs = ["npm", "pnpm", "bun"].contains(&part.program()) && has(&["ci"]) && !has(&["run"]);
    has(&FLAGS) || asks_version || installs
}

/// Without its place. `None` for a command that was refused or cut off.
fn judged(call: &ToolCall, project: Option<&str>) -> Option<Run> {
    static NOT_RUN: LazyLock<Regex> = LazyLock::new(|| {
        let stopped = "rejected|refused|declined|denied|dismissed|interrupted|cancell?ed|aborted|skipping|skipped|blocked";
        let openings = [
            format!(
                r"\W*(?:(?:exec|command|tool|call|use|execution|operation|request|permission|was) )*(?:{stopped})\b"
            ),
            format!(r".{{0,80}}\buser (?:{stopped}|doesn't want|has specified a rule)\b"),
            format!(r".{{0,80}}\b(?:{stopped}) by (?:the |an? )?(?:user|policy|hook)\b"),
            r".{0,80}(?:<\w+_error>|\bpermissions? (?:to|for)\b)".into(),
        ];
        Regex::new(&format!(r"(?i)\A(?:{})", openings.join("|"))).expect("valid pattern")
    });
    let command = call.command()?;
    let output = without_colours(call.result.as_deref().unwrap_or_default());
    if call.failed && call.exit_code.is_none() && NOT_RUN.is_match(&output) {
        return None;
    }
    let parts = simple_commands(&command);
    let those = |is_it: &dyn Fn(&Simple) -> bool| {
        (0..parts.len()).filter(|at| is_it(&parts[*at])).collect::<Vec<_>>()
    };
    let checks = those(&|part| CHECK.is_match(&text_of(part)) && !checks_nothing(part));
    let is_check = !checks.is_empty();
    let main = if is_check { checks } else { those(&|part| !HELPER_COMMANDS.contains(&part.program())) };
    let from_main = &parts[main.first().copied().unwrap_or(parts.len().saturating_sub(1))..];
    let passes_on = |part: &Simple| {
        ["&&", ""].contains(&part.joint) || (part.joint == "|" && command.contains("pipefail"))
    };
    let is_code_its_own = from_main.iter().all(|it| passes_on(it) && !it.is_tested)
        && main.iter().all(|at| at.checked_sub(1).is_none_or(|before| parts[before].joint != "||"));
    // What follows it may be what failed.
    let is_last = main.last().is_none_or(|at| parts[*at].joint.is_empty() && !parts[*at].is_tested);
    let passed = match call.exit_code {
        Some(0) if is_code_its_own && !call.failed => Some(true),
        _ if call.failed && (is_last || !is_check) => Some(false),
        // Only a check's output is a verdict. Another command may just be showing a log.
        _ if (is_check || !main.is_empty()) && shows_failure(&output, is_check) => Some(false),
        _ => None,
    };
    let folders = folders(call, &parts, project);
    let placed = |at: &usize| match &folders[*at] {
        Some(folder) => format!("{}: {}", path_key(folder), text_of(&parts[*at])),
        // A folder that is not known is told apart by all that leads to it.
        None => {
            parts[..=*at].iter().filter(|it| it.program() == "cd").chain([&parts[*at]]).map(text_of).collect()
        }
    };
    let key: Vec<_> = main.iter().take(MAX_KEY_PARTS).map(placed).collect();
    let key = if main.is_empty() { command.clone() } else { key.join(" && ") };
    let shown = CommandRun { command, passed, output: shortened(&output), ..CommandRun::default() };
    Some(Run { deed: 0, key, is_check, shown })
}

fn shows_failure(output: &str, is_check: bool) -> bool {
    let crashes = ["Traceback (most recent call last)", "panic: ", "Error: "];
    if is_check {
        FAILURE.is_match(output)
    } else {
        output.lines().any(|line| crashes.iter().any(|it| line.starts_with(it)))
    }
}

/// Its first failure and its end.
fn shortened(output: &str) -> String {
    let output = output.trim_end();
    if output.len() <= OUTPUT_BYTES {
        return output.into();
    }
    let line_at = |at: usize| {
        output[..at]
            .rfind('\n')
            .map_or(0, |before| before + 1)
            .max(output.floor_char_boundary(at.saturating_sub(200)))
    };
    let end = line_at(output.floor_char_boundary(output.len() - OUTPUT_BYTES / 2));
    let failure = FAILURE.find(&output[..end]).map(|found| &output[line_at(found.start())..end]);
    let head = failure.map(|text| format!("{}\n", text[..safe_end(text, OUTPUT_BYTES / 2)].trim_end()));
    format!("{}…\n{}", head.unwrap_or_default(), &output[end..])
}

/// The last run of each check among `runs`, the latest last.
pub fn checks(story: &Story, runs: Vec<Run>) -> Vec<Check> {
    let mut last = IndexMap::new();
    for run in runs.into_iter().filter(|run| run.is_check) {
        last.shift_remove(&run.key);
        last.insert(run.key.clone(), run);
    }
    let check = |run: Run| {
        let is_edit = |deed: &&Deed| {
            !deed.is_undone && deed.steps.iter().any(|it| changes_a_file(it) || takes_changes_back(it))
        };
        Check {
            edits_after: count(story.deeds[run.deed + 1..].iter().filter(is_edit).count()),
            run: run.shown,
        }
    };
    last.into_values().map(check).collect()
}

fn outputs_of<'a>(deeds: &'a [Deed], words: &'a str) -> impl Iterator<Item = &'a str> {
    deeds
        .iter()
        .filter(move |deed| deed.call.command().is_some_and(|it| it.contains(words)))
        .filter_map(|deed| deed.call.result.as_deref())
}

const COMMITTING: &str = "commit";
/// The end of both `gh pr create` and `glab mr create`.
const OPENING_REQUEST: &str = "r create";
/// A call with none of these adds nothing to [`commits`] or [`pull_requests`].
pub const PUBLISHING: [&str; 2] = [COMMITTING, OPENING_REQUEST];

/// As git reported them. One that was amended is left out.
pub fn commits(deeds: &[Deed]) -> Vec<Commit> {
    static MADE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?mR)^\[[^\]\n]+ ([0-9a-f]{7,64})\] (.*)$").expect("valid pattern"));
    let mut commits = Vec::new();
    for deed in deeds {
        let made: Vec<_> = outputs_of(std::slice::from_ref(deed), COMMITTING)
            .flat_map(|output| MADE.captures_iter(output))
            .collect();
        let Some(command) = deed.call.command().filter(|_| !made.is_empty()) else { continue };
        let has = |part: &Simple, wanted: &str| part.words.iter().any(|word| word == wanted);
        let parts = simple_commands(&command);
        let mut amends = parts.iter().filter(|part| has(part, "commit")).map(|part| has(part, "--amend"));
        for found in made {
            if amends.next() == Some(true) {
                commits.pop();
            }
            commits.push(Commit { hash: found[1].into(), subject: found[2].into() });
        }
    }
    commits
}

/// The addresses of those that were opened, in order.
pub fn pull_requests(deeds: &[Deed]) -> Vec<String> {
    static ADDRESS: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"https://[\w./-]+/(?:pulls?|merge_requests)/[0-9]+").expect("valid pattern")
    });
    outputs_of(deeds, OPENING_REQUEST)
        .filter_map(|output| Some(ADDRESS.find(output)?.as_str().into()))
        .collect()
}
