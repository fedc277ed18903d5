//! Reads a task folder: cuts turns in the UI log, then finds their messages in the API history.

use std::{ops::Range, path::Path};

use super::{
    activity, agents, checklist,
    history::Entry,
    link::{self, Link},
    log::{self, Record},
    log_rows,
    parsed::{ParsedSession, Turn},
    roots,
    rows::{self, Rows},
    surroundings::Surroundings,
    wrappers::{self, Wrapper},
};
use crate::{
    model::*,
    sources::{
        Location,
        json::{self, Items, Members},
    },
};

const LOG: &str = "ui_messages.json";
const HISTORY: &str = "api_conversation_history.json";
/// The old name of the log in Cline, and of the history in Roo.
const LEGACY: &str = "claude_messages.json";
const METADATA: &str = "task_metadata.json";
const ROO_ITEM: &str = "history_item.json";

pub fn locate(folder: &Path, names: &[String]) -> Option<Location> {
    if !names.iter().any(|name| [LOG, HISTORY, LEGACY].contains(&name.as_str())) {
        return None;
    }
    let focus_chain =
        names.iter().find(|name| name.starts_with("focus_chain_taskid_") && name.ends_with(".md"));
    let optional =
        names.iter().filter(|name| [LEGACY, METADATA, ROO_ITEM].contains(&name.as_str())).chain(focus_chain);
    let files = [LOG, HISTORY].into_iter().chain(optional.map(String::as_str)).map(|name| folder.join(name));
    let id = folder.file_name()?.to_string_lossy().into_owned();
    Some(Location {
        part: agents::TASK_FOLDER,
        ..Location::new(agents::CLINE, id, folder.to_owned(), files.collect())
    })
}

pub fn read(location: &Location) -> ParsedSession {
    let folder = &location.place;
    let mut problems = Vec::new();
    let (log, history) = read_both(folder, &mut problems);
    let (log_is_whole, damaged) =
        (log.complete && !log.values.is_empty(), !log.complete || !history.complete);
    let (records, mut entries) = (log.values, history.values);

    let metadata = json::read_value(&folder.join(METADATA), &mut problems);
    let item = json::read_value(&folder.join(ROO_ITEM), &mut problems);
    let focus_chain =
        location.files.iter().find(|file| file.extension().is_some_and(|ending| ending == "md"));
    let focus_chain = focus_chain.and_then(|file| json::read_text(file, &mut problems)).unwrap_or_default();

    let around =
        Surroundings { folder, records: &records, entries: &entries, metadata: &metadata, item: &item };
    let hand_edits = records
        .iter()
        .filter(|record| record.kind == "user_feedback_diff")
        .filter_map(|record| record.data.string("path"));
    let mut parsed = ParsedSession {
        agent: around.agent(),
        path: folder.clone(),
        project: around.project(),
        parent_id: item.string("parentTaskId"),
        environment: around.environment(),
        checklist: checklist::from_markdown(&focus_chain),
        files_in_context: around.files(&["read_tool", "file_mentioned"]),
        files_edited_by_user: around.files(&["user_edited"]).into_iter().chain(hand_edits).collect(),
        history_len: entries.len(),
        problems,
        damaged,
        ..ParsedSession::default()
    };
    // The end of a cut log is not the end of the task.
    let activity = activity::of_log(&records, &parsed.agent, parsed.project.as_deref(), around.last_touch())
        .filter(|_| log_is_whole);
    parsed.activity = activity.map(|activity| Activity { editor: roots::origin(folder).1, ..activity });
    parsed.turns = turns(&records, log_is_whole, &mut entries, &parsed.agent);
    if let Some(first) = parsed.turns.first_mut().filter(|turn| turn.timestamp.is_none()) {
        // Cline names a task after the time at which it began.
        first.timestamp =
            location.id.parse().ok().filter(|_| location.id.len() == 13).and_then(Timestamp::from_millis);
    }
    parsed
}

fn read_both(folder: &Path, problems: &mut Vec<Problem>) -> (Items<Record>, Items<Entry>) {
    let read_log = |name, problems: &mut _| {
        json::read_items(&folder.join(name), None, problems, |item| {
            item.is_object().then(|| Record::parse(item))
        })
    };
    let read_history = |name, problems: &mut _| super::history::read(&folder.join(name), None, problems);
    let (mut log, mut history) = (read_log(LOG, problems), read_history(HISTORY, problems));
    if log.missing || history.missing {
        let has_roles = json::read_items(&folder.join(LEGACY), None, &mut Vec::new(), |item| {
            Some(item.text("role").is_some())
        });
        match has_roles.values.first() {
            Some(true) if history.missing => history = read_history(LEGACY, problems),
            Some(false) | None if log.missing => log = read_log(LEGACY, problems),
            _ => {}
        }
    }
    let mut report = |name, message: &str| problems.push(Problem::new(&folder.join(name), message));
    if log.missing || (log.complete && log.values.is_empty()) {
        let state = if log.missing { "Is missing" } else { "Holds no entries" };
        report(LOG, &format!("{state}. The subtasks come from the API history, and are approximate."));
    }
    // A task that has only just begun has no history yet.
    let answered =
        log.values.iter().skip(1).any(|record| {
            !record.asks && matches!(record.kind.as_str(), "text" | "tool" | "completion_result")
        });
    if history.missing && answered {
        report(HISTORY, "Is missing. The messages are rebuilt from the UI log, without most tool results.");
    }
    (log, history)
}

