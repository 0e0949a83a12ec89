use std::sync::Arc;
use std::time::Duration;

use futures::future::try_join_all;
use penstock_core::{
    DestinationSession, Edit, Error, ErrorKind, Indexes, Occupancy, Position, Result, Slice, SourceSession,
    TableDefinition, failpoint,
};
use penstock_model::{EventLevel, TableStage};
use tokio::sync::{Mutex, mpsc};
use tokio_util::sync::CancellationToken;

use super::Job;
use super::table::{TableCopy, outdated};
use super::writing::{Tally, Writing};
use crate::checkpoint::Entry;
use crate::monitor::{Lane, Monitor};
use crate::pace::Limit;
use crate::record::{DoneSlice, TableRecord, TableState, Window};
use crate::task::Attempt;

/// Lets the source read on while the destination writes.
const BATCHES_AHEAD: usize = 2;
const TRIES_PER_SLICE: u64 = 6;

pub(super) struct Worker {
    attempt: Attempt,
    source: Box<dyn SourceSession>,
    destination: Box<dyn DestinationSession>,
    /// The entries of skipped rows, for the next commit.
    skipped: Vec<Edit>,
}

impl Worker {
    /// While the cap on sessions leaves it out, it holds none.
    pub async fn serve(
        attempt: Attempt,
        number: usize,
        queue: Arc<Mutex<mpsc::Receiver<Job>>>,
        handed_out: CancellationToken,
    ) -> Result<()> {
        let (pace, mut connected) = (attempt.task.monitor.pace.clone(), None);
        loop {
            if !pace.admits(number) {
                connected = None;
                if handed_out.run_until_cancelled(pace.admitted(number)).await.is_none() {
                    return Ok(());
                }
            }
            let Some(job) = queue.lock().await.recv().await else { return Ok(()) };
            let worker: &mut Self = match &mut connected {
                Some(worker) => worker,
                None => {
                    let (source, destination) = (attempt.source().await?, attempt.destination().await?);
                    connected.insert(Self { source, destination, attempt: attempt.clone(), skipped: Vec::new() })
                }
            };
            match job {
                Job::Slice(table, number, slice) => {
                    worker.copy_slice(&table, number, slice).await?;
                    worker.close_job(&table).await?;
                }
                Job::OnlySlice(table) => {
                    let (rows, kept) = worker.transfer_slice(&table, &Slice::default()).await?;
                    table.count(rows, kept);
                    worker.close_job(&table).await?;
                }
                Job::EndOfSlices(table) => worker.close_job(&table).await?,
                Job::Snapshot(tables) => worker.copy_snapshot(&tables.iter().collect::<Vec<_>>()).await?,
                Job::Indexes(table) => worker.build_indexes(&table, table.record.clone()).await?,
            }
        }
    }

    fn monitor(&self) -> &Monitor {
        &self.attempt.task.monitor
    }

    async fn transfer_slice(&mut self, table: &TableCopy, slice: &Slice) -> Result<(u64, u64)> {
        let mut tries = 1;
        loop {
            let moment = table.moment();
            match self.transfer(table, slice, &mut [], false).await {
                Err(error) if error.kind() == ErrorKind::HistoryGone && tries < TRIES_PER_SLICE => {
                    self.move_on(table, moment, &error).await?;
                    // A table cannot be read for a few seconds after its DDL.
                    tokio::time::sleep(Duration::from_secs(tries - 1)).await;
                    tries += 1;
                }
                result => return result,
            }
        }
    }

    async fn copy_slice(&mut self, table: &TableCopy, number: u64, slice: Slice) -> Result<()> {
        let (rows, kept) = self.transfer_slice(table, &slice).await?;
        let mut edits = std::mem::take(&mut self.skipped);
        edits.push(Entry::Slice(table.name().clone(), DoneSlice { number, slice, rows, kept }).put());
        self.destination.commit(&edits).await?;
        failpoint("slice-committed");
        table.count(rows, kept);
        self.monitor().made_progress(Lane::Delivery);
        Ok(())
    }

    /// Rolls back the slice, and has it and all later ones read at the present.
    async fn move_on(&mut self, table: &TableCopy, failed: Option<Position>, cause: &Error) -> Result<()> {
        (self.source, self.destination) = (self.attempt.source().await?, self.attempt.destination().await?);
        let now = self.source.floor(table.name()).await?;
        if table.moment() == failed {
            table.move_on(now);
            let (level, outcome) = match self.attempt.task.streams() {
                true => (EventLevel::Info, "and the stream closes the difference"),
                false => (EventLevel::Warning, "so its slices show different moments"),
            };
            self.monitor().event(level, format!("{cause}. The copy goes on at a newer position, {outcome}."));
        }
        Ok(())
    }

    async fn close_job(&mut self, table: &TableCopy) -> Result<()> {
        match table.record.state {
            TableState::Copying { floor, .. } if table.close_job() => self.complete(&[table], floor, false).await,
            _ => Ok(()),
        }
    }

