//! A session as its files give it, whole, and how that is written to the sink.

use std::{collections::BTreeSet, iter, ops::Range, path::PathBuf};

use super::tools;
use crate::{
    hash::hash_of,
    model::*,
    sources::{About, Erased, SessionTotals, Sink, Spawn, Touches, prompt_key},
};

#[derive(Debug, Default)]
pub struct ParsedSession {
    pub agent: Agent,
    pub path: PathBuf,
    /// Where the source has a better one than the first prompt.
    pub title: Option<String>,
    pub project: Option<String>,
    pub branch: Option<String>,
    pub parent_id: Option<String>,
    pub turns: Vec<Turn>,
    pub activity: Option<Activity>,
    /// The length of the history that the turns' ranges point into.
    pub history_len: usize,
    pub environment: Environment,
    /// The checklist as it stands, where that is kept apart from the turns.
    pub checklist: Vec<ChecklistItem>,
    pub files_edited_by_user: Vec<String>,
    /// Files that the source lists as read, whether or not a tool call shows it.
    pub files_in_context: Vec<String>,
    pub problems: Vec<Problem>,
    pub damaged: bool,
}

/// A prompt and the work that followed.
#[derive(Debug, Default)]
pub struct Turn {
    pub kind: SubtaskKind,
    pub prompt: String,
    /// The images and files that came with the prompt.
    pub attachments: Vec<Block>,
    pub timestamp: Option<Timestamp>,
    /// The later moments at which something happened, in order.
    pub activity: Vec<Timestamp>,
    /// Those of them at which a tool that had been running ended.
    pub ends_of_runs: BTreeSet<Timestamp>,
    /// May be empty. `None` if the prompt is not in the history.
    pub range: Option<Range<usize>>,
    /// The rows after the prompt's own.
    pub messages: Vec<Message>,
    /// A reply that has not reached the history yet: shown, but not counted.
    pub unsaved: Vec<Message>,
    pub identity: Option<Identity>,
    pub usage: Vec<Request>,
    /// For each restore, the sum of the requests that it cut from the log.
    pub cut_usage: Vec<Request>,
    pub outcome: Outcome,
    pub result: Option<String>,
    pub checklists: Vec<(Option<Timestamp>, Vec<ChecklistItem>)>,
    /// The prompts that it handed to child sessions.
    pub delegations: Vec<(Option<Timestamp>, String)>,
    pub approximate: bool,
}

impl ParsedSession {
    /// `earlier` is where the stored session stood before these files began.
    pub fn write_after(mut self, earlier: SessionTotals, out: &mut Sink) {
        let logged = self.turns.iter().flat_map(Turn::logged_times).collect();
        let is_whole = !self.damaged && self.turns.iter().all(|turn| !turn.approximate);
        let mut erased = out.find_erased(earlier.subtask_count, &self.path, &logged, is_whole);
        let has_shrunk =
            earlier.about.message_count + count(self.history_len) < out.totals.about.message_count;
        for turn in &mut self.turns {
            // Messages that have left the history are rebuilt from the log, which has few of the tools' outputs.
            let is_rebuilt =
                turn.messages.iter().any(|row| row.index.is_none() && row.role == Role::Assistant);
            let may_have_lost = |at: &Timestamp| has_shrunk || is_rebuilt || erased.has_just_cut(*at);
            if let Some(at) = turn.timestamp.filter(|at| is_whole && may_have_lost(at)) {
                out.keep_fuller(&mut erased, at, &mut turn.messages);
            }
            let unseen = turn.cut_usage.drain(..).filter_map(|sum| without_erased(sum, &erased, &logged));
            for sum in unseen {
                turn.usage.insert(turn.usage.partition_point(|it| it.at <= sum.at), sum);
            }
        }
        let indexes = (earlier.subtask_count..).zip(&self.turns);
        let indexes: Vec<_> =
            indexes.map(|(index, turn)| index + erased.count_before(turn.timestamp)).collect();
        out.restart_from(earlier);
        out.rows.facts = self.checklist_facts(out.id, &indexes);
        let delegations = self.turns.iter().flat_map(|turn| &turn.delegations);
        out.rows.spawns = delegations
            .filter_map(|(at, prompt)| Some(Spawn { prompt_key: prompt_key(prompt), at: (*at)? }))
            .collect();
        let Self { agent, path, title, project, branch, parent_id, environment, .. } = self;
        let (path, message_count) =
            (path.display().to_string(), out.totals.about.message_count + count(self.history_len));
        out.totals.about = About {
            agent,
            path,
            title,
            project,
            branch,
            parent_id,
            environment,
            message_count,
            ..About::default()
        };
        for turn in self.turns {
            out.keep_erased_before(&mut erased, turn.timestamp);
            turn.write(out);
        }
        out.keep_last_erased(erased);
        for path in &self.files_in_context {
            let file = out.file(path);
            file.reads = file.reads.max(u32::from(file.edits == 0));
        }
        for path in &self.files_edited_by_user {
            out.file(path).edited_by_user = true;
        }
        if !self.checklist.is_empty() {
            out.totals.checklist.whole = Some(self.checklist);
        }
        (out.problems, out.is_damaged, out.activity) = (self.problems, self.damaged, self.activity);
    }

