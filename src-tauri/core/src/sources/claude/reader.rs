//! Takes in one record of a transcript after another, and notes what they say about tasks.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::{
    calls,
    conversation::{CallResult, Conversation, Moment},
    prompts,
    record::Record,
    requests,
    surroundings::Surroundings,
};
use crate::{
    hash::hash_of,
    model::*,
    sources::{Sink, item_status, jsonl::Cursor},
};

/// A time that is further ahead than this was written before the clock was put back.
const AHEAD_MILLIS: i64 = 60_000;

/// All that must be known of a transcript's earlier lines to read its next one.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Bookmark {
    pub cursor: Cursor,
    pub was_replaced: bool,
    /// The file has lost some of what is stored. Its records up to this time are stored already.
    pub known_until: Option<Timestamp>,
    pub surroundings: Surroundings,
    pub conversation: Conversation,
    pub latest_millis: i64,
    /// The session's total, as it was last logged.
    pub logged_cost: f64,
    /// For a fork, until its first total.
    pub origin: Option<ForkOrigin>,
}

pub struct Reader<'a, 'b> {
    pub lead_id: String,
    pub is_subagent: bool,
    pub actor: Option<String>,
    /// The folder with the outputs that were too large for the transcript.
    pub outputs: Option<PathBuf>,
    pub written_millis: i64,
    pub mark: Bookmark,
    pub out: &'a mut Sink<'b>,
}

impl Reader<'_, '_> {
    pub fn take(&mut self, record: &Record, offset: u64) {
        let (kind, at) = (record.text("type").unwrap_or_default(), record.time("timestamp"));
        // The file has been put back as it was.
        self.mark.was_replaced &= at.is_none() || at != self.mark.known_until;
        // An old record can be written again much later.
        let is_known = kind == "progress"
            || (at.is_some() && at <= self.mark.known_until)
            || record.text("uuid").is_some_and(|uuid| !self.out.is_new(&uuid));
        if is_known {
            return;
        }
        self.mark.surroundings.take(record);
        let project = &mut self.out.totals.about.project;
        *project = project.take().or_else(|| record.string("cwd"));
        // The oldest transcripts have their subagents' records in among their own.
        let is_own = self.is_subagent || !record.is_true("isSidechain");
        let (moment, conversation) =
            (Moment { at, identity: requests::identity(record, &self.lead_id) }, &mut self.mark.conversation);
        conversation.has_chain |= record.text("parentUuid").is_some();
        match kind.as_ref() {
            "assistant" => {
                conversation.take_reply(self.out, record, moment, is_own);
                self.note_maker(record, at);
            }
            "user" => self.take_user(record, moment, is_own, offset),
            "system" if record.is("subtype", "turn_duration") => conversation.turn_is_over = true,
            "system" if record.is("subtype", "api_error") => conversation.retries.take_error(at),
            "api-request" => conversation.retries.take_try(record),
            "call-started" => {
                conversation.open_calls.note_start(record.string("toolUseId").unwrap_or_default(), at)
            }
            "cost-state" => self.take_cost(record),
            "worktree-state" => {
                let repository = &mut self.out.totals.about.repository;
                *repository = record.object("worktreeSession").string("originalCwd").or(repository.take());
            }
            "attachment" => self.take_attachment(record, moment, is_own, offset),
            _ => {}
        }
    }

    fn note_maker(&mut self, reply: &Record, at: Option<Timestamp>) {
        match requests::maker(reply).filter(|id| *id != self.lead_id) {
            Some(session_id) => self.mark.origin = Some(ForkOrigin { session_id, left_at: None }),
            None => self.mark.origin.iter_mut().for_each(|origin| origin.left_at = origin.left_at.or(at)),
        }
    }

    /// The total runs on across resumes, and into a fork. Each rise is kept apart, so that it counts on the day of its work.
    fn take_cost(&mut self, record: &Record) {
        let Some(total) = record.number("totalCostUSD").filter(|total| *total != self.mark.logged_cost)
        else {
            return;
        };
        let origin = self.mark.origin.take().filter(|_| self.mark.logged_cost == 0.0);
        let running_total = Some(RunningTotal { cost: Usd(total), origin });
        let cost = Some(Usd(total - std::mem::replace(&mut self.mark.logged_cost, total)));
        let at = self.out.totals.updated_at;
        self.out.request(
            None,
            Request { subtask_index: Request::WHOLE_SESSION, at, cost, running_total, ..Request::default() },
        );
    }

