//! Writes the rows that a worker reads, as fast as the throttle lets it.

use std::sync::atomic::{AtomicU64, Ordering};

use penstock_core::{DestinationSession, Edit, Position, Result, Row, Write, data_bytes, failpoint};
use penstock_model::Operation;
use penstock_transform::etl::Context;
use penstock_transform::shape::Shape;
use tokio::sync::{Mutex, mpsc};

use super::table::TableCopy;
use crate::Task;
use crate::checkpoint::Entry;
use crate::monitor::now_ms;
use crate::pace::{Limit, Pace};
use crate::record::TableState;
use crate::refusals::{self, Written};

/// Under a limit on rows, a batch is cut so that they flow evenly.
const WRITES_PER_SECOND: f64 = 4.0;

#[derive(Default)]
pub(super) struct Tally {
    pub rows: AtomicU64,
    pub kept: AtomicU64,
    /// To be committed with the rows.
    pub skipped: Mutex<Vec<Edit>>,
}

pub(super) struct Writing<'a> {
    pub table: &'a TableCopy,
    pub shape: &'a Shape,
    pub task: &'a Task,
    pub queue: &'a Mutex<mpsc::Receiver<Vec<Row>>>,
    pub tally: &'a Tally,
    pub commit_each_batch: bool,
}

/// Rows that have passed the filter, as the destination is to have them. `moment` is where they were read.
pub(crate) fn as_copied(shape: &Shape, rows: Vec<Row>, moment: Option<Position>) -> Result<Vec<Row>> {
    if !shape.changes_rows() {
        return Ok(rows);
    }
    let scn = moment.map(|position| position.offset);
    let context = Context { operation: Operation::Insert, committed_at_ms: now_ms(), scn, address: None };
    rows.into_iter().filter_map(|row| shape.convert(row, &context).transpose()).collect()
}

/// The next rows of a batch, once the throttle allows them, and their bytes.
pub(crate) async fn paced(pace: &Pace, left: &mut std::vec::IntoIter<Row>, most: usize) -> (Vec<Row>, usize) {
    let even = pace.per_second(Limit::CopyRows).map(|rate| (rate / WRITES_PER_SECOND).ceil() as usize);
    let rows: Vec<_> = left.take(even.unwrap_or(most).min(most)).collect();
    let bytes = rows.iter().map(|row| data_bytes(row)).sum();
    pace.take(Limit::CopyRows, rows.len()).await;
    pace.take(Limit::CopyBytes, bytes).await;
    (rows, bytes)
}

impl Writing<'_> {
    pub async fn run(&self, destination: &mut dyn DestinationSession) -> Result<()> {
        loop {
            let Some(batch) = self.queue.lock().await.recv().await else { return Ok(()) };
            let mut left = batch.into_iter();
            while left.len() > 0 {
                let (rows, bytes) = paced(&self.task.monitor.pace, &mut left, usize::MAX).await;
                self.table.weigh(rows.len(), bytes);
                self.write(destination, as_copied(self.shape, rows, self.table.moment())?).await?;
            }
        }
    }

    async fn write(&self, destination: &mut dyn DestinationSession, batch: Vec<Row>) -> Result<()> {
        let (Self { table, tally, .. }, monitor) = (self, &self.task.monitor);
        let target = self.shape.target(table.record.owned);
        let unique_keys = target.layout.keys.iter().filter(|key| key.is_unique()).count();
        let write = match table.record.state {
            _ if !target.owned => Write::InsertMissing,
            // Slices by address may hold the same key, if they come to be read at different moments.
            _ if table.moment().is_some() => Write::Upsert,
            // Some unique keys cannot wait, and slices may disagree on them until the window closes.
            TableState::Copying { floor: Some(_), .. } if unique_keys > 1 => Write::Upsert,
            _ => Write::Insert,
        };
        let rows = batch.len() as u64;
        let Written { found, skipped } = refusals::write(self.task, destination, &[(target, write(batch))]).await?;
        let kept = if table.record.owned { 0 } else { found.iter().flatten().sum() };
        let (rows, skipped) = (rows - skipped.len() as u64, Vec::from_iter(skipped.iter().map(Entry::put)));
        if self.commit_each_batch {
            destination.commit(&skipped).await?;
        } else {
            tally.skipped.lock().await.extend(skipped);
        }
        failpoint("copy-written");
        tally.rows.fetch_add(rows, Ordering::Relaxed);
        tally.kept.fetch_add(kept, Ordering::Relaxed);
        monitor.wrote(rows);
        monitor.table(table.name(), |progress| {
            progress.rows_copied += rows;
            progress.rows_kept += kept;
        });
        Ok(())
    }
}