    /// Each version of the turns' checklist, and then the one kept apart from them, for the board.
    fn checklist_facts(&self, id: &str, subtask_indexes: &[u32]) -> Vec<Fact> {
        let in_turns = self.turns.iter().zip(subtask_indexes).flat_map(|(turn, &index)| {
            turn.checklists.iter().map(move |(at, items)| (TaskSource::Transcript, index, *at, items))
        });
        let apart = (TaskSource::File, subtask_indexes.last().copied().unwrap_or(0), None, &self.checklist);
        let mut versions: Vec<_> = in_turns.chain([apart]).filter(|(.., items)| !items.is_empty()).collect();
        versions.dedup_by_key(|(.., items)| *items);
        let mut millis = self.turns.first().and_then(|turn| turn.timestamp).map_or(0, Timestamp::millis);
        let fact = |(source, index, at, items): (_, _, Option<Timestamp>, &Vec<ChecklistItem>)| {
            millis = at.map_or(0, Timestamp::millis).max(millis + 1);
            let todo = |item: &ChecklistItem| Todo {
                text: item.text.clone(),
                status: item.status.into(),
                ..Todo::default()
            };
            let spot = SessionSpot { session_id: id.into(), subtask_index: index };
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
}

/// What is left of a restore's sum, without the requests that are kept one by one. `None` if that is nothing.
fn without_erased(mut sum: Request, erased: &Erased, logged: &BTreeSet<Timestamp>) -> Option<Request> {
    let cut = (sum.at.and_then(|at| logged.range(..at).next_back().copied()), sum.at);
    erased.requests().filter(|it| cut.0 < it.at && it.at < cut.1).for_each(|kept| sum.take_off(kept));
    sum.is_paid().then_some(sum)
}

impl Turn {
    fn logged_times(&self) -> impl Iterator<Item = Timestamp> {
        self.usage.iter().chain(&self.cut_usage).filter_map(|request| request.at).chain(self.timestamp)
    }

    /// A reply that began no turn of its own, such as a choice that was clicked, is in its call's result alone.
    fn find_answers(&mut self) {
        let last_reply = self.messages.iter().rposition(|row| row.role == Role::Assistant);
        for (at, row) in self.messages.iter_mut().enumerate() {
            for block in &mut row.blocks {
                if let Block::Tool { call } = block {
                    call.answer = tools::answer(call, Some(at) != last_reply);
                }
            }
        }
    }

    fn write(mut self, out: &mut Sink) {
        self.find_answers();
        let (start, range) = (self.range.as_ref().map(|range| range.start), self.range.unwrap_or_default());
        let entry = SubtaskEntry {
            kind: self.kind,
            prompt: self.prompt.clone(),
            timestamp: self.timestamp,
            message_range_start: start.map(count),
            message_range_end: range.clone().next_back().map(count),
            message_count: count(range.len()),
            outcome: self.outcome,
            result: self.result.filter(|result| !result.is_empty()),
            approximate: self.approximate,
            ..SubtaskEntry::default()
        };
        out.begin(entry, self.identity);
        let subtask_index = out.subtask_index();
        for request in self.usage {
            let (at, models) = (request.at.or(self.timestamp), &out.totals.about.environment.models);
            let in_use = models.iter().rfind(|used| used.since <= at).or(models.first());
            let model = request.model.clone().or(in_use.map(|used| used.model.clone()));
            out.request(None, Request { subtask_index, at, model, ..request });
        }
        for moment in self.activity {
            if self.ends_of_runs.contains(&moment) {
                out.note_end_of_run(moment)
            } else {
                out.note_moment(moment)
            }
        }
        for (timestamp, items) in self.checklists {
            out.note_checklist(items, timestamp);
        }
        let prompt = iter::once(Block::Prompt { text: self.prompt }).chain(self.attachments);
        out.message(Message::new(Role::User, start, self.timestamp, prompt.collect()));
        for row in self.messages {
            for call in row.tool_calls() {
                out.note_call(&call.name);
                let touches = Touches::of(call);
                // With no result, a call in the history has not run yet. One from the log may have, and
                // the log's own trail has its edits.
                if call.result.is_some() || row.index.is_none() {
                    out.note_trail(&touches, call.failed, row.timestamp.filter(|_| call.result.is_some()));
                }
                out.note_result(subtask_index, out.totals.row_count, &call.name, call.failed, touches);
            }
            out.message(row);
        }
        self.unsaved.into_iter().for_each(|row| _ = out.message(row));
    }
}
