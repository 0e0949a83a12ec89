//! Starts, stops and watches tasks. The store says what a task should be doing, and is written first, so a
//! server that is killed at any point takes up the same work again.

#[cfg(test)]
mod tests;

use std::sync::Arc;
use std::time::{Duration, Instant};

use penstock_model::console::{Command, Reading, TaskKind};
use penstock_model::{EventLevel, Placement, Problem, Progress, TaskEvent, TaskState};
use tokio::sync::mpsc::UnboundedReceiver;
use tokio::time::MissedTickBehavior;

use crate::run::{Inherited, Run};
use crate::runtime::{self, Ending, Handle};
use crate::store::TaskRecord;
use crate::{Control, Error, now_ms};

const PROGRESS_SAVED_EVERY: Duration = Duration::from_secs(3);
const EVENTS_SAVED_AT_ONCE: usize = 256;

impl Control {
    /// Takes up the tasks that were running when the last server ended.
    pub async fn resume_running_tasks(self: &Arc<Self>) -> Result<(), Error> {
        // On a shared port, a consumer whose topic is not there yet would be told that its password is wrong.
        let _consumers_wait = self.broker.hold().await;
        for task in self.store.tasks().await? {
            if task.form.kind == TaskKind::Tracking
                && let Err(error) = self.served(&task.id).await.map(drop)
            {
                self.note(&task.id, EventLevel::Error, format!("The topic is not served: {error}")).await;
            }
            if matches!(task.state, TaskState::Running | TaskState::Finishing) {
                self.note(&task.id, EventLevel::Info, "The server has restarted; the task goes on.").await;
                self.launch(&task, task.state);
            }
        }
        Ok(())
    }

    /// Stops every run and leaves its state as it is, for the next server.
    pub async fn shut_down(&self) {
        self.closing.cancel();
        self.prechecks.lock().clear();
        self.verifications.lock().values().for_each(|verifying| verifying.stop.cancel());
        let runs: Vec<Run> = self.runs.lock().values().cloned().collect();
        runs.iter().for_each(|run| run.handle.stop());
        for run in runs {
            run.ended.cancelled().await;
        }
        for (_, served) in std::mem::take(&mut *self.topics.lock().await) {
            served.close().await;
        }
        self.store.close().await;
    }

    pub async fn command(self: &Arc<Self>, id: &str, command: Command) -> Result<(), Error> {
        self.change(id, move |control, mut task| async move {
            if !command.applies_to(task.state) {
                return Err(Error::WrongState(command));
            }
            if command == Command::Finish && task.form.kind.has_runs() {
                return Err(Error::WrongKind);
            }
            let _starting = match command {
                Command::Start => Some(control.clear_for_start(&mut task).await?),
                _ => None,
            };
            let (state, message) = match command {
                Command::Start => (TaskState::Running, "Started."),
                Command::Resume => (TaskState::Running, "Resumed."),
                Command::Pause => (TaskState::Paused, "Paused."),
                Command::Finish => (TaskState::Finishing, "Finishing once the source's latest change has arrived."),
            };
            if matches!(command, Command::Start | Command::Resume) {
                control.request_single_run(&task.id, &task.form)?;
            }
            // The run may have ended by itself since the task was read.
            if !control.store.move_state(&task.id, task.state, state).await? {
                return Err(Error::WrongState(command));
            }
            control.note(&task.id, EventLevel::Info, message).await;
            control.forget_assessment(&task.id);
            let was_running = matches!(task.state, TaskState::Running | TaskState::Finishing);
            match control.run(&task.id) {
                Some(run) if command == Command::Pause => run.stop().await,
                Some(run) if was_running => run.handle.finish(),
                None if was_running => {}
                failed_a_moment_ago => {
                    if let Some(run) = failed_a_moment_ago {
                        run.ended.cancelled().await;
                    }
                    control.launch(&task, state);
                }
            }
            if command == Command::Pause {
                control.require_no_workload(&task).await?;
            }
            Ok(())
        })
        .await
    }

