//! One run of a scheduled migration. Its full copy is a task of its own; a ledger at the destination holds the rest.

mod differentials;
mod ledger;
mod new_database;
mod same_database;
mod steps;
mod terms;
mod timestamps;
mod unfinished;

use std::sync::Arc;

use jiff::Zoned;
use penstock_core::{ErrorKind, Result};
use penstock_model::{EventLevel, Method, Stage, Tally, TaskDefinition};
pub use timestamps::check_timestamps;

pub(crate) use self::ledger::Ledger;
use self::steps::{Next, Steps};
use crate::begin::random_id;
use crate::monitor::Lane;
use crate::retry::Retrier;
use crate::task::Attempt;
use crate::{Ending, Task};

pub struct Round {
    /// A run that is begun again under the same key goes on where it stopped.
    pub key: String,
    /// The time that it stands for, in the schedule's zone.
    pub at: Zoned,
}

/// `None` if it was stopped. `connect` gives a definition its connectors, always with the same monitor.
pub async fn run_round(
    task: &TaskDefinition,
    round: &Round,
    connect: &(dyn Fn(TaskDefinition) -> Task + Sync),
) -> Result<Option<Tally>> {
    let (Some(method), Ok([ledger_id, copy_id])) = (&task.method, <[String; 2]>::try_from(task.checkpoint_ids()))
    else {
        return Err(ErrorKind::Internal.because("A task without a method has no runs"));
    };
    let mut definition = TaskDefinition { id: Some(ledger_id), ..task.clone() };
    definition.merge.label.get_or_insert(task.id().into());
    let ledger_task = Arc::new(connect(definition));
    let mut runner =
        Runner { task: ledger_task, id: random_id(), has_claimed: false, has_planned: false, method, round, copy_id };
    let monitor = runner.task.monitor.clone();
    let outcome = runner.run(connect).await;
    if outcome.as_ref().is_err_and(|error| error.kind() != ErrorKind::TaskChanged)
        && let Some(Err(error)) = monitor.stopping.run_until_cancelled(runner.give_up()).await
    {
        monitor.event(EventLevel::Warning, format!("What the failed run had loaded is still there: {error}."));
    }
    monitor.ended();
    if let Ok(Some(_)) = outcome {
        monitor.enter(Stage::Done);
    }
    outcome
}

struct Runner<'a> {
    task: Arc<Task>,
    id: String,
    has_claimed: bool,
    /// The copy is this process's from its start.
    has_planned: bool,
    method: &'a Method,
    round: &'a Round,
    copy_id: String,
}

impl<'a> Runner<'a> {
    async fn run(&mut self, connect: &(dyn Fn(TaskDefinition) -> Task + Sync)) -> Result<Option<Tally>> {
        let monitor = self.task.monitor.clone();
        let mut retrier = Retrier::new(monitor.clone(), Lane::Delivery, self.task.definition.retry);
        let mut rows_copied = None;
        loop {
            let step = async {
                match async { self.open().await?.advance(rows_copied).await }.await {
                    Err(error) => retrier.pause_after(error).await.map(|()| None),
                    Ok(next) => Ok(Some(next)),
                }
            };
            match monitor.stopping.run_until_cancelled(step).await.transpose()? {
                None => return Ok(None),
                Some(None) => {}
                Some(Some(Next::End(tally))) => return Ok(Some(tally)),
                Some(Some(Next::Copy { definition, is_new })) => {
                    self.has_planned |= is_new;
                    let copy = TaskDefinition { id: Some(self.copy_id.clone()), ..*definition };
                    if crate::run(connect(copy)).await? == Ending::Stopped {
                        return Ok(None);
                    }
                    rows_copied = Some(monitor.progress().rows_copied());
                    monitor.name_by(self.task.rules.clone());
                }
            }
        }
    }

    async fn open(&mut self) -> Result<Steps<'a>> {
        let claim = self.task.destination.claim(self.task.definition.id(), &self.id, self.has_claimed).await?;
        self.has_claimed = true;
        let attempt = Attempt { task: self.task.clone(), claim, bookmark: None };
        Steps::open(attempt, self.method, self.round, self.copy_id.clone()).await
    }

    async fn give_up(&mut self) -> Result<()> {
        if self.has_claimed { self.open().await?.give_up(self.has_planned).await } else { Ok(()) }
    }
}
