//! Gathers what was done in a stretch of time.

use std::{cmp::Reverse, collections::BTreeMap, ops::Range};

use super::{Yardlight, escape_markdown::escape_markdown};
use crate::{
    Result,
    changes::{self, SessionCalls, Story},
    model::*,
    normal_form::path_key,
    store::{Among, Scope, Store},
    threads::side_by_side,
    usage::{self, ProjectWork, SessionWork},
};

struct Period(Range<Timestamp>);

impl Period {
    fn has(&self, at: Option<Timestamp>) -> bool {
        at.is_some_and(|at| self.0.contains(&at))
    }
}

/// What one session adds to its project's section.
struct Contribution {
    folder: Option<String>,
    work: SessionWork,
    commits: Vec<Commit>,
    pull_requests: Vec<String>,
}

struct PlanProgress {
    folder: String,
    done: Vec<String>,
    open: Vec<String>,
}

impl Yardlight {
    /// As Markdown.
    pub fn report(&self, ReportQuery { since, until, project, machine }: ReportQuery) -> Result<String> {
        let (index, now) = (self.index()?, self.time());
        let (store, until) = (&index.store, until.unwrap_or(When::DaysAgo(0)));
        let (start, end) =
            (since.map_or(until.start(now).start_of_day(), |it| it.start(now)), until.end(now));
        let first = (!matches!(since, Some(When::AllTime))).then(|| start.date());
        let (since, until, period) = (Some(When::At(start)), Some(When::At(end)), Period(start..end));
        let names = self.project_names()?;
        let projects = &names.projects;
        let wanted = project.as_deref().map(|given| projects.folders_of(given));
        let sessions = SessionQuery {
            since,
            until,
            project: project.clone(),
            machine: machine.clone(),
            sort: Some(SessionSort::Started),
            reverse: Some(true),
            ..SessionQuery::default()
        };
        let by = Some(Grouping::Project);
        let usage =
            UsageQuery { by, since, until, project, machine: machine.clone(), ..UsageQuery::default() };
        let ((spent, plans), contributions) = side_by_side(
            || (self.usage(usage), self.plan_progress(wanted.as_deref(), machine.as_deref(), &period)),
            || -> Result<Vec<_>> {
                let listed = store.list(&sessions, Among::All, now)?.sessions.into_iter();
                listed.filter_map(|session| self.contribution(store, session, &period).transpose()).collect()
            },
        );
        let spent = spent?;

        let key = |folder: Option<&str>| folder.map(|folder| path_key(projects.path_of(folder)));
        let section = |folder: Option<&str>| ProjectWork {
            name: folder.map_or("No project", |it| names.of(it)).into(),
            ..ProjectWork::default()
        };
        let mut all = BTreeMap::new();
        for row in &spent.rows {
            let folder = row.key.as_deref();
            all.entry(key(folder)).or_insert(ProjectWork { spend: row.spend, ..section(folder) });
        }
        for PlanProgress { folder, done, open } in plans? {
            let folder = Some(folder.as_str());
            if !done.is_empty() || all.contains_key(&key(folder)) {
                let project = all.entry(key(folder)).or_insert_with(|| section(folder));
                project.tasks_done.extend(done);
                project.tasks_open.extend(open);
            }
        }
        for Contribution { folder, work, commits, pull_requests } in contributions? {
            let project = all.entry(key(folder.as_deref())).or_insert_with(|| section(folder.as_deref()));
            project.sessions.push(work);
            project.commits.extend(commits);
            project.pull_requests.extend(pull_requests);
        }
        let active_seconds = |folders: Option<&[String]>| {
            store.active_seconds(Scope { folders, machine: machine.as_deref() }, start, end)
        };
        let folders = projects.folders_by_project();
        for (key, folders) in &folders {
            if let Some(project) = all.get_mut(&Some(key.clone())) {
                project.active_seconds = active_seconds(Some(folders))?;
            }
        }

        let mut all: Vec<_> = all.into_values().collect();
        all.sort_by_key(|project| Reverse(project.active_seconds));
        let last = Timestamp::from_millis(end.millis() - 1).unwrap_or(end);
        let totals = (active_seconds(wanted.as_deref())?, spent.total.spend);
        let report = usage::report(first, last.date(), &all, totals);
        Ok(escape_markdown(usage::without_homes(&report, folders.values().flatten().map(String::as_str))))
    }

