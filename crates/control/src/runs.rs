//! Tasks whose work comes in runs: scheduled migrations and batch jobs. One loop does a task's runs, so none overlap.

mod clock;
mod journal;
mod of_console;
#[cfg(test)]
mod tests;
mod timetable;

use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

pub use clock::now;
use futures::future::BoxFuture;
use jiff::Timestamp;
pub use journal::Journal;
use penstock_engine::Round;
use penstock_model::{EventLevel, Problem, RunOutcome, RunRecord, Tally, TaskDefinition};
pub use timetable::Timetable;

use crate::error::problem;
use crate::runtime::{self, Ending, Handle};

const TALLY_SAVED_EVERY: Duration = Duration::from_secs(5);

/// One run. It counts in the tally what it has done.
type Perform<'a> = dyn Fn(RunRecord, Arc<Mutex<Tally>>) -> BoxFuture<'a, Result<Ending, Problem>> + Sync + 'a;

/// With `once`, it does the run that is open and no other. Otherwise it returns only when it is stopped.
pub async fn run_migrations(
    task: TaskDefinition,
    data_dir: PathBuf,
    journal: Arc<Journal>,
    handle: Handle,
    once: bool,
) -> Result<Ending, Problem> {
    let perform = |run: RunRecord, tally: Arc<Mutex<Tally>>| -> BoxFuture<'_, _> {
        let round = Round { key: journal.key_of(&run), at: time(run.scheduled_at_ms).to_zoned(journal.zone()) };
        let (task, data_dir, handle) = (&task, &data_dir, &handle);
        Box::pin(async move {
            let outcome = runtime::run_round(task, &round, data_dir, handle).await;
            let so_far = Tally { rows: handle.progress().rows_copied(), ..Tally::default() };
            *tally.lock().unwrap_or_else(PoisonError::into_inner) = outcome.clone().ok().flatten().unwrap_or(so_far);
            Ok(outcome?.map_or(Ending::Stopped, |_| Ending::Finished))
        })
    };
    Agenda { journal: &journal, handle: &handle, perform: &perform, can_resume: true }.keep(once).await
}

fn time(at_ms: i64) -> Timestamp {
    Timestamp::from_millisecond(at_ms).unwrap_or_default()
}

/// Of a batch job.
pub fn interrupted() -> Problem {
    let remedy = "The rows that it wrote stay, and postSql has not run. Run it again if its preSql or its write mode \
                  makes that safe.";
    problem("interrupted", "The job was stopped before its end.", remedy)
}

struct Agenda<'a, 'work> {
    journal: &'a Journal,
    handle: &'a Handle,
    perform: &'a Perform<'work>,
    /// A run that was cut short goes on from its checkpoint. Otherwise it has failed.
    can_resume: bool,
}

impl Agenda<'_, '_> {
    /// Without a schedule, it ends as the last run did.
    async fn keep(&self, once: bool) -> Result<Ending, Problem> {
        let Self { journal, handle, .. } = *self;
        loop {
            let missed = if once { 0 } else { journal.take_due(now())? };
            if missed > 0 {
                handle.event(EventLevel::Warning, format!("Scheduled times that were missed: {missed}."));
            }
            let summary = journal.summary();
            match summary.open {
                Some(run) => {
                    if self.work_on(run).await? == Ending::Stopped {
                        return Ok(Ending::Stopped);
                    }
                }
                None if once || summary.next_at_ms.is_none() => {
                    return summary.last_problem().cloned().map_or(Ok(Ending::Finished), Err);
                }
                None => tokio::select! {
                    biased;
                    () = handle.stopped() => return Ok(Ending::Stopped),
                    () = journal.requested() => {}
                    // The clock can be set, and the machine can sleep, so no long wait is trusted.
                    () = tokio::time::sleep(clock::look_every()) => {}
                },
            }
        }
    }

    async fn work_on(&self, mut run: RunRecord) -> Result<Ending, Problem> {
        let (journal, handle, number) = (self.journal, self.handle, run.number);
        if handle.is_stopped() {
            return Ok(Ending::Stopped);
        }
        let was_cut_short = journal.begin()?;
        let outcome = if was_cut_short && !self.can_resume {
            Err(interrupted())
        } else {
            handle.begin_anew();
            handle.event(
                EventLevel::Info,
                format!("Run {number} {}.", if was_cut_short { "goes on" } else { "has begun" }),
            );
            self.watch(&mut run).await
        };
        let is_stopped = outcome == Ok(Ending::Stopped);
        run.outcome = match outcome {
            Ok(Ending::Finished) => RunOutcome::Succeeded,
            Ok(Ending::Stopped) if self.can_resume => RunOutcome::Open,
            Ok(Ending::Stopped) => RunOutcome::Failed(interrupted()),
            Err(problem) => RunOutcome::Failed(problem),
        };
        penstock_core::failpoint("run-ended");
        journal.update(run.clone(), now())?;
        match &run.outcome {
            RunOutcome::Failed(problem) => {
                handle.event(EventLevel::Error, format!("Run {number} has failed: {}", problem.message));
            }
            RunOutcome::Succeeded => {
                handle.event(EventLevel::Info, format!("Run {number} has ended. Rows written: {}.", run.tally.rows));
            }
            RunOutcome::Open | RunOutcome::Missed => {}
        }
        Ok(if is_stopped { Ending::Stopped } else { Ending::Finished })
    }

    /// Keeps the record up to date, for a process that is killed.
    async fn watch(&self, run: &mut RunRecord) -> Result<Ending, Problem> {
        let (tally, started, earlier_ms) = (Arc::<Mutex<Tally>>::default(), Instant::now(), run.duration_ms);
        let mut work = (self.perform)(run.clone(), tally.clone());
        loop {
            let outcome = tokio::time::timeout(TALLY_SAVED_EVERY, &mut work).await;
            run.duration_ms = earlier_ms + started.elapsed().as_millis() as u64;
            run.tally = tally.lock().unwrap_or_else(PoisonError::into_inner).clone();
            match outcome {
                Ok(outcome) => return outcome,
                Err(_) => {
                    run.tally.rows = self.handle.progress().rows_copied();
                    // A disk that stays full fails the task when the run ends.
                    drop(self.journal.update(run.clone(), now()));
                }
            }
        }
    }
}
