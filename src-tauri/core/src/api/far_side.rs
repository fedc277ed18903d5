//! What this machine answers to another that has linked to it.

use std::sync::Arc;

use serde::Serialize;
use serde_json::Value;

use super::{Target, Yardlight, far_calls::Call, link_server};
use crate::{
    Error, ErrorCode, Result,
    hash::hash_of,
    index::Index,
    machines::{Ancestry, protocol::*},
    model::*,
    taskmaster::read::Project,
};

/// An answer is closed once it holds this much, so that it is stored and shown soon, and a cut link loses little.
const ANSWER_BYTES: isize = 3 << 20;

fn sent(answer: Result<impl Serialize>) -> Result<Value> {
    serde_json::to_value(answer?)
        .map_err(|cause| Error::new(ErrorCode::Internal, format!("Cannot send its answer: {cause}.")))
}

fn ancestry(index: &Index, repository: &str) -> Result<Ancestry> {
    index.store.ancestry(repository)?.map_or_else(
        || {
            let found = Ancestry::of(repository, &index.env.account);
            index.store.save_ancestry(&found).map(|()| found)
        },
        Ok,
    )
}

/// As the screens show them, with their worktrees and sessions.
fn shown_tags(index: &Index, project: &Project) -> Result<Vec<Plan>> {
    let current = index.plan(project, None)?;
    let tag = |tag: &String| {
        let mut plan = index.plan(project, Some(tag))?;
        index.add_worktrees(&mut plan)?;
        index.add_sessions(&mut plan).map(|()| plan)
    };
    let others = current.tags.iter().filter(|tag| **tag != current.tag);
    [&current.tag].into_iter().chain(others).map(tag).collect()
}

impl Yardlight {
    /// Answers another Yardlight on standard input and output, until that one has gone.
    pub async fn serve_link(self: Arc<Self>) {
        link_server::serve(self).await;
    }

    pub(crate) fn news(&self, since: &Since) -> Result<News> {
        let index = self.index()?;
        // Asked first, so that the entries are known to be complete if it is ready.
        let is_ready = index.state.lock().scanned;
        let after = if let Since::Answer(revision, _) = since { *revision } else { -1 };
        let (mut entries, mut revision) = index.store.own_entries(after)?;
        // An earlier database has been put in its place.
        if revision < after {
            (entries, revision) = index.store.own_entries(-1)?;
        }
        let digest =
            matches!(since, Since::Copies(_)).then(|| Digest::of(entries.iter().map(|it| &it.entry)));
        if let (Since::Copies(theirs), Some(ours)) = (since, &digest) {
            entries.retain(|it| ours.differs_at(theirs, &it.entry.id));
        }
        let states = || {
            Ok::<_, Error>(States {
                standings: index.standings()?,
                allowances: index.store.allowances(self.time())?,
            })
        };
        let states = is_ready.then(states).transpose()?;
        let entries = entries.into_iter().map(|it| it.with_file()).collect();
        Ok(News { clock: self.time(), revision, entries, digest, states_hash: hash_of(&states), states })
    }

    pub(crate) fn parcels(&self, orders: Vec<Order>) -> Result<Vec<Parcel>> {
        let (index, mut room, mut parcels) = (self.index()?, ANSWER_BYTES, Vec::new());
        let (store, mut ancestries) = (&index.store, std::collections::HashMap::new());
        for order in orders {
            let parcel = match order.kind {
                // What was copied here from a third machine is not passed on.
                _ if is_far(&order.id) => None,
                Kind::Session => {
                    let repository = store.repository_of(&order.id)?;
                    if let Some(new) = repository.as_ref().filter(|it| !ancestries.contains_key(*it)) {
                        ancestries.insert(new.clone(), ancestry(&index, new)?);
                    }
                    let ancestry = repository.and_then(|it| ancestries.get(&it).cloned());
                    store
                        .session_parcel(&order, &mut room)?
                        .map(|it| Parcel::Session(Box::new(SessionParcel { ancestry, ..it })))
                }
                Kind::List => store.list_parcel(&order.id, &mut room)?.map(|it| Parcel::List(Box::new(it))),
                Kind::Plan => store.plan_parcel(&order.id)?.map(|it| {
                    room = 0;
                    Parcel::Plan(Box::new(PlanParcel {
                        tags: shown_tags(&index, &Project(order.id.into())).unwrap_or_default(),
                        ..it
                    }))
                }),
            };
            parcels.push(parcel.unwrap_or(Parcel::Gone));
            if room <= 0 {
                break;
            }
        }
        Ok(parcels)
    }

    pub(crate) fn take_call(&self, call: Call) -> Result<Value> {
        self.catch_up()?;
        let answer = match call {
            Call::Go { id } => return sent(self.go(Some(id))),
            Call::OpenRequest { id } => {
                return sent(self.open_request(&id).and_then(|_| self.standing(&id)).map(Result::ok));
            }
            Call::Answer { id, request, decision } => return sent(self.answer(id, Some(request), decision)),
            Call::Diff { id, query } => return sent(self.diff(id, query)),
            Call::Fix { id, message } => return sent(self.fix(id, message)),
            Call::Brief { id, machine } => {
                return sent(self.hold(Target::Id(&id)).and_then(|held| {
                    let story = self.story(&held.index, &held.summary.id, held.summary.project.as_deref())?;
                    self.brief(&held.index, &SessionSummary { machine: Some(machine), ..held.summary }, story)
                }));
            }
            Call::LinkedTasks { id } => return sent(self.linked_tasks(id)),
            Call::Plan { project, tag } => return sent(self.plan(project, tag)),
            Call::Notes { project, only_lost } => return sent(self.notes(project.as_deref(), only_lost)),
            Call::DraftPlan { target, request, research } => {
                return sent(self.draft_plan(target, request, research));
            }
            Call::DraftNote { target, request, research, ticket } => {
                return sent(self.draft_note(target, request, research, ticket));
            }
            Call::CancelDraft { ticket } => return sent(self.cancel_draft(ticket)),
            Call::RemoveLink { id, task, removed } => sent(self.remove_link(id, task, removed)),
            Call::FinishTask { id, task } => sent(self.finish_task(id, task)),
            Call::SetStatus { address, status } => sent(self.set_status(address, &status)),
            Call::SetShownStatus { target, status } => sent(self.set_shown_status(target, status)),
            Call::UndoStatus { written } => sent(self.undo_status(written)),
            Call::HandOut { address, claim, max_bytes } => sent(self.hand_out(address, claim, max_bytes)),
            Call::HandOutShown { target, claim } => sent(self.hand_out_shown(target, claim)),
            Call::AddNote { address, text } => sent(self.add_note(address, &text)),
            Call::AppendNote { target, text, prompt, origin } => {
                sent(self.append_note(target, text, prompt, origin, None))
            }
            Call::UpdateSubtask { request } => sent(self.update_subtask(request)),
            Call::RestoreNote { id, to } => sent(self.restore_note(id, to)),
            Call::ForgetNote { id } => sent(self.forget_note(&id)),
            Call::DismissNote { id } => sent(self.dismiss_note(id)),
        };
        // The other machine's copy of a plan that was written to need not wait for the watcher here.
        self.show_plan_change();
        answer
    }
}
