//! Checks what another machine has sent, names it for this one, and masks it. That is done before the store is locked.

use std::collections::{BTreeMap, HashMap};

use serde::de::DeserializeOwned;

use super::{
    Context, Prepared,
    formats::{StoredBlock, StoredFileUse, StoredPlanSummary, StoredSubtask, StoredSummary, role_named},
    splicing::Splice,
};
use crate::{
    machines::{Ancestry, FromFar, protocol::*},
    mask::Masker,
    model::*,
    sources::{self, BlockKey, BlockRow, LONGEST_SPAN_MILLIS, Reading, Rows, SessionTotals, SubtaskRow},
};

/// Far above the rows of any real session, and low enough that no sum of counts overflows.
const MAX_NUMBER: u32 = 50_000_000;

/// The error is a clause.
pub type Checked<T> = Result<T, String>;

pub enum Unpacked {
    Session(Box<FarSession>),
    List(Box<FarList>),
    Plan(Box<FarPlan>),
    /// There is nothing to store but its version.
    Nothing,
}

pub struct FarSession {
    pub(super) rows: Prepared,
    /// With the working folder that it is for.
    pub(super) ancestry: Option<(String, Ancestry)>,
    pub(super) is_removed: bool,
}

pub struct FarList {
    pub(super) head: ListParcel,
    /// Each with its owner.
    pub(super) facts: Vec<(String, Fact)>,
}

pub struct FarPlan {
    pub(super) summary: PlanSummary,
    pub(super) main: Option<String>,
    pub(super) tags: Vec<Plan>,
}

fn parsed<T: DeserializeOwned>(value: &Stored) -> Checked<T> {
    serde_json::from_str(value.get()).map_err(|cause| cause.to_string())
}

fn numbered<T, U>(rows: Vec<(u32, T)>, each: impl Fn(T) -> Checked<U>) -> Checked<BTreeMap<u32, U>> {
    rows.into_iter().map(|(number, row)| Ok((in_range(number)?, each(row)?))).collect()
}

fn in_range(number: u32) -> Checked<u32> {
    if number <= MAX_NUMBER { Ok(number) } else { Err(format!("a session has more than {MAX_NUMBER} rows")) }
}

fn block_row(BlockParcel { subtask, role, index, at_millis, block, .. }: BlockParcel) -> Checked<BlockRow> {
    let unknown = || Block::Context {
        label: "Not understood by this version of Yardlight".into(),
        text: block.get().into(),
    };
    Ok(BlockRow {
        subtask_index: in_range(subtask)?,
        role: role_named(&role),
        index,
        at: at_millis.and_then(Timestamp::from_millis),
        block: parsed(&block).map_or_else(|_| unknown(), |StoredBlock(block)| block),
    })
}

/// What is stored here of a session that is being copied.
pub struct Before<'a> {
    pub hashes: HashMap<BlockKey, i64>,
    pub splice: Option<Splice>,
    pub rows: &'a dyn sources::Stored,
}

