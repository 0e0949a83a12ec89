//! The guided cutover of one of the console's tasks.

use std::sync::Arc;

use penstock_model::console::{Command, CutoverStep, CutoverView};
use penstock_model::{CutoverReport, EventLevel, Placement, Problem, Stage, TaskState};

use super::Guide;
use crate::runtime::Wishes;
use crate::{Control, Error};

pub(crate) type Guided = Arc<Guide>;

impl Control {
    pub async fn cutover(&self, id: &str) -> Result<CutoverView, Error> {
        let (task, guide) = (self.head(id).await?, self.cutovers.get(id));
        let found = self.verifications.get(id).map(|running| running.verifier.found()).unwrap_or_default();
        // Until the guide has ended, the report lacks its checks.
        let state =
            if guide.is_some() && task.state == TaskState::Finished { TaskState::Finishing } else { task.state };
        Ok(CutoverView {
            task: task.form.connections.name.clone(),
            state: (task.form.objects.streams() && task.form.subscription().is_none()).then_some(state),
            rows: (found.rows_compared, found.rows_estimated),
            ..guide.map(|guide| guide.view()).unwrap_or_default()
        })
    }

    pub async fn begin_cutover(self: &Arc<Self>, id: &str, repair: bool) -> Result<(), Error> {
        self.require_sync(id).await?;
        self.change(id, move |control, task| async move {
            // The guide learns from the run itself which rows change.
            if task.form.runs_on() == Placement::Kubernetes {
                let message = "A guided cutover needs the task to run in the server.";
                let remedy =
                    "Move it there in its settings; it goes on from its checkpoint. Or verify it, and finish it.";
                return Err(super::problem("cannot-cut-over", message, remedy).into());
            }
            let run = control.run(&task.id).filter(|run| run.handle.progress().stage == Stage::Stream);
            let run = run.filter(|_| task.state == TaskState::Running).ok_or(Error::CannotCutOver)?;
            let guide = Arc::new(Guide::new(run.handle));
            let guiding = guide.clone();
            control.verify(&task, move |verifier, script| async move {
                guiding.verify_in_full(&verifier, Wishes { repair, script: Some(script), only: None }).await;
            })?;
            control.cutovers.lock().insert(task.id, guide);
            Ok(())
        })
        .await
    }

    /// The user confirms that the writes have stopped.
    pub async fn complete_cutover(self: &Arc<Self>, id: &str, accepts_differences: bool) -> Result<(), Error> {
        self.change(id, move |control, task| async move {
            // A guide of an earlier run has missed changes.
            let is_current =
                |guide: &Guided| control.run(&task.id).is_some_and(|run| run.handle.is_same(&guide.handle));
            let guide = control.cutovers.get(&task.id).filter(is_current);
            let guide = guide.filter(|it| it.view().step == CutoverStep::Verified).ok_or(Error::NotVerified)?;
            control.let_verification_end(&task.id).await;
            let (finisher, id) = (control.clone(), task.id.clone());
            control.verify(&task, move |verifier, script| async move {
                match guide.verify_changes(&verifier, Some(script), accepts_differences).await {
                    Ok(()) => {
                        if let Err(error) = finisher.command(&id, Command::Finish).await {
                            finisher.note(&id, EventLevel::Warning, Problem::from(error).message).await;
                        }
                    }
                    Err(problem) => finisher.note(&id, EventLevel::Warning, problem.message).await,
                }
            })
        })
        .await
    }

    /// When a run has ended, in whatever way.
    pub(crate) async fn end_cutover(&self, id: &str) {
        let Some(guide) = self.cutovers.get(id) else { return };
        match guide.checks() {
            Some(checks) if self.head(id).await.is_ok_and(|task| task.state == TaskState::Finished) => {
                if let Err(error) = self.store.put_proof(id, &checks).await {
                    tracing::error!(task = id, "cannot store the cutover's checks: {error}");
                }
            }
            None if guide.view().step != CutoverStep::Verified => self.stop_verification(id).await,
            _ => {}
        }
        self.cutovers.lock().remove(id);
    }

    pub async fn cutover_report(&self, id: &str) -> Result<Option<CutoverReport>, Error> {
        let task = self.definition(&self.task(id).await?)?;
        Ok(super::report(&task, self.store.proof(id).await?).await?)
    }

    /// Returns the id of a draft.
    pub async fn create_reverse_task(&self, id: &str) -> Result<String, Error> {
        let task = self.definition(&self.task(id).await?)?;
        let report = super::report(&task, None).await?.ok_or(Error::CannotCutOver)?;
        let no_way = |reason: penstock_model::Irreversible| {
            super::problem("no-way-back", reason.to_string(), "Go back with a new task that has a full copy.")
        };
        let reverse = task.reversed(&report.handover).map_err(no_way)?;
        self.draft_from(reverse, &format!("Made as the way back from {}.", task.name)).await
    }
}
