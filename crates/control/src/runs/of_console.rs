//! The runs of the console's tasks.

use std::sync::{Arc, Mutex};

use futures::future::BoxFuture;
use penstock_model::console::{ScheduleForm, TaskForm, TaskKind, WizardStep};
use penstock_model::{EventLevel, Problem, RunPage, RunRecord, RunsSummary, Schedule, Tally, TaskState};

use super::{Agenda, Journal, Timetable, now, run_migrations, time};
use crate::drafts::field_errors;
use crate::runtime::{self, Ending, Handle};
use crate::store::TaskHead;
use crate::{Control, Error};

const RUNS_PREVIEWED: usize = 5;

impl Control {
    /// As its time zone writes them.
    pub fn next_runs(schedule: &Schedule) -> Result<Vec<String>, Error> {
        let faulty = |error| Error::Fields(vec![error]);
        let (timetable, zone) =
            (Timetable::new(schedule).map_err(faulty)?, Timetable::zone_of(schedule).map_err(faulty)?);
        Ok(timetable.upcoming(now()).take(RUNS_PREVIEWED).map(|instant| Timetable::write(instant, &zone)).collect())
    }

    /// Of a task that has started.
    pub(crate) fn journal(&self, id: &str, form: &TaskForm) -> Result<Arc<Journal>, Problem> {
        let mut journals = self.journals.lock();
        if let Some(journal) = journals.get(id) {
            return Ok(journal.clone());
        }
        let journal = Journal::open(&runtime::task_folder(id, self.data_dir.path()))?;
        journal.follow(&form.schedule.schedule, form.schedule().is_some(), now())?;
        Ok(journals.entry(id.into()).or_insert(Arc::new(journal)).clone())
    }

    /// `None` for a task without runs, and for one whose journal is at fault, as its own failure says.
    pub(crate) fn runs_summary(&self, task: &TaskHead) -> Option<RunsSummary> {
        let has_runs = task.form.kind.has_runs() && task.state != TaskState::Draft;
        let summary = has_runs.then(|| self.journal(&task.id, &task.form))?.ok()?.summary();
        Some(match task.state {
            TaskState::Running => summary,
            _ => RunsSummary { next_at_ms: None, next_at: None, ..summary },
        })
    }

    async fn started_journal(&self, id: &str) -> Result<(TaskHead, Arc<Journal>), Error> {
        let task = self.head(id).await?;
        match (task.state, task.form.kind.has_runs()) {
            (TaskState::Draft, _) => Err(Error::NotStarted),
            (_, false) => Err(Error::WrongKind),
            _ => Ok(self.journal(id, &task.form).map(|journal| (task, journal))?),
        }
    }

    pub async fn run_history(&self, id: &str, page: usize) -> Result<RunPage, Error> {
        Ok(self.started_journal(id).await?.1.page(page))
    }

    /// With the task's name.
    pub async fn dirty_rows(&self, id: &str, number: u64) -> Result<(String, tokio::fs::File), Error> {
        let (task, journal) = self.started_journal(id).await?;
        let file = tokio::fs::File::open(journal.dirty_rows(number)).await.map_err(|_| Error::NoSuchRun)?;
        Ok((format!("{} {number}", task.form.connections.name), file))
    }

    /// A job's run can be done `again`, by its number: the new one stands for the same time.
    pub async fn run_now(self: &Arc<Self>, id: &str, again: Option<u64>) -> Result<(), Error> {
        self.change(id, move |control, task| async move {
            let (head, journal) = control.started_journal(&task.id).await?;
            if !control.summary(head).await?.can_run_now() {
                return Err(Error::CannotRunNow);
            }
            let scheduled_at = match again {
                Some(_) if task.form.kind != TaskKind::Job => return Err(Error::WrongKind),
                Some(number) => time(journal.run(number).ok_or(Error::NoSuchRun)?.scheduled_at_ms),
                None => now(),
            };
            if !journal.request(scheduled_at, now())? {
                return Err(Error::CannotRunNow);
            }
            if task.state != TaskState::Running {
                control.take_up_again(&task.id).await?;
            }
            Ok(())
        })
        .await
    }

    /// For a job that has ended or failed.
    async fn take_up_again(self: &Arc<Self>, id: &str) -> Result<(), Error> {
        self.stop_run(id).await;
        self.store.set_state(id, TaskState::Running, None).await?;
        self.launch(&self.task(id).await?, TaskState::Running);
        Ok(())
    }

    /// Of the method, only the number of runs to keep can change.
    pub async fn set_schedule(self: &Arc<Self>, id: &str, schedule: ScheduleForm) -> Result<(), Error> {
        self.change(id, move |control, task| async move {
            let (mut form, (_, journal)) = (task.form.clone(), control.started_journal(&task.id).await?);
            (form.schedule.repeats, form.schedule.schedule) = (schedule.repeats, schedule.schedule);
            form.schedule.method.keep = schedule.method.keep;
            let errors = field_errors(&form).into_iter().filter(|(step, _)| *step == WizardStep::Schedule);
            Error::unless_empty(errors.map(|(_, error)| error).collect())?;
            control.store.put_form(&task.id, &form).await?;
            journal.follow(&form.schedule.schedule, form.schedule().is_some(), now())?;
            control.note(&task.id, EventLevel::Info, "Changed the schedule.").await;
            if form.method() != task.form.method() {
                control.restart_run(&task.id).await?;
            } else if form.schedule().is_some()
                && matches!(control.head(&task.id).await?.state, TaskState::Finished | TaskState::Failed)
            {
                control.take_up_again(&task.id).await?;
            }
            Ok(())
        })
        .await
    }

    /// A job without a schedule runs when it is started, and is resumed by running again for the same time.
    pub(crate) fn request_single_run(&self, id: &str, form: &TaskForm) -> Result<(), Problem> {
        if form.kind == TaskKind::Job && form.schedule().is_none() {
            let journal = self.journal(id, form)?;
            journal.request(journal.summary().last.map_or(now(), |last| time(last.scheduled_at_ms)), now())?;
        }
        Ok(())
    }

    pub(crate) async fn do_runs(self: Arc<Self>, id: String, handle: Handle) -> Result<Ending, Problem> {
        let task = self.task(&id).await?;
        let journal = self.journal(&id, &task.form)?;
        if task.form.kind == TaskKind::Scheduled {
            return run_migrations(self.definition(&task)?, self.data_dir.path().into(), journal, handle, false).await;
        }
        let perform = |run: RunRecord, tally: Arc<Mutex<Tally>>| -> BoxFuture<'_, _> {
            let (control, id, journal, handle) = (&self, &id, &journal, &handle);
            Box::pin(async move {
                let at = time(run.scheduled_at_ms).to_zoned(journal.zone());
                let job = control.read_job(id, &control.head(id).await?.form.job, at, run.number).await?;
                crate::job::run(job, handle, &tally, &journal.dirty_rows(run.number), false).await
            })
        };
        Agenda { journal: &journal, handle: &handle, perform: &perform, can_resume: false }.keep(false).await
    }
}
