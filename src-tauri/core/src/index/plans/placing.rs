//! Finds the plan, the tag and the title of each task that a session names.

use std::{
    collections::{BTreeMap, HashMap},
    ops::Range,
    path::Path,
};

use super::Index;
use crate::{
    model::*,
    sources::{BlockKey, BlockRow},
    taskmaster::{
        hand_out::title_line,
        mentions::mentions,
        read::{Briefs, Project},
    },
};

/// How long after a call was logged its status is written, if nobody has to allow the call first.
const WRITING_MILLIS: Range<i64> = -2000..60_000;

/// A plan as it is now.
struct Found {
    project: String,
    main: String,
    briefs: Briefs,
    current_tag: String,
    /// Since then at the latest, that tag has been the current one.
    switched_millis: i64,
}

impl Found {
    /// The tag that was current when a call set a task's status. After a switch, only the time of that status
    /// tells. `None` if it fits several tags, since a wrong link could have another task marked as done.
    fn tag_at(&self, task_id: &str, at: Option<Timestamp>) -> Option<&str> {
        let Some(at) = at.map(Timestamp::millis).filter(|at| *at < self.switched_millis) else {
            return Some(&self.current_tag);
        };
        let delays =
            self.briefs.0.iter().filter_map(|(tag, tasks)| {
                Some((tasks.get(task_id)?.updated_at?.millis() - at, tag.as_str()))
            });
        let since: Vec<_> = delays.filter(|(delay, _)| *delay >= WRITING_MILLIS.start).collect();
        let at_once: Vec<_> = since.iter().filter(|(delay, _)| WRITING_MILLIS.contains(delay)).collect();
        match (&at_once[..], &since[..]) {
            ([(_, tag)], _) | (_, [(_, tag)]) => Some(tag),
            (_, []) => Some(&self.current_tag),
            _ => None,
        }
    }
}

impl Index {
    pub fn place_mentions(
        &self,
        blocks: &BTreeMap<BlockKey, BlockRow>,
        session: &SessionSummary,
    ) -> BTreeMap<BlockKey, Vec<PlacedMention>> {
        let mut plans = HashMap::new();
        let mut place = |Mention { folder, tag, task_id, task_title }, at| {
            let plan = plans.entry(folder).or_insert_with_key(|folder| self.plan_around(folder, session));
            let plan = plan.as_ref()?;
            let tag = tag.or_else(|| plan.tag_at(&task_id, at).map(String::from))?;
            let task_title =
                task_title.or_else(|| Some(title_line(&plan.briefs.0.get(&tag)?.get(&task_id)?.title)));
            Some(PlacedMention {
                project: plan.project.clone(),
                main: plan.main.clone(),
                tag,
                task_id,
                task_title,
            })
        };
        let placed = blocks.iter().map(|(key, row)| {
            (*key, mentions(&row.block).into_iter().filter_map(|it| place(it, row.at)).collect::<Vec<_>>())
        });
        placed.filter(|(_, mentions)| !mentions.is_empty()).collect()
    }

    /// `folder` may be relative to the session's.
    fn plan_around(&self, folder: &Option<String>, session: &SessionSummary) -> Option<Found> {
        let own = Path::new(session.project.as_deref().unwrap_or_default());
        let folder = own.join(self.env.expand_home(folder.as_deref().unwrap_or_default()));
        // The worktree that it ran in may have gone.
        let repository = session.repository.as_deref().filter(|_| !folder.exists()).map(Path::new);
        let project = Project::around(repository.unwrap_or(&folder)).filter(|_| folder.is_absolute())?;
        Some(Found {
            project: project.name(),
            main: project.main().name(),
            briefs: Briefs::of(&project, None),
            current_tag: project.current_tag(&self.env, &mut Vec::new()),
            switched_millis: project.state_written_millis(),
        })
    }
}
