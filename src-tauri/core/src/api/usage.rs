//! What was spent, and how much of a subscription is left.

use std::{
    borrow::Cow,
    collections::{BTreeSet, HashMap, HashSet},
    path::Path,
};

use super::{Export, Yardlight};
use crate::{
    Error, ErrorCode, Result,
    model::*,
    normal_form::path_key,
    text::{one_line, without_controls},
    usage::{Sum, UsageBucket, as_csv, grouped},
};

impl Yardlight {
    pub fn usage(&self, query: UsageQuery) -> Result<Usage> {
        let (store, now, by) = (&self.index()?.store, self.time(), query.by.unwrap_or_default());
        let span = query.since.map_or(0, |it| it.start(now).millis())
            ..query.until.map_or(i64::MAX / 2, |it| it.end(now).millis());
        if span.is_empty() {
            return Err(Error::new(ErrorCode::InvalidArgument, "The range ends before it begins."));
        }
        let session = query.session.as_deref().map(|start| self.session_id(start)).transpose()?;
        let is_by_owner = matches!(
            by,
            Grouping::Project | Grouping::Agent | Grouping::Session | Grouping::Prompt | Grouping::Machine
        );
        self.require_machine(query.machine.as_deref())?;
        self.require_project(query.project.as_deref())?;
        let is_filtered =
            query.machine.is_some() || query.project.is_some() || query.agent.is_some() || session.is_some();
        let (mut buckets, mut spenders) = (store.buckets(span)?, HashMap::new());
        if is_by_owner || is_filtered {
            let folders: Option<HashSet<_>> = query
                .project
                .as_deref()
                .map(|it| store.projects().map(|all| all.folders_of(it).into_iter().collect()))
                .transpose()?;
            spenders = store.spenders()?;
            let is_subagent = session.is_some() && spenders.values().any(|it| it.subagent_id == session);
            let subagents = session
                .as_deref()
                .filter(|_| is_subagent)
                .map(|id| store.family(id))
                .transpose()?
                .unwrap_or_default();
            spenders.retain(|_, it| {
                folders.as_ref().is_none_or(|all| it.folder.as_ref().is_some_and(|own| all.contains(own)))
                    && query.agent.as_ref().is_none_or(|agent| it.agent == *agent)
                    && is_from(query.machine.as_deref(), machine_of(&it.id).as_deref())
                    && (session.as_ref().is_none_or(|id| it.id == *id)
                        || it.subagent_id.as_ref().is_some_and(|id| subagents.contains(id)))
            });
            buckets.retain(|bucket| spenders.contains_key(&bucket.session));
        }
        buckets.retain(|bucket| query.model.as_ref().is_none_or(|model| bucket.model == *model));
        if by == Grouping::Prompt {
            // A subagent's work belongs to the prompt during which it was asked for.
            for bucket in buckets.iter_mut().filter(|it| spenders[&it.session].subagent_id.is_some()) {
                bucket.subtask = store.subtask_at(
                    &spenders[&bucket.session].id,
                    store.start_of_subtask(bucket.session, bucket.subtask)?,
                )?;
            }
        }
        let projects = store.projects()?;
        // One project may be spelled in several ways, and goes by the first.
        let mut spellings = HashMap::new();
        let folders: BTreeSet<_> = spenders
            .values()
            .filter(|_| by == Grouping::Project)
            .filter_map(|it| it.folder.as_deref())
            .collect();
        let paths: HashMap<_, _> = (folders.into_iter().map(|folder| (folder, projects.path_of(folder))))
            .map(|(folder, path)| (folder, *spellings.entry(path_key(path)).or_insert(path)))
            .collect();
        let mut rows = grouped(by, &buckets, |UsageBucket { session, subtask, model, .. }| match by {
            Grouping::Project => Some(paths[spenders[session].folder.as_deref()?].into()),
            Grouping::Model => Some(Cow::from(model)).filter(|it| !it.is_empty()),
            Grouping::Agent => Some(spenders[session].agent.id().into()),
            Grouping::Machine => machine_of(&spenders[session].id).map(Cow::from),
            Grouping::Session => Some((&spenders[session].id).into()),
            Grouping::Prompt => Some(format!("{}#{subtask}", spenders[session].id).into()),
            _ => None,
        });
        let sum_of = |rows: &[(Sum, UsageRow)]| {
            rows.iter().fold(Sum::default(), |mut all, (sum, _)| {
                all += *sum;
                all
            })
        };
        let total = sum_of(&rows).row(Some("total".into()), "Total".into());
        let kept = rows.len().min(query.limit.unwrap_or(u32::MAX) as usize);
        let rest = match by {
            Grouping::Day | Grouping::Week | Grouping::Month => rows.drain(..rows.len() - kept).collect(),
            _ => rows.split_off(kept),
        };
        let mut rows = self.labelled(by, rows.into_iter().map(|(_, row)| row).collect())?;
        rows.extend(
            (!rest.is_empty())
                .then(|| sum_of(&rest).row(Some("others".into()), format!("{} more", rest.len()))),
        );
        let unpriced: BTreeSet<_> = buckets
            .iter()
            .filter(|it| it.sum.unpriced > 0 && !it.model.is_empty())
            .map(|it| &it.model)
            .collect();
        Ok(Usage {
            by,
            rows,
            total,
            unpriced_models: unpriced.into_iter().cloned().collect(),
            prices: store.price_settings()?,
        })
    }

