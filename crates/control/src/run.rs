//! One run of a task, as the supervisor and the pages see it.

use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use penstock_model::console::RetryTime;
use penstock_model::{DdlDecision, DdlProgress, NeededLogs, Progress, Stage};
use tokio_util::sync::CancellationToken;

use crate::copy_pace::CopyPace;
use crate::decisions::carry_over;
use crate::runtime::Handle;

#[derive(Clone)]
pub(crate) struct Run {
    pub handle: Handle,
    /// Cancelled once the run's outcome is in the store.
    pub ended: CancellationToken,
    pub inherited: Arc<OnceLock<Inherited>>,
    /// The task has finished, and only its views, routines and triggers are tried again.
    pub is_after_finish: bool,
    notes: Arc<Mutex<Notes>>,
}

/// What earlier runs knew, and no checkpoint holds.
pub(crate) struct Inherited {
    pub needed_logs: Option<NeededLogs>,
    pub values_rounded: u64,
    pub ddl: DdlProgress,
    pub decisions: Vec<DdlDecision>,
}

#[derive(Default)]
pub(crate) struct Notes {
    pub copy_pace: CopyPace,
    pub connection_retry: Option<RetryTime>,
    /// What a workload has last reported, and from which pod.
    pub reported: Option<Progress>,
    pub pod: Option<String>,
}

impl Run {
    pub fn new(handle: Handle, is_after_finish: bool) -> Self {
        Self {
            handle,
            ended: CancellationToken::new(),
            inherited: Arc::default(),
            is_after_finish,
            notes: Arc::default(),
        }
    }

    /// This run's own progress, wherever it runs.
    pub fn live(&self) -> Progress {
        self.notes().reported.clone().unwrap_or_else(|| self.handle.progress())
    }

    /// `None` while a resumed run has yet to read its checkpoints, and so knows less than the store.
    pub fn progress(&self) -> Option<Progress> {
        let (mut progress, inherited) = (self.live(), self.inherited.get()?);
        progress.needed_logs = progress.needed_logs.or_else(|| inherited.needed_logs.clone());
        progress.values_rounded += inherited.values_rounded;
        let has_ddl = !progress.ddl.items.is_empty();
        carry_over(&mut progress.ddl, &inherited.ddl, &inherited.decisions, progress.stage <= Stage::Schema);
        if self.is_after_finish {
            progress.stage = Stage::Done;
        }
        (has_ddl || !progress.tables.is_empty() || progress.stage == Stage::Stream).then_some(progress)
    }

    pub fn notes(&self) -> MutexGuard<'_, Notes> {
        self.notes.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn limit_retry(&self, time: RetryTime) {
        self.handle.limit_connection_retry(time.minutes);
        self.notes().connection_retry = Some(time);
    }

    pub async fn stop(&self) {
        self.handle.stop();
        self.ended.cancelled().await;
    }
}