    fn take_user(&mut self, record: &Record, moment: Moment, is_own: bool, offset: u64) {
        let results: Vec<_> = record.blocks.iter().filter(|block| block.is("type", "tool_result")).collect();
        if results.is_empty() {
            return self.mark.conversation.take_input(
                self.out,
                &record.to_value(),
                &record.content(),
                moment,
                is_own,
            );
        }
        let texts = record.blocks.iter().filter(|block| block.is("type", "text"));
        let remarks: Vec<_> = texts.filter_map(|block| prompts::remark(&block.text("text")?)).collect();
        let mut remark = remarks.join("\n\n");
        for block in &results {
            let (remark, outputs) = (std::mem::take(&mut remark), self.outputs.as_deref());
            let result = CallResult {
                block,
                record: Some(record).filter(|_| results.len() == 1),
                remark,
                moment,
                outputs,
            };
            if let Some((claims, subtask_index)) = self.mark.conversation.take_result(self.out, result) {
                self.note(
                    &block.text("tool_use_id").unwrap_or_default(),
                    claims,
                    record,
                    subtask_index,
                    offset,
                );
            }
        }
    }

    fn take_attachment(&mut self, record: &Record, moment: Moment, is_own: bool, offset: u64) {
        let attachment = record.object("attachment");
        if attachment.is("type", "queued_command")
            && ["prompt", "task-notification"].iter().any(|mode| attachment.is("commandMode", mode))
        {
            let (attachment, is_own) = (attachment.to_value(), is_own && !record.is_true("isMeta"));
            self.mark.conversation.take_input(self.out, &attachment, &attachment["prompt"], moment, is_own);
        } else if attachment.is("type", "task_reminder") {
            let key = record.string("uuid").unwrap_or_else(|| format!("{}@{offset}", self.out.id));
            self.note(
                &key,
                calls::snapshot(&attachment.value("content")),
                record,
                self.out.subtask_index(),
                offset,
            );
        }
    }

    fn note(&mut self, call_id: &str, claims: Vec<Claim>, record: &Record, subtask_index: u32, offset: u64) {
        let (at, id, now) = (record.time("timestamp"), self.out.id, self.out.now.millis());
        // What a task's file says from now on must still count as later.
        let millis = Some(at.map_or(0, Timestamp::millis)).filter(|millis| *millis <= now + AHEAD_MILLIS);
        // The lines are in their true order, even if the clock was put back between them.
        self.mark.latest_millis = self.mark.latest_millis.max(millis.unwrap_or(now.min(self.written_millis)));
        for (number, claim) in claims.into_iter().enumerate() {
            if !self.is_news(&claim) {
                continue;
            }
            self.update_checklist(&claim, at);
            // A subagent shares its parent's tasks, but has a todo list of its own.
            let session_id = if matches!(claim, Claim::Todos { .. }) { id } else { &self.lead_id };
            let origin = Origin {
                session_id: Some(session_id.into()),
                spot: Some(SessionSpot { session_id: id.into(), subtask_index }),
                actor: self.actor.clone().or(record.string("agentName")),
                list_id: record.string("teamName"),
                agent_name: None,
            };
            let (key, order) =
                (format!("{call_id}/{number}"), (self.mark.latest_millis, offset + number as u64));
            self.out.rows.facts.push(Fact { key, source: TaskSource::Transcript, order, at, origin, claim });
        }
    }

    /// The same listing of a task as last time is no news.
    fn is_news(&mut self, claim: &Claim) -> bool {
        let Some(name) = claim.task_id().map(|id| format!("listing {id}")) else { return true };
        let listing = if let Claim::Listed { fields, .. } = claim {
            hash_of(fields).to_string()
        } else {
            String::new()
        };
        let has_changed = self.out.recall(&name).unwrap_or_default() != listing;
        if has_changed {
            self.out.remember(&name, listing.clone());
        }
        has_changed || listing.is_empty()
    }

    fn update_checklist(&mut self, claim: &Claim, at: Option<Timestamp>) {
        if let Claim::Todos { items } = claim {
            let item = |todo: &Todo| {
                Some(ChecklistItem { text: todo.text.clone(), status: item_status(todo.status)?, depth: 0 })
            };
            self.out.note_checklist(items.iter().filter_map(item).collect(), at);
        } else if let Some((id, fields)) = claim.task_id().zip(claim.fields()) {
            let (is_created, status) = (
                matches!(claim, Claim::Created { .. }),
                fields.status.as_deref().and_then(TaskStatus::from_id),
            );
            self.out.note_checklist_item(id, is_created, fields.subject.as_deref(), status, at);
        }
    }
}