/// The turns of a history that has no log.
pub fn turns_without_log(entries: &mut [Entry]) -> Vec<Turn> {
    turns(&[], false, entries, &agents::CLINE)
}

fn turns(records: &[Record], log_is_whole: bool, entries: &mut [Entry], agent: &Agent) -> Vec<Turn> {
    let logged = log::cut(records);
    let wrappers = wrappers::find(entries);
    let mut links = link::link(&logged, entries, &wrappers);
    let before = |number: usize| number.checked_sub(1).map(|previous| logged[previous]);
    let mut turns: Vec<_> =
        (0..logged.len()).map(|number| log::turn(logged[number], before(number), agent)).collect();
    if let (Some(turn), Some(wrapper)) =
        (turns.first_mut().filter(|turn| turn.prompt.is_empty()), wrappers.first())
    {
        turn.prompt.push_str(if wrapper.index == 0 { &wrapper.text } else { "" });
    }
    let unlogged = if log_is_whole { Vec::new() } else { unlogged_prompts(&links, entries, &wrappers) };
    links.extend(unlogged.iter().copied().map(Some));

    let starts: Vec<_> = links.iter().flatten().map(|link| link.index).collect();
    let mut rows = Rows::new(entries, &starts, 0);
    add_logged_details(&mut rows, records, entries);
    let mut ends = starts.iter().copied().skip(1).chain([entries.len()]);

    for (number, link) in links.iter().enumerate() {
        let range = link.and_then(|link| Some(link.index..ends.next()?));
        match (logged.get(number), range.clone()) {
            (Some(records), None) => turns[number].messages = log_rows::rows(&records[1..]),
            (Some(records), Some(range)) => {
                let next_is_lost = logged.get(number + 1).filter(|_| links[number + 1].is_none());
                let until = next_is_lost.and_then(|next| next[0].timestamp);
                let turn = &mut turns[number];
                fill_logged(turn, records, range, until, entries, &mut rows);
                // A cut log ends somewhere in its last turn, whose cost and times are only a part.
                turn.approximate = !log_is_whole && number + 1 == logged.len();
                if turn.approximate && turn.outcome == Outcome::Open {
                    (turn.outcome, turn.result) = rows::ending(&turn.messages, false);
                }
            }
            (None, range) => {
                let wrapper = link.and_then(|link| wrappers.get(link.wrapper?));
                turns.push(unlogged_turn(
                    wrapper,
                    turns.last(),
                    range.unwrap_or_default(),
                    entries,
                    &mut rows,
                ));
            }
        }
        turns[number].range = range;
    }
    move_late_rows(&mut turns);
    turns
}

/// Roo puts its summary right after the first prompt, though it wrote it during a later one.
fn move_late_rows(turns: &mut [Turn]) {
    let Some((first, later)) = turns.split_first_mut() else { return };
    let lost_count = later.iter().take_while(|turn| turn.range.is_none()).count();
    let lost = &mut later[..lost_count];
    let Some(since) = lost.first().and_then(|turn| turn.timestamp) else { return };
    for row in first.messages.extract_if(.., |row| row.timestamp >= Some(since)) {
        let owner = lost.iter().rposition(|turn| turn.timestamp <= row.timestamp).unwrap_or(0);
        let rows = &mut lost[owner].messages;
        rows.insert(rows.partition_point(|other| other.timestamp <= row.timestamp), row);
    }
}

/// The prompts that a missing or cut log does not reach.
fn unlogged_prompts(links: &[Option<Link>], entries: &[Entry], wrappers: &[Wrapper]) -> Vec<Link> {
    let first = Link { index: 0, wrapper: wrappers.first().filter(|wrapper| wrapper.index == 0).map(|_| 0) };
    let opening = Some(first).filter(|_| links.is_empty() && !entries.is_empty());
    let known = || links.iter().flatten().chain(&opening);
    let first_free = known().filter_map(|link| link.wrapper).max().map_or(0, |last| last + 1);
    let earliest = known().map(|link| link.index).max().unwrap_or(0);
    let later = wrappers.iter().enumerate().skip(first_free);
    let prompts =
        later.filter(|(_, wrapper)| wrapper.plausible && wrapper.tag != "task" && wrapper.index >= earliest);
    opening
        .into_iter()
        .chain(prompts.map(|(number, wrapper)| Link { index: wrapper.index, wrapper: Some(number) }))
        .collect()
}

