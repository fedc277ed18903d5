//! What a session changed, and what fixed a command that failed.

use std::{collections::HashMap, path::Path};

use super::{Target, Yardlight, far_calls::Call};
use crate::{
    Error, ErrorCode, Result,
    changes::{self, Folder, Origins, SessionCalls, Story, Worktree},
    files::real,
    index::Index,
    model::*,
    repository,
    text::{counted, in_project},
};

/// A branch that was rebased has work from before its merge base.
const BEFORE_BASE_MILLIS: i64 = 30 * DAY_MILLIS;
const MAX_COMMANDS_BETWEEN: usize = 50;

impl Yardlight {
    /// With its subagents' changes.
    pub fn diff(&self, id: String, query: DiffQuery) -> Result<Diff> {
        let held = self.hold(Target::Id(&id))?;
        let (index, session) = (&*held.index, &held.summary);
        // The review's version is read before the diff, so that accepting it cannot cover edits that were not shown.
        let review = self.review(session.id.clone())?;
        // Its own machine has the working folder. While that is away, the log alone must do.
        let far = match split_machine(&session.id) {
            Some((machine, id)) if query.branch == Some(true) => {
                Some(self.call(machine, Call::Diff { id: id.into(), query })?)
            }
            _ => self.call_if_reachable(&session.id, |id| Call::Diff { id, query })?,
        };
        if let Some(diff) = far {
            return Ok(Diff { review, ..index.store.masker()?.value(diff) });
        }
        let story = self.story(index, &session.id, session.project.as_deref())?;
        let invalid = |message: String| Err(Error::new(ErrorCode::InvalidArgument, message));
        let range = match query.subtask {
            None => 0..story.deeds.len(),
            Some(_) if query.branch == Some(true) => {
                return invalid("Ask for a subtask or for the branch, not both.".into());
            }
            Some(subtask) if subtask >= session.subtask_count => {
                return invalid(format!(
                    "The session has {}, counted from 0.",
                    counted(session.subtask_count, "subtask")
                ));
            }
            Some(subtask) => {
                let first = story.deeds.iter().position(|deed| deed.subtask == subtask).unwrap_or(0);
                first..story.deeds.iter().rposition(|deed| deed.subtask == subtask).map_or(0, |last| last + 1)
            }
        };
        let mut runs = changes::runs(&story);
        runs.retain(|run| range.contains(&run.deed));
        let diff = Diff { checks: changes::checks(&story, runs), review, ..Diff::default() };
        if query.branch == Some(true) {
            return self.branch_diff(index, &self.where_it_last_worked(session, &story), diff);
        }
        let (folder, mut origins) = (self.folder_of(index, session, &story)?, Origins::default());
        let files = changes::net_changes(&story, range.clone(), &folder, &mut origins);
        let deeds = &story.deeds[range];
        let (commits, unclear_commands) = (changes::commits(deeds), changes::unclear_commands(deeds));
        Ok(Diff { files, unclear_commands, commits, origins: origins.all, ..diff })
    }

    /// For the command that failed in a message, or else for the last one that failed.
    pub fn fix(&self, id: String, message: Option<u32>) -> Result<Fix> {
        let held = self.hold(Target::Id(&id))?;
        let (index, own) = (&*held.index, &held.summary);
        if let Some(fix) = self.call_if_reachable(&own.id, |id| Call::Fix { id, message })? {
            return Ok(index.store.masker()?.value(fix));
        }
        // What a subagent met is often mended by its session.
        let parent = own.parent_id.as_deref().map(|id| index.store.summary(id)).transpose()?.flatten();
        let session = parent.as_ref().unwrap_or(own);
        let story = self.story(index, &session.id, session.project.as_deref())?;
        let runs = changes::runs(&story);
        let is_asked =
            |run: &CommandRun| run.session_id == own.id && message.is_none_or(|it| it == run.message);
        let Some(failure) = runs.iter().rfind(|run| is_asked(&run.shown) && run.shown.passed == Some(false))
        else {
            let place = message.map_or("this session".into(), |it| format!("message {it}"));
            return Err(Error::new(ErrorCode::NotFound, format!("No command failed in {place}.")));
        };
        let later = || runs.iter().filter(|run| run.deed > failure.deed);
        let pass = later().find(|run| {
            run.key == failure.key
                && run.shown.passed != Some(false)
                && story.deeds[run.deed].call.result.is_some()
        });
        let (between, mut origins) =
            (failure.deed + 1..pass.map_or(failure.deed, |it| it.deed) + 1, Origins::default());
        let others = later().filter(|run| between.contains(&run.deed) && run.key != failure.key);
        Ok(Fix {
            failure: failure.shown.clone(),
            pass: pass.map(|run| run.shown.clone()),
            commands: others.map(|run| run.shown.command.clone()).take(MAX_COMMANDS_BETWEEN).collect(),
            files: changes::net_changes(
                &story,
                between.clone(),
                &self.folder_of(index, session, &story)?,
                &mut origins,
            ),
            origins: origins.all,
        })
    }

