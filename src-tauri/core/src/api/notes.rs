//! Operations behind the note form, and on the journal of notes.

use std::{collections::BTreeMap, sync::Arc};

use serde::{Deserialize, Serialize};
use specta::Type;
use tokio_util::sync::CancellationToken;

use super::{Yardlight, far_calls::Call};
use crate::{
    Error, ErrorCode, Result, files,
    index::Index,
    model::*,
    taskmaster::{
        drafting::{self, Prompt, Roles},
        edit::{self, Target},
        notes::{self, Appended, Appending, Writer},
        read::{self, thread},
    },
};

/// A task or a subtask, whatever the form of its id.
#[derive(Debug, Clone, Default, Serialize, Deserialize, Type)]
pub struct NoteTarget {
    pub project: String,
    pub tag: String,
    pub id: String,
    /// As it was shown. If the id has another title by now, nothing is written.
    pub title: Option<String>,
    pub namesake: Option<Namesake>,
}

/// What appending would change.
#[derive(Debug, Clone, Serialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct NotePreview {
    /// Added to the details.
    pub block: String,
    /// Added to the description, if there is one.
    pub description_suffix: Option<String>,
}

/// What drafting would send, and where.
#[derive(Debug, Clone, Serialize, Deserialize, Type)]
pub struct DraftPlan {
    pub prompt: Prompt,
    /// The first is asked, and each of the others if those before it fail.
    pub models: Vec<ModelChoice>,
    /// Why the remaining roles cannot be used.
    pub obstacles: Vec<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize, Type)]
pub struct Restored {
    /// False if it was in the file already.
    pub restored: bool,
    pub note: Note,
}

pub(super) fn require_text(text: &str) -> Result<()> {
    match text.trim().is_empty() {
        true => {
            Err(Error::new(ErrorCode::MissingPrompt, "The prompt is blank. Say what to add to the subtask."))
        }
        false => Ok(()),
    }
}

impl Yardlight {
    pub(super) fn note_target(&self, target: &NoteTarget) -> Result<Target> {
        let found = Target::new(self.project(&target.project)?, None, Some(&target.tag), &target.id)?;
        Ok(Target { title: target.title.clone(), namesake: target.namesake.clone(), ..found })
    }

    /// The index, if it is right to write to the project.
    pub(super) fn index_for_writing(&self, target: &Target) -> Result<Arc<Index>> {
        let index =
            self.index().map_err(|error| Error::new(ErrorCode::UpdateSubtaskCoreError, error.message))?;
        let is_invented =
            index.env.home().is_some_and(|home| target.project.0.starts_with(files::real(&home)));
        if self.is_demo() && !is_invented {
            let message = format!(
                "The demo changes none of your files. Leave it to write to {}.",
                target.file.display()
            );
            return Err(Error::new(ErrorCode::DirectFunctionSetupError, message));
        }
        Ok(index)
    }

    /// Every route to a note ends here.
    pub(super) fn append(&self, target: &Target, new: Appending) -> Result<Appended> {
        let index = self.index_for_writing(target)?;
        let appended = Writer { env: &index.env, store: &index.store }.append(target, new)?;
        // The note is already written, so a failure here must not be reported as a failed write.
        let _ = index.store.remember_plan(&target.project.0, false);
        Ok(appended)
    }

    /// `prompt` is what the person typed, where a model has made `text` of it. The unsent text
    /// under `unsent_key` is forgotten here, since the form may be gone by the time that it is written.
    pub fn append_note(
        &self,
        target: NoteTarget,
        text: String,
        prompt: Option<String>,
        origin: Option<NoteOrigin>,
        unsent_key: Option<String>,
    ) -> Result<Note> {
        require_text(&text)?;
        let note = match target.far() {
            Some((machine, target)) => {
                // That machine knows only its own sessions.
                let own = |origin: NoteOrigin| {
                    let (_, id) =
                        split_machine(&origin.spot.session_id).filter(|(own, _)| *own == machine)?;
                    Some(NoteOrigin { spot: SessionSpot { session_id: id.into(), ..origin.spot }, ..origin })
                };
                self.call(machine, Call::AppendNote { target, text, prompt, origin: origin.and_then(own) })?
            }
            None => {
                let new = Appending {
                    text: &text,
                    prompt: prompt.as_deref().unwrap_or(&text),
                    origin,
                    ..Appending::default()
                };
                self.append(&self.note_target(&target)?, new)?.note
            }
        };
        // The note is written, whatever becomes of these.
        let index = self.index()?;
        let _ = unsent_key.map(|key| index.store.save_draft(&key, ""));
        self.show_plan_change();
        Ok(note)
    }