    /// A snapshot cannot be resumed. The task's own tables start from empty again; anyone else's must not be emptied,
    /// so they are written in one transaction.
    async fn copy_snapshot(&mut self, tables: &[&TableCopy]) -> Result<()> {
        let task = self.attempt.task.clone();
        if let Some(edits) = outdated(&task, &mut *self.source, tables).await? {
            return self.destination.commit(&edits).await;
        }
        let in_pieces = tables.iter().all(|table| table.record.owned);
        for table in tables.iter().filter(|table| table.record.owned) {
            if self.destination.occupancy(table.name()).await? == Occupancy::Filled {
                self.destination.empty_table(table.name()).await?;
            }
        }
        let (tuning, mut helpers) = (task.definition.tuning, Vec::new());
        if in_pieces && tables.iter().any(|table| table.record.rows_estimated > tuning.chunk_rows) {
            helpers = try_join_all((1..task.copy_workers()).map(|_| self.attempt.destination())).await?;
        }
        let layouts: Vec<_> = tables.iter().map(|table| table.layout()).collect();
        let position = self.source.open_snapshot(&layouts, task.streams()).await?;
        for table in tables {
            let (rows, kept) = self.transfer(table, &Slice::default(), &mut helpers, in_pieces).await?;
            table.count(rows, kept);
        }
        self.source.close_snapshot().await?;
        self.complete(tables, position, true).await
    }

    /// Returns the rows read, and how many of them the destination already had.
    async fn transfer(
        &mut self,
        table: &TableCopy,
        slice: &Slice,
        helpers: &mut [Box<dyn DestinationSession>],
        commit_each_batch: bool,
    ) -> Result<(u64, u64)> {
        let monitor = &self.attempt.task.monitor;
        monitor.table(table.name(), |progress| progress.stage = TableStage::Copying);
        monitor.pace.take(Limit::CopyQueries, 1).await;
        let (batches, queue) = mpsc::channel(BATCHES_AHEAD);
        let (queue, tally) = (Mutex::new(queue), Tally::default());
        let writers = helpers.iter_mut().chain([&mut self.destination]);
        let shape = &*self.attempt.task.rules.shape(&table.definition.layout)?;
        let (filter, writing) = (
            shape.filter.as_ref(),
            Writing { table, shape, task: &self.attempt.task, queue: &queue, tally: &tally, commit_each_batch },
        );
        let writing = try_join_all(writers.map(|destination| writing.run(&mut **destination)));
        let reading = async {
            let read = match self.source.history().zip(table.moment()) {
                Some((history, moment)) => history.read_at(table.layout(), slice, filter, moment, batches).await,
                None => self.source.read(table.layout(), slice, filter, batches).await,
            };
            read.map_err(|error| error.context(format_args!("Reading {}", table.name())))
        };
        let outcome = tokio::try_join!(reading, writing);
        let (rows, kept) = (tally.rows.into_inner(), tally.kept.into_inner());
        self.skipped.extend(tally.skipped.into_inner());
        outcome.map(|_| (rows, kept)).inspect_err(|_| {
            monitor.table(table.name(), |progress| {
                progress.rows_copied = progress.rows_copied.saturating_sub(rows);
                progress.rows_kept = progress.rows_kept.saturating_sub(kept);
            });
        })
    }

    /// The rows are written. `from` is the position that they are sure to include; if `exact`, they include no more.
    async fn complete(&mut self, tables: &[&TableCopy], from: Option<Position>, exact: bool) -> Result<()> {
        let task = self.attempt.task.clone();
        if let Some(edits) = outdated(&task, &mut *self.source, tables).await? {
            return self.destination.commit(&edits).await;
        }
        let read_until = if task.streams() { Some(self.source.head().await?.position) } else { None };
        let last_moment = tables.iter().find_map(|table| table.moment()).or(read_until);
        let window = from.zip(last_moment).map(|(from, last)| Window { from, to: if exact { from } else { last } });
        let record = |table: &TableCopy| {
            let definition = table.definition.clone();
            let state = if table.awaits_indexes() {
                TableState::Indexing { definition, window }
            } else {
                indexed(definition, window)
            };
            TableRecord { state, read_until, ..table.record.clone() }
        };
        let edits = tables.iter().flat_map(|table| {
            let name = table.name();
            [
                Entry::remove_slices(name),
                Entry::Table(name.clone(), record(table)).put(),
                Entry::Counters(name.clone(), table.counters()).put(),
            ]
        });
        self.destination.commit(&Vec::from_iter(edits.chain(self.skipped.drain(..)))).await?;
        failpoint("table-copied");
        self.monitor().made_progress(Lane::Delivery);
        for table in tables {
            let kept = table.counters().rows_kept;
            if kept > 0 {
                self.monitor().event(
                    EventLevel::Warning,
                    format!("{}: rows kept as the destination had them: {kept}.", table.name()),
                );
            }
            self.build_indexes(table, record(table)).await?;
        }
        Ok(())
    }

    async fn build_indexes(&mut self, table: &TableCopy, mut record: TableRecord) -> Result<()> {
        if let TableState::Indexing { definition, window } = record.state {
            self.monitor().table(table.name(), |progress| progress.stage = TableStage::Indexing);
            if record.owned {
                let slices_agree = window.is_none_or(|window| window.from == window.to);
                self.destination
                    .add_indexes(&definition, if slices_agree { Indexes::All } else { Indexes::NonUnique })
                    .await?;
            }
            failpoint("indexes-built");
            record.state = indexed(definition, window);
            self.destination.commit(&[Entry::Table(table.name().clone(), record.clone()).put()]).await?;
        }
        self.monitor().table(table.name(), |progress| progress.stage = record.stage());
        self.monitor().made_progress(Lane::Delivery);
        Ok(())
    }
}

fn indexed(definition: TableDefinition, window: Option<Window>) -> TableState {
    window.map_or(TableState::Live, |window| TableState::InWindow { definition, window })
}
