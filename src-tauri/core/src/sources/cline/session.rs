//! Reads Cline's newer session folders: a manifest, a transcript, and one more for each subagent.

use std::{collections::BTreeSet, path::Path, sync::LazyLock};

use regex::Regex;
use serde_json::Value;

use super::{
    activity, agents,
    history::{self, Entry, Part},
    parsed::{ParsedSession, Turn},
    rows::{self, Rows},
    surroundings, task,
};
use crate::{
    model::*,
    sources::{
        Location, Stamp,
        json::{self, Members},
    },
};

const TRANSCRIPT_ENDING: &str = ".messages.json";
/// Ends the copy of an old task's history in a session that resumed it.
const LEGACY_WARNING: &str = "Warning: this is a legacy conversation";
const MACHINE_OPENINGS: [&str; 4] =
    ["[TASK RESUMPTION]", "<hook_context", "The user approved switching to act mode.", LEGACY_WARNING];
#[rustfmt::skip]
const MACHINE_KINDS: [&str; 9] = [
    "auto_compaction", "manual_compaction", "compaction_budget_emergency", "compaction", "compaction_summary",
    "completion_reminder", "loop_detection_notice", "mistake_stop_notice", "recovery_notice",
];

pub fn locate(folder: &Path, names: &[String]) -> Vec<Location> {
    let stems: Vec<_> = names.iter().filter_map(|name| name.strip_suffix(TRANSCRIPT_ENDING)).collect();
    // The files keep the id when the folder is renamed, and only the lead has a manifest.
    let with_manifest = stems.iter().find(|stem| names.contains(&format!("{stem}.json")));
    let Some(&lead) = with_manifest.or(stems.iter().find(|stem| folder.ends_with(stem))) else {
        return Vec::new();
    };
    let location = |stem: &&str| {
        let id = if *stem == lead { lead.to_owned() } else { subagent_id(lead, stem) };
        let files =
            vec![folder.join(format!("{stem}{TRANSCRIPT_ENDING}")), folder.join(format!("{lead}.json"))];
        Location {
            part: agents::SESSION_FOLDER,
            ..Location::new(agents::CLINE, id, folder.to_owned(), files)
        }
    };
    let mut locations: Vec<_> = stems.iter().map(location).collect();
    locations.sort_by_key(|location| location.id != lead);
    locations
}

/// `task` is the same session as a task folder, if it began as one.
pub fn read(location: &Location, task: Option<ParsedSession>, now: Timestamp) -> ParsedSession {
    let [transcript_file, manifest_file] = location.files.as_slice() else { return ParsedSession::default() };
    let mut parsed = task.unwrap_or(ParsedSession { agent: agents::CLINE, ..ParsedSession::default() });
    let transcript = super::history::read(transcript_file, Some("messages"), &mut parsed.problems);
    let manifest = json::read_value(manifest_file, &mut parsed.problems);
    parsed.damaged |= !transcript.complete;

    let mut entries = transcript.values;
    let forked_at = manifest["metadata"]["fork"].time("forkedAt");
    for entry in entries.iter_mut().filter(|entry| entry.timestamp <= forked_at) {
        entry.identity.iter_mut().for_each(|identity| identity.is_marked_copy = true);
    }
    let lead = manifest_file.file_stem().unwrap_or_default().to_string_lossy();
    parsed.parent_id = Some(lead.into_owned()).filter(|lead| *lead != location.id);
    parsed.path = location.place.clone();
    describe(&mut parsed, &manifest, &entries);

    let mut own = entries.split_off(copied_len(&entries, &parsed.turns));
    entries.pop_if(|last| is_legacy_warning(last));
    if parsed.turns.is_empty() {
        parsed.history_len = entries.len();
        parsed.turns = task::turns_without_log(&mut entries);
    }
    add_turns(&mut parsed, &mut own, manifest["metadata"]["autoApproveTools"] != false);
    if let Some(first) = parsed.turns.first_mut() {
        first.timestamp = first.timestamp.or(manifest.time("started_at"));
    }
    let status = manifest.text("status").filter(|_| parsed.parent_id.is_none());
    let written = Timestamp::from_millis(Stamp::of_file(manifest_file).modified_millis)
        .filter(|at| at.millis() <= now.millis() + 1000);
    // A prompt reaches the transcript only with the first reply. Until then, the manifest has the first one.
    if let Some(prompt) =
        manifest.text("prompt").filter(|_| parsed.turns.is_empty() && status == Some("running"))
    {
        parsed.turns.push(Turn {
            prompt: unwrapped(prompt),
            timestamp: written.or(manifest.time("started_at")),
            ..Turn::default()
        });
    }
    if !own.is_empty() || status == Some("running") {
        let last = parsed.turns.last().filter(|_| transcript.complete);
        let folder = manifest.text("cwd").or(parsed.project.as_deref());
        parsed.activity = last.and_then(|turn| activity::of_turn(turn, &manifest, status, written, folder));
    }
    parsed
}