    pub fn preview_note(&self, text: String, prompt: Option<String>) -> Result<NotePreview> {
        let description_suffix =
            notes::description_suffix(prompt.as_deref().unwrap_or(&text), self.time(), &self.env);
        Ok(NotePreview { block: thread::block(self.time(), &thread::body(&text)), description_suffix })
    }

    pub(super) fn roles(&self, target: &Target, research: bool) -> Result<Roles> {
        let index = self.index()?;
        Ok(Roles::of(&target.project, research, &index.env, &index.store.approved_hosts()?))
    }

    /// With the target held to the tag and the title that the prompt is about, since a model takes its time.
    pub(super) fn prompt(
        &self,
        target: &Target,
        request: &str,
        research: bool,
        roles: &Roles,
    ) -> Result<(Prompt, Target)> {
        let (plan, title, namesake) = target.look(&self.env, |document, tag, row| {
            Ok((
                read::plan(&target.project, &target.file, document, Some(&tag.name), &self.env)?,
                row.title(),
                edit::namesake(&tag.rows(), row),
            ))
        })?;
        let prompt = drafting::prompt(&plan, &target.id, request, research, &roles.language);
        Ok((prompt, Target { tag: Some(plan.tag), title: Some(title), namesake, ..target.clone() }))
    }

    /// Sends nothing.
    pub fn draft_plan(&self, target: NoteTarget, request: String, research: bool) -> Result<DraftPlan> {
        if let Some((machine, target)) = target.far() {
            return self.call(machine, Call::DraftPlan { target, request, research });
        }
        let target = self.note_target(&target)?;
        let roles = self.roles(&target, research)?;
        Ok(DraftPlan {
            prompt: self.prompt(&target, &request, research, &roles)?.0,
            models: roles.choices(),
            obstacles: roles.obstacles(),
        })
    }

    /// Writes nothing. `ticket` is any name by which [`Self::cancel_draft`] can stop it.
    pub fn draft_note(
        &self,
        target: NoteTarget,
        request: String,
        research: bool,
        ticket: String,
    ) -> Result<Drafted> {
        if let Some((machine, target)) = target.far() {
            self.far_drafts.lock().insert(ticket.clone(), machine.into());
            let drafted =
                self.call(machine, Call::DraftNote { target, request, research, ticket: ticket.clone() });
            self.far_drafts.lock().remove(&ticket);
            return drafted;
        }
        let cancel = self.cancellation(&ticket);
        let drafted = require_text(&request).and_then(|()| {
            let target = self.note_target(&target)?;
            let roles = self.roles(&target, research)?;
            roles.check()?;
            drafting::draft(
                &roles,
                &self.prompt(&target, &request, research, &roles)?.0,
                &self.index()?.env,
                &cancel,
            )
        });
        self.drafts_under_way.lock().remove(&ticket);
        self.priced(drafted?)
    }

    /// It may come before the draft has begun, and is then kept for it.
    pub fn cancel_draft(&self, ticket: String) -> Result<()> {
        let far = self.far_drafts.lock().remove(&ticket);
        if let Some(machine) = far {
            return self.call(&machine, Call::CancelDraft { ticket });
        }
        self.cancellation(&ticket).cancel();
        Ok(())
    }

    fn cancellation(&self, ticket: &str) -> CancellationToken {
        self.drafts_under_way.lock().entry(ticket.into()).or_default().clone()
    }

    /// By key.
    pub fn unsent_texts(&self) -> Result<BTreeMap<String, String>> {
        self.index()?.store.drafts()
    }

    /// Keeps a form's text across restarts. Empty text is forgotten.
    pub fn keep_unsent_text(&self, key: String, text: String) -> Result<()> {
        self.index()?.store.save_draft(&key, &text)
    }