    /// Deletes the task whatever its state. Returns what had to be left behind, if anything.
    pub async fn delete(self: &Arc<Self>, id: &str) -> Result<Option<Problem>, Error> {
        self.change(id, |control, task| async move {
            control.prechecks.lock().remove(&task.id);
            control.forget_assessment(&task.id);
            control.forget_verification(&task.id).await;
            control.stop_run(&task.id).await;
            // The record goes first: a task must never run again once its checkpoints are gone.
            control.store.delete_task(&task.id).await?;
            control.journals.lock().remove(&task.id);
            control.stop_serving(&task.id).await;
            tracing::info!(task = task.id, "Deleted.");
            if task.state == TaskState::Draft || matches!(task.form.kind, TaskKind::Job | TaskKind::Tracking) {
                return Ok(runtime::remove_folder(&task.id, control.data_dir.path()).await.err());
            }
            // A pod that found no checkpoint would begin the task anew.
            if let Err(problem) = control.require_no_workload(&task).await {
                return Ok(Some(Problem {
                    message: format!("Its checkpoints remain. {}", problem.message),
                    ..problem
                }));
            }
            Ok(control.forget(&task).await.err())
        })
        .await
    }

    async fn forget(&self, task: &TaskRecord) -> Result<(), Problem> {
        // Without the passwords the change log can still be removed.
        let without_passwords = |_| task.form.definition(&task.id, Default::default(), Default::default());
        let task = self.definition(task).unwrap_or_else(without_passwords);
        runtime::forget(&task, self.data_dir.path()).await.map_err(|cause| {
            let (id, database, address) = (task.id(), &task.meta_database, task.destination.address());
            let message = format!("Its checkpoints remain in the database {database} on {address}. {}", cause.message);
            tracing::warn!(task = id, "{message}");
            let remedy = format!(
                "They do no harm. They are the rows of task {id}; drop {database} once no other task writes there."
            );
            Problem { code: "checkpoints-left".into(), message, remedy }
        })
    }

    pub(crate) fn run(&self, id: &str) -> Option<Run> {
        self.runs.get(id)
    }

    pub(crate) async fn stop_run(&self, id: &str) {
        if let Some(run) = self.run(id) {
            run.stop().await;
        }
    }

    /// Runs a started task anew, with its form as it is stored. A failed task is resumed.
    pub(crate) async fn restart(self: &Arc<Self>, task: TaskRecord, resumes_paused: bool) -> Result<(), Error> {
        self.stop_run(&task.id).await;
        // The run may have ended by itself before it was stopped.
        let task = self.task(&task.id).await.unwrap_or(task);
        match task.state {
            TaskState::Paused if !resumes_paused => {}
            TaskState::Paused | TaskState::Failed => {
                self.store.set_state(&task.id, TaskState::Running, None).await?;
                self.note(&task.id, EventLevel::Info, "Resumed.").await;
                self.launch(&task, TaskState::Running);
            }
            TaskState::Finished => {
                self.store.set_state(&task.id, task.state, None).await?;
                self.launch(&task, task.state);
            }
            state => self.launch(&task, state),
        }
        Ok(())
    }

    pub(crate) fn launch(self: &Arc<Self>, task: &TaskRecord, state: TaskState) {
        let (handle, events) = Handle::new();
        if matches!(state, TaskState::Finishing | TaskState::Finished) {
            handle.finish();
        }
        if task.form.kind.has_runs() {
            let work = self.clone().do_runs(task.id.clone(), handle.clone());
            return self.supervise(task.id.clone(), handle, events, false, work);
        } else if task.form.kind == TaskKind::Tracking {
            let work = self.clone().do_tracking(task.id.clone(), handle.clone());
            return self.supervise(task.id.clone(), handle, events, false, work);
        } else if task.form.runs_on() == Placement::Kubernetes && state != TaskState::Finished {
            let work = self.clone().do_workload(task.id.clone());
            return self.supervise(task.id.clone(), handle, events, false, work);
        }
        let (definition, data_dir, steered) = (self.definition(task), self.data_dir.path().to_owned(), handle.clone());
        let work = async move { runtime::run(definition?, data_dir, steered).await };
        self.supervise(task.id.clone(), handle, events, state == TaskState::Finished, work);
    }

