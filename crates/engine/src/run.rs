//! A run, from its first attempt to its end. Recovering from a fault and from a crash are the same path.

use std::fs::{self, DirBuilder, File, TryLockError};
use std::os::unix::fs::DirBuilderExt;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use penstock_core::{Error, ErrorKind, Result, failpoint};
use penstock_model::Stage;
use tokio_util::task::AbortOnDropHandle;

use crate::apply::{self, Pause};
use crate::capture::{self, Capture};
use crate::checkpoint::Checkpoint;
use crate::monitor::Lane;
use crate::objects::Objects;
use crate::record::TableRecord;
use crate::retry::Retrier;
use crate::schema::Schema;
use crate::task::{Attempt, Task};
use crate::{begin, copy, handover, lag};

/// A table may be missing from the source because of DDL that is still on its way through the log.
const PAUSE_FOR_MISSING_TABLES: Duration = Duration::from_secs(1);
/// A disk that damages more change logs than this in one run needs a person.
const MOST_DAMAGED_LOGS: u32 = 3;

/// How a run ended without a fault.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Stopped,
    Finished,
}

/// Starts or resumes the task. Faults are retried for the task's retry times before one is returned.
pub async fn run(task: Task) -> Result<Ending> {
    let task = Arc::new(task);
    let _lock = lock_folder(&task.folder)?;
    let (mut capture, damage) = match Capture::resume(&task).await {
        Err(error) if error.kind() == ErrorKind::ChangeLogDamaged => (None, Some(error)),
        resumed => (resumed?, None),
    };
    let _sampler = task.streams().then(|| AbortOnDropHandle::new(tokio::spawn(lag::sample(task.clone()))));

    let delivered = task.monitor.stopping.run_until_cancelled(deliver_with_retries(&task, &mut capture, damage)).await;
    if let Some(capture) = capture {
        capture.stop().await;
    }
    task.monitor.ended();
    let Some(result) = delivered else { return Ok(Ending::Stopped) };
    result?;
    task.monitor.enter(Stage::Done);
    task.monitor.watch_log(None);
    // What cannot be removed now goes when the task is deleted.
    let _ = fs::remove_dir_all(capture::log_folder(&task));
    Ok(Ending::Finished)
}

pub(crate) fn lock_folder(path: &Path) -> Result<File> {
    let folder = path.display();
    let disk = |error| ErrorKind::Disk.because(format!("The task's folder {folder}: {error}"));
    // The change log holds rows, so only the owner may look in.
    let file = DirBuilder::new()
        .recursive(true)
        .mode(0o700)
        .create(path)
        .and_then(|()| File::create(path.join("lock")))
        .map_err(disk)?;
    match file.try_lock() {
        Ok(()) => Ok(file),
        Err(TryLockError::Error(error)) => Err(disk(error)),
        Err(TryLockError::WouldBlock) => {
            Err(ErrorKind::Fenced.because(format!("Another process runs this task from {folder}")))
        }
    }
}

async fn capture_failure(capture: Option<&Capture>) -> Error {
    match capture {
        Some(capture) => capture.failure().await,
        None => std::future::pending().await,
    }
}

/// Until its commit is refused, a runner that has been fenced off meets its successor's rows, which look like drift.
async fn takeover(task: &Task, runner: &str) -> Option<Error> {
    let renewed = task.destination.claim(task.definition.id(), runner, true).await;
    renewed.err().filter(|error| error.kind() == ErrorKind::Fenced).inspect(|_| task.monitor.show_refused(None))
}

/// `damage` is what is wrong with the change log, until that has been given up.
async fn deliver_with_retries(
    task: &Arc<Task>,
    capture: &mut Option<Capture>,
    mut damage: Option<Error>,
) -> Result<()> {
    let mut retrier = Retrier::new(task.monitor.clone(), Lane::Delivery, task.definition.retry);
    let (runner, mut has_claimed, mut damaged_logs) = (begin::random_id(), false, 0);
    loop {
        let attempt = async {
            let claim = task.destination.claim(task.definition.id(), &runner, has_claimed).await?;
            has_claimed = true;
            failpoint("claimed");
            deliver(Attempt { task: task.clone(), claim, bookmark: None }, capture, &mut damage).await
        };
        match attempt.await {
            Ok(()) => return Ok(()),
            Err(error) if error.kind() == ErrorKind::ChangeLogDamaged && damaged_logs < MOST_DAMAGED_LOGS => {
                (damage, damaged_logs) = (Some(error), damaged_logs + 1);
            }
            // Only capture can tell whether the new server can be followed.
            Err(error) if error.kind() == ErrorKind::SourceMoved => tokio::select! {
                paused = retrier.pause_after(error) => paused?,
                failure = capture_failure(capture.as_ref()) => return Err(failure),
            },
            Err(error) if has_claimed && error.kind().retry_class().is_none() => {
                return Err(takeover(task, &runner).await.unwrap_or(error));
            }
            Err(error) => retrier.pause_after(error).await?,
        }
    }
}

async fn deliver(mut attempt: Attempt, capture: &mut Option<Capture>, damage: &mut Option<Error>) -> Result<()> {
    let task = attempt.task.clone();
    let destination = &mut *attempt.destination().await?;
    let mut checkpoint =
        begin::load_or_begin(&attempt, destination, capture.is_some() || capture::has_log(&task)).await?;
    attempt.bookmark = checkpoint.applied().cloned();
    task.monitor.show_all(&checkpoint);
    if checkpoint.is_finished() {
        return handover::complete(&attempt, destination, &mut checkpoint).await;
    }
    if let Some(error) = damage {
        Capture::discard_damaged(capture, &task, &checkpoint, error).await?;
        *damage = None;
    }
    let capture = Capture::align(capture, &task, &checkpoint).await?;
    loop {
        Schema::new(&attempt, destination, &mut checkpoint).create_planned().await?;
        Objects::new(&attempt, destination, &mut checkpoint).bring_into_step().await?;
        while copy::is_due(&checkpoint) {
            tokio::select! {
                copied = copy::run(&attempt, &checkpoint) => copied?,
                error = capture_failure(capture) => return Err(error),
            }
            // The copy's workers have written to it.
            let vanished = || ErrorKind::CheckpointUnusable.because("The checkpoint was removed during the copy");
            checkpoint = Checkpoint::load(destination).await?.ok_or_else(vanished)?;
        }
        Schema::new(&attempt, destination, &mut checkpoint).settle().await?;
        let complete = match capture {
            Some(capture) => apply::run(&attempt, destination, &mut checkpoint, capture).await? == Pause::Finished,
            None => checkpoint.tables().values().all(TableRecord::is_done),
        };
        if complete {
            handover::begin(&attempt, destination, &mut checkpoint).await?;
            return handover::complete(&attempt, destination, &mut checkpoint).await;
        }
        if !Schema::new(&attempt, destination, &mut checkpoint).plan_waiting().await? {
            tokio::time::sleep(PAUSE_FOR_MISSING_TABLES).await;
        }
    }
}