fn is_legacy_warning(entry: &Entry) -> bool {
    entry.texts().any(|text| text.contains(LEGACY_WARNING) && unwrapped(text).starts_with(LEGACY_WARNING))
}

/// How many entries are a copy of the task that this session resumed.
fn copied_len(entries: &[Entry], task_turns: &[Turn]) -> usize {
    let warning = entries.iter().position(is_legacy_warning);
    warning.map(|at| at + 1).unwrap_or_else(|| match task_turns.last() {
        Some(last) => {
            let ended = last.activity.last().copied().or(last.timestamp);
            entries.iter().take_while(|entry| entry.timestamp <= ended).count()
        }
        None => 0,
    })
}

fn describe(parsed: &mut ParsedSession, manifest: &Value, entries: &[Entry]) {
    let metadata = &manifest["metadata"];
    if parsed.parent_id.is_none() {
        // Cline's default title is the prompt cut short, and the whole prompt reads better.
        let opening = entries.iter().find_map(prompt_text).unwrap_or_default();
        parsed.title = metadata
            .text("title")
            .map(unwrapped)
            .filter(|title| !opening.starts_with(title.trim_end_matches(['.', '…'])));
    }
    parsed.branch = metadata["git"].string("branch");
    parsed.project = manifest.string("workspace_root").or(manifest.string("cwd")).or(parsed.project.take());
    parsed.environment.facts.extend(surroundings::known_facts([
        ("Started from", manifest.string("source")),
        ("Status", manifest.string("status")),
        ("Branch", metadata["git"].string("branch")),
        ("Team", manifest.string("team_name")),
        ("Forked from", metadata["fork"].string("forkedFromSessionId")),
    ]));
    let mut models: Vec<_> = entries.iter().filter_map(|entry| entry.model.clone()).collect();
    if models.is_empty() {
        models.extend(history::model_use(manifest, manifest.time("started_at")));
    }
    parsed.environment.models = surroundings::changes(parsed.environment.models.drain(..).chain(models));
}

