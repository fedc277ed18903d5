//! Follows the sessions' states for a tray, and says when to notify.

use std::{sync::Arc, time::Duration};

use super::{Changes, Yardlight};
pub use crate::now::{Glance, GlanceItem, GlanceSection, Lamp, Notice};
use crate::{Result, model::*, now::Notifier};

/// The tray shows minutes.
const TICK_MILLIS: i64 = 15_000;

/// What has changed. At least one is set.
#[derive(Debug)]
pub struct Sighting {
    pub glance: Option<Glance>,
    pub notice: Option<Notice>,
}

pub struct Lookout {
    app: Arc<Yardlight>,
    changes: Changes,
    notifier: Notifier,
    shown: Option<Glance>,
    is_demo: bool,
}

struct Look {
    sessions: Vec<SessionState>,
    glance: Glance,
    wanted: Notifications,
    is_ready: bool,
    is_demo: bool,
}

impl Lookout {
    pub fn new(app: Arc<Yardlight>) -> Self {
        Self { changes: app.changes(), app, notifier: Notifier::default(), shown: None, is_demo: false }
    }

    /// The first call answers at once.
    pub async fn next(&mut self) -> Sighting {
        loop {
            if self.shown.is_some() {
                let wait = self
                    .notifier
                    .due()
                    .map_or(TICK_MILLIS, |due| (due - self.app.time().millis()).clamp(0, TICK_MILLIS));
                let _ = tokio::time::timeout(Duration::from_millis(wait.unsigned_abs()), self.changes.next())
                    .await;
                self.changes.skip_waiting();
            }
            let (glance, notice) = match self.app.clone().in_background(Yardlight::look).await {
                Ok(look) => {
                    // Until the first scan has ended, whatever turns up is history.
                    if !look.is_ready || std::mem::replace(&mut self.is_demo, look.is_demo) != look.is_demo {
                        self.notifier = Notifier::default();
                    }
                    let notice = look
                        .is_ready
                        .then(|| self.notifier.look(&look.sessions, look.wanted, self.app.time()));
                    (look.glance, notice.flatten())
                }
                Err(_) => {
                    self.notifier = Notifier::default();
                    (
                        Glance {
                            summary: "Cannot read its data. Open it to see why".into(),
                            ..Glance::default()
                        },
                        None,
                    )
                }
            };
            let glance = (self.shown.replace(glance.clone()).as_ref() != Some(&glance)).then_some(glance);
            if glance.is_some() || notice.is_some() {
                return Sighting { glance, notice };
            }
        }
    }
}

impl Yardlight {
    fn look(&self) -> Result<Look> {
        let (is_demo, library) = (self.is_demo(), self.library()?);
        let is_ready = library.state.lock().scanned;
        let sessions: Vec<_> = library.standings()?.into_iter().map(|it| it.session).collect();
        let wanted = library.store.notifications()?;
        let glance = Glance::of(&sessions, &self.busy_boards()?.0, wanted.paused, self.time());
        Ok(Look { sessions, glance, wanted, is_ready, is_demo })
    }
}
