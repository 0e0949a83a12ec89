//! The full copy. One planner cuts tables into jobs, and workers with their own connections do them.

mod plan;
mod table;
mod worker;
mod writing;

use std::sync::Arc;

use penstock_core::{Result, Slice};
use penstock_model::{EventLevel, Stage};
use tokio::sync::{Mutex, mpsc};
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;

use self::table::TableCopy;
use self::worker::Worker;
pub(crate) use self::writing::{as_copied, paced};
use crate::checkpoint::Checkpoint;
use crate::record::TableState;
use crate::task::Attempt;

enum Job {
    Slice(Arc<TableCopy>, u64, Slice),
    /// It commits with the end of its table's copy.
    OnlySlice(Arc<TableCopy>),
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

/// Returns when every table that was being copied has its rows and indexes or has turned out stale, or else when the
/// copy's hours are over.
pub(crate) async fn run(attempt: &Attempt, checkpoint: &Checkpoint) -> Result<()> {
    let monitor = &attempt.task.monitor;
    if monitor.enter(Stage::Copy) {
        monitor.event(EventLevel::Info, "Copying rows.");
    }
    while !monitor.is_time_to_copy() {
        monitor.pace.time_to_copy().await;
    }
    let (jobs, queue) = mpsc::channel(1);
    let queue = Arc::new(Mutex::new(queue));
    let (mut workers, handed_out) = (JoinSet::new(), CancellationToken::new());
    for number in 0..attempt.task.copy_workers() {
        workers.spawn(Worker::serve(attempt.clone(), number, queue.clone(), handed_out.clone()));
    }
    let all_done = async {
        while let Some(ended) = workers.join_next().await {
            ended??;
        }
        Ok(())
    };
    let planning = async {
        let _ended = handed_out.drop_guard();
        plan::hand_out(attempt, checkpoint, jobs).await
    };
    if let (true, ()) = tokio::try_join!(planning, all_done)? {
        let rows = monitor.progress().rows_copied();
        monitor.event(EventLevel::Info, format!("The copy has ended. Rows copied: {rows}."));
    }
    Ok(())
}