fn add_turns(parsed: &mut ParsedSession, entries: &mut [Entry], runs_unasked: bool) {
    let mut prompts = Vec::new();
    for (index, entry) in entries.iter_mut().enumerate() {
        if let Some(prompt) = prompt_text(entry) {
            let in_plan_mode = entry.texts().any(|text| text.starts_with(r#"<user_input mode="plan""#));
            let with_results = has_results(entry);
            entry.parts.retain(|part| !matches!(part, Part::Text(_)));
            prompts.push((index, prompt, in_plan_mode, with_results));
        }
    }
    let after_results: Vec<_> = entries.iter().map(has_results).collect();
    let starts: Vec<_> = prompts.iter().map(|(index, ..)| *index).collect();
    let offset = parsed.history_len;
    parsed.history_len += entries.len();
    let mut rows = Rows::new(entries, &starts, offset);

    // What comes before the first prompt carries on a resumed task, or else opens the first turn.
    let lead_in = 0..starts.first().copied().unwrap_or(entries.len());
    let mut early_rows = rows.take(lead_in.clone());
    let mut early_entries = &entries[lead_in];
    if starts.is_empty() && parsed.turns.is_empty() && !entries.is_empty() {
        parsed.turns.push(Turn { range: Some(0..0), ..Turn::default() });
    }
    if let Some(turn) = parsed.turns.last_mut().filter(|_| !early_entries.is_empty()) {
        turn.messages.append(&mut early_rows);
        turn.range = turn.range.take().map(|range| range.start..offset + early_entries.len());
        take_in(turn, std::mem::take(&mut early_entries), runs_unasked);
    }

    let ends = starts.iter().copied().skip(1).chain([entries.len()]);
    for ((start, prompt, in_plan_mode, with_results), end) in prompts.into_iter().zip(ends) {
        let mid_action = with_results || after_results[..start].last() == Some(&true);
        let mut turn = Turn {
            kind: parsed.turns.last().map_or(SubtaskKind::Initial, |before| {
                SubtaskKind::after(before.outcome).unwrap_or(if mid_action {
                    SubtaskKind::Steer
                } else {
                    SubtaskKind::Resume
                })
            }),
            timestamp: entries[start].timestamp,
            identity: entries[start].identity,
            range: Some(offset + start..offset + end),
            usage: std::mem::take(&mut early_entries).iter().filter_map(Entry::request).collect(),
            prompt,
            ..Turn::default()
        };
        rows.fill(&mut turn, start..end);
        turn.messages.splice(..0, early_rows.drain(..));
        take_in(&mut turn, &entries[start..end], runs_unasked);
        if in_plan_mode && turn.outcome == Outcome::Completed {
            turn.outcome = Outcome::Planned;
        }
        parsed.turns.push(turn);
    }
}

/// Adds the times and usage of entries whose rows the turn already has. Unless tools run unasked, a long call may have been a wait for the person.
fn take_in(turn: &mut Turn, entries: &[Entry], runs_unasked: bool) {
    turn.activity.extend(entries.iter().filter_map(|entry| entry.timestamp));
    let has_run = |row: &&Message| {
        row.tool_calls().any(|call| call.verb.is_some_and(Verb::may_run_long) && !call.failed)
    };
    let starts: BTreeSet<_> = turn.messages.iter().filter(has_run).filter_map(|row| row.timestamp).collect();
    let runs = entries.windows(2).filter(|pair| pair[0].timestamp.is_some_and(|at| starts.contains(&at)));
    turn.ends_of_runs.extend(runs.filter_map(|pair| pair[1].timestamp).filter(|_| runs_unasked));
    turn.usage.extend(entries.iter().filter_map(Entry::request));
    (turn.outcome, turn.result) = rows::ending(&turn.messages, true);
}

fn has_results(entry: &Entry) -> bool {
    entry.parts.iter().any(|part| matches!(part, Part::Result { .. }))
}

/// What the person typed, unless the message is the agent's own doing.
fn prompt_text(entry: &Entry) -> Option<String> {
    let metadata = &entry.metadata;
    let by_machine = !entry.from_user
        || metadata.text("kind").is_some_and(|kind| MACHINE_KINDS.contains(&kind))
        || metadata.number("userRunSpan") == Some(0.0)
        || matches!(metadata.text("displayRole"), Some("system" | "status" | "error"));
    if by_machine {
        return None;
    }
    let text = unwrapped(&entry.texts().collect::<Vec<_>>().join("\n"));
    let has_attachment = entry.parts.iter().any(|part| matches!(part, Part::Image(_) | Part::File { .. }));
    let is_prompt =
        (has_attachment || !text.is_empty()) && !MACHINE_OPENINGS.iter().any(|words| text.starts_with(words));
    is_prompt.then_some(text)
}

fn unwrapped(text: &str) -> String {
    static MARKUP: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?s)<mode_notice[^>]*>.*?</mode_notice>|</?user_(?:input|command)(?: [^>]*)?>")
            .expect("valid pattern")
    });
    MARKUP.replace_all(text, "").trim().to_owned()
}
