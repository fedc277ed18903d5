//! The operations that one machine can ask of another, and the ids and folders in their answers.

use serde::{Deserialize, Serialize};

use super::{
    DraftPlan, Finished, HandOut, NoteTarget, Restored, SubtaskUpdated, TaskAddress, UpdateData,
    UpdateSubtask,
};
use crate::{
    machines::{FromFar, named_in},
    model::*,
};

/// Sent to `/call`. These are all the operations that a link offers, and each passes the far side's own guards.
#[derive(Serialize, Deserialize)]
pub enum Call {
    Go { id: String },
    OpenRequest { id: String },
    Answer { id: String, request: String, decision: Decision },
    Diff { id: String, query: DiffQuery },
    Fix { id: String, message: Option<u32> },
    Brief { id: String, machine: String },
    LinkedTasks { id: String },
    RemoveLink { id: String, task: Option<NoteTarget>, removed: bool },
    FinishTask { id: String, task: Option<NoteTarget> },
    Plan { project: String, tag: Option<String> },
    SetStatus { address: TaskAddress, status: String },
    SetShownStatus { target: NoteTarget, status: String },
    UndoStatus { written: StatusWrite },
    HandOut { address: TaskAddress, claim: bool, max_bytes: usize },
    HandOutShown { target: NoteTarget, claim: bool },
    AddNote { address: TaskAddress, text: String },
    AppendNote { target: NoteTarget, text: String, prompt: Option<String>, origin: Option<NoteOrigin> },
    UpdateSubtask { request: UpdateSubtask },
    DraftPlan { target: NoteTarget, request: String, research: bool },
    DraftNote { target: NoteTarget, request: String, research: bool, ticket: String },
    CancelDraft { ticket: String },
    Notes { project: Option<String>, only_lost: bool },
    RestoreNote { id: String, to: Option<TaskChoice> },
    DismissNote { id: String },
    ForgetNote { id: String },
}

named_in! {
    HandOut { written }
    Finished { note, written }
    Restored { note }
    SubtaskUpdated { data }
    UpdateData { tasks_path, note_id }
    DraftPlan {}
}
