//! The full copy. One planner cuts tables into jobs, and workers with their own connections do them.

mod plan;
mod table;
mod worker;

use std::sync::Arc;

use penstock_core::{Result, Slice};
use penstock_model::{EventLevel, Stage};
use tokio::sync::{Mutex, mpsc};
use tokio::task::JoinSet;

use self::table::TableCopy;
use self::worker::Worker;
use crate::checkpoint::Checkpoint;
use crate::record::TableState;
use crate::task::Attempt;

enum Job {
    Slice(Arc<TableCopy>, u64, Slice),
    /// All the table's slices have been handed out.
    EndOfSlices(Arc<TableCopy>),
    /// Tables that are read whole, at one moment.
    Snapshot(Vec<TableCopy>),
    /// An earlier attempt copied the rows.
    Indexes(Box<TableCopy>),
}

pub(crate) fn is_due(checkpoint: &Checkpoint) -> bool {
    checkpoint
        .tables()
        .values()
        .any(|record| matches!(record.state, TableState::Copying { .. } | TableState::Indexing { .. }))
}

/// Returns when every table that was being copied has its rows and indexes, or has turned out stale.
pub(crate) async fn run(attempt: &Attempt, checkpoint: &Checkpoint) -> Result<()> {
    let monitor = &attempt.task.monitor;
    if monitor.enter(Stage::Copy) {
        monitor.event(EventLevel::Info, "Copying rows.");
    }
    let (jobs, queue) = mpsc::channel(1);
    let queue = Arc::new(Mutex::new(queue));
    let mut workers = JoinSet::new();
    for _ in 0..attempt.task.definition.tuning.copy_workers {
        workers.spawn(Worker::serve(attempt.clone(), queue.clone()));
    }
    let all_done = async {
        while let Some(ended) = workers.join_next().await {
            ended??;
        }
        Ok(())
    };
    tokio::try_join!(plan::hand_out(attempt, checkpoint, jobs), all_done)?;
    monitor.event(EventLevel::Info, format!("The copy has ended. Rows copied: {}.", monitor.progress().rows_copied()));
    Ok(())
}