    pub(super) fn folder_of(
        &self,
        index: &Index,
        session: &SessionSummary,
        story: &Story,
    ) -> Result<Folder<'_>> {
        Ok(Folder::new(&self.env.account, index.store.masker()?, session, story.ended_at))
    }

    pub(super) fn story(&self, index: &Index, id: &str, top: Option<&str>) -> Result<Story> {
        Ok(Story::of(told(index, index.store.family(id)?)?, top.map(without_machine), self.env.sources))
    }

    /// A session that went on to edit in another worktree of its repository is given that one as its folder.
    pub(super) fn where_it_last_worked(&self, session: &SessionSummary, story: &Story) -> SessionSummary {
        let moved = || {
            let project = Path::new(session.project.as_deref()?);
            let own =
                story.deeds.iter().filter(|deed| deed.origin.session_id == session.id && !deed.is_undone);
            let mut tops = own
                .flat_map(|deed| &deed.steps)
                .filter(|step| matches!(step.reach, Reach::Known | Reach::Unnamed))
                .rev()
                .filter_map(|step| {
                    let top = changes::top_of(&project.join(&step.path))?.to_str()?.to_owned();
                    let repository = repository::of_folder(&top, self.env.home().as_deref())?;
                    (session.repository == Some(repository)).then_some(top)
                });
            tops.next().filter(|top| changes::top_of(project) != Some(top.as_ref()))
        };
        SessionSummary { project: moved().or(session.project.clone()), ..session.clone() }
    }

    fn branch_diff(&self, index: &Index, session: &SessionSummary, diff: Diff) -> Result<Diff> {
        let unknown =
            || Error::new(ErrorCode::NotFound, "The session does not say which folder it worked in.");
        let worktree =
            Worktree::open(&self.env.account, Path::new(session.project.as_deref().ok_or_else(unknown)?))?;
        let ((base_name, base), top) = (worktree.base(), real(worktree.top()));
        let (mut files, uncommitted) =
            (worktree.files(&base, index.store.masker()?)?, worktree.uncommitted()?);

        let folders = index.store.projects()?.folders_of(session.project.as_deref().unwrap_or_default());
        let folders: Vec<_> = folders
            .into_iter()
            .filter(|it| !is_far(it) && changes::top_of(&real(it.as_ref())) == Some(&top))
            .collect();
        let forked_at = worktree.committed_at(&base);
        let since = forked_at.and_then(|at| Timestamp::from_millis(at.millis() - BEFORE_BASE_MILLIS));
        let mut ids = index.store.changers(&folders, since)?;
        ids.extend(
            index.store.family(&session.id)?.into_iter().filter(|id| !ids.contains(id)).collect::<Vec<_>>(),
        );
        let (mut stories, mut pull_request) = (Vec::new(), None);
        for told in told(index, ids)? {
            let mut own = told.session.clone();
            if own.id == session.id {
                own.project.clone_from(&session.project);
            }
            let prefix = changes::prefix_of(own.project.as_deref());
            let story = Story::of(vec![told], own.project.as_deref(), self.env.sources);
            if own.branch == worktree.branch || (own.id == session.id && own.branch.is_none()) {
                let noted =
                    index.store.outline(&own.id, i64::MAX, Paging::default())?.0.environment.pull_request();
                pull_request = noted.or(changes::pull_requests(&story.deeds).pop()).or(pull_request);
            }
            stories.push((prefix, story));
        }
        let (mut steps, top_text) = (HashMap::<_, Vec<_>>::new(), top.display().to_string());
        for (prefix, deed) in
            stories.iter().flat_map(|(prefix, story)| story.deeds.iter().map(move |deed| (prefix, deed)))
        {
            // An older step counts only where its own lines are still in the diff.
            let counts = |step: &&FileStep| {
                !deed.is_undone
                    && (deed.at >= forked_at
                        || deed.origin.session_id == session.id
                        || !step.shown.is_empty())
            };
            for step in deed.steps.iter().filter(counts) {
                let path = if changes::is_inside(&step.path) {
                    format!("{prefix}{}", step.path)
                } else {
                    in_project(&step.path, Some(&top_text))
                };
                steps.entry(path).or_default().push((deed, step));
            }
        }

        let (others, mut origins) = (worktree.others(), Origins::default());
        for file in &mut files {
            let own = file.renamed_from.iter().chain([&file.path]).flat_map(|path| steps.get(path)).flatten();
            origins.explain(file, &own.copied().collect::<Vec<_>>());
            file.uncommitted = uncommitted.contains(&file.path);
            file.worktrees = others
                .iter()
                .filter(|(_, paths)| paths.contains(&file.path))
                .map(|(top, _)| top.clone())
                .collect();
        }
        let branch = Branch {
            name: worktree.branch.clone(),
            base: base_name,
            dirty: !uncommitted.is_empty(),
            pushed: worktree.is_pushed(),
            pull_request,
        };
        let commits = index.store.masker()?.value(worktree.commits(&base));
        Ok(Diff { files, commits, origins: origins.all, branch: Some(branch), ..diff })
    }
}

fn told(index: &Index, ids: Vec<String>) -> Result<Vec<SessionCalls>> {
    let store = &index.store;
    let mut all = Vec::new();
    for id in ids {
        let Some(session) = store.summary(&id)? else { continue };
        all.push(SessionCalls {
            session,
            subtasks: store.outline(&id, -1, Paging::default())?.0.subtasks,
            blocks: store.deeds(&id)?,
        });
    }
    Ok(all)
}