    /// `None` if the person asked nothing of it in that time.
    fn contribution(
        &self,
        store: &Store,
        session: SessionSummary,
        period: &Period,
    ) -> Result<Option<Contribution>> {
        // What an agent asks of a child session is no prompt of the person's.
        if session.parent_id.as_deref().map(|id| store.summary(id)).transpose()?.flatten().is_some() {
            return Ok(None);
        }
        let Outline { subtasks: all, environment, .. } = store.outline(&session.id, -1, Paging::default())?.0;
        let is_own =
            |it: &&SubtaskEntry| !it.copied && it.outcome != Outcome::Undone && !it.prompt.trim().is_empty();
        let own: Vec<_> = all.iter().filter(is_own).collect();
        // Work that runs past midnight is told on both days.
        let is_told = |it: &SubtaskEntry| period.has(it.timestamp) || period.has(it.ended_at);
        let work = SessionWork {
            title: session.title.clone(),
            machine: session.machine.clone(),
            began_earlier: all.iter().any(|it| it.copied)
                || own.first().is_some_and(|it| !period.has(it.timestamp)),
            subtasks: own.iter().copied().filter(|it| is_told(it)).cloned().collect(),
            is_last: own.last().is_some_and(|it| is_told(it)),
        };
        if work.subtasks.is_empty() {
            return Ok(None);
        }
        let own: Vec<_> = own.iter().map(|it| it.subtask_index).collect();
        let noted = environment
            .pull_request()
            .filter(|address| address.starts_with("https://") && period.has(session.updated_at));
        let folder = session.project.clone();
        let mut deeds = Story::of(publishing_calls(store, session, all)?, None, self.env.sources).deeds;
        deeds.retain(|deed| period.has(deed.at) && own.contains(&deed.subtask));
        let (commits, mut pull_requests) = (changes::commits(&deeds), changes::pull_requests(&deeds));
        pull_requests.extend(noted.filter(|_| pull_requests.is_empty()));
        Ok(Some(Contribution { folder, work, commits, pull_requests }))
    }

    fn plan_progress(
        &self,
        wanted: Option<&[String]>,
        machine: Option<&str>,
        period: &Period,
    ) -> Result<Vec<PlanProgress>> {
        let summaries = self.index()?.store.plans()?.into_iter().map(|stored| stored.summary);
        let summaries = summaries.filter(|it| {
            wanted.is_none_or(|all| all.contains(&it.project)) && is_from(machine, it.machine.as_deref())
        });
        let progress = |PlanSummary { project: folder, tag, .. }| {
            let plan = self.plan_at_hand(&folder, Some(&tag)).ok()?;
            let is_open = |it: &&PlanTask| {
                it.state == TaskStatus::InProgress && it.updated_at.is_none_or(|at| at < period.0.end)
            };
            let open = plan.rows().into_iter().filter(is_open).map(name_of).collect();
            let mut done = done_in(&plan, period);
            let others = plan.tags.iter().filter(|other| **other != tag);
            for other in others.filter_map(|other| self.plan_at_hand(&folder, Some(other)).ok()) {
                // A tag often begins as a copy of another.
                let own: Vec<_> =
                    done_in(&other, period).into_iter().filter(|it| !done.contains(it)).collect();
                done.extend(own.into_iter().map(|name| format!("{name} (tag {})", other.tag)));
            }
            Some(PlanProgress { folder, done, open })
        };
        Ok(summaries.filter_map(progress).collect())
    }
}

fn name_of(task: &PlanTask) -> String {
    format!("{} {}", task.id, task.title)
}

fn done_in(plan: &Plan, period: &Period) -> Vec<String> {
    // A later note moves a task's time too, and does not make it done again.
    let is_noted = |it: &PlanTask| it.updated_at == it.thread.last().and_then(|note| note.timestamp);
    let is_done = |it: &&PlanTask| {
        it.state == TaskStatus::Completed
            && it.status != "cancelled"
            && period.has(it.updated_at)
            && !is_noted(it)
    };
    plan.rows().into_iter().filter(is_done).map(name_of).collect()
}

/// The calls of a session and all below it that may have made a commit or a pull request.
fn publishing_calls(
    store: &Store,
    session: SessionSummary,
    subtasks: Vec<SubtaskEntry>,
) -> Result<Vec<SessionCalls>> {
    let calls_of = |id: &str| store.deeds_with(id, &changes::PUBLISHING);
    let below = store.family(&session.id)?.into_iter().skip(1);
    let mut all = vec![SessionCalls { blocks: calls_of(&session.id)?, session, subtasks }];
    for id in below {
        let blocks = calls_of(&id)?;
        if !blocks.is_empty()
            && let Some(session) = store.summary(&id)?
        {
            let subtasks = store.outline(&id, -1, Paging::default())?.0.subtasks;
            all.push(SessionCalls { session, subtasks, blocks });
        }
    }
    Ok(all)
}