fn unlogged_turn(
    wrapper: Option<&Wrapper>,
    before: Option<&Turn>,
    range: Range<usize>,
    entries: &[Entry],
    rows: &mut Rows,
) -> Turn {
    let own = &entries[range.clone()];
    let mut turn = Turn {
        kind: before.zip(wrapper).map_or(SubtaskKind::Initial, |(before, wrapper)| match SubtaskKind::after(
            before.outcome,
        ) {
            _ if wrapper.after_interruption && before.outcome != Outcome::Completed => SubtaskKind::Resume,
            Some(kind) => kind,
            None if wrapper.tag == "answer" => SubtaskKind::Answer,
            None => SubtaskKind::Steer,
        }),
        prompt: wrapper.map(|wrapper| wrapper.text.clone()).unwrap_or_default(),
        timestamp: entries.get(range.start).and_then(|entry| entry.timestamp),
        activity: own.iter().filter_map(|entry| entry.timestamp).collect(),
        usage: own.iter().filter_map(Entry::request).collect(),
        approximate: true,
        ..Turn::default()
    };
    rows.fill(&mut turn, range);
    (turn.outcome, turn.result) = rows::ending(&turn.messages, false);
    turn
}

/// Gives a logged turn its rows: from the history as far as that has them, else from the log.
/// Messages from `until` on belong to a later prompt that was cut from the history.
fn fill_logged(
    turn: &mut Turn,
    records: &[Record],
    range: Range<usize>,
    until: Option<Timestamp>,
    entries: &[Entry],
    rows: &mut Rows,
) {
    rows.fill(turn, range.clone());
    let requests: Vec<_> = (0..records.len()).filter(|at| records[*at].is_request()).collect();

    // Roo used to drop the messages that follow the first. The log still has that stretch.
    let survivor = entries.iter().skip(1).find(|entry| !entry.is_summary).filter(|_| range.start == 0);
    if let Some(kept_since) = survivor.and_then(|entry| entry.timestamp) {
        let earlier = requests.iter().take_while(|at| records[**at].timestamp <= Some(kept_since)).count();
        let all_lost = until.is_some_and(|until| until <= kept_since);
        if all_lost || earlier > 2 {
            let lost_end = if all_lost { records.len() } else { requests[earlier - 1] };
            turn.messages.retain(|row| row.role == Role::System || until.is_none() || row.timestamp < until);
            turn.messages.splice(..0, log_rows::rows(&records[1..lost_end]));
        }
    }

    // A reply reaches the history only when it is complete, but the log as it is written.
    let awaits_reply = range.end == entries.len() && entries.last().is_some_and(|entry| entry.from_user);
    if let Some(&last) = requests.last().filter(|_| awaits_reply && until.is_none()) {
        let is_that_request = records[last].history_len.is_none_or(|length| length + 1 >= entries.len());
        turn.unsaved = if is_that_request { log_rows::rows(&records[last..]) } else { Vec::new() };
    }
}

/// The history does not tell a new file from one that was overwritten. The log may name it by the end of its path.
fn note_new_file(row: &mut Message, path: &str) {
    for block in &mut row.blocks {
        if let Block::Tool { call: ToolCall { edits, logged: Some(logged), .. } } = block
            && edits.iter().any(|edit| edit.path.replace('\\', "/").ends_with(path))
        {
            logged.input[super::steps::IS_NEW] = true.into();
        }
    }
}

/// Older histories have no times, and leave out a model's reasoning. The log has both.
fn add_logged_details(rows: &mut Rows, records: &[Record], entries: &[Entry]) {
    let replies: Vec<_> =
        (0..entries.len()).filter(|at| !entries[*at].from_user && entries[*at].timestamp.is_some()).collect();
    let requests: Vec<_> =
        records.chunk_by(|_, next| !next.is_request()).filter(|records| records[0].is_request()).collect();
    for (number, request) in requests.iter().enumerate() {
        let reply = request[0].history_len.map(|length| length + 1).or_else(|| {
            let reply =
                *replies.get(replies.partition_point(|at| entries[*at].timestamp < request[0].timestamp))?;
            let next = requests.get(number + 1);
            next.is_none_or(|next| entries[reply].timestamp <= next[0].timestamp).then_some(reply)
        });
        let Some(row) = reply.and_then(|reply| rows.get_mut(reply)).filter(|row| row.role == Role::Assistant)
        else {
            continue;
        };
        row.timestamp = row.timestamp.or(request[0].timestamp);
        for record in request.iter().filter(|record| record.data["tool"] == "newFileCreated") {
            note_new_file(row, record.data.text("path").unwrap_or_default());
        }
        let reasoning =
            request.iter().rfind(|record| record.kind == "reasoning" && !record.text.trim().is_empty());
        if let Some(record) =
            reasoning.filter(|_| !row.blocks.iter().any(|block| matches!(block, Block::Thinking { .. })))
        {
            row.blocks.insert(0, Block::Thinking { text: record.text.clone() });
        }
    }
}
