//! Moves the source's changes into the change log, on a thread of its own. It never waits for the destination.

mod probe;
mod watching;

use std::fs;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use async_trait::async_trait;
use penstock_changelog::{ChangeLog, Spools, Writer};
use penstock_core::{
    Bookmark, ChangeSink, Error, ErrorKind, Result, RowChanges, SchemaChange, TableName, TransactionId,
};
use penstock_model::EventLevel;
use tokio::sync::watch;
use tokio::task::JoinHandle;
use tokio_util::sync::{CancellationToken, DropGuard};

pub(crate) use self::probe::require_logs;
pub(crate) use self::watching::{Seen, Watching};
use crate::Task;
use crate::checkpoint::Checkpoint;
use crate::monitor::Lane;
use crate::retry::Retrier;

const LARGEST_SEGMENT: u64 = 64 << 20;
const SYNC_EVERY: Duration = Duration::from_secs(1);
/// On an idle source, a stream that has lasted this long counts as mended.
pub(crate) const STEADY_AFTER: Duration = Duration::from_secs(3);

pub(crate) struct Capture {
    log: ChangeLog,
    failure: watch::Receiver<Option<Error>>,
    stop: DropGuard,
    thread: JoinHandle<()>,
}

pub(crate) fn log_folder(task: &Task) -> PathBuf {
    task.folder.join("changelog")
}

/// Also where [`Capture::resume`] has left it alone.
pub(crate) fn has_log(task: &Task) -> bool {
    selection_file(task).exists() && log_folder(task).exists()
}

/// Holds the selection that the change log was written for.
fn selection_file(task: &Task) -> PathBuf {
    task.folder.join("selection")
}

fn selection_text(task: &Task) -> String {
    serde_json::json!(task.selection).to_string()
}

fn cap_bytes(task: &Task) -> u64 {
    task.definition.tuning.change_log_mb << 20
}

fn segment_bytes(task: &Task) -> u64 {
    LARGEST_SEGMENT.min(cap_bytes(task) / 8)
}

impl Capture {
    /// Goes on from the task's change log, if it has one. A log of other tables is left as it is, because the change
    /// of selection may yet be refused.
    pub async fn resume(task: &Arc<Task>) -> Result<Option<Self>> {
        if fs::read_to_string(selection_file(task)).is_ok_and(|written| written != selection_text(task)) {
            return Ok(None);
        }
        let (folder, segment_bytes) = (log_folder(task), segment_bytes(task));
        let writer = tokio::task::spawn_blocking(move || Writer::open(&folder, segment_bytes)).await??;
        Ok(writer.map(|writer| Self::start(task, writer)))
    }

    /// Gives up a damaged change log, provided that the source still has what follows the checkpoint.
    pub async fn discard_damaged(
        running: &mut Option<Self>,
        task: &Task,
        checkpoint: &Checkpoint,
        damage: &Error,
    ) -> Result<()> {
        require_logs(task, checkpoint, |gone| gone.context(format_args!("{damage}, and cannot be captured again")))
            .await?;
        if let Some(damaged) = running.take() {
            damaged.stop().await;
        }
        task.monitor.event(EventLevel::Warning, format!("{damage}. Its changes are captured again from the source."));
        Ok(())
    }

    /// Makes sure that `running` captures what follows the checkpoint, with a new change log if need be.
    pub async fn align<'a>(
        running: &'a mut Option<Self>,
        task: &Arc<Task>,
        checkpoint: &Checkpoint,
    ) -> Result<Option<&'a Self>> {
        let Some(applied) = checkpoint.applied().cloned() else { return Ok(None) };
        let lineage = checkpoint.header().lineage.clone();
        if let Some(unfit) = running.take_if(|it| it.log.lineage() != lineage || !it.log.covers(applied.position)) {
            unfit.stop().await;
        }
        let (file, text) = (selection_file(task), selection_text(task));
        if fs::read_to_string(&file).ok().as_ref() != Some(&text) {
            let disk = |error| ErrorKind::Disk.because(format!("{}: {error}", file.display()));
            fs::write(&file, text).map_err(disk)?;
        }
        if running.is_none() {
            let (folder, catalog, segment_bytes) = (log_folder(task), checkpoint.catalog(), segment_bytes(task));
            let create = move || Writer::create(&folder, &lineage, applied, catalog, segment_bytes);
            *running = Some(Self::start(task, tokio::task::spawn_blocking(create).await??));
        }
        Ok(running.as_ref())
    }

    fn start(task: &Arc<Task>, writer: Writer) -> Self {
        let (task, log, stop) = (task.clone(), writer.log().clone(), CancellationToken::new());
        task.monitor.watch_log(Some(log.clone()));
        task.note_server(&writer.resume_point().0);
        let (report, failure) = watch::channel(None);
        let (runtime, stopped) = (tokio::runtime::Handle::current(), stop.clone());
        let thread = tokio::task::spawn_blocking(move || {
            report.send_replace(runtime.block_on(stopped.run_until_cancelled(capture_with_retries(&task, writer))));
        });
        Self { log, failure, stop: stop.drop_guard(), thread }
    }

    pub fn log(&self) -> &ChangeLog {
        &self.log
    }

    /// Waits until capture has given up. What it has logged until then can still be applied.
    pub async fn failure(&self) -> Error {
        let reported = self.failure.clone().wait_for(Option::is_some).await.ok().and_then(|error| error.clone());
        reported.unwrap_or_else(|| ErrorKind::Internal.because("Capture ended unexpectedly"))
    }

    pub async fn stop(self) {
        drop(self.stop);
        // A panic has already been reported through `failure`.
        let _ = self.thread.await;
    }
}

