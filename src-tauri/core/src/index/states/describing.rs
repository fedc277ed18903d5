//! Adds to a session's verdict what its row on Now shows: its request, its task, its progress and its context.

use super::Index;
use crate::{
    Result,
    hooks::asks::Ask,
    model::*,
    status::Verdict,
    store::{Projects, Recent},
    usage,
};

impl Index {
    /// Asks the source, for a session whose transcript does not say which call waits.
    pub(super) fn name_request(
        &self,
        session: &Recent,
        verdict: &mut Verdict,
        problems: &mut Vec<Problem>,
    ) -> Result<()> {
        let Some((source, path)) = self.source_of(session).zip(session.path.as_ref()) else {
            return Ok(());
        };
        let found = source.open_request(path.as_ref(), &session.id, session.project.as_deref());
        if let Some(call) =
            self.store.masker()?.value(found.map_err(|problem| problems.push(problem)).ok().flatten())
        {
            *verdict = Verdict {
                request: Some(call.request),
                ..Verdict::new(State::NeedsYou, call.reason, call.at)
            };
        }
        Ok(())
    }

    /// What is shown must be the very request that the hook would answer.
    pub(super) fn put_request(
        &self,
        Ask { id, asked, .. }: &Ask,
        verdict: &mut Verdict,
    ) -> Result<Answerable> {
        let (call, questions) = self.store.masker()?.value((asked.call.clone(), asked.questions.clone()));
        let obstacle = match &call.request {
            request if request.is_cut => Some("It is too long to be shown whole"),
            request if *request != asked.call.request || questions != asked.questions => {
                Some("A part of it looks like a credential and is masked")
            }
            request if request.folder.is_none() => Some("Its folder is not known"),
            _ => None,
        };
        (verdict.request, verdict.reason) = (Some(call.request), call.reason);
        let obstacle = obstacle.map(|cause| format!("{cause}, so it can be allowed only in its terminal."));
        Ok(Answerable { id: id.clone(), questions, obstacle })
    }

    fn with_window(&self, id: &str, context: ContextUse) -> Result<ContextUse> {
        if let Some(window) = self.store.context_window(id)?.or(context.window) {
            return Ok(ContextUse { window: Some(window), is_reported: true, ..context });
        }
        let prices = self.store.prices()?;
        let window = context.model.as_deref().and_then(|model| prices.context_window(model));
        Ok(ContextUse { window: window.filter(|window| *window >= context.tokens), ..context })
    }

    pub(super) fn describe(
        &self,
        session: &Recent,
        verdict: Verdict,
        helpers: Vec<HelperState>,
        way_back: WayBack,
        projects: &Projects,
    ) -> Result<SessionState> {
        let Recent { id, project, path, activity, .. } = session;
        let progress = if verdict.state == State::Idle { None } else { self.store.progress_of(id)? };
        let links =
            if verdict.state == State::Idle { Vec::new() } else { self.store.links_of_session(id)? };
        let board = progress.as_ref().map(|list| Place::Board { id: list.list_id.clone(), task: None });
        let (sources, agent) = (self.env.sources, &session.agent);
        let resumes_at = match verdict.state {
            State::Failed => {
                let mut allowances = self.store.allowances((self.env.clock)())?;
                allowances.retain(|it| it.agent == *agent);
                usage::resumes_at(&verdict.reason.detail, verdict.since, &allowances)
            }
            _ => None,
        };
        let context = activity.as_ref().and_then(|it| it.context.clone()).filter(|_| verdict.state.is_live());
        Ok(SessionState {
            resumes_at,
            context: context.map(|context| self.with_window(id, context)).transpose()?,
            way_back,
            answerable: None,
            machine: None,
            place: path.as_ref().map(|_| Place::session(id, None)).or(board),
            id: id.clone(),
            title: session.title.clone(),
            project: project.clone(),
            repository: project
                .as_deref()
                .and_then(|folder| projects.repository_of(folder))
                .map(String::from),
            muted: project.as_deref().is_some_and(|folder| projects.is_muted(folder)),
            name: activity.as_ref().and_then(|activity| activity.name.clone()),
            request: verdict.request,
            task: links
                .into_iter()
                .find(|link| !link.removed)
                .map(|link| TaskLink { state: verdict.state, ..link }),
            helpers,
            branch: session.branch.clone(),
            agent: agent.clone(),
            agent_label: sources.label(agent).into(),
            state: verdict.state,
            reason: verdict.reason.to_string(),
            reason_parts: verdict.reason,
            since: verdict.since,
            progress,
        })
    }
}
