//! Gives the ids and folders in what another machine sends their names here.

use crate::model::*;

pub trait FromFar {
    fn name_for(&mut self, machine: &str);

    fn named_for(mut self, machine: &str) -> Self
    where
        Self: Sized,
    {
        self.name_for(machine);
        self
    }
}

/// An id or a path.
impl FromFar for String {
    fn name_for(&mut self, machine: &str) {
        *self = on_machine(machine, self);
    }
}

impl<T: FromFar> FromFar for Option<T> {
    fn name_for(&mut self, machine: &str) {
        self.iter_mut().for_each(|it| it.name_for(machine));
    }
}

impl<T: FromFar> FromFar for Vec<T> {
    fn name_for(&mut self, machine: &str) {
        self.iter_mut().for_each(|it| it.name_for(machine));
    }
}

impl FromFar for Place {
    fn name_for(&mut self, machine: &str) {
        match self {
            Self::Session { id, .. } | Self::Plan { project: id, .. } => id.name_for(machine),
            Self::Board { id, task } => {
                id.name_for(machine);
                task.name_for(machine);
            }
            Self::Now | Self::Sessions | Self::Lists | Self::Plans | Self::Usage => {}
        }
    }
}

/// Lists, for each type, the fields that are or hold ids and paths.
macro_rules! named_in {
    ($($kind:ty { $($field:ident),* })*) => {$(
        impl FromFar for $kind {
            fn name_for(&mut self, _machine: &str) {
                $(self.$field.name_for(_machine);)*
            }
        }
    )*};
}
pub(crate) use named_in;

named_in! {
    () {}
    Problem { path }
    SessionSummary { id, project, path, parent_id, problems }
    SessionState { id, project, repository, helpers, progress, task, place }
    HelperState { id }
    ListProgress { list_id }
    SessionSpot { session_id }
    Fact { origin }
    Origin { session_id, spot, list_id }
    Team { lead_session_id, project }
    Diff { files, checks, origins }
    Fix { failure, pass, files, origins }
    FileChange { sessions, worktrees }
    Check { run }
    CommandRun { session_id }
    EditOrigin { session_id }
    PlanSummary { project, worktrees, problems }
    Plan { project, file, worktrees, tasks, lost_notes, dismissed_notes, problems }
    PlanTask { thread, subtasks, sessions, elsewhere }
    ThreadEntry { origin }
    Worktree { project }
    Elsewhere { worktree }
    TaskLink { session_id, project }
    Note { id, project, file, origin }
    NoteOrigin { spot }
    StatusWrite { project_root, tasks_path }
    Drafted {}
}
