//! The guided cutover: a full verification while applications still write, and a short one once they have stopped.

mod of_console;

use std::fs::File;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

pub(crate) use of_console::Guided;
use penstock_engine::Changes;
use penstock_model::console::{CutoverStep, CutoverView};
use penstock_model::{Checked, CutoverChecks, CutoverReport, Problem, TaskDefinition, Verdict, Verification};

use crate::error::problem;
use crate::now_ms;
use crate::runtime::{self, Handle, Verifier, Wishes};

/// How long the source must have left the selected tables alone.
const QUIET_FOR: Duration = Duration::from_secs(1);
const NAMED_TABLES: usize = 5;

/// Belongs to one run of the task, whose stream tells it which rows change.
pub struct Guide {
    handle: Handle,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    view: CutoverView,
    /// Changed since the full verification began, and not found equal since.
    unverified: Changes,
    confirmed_at_ms: i64,
}

/// Goes back to a step, unless the step has been left the usual way.
struct Retreat<'a>(&'a Guide, CutoverStep);

impl Drop for Retreat<'_> {
    fn drop(&mut self) {
        let view = &mut self.0.state().view;
        if !matches!(view.step, CutoverStep::Verified | CutoverStep::Finishing) {
            view.step = self.1;
        }
    }
}

impl Guide {
    pub fn new(handle: Handle) -> Self {
        Self { handle, state: Mutex::default() }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn view(&self) -> CutoverView {
        self.state().view.clone()
    }

    pub async fn verify_in_full(&self, verifier: &Verifier, wishes: Wishes) -> Verification {
        let _retreat = Retreat(self, CutoverStep::NotBegun);
        let view = CutoverView { step: CutoverStep::VerifyingInFull, ..CutoverView::default() };
        *self.state() = State { view, ..State::default() };
        self.handle.take_changes();
        let found = verifier.run(wishes).await;
        let view = &mut self.state().view;
        (view.full, view.step) = (Some(Checked::from(&found)), CutoverStep::Verified);
        found
    }

    /// For when the user has confirmed that the writes have stopped. If it succeeds, the task is to be finished.
    pub async fn verify_changes(
        &self,
        verifier: &Verifier,
        script: Option<File>,
        accepts_differences: bool,
    ) -> Result<(), Problem> {
        let _retreat = Retreat(self, CutoverStep::Verified);
        let outcome = self.drain_and_verify(verifier, script, accepts_differences).await;
        let view = &mut self.state().view;
        view.problem = outcome.clone().err();
        view.step = if outcome.is_ok() { CutoverStep::Finishing } else { CutoverStep::Verified };
        outcome
    }

    async fn drain_and_verify(
        &self,
        verifier: &Verifier,
        script: Option<File>,
        accepts_differences: bool,
    ) -> Result<(), Problem> {
        let require_equal = |checked: Option<&Checked>| match checked.map(|checked| checked.verdict) {
            Some(Verdict::Equal) => Ok(()),
            _ if accepts_differences => Ok(()),
            _ => Err(problem(
                "not-equal",
                "The verification has not found both ends equal, so the task goes on.",
                "Repair the differences and verify again, or accept them.",
            )),
        };
        require_equal(self.view().full.as_ref())?;
        {
            let mut state = self.state();
            (state.view.step, state.view.problem, state.confirmed_at_ms) = (CutoverStep::Draining, None, now_ms());
        }
        verifier.drain().await?;
        let mut only = self.handle.take_changes();
        {
            let mut state = self.state();
            state.unverified.absorb(&only);
            only.absorb(&state.unverified);
            state.view.step = CutoverStep::VerifyingChanges;
        }
        let wishes = Wishes { repair: false, script, only: Some(only) };
        let (found, ()) = tokio::join!(verifier.run(wishes), tokio::time::sleep(QUIET_FOR));
        verifier.drain().await?;
        let (late, mut state) = (self.handle.take_changes(), self.state());
        if found.verdict == Verdict::Equal {
            state.unverified = Changes::default();
        }
        state.unverified.absorb(&late);
        state.view.changed = Some(Checked::from(&found));
        if !late.is_empty() {
            let tables = late.table_names().into_iter().take(NAMED_TABLES).collect::<Vec<_>>().join(", ");
            let message = format!("The source is still being written to, so the task goes on: {tables}.");
            return Err(problem("still-written", message, "Stop what writes to these tables, and confirm again."));
        }
        require_equal(state.view.changed.as_ref())
    }

    /// Once the task has finished. `None` unless this guide has led there.
    pub fn checks(&self) -> Option<CutoverChecks> {
        let (written_late, state) = (self.handle.take_changes().table_names(), self.state());
        let (full, changed) = state.view.full.clone().zip(state.view.changed.clone())?;
        let checks = CutoverChecks { full, changed, confirmed_at_ms: state.confirmed_at_ms, written_late };
        (state.view.step == CutoverStep::Finishing).then_some(checks)
    }
}

/// `None` unless the task has a stream, and its checkpoint says how it ended.
pub async fn report(task: &TaskDefinition, checks: Option<CutoverChecks>) -> Result<Option<CutoverReport>, Problem> {
    let handover = penstock_engine::handover(&*runtime::destination(task), task.id()).await?;
    Ok(handover.filter(|handover| handover.ended_at_ms.is_some()).map(|handover| {
        let no_way_back = task.reversed(&handover).err().map(|reason| reason.to_string());
        CutoverReport { task: task.name.clone(), checks, handover, no_way_back }
    }))
}
