//! Turns a source's draft into a session: numbers the rows, and adds up tools, files and time.

use std::{iter, mem, sync::Arc};

use super::{
    Session,
    draft::{Draft, Spawn, Turn, prompt_key},
    hash_of,
    ledger::{Ledger, Touches, tools_of},
};
use crate::{
    model::*,
    text::{one_line, project_path},
};

const TITLE_CHARS: usize = 200;

pub fn session(id: &str, mut draft: Draft) -> Session {
    let spawns = (draft.turns.iter().flat_map(|turn| &turn.delegations))
        .filter_map(|(at, prompt)| Some(Spawn { prompt_key: prompt_key(prompt), at: (*at)? }))
        .collect();
    draft.facts.extend(checklist_facts(id, &draft));

    let (mut ledger, mut messages) = (draft.ledger, draft.rows);
    ledger.project = ledger.project.or(draft.project);
    for turn in draft.turns {
        add_turn(&mut ledger, &mut messages, turn);
    }
    for path in &draft.files_in_context {
        let file = ledger.file(path);
        file.reads = file.reads.max(u32::from(file.edits == 0));
    }
    for path in &draft.files_edited_by_user {
        ledger.file(path).edited_by_user = true;
    }
    let (tools, activity) =
        (tools_of(&ledger.subtasks), draft.activity.map(|activity| ledger.completed(activity)));
    let Ledger { project, subtasks, files, mut checklist, row_count, thinking_count, passages, .. } = ledger;
    if !draft.checklist.is_empty() {
        checklist.items = draft.checklist;
    }

    let first_prompt = subtasks.first().map_or("", |subtask| &subtask.prompt);
    let cost_usd = Usd::total(subtasks.iter().map(|subtask| subtask.cost_usd));
    let noun = if draft.agent == Agent::Claude { "Session" } else { "Task" };
    let summary = SessionSummary {
        id: id.to_owned(),
        title: title(draft.title.as_deref(), &subtasks).unwrap_or_else(|| format!("{noun} {id}")),
        agent: draft.agent,
        model: draft.environment.models.last().map(|used| used.model.clone()),
        path: draft.path.display().to_string(),
        started_at: subtasks.iter().find_map(|subtask| subtask.timestamp),
        updated_at: subtasks.iter().filter_map(|subtask| subtask.ended_at.or(subtask.timestamp)).max(),
        active_seconds: subtasks.iter().map(|subtask| subtask.active_seconds).fold(0, u32::saturating_add),
        message_count: if draft.history_len > 0 { count(draft.history_len) } else { row_count },
        subtask_count: count(subtasks.len()),
        tool_call_count: tools.iter().map(|tool| tool.calls).sum(),
        thinking_count,
        file_count: count(files.len()),
        cost_usd,
        total_cost_usd: cost_usd,
        tokens: subtasks.iter().map(|subtask| subtask.tokens).sum(),
        project: project.map(project_path),
        branch: draft.branch,
        parent_id: draft.parent_id,
        child_count: 0,
        approximate: subtasks.iter().any(|subtask| subtask.approximate),
        removed: false,
        problems: draft.problems,
    };
    Session {
        prompt_key: prompt_key(first_prompt),
        activity,
        passages: passages.into_list(),
        has_own_title: draft.title.is_some(),
        summary,
        outline: Outline {
            subtasks,
            tools,
            files: files.into_values().collect(),
            environment: draft.environment,
            checklist,
        },
        messages,
        spawns,
        facts: draft.facts,
        bookmark: draft.bookmark,
        bytes_read: draft.bytes_read,
        damaged: draft.damaged,
    }
}