impl Unpacked {
    /// `id` is its name over there.
    pub fn session(
        machine: &str,
        id: &str,
        parcel: SessionParcel,
        mut before: Before,
        label: impl Fn(&Agent) -> String,
        masker: Masker,
    ) -> Checked<Self> {
        let StoredSummary(summary) = parsed(&parcel.summary)?;
        let mut summary =
            SessionSummary { id: id.into(), parent_id: parcel.parent_id, ..summary }.named_for(machine);
        let mut totals: SessionTotals = parsed(&parcel.totals)?;
        let cut = parcel.cut.iter().map(|it| it.numbers);
        let cut =
            cut.flat_map(|it| [it.subtask, it.position, it.request, it.span, it.checklist_step, it.passage]);
        for count in cut.chain([
            totals.request_count,
            totals.span_count,
            totals.checklist.step_count,
            totals.passages.open.number,
            totals.row_count,
            totals.subtask_count,
            summary.subtask_count,
            summary.message_count,
        ]) {
            in_range(count)?;
        }
        // No session of this machine's is its parent by its prompt.
        totals.prompt_key = on_machine(machine, "");
        let ancestry = summary.project.clone().zip(parcel.ancestry).map(|(folder, it)| {
            masker.value((folder, Ancestry { repository: on_machine(machine, &it.repository), ..it }))
        });
        summary.repository = ancestry.as_ref().map(|(_, it)| it.repository.clone());

        let mut rows = Rows { is_unfinished: parcel.is_unfinished, restart_at: Some(1), ..Rows::default() };
        for (number, SubtaskParcel { entry, prompt, position, is_unprompted, identity }) in parcel.subtasks {
            let StoredSubtask(entry) = parsed(&entry)?;
            let entry = SubtaskEntry { subtask_index: in_range(number)?, ..entry };
            rows.subtasks
                .insert(number, SubtaskRow { entry, position: in_range(position)?, is_unprompted, identity });
            rows.prompts.insert(number, prompt);
        }
        for (position, block) in parcel.blocks {
            rows.blocks.insert((in_range(position)?, block.number), block_row(block)?);
        }
        rows.requests = masker.value(numbered(parcel.requests, Ok)?);
        rows.spans = numbered(parcel.spans, |(start, end)| {
            let start = Timestamp::from_millis(start).map_or(0, Timestamp::millis);
            Ok((start, end.clamp(start, start + LONGEST_SPAN_MILLIS)))
        })?;
        rows.checklist_steps = numbered(parcel.checklist_steps, |step| parsed(&step))?;
        rows.passages = numbered(parcel.passages, Ok)?.into_values().collect();
        if let Some(FilesAndItems { files, checklist_items }) = parcel.files_and_items {
            rows.restart_at = Some(0);
            let file = |file| parsed(file).map(|StoredFileUse(file)| (file.path.clone(), file));
            rows.files = files.iter().map(file).collect::<Checked<_>>()?;
            rows.checklist_items = numbered(checklist_items, |item| parsed(&item).map(Some))?;
        }

        if let Some(splice) = before.splice {
            splice.join(&mut rows, &mut totals, &mut summary, before.rows);
        }

        let sent = rows
            .blocks
            .first_key_value()
            .zip(rows.blocks.last_key_value())
            .map(|(first, last)| first.0.0..=last.0.0);
        before.hashes.retain(|(position, _), _| sent.as_ref().is_some_and(|sent| sent.contains(position)));
        let stale_blocks =
            before.hashes.keys().filter(|key| !rows.blocks.contains_key(key)).copied().collect();
        let (is_removed, label) = (summary.removed, crate::normal_form::folded(&label(&summary.agent)));
        let context = Context {
            summary,
            agent: None,
            cursor: Some((PROTOCOL, parcel.bookmark)),
            born_millis: parcel.born_millis,
            hashes: before.hashes,
            masker,
            mentions: BTreeMap::new(),
        };
        let prepared = Prepared::of(Reading { totals, rows, ..Reading::default() }, context)
            .map_err(|cause| cause.to_string())?;
        let filter_text = format!("{}\n{label}", prepared.filter_text);
        let rows =
            Prepared { stale_blocks, filter_text, is_always_listed: parcel.is_always_listed, ..prepared };
        Ok(Self::Session(Box::new(FarSession { rows, ancestry, is_removed })))
    }

    pub fn list(machine: &str, mut head: ListParcel, masker: Masker) -> Self {
        let facts = std::mem::take(&mut head.facts).into_iter().filter_map(|(owner, fact)| {
            let fact = parsed::<Fact>(&fact)
                .ok()
                .filter(|fact| fact.order.0 == 0 || Timestamp::from_millis(fact.order.0).is_some())?;
            Some((owner.named_for(machine), masker.value(fact.named_for(machine))))
        });
        let facts = facts.collect();
        let named = (
            head.place.named_for(machine),
            head.team.named_for(machine),
            head.problems.named_for(machine),
            head.registered_name,
        );
        (head.place, head.team, head.problems, head.registered_name) = masker.value(named);
        Self::List(Box::new(FarList { head, facts }))
    }

    pub fn plan(
        machine: &str,
        project: &str,
        PlanParcel { summary, main, tags }: PlanParcel,
        masker: Masker,
    ) -> Checked<Self> {
        let StoredPlanSummary(summary) = parsed(&summary)?;
        Ok(Self::Plan(Box::new(FarPlan {
            summary: PlanSummary { project: project.into(), ..summary }.named_for(machine),
            main: main.named_for(machine),
            tags: masker.value(tags.named_for(machine)),
        })))
    }

    /// More of it is to come.
    pub fn is_unfinished(&self) -> bool {
        matches!(self, Self::Session(session) if session.rows.is_unfinished)
    }
}
