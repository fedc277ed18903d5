//! What the tray shows.

use crate::{
    model::*,
    text::{one_line, without_controls},
};

const ITEMS_PER_SECTION: usize = 10;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Lamp {
    #[default]
    Idle,
    Working,
    NeedsYou,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct TrayModel {
    pub lamp: Lamp,
    /// The counts, in words.
    pub summary: String,
    /// The counts, short enough for a menu bar.
    pub badge: String,
    pub sections: Vec<TraySection>,
    /// A line for each window of each subscription.
    pub allowances: Vec<String>,
    pub is_paused: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub struct TraySection {
    pub heading: &'static str,
    pub items: Vec<TrayItem>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct TrayItem {
    /// One line, with no control characters.
    pub label: String,
    pub place: Place,
    /// The session whose terminal a click leads to. The place is shown if that cannot be reached.
    pub go: Option<String>,
}

impl TrayModel {
    /// Muted sessions are left out.
    pub fn of(sessions: &[SessionState], is_paused: bool, now: Timestamp) -> Self {
        let items = |state| -> Vec<_> {
            sessions
                .iter()
                .filter(|it| it.state == state && !it.muted)
                .map(|session| item(session, now))
                .collect()
        };
        let [waiting, stalled, working, failed, finished, unknown] =
            [State::NeedsYou, State::Stalled, State::Working, State::Failed, State::Finished, State::Unknown]
                .map(items);
        let is_any_muted = sessions.iter().any(|it| it.muted && it.state.is_live());
        let at_work = working.len() + stalled.len();
        let counts = [
            (waiting.len(), if waiting.len() == 1 { "needs you" } else { "need you" }),
            (working.len(), "working"),
            (stalled.len(), "stalled"),
            (failed.len(), "failed"),
            (finished.len(), "finished"),
            (unknown.len(), "unknown"),
        ];
        let words =
            counts.iter().filter(|(count, _)| *count > 0).map(|(count, words)| format!("{count} {words}"));
        let marks = [("◆", waiting.len()), ("●", at_work)].into_iter().filter(|(_, count)| *count > 0);
        Self {
            lamp: match (waiting.len(), at_work) {
                (1.., _) => Lamp::NeedsYou,
                (0, 1..) => Lamp::Working,
                (0, 0) => Lamp::Idle,
            },
            summary: Some(line(words)).filter(|words| !words.is_empty()).unwrap_or(
                if is_any_muted { "Only muted agents are at work" } else { "No agent is at work" }.into(),
            ),
            badge: marks.map(|(mark, count)| format!("{mark}{count}")).collect::<Vec<_>>().join(" "),
            sections: [
                (State::NeedsYou.label(), waiting),
                (State::Stalled.label(), stalled),
                (State::Working.label(), working),
                (State::Failed.label(), failed),
                (State::Finished.label(), finished),
                (State::Unknown.label(), unknown),
            ]
            .into_iter()
            .filter(|(_, items)| !items.is_empty())
            .map(|(heading, items)| TraySection { heading, items: shortened(items) })
            .collect(),
            allowances: Vec::new(),
            is_paused,
        }
    }

    /// A machine that is out of reach may have an agent that waits, so the summary must not say that none does.
    pub fn with_machines(mut self, machines: &[Machine]) -> Self {
        let away: Vec<_> = machines.iter().filter(|it| it.cause.is_some()).collect();
        self.summary += &match away[..] {
            [] => String::new(),
            [only] => format!(" · {} is out of reach", only.name),
            _ => format!(" · {} machines are out of reach", away.len()),
        };
        self
    }
}

fn shortened(mut items: Vec<TrayItem>) -> Vec<TrayItem> {
    if items.len() > ITEMS_PER_SECTION {
        let more = items.split_off(ITEMS_PER_SECTION - 1).len();
        items.push(TrayItem { label: format!("and {more} more…"), place: Place::Now, go: None });
    }
    items
}

/// What a working session is doing changes by the second, and would keep an open menu jumping.
fn item(session: &SessionState, now: Timestamp) -> TrayItem {
    let is_working = session.state == State::Working;
    let label = line([
        one_line(&session.title, 30),
        session.whereabouts(14),
        if is_working || matches!(session.state, State::Finished | State::Unknown) {
            String::new()
        } else {
            one_line(&session.reason, 40)
        },
        session.resumption(now).unwrap_or_default(),
        session.progress.as_ref().map(|list| format!("{}/{}", list.done, list.total)).unwrap_or_default(),
        duration_in_minutes((now.millis() - session.since.millis()) / 1000),
    ]);
    let board = session.progress.as_ref().filter(|list| is_working && list.has_task_files);
    let board = board.map(|list| Place::Board { id: list.list_id.clone(), task: None });
    TrayItem { label, place: board.or(session.place.clone()).unwrap_or(Place::Now), go: session.waiting_id() }
}

fn line(parts: impl IntoIterator<Item = String>) -> String {
    without_controls(&parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(" · "))
}