    /// The notes that Yardlight wrote, newest first. Lost ones alone come oldest first, which is
    /// the order to restore them in.
    pub fn notes(&self, project: Option<&str>, only_lost: bool) -> Result<Vec<Note>> {
        if let Some((machine, project)) = project.and_then(split_machine) {
            return self.call(machine, Call::Notes { project: Some(project.into()), only_lost });
        }
        let project = project
            .map(|folder| self.project(folder))
            .transpose()?
            .map(|project| project.0.display().to_string());
        let mut notes = notes::lost(self.index()?.store.notes(project.as_deref(), self.time())?);
        if only_lost {
            notes.retain(|note| note.lost);
            notes.reverse();
        }
        if project.is_none() {
            notes.extend(self.far_notes(only_lost)?);
        }
        Ok(notes)
    }

    /// Of a machine that is away, only the lost ones are known.
    fn far_notes(&self, only_lost: bool) -> Result<Vec<Note>> {
        let (store, mut notes) = (&self.index()?.store, Vec::new());
        let plans = store.plans()?;
        for machine in
            plans.iter().flat_map(|it| &it.summary.machine).collect::<std::collections::BTreeSet<_>>()
        {
            match self.call_if_reachable::<Vec<Note>>(&on_machine(machine, ""), |_| Call::Notes {
                project: None,
                only_lost,
            })? {
                Some(theirs) => notes.extend(theirs),
                None => {
                    for stored in plans.iter().filter(|it| it.summary.machine.as_ref() == Some(machine)) {
                        notes.extend(
                            store
                                .far_plan(&stored.summary.project)?
                                .into_iter()
                                .take(1)
                                .flat_map(|plan| plan.lost_notes),
                        );
                    }
                }
            }
        }
        Ok(notes)
    }

    fn note(&self, id: &str) -> Result<Note> {
        let message = format!("No note has the id {id:?}. `yardlight notes list` shows them.");
        self.index()?.store.note(id)?.ok_or_else(|| Error::new(ErrorCode::NotFound, message))
    }

    /// However often it is asked for, and by whom, the note is put back once. `to` is for a note
    /// whose own task is gone, or not certain.
    pub fn restore_note(&self, id: String, to: Option<TaskChoice>) -> Result<Restored> {
        if let Some((machine, id)) = split_machine(&id) {
            return self.call(machine, Call::RestoreNote { id: id.into(), to });
        }
        let (index, note) = (self.index()?, self.note(&id)?);
        let restored = Writer { env: &index.env, store: &index.store }.restore(&note, to.as_ref())?;
        restored.iter().try_for_each(|note| index.store.move_note(note))?;
        index.store.confirm_note(&id)?;
        index.refresh_plans()?;
        Ok(Restored { restored: restored.is_some(), note: restored.unwrap_or(note) })
    }

    /// Accepts a note's loss. It can still be restored by its id.
    pub fn dismiss_note(&self, id: String) -> Result<()> {
        if let Some((machine, id)) = split_machine(&id) {
            return self.call(machine, Call::DismissNote { id: id.into() });
        }
        let index = self.index()?;
        index.store.dismiss_note(&self.note(&id)?.id)?;
        index.refresh_plans()
    }

    /// Deletes Yardlight's copies of a note that is no longer in its plan.
    pub fn forget_note(&self, id: &str) -> Result<()> {
        if let Some((machine, id)) = split_machine(id) {
            return self.call(machine, Call::ForgetNote { id: id.into() });
        }
        let (index, note) = (self.index()?, self.note(id)?);
        if notes::is_in_its_file(&note)? {
            let message = format!(
                "The note is still in {}, and would be read again. Take it out there first.",
                note.file
            );
            return Err(Error::new(ErrorCode::Conflict, message));
        }
        index.store.forget_note(&note)?;
        index.refresh_plans()?;
        index.store.scrub()
    }

    pub fn approved_hosts(&self) -> Result<Vec<String>> {
        self.index()?.store.approved_hosts()
    }

    /// Lets any project's config send keys to a host, or takes that back. Returns the host in full.
    pub fn approve_host(&self, host: String, approved: bool) -> Result<String> {
        let origin = drafting::origin_of(&host);
        let origin = origin.ok_or_else(|| {
            Error::new(ErrorCode::InvalidArgument, format!("{host:?} is not a host or a web address."))
        })?;
        let index = self.index()?;
        if !index.store.approve_host(&origin, approved)? && !approved {
            let message = format!("{origin} is not an approved host. `yardlight hosts list` shows them.");
            return Err(Error::new(ErrorCode::NotFound, message));
        }
        index.announce().map(|()| origin)
    }
}
