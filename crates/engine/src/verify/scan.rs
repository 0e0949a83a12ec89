//! Reads a whole table at both ends into a ledger.

use penstock_core::{Result, Row, Slice, SourceSession, data_bytes, row_weight};
use tokio::sync::mpsc;

use super::comparison::Comparison;
use super::ends::Ends;
use super::ledger::Ledger;
use crate::Task;
use crate::pace::Limit;

#[derive(Default)]
pub(super) struct Scanned {
    /// Of the source.
    pub rows: u64,
    pub heaviest_row: usize,
}

async fn read_source(
    task: &Task,
    source: &mut dyn SourceSession,
    comparison: &Comparison,
    has_snapshot: bool,
    batches: mpsc::Sender<Vec<Row>>,
) -> Result<()> {
    let (layout, filter) = (&*comparison.shape.source, comparison.shape.filter.as_ref());
    let (is_sliced, mut after) = (!has_snapshot && source.can_slice(layout), None);
    loop {
        let through = match is_sliced {
            true => source.next_bound(layout, after.as_ref(), task.definition.tuning.chunk_rows).await?,
            false => None,
        };
        task.monitor.pace.take(Limit::CopyQueries, 1).await;
        source.read(layout, &Slice { after, through: through.clone() }, filter, batches.clone()).await?;
        after = through;
        if after.is_none() {
            return Ok(());
        }
    }
}

/// `has_snapshot` says that the source's session has one open.
pub(super) async fn scan(
    ends: &mut Ends<'_>,
    comparison: &Comparison,
    has_snapshot: bool,
    ledger: &mut Ledger,
) -> Result<Scanned> {
    let (verifier, task) = (ends.verifier, &*ends.verifier.task);
    let ((to_ours, ours), (to_theirs, theirs)) = (mpsc::channel(2), mpsc::channel(2));
    let booking = async move {
        let (mut queues, mut counts, mut scanned) = ([Some(ours), Some(theirs)], [0, 0], Scanned::default());
        // Taking from the end that is behind keeps the ledger small where both have the same order.
        while let Some((side, queue)) = queues
            .iter_mut()
            .enumerate()
            .filter_map(|(side, it)| Some((side, it.as_mut()?)))
            .min_by_key(|(side, _)| counts[*side])
        {
            let Some(mut rows): Option<Vec<Row>> = queue.recv().await else {
                queues[side] = None;
                continue;
            };
            if side == 0 {
                task.monitor.pace.take(Limit::CopyRows, rows.len()).await;
                task.monitor.pace.take(Limit::CopyBytes, rows.iter().map(|row| data_bytes(row)).sum()).await;
                rows = comparison.convert(rows)?;
                scanned.rows += rows.len() as u64;
                verifier.update(|found| found.rows_compared += rows.len() as u64);
            }
            counts[side] += rows.len();
            for row in rows {
                scanned.heaviest_row = scanned.heaviest_row.max(row_weight(&row));
                book(comparison, ledger, row, [1, -1][side])?;
            }
        }
        Ok(scanned)
    };
    let ((), (), scanned) = tokio::try_join!(
        read_source(task, &mut *ends.source, comparison, has_snapshot, to_ours),
        ends.inspector.scan(&comparison.share, task.definition.tuning.chunk_rows, to_theirs),
        booking,
    )?;
    Ok(scanned)
}

pub(super) fn book(comparison: &Comparison, ledger: &mut Ledger, row: Row, count: i64) -> Result<()> {
    let row = comparison.comparable(row);
    match comparison.key {
        Some(_) => ledger.add(comparison.key_of(&row), comparison.digest(&row), count),
        None => ledger.add(row, 0, count),
    }
}
