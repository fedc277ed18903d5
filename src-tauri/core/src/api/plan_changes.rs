//! Operations that change a plan: statuses, and notes as written.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use super::{NoteTarget, Yardlight, far_calls::Call, notes::require_text};
use crate::{
    Error, ErrorCode, Result,
    model::*,
    taskmaster::{
        edit::{Splice, Target, edit, set_statuses, undo_statuses},
        notes::Appending,
        read::plain_id,
    },
};

const MAX_IDS: usize = 1000;

/// Names some of a plan's tasks.
#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct TaskAddress {
    /// The project's folder.
    #[schema(required)]
    pub project_root: String,
    /// Taskmaster's current one unless given.
    pub tag: Option<String>,
    /// As in "5" or "5.2". Where several are taken, "5.1,5.2".
    #[schema(value_type = String)]
    pub id: Value,
}

#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct Success<T> {
    /// Always true.
    pub success: bool,
    pub data: T,
}

impl<T> From<T> for Success<T> {
    fn from(data: T) -> Self {
        Self { success: true, data }
    }
}

impl TaskAddress {
    pub(super) fn ids(&self) -> Result<Vec<String>> {
        let text = |id: &Value| match id {
            Value::Null => Ok(String::new()),
            Value::String(text) => Ok(text.clone()),
            // As a number, 5.1 may also be 5.10.
            Value::Number(number) if number.is_u64() => Ok(number.to_string()),
            _ => Err(Error::new(ErrorCode::InvalidSubtaskIdType, "Give the id as a string, as in \"5.2\".")),
        };
        let texts = self
            .id
            .as_array()
            .map_or(std::slice::from_ref(&self.id), Vec::as_slice)
            .iter()
            .map(text)
            .collect::<Result<Vec<_>>>()?;
        let ids: Vec<_> =
            texts.iter().flat_map(|text| text.split(',')).map(plain_id).filter(|id| !id.is_empty()).collect();
        match ids.len() {
            ..=MAX_IDS => Ok(ids),
            _ => Err(Error::new(ErrorCode::TooLarge, format!("At most {MAX_IDS} ids are taken at a time."))),
        }
    }

    /// `None` if none is given.
    pub(super) fn only_id(&self) -> Result<Option<String>> {
        match &self.ids()?[..] {
            [_, _, ..] => Err(Error::new(ErrorCode::InvalidArgument, "Give one task's id, as in \"5.2\".")),
            ids => Ok(ids.first().cloned()),
        }
    }
}

fn missing_id() -> Error {
    Error::new(ErrorCode::MissingArgument, "The task's id is missing. Give one such as \"5\" or \"5.2\".")
}

impl StatusWrite {
    pub(super) fn to(target: &Target, tag: &str, changes: Vec<StatusChange>) -> Self {
        Self {
            project_root: target.project.name(),
            tasks_path: target.file.display().to_string(),
            tag: tag.into(),
            changes,
        }
    }
}

impl Yardlight {
    pub(super) fn target_at(&self, address: &TaskAddress, id: &str) -> Result<Target> {
        Target::new(self.project(&address.project_root)?, None, address.tag.as_deref(), id)
    }

    /// All the ids are one write, and after an error nothing is written.
    pub fn set_status(&self, address: TaskAddress, status: &str) -> Result<StatusWrite> {
        if let Some((machine, address)) = address.far() {
            return self.call(machine, Call::SetStatus { address, status: status.into() });
        }
        let (ids, first) = (address.ids()?, self.target_at(&address, "")?);
        self.write_statuses(
            &ids.into_iter().map(|id| Target { id, ..first.clone() }).collect::<Vec<_>>(),
            status,
        )
    }

    /// As [`Self::set_status`], for a task as it was shown.
    pub fn set_shown_status(&self, target: NoteTarget, status: String) -> Result<StatusWrite> {
        if let Some((machine, target)) = target.far() {
            return self.call(machine, Call::SetShownStatus { target, status });
        }
        self.write_statuses(&[self.note_target(&target)?], &status).inspect(|_| self.show_plan_change())
    }

    fn write_statuses(&self, targets: &[Target], status: &str) -> Result<StatusWrite> {
        let status = status.parse().map_err(|message| Error::new(ErrorCode::InvalidArgument, message))?;
        let first = targets.first().ok_or_else(missing_id)?;
        let (index, mut written) = (self.index_for_writing(first)?, StatusWrite::to(first, "", Vec::new()));
        edit(&index.env, &first.file, &[], |document| {
            let tag = first.tag(document, &index.env)?;
            let rows = tag.rows_towards(&targets.iter().map(|it| it.id.as_str()).collect::<Vec<_>>());
            let (chosen, mut splice) =
                (targets.iter().map(|it| it.row(tag, &rows)).collect::<Result<Vec<_>>>()?, Splice::default());
            written = StatusWrite::to(
                first,
                &tag.name,
                set_statuses(&mut splice, document, &first.file, &rows, &chosen, status, self.time())?,
            );
            Ok((!written.changes.is_empty()).then_some(splice))
        })?;
        // The file is already written, so a failure here must not be reported as a failed write.
        let _ = index.store.remember_plan(&first.project.0, false);
        self.release_claims(
            &first.project.name(),
            &written.tag,
            written.changes.iter().map(|it| (&it.id, Some(&it.new_status))),
        );
        Ok(written)
    }

    /// Puts back what a write changed, the parent too, unless any of it has been changed again.
    pub fn undo_status(&self, written: StatusWrite) -> Result<()> {
        if let Some((machine, root)) = split_machine(&written.project_root) {
            return self.call(
                machine,
                Call::UndoStatus { written: StatusWrite { project_root: root.into(), ..written.clone() } },
            );
        }
        let target = Target::new(self.project(&written.project_root)?, None, Some(&written.tag), "")?;
        let index = self.index_for_writing(&target)?;
        edit(&index.env, &target.file, &[], |document| {
            undo_statuses(document, &target.file, &target.tag(document, &index.env)?.rows(), &written.changes)
                .map(Some)
        })?;
        self.release_claims(
            &target.project.name(),
            &written.tag,
            written.changes.iter().map(|it| (&it.id, it.old_status.as_ref())),
        );
        self.show_plan_change();
        Ok(())
    }

    /// A task that is no longer in progress lets go of its subtasks. `tasks` is each one's id and status.
    fn release_claims<'a>(
        &self,
        project: &str,
        tag: &str,
        tasks: impl Iterator<Item = (&'a String, Option<&'a String>)>,
    ) {
        let Ok((claimed, index)) =
            self.index().and_then(|index| Ok((index.store.claims(&[project], tag)?, index)))
        else {
            return;
        };
        for (id, _) in
            tasks.filter(|(id, status)| claimed.contains(id) && status.is_none_or(|it| it != "in-progress"))
        {
            let _ = index.store.drop_claim(project, tag, id);
        }
    }

    /// The screens need not wait for the watcher. The file is already written, so a failure here is not reported.
    pub(super) fn show_plan_change(&self) {
        let _ = self.index().and_then(|index| index.refresh_plans().map(|()| index.announce_status()));
    }

    /// Appends a note as it is written, to a task or a subtask.
    pub fn add_note(&self, address: TaskAddress, text: &str) -> Result<Note> {
        if let Some((machine, address)) = address.far() {
            return self.call(machine, Call::AddNote { address, text: text.into() });
        }
        let id = address.only_id()?.ok_or_else(missing_id)?;
        require_text(text)?;
        Ok(self
            .append(
                &self.target_at(&address, &id)?,
                Appending { text, prompt: text, ..Appending::default() },
            )?
            .note)
    }
}