    /// A mistyped name must not read as a project in which nothing was done.
    pub fn require_project(&self, project: Option<&str>) -> Result<()> {
        match project {
            Some(name)
                if self.index()?.store.projects()?.folders_of(name).is_empty()
                    && !Path::new(name).is_dir() =>
            {
                Err(Error::new(ErrorCode::NotFound, format!("No session of a project {name:?} is known.")))
            }
            _ => Ok(()),
        }
    }

    fn labelled(&self, by: Grouping, mut rows: Vec<UsageRow>) -> Result<Vec<UsageRow>> {
        let (store, names) =
            (&self.index()?.store, (by == Grouping::Project).then(|| self.project_names()).transpose()?);
        let ids: Vec<_> =
            rows.iter().filter(|_| by == Grouping::Session).filter_map(|row| row.key.as_deref()).collect();
        let mut titles = store.titles(&ids)?;
        for row in rows.iter_mut().filter(|row| row.label.is_empty()) {
            (row.label, row.place) = match (by, row.key.as_deref()) {
                (Grouping::Machine, None) => ("This machine".into(), None),
                (_, None) => (format!("No {}", <&str>::from(by)), None),
                (Grouping::Project, Some(path)) => {
                    (names.as_ref().map_or(path, |names| names.of(path)).into(), None)
                }
                (Grouping::Agent, Some(id)) => (self.env.sources.label(&id.to_owned().into()).into(), None),
                (Grouping::Session, Some(id)) => {
                    let machine = machine_of(id).map(|name| format!(" (on {name})")).unwrap_or_default();
                    (titles.remove(id).unwrap_or(id.into()) + &machine, Some(Place::session(id, None)))
                }
                (Grouping::Prompt, Some(key)) => {
                    let (id, index) =
                        key.rsplit_once('#').map_or((key, None), |(id, index)| (id, index.parse().ok()));
                    let subtask = store
                        .outline(id, -1, Paging { limit: Some(1), offset: index })?
                        .0
                        .subtasks
                        .pop()
                        .unwrap_or_default();
                    (
                        format!("#{} {}", subtask.subtask_index, one_line(&subtask.prompt, 200)),
                        Some(Place::session(id, index)),
                    )
                }
                (_, Some(key)) => (key.into(), None),
            };
        }
        Ok(rows)
    }

    pub fn usage_csv(&self, query: UsageQuery) -> Result<Export> {
        let usage = self.usage(query)?;
        let content = as_csv(&usage).map_err(|cause| Error::new(ErrorCode::Internal, cause.to_string()))?;
        Ok(Export {
            file_name: format!("usage-by-{}.csv", <&str>::from(usage.by)),
            media_type: "text/csv; charset=utf-8".into(),
            // Without this mark, Excel does not read it as UTF-8.
            content: format!("\u{feff}{content}"),
        })
    }

    /// One for each window of each subscription.
    pub fn allowance_lines(&self) -> Result<Vec<String>> {
        let now = self.time();
        let line = |it: &Allowance| {
            without_controls(&format!("{}: {}", self.env.sources.label(&it.agent), it.described(now)))
        };
        Ok(self.index()?.store.allowances(now)?.iter().map(line).collect())
    }
}