/// The first line typed, if it can stand alone, and else the first words.
fn title(given: Option<&str>, subtasks: &[SubtaskEntry]) -> Option<String> {
    let prompts = subtasks.iter().map(|subtask| subtask.prompt.as_str());
    let text = given.into_iter().chain(prompts).find(|text| !text.trim().is_empty())?;
    let mut title = String::new();
    for line in text.lines().map(str::trim).filter(|line| !line.starts_with("```")) {
        title += line;
        if title.len() > TITLE_CHARS || (title.trim().len() >= 24 && !title.trim().ends_with([':', ','])) {
            break;
        }
        title.push(' ');
    }
    Some(one_line(&title, TITLE_CHARS)).filter(|title| !title.is_empty())
}

fn add_turn(ledger: &mut Ledger, rows: &mut Vec<Arc<Message>>, mut turn: Turn) {
    let (start, range) = (turn.range.as_ref().map(|range| range.start), turn.range.unwrap_or_default());
    ledger.begin(SubtaskEntry {
        kind: turn.kind,
        prompt: turn.prompt.clone(),
        timestamp: turn.timestamp,
        message_range_start: start.map(count),
        message_range_end: range.clone().next_back().map(count),
        message_count: count(range.len()),
        outcome: turn.outcome,
        result: turn.result.filter(|result| !result.is_empty()),
        cost_usd: Usd::total(turn.usage.iter().map(|usage| usage.cost)),
        tokens: turn.usage.iter().map(|usage| usage.tokens).sum(),
        approximate: turn.approximate,
        ..SubtaskEntry::default()
    });
    turn.activity.iter().for_each(|moment| ledger.note_moment(*moment));
    for (timestamp, items) in turn.checklists {
        ledger.note_checklist(items, timestamp);
    }
    let prompt = iter::once(Block::Prompt { text: turn.prompt }).chain(mem::take(&mut turn.attachments));
    rows.push(Arc::new(ledger.number(Message::new(Role::User, start, turn.timestamp, prompt.collect()))));
    for message in turn.messages {
        let row = ledger.number(message);
        for call in row.tool_calls() {
            ledger.note_call(&call.name);
            let touches = Touches::of(call);
            // With no result, a call in the history has not run yet. One from the log may have, and
            // the log's own trail has its edits.
            if call.result.is_some() || row.index.is_none() {
                ledger.note_trail(&touches, call.failed, row.timestamp.filter(|_| call.result.is_some()));
            }
            ledger.note_result(row.subtask_index, row.position, &call.name, call.failed, touches);
        }
        rows.push(Arc::new(row));
    }
    rows.extend(turn.unsaved.into_iter().map(|message| Arc::new(ledger.number(message))));
}

/// Each version of the turns' checklist, and then the one kept apart from them, for the board.
fn checklist_facts(id: &str, draft: &Draft) -> Vec<Fact> {
    let in_turns = draft.turns.iter().enumerate().flat_map(|(index, turn)| {
        turn.checklists.iter().map(move |(at, items)| (TaskSource::Transcript, index, *at, items))
    });
    let apart = (TaskSource::File, draft.turns.len().saturating_sub(1), None, &draft.checklist);
    let mut versions: Vec<_> = in_turns.chain([apart]).filter(|(.., items)| !items.is_empty()).collect();
    versions.dedup_by_key(|(.., items)| *items);
    let mut millis = draft.turns.first().and_then(|turn| turn.timestamp).map_or(0, Timestamp::millis);
    let fact = |(source, index, at, items): (_, _, Option<Timestamp>, &Vec<ChecklistItem>)| {
        millis = at.map_or(0, Timestamp::millis).max(millis + 1);
        let todo = |item: &ChecklistItem| Todo {
            id: None,
            text: item.text.clone(),
            active_form: None,
            status: item.status.into(),
        };
        let spot = SessionSpot { session_id: id.into(), subtask_index: count(index) };
        Fact {
            key: format!("{millis}/{:x}", hash_of(items)),
            source,
            order: (millis, 0),
            at,
            origin: Origin { session_id: Some(id.into()), spot: Some(spot), ..Origin::default() },
            claim: Claim::Todos { items: items.iter().map(todo).collect() },
        }
    };
    versions.into_iter().map(fact).collect()
}