    fn supervise(
        self: &Arc<Self>,
        id: String,
        handle: Handle,
        mut events: UnboundedReceiver<TaskEvent>,
        is_after_finish: bool,
        work: impl Future<Output = Result<Ending, Problem>> + Send + 'static,
    ) {
        let (control, run) = (self.clone(), Run::new(handle, is_after_finish));
        self.runs.lock().insert(id.clone(), run.clone());
        self.runs_have_changed();
        tokio::spawn(async move {
            let _ended = run.ended.clone().drop_guard();
            let Progress { needed_logs, values_rounded, ddl, .. } =
                control.store.progress(&id).await.unwrap_or_default();
            let decisions = control.head(&id).await.map(|task| task.form.ddl.clone()).unwrap_or_default();
            run.inherited.get_or_init(|| Inherited { needed_logs, values_rounded, ddl, decisions });
            // Spawned apart, so that a panic arrives here as an error.
            let mut work = tokio::spawn(work);
            let mut saving = tokio::time::interval(PROGRESS_SAVED_EVERY);
            saving.set_missed_tick_behavior(MissedTickBehavior::Skip);
            let mut batch = Vec::new();
            let outcome = loop {
                tokio::select! {
                    outcome = &mut work => break outcome.unwrap_or_else(|panic| Err(Error::from(panic).into())),
                    1.. = events.recv_many(&mut batch, EVENTS_SAVED_AT_ONCE) => {
                        control.record_events(&id, &std::mem::take(&mut batch)).await;
                    }
                    _ = saving.tick() => control.take_reading(&id, &run).await,
                }
            };
            // After a panic, this ends whatever the run had spawned.
            run.handle.stop();
            batch.extend(std::iter::from_fn(|| events.try_recv().ok()));
            control.record_events(&id, &batch).await;
            control.save_progress(&id, run.progress()).await;
            control.save_outcome(&id, outcome, is_after_finish).await;
            control.end_cutover(&id).await;
            control.runs.lock().remove(&id);
            control.runs_have_changed();
        });
    }

    /// Apart from the run, since host names may be slow to resolve.
    fn runs_have_changed(self: &Arc<Self>) {
        let control = self.clone();
        tokio::spawn(async move {
            match control.share_retry_times().await {
                Ok(()) | Err(Error::Store(sqlx::Error::PoolClosed)) => {}
                Err(error) => tracing::error!("cannot share the retry times: {error}"),
            }
        });
    }

    async fn save_progress(&self, id: &str, progress: Option<Progress>) {
        if let Some(progress) = progress
            && let Err(error) = self.store.put_progress(id, &progress).await
        {
            tracing::error!(task = id, "cannot store the progress: {error}");
        }
    }

    async fn take_reading(&self, id: &str, run: &Run) {
        let progress = run.progress();
        let mut reading = Reading { rows_per_second: 0.0, lag_ms: None };
        if let Some(progress) = &progress {
            run.notes().copy_pace.note(Instant::now(), progress);
            reading = Reading { rows_per_second: progress.rows_per_second, lag_ms: progress.lag_ms };
        }
        self.save_progress(id, progress).await;
        if !run.is_after_finish
            && let Err(error) = self.store.add_reading(id, now_ms() / 1000, reading).await
        {
            tracing::error!(task = id, "cannot store the throughput and lag: {error}");
        }
    }

    async fn save_outcome(&self, id: &str, outcome: Result<Ending, Problem>, is_after_finish: bool) {
        let (state, level, message) = match &outcome {
            Ok(Ending::Stopped) => return,
            Ok(Ending::Finished) if is_after_finish => {
                (TaskState::Finished, EventLevel::Info, "Tried the objects again.".into())
            }
            Err(problem) if is_after_finish => (
                TaskState::Finished,
                EventLevel::Error,
                format!("Could not try the objects again: {}", problem.message),
            ),
            Ok(Ending::Finished) => (TaskState::Finished, EventLevel::Info, "Finished.".into()),
            Err(problem) => (TaskState::Failed, EventLevel::Error, format!("Failed: {}", problem.message)),
        };
        let problem = outcome.err();
        self.note(id, level, message).await;
        if let Err(error) = self.store.set_state(id, state, problem.as_ref()).await {
            tracing::error!(task = id, "cannot store how the task ended: {error}");
            self.outcomes.lock().insert(id.into(), (state, problem));
        }
    }
}