async fn capture_with_retries(task: &Task, mut writer: Writer) -> Error {
    let mut retrier = Retrier::new(task.monitor.clone(), Lane::Capture, task.definition.retry);
    let mut reported_cap = false;
    loop {
        let (from, catalog) = writer.resume_point();
        let (writer, reported_cap, now) = (&mut writer, &mut reported_cap, Instant::now());
        let mut sink = LogSink {
            task,
            open: writer.spools(),
            writer,
            reported_cap,
            held: None,
            started: now,
            synced: now,
            logged: false,
        };
        let Err(error) = task.source.capture(&task.selection, from, catalog, &mut sink).await;
        let error = sink.flush().err().unwrap_or(error);
        if let Err(error) = retrier.pause_after(error).await {
            return error;
        }
    }
}

struct LogSink<'a> {
    task: &'a Task,
    writer: &'a mut Writer,
    reported_cap: &'a mut bool,
    open: Spools,
    /// The latest position, if it is not yet in the log.
    held: Option<Bookmark>,
    started: Instant,
    synced: Instant,
    logged: bool,
}

impl LogSink<'_> {
    async fn appended(&mut self) -> Result<()> {
        (self.held, self.logged) = (None, true);
        let (log, cap) = (self.writer.log().clone(), cap_bytes(self.task));
        if log.backlog_bytes() > cap {
            if !std::mem::replace(self.reported_cap, true) {
                let message = "The change log is at its cap, so capture waits for the destination. The source \
                    must keep its logs.";
                self.task.monitor.event(EventLevel::Warning, message);
            }
            self.writer.sync()?;
            log.drained_to(cap).await;
        }
        Ok(())
    }
}

#[async_trait]
impl ChangeSink for LogSink<'_> {
    fn push(&mut self, transaction: TransactionId, rows: &RowChanges) -> Result<()> {
        self.open.of(transaction).push(rows)
    }

    fn savepoint(&mut self, transaction: TransactionId) -> u64 {
        self.open.of(transaction).savepoint()
    }

    fn roll_back_to(&mut self, transaction: TransactionId, savepoint: u64) -> Result<()> {
        self.open.of(transaction).roll_back_to(savepoint)
    }

    fn discard(&mut self, transaction: TransactionId) {
        self.open.close(transaction);
    }

    fn leave_out(&mut self, _: &TableName, _: &str) -> Result<()> {
        Ok(())
    }

    async fn commit(&mut self, transaction: TransactionId, end: Bookmark, committed_at_ms: i64) -> Result<()> {
        let Some(spool) = self.open.close(transaction) else {
            self.advance(end);
            return Ok(());
        };
        self.task.note_server(&end);
        self.writer.queue_rows(spool, end, committed_at_ms)?;
        self.appended().await
    }

    async fn change_schema(&mut self, change: SchemaChange, end: Bookmark, committed_at_ms: i64) -> Result<()> {
        self.task.note_server(&end);
        self.writer.append_schema_change(&change, end, committed_at_ms)?;
        self.appended().await
    }

    fn advance(&mut self, end: Bookmark) {
        self.held = Some(end);
    }

    fn flush(&mut self) -> Result<()> {
        self.writer.flush()
    }

    fn tick(&mut self) -> Result<()> {
        self.flush()?;
        if let Some(end) = self.held.take() {
            self.task.note_server(&end);
            self.writer.append_position(end)?;
        }
        if self.synced.elapsed() > SYNC_EVERY {
            self.writer.sync_in_background()?;
            self.synced = Instant::now();
        }
        if self.logged || (self.open.is_empty() && self.started.elapsed() > STEADY_AFTER) {
            self.task.monitor.made_progress(Lane::Capture);
        }
        Ok(())
    }
}
