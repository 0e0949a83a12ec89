//! Writes the rows that a worker reads, as fast as the throttle lets it.

use std::sync::atomic::{AtomicU64, Ordering};

use penstock_core::{DestinationSession, Result, Row, Target, Write, data_bytes};
use tokio::sync::{Mutex, mpsc};

use super::table::TableCopy;
use crate::monitor::Monitor;
use crate::pace::Limit;
use crate::record::TableState;

/// Under a limit on rows, a batch is cut so that they flow evenly.
const WRITES_PER_SECOND: f64 = 4.0;

#[derive(Default)]
pub(super) struct Tally {
    pub rows: AtomicU64,
    pub kept: AtomicU64,
}

pub(super) struct Writing<'a> {
    pub table: &'a TableCopy,
    pub monitor: &'a Monitor,
    pub queue: &'a Mutex<mpsc::Receiver<Vec<Row>>>,
    pub tally: &'a Tally,
    pub commit_each_batch: bool,
}

impl Writing<'_> {
    pub async fn run(&self, destination: &mut dyn DestinationSession) -> Result<()> {
        let pace = &self.monitor.pace;
        loop {
            let Some(batch) = self.queue.lock().await.recv().await else { return Ok(()) };
            let mut left = batch.into_iter();
            while left.len() > 0 {
                let most = pace.per_second(Limit::CopyRows).map(|rate| (rate / WRITES_PER_SECOND).ceil() as usize);
                let rows: Vec<_> = left.by_ref().take(most.unwrap_or(usize::MAX)).collect();
                pace.take(Limit::CopyRows, rows.len()).await;
                pace.take(Limit::CopyBytes, rows.iter().map(|row| data_bytes(row)).sum()).await;
                self.write(destination, rows).await?;
            }
        }
    }

    async fn write(&self, destination: &mut dyn DestinationSession, batch: Vec<Row>) -> Result<()> {
        let Self { table, monitor, tally, .. } = self;
        let target = Target { layout: table.definition.layout.clone(), owned: table.record.owned };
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
        let found = destination.write(&[(target, write(batch))]).await?;
        let kept = if table.record.owned { 0 } else { found.iter().sum() };
        if self.commit_each_batch {
            destination.commit(&[]).await?;
        }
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
